#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>

#include "emu/adreno/tests/rig.h"
#include "support/error.h"
#include "support/file.h"

namespace lockstep::emu::adreno {
namespace {

using ::testing::HasSubstr;

// Runs lines separated by "; " in 16 lanes, which start with their index in r0.x, and gives r1.x.
// Enough waiting goes between the lines to keep every rule.
Words run_lines(Rig& rig, std::string lines, const Words& constants = {}) {
  const std::string wait = "\n(sy)(ss)(rpt5)nop\n";
  for (size_t at = 0; (at = lines.find("; ")) != lines.npos;) lines.replace(at, 2, wait);
  const isa::Code code =
      assemble(lines + wait + "stib.b.untyped.1d.u32.1.imm.base0 r1.x, r0.x, 0\nend", "lines");
  const Rig::Buffer& out = rig.add_buffer(Words(16));
  rig.bind(0, encode_storage_buffer(out.whole()));
  const ComputeState state{
      {.registers = 8, .branch_stack = 2, .constant_length = 4}, {16, 1, 1}, 1, kNoRegister, 0};
  dispatch(rig.device(), rig.launch(load_compute(code, state), constants), {});
  return out.words;
}

struct Sum {
  const char* lines;
  Words constants;
  uint32_t expected;
};

constexpr uint32_t bits(float value) { return float_bits(value); }

TEST(AdrenoRun, The740CopiesSharedWordsAndReadsThroughAliases) {
  const isa::Code code = assemble(R"(
      shps #body
      getone #body
      stsc.u32 c[4], 1, 2
      (ss)nop
      stsc.u32 c[4], 1, 2
      (sy)(ss)shpe
    body:
      (jp)mov.u32u32 r2.x, 3
      (rpt1)mov.u32u32 r3.x, (r)c0.x
      mov.u32u32 r3.z, c1.y
      cmps.u.lt up0.x, c1.x, 3
      (rpt4)nop
      alias.tex.b32.0 r2.x, c1.x
      isam.v.base0 (u32)(x)r1.x, r2.x, s#0, t#1
      ldg.a.u32 r1.y, g[r3.x+r3.z+4], 1
      (sy)(ss)(nop3) add.u r1.x, r1.x, r1.y
      br !p0.x, #out
      (rpt4)nop
      stib.b.untyped.1d.u32.1.imm.base0 r1.x, r0.x, 0
    out:
      (jp)end)",
                                  "a.s", nullptr, kAdreno740);
  Rig rig;
  const Rig::Buffer& out = rig.add_buffer(Words(1));
  const Rig::Buffer& table = rig.add_buffer({1, 20, 300, 4000, 50000});
  rig.bind(0, encode_storage_buffer(out.whole()));
  rig.bind(1, encode_storage_buffer(table.whole()));
  const ComputeState state{.control = {.registers = 4,
                                       .branch_stack = 1,
                                       .constant_length = 4,
                                       .early_preamble = true,
                                       .model = &kAdreno740},
                           .local_id = 0};
  const Words address{static_cast<uint32_t>(raw(table.address)),
                      static_cast<uint32_t>(raw(table.address) >> 32)};
  dispatch(rig.device(), rig.launch(load_compute(code, state), address, {}, {9, 2, 12}), {});
  EXPECT_EQ(describe_all(rig.findings), "");
  EXPECT_EQ(out.words[0], 50300);
}

TEST(AdrenoRun, AModifierWithNoKnownMeaningIsNamed) {
  for (const auto& [lines, message] :
       {std::pair("add.u r1.x, (neg)r0.x, 1", "(neg) on source 1 of add.u"),
        {"and.b r1.x, (abs)r0.x, 1", "(abs) on and.b"},
        {"mul.f (ei)r1.x, r0.x, r0.x", "(ei) on mul.f"}}) {
    Rig rig;
    run_lines(rig, lines);
    EXPECT_THAT(describe_all(rig.findings), HasSubstr(message));
  }
}

TEST(AdrenoRun, ThePreambleSeesWhatRanBeforeIt) {
  Rig rig;
  EXPECT_EQ(run_lines(rig,
                      "mov.u32u32 r2.x, 20; add.u r2.y, r0.x, 1; shps #main\ngetone #main; "
                      "stc.u32 c[0], r2.x, 1; (sy)(ss)shpe\nmain: (jp)add.u r1.x, r2.y, c0.x")[3],
            24U);
}

TEST(AdrenoRun, ArithmeticHasTheChipsQuirks) {
  // Each starts with c0.x and c0.y in r2.x and r2.y.
  const Sum sums[] = {
      {"mull.u r1.x, r2.x, r2.y", {0x30002, 0x50007}, 14},
      {"madsh.m16 r1.x, r2.x, r2.y, r2.x", {0x30002, 0x50007}, 0xd0002},
      {"mull.u r1.x, r2.x, r2.y; madsh.m16 r1.x, r2.x, r2.y, r1.x; madsh.m16 r1.x, r2.y, r2.x, "
       "r1.x",
       {0x30002, 0x50007},
       0x1f000e},
      {"mull.u r1.x, r2.x, r2.y; madsh.m16 r1.x, r2.x, r2.y, r1.x; madsh.m16 r1.x, r2.x, r2.y, "
       "r1.x",
       {0x30002, 0x50007},
       0x14000e},
      {"shr.b r1.x, r2.x, 28; shlg r1.x, 4, r2.x, r1.x", {0x12345678}, 0x23456781},
      {"shl.b r1.x, r2.x, 4; shrg r1.x, 24, r2.x, r1.x", {0x12345678}, 0x23456792},
      {"mul.s24 r1.x, r2.x, r2.y", {0x12ffffff, 5}, -5U},
      {"mad.f32 r1.x, r2.x, r2.x, (neg)r2.y", {bits(1 + 0x1p-12F), bits(1 + 0x1p-11F)}, 0},
      {"mul.f r1.x, r2.x, (1.0)", {1}, 0},
      {"add.f r1.x, (absneg)r2.x, r2.y", {bits(-3), bits(1)}, bits(-2)},
      {"(sat)add.f r1.x, r2.x, (pi)", {bits(1)}, bits(1)},
      {"min.f r1.x, r2.x, r2.y", {0x7fc00000, bits(2)}, bits(2)},
      {"sign.f r1.x, r2.x", {bits(-7)}, bits(-1)},
      {"sel.b32 r1.x, r2.x, r2.y, c0.z", {4, 0, 6}, 6},
      {"sel.b32 r1.x, (neg)r2.x, r2.y, r2.y", {bits(1.5F), 1}, bits(-1.5F)},
      {"sel.b16 hr1.z, hr4.x, hr4.y, (neg)hr4.x; cov.u16u32 r1.x, hr1.z", {0x3c00}, 0xbc00},
      {"add.u r3.x, r0.x, r2.x; movs.u32u32 r48.x, r3.x, 5; mov.u32u32 r1.x, r48.x", {100}, 105},
      {"mova a0.x, 7; movs.u32f32 r48.x, r0.x, a0.x; mov.u32u32 r1.x, r48.x", {}, bits(7)},
      {"clz.b r1.x, r2.x", {0}, ~0U},
      {"clz.s r1.x, r2.x", {-256U}, 24},
      {"cbits.b r1.x, hr4.y", {0x70ff0001}, 11},
      {"add.u (ei)r1.x, r2.x, r2.y", {~0U, ~0U}, ~0U},
      {"(sat)sub.s r1.x, r2.x, r2.y", {0x80000000, 1}, 0x80000000},
      {"and.b r1.x, r2.x, (neg)r2.y", {0xff, 0x0f}, 0xf0},
      {"shrg r1.x, 4, r2.x, 1", {0x80}, 9},
      {"sad.s32 r1.x, r2.x, (neg)r2.y, c0.z", {10, 3, 100}, 107},
      {"dp4acc.mixed.low r1.x, r2.x, r2.y, r2.y", {0x02ff, 0x0380}, 0x380 - 128 + 6},
      {"cov.u32f32 r1.x, r2.x", {0x1ffffff}, bits(0x1fffffe)},
      {"cov.u32f32 (even)r1.x, r2.x", {0x1ffffff}, bits(0x2000000)},
      {"cov.f32s32 r1.x, r2.x", {bits(-1e20F)}, 0x80000000},
      {"cov.f32f16 hr1.z, r2.x; cov.u16u32 r1.x, hr1.z", {bits(1.0009F)}, 0x3c00},
      {"cov.f32f16 (even)hr1.z, r2.x; cov.u16u32 r1.x, hr1.z", {bits(-1e-6F)}, 0x8000},
      {"cov.u8s32 r1.x, hr4.x", {0x1280}, -128U},
      {"add.s r1.x, hr4.x, hr4.y", {0x7fff0001}, -0x8000U},
      {"ashr.b r1.x, hr4.y, h(17)", {0x80000000}, 0xc000},
      {"add.f r1.x, hc0.x, h(0.5)", {bits(1.25F)}, bits(1.75F)},
      {"mov.u32u32 r1.x, r2.x; mov.u16u16 hr2.y, 5", {0x11112222}, 0x52222},
      {"cmps.f.ne hr1.z, r2.x, r2.x; sub.u hr1.z, h(1), hr1.z; cov.u16f32 r1.x, hr1.z",
       {bits(1)},
       bits(1)},
      {"stl.u32 l[r0.y], r2.y, 1; atomic.cmpxchg.untyped.1d.u32.1.l r3.x, l[r0.y], r2.x; ldl.u32 "
       "r1.x, l[r0.y], 1",
       {7, 3},
       7},
      {"swz.u32u32 r2.x, r2.y, r2.y, r2.x; sub.u r1.x, r2.x, r2.y", {1, 9}, 8},
      {"mova a0.x, -1; mov.u32u32 r1.x, c<a0.x + 3>", {0, 0, 77}, 77},
      {"mova a0.x, 1; mov.u16u16 hr<a0.x + 16>, 3; mov.u32u32 r1.x, r<a0.x + 7>", {1}, 0x30001},
  };
  for (const Sum& sum : sums) {
    for (const bool plain : {false, true}) {
      Rig rig;
      rig.options.plain = plain;
      const Words results = run_lines(
          rig, std::string("(rpt1)mov.u32u32 r2.x, (r)c0.x; ") + sum.lines, sum.constants);
      EXPECT_EQ(results, Words(16, sum.expected)) << sum.lines;
      EXPECT_EQ(describe_all(rig.findings), "") << sum.lines;
    }
  }
}

TEST(AdrenoRun, LanesTalkToEachOther) {
  const std::pair<const char*, Words> tests[] = {
      {"shfl.xor.u32 r1.x, r0.x, 9", {9, 8, 11, 10, 13, 12, 15, 14, 1, 0, 3, 2, 5, 4, 7, 6}},
      {"quad_shuffle.vert (u32)(x)r1.x, r0.x",
       {2, 3, 0, 1, 6, 7, 4, 5, 10, 11, 8, 9, 14, 15, 12, 13}},
      {"cmps.u.ne p0.x, r0.x, 3; predt; brcst.active.w8 (u32)(x)r1.x, r0.x; prede",
       {0, 0, 0, 0, 2, 2, 2, 2, 0, 0, 0, 0, 11, 11, 11, 11}},
      {"cmps.u.gt p0.x, r0.x, 5; br p0.x, #out; movmsk.w64 r48.x; out: (jp)mov.u32u32 r1.x, r48.x",
       Words(16, 63)},
      {"getlast.w8 #out; mov.u32u32 r1.x, 1; out: (jp)nop",
       {0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1}},
      {"cmps.u.eq p0.y, r0.x, 9; ball !p0.y, #out; bany p0.y, #set; jump #out; set: mov.u32u32 "
       "r1.x, 4; out: nop",
       Words(16, 4)},
  };
  for (const auto& [lines, expected] : tests) {
    Rig rig;
    EXPECT_EQ(run_lines(rig, std::string("mov.u32u32 r1.x, 0; ") + lines), expected) << lines;
    EXPECT_EQ(describe_all(rig.findings), "") << lines;
  }
}

TEST(AdrenoRun, SamplesThroughRealDescriptors) {
  // Two layers of 2 by 2 floats: 0 to 3, and 10 to 13.
  const isa::ImageShape shape{
      .format = array_format(isa::Numeric::kFloat, 32, 1), .extent = {2, 2, 1}, .layers = 2};
  const isa::ImageLayout layout = image_layout(shape);
  Words texels(layout.bytes / 4);
  for (unsigned n = 0; n < 8; ++n) {
    const unsigned value = n / 4 * 10 + n % 4;
    texels[(n / 4 * layout.levels[0].slice_pitch + n / 2 % 2 * layout.levels[0].row_pitch) / 4 +
           n % 2] = bits(value);
  }
  const Sum sums[] = {
      {"saml.a.base0 (f32)(x)r1.x, r2.x, r2.w, s#2, t#1",
       {bits(0.5), bits(0.5), bits(1.5)},
       bits(11.5)},
      {"mova1 a1.x, 8; saml.a.base0 (f32)(x)r1.x, r2.x, r2.w, s#2, a1.x",
       {bits(0.5), bits(0.25), bits(0.9F)},
       bits(0.5)},
      {"isaml.a.base0 (f32)(x)r1.x, r2.x, r2.w, s#0, t#1", {1, 0, 1}, bits(11)},
      {"gather4r.base0 (f32)(xyzw)r0.w, r2.x, s#2, t#1", {bits(0.5), bits(0.5)}, bits(3)},
      {"getsize.a.base0 (u32)(w)r0.y, r2.x, t#1", {0}, 2},
      {"ldib.b.typed.3d.f32.1.imm.base0 r1.x, r2.x, 1", {0, 1, 1}, bits(12)},
  };
  for (const Sum& sum : sums) {
    Rig rig;
    rig.bind(1, encode_sampled_image({.address = rig.add_buffer(texels).address,
                                      .extent = shape.extent,
                                      .image_layers = 2,
                                      .layout = layout,
                                      .arrayed = true,
                                      .layers = 2,
                                      .format = shape.format}));
    rig.bind(2, encode_sampler({isa::Filter::kLinear, isa::Filter::kLinear}));
    EXPECT_EQ(
        run_lines(rig, std::string("(rpt3)mov.u32u32 r2.x, (r)c0.x; ") + sum.lines, sum.constants),
        Words(16, sum.expected))
        << sum.lines;
    EXPECT_EQ(describe_all(rig.findings), "") << sum.lines;
  }
}

TEST(AdrenoRun, AUniformDescriptorIndexMustBeUniform) {
  Rig rig;
  run_lines(rig, "ldib.b.untyped.1d.u32.1.uniform.base0 r1.x, r0.x, r0.x");
  EXPECT_THAT(describe_all(rig.findings), HasSubstr("adreno.uniform-index"));
}

TEST(AdrenoRun, WarnsOfAStoreFromARegisterNeverWritten) {
  for (const char* lines : {"mov.u32u32 r1.x, r5.x", "mull.u r1.x, r5.x, 3",
                            "mov.u32u32 r1.x, 0; add.f r1.x, r0.x, (neg)r5.x",
                            "mova a0.x, 0; mov.u32u32 r2.x, r<a0.x + 0>; add.u r1.x, r2.x, r5.x"}) {
    Rig rig;
    run_lines(rig, lines);
    EXPECT_THAT(describe_all(rig.findings), HasSubstr("r5.x, which is never written")) << lines;
  }
}

TEST(AdrenoRun, AnOpcodeOfUnknownMeaningIsANamedError) {
  Rig rig;
  run_lines(rig, "msad r1.x, r0.x, r0.x");
  EXPECT_THAT(describe_all(rig.findings), HasSubstr("msad is not emulated"));
}

// Whatever decodes is translated or refused with a reason, and never trips the emulator itself.
TEST(AdrenoRun, EveryOpcodeIsTranslatedOrRefused) {
  std::istringstream lines(read_text("isa/adreno/tests/words.txt"));
  unsigned translated = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line[0] == '#') continue;
    Result<bool> result = attempt([&] {
      const auto shader = load_fragment(assemble(line.substr(17) + "\nend", "words.txt"), {});
      shader->verdict();
      shader->timing();
      shader->program(lanes::Watch::kNone);
      return true;
    });
    translated += result ? 1 : 0;
    EXPECT_TRUE(result || result.error().kind() != Error::Kind::kInternal)
        << line << ": " << result.error().what();
  }
  EXPECT_GT(translated, 100U);
}

}  // namespace
}  // namespace lockstep::emu::adreno
