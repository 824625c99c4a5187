// Makes a script smaller by editing its text, for as long as some test of it holds.
#pragma once

#include <functional>
#include <string>

namespace lockstep::harness::fuzz {

// Drops lines and blocks, opens blocks up, and replaces expressions by their operands. It leaves
// alone what keeps a program defined: indices, divisors, shift counts, masks, loop headers and the
// barriers around shared memory. `holds` must refuse a script that does not compile.
std::string shrink(const std::string& script, const std::function<bool(const std::string&)>& holds);

}  // namespace lockstep::harness::fuzz
