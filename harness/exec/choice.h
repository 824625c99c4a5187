// Which of a program's launches are captured, and which are compared.
#pragma once

#include <memory>

#include "harness/exec/settings.h"

namespace re2 {
class RE2;
}

namespace lockstep::harness::exec {

// Each number counts from 1.
struct Launch {
  size_t pipeline = 0;  // In the order of first launches, from 0.
  std::string name;     // The pipeline's.
  uint64_t number = 0;  // Among all the program's.
  uint64_t turn = 0;    // Among its pipeline's.
  uint64_t frame = 0;
  bool is_captured = false;
  bool is_compared = false;

  std::string text() const;
};

class Choice {
 public:
  // Throws if an option cannot be read, or has nothing to choose for.
  explicit Choice(const Settings& settings);

  // Sets its two flags. Launches must come in order.
  void choose(Launch& launch);

 private:
  struct Span {
    uint64_t first = 1;
    uint64_t last = UINT64_MAX;

    bool holds(uint64_t number) const { return number >= first && number <= last; }
  };

  static Span parse_span(const std::string& text, const char* option);

  std::shared_ptr<re2::RE2> pipelines_;
  Span frames_;
  Span launches_;
  uint64_t most_captured_ = 0;  // Of each pipeline.
  uint64_t most_compared_ = 0;
  std::vector<uint64_t> matches_;  // By pipeline.
};

}  // namespace lockstep::harness::exec
