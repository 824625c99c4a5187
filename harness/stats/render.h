// A comparison, for people.
#pragma once

#include "harness/stats/changes.h"

namespace lockstep::harness::stats {

// `accept` is the command that accepts the change.
std::string to_text(const Changes& changes, const std::string& accept);
std::string to_markdown(const Changes& changes, const std::string& accept);

struct NamedTable {
  std::string name;
  Table table;
};

// `changes` are from the last table but one to the last. With more than two, it plots the trend.
std::string to_html(const Changes& changes, const std::vector<NamedTable>& tables);

}  // namespace lockstep::harness::stats
