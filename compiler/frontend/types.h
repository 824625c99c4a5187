// SPIR-V types, with where their parts lie: among a value's scalars, and in memory.
#pragma once

#include "compiler/frontend/module.h"

namespace lockstep::compiler::frontend {

struct Type;

struct StructMember {
  const Type* type = nullptr;
  uint32_t first_scalar = 0;
  uint32_t natural_offset = 0;
  // From decorations.
  uint32_t offset = 0;
  uint32_t matrix_stride = 0;
  bool row_major = false;
  uint8_t access = 0;
};

struct Type {
  enum class Kind : uint8_t {
    kVoid,
    kBool,
    kInt,
    kFloat,
    kPointer,
    kVector,
    kMatrix,
    kArray,
    kStruct,
    kImage,
    kSampler,
    kSampledImage,
  };

  // Counts and sizes saturate here, and runtime arrays have it. No value or variable is so large.
  static constexpr uint32_t kHuge = 1U << 30;

  Kind kind = Kind::kVoid;
  uint8_t bits = 0;  // Of a scalar, or the scalars of a vector or matrix. A pointer is one scalar.
  uint8_t depth = 0;
  bool is_signed = false;
  bool has_array = false;
  SpirvId id = 0;
  uint32_t length = 0;  // Components, columns, elements or members. 0 for a runtime array.
  uint32_t scalars = 0;
  // The layout of private and shared memory, which the module leaves to us.
  uint32_t natural_size = 0;
  uint32_t natural_alignment = 1;
  uint32_t array_stride = 0;
  const Type* element = nullptr;  // A sampled image's is its image, and an image's its texel.
  const StructMember* members = nullptr;

  bool is_scalar() const { return kind >= Kind::kBool && kind <= Kind::kPointer; }
  bool is_sequence() const { return kind >= Kind::kVector && kind <= Kind::kArray; }
  bool is_opaque() const { return kind >= Kind::kImage; }

  // What is left without vectors, matrices and arrays.
  const Type& innermost() const { return is_sequence() ? element->innermost() : *this; }
  const Type& without_arrays() const {
    return kind == Kind::kArray ? element->without_arrays() : *this;
  }

  const StructMember& member(uint64_t index) const {
    if (kind != Kind::kStruct || index >= length) invalid("type %{} has no member {}", id, index);
    return members[index];
  }
};

// Calls `visit` with the type of each scalar, in order.
template <class Visit>
void for_each_scalar(const Type& type, Visit&& visit) {
  if (type.scalars == 0) return;
  if (type.is_scalar()) return visit(type);
  if (type.is_opaque())
    refuse(
        "an image or sampler inside a value or a variable: legalize HLSL with spirv-opt "
        "--legalize-hlsl");
  for (uint32_t i = 0; i < type.length; ++i) {
    for_each_scalar(type.kind == Type::Kind::kStruct ? *type.members[i].type : *type.element,
                    visit);
  }
}

}  // namespace lockstep::compiler::frontend
