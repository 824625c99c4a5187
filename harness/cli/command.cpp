#include "harness/cli/command.h"

#include <algorithm>
#include <sstream>

#include "support/error.h"
#include "support/file.h"

namespace lockstep::harness::cli {

Option target_option(std::string* target) {
  return {"-t,--target", "TARGET", target, "adreno, gcn or gen", kRequired};
}

isa::Target parse_target(const std::string& name) {
  const auto target = isa::find_target(name);
  if (!target) invalid("there is no target '{}': choose adreno, gcn or gen", name);
  return *target;
}

std::vector<isa::Target> parse_targets(const std::string& list) {
  if (list == "none") return {};
  if (list == "all") return {isa::kTargets.begin(), isa::kTargets.end()};
  std::vector<isa::Target> targets;
  std::istringstream names(list);
  for (std::string name; std::getline(names, name, ',');) {
    const isa::Target target = parse_target(name);
    if (std::ranges::find(targets, target) == targets.end()) targets.push_back(target);
  }
  if (targets.empty()) invalid("--target is empty: choose from adreno, gcn and gen, or say none");
  return targets;
}

void print_or_write(const std::string& path, std::string_view text) {
  if (!path.empty()) return write_file(path, text);
  fmt::print("{}", text);
}

}  // namespace lockstep::harness::cli
