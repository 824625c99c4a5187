// What a driver needs to launch code from this back end.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "compiler/common/parameters.h"
#include "isa/gcn/launch.h"

namespace lockstep::compiler::gcn {

// The high half of every table's address.
inline constexpr uint32_t kTableAddressHigh = 0xffff8000;

// A set holds the chip's own descriptors where the layout says, 16-byte aligned. A buffer's is raw:
// no stride, and its size in bytes. A texel buffer's has its format and counts texels.
inline constexpr uint32_t kBufferDescriptorBytes = 16;

// Memory that the driver prepares for a launch.
enum class Table : uint8_t {
  kSet0,                // Followed by the other sets.
  kDynamicBuffers = 8,  // A buffer descriptor for each dynamic index.
  kPushConstants,
  // A buffer descriptor for each location, with the attribute's address, stride and element count.
  // One that advances by instance starts at the draw's first instance. It has the attribute's
  // format if buffers support that, and otherwise any.
  kVertexBuffers,
  kParameters,   // A word for each Parameter. Its address is never asked for.
  kScratchRing,  // Only its address is asked for, which may lie anywhere.
};

// What goes in one user SGPR. Descriptors and push constants that fit are passed by value.
struct UserWord {
  enum class Kind : uint8_t { kAddressLow, kAddressHigh, kContents };

  Kind kind = Kind::kContents;
  Table table = Table::kParameters;
  uint32_t offset = 0;  // Of the contents, in bytes.
};

struct Program {
  std::variant<isa::gcn::ComputeState, isa::gcn::VertexState, isa::gcn::FragmentState> state;
  std::vector<UserWord> user_words;  // From s0.
};

}  // namespace lockstep::compiler::gcn
