#include <gmock/gmock.h>

#include "emu/check.h"
#include "emu/gen/tests/rig.h"
#include "emu/tests/cases.h"

namespace lockstep::emu::gen {
namespace {

using hazard::Verdict;
using testing::Case;
using ::testing::HasSubstr;

std::string text_of(const Case& test, bool broken) {
  return test.twin(broken) + std::string(kEndOfThread);
}

Verdict check_text(const std::string& text) {
  return check(isa::Target::kGen, assemble(text, "test.s")).value();
}

TEST(GenHazards, EachBrokenRuleIsFlaggedAndItsTwinIsNot) {
  for (const Case& test : testing::read_cases("emu/gen/tests/hazards.txt")) {
    SCOPED_TRACE(test.heading + test.text);
    const Verdict kept = check_text(text_of(test, false));
    EXPECT_EQ(describe_all(kept.findings) + describe_all(kept.undecided), "");
    const bool needs_run = test.is("run");
    const Verdict broken = check_text(text_of(test, true));
    EXPECT_EQ(broken.kind, needs_run ? Verdict::Kind::kUndecided : Verdict::Kind::kViolation);
    EXPECT_THAT(describe_all(needs_run ? broken.undecided : broken.findings),
                HasSubstr(test.rule()));
    if (!needs_run) continue;
    const ComputeState partial{.simd = 16, .right_execution_mask = 0xFFF};
    EXPECT_EQ(Rig().compute(text_of(test, false), partial), "");
    EXPECT_EQ(Rig().compute(text_of(test, true), {.simd = 16}), "");
    EXPECT_THAT(Rig().compute(text_of(test, true), partial), HasSubstr(test.rule()));
  }
}

TEST(GenHazards, AFragmentThreadNeedsMoreThanItsHeader) {
  const isa::Code code = assemble("sendc (8) null:uw r124 0x25 0x08031400 {EOT}", "test.s");
  EXPECT_THAT(describe_all(load_fragment(code, {})->verdict().findings),
              HasSubstr("gen.ps-header-only"));
  EXPECT_EQ(describe_all(load_fragment(code, {.constant_registers = 1})->verdict().findings), "");
}

}  // namespace
}  // namespace lockstep::emu::gen
