// The names under which findings are reported.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lockstep::emu {

// Splits a comma list. Throws on a name that no rule has.
std::vector<std::string> parse_rule_names(std::string_view list);

}  // namespace lockstep::emu
