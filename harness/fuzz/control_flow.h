#pragma once

#include "harness/fuzz/statements.h"

namespace lockstep::harness::fuzz {

// Makes the body of `main`, which ends by folding every variable into `sum`. Each line is safe by
// itself: every variable starts with a value, every index is masked where it is used, and only a
// loop's header counts its rounds. So the reducer can drop any line.
Statement make_body(Random& random, const Setting& setting);

}  // namespace lockstep::harness::fuzz
