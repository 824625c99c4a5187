#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "emu/gcn/tests/rig.h"
#include "emu/tests/cases.h"
#include "isa/common/scanner.h"
#include "support/error.h"

namespace lockstep::emu::gcn {
namespace {

constexpr ComputeState kOneWave{.program = {.vgprs = 64, .sgprs = 64, .user_sgprs = 4},
                                .num_thread = {64, 1, 1},
                                .lds_bytes = 1024};

// Copies a register to v63 in every lane, and stores that behind the case's own buffer.
std::string record(std::string_view reg, size_t row) {
  const bool vector = reg.starts_with("v") && !reg.starts_with("vcc");
  return fmt::format(R"(
      s_mov_b64 s[40:41], exec
      s_mov_b32 s42, {0}
      s_mov_b64 exec, -1
      v_mov_b32 v63, {1}
      v_mbcnt_lo_u32_b32 v62, -1, 0
      v_mbcnt_hi_u32_b32 v62, -1, v62
      v_lshlrev_b32 v62, 2, v62
      global_store_dword v62, v63, s[0:1] offset:{2}
      s_mov_b64 exec, s[40:41]
  )",
                     vector ? "0" : reg, vector ? reg : "s42", 256 * row);
}

struct Expectation {
  std::string line;
  size_t word = 0;
  uint32_t value = 0;
};

TEST(GcnSemantics, EveryCaseGivesItsValues) {
  for (const testing::Case& test : testing::read_cases("emu/gcn/tests/semantics.txt")) {
    std::string text;
    std::vector<Expectation> expectations;
    for (const std::string& line : test.lines()) {
      isa::Scanner scanner(line);
      if (!scanner.accept("?")) {
        text += line + "\n";
        continue;
      }
      const size_t row = expectations.size() + 1;
      text += record(scanner.word(), row);
      const int64_t lane = scanner.accept("[") ? scanner.expect_integer(0, kWaveSize - 1) : 0;
      scanner.accept("]");
      expectations.push_back(
          {line, row * kWaveSize + lane,
           static_cast<uint32_t>(scanner.expect_integer(INT32_MIN, UINT32_MAX))});
    }
    for (const bool plain : {false, true}) {
      Rig rig;
      rig.options.plain = plain;
      const Rig::Buffer& buffer = rig.add_buffer(Words(kWaveSize * (expectations.size() + 1)));
      rig.run(text + "s_endpgm", kOneWave, encode_buffer({buffer.address, 256}));
      EXPECT_EQ(describe_all(rig.findings), "") << test.heading;
      for (const auto& [line, word, value] : expectations)
        EXPECT_EQ(buffer.words[word], value) << test.heading << ": " << line;
    }
  }
}

TEST(GcnSemantics, WarnsOfAStoreFromARegisterNeverWritten) {
  Rig rig;
  rig.run("v_mov_b32 v1, 0\nv_mul_lo_u32 v1, v9, 3\nds_write_b32 v0, v1\ns_endpgm", kOneWave,
          Words(4));
  EXPECT_THAT(describe_all(rig.findings), ::testing::HasSubstr("v9, which is never written"));
}

TEST(GcnSemantics, WhatIsNotEmulatedIsNamed) {
  Rig rig;
  const Result<Outcome> outcome = attempt([&] {
    return rig.run("s_nop 0\nv_trig_preop_f64 v[0:1], v[0:1], 0\ns_endpgm", kOneWave, Words(4));
  });
  EXPECT_THAT(
      outcome ? describe_all(rig.findings) : outcome.error().what(),
      ::testing::HasSubstr(
          "offset 0x4: `v_trig_preop_f64 v[0:1], v[0:1], 0`: this instruction is not emulated"));
}

}  // namespace
}  // namespace lockstep::emu::gcn
