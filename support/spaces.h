#pragma once

#include <string>
#include <string_view>

namespace lockstep {

// A line of aligned columns, without its indentation and padding, to quote inside a sentence.
inline std::string single_spaced(std::string_view line) {
  std::string text;
  for (const char c : line) {
    if (c != ' ' || !(text.empty() || text.ends_with(' '))) text += c;
  }
  return text;
}

}  // namespace lockstep
