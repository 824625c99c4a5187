// What a SPIR-V id stands for while its shader is translated.
#pragma once

#include "harness/referee/emitter.h"
#include "harness/spirv/layout.h"

namespace lockstep::harness::referee {

struct Variable;

// The scalars of a pointer that is no address. An image or a sampler has the first two. An address
// has one scalar, and after an access chain a second with the offset from it.
enum PointerScalar : unsigned { kResource, kElement, kPosition };

struct Item {
  uint32_t type = 0;
  Scalars parts;
  bool is_non_uniform = false;

  // Of a pointer, and of an image that was loaded through one.
  spirv::Layout layout;
  Variable* variable = nullptr;  // If it is private to the invocation.
  bool is_descriptor_array = false;
  bool is_uniform_block = false;
  bool is_coherent = false;
  std::string name;

  // As a message calls it.
  std::string quoted_name() const { return name.empty() ? "a variable" : "'" + name + "'"; }
};

// One zero for each scalar of the type.
Scalars zeros_of(Emitter& e, const spirv::Module& module, uint32_t type);

}  // namespace lockstep::harness::referee
