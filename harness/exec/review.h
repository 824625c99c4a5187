// What becomes of the captures that a program's devices write. A batch at a time, they are
// replayed, compared, and then kept or removed, so that neither memory nor the disk fills.
#pragma once

#include "harness/exec/figures.h"
#include "harness/exec/replay.h"

namespace lockstep::harness::exec {

class Review {
 public:
  // A launch whose capture has been ordered.
  struct Ticket {
    Launch launch;
    const events::PipelineSeen* pipeline = nullptr;
    std::shared_ptr<TemporaryFolder> folder;
    std::string path;
    std::vector<uint64_t> results;
  };

  // `figures` is null unless they are to come from the replays.
  Review(const Settings& settings, Figures* figures, const Report& report);

  bool wants(const Launch& launch) const;
  Ticket order(const Launch& launch, const events::PipelineSeen& pipeline);
  void take(Ticket ticket, events::LaunchEnded ended);
  // Deals with the last batch, and says what was done.
  void finish(uint64_t launches);

 private:
  void review_batch();
  void note_replay(const Ticket& ticket, Replayed replayed);
  void note_comparison(const Ticket& ticket, const report::TestResult& result);
  void note_obstacle(const Launch& launch, const std::string& cause);
  std::string keep(const Ticket& ticket);

  const Settings& settings_;
  Figures* figures_;
  const Report& report_;
  std::shared_ptr<TemporaryFolder> folder_;
  std::vector<Ticket> batch_;
  uint64_t batch_bytes_ = 0;
  size_t reviewed_ = 0;
  bool has_difference_ = false;
  uint64_t kept_ = 0;
  uint64_t agreeing_ = 0;
  uint64_t refereed_ = 0;  // Among those.
  uint64_t idle_ = 0;
  std::set<size_t> warned_;  // Pipelines.
};

}  // namespace lockstep::harness::exec
