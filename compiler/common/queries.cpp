#include "compiler/common/queries.h"

#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler {

std::vector<uint32_t> lay_out_arrays(const ir::ShaderInfo& info, uint32_t max_bytes) {
  std::vector<uint32_t> offsets{0};
  for (const ir::PrivateArray& array : info.arrays) {
    const uint64_t end = offsets.back() + align_up(uint64_t{array.bytes}, 4U);
    if (end > max_bytes) unsupported("more than {} bytes of private memory", max_bytes);
    offsets.push_back(end);
  }
  return offsets;
}

bool runs_per_sample(const ir::ShaderInfo& info, const PipelineState& state) {
  return info.stage == isa::Stage::kFragment && state.samples > 1 &&
         (info.sample_shading || state.sample_shading);
}

ir::SampleAt effective_site(ir::SampleAt at, const ir::ShaderInfo& info,
                            const PipelineState& state) {
  if (state.samples == 1) return ir::SampleAt::kCenter;
  return at == ir::SampleAt::kCentroid && runs_per_sample(info, state) ? ir::SampleAt::kSample : at;
}

}  // namespace lockstep::compiler
