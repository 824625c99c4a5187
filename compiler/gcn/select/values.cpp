#include "compiler/gcn/select/values.h"

#include <algorithm>
#include <utility>

#include "compiler/gcn/lower.h"
#include "support/bits.h"

namespace lockstep::compiler::gcn {

using ir::Op;

constexpr size_t kRememberedVectors = 4;

Source Values::source(Value whole, hw::Type type) {
  const auto [value, negate, absolute] =
      hw::is_float(type) ? strip_modifiers(shader, whole) : ModifiedValue{whole};
  Source result;
  result.neg = negate;
  result.abs = absolute;
  const bool is_wide_constant = shader.is_constant(value) && shader.bits(value) == 64;
  const auto known =
      is_wide_constant ? hw::inline_constant(shader[value].immediate, type) : std::nullopt;
  result.operand = known ? Operand::special(code(*known), 8) : get(value);
  result.next_use = facts_[value.index].next_use;
  return result;
}

Operand Values::join(const Operand& low, const Operand& high) {
  const unsigned bytes = low.bytes * 2;
  if (bytes == 4) return b.collect(vgprs(4), std::array{e_.to_vgpr(low), e_.to_vgpr(high)});
  return b.collect(is_vector(low) || is_vector(high) ? vgprs(8) : sgprs(8), std::array{low, high});
}

void Values::find_next_uses() {
  next_uses_.resize(shader.operand_pool.size());
  for (uint32_t at = shader.size(); at-- > 0;) {
    const ir::Instruction& instruction = shader.instructions[at];
    for (uint32_t n = 0; n < instruction.operand_count; ++n) {
      const uint32_t place = instruction.first_operand + n;
      next_uses_[place] = std::exchange(facts_[shader.operand_pool[place].index].next_use, at);
    }
  }
}

void Values::find_scope_ends() {
  scope_ends_.resize(shader.size());
  std::vector<uint32_t> ends{shader.size()};
  for (uint32_t at = shader.size(); at-- > 0;) {
    const Op op = shader.instructions[at].op;
    if (op == Op::kIf || op == Op::kElse || op == Op::kLoop) ends.pop_back();
    if (op == Op::kElse || op == Op::kEndIf || op == Op::kEndLoop) ends.push_back(at);
    scope_ends_[at] = ends.back();
  }
}

// Twice, so that what comes round a back edge is seen. A wrong guess costs only a move.
void Values::predict_vector_values() {
  for (int walk = 0; walk < 2; ++walk) {
    for (Value at(0); at.index < shader.size(); ++at.index) {
      const ir::Instruction& instruction = shader[shader.producer(at)];
      const Op op = instruction.op;
      bool in_vgpr = instruction.divergent() || instruction.bits == 8 || instruction.bits == 16;
      if (ir::has(op, ir::kArithmetic) || op == Op::kPhi) {
        in_vgpr |= ir::has(op, ir::kFloatOperands) || op == Op::kI2F || op == Op::kU2F;
        for (const Value operand : shader.operands(at)) in_vgpr |= facts_[operand.index].in_vgpr;
      } else {
        in_vgpr |= ir::has(op, ir::kReads | ir::kQuad)
                       ? !ir::is_pure(instruction) && op != Op::kClock
                       : info(op).immediate == ir::ImmediateKind::kImage;
      }
      facts_[at.index].in_vgpr = in_vgpr && instruction.bits != 1 && !ir::is_ubiquitous(op);
    }
  }
}

Operand Values::get(Value value) {
  const ir::Instruction& instruction = shader[value];
  if (!ir::is_ubiquitous(instruction.op)) return bound(value);
  if (instruction.bits == 1) return instruction.immediate != 0 ? kAllLanes : kNoLanes;
  const auto low = static_cast<uint32_t>(instruction.immediate);
  if (instruction.bits < 64) return Operand::constant(low, instruction.bits == 32 ? 4 : 2);
  if (instruction.immediate == 0) return Operand::constant(0, 8);
  const std::array halves{Operand::constant(low), Operand::constant(instruction.immediate >> 32)};
  return b.collect(sgprs(8), halves);
}

// The last few are used again, as coordinates often are.
Operand Values::collect_vgprs(ir::Values values) {
  if (values.size() == 1) return in_vgpr(values[0]);
  Collected made{.end = scope_ends_.empty() ? shader.size() : scope_ends_[current_.index]};
  const bool is_short = values.size() <= made.parts.size();
  if (is_short) {
    std::ranges::copy(values, made.parts.begin());
    for (const Collected& known : collected_) {
      if (known.parts == made.parts && known.end > current_.index) return known.vector;
    }
  }
  std::array<Operand, ir::kImageOperandCount> parts;
  unsigned bytes = 0;
  for (size_t n = 0; n < values.size(); ++n) {
    parts[n] = get(values[n]);
    bytes += parts[n].bytes;
  }
  made.vector = b.collect(vgprs(bytes), {parts.data(), values.size()});
  if (!is_short) return made.vector;
  if (collected_.size() == kRememberedVectors) collected_.erase(collected_.begin());
  collected_.push_back(made);
  return made.vector;
}

Operand Values::half(Value whole, unsigned n) {
  const ir::Instruction& instruction = shader[whole];
  if (instruction.op == Op::kPack) return get(whole, n);
  const unsigned bits = instruction.bits / 2;
  if (ir::is_ubiquitous(instruction.op)) {
    return Operand::constant(extract_bits(instruction.immediate, n * bits, bits), bits / 8);
  }
  const Operand vector = bits == 16 ? in_vgpr(whole) : get(whole);
  if (!vector.is_value()) return vector.slice(0, bits / 8);
  // The other half is most often wanted next, and one split serves both.
  if (last_split_.whole != whole || last_split_.block != current_block()) {
    last_split_ = {whole, current_block()};
    b.split(vector, is_vector(vector) ? vgprs(bits / 8) : sgprs(4), last_split_.halves);
  }
  return last_split_.halves[n];
}

void Values::bind_results(Value at, const Operand& vector) {
  const ir::Instruction& instruction = shader[at];
  const mir::ValueClass type =
      is_vector(vector) ? vgprs(instruction.bits / 8) : sgprs(instruction.bits / 8);
  if (vector.bytes == type.bytes) return bind(at, vector);
  std::array<Operand, 16> parts;
  b.split(vector, type, {parts.data(), instruction.results});
  for (unsigned n = 0; n < instruction.results; ++n) bind(ir::result(at, n), parts[n]);
}

bool Values::is_scalar(Value value) const { return !is_vector(bound(value)); }

bool Values::runs_on_scalar_unit(Value at) const {
  const auto fits = [&](Value operand) { return is_scalar(operand); };
  return !shader[at].divergent() && shader.bits(shader.operands(at).back()) >= 32 &&
         std::ranges::all_of(shader.operands(at), fits);
}

bool Values::can_absorb(Value value, Op op) const {
  return shader.op(value) == op && use_counts[value.index] == 1;
}

Values::Values(mir::Selector& selector, Emitter& e, const StageContext& context)
    : SelectorPart(selector), context(context), e_(e), facts_(shader.size()) {
  find_next_uses();
  if (!ir::contains(shader, Op::kIf) && !ir::contains(shader, Op::kLoop)) return;
  predict_vector_values();
  find_scope_ends();
}

void Values::advance(Value at) {
  const ir::Instruction& instruction = shader[at];
  current_ = at;
  for (uint32_t n = 0; n < instruction.operand_count; ++n) {
    facts_[shader.operand(at, n).index].next_use = next_uses_[instruction.first_operand + n];
  }
}

}  // namespace lockstep::compiler::gcn
