#pragma once

#include <map>

#include "emu/timing/timing.h"
#include "harness/stats/timeline.h"

namespace lockstep::harness::stats {

// Where one shader's cycles went, over all its launches.
class ShaderProfile {
 public:
  // Either part may be empty.
  struct Source {
    std::string file;
    std::string text;
    uint32_t first_line = 1;
  };

  ShaderProfile(std::string name, isa::Target target, events::CompiledShader compiled,
                Source source);

  void add(const events::ShaderRun& run, Timeline& timeline);

  const events::CompiledShader& compiled() const { return compiled_; }
  uint64_t launches() const { return launches_; }
  // Its totals, with `remark` among them; then its source and its assembly.
  std::string text(const std::string& remark = "") const;

 private:
  using Totals = std::map<std::string, uint64_t>;

  // Of an instruction, or of all those of a source line.
  struct Cost {
    uint64_t executions = 0;
    emu::timing::Stalls stalls{};
    uint16_t live = 0;

    void add(const Cost& other);
    std::string columns() const;
  };
  using Costs = std::map<uint32_t, Cost>;

  uint32_t line_at(uint32_t offset) const;
  std::string source_listing(const Costs& by_offset) const;

  std::string name_;
  isa::Target target_;
  events::CompiledShader compiled_;
  Source source_;
  isa::Listing listing_;
  Costs costs_;  // By offset.
  uint64_t launches_ = 0;
  Totals counts_;
  Totals busy_;
  Totals stalls_;
  Totals cycles_by_limit_;
};

}  // namespace lockstep::harness::stats
