// Where IR values live, and what every part of selection shares.
#pragma once

#include <functional>

#include "compiler/common/queries.h"
#include "compiler/gen/lower.h"
#include "compiler/gen/payload.h"
#include "compiler/gen/target.h"
#include "compiler/ir/image.h"
#include "compiler/mir/selector.h"
#include "isa/gen/message.h"

namespace lockstep::compiler::gen {

using ir::Op;
using ir::Value;
using Results = std::array<Operand, 4>;  // Of a message.

class Values : public mir::SelectorPart {
 public:
  Values(mir::Selector& selector, const StageContext& context, unsigned simd, Payload& payload,
         Program& result)
      : SelectorPart(selector), context(context), simd(simd), payload(payload), result(result) {}

  bool is_uniform(Value value) const { return !shader[value].divergent(); }
  Fields all_channels() const { return Fields::masked(simd); }
  Fields channels_of(Value value) const { return is_uniform(value) ? kOneChannel : all_channels(); }
  Operand temp(unsigned bits, const Fields& channels) {
    return b.temp(value_class(bits, channels.exec_size));
  }
  Operand compute(Opcode opcode, const Fields& fields, Type type,
                  std::initializer_list<Operand> sources);
  Operand held(Value value);
  Operand literal(uint64_t bits, unsigned bytes);
  Operand source(Value whole, Type type);
  Operand source_or_immediate(Value value, Type type);
  Operand lanes(Value value, const Fields& channels);
  void bind_results(Value at, const Results& results, const Fields& channels);
  Operand parameter(Value value, const Fields& channels);
  // Up to the last one that is read.
  unsigned used_results(Value at) const {
    return std::bit_width(used_result_mask(shader, use_counts, at));
  }
  Operand lane_index();
  Operand quads();
  void open_scope() { scope_starts_.push_back(scoped_.size()); }
  void close_scope();

  const StageContext& context;
  const Model& model = isa::gen::model(context.target);
  const unsigned simd;
  Payload& payload;
  Program& result;
  // Some values are computed only where they are first needed, by this, and forgotten when the
  // scope ends.
  std::function<Operand(Value)> compute_deferred;

 private:
  Operand spread(const Operand& operand, unsigned bits, const Fields& channels);

  std::vector<Value> scoped_;
  std::vector<size_t> scope_starts_;
};

}  // namespace lockstep::compiler::gen
