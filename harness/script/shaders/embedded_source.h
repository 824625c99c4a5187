#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace lockstep::harness::script {

// What a module that was compiled with debug information says of its main source file.
struct EmbeddedSource {
  std::string file;
  std::string text;  // Its lines are those that the module counts.
};

// Either part is empty if the module lacks it.
EmbeddedSource embedded_source(std::span<const uint32_t> module);

}  // namespace lockstep::harness::script
