// The scalar ALU. SCC is always computed, and costs nothing unless something reads it.
#include "emu/gcn/alu/functions.h"
#include "emu/gcn/wave.h"
#include "emu/lanes/ir/wide.h"
#include "isa/gcn/relations.h"

namespace lockstep::emu::gcn {
namespace {

using enum Opcode;
using lanes::WideOp;

// A bitwise operation, with the operands and the result optionally inverted.
struct Logic {
  Op word;
  MaskOp mask;
  bool swapped = false;
  bool inverted = false;
};

// By the word after "s_", which is the same for every width and for those that write EXEC.
std::optional<Logic> logic_of(const OpcodeInfo& row) {
  static constexpr std::pair<std::string_view, Logic> kLogic[] = {
      {"and", {Op::kAnd, MaskOp::kAnd}},
      {"or", {Op::kOr, MaskOp::kOr}},
      {"xor", {Op::kXor, MaskOp::kXor}},
      {"andn2", {Op::kAndNot, MaskOp::kAndNot}},
      {"andn1", {Op::kAndNot, MaskOp::kAndNot, true}},
      {"orn2", {Op::kAndNot, MaskOp::kAndNot, true, true}},
      {"orn1", {Op::kAndNot, MaskOp::kAndNot, false, true}},
      {"nand", {Op::kAnd, MaskOp::kAnd, false, true}},
      {"nor", {Op::kOr, MaskOp::kOr, false, true}},
      {"xnor", {Op::kXor, MaskOp::kXor, false, true}},
  };
  const std::string_view word = row.name.substr(2, row.name.find('_', 2) - 2);
  for (const auto& [name, logic] : kLogic) {
    if (name == word) return logic;
  }
  return std::nullopt;
}

class Scalar {
 public:
  Scalar(Wave& wave, const Node& node)
      : w(wave), b(wave.b), node_(node), in_(node.instruction), row_(info(in_)) {}

  void translate() {
    if (row_.encoding == Encoding::kSopc || row_.name.starts_with("s_cmpk"))
      return w.set_scc(compare());
    if (row_.dst != Type::kB32 && row_.dst != Type::kB64) not_emulated();
    if (row_.dst == Type::kB64 || row_.has(kWritesExec) ||
        (is_wave_wide() && w.is_kept_as_mask(in_.dst))) {
      if (const std::optional<ScalarPair> result = mask()) return finish(*result);
    }
    if (row_.dst == Type::kB32) return finish(word());
    const Pair result = pair();
    if (row_.has(kWritesScc)) scc_ = is_set(b.op(Op::kOr, result.low, result.high));
    w.write(in_.dst, result);
    if (scc_) w.set_scc(scc_);
  }

 private:
  Value source(unsigned slot) {
    if (row_.src[slot] != Type::kHex) return w.source(in_, slot);
    return w.constant(row_.name.ends_with("u32") ? in_.imm : sign_extend(in_.imm, 16));
  }
  bool is_wave_wide() const { return dwords(row_.dst) == w.model.mask_dwords(); }

  ScalarPair both_forms(unsigned slot) {
    return {{w.source(in_, slot), row_.dst == Type::kB64 ? w.source(in_, slot, 1) : Value()},
            is_wave_wide() ? w.source_mask(in_, slot) : Mask()};
  }

  ScalarPair both_forms(Operand pair) {
    return {{w.read(pair), row_.dst == Type::kB64 ? w.read(pair + 1) : Value()},
            is_wave_wide() ? w.read_mask(pair) : Mask()};
  }
  Mask is_set(Value value) { return b.compare(Compare::kNe, value, w.constant(0)); }
  Value if_scc(Value a, Value c) { return b.select(is_set(w.read(Operand::kScc)), a, c); }
  Value one_bit(Value index) { return b.op(Op::kShl, w.constant(1), index); }
  Pair one_bit64(Value index) {
    return wide(b, WideOp::kShl, {w.constant(1), w.constant(0)}, {index, index});
  }

  std::vector<Value> call() {
    const Function function = function_of(in_.opcode);
    if (function.run == nullptr) not_emulated();
    std::vector<Value> arguments;
    for (unsigned slot = 0; slot < 2; ++slot) {
      for (unsigned dword = 0; dword < dwords(row_.src[slot]); ++dword) {
        arguments.push_back(w.source(in_, slot, dword));
      }
    }
    return b.call(function.run, arguments, function.results);
  }

  // Unless the operation chose otherwise, SCC says whether the result is nonzero.
  void finish(Value result) {
    if (row_.has(kWritesScc) && !scc_) scc_ = is_set(result);
    w.write(in_.dst, result);
    if (scc_) w.set_scc(scc_);
  }

  void finish(const ScalarPair& result) {
    const auto [low, high] = result.words;
    const Mask nonzero =
        result.mask ? b.any(result.mask) : is_set(high ? b.op(Op::kOr, low, high) : low);
    const bool saves = row_.name.find("saveexec") != row_.name.npos;
    w.write_pair(in_.dst, saves ? both_forms(Operand::kExec) : result);
    if (row_.has(kWritesExec)) w.write_pair(Operand::kExec, result);
    if (row_.has(kWritesScc)) w.set_scc(nonzero);
  }

  Value apply(const Logic& logic, Value x, Value y) {
    const Value result = logic.swapped ? b.op(logic.word, y, x) : b.op(logic.word, x, y);
    return logic.inverted ? b.op(Op::kNot, result) : result;
  }

  ScalarPair apply(const Logic& logic, const ScalarPair& x, const ScalarPair& y) {
    const Pair words{apply(logic, x.words.low, y.words.low),
                     x.words.high ? apply(logic, x.words.high, y.words.high) : Value()};
    if (!x.mask) return {words};
    const Mask mask = logic.swapped ? b.mask_op(logic.mask, y.mask, x.mask)
                                    : b.mask_op(logic.mask, x.mask, y.mask);
    return {words, logic.inverted ? b.invert(mask) : mask};
  }

  // The operations that make sense of lane masks.
  std::optional<ScalarPair> mask() {
    if (const std::optional<Logic> logic = logic_of(row_)) {
      return apply(*logic, both_forms(0),
                   row_.has(kWritesExec) ? both_forms(Operand::kExec) : both_forms(1));
    }
    switch (in_.opcode) {
      case s_mov_b32:
      case s_mov_b64: return both_forms(0);
      case s_not_b32:
      case s_not_b64:
        return apply({Op::kAnd, MaskOp::kAnd, false, true}, both_forms(0), both_forms(0));
      case s_wqm_b32:
      case s_wqm_b64:
        if (!is_wave_wide()) not_emulated();
        return w.from_mask(b.any(w.source_mask(in_, 0), 4));
      case s_cselect_b32:
      case s_cselect_b64: {
        const ScalarPair x = both_forms(0);
        const ScalarPair y = both_forms(1);
        return ScalarPair{
            {if_scc(x.words.low, y.words.low),
             x.words.high ? if_scc(x.words.high, y.words.high) : Value()},
            x.mask ? b.either(b.both(x.mask, w.scc()), b.without(y.mask, w.scc())) : Mask()};
      }
      default: return std::nullopt;
    }
  }

  Pair pair() {
    const Pair old{w.read(in_.dst), w.read(in_.dst + 1)};
    if (in_.opcode == s_getpc_b64) {
      return wide(b, WideOp::kAdd,
                  {b.uniform(kCodeAddressUniform), b.uniform(kCodeAddressUniform + 1)},
                  {w.constant(node_.offset + node_.size), w.constant(0)});
    }
    if (!is_operand(row_.src[0])) not_emulated();
    const Pair x = row_.src[0] == Type::kB64 ? w.source_pair(in_, 0) : Pair{source(0), source(0)};
    const Pair y = is_operand(row_.src[1]) ? Pair{source(1), source(1)} : Pair{};
    switch (in_.opcode) {
      case s_lshl_b64: return wide(b, WideOp::kShl, x, y);
      case s_lshr_b64: return wide(b, WideOp::kShrU, x, y);
      case s_ashr_i64: return wide(b, WideOp::kShrS, x, y);
      case s_bfm_b64:
        return wide(b, WideOp::kShl,
                    wide(b, WideOp::kSub, one_bit64(x.low), {w.constant(1), w.constant(0)}), y);
      case s_brev_b64: return {b.op(Op::kBitReverse, x.high), b.op(Op::kBitReverse, x.low)};
      case s_cmov_b64: return {if_scc(x.low, old.low), if_scc(x.high, old.high)};
      case s_bitset0_b64:
      case s_bitset1_b64: {
        const Op op = in_.opcode == s_bitset0_b64 ? Op::kAndNot : Op::kOr;
        const Pair bit = one_bit64(x.low);
        return {b.op(op, old.low, bit.low), b.op(op, old.high, bit.high)};
      }
      default: {
        const std::vector<Value> result = call();
        return {result[0], result[1]};
      }
    }
  }

  Value add_with_carry(Value x, Value y, Value carry) {
    const Value partial = b.op(Op::kAdd, x, y);
    const Value sum = b.op(Op::kAdd, partial, carry);
    scc_ = b.either(b.compare(Compare::kLtU, partial, x), b.compare(Compare::kLtU, sum, partial));
    return sum;
  }

  Value subtract_with_borrow(Value x, Value y, Value borrow) {
    const Value partial = b.op(Op::kSub, x, y);
    scc_ = b.either(b.compare(Compare::kLtU, x, y), b.compare(Compare::kLtU, partial, borrow));
    return b.op(Op::kSub, partial, borrow);
  }

  Value with_overflow(Op wrapping, Op saturating, Value x, Value y) {
    const Value result = b.op(wrapping, x, y);
    scc_ = b.compare(Compare::kNe, result, b.op(saturating, x, y));
    return result;
  }

  // SCC says whether the first operand won outright.
  Value extreme(Op op, Value x, Value y) {
    const Value result = b.op(op, x, y);
    scc_ = b.compare(Compare::kNe, result, y);
    return result;
  }

  Value shift_and_add(unsigned shift, Value x, Value y) {
    const Value sum = add_with_carry(w.op(Op::kShl, x, shift), y, w.constant(0));
    scc_ = b.either(scc_, is_set(w.op(Op::kShrU, x, 32 - shift)));
    return sum;
  }

  // The offset is in bits 0 to 4 of `control`, and the width, which may pass 31, in bits 16 to 22.
  Value extract(bool is_signed, Value x, Value control) {
    const Value shifted = b.op(is_signed ? Op::kShrS : Op::kShrU, x, control);
    const Value width = w.field(control, 16, 7);
    const Value whole = w.op(Op::kShrS, b.op(Op::kSub, w.constant(31), width), 31);
    return b.op(Op::kBitSelect, whole, shifted,
                b.op(is_signed ? Op::kExtractS : Op::kExtractU, shifted, w.constant(0), width));
  }

  // `first` is the search of the half that is looked at first.
  Value search64(Value first, Value second) {
    return b.op(Op::kMinU, first, w.op(Op::kOr, second, 32));
  }

  Value word_of_pair() {
    const Pair x = w.source_pair(in_, 0);
    const auto ones = [&] {
      return b.op(Op::kAdd, b.op(Op::kPopCount, x.low), b.op(Op::kPopCount, x.high));
    };
    const auto low_bit = [&](Value flip) {
      return search64(find_low_bit(w, b.op(Op::kXor, x.low, flip)),
                      find_low_bit(w, b.op(Op::kXor, x.high, flip)));
    };
    const auto high_bit = [&](Value flip) {
      return search64(find_high_bit(w, b.op(Op::kXor, x.high, flip)),
                      find_high_bit(w, b.op(Op::kXor, x.low, flip)));
    };
    switch (in_.opcode) {
      case s_bcnt0_i32_b64: return b.op(Op::kSub, w.constant(64), ones());
      case s_bcnt1_i32_b64: return ones();
      case s_ff0_i32_b64: return low_bit(w.constant(~0u));
      case s_ff1_i32_b64: return low_bit(w.constant(0));
      case s_flbit_i32_b64: return high_bit(w.constant(0));
      case s_flbit_i32_i64: return high_bit(w.op(Op::kShrS, x.high, 31));
      default: not_emulated();
    }
  }

  Value word() {
    if (row_.src[0] == Type::kB64) return word_of_pair();
    if (row_.src[0] == Type::kHwReg || row_.src[0] == Type::kMessage) not_emulated();
    const Value x = source(0);
    const Value y = row_.src[1] != Type::kNone ? source(1) : w.read(in_.dst);
    if (const std::optional<Logic> logic = logic_of(row_)) return apply(*logic, x, y);
    switch (in_.opcode) {
      case s_mov_b32:
      case s_movk_i32: return x;
      case s_cmov_b32:
      case s_cmovk_i32:
      case s_cselect_b32: return if_scc(x, y);
      case s_add_u32: return add_with_carry(x, y, w.constant(0));
      case s_addc_u32: return add_with_carry(x, y, w.read(Operand::kScc));
      case s_sub_u32: return subtract_with_borrow(x, y, w.constant(0));
      case s_subb_u32: return subtract_with_borrow(x, y, w.read(Operand::kScc));
      case s_addk_i32:
      case s_add_i32: return with_overflow(Op::kAdd, Op::kAddSatS, x, y);
      case s_sub_i32: return with_overflow(Op::kSub, Op::kSubSatS, x, y);
      case s_lshl1_add_u32: return shift_and_add(1, x, y);
      case s_lshl2_add_u32: return shift_and_add(2, x, y);
      case s_lshl3_add_u32: return shift_and_add(3, x, y);
      case s_lshl4_add_u32: return shift_and_add(4, x, y);
      case s_min_i32: return extreme(Op::kMinS, x, y);
      case s_min_u32: return extreme(Op::kMinU, x, y);
      case s_max_i32: return extreme(Op::kMaxS, x, y);
      case s_max_u32: return extreme(Op::kMaxU, x, y);
      case s_mulk_i32:
      case s_mul_i32: return b.op(Op::kMul, x, y);
      case s_mul_hi_u32: return b.op(Op::kMulHighU, x, y);
      case s_mul_hi_i32: return b.op(Op::kMulHighS, x, y);
      case s_abs_i32: return b.op(Op::kAbs, x);
      case s_absdiff_i32: return b.op(Op::kAbs, b.op(Op::kSub, x, y));
      case s_lshl_b32: return b.op(Op::kShl, x, y);
      case s_lshr_b32: return b.op(Op::kShrU, x, y);
      case s_ashr_i32: return b.op(Op::kShrS, x, y);
      case s_bfm_b32: return b.op(Op::kShl, w.op(Op::kSub, one_bit(x), 1), y);
      case s_bfe_u32: return extract(false, x, y);
      case s_bfe_i32: return extract(true, x, y);
      case s_pack_ll_b32_b16: return b.op(Op::kInsertHigh16, x, y);
      case s_pack_lh_b32_b16: return b.op(Op::kInsertLow16, y, x);
      case s_pack_hl_b32_b16: return b.op(Op::kFunnelShr, y, x, w.constant(16));
      case s_pack_hh_b32_b16: return b.op(Op::kInsertLow16, y, w.op(Op::kShrU, x, 16));
      case s_not_b32: return b.op(Op::kNot, x);
      case s_brev_b32: return b.op(Op::kBitReverse, x);
      case s_bcnt0_i32_b32: return b.op(Op::kPopCount, b.op(Op::kNot, x));
      case s_bcnt1_i32_b32: return b.op(Op::kPopCount, x);
      case s_ff0_i32_b32: return find_low_bit(w, b.op(Op::kNot, x));
      case s_ff1_i32_b32: return find_low_bit(w, x);
      case s_flbit_i32_b32: return find_high_bit(w, x);
      case s_flbit_i32: return find_high_bit_signed(w, x);
      case s_sext_i32_i8: return w.field(x, 0, 8, true);
      case s_sext_i32_i16: return w.field(x, 0, 16, true);
      case s_bitset0_b32: return b.op(Op::kAndNot, y, one_bit(x));
      case s_bitset1_b32: return b.op(Op::kOr, y, one_bit(x));
      default: return call()[0];
    }
  }

  Mask compare() {
    switch (in_.opcode) {
      case s_cmp_eq_u64:
        return compare_wide(b, Compare::kEq, w.source_pair(in_, 0), w.source_pair(in_, 1));
      case s_cmp_lg_u64:
        return compare_wide(b, Compare::kNe, w.source_pair(in_, 0), w.source_pair(in_, 1));
      case s_bitcmp0_b32: return b.invert(tested_bit());
      case s_bitcmp0_b64: return b.invert(tested_bit());
      case s_bitcmp1_b32:
      case s_bitcmp1_b64: return tested_bit();
      case s_setvskip:
      case s_set_gpr_idx_on: not_emulated();
      default: break;
    }
    const Relation& tested = *relation_of(in_.opcode);
    if (tested.exchanged == in_.opcode)
      return b.compare(tested.accepts == kEqual ? Compare::kEq : Compare::kNe, source(1),
                       source(0));
    const Compare less = tested.is_signed ? Compare::kLtS : Compare::kLtU;
    const Compare at_most = tested.is_signed ? Compare::kLeS : Compare::kLeU;
    const unsigned smaller = (tested.accepts & kLess) != 0 ? 0 : 1;
    return b.compare((tested.accepts & kEqual) != 0 ? at_most : less, source(smaller),
                     source(1 - smaller));
  }

  Mask tested_bit() {
    const Value index = source(1);
    const Value shifted = row_.src[0] == Type::kB64
                              ? wide(b, WideOp::kShrU, w.source_pair(in_, 0), {index, index}).low
                              : b.op(Op::kShrU, source(0), index);
    return is_set(w.op(Op::kAnd, shifted, 1));
  }

  Wave& w;
  lanes::Builder& b;
  const Node& node_;
  const Instruction& in_;
  const OpcodeInfo& row_;
  Mask scc_;
};

}  // namespace

void translate_scalar(Wave& w, const Node& node) { Scalar(w, node).translate(); }

}  // namespace lockstep::emu::gcn
