#include "harness/driver/pipelines/device_index.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "compiler/frontend/reflect.h"
#include "harness/script/shaders/spirv.h"

namespace lockstep::harness::driver {

std::vector<uint32_t> with_device_index_as_view(std::span<const uint32_t> module) {
  compiler::frontend::describe_module(module).value();  // Throws if the module cannot be walked.
  std::vector<uint32_t> words(module.begin(), module.begin() + script::kSpirvHeaderWords);
  bool is_declared = false;
  for (const script::SpirvInstruction instruction : script::instructions_of(module)) {
    if (instruction.op() != spv::OpCapability && !std::exchange(is_declared, true)) {
      constexpr auto kName =
          std::bit_cast<std::array<uint32_t, 6>>(std::array<char, 24>{"SPV_KHR_device_group"});
      words.insert(words.end(),
                   {2 << spv::WordCountShift | spv::OpCapability, spv::CapabilityDeviceGroup,
                    (1 + kName.size()) << spv::WordCountShift | spv::OpExtension});
      words.insert(words.end(), kName.begin(), kName.end());
    }
    words.insert(words.end(), instruction.begin(), instruction.end());
    const bool has_one_literal =
        (instruction.op() == spv::OpDecorate && instruction.size() == 4) ||
        (instruction.op() == spv::OpMemberDecorate && instruction.size() == 5);
    if (has_one_literal && words.end()[-2] == spv::DecorationBuiltIn &&
        words.back() == spv::BuiltInViewIndex)
      words.back() = spv::BuiltInDeviceIndex;
  }
  return words;
}

}  // namespace lockstep::harness::driver
