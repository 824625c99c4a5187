// What a compiled Gen stage asks of the driver.
//
// The surface, bindless surface and dynamic state bases are all one address, the heap's, and the
// descriptor sets lie in that heap. A descriptor is a RENDER_SURFACE_STATE at a multiple of 64
// bytes, a SAMPLER_STATE at a multiple of 32, or the first followed by the second.
//
// Typed reads cannot convert normalized or packed formats. So a storage image or storage texel
// buffer has a second surface state, where a sampler's would be: its integer view, which has the
// same channels as integers, or a packed texel as one dword.
#pragma once

#include <variant>
#include <vector>

#include "compiler/common/supplied.h"
#include "isa/common/format.h"
#include "isa/gen/launch.h"

namespace lockstep::compiler::gen {

// The API's subgroup size. Only compute shaders that can tell are sure to run that wide.
inline constexpr unsigned kSubgroupSize = 32;

constexpr bool is_packed(const isa::Format& format) { return format.channels[0].bits % 8 != 0; }

// One descriptor of the pipeline's layout, whether dynamic or not.
struct Resource {
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t element = 0;

  bool operator==(const Resource&) const = default;
};

// An entry of the binding table.
struct Surface {
  enum class Kind : uint8_t {
    kRenderTarget,   // The colour attachment with the entry's number.
    kDescriptor,     // That of `resource`. For an inline block, a buffer over its bytes.
    kIntegerView,    // That of `resource`.
    kPushConstants,  // A buffer that holds them.
  };

  Kind kind = Kind::kDescriptor;
  Resource resource;

  bool operator==(const Surface&) const = default;
};

// A dword for each channel of a compute thread, whose invocations go by their local index.
enum class ThreadVector : uint8_t { kLocalIdX, kLocalIdY, kLocalIdZ, kLocalIndex };

struct Program {
  std::variant<isa::gen::ComputeState, isa::gen::VertexState, isa::gen::FragmentState> state;
  std::vector<SuppliedWord> pushed;      // Whole registers. In compute, the cross-thread ones.
  std::vector<ThreadVector> per_thread;  // Each fills simd / 8 of a thread's own registers.
  std::vector<Surface> surfaces;
  std::vector<Resource> samplers;  // The sampler table, of at most 16.
};

}  // namespace lockstep::compiler::gen
