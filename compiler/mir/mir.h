// The machine IR: one form for all three chips, from selection to emission. Shared passes see
// registers, constraints and control flow. Opcodes, fields and modifiers are the target's.
//
// Registers are counted in bytes. In a file that is divided by lane those are one lane's bytes, so
// v3 is at 12; in any other they are the file's, so Gen's r3 is at 96.
//
// There are two control-flow graphs. The logical one is what a single lane follows, and carries the
// values of files that are divided by lane. The physical one is what the wave follows, through both
// sides of a divergent branch, and carries all other values. Blocks stand in program order, and
// only a loop's latch has an edge backwards.
//
// Selection makes SSA, with one liberty: a definition marked kUpdate writes into a value that
// already exists. That is how a payload is built in parts, an array is stored to, or a mask is kept
// across a loop. Lowering phis and spilling then give some values several whole definitions.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

#include "support/id.h"

namespace lockstep::compiler::mir {

using Value = Id<struct MachineValueTag>;
using BlockId = Id<struct BlockTag>;

using File = uint8_t;  // An index in Target::files.
inline constexpr unsigned kMaxFiles = 8;
inline constexpr File kNoFile = 0xff;
inline constexpr uint32_t kNoRegister = ~uint32_t{0};

enum class Layout : uint8_t {
  kLanes,    // Each lane has bytes of its own.
  kUniform,  // One for the wave, written whatever lanes are active.
  kMask,     // A bit for each lane.
};

struct ValueClass {
  File file = 0;
  Layout layout = Layout::kLanes;
  uint16_t bytes = 4;
  uint16_t align = 4;  // A power of two, and no less than the file's unit.

  constexpr bool operator==(const ValueClass&) const = default;
  constexpr uint32_t footprint() const { return (bytes + align - 1U) & ~(align - 1U); }
};

struct ValueInfo {
  ValueClass type;
  uint32_t hint = kNoRegister;  // Taken if it is free, even beyond the budget: VCC, for one.
  Value spill_of;               // Set on the place where another value is kept while spilled.
};

struct Operand {
  enum Kind : uint8_t {
    kNone,      // Absent; in a collect, copy or phi, undefined.
    kValue,     // `bits` is a Value.
    kConstant,  // A copy repeats these 32 bits to fill its size, or takes the low bytes.
    kSpecial,   // `bits` is the target's: EXEC, a constant register. A copy may read one.
    kRegister,  // Only `file` and `reg`. Made after allocation.
  };
  enum Flag : uint8_t {
    kFixed = 1 << 0,         // Must be at `reg`, which may lie beyond the budget.
    kTied = 1 << 1,          // A definition in the registers of use `tied_use`, of equal size.
    kPreferTied = 1 << 2,    // The same if it is free, so that a shorter encoding fits.
    kEarlyClobber = 1 << 3,  // A definition that overlaps no use.
    kUpdate = 1 << 4,        // A definition that changes some bytes or lanes, and keeps the rest.
    kLast = 1 << 5,          // Set by liveness: nothing reads the value after this instruction.
  };

  uint32_t bits = 0;
  uint32_t reg = kNoRegister;  // Of the operand's own first byte, once allocated.
  uint32_t modifiers = 0;      // The target's. None on the operands of pseudo instructions.
  uint16_t offset = 0;         // A use or an update may name a slice of its value.
  uint16_t bytes = 0;
  Kind kind = kNone;
  File file = kNoFile;
  uint8_t flags = 0;
  uint8_t tied_use = 0;

  static constexpr Operand undefined(unsigned bytes) { return {.bytes = uint16_t(bytes)}; }
  static constexpr Operand constant(uint32_t bits, unsigned bytes = 4) {
    return {.bits = bits, .bytes = uint16_t(bytes), .kind = kConstant};
  }
  static constexpr Operand special(uint32_t bits, unsigned bytes = 4) {
    return {.bits = bits, .bytes = uint16_t(bytes), .kind = kSpecial};
  }
  static constexpr Operand physical(File file, uint32_t reg, unsigned bytes) {
    return {.reg = reg, .bytes = uint16_t(bytes), .kind = kRegister, .file = file};
  }

  constexpr bool is_value() const { return kind == kValue; }
  constexpr bool is_constant() const { return kind == kConstant; }
  constexpr bool in_registers() const { return kind == kValue || kind == kRegister; }
  constexpr bool has(unsigned any_of) const { return (flags & any_of) != 0; }
  constexpr Value value() const { return Value(bits); }

  constexpr Operand with(unsigned more_flags) const {
    Operand result = *this;
    result.flags |= more_flags;
    return result;
  }
  constexpr Operand fixed(uint32_t at) const {
    Operand result = with(kFixed);
    result.reg = at;
    return result;
  }
  constexpr Operand tied(unsigned use, Flag strength = kTied) const {
    Operand result = with(strength);
    result.tied_use = use;
    return result;
  }
  constexpr Operand early_clobber() const { return with(kEarlyClobber); }
  constexpr Operand update() const { return with(kUpdate); }
  constexpr Operand modified(uint32_t new_modifiers) const {
    Operand result = *this;
    result.modifiers = new_modifiers;
    return result;
  }
  // Reading a slice keeps the whole value live; a split lets the parts go one by one.
  constexpr Operand slice(unsigned first_byte, unsigned size) const {
    Operand result = *this;
    result.offset += first_byte;
    result.bytes = size;
    if (reg != kNoRegister) result.reg += first_byte;
    return result;
  }
};

// Targets number their opcodes below kFirstPseudo. No pseudo instruction outlives allocation.
// Those that copy take no constraints, and move whole bytes: in a file that is not divided by lane,
// whatever lanes are active.
enum Pseudo : uint16_t {
  kFirstPseudo = 0xff00,
  kPhi = kFirstPseudo,  // A use for each logical predecessor.
  kInput,               // First in the program; its fixed definitions arrive with the wave.
  kUndef,               // Gives a value a beginning and no contents.
  kCopy,                // Use n to definition n, all at once. The files may differ.
  kCollect,             // The uses, end to end.
  kSplit,               // The reverse; the definitions may stop short.
};

struct Instruction {
  enum Flag : uint8_t {
    kTerminator = 1 << 0,  // Ends its block and defines nothing. Fix-ups go before it.
    kBarrier = 1 << 1,     // The scheduler moves nothing across it.
    kRemat = 1 << 2,       // Has one definition, reads no value, and may be repeated anywhere.
    kMerge = 1 << 3,       // A copy for a phi that writes only the active lanes; see lower_merges.
  };

  uint16_t opcode = 0;
  uint16_t def_count = 0;
  uint16_t use_count = 0;
  uint8_t flags = 0;
  // Sets of whatever the target wants kept in order, a bit each: kinds of memory, say. Two
  // instructions keep their order if one writes what the other reads or writes.
  uint8_t reads = 0;
  uint8_t writes = 0;
  uint32_t id : 24 = 0;  // The validator's, to find it again after a pass. A duplicate keeps it.
  uint32_t line = 0;
  Operand* operands = nullptr;  // Definitions, then uses. They never move.
  std::array<uint32_t, 4> field_words{};

  bool is_pseudo() const { return opcode >= kFirstPseudo; }
  bool has(unsigned any_of) const { return (flags & any_of) != 0; }
  std::span<Operand> defs() const { return {operands, def_count}; }
  std::span<Operand> uses() const { return {operands + def_count, use_count}; }
  std::span<Operand> all_operands() const { return {operands, size_t{def_count} + use_count}; }
  Operand& def(unsigned n = 0) const { return operands[n]; }
  Operand& use(unsigned n) const { return operands[def_count + n]; }

  // Up to 16 bytes of the target's own. They start as zero.
  template <class T>
  T fields() const {
    T result;
    std::memcpy(static_cast<void*>(&result), field_words.data(), sizeof(T));
    return result;
  }
  template <class T>
  Instruction& set_fields(const T& value) {
    static_assert(sizeof(T) <= sizeof(field_words) && std::is_trivially_copyable_v<T>);
    std::memcpy(field_words.data(), &value, sizeof(T));
    return *this;
  }
};

enum Graph : uint8_t { kLogical, kPhysical };

// Of a block's successors in one graph, at most one has an earlier predecessor or leads backwards.
// Fix-up copies therefore never need an edge of their own.
struct Block {
  std::vector<Instruction> instructions;
  std::array<std::vector<BlockId>, 2> predecessors;  // By Graph.
  std::array<std::array<BlockId, 2>, 2> successors;  // By Graph; unused places are none.
  BlockId target;                                    // Where its terminator leads.
  // Set where lanes that went apart meet again: the last block that they all left together.
  BlockId fork;
  BlockId loop;   // The header of the innermost loop that holds it.
  BlockId latch;  // On a loop's header: the loop's last block.
  BlockId outer;  // On a loop's header: the header of the loop around it.

  bool has_terminator() const {
    return !instructions.empty() && instructions.back().has(Instruction::kTerminator);
  }
};

class Program {
 public:
  // Instructions point into the program, so a copy is made by `clone`.
  Program() = default;
  Program(Program&&) = default;
  Program& operator=(Program&&) = default;

  std::vector<Block> blocks;
  std::vector<ValueInfo> values;

  // Set by allocation. For each file, the end of the bytes in use; fixed and hinted registers
  // beyond the ceiling do not count.
  std::array<uint32_t, kMaxFiles> usage{};
  std::array<uint32_t, kMaxFiles> demand{};  // The most bytes live at once, before spilling.
  uint32_t spills = 0;
  uint32_t reloads = 0;

  Block& operator[](BlockId id) { return blocks[id.index]; }
  const Block& operator[](BlockId id) const { return blocks[id.index]; }
  ValueInfo& operator[](Value value) { return values[value.index]; }
  const ValueInfo& operator[](Value value) const { return values[value.index]; }

  // All of a value, to define or to use.
  Operand whole(Value value) const {
    const ValueClass& type = (*this)[value].type;
    return {.bits = value.index, .bytes = type.bytes, .kind = Operand::kValue, .file = type.file};
  }
  Operand add_value(ValueClass type) {
    values.push_back({.type = type});
    return whole(Value(values.size() - 1));
  }
  bool is_whole(const Operand& operand) const {
    return operand.is_value() && operand.bytes == (*this)[operand.value()].type.bytes;
  }

  BlockId add_block();
  void add_edge(Graph graph, BlockId from, BlockId to);

  // An instruction that is in no block yet.
  Instruction make(uint16_t opcode, std::span<const Operand> defs, std::span<const Operand> uses);
  Instruction make_copy(const Operand& to, const Operand& from, uint32_t line);
  Instruction duplicate(const Instruction& instruction);
  Program clone() const;

 private:
  Operand* allocate_operands(size_t count);

  std::vector<std::vector<Operand>> chunks_;  // None outgrows its capacity.
};

}  // namespace lockstep::compiler::mir
