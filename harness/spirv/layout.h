// Where the parts of a type lie in memory.
#pragma once

#include <functional>

#include "harness/spirv/module.h"

namespace lockstep::harness::spirv {

enum class Packing : uint8_t {
  kExplicit,  // In bytes, as the decorations say.
  kWords,     // In bytes, with a word or two for each scalar and no padding.
  kScalars,   // Each scalar counts as one.
};

// A type, with what the structure around it says about its layout.
struct Layout {
  uint32_t type = 0;
  Packing packing = Packing::kExplicit;
  uint32_t matrix_stride = 0;
  bool row_major = false;
};

struct Part {
  Layout layout;
  uint32_t distance = 0;  // A member's offset, or the stride of the elements.
};

Part element_of(const Module& module, const Layout& whole);
Part member_of(const Module& module, const Layout& whole, uint32_t index);

uint32_t size_of_scalar(const Type& type, Packing packing);
// From its start to the end of its last scalar. A runtime array has no elements.
uint64_t size_of(const Module& module, const Layout& layout);

// In the order of a value's scalars. Pointers and images are visited once each.
void for_each_scalar(const Module& module, const Layout& layout, uint32_t offset,
                     const std::function<void(uint32_t offset, const Type&)>& visit);

}  // namespace lockstep::harness::spirv
