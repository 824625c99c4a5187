// Variables, and the access chains into them, each index held to its bounds.
#pragma once

#include "harness/referee/translate/handles.h"
#include "harness/referee/translate/variables.h"

namespace lockstep::harness::referee {

// Where a module's workgroup variables lie.
struct SharedLayout {
  explicit SharedLayout(const spirv::Module& module);

  spirv::Packing packing = spirv::Packing::kWords;
  std::unordered_map<uint32_t, uint32_t> offsets;  // By variable.
  uint32_t bytes = 0;
};

class Pointers {
 public:
  Pointers(Emitter& e, const spirv::Module& module, const SharedLayout& shared, Handles& handles)
      : e_(e), module_(module), shared_(shared), handles_(handles) {}

  Item to_private(uint32_t type, Variable& variable);
  // A variable in shared memory, the push constants or a descriptor.
  Item to_memory(const spirv::Variable& variable);
  // Gives a pointer that was computed the layout of its storage class.
  void describe(Item& pointer) const;

  // With `element`, the base is first stepped by that many of what it points to.
  Item chain(Item base, uint32_t type, const Scalar* element, std::span<const Scalar> indices);
  // Folds an address's offset into it, so that it can be kept as a value.
  Scalars settle(const Item& item);
  Scalar array_length(const Item& block, uint32_t member);
  // In elements.
  Scalar difference(const Item& one, const Item& other, unsigned bits);

  // Reports an index that is not below `count`, and returns the mark of what is reached through it.
  Value check_index(const Scalar& index, Emitter::Operand count, const std::string& name,
                    bool is_covered = false);

 private:
  uint32_t stride_of(const Item& pointer) const;
  void advance(Item& pointer, const Scalar& element);
  void index_descriptors(Item& pointer, const Scalar& index);
  void index_elements(Item& pointer, const Scalar& index, spv::StorageClass storage);

  Emitter& e_;
  const spirv::Module& module_;
  const SharedLayout& shared_;
  Handles& handles_;
};

// The scalar that has a pointer's offset.
Scalar& position_of(Item& pointer);
// An index of any width as a word. A negative one is very large.
Scalar to_index(Emitter& e, const Scalar& index);

}  // namespace lockstep::harness::referee
