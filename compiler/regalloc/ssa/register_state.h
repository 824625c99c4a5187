// Where each value lies at one point of the SSA allocator's walk, and where a new one should go.
// Places and sizes are in the units of the value's file.
#pragma once

#include "compiler/regalloc/ssa/merge_sets.h"
#include "compiler/regalloc/unit_set.h"

namespace lockstep::compiler::regalloc::ssa {

class RegisterState {
 public:
  struct Shape {
    uint16_t size = 0;
    uint16_t align = 0;
    uint16_t end = 0;  // Of the units that it can reach.
    mir::File file = 0;
    uint8_t shift = 0;  // From units to bytes.
  };

  struct FileState {
    uint32_t limit = 0;         // Grows only when eviction finds no room.
    uint32_t rotation_end = 0;  // Round-robin choice stays below this.
    uint32_t cursor = 0;
    UnitSet busy;
    UnitSet reserved;                // For merge sets. Other values avoid them if they can.
    std::vector<mir::Value> owners;  // At the first unit of each value.
  };

  RegisterState(const mir::Program& program, const mir::Target& target);

  FileState& file(mir::File file) { return files_[file]; }
  const Shape& shape(mir::Value value) const { return values_[value.index].shape; }
  uint32_t place(mir::Value value) const { return values_[value.index].place; }
  uint32_t first_byte(mir::Value value) const { return place(value) << shape(value).shift; }
  // Where an operand's `reg` says that its value lies.
  uint32_t named_place(const mir::Operand& operand) const {
    return (operand.reg - operand.offset) >> shape(operand.value()).shift;
  }
  bool is_free(mir::Value value, uint32_t at) const {
    return !files_[shape(value).file].busy.has_any(at, shape(value).size);
  }

  void begin_block(mir::BlockId block);
  void claim(mir::Value value, uint32_t at);
  void release(mir::Value value);
  // Free units for a definition of `instruction`, or kNowhere.
  uint32_t choose(const mir::Instruction& instruction, const mir::Operand& def);
  uint32_t any_gap(mir::Value value) const;

 private:
  struct ValueState {
    Shape shape;
    uint32_t place = kNowhere;
    // Of a merge set's root:
    uint32_t base = kNowhere;  // Where the set is wanted.
    bool base_is_fixed = false;
    mir::BlockId last_rewrite;  // The last block that defines a member for the second time.
  };

  void survey(const mir::Instruction& instruction, mir::BlockId block,
              std::vector<uint8_t>& defined);
  bool fits(mir::Value value, uint32_t at, bool beyond_limit = false) const;
  uint32_t wanted_by_set(mir::Value value) const;
  uint32_t beside_source(const mir::Instruction& instruction, const mir::Operand& def) const;
  uint32_t least_crowded_base(mir::Value value) const;
  uint32_t reserve_set(mir::Value value);
  uint32_t unreserved_gap(const Shape& shape);

  const mir::Program& program_;
  const mir::Target& target_;
  const MergeSets sets_;
  std::vector<ValueState> values_;
  std::vector<FileState> files_;
  mir::BlockId block_;
};

}  // namespace lockstep::compiler::regalloc::ssa
