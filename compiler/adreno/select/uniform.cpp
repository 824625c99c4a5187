// Push constants and uniform buffers. What is at a known place is in the constant file already.
#include <algorithm>

#include "compiler/adreno/select/subjects.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::adreno {
namespace {

constexpr uint32_t kMaxRelativeBase = 511;

class Uniforms : mir::SelectorPart {
 public:
  Uniforms(Emitter& e, Memory& memory) : SelectorPart(e), e_(e), memory_(memory) {}

  void load_push(Value at) {
    if (shader.bits(at) != 32) unsupported("push constants narrower than 32 bits");
    const Value offset = shader.operand(at, 0);
    const std::optional<uint64_t> known = shader.constant(offset);
    if (!known)
      return load_indexed_constants(at, e_.context.constants.all_push_constants(), offset);
    for_each_bit(e_.used_results(at), [&](unsigned n) {
      bind(ir::result(at, n), Operand::special(e_.context.constants.push_constant(*known / 4 + n)));
    });
  }

  void load_uniform(Value at) {
    if (shader.bits(at) != 32) unsupported("uniform buffer members narrower than 32 bits");
    const Value offset = shader.operand(at, 1);
    if (shader[shader.operand(at, 0)].as<ir::Binding>().binding ==
        constants_binding(shader.info.stage)) {
      if (const auto first = e_.context.constants.tables(shader.info.constants)) {
        return load_indexed_constants(at, *first, offset);
      }
    }
    const Descriptor buffer = memory_.descriptor(shader.operand(at, 0));
    unsigned wanted = e_.used_results(at);
    if (shader.is_constant(offset) && buffer.slot.is_constant()) {
      for_each_bit(wanted, [&](unsigned n) {
        const uint32_t word = shader[offset].immediate / 4 + n;
        if (const auto place = e_.context.constants.uniform(buffer.base, buffer.slot.bits, word)) {
          bind(ir::result(at, n), Operand::special(*place));
          wanted &= ~(1U << n);
        }
      });
    }
    load_by_ldc(at, buffer, wanted);
  }

 private:
  // `first` is the component of the constant file that holds offset 0.
  void load_indexed_constants(Value at, uint32_t first, Value offset) {
    const Address where = memory_.address(offset, 2, kMaxRelativeBase - shader[at].results, first);
    const Operand a0 = memory_.address_register(where.base);
    for_each_bit(e_.used_results(at), [&](unsigned n) {
      const Operand word = Operand::special(where.offset + n).modified(kRelative);
      bind(ir::result(at, n), e_.emit(Opcode::kMov, {b.temp(kFull)}, {word, a0}).def());
    });
  }

  Operand load_uniform_words(const Descriptor& buffer, const Operand& vec4, unsigned first,
                             unsigned count) {
    const Fields fields{.offset = static_cast<int16_t>(first),
                        .count = static_cast<uint8_t>(count),
                        .base = buffer.base,
                        .bindless = true,
                        .nonuniform = buffer.nonuniform};
    const Operand index = e_.small_or_register(vec4);
    const Operand slot = e_.small_or_register(buffer.slot);
    mir::Instruction& load =
        e_.emit(Opcode::kLdc, {b.temp(words(count))}, {index, Operand(), slot}, fields);
    load.reads = kCoverage;
    return load.def();
  }

  // ldc reads within one vec4, from a component that the instruction names.
  void load_by_ldc(Value at, const Descriptor& buffer, unsigned wanted) {
    const Value offset = shader.operand(at, 1);
    ir::SplitOffset split = ir::split_offset(shader, offset);
    if (!e_.is(offset, shader.op(offset)) || (split.base && memory_.known_zeros(split.base) < 4)) {
      if (shader[at].as<ir::Memory>().alignment < kVec4Bytes) {
        return for_each_bit(wanted, [&](unsigned n) {
          bind(ir::result(at, n), load_any_word(buffer, memory_.address(offset, 2, 0, n).base));
        });
      }
      split = {offset, 0};
    }
    while (wanted != 0) {
      const unsigned first = std::countr_zero(wanted);
      const int64_t word = split.constant / 4 + first;
      const unsigned count = std::min<unsigned>(4 - (word & 3), std::bit_width(wanted) - first);
      Operand vec4 = Operand::constant(word >> 2);
      if (split.base) {
        const Operand base = memory_.shifted_down(split.base, 4);
        vec4 = vec4.bits == 0 ? base : e_.alu(Opcode::kAddU, kFull, base, vec4);
      }
      std::array<Operand, 4> parts;
      b.split(load_uniform_words(buffer, vec4, word & 3, count), kFull, {parts.data(), count});
      for (unsigned n = 0; n < count; ++n) bind(ir::result(at, first + n), parts[n]);
      wanted &= ~(low_bits(count) << first);
    }
  }

  Operand load_any_word(const Descriptor& buffer, const Operand& word) {
    const Operand vec4 = e_.alu(Opcode::kShrB, kFull, word, Operand::constant(2));
    const Operand all = load_uniform_words(buffer, vec4, 0, 4);
    const Operand a0 =
        memory_.address_register(e_.alu(Opcode::kAndB, kHalf, word, Operand::constant(3)));
    return e_.emit(Opcode::kMov, {b.temp(kFull)}, {all.modified(kRelative), a0}).def();
  }

  Emitter& e_;
  Memory& memory_;
};

}  // namespace

void load_push(Emitter& e, Memory& memory, Value at) { return Uniforms(e, memory).load_push(at); }

void load_uniform(Emitter& e, Memory& memory, Value at) {
  return Uniforms(e, memory).load_uniform(at);
}

}  // namespace lockstep::compiler::adreno
