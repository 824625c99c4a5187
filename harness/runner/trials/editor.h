// Copies a valid SPIR-V module, an instruction at a time, with changes. It shares nothing with the
// compiler, whose results the changed modules help to judge.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "harness/script/spirv.h"

namespace lockstep::harness::runner {

using script::SpirvInstruction;
using Words = std::vector<uint32_t>;

// A scalar or a vector of numbers or booleans.
struct Numbers {
  spv::Op kind = spv::OpNop;  // OpTypeFloat, OpTypeInt or OpTypeBool. OpNop for any other type.
  uint32_t bits = 32;
  uint32_t count = 1;

  bool is_float() const { return kind == spv::OpTypeFloat; }
};

class Editor {
 public:
  explicit Editor(const Words& module);

  // Calls `visit` with each instruction, which it must keep or replace, and gives the new module.
  Words rewrite(const std::function<void(SpirvInstruction)>& visit);

  // These describe the module as it was. An id that it lacks has an empty definition.
  const std::vector<SpirvInstruction>& instructions() const { return instructions_; }
  SpirvInstruction definition(uint32_t id) const;
  uint32_t type_of(uint32_t value) const;  // Zero for what has none.
  Numbers numbers_of(uint32_t type) const;
  // Its first operand, or zero if it has none.
  std::optional<uint32_t> decoration(uint32_t id, spv::Decoration decoration) const;
  // The variable that a pointer leads into, or nothing.
  SpirvInstruction variable_of(uint32_t pointer) const;
  // Which of GLSL.std.450's functions the instruction calls. Zero is none.
  uint32_t glsl_function(SpirvInstruction in) const;

  // From SPIR-V 1.4 on, an entry point lists every global variable that it uses.
  bool lists_globals() const;

  uint32_t new_id() { return bound_++; }
  uint32_t type(const Numbers& numbers);
  uint32_t pointer_type(uint32_t storage, uint32_t pointee);
  // With `value` in every component. An `id` of zero asks for any.
  uint32_t constant(uint32_t type, double value, uint32_t id = 0);
  uint32_t word(uint32_t value) { return constant(type({spv::OpTypeInt}), value); }
  void declare(spv::Op op, const Words& operands);

  void keep(SpirvInstruction in);
  // Keeps it under a new result id, which it returns. `redefine` must then give the old id a value.
  uint32_t keep_renamed(Words in);
  void redefine(SpirvInstruction in, uint32_t value);

  // To the function that is being copied. `compute` returns the id of the result.
  void emit(spv::Op op, const Words& operands);
  uint32_t compute(spv::Op op, uint32_t type, Words operands);

 private:
  uint32_t declare_type(spv::Op op, const Words& operands);

  const Words& module_;
  std::vector<SpirvInstruction> instructions_;
  std::map<uint32_t, SpirvInstruction> definitions_;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> decorations_;  // By id and decoration.
  std::map<Words, uint32_t> types_;                                // By opcode and operands.
  std::map<uint32_t, Words> type_words_;                           // The reverse.
  std::map<std::pair<uint32_t, double>, uint32_t> constants_;      // By type and value.
  uint32_t bound_;
  Words declarations_;
  Words functions_;
  bool in_functions_ = false;
};

}  // namespace lockstep::harness::runner
