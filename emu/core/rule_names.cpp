#include "emu/core/rule_names.h"

#include <algorithm>

#include "support/error.h"

namespace lockstep::emu {
namespace {

// A test holds this to the names in the sources and in the manual.
// clang-format off
constexpr std::string_view kRules[] = {
    "adreno.addr-delay", "adreno.alias", "adreno.alu-delay", "adreno.barrier-sync",
    "adreno.branchstack", "adreno.chain", "adreno.const-sync", "adreno.deriv-pair",
    "adreno.early-preamble", "adreno.ei", "adreno.end-of-memory", "adreno.eq", "adreno.footprint",
    "adreno.helpers", "adreno.jp", "adreno.last-use", "adreno.nonalu-delay", "adreno.operands",
    "adreno.pred-delay", "adreno.pred-nop", "adreno.resinfo-ss", "adreno.samgq",
    "adreno.scalar-raw", "adreno.scalar-war", "adreno.shpe-sync", "adreno.size-delay",
    "adreno.ss-encoding", "adreno.ss-raw", "adreno.ss-war", "adreno.stsc-twice", "adreno.sy-raw",
    "adreno.uniform-index", "adreno.workgroup-fit",

    "gcn.allocation", "gcn.attribute-wait", "gcn.barrier-lds", "gcn.branch-target",
    "gcn.cmpx-permlane", "gcn.constant-bus", "gcn.d16-gather", "gcn.dealloc-nop", "gcn.dpp-exec",
    "gcn.dpp-vgpr", "gcn.dual-issue", "gcn.expcnt", "gcn.export-done", "gcn.gs-message",
    "gcn.implicit-vcc", "gcn.interp-m0", "gcn.ldsdir-valu", "gcn.ldsdir-vmem", "gcn.lgkmcnt",
    "gcn.m0", "gcn.mask-write", "gcn.ngg", "gcn.partial-forwarding", "gcn.scratch-init",
    "gcn.scratch-offset", "gcn.setreg", "gcn.sgpr-align", "gcn.smem-clause", "gcn.smem-operand",
    "gcn.store-data", "gcn.subdword", "gcn.tied", "gcn.trans-use", "gcn.trap", "gcn.valu-sgpr-lane",
    "gcn.valu-sgpr-vmem", "gcn.vcc-div-fmas", "gcn.vmcnt", "gcn.vskip", "gcn.writelane-m0",

    "gen.compressed-overlap", "gen.convert", "gen.cr0-switch", "gen.dep-ctrl", "gen.distance",
    "gen.dst-stride", "gen.else-join", "gen.eot-high-grf", "gen.flag-eot", "gen.halt-final",
    "gen.illegal", "gen.jip", "gen.math", "gen.message", "gen.mixed-float", "gen.modifier",
    "gen.mul", "gen.pow-next", "gen.ps-header-only", "gen.region", "gen.send-operand",
    "gen.send-r127", "gen.sends-overlap", "gen.span", "gen.three-src", "gen.token-dst",
    "gen.token-set", "gen.token-src", "gen.vector-imm", "gen.vxh-address", "gen.wait",

    "barrier.incomplete", "code.cannot-run", "code.fault", "code.no-end", "code.unread",
    "descriptor.invalid", "descriptor.non-uniform", "driver.command", "image.out-of-bounds",
    "memory.misaligned", "memory.out-of-bounds", "memory.race", "memory.unmapped",
    "register.unwritten", "shader.endless", "shader.unchecked", "shim.command",
    "sync.missing-barrier", "value.relaxed-range", "value.subgroup-size", "value.undefined",
};
// clang-format on

// The rules that begin as `name` does, or else how rules begin.
std::string choices_near(std::string_view name) {
  const auto family = [](std::string_view rule) { return rule.substr(0, rule.find('.')); };
  std::string choices;
  for (const std::string_view rule : kRules) {
    if (family(rule) == family(name)) choices += fmt::format(" {}", rule);
  }
  return choices.empty() ? "names look like gcn.vmcnt or memory.out-of-bounds"
                         : "choose from" + choices;
}

}  // namespace

std::vector<std::string> parse_rule_names(std::string_view list) {
  std::vector<std::string> names;
  while (!list.empty()) {
    const std::string_view name = list.substr(0, list.find(','));
    if (std::ranges::count(kRules, name) == 0)
      invalid("there is no rule '{}': {}", name, choices_near(name));
    names.emplace_back(name);
    list.remove_prefix(std::min(name.size() + 1, list.size()));
  }
  return names;
}

}  // namespace lockstep::emu
