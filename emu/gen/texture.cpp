// Messages to the sampler.
#include "emu/gen/descriptors.h"
#include "isa/gen/message.h"
#include "support/error.h"

namespace lockstep::emu::gen {
namespace {

using lanes::ImageAccess;
using lanes::ImageOp;

enum Parameter : uint8_t {
  kEnd,
  kU,
  kV,
  kR,
  kLayer,
  kDudx,
  kDvdx,
  kDrdx,
  kDudy,
  kDvdy,
  kDrdy,
  kOffsetU,
  kOffsetV,
  kLod,
  kBias,
  kMinLod,
  kReference,
  kSampleIndex,
  kIgnored,
};

struct Layout {
  SamplerOp op;
  ImageOp does;
  bool lod_is_zero;
  std::array<Parameter, 12> parameters;
};

// Mesa: brw_lower_logical_sends.cpp.
constexpr Layout kLayouts[] = {
    {SamplerOp::kSample, ImageOp::kSample, false, {kU, kV, kR, kLayer, kMinLod}},
    {SamplerOp::kSampleBias, ImageOp::kSample, false, {kBias, kU, kV, kR, kLayer, kMinLod}},
    {SamplerOp::kSampleLod, ImageOp::kSample, false, {kLod, kU, kV, kR, kLayer}},
    {SamplerOp::kSampleCompare, ImageOp::kSample, false, {kReference, kU, kV, kR, kLayer, kMinLod}},
    {SamplerOp::kSampleGradients,
     ImageOp::kSample,
     false,
     {kU, kDudx, kDudy, kV, kDvdx, kDvdy, kR, kDrdx, kDrdy, kLayer, kMinLod}},
    {SamplerOp::kSampleBiasCompare,
     ImageOp::kSample,
     false,
     {kReference, kBias, kU, kV, kR, kLayer}},
    {SamplerOp::kSampleLodCompare, ImageOp::kSample, false, {kReference, kLod, kU, kV, kR, kLayer}},
    {SamplerOp::kSampleGradientsCompare,
     ImageOp::kSample,
     false,
     {kReference, kU, kDudx, kDudy, kV, kDvdx, kDvdy, kR, kDrdx, kDrdy, kLayer}},
    {SamplerOp::kSampleLodZero, ImageOp::kSample, true, {kU, kV, kR, kLayer}},
    {SamplerOp::kSampleLodZeroCompare, ImageOp::kSample, true, {kReference, kU, kV, kR, kLayer}},
    {SamplerOp::kGather, ImageOp::kGather, false, {kU, kV, kR, kLayer}},
    {SamplerOp::kGatherCompare, ImageOp::kGather, false, {kReference, kU, kV, kR, kLayer}},
    {SamplerOp::kGatherOffsets, ImageOp::kGather, false, {kU, kV, kOffsetU, kOffsetV, kR}},
    {SamplerOp::kGatherOffsetsCompare,
     ImageOp::kGather,
     false,
     {kReference, kU, kV, kOffsetU, kOffsetV, kR}},
    {SamplerOp::kLod, ImageOp::kQueryLod, false, {kU, kV, kR, kLayer}},
    {SamplerOp::kLoad, ImageOp::kFetch, false, {kU, kV, kLod, kR}},
    {SamplerOp::kLoadLodZero, ImageOp::kFetch, true, {kU, kV, kR}},
    {SamplerOp::kLoadSample, ImageOp::kFetch, true, {kSampleIndex, kIgnored, kU, kV, kR}},
    {SamplerOp::kLoadSampleWide,
     ImageOp::kFetch,
     true,
     {kSampleIndex, kIgnored, kIgnored, kU, kV, kR}},
};

// Header dword 2.
constexpr uint32_t kOffsetBits = 0xFFF;
constexpr uint32_t kShapeBits = 0x83F000;
constexpr uint32_t kWantsResidency = 1 << 23;
constexpr unsigned kGatherOffsetBits = 6;

constexpr unsigned kSizeStateWords = 6;

std::array<uint32_t, 4> size_from(uint32_t word0, uint32_t word2, uint32_t word3, uint32_t word5,
                                  uint32_t level) {
  return surface_size({word0, 0, word2, word3, 0, word5}, level);
}

std::array<uint32_t, 4> samples_from(uint32_t word0, uint32_t word4) {
  return {surface_samples({word0, 0, 0, 0, word4})};
}

// The emulator never compresses, so the multisample control puts each sample in its own slice.
std::array<uint32_t, 4> control_from(uint32_t word0, uint32_t word4) {
  const uint32_t samples = samples_from(word0, word4)[0];
  uint32_t slices = 0;
  for (uint32_t sample = 1; sample < std::min(samples, 8u); ++sample)
    slices |= sample << sample * std::countr_zero(samples);
  return {slices};
}

std::array<uint32_t, 1> holds_integers(uint32_t word0) {
  auto surface = attempt([&] { return decode_surface({word0}); });
  const auto is_integer = [](const auto& view) { return view.format.is_integer(); };
  return {surface && std::visit(is_integer, surface.value())};
}

class SamplerUnit {
 public:
  explicit SamplerUnit(Sender& sender)
      : s_(sender),
        b_(sender.b),
        message_(decode_sampler_message(s_.send.descriptor)),
        header_(s_.send.has_header() ? 1 : 0),
        chunks_(message_.simd / kRowDwords),
        controls_(header_ != 0 ? s_.message.header[2] : 0) {}

  void run() {
    if (message_.half_payload) unsupported("sampler messages with 16-bit parameters");
    descriptor_ = s_.descriptor(message_.surface == kBindlessSurface ? 0xF00 : 0xFFF);
    if (header_ != 0) {
      s_.guard(s_.payload_dword(0, 2), controls_, kShapeBits | kOffsetBits,
               "has a header whose controls are computed, which is not supported");
    }
    const unsigned channels = extract_bits(~controls_, 12, 4);
    if (message_.half_response) return respond_with_halves(channels);
    for (unsigned chunk = 0; chunk < chunks_; ++chunk) {
      const Mask under = s_.mask(chunk);
      const std::vector<Value> texel = execute(chunk, under);
      unsigned item = 0;
      for_each_bit(channels,
                   [&](unsigned c) { s_.respond(item++ * chunks_ + chunk, texel[c], under); });
    }
    if ((controls_ & kWantsResidency) != 0) {
      s_.respond(std::popcount(channels) * chunks_, b_.constant(~0u), b_.all());
    }
  }

 private:
  // Each channel is packed into one register, however wide the message. Integers lose their high
  // bits (Mesa: brw_nir.c lets nir_opt_16bit_tex_image fold a truncation into the message).
  void respond_with_halves(unsigned channels) {
    const auto* layout = std::ranges::find(kLayouts, message_.op, &Layout::op);
    if (layout == std::end(kLayouts) || layout->does == ImageOp::kQueryLod ||
        (controls_ & kWantsResidency) != 0 || !s_.in.dst.is_direct_grf()) {
      unsupported("a 16-bit response of anything but texels in GRFs");
    }
    const Value integers =
        b_.call(lanes::each_lane<holds_integers>, load_surface_state(s_, descriptor_, 1), 1)[0];
    const Mask is_integer = b_.compare(lanes::Compare::kNe, integers, b_.constant(0));
    std::vector<std::vector<Value>> texels(chunks_);
    for (unsigned chunk = 0; chunk < chunks_; ++chunk)
      texels[chunk] = execute(chunk, s_.mask(chunk));
    unsigned item = 0;
    Instruction packed = s_.in;
    for_each_bit(channels, [&](unsigned c) {
      packed.dst = grf(s_.in.dst.reg + item, Type::kUW, {0, 1, 1});
      for (unsigned chunk = 0; chunk < chunks_ && item < s_.send.response_length(); ++chunk) {
        const Value whole = texels[chunk][c];
        const Value half = b_.select(is_integer, whole, b_.op(Op::kFToHalf, whole));
        s_.thread.regions.write({packed, chunk}, packed.dst, {half}, s_.mask(chunk));
      }
      ++item;
    });
  }

  Value parameter(unsigned index, unsigned chunk) {
    const unsigned reg = header_ + index * chunks_ + chunk;
    return reg < s_.payload_length() ? s_.payload(reg) : b_.constant(0);
  }

  Value& slot(ImageAccess& access, Parameter name) {
    if (name <= kLayer) return access.coordinates[name - kU];
    if (name <= kDrdx) return access.ddx[name - kDudx];
    if (name <= kDrdy) return access.ddy[name - kDudy];
    if (name <= kOffsetV) return access.offsets[name - kOffsetU];
    return *std::array{&access.lod, &access.bias, &access.min_lod, &access.reference,
                       &access.sample}[name - kLod];
  }

  ImageAccess describe(const Layout& layout, unsigned chunk) {
    ImageAccess access{.op = layout.does, .image = find_texels(s_, descriptor_)};
    if (layout.lod_is_zero) access.lod = b_.constant(0);
    for (unsigned i = 0; i < 3 && (controls_ & kOffsetBits) != 0; ++i) {
      access.offsets[i] = b_.constant(sign_extend(controls_ >> (8 - 4 * i), 4));
    }
    for (unsigned i = 0; layout.parameters[i] != kEnd; ++i) {
      const Parameter name = layout.parameters[i];
      const bool sent = header_ + i * chunks_ < s_.payload_length();
      if (name == kIgnored || (name == kMinLod && !sent)) continue;
      Value value = parameter(i, chunk);
      if (name == kOffsetU || name == kOffsetV) {
        value = b_.op(Op::kExtractS, value, b_.constant(0), b_.constant(kGatherOffsetBits));
      }
      slot(access, name) = value;
    }
    access.gather_component = extract_bits(controls_, 16, 2);
    if (layout.does != ImageOp::kFetch) {
      access.sampler = find_sampler(s_, descriptor_, static_cast<bool>(access.reference));
    }
    return access;
  }

  std::vector<Value> execute(unsigned chunk, Mask under) {
    const auto* layout = std::ranges::find(kLayouts, message_.op, &Layout::op);
    if (layout != std::end(kLayouts)) {
      const std::array<Value, 4> texel = b_.image(describe(*layout, chunk), under);
      return {texel.begin(), texel.end()};
    }
    const std::vector<Value> state = load_surface_state(s_, descriptor_, kSizeStateWords);
    if (message_.op == SamplerOp::kLoadMcs)
      return b_.call(lanes::each_lane<control_from>, std::array{state[0], state[4]}, 4);
    if (message_.op == SamplerOp::kSampleInfo) {
      return b_.call(lanes::each_lane<samples_from>, std::array{state[0], state[4]}, 4);
    }
    return b_.call(lanes::each_lane<size_from>,
                   std::array{state[0], state[2], state[3], state[5], parameter(0, chunk)}, 4);
  }

  Sender& s_;
  lanes::Builder& b_;
  SamplerMessage message_;
  unsigned header_;
  unsigned chunks_;
  uint32_t controls_;
  Value descriptor_;
};

}  // namespace

void sample(Sender& sender) { SamplerUnit(sender).run(); }

}  // namespace lockstep::emu::gen
