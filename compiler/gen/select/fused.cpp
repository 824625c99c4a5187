// Several IR instructions at once: uniform arithmetic four at a time, and linear interpolation.
#include <algorithm>

#include "compiler/gen/select/subjects.h"

namespace lockstep::compiler::gen {
namespace {

constexpr unsigned kVectorWidth = 4;
constexpr unsigned kVectorBytes = 4 * kVectorWidth;
// Enough for the product of two 4x4 matrices.
constexpr unsigned kSearchWindow = 96;

using Sources = std::array<Operand, 3>;

bool same_but_for_offset(const Operand& a, const Operand& b) {
  return a.kind == b.kind && a.bits == b.bits && a.modifiers == b.modifiers;
}

// A mask of the sources that lie `lane` dwords after the first's. The others must be the same.
std::optional<unsigned> stepping_sources(const Sources& first, const Sources& other,
                                         unsigned lane) {
  unsigned mask = 0;
  for (unsigned n = 0; n < first.size(); ++n) {
    if (!same_but_for_offset(first[n], other[n])) return std::nullopt;
    if (first[n].offset == other[n].offset) continue;
    if (first[n].offset % kVectorBytes != 0 || other[n].offset != first[n].offset + 4 * lane)
      return std::nullopt;
    mask |= 1U << n;
  }
  return mask;
}

class Fusions : mir::SelectorPart {
 public:
  Fusions(Values& v, Alu& alu) : SelectorPart(v), v_(v), alu_(alu) {}

  // Uniform matrices lie in the pushed constants column by column, so their products need a quarter
  // of the instructions.
  bool select_vector(Value at) {
    const Op op = shader.op(at);
    const auto is_candidate = [&](Value value) {
      return shader.op(value) == op && shader.bits(value) == 32 && v_.is_uniform(value) &&
             bound(value).kind == Operand::kNone;
    };
    if ((op != Op::kFMul && op != Op::kFAdd && op != Op::kFFma) || !is_candidate(at)) return false;
    std::optional<Sources> first = ready_sources(at);
    const auto starts_vector = [&](const Operand& operand) {
      return operand.is_value() && operand.offset % kVectorBytes == 0 &&
             program[operand.value()].type.align >= kVectorBytes;
    };
    if (!first || std::ranges::none_of(*first, starts_vector)) return false;

    std::array<Value, kVectorWidth> members{at};
    unsigned count = 1;
    unsigned stepping = 0;
    const uint32_t end = std::min(at.index + kSearchWindow, shader.size());
    for (Value next(at.index + 1); next.index < end && count < kVectorWidth; ++next.index) {
      if (ir::has(shader.op(next), ir::kControl)) break;
      std::optional<Sources> sources = is_candidate(next) ? ready_sources(next) : std::nullopt;
      if (!sources) continue;
      std::optional<unsigned> mask = stepping_sources(*first, *sources, count);
      if (!mask) {
        std::swap((*sources)[0], (*sources)[1]);
        mask = stepping_sources(*first, *sources, count);
      }
      if (!mask || *mask == 0 || (count > 1 && *mask != stepping)) continue;
      stepping = *mask;
      members[count++] = next;
    }
    if (count == 1) return false;

    Sources& sources = *first;
    for (unsigned n = 0; n < sources.size(); ++n) {
      if ((stepping >> n & 1) == 0) continue;
      if (!starts_vector(sources[n])) return false;
      View view = view_of(sources[n]);
      view.vertical = view.width = kVectorWidth;
      view.horizontal = 1;
      sources[n] = viewed(sources[n].slice(0, kVectorBytes), view);
    }
    const Fields four = Fields::unmasked(kVectorWidth);
    const Operand vector =
        op == Op::kFFma
            ? v_.compute(Opcode::kMad, four, Type::kF, {sources[2], sources[0], sources[1]})
            : v_.compute(op == Op::kFMul ? Opcode::kMul : Opcode::kAdd, four, Type::kF,
                         {sources[0], sources[1]});
    for (unsigned n = 0; n < count; ++n) bind(members[n], vector.slice(4 * n, 4));
    return true;
  }

  // The front end writes mix(x, y, a) as y * a + (-x * a + x).
  bool select_blend(Value at) {
    if (!v_.model.has(Opcode::kLrp)) return false;
    Value outer(at.index + 1);
    while (outer.index < shader.size() && shader.is_constant(outer)) ++outer.index;
    if (shader.op(at) != Op::kFFma || outer.index == shader.size() ||
        shader.op(outer) != Op::kFFma || shader.operand(outer, 2) != at ||
        use_counts[at.index] != 1 || v_.is_uniform(at) || shader.bits(at) != 32 ||
        shader[outer].precise()) {
      return false;
    }
    const Value x = shader.operand(at, 2);
    const auto negates = [&](Value a, Value b) {
      if (shader.op(a) == Op::kFNeg) return shader.operand(a, 0) == b;
      return shader.is_constant(a) && shader.constant(b) == (shader[a].immediate ^ 0x80000000);
    };
    for (unsigned n = 0; n < 2; ++n) {
      const Value factor = shader.operand(at, n);
      const Value other = shader.operand(at, 1 - n);
      for (unsigned m = 0; m < 2; ++m) {
        const Value weight = shader.operand(outer, m);
        if (!(negates(factor, x) && other == weight) && !(factor == x && negates(other, weight)))
          continue;
        bind(outer, v_.compute(Opcode::kLrp, v_.all_channels(), Type::kF,
                               {v_.source(weight, Type::kF),
                                v_.source(shader.operand(outer, 1 - m), Type::kF),
                                v_.source(x, Type::kF)}));
        alu_.note_producer(outer);
        return true;
      }
    }
    return false;
  }

 private:
  // The sources of an instruction, if they are at hand already.
  std::optional<std::array<Operand, 3>> ready_sources(Value at) {
    const ir::Values operands = shader.operands(at);
    for (const Value whole : operands) {
      const Value operand = strip_modifiers(shader, whole).value;
      if (!shader.is_constant(operand) && !bound(operand).is_value()) return std::nullopt;
    }
    Sources sources;
    for (size_t n = 0; n < operands.size(); ++n) {
      const bool may_be_immediate = n == 1 && operands.size() == 2;
      sources[n] = may_be_immediate ? v_.source_or_immediate(operands[n], Type::kF)
                                    : v_.source(operands[n], Type::kF);
    }
    return sources;
  }

  Values& v_;
  Alu& alu_;
};

}  // namespace

bool select_vector(Values& v, Alu& alu, Value at) { return Fusions(v, alu).select_vector(at); }

bool select_blend(Values& v, Alu& alu, Value at) { return Fusions(v, alu).select_blend(at); }

}  // namespace lockstep::compiler::gen
