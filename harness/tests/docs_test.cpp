// Runs every command that the manual shows. A block marked `sh` must work as it stands; one
// marked `console` builds Lockstep, or needs something of the reader's.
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

class Docs : public ProgramTest {};

TEST_F(Docs, EveryCommandWorks) {
  run("ln -s \"$SOURCE/shaders\" \"$SOURCE/examples\" .");
  unsigned commands = 0;
  for (const std::string& page : pages()) {
    std::istringstream lines(read_text(page));
    bool runs = false;
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("```")) {
        runs = line == "```sh";
      } else if (runs) {
        SCOPED_TRACE(page);
        run(line);
        ++commands;
      }
    }
  }
  EXPECT_GT(commands, 20);
}

TEST_F(Docs, EveryLinkLeadsSomewhere) {
  for (const std::string& page : pages()) {
    const std::string text = read_text(page);
    for (size_t at = 0; (at = text.find("](", at)) != text.npos;) {
      at += 2;
      const std::string link = text.substr(at, text.find_first_of("#)", at) - at);
      if (link.starts_with("https://")) continue;
      EXPECT_TRUE(std::filesystem::exists(std::filesystem::absolute(page).parent_path() / link))
          << page << ": " << link;
    }
  }
}

}  // namespace
}  // namespace lockstep::harness
