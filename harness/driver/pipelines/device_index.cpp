#include "harness/driver/pipelines/device_index.h"

#include <array>
#include <bit>
#include <utility>

#include "compiler/frontend/source/words.h"

namespace lockstep::harness::driver {
namespace {

uint32_t first_word(spv::Op op, size_t operands) {
  return (1 + operands) << spv::WordCountShift | static_cast<uint32_t>(op);
}

void declare_device_groups(std::vector<uint32_t>& words) {
  constexpr auto kName =
      std::bit_cast<std::array<uint32_t, 6>>(std::array<char, 24>{"SPV_KHR_device_group"});
  words.insert(words.end(), {first_word(spv::Op::OpCapability, 1),
                             static_cast<uint32_t>(spv::Capability::DeviceGroup),
                             first_word(spv::Op::OpExtension, kName.size())});
  words.insert(words.end(), kName.begin(), kName.end());
}

bool names_view_index(spv::Op op, std::span<const uint32_t> in) {
  const bool has_one_literal = (op == spv::Op::OpDecorate && in.size() == 4) ||
                               (op == spv::Op::OpMemberDecorate && in.size() == 5);
  return has_one_literal && in.end()[-2] == static_cast<uint32_t>(spv::Decoration::BuiltIn) &&
         in.back() == static_cast<uint32_t>(spv::BuiltIn::ViewIndex);
}

}  // namespace

std::vector<uint32_t> with_device_index_as_view(std::span<const uint32_t> module) {
  std::vector<uint32_t> words(module.begin(), module.end());
  words.resize(compiler::frontend::kHeaderWords);
  bool is_declared = false;
  const auto copy = [&](spv::Op op, std::span<const uint32_t> in) {
    if (op != spv::Op::OpCapability && !std::exchange(is_declared, true))
      declare_device_groups(words);
    words.insert(words.end(), in.begin(), in.end());
    if (names_view_index(op, in)) words.back() = static_cast<uint32_t>(spv::BuiltIn::DeviceIndex);
  };
  // A malformed module is left for the compiler to refuse.
  return compiler::frontend::for_each_instruction(module, copy)
             ? words
             : std::vector(module.begin(), module.end());
}

}  // namespace lockstep::harness::driver
