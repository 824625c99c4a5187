// Proves that a rewritten program, with the same blocks, gives each of its instructions the data
// that the original did. Registers play no part.
//
// Each use is traced backwards in both programs at once, through copies, collects, splits and phis,
// until each side comes to a source: a constant, or the result of an instruction. The two must be
// the same. A trace that reaches the top of a block becomes a claim about the end of each
// predecessor, and a claim that comes round a loop to itself holds.
#include <algorithm>
#include <optional>
#include <set>

#include "compiler/mir/print.h"
#include "compiler/regalloc/validate/validate.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::regalloc {
namespace {

using namespace mir;

constexpr uint32_t kBlockEnd = ~uint32_t{0};

struct Position {
  uint32_t block = 0;
  uint32_t index = kBlockEnd;

  auto operator<=>(const Position&) const = default;
};

// Where some bytes come from.
struct Source {
  enum Kind : uint8_t { kUndefined, kConstant, kSpecial, kResult, kPhi, kValue };

  Kind kind = kUndefined;
  uint32_t bits = 0;  // The constant or special, the instruction's id, or the value.
  uint16_t def = 0;   // Which of an instruction's results.
  uint16_t offset = 0;

  auto operator<=>(const Source&) const = default;

  Source after(unsigned bytes) const {
    Source later = *this;
    if (kind == kConstant) later.bits = std::rotr(bits, static_cast<int>(bytes % 4 * 8));
    if (kind > kConstant) later.offset += bytes;
    return later;
  }
};

bool is_transfer(const Instruction& instruction) {
  return instruction.opcode == kCopy || instruction.opcode == kCollect ||
         instruction.opcode == kSplit;
}

// One of the two programs. A spill slot counts as the value that it keeps.
class Side {
 public:
  struct Definition {
    Position at;
    unsigned number = 0;
  };

  explicit Side(const Program& program) : program(program), definitions(program.values.size()) {
    for (Position at; at.block < program.blocks.size(); ++at.block) {
      for (at.index = 0; at.index < program.blocks[at.block].instructions.size(); ++at.index) {
        const Instruction& instruction = (*this)[at];
        for (unsigned n = 0; n < instruction.def_count; ++n) {
          const Source def = source(instruction.def(n));
          const bool only_moves = instruction.opcode == kCopy && source(instruction.use(n)) == def;
          if (def.kind == Source::kValue && !only_moves) definitions[def.bits].push_back({at, n});
        }
      }
    }
  }

  const Instruction& operator[](Position at) const {
    return program.blocks[at.block].instructions[at.index];
  }

  Source source(const Operand& operand) const {
    switch (operand.kind) {
      case Operand::kNone: return {};
      case Operand::kConstant: return {Source::kConstant, operand.bits};
      case Operand::kSpecial: return {Source::kSpecial, operand.bits, 0, operand.offset};
      case Operand::kRegister: return {Source::kSpecial, operand.reg, 1};
      case Operand::kValue: break;
    }
    const Value kept = program[operand.value()].spill_of;
    return {Source::kValue, kept ? kept.index : operand.bits, 0, operand.offset};
  }

  // Follows a value back within one block; it is still a value if it comes from before the block.
  // Shortens `bytes` to those that have one source.
  Source trace(Source data, Position at, unsigned& bytes) const {
    while (data.kind == Source::kValue) {
      const Definition* last = last_definition(data, at, bytes);
      if (last == nullptr) break;
      at = last->at;
      const Instruction& instruction = (*this)[at];
      const auto byte = static_cast<uint16_t>(data.offset - instruction.def(last->number).offset);
      if (instruction.opcode == kUndef) return {};
      if (instruction.opcode == kPhi) return {Source::kPhi, at.index, 0, byte};
      if (!is_transfer(instruction))
        return {Source::kResult, instruction.id, static_cast<uint16_t>(last->number), byte};
      const Operand from = source_of(instruction, last->number, byte);
      bytes = std::min<unsigned>(bytes, from.bytes);
      data = source(from);
    }
    return data;
  }

  const Program& program;
  std::vector<std::vector<Definition>> definitions;  // By value, in order.

 private:
  const Definition* last_definition(Source data, Position at, unsigned& bytes) const {
    const std::vector<Definition>& all = definitions[data.bits];
    for (auto each = std::ranges::lower_bound(all, at, {}, &Definition::at); each != all.begin();) {
      if ((--each)->at.block != at.block) break;
      const Operand& def = (*this)[each->at].def(each->number);
      if (def.offset > data.offset) {
        bytes = std::min<unsigned>(bytes, def.offset - data.offset);
      } else if (data.offset < def.offset + def.bytes) {
        bytes = std::min<unsigned>(bytes, def.offset + def.bytes - data.offset);
        return &*each;
      }
    }
    return nullptr;
  }
};

class Proof {
 public:
  Proof(const Program& before, const Program& after, const Target& target)
      : old_(before), new_(after), target_(target), originals_(1) {
    for (Position at; at.block < before.blocks.size(); ++at.block) {
      for (at.index = 0; at.index < before.blocks[at.block].instructions.size(); ++at.index)
        originals_.push_back(at);
    }
  }

  void run() {
    std::vector<bool> kept(originals_.size());
    for (Position at; at.block < new_.program.blocks.size(); ++at.block) {
      for (at.index = 0; at.index < new_.program.blocks[at.block].instructions.size(); ++at.index) {
        instruction_ = &new_[at];
        kept[instruction_->id] = true;
        if (!instruction_->is_pseudo()) check_instruction(at);
      }
    }
    for (uint32_t id = 1; id < originals_.size(); ++id) {
      instruction_ = &old_[originals_[id]];
      if (!kept[id] && !instruction_->is_pseudo() && !instruction_->has(Instruction::kRemat))
        fail("is lost");
    }
  }

 private:
  // At the end of `block`, these bytes of the two programs are the same.
  struct Claim {
    uint32_t block = 0;
    Source wanted;
    Source found;
    unsigned bytes = 0;

    auto operator<=>(const Claim&) const = default;
  };

  [[noreturn]] void fail(const char* fault) const {
    internal_error("register allocation is wrong: this instruction {}: {}", fault,
                   to_text(*instruction_, target_));
  }

  void check_instruction(Position at) {
    if (instruction_->id == 0) fail("was not in the program");
    const Position then = originals_[instruction_->id];
    const Instruction& original = old_[then];
    if (original.has(Instruction::kRemat)) return;
    if (then.block != at.block) fail("has left its block");
    for (unsigned n = 0; n < original.all_operands().size(); ++n) {
      const Operand& operand = original.operands[n];
      if (n < original.def_count && !operand.has(Operand::kUpdate)) continue;
      // Some constants are a target's own code for an immediate, and have no size.
      const unsigned bytes = std::max<unsigned>(operand.bytes, 1);
      compare(then, at,
              {at.block, old_.source(operand), new_.source(instruction_->operands[n]), bytes});
    }
    while (!pending_.empty()) {
      const Claim claim = pending_.back();
      pending_.pop_back();
      compare({claim.block}, {claim.block}, claim);
    }
  }

  void compare(Position then, Position now, const Claim& claim) {
    for (unsigned done = 0, bytes = 0; done < claim.bytes; done += bytes) {
      bytes = claim.bytes - done;
      const Source wanted = old_.trace(claim.wanted.after(done), then, bytes);
      const Source found = new_.trace(claim.found.after(done), now, bytes);
      if (wanted.kind >= Source::kPhi || found.kind == Source::kValue) {
        go_back({claim.block, wanted, found, bytes});
      } else if (!is_same(wanted, found, bytes)) {
        fail("reads other data than it did");
      }
    }
  }

  static bool is_same(Source wanted, Source found, unsigned bytes) {
    if (wanted.kind == Source::kConstant && found.kind == Source::kConstant)
      return extract_bits(wanted.bits ^ found.bits, 0, std::min(8 * bytes, 32U)) == 0;
    return wanted.kind == Source::kUndefined || wanted == found;
  }

  // Whether it means the same in every block, and in every round of a loop.
  bool can_cross_blocks(Source source) const {
    return source.kind != Source::kResult || old_[originals_[source.bits]].has(Instruction::kRemat);
  }

  void add(const Claim& claim) {
    if (claims_.insert(claim).second) pending_.push_back(claim);
  }

  // The one block that defines the value, if only one instruction does.
  static std::optional<uint32_t> home_of(const Side& side, Source source) {
    if (source.kind != Source::kValue || side.definitions[source.bits].size() != 1)
      return std::nullopt;
    return side.definitions[source.bits][0].at.block;
  }

  void go_back(const Claim& claim) {
    const auto [index, wanted, found, bytes] = claim;
    if (wanted.kind == Source::kUndefined) return;
    if (!can_cross_blocks(wanted) || !can_cross_blocks(found) ||
        (index == 0 && wanted.kind != Source::kValue))
      fail("reads other data than it did");
    const Block& block = old_.program.blocks[index];
    if (wanted.kind == Source::kPhi) {
      const Instruction& phi = block.instructions[wanted.bits];
      if (block.fork && found.kind == Source::kValue) check_merged(found, block.fork.index, index);
      for (unsigned edge = 0; edge < phi.use_count; ++edge)
        add({block.predecessors[kLogical][edge].index,
             old_.source(phi.use(edge)).after(wanted.offset), found, bytes});
    } else if (const auto home = home_of(old_, wanted); home && home == home_of(new_, found)) {
      add({*home, wanted, found, bytes});
    } else {
      const bool is_old = wanted.kind == Source::kValue;
      const File file =
          (is_old ? old_.program[Value(wanted.bits)] : new_.program[Value(found.bits)]).type.file;
      for (const BlockId from : block.predecessors[target_.files[file].graph()])
        add({from.index, wanted, found, bytes});
    }
  }

  // A phi's edges are one lane's. Where the wave runs every side, and the file is not divided by
  // lane, no side may write the lanes of another.
  void check_merged(Source carrier, uint32_t fork, uint32_t join) const {
    const ValueClass& type = new_.program[Value(carrier.bits)].type;
    if (target_.files[type.file].divided_by_lane || type.layout == Layout::kUniform) return;
    for (const auto& [at, number] : new_.definitions[carrier.bits]) {
      if (at.block > fork && at.block < join && !new_[at].def(number).has(Operand::kUpdate))
        fail("reads a phi of which one side overwrites the other's lanes");
    }
  }

  const Side old_;
  const Side new_;
  const Target& target_;
  std::vector<Position> originals_;  // By id.
  const Instruction* instruction_ = nullptr;
  std::set<Claim> claims_;
  std::vector<Claim> pending_;
};

}  // namespace

Program snapshot(Program& program) {
  uint32_t id = 0;
  for (Block& block : program.blocks) {
    for (Instruction& instruction : block.instructions) instruction.id = ++id;
  }
  return program.clone();
}

void validate_values(const Program& before, const Program& after, const Target& target) {
  Proof(before, after, target).run();
}

}  // namespace lockstep::compiler::regalloc
