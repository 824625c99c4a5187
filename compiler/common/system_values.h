// What the back ends know alike about the IR's system values.
#pragma once

#include <optional>

#include "compiler/common/parameters.h"
#include "compiler/ir/immediates.h"

namespace lockstep::compiler {
namespace ir {

// The components of a vector are consecutive values.
constexpr System operator+(System first, unsigned component) {
  return static_cast<System>(static_cast<unsigned>(first) + component);
}
// Very large for a value that comes before `first`.
constexpr unsigned operator-(System value, System first) {
  return static_cast<unsigned>(value) - static_cast<unsigned>(first);
}

}  // namespace ir

// The parameter that a system value is, if it is one.
constexpr std::optional<Parameter> parameter_for(ir::System value) {
  switch (value) {
    case ir::System::kWorkgroupCountX: return Parameter::kGroupCountX;
    case ir::System::kWorkgroupCountY: return Parameter::kGroupCountY;
    case ir::System::kWorkgroupCountZ: return Parameter::kGroupCountZ;
    case ir::System::kBaseVertex: return Parameter::kBaseVertex;
    case ir::System::kBaseInstance: return Parameter::kBaseInstance;
    case ir::System::kDrawIndex: return Parameter::kDrawIndex;
    case ir::System::kViewIndex: return Parameter::kViewIndex;
    case ir::System::kPatchVertices: return Parameter::kPatchVertices;
    default: return std::nullopt;
  }
}

}  // namespace lockstep::compiler
