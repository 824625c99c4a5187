// Category 5: sampling, queries, derivatives and quad shuffles.
#include "emu/adreno/wave.h"
#include "emu/raster/samples.h"
#include "support/error.h"

namespace lockstep::emu::adreno {
namespace {

using enum Opcode;
using lanes::ImageOp;
using Results = std::array<Value, 4>;

constexpr float kLodScale = 256;

// Those lanes of each byte that are set in `pattern`.
Mask lane_pattern(lanes::Builder& b, uint8_t pattern) {
  const uint64_t lanes = pattern * uint64_t{0x0101'0101'0101'0101};
  return b.mask_constant(lanes, lanes);
}

struct Descriptors {
  DescriptorName texture;
  DescriptorName sampler;
};

Descriptors descriptors(Wave& wave, const Instruction& in) {
  lanes::Builder& b = wave.b;
  Descriptors names{{wave.table(in.bindless, in.base, Table::kTextures), b.constant(in.texture)},
                    {wave.table(in.bindless, in.base, Table::kSamplers), b.constant(in.sampler)}};
  if (in.uses_a1) {
    names.sampler.table = b.op(Op::kAnd, wave.a1(), b.constant(7));
    (in.sampler_in_a1 ? names.sampler : names.texture).index =
        b.op(Op::kShrU, wave.a1(), b.constant(3));
  }
  if (!is_register(in.src[kDescriptor])) return names;
  names.texture.index = wave.descriptor_index(in, 0);
  if (texture_shape(format(in.opcode)).sampler) names.sampler.index = wave.descriptor_index(in, 1);
  return names;
}

// The first source: coordinates, reference, layer, projector or sample, and then gradients.
void read_coordinates(Wave& wave, const Instruction& in, lanes::ImageAccess& access) {
  const bool fetches = access.op == ImageOp::kFetch;
  const unsigned axes = texture_sources(in).axes;
  unsigned next = 0;
  const auto read = [&] {
    return wave.read_wide(in.src[kAddress], next++, fetches ? Number::kSigned : Number::kFloat);
  };
  for (unsigned axis = 0; axis < axes; ++axis) access.coordinates[axis] = read();
  if (in.shadow) access.reference = read();
  // The chip drops the layer's fraction, so Mesa adds a half first.
  if (in.array) access.coordinates[axes] = fetches ? read() : wave.b.op(Op::kFFloor, read());
  if (in.projective) {
    const Value divisor = read();
    for (unsigned axis = 0; axis < axes; ++axis) {
      access.coordinates[axis] = wave.b.op(Op::kFDiv, access.coordinates[axis], divisor);
    }
    if (in.shadow) access.reference = wave.b.op(Op::kFDiv, access.reference, divisor);
  }
  if (in.opcode == kIsamm) access.sample = read();
  if (!is_sample_with_gradients(in.opcode)) return;
  next = std::max(next, 4U);
  for (unsigned axis = 0; axis < axes; ++axis) access.ddx[axis] = read();
  for (unsigned axis = 0; axis < axes; ++axis) access.ddy[axis] = read();
}

// The second source: offsets, and then the level or the bias.
void read_level(Wave& wave, const Instruction& in, lanes::ImageAccess& access) {
  unsigned next = 0;
  for (; in.texel_offset && next < texture_sources(in).axes; ++next) {
    access.offsets[next] = wave.read_wide(in.src[kData], next, Number::kSigned);
  }
  if (in.opcode == kIsaml) access.lod = wave.read_wide(in.src[kData], next, Number::kSigned);
  if (in.opcode == kSaml) access.lod = wave.read_wide(in.src[kData], next, Number::kFloat);
  if (in.opcode == kSamb) access.bias = wave.read_wide(in.src[kData], next, Number::kFloat);
  if (in.clamp)
    access.min_lod = wave.read_wide(in.src[kData], texture_sources(in).second - 1, Number::kFloat);
  if (in.opcode == kSam && precedes_rasterizer(wave.stage())) access.lod = wave.b.constant(0);
}

Results sample(Wave& wave, const Instruction& in, ImageOp op, Mask lanes) {
  const Descriptors names = descriptors(wave, in);
  lanes::ImageAccess access{
      op, texels(names.texture, in.array ? ImageUse::kTextureArray : ImageUse::kTexture)};
  if (op != ImageOp::kFetch) access.sampler = sampler(names.sampler);
  if (op == ImageOp::kGather) access.gather_component = info(in.opcode).code - info(kGather4r).code;
  read_coordinates(wave, in, access);
  read_level(wave, in, access);
  return wave.b.image(access, lanes);
}

Results level_of_detail(Wave& wave, const Instruction& in) {
  lanes::Builder& b = wave.b;
  const Results lods = sample(wave, in, ImageOp::kQueryLod, wave.enabled());
  const auto fixed = [&](Value lod) {
    return b.op(Op::kFToS, b.op(Op::kFMul, lod, b.constant_float(kLodScale)));
  };
  return {fixed(lods[0]), fixed(lods[1]), b.constant(0), b.constant(0)};
}

Results query(Wave& wave, const Instruction& in) {
  lanes::Builder& b = wave.b;
  lanes::ImageAccess access{ImageOp::kQuerySize,
                            texels(descriptors(wave, in).texture, ImageUse::kTextureArray)};
  access.lod =
      in.opcode == kGetsize ? wave.read_wide(in.src[kAddress], 0, Number::kSigned) : b.constant(0);
  const Results size = b.image(access, wave.enabled());
  if (in.opcode != kGetinfo) return {size[0], size[1], size[2], size[2]};
  if ((in.write_mask & 3) != 0) unsupported("the channel type and order of getinfo");
  access.op = ImageOp::kQuerySamples;
  return {Value(), Value(), size[3], b.image(access, wave.enabled())[0]};
}

// From the pixel's centre.
Results sample_offset(Wave& wave, const Instruction& in) {
  if (wave.fragment == nullptr) invalid("only fragment shaders have samples");
  lanes::Builder& b = wave.b;
  const Value index = wave.read_wide(in.src[kAddress], 0, Number::kUnsigned);
  const auto offset = [&](uint8_t sixteenths) {
    return b.constant_float(sixteenths / 16.0F - 0.5F);
  };
  Results results;
  results.fill(b.constant(0));
  for (unsigned n = 0; n < wave.fragment->samples; ++n) {
    const auto [x, y] = raster::sample_position(wave.fragment->samples, n);
    const Mask chosen = b.compare(Compare::kEq, index, b.constant(n));
    results[0] = b.select(chosen, offset(x), results[0]);
    results[1] = b.select(chosen, offset(y), results[1]);
  }
  return results;
}

// Lane 0 of a quad is top left, and lane 1 top right. Coarse derivatives are those of lane 0.
Results derivatives(Wave& wave, const Instruction& in) {
  const unsigned step = in.opcode == kDsx || in.opcode == kDsxpp1 ? 1 : 2;
  const unsigned kept = format(in.opcode) == Format::kFineDerivative ? ~step : ~3U;
  Results results;
  for_each_bit(in.write_mask, [&](unsigned n) {
    const Value value = wave.read_wide(in.src[kAddress], n, Number::kFloat);
    results[n] = wave.b.op(
        Op::kFSub, wave.b.permute(value, [&](unsigned lane) { return (lane & kept) | step; }),
        wave.b.permute(value, [&](unsigned lane) { return lane & kept; }));
  });
  return results;
}

Value quad_shuffle(Wave& wave, const Instruction& in) {
  lanes::Builder& b = wave.b;
  const Value value = wave.read(in.src[kAddress]).bits;
  if (in.opcode != kQuadShuffleBrcst) {
    return b.permute(value, [&](unsigned lane) { return lane ^ info(in.opcode).code; });
  }
  return b.shuffle(
      value, b.op(Op::kBitSelect, b.constant(3), wave.read(in.src[kData]).bits, b.lane_index()));
}

// The upper half of each cluster takes the value of the last enabled lane of its lower half.
Value broadcast(Wave& wave, const Instruction& in) {
  lanes::Builder& b = wave.b;
  const unsigned half = in.count / 2;
  const Value source = wave.read(in.src[kAddress]).bits;
  const Value enabled = wave.boolean(wave.enabled()).bits;
  const Mask upper =
      b.compare(Compare::kNe, b.op(Op::kAnd, b.lane_index(), b.constant(half)), b.constant(0));
  Value result = wave.read(in.dst).bits;
  for (unsigned n = 0; n < half; ++n) {
    const auto giver = [&](unsigned lane) { return lane / in.count * in.count + n; };
    const Mask gives = wave.nonzero({b.permute(enabled, giver)}, false);
    result = b.select(b.both(upper, gives), b.permute(source, giver), result);
  }
  return result;
}

Results compute(Wave& wave, const Instruction& in, Mask lanes) {
  if (in.opcode == kSam || in.opcode == kSamb || in.opcode == kSaml ||
      is_sample_with_gradients(in.opcode)) {
    return sample(wave, in, ImageOp::kSample, lanes);
  }
  if (in.opcode <= kIsamm) return sample(wave, in, ImageOp::kFetch, lanes);
  if (in.opcode >= kGather4r && in.opcode <= kGather4a)
    return sample(wave, in, ImageOp::kGather, lanes);
  if (in.opcode == kRgetpos) return sample_offset(wave, in);
  if (in.opcode == kGetlod) return level_of_detail(wave, in);
  if (in.opcode == kGetsize || in.opcode == kGetbuf || in.opcode == kGetinfo)
    return query(wave, in);
  if (in.opcode == kDsx || in.opcode == kDsy || format(in.opcode) == Format::kFineDerivative)
    return derivatives(wave, in);
  unsupported("{} is not emulated", name(in.opcode));
}

}  // namespace

void translate_texture(Wave& wave, const Instruction& in) {
  lanes::Builder& b = wave.b;
  const Format form = format(in.opcode);
  // Of a fine derivative's two instructions, the second does the work.
  if (is_dummy(in) || in.opcode == kTcinv || (form == Format::kFineDerivative && !in.projective))
    return;
  if (form >= Format::kBroadcast) {
    if (in.write_mask != 1) unsupported("{} of more than one component", name(in.opcode));
    return wave.write(in.dst, 0,
                      {form == Format::kBroadcast ? broadcast(wave, in) : quad_shuffle(wave, in)});
  }
  if (in.opcode == kIsam && in.vector == in.one_d)
    unsupported("isam without just one of .v and .1d");
  if (in.vector) return load_elements(wave, in, descriptors(wave, in).texture, in.write_mask);

  // Each samgp serves one lane of every quad.
  Mask lanes = wave.enabled();
  if (in.opcode >= kSamgp0 && in.opcode <= kSamgp3) {
    lanes = b.both(lanes, lane_pattern(b, 0x11 << (info(in.opcode).code - info(kSamgp0).code)));
  }
  const Results results = compute(wave, in, lanes);
  for_each_bit(in.write_mask, [&](unsigned n) {
    wave.write(in.dst, n,
               {in.type == Type::kF16 ? wave.to_half(results[n], Round::kNearestEven) : results[n]},
               lanes);
  });
}

}  // namespace lockstep::emu::adreno
