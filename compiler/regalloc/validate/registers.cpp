// Proves, of an allocated program whose copies are not yet lowered:
//   - on every path of its file's graph, each use and update finds in its registers the value that
//     it names, as that value was last written;
//   - each operand is aligned, inside its file and reachable by its kind of value;
//   - ties hold, definitions are disjoint, and an early clobber overlaps no use.
// A spill slot counts as the value that it keeps, so a missing or stale spill is found too. A fixed
// operand still has the register that selection asked for, and is held to it like any use.
//
// It shares no analysis with the allocators: it follows what the registers hold, forwards, to a
// fixed point, and never reads Operand::kLast.
#include <algorithm>

#include "compiler/mir/print.h"
#include "compiler/regalloc/validate/validate.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::regalloc {
namespace {

using namespace mir;

// One unit of a register file holds one byte offset of a value.
struct Content {
  File file = 0;
  uint32_t unit = 0;
  Value value;
  uint32_t offset = 0;

  auto operator<=>(const Content&) const = default;
};

using Contents = std::vector<Content>;  // Sorted.

bool overlap(const Operand& a, const Operand& b) {
  return a.is_value() && b.is_value() && a.file == b.file && a.reg < b.reg + b.bytes &&
         b.reg < a.reg + a.bytes;
}

class Validator {
 public:
  Validator(const Program& program, const Target& target)
      : program_(program),
        target_(target),
        versions_(program.values.size()),
        cells_(target.files.size()),
        entries_(program.blocks.size()) {
    for (unsigned file = 0; file < cells_.size(); ++file) {
      cells_[file].resize(divide_up(file_bytes(file), target.files[file].unit));
    }
  }

  void run() {
    entries_[0] = {Entry{.reached = true}, Entry{.reached = true}};
    for (uint32_t next = 0; next < program_.blocks.size();) {
      block_ = BlockId(next);
      run_block();
      next = std::min(next + 1, pass_on().index);
    }
  }

 private:
  struct Cell {
    Value value;
    uint32_t offset = 0;
    uint32_t version = 0;  // Stale unless it is the value's.
  };
  struct Entry {
    bool reached = false;
    Contents contents;
  };

  uint32_t file_bytes(File file) const {
    return target_.files[file].memory ? program_.usage[file] : target_.files[file].bytes;
  }
  Value identity(const Operand& operand) const {
    const Value kept = program_[operand.value()].spill_of;
    return kept ? kept : operand.value();
  }
  bool is_reached(File file) const {
    return entries_[block_.index][target_.files[file].graph()].reached;
  }

  [[noreturn]] void fail(const Instruction& instruction, const Operand& operand,
                         std::string_view fault) const {
    internal_error("register allocation is wrong: %{} {}, in block {}: {}", operand.bits, fault,
                   block_.index, to_text(instruction, target_));
  }

  void run_block() {
    for (std::vector<Cell>& file : cells_) std::ranges::fill(file, Cell());
    for (const Entry& entry : entries_[block_.index]) {
      for (const Content& c : entry.contents) {
        cells_[c.file][c.unit] = {c.value, c.offset, versions_[c.value.index]};
      }
    }
    for (const Instruction& instruction : program_[block_].instructions) {
      if (instruction.opcode == kUndef && instruction.def().reg == kNoRegister) continue;
      check_constraints(instruction);
      execute(instruction);
    }
  }

  // Returns the header of a loop that must be walked again, if there is one.
  BlockId pass_on() {
    BlockId again;
    for (const Graph graph : {kLogical, kPhysical}) {
      if (!entries_[block_.index][graph].reached) continue;
      const Contents leaving = contents(graph);
      for (const BlockId successor : program_[block_].successors[graph]) {
        if (successor && meet(entries_[successor.index][graph], leaving) && successor <= block_) {
          again = successor;
        }
      }
    }
    return again;
  }

  static bool meet(Entry& entry, const Contents& arriving) {
    if (!entry.reached) {
      entry = {true, arriving};
      return true;
    }
    Contents common;
    std::ranges::set_intersection(entry.contents, arriving, std::back_inserter(common));
    entry.contents.swap(common);
    return entry.contents.size() != common.size();
  }

  Contents contents(Graph graph) const {
    Contents result;
    for (unsigned file = 0; file < cells_.size(); ++file) {
      if (target_.files[file].graph() != graph) continue;
      for (uint32_t unit = 0; unit < cells_[file].size(); ++unit) {
        const Cell& cell = cells_[file][unit];
        if (cell.value && cell.version == versions_[cell.value.index]) {
          result.push_back({static_cast<File>(file), unit, cell.value, cell.offset});
        }
      }
    }
    return result;
  }

  void check_place(const Instruction& instruction, const Operand& operand) const {
    const ValueClass& type = program_[operand.value()].type;
    const RegisterFile& file = target_.files[type.file];
    if (operand.reg == kNoRegister || operand.reg < operand.offset) {
      fail(instruction, operand, "has no register");
    }
    const uint32_t first = operand.reg - operand.offset;
    const uint32_t end = file.is_narrow(type) ? file.narrow_end : file_bytes(type.file);
    if (first % std::max(type.align, file.unit) != 0) fail(instruction, operand, "is misaligned");
    if (first + type.bytes > end) fail(instruction, operand, "is out of reach");
    if (operand.offset + operand.bytes > type.bytes) fail(instruction, operand, "is too small");
  }

  void check_constraints(const Instruction& instruction) const {
    for (const Operand& operand : instruction.all_operands()) {
      if (operand.is_value()) check_place(instruction, operand);
    }
    for (const Operand& def : instruction.defs()) {
      const Operand* partner = def.has(Operand::kTied) ? &instruction.use(def.tied_use) : nullptr;
      if (partner != nullptr && (partner->reg != def.reg || partner->file != def.file)) {
        fail(instruction, def, "is not with its tied use");
      }
      if (!def.has(Operand::kEarlyClobber)) continue;
      for (const Operand& use : instruction.uses()) {
        if (&use != partner && overlap(def, use) && def.bits != use.bits) {
          fail(instruction, def, "clobbers a use");
        }
      }
    }
  }

  // Visits the cells of the whole value that an operand names.
  template <class Visit>
  void for_each_cell(const Operand& operand, Visit visit) {
    const uint32_t unit = target_.files[operand.file].unit;
    const uint32_t first = operand.reg - operand.offset;
    for (uint32_t offset = 0; offset < program_[operand.value()].type.bytes; offset += unit) {
      visit(cells_[operand.file][(first + offset) / unit], offset);
    }
  }

  void expect(const Instruction& instruction, const Operand& operand, std::string_view fault) {
    if (!is_reached(operand.file)) return;
    const Value value = identity(operand);
    for_each_cell(operand, [&](const Cell& cell, uint32_t offset) {
      if (cell.value != value || cell.offset != offset || cell.version != versions_[value.index]) {
        fail(instruction, operand, fault);
      }
    });
  }

  // A move, spill or reload adds a place for a value. Any other write outdates all the others.
  bool keeps_contents(const Instruction& instruction, unsigned n) const {
    if (instruction.opcode == kUndef) return bool(program_[instruction.def().value()].spill_of);
    return instruction.opcode == kCopy && instruction.use(n).is_value() &&
           identity(instruction.use(n)) == identity(instruction.def(n));
  }

  void execute(const Instruction& instruction) {
    for (const Operand& use : instruction.uses()) {
      if (use.is_value()) expect(instruction, use, "is not where it is read");
    }
    for (const Operand& def : instruction.defs()) {
      if (def.is_value() && def.has(Operand::kUpdate)) {
        expect(instruction, def, "is not where it is updated");
      }
    }
    for (unsigned n = 0; n < instruction.def_count; ++n) {
      const Operand& def = instruction.def(n);
      if (!def.is_value()) continue;
      const Value value = identity(def);
      if (!keeps_contents(instruction, n)) ++versions_[value.index];
      for_each_cell(def, [&](Cell& cell, uint32_t offset) {
        cell = {value, offset, versions_[value.index]};
      });
    }
    for (const Operand& def : instruction.defs()) {
      if (def.is_value()) expect(instruction, def, "overlaps another definition");
    }
  }

  const Program& program_;
  const Target& target_;
  std::vector<uint32_t> versions_;             // By value.
  std::vector<std::vector<Cell>> cells_;       // By file, then unit.
  std::vector<std::array<Entry, 2>> entries_;  // By block, then graph.
  BlockId block_;
};

}  // namespace

void validate_registers(const Program& program, const Target& target) {
  Validator(program, target).run();
}

}  // namespace lockstep::compiler::regalloc
