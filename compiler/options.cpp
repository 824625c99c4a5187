#include "compiler/options.h"

#include <algorithm>
#include <cstdio>

#include "support/error.h"

namespace lockstep::compiler {
namespace {

struct Switch {
  std::string_view name;
  bool Debug::* member;
};

constexpr Switch kSwitches[] = {
    {"spill-all", &Debug::spill_all}, {"full-sync", &Debug::full_sync},
    {"full-nop", &Debug::full_nop},   {"no-sched", &Debug::no_sched},
    {"no-opt", &Debug::no_opt},       {"print", &Debug::print},
};

}  // namespace

Allocator parse_allocator(std::string_view name) {
  if (name == "ssa") return Allocator::kSsa;
  if (name == "graph") return Allocator::kGraph;
  invalid("unknown allocator '{}': choose ssa or graph", name);
}

Debug parse_debug(std::string_view comma_list) {
  Debug debug;
  while (!comma_list.empty()) {
    const std::string_view name = comma_list.substr(0, comma_list.find(','));
    comma_list.remove_prefix(std::min(name.size() + 1, comma_list.size()));
    const auto* found = std::ranges::find(kSwitches, name, &Switch::name);
    if (found == std::end(kSwitches)) {
      invalid(
          "unknown debug switch '{}': choose from spill-all, full-sync, full-nop, no-sched, no-opt "
          "and print",
          name);
    }
    debug.*found->member = true;
  }
  return debug;
}

void print_pass(const Options& options, std::string_view pass, std::string_view text) {
  const std::string section = fmt::format("; after {}\n{}\n", pass, text);
  if (options.print) {
    options.print(section);
  } else {
    std::fputs(section.c_str(), stderr);
  }
}

}  // namespace lockstep::compiler
