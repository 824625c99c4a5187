// Between types, and into and out of packed words.
#include <spirv/unified1/GLSL.std.450.h>

#include <cmath>

#include "emu/lanes/ir/wide.h"
#include "harness/referee/arithmetic/integers.h"
#include "harness/referee/arithmetic/operations.h"

namespace lockstep::harness::referee {
namespace {

using enum spv::Op;
using emu::lanes::WideOp;

Scalar to_integer(Float x, unsigned bits, bool is_signed) {
  Emitter& e = x.e();
  const Real whole = round(Op::kFTrunc, x).value;
  const double end = std::ldexp(1, static_cast<int>(bits) - (is_signed ? 1 : 0));
  const Mask fits = e.b.without(whole < end, whole < (is_signed ? -end : 0));
  const Value mark =
      e.undefined(e.b.invert(fits), "a float is converted to an integer that cannot hold it",
                  is_signed ? "clamp it first" : "clamp it first, or convert it through int");
  Scalar result{.bits = 64, .mark = e.merge(x.mark, mark)};
  if (bits == 64 || whole.is_double()) {
    result.word = wide(e.b, is_signed ? WideOp::kFToS : WideOp::kFToU, whole.to_double().word);
  } else {
    result.word.low = e.op(is_signed ? Op::kFToS : Op::kFToU, whole.word.low);
  }
  return resize(e, result, bits, is_signed);
}

Scalar from_integer(Emitter& e, const Scalar& x, unsigned bits, bool is_signed) {
  Float result{{&e}, {}, x.mark};
  if (bits == 64) {
    result.value.word =
        wide(e.b, is_signed ? WideOp::kSToF : WideOp::kUToF, resize(e, x, 64, is_signed).word);
  } else if (x.bits == 64) {
    result.value.word.low =
        wide(e.b, is_signed ? WideOp::kSToSingle : WideOp::kUToSingle, x.word).low;
  } else {
    result.value.word.low =
        e.op(is_signed ? Op::kSToF : Op::kUToF, resize(e, x, 32, is_signed).word.low);
  }
  // Either neighbour will do for an integer that has too many digits.
  result = widen(result, [&] {
    const Real size = abs(result.value);
    return select(size < (bits == 64 ? 0x1p53 : 0x1p24), size.like(0), size * ulp_of(size));
  });
  if (bits == 16) return to_half(result);
  return to_scalar(e.precision == Precision::kRelaxed ? widen_to_half(result) : result, bits);
}

Scalar change_width(Float x, unsigned bits, std::optional<spv::FPRoundingMode> rounding) {
  Float result{bits == 64 ? x.value.to_double() : x.value.to_single(), {}, x.mark};
  if (x.radius) result.radius = x.radius.as_wide_as(result.value);
  if (x.value.is_double()) {
    result = widen(result, [&] {
      const Mask is_exact = equal(result.value.to_double(), x.value);
      return select(is_exact, result.value.like(0), abs(result.value) * 0x1p-23);
    });
  }
  return bits == 16 ? to_half(result, rounding) : to_scalar(result, bits);
}

Scalars reinterpret(const Operation& o) {
  Scalars parts;
  for (const Scalar& part : o.operands.at(0)) parts.push_back(spend(o.e, part));
  parts = regroup(o.e, parts, o.bits);
  for (Scalar& part : parts) part.is_float = o.is_float;
  return parts;
}

// Vulkan does not say which way a tie goes.
Float round_either_way(Float x) {
  return round(Op::kFRoundEven, widen(x, [&] { return abs(x.value) * ulp_of(x.value); }));
}

Scalars pack_normalized(const Operation& o, bool is_signed) {
  const unsigned bits = 32 / o.operands.at(0).size();
  Scalars fields;
  for (const Float& x : o.reals(0)) {
    const Float inside = min(max(x, x.like(is_signed ? -1 : 0)), x.like(1));
    const auto scale = static_cast<double>(low_bits(is_signed ? bits - 1 : bits));
    fields.push_back(to_integer(round_either_way(inside * scale), bits, is_signed));
  }
  return regroup(o.e, fields, 32);
}

Scalars unpack_normalized(const Operation& o, bool is_signed) {
  const unsigned bits = 32 / o.count;
  const Scalars fields = regroup(o.e, o.operands.at(0), bits);
  return o.each_float([&](size_t i) {
    const Float x = to_float(o.e, from_integer(o.e, fields[i], 32, is_signed));
    return max(x / x.like(static_cast<double>(low_bits(is_signed ? bits - 1 : bits))), x.like(-1));
  });
}

// A half that a device need not keep if it is a denormal.
Float from_half(Emitter& e, const Scalar& half) {
  const Float x = to_float(e, half);
  return widen(x, [&] { return select(abs(x.value) < 0x1p-14, abs(x.value), x.value.like(0)); });
}

}  // namespace

Scalar to_half(Float x, std::optional<spv::FPRoundingMode> rounding) {
  Scalar half = to_scalar(widen_to_half(x), 16);
  if (rounding == spv::FPRoundingMode::RTZ)
    half.word.low = x.e().op(Op::kFToHalfTowardZero, x.value.word.low);
  return half;
}

std::optional<Scalars> convert(spv::Op op, const Operation& o) {
  Emitter& e = o.e;
  switch (op) {
    case OpConvertFToS:
    case OpConvertFToU:
      return o.each(
          [&](size_t i) { return to_integer(o.real(0, i), o.bits, op == OpConvertFToS); });
    case OpConvertSToF:
    case OpConvertUToF:
      return o.each(
          [&](size_t i) { return from_integer(e, o.at(0, i), o.bits, op == OpConvertSToF); });
    case OpSConvert:
    case OpUConvert:
    case OpConvertPtrToU:
    case OpConvertUToPtr:
      return o.each([&](size_t i) { return resize(e, o.at(0, i), o.bits, op == OpSConvert); });
    case OpFConvert:
      return o.each([&](size_t i) {
        const Scalar& x = o.at(0, i);
        return change_width(x.bits == 16 ? from_half(e, x) : to_float(e, x), o.bits, o.rounding);
      });
    case OpQuantizeToF16:
      return o.each_float([&](size_t i) {
        Float x = to_float(e, spend(e, to_half(o.real(0, i))));
        x.value = select(abs(x.value) < 0x1p-14, copy_sign(x.value.like(0), x.value), x.value);
        return x;
      });
    case OpBitcast: return reinterpret(o);
    default: return std::nullopt;
  }
}

std::optional<Scalars> pack(uint32_t function, const Operation& o) {
  Emitter& e = o.e;
  switch (function) {
    case GLSLstd450PackSnorm4x8:
    case GLSLstd450PackSnorm2x16: return pack_normalized(o, true);
    case GLSLstd450PackUnorm4x8:
    case GLSLstd450PackUnorm2x16: return pack_normalized(o, false);
    case GLSLstd450UnpackSnorm4x8:
    case GLSLstd450UnpackSnorm2x16: return unpack_normalized(o, true);
    case GLSLstd450UnpackUnorm4x8:
    case GLSLstd450UnpackUnorm2x16: return unpack_normalized(o, false);
    case GLSLstd450PackDouble2x32:
    case GLSLstd450UnpackDouble2x32: return reinterpret(o);
    case GLSLstd450PackHalf2x16:
      return regroup(e, {spend(e, to_half(o.real(0, 0))), spend(e, to_half(o.real(0, 1)))}, 32);
    case GLSLstd450UnpackHalf2x16: {
      const Scalars halves = regroup(e, o.operands.at(0), 16);
      return o.each_float([&](size_t i) { return from_half(e, halves[i]); });
    }
    default: return std::nullopt;
  }
}

}  // namespace lockstep::harness::referee
