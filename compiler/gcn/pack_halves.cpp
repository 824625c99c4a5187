// Each 16-bit value gets at most one partner with which it shares a register. Two operations are
// joined only if all their operands can be partners, so the allocator can coalesce every pack and
// split that this leaves.
#include "compiler/gcn/pack_halves.h"

#include <algorithm>

#include "compiler/opt/passes.h"
#include "compiler/opt/rewriter.h"

namespace lockstep::compiler::gcn {
namespace {

using ir::Op;
using ir::Value;

// How many operations wait for a second. Those on a vector's components are next to each other.
constexpr size_t kCandidates = 4;

std::optional<Opcode> packed_opcode(Op op) {
  switch (op) {
    case Op::kFAdd: return Opcode::v_pk_add_f16;
    case Op::kFMul: return Opcode::v_pk_mul_f16;
    case Op::kFFma: return Opcode::v_pk_fma_f16;
    case Op::kFMin: return Opcode::v_pk_min_f16;
    case Op::kFSat:
    case Op::kFMax: return Opcode::v_pk_max_f16;
    case Op::kIAdd: return Opcode::v_pk_add_u16;
    case Op::kISub: return Opcode::v_pk_sub_u16;
    case Op::kIMul: return Opcode::v_pk_mul_lo_u16;
    case Op::kIMin: return Opcode::v_pk_min_i16;
    case Op::kIMax: return Opcode::v_pk_max_i16;
    case Op::kUMin: return Opcode::v_pk_min_u16;
    case Op::kUMax: return Opcode::v_pk_max_u16;
    default: return std::nullopt;
  }
}

bool is_packable(const ir::Instruction& instruction) {
  return instruction.bits == 16 && packed_opcode(instruction.op);
}

struct Input {
  Value value;
  bool negated = false;
};

Input input_of(const ir::Shader& shader, Value at, unsigned n) {
  const Value operand = shader.operand(at, n);
  if (shader.op(operand) != Op::kFNeg || !ir::has(shader.op(at), ir::kFloatOperands))
    return {operand};
  return {shader.operand(operand, 0), true};
}

class Pairing {
 public:
  struct Half {
    Value partner;
    bool is_high = false;
    bool is_joined = false;  // One instruction computes it and its partner.
  };

  explicit Pairing(const ir::Shader& shader) : shader_(shader), halves_(shader.size()) {
    std::vector<Value> candidates;
    for (Value at(0); at.index < shader.size(); ++at.index) {
      if (ir::has(shader.op(at), ir::kControl)) candidates.clear();
      // The joined instruction takes the place of the second, so nothing before may need the first.
      for (const Value operand : shader.operands(at)) std::erase(candidates, operand);
      if (!is_packable(shader[at])) continue;
      const auto first = std::find_if(candidates.rbegin(), candidates.rend(),
                                      [&](Value low) { return try_join(low, at); });
      if (first != candidates.rend()) {
        candidates.erase(std::next(first).base());
        continue;
      }
      if (candidates.size() == kCandidates) candidates.erase(candidates.begin());
      candidates.push_back(at);
    }
  }

  const Half& operator[](Value value) const { return halves_[value.index]; }
  bool joins_any() const { return std::ranges::any_of(halves_, &Half::is_joined); }

 private:
  void make_partners(Value low, Value high, bool joined) {
    halves_[low.index] = {high, false, joined};
    halves_[high.index] = {low, true, joined};
  }

  // An absolute value is free in an instruction of its own, but packed ones lack the modifier.
  bool is_free(Value value) const {
    return !halves_[value.index].partner && !ir::is_ubiquitous(shader_.op(value)) &&
           shader_.op(value) != Op::kFAbs;
  }

  bool try_join(Value low, Value high) {
    if (shader_.op(low) != shader_.op(high) || halves_[low.index].partner ||
        halves_[high.index].partner)
      return false;
    std::vector<Value> made;
    for (unsigned n = 0; n < shader_[low].operand_count; ++n) {
      const Value x = input_of(shader_, low, n).value;
      const Value y = input_of(shader_, high, n).value;
      if (x == y || halves_[x.index].partner == y) continue;
      if (shader_.is_constant(x) && shader_.is_constant(y)) continue;
      if (!is_free(x) || !is_free(y)) {
        for (const Value value : made) halves_[value.index] = {};
        return false;
      }
      const bool swapped = shader_.op(x) == Op::kHigh || shader_.op(y) == Op::kTrunc;
      make_partners(swapped ? y : x, swapped ? x : y, false);
      made.insert(made.end(), {x, y});
    }
    make_partners(low, high, true);
    return true;
  }

  const ir::Shader& shader_;
  std::vector<Half> halves_;
};

class Packer final : public opt::Rewriter {
 public:
  Packer(ir::Shader& shader, const Pairing& pairing) : Rewriter(shader), pairing_(pairing) {}

 private:
  void visit(Value high, ir::Values operands) override {
    if (!pairing_[high].is_joined) {
      copy(high, operands);
      return;
    }
    if (!pairing_[high].is_high) return;
    const Value low = pairing_[high].partner;
    PackedOp packed{.op = old.op(high)};
    std::vector<Value> sources;
    for (unsigned n = 0; n < operands.size(); ++n) {
      const auto [x, negate_low] = input_of(old, low, n);
      const auto [y, negate_high] = input_of(old, high, n);
      const bool swapped = x != y && pairing_[x].is_high;
      packed.negate_low |= negate_low << n;
      packed.negate_high |= negate_high << n;
      packed.swapped |= swapped << n;
      sources.push_back(x == y ? mapped(x) : swapped ? word_of(y, x) : word_of(x, y));
    }
    split(b.emit(Op::kTargetPure, 32, sources, ir::to_immediate(packed)), low);
  }

  // The phis at a loop's head that are the low halves of pairs of them.
  std::vector<Value> paired_phis(Value loop) const {
    std::vector<Value> lows;
    const unsigned count = ir::count_phis(old, loop);
    for (unsigned n = 1; n <= count; ++n) {
      const Pairing::Half& half = pairing_[ir::result(loop, n)];
      if (half.partner && !half.is_high && half.partner.index - loop.index - 1 < count)
        lows.push_back(ir::result(loop, n));
    }
    return lows;
  }

  Value edge_word(Value low, unsigned edge) {
    return word_of(old.operand(low, edge), old.operand(pairing_[low].partner, edge));
  }

  void visit_loop(Value loop) override {
    entry_words_.clear();
    for (const Value low : paired_phis(loop)) entry_words_.push_back(edge_word(low, 0));
    Rewriter::visit_loop(loop);
  }

  // A pair goes round the loop in a phi of 32 bits, which leaves its own two dead.
  std::vector<Value> visit_body(Value loop) override {
    const std::vector<Value> lows = paired_phis(loop);
    std::vector<Value> words;
    for (const Value entry : entry_words_) words.push_back(b.phi(entry, entry));
    for (size_t n = 0; n < lows.size(); ++n) split(words[n], lows[n]);
    std::vector<Value> back = Rewriter::visit_body(loop);
    for (size_t n = 0; reachable && n < lows.size(); ++n)
      b.set_back_edge(words[n], edge_word(lows[n], 1));
    return back;
  }

  void split(Value word, Value low) {
    replace(low, b.emit(Op::kTrunc, 16, {word}));
    replace(pairing_[low].partner, b.emit(Op::kHigh, 16, {word}));
  }

  Value word_of(Value old_low, Value old_high) {
    const Value low = mapped(old_low);
    const Value high = mapped(old_high);
    if (next.op(low) == Op::kTrunc && next.op(high) == Op::kHigh &&
        next.operand(low, 0) == next.operand(high, 0))
      return next.operand(low, 0);
    return b.emit(Op::kPack, 32, {low, high});
  }

  const Pairing& pairing_;
  std::vector<Value> entry_words_;  // For the loop that is being opened.
};

}  // namespace

std::optional<ir::Shader> pack_halves(const ir::Shader& shader) {
  if (std::ranges::none_of(shader.instructions, is_packable)) return std::nullopt;
  const Pairing pairing(shader);
  if (!pairing.joins_any()) return std::nullopt;
  ir::Shader packed = shader;
  Packer(packed, pairing).run();
  opt::remove_dead_code(packed);
  opt::analyze_divergence(packed);
  return packed;
}

Operand select_packed(Emitter& e, const ir::Shader& shader, ir::Value at,
                      std::span<const Operand> operands) {
  const auto packed = shader[at].as<PackedOp>();
  const Opcode opcode = *packed_opcode(packed.op);
  const bool saturates = packed.op == Op::kFSat;
  Fields fields{.flags = saturates ? uint16_t{hw::kClamp} : uint16_t{0}};
  std::array<Source, 3> sources;
  for (unsigned slot = 0; slot < (saturates ? 2 : operands.size()); ++slot) {
    const unsigned n = saturates ? 0 : slot;
    const bool serves_both = shader.bits(shader.operand(at, n)) == 16;
    const bool swapped = (packed.swapped >> n & 1) != 0;
    Source& source = sources[slot] = operands[n];
    if (source.operand.is_constant()) {
      // An inline constant has only a low half.
      const bool is_inline = serves_both && ir::has(packed.op, ir::kFloatOperands);
      const auto known =
          is_inline ? hw::inline_constant(source.operand.bits, hw::Type::kF16) : std::nullopt;
      source.operand = known ? Operand::special(code(*known))
                             : e.to_sgpr(Operand::constant(source.operand.bits));
    }
    source.neg = (packed.negate_low >> n & 1) != 0;
    source.abs = (packed.negate_high >> n & 1) != 0;
    fields.select |= swapped << slot | (!swapped && !serves_both) << (slot + 4);
  }
  if (operands.size() < 3) return e.vector(opcode, 4, {sources[0], sources[1]}, fields);
  return e.vector(opcode, 4, {sources[0], sources[1], sources[2]}, fields);
}

}  // namespace lockstep::compiler::gcn
