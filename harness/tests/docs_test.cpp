// Runs every command that the manual and --help show.
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "harness/tests/program.h"
#include "support/file.h"

namespace lockstep::harness {
namespace {

std::vector<std::string> pages() {
  std::vector<std::string> paths{"README.md", "CHANGELOG.md", "CONTRIBUTING.md"};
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

// What a link may name after its `#`.
std::vector<std::string> anchors_of(const std::string& page) {
  std::vector<std::string> anchors = matches(read_text(page), "(?m)^#+ (.*)");
  for (std::string& anchor : anchors) {
    RE2::GlobalReplace(&anchor, "[^\\w -]", "");
    std::ranges::transform(anchor, anchor.begin(),
                           [](unsigned char c) { return c == ' ' ? '-' : std::tolower(c); });
  }
  return anchors;
}

class Docs : public ProgramTest {
 protected:
  // In a folder that looks like a fresh checkout after ci/start. Installing a package is only
  // simulated, which leaves the machine as it was. Returns all that the commands print.
  std::string run_in_checkout(const std::vector<std::string>& commands) {
    std::string output;
    run("rm -rf checkout && mkdir checkout && ln -s "
        "\"$SOURCE\"/{shaders,examples,harness,torture,workloads} checkout && "
        "ln -s \"$BUILD\" checkout/build");
    for (const std::string& command : commands) {
      // These build or test the checkout, and ci/test runs them before it comes to this test.
      if (RE2::PartialMatch(command, "^(ci/|ctest |cmake --build )")) continue;
      output += run("export HOME=$PWD; cd checkout; sudo() { \"$@\" --simulate; }; " + command,
                    command.ends_with("# fails") ? 1 : 0);
      ++commands_run_;
    }
    return output;
  }

  size_t commands_run_ = 0;
};

// A `text` block quotes lines that the page's commands print.
TEST_F(Docs, EveryCommandWorks) {
  for (const std::string& page : pages()) {
    SCOPED_TRACE(page);
    const std::string output = run_in_checkout(commands_of(page));
    for (const std::string& block : matches(read_text(page), "(?s)```text\n(.*?)```")) {
      for (const std::string& line : matches(block, "(.+)")) EXPECT_THAT(output, HasSubstr(line));
    }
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
    for (const std::string& link : matches(read_text(page), "\\]\\(([^)]*)")) {
      if (link.starts_with("https://")) continue;
      SCOPED_TRACE(testing::Message() << page << ": " << link);
      const size_t mark = link.find('#');
      const std::filesystem::path path =
          mark == 0 ? std::filesystem::absolute(page)
                    : std::filesystem::absolute(page).parent_path() / link.substr(0, mark);
      ASSERT_TRUE(std::filesystem::exists(path));
      if (mark == link.npos) continue;
      EXPECT_THAT(anchors_of(path), testing::Contains(link.substr(mark + 1)));
    }
  }
}

}  // namespace
}  // namespace lockstep::harness
