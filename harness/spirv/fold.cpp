// Operations on specialization constants.
#include <algorithm>
#include <cmath>

#include "harness/spirv/parser.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::harness::spirv {
namespace {

using spv::Op;

uint64_t convert_float(uint64_t bits, unsigned from, unsigned to) {
  const double value = from == 16   ? half_to_float(bits)
                       : from == 32 ? bits_float(bits)
                                    : std::bit_cast<double>(bits);
  if (to == 16) return float_to_half(value);
  return to == 32 ? float_bits(static_cast<float>(value)) : std::bit_cast<uint64_t>(value);
}

uint64_t divide_signed(Op op, int64_t x, int64_t y) {
  if (y == 0 || y == -1) return op == Op::OpSDiv ? 0 - static_cast<uint64_t>(x) : 0;
  if (op == Op::OpSDiv) return x / y;
  const int64_t rest = x % y;
  return op == Op::OpSMod && rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

// `width` is that of the first operand.
uint64_t apply(Op op, std::array<uint64_t, 3> operands, unsigned width, unsigned result_width) {
  const auto [a, b, c] = operands;
  const int64_t x = sign_extend(a, width);
  const int64_t y = sign_extend(b, width);
  switch (op) {
    case Op::OpSConvert: return x;
    case Op::OpUConvert: return a;
    case Op::OpFConvert: return convert_float(a, width, result_width);
    case Op::OpQuantizeToF16: {
      const uint64_t half = convert_float(a, 32, 16);
      return convert_float((half & 0x7c00) == 0 ? half & 0x8000 : half, 16, 32);
    }
    case Op::OpSNegate: return 0 - a;
    case Op::OpNot:
    case Op::OpLogicalNot: return ~a;
    case Op::OpIAdd: return a + b;
    case Op::OpISub: return a - b;
    case Op::OpIMul: return a * b;
    case Op::OpUDiv: return b == 0 ? 0 : a / b;
    case Op::OpUMod: return b == 0 ? 0 : a % b;
    case Op::OpSDiv:
    case Op::OpSRem:
    case Op::OpSMod: return divide_signed(op, x, y);
    case Op::OpShiftLeftLogical: return a << b % width;
    case Op::OpShiftRightLogical: return a >> b % width;
    case Op::OpShiftRightArithmetic: return x >> b % width;
    case Op::OpBitwiseOr:
    case Op::OpLogicalOr: return a | b;
    case Op::OpBitwiseAnd:
    case Op::OpLogicalAnd: return a & b;
    case Op::OpBitwiseXor: return a ^ b;
    case Op::OpIEqual:
    case Op::OpLogicalEqual: return a == b;
    case Op::OpINotEqual:
    case Op::OpLogicalNotEqual: return a != b;
    case Op::OpULessThan: return a < b;
    case Op::OpSLessThan: return x < y;
    case Op::OpUGreaterThan: return a > b;
    case Op::OpSGreaterThan: return x > y;
    case Op::OpULessThanEqual: return a <= b;
    case Op::OpSLessThanEqual: return x <= y;
    case Op::OpUGreaterThanEqual: return a >= b;
    case Op::OpSGreaterThanEqual: return x >= y;
    case Op::OpSelect: return a != 0 ? b : c;
    default: unsupported("opcode {} on specialization constants", static_cast<unsigned>(op));
  }
}

}  // namespace

std::vector<uint64_t> fold(const Module& module, const Instruction& in) {
  const auto op = static_cast<Op>(in[0]);
  const Type& result = module.type(in.type);
  const auto operand = [&](size_t index) {
    const std::vector<uint64_t>* bits = module.constant(in[1 + index]);
    if (bits == nullptr || bits->empty()) invalid("%{} is no SPIR-V constant", in[1 + index]);
    return *bits;
  };
  // Where the part that the indices after a composite name begins.
  const auto first_scalar = [&](size_t composite) {
    uint32_t type = module.type_of(in[1 + composite]);
    uint32_t first = 0;
    for (const uint32_t index : in.operands.subspan(2 + composite)) {
      const auto [part, place] = module.part(type, index);
      type = part;
      first += place;
    }
    return first;
  };

  std::vector<uint64_t> bits = operand(0);
  if (op == Op::OpCompositeExtract) return {bits.begin() + first_scalar(0), bits.end()};
  if (op == Op::OpCompositeInsert) {
    std::vector<uint64_t> whole = operand(1);
    for (size_t at = first_scalar(1); const uint64_t scalar : bits) whole.at(at++) = scalar;
    return whole;
  }
  std::vector<uint64_t> folded;
  if (op == Op::OpVectorShuffle) {
    std::ranges::copy(operand(1), std::back_inserter(bits));
    for (const uint32_t index : in.operands.subspan(3))
      folded.push_back(index < bits.size() ? bits[index] : 0);
    return folded;
  }
  if (op == Op::OpSelect && bits.size() == 1) return operand(bits[0] != 0 ? 1 : 2);
  const unsigned width = module.scalar_type(module.type_of(in[1])).bits;
  const unsigned result_width = module.scalar_type(in.type).bits;
  for (size_t i = 0; i < result.scalars; ++i) {
    std::array<uint64_t, 3> operands{};
    for (size_t k = 0; k + 1 < in.operands.size(); ++k) operands.at(k) = operand(k).at(i);
    folded.push_back(apply(op, operands, width, result_width) & low_bits(result_width));
  }
  return folded;
}

}  // namespace lockstep::harness::spirv
