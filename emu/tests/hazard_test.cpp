// The walk and the tracker, on a toy chip with one rule: `use` may not follow `load` without
// `wait`.
#include <gtest/gtest.h>

#include "emu/hazard/tracker.h"

namespace lockstep::emu::hazard {
namespace {

// A letter is an instruction: load, use, wait or nop. A digit may branch to that index.
class Toy : public Rules {
 public:
  explicit Toy(std::string code) : code_(std::move(code)) {}

  uint32_t size() const override { return code_.size(); }
  void successors(uint32_t index, Reading reading, std::vector<uint32_t>& out) const override {
    out.push_back(index + 1);
    if (code_[index] <= '9' && (certain_branches || reading != Reading::kCertain))
      out.push_back(code_[index] - '0');
  }
  std::unique_ptr<State> start(Reading /*reading*/) const override {
    return std::make_unique<Pending>(*this);
  }
  void check_form(Findings& /*findings*/) const override {}

  bool certain_branches = true;
  mutable unsigned steps = 0;

 private:
  struct Pending : State {
    explicit Pending(const Toy& toy) : toy(toy) {}
    void step(uint32_t index, const Lanes& enabled, Findings& findings) override {
      ++toy.steps;
      if (toy.code_[index] == 'l') lanes |= enabled[0];
      if (toy.code_[index] == 'w') lanes = 0;
      if (toy.code_[index] == 'u' && (lanes & enabled[0]) != 0)
        findings.push_back({.rule = "toy", .offset = index});
    }
    bool merge(const State& other) override {
      const uint64_t before = lanes;
      lanes |= static_cast<const Pending&>(other).lanes;
      return lanes != before;
    }
    std::unique_ptr<State> clone() const override { return std::make_unique<Pending>(*this); }

    const Toy& toy;
    uint64_t lanes = 0;
  };

  std::string code_;
};

TEST(Walk, FollowsBackEdgesAndSkips) {
  EXPECT_EQ(check(Toy("lwun")).kind, Verdict::Kind::kClean);
  EXPECT_EQ(check(Toy("nul1w")).findings.at(0).offset, 1);
  EXPECT_EQ(check(Toy("l3wu")).findings.at(0).offset, 3);
}

TEST(Walk, WhatOnlySomeLanesCouldBreakIsUndecided) {
  Toy toy("l3wu");
  toy.certain_branches = false;
  const Verdict verdict = check(toy);
  EXPECT_EQ(verdict.kind, Verdict::Kind::kUndecided);
  EXPECT_TRUE(verdict.findings.empty());
}

TEST(Tracker, JudgesAHistoryOnceAndANewOneFromItsStart) {
  const Toy toy("lnu");
  Tracker tracker(toy, true);
  const auto finds = [&](uint64_t loading, uint64_t using_lanes) {
    Tracker::Wave wave;
    Findings findings;
    tracker.run(wave, 0, 2, {loading}, findings);
    tracker.run(wave, 2, 1, {using_lanes}, findings);
    return findings.size();
  };
  EXPECT_EQ(finds(1, 2), 0);
  EXPECT_EQ(finds(1, 2), 0);
  EXPECT_EQ(toy.steps, 3);
  EXPECT_EQ(finds(1, 3), 1);
}

}  // namespace
}  // namespace lockstep::emu::hazard
