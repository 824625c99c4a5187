#pragma once

#include "harness/fuzz/subject.h"

namespace lockstep::harness::fuzz {

struct ReduceSettings {
  std::string path;
  std::vector<Subject> suspects;  // The first that fails is the one to keep failing.
  std::string reference;          // Empty for none.
  double timeout_seconds = 10;    // For one attempt.
  double seconds = 0;             // For them all. Zero is no limit.
};

struct Reduction {
  Subject subject;
  std::string symptom;
  std::string script;
  bool keeps_wrong_value = false;  // No witness could say what a smaller script should give.
  unsigned attempts = 0;
  size_t shader_lines_before = 0;
  size_t shader_lines_after = 0;
};

// Throws an error if no suspect fails.
Reduction reduce(const ReduceSettings& settings);

}  // namespace lockstep::harness::fuzz
