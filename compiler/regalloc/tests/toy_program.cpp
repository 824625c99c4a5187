#include "compiler/regalloc/tests/toy_program.h"

#include <algorithm>
#include <random>

namespace lockstep::compiler::toy {
namespace {

using ir::Op;
using ir::Value;
using mir::Layout;
using mir::ValueClass;

constexpr ValueClass kFlagClass{kFlag, Layout::kUniform, 4, 4};
constexpr ValueClass kMaskClass{kScalar, Layout::kMask, 8, 8};
constexpr ValueClass kWordClass{kScalar, Layout::kUniform, 4, 4};
constexpr std::array<ValueClass, 16> kClasses{{
    kWordClass,
    {kScalar, Layout::kUniform, 8, 8},
    {kScalar, Layout::kUniform, 12, 16},
    {kWide, Layout::kUniform, 4, 4},
    kMaskClass,
    {kVector, Layout::kLanes, 2, 2},
    {kVector, Layout::kLanes, 6, 2},
    {kVector, Layout::kLanes, 4, 4},
    {kVector, Layout::kLanes, 4, 4},
    {kVector, Layout::kLanes, 8, 8},
    {kVector, Layout::kLanes, 12, 4},
    {kVector, Layout::kLanes, 16, 4},
    {kWide, Layout::kLanes, 4, 4},
    {kWide, Layout::kLanes, 8, 8},
    {kWide, Layout::kLanes, 16, 16},
    {kWide, Layout::kLanes, 48, 16},
}};
constexpr unsigned kUniformClasses = 4;
constexpr unsigned kMaxDepth = 4;

uint32_t mix(uint32_t hash, uint32_t more) {
  hash = (hash ^ more) * 0x9e3779b1U;
  return hash ^ (hash >> 15);
}

uint32_t hash_of(uint32_t hash, const std::vector<Bytes>& inputs) {
  for (const Bytes& input : inputs) {
    for (const uint8_t byte : input) hash = mix(hash, byte);
  }
  return hash;
}

class Generator {
 public:
  Generator(uint32_t seed, unsigned pressure) : random_(seed), pressure_(pressure) {}

  Source run(unsigned size) {
    for (unsigned n = 0; n < pressure_; ++n) make(any_class(false));
    statements(size);
    for (const Value value : std::vector(scope_)) emit({kOutput}, {value}, 0);
    return std::move(source_);
  }

 private:
  struct Loop {
    bool masked = false;
    bool may_break = true;  // A plain loop cannot be left from a masked if.
    std::vector<ValueClass> exit_classes;
    std::vector<std::vector<Value>> exits;  // By phi.
  };

  unsigned below(size_t bound) { return random_() % bound; }
  const ValueClass& class_of(Value value) const { return source_.recipe(value).type; }
  static bool is_uniform(const ValueClass& type) { return type.layout == Layout::kUniform; }
  ValueClass any_class(bool divergent) {
    const unsigned first = divergent ? kUniformClasses : 0;
    return kClasses[first + below(kClasses.size() - first)];
  }

  Value append(Op op, const std::vector<Value>& operands, uint64_t immediate, bool divergent) {
    ir::Shader& shader = source_.shader;
    shader.instructions.push_back({.op = op,
                                   .flags = uint8_t(divergent ? ir::kDivergent : 0),
                                   .first_operand = uint32_t(shader.operand_pool.size()),
                                   .operand_count = uint32_t(operands.size()),
                                   .immediate = immediate});
    shader.operand_pool.insert(shader.operand_pool.end(), operands.begin(), operands.end());
    return Value(shader.size() - 1);
  }

  Value emit(Recipe recipe, const std::vector<Value>& operands, unsigned results = 1,
             Op op = Op::kTargetEffect) {
    recipe.salt = random_();
    source_.recipes.push_back(recipe);
    const Value first = append(op, operands, source_.recipes.size() - 1, false);
    source_.shader[first].results = results;
    for (unsigned n = 1; n < results; ++n) append(Op::kResult, {}, n, false);
    for (unsigned n = 0; n < results; ++n) scope_.push_back(ir::result(first, n));
    return first;
  }

  template <class Predicate>
  Value pick(Predicate accepts) {
    std::vector<Value> found;
    const size_t reach = std::min<size_t>(scope_.size(), pressure_ * 2 + 4);
    std::copy_if(scope_.end() - reach, scope_.end(), std::back_inserter(found),
                 [&](Value value) { return accepts(class_of(value)); });
    return found.empty() ? Value() : found[below(found.size())];
  }

  Value pick_input(const ValueClass& result) {
    const Value value = pick([&](const ValueClass& type) {
      return type.file != kFlag && (is_uniform(type) || !is_uniform(result));
    });
    return value ? value : emit({kZero, kWordClass}, {});
  }

  Value pick_or_make(const ValueClass& wanted) {
    const Value value = pick([&](const ValueClass& type) { return type == wanted; });
    return value && below(3) != 0 ? value : make(wanted);
  }

  Value make(const ValueClass& type) {
    const auto constraint = static_cast<Constraint>(below(2) == 0 ? 0 : below(6));
    std::vector<Value> operands(below(3) + 1);
    for (Value& operand : operands) operand = pick_input(type);
    if (constraint == Constraint::kTied || constraint == Constraint::kPreferTied) {
      operands[0] = pick([&](const ValueClass& other) { return other == type; });
      if (!operands[0]) operands[0] = emit({kZero, type}, {});
    }
    return emit({kHash, type, constraint}, operands);
  }

  void vector_statement() {
    const ValueClass whole = any_class(false);
    if (whole.layout == Layout::kMask) return;
    ValueClass part = whole;
    part.bytes = part.align = whole.file == kWide ? whole.align : std::min<int>(whole.align, 4);
    std::vector<Value> parts(whole.bytes / part.bytes);
    const unsigned kind = below(4);
    if (kind == 0) {
      emit({kPatch, whole}, {pick_or_make(whole), pick_input(whole)});
    } else if (kind == 1) {
      for (Value& value : parts) value = pick_or_make(part);
      emit({kCollect, whole}, parts);
    } else {
      const Value first = emit({kSplit, part}, {pick_or_make(whole)}, parts.size());
      for (unsigned n = 0; n < parts.size(); ++n) parts[n] = ir::result(first, n);
      if (below(2) == 0) std::ranges::reverse(parts);
      if (kind == 2) emit({kCollect, whole}, parts);
    }
  }

  std::vector<ValueClass> phi_classes(bool divergent) {
    std::vector<ValueClass> classes(below(pressure_ + 2));
    for (ValueClass& type : classes) type = any_class(divergent);
    return classes;
  }

  Value condition(bool masked) {
    const ValueClass type = masked ? kMaskClass : kFlagClass;
    return pick_or_make(type);
  }

  void if_statement(unsigned size) {
    const bool masked = below(3) != 0;
    const std::vector<ValueClass> classes = phi_classes(masked);
    std::vector<std::vector<Value>> inputs(classes.size());
    append(Op::kIf, {condition(masked)}, 0, masked);
    const bool could_break = !loops_.empty() && loops_.back().may_break;
    if (could_break) loops_.back().may_break = loops_.back().masked || !masked;
    const size_t visible = scope_.size();
    for (const Op end : {Op::kElse, Op::kEndIf}) {
      statements(below(size + 1));
      for (size_t n = 0; n < classes.size(); ++n) inputs[n].push_back(pick_or_make(classes[n]));
      scope_.resize(visible);
      append(end, {}, 0, masked);
    }
    if (could_break) loops_.back().may_break = true;
    for (size_t n = 0; n < classes.size(); ++n) emit({kHash, classes[n]}, inputs[n], 1, Op::kPhi);
  }

  void break_statement(Value when) {
    for (size_t n = 0; n < loops_.back().exits.size(); ++n) {
      const Value value = pick_or_make(loops_.back().exit_classes[n]);
      loops_.back().exits[n].push_back(value);
    }
    append(Op::kBreak, {when}, 0, loops_.back().masked);
  }

  void loop_statement(unsigned size) {
    const bool masked = below(3) != 0;
    std::vector<Value> carried{emit({kZero, kWordClass}, {})};
    for (const ValueClass& type : phi_classes(false)) carried.push_back(pick_or_make(type));
    const size_t visible = scope_.size();
    append(Op::kLoop, {}, 0, masked);
    for (Value& value : carried)
      value = emit({kHash, class_of(value)}, {value, value}, 1, Op::kPhi);
    loops_.push_back({.masked = masked, .exit_classes = phi_classes(masked)});
    loops_.back().exits.resize(loops_.back().exit_classes.size());

    statements(below(size + 1));
    const ValueClass done = masked ? kMaskClass : kFlagClass;
    break_statement(emit({kIsDone, done}, {carried[0], pick_input(done)}));
    statements(below(size + 1));
    for (const Value phi : carried) {
      const Value next = phi == carried[0] ? emit({kCount, kWordClass}, {phi})
                                           : pick_or_make(ValueClass(class_of(phi)));
      source_.shader.operand_pool[source_.shader[phi].first_operand + 1] = next;
    }
    scope_.resize(visible);
    append(Op::kEndLoop, {}, 0, masked);
    const Loop loop = std::move(loops_.back());
    loops_.pop_back();
    for (size_t n = 0; n < loop.exits.size(); ++n) {
      emit({kHash, loop.exit_classes[n]}, loop.exits[n], 1, Op::kPhi);
    }
  }

  void statements(unsigned count) {
    ++depth_;
    for (unsigned n = 0; n < count; ++n) {
      const unsigned kind = below(16);
      if (kind < 2 && depth_ < kMaxDepth) {
        if_statement(count / 2);
      } else if (kind == 2 && depth_ < kMaxDepth) {
        loop_statement(count / 2);
      } else if (kind < 5 && !loops_.empty() && loops_.back().may_break) {
        break_statement(condition(loops_.back().masked));
      } else if (kind < 8) {
        vector_statement();
      } else if (kind < 10) {
        emit({kOutput}, {pick_input(kMaskClass), pick_input(kMaskClass)}, 0);
      } else {
        make(kind == 10 ? kFlagClass : any_class(false));
      }
    }
    --depth_;
  }

  std::mt19937 random_;
  unsigned pressure_;
  Source source_;
  std::vector<Value> scope_;
  std::vector<Loop> loops_;
  unsigned depth_ = 0;
};

class LaneEvaluator {
 public:
  LaneEvaluator(const Source& source, unsigned lane)
      : source_(source),
        shader_(source.shader),
        lane_(lane),
        partners_(ir::match_markers(shader_)),
        values_(shader_.size()) {}

  uint32_t run() {
    for (Value at(0); at.index < shader_.size(); ++at.index) at = step(at);
    return output_;
  }

 private:
  bool holds(Value marker) const { return (values_[shader_.operand(marker, 0).index][0] & 1) != 0; }

  Value enter(Value marker, unsigned edge) {
    std::vector<Bytes> inputs(ir::count_phis(shader_, marker));
    for (unsigned n = 0; n < inputs.size(); ++n) {
      inputs[n] = values_[shader_.operand(ir::result(marker, n + 1), edge).index];
    }
    std::ranges::move(inputs, values_.begin() + marker.index + 1);
    return marker;
  }

  unsigned breaks_before(Value at) const {
    const Value end = partners_[at.index];
    unsigned count = 0;
    for (Value other = partners_[end.index]; other != at; ++other.index) {
      if (shader_.op(other) == Op::kBreak && partners_[other.index] == end) ++count;
    }
    return count;
  }

  // Returns the instruction after which to go on.
  Value step(Value at) {
    const Value partner = partners_[at.index];
    switch (shader_.op(at)) {
      case Op::kIf: return holds(at) ? at : partner;
      case Op::kElse:
      case Op::kLoop: return enter(shader_.op(at) == Op::kElse ? partner : at, 0);
      case Op::kEndIf:
      case Op::kEndLoop: return enter(shader_.op(at) == Op::kEndIf ? at : partner, 1);
      case Op::kBreak: return holds(at) ? enter(partner, breaks_before(at)) : at;
      case Op::kTargetEffect: operate(at); return at;
      default: return at;
    }
  }

  void operate(Value at) {
    const Recipe& recipe = source_.recipe(at);
    std::vector<Bytes> inputs;
    for (const Value operand : shader_.operands(at)) inputs.push_back(values_[operand.index]);
    const unsigned size = lane_bytes(recipe.type);
    Bytes& result = values_[at.index];
    if (recipe.action == kOutput) {
      add_output(output_, inputs);
    } else if (recipe.action == kCollect) {
      result.clear();
      for (const Bytes& part : inputs) result.insert(result.end(), part.begin(), part.end());
    } else if (recipe.action == kSplit) {
      for (unsigned n = 0; n < shader_[at].results; ++n) {
        values_[at.index + n].assign(&inputs[0][n * size], &inputs[0][n * size] + size);
      }
    } else if (recipe.action == kPatch) {
      ValueClass start = recipe.type;
      start.bytes = std::min(start.align, start.bytes);
      result = inputs[0];
      std::ranges::copy(compute(recipe, lane_bytes(start), lane_, {inputs[1]}), result.begin());
    } else {
      result = compute(recipe, size, lane_, inputs);
    }
  }

  const Source& source_;
  const ir::Shader& shader_;
  const unsigned lane_;
  const std::vector<Value> partners_;
  std::vector<Bytes> values_;
  uint32_t output_ = 0;
};

}  // namespace

Source generate(uint32_t seed, unsigned size, unsigned pressure) {
  return Generator(seed, pressure).run(size);
}

unsigned lane_bytes(const ValueClass& type) {
  if (type.layout == Layout::kMask) return 1;
  return type.file == kWide && type.layout == Layout::kLanes ? type.bytes / kLanes : type.bytes;
}

Bytes compute(const Recipe& recipe, unsigned size, unsigned lane,
              const std::vector<Bytes>& inputs) {
  Bytes result(size);
  uint32_t hash =
      hash_of(mix(recipe.salt, recipe.type.layout == Layout::kUniform ? 0 : lane), inputs);
  if (recipe.action == kCount) result[0] = inputs[0][0] + 1;
  if (recipe.action == kIsDone) result[0] = inputs[0][0] >= hash % 3 ? 1 : 0;
  if (recipe.action == kHash || recipe.action == kPatch) {
    for (uint8_t& byte : result) byte = hash = mix(hash, 1);
  }
  if (recipe.type.layout == Layout::kMask) result[0] &= 1;
  return result;
}

void add_output(uint32_t& output, const std::vector<Bytes>& inputs) {
  output = hash_of(output + 1, inputs);
}

Outputs evaluate(const Source& source) {
  Outputs outputs;
  for (unsigned lane = 0; lane < kLanes; ++lane) outputs[lane] = LaneEvaluator(source, lane).run();
  return outputs;
}

}  // namespace lockstep::compiler::toy
