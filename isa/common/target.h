#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace lockstep::isa {

enum class Target : uint8_t { kAdreno, kGcn, kGen };
inline constexpr std::array kTargets{Target::kAdreno, Target::kGcn, Target::kGen};

enum class Stage : uint8_t { kVertex, kFragment, kCompute };

// Not a host pointer: only the emulator's memory map turns it into one.
enum class GpuAddress : uint64_t {};

constexpr uint64_t raw(GpuAddress address) { return static_cast<uint64_t>(address); }
constexpr GpuAddress operator+(GpuAddress address, uint64_t bytes) {
  return GpuAddress{raw(address) + bytes};
}

constexpr std::string_view name(Target target) {
  return std::array{"adreno", "gcn", "gen"}[static_cast<int>(target)];
}

constexpr std::string_view name(Stage stage) {
  return std::array{"vertex", "fragment", "compute"}[static_cast<int>(stage)];
}

constexpr std::optional<Target> find_target(std::string_view text) {
  for (const Target target : kTargets) {
    if (name(target) == text) return target;
  }
  return std::nullopt;
}

}  // namespace lockstep::isa
