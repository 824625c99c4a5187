// Sampler messages, and typed messages to storage images.
#pragma once

#include "compiler/gen/select/flags.h"
#include "compiler/gen/select/message.h"
#include "compiler/gen/select/values.h"

namespace lockstep::compiler::gen {

class Images : public mir::SelectorPart {
 public:
  Images(Values& v, Flags& flags, Messages& messages)
      : SelectorPart(v), v_(v), flags_(flags), messages_(messages) {}

  void sample(Value at);
  void fetch(Value at);
  void query(Value at);
  Operand buffer_size(Value at);
  void access_image(Value at);

 private:
  Results call_sampler(Value image, Value sampler, isa::gen::SamplerOp op,
                       std::span<const Value> parameters, const Fields& channels, unsigned results,
                       uint32_t control = 0);
  Fields image_channels(Value at) const;

  Values& v_;
  Flags& flags_;
  Messages& messages_;
};

}  // namespace lockstep::compiler::gen
