#include "compiler/gcn/selector.h"

#include <algorithm>
#include <utility>

#include "compiler/gcn/lower.h"
#include "support/bits.h"

namespace lockstep::compiler::gcn {

using ir::Op;

constexpr size_t kRememberedVectors = 4;

Selector::Selector(const ir::Shader& shader, const StageContext& context, mir::Program& program,
                   const mir::Target& target)
    : mir::Selector(shader, program, target),
      context_(context),
      e_(b),
      uses_(ir::count_uses(shader)),
      facts_(shader.size()),
      array_offsets_(lay_out_arrays(shader.info, kMaxScratchBytes)),
      user_items_(plan_user_data(shader, context)) {
  launch.user_words = to_words(user_items_);
  private_bytes = array_offsets_.back();
  find_next_uses();
  if (!ir::contains(shader, Op::kIf) && !ir::contains(shader, Op::kLoop)) return;
  predict_vector_values();
  find_breaks();
  find_scope_ends();
}

void Selector::find_next_uses() {
  next_uses_.resize(shader.operand_pool.size());
  for (uint32_t at = shader.size(); at-- > 0;) {
    const ir::Instruction& instruction = shader.instructions[at];
    for (uint32_t n = 0; n < instruction.operand_count; ++n) {
      const uint32_t place = instruction.first_operand + n;
      next_uses_[place] = std::exchange(facts_[shader.operand_pool[place].index].next_use, at);
    }
  }
}

void Selector::find_scope_ends() {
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
void Selector::predict_vector_values() {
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
                       ? !ir::is_pure(instruction)
                       : info(op).immediate == ir::ImmediateKind::kImage;
      }
      facts_[at.index].in_vgpr = in_vgpr && instruction.bits != 1 && !ir::is_ubiquitous(op);
    }
  }
}

void Selector::select(Value at) {
  const ir::Instruction& instruction = shader[at];
  const Op op = instruction.op;
  current_ = at;
  for (uint32_t n = 0; n < instruction.operand_count; ++n) {
    facts_[shader.operand(at, n).index].next_use = next_uses_[instruction.first_operand + n];
  }
  if (ir::has(op, ir::kArithmetic)) return bind(at, select_alu(at));
  if (info(op).immediate == ir::ImmediateKind::kMemory) return select_memory(at);
  if (info(op).immediate == ir::ImmediateKind::kImage) return select_image(at);
  if (ir::has(op, ir::kCrossLane | ir::kQuad)) return select_subgroup(at);
  switch (op) {
    case Op::kDescriptor: return select_descriptor(at);
    case Op::kBarrier: return select_barrier(at);
    case Op::kSystem: return bind(at, select_system(instruction.as<ir::System>()));
    case Op::kLoadInput:
    case Op::kInterpolate: return bind(at, select_input(at));
    case Op::kBarycentric: {
      const auto input =
          static_cast<unsigned>(barycentric_input(instruction.as<ir::Barycentric>()));
      bind(at, system_vgprs_[2 * input]);
      return bind(ir::result(at, 1), system_vgprs_[2 * input + 1]);
    }
    case Op::kStoreOutput: {
      const auto slot = instruction.as<ir::Slot>();
      outputs_[slot.location][slot.component] = shader.operand(at, 0);
      return;
    }
    case Op::kDemote:
    case Op::kTerminate: return select_discard(at);
    case Op::kIsHelper: return bind(at, e_.mask(Opcode::s_not_b64, live_));
    case Op::kTargetEffect:
      if (is_present(live_)) write_exec(Opcode::s_mov_b64, std::exchange(live_, {}));
      return;
    case Op::kTargetPure: return bind(at, select_target_op(at));
    default: internal_error("gcn cannot select {}", info(op).name);
  }
}

mir::ValueClass Selector::phi_class(Value phi) {
  const unsigned bits = shader.bits(phi);
  // A uniform one is copied whole: merging by lane would leave a false one with bits set.
  if (bits == 1) return shader[phi].divergent() ? kLaneMask : sgprs(8);
  return facts_[phi.index].in_vgpr ? vgprs(bits / 8) : sgprs(bits / 8);
}

Operand Selector::phi_operand(Value operand, mir::ValueClass type) {
  if (!presets_.empty() && presets_.back().first == operand && type.file == kVgprs) {
    const Operand preset = presets_.back().second;
    presets_.pop_back();
    return preset;
  }
  const Operand source = get(operand);
  if (type.file == kSgprs) return e_.to_scalar(source);
  return type.bytes == 2 ? e_.to_vgpr(source) : source;
}

Operand Selector::get(Value value) {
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
Operand Selector::collect_vgprs(ir::Values values) {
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

Operand Selector::half(Value whole, unsigned n) {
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

void Selector::bind_results(Value at, const Operand& vector) {
  const ir::Instruction& instruction = shader[at];
  const mir::ValueClass type =
      is_vector(vector) ? vgprs(instruction.bits / 8) : sgprs(instruction.bits / 8);
  if (vector.bytes == type.bytes) return bind(at, vector);
  std::array<Operand, 16> parts;
  b.split(vector, type, {parts.data(), instruction.results});
  for (unsigned n = 0; n < instruction.results; ++n) bind(ir::result(at, n), parts[n]);
}

bool Selector::is_scalar(Value value) const { return !is_vector(bound(value)); }

bool Selector::runs_on_scalar_unit(Value at) const {
  const auto fits = [&](Value operand) { return is_scalar(operand); };
  return !shader[at].divergent() && shader.bits(shader.operands(at).back()) >= 32 &&
         std::ranges::all_of(shader.operands(at), fits);
}

bool Selector::can_absorb(Value value, Op op) const {
  return shader.op(value) == op && uses_[value.index] == 1;
}

}  // namespace lockstep::compiler::gcn
