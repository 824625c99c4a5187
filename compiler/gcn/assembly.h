// Real instructions in their final order, and the passes that make them legal.
#pragma once

#include "compiler/cfg/graph.h"
#include "compiler/compiler.h"
#include "compiler/gcn/machine.h"

namespace lockstep::compiler::gcn {

struct Emitted {
  hw::Instruction instruction;
  uint32_t line = 0;
  uint8_t address_dwords = 0;  // Of an image instruction, whose encoding does not say.

  bool is(Opcode opcode) const { return instruction.opcode == opcode; }
  bool branches() const { return hw::info(instruction).src[0] == hw::Type::kLabel; }
  bool falls_through() const { return !is(Opcode::s_branch) && !is(Opcode::s_endpgm); }
  static bool only_branches() { return true; }
  bool implies(const Emitted& next) const {
    return is(Opcode::s_cbranch_execz) && next.is(Opcode::s_cbranch_execz);
  }
  bool invert();
};

using Block = cfg::Block<Emitted>;

struct Assembly : cfg::Graph<Emitted> {
  isa::Target target() const { return model->target; }
  Emitted make(Opcode opcode, int32_t imm = 0, uint32_t line = 0) const {
    return {{.opcode = opcode, .imm = imm, .model = model}, line};
  }

  const hw::Model* model = &hw::kVega;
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
  explicit Footprint(const Emitted& emitted);

  bool reads(const Registers& registers) const;
  bool writes(const Registers& registers) const;

  std::array<Registers, 2> written;
  std::array<Registers, 4> read;
};

// Appends the allocated program, with its macros expanded and the shortest encodings chosen.
void expand(const mir::Program& program, const Frame& frame, Assembly& assembly);

// Removes needless branches, masks and compares.
void tidy(Assembly& assembly);

// `always` waits for everything after each memory instruction or export.
void insert_waits(Assembly& assembly, bool always);

// `always` puts the longest delay that any rule asks for before each instruction.
void insert_nops(Assembly& assembly, bool always);
// In place of that, for a chip without wait states. `always` drains the ALUs before each
// instruction.
void insert_dependency_waits(Assembly& assembly, bool always);
// Tells such a chip's scheduler which instructions would stall.
void insert_delays(Assembly& assembly);

// Gives the code, the line table and the counts of instructions.
void encode(Assembly& assembly, CompiledStage& compiled);

}  // namespace lockstep::compiler::gcn
