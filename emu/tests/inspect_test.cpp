#include "emu/lanes/ir/inspect.h"

#include <gmock/gmock.h>

#include "support/error.h"

namespace lockstep::emu::lanes {
namespace {

using ::testing::HasSubstr;

// A sum of a register and a constant, written back to the register.
struct Example {
  Example() {
    for (uint32_t mask = 0; mask < kFixedMasks; ++mask)
      draft.add_cell({Cell::Width::kMask, Cell::Role::kGiven});
    reg = draft.add_cell({Cell::Width::kVector, Cell::Role::kRegister});
    draft.files.push_back({reg, 1, [](unsigned) { return "v0"; }});
    five = draft.add_cell({Cell::Width::kConstant, Cell::Role::kLiteral, false, 5});
    draft.open_block();
    draft.offset = 8;
    sum = draft.compute({.op = static_cast<uint8_t>(Op::kAdd)}, {}, {reg, five, kAbsent});
    draft.emit({.under = kActiveMasks}, {&reg, 1}, {&sum, 1});
    draft.blocks[0].exit = Exit::kEnd;
  }

  Node& node(unsigned index) { return draft.blocks[0].nodes[index]; }

  Draft draft;
  CellIndex reg;
  CellIndex five;
  CellIndex sum;
};

TEST(Inspect, PrintsEachNodeWithItsOffsetAndMask) {
  EXPECT_EQ(to_text(Example().draft), R"(block 0:
  0x0008  %11 = add v0, 0x5
  0x0008  v0 = move %11 under active0
  end
)");
}

TEST(Inspect, TheValidatorNamesWhatAPassBroke) {
  EXPECT_NO_THROW(validate(Example().draft, "nothing"));
  const std::pair<void (*)(Example&), const char*> faults[] = {
      {[](Example& e) { e.node(0).dead = true; }, "has not made"},
      {[](Example& e) { std::swap(e.node(0), e.node(1)); }, "has not made"},
      {[](Example& e) { e.node(1).under = e.sum; }, "a mask and a word"},
      {[](Example& e) { e.draft.sources(e.node(0))[1] = kActiveMasks; }, "a mask and a word"},
      {[](Example& e) { e.draft.blocks[0].taken = {e.reg}; }, "a mask and a word"},
      {[](Example& e) { e.draft.results(e.node(1))[0] = e.five; }, "writes a constant"},
      {[](Example& e) { e.draft.results(e.node(1))[0] = e.sum; }, "a second time"}};
  for (const auto& [plant, message] : faults) {
    Example example;
    plant(example);
    const auto result = attempt([&] {
      validate(example.draft, "a pass");
      return true;
    });
    ASSERT_FALSE(result) << message;
    EXPECT_THAT(result.error().what(), AllOf(HasSubstr("after a pass"), HasSubstr(message)));
  }
}

}  // namespace
}  // namespace lockstep::emu::lanes
