#include "harness/registry/registry.h"

#include <algorithm>

namespace lockstep::harness::registry {

const Extension* find_extension(std::string_view name) {
  const auto found = std::ranges::find(extensions(), name, &Extension::name);
  return found == extensions().end() ? nullptr : &*found;
}

const Command* find_command(std::string_view name) {
  const auto found = std::ranges::lower_bound(commands(), name, {}, &Command::name);
  return found != commands().end() && found->name == name ? &*found : nullptr;
}

bool is_feature(std::string_view name) {
  const auto lists_it = [&](std::string_view list) {
    return std::ranges::count(names_in(list), name) != 0;
  };
  return lists_it(boolean_properties()) ||
         std::ranges::any_of(feature_structures(), lists_it, &FeatureStructure::flags);
}

std::vector<std::string_view> names_in(std::string_view list) {
  std::vector<std::string_view> names;
  while (!list.empty()) {
    names.push_back(list.substr(0, list.find(' ')));
    list.remove_prefix(std::min(names.back().size() + 1, list.size()));
  }
  return names;
}

}  // namespace lockstep::harness::registry
