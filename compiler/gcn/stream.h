// Real instructions in their final order, and the passes that make them legal.
#pragma once

#include "compiler/compiler.h"
#include "compiler/gcn/machine.h"

namespace lockstep::compiler::gcn {

using Label = Id<struct LabelTag>;

struct Item {
  hw::Instruction instruction;
  Label label;   // If set, the item only marks a place.
  Label target;  // Of a branch.
  uint32_t line = 0;
  uint8_t address_dwords = 0;  // Of an image instruction, whose encoding does not say.

  bool is(Opcode opcode) const { return !label && instruction.opcode == opcode; }
  bool falls_through() const { return !is(Opcode::s_branch) && !is(Opcode::s_endpgm); }
};

struct Stream {
  std::vector<Item> items;
  uint32_t label_count = 0;

  Label new_label() { return Label(label_count++); }
  // By label, the index of its item.
  std::vector<uint32_t> label_places() const;
};

// Consecutive registers, numbered as operands.
struct Registers {
  uint16_t first = 0;
  uint16_t count = 0;

  bool overlaps(const Registers& other) const {
    return first < other.first + other.count && other.first < first + count && count != 0 &&
           other.count != 0;
  }
  bool operator==(const Registers&) const = default;
};

// The registers that an instruction names, by operand; and EXEC if it writes that.
struct Footprint {
  explicit Footprint(const Item& item);

  bool reads(const Registers& registers) const;
  bool writes(const Registers& registers) const;

  std::array<Registers, 2> written;
  std::array<Registers, 4> read;
};

// Appends the allocated program, with its macros expanded and the shortest encodings chosen.
void expand(const mir::Program& program, const Frame& frame, Stream& stream);

// Removes needless branches, masks and compares.
void tidy(Stream& stream);

// `always` waits for everything after each memory instruction or export.
void insert_waits(Stream& stream, bool always);

// `always` puts the longest delay that any rule asks for before each instruction.
void insert_nops(Stream& stream, bool always);

// Gives the code, the line table and the counts of instructions.
void encode(Stream& stream, CompiledStage& compiled);

}  // namespace lockstep::compiler::gcn
