// Surfaces, payloads and the sending of messages.
#pragma once

#include "compiler/gen/select/values.h"

namespace lockstep::compiler::gen {

isa::gen::AtomicOp atomic_operation(ir::AtomicOp op);

// Of a sampler message, with gradients.
inline constexpr unsigned kMaxParameters = 12;

// How a message names its surface.
struct SurfaceRef {
  uint8_t index = 0;
  Operand bindless_handle;
};

// A message that takes and gives dwords for each channel, in as many sends as its width needs.
struct Message {
  Fields channels;
  unsigned max_channels = 16;
  SurfaceRef surface;
  Operand header;
  std::span<const Operand> header_words;  // See emit_send.
  std::span<const Operand> address;       // Absent parameters are undefined.
  std::span<const Operand> data;
  unsigned results = 0;
  uint8_t reads = 0;
  uint8_t writes = 0;
  std::variant<isa::gen::DataMessage, isa::gen::SamplerMessage> function;
};

class Messages : public mir::SelectorPart {
 public:
  explicit Messages(Values& v) : SelectorPart(v), v_(v) {}

  Resource resource_of(Value descriptor) const;
  SuppliedWord uniform_word(Value descriptor, uint32_t byte) const;
  Operand descriptor_offset(Value descriptor, uint32_t within = 0);
  SurfaceRef surface_of(Value descriptor);
  Results send(const Message& message);
  Operand header_from(const Operand& contents);
  void set_header_word(const Operand& header, unsigned word, const Operand& value);
  Operand message_data(Value value, const Fields& channels, std::span<const Operand> address);
  size_t best_split(std::span<const Value> values, std::span<const Operand> operands);

 private:
  Operand gather_payload(std::span<const Operand> parts, const Fields& group, unsigned channels);
  static void describe(const Message& message, unsigned simd, Fields& fields);
  unsigned likely_copies(std::span<const Value> values);

  Values& v_;
  std::vector<uint32_t> message_uses_;  // By value: how many image instructions take it.
};

}  // namespace lockstep::compiler::gen
