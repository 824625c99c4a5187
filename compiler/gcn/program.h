// What a driver needs to launch code from this back end.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "compiler/common/supplied.h"
#include "isa/gcn/launch.h"

namespace lockstep::compiler::gcn {

// The high half of every table's address.
inline constexpr uint32_t kTableAddressHigh = 0xffff8000;

// Where code for a chip with NGG expects the attribute ring.
inline constexpr isa::GpuAddress kAttributeRing{uint64_t{1} << 45};

// A set holds the chip's own descriptors where the layout says, 16-byte aligned. A buffer's is raw:
// no stride, and its size in bytes. A texel buffer's has its format and counts texels.
inline constexpr uint32_t kBufferDescriptorBytes = 16;

// Of one invocation of a geometry shader, in each stream.
inline constexpr uint32_t kMaxEmittedWords = 2048;

struct Program {
  std::variant<isa::gcn::ComputeState, isa::gcn::VertexState, isa::gcn::FragmentState> state;
  std::vector<SuppliedWord>
      user_words;  // From s0. Descriptors and push constants that fit come by value.
};

}  // namespace lockstep::compiler::gcn
