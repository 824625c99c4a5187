#include "emu/adreno/hazard/rules.h"

#include <algorithm>

#include "emu/adreno/hazard/helpers.h"
#include "emu/adreno/hazard/reconvergence.h"
#include "emu/adreno/hazard/releases.h"
#include "emu/adreno/hazard/scoreboard.h"
#include "support/error.h"

namespace lockstep::emu::adreno {
namespace {

using enum Opcode;
using hazard::Findings;
using hazard::Lanes;
using hazard::Reading;

Finding finding(const char* rule, uint32_t index, uint32_t cause, std::string message,
                std::string remedy) {
  return {.rule = rule,
          .offset = offset_of(index),
          .cause_offset = offset_of(cause),
          .message = std::move(message),
          .remedy = std::move(remedy)};
}

Finding missing_jp(uint32_t index, uint32_t branch) {
  return finding("adreno.jp", index, branch, "lanes are parked here, and nothing wakes them",
                 "put (jp) on it");
}

struct Rules : hazard::Rules {
  Rules(std::shared_ptr<const Program> code, std::optional<LaunchFacts> facts)
      : owner(std::move(code)),
        program(*owner),
        launch(std::move(facts)),
        reconvergence(find_reconvergence(program)) {
    for (uint32_t index = 0; index < program.size(); ++index) {
      const Opcode opcode = program[index].opcode;
      if (has_branch_target(opcode) && opcode != kJump) after_last_choice = index + 1;
    }
  }

  uint32_t size() const override { return program.size(); }

  void successors(uint32_t index, Reading reading, std::vector<uint32_t>& out) const override {
    program.successors(index, out);
    if (reading == Reading::kCertain || !has_branch_target(program[index].opcode)) return;
    for (const auto& detour : std::ranges::equal_range(reconvergence.detours, index, {},
                                                       &Reconvergence::Detour::branch)) {
      out.push_back(detour.resumed);
    }
  }

  std::unique_ptr<hazard::State> start(Reading reading) const override;
  void check_form(Findings& findings) const override {
    adreno::check_form(program, launch, findings);
  }

  const std::shared_ptr<const Program> owner;
  const Program& program;
  const std::optional<LaunchFacts> launch;
  const Reconvergence reconvergence;
  uint32_t after_last_choice = 0;  // No conditional branch is here or later.
};

class State : public hazard::State {
 public:
  State(const Rules& rules, Reading reading)
      : rules_(rules),
        program_(rules.program),
        reading_(reading),
        scoreboard_(program_, reading == Reading::kPossible ||
                                  (rules.launch && reading == Reading::kCertain)) {
    if (!rules.launch) return;
    if (rules.launch->prefetch_ends_quads) helpers_.retire_at_start();
    for (const Use& result : rules.launch->prefetched) scoreboard_.add_prefetch(result);
  }

  void step(uint32_t index, const Lanes& enabled, Findings& findings) override {
    const Instruction& in = program_[index];
    const bool running = reading_ == Reading::kActual;
    const Lanes lanes = running ? enabled : imagined_lanes(index);
    running ? watch_parked_lanes(index, enabled, findings) : predict_parked_lanes(index, findings);
    const size_t before = findings.size();
    scoreboard_.step(index, lanes, findings);
    // Raw code has no run to test a condition, and is undecided.
    if (!rules_.launch) {
      for (Finding& finding : std::span(findings).subspan(before)) finding.condition.reset();
    }
    check_releases(index, findings);
    helpers_.step(program_, index, lanes, findings);
    if (!running && program_.model.has_release_flags) releases_.step(program_, index, findings);
    if (reading_ == Reading::kPossible && (in.opcode == kCall || in.opcode == kRet))
      findings.push_back(hazard::unfollowed_jump(offset_of(index)));
    if (in.opcode == kPrede && !running) {
      scoreboard_.widen_to_every_lane();
      helpers_.widen_to_every_lane();
    }
    if (!ends_stage(in.opcode)) return;
    if (rules_.launch)
      return scoreboard_.check_outputs(index, rules_.launch->outputs, without(lanes, killed_),
                                       findings);
    scoreboard_.check_unread_results(index, rules_.after_last_choice, findings);
  }

  bool merge(const hazard::State& base) override {
    const auto& other = static_cast<const State&>(base);
    const bool learns = helpers_.merge(other.helpers_) || (!kill_ && other.kill_) ||
                        (!varyings_released_ && other.varyings_released_);
    if (!varyings_released_) varyings_released_ = other.varyings_released_;
    if (!kill_) kill_ = other.kill_;
    const bool releases_more = releases_.merge(other.releases_);
    return scoreboard_.merge(other.scoreboard_) || learns || releases_more;
  }

  void follow(uint32_t from, uint32_t to) override {
    const bool same_lanes =
        (to == from + 1 && program_.falls_through(from)) || to == program_.target(from);
    if (leaves_after_kill(from) && to == program_.target(from)) scoreboard_.forget_lanes();
    if (same_lanes) return;
    scoreboard_.forget_lanes();
    releases_ = {};
  }

  std::unique_ptr<hazard::State> clone() const override { return std::make_unique<State>(*this); }

 private:
  // Whether this branch takes just the lanes that were killed, whose outputs count for nothing.
  bool leaves_after_kill(uint32_t index) const {
    return index != 0 && program_[index].opcode == kBr && program_[index - 1].opcode == kKill &&
           program_[index].src[0] == program_[index - 1].src[0] && !program_.is_target(index) &&
           program_[program_.target(index)].opcode == kEnd;
  }

  // The static walk has two lanes, of which each arm of a predicated region enables one.
  Lanes imagined_lanes(uint32_t index) const {
    const Predication mode = program_.predication(index);
    if (mode == Predication::kNone || program_[index].opcode == kPredt ||
        program_[index].opcode == kPredf)
      return hazard::kEveryLane;
    return {mode == Predication::kTrue ? 1U : 2U, 0};
  }

  void check_releases(uint32_t index, Findings& findings) {
    const Instruction& in = program_[index];
    const bool interpolates = format(in.opcode) == Format::kVarying;
    if (varyings_released_ && (interpolates || in.opcode == kLdlv)) {
      findings.push_back(finding("adreno.ei", index, *varyings_released_,
                                 "a varying is read after they were released",
                                 "put (ei) only on the last read"));
    }
    if (in.opcode == kKill) kill_ = index;
    if (interpolates && in.ei) {
      if (kill_) {
        findings.push_back(finding("adreno.ei", index, *kill_, "varyings are released after a kill",
                                   "read every varying before the first kill, or leave (ei) out"));
      }
      varyings_released_ = index;
      if (const std::optional<uint32_t> load = scoreboard_.varying_load()) {
        findings.push_back(finding("adreno.ei", index, *load,
                                   "varyings are released while ldlv may still read them",
                                   "put (ss) on it"));
      }
    }
  }

  void check_depth(uint32_t branch, size_t depth, Findings& findings) const {
    const unsigned declared =
        rules_.launch ? 2 * rules_.launch->control.branch_stack : kMaxBranchDepth;
    if (depth <= std::min(declared, kMaxBranchDepth)) return;
    findings.push_back(
        {.rule = "adreno.branchstack",
         .offset = offset_of(branch),
         .message =
             fmt::format("lanes wait at {} places, and the branch stack holds {}", depth, declared),
         .remedy = "raise BRANCHSTACK, which counts pairs"});
  }

  void predict_parked_lanes(uint32_t index, Findings& findings) const {
    const Reconvergence& found = rules_.reconvergence;
    if (reading_ == Reading::kPossible && index == found.deepest_branch)
      check_depth(index, found.depth, findings);
    if (program_[index].jp || index == 0 ||
        !(program_.is_target(index) || has_branch_target(program_[index - 1].opcode)))
      return;
    const auto point =
        std::ranges::lower_bound(found.points, index, {}, &Reconvergence::Point::index);
    if (point == found.points.end() || point->index != index) return;
    if (point->certain || reading_ == Reading::kPossible)
      findings.push_back(missing_jp(index, point->branch));
  }

  // Lanes that ran the last instruction and do not run this one have been parked by it.
  void watch_parked_lanes(uint32_t index, const Lanes& enabled, Findings& findings) {
    if (program_.predication(index) != Predication::kNone) return;
    if (any(without(running_, enabled)) && has_branch_target(program_[previous_].opcode)) {
      const uint32_t place = std::max(program_.target(previous_), previous_ + 1);
      if (std::ranges::find(parked_, place, &Parked::place) == parked_.end())
        parked_.push_back({place, previous_});
      check_depth(previous_, parked_.size(), findings);
    }
    if (leaves_after_kill(previous_))
      killed_ = either(killed_,
                       index == program_.target(previous_) ? enabled : without(running_, enabled));
    const auto woken = std::ranges::find(parked_, index, &Parked::place);
    if (woken != parked_.end()) {
      if (!program_[index].jp) findings.push_back(missing_jp(index, woken->branch));
      parked_.erase(woken);
    }
    running_ = enabled;
    previous_ = index;
  }

  struct Parked {
    uint32_t place;
    uint32_t branch;
  };

  const Rules& rules_;
  const Program& program_;
  Reading reading_;
  Scoreboard scoreboard_;
  Releases releases_;
  std::optional<uint32_t> varyings_released_;
  std::optional<uint32_t> kill_;
  Helpers helpers_;

  // Only while running.
  std::vector<Parked> parked_;
  Lanes running_{};
  Lanes killed_{};
  uint32_t previous_ = 0;
};

std::unique_ptr<hazard::State> Rules::start(Reading reading) const {
  return std::make_unique<State>(*this, reading);
}

}  // namespace

std::unique_ptr<const hazard::Rules> make_rules(std::shared_ptr<const Program> program,
                                                std::optional<LaunchFacts> launch) {
  return std::make_unique<Rules>(std::move(program), std::move(launch));
}

}  // namespace lockstep::emu::adreno
