#include "compiler/ir/builder.h"

#include <algorithm>

#include "compiler/ir/evaluate.h"
#include "compiler/ir/fold.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::ir {
namespace {

constexpr uint32_t kOutermostScope = 0;

uint32_t hash_of(Op op, unsigned bits, Values operands, uint64_t immediate) {
  constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  uint64_t hash = (immediate ^ immediate >> 32) * kOddMultiplier;
  hash = (hash + (static_cast<unsigned>(op) << 8 | bits)) * kOddMultiplier;
  for (const Value operand : operands) hash = (hash + operand.index + 1) * kOddMultiplier;
  return static_cast<uint32_t>(hash >> 32);
}

// Constants go second, and otherwise the older value first.
bool out_of_order(const Shader& shader, Value a, Value b) {
  if (shader.is_constant(a) != shader.is_constant(b)) return shader.is_constant(a);
  return a > b;
}

unsigned result_bits(const Builder& builder, Op op, Value a, Value b) {
  if (has(op, kCompares)) return 1;
  if (op == Op::kSelect) return builder.bits(b);
  if (!has(op, kConverts)) return builder.bits(a);
  if (op == Op::kPack) return builder.bits(a) * 2;
  if (op == Op::kHigh) return builder.bits(a) / 2;
  LOCKSTEP_ASSERT(op == Op::kFrexpExp || op == Op::kF2FTowardZero);
  return op == Op::kFrexpExp ? 32 : 16;
}

// The slots of the table to try. The first few follow the newest operand, so that a long shader
// walks through the table instead of missing the cache at each instruction.
class Probe {
 public:
  Probe(uint32_t hash, Values operands, size_t table_size)
      : jump_(hash & ~1u),
        mask_(table_size - 1),
        slot_(operands.empty() ? hash : 2 * std::ranges::max(operands).index) {}

  size_t slot() const { return slot_ & mask_; }
  // A run and its jump add up to an odd number, so every slot is reached.
  void advance() { slot_ += ++tried_ % kRun != 0 ? 1 : jump_; }

 private:
  static constexpr unsigned kRun = 4;

  uint32_t jump_;
  size_t mask_;
  size_t slot_;
  unsigned tried_ = 0;
};

}  // namespace

Builder::Builder(Shader& shader, uint32_t expected_size)
    : shader_(shader), table_(std::bit_ceil(expected_size * 2 + 2)), open_{1}, scopes_(1) {
  LOCKSTEP_ASSERT(shader.instructions.empty());
  shader.instructions.reserve(expected_size);
  shader.operand_pool.reserve(expected_size * 2);
  scope_of_.reserve(expected_size);
}

Value Builder::constant(unsigned bits, uint64_t value) {
  return find_or_append(Op::kConst, bits, {}, value & low_bits(bits), 1, 0);
}

Value Builder::real(unsigned bits, double value) { return constant(bits, from_real(value, bits)); }

Value Builder::undef(unsigned bits) { return find_or_append(Op::kUndef, bits, {}, 0, 1, 0); }

Value Builder::alu(Op op, Value a) { return emit(op, result_bits(*this, op, a, a), {a}); }

Value Builder::alu(Op op, Value a, Value b) {
  return emit(op, result_bits(*this, op, a, b), {a, b});
}

Value Builder::alu(Op op, Value a, Value b, Value c) {
  return emit(op, result_bits(*this, op, a, b), {a, b, c});
}

Value Builder::alu(Op op, Value a, Value b, Value c, Value d) {
  return emit(op, bits(a), {a, b, c, d});
}

Value Builder::alu_imm(Op op, Value a, uint64_t b) {
  return alu(op, a, constant(is_shift(op) ? 32 : bits(a), b));
}

Value Builder::convert(Op op, unsigned bits, Value a) {
  const bool extends = op == Op::kZext || op == Op::kSext;
  if (bits == this->bits(a) && (extends || op == Op::kTrunc || op == Op::kF2F)) return a;
  return emit(extends && bits < this->bits(a) ? Op::kTrunc : op, bits, {a});
}

Value Builder::emit(Op op, unsigned bits, Values operands, uint64_t immediate, unsigned results,
                    uint8_t flags) {
  if (precise) flags |= kPrecise;
  if (has(op, kArithmetic)) {
    std::array<Value, 4> ordered;
    LOCKSTEP_ASSERT(operands.size() == static_cast<size_t>(info(op).operand_count));
    for (size_t n = 0; n < operands.size(); ++n) ordered[n] = operands[n];
    if (has(op, kCommutes) && out_of_order(shader_, ordered[0], ordered[1])) {
      std::swap(ordered[0], ordered[1]);
    }
    const Values canonical(ordered.data(), operands.size());
    if (const Value folded = fold(*this, op, bits, canonical)) return folded;
    return find_or_append(op, bits, canonical, 0, 1, flags);
  }
  if (bits == 0) return append(op, 0, operands, immediate, 0, flags);
  if (is_pure({.op = op, .immediate = immediate})) {
    return find_or_append(op, bits, operands, immediate, results, flags);
  }
  return append(op, bits, operands, immediate, results, flags);
}

Value Builder::system(System value) {
  return emit(Op::kSystem, value == System::kFrontFacing ? 1 : 32, {}, to_immediate(value));
}

Value Builder::descriptor(Binding binding, Value index, bool non_uniform) {
  return emit(Op::kDescriptor, 32, {index}, to_immediate(binding), 1,
              non_uniform ? kNonUniform : 0);
}

Value Builder::image(Op op, const ImageAccess& access, unsigned results) {
  std::array<Value, kImageOperandCount> operands;
  unsigned count = 0;
  Image image = access.image;
  image.present = 0;
  for (unsigned operand = 0; operand < kImageOperandCount; ++operand) {
    if (!access[operand]) continue;
    operands[count++] = access[operand];
    image.present |= 1U << operand;
  }
  return emit(op, results == 0 ? 0 : 32, Values(operands.data(), count), to_immediate(image),
              results);
}

Variable Builder::variable(unsigned bits) {
  shader_.info.variable_bits.push_back(static_cast<uint8_t>(bits));
  return Variable(static_cast<uint32_t>(shader_.info.variable_bits.size() - 1));
}

Value Builder::load(Variable variable) {
  return append(Op::kLoadVar, shader_.info.variable_bits[variable.index], {}, variable.index, 1, 0);
}

void Builder::store(Variable variable, Value value) {
  append(Op::kStoreVar, 0, {&value, 1}, variable.index, 0, 0);
}

void Builder::begin_if(Value condition) {
  append(Op::kIf, 0, {&condition, 1}, 0, 0, 0);
  open_scope();
  scopes_.back().is_then = true;
}

void Builder::begin_else() {
  close_scope();
  append(Op::kElse, 0, {}, 0, 0, 0);
  open_scope();
}

void Builder::end_if() {
  if (scopes_.back().is_then) begin_else();
  close_scope();
  append(Op::kEndIf, 0, {}, 0, 0, 0);
}

void Builder::begin_loop(uint8_t hints) {
  append(Op::kLoop, 0, {}, 0, 0, hints);
  open_scope();
}

void Builder::break_if(Value condition) { append(Op::kBreak, 0, {&condition, 1}, 0, 0, 0); }

void Builder::end_loop() {
  close_scope();
  append(Op::kEndLoop, 0, {}, 0, 0, 0);
}

Value Builder::phi(unsigned bits, Values operands) {
  return append(Op::kPhi, bits, operands, 0, 1, 0);
}

void Builder::set_back_edge(Value phi, Value value) {
  shader_.operand_pool[shader_[phi].first_operand + 1] = value;
}

Value Builder::append(Op op, unsigned bits, Values operands, uint64_t immediate, unsigned results,
                      uint8_t flags) {
  const Value value(shader_.size());
  Instruction instruction{.op = op,
                          .bits = static_cast<uint8_t>(bits),
                          .results = static_cast<uint8_t>(results),
                          .flags = flags,
                          .line = line,
                          .first_operand = static_cast<uint32_t>(shader_.operand_pool.size()),
                          .operand_count = static_cast<uint32_t>(operands.size()),
                          .immediate = immediate};
  for (const Value operand : operands) shader_.operand_pool.push_back(operand);
  const uint32_t scope = is_ubiquitous(op) ? kOutermostScope : scopes_.back().id;
  shader_.instructions.push_back(instruction);
  scope_of_.push_back(scope);
  for (unsigned n = 1; n < results; ++n) {
    shader_.instructions.push_back(
        {.op = Op::kResult, .bits = instruction.bits, .results = 1, .line = line, .immediate = n});
    scope_of_.push_back(scope);
  }
  return value;
}

Value Builder::find_or_append(Op op, unsigned bits, Values operands, uint64_t immediate,
                              unsigned results, uint8_t flags) {
  if (table_used_ * 2 >= table_.size()) grow_table();
  const uint32_t hash = hash_of(op, bits, operands, immediate);
  Probe probe(hash, operands, table_.size());
  for (; table_[probe.slot()].value; probe.advance()) {
    if (table_[probe.slot()].hash != hash) continue;
    const Value candidate = table_[probe.slot()].value;
    Instruction& known = shader_[candidate];
    if (known.op != op || known.bits != bits || known.immediate != immediate ||
        !std::ranges::equal(shader_.operands(known), operands)) {
      continue;
    }
    if (!visible(candidate) || known.results != results) break;
    known.flags |= flags;
    return candidate;
  }
  const size_t slot = probe.slot();
  if (!table_[slot].value) ++table_used_;
  table_[slot] = {hash, append(op, bits, operands, immediate, results, flags)};
  return table_[slot].value;
}

void Builder::grow_table() {
  std::vector<Entry> entries(table_.size() * 4);
  entries.swap(table_);
  for (const Entry& entry : entries) {
    if (!entry.value) continue;
    Probe probe(entry.hash, shader_.operands(entry.value), table_.size());
    while (table_[probe.slot()].value) probe.advance();
    table_[probe.slot()] = entry;
  }
}

void Builder::open_scope() {
  scopes_.push_back({.id = static_cast<uint32_t>(open_.size())});
  open_.push_back(1);
}

void Builder::close_scope() {
  LOCKSTEP_ASSERT(scopes_.size() > 1);
  open_[scopes_.back().id] = 0;
  scopes_.pop_back();
}

}  // namespace lockstep::compiler::ir
