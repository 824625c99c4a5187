#include "compiler/mir/liveness.h"

#include <algorithm>

#include "support/error.h"

namespace lockstep::compiler::mir {
namespace {

constexpr uint32_t kNone = ~uint32_t{0};

// For each value, a list of blocks.
class BlockLists {
 public:
  explicit BlockLists(size_t values) : heads_(values, kNone) { nodes_.reserve(values); }

  bool empty(Value value) const { return heads_[value.index] == kNone; }
  bool ends_with(Value value, uint32_t block) const {
    return !empty(value) && nodes_[heads_[value.index]].block == block;
  }
  void add(Value value, uint32_t block) {
    if (ends_with(value, block)) return;
    nodes_.push_back({block, heads_[value.index]});
    heads_[value.index] = nodes_.size() - 1;
  }
  template <class Visit>
  void for_each(Value value, Visit visit) const {
    for (uint32_t at = heads_[value.index]; at != kNone; at = nodes_[at].next) {
      visit(nodes_[at].block);
    }
  }

 private:
  struct Node {
    uint32_t block;
    uint32_t next;
  };
  std::vector<uint32_t> heads_;
  std::vector<Node> nodes_;
};

void find_references(const Program& program, BlockLists& defined, BlockLists& exposed) {
  for (uint32_t block = 0; block < program.blocks.size(); ++block) {
    const auto read = [&](const Operand& operand) {
      if (!defined.ends_with(operand.value(), block)) exposed.add(operand.value(), block);
    };
    for (const Instruction& instruction : program.blocks[block].instructions) {
      for (const Operand& use : instruction.uses()) {
        if (use.is_value()) read(use);
      }
      for (const Operand& def : instruction.defs()) {
        if (!def.is_value()) continue;
        if (is_update(def)) {
          read(def);
        } else {
          defined.add(def.value(), block);
        }
      }
    }
  }
}

// Walks a block backwards, keeping the live set and its size.
class PressureWalk {
 public:
  PressureWalk(const Program& program, const Target& target, Pressure& peak)
      : program_(program), target_(target), peak_(peak), live_in_(program.values.size(), kNone) {}

  void begin_block(uint32_t block, FileBytes& block_peak) {
    block_ = block;
    block_peak_ = &block_peak;
    now_ = {};
  }

  void add(Value value) {
    if (is_live(value)) return;
    live_in_[value.index] = block_;
    const ValueClass& type = program_[value].type;
    const File file = type.file;
    now_.all[file] += type.footprint();
    (*block_peak_)[file] = std::max((*block_peak_)[file], now_.all[file]);
    peak_.all[file] = std::max(peak_.all[file], now_.all[file]);
    if (!target_.files[file].is_narrow(type)) return;
    now_.narrow[file] += type.footprint();
    peak_.narrow[file] = std::max(peak_.narrow[file], now_.narrow[file]);
  }

  void step_over(const Instruction& instruction) {
    bool has_early_clobber = false;
    for (Operand& def : instruction.defs()) {
      if (def.is_value()) mark(def);
    }
    for (const Operand& def : instruction.defs()) {
      if (def.is_value() && !(instruction.opcode == kUndef && def.has(Operand::kLast))) {
        add(def.value());
      }
    }
    for (const Operand& def : instruction.defs()) {
      if (!def.is_value() || is_update(def)) continue;
      if (def.has(Operand::kEarlyClobber)) {
        has_early_clobber = true;
      } else {
        remove(def.value());
      }
    }
    for (Operand& use : instruction.uses()) {
      if (use.is_value()) mark(use);
    }
    for (const Operand& use : instruction.uses()) {
      if (use.is_value()) add(use.value());
    }
    if (!has_early_clobber) return;
    for (const Operand& def : instruction.defs()) {
      if (def.is_value() && !is_update(def)) remove_unless_read(def.value(), instruction);
    }
  }

 private:
  bool is_live(Value value) const { return live_in_[value.index] == block_; }

  void mark(Operand& operand) const {
    operand.flags &= ~Operand::kLast;
    if (!is_live(operand.value())) operand.flags |= Operand::kLast;
  }

  void remove(Value value) {
    if (!is_live(value)) return;
    live_in_[value.index] = kNone;
    const ValueClass& type = program_[value].type;
    now_.all[type.file] -= type.footprint();
    if (target_.files[type.file].is_narrow(type)) now_.narrow[type.file] -= type.footprint();
  }

  void remove_unless_read(Value value, const Instruction& instruction) {
    const auto reads = [&](const Operand& use) { return use.is_value() && use.value() == value; };
    if (std::ranges::none_of(instruction.uses(), reads)) remove(value);
  }

  const Program& program_;
  const Target& target_;
  Pressure& peak_;
  std::vector<uint32_t> live_in_;  // By value: the block being walked, while it is live.
  uint32_t block_ = 0;
  FileBytes* block_peak_ = nullptr;
  Pressure now_;
};

}  // namespace

// Each value is followed from its uses back to its definitions, so the work is the size of the
// answer.
Liveness::Liveness(const Program& program, const Target& target)
    : program_(program), target_(target), starts_(program.blocks.size() + 2) {
  for (size_t file = 0; file < target.files.size(); ++file) {
    graphs_[file] = target.files[file].graph();
  }
  BlockLists defined(program.values.size());
  BlockLists exposed(program.values.size());
  find_references(program, defined, exposed);

  std::vector<Value> defines(program.blocks.size());
  std::vector<Value> reached(program.blocks.size());
  std::vector<std::pair<uint32_t, Value>> found;
  for (Value value(0); value.index < program.values.size(); ++value.index) {
    if (exposed.empty(value)) continue;
    const auto reach = [&](uint32_t block) {
      if (reached[block] == value) return;
      if (block == 0) internal_error("machine value %{} is read before it is written", value.index);
      reached[block] = value;
      found.emplace_back(block, value);
      ++starts_[block + 2];
    };
    size_t next = found.size();
    defined.for_each(value, [&](uint32_t block) { defines[block] = value; });
    exposed.for_each(value, reach);
    for (const Graph graph = graph_of(value); next < found.size(); ++next) {
      for (const BlockId predecessor : program.blocks[found[next].first].predecessors[graph]) {
        if (defines[predecessor.index] != value) reach(predecessor.index);
      }
    }
  }

  for (size_t block = 2; block < starts_.size(); ++block) starts_[block] += starts_[block - 1];
  live_.resize(found.size());
  for (const auto& [block, value] : found) live_[starts_[block + 1]++] = value;
}

void Liveness::measure(Program& program) {
  peak = {};
  block_peaks.assign(program.blocks.size(), {});
  PressureWalk walk(program, target_, peak);
  for (BlockId block(0); block.index < program.blocks.size(); ++block.index) {
    walk.begin_block(block.index, block_peaks[block.index]);
    for_each_live_out(block, [&](Value value) { walk.add(value); });
    const std::vector<Instruction>& instructions = program[block].instructions;
    for (size_t at = instructions.size(); at-- > 0;) walk.step_over(instructions[at]);
  }
}

bool is_dead(const Instruction& instruction) {
  if (!instruction.is_pseudo() && !instruction.has(Instruction::kRemat)) return false;
  return std::ranges::all_of(instruction.defs(), [](const Operand& def) {
    return !def.is_value() || def.has(Operand::kLast);
  });
}

}  // namespace lockstep::compiler::mir
