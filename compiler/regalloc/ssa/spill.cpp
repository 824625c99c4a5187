// Spilling by next use. The walk keeps the set of values in registers, and when that grows too
// large drops the one that is read last. Dropping costs no code: a value that is ever reloaded is
// stored after each instruction that writes it, under the same lanes, so its slot is always
// current. A reload defines the same value again, and liveness then finds the gap.
#include "compiler/regalloc/ssa/spill.h"

#include <algorithm>

#include "compiler/regalloc/passes.h"
#include "compiler/regalloc/ssa/next_use.h"

namespace lockstep::compiler::regalloc::ssa {
namespace {

using namespace mir;

constexpr uint32_t kAbsent = ~uint32_t{0};
constexpr uint64_t kUnknown = ~uint64_t{0};
// Computing a value again is about this many times cheaper than reloading it.
constexpr uint64_t kRematAdvantage = 4;

struct Size {
  uint32_t all = 0;
  uint32_t narrow = 0;

  void operator+=(Size other) {
    all += other.all;
    narrow += other.narrow;
  }
  void operator-=(Size other) {
    all -= other.all;
    narrow -= other.narrow;
  }
};

// Whether an instruction may be repeated in place of a reload, if it is its value's only writer.
bool can_rematerialize(const Program& program, const Target& target, const Instruction& remat) {
  if (!remat.has(Instruction::kRemat)) return false;
  // Otherwise it would fill only the active lanes of a value that the others go on to read.
  const ValueClass& type = program[remat.def().value()].type;
  return remat.is_pseudo() || type.layout == Layout::kUniform ||
         target.files[type.file].divided_by_lane;
}

class Spiller {
 public:
  Spiller(Program& program, const Target& target, const Liveness& liveness,
          const SpillRequest& request)
      : program_(program),
        target_(target),
        liveness_(liveness),
        request_(request),
        file_(target.files[request.file]),
        next_uses_(program, request.file),
        states_(program.values.size()),
        exits_(program.blocks.size()),
        loop_entries_(program.blocks.size()) {}

  void run() {
    find_remats();
    find_loop_peaks();
    for (block_ = BlockId(0); block_.index < program_.blocks.size(); ++block_.index) walk_block();
    for (Block& block : program_.blocks) insert_stores(block);
  }

 private:
  struct State {
    uint32_t index = kAbsent;  // In resident_.
    uint32_t pinned_at = kAbsent;
    uint32_t votes = 0;
    uint32_t defs = 0;
    uint64_t next_use = kUnknown;
    Value slot;
    uint32_t remat = kAbsent;  // In remats_.
  };

  bool is_ours(const Operand& operand) const {
    return operand.is_value() && operand.file == request_.file;
  }
  bool is_ours(Value value) const { return program_[value].type.file == request_.file; }
  bool is_resident(Value value) const { return states_[value.index].index != kAbsent; }
  bool can_recompute(Value value) const {
    return states_[value.index].remat != kAbsent && states_[value.index].defs == 1;
  }
  bool can_drop(Value value) const { return file_.spills_to != kNoFile || can_recompute(value); }

  Size size_of(Value value) const {
    const ValueClass& type = program_[value].type;
    return {type.footprint(), file_.is_narrow(type) ? type.footprint() : 0};
  }

  void find_remats() {
    for (const Block& block : program_.blocks) {
      for (const Instruction& instruction : block.instructions) {
        for (const Operand& def : instruction.defs()) {
          if (!is_ours(def)) continue;
          ++states_[def.bits].defs;
          if (!can_rematerialize(program_, target_, instruction)) continue;
          states_[def.bits].remat = remats_.size();
          remats_.push_back(instruction);
        }
      }
    }
  }

  void find_loop_peaks() {
    loop_peaks_.resize(program_.blocks.size());
    for (size_t index = program_.blocks.size(); index-- > 0;) {
      const Block& block = program_.blocks[index];
      loop_peaks_[index] =
          std::max(loop_peaks_[index], liveness_.block_peaks[index][request_.file]);
      if (const BlockId around = block.latch ? block.outer : block.loop) {
        loop_peaks_[around.index] = std::max(loop_peaks_[around.index], loop_peaks_[index]);
      }
    }
  }

  void admit(Value value) {
    State& state = states_[value.index];
    state.next_use = kUnknown;
    if (is_resident(value)) return;
    state.index = resident_.size();
    resident_.push_back(value);
    size_ += size_of(value);
  }

  void drop(Value value) {
    if (!is_resident(value)) return;
    const uint32_t index = states_[value.index].index;
    resident_[index] = resident_.back();
    states_[resident_[index].index].index = index;
    resident_.pop_back();
    states_[value.index].index = kAbsent;
    size_ -= size_of(value);
  }

  template <class Predicate>
  void drop_if(Predicate predicate) {
    for (size_t index = resident_.size(); index-- > 0;) {
      if (predicate(resident_[index])) drop(resident_[index]);
    }
  }

  uint64_t distance(Value value, uint32_t from) {
    State& state = states_[value.index];
    if (state.next_use == kUnknown || state.next_use < from) {
      state.next_use = next_uses_.next(value, block_, from);
    }
    return (state.next_use - from + 1) * (can_recompute(value) ? kRematAdvantage : 1);
  }

  // Drops the values whose next use after `from` is the farthest, until `more` fits. Pinned values
  // stay.
  void make_room(Size more, uint32_t from) {
    while (true) {
      const bool narrow_only = size_.narrow + more.narrow > request_.narrow_limit;
      if (!narrow_only && size_.all + more.all <= request_.limit) return;
      Value victim;
      uint64_t farthest = 0;
      for (const Value value : resident_) {
        if (states_[value.index].pinned_at == position_ || !can_drop(value)) continue;
        if (narrow_only && size_of(value).narrow == 0) continue;
        if (const uint64_t away = distance(value, from); away > farthest) {
          farthest = away;
          victim = value;
        }
      }
      if (!victim) return;
      drop(victim);
    }
  }

  void reload(Value value, uint32_t line) {
    State& state = states_[value.index];
    if (can_recompute(value)) {
      out_.push_back(program_.duplicate(remats_[state.remat]));
    } else {
      if (!state.slot) state.slot = add_spill_slot(program_, target_, value);
      out_.push_back(program_.make_copy(program_.whole(value), program_.whole(state.slot), line));
      ++program_.reloads;
    }
    admit(value);
  }

  // A block starts with the values that all of its earlier predecessors have.
  void enter_block() {
    drop_if([](Value) { return true; });
    uint32_t earlier = 0;
    for (const Value value : liveness_.live_in(block_)) states_[value.index].votes = 0;
    for (const BlockId predecessor : program_[block_].predecessors[file_.graph()]) {
      if (predecessor >= block_) continue;
      ++earlier;
      for (const Value value : exits_[predecessor.index]) ++states_[value.index].votes;
    }
    for (const Value value : liveness_.live_in(block_)) {
      if (!is_ours(value)) continue;
      if (earlier != 0 ? states_[value.index].votes == earlier : !can_drop(value)) admit(value);
    }
    if (program_[block_].latch) enter_loop();
  }

  // Values that a loop does not read are spilled before it starts, if it needs their registers.
  void enter_loop() {
    uint32_t peak = loop_peaks_[block_.index];
    std::vector<Value> idle;
    for (const Value value : liveness_.live_in(block_)) {
      if (!is_ours(value) || !can_drop(value) || next_uses_.is_read_in_loop(value, block_))
        continue;
      if (is_resident(value)) {
        idle.push_back(value);
      } else {
        peak -= size_of(value).all;
      }
    }
    std::ranges::stable_sort(
        idle, [&](Value a, Value b) { return distance(a, position_) > distance(b, position_); });
    for (const Value value : idle) {
      if (peak <= request_.limit) break;
      peak -= size_of(value).all;
      drop(value);
    }
    loop_entries_[block_.index] = resident_;
  }

  // Reloads the values that were in registers at the loop's header, which the back edge must bring.
  void close_loop(BlockId header, uint32_t line) {
    const std::vector<Value>& expected = loop_entries_[header.index];
    for (const Value value : resident_) states_[value.index].votes = 0;
    for (const Value value : expected) states_[value.index].votes = 1;
    drop_if([&](Value value) { return states_[value.index].votes == 0 && can_drop(value); });
    for (const Value value : expected) {
      if (!is_resident(value)) reload(value, line);
    }
  }

  void fetch_operands(const Instruction& instruction) {
    Size more;
    missing_.clear();
    const auto need = [&](Value value) {
      if (states_[value.index].pinned_at == position_) return;
      states_[value.index].pinned_at = position_;
      if (is_resident(value)) return;
      missing_.push_back(value);
      more += size_of(value);
    };
    for (const Operand& use : instruction.uses()) {
      if (is_ours(use)) need(use.value());
    }
    for (const Operand& def : instruction.defs()) {
      if (!is_ours(def)) continue;
      if (is_update(def)) {
        need(def.value());
      } else if (def.has(Operand::kEarlyClobber)) {
        more += size_of(def.value());
      }
    }
    make_room(more, position_);
    for (const Value value : missing_) reload(value, instruction.line);
  }

  void define_results(const Instruction& instruction) {
    for (const Operand& use : instruction.uses()) {
      if (!is_ours(use)) continue;
      states_[use.bits].pinned_at = kAbsent;
      states_[use.bits].next_use = kUnknown;
      if (use.has(Operand::kLast)) drop(use.value());
    }
    Size more;
    for (const Operand& def : instruction.defs()) {
      if (!is_ours(def)) continue;
      states_[def.bits].pinned_at = position_;
      if (!is_resident(def.value())) more += size_of(def.value());
    }
    make_room(more, position_ + 1);
    for (const Operand& def : instruction.defs()) {
      if (!is_ours(def)) continue;
      admit(def.value());
      if (def.has(Operand::kLast)) drop(def.value());
    }
    if (request_.everything) drop_if([&](Value value) { return can_drop(value); });
  }

  void walk_block() {
    Block& block = program_[block_];
    position_ = next_uses_.block_start(block_);
    enter_block();
    out_.clear();
    const bool is_latch = block.loop && program_[block.loop].latch == block_;
    for (const Instruction& instruction : block.instructions) {
      if (is_latch && instruction.has(Instruction::kTerminator)) {
        close_loop(block.loop, instruction.line);
      }
      fetch_operands(instruction);
      out_.push_back(instruction);
      define_results(instruction);
      ++position_;
    }
    if (is_latch && !block.has_terminator()) close_loop(block.loop, 0);
    block.instructions.swap(out_);
    exits_[block_.index] = resident_;
  }

  void insert_stores(Block& block) {
    out_.clear();
    for (const Instruction& instruction : block.instructions) {
      out_.push_back(instruction);
      for (const Operand& def : instruction.defs()) {
        if (!is_ours(def) || def.has(Operand::kLast) || !states_[def.bits].slot) continue;
        const Operand slot = program_.whole(states_[def.bits].slot);
        if (instruction.opcode == kUndef) {
          out_.push_back(program_.make(kUndef, {&slot, 1}, {}));
        } else if (instruction.opcode != kCopy || !instruction.use(0).is_value() ||
                   instruction.use(0).bits != slot.bits) {
          out_.push_back(program_.make_copy(slot, program_.whole(def.value()), instruction.line));
          ++program_.spills;
        }
      }
    }
    block.instructions.swap(out_);
  }

  Program& program_;
  const Target& target_;
  const Liveness& liveness_;
  const SpillRequest& request_;
  const RegisterFile& file_;
  const NextUses next_uses_;
  std::vector<State> states_;  // By value.
  std::vector<Instruction> remats_;
  std::vector<uint32_t> loop_peaks_;              // By header.
  std::vector<std::vector<Value>> exits_;         // By block.
  std::vector<std::vector<Value>> loop_entries_;  // By header.

  BlockId block_;
  uint32_t position_ = 0;
  std::vector<Value> resident_;
  Size size_;
  std::vector<Value> missing_;
  std::vector<Instruction> out_;
};

}  // namespace

void spill(Program& program, const Target& target, const Liveness& liveness,
           const SpillRequest& request) {
  Spiller(program, target, liveness, request).run();
}

}  // namespace lockstep::compiler::regalloc::ssa
