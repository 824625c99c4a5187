// Turnip's code for the shaders in turnip/, with the state that Turnip gives it. Beside each shader
// are the words that lavapipe wrote.
#include <gtest/gtest.h>

#include "emu/adreno/tests/rig.h"
#include "emu/raster/draw.h"
#include "emu/tests/cases.h"

namespace lockstep::emu::adreno {
namespace {

isa::Code turnip(const std::string& name) {
  return assemble(read_text("emu/adreno/tests/turnip/" + name + ".s"), name);
}

Words lavapipe(const std::string& name) {
  return testing::parse_words(read_text("emu/adreno/tests/turnip/" + name + ".words"), 16);
}

// Turnip's own constants come first, and they may be zero: the grid starts at 0.
Words immediates_at(unsigned vec4, const Words& immediates) {
  Words constants(4 * vec4);
  constants.insert(constants.end(), immediates.begin(), immediates.end());
  return constants;
}

void expect_lavapipes_result(const std::string& name, const ComputeState& state,
                             uint32_t workgroups, const Words& constants) {
  for (const bool plain : {false, true}) {
    Rig rig;
    rig.options.plain = plain;
    const Rig::Buffer& out = rig.add_buffer(Words(lavapipe(name).size()));
    rig.bind(0, encode_storage_buffer(out.whole()));
    rig.bind(1, encode_uniform_buffer(rig.add_buffer({5, 13, 997, 0}).whole()));
    const Launch launch = rig.launch(load_compute(turnip(name), state), constants, {60});
    EXPECT_EQ(dispatch(rig.device(), launch, {{workgroups, 1, 1}}), Outcome::kDone);
    EXPECT_EQ(describe_all(rig.findings), "");
    EXPECT_EQ(out.words, lavapipe(name));
  }
}

TEST(AdrenoTurnip, Collatz) {
  expect_lavapipes_result(
      "collatz.comp",
      {{.registers = 8, .branch_stack = 1, .constant_length = 16}, {8, 1, 1}, 1, kFirstShared, 0},
      3, immediates_at(12, {0x4f7ffffe, 0xffff, 3, 1000, 0x9e3779b1}));
}

TEST(AdrenoTurnip, Reduce) {
  expect_lavapipes_result(
      "reduce.comp",
      {{.registers = 4, .branch_stack = 1, .wave128 = true, .constant_length = 8},
       {256, 1, 1},
       1,
       kFirstShared,
       0},
      2, immediates_at(4, {0x9e37, 0xffff, 3, 0xaaaa, 0xaaaaaaab, 0xaaab, 0}));
}

TEST(AdrenoTurnip, Arrays) {
  expect_lavapipes_result(
      "arrays.comp",
      {{.registers = 8, .branch_stack = 1, .constant_length = 8, .private_bytes = 512},
       {16, 1, 1},
       1,
       kFirstShared,
       0},
      2, immediates_at(4, {0x3f99999a, 0x42200000, 7, 80, 0xcccc, 0xcccccccd, 0xffff, 0xcccd, 0}));
}

TEST(AdrenoTurnip, InterpolatedTriangle) {
  const VertexState vertex{.control = {.registers = 3, .constant_length = 8},
                           .vertex_id = 4,
                           .attributes = {{0, 15}},
                           .outputs = {{8, 3, 0}, {4, 1, 4}, {0, 15, 5}},
                           .position = 5};
  FragmentState fragment{
      .control = {.registers = 3, .branch_stack = 1, .wave128 = true, .constant_length = 4},
      .pix_lod_enable = true,
      .lod_pix_mask = true,
      .perspective_pixel = 0,
      .xy = 2,
      .zw = 4};
  fragment.colors[0].first = 2;

  Rig rig;
  const isa::Format vec4 = array_format(isa::Numeric::kFloat, 32, 4);
  const Rig::Buffer& corners = rig.add_buffer({float_bits(-1), float_bits(-1), 0, float_bits(1),
                                               float_bits(6), float_bits(-2), 0, float_bits(2),
                                               float_bits(-4), float_bits(12), 0, float_bits(4)});
  const isa::ImageLayout layout = image_layout({.format = vec4, .extent = {4, 4, 1}});
  const Rig::Buffer& target = rig.add_buffer(Words(layout.bytes / 4));
  raster::Draw draw{
      .vertex = rig.launch(load_vertex(turnip("lit.vert"), vertex),
                           immediates_at(1, {float_bits(0.125), float_bits(0.25)})),
      .fragment = rig.launch(load_fragment(turnip("lit.frag"), fragment),
                             {float_bits(0.0625), float_bits(3)}),
      .geometry =
          {.count = 3,
           .attributes = {{.address = corners.address, .bytes = 48, .stride = 16, .format = vec4}}},
      .rasterization = {.viewport = {.width = 4, .height = 4},
                        .scissor = {.width = 4, .height = 4}},
      .colors = {
          {.view = {
               .address = target.address, .extent = {4, 4, 1}, .layout = layout, .format = vec4}}}};
  EXPECT_EQ(raster::draw(rig.device(), draw).outcome, Outcome::kDone);
  EXPECT_EQ(describe_all(rig.findings), "");
  const Words expected = lavapipe("lit.frag");
  ASSERT_EQ(expected.size(), 64U);
  for (unsigned n = 0; n < expected.size(); ++n) {
    const uint32_t word = target.words[n / 16 * layout.levels[0].row_pitch / 4 + n % 16];
    EXPECT_NEAR(bits_float(word), bits_float(expected[n]), 1e-5) << "word " << n;
  }
}

}  // namespace
}  // namespace lockstep::emu::adreno
