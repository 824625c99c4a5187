// What the three instruction selectors ask alike of the IR.
#pragma once

#include "compiler/ir/ir.h"
#include "compiler/pipeline.h"

namespace lockstep::compiler {

constexpr bool is_discard(ir::Op op) { return op == ir::Op::kDemote || op == ir::Op::kTerminate; }

// Whether the result can depend on lanes outside the quad.
constexpr bool spans_subgroup(ir::Op op) {
  return ir::has(op, ir::kCrossLane) && !ir::has(op, ir::kQuad);
}

constexpr bool is_modifier(ir::Op op) { return op == ir::Op::kFNeg || op == ir::Op::kFAbs; }

// A float source as every chip takes it: the absolute value is applied first.
struct ModifiedValue {
  ir::Value value;
  bool negate = false;
  bool absolute = false;
};

// Looks through each fneg and fabs that `may_fold` accepts.
template <class MayFold>
ModifiedValue strip_modifiers(const ir::Shader& shader, ir::Value value, MayFold may_fold) {
  ModifiedValue result{value};
  while (is_modifier(shader.op(result.value)) && may_fold(result.value)) {
    result.absolute |= shader.op(result.value) == ir::Op::kFAbs;
    result.negate ^= !result.absolute;
    result.value = shader.operand(result.value, 0);
  }
  return result;
}

inline ModifiedValue strip_modifiers(const ir::Shader& shader, ir::Value value) {
  return strip_modifiers(shader, value, [](ir::Value) { return true; });
}

// A bit for each result of `at` that is read. `uses` is from ir::count_uses.
inline unsigned used_result_mask(const ir::Shader& shader, std::span<const uint32_t> uses,
                                 ir::Value at) {
  unsigned mask = 0;
  for (unsigned n = 0; n < shader[at].results; ++n)
    mask |= (uses[at.index + n] != 0 ? 1U : 0U) << n;
  return mask;
}

// What a store or an atomic takes besides its address; nothing for a load.
inline ir::Values data_of(const ir::Shader& shader, ir::Value access) {
  return shader.operands(access).subspan(ir::address_operands(shader.op(access)));
}

// The width of each component that a memory access moves.
inline unsigned component_bits(const ir::Shader& shader, ir::Value access) {
  const ir::Values data = data_of(shader, access);
  return shader.bits(data.empty() ? access : data[0]);
}

// Where each private array starts, in whole words, and then where the last one ends. Throws if that
// is beyond `max_bytes`.
std::vector<uint32_t> lay_out_arrays(const ir::ShaderInfo& info, uint32_t max_bytes);

bool runs_per_sample(const ir::ShaderInfo& info, const PipelineState& state);

// With one sample, every place in a pixel is its centre. Per sample, the centroid is the sample.
ir::SampleAt effective_site(ir::SampleAt at, const ir::ShaderInfo& info,
                            const PipelineState& state);

// A storage view of cubes counts faces. Multiplying by kSixth and shifting down by kSixthShift
// divides any number of them exactly.
inline constexpr unsigned kCubeFaces = 6;
inline constexpr unsigned kSixthShift = 16;
inline constexpr unsigned kSixth = (1U << kSixthShift) / kCubeFaces + 1;

}  // namespace lockstep::compiler
