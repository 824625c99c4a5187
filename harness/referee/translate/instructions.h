// Translates the instructions that do not branch, each through the class that knows its subject.
#pragma once

#include "harness/referee/interface/inputs.h"
#include "harness/referee/translate/images.h"
#include "harness/referee/translate/memory.h"
#include "harness/referee/translate/values.h"

namespace lockstep::harness::referee {

// What a stage's translation works from, and leaves its notes in.
struct Job {
  const spirv::Module& module;
  const Setting& setting;
  const emu::Interface& interface;
  const SharedLayout& shared;
  const Links& links;
  emu::Linkage* linkage;
  Ledger& ledger;
  Resources& resources;
  Monitor& monitor;
};

class Instructions {
 public:
  Instructions(Emitter& e, const Job& job, Values& values, Variables& variables);

  // Declares the module's variables, and gives the inputs their values.
  void begin();
  // `is_read` is whether anything uses the result.
  Item translate(const spirv::Instruction& in, bool is_read);
  // What may go into a variable or a phi.
  Scalars scalars_of(uint32_t id) { return pointers_.settle(values_[id]); }
  // An item whose scalars were computed.
  Item make(uint32_t type, Scalars parts);
  void demote();
  // Hands on the outputs.
  void finish();

 private:
  Item declare(uint32_t id, uint32_t type, uint32_t initializer);
  Item pointer_of(uint32_t id, const spirv::Instruction& in, size_t flags);
  Item load(const Item& pointer);
  void store(const Item& pointer, const Scalars& values);
  void emit(const spirv::Instruction& in);
  Item chain(const spirv::Instruction& in);
  Semantics semantics_of(uint32_t scope, uint32_t semantics) const;
  Item atomic(const spirv::Instruction& in, bool is_read);
  std::optional<Item> on_memory(const spirv::Instruction& in, bool is_read);
  std::optional<Item> on_composites(const spirv::Instruction& in);
  Operation operation_of(const spirv::Instruction& in, std::span<const uint32_t> operands);
  Scalars interpolate(const spirv::Instruction& in);
  Scalars extended(const spirv::Instruction& in);
  Scalars read_clock(uint32_t type);
  Scalars compute(const spirv::Instruction& in);

  Emitter& e_;
  const Job& job_;
  const spirv::Module& module_;
  Values& values_;
  Variables& variables_;
  Subgroups subgroups_;
  Handles handles_;
  Pointers pointers_;
  Memory memory_;
  Images images_;
  Patch patch_;
  Inputs inputs_;
  emu::lanes::Registers emitted_;  // How many vertices, by a geometry shader.
  Value clock_;
  std::vector<std::pair<const spirv::Variable*, Variable*>> input_variables_;
};

}  // namespace lockstep::harness::referee
