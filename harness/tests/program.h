// Runs the built program as a user would, in a folder of the test's own.
#pragma once

#include <gmock/gmock.h>

#include <map>
#include <string>

#include "harness/report/results.h"

namespace lockstep::harness {

using testing::HasSubstr;
using testing::Not;

struct Finished {
  int status = 0;
  std::string output;  // Both streams.
};

class ProgramTest : public testing::Test {
 protected:
  ProgramTest();
  ~ProgramTest() override;

  // `lockstep` is on the command's PATH, $SOURCE is the source tree and $BUILD the build folder.
  Finished shell(const std::string& command) const;
  // Also checks the exit status.
  std::string run(const std::string& command, int status = 0) const;

  void write(const std::string& name, const std::string& text) const;
  std::string read(const std::string& name) const;
  bool exists(const std::string& name) const;
  std::string path_of(const std::string& name) const { return folder_ + "/" + name; }
  // Replaces each match of a regular expression in a file. There must be one.
  void edit(const std::string& name, const std::string& pattern,
            const std::string& replacement) const;

  // From "<target>/<path>" to the status, for the run whose --output was `folder`.
  std::map<std::string, std::string> statuses(const std::string& folder = "out") const;

 private:
  std::string folder_;
};

// A script with one workgroup of four invocations, which sets `results[i]` to `expression`.
// `inputs[i]` is 1 + i. The statements stand on line 9, and the expression on line 10.
std::string kernel_script(const std::string& expression, const std::string& expected,
                          const std::string& statements = "");

inline const std::string kPassing = kernel_script("inputs[i] * 3", "3 6 9 12");
inline const std::string kFailing = kernel_script("inputs[i] * 3", "3 6 7 12");
inline const std::string kUnchecked = kernel_script("inputs[i] * 3", "");
inline const std::string kEndless =
    kernel_script("n", "1", "while (inputs[0] == 1) n += inputs[n & 3];");

}  // namespace lockstep::harness
