// Which tests a run has, and on which devices.
#pragma once

#include "harness/gate/suite.h"

namespace lockstep::harness::gate {

struct Selection {
  std::vector<std::string> tests;  // Of this shard.
  std::vector<uint32_t> subjects;  // For each test, a bit for each device that is under test.
  std::string list_hash;           // The same in every shard of a run.

  size_t result_count() const;
};

// Throws if two tests would share their files, or if --override has code for none of them.
Selection select_tests(const Settings& settings, const Suite& suite,
                       const std::vector<std::string>& labels);

// What decides the results besides the tests, in words. Files of lists stand as their hashes.
std::string describe_options(const Settings& settings);

}  // namespace lockstep::harness::gate
