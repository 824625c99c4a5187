#pragma once

#include "harness/script/captures/capture.h"

namespace lockstep::harness::script {

// Throws unless the members, each of which is in its range, also fit one another.
void validate(const Capture& capture);

}  // namespace lockstep::harness::script
