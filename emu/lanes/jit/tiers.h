#pragma once

#include <atomic>
#include <mutex>

#include "emu/lanes/run/program.h"

namespace lockstep::emu::lanes::jit {

// A block starts on the kernels, one call for each step. Once it has run often enough, each run of
// its arithmetic is compiled to one kernel that keeps its values in the host's registers.
class Tiers {
 public:
  explicit Tiers(const Program& program) : program_(program), blocks_(program.blocks.size()) {}

  std::span<const Step> steps(uint32_t block, uint32_t runs_before_compiling) {
    const Step* const compiled = blocks_[block].first.load(std::memory_order_acquire);
    return compiled != nullptr ? std::span(compiled, blocks_[block].count)
                               : warm(block, runs_before_compiling);
  }

 private:
  struct Tier {
    std::atomic<const Step*> first = nullptr;
    uint32_t count = 0;
    std::atomic<uint32_t> runs = 0;
  };
  struct Compiled {
    std::vector<Step> steps;
    std::shared_ptr<void> memory;
  };

  std::span<const Step> warm(uint32_t block, uint32_t runs_before_compiling);
  std::optional<Compiled> compile(const Block& block) const;

  const Program& program_;
  std::vector<Tier> blocks_;
  std::mutex mutex_;
  std::vector<Compiled> compiled_;
};

}  // namespace lockstep::emu::lanes::jit
