// A valid SPIR-V module, as the referee and the judge read it. They check the compiler, so this
// shares nothing with the compiler's own reader.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/spirv.hpp11>

#include "isa/common/target.h"

namespace lockstep::harness::spirv {

struct Instruction {
  spv::Op op = spv::Op::OpNop;
  uint32_t type = 0;
  uint32_t id = 0;
  std::span<const uint32_t> operands;  // Those after the result.
  uint32_t line = 0;                   // In the main source file. Zero if it is not known.

  // Throws if there is no such operand.
  uint32_t operator[](size_t index) const;
  // The operands without the literals that end them. Some instructions have literals among these.
  std::span<const uint32_t> ids() const;
};

struct Type {
  spv::Op op = spv::Op::OpTypeVoid;
  uint8_t bits = 0;  // Of a scalar. A boolean has one.
  bool is_signed = false;
  uint32_t element = 0;  // Also what a pointer points to, and the image of a sampled image.
  uint32_t count = 0;    // Zero for a runtime array.
  std::vector<uint32_t> members;
  spv::StorageClass storage = spv::StorageClass::Function;
  // How many scalars a value has, laid end to end.
  uint32_t scalars = 0;

  spv::Dim dim = spv::Dim::Dim2D;
  bool arrayed = false;
  bool is_storage_image = false;

  bool is_float() const { return op == spv::Op::OpTypeFloat; }
  bool is_array() const { return op == spv::Op::OpTypeArray || op == spv::Op::OpTypeRuntimeArray; }
  bool has_elements() const {
    return is_array() || op == spv::Op::OpTypeVector || op == spv::Op::OpTypeMatrix;
  }
  bool is_address() const {
    return op == spv::Op::OpTypePointer && storage == spv::StorageClass::PhysicalStorageBuffer;
  }
};

// A pointer that is no address counts as three scalars: a variable, a descriptor and an offset. An
// image or a sampler counts as the first two.
inline constexpr uint32_t kPointerScalars = 3;
inline constexpr uint32_t kHandleScalars = 2;

struct Block {
  uint32_t label = 0;
  std::vector<Instruction> instructions;
};

struct Function {
  std::vector<Instruction> parameters;
  std::vector<Block> blocks;
};

struct Variable {
  uint32_t id = 0;
  uint32_t pointee = 0;
  spv::StorageClass storage = spv::StorageClass::Private;
  uint32_t initializer = 0;
};

using Specializations = std::map<uint32_t, uint64_t>;  // Bits by constant id.

spv::ExecutionModel model_of(isa::Stage stage);

class Module {
 public:
  static constexpr uint32_t kWhole = ~uint32_t{0};  // In place of a member's index.

  // Throws an Error if the words are no module, or it has no such entry point.
  Module(std::vector<uint32_t> words, spv::ExecutionModel model, const std::string& entry_point,
         const Specializations& specializations);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  const Type& type(uint32_t id) const;
  // The scalar type of a scalar, a vector or a matrix.
  const Type& scalar_type(uint32_t id) const;
  // The type of a member or an element, and the place of its first scalar.
  std::pair<uint32_t, uint32_t> part(uint32_t type, uint32_t index) const;
  // Of any instruction outside the functions.
  uint32_t type_of(uint32_t id) const { return global_types_.at(id); }

  // The bits of each scalar, or null if `id` is no constant.
  const std::vector<uint64_t>* constant(uint32_t id) const;
  uint32_t constant_word(uint32_t id) const;
  bool is_undefined(uint32_t id) const { return global_types_.contains(id) && undefined_.at(id); }

  // A decoration's first operand, or 0 if it has none.
  std::optional<uint32_t> decoration(uint32_t id, spv::Decoration which,
                                     uint32_t member = kWhole) const;
  bool has(uint32_t id, spv::Decoration which, uint32_t member = kWhole) const {
    return decoration(id, which, member).has_value();
  }
  // Empty if the module gives none.
  std::string name(uint32_t id, uint32_t member = kWhole) const;

  const Function& function(uint32_t id) const;
  uint32_t entry_function() const { return entry_function_; }
  // The operands of each execution mode of this kind.
  std::vector<std::span<const uint32_t>> modes(spv::ExecutionMode mode) const;
  std::array<uint32_t, 3> workgroup_size() const;
  bool is_glsl_set(uint32_t id) const { return id == glsl_set_; }
  bool uses_vulkan_memory_model() const { return vulkan_memory_model_; }

  // Of the entry point and all that it calls.
  const std::vector<const Instruction*>& reachable() const { return reachable_; }
  const std::vector<Variable>& used_variables() const { return used_variables_; }

 private:
  friend class Parser;

  using Target = std::pair<uint32_t, uint32_t>;  // An id, and a member or kWhole.

  void find_reachable();

  std::vector<uint32_t> words_;
  std::unordered_map<uint32_t, Type> types_;
  std::unordered_map<uint32_t, uint32_t> global_types_;
  std::unordered_map<uint32_t, std::vector<uint64_t>> constants_;
  std::vector<bool> undefined_;
  std::multimap<Target, std::pair<spv::Decoration, uint32_t>> decorations_;
  std::map<Target, std::string> names_;
  std::unordered_map<uint32_t, Function> functions_;
  std::vector<Variable> variables_;
  std::vector<std::span<const uint32_t>> modes_;  // Each starts with its kind.
  uint32_t entry_function_ = 0;
  std::span<const uint32_t> interface_;
  uint32_t glsl_set_ = 0;
  uint32_t workgroup_size_ = 0;
  bool vulkan_memory_model_ = false;

  std::vector<const Instruction*> reachable_;
  std::vector<Variable> used_variables_;
};

}  // namespace lockstep::harness::spirv
