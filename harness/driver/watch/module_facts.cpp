#include "harness/driver/watch/module_facts.h"

#include "harness/script/shaders/spirv.h"

namespace lockstep::harness::driver::watch {

ModuleFacts::ModuleFacts(std::span<const uint32_t> module)
    : asks_draw_index(script::declares_built_in(module, spv::BuiltInDrawIndex)),
      chooses_viewport(script::declares_built_in(module, spv::BuiltInViewportIndex)) {
  std::map<uint32_t, std::map<uint32_t, uint32_t>> decorations;  // By id, then by kind.
  for (const script::SpirvInstruction in : script::instructions_of(module)) {
    uses_addresses |=
        in.op() == spv::OpCapability && in[1] == spv::CapabilityPhysicalStorageBufferAddresses;
    asks_lengths |= in.op() == spv::OpArrayLength || in.op() == spv::OpImageQuerySize;
    if (in.op() == spv::OpDecorate && in.size() > 3) decorations[in[1]][in[2]] = in[3];
  }
  for (auto& [id, values] : decorations) {
    if (!values.contains(spv::DecorationInputAttachmentIndex)) continue;
    input_indices[{values[spv::DecorationDescriptorSet], values[spv::DecorationBinding]}] =
        values[spv::DecorationInputAttachmentIndex];
  }
}

std::vector<uint32_t> with_reversed_winding(std::vector<uint32_t> module) {
  for (const script::SpirvInstruction in : script::instructions_of(module)) {
    if (in.op() != spv::OpExecutionMode) continue;
    uint32_t& mode = module[&in[2] - module.data()];
    if (mode == spv::ExecutionModeVertexOrderCw || mode == spv::ExecutionModeVertexOrderCcw)
      mode ^= spv::ExecutionModeVertexOrderCw ^ spv::ExecutionModeVertexOrderCcw;
  }
  return module;
}

}  // namespace lockstep::harness::driver::watch
