#include "compiler/gen/select/message.h"

#include <algorithm>

namespace lockstep::compiler::gen {
namespace {

using isa::gen::DataMessage;
using Kind = SuppliedWord::Kind;

constexpr uint32_t kSurfaceStateBytes = 64;
// An extended descriptor has the surface state's offset, in its own units, from bit 12.
constexpr uint32_t kBindlessShift = 6;
constexpr uint32_t kSecondLengthShift = 6;
constexpr unsigned kExtendedDescriptorByte = 4;  // In a0.

// Where a binding's descriptors lie.
struct Place {
  Table table;
  uint32_t offset;
  uint32_t stride;
};

Place place_of(const BindingLayout& layout, uint32_t set) {
  if (!layout.is_dynamic()) return {static_cast<Table>(set), layout.offset, layout.stride};
  return {Table::kDynamicBuffers, layout.dynamic_index * kSurfaceStateBytes, kSurfaceStateBytes};
}

}  // namespace

// For a descriptor with a constant index. One past the end stands for the last.
Resource Messages::resource_of(Value descriptor) const {
  const auto binding = shader[descriptor].as<ir::Binding>();
  const BindingLayout& layout = v_.context.layout.at(binding.set, binding.binding);
  const uint64_t element = shader.constant(shader.operand(descriptor, 0)).value_or(0);
  const uint32_t last =
      layout.kind == DescriptorKind::kInlineUniformBlock ? 0 : std::max(layout.count, 1U) - 1;
  return {binding.set, binding.binding, static_cast<uint32_t>(std::min<uint64_t>(element, last))};
}

SuppliedWord Messages::uniform_word(Value descriptor, uint32_t byte) const {
  const Resource resource = resource_of(descriptor);
  const BindingLayout& layout = v_.context.layout.at(resource.set, resource.binding);
  const auto [table, offset, stride] = place_of(layout, resource.set);
  if (layout.kind != DescriptorKind::kInlineUniformBlock)
    return {Kind::kUniform, table, byte, offset + resource.element * stride};
  return byte < layout.count ? SuppliedWord{Kind::kContents, table, offset + byte} : SuppliedWord();
}

// Where a descriptor lies, from the start of the heap.
Operand Messages::descriptor_offset(Value descriptor, uint32_t within) {
  const auto binding = shader[descriptor].as<ir::Binding>();
  const BindingLayout& layout = v_.context.layout.at(binding.set, binding.binding);
  auto [table, offset, stride] = place_of(layout, binding.set);
  Operand base = v_.payload.push({{Kind::kAddressLow, table}});
  offset += within;
  if (binding.use == ir::DescriptorUse::kSampler) offset += layout.sampler_offset;

  const Value index = shader.operand(descriptor, 0);
  if (shader.is_constant(index)) {
    offset += resource_of(descriptor).element * stride;
  } else {
    const Operand scaled = v_.compute(Opcode::kMul, kOneChannel, Type::kUD,
                                      {v_.source(index, Type::kUD), constant(Type::kUW, stride)});
    base = v_.compute(Opcode::kAdd, kOneChannel, Type::kUD, {ud(base), ud(scaled)});
  }
  return offset == 0 ? base
                     : v_.compute(Opcode::kAdd, kOneChannel, Type::kUD, {ud(base), ud(offset)});
}

SurfaceRef Messages::surface_of(Value descriptor) {
  if (shader.is_constant(shader.operand(descriptor, 0))) {
    const bool second = shader[descriptor].as<ir::Binding>().use == kIntegerView;
    const std::optional<uint8_t> index =
        v_.payload.surface({second ? Surface::Kind::kIntegerView : Surface::Kind::kDescriptor,
                            resource_of(descriptor)});
    if (index) return {*index};
  }
  const Operand offset = descriptor_offset(descriptor);
  return {isa::gen::kBindlessSurface,
          v_.compute(Opcode::kShl, kOneChannel, Type::kUD, {ud(offset), ud(kBindlessShift)})};
}

// The parameters of one send, each padded to whole registers.
Operand Messages::gather_payload(std::span<const Operand> parts, const Fields& group,
                                 unsigned channels) {
  if (parts.empty()) return {};
  std::array<Operand, 2 * kMaxParameters> pieces;
  size_t count = 0;
  unsigned total = 0;
  for (const Operand& part : parts) {
    const unsigned element_bytes = std::max(part.bytes / channels, 4U);
    const unsigned bytes = element_bytes * group.exec_size;
    const unsigned padded = element_bytes * std::max<unsigned>(group.exec_size, 8);
    pieces[count++] = part.kind == Operand::kNone
                          ? Operand::undefined(bytes)
                          : part.slice(element_bytes * group.first_channel, bytes);
    if (padded > bytes) pieces[count++] = Operand::undefined(padded - bytes);
    total += padded;
  }
  const Operand& first = pieces[0];
  if (count == 1 && program.is_whole(first)) return first;
  return b.collect(message_class(total, 4 * group.exec_size), {pieces.data(), count});
}

Results Messages::send(const Message& message) {
  const unsigned channels = message.channels.exec_size;
  const unsigned width = std::min(channels, message.max_channels);
  const unsigned simd = std::max(width, 8U);
  std::array<std::array<Operand, 4>, 4> parts;  // By result, then by send.
  for (unsigned first = 0; first < channels; first += width) {
    Fields fields = message.channels.group(first, width);
    const bool has_header = message.header.kind != Operand::kNone;
    Operand payload = gather_payload(message.address, fields, channels);
    Operand second = gather_payload(message.data, fields, channels);
    if (has_header && second.is_value()) {
      payload =
          b.collect(message_class(kGrfBytes + payload.bytes), std::array{message.header, payload});
    } else if (has_header) {
      second = std::exchange(payload, message.header);
    }
    describe(message, simd, fields);
    if (message.surface.bindless_handle.is_value()) {
      fields.extended_in_a0 = true;
      const uint32_t rest = uint32_t(fields.sfid) | second.bytes / kGrfBytes << kSecondLengthShift;
      emit(b, Opcode::kOr, kOneChannel,
           element(arf(isa::gen::Arf::kAddress), Type::kUD, kExtendedDescriptorByte),
           {ud(message.surface.bindless_handle), ud(rest)});
    }
    const Operand response = message.results == 0
                                 ? Operand()
                                 : b.temp(message_class(4 * simd * message.results, 4 * simd));
    mir::Instruction& instruction =
        emit_send(b, fields, response, payload, second, has_header, message.header_words);
    instruction.reads |= message.reads;
    instruction.writes |= message.writes;

    Results results{response};
    if (message.results > 1)
      b.split(response, value_class(32, simd), {results.data(), message.results});
    if (message.results == 1) program[response.value()].type = value_class(32, simd);
    if (width == channels) return results;
    for (unsigned n = 0; n < message.results; ++n) parts[n][first / width] = results[n];
  }
  Results results;
  for (unsigned n = 0; n < message.results; ++n) {
    results[n] = b.collect(value_class(32, channels), {parts[n].data(), channels / width});
  }
  return results;
}

void Messages::describe(const Message& message, unsigned simd, Fields& fields) {
  if (const auto* sampler = std::get_if<isa::gen::SamplerMessage>(&message.function)) {
    isa::gen::SamplerMessage function = *sampler;
    function.simd = simd;
    function.surface = message.surface.index;
    fields.sfid = Sfid::kSampler;
    fields.descriptor = encode(function);
    return;
  }
  DataMessage function = std::get<DataMessage>(message.function);
  function.simd = simd;
  function.surface = message.surface.index;
  function.high_slots = fields.first_channel % 16 == 8;
  fields.sfid = function.sfid();
  fields.descriptor = encode(function);
}

Operand Messages::header_from(const Operand& contents) {
  const Operand header = b.temp(message_class(kGrfBytes));
  emit(b, Opcode::kMov, Fields::unmasked(8), ud(header), {ud(contents)});
  return header;
}

void Messages::set_header_word(const Operand& header, unsigned word, const Operand& value) {
  emit(b, Opcode::kMov, kOneChannel, ud(header.slice(4 * word, 4).update()), {ud(value)});
}

// A dword for each channel, in other registers than the address: the two payloads may not overlap.
Operand Messages::message_data(Value value, const Fields& channels,
                               std::span<const Operand> address) {
  if (shader.bits(value) == 16) {
    return v_.compute(Opcode::kMov, channels, Type::kUD,
                      {v_.source_or_immediate(value, Type::kUW)});
  }
  const Operand data = v_.lanes(value, channels);
  const bool shared = std::ranges::any_of(address, [&](const Operand& part) {
    return data.is_value() && part.is_value() && data.bits == part.bits;
  });
  return shared ? v_.compute(Opcode::kMov, channels, Type::kUD, {ud(data)}) : data;
}

// How many of a payload's values must be copied into it, by a guess: those that other messages
// also take, unless they seem to take the same ones.
unsigned Messages::likely_copies(std::span<const Value> values) {
  if (message_uses_.empty()) {
    message_uses_.resize(shader.size());
    for (const ir::Instruction& instruction : shader.instructions) {
      if (ir::info(instruction.op).immediate != ir::ImmediateKind::kImage) continue;
      for (const Value operand : shader.operands(instruction)) ++message_uses_[operand.index];
    }
  }
  const auto uses = [&](Value value) {
    return value && !shader.is_constant(value) ? message_uses_[value.index] : 1;
  };
  if (values.size() < 2) return 0;
  const auto count = static_cast<unsigned>(
      std::ranges::count_if(values, [&](Value value) { return uses(value) > 1; }));
  const bool alike =
      std::ranges::all_of(values, [&](Value value) { return uses(value) == uses(values[0]); });
  return alike ? std::min(count, 1U) : 2 * count;
}

// A payload in two parts needs fewer copies: a value can lie in only one vector, but can be a
// payload of its own any number of times. Returns how many of the values go in the first.
size_t Messages::best_split(std::span<const Value> values, std::span<const Operand> operands) {
  size_t best = values.size();
  unsigned fewest_copies = likely_copies(values);
  for (size_t split = 1; split < values.size(); ++split) {
    const bool overlaps = std::ranges::any_of(operands.first(split), [&](const Operand& operand) {
      return operand.is_value() &&
             std::ranges::count(operands.subspan(split), operand.bits, &Operand::bits) != 0;
    });
    const unsigned copies =
        likely_copies(values.first(split)) + likely_copies(values.subspan(split));
    if (overlaps || copies >= fewest_copies) continue;
    best = split;
    fewest_copies = copies;
  }
  return best;
}

}  // namespace lockstep::compiler::gen
