// RADV's code for shaders of ours, with the launch state that RADV sets written out by hand. Inputs
// and lavapipe's results are those of the script beside each listing.
#include <gtest/gtest.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "emu/gcn/tests/rig.h"
#include "emu/raster/draw.h"
#include "support/file.h"

namespace lockstep::emu::gcn {
namespace {

std::string read(const std::string& name) { return read_text("emu/gcn/tests/radv/" + name); }

// The numbers of each line of the script that starts so.
std::vector<std::vector<double>> numbers_after(const std::string& script,
                                               const std::string& start) {
  std::vector<std::vector<double>> rows;
  std::istringstream lines(read(script + ".shader_test"));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(start)) continue;
    std::ranges::replace_if(line, [](char c) { return c == '(' || c == ')' || c == ','; }, ' ');
    std::istringstream rest(line.substr(start.size()));
    rows.emplace_back(std::istream_iterator<double>(rest), std::istream_iterator<double>());
  }
  return rows;
}

Words words_after(const std::string& script, const std::string& start) {
  const std::vector<double> numbers = numbers_after(script, start).at(0);
  return {numbers.begin(), numbers.end()};
}

// The user SGPRs are the scratch ring's address and a pointer to the descriptor set.
void expect_lavapipes_result(const std::string& name, ComputeState state) {
  state.program.user_sgprs = 3;
  for (const bool plain : {false, true}) {
    Rig rig;
    rig.options.plain = plain;
    const Rig::Buffer& buffer = rig.add_buffer(words_after(name, "ssbo 0 subdata uint 0"));
    std::ranges::copy(encode_buffer(buffer.whole()), rig.table.begin());
    const Words user_data{0, 0, static_cast<uint32_t>(raw(Rig::kTable))};
    EXPECT_EQ(rig.run(read(name + ".s"), state, user_data, words_after(name, "compute")[0]),
              Outcome::kDone);
    EXPECT_EQ(describe_all(rig.findings), "");
    EXPECT_EQ(buffer.words, words_after(name, "probe ssbo uint 0 0 =="));
  }
}

TEST(GcnRadv, DivergentLoops) {
  expect_lavapipes_result("divergence",
                          {.program = {.vgprs = 24}, .num_thread = {24, 1, 1}, .tgid_en = {true}});
}

TEST(GcnRadv, SharedMemory) {
  expect_lavapipes_result(
      "reduction",
      {.program = {.vgprs = 8}, .num_thread = {128, 1, 1}, .tgid_en = {true}, .lds_bytes = 512});
}

TEST(GcnRadv, FloatsAndScratch) {
  expect_lavapipes_result("floats",
                          {.program = {.vgprs = 8, .scratch_en = true, .scratch_wave_bytes = 25600},
                           .num_thread = {16, 1, 1}});
}

TEST(GcnRadv, AVertexAndFragmentPair) {
  constexpr uint32_t kSize = 250;
  const VertexState vertex{.program = {.vgprs = 8, .user_sgprs = 3}, .export_count = 2};
  const FragmentState fragment{.program = {.vgprs = 8, .user_sgprs = 2},
                               .input_ena = static_cast<uint16_t>(
                                   bit(PsInput::kPerspCenter) | bit(PsInput::kLinearCenter) |
                                   bit(PsInput::kPosX) | bit(PsInput::kPosY) | bit(PsInput::kPosW)),
                               .num_interp = 2,
                               .attributes = {{{.offset = 0}, {.offset = 1, .flat_shade = true}}},
                               .col_format = {ExportFormat::kFp16},
                               .cb_shader_mask = 0xf,
                               .kill_enable = true};

  Rig rig;
  const isa::ImageShape shape{.format = isa::array_format(isa::Numeric::kUnorm, 8, 4),
                              .extent = {kSize, kSize}};
  const isa::ImageLayout layout = image_layout(shape);
  const Rig::Buffer& pixels = rig.add_buffer(Words(layout.bytes / 4));
  const raster::Draw draw{
      .vertex = {load_vertex(assemble(read("draw.vert.s"), "draw.vert.s"), vertex),
                 launch_uniforms(Words(3), {})},
      .fragment = {load_fragment(assemble(read("draw.frag.s"), "draw.frag.s"), fragment),
                   launch_uniforms(Words(2), {})},
      .geometry = {.count = 3},
      .rasterization = {.viewport = {0, 0, kSize, kSize}, .scissor = {0, 0, kSize, kSize}},
      .colors = {{.view = {.address = pixels.address,
                           .extent = shape.extent,
                           .layout = layout,
                           .format = shape.format}}}};
  EXPECT_EQ(raster::draw(rig.device(), draw).outcome, Outcome::kDone);
  EXPECT_EQ(describe_all(rig.findings), "");

  const auto probes = numbers_after("draw", "probe rgba");
  ASSERT_FALSE(probes.empty());
  for (const std::vector<double>& probe : probes) {
    const uint32_t pixel =
        pixels.words[static_cast<size_t>(probe[1] * layout.levels[0].row_pitch / 4 + probe[0])];
    for (unsigned channel = 0; channel < 4; ++channel) {
      EXPECT_NEAR(extract_bits(pixel, 8 * channel, 8) / 255.0, probe[2 + channel], 0.005)
          << probe[0] << "," << probe[1];
    }
  }
}

}  // namespace
}  // namespace lockstep::emu::gcn
