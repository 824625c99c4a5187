#pragma once

#include <memory>

#include "emu/lanes/jit/graph.h"

namespace lockstep::emu::lanes::jit {

// One kernel for each graph. They last as long as `memory`.
struct HostCode {
  std::shared_ptr<void> memory;
  std::vector<Kernel> kernels;
};

// For AVX2 or AVX-512, as `width` is 8 or 16. None if the system gives no executable memory.
#ifdef __x86_64__
std::optional<HostCode> emit(std::span<const Graph> graphs, unsigned width);
#else
inline std::optional<HostCode> emit(std::span<const Graph>, unsigned) { return std::nullopt; }
#endif

}  // namespace lockstep::emu::lanes::jit
