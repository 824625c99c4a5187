// The referee's runs of one test. Each is made when it is first needed, and then kept.
#pragma once

#include <chrono>
#include <deque>
#include <map>

#include "harness/runner/device.h"
#include "harness/runner/execute.h"

namespace lockstep::harness::judge {

struct Options {
  // The least that the references have. These defaults are the least that Vulkan allows.
  uint32_t subpixel_bits = 4;
  uint32_t subtexel_bits = 4;
  uint32_t threads = 0;
  uint64_t instruction_limit = 0;
  bool is_disabled = false;  // The referee has crashed or hung on this test.
  double seconds = 30;       // No further run starts once they have taken so long.
};

// Which of Vulkan's freedoms a run takes.
enum class Variation : uint8_t {
  kUndefined,  // Other values for what is undefined.
  kRounding,   // Those, and other errors in the shaders' arithmetic.
  kAll,        // Those, and the freedoms of the fixed-function hardware.
  kOrder,
  kSkewedCounters,
  kSubgroupSize,  // Five sizes, of which the last is smaller than any that Lockstep has.
};

struct Run {
  bool has(std::string_view rule) const;

  runner::Execution execution;
  std::vector<runner::Finding> remarks;
  uint64_t instructions = 0;  // Of its longest launch.
  uint32_t subgroup_size = 0;
};

class Runs {
 public:
  static constexpr size_t kSubgroupSizes = 5;

  Runs(const script::Test& test, runner::Devices& devices, const Options& options)
      : test_(test), devices_(devices), options_(options) {}

  // It takes no freedom, and checks for undefined behaviour.
  const Run& exact();
  bool is_possible() { return exact().execution.outcome == runner::Execution::Outcome::kRan; }
  // Null once time or memory has run out. A run that did not end has no contents.
  const Run* get(Variation variation, size_t index);
  bool is_cut_short() const { return is_cut_short_; }
  // One that only counts the values from one line as undefined.
  Run undefined_from(uint32_t line, uint32_t seed);

  // Whether the test uses the rasterizer or the sampler, which the referee shares with the targets.
  bool uses_fixed_function() const;

 private:
  Run execute(protocol::RefereeOptions referee, runner::Device& device);

  const script::Test& test_;
  runner::Devices& devices_;
  Options options_;
  runner::Device* device_ = nullptr;
  std::chrono::duration<double> spent_{};
  bool is_cut_short_ = false;
  std::optional<Run> exact_;
  std::map<Variation, std::deque<Run>> runs_;
  uint64_t bytes_ = 0;
};

}  // namespace lockstep::harness::judge
