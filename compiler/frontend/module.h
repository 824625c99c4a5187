// An indexed view of a SPIR-V module. Every access is checked, so a malformed module throws.
#pragma once

#define SPV_ENABLE_UTILITY_CODE
#include <cstdint>
#include <optional>
#include <span>
#include <spirv/unified1/spirv.hpp11>
#include <string>
#include <string_view>
#include <vector>

#include "isa/common/target.h"
#include "support/error.h"

namespace lockstep::compiler::frontend {

using spv::Op;
using SpirvId = uint32_t;

// Throws for a valid module that needs what the text names.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> feature, Args&&... args) {
  unsupported("Lockstep does not support {}", fmt::format(feature, std::forward<Args>(args)...));
}

std::string name(Op op);
std::string name(spv::Capability capability);
std::string name(spv::BuiltIn built_in);
std::string name(spv::ExecutionModel model);
std::string name(spv::StorageClass storage);

std::optional<isa::Stage> stage_of(spv::ExecutionModel model);

class Instruction {
 public:
  explicit Instruction(const uint32_t* words) : words_(words) {}

  Op op() const { return static_cast<Op>(words_[0] & spv::OpCodeMask); }
  uint32_t size() const { return words_[0] >> spv::WordCountShift; }

  // Words count from the opcode's, as in the specification's tables.
  uint32_t operator[](uint32_t index) const {
    if (index >= size()) too_short();
    return words_[index];
  }
  template <class Enum>
  Enum as(uint32_t index) const {
    // The enumerations have no negative values.
    return static_cast<Enum>((*this)[index] & 0x7fffffff);
  }
  std::span<const uint32_t> from(uint32_t index) const {
    if (index > size()) too_short();
    return {words_ + index, words_ + size()};
  }
  std::span<const uint32_t> words(uint32_t index, uint32_t count) const {
    if (index + count > size()) too_short();
    return {words_ + index, count};
  }
  std::string_view string(uint32_t index) const;

  // Safe within a function, which is known to close with OpFunctionEnd.
  Instruction next() const { return Instruction(words_ + size()); }

 private:
  [[noreturn]] void too_short() const;

  const uint32_t* words_;
};

struct EntryPoint {
  spv::ExecutionModel model;
  SpirvId function;
  std::string_view name;
  std::span<const SpirvId> interface;
};

class Module {
 public:
  static constexpr uint32_t kMaxIds = 0x3fffff;  // SPIR-V's own limit.
  static constexpr uint32_t kNoMember = ~uint32_t{0};

  // The words must outlive the module.
  explicit Module(std::span<const uint32_t> words);

  unsigned minor_version() const { return (words_[1] >> 8) & 0xff; }
  uint32_t block_count() const { return block_count_; }
  uint32_t id_bound() const { return static_cast<uint32_t>(ids_.size()); }

  const std::vector<spv::Capability>& capabilities() const { return capabilities_; }
  const std::vector<std::string_view>& extensions() const { return extensions_; }
  const std::vector<EntryPoint>& entry_points() const { return entry_points_; }
  const std::vector<Instruction>& execution_modes() const { return execution_modes_; }
  const std::vector<Instruction>& functions() const { return functions_; }
  // Types, constants and variables, in order.
  const std::vector<Instruction>& globals() const { return globals_; }

  // An empty name stands for the stage's first entry point.
  const EntryPoint& entry_point(isa::Stage stage, std::string_view name) const;

  Instruction definition(SpirvId id) const;
  Instruction definition(SpirvId id, Op op) const;

  // The decoration's first operand, or 0 if it has none.
  std::optional<uint32_t> decoration(SpirvId id, spv::Decoration kind,
                                     uint32_t member = kNoMember) const {
    if (id >= ids_.size() || ids_[id].first_note == kNoNote) return std::nullopt;
    return find_note(id, member, static_cast<uint32_t>(kind));
  }
  std::string_view debug_name(SpirvId id, uint32_t member = kNoMember) const;

 private:
  static constexpr uint32_t kNoNote = ~uint32_t{0};

  struct IdInfo {
    uint32_t offset = 0;
    uint32_t first_note = kNoNote;
  };

  // A decoration.
  struct Note {
    SpirvId id;
    uint32_t member;
    uint32_t kind;
    uint32_t value;
  };

  struct Name {
    SpirvId id;
    uint32_t member;
    Instruction instruction;
  };

  void read_header();
  void define(Instruction instruction, uint32_t offset);
  void read_global(Instruction instruction);
  void apply_decoration_groups();
  void index_notes();
  std::optional<uint32_t> find_note(SpirvId id, uint32_t member, uint32_t kind) const;

  std::span<const uint32_t> words_;
  uint32_t block_count_ = 0;
  std::vector<IdInfo> ids_;
  std::vector<Note> notes_;  // Sorted.
  mutable std::vector<Name> names_;
  mutable bool names_sorted_ = false;  // Only reflection asks for them.
  std::vector<spv::Capability> capabilities_;
  std::vector<std::string_view> extensions_;
  std::vector<EntryPoint> entry_points_;
  std::vector<Instruction> execution_modes_;
  std::vector<Instruction> functions_;
  std::vector<Instruction> globals_;
  std::vector<Instruction> group_decorations_;
};

}  // namespace lockstep::compiler::frontend
