#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "emu/gen/tests/rig.h"
#include "emu/tests/cases.h"
#include "support/error.h"
#include "support/file.h"

namespace lockstep::emu::gen {
namespace {

using ::testing::HasSubstr;

TEST(GenRun, WhatIsWrongOrCannotRunIsNamed) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, const char*>>{
           {"dp4 (8) r1<1>:f r2<8;8,1>:f r3<8;8,1>:f", "does not run dp4"},
           {"send (8) r1:uw r2 0x8 0x02100000", "shared function 8"},
           {"send (8) r1:uw r2 0xC 0x04106E00", "this message takes 1"},
           {"(W) send (8) r1:uw r2 0xA 0x021802FD", "scratch offset"},
           {"mov (8) r4<1>:d 0:d\nmul (8) r4<1>:d r9<8;8,1>:d 3:w\nsends (8) null:ud r0 r4 0x4C "
            "0x02026EFE",
            "r9, which is never written"},
           {"(W) wait n0.0<0;1,0>:ud", "has not signalled"},
           {"(W) send (8) null:uw r111 0x27 0x02000010 {EOT}", "gen.eot-high-grf"}}) {
    EXPECT_THAT(Rig().compute(fmt::format("{}\n{}", text, kEndOfThread), {}), HasSubstr(message));
  }
  EXPECT_THAT(Rig().compute("nop", {}), HasSubstr("code.no-end"));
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
  for (const testing::Case& test : testing::read_cases("emu/gen/tests/semantics.txt")) {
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
    rig.compute(fmt::format("{}\n{}{}{}", before, test.text.substr(0, split), after, kEndOfThread),
                {.simd = 16, .cross_thread_registers = 1, .scratch_bytes = 1024}, 1, pointer);
    std::erase_if(rig.findings,
                  [](const Finding& f) { return f.kind == Finding::Kind::kOutOfBounds; });
    EXPECT_EQ(describe_all(rig.findings), "");
    EXPECT_EQ(result, testing::parse_words(test.text.substr(split + 3), 0));
  }
}

TEST(GenRun, Gen12sNewArithmetic) {
  for (const auto& [line, expected] : std::vector<std::pair<const char*, uint32_t>>{
           {"rol (8) r10<1>:ud r2<8;8,1>:ud 36:ud", 0x00203ff8},
           {"ror (8) r10<1>:ud r2<8;8,1>:ud 8:ud", 0xff800203},
           {"rol (8) r10<1>:ud r2<8;8,1>:ud 0:ud", 0x800203ff},
           {"dp4a (8) r10<1>:d 1:w r2<8;1>:d r2<1>:ud", 1 - 128 * 128 + 4 + 9 - 255},
           {"mad (8) r10<1>:d 5:w r2<8;1>:d -2:w", 5 - 2 * 0x800203ffU},
           {"bfe (8) r10<1>:d 8:uw r4<8;1>:ud r2<1>:d", ~0U}}) {
    Rig rig;
    const std::vector<uint32_t>& result = rig.bind_buffer(0, std::vector<uint32_t>(1)).words;
    EXPECT_EQ(rig.compute(fmt::format(R"(
        mov (8) r2<1>:ud 0x800203ff:ud
        mov (8) r4<1>:ud 0:ud
        {} {{@1}}
        send.dc1 (8) null r4 r10 0x40 0x02026E00 {{@1,$0}}
        (W) send.ts (8) null r127 null 0x0 0x02000000 {{EOT}})",
                                      line),
                          {.model = &kTigerLake}),
              "");
    EXPECT_EQ(result[0], expected) << line;
  }
}

TEST(GenRun, DamagedCodeNeverBreaksTheEmulatorItself) {
  std::mt19937 random(1);
  for (const char* name : {"anv/types.comp.s", "anv/divergent.comp.s"}) {
    const isa::Code original = assemble(read_text(std::string("emu/gen/tests/") + name), name);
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

}  // namespace
}  // namespace lockstep::emu::gen
