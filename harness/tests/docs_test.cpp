// Runs every command that the manual and --help show.
#include <re2/re2.h>

#include <filesystem>
#include <sstream>

#include "harness/tests/program.h"
#include "support/file.h"

namespace lockstep::harness {
namespace {

std::vector<std::string> pages() {
  std::vector<std::string> paths{"README.md"};
  for (const auto& entry : std::filesystem::directory_iterator("docs")) {
    if (entry.path().extension() == ".md") paths.push_back(entry.path());
  }
  return paths;
}

std::vector<std::string> matches(re2::StringPiece text, const RE2& pattern) {
  std::vector<std::string> found;
  for (std::string match; RE2::FindAndConsume(&text, pattern, &match);) found.push_back(match);
  return found;
}

// The lines of its `sh` blocks. No other block may hold a command.
std::vector<std::string> commands_of(const std::string& page) {
  std::vector<std::string> commands;
  std::istringstream lines(read_text(page));
  std::string fence;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) {
      fence = fence.empty() ? line : "";
    } else if (fence == "```sh") {
      commands.push_back(line);
    } else if (!fence.empty()) {
      EXPECT_FALSE(RE2::PartialMatch(line, "^(\\$ |lockstep |cmake |sudo |ci/|build/)"))
          << page << ": " << line;
    }
  }
  return commands;
}

class Docs : public ProgramTest {
 protected:
  // In a folder that looks like a fresh checkout after ci/start. Installing a package is only
  // simulated, which leaves the machine as it was.
  void run_in_checkout(const std::vector<std::string>& commands) {
    run("rm -rf checkout && mkdir checkout && ln -s \"$SOURCE\"/{shaders,examples} checkout && "
        "ln -s \"$BUILD\" checkout/build");
    for (const std::string& command : commands) {
      // ci/test runs ci/start, and then this test.
      if (command.starts_with("ci/start ") || command.starts_with("ci/test ")) continue;
      run("export HOME=$PWD; cd checkout; sudo() { \"$@\" --simulate; }; " + command);
      ++commands_run_;
    }
  }

  size_t commands_run_ = 0;
};

TEST_F(Docs, EveryCommandWorks) {
  for (const std::string& page : pages()) {
    SCOPED_TRACE(page);
    run_in_checkout(commands_of(page));
  }
  EXPECT_GT(commands_run_, 20);
}

TEST_F(Docs, EveryCommandHasAnExampleThatWorks) {
  const std::vector<std::string> names = matches(run("lockstep --help"), "\n  ([a-z]+) ");
  EXPECT_GE(names.size(), 10);
  for (const std::string& name : names) {
    const std::string help = run("lockstep " + name + " --help");
    const std::vector<std::string> examples =
        matches(help.substr(help.find("Examples:")), "\n *(lockstep .*)");
    EXPECT_THAT(examples, testing::Contains(testing::StartsWith("lockstep " + name)));
    run_in_checkout(examples);
  }
}

TEST_F(Docs, EveryLinkLeadsSomewhere) {
  for (const std::string& page : pages()) {
    for (const std::string& link : matches(read_text(page), "\\]\\(([^#)]*)")) {
      if (link.starts_with("https://")) continue;
      EXPECT_TRUE(std::filesystem::exists(std::filesystem::absolute(page).parent_path() / link))
          << page << ": " << link;
    }
  }
}

}  // namespace
}  // namespace lockstep::harness
