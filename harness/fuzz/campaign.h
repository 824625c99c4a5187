#pragma once

#include <string>
#include <vector>

#include "isa/common/target.h"

namespace lockstep::harness::fuzz {

struct Campaign {
  uint64_t first_seed = 1;
  uint64_t count = 0;  // Zero is no limit, and so for the time.
  double seconds = 0;
  std::vector<isa::Target> targets;
  std::vector<std::string> allocators;
  std::string mesa;  // If set, this driver is tested in place of the allocators.
  std::string allowed_rules;
  std::vector<std::string> references;
  uint32_t jobs = 0;  // Zero means one for each core.
  double timeout_seconds = 30;
  bool stops_at_first = false;
  std::vector<std::string> baseline_files;
  std::string output;
};

struct Tally {
  uint64_t programs = 0;
  uint64_t failing = 0;      // Programs on which some target did not do as the baseline says.
  uint64_t expected = 0;     // Runs that failed as the baseline says.
  uint64_t unsupported = 0;  // Runs that a device refused by name.
  uint64_t runs = 0;
  uint64_t findings = 0;
  double seconds = 0;
  bool interrupted = false;
};

// Runs generated programs in worker processes until a limit or Ctrl-C. Prints every failing
// seed, saves programs that show the failures, and lists them in failures.csv.
Tally run_campaign(const Campaign& campaign);

}  // namespace lockstep::harness::fuzz
