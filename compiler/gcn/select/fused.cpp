// Vector instructions that do the work of several operations.
#include <algorithm>

#include "compiler/gcn/select/subjects.h"
#include "compiler/ir/evaluate.h"
#include "compiler/ir/range.h"
#include "support/bits.h"

namespace lockstep::compiler::gcn {
namespace {

using enum Opcode;
using ir::Op;

// outer(inner(a, b), c) in one instruction.
struct Fusion {
  Op outer;
  Op inner;
  Opcode opcode;
};

constexpr Fusion kFusions[] = {
    {Op::kIAdd, Op::kShl, v_lshl_add_u32},
    {Op::kIAdd, Op::kUMul24, v_mad_u32_u24},
    {Op::kIAdd, Op::kIMul, v_mad_u32_u24},
    {Op::kIAdd, Op::kIAdd, v_add3_u32},
    {Op::kShl, Op::kIAdd, v_add_lshl_u32},
    {Op::kOr, Op::kShl, v_lshl_or_b32},
    {Op::kOr, Op::kAnd, v_and_or_b32},
    {Op::kOr, Op::kOr, v_or3_b32},
    {Op::kIAdd, Op::kXor, v_xad_u32},
    {Op::kFMin, Op::kFMin, v_min3_f32},
    {Op::kFMax, Op::kFMax, v_max3_f32},
    {Op::kIMin, Op::kIMin, v_min3_i32},
    {Op::kIMax, Op::kIMax, v_max3_i32},
    {Op::kUMin, Op::kUMin, v_min3_u32},
    {Op::kUMax, Op::kUMax, v_max3_u32},
    {Op::kFMin, Op::kFMax, v_med3_f32},
    {Op::kIMin, Op::kIMax, v_med3_i32},
    {Op::kUMin, Op::kUMax, v_med3_u32},
    // Not every chip has these.
    {Op::kXor, Op::kXor, v_xor3_b32},
    {Op::kFMin, Op::kFMax, v_maxmin_f32},
    {Op::kFMax, Op::kFMin, v_minmax_f32},
    {Op::kIMin, Op::kIMax, v_maxmin_i32},
    {Op::kIMax, Op::kIMin, v_minmax_i32},
    {Op::kUMin, Op::kUMax, v_maxmin_u32},
    {Op::kUMax, Op::kUMin, v_minmax_u32},
};

// A clamp is a median only if its bounds are in order.
bool are_ordered(const ir::Shader& shader, Op minimum, ir::Value low, ir::Value high) {
  if (!shader.is_constant(low) || !shader.is_constant(high)) return false;
  const std::array bounds{shader[low].immediate, shader[high].immediate};
  return ir::evaluate(minimum, 32, 32, bounds) == bounds[0];
}

bool needs_literal(const ir::Shader& shader, ir::Value value) {
  return shader.is_constant(value) && !hw::inline_constant(shader[value].immediate, hw::Type::kB32);
}

// The operand of a commutative operation that is not `known`, if the other is.
ir::Value other_operand(const ir::Shader& shader, ir::Value at, Op op, ir::Value known) {
  if (shader.op(at) != op) return {};
  const ir::Values operands = shader.operands(at);
  return operands[0] == known ? operands[1] : operands[1] == known ? operands[0] : ir::Value();
}

// A tree of and, or, xor and not over three values, as the truth table of its result.
class BooleanFunction {
 public:
  // By leaf: the rows of the table in which it is set.
  static constexpr std::array<uint8_t, 3> kColumns{0xaa, 0xcc, 0xf0};

  BooleanFunction(const ir::Shader& shader, std::span<const uint32_t> uses, ir::Value root)
      : shader_(shader), use_counts(uses) {
    table = evaluate(root, 0);
  }

  bool has_three_leaves() const { return leaves.size() == kColumns.size(); }

  uint8_t table = 0;
  std::vector<ir::Value> leaves;

 private:
  static constexpr unsigned kMaxDepth = 3;

  uint8_t evaluate(ir::Value at, unsigned depth) {
    const auto operand = [&](unsigned n) { return evaluate(shader_.operand(at, n), depth + 1); };
    const Op op = shader_.op(at);
    if (depth < kMaxDepth && (depth == 0 || use_counts[at.index] == 1)) {
      if (op == Op::kNot) return ~operand(0);
      if (op == Op::kAnd || op == Op::kOr || op == Op::kXor) {
        const uint8_t first = operand(0);
        const uint8_t second = operand(1);
        return op == Op::kAnd ? first & second : op == Op::kOr ? first | second : first ^ second;
      }
    }
    const size_t leaf = std::ranges::find(leaves, at) - leaves.begin();
    if (leaf == leaves.size()) leaves.push_back(at);
    return leaf < kColumns.size() ? kColumns[leaf] : 0;
  }

  const ir::Shader& shader_;
  std::span<const uint32_t> use_counts;
};

class Fusions : mir::SelectorPart {
 public:
  Fusions(Values& v, Emitter& e) : SelectorPart(v), v_(v), e_(e) {}

  Operand select_fused(Value at, Fields fields) {
    const Op op = shader.op(at);
    if (shader.bits(at) != 32 || shader[at].operand_count != 2) return {};
    if (op == Op::kIMul || op == Op::kIMulHigh || op == Op::kUMulHigh)
      return select_wide_multiply(at);
    for (unsigned side = 0; side < 2 && (op == Op::kOr || op == Op::kXor || op == Op::kIAdd);
         ++side) {
      const Value x = shader.operand(at, side);
      const Value y = shader.operand(at, 1 - side);
      if (const Operand joined = select_disjoint_bits(x, y); is_present(joined)) return joined;
    }
    if (op == Op::kAnd || op == Op::kOr || op == Op::kXor) {
      if (const Operand result = select_boolean_function(at); is_present(result)) return result;
    }
    return select_three_source(at, fields);
  }

 private:
  // Joins two values that have no bit in common: opposite shifts, or a mask and its complement.
  Operand select_disjoint_bits(Value x, Value y) {
    if (shader.op(x) == Op::kShl && shader.op(y) == Op::kUShr) {
      const auto up = shader.constant(shader.operand(x, 1));
      const auto down = shader.constant(shader.operand(y, 1));
      if (!up || !down || *up + *down != 32) return {};
      return e_.vector(v_alignbit_b32, 4, {v_.get(x, 0), v_.get(y, 0), v_.get(y, 1)});
    }
    if (!v_.can_absorb(x, Op::kAnd) || !v_.can_absorb(y, Op::kAnd)) return {};
    for (unsigned side = 0; side < 2; ++side) {
      const Value complement = shader.operand(y, side);
      Value mask;
      if (shader.op(complement) == Op::kNot) mask = shader.operand(complement, 0);
      if (const auto bits = shader.constant(complement);
          bits && shader.constant(shader.operand(x, 1)) == (*bits ^ UINT32_MAX)) {
        mask = shader.operand(x, 1);
      }
      if (const Value inside = other_operand(shader, x, Op::kAnd, mask)) {
        return e_.vector(v_bfi_b32, 4, {v_.get(mask), v_.get(inside), v_.get(y, 1 - side)});
      }
    }
    return {};
  }

  // However it is spelt, a choice of bits is one v_bfi_b32, and a majority is one with an xor.
  Operand select_boolean_function(Value at) {
    constexpr uint8_t kMajority = 0xe8;
    const BooleanFunction function(shader, use_counts, at);
    const std::vector<Value>& leaves = function.leaves;
    if (!function.has_three_leaves() ||
        std::ranges::count_if(leaves, [&](Value leaf) { return v_.is_scalar(leaf); }) > 1)
      return {};
    if (function.table == kMajority) {
      const Operand differs = e_.vector(v_xor_b32, 4, {v_.get(leaves[0]), v_.get(leaves[1])});
      return e_.vector(v_bfi_b32, 4, {differs, v_.get(leaves[2]), v_.get(leaves[0])});
    }
    std::array order{0, 1, 2};
    do {
      const auto column = [&](unsigned n) { return BooleanFunction::kColumns[order[n]]; };
      if (function.table == ((column(0) & column(1)) | (~column(0) & column(2))))
        return e_.vector(
            v_bfi_b32, 4,
            {v_.get(leaves[order[0]]), v_.get(leaves[order[1]]), v_.get(leaves[order[2]])});
    } while (std::ranges::next_permutation(order).found);
    return {};
  }

  // Both halves of a product come from one instruction, if the other is wanted just after.
  Operand select_wide_multiply(Value at) {
    constexpr uint32_t kLookAhead = 4;
    if (is_present(bound(at))) return bound(at);
    const bool is_low = shader.op(at) == Op::kIMul;
    for (Value other = ir::result(at, 1);
         other.index < std::min(at.index + kLookAhead, shader.size()); ++other.index) {
      const Op op = shader.op(other);
      if (!ir::has(op, ir::kPure)) break;
      const bool completes = is_low ? op == Op::kIMulHigh || op == Op::kUMulHigh : op == Op::kIMul;
      if (!completes || !std::ranges::equal(shader.operands(at), shader.operands(other))) continue;
      const bool is_signed = shader.op(is_low ? other : at) == Op::kIMulHigh;
      Operand carry;
      std::array<Operand, 2> halves;
      b.split(e_.vector(is_signed ? v_mad_i64_i32 : v_mad_u64_u32, 8,
                        {v_.get(at, 0), v_.get(at, 1), Operand::constant(0, 8)}, {}, &carry),
              vgprs(4), halves);
      bind(other, halves[is_low ? 1 : 0]);
      return halves[is_low ? 0 : 1];
    }
    return {};
  }

  Operand select_three_source(Value at, Fields fields) {
    const Op op = shader.op(at);
    for (unsigned side = 0; side < (ir::has(op, ir::kCommutes) ? 2 : 1); ++side) {
      const Value inner = shader.operand(at, side);
      const Value c = shader.operand(at, 1 - side);
      if (use_counts[inner.index] != 1 || v_.is_scalar(inner)) continue;
      for (const Fusion& fusion : kFusions) {
        if (fusion.outer != op || fusion.inner != shader.op(inner) || !e_.model.has(fusion.opcode))
          continue;
        const Value x = shader.operand(inner, 0);
        const Value y = shader.operand(inner, 1);
        const bool is_median = fusion.opcode >= v_med3_f32 && fusion.opcode <= v_med3_u32;
        if (is_median && (shader[at].precise() || !are_ordered(shader, op, y, c))) continue;
        if (fusion.inner == Op::kIMul && !factors_fit_24_bits(shader, inner)) continue;
        // An SGPR or a literal that does not fit would take a move and undo the gain.
        unsigned on_bus = 0;
        unsigned literals = 0;
        for (const Value operand : {x, y, c}) {
          literals += needs_literal(shader, operand);
          on_bus += v_.is_scalar(operand) && !shader.is_constant(operand);
        }
        if (on_bus + literals > e_.model.scalar_sources ||
            literals > unsigned{e_.model.has_long_literals})
          continue;
        const hw::Type type = hw::info(fusion.opcode).src[0];
        return e_.vector(fusion.opcode, 4,
                         {v_.source(x, type), v_.source(y, type), v_.source(c, type)}, fields);
      }
    }
    return {};
  }

  Values& v_;
  Emitter& e_;
};

}  // namespace

bool factors_fit_24_bits(const ir::Shader& shader, ir::Value product) {
  return ir::upper_bound(shader, shader.operand(product, 0)) <= low_bits(24) &&
         ir::upper_bound(shader, shader.operand(product, 1)) <= low_bits(24);
}

Operand select_fused(Values& v, Emitter& e, Value at, Fields fields) {
  return Fusions(v, e).select_fused(at, fields);
}

}  // namespace lockstep::compiler::gcn
