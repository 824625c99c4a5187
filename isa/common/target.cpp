#include "isa/common/target.h"

#include <algorithm>

namespace lockstep::isa {
namespace {

// In the order of `Target`.
constexpr std::array kModels{
    Model{Target::kAdreno, Family::kAdreno, "adreno", "Adreno 660", 0x5143, 0x060600ff},
    Model{Target::kGcn, Family::kGcn, "gcn", "AMD gfx900", 0x1002, 0x687f},
    Model{Target::kGen, Family::kGen, "gen", "Intel Gen9", 0x8086, 0x1912},
    Model{Target::kAdreno7, Family::kAdreno, "adreno7", "Adreno 740", 0x5143, 0x43050a01},
    Model{Target::kGen12, Family::kGen, "gen12", "Intel Tiger Lake", 0x8086, 0x9a49},
    Model{Target::kRdna3, Family::kGcn, "rdna3", "AMD gfx1100", 0x1002, 0x744c},
};

constexpr auto kAllTargets = [] {
  std::array<Target, kModels.size()> targets{};
  std::ranges::transform(kModels, targets.begin(), &Model::target);
  return targets;
}();

template <class Predicate>
std::optional<Target> find_model(Predicate matches) {
  const auto found = std::ranges::find_if(kModels, matches);
  return found == kModels.end() ? std::nullopt : std::optional(found->target);
}

}  // namespace

std::span<const Target> all_targets() { return kAllTargets; }

const Model& model_of(Target target) { return kModels.at(static_cast<size_t>(target)); }

std::optional<Target> find_target(std::string_view text) {
  return find_model([&](const Model& model) { return model.name == text; });
}

std::optional<Target> find_target(uint32_t vendor_id, uint32_t device_id) {
  return find_model([&](const Model& model) {
    return model.vendor_id == vendor_id && model.device_id == device_id;
  });
}

}  // namespace lockstep::isa
