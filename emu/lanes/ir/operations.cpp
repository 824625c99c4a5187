#include "emu/lanes/ir/operations.h"

#include <algorithm>

#include "emu/lanes/ir/draft.h"
#include "emu/lanes/kernels/kernels.h"
#include "support/error.h"

namespace lockstep::emu::lanes {
namespace {

using Width = Cell::Width;
using Role = Cell::Role;

constexpr uint32_t kOnes = ~uint32_t{0};

bool is_vector(const Draft& draft, Value value) {
  return value && draft.cells.at(value.index).width == Width::kVector;
}

bool differs_in_wave(const Draft& draft, Value value) {
  return is_vector(draft, value) && !draft.cells[value.index].by_wave;
}

Cell result_of(const Draft& draft, std::initializer_list<Value> sources) {
  const auto vector = [&](Value source) { return is_vector(draft, source); };
  const auto differs = [&](Value source) { return differs_in_wave(draft, source); };
  if (std::ranges::any_of(sources, differs)) return {Width::kVector};
  return std::ranges::any_of(sources, vector) ? draft.word_for_each_wave() : Cell{Width::kScalar};
}

Cell mask_result(bool whole_waves) { return {Width::kMask, Role::kResult, whole_waves}; }
bool whole_waves(const Draft& draft, Mask mask) { return draft.cells.at(mask.index).whole_waves; }

// The constant that leaves the other operand as it is, on the right.
std::optional<uint32_t> right_identity(Op op) {
  switch (op) {
    case Op::kAdd:
    case Op::kSub:
    case Op::kOr:
    case Op::kXor:
    case Op::kAndNot:
    case Op::kShl:
    case Op::kShrU:
    case Op::kShrS: return 0;
    case Op::kMul: return 1;
    case Op::kAnd: return kOnes;
    default: return std::nullopt;
  }
}

bool commutes(Op op) {
  return op == Op::kAdd || op == Op::kMul || op == Op::kAnd || op == Op::kOr || op == Op::kXor;
}

uint32_t mark_indexed(Draft& draft, Registers file) {
  LOCKSTEP_ASSERT(file.count != 0);
  for (unsigned i = 0; i < file.count; ++i) draft.cells[file[i].index].role = Role::kVisible;
  return file.count;
}

}  // namespace

Value OperationBuilder::op(Op op, Value a, Value b, Value c) {
  Draft& draft = *draft_;
  LOCKSTEP_ASSERT(a);
  if (literal(a) && (!b || literal(b)) && (!c || literal(c))) {
    return constant(evaluate(op, draft.float_mode, *literal(a), literal(b).value_or(0),
                             literal(c).value_or(0)));
  }
  if (commutes(op) && literal(a)) std::swap(a, b);
  if (const std::optional<uint32_t> right = literal(b)) {
    if (right == right_identity(op)) return snapshot(a);
    if (*right == 0 && (op == Op::kAnd || op == Op::kMul)) return b;
  }
  if (op == Op::kMove && !draft.cells[a.index].is_register()) return a;
  return Value(draft.compute({.code = Code::kAlu, .op = static_cast<uint8_t>(op)},
                             result_of(draft, {a, b, c}), {a.index, b.index, c.index}));
}

Value OperationBuilder::select(Mask condition, Value if_set, Value if_clear) {
  if (condition == all() || if_set == if_clear) return snapshot(if_set);
  if (condition == none()) return snapshot(if_clear);
  const Cell result =
      whole_waves(*draft_, condition) ? result_of(*draft_, {if_set, if_clear}) : Cell{};
  return Value(draft_->compute({.code = Code::kSelect}, result,
                               {condition.index, if_set.index, if_clear.index}));
}

Mask OperationBuilder::compare(Compare compare, Value a, Value b) {
  if (compare <= Compare::kNe && literal(a) && literal(b)) {
    return (a == b) == (compare == Compare::kEq) ? all() : none();
  }
  if (compare == Compare::kLtU && a == b) return none();  // The carry of adding zero.
  const bool scalar = !is_vector(*draft_, a) && !is_vector(*draft_, b);
  return Mask(draft_->compute({.code = Code::kCompare, .op = static_cast<uint8_t>(compare)},
                              mask_result(scalar && shape().row_lanes >= kChunkLanes),
                              {a.index, b.index}));
}

void OperationBuilder::set_float_mode(FloatMode mode) { draft_->float_mode = mode; }

Value OperationBuilder::clamp(Value a, int32_t low, int32_t high) {
  return op(Op::kMaxS, op(Op::kMinS, a, constant(high)), constant(low));
}

Value OperationBuilder::flush_below(Value a, float least) {
  const Mask tiny =
      compare(Compare::kLtU, op(Op::kAnd, a, constant(~kSignBit)), constant_float(least));
  return select(tiny, op(Op::kAnd, a, constant(kSignBit)), a);
}

std::vector<Value> OperationBuilder::call(LaneFunction function, std::span<const Value> in,
                                          unsigned results) {
  LOCKSTEP_ASSERT(in.size() <= kMaxCallOperands && results <= kMaxCallOperands && results != 0);
  const auto vector = [&](Value source) { return is_vector(*draft_, source); };
  const Cell result{std::ranges::any_of(in, vector) ? Width::kVector : Width::kScalar};
  std::vector<CellIndex> sources;
  std::vector<CellIndex> cells;
  for (const Value source : in) sources.push_back(source.index);
  while (cells.size() < results) cells.push_back(draft_->add_cell(result));
  draft_->tables.functions.push_back(function);
  const uint32_t entry = draft_->tables.functions.size() - 1;
  draft_->emit({.code = Code::kCall, .detail = entry}, cells, sources);
  return {cells.begin(), cells.end()};
}

void OperationBuilder::write(Value reg, Value value, Mask under) {
  LOCKSTEP_ASSERT(value && draft_->cells.at(reg.index).is_register());
  if (under == none() || reg == value) return;
  if (!differs_in_wave(*draft_, reg)) {
    if (differs_in_wave(*draft_, value)) value = read_first(value, under);
    if (shape().row_lanes != kChunkLanes) under = any(under);
  }
  const std::array sources{value.index, kAbsent, kAbsent};
  draft_->emit({.code = Code::kAlu, .op = static_cast<uint8_t>(Op::kMove), .under = under.index},
               {&reg.index, 1}, sources);
}

void OperationBuilder::write(Mask reg, Mask value, Mask under) {
  LOCKSTEP_ASSERT(value && draft_->cells.at(reg.index).is_register());
  if (under == none() || reg == value) return;
  const std::array sources{value.index, kAllMask};
  draft_->emit(
      {.code = Code::kMaskOp, .op = static_cast<uint8_t>(MaskOp::kAnd), .under = under.index},
      {&reg.index, 1}, sources);
}

Mask OperationBuilder::mask_op(MaskOp op, Mask a, Mask b) {
  LOCKSTEP_ASSERT(a && b);
  if (op != MaskOp::kAndNot && (a == all() || a == none())) std::swap(a, b);
  const bool keeps_a = op == MaskOp::kAnd ? b == all() : b == none();
  if (keeps_a || (a == b && (op == MaskOp::kAnd || op == MaskOp::kOr))) {
    if (!draft_->cells.at(a.index).is_register()) return a;
    // A register may be written before this result is used.
    op = MaskOp::kAnd;
    b = all();
  }
  if ((op == MaskOp::kAnd && b == none()) || (op == MaskOp::kAndNot && b == all())) return none();
  return Mask(draft_->compute({.code = Code::kMaskOp, .op = static_cast<uint8_t>(op)},
                              mask_result(whole_waves(*draft_, a) && whole_waves(*draft_, b)),
                              {a.index, b.index}));
}

Mask OperationBuilder::any(Mask a, unsigned cluster) {
  if (cluster == 0) cluster = shape().row_lanes;
  LOCKSTEP_ASSERT(std::has_single_bit(cluster) && cluster <= shape().row_lanes);
  if (whole_waves(*draft_, a)) return a;
  const bool whole = cluster == shape().row_lanes && cluster >= kChunkLanes;
  return Mask(
      draft_->compute({.code = Code::kAny, .detail = cluster}, mask_result(whole), {a.index}));
}

Mask OperationBuilder::first_lane(Mask a) {
  return Mask(draft_->compute({.code = Code::kFirstLane}, mask_result(false), {a.index}));
}

Value OperationBuilder::ballot(Mask a, unsigned word) {
  if (32 * word >= shape().row_lanes || a == none()) return constant(0);
  return Value(draft_->compute({.code = Code::kBallot, .detail = word},
                               draft_->word_for_each_wave(), {a.index}));
}

Mask OperationBuilder::mask_from_words(std::initializer_list<Value> words) {
  LOCKSTEP_ASSERT(words.size() == divide_up(shape().row_lanes, 32u));
  const auto word = [&](size_t i) { return i < words.size() ? words.begin()[i].index : kAbsent; };
  const auto chunk = [&](unsigned half) {
    return Mask(draft_->compute({.code = Code::kFromWords}, mask_result(false),
                                {word(2 * half), word(2 * half + 1)}));
  };
  if (shape().row_lanes <= kChunkLanes) return chunk(0);
  return either(both(chunk(0), mask_constant(kWholeChunk, 0)),
                both(chunk(1), mask_constant(0, kWholeChunk)));
}

Value OperationBuilder::permute(Value a, const std::function<unsigned(unsigned lane)>& from) {
  unsigned moved = 0;
  for (unsigned lane = 0; lane < shape().row_lanes; ++lane) moved |= lane ^ from(lane);
  LOCKSTEP_ASSERT(moved < shape().row_lanes);
  if (moved == 0 || !differs_in_wave(*draft_, a)) return snapshot(a);
  const Value lanes = lane_constant(from);
  const unsigned cluster = std::bit_ceil(moved + 1);
  if (cluster > kScalarWords) return shuffle(a, lanes);
  return Value(
      draft_->compute({.code = Code::kPermute, .detail = cluster}, {}, {a.index, lanes.index}));
}

Value OperationBuilder::shuffle(Value a, Value lane) {
  if (!differs_in_wave(*draft_, a)) return snapshot(a);
  const unsigned cluster = shape().row_lanes;
  const Node node{.code = cluster <= kScalarWords ? Code::kPermute : Code::kShuffle,
                  .detail = cluster};
  const Cell result = differs_in_wave(*draft_, lane) ? Cell{} : draft_->word_for_each_wave();
  return Value(draft_->compute(node, result, {a.index, lane.index}));
}

Value OperationBuilder::read_first(Value a, Mask among) {
  if (!differs_in_wave(*draft_, a)) return snapshot(a);
  return Value(draft_->compute({.code = Code::kReadFirst}, draft_->word_for_each_wave(),
                               {a.index, among.index}));
}

Value OperationBuilder::uniform_at(Value index) {
  if (const std::optional<uint32_t> known = literal(index)) return uniform(*known);
  const CellIndex result = draft_->add_cell(result_of(*draft_, {index}));
  draft_->emit({.code = Code::kUniformAt}, {&result, 1}, {&index.index, 1});
  return Value(result);
}

void OperationBuilder::write_uniform(Value index, Value value, Mask under) {
  const std::array sources{index.index, value.index};
  draft_->emit({.code = Code::kWriteUniform, .under = under.index}, {}, sources);
  draft_->computed.fill({});
}

Value OperationBuilder::read_indexed(Registers file, Value index, Value lane) {
  const CellIndex result = draft_->add_cell(result_of(*draft_, {file.first, index}));
  const std::array sources{file.first.index, index.index, lane.index};
  draft_->emit({.code = Code::kReadIndexed, .detail = mark_indexed(*draft_, file)}, {&result, 1},
               sources);
  return Value(result);
}

void OperationBuilder::write_indexed(Registers file, Value index, Value value, Mask under,
                                     Value lane, Value bits) {
  if (!differs_in_wave(*draft_, file.first)) {
    index = read_first(index, under);
    value = read_first(value, under);
    under = any(under);
  }
  const std::array sources{file.first.index, index.index, lane.index, value.index,
                           (bits ? bits : constant(kOnes)).index};
  draft_->emit(
      {.code = Code::kWriteIndexed, .detail = mark_indexed(*draft_, file), .under = under.index},
      {}, sources);
  draft_->computed.fill({});
}

Value OperationBuilder::varying(unsigned word, Coefficient coefficient, unsigned plane) {
  if (word >= output::kMaxVaryings) invalid("varying word {} is past the last", word);
  LOCKSTEP_ASSERT(plane < shape().planes);
  const Node node{.code = Code::kVarying,
                  .op = static_cast<uint8_t>(coefficient),
                  .detail = word * kMaxPlanes + plane};
  return Value(draft_->compute(node, {}, {}));
}

}  // namespace lockstep::emu::lanes
