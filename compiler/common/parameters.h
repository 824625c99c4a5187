// What changes from one draw or dispatch to the next, and reaches a shader on every target as words
// from the driver.
#pragma once

#include <cstdint>

namespace lockstep::compiler {

enum class Parameter : uint8_t {
  kGroupCountX,
  kGroupCountY,
  kGroupCountZ,
  kBaseVertex,
  kBaseInstance,
  kDrawIndex,
  kViewIndex,
  kPatchVertices,
};

constexpr uint32_t index_of(Parameter parameter) { return static_cast<uint32_t>(parameter); }
inline constexpr uint32_t kParameterCount = index_of(Parameter::kPatchVertices) + 1;

}  // namespace lockstep::compiler
