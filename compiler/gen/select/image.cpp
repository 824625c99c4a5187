#include "compiler/gen/select/image.h"

#include <algorithm>

#include "support/bits.h"

namespace lockstep::compiler::gen {
namespace {

using isa::gen::SamplerOp;

// Fields of the header's control word.
constexpr unsigned kOmittedChannelsShift = 12;
constexpr unsigned kGatherChannelShift = 16;

// A payload has at most 11 registers.
constexpr unsigned kMaxSimd16Parameters = 5;

// IR values in a message's order. An absent one is zero, or left off if it comes last.
class Parameters {
 public:
  void add(Value value) { values_[count_++] = value; }
  void add(std::span<const Value> values) {
    for (const Value value : values) add(value);
  }
  std::span<const Value> trimmed() const {
    size_t count = count_;
    while (count > 1 && !values_[count - 1]) --count;
    return {values_.data(), count};
  }

 private:
  std::array<Value, kMaxParameters> values_;
  size_t count_ = 0;
};

// u, v, r and ai: the layer follows the last coordinate.
std::array<Value, 4> coordinates(const ir::ImageAccess& access) {
  std::array<Value, 4> result{access[ir::kX], access[ir::kY], access[ir::kZ]};
  result[ir::coordinate_count(access.image.dim)] = access[ir::kLayer];
  return result;
}

bool is_zero(const ir::Shader& shader, Value value) {
  return !value || shader.constant(value) == 0;
}

// The header's four bits for each, if all fit.
std::optional<uint32_t> packed_offsets(const ir::Shader& shader, const ir::ImageAccess& access) {
  uint32_t packed = 0;
  for (unsigned axis = 0; axis < 3; ++axis) {
    const Value offset = access[ir::kOffsetX + axis];
    if (!offset) continue;
    const std::optional<uint64_t> known = shader.constant(offset);
    if (!known || sign_extend(*known, 4) != sign_extend(*known, 32)) return std::nullopt;
    packed |= (*known & 0xf) << (8 - 4 * axis);
  }
  return packed;
}

SamplerOp arrange_gather(const ir::ImageAccess& access, bool offsets_in_header,
                         Parameters& parameters) {
  const std::array<Value, 4> at = coordinates(access);
  const bool compares = bool(access[ir::kCompare]);
  if (offsets_in_header) {
    parameters.add(at);
    return compares ? SamplerOp::kGatherCompare : SamplerOp::kGather;
  }
  parameters.add(std::array{at[0], at[1], access[ir::kOffsetX], access[ir::kOffsetY], at[2]});
  return compares ? SamplerOp::kGatherOffsetsCompare : SamplerOp::kGatherOffsets;
}

SamplerOp arrange_sample(const ir::Shader& shader, const ir::ImageAccess& access,
                         Parameters& parameters) {
  const std::array<Value, 4> at = coordinates(access);
  const bool compares = bool(access[ir::kCompare]);
  SamplerOp op = compares ? SamplerOp::kSampleCompare : SamplerOp::kSample;
  if (access[ir::kDdxX]) {
    for (unsigned axis = 0; axis < 3; ++axis) {
      parameters.add(std::array{at[axis], access[ir::kDdxX + axis], access[ir::kDdyX + axis]});
    }
    parameters.add(std::array{at[3], access[ir::kMinLod]});
    return compares ? SamplerOp::kSampleGradientsCompare : SamplerOp::kSampleGradients;
  }
  if (access[ir::kLod] && is_zero(shader, access[ir::kLod])) {
    op = compares ? SamplerOp::kSampleLodZeroCompare : SamplerOp::kSampleLodZero;
  } else if (access[ir::kLod]) {
    parameters.add(access[ir::kLod]);
    op = compares ? SamplerOp::kSampleLodCompare : SamplerOp::kSampleLod;
  } else if (access[ir::kBias]) {
    parameters.add(access[ir::kBias]);
    op = compares ? SamplerOp::kSampleBiasCompare : SamplerOp::kSampleBias;
  }
  parameters.add(at);
  parameters.add(access[ir::kMinLod]);
  return op;
}

}  // namespace

// A uniform access runs in eight channels that all hold the same, so its derivatives are zero.
Fields Images::image_channels(Value at) const {
  return v_.is_uniform(at) && shader[at].results != 0 ? Fields::unmasked(8) : v_.all_channels();
}

// `control` is the header's, which is left out if it would say nothing.
Results Images::call_sampler(Value image, Value sampler, SamplerOp op,
                             std::span<const Value> parameters, const Fields& channels,
                             unsigned results, uint32_t control) {
  while (parameters.size() > 1 && is_zero(shader, parameters.back())) {
    parameters = parameters.first(parameters.size() - 1);
  }
  const bool needs_header = control != 0 || op == SamplerOp::kSampleInfo;
  isa::gen::SamplerMessage function{.op = op};
  Operand sampler_pointer;
  if (sampler) {
    const bool known = shader.is_constant(shader.operand(sampler, 0));
    const std::optional<uint8_t> index =
        known ? v_.payload.sampler(messages_.resource_of(sampler)) : std::nullopt;
    function.sampler = index.value_or(0);
    if (!index) sampler_pointer = messages_.descriptor_offset(sampler);
  }
  Message message{.channels = channels,
                  .surface = messages_.surface_of(image),
                  .results = results,
                  .function = function};
  const bool has_gradients =
      op == SamplerOp::kSampleGradients || op == SamplerOp::kSampleGradientsCompare;
  if (has_gradients || parameters.size() > kMaxSimd16Parameters) message.max_channels = 8;

  std::array<Operand, kMaxParameters> operands;
  for (size_t n = 0; n < parameters.size(); ++n)
    operands[n] = v_.parameter(parameters[n], channels);
  message.address = {operands.data(), parameters.size()};
  control |= (low_bits(4) & ~low_bits(results)) << kOmittedChannelsShift;
  const std::array header_words{Operand::constant(control), sampler_pointer};
  if (needs_header || sampler_pointer.is_value()) {
    message.header = fixed_grf(kStagingGrf);
    message.header_words = {header_words.data(), sampler_pointer.is_value() ? 2U : 1U};
  } else {
    const size_t split = messages_.best_split(parameters, message.address);
    message.data = message.address.subspan(split);
    message.address = message.address.first(split);
  }
  return messages_.send(message);
}

void Images::sample(Value at) {
  const ir::ImageAccess access = ir::unpack_image(shader, at);
  const std::optional<uint32_t> offsets = packed_offsets(shader, access);
  unsigned results = std::max(v_.used_results(at), 1U);
  uint32_t control = offsets.value_or(0);
  Parameters parameters;
  if (access[ir::kCompare]) parameters.add(access[ir::kCompare]);
  SamplerOp op = SamplerOp::kLod;
  if (shader.op(at) == Op::kGather) {
    op = arrange_gather(access, offsets.has_value(), parameters);
    control |= uint32_t{access.image.component} << kGatherChannelShift;
    results = 4;
  } else if (shader.op(at) == Op::kSample) {
    if (!offsets) unsupported("a texel offset that is not a constant from -8 to 7");
    op = arrange_sample(shader, access, parameters);
  } else {
    parameters.add(coordinates(access));
  }
  const Fields channels = image_channels(at);
  v_.bind_results(at,
                  call_sampler(access[ir::kImage], access[ir::kSampler], op, parameters.trimmed(),
                               channels, results, control),
                  channels);
}

// No surface has a multisample control surface, so its value is zero.
void Images::fetch(Value at) {
  const ir::ImageAccess access = ir::unpack_image(shader, at);
  const std::array<Value, 4> place = coordinates(access);
  Parameters parameters;
  SamplerOp op = SamplerOp::kLoadLodZero;
  if (access.image.multisampled) {
    op = SamplerOp::kLoadSampleWide;
    parameters.add(std::array{access[ir::kSampleIndex], Value(), Value()});
  }
  parameters.add(std::array{place[0], place[1]});
  if (!is_zero(shader, access[ir::kLod])) {
    op = SamplerOp::kLoad;
    parameters.add(access[ir::kLod]);
  }
  parameters.add(place[2]);
  const Fields channels = image_channels(at);
  v_.bind_results(at,
                  call_sampler(access[ir::kImage], {}, op, parameters.trimmed(), channels,
                               std::max(v_.used_results(at), 1U)),
                  channels);
}

void Images::query(Value at) {
  constexpr unsigned kLevelsResult = 3;
  const ir::ImageAccess access = ir::unpack_image(shader, at);
  const Op op = shader.op(at);
  const Fields channels = image_channels(at);
  const Value lod = access[ir::kLod];
  const bool counts_samples = op == Op::kImageSamples;
  Results results = call_sampler(
      access[ir::kImage], {}, counts_samples ? SamplerOp::kSampleInfo : SamplerOp::kResourceInfo,
      {&lod, 1}, channels,
      op == Op::kImageLevels ? kLevelsResult + 1 : std::max(v_.used_results(at), 1U));
  if (op == Op::kImageLevels) results[0] = results[kLevelsResult];
  v_.bind_results(at, results, channels);
}

// The surface's size is padded to whole dwords, and its low two bits say by how much.
Operand Images::buffer_size(Value at) {
  const Value no_lod;
  const Operand size = call_sampler(shader.operand(at, 0), {}, SamplerOp::kResourceInfo,
                                    {&no_lod, 1}, Fields::unmasked(8), 1)[0]
                           .slice(0, 4);
  const Operand padded = v_.compute(Opcode::kAnd, kOneChannel, Type::kUD, {ud(size), ud(~3U)});
  const Operand padding = v_.compute(Opcode::kAnd, kOneChannel, Type::kUD, {ud(size), ud(3)});
  return v_.compute(Opcode::kAdd, kOneChannel, Type::kD,
                    {typed(padded, Type::kD), negated(typed(padding, Type::kD))});
}

void Images::access_image(Value at) {
  const ir::ImageAccess access = ir::unpack_image(shader, at);
  if (access.image.multisampled) unsupported("multisampled storage images");
  const Op op = shader.op(at);
  const bool writes = op != Op::kImageLoad;
  const Fields channels = image_channels(at);

  Parameters place;
  place.add(coordinates(access));
  Results address;
  const size_t dimensions = place.trimmed().size();
  for (size_t n = 0; n < dimensions; ++n) address[n] = v_.parameter(place.trimmed()[n], channels);

  Results data;
  size_t count = 0;
  while (count < data.size() && access[ir::kData0 + count]) ++count;
  for (size_t n = 0; n < count; ++n) {
    // Compare-exchange wants what it compares with first.
    const Value value = access[ir::kData0 + (op == Op::kImageAtomic ? count - 1 - n : n)];
    data[n] = messages_.message_data(value, channels, {address.data(), dimensions});
  }

  const unsigned results = writes ? v_.used_results(at) : std::max(v_.used_results(at), 1U);
  const isa::gen::DataMessage function{
      .op = op == Op::kImageAtomic ? isa::gen::DataOp::kTypedAtomic : isa::gen::DataOp::kTyped,
      .write = op == Op::kImageStore,
      .channels = static_cast<uint8_t>(low_bits(writes ? count : results)),
      .atomic = atomic_operation(access.image.atomic),
      .returns = results != 0};
  const bool is_ordered = writes || (access.image.access & ir::kCoherent) != 0;
  v_.bind_results(
      at,
      messages_.send(
          {.channels = writes ? channels.where(flags_.live_pixels()) : channels,
           .max_channels = 8,
           .surface = messages_.surface_of(access[ir::kImage]),
           .address = {address.data(), dimensions},
           .data = {data.data(), count},
           .results = results,
           .reads = (access.image.access & ir::kReadOnly) != 0 ? uint8_t{0} : uint8_t{kGlobalOrder},
           .writes = is_ordered ? uint8_t{kGlobalOrder} : uint8_t{0},
           .function = function}),
      channels);
}

}  // namespace lockstep::compiler::gen
