// Test files of several cases, each under a line that starts with "=== ".
#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "support/file.h"

namespace lockstep::emu::gcn {

struct Case {
  std::string title;
  std::vector<std::string> lines;
};

inline std::vector<Case> read_cases(const std::string& path) {
  std::vector<Case> cases;
  std::istringstream text(read_text(path));
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("=== ")) {
      cases.push_back({line.substr(4), {}});
    } else if (!cases.empty()) {
      cases.back().lines.push_back(line);
    }
  }
  return cases;
}

}  // namespace lockstep::emu::gcn
