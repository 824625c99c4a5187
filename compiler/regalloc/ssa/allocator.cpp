#include "compiler/regalloc/ssa/allocator.h"

#include <algorithm>

#include "compiler/regalloc/allocate.h"
#include "compiler/regalloc/passes.h"
#include "compiler/regalloc/ssa/assign.h"
#include "compiler/regalloc/ssa/spill.h"
#include "support/bits.h"

namespace lockstep::compiler::regalloc::ssa {
namespace {

using namespace mir;

// The slack starts as this part of the budget, and doubles.
constexpr uint32_t kFirstSlackShare = 64;

// Spills each file to its budget less some slack, and allocates. Values whose sizes add up may
// still not fit, for alignment and fixed registers; then it starts again with more slack.
class Allocator {
 public:
  Allocator(Program& program, const Target& target, const Liveness& liveness, bool spill_all)
      : program_(program), target_(target), given_(liveness), spill_all_(spill_all) {}

  void run() {
    while (true) {
      for (unsigned file = 0; file < target_.files.size(); ++file) fit(file);
      const std::optional<File> full = assign(program_, target_, liveness(), limits_);
      if (!full) break;
      widen_slack(*full);
      if (unspilled_) program_ = unspilled_->clone();
      after_spills_.reset();
    }
    measure_usage(program_, target_, ceilings_);
  }

 private:
  const Liveness& liveness() const { return after_spills_ ? *after_spills_ : given_; }

  void fit(File index) {
    const RegisterFile& file = target_.files[index];
    if (file.memory) {
      if (liveness().peak.all[index] != 0 || after_spills_)
        assign_slots(program_, liveness(), index);
      return;
    }
    const uint32_t slack = slack_[index];
    const uint32_t peak = liveness().peak.all[index];
    const uint32_t narrow_limit = minus(file.narrow_end, slack);
    Room room = room_in(program_, target_, index, false);
    const bool spills = peak != 0 && (spill_all_ || peak + slack > room.budget ||
                                      liveness().peak.narrow[index] > narrow_limit);
    limits_[index] = room.budget;
    if (spills) {
      room = room_in(program_, target_, index, true);
      const uint32_t floor = instruction_demand(program_, index);
      limits_[index] = std::min(std::max(room.budget, floor + slack), room.ceiling);
      spill_file({index, minus(limits_[index], slack), narrow_limit, spill_all_});
    }
    ceilings_[index] = room.ceiling;
    if (file.host != kNoFile) {
      limits_[index] = std::min(limits_[index], liveness().peak.all[index] + slack);
      program_.usage[index] = limits_[index];
    }
  }

  void spill_file(const SpillRequest& request) {
    if (!unspilled_) unspilled_ = program_.clone();
    spill(program_, target_, liveness(), request);
    after_spills_.emplace(program_, target_);
    after_spills_->measure(program_);
  }

  void widen_slack(File index) {
    const RegisterFile& file = target_.files[index];
    if (slack_[index] >= file.ceiling) out_of_registers(file);
    slack_[index] =
        std::max({slack_[index] * 2, file.budget / kFirstSlackShare, uint32_t{file.unit}});
    slack_[index] = align_up(slack_[index], file.unit);
  }

  Program& program_;
  const Target& target_;
  const Liveness& given_;
  const bool spill_all_;
  std::optional<Program> unspilled_;
  std::optional<Liveness> after_spills_;
  FileBytes slack_{};
  FileBytes limits_{};
  FileBytes ceilings_{};
};

}  // namespace

void allocate(Program& program, const Target& target, const Liveness& liveness, bool spill_all) {
  Allocator(program, target, liveness, spill_all).run();
}

}  // namespace lockstep::compiler::regalloc::ssa
