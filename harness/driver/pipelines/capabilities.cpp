#include "harness/driver/pipelines/capabilities.h"

#include <spirv/unified1/spirv.hpp11>

#include "harness/registry/registry.h"

namespace lockstep::harness::driver {
namespace {

bool is_checked(spv::Capability capability, isa::Stage stage) {
  // Since Vulkan 1.3, each format says for itself whether it can be read so.
  if (capability == spv::Capability::StorageImageReadWithoutFormat) return false;
  // A module may declare these two only to read PrimitiveId, or for another of its entry points.
  if (capability == spv::Capability::Geometry) return stage == isa::Stage::kGeometry;
  return capability != spv::Capability::Tessellation || stage == isa::Stage::kControl;
}

// A module's capabilities come right after its header, at two words each.
std::vector<spv::Capability> capabilities_of(std::span<const uint32_t> words) {
  constexpr size_t kHeaderWords = 5;
  constexpr uint32_t kDeclaration = 2 << spv::WordCountShift | uint32_t(spv::Op::OpCapability);
  std::vector<spv::Capability> capabilities;
  for (size_t at = kHeaderWords; at + 1 < words.size() && words[at] == kDeclaration; at += 2)
    capabilities.push_back(static_cast<spv::Capability>(words[at + 1]));
  return capabilities;
}

}  // namespace

void check_capabilities(Device& device, const compiler::StageSource& source) {
  for (const spv::Capability capability : capabilities_of(source.spirv)) {
    const auto known = std::ranges::find(
        registry::capabilities(), static_cast<uint32_t>(capability), &registry::Capability::number);
    if (known == registry::capabilities().end() || !is_checked(capability, source.stage)) continue;
    const std::vector<std::string_view> features = registry::names_in(known->features);
    const auto find_in = [&](const Names& names) {
      return std::ranges::find_if(features, [&](auto name) { return names.contains(name); });
    };
    if (features.empty() || find_in(device.enabled) != features.end()) continue;
    const auto offered = find_in(device.physical.offered);
    if (offered == features.end()) {
      unsupported("the {} shader needs {}, which the device lacks", isa::name(source.stage),
                  features[0]);
    }
    if (known->has_other_enablers) continue;
    const std::string message = fmt::format(
        "feature.not-enabled: it needs {}, which the program did not enable in vkCreateDevice",
        *offered);
    device.report({.kind = protocol::EventKind::kFault,
                   .rule = "feature.not-enabled",
                   .message = message.c_str(),
                   .stage = to_stage_bit(source.stage)});
  }
}

void check_float_controls(const ChipTraits& chip, const compiler::ir::FloatControls& controls) {
  const auto check = [](const char* control, uint8_t widths, const ChipTraits::Widths& offered) {
    for (size_t i = 0; i < offered.size(); ++i) {
      if ((widths & 16 << i) != 0 && !offered[i])
        unsupported("a shader needs shader{}Float{}, which the device lacks", control, 16 << i);
    }
  };
  check("DenormPreserve", controls.preserve_denormals, chip.preserves_denormals);
  check("DenormFlushToZero", controls.flush_denormals, chip.flushes_denormals);
  check("RoundingModeRTZ", controls.round_toward_zero, chip.rounds_toward_zero);
}

}  // namespace lockstep::harness::driver
