#include "harness/cli/command.h"

#include <fmt/format.h>
#include <algorithm>

#include <sstream>

#include "support/error.h"
#include "support/file.h"

namespace lockstep::harness::cli {

std::string target_names(std::span<const isa::Target> targets, std::string_view separator) {
  std::vector<std::string_view> names;
  for (const isa::Target target : targets) names.push_back(isa::name(target));
  return fmt::format("{}", fmt::join(names, separator));
}

Option target_option(std::string* target) {
  return {"-t,--target", "TARGET", target, "A chip, as `lockstep devices` lists them", kRequired};
}

isa::Target parse_target(const std::string& name) {
  const auto target = isa::find_target(name);
  if (!target)
    invalid("there is no target '{}': choose one of {}", name,
            target_names(isa::all_targets(), ", "));
  return *target;
}

std::vector<isa::Target> parse_targets(const std::string& list) {
  if (list == "none") return {};
  if (list == "all") return {isa::all_targets().begin(), isa::all_targets().end()};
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
