#include <gmock/gmock.h>

#include <numeric>
#include <random>
#include <sstream>

#include "emu/check.h"
#include "emu/gen/tests/rig.h"
#include "emu/raster/draw.h"
#include "support/error.h"
#include "support/file.h"

namespace lockstep::emu::gen {
namespace {

using hazard::Verdict;
using ::testing::HasSubstr;

std::string read_test_file(const std::string& name) { return read_text("emu/gen/tests/" + name); }

std::vector<uint32_t> read_words(const std::string& text, int base) {
  std::istringstream stream(text);
  std::vector<uint32_t> words;
  for (std::string word; stream >> word;) words.push_back(std::stoll(word, nullptr, base));
  return words;
}

struct Case {
  std::string heading;
  std::string text;

  std::string rule() const { return heading.substr(0, heading.find(' ')); }

  std::string variant(bool broken) const {
    std::string chosen = text;
    for (size_t open = 0; (open = chosen.find("[[")) != chosen.npos;) {
      const size_t bar = chosen.find('|', open);
      const size_t close = chosen.find("]]", bar);
      const size_t first = broken ? bar + 1 : open + 2;
      chosen.replace(open, close + 2 - open, chosen.substr(first, (broken ? close : bar) - first));
    }
    return chosen + std::string(kEndOfThread);
  }
};

std::vector<Case> read_cases(const std::string& name) {
  const std::string file = read_test_file(name);
  std::vector<Case> cases;
  for (size_t start = file.find("\n== "); start != file.npos;) {
    const size_t body = file.find('\n', start + 1);
    const size_t end = file.find("\n== ", body);
    cases.push_back(
        {file.substr(start + 4, body - start - 4), file.substr(body, end - body) + "\n"});
    start = end;
  }
  return cases;
}

Verdict check_text(const std::string& text) {
  return check(isa::Target::kGen, assemble(text, "test.s")).value();
}

TEST(GenHazards, EachBrokenRuleIsFlaggedAndItsTwinIsNot) {
  for (const Case& test : read_cases("hazards.txt")) {
    SCOPED_TRACE(test.heading + test.text);
    const Verdict kept = check_text(test.variant(false));
    EXPECT_EQ(describe_all(kept.findings) + describe_all(kept.undecided), "");
    const bool needs_run = test.heading.ends_with("run");
    const Verdict broken = check_text(test.variant(true));
    EXPECT_EQ(broken.kind, needs_run ? Verdict::Kind::kUndecided : Verdict::Kind::kViolation);
    EXPECT_THAT(describe_all(needs_run ? broken.undecided : broken.findings),
                HasSubstr(test.rule()));
    if (!needs_run) continue;
    const ComputeState partial{.simd = 16, .right_execution_mask = 0xFFF};
    EXPECT_EQ(Rig().compute(test.variant(false), partial), "");
    EXPECT_EQ(Rig().compute(test.variant(true), {.simd = 16}), "");
    EXPECT_THAT(Rig().compute(test.variant(true), partial), HasSubstr(test.rule()));
  }
}

TEST(GenHazards, AFragmentThreadNeedsMoreThanItsHeader) {
  const isa::Code code = assemble("sendc (8) null:uw r124 0x25 0x08031400 {EOT}", "test.s");
  EXPECT_THAT(describe_all(load_fragment(code, {})->verdict().findings),
              HasSubstr("gen.ps-header-only"));
  EXPECT_EQ(describe_all(load_fragment(code, {.constant_registers = 1})->verdict().findings), "");
}

TEST(GenRun, WhatCannotRunIsNamed) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, const char*>>{
           {"dp4 (8) r1<1>:f r2<8;8,1>:f r3<8;8,1>:f", "does not run dp4"},
           {"send (8) r1:uw r2 0x8 0x02100000", "shared function 8"},
           {"send (8) r1:uw r2 0xC 0x04106E00", "this message takes 1"},
           {"(W) send (8) r1:uw r2 0xA 0x021802FD", "scratch offset"},
           {"(W) wait n0.0<0;1,0>:ud", "has not signalled"},
           {"(W) send (8) null:uw r111 0x27 0x02000010 {EOT}", "gen.eot-high-grf"}}) {
    EXPECT_THAT(Rig().compute(fmt::format("{}\n{}", text, kEndOfThread), {}), HasSubstr(message));
  }
  EXPECT_THAT(Rig().compute("nop", {}), HasSubstr("past the end"));
}

TEST(GenRun, InstructionsMeanWhatTheyShould) {
  const std::string before = R"(
    (W) mov (8) r4<1>:uw 0x76543210:uv
    mov (8) r2<1>:d r4<8;8,1>:uw
    add (8|M8) r3<1>:d r4<8;8,1>:uw 8:d
    mov (16) r10<1>:d 0:d)";
  const std::string after = R"(
    shl (8) r4<1>:ud r2<8;8,1>:ud 2:ud
    sends (8) null:ud r4 r10 0x4C 0x02026E00
    (W) mov (1) null<1>:ud f0.0<0;1,0>:ud
  )";
  for (const Case& test : read_cases("semantics.txt")) {
    SCOPED_TRACE(test.heading);
    Rig rig;
    const std::vector<uint32_t>& result = rig.bind_buffer(0, std::vector<uint32_t>(8)).words;
    Rig::Buffer& buffer = rig.bind_buffer(1, std::vector<uint32_t>(16));
    std::iota(buffer.words.begin(), buffer.words.end(), 100);
    Rig::Buffer* texels = nullptr;
    isa::ImageView image = rig.add_image({.format = isa::kDepth32, .extent = {2, 2}}, texels);
    rig.bind(2, encode_image(image));
    image.format = isa::array_format(isa::Numeric::kUnorm, 8, 4);
    rig.bind(3, encode_image(image));
    for (unsigned i = 0; i < 4; ++i) texels->words[i / 2 * 4 + i % 2] = float_bits(i + 1);
    rig.set_sampler({.mag_filter = isa::Filter::kLinear, .min_filter = isa::Filter::kLinear});

    const size_t split = test.text.rfind("\n= ");
    const std::array<uint32_t, 2> pointer{0, static_cast<uint32_t>(raw(buffer.address) >> 32)};
    rig.compute(fmt::format("{}{}{}{}", before, test.text.substr(0, split), after, kEndOfThread),
                {.simd = 16, .cross_thread_registers = 1, .scratch_bytes = 1024}, 1, pointer);
    std::erase_if(rig.findings,
                  [](const Finding& f) { return f.kind == Finding::Kind::kOutOfBounds; });
    EXPECT_EQ(describe_all(rig.findings), "");
    EXPECT_EQ(result, read_words(test.text.substr(split + 3), 0));
  }
}

TEST(GenRun, DamagedCodeNeverBreaksTheEmulatorItself) {
  std::mt19937 random(1);
  for (const char* name : {"anv/types.comp.s", "anv/divergent.comp.s"}) {
    const isa::Code original = assemble(read_test_file(name), name);
    unsigned launched = 0;
    for (unsigned round = 0; round < 300; ++round) {
      isa::Code code = original;
      for (unsigned flips = 0; flips < 3; ++flips)
        code[random() % code.size()] ^= 1 << random() % 8;
      auto shader = attempt([&] {
        return load_compute(code, {.simd = 16, .per_thread_registers = 1, .scratch_bytes = 16384});
      });
      if (!shader) continue;
      ++launched;
      const auto translated =
          attempt([&] { return &shader.value()->program(lanes::Watch::kNone); });
      EXPECT_TRUE(translated || translated.error().kind() != Error::Kind::kInternal)
          << translated.error().what();
      Rig rig;
      rig.options.max_wave_instructions = 5000;
      rig.bind_buffer(1, std::vector<uint32_t>(80, 7));
      const Outcome outcome = dispatch(rig.device(), rig.launch(shader.value()), {});
      EXPECT_TRUE(outcome == Outcome::kDone || !rig.findings.empty());
    }
    EXPECT_GT(launched, 50);
  }
}

// The launch state below is what ANV sets, and each .expected file holds lavapipe 25.0's result.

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
    EXPECT_EQ(rig.compute(read_test_file("anv/" + name + ".s"), state, workgroups, constants), "");
    EXPECT_EQ(words, read_words(read_test_file("anv/" + name + ".expected"), 16));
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
  const VertexState vertex{.elements = {{}, {0, {kFirstVertex, kZero, kVertexId, kZero}}}};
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
  const std::vector<uint32_t> expected = read_words(read_test_file("anv/shaded.expected"), 16);

  for (const uint8_t simd : {8, 16}) {
    fragment.simd = simd;
    const auto code = [](const std::string& name) { return assemble(read_test_file(name), name); };
    Rig rig;
    Rig::Buffer* pixels = nullptr;
    raster::Draw draw{
        rig.launch(load_vertex(code("anv/shaded.vert.s"), vertex)),
        rig.launch(load_fragment(code(fmt::format("anv/shaded.frag.{}.s", simd)), fragment)),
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
