#pragma once

#include <functional>
#include <ostream>

#include "harness/events/records.h"

namespace lockstep::harness::stats {

// Launches, one after another, in the JSON trace format that Perfetto opens. A microsecond of the
// viewer's is a cycle. Each is written as it comes, so a long run takes no more memory.
class Timeline {
 public:
  struct Place {
    std::string instruction;
    uint32_t line = 0;
  };

  explicit Timeline(std::ostream& out);

  void add(const std::string& name, const events::ShaderRun& run,
           const std::function<Place(uint32_t offset)>& place_of);
  // Marks the present moment.
  void add_frame(uint64_t number);
  void finish();

 private:
  // `details` is the inside of a JSON object.
  void add_span(uint32_t track, const std::string& name, uint64_t begin, uint64_t end,
                const std::string& details);
  std::ostream& next_event();

  std::ostream& out_;
  size_t events_ = 0;
  size_t wave_spans_ = 0;
  uint32_t tracks_ = 0;
  uint64_t now_ = 0;
};

}  // namespace lockstep::harness::stats
