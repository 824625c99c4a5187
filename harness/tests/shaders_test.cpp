// The project's own scripts, and what outside disassemblers make of their code.
#include <re2/re2.h>

#include <filesystem>
#include <sstream>

#include "harness/tests/program.h"
#include "support/error.h"
#include "support/file.h"

namespace lockstep::harness {
namespace {

class Shaders : public ProgramTest {
 protected:
  // Each program's path, without ".bin" or ".s". Those whose text matches `unreadable` are left
  // out.
  std::vector<std::string> dump(const std::string& target, const char* unreadable) const {
    run("ln -s $SOURCE/shaders; lockstep run shaders --reference none --dump code -t " + target);
    std::vector<std::string> programs;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path_of("code"))) {
      if (entry.path().extension() != ".bin") continue;
      const std::string program = entry.path().parent_path() / entry.path().stem();
      if (unreadable != nullptr && RE2::PartialMatch(read_text(program + ".s"), unreadable)) {
        std::filesystem::remove(entry.path());
      } else {
        programs.push_back(program);
      }
    }
    EXPECT_GT(programs.size(), 60);
    return programs;
  }

  // Without labels, white space, and whatever `noise` matches.
  static std::vector<std::string> instructions(std::string text, const std::string& noise) {
    // LLVM prints a branch's distance where we print a label.
    RE2::GlobalReplace(&text, "(?m)(s_c?branch\\w*) L?\\d+$|" + noise + "|[ \t]", "\\1");
    std::vector<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) {
      if (!line.empty() && !line.ends_with(':')) lines.push_back(line);
    }
    return lines;
  }

  // `command` prints the outside disassembler's text for the file named $code.
  void expect_same_text(const std::string& target, const std::string& command,
                        const std::string& noise, const char* unreadable = nullptr) const {
    const std::vector<std::string> programs = dump(target, unreadable);
    EXPECT_EQ(run("find code -name '*.bin' | while read -r code; do " + command +
                  " >\"$code.txt\" || exit; done"),
              "");
    for (const std::string& program : programs) {
      const std::vector<std::string> ours = instructions(read_text(program + ".s"), noise);
      const std::vector<std::string> theirs = instructions(read_text(program + ".bin.txt"), noise);
      const auto [our_line, their_line] = std::ranges::mismatch(ours, theirs);
      EXPECT_EQ(our_line == ours.end() ? "the end" : *our_line,
                their_line == theirs.end() ? "the end" : *their_line)
          << program;
    }
  }

  void expect_same_as_llvm(const std::string& target, const std::string& chip,
                           const char* unreadable = nullptr) const {
    expect_same_text(target,
                     "od -An -v -tx1 \"$code\" | sed 's/ / 0x/g' | llvm-mc-19 -triple=amdgcn "
                     "--disassemble " +
                         chip,
                     "^\\s*\\.text|;.*", unreadable);
  }
};

TEST_F(Shaders, AllPassOnEveryTargetAgainstLavapipe) {
  run("lockstep run $SOURCE/shaders -t all -o out");
  EXPECT_GE(statuses().size(), 6 * 50);
  EXPECT_THAT(statuses(), testing::Each(testing::Pair(testing::_, "Pass")));
}

// Every script in shaders/ runs on all targets. These need features that the Adreno lacks.
TEST_F(Shaders, ThoseWithOptionalFeaturesPassWhereTheyRun) {
  run("lockstep run $SOURCE/harness/tests/optional_features -t gcn,gen -o out");
  EXPECT_THAT(statuses(), testing::Each(testing::Pair(testing::_, "Pass")));
  run("lockstep run $SOURCE/harness/tests/optional_features -t all -o out");
  EXPECT_THAT(statuses(), testing::Each(testing::Pair(testing::_, testing::AnyOf("Pass", "Skip"))));
}

// Those in targets_only/ crash some references, so they stay out of shaders/.
TEST_F(Shaders, AllPassWithEachAllocatorAndDebugSwitch) {
  for (const char* allocator : {"ssa", "graph"}) {
    for (const char* debug : {"", "spill-all", "full-sync", "full-nop", "no-sched", "no-opt"}) {
      run(fmt::format(
          "lockstep run $SOURCE/shaders $SOURCE/harness/tests/optional_features "
          "$SOURCE/harness/tests/targets_only -t all --reference none --no-rerun --allocator "
          "{} --debug '{}'",
          allocator, debug));
    }
  }
}

TEST_F(Shaders, LlvmReadsTheGcnCodeAsWeMeantIt) { expect_same_as_llvm("gcn", "-mcpu=gfx900"); }

// LLVM 19 does not know that any 16-bit operand may be the high half of a register.
TEST_F(Shaders, LlvmReadsTheRdna3CodeAsWeMeantIt) {
  expect_same_as_llvm("rdna3", "-mcpu=gfx1100 -mattr=+wavefrontsize64",
                      R"(\.h\b|v_mov_b16|16(_e64)? .*op_sel:)");
}

TEST_F(Shaders, IgaReadsTheGenCodeAsWeMeantIt) {
  if (shell("command -v iga64").status != 0) GTEST_SKIP() << "iga64 is not on the PATH";
  expect_same_text("gen", "iga64 -p=9 -d \"$code\"", "//.*");
}

TEST_F(Shaders, MesaReadsTheAdrenoCodeAsWeMeantIt) {
  if (shell("command -v ir3-disasm").status != 0) GTEST_SKIP() << "ir3-disasm is not on the PATH";
  expect_same_text("adreno", "ir3-disasm -g FD660 \"$code\"", "^ *\\d+\\[\\w+\\]|;.*");
}

}  // namespace
}  // namespace lockstep::harness
