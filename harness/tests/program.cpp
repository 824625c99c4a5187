#include "harness/tests/program.h"

#include <re2/re2.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>

#include "harness/report/text.h"
#include "support/error.h"
#include "support/file.h"

namespace lockstep::harness {

namespace fs = std::filesystem;

ProgramTest::ProgramTest() : folder_(testing::TempDir() + "lockstep-test-XXXXXX") {
  if (mkdtemp(folder_.data()) == nullptr) invalid("cannot make {}", folder_);
}

ProgramTest::~ProgramTest() { fs::remove_all(folder_); }

Finished ProgramTest::shell(const std::string& command) const {
  const std::string line = fmt::format(
      "export SOURCE={} BUILD={} XDG_CACHE_HOME={}; export PATH=\"$BUILD:$PATH\"; cd {} && timeout "
      "300 bash -c {} >.output 2>&1",
      report::shell_word(fs::current_path().string()),
      report::shell_word(fs::read_symlink("/proc/self/exe").parent_path().string()),
      report::shell_word(path_of("cache")), report::shell_word(folder_),
      report::shell_word(command));
  const int status = std::system(line.c_str());
  return {WEXITSTATUS(status), read(".output")};
}

std::string ProgramTest::run(const std::string& command, int status) const {
  const Finished finished = shell(command);
  EXPECT_EQ(finished.status, status) << command << "\n" << finished.output;
  return finished.output;
}

void ProgramTest::write(const std::string& name, const std::string& text) const {
  write_file(path_of(name), text);
}
std::string ProgramTest::read(const std::string& name) const { return read_text(path_of(name)); }
bool ProgramTest::exists(const std::string& name) const { return fs::exists(path_of(name)); }

void ProgramTest::edit(const std::string& name, const std::string& pattern,
                       const std::string& replacement) const {
  std::string text = read(name);
  EXPECT_GT(RE2::GlobalReplace(&text, pattern, replacement), 0) << pattern << " is not in\n"
                                                                << text;
  write(name, text);
}

std::map<std::string, std::string> ProgramTest::statuses(const std::string& folder) const {
  std::map<std::string, std::string> statuses;
  for (const report::TestResult& result :
       report::read_run(path_of(folder + "/results.json")).results) {
    EXPECT_TRUE(statuses.emplace(result.full_name(), name(result.status)).second)
        << result.full_name();
  }
  return statuses;
}

std::string kernel_script(const std::string& expression, const std::string& expected,
                          const std::string& statements) {
  return fmt::format(R"(#!amber
SHADER compute kernel GLSL
#version 450
#extension GL_KHR_shader_subgroup_basic : enable
layout(local_size_x = 4) in;
layout(binding = 0) buffer Inputs {{ volatile uint inputs[]; }};
layout(binding = 1) buffer Results {{ uint results[]; }};
void main() {{ uint i = gl_LocalInvocationIndex, n = 1;
  {}
  results[i] = {};
}}
END
BUFFER inputs DATA_TYPE uint32 DATA 1 2 3 4 END
BUFFER results DATA_TYPE uint32 SIZE 4 FILL 0
PIPELINE compute main
  ATTACH kernel
  BIND BUFFER inputs AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER results AS storage DESCRIPTOR_SET 0 BINDING 1
END
RUN main 1 1 1
{}
)",
                     statements, expression,
                     expected.empty() ? "" : "EXPECT results IDX 0 EQ " + expected);
}

}  // namespace lockstep::harness
