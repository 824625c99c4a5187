// Appends to a shader. It folds constants and simple identities, and reuses a visible instruction
// that computes the same, so what comes back may be an older value.
#pragma once

#include <initializer_list>

#include "compiler/ir/image.h"
#include "compiler/ir/ir.h"

namespace lockstep::compiler::ir {

class Builder {
 public:
  // The shader must have no instructions yet.
  explicit Builder(Shader& shader, uint32_t expected_size = 256);

  Shader& shader() const { return shader_; }
  unsigned bits(Value value) const { return shader_.bits(value); }

  // What the instructions built from now on carry.
  uint32_t line = 0;
  bool precise = false;

  Value constant(unsigned bits, uint64_t value);
  Value u32(uint32_t value) { return constant(32, value); }
  Value boolean(bool value) { return constant(1, value ? 1 : 0); }
  Value real(unsigned bits, double value);
  Value undef(unsigned bits);

  // Arithmetic, comparisons and derivatives: whatever takes its width from its operands.
  Value alu(Op op, Value a);
  Value alu(Op op, Value a, Value b);
  Value alu(Op op, Value a, Value b, Value c);
  Value alu(Op op, Value a, Value b, Value c, Value d);
  // With a constant as wide as `a`, or a shift's count.
  Value alu_imm(Op op, Value a, uint64_t b);
  Value select(Value condition, Value a, Value b) { return alu(Op::kSelect, condition, a, b); }
  Value fsub(Value a, Value b) { return alu(Op::kFAdd, a, alu(Op::kFNeg, b)); }
  // Zext and sext truncate if `bits` is narrower; they and f2f do nothing if it is the same.
  Value convert(Op op, unsigned bits, Value a);

  // Any instruction but a marker or phi. `bits` is 0 without a result. Returns the first result.
  Value emit(Op op, unsigned bits, Values operands, uint64_t immediate = 0, unsigned results = 1,
             uint8_t flags = 0);
  Value emit(Op op, unsigned bits, std::initializer_list<Value> operands, uint64_t immediate = 0,
             unsigned results = 1, uint8_t flags = 0) {
    return emit(op, bits, Values(operands.begin(), operands.size()), immediate, results, flags);
  }
  Value system(System value);
  Value descriptor(Binding binding, Value index, bool non_uniform = false);
  Value image(Op op, const ImageAccess& access, unsigned results);

  Variable variable(unsigned bits);
  Value load(Variable variable);
  void store(Variable variable, Value value);

  void begin_if(Value condition);
  void begin_else();
  void end_if();  // Adds the else if there was none.
  void begin_loop(uint8_t hints = 0);
  void break_if(Value condition);
  void end_loop();
  // Directly after a marker or another phi. It folds nothing and makes no constant.
  Value phi(unsigned bits, Values operands);
  Value phi(Value a, Value b) { return phi(bits(a), std::array{a, b}); }
  // A phi at a loop's head is made with its entry value twice, and completed by this.
  void set_back_edge(Value phi, Value value);

  // Whether `value` may be used at this point.
  bool visible(Value value) const { return open_[scope_of_[value.index]] != 0; }

 private:
  Value append(Op op, unsigned bits, Values operands, uint64_t immediate, unsigned results,
               uint8_t flags);
  Value find_or_append(Op op, unsigned bits, Values operands, uint64_t immediate, unsigned results,
                       uint8_t flags);
  void grow_table();
  void open_scope();
  void close_scope();

  struct Entry {
    uint32_t hash = 0;
    Value value;
  };
  struct OpenScope {
    uint32_t id = 0;
    bool is_then = false;
  };

  Shader& shader_;
  std::vector<Entry> table_;  // Open addressing, over pure instructions.
  uint32_t table_used_ = 0;
  std::vector<uint32_t> scope_of_;  // By value.
  std::vector<uint8_t> open_;       // By scope.
  std::vector<OpenScope> scopes_;
};

}  // namespace lockstep::compiler::ir
