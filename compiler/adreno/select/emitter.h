// Sources, and what each category of instruction accepts as one.
#pragma once

#include "compiler/adreno/constant_file.h"
#include "compiler/adreno/preamble.h"
#include "compiler/adreno/target.h"
#include "compiler/backend.h"
#include "compiler/common/queries.h"
#include "compiler/mir/selector.h"

namespace lockstep::compiler::adreno {

using ir::Value;
using mir::Operand;

// Shared by the body and the preamble.
struct SelectionContext {
  const StageContext& stage;
  const PreamblePlan& preamble;
  ConstantFile& constants;
  Program& program;
};

// How an instruction reads a source, which decides its modifiers and immediates.
enum class As : uint8_t { kFloat, kInteger };

class Emitter : public mir::SelectorPart {
 public:
  // Something made on demand, for as long as the scope that made it is open.
  struct Memo {
    uint64_t key = 0;
    Operand operand;
  };
  struct OpenLoop {
    mir::BlockId preheader;
    std::vector<Memo> constants;
  };

  Emitter(mir::Selector& selector, const SelectionContext& context)
      : SelectorPart(selector), context(context) {}

  void open_scope();
  void close_scope();
  mir::ValueClass class_of(Value value) const;
  // Whether `value` may be folded into its user as an `op`.
  bool is(Value value, ir::Op op) const;
  // A register, a constant or a word of the constant file, without modifiers.
  Operand plain(Value value);
  Operand source(Value whole, As as);
  Operand in_register(const Operand& operand);
  Operand reg(Value value) { return in_register(plain(value)); }
  Operand collect(mir::Operands parts);
  void bind_results(Value at, const Operand& vector);
  unsigned used_results(Value at) const { return used_result_mask(shader, use_counts, at); }
  mir::Instruction& emit(Opcode opcode, std::initializer_list<Operand> defs,
                         std::initializer_list<Operand> uses, const Fields& fields = {});
  Operand alu(Opcode opcode, mir::ValueClass type, Operand x, Operand y = {},
              const Fields& fields = {});
  Operand alu3(Opcode opcode, Operand x, Operand y, Operand z, const Fields& fields = {});
  Operand convert(Type to, Type from, const Operand& source,
                  chip::Round round = chip::Round::kTowardZero);
  Operand multiply(const Operand& x, uint32_t x_bound, const Operand& y, uint32_t y_bound);
  Operand small_or_register(const Operand& operand);
  const Operand* recall(uint64_t key) const;
  Operand remember(uint64_t key, const Operand& operand);

  const SelectionContext& context;
  bool in_preamble = false;
  std::vector<OpenLoop> loops;
  std::array<Operand, 3> shared_workgroup_id;  // Where it arrives.

 private:
  Operand in_constant_file(const Operand& operand, As as);
  Operand as_immediate(const Operand& operand, As as);

  std::vector<Memo> memos_;
  std::vector<size_t> scopes_;  // The size of memos_ when each opened.
};

}  // namespace lockstep::compiler::adreno
