// One walk in program order, which meets each definition before its uses. Spilling has already
// made the values fit, so there is always room, if not always in one piece. When there is no gap,
// a parallel copy moves other values aside: their live ranges are split, and they keep their names.
// The first predecessor to reach a block decides where its live values lie; the others end with a
// parallel copy that puts them there.
#include "compiler/regalloc/ssa/assign.h"

#include <utility>

#include "compiler/regalloc/ssa/evictor.h"
#include "compiler/regalloc/ssa/register_state.h"

namespace lockstep::compiler::regalloc::ssa {
namespace {

using namespace mir;

struct Insertion {
  BlockId block;
  uint32_t before = 0;
  Instruction copy;
};

class Assigner {
 public:
  Assigner(Program& program, const Target& target, const Liveness& liveness,
           const FileBytes& limits)
      : program_(program),
        target_(target),
        liveness_(liveness),
        state_(program, target),
        evictor_(program, target, liveness.peak.all, limits, state_),
        entries_(liveness.entry_count(), kNowhere),
        has_inherited_(program.blocks.size()),
        inherited_(program.values.size(), kNowhere) {
    for (unsigned file = 0; file < target.files.size(); ++file) {
      const RegisterFile& own = target.files[file];
      if (own.memory || own.rotation == 0) continue;
      state_.file(file).rotation_end = align_up(liveness.peak.all[file], own.rotation) / own.unit;
    }
  }

  std::optional<File> run() {
    for (block_ = BlockId(0); block_.index < program_.blocks.size(); ++block_.index) {
      if (!allocate_block()) return full_file_;
    }
    insert_copies();
    return std::nullopt;
  }

 private:
  bool is_allocated(const Operand& operand) const {
    return operand.is_value() && !target_.files[operand.file].memory;
  }
  bool is_new(const Operand& def) const { return is_allocated(def) && !is_update(def); }

  bool allocate_block() {
    if (!enter_block()) return false;
    const std::vector<Instruction>& instructions = program_[block_].instructions;
    const size_t body = instructions.size() - (program_[block_].has_terminator() ? 1 : 0);
    for (position_ = 0; position_ < body; ++position_) {
      if (!allocate(instructions[position_])) return false;
    }
    return leave_block(body < instructions.size() ? instructions.back() : Instruction());
  }

  bool enter_block() {
    state_.begin_block(block_);
    uint32_t entry = liveness_.first_entry(block_);
    for (const Value value : liveness_.live_in(block_)) {
      if (const uint32_t at = entries_[entry++]; at != kNowhere) state_.claim(value, at);
    }
    // Only a block after an endless loop has no predecessor to say where its values are.
    entry = liveness_.first_entry(block_);
    for (const Value value : liveness_.live_in(block_)) {
      uint32_t& at = entries_[entry++];
      full_file_ = state_.shape(value).file;
      if (at != kNowhere || target_.files[full_file_].memory) continue;
      at = state_.any_gap(value);
      if (at == kNowhere) return false;
      state_.claim(value, at);
    }
    return true;
  }

  template <class Visit>
  void for_each_successor_entry(Visit visit) {
    for (const Graph graph : {kLogical, kPhysical}) {
      for (const BlockId successor : program_[block_].successors[graph]) {
        if (!successor) continue;
        uint32_t entry = liveness_.first_entry(successor);
        for (const Value value : liveness_.live_in(successor)) {
          const RegisterFile& file = target_.files[state_.shape(value).file];
          if (file.graph() == graph && !file.memory) visit(value, entries_[entry]);
          ++entry;
        }
      }
    }
  }

  // A block that only passes the wave on may be reached with no lane, and then a chip need not run
  // it. So it gets no copy: its values lie where its successors already want them.
  void inherit_entries(BlockId id) {
    if (!id || std::exchange(has_inherited_[id.index], 1) != 0) return;
    const Block& block = program_[id];
    if (!block.predecessors[kLogical].empty() || block.instructions.size() != 1 ||
        !block.has_terminator()) {
      return;
    }
    for (const BlockId successor : block.successors[kPhysical]) {
      if (!successor) continue;
      inherit_entries(successor);
      for_each_entry(successor, [&](Value value, uint32_t at) {
        if (liveness_.graph_of(value) == kPhysical) inherited_[value.index] = at;
      });
      for_each_entry(id, [&](Value value, uint32_t& at) {
        if (at == kNowhere) at = inherited_[value.index];
      });
      for (const Value value : liveness_.live_in(successor)) inherited_[value.index] = kNowhere;
    }
  }

  template <class Visit>
  void for_each_entry(BlockId block, Visit visit) {
    uint32_t entry = liveness_.first_entry(block);
    for (const Value value : liveness_.live_in(block)) visit(value, entries_[entry++]);
  }

  bool leave_block(const Instruction& terminator) {
    for (const BlockId successor : program_[block_].successors[kPhysical])
      inherit_entries(successor);
    unsigned misplaced = files_with_misplaced_uses(terminator);
    for_each_successor_entry([&](Value value, uint32_t at) {
      if (at == kNowhere) return;
      requirements_.push_back({value, at});
      if (at != state_.place(value)) misplaced |= 1U << state_.shape(value).file;
    });
    if (misplaced != 0 && !make_room(terminator, misplaced)) return false;
    requirements_.clear();
    locate_uses(terminator);
    for_each_successor_entry([&](Value value, uint32_t& at) { at = state_.place(value); });
    return true;
  }

  bool allocate(const Instruction& instruction) {
    if (instruction.opcode == kUndef && is_dead(instruction)) {
      // An attempt before more was spilled may have given it a register.
      if (is_allocated(instruction.def())) instruction.def().reg = kNoRegister;
      return true;
    }
    if (const unsigned crowded = place_in_gaps(instruction); crowded != 0) {
      if (!make_room(instruction, crowded)) return false;
      locate_uses(instruction);
    }
    commit(instruction);
    return true;
  }

  unsigned files_with_misplaced_uses(const Instruction& instruction) const {
    unsigned files = 0;
    for (const Operand& operand : instruction.all_operands()) {
      const bool is_read = &operand >= instruction.uses().data() || is_update(operand);
      if (operand.has(Operand::kFixed) && is_read && is_allocated(operand) &&
          state_.named_place(operand) != state_.place(operand.value())) {
        files |= 1U << operand.file;
      }
    }
    return files;
  }

  void locate_uses(const Instruction& instruction) const {
    for (Operand& use : instruction.uses()) {
      if (is_allocated(use) && !use.has(Operand::kFixed)) {
        use.reg = state_.first_byte(use.value()) + use.offset;
      }
    }
  }

  // Sets the `reg` of the new definitions, leaving the state as it was. Returns the files in which
  // that takes moving something.
  unsigned place_in_gaps(const Instruction& instruction) {
    unsigned crowded = files_with_misplaced_uses(instruction);
    locate_uses(instruction);
    taken_.clear();
    const auto place_defs = [&](auto selects) {
      for (Operand& def : instruction.defs()) {
        if (is_new(def) && selects(def) && !place_def(instruction, def)) crowded |= 1U << def.file;
      }
    };
    const auto is_early = [](const Operand& def) {
      return def.has(Operand::kEarlyClobber) && !def.has(Operand::kTied);
    };
    const auto is_forced = [&](const Operand& def) {
      return def.has(Operand::kFixed | Operand::kTied) && !is_early(def);
    };
    place_defs(is_early);
    mark_dying_uses(instruction, &UnitSet::erase);
    place_defs(is_forced);
    place_defs([&](const Operand& def) { return !is_early(def) && !is_forced(def); });
    for (const Operand* def : taken_) {
      state_.file(def->file).busy.erase(state_.named_place(*def), state_.shape(def->value()).size);
    }
    mark_dying_uses(instruction, &UnitSet::insert);
    return crowded;
  }

  void mark_dying_uses(const Instruction& instruction, void (UnitSet::*mark)(uint32_t, uint32_t)) {
    for (const Operand& use : instruction.uses()) {
      if (!use.has(Operand::kLast) || !is_allocated(use)) continue;
      (state_.file(use.file).busy.*mark)(state_.place(use.value()), state_.shape(use.value()).size);
    }
  }

  bool place_def(const Instruction& instruction, Operand& def) {
    const Value value = def.value();
    uint32_t at = kNowhere;
    if (def.has(Operand::kTied)) {
      at = state_.place(instruction.use(def.tied_use).value());
      if (def.has(Operand::kFixed) && at != state_.named_place(def)) return false;
    } else {
      at = def.has(Operand::kFixed) ? state_.named_place(def) : state_.choose(instruction, def);
    }
    if (at == kNowhere || !state_.is_free(value, at)) return false;
    def.reg = (at << state_.shape(value).shift) + def.offset;
    state_.file(def.file).busy.insert(at, state_.shape(value).size);
    taken_.push_back(&def);
    return true;
  }

  void commit(const Instruction& instruction) {
    for (const Operand& use : instruction.uses()) {
      if (use.has(Operand::kLast) && is_allocated(use)) state_.release(use.value());
    }
    for (Operand& def : instruction.defs()) {
      if (!is_allocated(def)) continue;
      if (is_update(def)) {
        def.reg = state_.first_byte(def.value()) + def.offset;
      } else {
        state_.claim(def.value(), state_.named_place(def));
      }
    }
    for (const Operand& def : instruction.defs()) {
      if (def.has(Operand::kLast) && is_allocated(def)) state_.release(def.value());
    }
  }

  // Rearranges the files, and records the parallel copy that does so.
  bool make_room(const Instruction& instruction, unsigned files) {
    Evictor::Moves moves;
    for (unsigned file = 0; file < target_.files.size(); ++file) {
      if ((files >> file & 1) == 0) continue;
      full_file_ = file;
      if (!evictor_.make_room(file, instruction, requirements_, moves)) return false;
    }
    if (moves.to.empty()) return true;
    Instruction copy = program_.make(kCopy, moves.to, moves.from);
    copy.line = instruction.line;
    insertions_.push_back({block_, position_, copy});
    return true;
  }

  void insert_copies() {
    std::vector<Instruction> merged;
    for (auto next = insertions_.begin(); next != insertions_.end();) {
      const BlockId block = next->block;
      std::vector<Instruction>& old = program_[block].instructions;
      merged.clear();
      uint32_t done = 0;
      for (; next != insertions_.end() && next->block == block; ++next) {
        merged.insert(merged.end(), old.begin() + done, old.begin() + next->before);
        merged.push_back(next->copy);
        done = next->before;
      }
      merged.insert(merged.end(), old.begin() + done, old.end());
      old.swap(merged);
    }
  }

  Program& program_;
  const Target& target_;
  const Liveness& liveness_;
  RegisterState state_;
  Evictor evictor_;
  std::vector<uint32_t> entries_;       // Where each block's live-in values lie.
  std::vector<uint8_t> has_inherited_;  // By block.
  std::vector<uint32_t> inherited_;     // By value, while one block inherits.
  std::vector<Insertion> insertions_;
  BlockId block_;
  uint32_t position_ = 0;
  File full_file_ = 0;

  // For the instruction at hand.
  std::vector<const Operand*> taken_;
  std::vector<Evictor::Requirement> requirements_;
};

}  // namespace

std::optional<File> assign(Program& program, const Target& target, const Liveness& liveness,
                           const FileBytes& limits) {
  return Assigner(program, target, liveness, limits).run();
}

}  // namespace lockstep::compiler::regalloc::ssa
