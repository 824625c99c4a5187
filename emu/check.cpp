#include "emu/check.h"

#include "emu/adreno/hazard/rules.h"
#include "emu/adreno/timing.h"
#include "emu/gcn/hazard/rules.h"
#include "emu/gcn/timing.h"
#include "emu/gen/hazard/rules.h"
#include "emu/gen/timing.h"
#include "emu/launch/shader.h"
#include "isa/isa.h"

namespace lockstep::emu {
namespace {

std::unique_ptr<const hazard::Rules> rules_for(isa::Target target, isa::CodeView code) {
  switch (target) {
    case isa::Target::kAdreno: return adreno::make_rules(std::make_shared<adreno::Program>(code));
    case isa::Target::kGcn:
      return gcn::make_rules(std::make_shared<gcn::Program>(gcn::decode_reachable(code)));
    case isa::Target::kGen: return gen::make_rules(std::make_shared<gen::Program>(code));
  }
  internal_error("no such target");
}

}  // namespace

Result<hazard::Verdict> check(isa::Target target, isa::CodeView code) {
  return attempt([&] {
    hazard::Verdict verdict = hazard::check(*rules_for(target, code));
    if (verdict.findings.empty() && verdict.undecided.empty()) return verdict;
    const isa::Listing listing = isa::disassemble(target, code).value();
    for (Finding& finding : verdict.findings) quote_instructions(listing, finding);
    for (Finding& finding : verdict.undecided) quote_instructions(listing, finding);
    return verdict;
  });
}

Result<timing::Description> describe_timing(isa::Target target, isa::CodeView code) {
  return attempt([&]() -> timing::Description {
    switch (target) {
      case isa::Target::kAdreno: return adreno::describe_timing(adreno::Program(code));
      case isa::Target::kGcn: return gcn::describe_timing(gcn::decode_reachable(code));
      case isa::Target::kGen: return gen::describe_timing(gen::Program(gen::cut_at_end(code)));
    }
    internal_error("no such target");
  });
}

}  // namespace lockstep::emu
