// Runs a text file of tests of the passes after allocation.
//
// A case starts with "== ", the passes to run with commas between them, a colon and what it shows.
// Its lines are assembly, with each label on a line of its own. A line that starts with + is one
// that the passes must add, and with - one that they must remove.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <sstream>

#include "compiler/cfg/text.h"
#include "support/file.h"

namespace lockstep::compiler::cfg {

template <class Assembly>
using NamedPasses = std::map<std::string, std::function<void(Assembly&)>>;

template <class Assembly, class Parse>
void run_cases(const std::string& path, Parse parse, const NamedPasses<Assembly>& passes) {
  struct Case {
    std::string heading, before, after;
  };
  std::vector<Case> cases;
  std::istringstream file(read_text(path));
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("== ")) {
      cases.push_back({line.substr(3)});
    } else if (!cases.empty() && !line.empty()) {
      const std::string text = line.substr(line[0] == '+' || line[0] == '-' ? 1 : 0) + "\n";
      if (line[0] != '+') cases.back().before += text;
      if (line[0] != '-') cases.back().after += text;
    }
  }
  ASSERT_FALSE(cases.empty());
  for (const Case& each : cases) {
    SCOPED_TRACE(each.heading);
    Assembly assembly = parse(each.before);
    std::istringstream names(each.heading.substr(0, each.heading.find(':')));
    for (std::string name; std::getline(names >> std::ws, name, ',');) passes.at(name)(assembly);
    EXPECT_EQ(print(assembly), print(parse(each.after)));
  }
}

}  // namespace lockstep::compiler::cfg
