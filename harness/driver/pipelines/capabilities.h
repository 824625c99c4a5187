// The features that a shader needs. Code that is built without one may give garbage.
#pragma once

#include "harness/driver/api/device.h"

namespace lockstep::harness::driver {

// Throws an error that names a feature which the device lacks. Warns of one that the device has and
// that the program did not enable.
void check_capabilities(Device& device, const compiler::StageSource& source);

// The same for the execution modes that control floats, which need properties and no enabling.
void check_float_controls(const ChipTraits& chip, const compiler::ir::FloatControls& controls);

}  // namespace lockstep::harness::driver
