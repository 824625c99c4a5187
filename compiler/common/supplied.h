// The words that the driver puts in a stage's registers or constant file before each launch. Every
// back end lists them alike, and one piece of the driver fills them in.
#pragma once

#include <compare>
#include <cstdint>

#include "compiler/common/parameters.h"

namespace lockstep::compiler {

// Memory that the driver prepares for a launch.
enum class Table : uint8_t {
  kSet0,                // Followed by the other sets.
  kDynamicBuffers = 8,  // A buffer descriptor for each dynamic index.
  kPushConstants,
  // GCN's: a buffer descriptor for each location, with the attribute's address, stride and element
  // count. One that advances by instance starts at the draw's first instance. It has the
  // attribute's format if buffers support that, and otherwise any.
  kVertexBuffers,
  kParameters,   // A word for each Parameter. It has no address.
  kScratchRing,  // GCN's. It has only an address, which may lie anywhere.
};

struct SuppliedWord {
  enum class Kind : uint8_t {
    kLiteral,      // `value` itself.
    kAddressLow,   // Of `table`, or 0 if that is not bound.
    kAddressHigh,  // Likewise.
    kContents,     // At byte `value` of `table`.
    kUniform,      // At byte `value` of a uniform buffer, or 0 past its end.
  };

  static constexpr SuppliedWord parameter(uint32_t index) {
    return {Kind::kContents, Table::kParameters, 4 * index};
  }

  Kind kind = Kind::kLiteral;
  Table table = Table::kSet0;
  uint32_t value = 0;
  uint32_t descriptor = 0;  // The byte of `table` at which the uniform buffer is described.

  auto operator<=>(const SuppliedWord&) const = default;
};

}  // namespace lockstep::compiler
