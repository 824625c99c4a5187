// ANV's code for the shaders in anv/, with the launch state that ANV sets. Each .expected file
// holds lavapipe 25.0's result.
#include <gtest/gtest.h>

#include "emu/gen/tests/rig.h"
#include "emu/raster/draw.h"
#include "emu/tests/cases.h"
#include "support/error.h"

namespace lockstep::emu::gen {
namespace {

std::string read(const std::string& name) { return read_text("emu/gen/tests/anv/" + name); }

void expect_lavapipes_words(const std::string& name, ComputeState state, uint32_t workgroups) {
  // ANV gives each thread a register with the base workgroup and, in dword 6, its own number.
  state.per_thread_registers = 1;
  std::vector<uint32_t> constants(8 * state.threads);
  for (uint32_t thread = 0; thread < state.threads; ++thread) constants[8 * thread + 6] = thread;
  std::vector<uint32_t> input;
  for (uint32_t i = 1; i <= 80; ++i) input.push_back(i * 2654435761u);
  for (const bool plain : {false, true}) {
    Rig rig;
    rig.options.plain = plain;
    const std::vector<uint32_t>& words = rig.bind_buffer(1, input).words;
    EXPECT_EQ(rig.compute(read(name + ".s"), state, workgroups, constants), "");
    EXPECT_EQ(words, testing::parse_words(read(name + ".expected"), 16));
  }
}

TEST(AnvCode, DivergentLoops) {
  expect_lavapipes_words("divergent.comp", {.simd = 16, .threads = 3, .right_execution_mask = 0xFF},
                         2);
}

TEST(AnvCode, SharedMemoryInSimd32) {
  expect_lavapipes_words("reduce.comp",
                         {.simd = 32, .threads = 30, .shared_bytes = 8192, .barrier = true}, 1);
}

TEST(AnvCode, ScratchAndOtherTypes) {
  expect_lavapipes_words(
      "types.comp",
      {.simd = 16, .threads = 3, .right_execution_mask = 0xFF, .scratch_bytes = 16384}, 2);
}

TEST(AnvCode, InterpolationDerivativesAndDiscard) {
  using enum VertexComponent;
  const VertexState vertex{.elements = {{}, {0, {kZero, kZero, kVertexId, kZero}}}};
  FragmentState fragment{
      .barycentrics = 0b1001,
      .uses_source_depth = true,
      .uses_source_w = true,
      .attributes = {.count = 3, .read_offset = 2, .constant_interpolation = 0b100},
      .kills_pixels = true};
  std::vector<uint32_t> corners;
  for (const float value :
       {-1., -1., 0., 1., 1., -.75, 1., 2., -.5, 1., .5, 3., 1., 1., .25, 1.5}) {
    corners.push_back(float_bits(value));
  }
  const std::vector<uint32_t> expected = testing::parse_words(read("shaded.expected"), 16);

  for (const uint8_t simd : {8, 16}) {
    fragment.simd = simd;
    const auto code = [](const std::string& name) { return assemble(read(name), name); };
    Rig rig;
    Rig::Buffer* pixels = nullptr;
    raster::Draw draw{
        rig.launch(load_vertex(code("shaded.vert.s"), vertex)),
        rig.launch(load_fragment(code(fmt::format("shaded.frag.{}.s", simd)), fragment)),
        {.topology = raster::Topology::kTriangleStrip, .count = 4},
        {.viewport = {0, 0, 8, 8}, .scissor = {0, 0, 8, 8}}};
    draw.geometry.attributes = {{0, rig.add_buffer(corners).address, 64, 16,
                                 isa::array_format(isa::Numeric::kFloat, 32, 4)}};
    const isa::Format format = isa::array_format(isa::Numeric::kUnorm, 8, 4);
    draw.colors = {{.view = rig.add_image({.format = format, .extent = {8, 8}}, pixels)}};
    raster::draw(rig.device(), draw);
    EXPECT_EQ(describe_all(rig.findings), "");
    for (unsigned i = 0; i < 3 * expected.size(); ++i) {
      const auto channel = [&](uint32_t pixel) { return extract_bits(pixel, i % 3 * 8, 8); };
      EXPECT_NEAR(channel(pixels->words[i / 3]), channel(expected[i / 3]), 1) << "pixel " << i / 3;
    }
  }
}

}  // namespace
}  // namespace lockstep::emu::gen
