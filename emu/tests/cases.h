// The text files of the targets' tests.
#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "support/file.h"

namespace lockstep::emu::testing {

// What lies under a line that starts with "== ".
struct Case {
  std::string heading;
  std::string text;

  std::string rule() const { return heading.substr(0, heading.find(' ')); }
  bool is(std::string_view mark) const { return heading.ends_with(mark); }

  std::vector<std::string> lines() const {
    std::vector<std::string> all;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) all.push_back(line);
    return all;
  }

  // In [[a|b]], `a` just keeps a rule and `b` breaks it.
  std::string twin(bool broken) const {
    std::string chosen = text;
    for (size_t open = 0; (open = chosen.find("[[")) != chosen.npos;) {
      const size_t bar = chosen.find('|', open);
      const size_t close = chosen.find("]]", bar);
      const size_t first = broken ? bar + 1 : open + 2;
      chosen.replace(open, close + 2 - open, chosen.substr(first, (broken ? close : bar) - first));
    }
    return chosen;
  }
};

inline std::vector<Case> read_cases(const std::string& path) {
  std::vector<Case> cases;
  std::istringstream file(read_text(path));
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("== ")) {
      cases.push_back({line.substr(3)});
    } else if (!cases.empty()) {
      cases.back().text += line + "\n";
    }
  }
  return cases;
}

// Base 0 is as in C.
inline std::vector<uint32_t> parse_words(const std::string& text, int base) {
  std::istringstream stream(text);
  std::vector<uint32_t> words;
  for (std::string word; stream >> word;) words.push_back(std::stoll(word, nullptr, base));
  return words;
}

}  // namespace lockstep::emu::testing
