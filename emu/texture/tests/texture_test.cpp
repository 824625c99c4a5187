#include "emu/texture/texture.h"
#include "emu/texture/srgb.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include "support/bits.h"

namespace lockstep::emu::texture {
namespace {

using isa::AddressMode;
using isa::Dimension;
using isa::Filter;
using isa::Numeric;
using Lanes = std::array<uint32_t, kLanes>;

constexpr uint64_t kAll = ~uint64_t{0};
constexpr std::array<uint64_t, 1> kFirstLane{1};
constexpr isa::Format kR32 = isa::array_format(Numeric::kFloat, 32, 1);
constexpr isa::Format kRgba8 = isa::array_format(Numeric::kUnorm, 8, 4);

Lanes splat(float value) {
  Lanes lanes;
  lanes.fill(float_bits(value));
  return lanes;
}

struct Result {
  ChannelsOut out() { return {lanes[0].data(), lanes[1].data(), lanes[2].data(), lanes[3].data()}; }
  float at(unsigned channel, unsigned lane = 0) const { return bits_float(lanes[channel][lane]); }
  std::array<Lanes, 4> lanes{};
};

// Tightly packed, so that a read past the last texel is a read past the allocation.
struct Image {
  Image(Dimension dimension, isa::Format format, isa::Extent extent, uint32_t layers = 1,
        uint32_t levels = 1) {
    view = {.extent = extent,
            .dimension = dimension,
            .levels = levels,
            .layers = layers,
            .format = format};
    for (unsigned level = 0; level < levels; ++level) {
      const isa::Extent size = extent.at_level(level);
      const uint32_t row = size.width * format.bytes;
      view.layout.levels[level] = {view.layout.bytes, row * size.height, row};
      view.layout.bytes += row * size.height * size.depth * layers;
    }
    memory.resize(view.layout.bytes);
  }

  Image& fill(const std::vector<float>& values) {
    std::memcpy(memory.data(), values.data(), memory.size());
    return *this;
  }
  // The same texels as the first of two samples.
  Image spread() const {
    Image wide = *this;
    wide.view.samples = 2;
    wide.memory.resize(2 * memory.size());
    for (isa::LevelLayout& level : wide.view.layout.levels) {
      level = {2 * level.offset, 2 * level.slice_pitch, 2 * level.row_pitch};
    }
    for (size_t at = 0; at < memory.size(); at += view.format.bytes) {
      std::memcpy(&wide.memory[2 * at], &memory[at], view.format.bytes);
    }
    return wide;
  }
  Surface surface() { return {view, memory}; }

  float sample_at(const isa::Sampler& sampler, std::array<float, 3> at,
                  SampleRequest request = {}) {
    const Lanes lanes[] = {splat(at[0]), splat(at[1]), splat(at[2])};
    request.coordinates = {lanes[0].data(), lanes[1].data(), lanes[2].data()};
    Result result;
    sample(surface(), sampler, request, 1, result.out());
    return result.at(0);
  }

  isa::ImageView view;
  std::vector<uint8_t> memory;
};

isa::Sampler make_sampler(Filter filter, AddressMode mode = AddressMode::kClampToEdge) {
  return {.mag_filter = filter,
          .min_filter = filter,
          .mip_filter = filter,
          .address_modes = {mode, mode, mode},
          .border = isa::Border::kOpaqueWhite,
          .max_lod = 16};
}

// An 8 by 8 image in which each texel of level n is n.
Image numbered_levels() {
  std::vector<float> values;
  for (int level = 0; level < 4; ++level) values.insert(values.end(), 64 >> 2 * level, level);
  return Image(Dimension::k2D, kR32, {8, 8}, 1, 4).fill(values);
}

uint32_t pack_word(const isa::Format& format, std::array<float, 4> channels) {
  uint32_t word = 0;
  pack_texel(format, std::bit_cast<Texel>(channels), reinterpret_cast<uint8_t*>(&word));
  return word;
}

TEST(Texels, PackToKnownBits) {
  EXPECT_EQ(pack_word(kRgba8, {0, 0.5f, 2, NAN}), 0x00ff8000u);
  EXPECT_EQ(pack_word(isa::swap_red_blue(kRgba8), {1, 0, 0, 1}), 0xffff0000u);
  EXPECT_EQ(pack_word(isa::array_format(Numeric::kSnorm, 8, 4), {-2, 1, NAN, 0.5f}), 0x40007f81u);
  EXPECT_EQ(pack_word(isa::array_format(Numeric::kSrgb, 8, 4), {0.5f, 0.002f, 1, 0.5f}),
            0x80ff07bcu);
  EXPECT_EQ(pack_word(isa::kR11G11B10Float, {1, -1, 1e9f}), 0xf7c003c0u);
  EXPECT_EQ(pack_word(isa::kRgb9E5, {1, 0.5f, 0}), 0x80010100u);
  EXPECT_EQ(pack_word(isa::kDepth24, {1}), 0xffffffu);
}

TEST(Texels, SrgbRoundsUpHalfwayBetweenCodes) {
  const isa::Format format = isa::array_format(Numeric::kSrgb, 8, 1);
  for (uint32_t code = 0; code < 255; ++code) {
    const float halfway = kSrgbTables.rounds_up_at[code];
    for (const float below : {std::nextafter(halfway, 0.f), halfway * 0.9999f, halfway * 0.998f})
      ASSERT_EQ(pack_word(format, {below}), code);
    for (const float above : {halfway, halfway * 1.0001f, halfway * 1.002f})
      ASSERT_EQ(pack_word(format, {above}), code + 1);
  }
}

TEST(Texels, EveryCodeSurvivesUnpackingAndPacking) {
  for (const isa::Format& format :
       {kRgba8, isa::array_format(Numeric::kSrgb, 8, 2), isa::kDepth16, isa::kDepth24,
        isa::array_format(Numeric::kSint, 8, 2), isa::packed_format(Numeric::kUnorm, {5, 6, 5})}) {
    for (uint32_t start = 0; start < 0x10000; start += kLanes) {
      Lanes words;
      for (unsigned lane = 0; lane < kLanes; ++lane) {
        words[lane] = (start + lane) * (format == isa::kDepth24 ? 255 : 1);
      }
      Result result;
      unpack_texels(format, {words.data()}, kAll, result.out());
      const ChannelsOut out = result.out();
      pack_texels(format, {out[0], out[1], out[2], out[3]}, kAll, out);
      ASSERT_EQ(result.lanes[0], words);
    }
  }
}

TEST(Texels, HalvesAgreeWithScalarConversion) {
  const isa::Format format = isa::array_format(Numeric::kFloat, 16, 1);
  for (uint32_t half = 0; half < 0x10000; half += 3) {
    const float value = half_to_float(half);
    if (std::isnan(value)) continue;
    ASSERT_EQ(unpack_texel(format, reinterpret_cast<uint8_t*>(&half))[0], float_bits(value));
    const float tie = std::isinf(value) ? value : bits_float(float_bits(value) + 0x1000);
    ASSERT_EQ(pack_word(format, {tie}), float_to_half(tie)) << half;
  }
}

TEST(Texels, StoresKeepMaskedChannelsAndLanes) {
  std::vector<uint8_t> memory(9, 7);
  const Lanes offsets{0, 3, 6};
  const Lanes one = splat(1);
  store_texels(isa::array_format(Numeric::kUnorm, 8, 3), memory.data(), offsets.data(), 0b101,
               {one.data(), one.data(), one.data()}, 0b110);
  EXPECT_EQ(memory, (std::vector<uint8_t>{7, 255, 255, 7, 7, 7, 7, 255, 255}));
}

TEST(Texels, ManyLanesOfBgraKeepTheirOrderAndLeaveTheRestAlone) {
  constexpr uint64_t kMask = 0x00ff'ffff'ffff'fff0;
  Lanes offsets;
  Lanes red;
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    offsets[lane] = (kMask >> lane & 1) != 0 ? 4 * (lane / 2) : 1 << 30;
    red[lane] = float_bits(lane / 255.f);
  }
  const isa::Format format = isa::swap_red_blue(kRgba8);
  std::vector<uint32_t> memory(kLanes / 2, 7);
  auto* const base = reinterpret_cast<uint8_t*>(memory.data());
  store_texels(format, base, offsets.data(), kMask, {red.data()});
  Result result;
  load_texels(format, base, offsets.data(), kMask, result.out());
  for (uint32_t lane = 0; lane < kLanes; ++lane) {
    const bool enabled = (kMask >> lane & 1) != 0;
    EXPECT_EQ(memory[lane / 2], enabled ? 0xff000000 | (lane | 1) << 16 : 7);
    EXPECT_FLOAT_EQ(result.at(0, lane), enabled ? (lane | 1) / 255.f : 0);
  }
}

TEST(Access, OutOfBoundsReadsZeroAndWritesNothing) {
  Image image(Dimension::k2D, kR32, {2, 2});
  const Lanes x{1, 2, ~0u, 0};
  const Lanes y{1, 0, 0, 1u << 31};
  const Lanes value = splat(5);
  EXPECT_EQ(store(image.surface(), {x.data(), y.data()}, 0xf, {value.data()}), 1u);
  EXPECT_EQ(image.memory, Image(image).fill({0, 0, 0, 5}).memory);
  Result result;
  EXPECT_EQ(load(image.surface(), {x.data(), y.data()}, 0xf, result.out()), 1u);
  EXPECT_EQ(result.at(0, 0), 5);
  EXPECT_EQ(result.at(0, 1), 0);
  EXPECT_EQ(result.at(3, 1), 1);
}

TEST(Access, BlueIsTheFirstByteOfBgra) {
  Image image(Dimension::k2D, isa::swap_red_blue(kRgba8), {2, 1});
  image.memory = {0, 0, 255, 0, 0, 0, 255, 0};
  Result result;
  load(image.surface(), {}, 1, result.out());
  EXPECT_EQ(result.at(0), 1);
  EXPECT_EQ(image.sample_at(make_sampler(Filter::kLinear), {0.5f}), 1);
}

TEST(Access, EachLaneHasItsLevel) {
  Image image = numbered_levels();
  const Lanes level{3, 1, 4};
  Result result;
  EXPECT_EQ(load(image.surface(), {.level = level.data()}, 7, result.out()), 3u);
  EXPECT_EQ(result.at(0, 0), 3);
  EXPECT_EQ(result.at(0, 1), 1);
  query_size(image.surface(), level.data(), 7, result.out());
  EXPECT_EQ(result.lanes[0][1], 4u);
  EXPECT_EQ(result.lanes[0][2], 0u);
}

TEST(Access, AnImageThatOverrunsItsMemoryIsEmpty) {
  Image image(Dimension::k2D, kR32, {2, 2});
  image.memory.pop_back();
  EXPECT_TRUE(image.surface().empty());
}

TEST(Sample, AddressModes) {
  Image image = Image(Dimension::k1D, kR32, {3}).fill({10, 20, 30});
  const std::vector<float> expected[] = {{30, 10, 20, 30, 10, 20, 30, 10, 20},
                                         {30, 30, 20, 10, 10, 20, 30, 30, 20},
                                         {10, 10, 10, 10, 10, 20, 30, 30, 30},
                                         {1, 1, 1, 1, 10, 20, 30, 1, 1},
                                         {30, 30, 20, 10, 10, 20, 30, 30, 30}};
  for (int mode = 0; mode < 5; ++mode) {
    const isa::Sampler nearest = make_sampler(Filter::kNearest, AddressMode(mode));
    const isa::Sampler linear = make_sampler(Filter::kLinear, AddressMode(mode));
    for (int i = -4; i < 4; ++i) {
      const Lanes offset{static_cast<uint32_t>(i)};
      const float here = expected[mode][i + 4];
      EXPECT_EQ(image.sample_at(nearest, {(i + 0.5f) / 3}), here);
      EXPECT_EQ(image.sample_at(nearest, {0.1f}, {.offsets = {offset.data()}}), here);
      EXPECT_EQ(image.sample_at(linear, {(i + 1.0f) / 3}), (here + expected[mode][i + 5]) / 2);
    }
  }
}

TEST(Sample, LevelFollowsDerivativesBiasAndClamps) {
  Image image = numbered_levels();
  isa::Sampler sampler = make_sampler(Filter::kLinear);
  const Lanes s{0, float_bits(0.25f), 0, float_bits(0.25f)};
  const Lanes half = splat(0.5f);
  Result result;
  sample(image.surface(), sampler, {.coordinates = {s.data()}, .lod = half.data()}, 8,
         result.out());
  EXPECT_EQ(result.at(0, 3), 1.5f);

  const SampleRequest gradients{.lod_mode = LodMode::kGradients, .ddy = {nullptr, half.data()}};
  EXPECT_EQ(image.sample_at(sampler, {}, gradients), 2);
  sampler.max_lod = 1.25f;
  EXPECT_EQ(image.sample_at(sampler, {}, gradients), 1.25f);
  query_lod(image.surface(), sampler, gradients, kFirstLane, result.out());
  EXPECT_EQ(result.at(0), 1.25f);
  EXPECT_EQ(result.at(1), 2);

  sampler.mip_filter = Filter::kNearest;
  EXPECT_EQ(image.sample_at(sampler, {}, {.lod_mode = LodMode::kExplicit, .lod = half.data()}), 0);
}

TEST(Sample, CubesAreSeamless) {
  Image image(Dimension::kCube, kR32, {1, 1}, 6);
  image.fill({1, 2, 4, 8, 16, 32});
  const isa::Sampler sampler = make_sampler(Filter::kLinear);
  EXPECT_EQ(image.sample_at(sampler, {0, -3, 0}), 8);
  EXPECT_EQ(image.sample_at(sampler, {-1, 0, 1}), 9);
  EXPECT_EQ(image.sample_at(sampler, {0, 1, -1}), 18);
  EXPECT_EQ(image.sample_at(sampler, {1, 1, 1}), 7);
  EXPECT_EQ(image.sample_at(sampler, {1, 1.5f, 0}, {.cube_faces = true}), 8.5f);
}

TEST(Sample, GathersAndComparesFourTexels) {
  Image image = Image(Dimension::k2D, kR32, {2, 2}).fill({0.1f, 0.2f, 0.3f, 0.4f});
  isa::Sampler sampler = make_sampler(Filter::kLinear);
  const Lanes centre = splat(0.5f);
  Result result;
  gather(image.surface(), sampler, {.coordinates = {centre.data(), centre.data()}}, 0, kFirstLane,
         result.out());
  EXPECT_EQ((std::array{result.at(0), result.at(1), result.at(2), result.at(3)}),
            (std::array{0.3f, 0.4f, 0.2f, 0.1f}));
  sampler.compare = isa::CompareOp::kLessOrEqual;
  const Lanes reference = splat(0.2f);
  EXPECT_EQ(image.sample_at(sampler, {0.5f, 0.5f}, {.reference = reference.data()}), 0.75f);
}

// Random images and samplers, with some coordinates that are any bits at all.
std::vector<Result> sample_at_random(bool avoid_fast_path) {
  const isa::Format formats[] = {kRgba8,
                                 isa::swap_red_blue(kRgba8),
                                 isa::kR11G11B10Float,
                                 isa::array_format(Numeric::kSrgb, 8, 3),
                                 isa::kDepth16,
                                 kR32,
                                 isa::array_format(Numeric::kFloat, 16, 4),
                                 isa::array_format(Numeric::kFloat, 16, 1),
                                 isa::array_format(Numeric::kUnorm, 8, 1),
                                 isa::array_format(Numeric::kSrgb, 8, 4),
                                 isa::array_format(Numeric::kFloat, 32, 4)};
  std::mt19937 random(1);
  std::vector<Result> results(1000);
  for (Result& result : results) {
    const auto dimension = static_cast<Dimension>(random() % 4);
    const uint32_t size = 4 + random() % 20;
    Image image(
        dimension, formats[random() % std::size(formats)],
        {size, dimension == Dimension::k1D ? 1 : size, dimension == Dimension::k3D ? 3u : 1},
        dimension == Dimension::kCube ? 6 : 1, 1 + random() % 3);
    for (uint8_t& byte : image.memory) byte = random() & 0x59;  // No NaNs.
    if (random() % 4 == 0 && image.view.format.channels[0].bits == 16)
      image.memory[1] = 0x7c;  // Infinite.
    // Room between the texels, and offsets of zero, keep the fast paths away.
    if (avoid_fast_path) image = image.spread();
    const Surface surface = image.surface();

    const float spread = random() % 2 == 0 ? 2000 : 10000;
    Lanes coordinates[3];
    for (Lanes& lanes : coordinates) {
      for (uint32_t& lane : lanes) lane = float_bits((random() % 4000) / spread + 0.3f);
      lanes[random() % kLanes] = random();
    }
    const Filter filter = random() % 4 != 0 ? Filter::kLinear : Filter::kNearest;
    isa::Sampler sampler = make_sampler(filter, AddressMode(random() % 5));
    sampler.compare = isa::CompareOp(random() % 8);
    if (random() % 4 == 0) sampler.mag_filter = Filter::kNearest;
    SampleRequest request{
        .coordinates = {coordinates[0].data(), coordinates[1].data(), coordinates[2].data()}};
    if (random() % 2 == 0 && surface.format.channel_count() == 1)
      request.reference = coordinates[2].data();
    const Lanes zeros{};
    if (avoid_fast_path) request.offsets[0] = zeros.data();
    sample(surface, sampler, request, kAll ^ random(), result.out());
  }
  return results;
}

TEST(Sample, EveryPathAndHostTargetGivesTheSameBits) {
  const std::vector<Result> plain = sample_at_random(true);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    const std::vector<Result> results = sample_at_random(false);
    for (size_t i = 0; i < plain.size(); ++i) {
      ASSERT_EQ(results[i].lanes, plain[i].lanes) << hwy::TargetName(target) << " case " << i;
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace lockstep::emu::texture
