#include "harness/script/shaders/spirv.h"

#include <algorithm>

namespace lockstep::harness::script {

std::vector<SpirvInstruction> instructions_of(std::span<const uint32_t> module) {
  std::vector<SpirvInstruction> instructions;
  for (size_t at = kSpirvHeaderWords; at < module.size(); at += instructions.back().size())
    instructions.push_back({module.subspan(at, module[at] >> spv::WordCountShift)});
  return instructions;
}

bool declares_built_in(std::span<const uint32_t> module, spv::BuiltIn built_in) {
  return std::ranges::any_of(instructions_of(module), [&](SpirvInstruction in) {
    return in.op() == spv::OpDecorate && in[2] == spv::DecorationBuiltIn && in[3] == built_in;
  });
}

}  // namespace lockstep::harness::script
