// A phi becomes a value that each predecessor writes. The writes are sequential, which is what lets
// the spiller treat a block with more phis than registers like any other. A phi that another phi
// of its block reads gets a second value to carry it over the edge, so that their order is free.
//
// In a file that is not divided by lane, a write would overwrite the lanes that came by another
// way. There the value begins at the fork, and each predecessor merges its own lanes into it.
#include <algorithm>
#include <utility>

#include "compiler/regalloc/passes.h"

namespace lockstep::compiler::regalloc {
namespace {

using namespace mir;

constexpr uint32_t kNone = ~uint32_t{0};

struct EdgeWrite {
  Operand to;  // An update if lanes are to be merged.
  Operand from;
  uint32_t line = 0;
};

class PhiLowering {
 public:
  PhiLowering(Program& program, const Target& target)
      : program_(program),
        target_(target),
        facts_(program.values.size()),
        writes_(program.blocks.size()),
        undefs_(program.blocks.size()) {}

  void run() {
    gather_facts();
    for (Block& block : program_.blocks) keep_leaving_lanes(block);
    for (size_t block = program_.blocks.size(); block-- > 0;)
      adopt_inner_phis(program_.blocks[block]);
    for (Block& block : program_.blocks) replace_phis(block);
    facts_.resize(program_.values.size());
    for (BlockId block(0); block.index < program_.blocks.size(); ++block.index) finish_block(block);
  }

 private:
  struct Facts {
    uint32_t uses = 0;
    uint32_t defs = 0;
    BlockId phi_block;
    bool read_by_sibling = false;  // By another phi of its own block.
    bool keeps_lanes = false;      // A loop's phi that lanes still read after they have left.
    // These describe the block being finished.
    BlockId seen_in;
    uint32_t def_position = kNone;
    uint32_t last_access = 0;
    uint32_t local_uses = 0;
    Operand renamed;
  };

  static std::span<Instruction> phis_of(Block& block) {
    const auto end = std::ranges::find_if(block.instructions, [](const Instruction& instruction) {
      return instruction.opcode != kPhi;
    });
    return {block.instructions.begin(), end};
  }

  void gather_facts() {
    for (BlockId id(0); id.index < program_.blocks.size(); ++id.index) {
      Block& block = program_[id];
      for (const Instruction& instruction : block.instructions) {
        for (const Operand& def : instruction.defs()) {
          if (def.is_value()) ++facts_[def.bits].defs;
        }
        for (const Operand& use : instruction.uses()) {
          if (use.is_value()) ++facts_[use.bits].uses;
        }
      }
      for (const Instruction& phi : phis_of(block)) facts_[phi.def().bits].phi_block = id;
      for (const Instruction& phi : phis_of(block)) {
        for (const Operand& use : phi.uses()) {
          if (use.is_value() && facts_[use.bits].phi_block == id && use.bits != phi.def().bits) {
            facts_[use.bits].read_by_sibling = true;
          }
        }
      }
    }
  }

  bool is_whole_wave(const Operand& value) const {
    return !target_.files[value.file].divided_by_lane;
  }
  bool must_merge(const Block& block, const Operand& phi) const {
    return block.fork && is_whole_wave(phi) &&
           program_[phi.value()].type.layout != Layout::kUniform;
  }

  // If all that leaves a loop is one of its own phis, and the back edge writes only the lanes that
  // take it, then no break has anything to merge.
  void keep_leaving_lanes(Block& block) {
    const std::span<Instruction> phis = phis_of(block);
    bool changed = false;
    for (Instruction& phi : phis) {
      if (phi.use_count == 0 || !must_merge(block, phi.def())) continue;
      const Operand source = phi.use(0);
      const auto is_source = [&](const Operand& use) {
        return program_.is_whole(use) && use.bits == source.bits;
      };
      if (!std::ranges::all_of(phi.uses(), is_source)) continue;
      Facts& facts = facts_[source.bits];
      const ValueClass& type = program_[source.value()].type;
      if (facts.phi_block != BlockId(block.fork.index + 1) || !program_[facts.phi_block].latch ||
          facts.read_by_sibling || type != program_[phi.def().value()].type ||
          type.layout != Layout::kLanes) {
        continue;
      }
      facts.keeps_lanes = changed = true;
      phi = program_.make_copy(phi.def(), source, phi.line);
    }
    if (!changed) return;
    std::stable_partition(phis.begin(), phis.end(), [](const Instruction& instruction) {
      return instruction.opcode == kPhi;
    });
  }

  // A merged phi that only feeds another, as in a chain of else-ifs, merges straight into that one.
  void adopt_inner_phis(Block& block) {
    for (const Instruction& phi : phis_of(block)) {
      const Operand outer = phi.def();
      if (!must_merge(block, outer) || facts_[outer.bits].read_by_sibling) continue;
      for (size_t edge = 0; edge < phi.use_count; ++edge) {
        Operand& use = phi.use(edge);
        const BlockId from = block.predecessors[kLogical][edge];
        if (!program_.is_whole(use) || facts_[use.bits].phi_block != from ||
            facts_[use.bits].uses != 1 || !must_merge(program_[from], use) ||
            program_[use.value()].type != program_[outer.value()].type) {
          continue;
        }
        for (const Instruction& inner : phis_of(program_[from])) {
          if (inner.def().bits != use.bits) continue;
          inner.def() = use = outer;
          break;
        }
      }
    }
  }

  // A constant that is all there is to an else can be written before the branch, which then needs
  // no else. The other side overwrites it.
  bool is_bare_else(BlockId id) const {
    const Block& block = program_[id];
    const std::vector<BlockId>& predecessors = block.predecessors[kPhysical];
    return block.instructions.empty() && predecessors.size() == 1 &&
           program_[predecessors[0]].target == id && block.predecessors[kLogical] == predecessors &&
           program_[predecessors[0]].loop == block.loop;
  }

  void replace_phis(Block& block) {
    const std::vector<BlockId>& predecessors = block.predecessors[kLogical];
    for (Instruction& phi : phis_of(block)) {
      const Operand value = phi.def();
      const Facts& facts = facts_[value.bits];
      const Operand carrier =
          facts.read_by_sibling ? program_.add_value(program_[value.value()].type) : value;
      const bool adopted = &program_[facts.phi_block] != &block;
      if (block.fork && is_whole_wave(value) && !adopted)
        undefs_[block.fork.index].push_back(carrier);
      for (size_t edge = 0; edge < predecessors.size(); ++edge) {
        const bool merges = must_merge(block, value) || (facts.keeps_lanes && edge > 0);
        const Operand& from = phi.use(edge);
        if (merges && from.kind == Operand::kNone) continue;
        if (from.is_value() && from.bits == carrier.bits) continue;
        const bool is_early =
            !from.is_value() && !block.fork && !block.latch && is_bare_else(predecessors[edge]);
        const BlockId writer =
            is_early ? program_[predecessors[edge]].predecessors[kLogical][0] : predecessors[edge];
        writes_[writer.index].push_back({merges ? carrier.update() : carrier, from, phi.line});
      }
      if (facts.read_by_sibling) phi = program_.make_copy(value, carrier, phi.line);
    }
    std::erase_if(block.instructions,
                  [](const Instruction& instruction) { return instruction.opcode == kPhi; });
  }

  Facts& local_facts(const Operand& operand, BlockId block) {
    Facts& facts = facts_[operand.bits];
    if (facts.seen_in != block) {
      facts.seen_in = block;
      facts.def_position = kNone;
      facts.last_access = facts.local_uses = 0;
    }
    return facts;
  }

  void survey(BlockId block) {
    uint32_t position = 0;
    for (const Instruction& instruction : program_[block].instructions) {
      for (const Operand& use : instruction.uses()) {
        if (!use.is_value()) continue;
        Facts& facts = local_facts(use, block);
        facts.last_access = position;
        ++facts.local_uses;
      }
      for (const Operand& def : instruction.defs()) {
        if (def.is_value()) local_facts(def, block).def_position = position;
      }
      ++position;
    }
  }

  // Lets the instruction that computes the source write the phi's value itself. That saves a merge,
  // or under pressure a spill slot and the traffic between two.
  bool write_directly(const EdgeWrite& write, BlockId block) {
    if (!program_.is_whole(write.from) ||
        program_[write.from.value()].type != program_[write.to.value()].type) {
      return false;
    }
    Facts& source = local_facts(write.from, block);
    const Facts& destination = local_facts(write.to, block);
    if (source.def_position == kNone || source.defs != 1 || source.phi_block ||
        source.uses != source.local_uses + 1 || destination.last_access > source.def_position ||
        destination.def_position != kNone) {
      return false;
    }
    Instruction& producer = program_[block].instructions[source.def_position];
    const auto def = std::ranges::find_if(producer.defs(), [&](const Operand& operand) {
      return operand.is_value() && operand.bits == write.from.bits;
    });
    if (def->has(Operand::kEarlyClobber | Operand::kFixed | Operand::kTied)) return false;
    if (is_update(write.to) &&
        (producer.is_pseudo() || !target_.writes_only_active_lanes(producer))) {
      return false;
    }
    def->flags |= write.to.flags;
    producer.flags &= ~Instruction::kRemat;
    source.renamed = write.to;
    return true;
  }

  void finish_block(BlockId id) {
    std::vector<EdgeWrite>& writes = writes_[id.index];
    if (writes.empty() && undefs_[id.index].empty()) return;
    survey(id);
    std::erase_if(writes, [&](const EdgeWrite& write) { return write_directly(write, id); });

    Block& block = program_[id];
    for (const Instruction& instruction : block.instructions) {
      for (Operand& operand : instruction.all_operands()) {
        if (operand.is_value() && facts_[operand.bits].renamed.is_value()) {
          operand.bits = facts_[operand.bits].renamed.bits;
        }
      }
    }

    std::vector<Instruction> tail;
    Builder b(program_, &tail);
    for (const EdgeWrite& write : writes) {
      b.line = write.line;
      if (write.from.kind == Operand::kNone) {
        b.emit(kUndef, {write.to}, {});
      } else {
        b.emit(kCopy, {write.to}, {write.from}).flags =
            is_update(write.to) ? Instruction::kMerge : 0;
      }
    }
    for (const Operand& value : undefs_[id.index]) b.emit(kUndef, {value}, {});
    block.instructions.insert(block.instructions.end() - (block.has_terminator() ? 1 : 0),
                              tail.begin(), tail.end());
  }

  Program& program_;
  const Target& target_;
  std::vector<Facts> facts_;
  std::vector<std::vector<EdgeWrite>> writes_;  // By block.
  std::vector<std::vector<Operand>> undefs_;    // By block: the merged values that begin there.
};

}  // namespace

void lower_merges(Program& program, Target& target) {
  const auto merges = [](const Instruction& instruction) {
    return instruction.opcode == kCopy && instruction.has(Instruction::kMerge);
  };
  for (Block& block : program.blocks) {
    if (std::ranges::none_of(block.instructions, merges)) continue;
    Builder b(program, &block.instructions);
    for (const Instruction& instruction : std::exchange(block.instructions, {})) {
      b.line = instruction.line;
      merges(instruction) ? target.merge_lanes(b, instruction.def(), instruction.use(0))
                          : b.out->push_back(instruction);
    }
  }
}

void lower_phis(Program& program, const Target& target) {
  const auto has_phis = [](const Block& block) {
    return !block.instructions.empty() && block.instructions.front().opcode == kPhi;
  };
  if (std::ranges::any_of(program.blocks, has_phis)) PhiLowering(program, target).run();
}

}  // namespace lockstep::compiler::regalloc
