// Turnip's recorded submissions, in turnip/. ci/record-turnip makes them from scripts that pass.
#include <gmock/gmock.h>

#include <filesystem>
#include <sstream>

#include "harness/shim/adreno/command_processor.h"
#include "support/file.h"

namespace lockstep::harness::shim {
namespace {

using Words = std::vector<uint32_t>;

const std::filesystem::path kFolder = "harness/shim/tests/turnip";

Words read_words(std::istream& line) {
  Words words;
  for (uint32_t word = 0; line >> word;) {
    size_t count = 1;
    if (line.peek() == '*') line.ignore() >> count;
    words.insert(words.end(), count, word);
  }
  return words;
}

class Replay {
 public:
  Replay() {
    reporter_.set_options({.callback =
                               [](const protocol::Event* event, void* self) {
                                 if (event->is_error)
                                   static_cast<Replay*>(self)->problems_.emplace_back(event->rule);
                               },
                           .user_data = this});
  }

  // Gives the rules that were broken, and the addresses of wrong results.
  std::vector<std::string> run(const std::string& recording) {
    std::istringstream lines(recording);
    try {
      for (std::string line; std::getline(lines, line);) run_line(std::istringstream(line));
    } catch (const DeviceLost&) {
      problems_.emplace_back("lost");
    }
    if (expectations_ == 0) problems_.emplace_back("nothing was compared");
    return problems_;
  }

 private:
  void run_line(std::istringstream line) {
    std::string verb;
    uint64_t number = 0;
    line >> verb >> std::hex >> number;
    const isa::GpuAddress address{number};
    if (verb == "map") gpu_.map(gpu_.buffers.create(read_words(line).at(0)), address);
    if (verb == "write") gpu_.write(address, read_words(line));
    if (verb == "run") {
      adreno::CommandProcessor processor(gpu_);
      for (uint32_t dwords = 0; line >> dwords; line >> number)
        processor.run(isa::GpuAddress{number}, dwords);
    }
    if (verb == "expect") {
      ++expectations_;
      const Words words = read_words(line);
      if (!std::ranges::equal(words, gpu_.words(address, words.size())))
        problems_.push_back(fmt::format("wrong at {:x}", number));
    }
  }

  Reporter reporter_;
  Gpu gpu_{isa::Target::kAdreno, reporter_};
  std::vector<std::string> problems_;
  size_t expectations_ = 0;
};

TEST(TurnipReplay, EveryRecordingGivesItsResultsWithNoHazard) {
  size_t count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(kFolder)) {
    if (entry.path().extension() != ".submissions") continue;
    EXPECT_THAT(Replay().run(read_text(entry.path())), testing::IsEmpty()) << entry.path();
    ++count;
  }
  EXPECT_GE(count, 4);
}

TEST(TurnipReplay, AWrongResultIsSeen) {
  std::string recording = read_text(kFolder / "instancing.26.1.submissions");
  recording.insert(recording.find(' ', recording.find("expect ") + 7) + 1, "bad\n#");
  EXPECT_THAT(Replay().run(recording), testing::ElementsAre(testing::HasSubstr("wrong at")));
}

}  // namespace
}  // namespace lockstep::harness::shim
