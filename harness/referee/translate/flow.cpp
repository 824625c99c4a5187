#include "harness/referee/translate/flow.h"

#include "harness/referee/arithmetic/integers.h"
#include "harness/referee/translate/outline.h"
#include "support/error.h"

namespace lockstep::harness::referee {
namespace {

using enum spv::Op;
using emu::lanes::Label;

constexpr uint32_t kMaxInstructions = 1 << 22;
constexpr unsigned kMaxCallDepth = 256;
// lavapipe stops at twice this, counted over all the loops of several invocations.
constexpr uint32_t kLongLoop = 1 << 15;
// So many branches on open values go the run's own way. The rest go at random, so that loops end.
constexpr uint32_t kForcedBranches = 8;

class Flow {
 public:
  Flow(emu::lanes::Builder& builder, const Job& job)
      : job_(job),
        module_(job.module),
        e_(builder, job.setting, job.ledger),
        values_(e_, module_),
        variables_(e_, module_),
        instructions_(e_, job, values_, variables_),
        provenance_(module_),
        counters_(builder.vectors(3)) {}

  void run() {
    for (unsigned i = 0; i < counters_.count; ++i)
      e_.b.write(counters_[i], e_.word(0), e_.b.active());
    // A device may flush any denormal, unless the shader says otherwise.
    const bool must_flush = has_float_mode(spv::ExecutionMode::DenormFlushToZero);
    const bool may_flush =
        e_.bounds_errors() && !has_float_mode(spv::ExecutionMode::DenormPreserve);
    e_.b.set_float_mode(
        {.flush_denormals = must_flush || (may_flush && job_.setting.options.seed / 2 % 2 == 1)});
    instructions_.begin();
    inline_function(module_.entry_function(), 0);
    instructions_.finish();
    e_.b.end();
  }

 private:
  // One inlined copy of a function.
  struct Call {
    const Outline& outline;
    std::vector<Label> labels;  // By position, and then that of the return.
    std::vector<size_t> first_stores;
    Variable* result = nullptr;
    uint32_t line = 0;
    size_t position = 0;
  };

  bool has_float_mode(spv::ExecutionMode mode) const {
    return std::ranges::any_of(
        module_.modes(mode), [](auto operands) { return !operands.empty() && operands[0] == 32; });
  }

  Value count(unsigned counter, Mask lanes) {
    const Value before = e_.b.snapshot(counters_[counter]);
    e_.b.write(counters_[counter], e_.op(Op::kAdd, before, 1), lanes);
    return before;
  }

  // Returns the function's result, if it has one.
  Scalars inline_function(uint32_t id, uint32_t result_type) {
    if (++depth_ > kMaxCallDepth) unsupported("calls nested over {} deep", kMaxCallDepth);
    const bool is_reversed =
        job_.setting.takes(protocol::kOrder) && job_.setting.options.seed % 2 == 1;
    const Outline& outline =
        outlines_.try_emplace(id, module_, module_.function(id), is_reversed).first->second;
    Call call{.outline = outline, .line = e_.line};
    if (result_type != 0 && module_.type(result_type).scalars != 0)
      call.result = &variables_.declare(id, result_type);
    for (size_t i = 0; i <= outline.order.size(); ++i) call.labels.push_back(e_.b.label());
    for (const spirv::Block* block : outline.order) {
      if (call.position != 0) e_.bind(call.labels[call.position]);
      call.first_stores.push_back(variables_.stores_so_far());
      for (const spirv::Instruction& in : block->instructions) step(call, in);
      ++call.position;
    }
    if (outline.order.size() > 1) e_.bind(call.labels.back());
    --depth_;
    return call.result != nullptr ? variables_.load(*call.result) : Scalars();
  }

  void step(Call& call, const spirv::Instruction& in) {
    if (++translated_ > kMaxInstructions)
      unsupported("over {} instructions, once inlined", kMaxInstructions);
    // Code from an included file has the line that called it.
    e_.line = in.line != 0 ? in.line : call.line;
    if (job_.ledger.places[place_].line != e_.line) place_ = job_.ledger.add_place(e_.line);
    e_.b.instruction(translated_ - 1, place_);
    if (job_.setting.checks) e_.certainty = provenance_.follow(in);
    Item item;
    switch (in.op) {
      case OpNop:
      case OpSelectionMerge:
      case OpLoopMerge: return;
      case OpBranch: return leave(call, in[0]);
      case OpBranchConditional: return branch(call, in);
      case OpSwitch: return choose(call, in);
      case OpReturnValue:
        variables_.store(*call.result, instructions_.scalars_of(in[0]));
        [[fallthrough]];
      case OpUnreachable:
      case OpReturn: return jump(call, call.labels.size() - 1);
      case OpDemoteToHelperInvocation: return instructions_.demote();
      case OpKill:
      case OpTerminateInvocation: instructions_.demote(); return e_.end();
      case OpPhi:
        item = instructions_.make(in.type, variables_.load(variables_.declare(in.id, in.type)));
        break;
      case OpFunctionCall: {
        for (size_t i = 1;
             const spirv::Instruction& parameter : module_.function(in[0]).parameters) {
          provenance_.pass(parameter.id, in[i]);
          values_.alias(parameter.id, in[i++]);
        }
        item = instructions_.make(in.type, inline_function(in[0], in.type));
        provenance_.take_result(in.id);
        break;
      }
      default: item = instructions_.translate(in, call.outline.read.contains(in.id));
    }
    if (in.id != 0) values_.define(in.id, std::move(item), call.outline.lasting.contains(in.id));
  }

  void jump(const Call& call, size_t position) {
    if (position != call.position + 1) e_.jump(call.labels[position]);
  }

  // What the lanes that go to a block do on the way there.
  size_t prepare_edge(const Call& call, uint32_t label, Mask lanes) {
    const size_t position = call.outline.positions.at(label);
    const bool goes_back = position <= call.position;
    const uint32_t from = call.outline.order[call.position]->label;
    lanes = lanes == e_.b.all() ? e_.b.active() : e_.b.both(e_.b.active(), lanes);
    if (goes_back) variables_.spend_bounds(call.first_stores[position]);
    for (const spirv::Instruction& phi : call.outline.order[position]->instructions) {
      if (phi.op != OpPhi) break;
      for (size_t i = 0; i < phi.operands.size(); i += 2) {
        if (phi[i + 1] != from) continue;
        Scalars values = instructions_.scalars_of(phi[i]);
        for (Scalar& value : values) value = goes_back ? spend(e_, value) : value;
        variables_.store(variables_.declare(phi.id, phi.type), e_.integer(0u), values, lanes);
      }
    }
    if (goes_back && job_.setting.options.enabled && job_.setting.options.freedoms == 0)
      e_.remark(e_.compare(Compare::kEq, count(kRounds, lanes), kLongLoop), protocol::kLoopsLong,
                "");
    return position;
  }

  void leave(const Call& call, uint32_t label) {
    jump(call, prepare_edge(call, label, e_.b.all()));
  }

  // A branch on an open value counts as a result, since what it skips leaves no trace.
  Mask decide(const Scalar& condition) {
    const Mask truth = e_.truth_of(condition);
    e_.report_origin(condition.mark, e_.b.all());
    if (!condition.mark || !job_.setting.takes(protocol::kUndefinedValues)) return truth;
    const Mask is_open = e_.is_set(condition.mark);
    const Value taken = count(kOpenBranches, e_.b.both(e_.b.active(), is_open));
    const Value key = e_.op(Op::kShlAdd, taken, 8, e_.b.lane_index());
    const Value bits =
        e_.select(e_.compare(Compare::kLtU, taken, kForcedBranches), e_.sway(key), e_.hash(key));
    return e_.b.either(e_.b.both(is_open, e_.compare(Compare::kLtS, 0, bits)),
                       e_.b.without(truth, is_open));
  }

  void branch(const Call& call, const spirv::Instruction& in) {
    const Mask taken = decide(values_[in[0]].parts.at(0));
    const Mask others = e_.b.invert(taken);
    const size_t if_true = prepare_edge(call, in[1], taken);
    const size_t if_false = prepare_edge(call, in[2], others);
    const bool falls_if_true = if_true == call.position + 1;
    e_.branch(falls_if_true ? others : taken, call.labels[falls_if_true ? if_false : if_true]);
    jump(call, falls_if_true ? if_true : if_false);
  }

  void choose(const Call& call, const spirv::Instruction& in) {
    Scalar selector = values_[in[0]].parts.at(0);
    e_.report_origin(selector.mark, e_.b.all());
    selector = e_.garble(selector);
    const bool is_wide = selector.bits == 64;
    Value target = e_.word(in[1]);
    for (size_t i = 2; i < in.operands.size(); i += is_wide ? 3 : 2) {
      const uint64_t literal =
          (in[i] | (is_wide ? uint64_t{in[i + 1]} << 32 : 0)) & low_bits(selector.bits);
      target =
          e_.select(compare(e_, Compare::kEq, selector, e_.constant(literal, selector.bits)).truth,
                    in[i + (is_wide ? 2 : 1)], target);
    }
    std::map<uint32_t, size_t> positions;
    for (const uint32_t label : successors(in, is_wide)) {
      if (!positions.contains(label))
        positions[label] = prepare_edge(call, label, e_.compare(Compare::kEq, target, label));
    }
    e_.b.write(counters_[kTarget], target, e_.b.active());
    for (const auto& [label, position] : positions) {
      if (label != in[1])
        e_.branch(e_.compare(Compare::kEq, counters_[kTarget], label), call.labels[position]);
    }
    jump(call, positions[in[1]]);
  }

  // The registers of `counters_`.
  enum : unsigned { kRounds, kOpenBranches, kTarget };

  const Job& job_;
  const spirv::Module& module_;
  Emitter e_;
  Values values_;
  Variables variables_;
  Instructions instructions_;
  Provenance provenance_;
  emu::lanes::Registers counters_;
  std::unordered_map<uint32_t, Outline> outlines_;
  uint32_t translated_ = 0;
  uint32_t place_ = 0;
  unsigned depth_ = 0;
};

}  // namespace

void translate(emu::lanes::Builder& builder, const Job& job) { Flow(builder, job).run(); }

}  // namespace lockstep::harness::referee
