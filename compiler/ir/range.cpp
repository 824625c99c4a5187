#include "compiler/ir/range.h"

#include <algorithm>

#include "support/bits.h"

namespace lockstep::compiler::ir {
namespace {

constexpr unsigned kMaxDepth = 6;
constexpr uint64_t kMaxWorkgroups = 65535;
constexpr uint64_t kMaxLanes = 64;

uint64_t system_bound(const ShaderInfo& info, System value) {
  if (value <= System::kLocalIdZ) return info.workgroup_size[static_cast<unsigned>(value)] - 1;
  if (value == System::kLocalIndex || value == System::kSubgroupId) return info.invocations() - 1;
  if (value <= System::kWorkgroupCountZ) return kMaxWorkgroups;
  if (value == System::kLane || value == System::kSampleId) return kMaxLanes - 1;
  return value == System::kSubgroupSize ? kMaxLanes : UINT32_MAX;
}

uint64_t bound(const Shader& shader, Value value, unsigned depth);

// May exceed the value's width, if it can wrap.
uint64_t unwrapped_bound(const Shader& shader, Value value, unsigned depth) {
  const auto of = [&](unsigned n) { return bound(shader, shader.operand(value, n), depth + 1); };
  const auto constant = [&](unsigned n) { return shader.constant(shader.operand(value, n)); };
  switch (shader.op(value)) {
    case Op::kSystem: return system_bound(shader.info, shader[value].as<System>());
    case Op::kIAdd: return of(0) + of(1);
    case Op::kIMul:
    case Op::kUMul24: return of(0) * of(1);
    case Op::kUMulHigh: return of(0) * of(1) >> shader.bits(value);
    case Op::kAnd:
    case Op::kUMin: return std::min(of(0), of(1));
    case Op::kOr:
    case Op::kXor: return low_bits(std::bit_width(of(0) | of(1)));
    case Op::kUMax: return std::max(of(0), of(1));
    case Op::kSelect: return std::max(of(1), of(2));
    case Op::kShl: return constant(1) ? of(0) << constant(1).value_or(0) % 32 : UINT32_MAX;
    case Op::kUShr: return of(0) >> constant(1).value_or(0) % 32;
    case Op::kUExtract: return low_bits(constant(2).value_or(32));
    case Op::kBitCount: return 32;
    case Op::kZext:
    case Op::kReadFirst: return of(0);
    default: return UINT32_MAX;
  }
}

uint64_t bound(const Shader& shader, Value value, unsigned depth) {
  const uint64_t largest = low_bits(shader.bits(value));
  if (const auto constant = shader.constant(value)) return *constant;
  return depth == kMaxDepth ? largest : std::min(largest, unwrapped_bound(shader, value, depth));
}

unsigned trailing_zeros(const Shader& shader, Value value, unsigned depth) {
  const auto of = [&](unsigned n) {
    return trailing_zeros(shader, shader.operand(value, n), depth + 1);
  };
  switch (depth == kMaxDepth ? Op::kUndef : shader.op(value)) {
    case Op::kConst: return std::countr_zero(shader[value].immediate);
    case Op::kIAdd:
    case Op::kISub:
    case Op::kOr: return std::min(of(0), of(1));
    case Op::kAnd: return std::max(of(0), of(1));
    case Op::kIMul:
    case Op::kUMul24: return of(0) + of(1);
    case Op::kShl: return of(0) + shader.constant(shader.operand(value, 1)).value_or(0);
    default: return 0;
  }
}

}  // namespace

uint64_t known_alignment(const Shader& shader, Value value) {
  return uint64_t{1} << std::min(trailing_zeros(shader, value, 0), 31U);
}

uint32_t upper_bound(const Shader& shader, Value value) {
  return static_cast<uint32_t>(bound(shader, value, 0));
}

}  // namespace lockstep::compiler::ir
