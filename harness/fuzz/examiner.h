// Decides whether a smaller script still has the same failure, and is still a well-defined program.
#pragma once

#include "harness/fuzz/subject.h"

namespace lockstep::harness::fuzz {

// It lives in a child process, since the failure may be a crash or a hang.
class Examiner {
 public:
  // `witnesses` ran the original script soundly.
  Examiner(std::string path, bool is_generated, Subject subject, std::vector<Subject> witnesses)
      : path_(std::move(path)),
        is_generated_(is_generated),
        subject_(std::move(subject)),
        witnesses_(std::move(witnesses)) {}

  // The script's symptom on the subject. If the subject's results differ from a witness's, that is
  // kWrongResult; if there is no witness, the words of a failed expectation are part of it.
  std::string symptom(const std::string& script);

  // Whether the witnesses run it with no finding and agree, and it reads no more variables before
  // writing them than `allowed`.
  bool is_defined(const std::string& script, size_t allowed);
  size_t undefined_reads(const std::string& script);

  // The rule of each of the referee's findings, sorted.
  std::vector<std::string> findings(const std::string& script);
  // That of its first error, which fails a script whatever the devices do. Or empty.
  std::string undefined_behaviour(const std::string& script);

  // Amber commands that expect the first witness's values where the subject's differ.
  std::string expectations(const std::string& script);

 private:
  runner::Execution run(const script::Test& test, const Subject& subject);
  std::vector<runner::Finding> run_referee(const std::string& script);

  std::string path_;
  bool is_generated_;
  Subject subject_;
  std::vector<Subject> witnesses_;
  runner::Devices devices_;
};

}  // namespace lockstep::harness::fuzz
