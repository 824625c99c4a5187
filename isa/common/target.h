#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace lockstep::isa {

// A family owns code: its folders in isa/, compiler/ and emu/. Its chips differ only in data.
enum class Family : uint8_t { kAdreno, kGcn, kGen };

// One chip. Ask its model for a named property, rather than comparing targets.
enum class Target : uint8_t { kAdreno, kGcn, kGen, kAdreno7, kGen12, kRdna3 };

// What is known of a chip outside its family, which has a fuller model of its own.
struct Model {
  Target target;
  Family family;
  std::string_view name;  // As the command line has it.
  std::string_view chip;
  // What the chip reports under Mesa, so that programs take the paths that they would on it.
  uint32_t vendor_id;
  uint32_t device_id;
};

// The oldest chip of each family, in the order of `Family`.
inline constexpr std::array kDefaultTargets{Target::kAdreno, Target::kGcn, Target::kGen};
std::span<const Target> all_targets();

const Model& model_of(Target target);
inline Family family(Target target) { return model_of(target).family; }
inline std::string_view name(Target target) { return model_of(target).name; }
std::optional<Target> find_target(std::string_view text);
std::optional<Target> find_target(uint32_t vendor_id, uint32_t device_id);

// Vulkan's stages, and one that only chips have. A program in which a chip merges two stages counts
// as the later one.
enum class Stage : uint8_t {
  kVertex,
  kFragment,
  kCompute,
  kControl,  // Of tessellation, as is the next.
  kEvaluation,
  kGeometry,
  kCopy,  // Takes the vertices that a geometry shader left in memory to the rasterizer.
};
inline constexpr unsigned kStageCount = 7;
inline constexpr std::array kDrawStages{Stage::kVertex,   Stage::kControl, Stage::kEvaluation,
                                        Stage::kGeometry, Stage::kCopy,    Stage::kFragment};

constexpr bool precedes_rasterizer(Stage stage) {
  return stage != Stage::kFragment && stage != Stage::kCompute;
}
// Rises in the order in which a draw runs its stages.
constexpr unsigned rank(Stage stage) {
  return static_cast<unsigned>(stage) + (precedes_rasterizer(stage) ? 0 : kStageCount);
}

constexpr std::string_view name(Stage stage) {
  return std::array{"vertex", "fragment", "compute", "control", "evaluation", "geometry", "copy"}
      [static_cast<int>(stage)];
}

// Not a host pointer: only the emulator's memory map turns it into one.
enum class GpuAddress : uint64_t {};

constexpr uint64_t raw(GpuAddress address) { return static_cast<uint64_t>(address); }
constexpr GpuAddress operator+(GpuAddress address, uint64_t bytes) {
  return GpuAddress{raw(address) + bytes};
}

}  // namespace lockstep::isa
