#include "compiler/ir/range.h"

#include <algorithm>

#include "support/bits.h"

namespace lockstep::compiler::ir {
namespace {

constexpr unsigned kMaxDepth = 6;
constexpr uint64_t kMaxWorkgroups = 65535;
constexpr uint64_t kMaxLanes = 64;
constexpr uint64_t kMaxCounter = 1 << 30;  // Leaves room for a step, signed or not.

uint64_t system_bound(const ShaderInfo& info, System value) {
  if (value <= System::kLocalIdZ) return info.workgroup_size[static_cast<unsigned>(value)] - 1;
  if (value == System::kLocalIndex || value == System::kSubgroupId) return info.invocations() - 1;
  if (value <= System::kWorkgroupCountZ) return kMaxWorkgroups;
  if (value == System::kLane || value == System::kSampleId) return kMaxLanes - 1;
  return value == System::kSubgroupSize ? kMaxLanes : UINT32_MAX;
}

// For a loop's phi that counts up from a constant, and is tested as soon as it has been stepped.
uint64_t counter_bound(const Shader& shader, Value phi) {
  constexpr uint32_t kLookAhead = 4;
  if (shader[phi].operand_count != 2) return UINT32_MAX;
  const Value next = shader.operand(phi, 1);
  const SplitOffset step = split_offset(shader, next);
  const uint64_t first = shader.constant(shader.operand(phi, 0)).value_or(kMaxCounter);
  if (step.base != phi || static_cast<uint64_t>(step.constant) >= kMaxCounter ||
      first >= kMaxCounter) {
    return UINT32_MAX;
  }
  for (Value at = next; at.index < std::min(next.index + kLookAhead, shader.size()); ++at.index) {
    if (!has(shader.op(at), kControl)) continue;
    const auto limit = shader.op(at) == Op::kBreak
                           ? counter_limit(shader, shader.operand(at, 0), next)
                           : std::nullopt;
    return limit ? std::max<uint64_t>(first, *limit - 1) : UINT32_MAX;
  }
  return UINT32_MAX;
}

uint64_t bound(const Shader& shader, Value value, unsigned depth);

// May exceed the value's width, if it can wrap.
uint64_t unwrapped_bound(const Shader& shader, Value value, unsigned depth) {
  const auto of = [&](unsigned n) { return bound(shader, shader.operand(value, n), depth + 1); };
  const auto constant = [&](unsigned n) { return shader.constant(shader.operand(value, n)); };
  switch (shader.op(value)) {
    case Op::kSystem: return system_bound(shader.info, shader[value].as<System>());
    case Op::kPhi: return counter_bound(shader, value);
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

std::optional<uint32_t> counter_limit(const Shader& shader, Value compare, Value counter) {
  const Op op = shader.op(compare);
  const bool exceeds = op == Op::kILt || op == Op::kULt;
  if (!exceeds && op != Op::kIGe && op != Op::kUGe) return std::nullopt;
  const auto constant = shader.constant(shader.operand(compare, exceeds ? 0 : 1));
  if (shader.operand(compare, exceeds ? 1 : 0) != counter || shader.bits(counter) != 32 ||
      !constant) {
    return std::nullopt;
  }
  const uint64_t limit = *constant + (exceeds ? 1 : 0);
  return limit != 0 && limit <= kMaxCounter ? std::optional<uint32_t>(limit) : std::nullopt;
}

uint64_t known_alignment(const Shader& shader, Value value) {
  return uint64_t{1} << std::min(trailing_zeros(shader, value, 0), 31U);
}

uint32_t upper_bound(const Shader& shader, Value value) {
  return static_cast<uint32_t>(bound(shader, value, 0));
}

}  // namespace lockstep::compiler::ir
