#pragma once

#include <functional>
#include <string>

namespace lockstep::harness::fuzz {

// Makes a capture smaller for as long as `holds` does: it narrows the launch, takes stores,
// branches and arithmetic out of the shaders, which become assembly, and drops bindings and data.
// The text goes on to name the data beside `path`.
std::string shrink_capture(const std::string& text, const std::string& path,
                           const std::function<bool(const std::string&)>& holds);

}  // namespace lockstep::harness::fuzz
