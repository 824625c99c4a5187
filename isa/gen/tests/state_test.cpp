#include <gmock/gmock.h>

#include "isa/gen/descriptors.h"
#include "isa/gen/launch.h"
#include "isa/gen/message.h"
#include "support/bits.h"

namespace lockstep::isa::gen {
namespace {

using ::testing::HasSubstr;

// The descriptors here are ones that ANV emits.
TEST(GenMessage, DescriptorsDecodeAndEncodeBack) {
  constexpr uint32_t kFunction = 0x7FFFF;
  for (const auto& [sfid, descriptor, text] : std::vector<std::tuple<int, uint32_t, const char*>>{
           {12, 0x04605801, "untyped read, surface 1"},
           {12, 0x04036001, "typed write, surface 1"},
           {12, 0x0411B403, "typed atomic, surface 3"},
           {12, 0x04008701, "untyped atomic, surface 1"},
           {12, 0x022D0BFD, "A64 unaligned block read"},
           {12, 0x086458FD, "A64 untyped read"},
           {10, 0x020AC2FD, "dword scattered write, stateless"},
           {10, 0x0219E000, "fence"},
           {9, 0x02280302, "block read, surface 2"}}) {
    const Send send{.sfid = static_cast<Sfid>(sfid), .descriptor = descriptor};
    const DataMessage message = decode_data_message(send.sfid, descriptor);
    EXPECT_EQ(encode(message), descriptor & kFunction);
    EXPECT_EQ(message.sfid(), send.sfid);
    EXPECT_THAT(describe(send), HasSubstr(text));
  }
  EXPECT_EQ(encode(Lengths{2, 8}) |
                encode(SamplerMessage{.op = SamplerOp::kSampleLod, .simd = 16, .surface = 2}),
            0x04842002);
  EXPECT_EQ(encode(decode_render_target_message(0x10031800)), 0x31800);
  EXPECT_EQ(encode(decode_urb_message(0x140A0017)), 0x20017);
}

TEST(GenDescriptors, LevelsLieBelowAndThenBeside) {
  const ImageLayout layout = image_layout({.format = array_format(Numeric::kUnorm, 8, 4),
                                           .extent = {16, 16},
                                           .levels = 4,
                                           .layers = 2});
  EXPECT_EQ(layout.levels[1], (LevelLayout{16 * 64, 24 * 64, 64}));
  EXPECT_EQ(layout.levels[2].offset, 16 * 64 + 8 * 4);
  EXPECT_EQ(layout.levels[3].offset, 20 * 64 + 8 * 4);
  EXPECT_EQ(layout.bytes, 2 * 24 * 64);
}

TEST(GenDescriptors, ImagesSurviveEncoding) {
  for (const Dimension dimension : {Dimension::k1D, Dimension::k2D, Dimension::k3D}) {
    const bool is_3d = dimension == Dimension::k3D;
    const ImageShape shape{dimension,
                           array_format(Numeric::kFloat, 16, 2),
                           {37, dimension == Dimension::k1D ? 1u : 21u, is_3d ? 5u : 1u},
                           4,
                           is_3d ? 1u : 3u};
    ImageView view{GpuAddress{0x1234'5678'9000},
                   shape.extent,
                   4,
                   shape.layers,
                   1,
                   image_layout(shape),
                   dimension,
                   !is_3d,
                   1,
                   3,
                   0,
                   shape.layers,
                   shape.format};
    const auto decoded = std::get<ImageView>(decode_surface(encode_image(view)));
    EXPECT_LE(decoded.layout.bytes, view.layout.bytes);
    view.layout.bytes = decoded.layout.bytes;
    EXPECT_EQ(decoded, view);
    EXPECT_EQ(surface_size(encode_image(view), 1)[0], 9);
  }
}

TEST(GenDescriptors, ABuffersSizeKeepsItsPadding) {
  const SurfaceState state = encode_buffer({.address = GpuAddress{4096}, .bytes = 0x300006});
  EXPECT_EQ(surface_size(state, 0)[0], 0x30000A);
  EXPECT_EQ(std::get<BufferView>(decode_surface(state)).bytes, 0x300008);
}

TEST(GenDescriptors, OverlappingElementsAreWholeToTheLast) {
  const BufferView view{.bytes = 64, .stride = 1, .format = array_format(Numeric::kFloat, 32, 4)};
  EXPECT_EQ(std::get<BufferView>(decode_surface(encode_buffer(view))).bytes, 63 + 16);
}

TEST(GenDescriptors, AVolumeMayStartAtALaterSlice) {
  const ImageShape shape{Dimension::k3D, kDepth32, {4, 4, 4}};
  SurfaceState state = encode_image({.extent = shape.extent,
                                     .layout = image_layout(shape),
                                     .dimension = Dimension::k3D,
                                     .format = kDepth32});
  state[4] = 3 << 18;  // Minimum array element 3, and a view extent of one slice.
  const auto view = std::get<ImageView>(decode_surface(state));
  EXPECT_EQ(view.layout.levels[0].offset, 3 * 64);
  EXPECT_EQ(view.extent.depth, 1);
}

TEST(GenDescriptors, SamplersSurviveEncoding) {
  const Sampler sampler{
      .mag_filter = Filter::kLinear,
      .mip_filter = Filter::kLinear,
      .address_modes = {AddressMode::kClampToBorder, AddressMode::kMirroredRepeat},
      .compare = CompareOp::kLess,
      .compare_enabled = true,
      .lod_bias = -1.5,
      .max_lod = 3.25};
  const SamplerState state = encode_sampler(sampler);
  EXPECT_EQ(decode_sampler(state), sampler);
  EXPECT_EQ(extract_bits(state[3], 13, 6), 0b101010);  // Only the linear filter rounds.
  EXPECT_EQ(extract_bits(state[1], 1, 3), 4);          // Fails if texel <= reference.
}

TEST(GenDescriptors, IntegerBordersHaveEntriesOfTheirOwn) {
  const SamplerState state =
      encode_sampler({.border = Border::kOpaqueBlack, .border_type = BorderType::kInteger});
  EXPECT_EQ(border_color_offset(state), 3 * kBorderColorBytes);
}

TEST(GenLaunch, PayloadAndOccupancy) {
  const FragmentPayload payload = fragment_payload(
      {.simd = 32, .barycentrics = 1, .uses_source_w = true, .constant_registers = 2});
  EXPECT_EQ(payload.halves[1].barycentrics[0], 9);
  EXPECT_EQ(payload.attributes, 17);
  EXPECT_EQ(resident_workgroups({.threads = 2, .barrier = true}), 16);
  EXPECT_EQ(resident_workgroups({.threads = 2, .shared_bytes = 17 << 10}), 2);
}

}  // namespace
}  // namespace lockstep::isa::gen
