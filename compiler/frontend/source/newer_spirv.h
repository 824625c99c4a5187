// Modules from compilers that are newer than the linked SPIRV-Tools, and than many a device.
#pragma once

#include "compiler/frontend/source/source.h"

namespace lockstep::compiler::frontend {

// Whether Lockstep takes the extension as it stands.
bool is_supported_extension(std::string_view name);
// Whether the extension only gives hints, or shorter ways to say what could be said without it.
bool is_dispensable_extension(std::string_view name);

// The same shader without those extensions, and with OpLine as its only debug information.
SpirvWords in_older_terms(const SpirvWords& words);

}  // namespace lockstep::compiler::frontend
