// EXPECT.
#pragma once

#include "harness/script/amber/context.h"

namespace lockstep::harness::script::amber {

// After the keyword. Adds the command to the test.
void read_expect(Context& context);

}  // namespace lockstep::harness::script::amber
