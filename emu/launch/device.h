#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "emu/core/memory.h"
#include "emu/core/observer.h"

namespace lockstep::emu {

namespace lanes {
class AccessListener;
}

struct Options {
  unsigned threads = 0;  // 0 is one for each core. Results do not depend on it.
  // A wave that runs more instructions than this is reported as one that does not end.
  uint64_t max_wave_instructions = uint64_t{1} << 25;
  // Rules that only warn.
  std::vector<std::string> allowed_rules;
  // The program has enabled robust access, so reaching past a buffer, or an image, is no finding.
  bool robust_buffers = false;
  bool robust_images = false;
  // Runs one wave at a time and tracks hazards even in code that is proved clean. Tests hold the
  // fast paths to this one.
  bool plain = false;
  // After so many runs, a block's arithmetic is compiled to host code. Results do not depend on it.
  uint32_t runs_before_compiling = 200;

  // Counts cycles.
  bool timing = false;

  struct Traced {
    isa::Stage stage = isa::Stage::kCompute;
    std::array<uint32_t, 3> id{};  // As in Invocation.
  };
  std::optional<Traced> trace;
  // A byte whose last writer is wanted: in a buffer, a storage image or a colour attachment.
  std::optional<isa::GpuAddress> watch;
};

// Keeps the whole process to "avx512", "avx2" or "portable" code, for measuring and testing. Call
// it before any shader runs. Throws an error for another name.
void limit_host_vectors(std::string_view name);

// What a dispatch or a draw runs on.
struct Device {
  const Memory& memory;
  Observer& observer;
  const Options& options;
  // If given, it is called once for each thread of each stage, before the threads start. The caller
  // owns the listeners, and may merge what they recorded once the dispatch or draw has returned.
  std::function<lanes::AccessListener&(isa::Stage stage)> add_listener = {};
};

enum class Outcome : uint8_t {
  kDone,
  kHazard,  // It ran to its end, but broke a rule: the chip might have given another result.
  kLost,    // It stopped at a fault or a hang.
};

}  // namespace lockstep::emu
