#include "compiler/opt/lower/expander.h"

#include <utility>

namespace lockstep::compiler::opt {
namespace {

using namespace ir;

bool is_division(Op op) { return op >= Op::kIDiv && op <= Op::kURem; }

bool reads_signed(Op op) {
  switch (op) {
    case Op::kIMulHigh:
    case Op::kIDiv:
    case Op::kIRem:
    case Op::kIMod:
    case Op::kIAbs:
    case Op::kIMin:
    case Op::kIMax:
    case Op::kIShr:
    case Op::kILt:
    case Op::kIGe: return true;
    default: return false;
  }
}

// Does 8- or 16-bit arithmetic at 32 bits.
Term widen(const Operation& operation, unsigned width) {
  const Op op = operation.op;
  const bool is_float = has(op, kFloatOperands) || op == Op::kLdexp;
  const Op extension = is_float ? Op::kF2F : reads_signed(op) ? Op::kSext : Op::kZext;
  std::array<Value, 3> wide;
  size_t count = 0;
  for (const Term& operand : {operation.a, operation.b, operation.c}) {
    if (!operand.value) break;
    wide[count++] = operand.bits() == width ? operand.convert(extension, 32).value : operand.value;
  }
  if (is_shift(op)) wide[1] = (Int(operation.b) & (width - 1)).value;
  const Term& a = operation.a;
  if (op == Op::kIMulHigh || op == Op::kUMulHigh) {
    return (Int(a.beside(wide[0])) * a.beside(wide[1]) >> width).convert(Op::kTrunc, width);
  }
  const bool narrows = operation.bits == width;
  const Term result =
      a.beside(a.expander->emit(op, narrows ? 32 : operation.bits, {wide.data(), count}));
  return narrows ? result.convert(is_float ? Op::kF2F : Op::kTrunc, width) : result;
}

Term expand(const Operation& operation) {
  const Op op = operation.op;
  const unsigned width = op == Op::kSelect ? operation.bits : operation.a.bits();
  if (has(op, kConverts) && op != Op::kFrexpExp) return expand_conversion(operation);
  if (width < 32) return widen(operation, width);
  if (has(op, kFloatOperands) || op == Op::kLdexp) return expand_float(operation);
  if (is_division(op)) return expand_division(operation);
  return width == 64 ? expand_int64(operation) : expand_integer(operation);
}

}  // namespace

Value Expander::emit(Op op, unsigned bits, Values operands) {
  const Shader& shader = builder.shader();
  // Multiplying by the inverse of a constant beats even a native division.
  const bool divides_by_constant = is_division(op) && shader.is_constant(operands[1]);
  if (!divides_by_constant && capabilities.is_native(op, bits, shader.bits(operands[0]))) {
    return builder.emit(op, bits, operands);
  }
  const auto term = [&](size_t n) {
    return Term{this, n < operands.size() ? operands[n] : Value()};
  };
  return expand({op, bits, term(0), term(1), term(2), term(3)}).value;
}

Term Term::apply(Op op) const {
  return beside(expander->emit(op, op == Op::kFrexpExp ? 32 : bits(), {&value, 1}));
}

Term Term::apply(Op op, Term b) const {
  const unsigned result_bits = has(op, kCompares) ? 1 : op == Op::kPack ? 2 * bits() : bits();
  return beside(expander->emit(op, result_bits, std::array{value, b.value}));
}

Term Term::apply(Op op, Term b, Term c) const {
  const unsigned result_bits = op == Op::kSelect ? b.bits() : bits();
  return beside(expander->emit(op, result_bits, std::array{value, b.value, c.value}));
}

Term Term::convert(Op op, unsigned to_bits) const {
  const bool extends = op == Op::kZext || op == Op::kSext;
  if (to_bits == bits() && (extends || op == Op::kTrunc || op == Op::kF2F)) return *this;
  return beside(
      expander->emit(extends && to_bits < bits() ? Op::kTrunc : op, to_bits, {&value, 1}));
}

Int to_number(Int boolean) {
  Builder& b = boolean.builder();
  return select(boolean, boolean.beside(b.u32(1)), boolean.beside(b.u32(0)));
}

}  // namespace lockstep::compiler::opt
