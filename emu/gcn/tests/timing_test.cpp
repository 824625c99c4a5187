// Microbenchmarks: each figure of the timing data, measured back through a dispatch.
#include <gtest/gtest.h>

#include "emu/gcn/tests/rig.h"

namespace lockstep::emu::gcn {
namespace {

constexpr uint32_t kComputeUnits = 64;

struct Load {
  uint16_t waves = 1;  // In a workgroup.
  uint32_t workgroups = 1;
  uint16_t vgprs = 16;
  std::string prologue;
};

// v0 is the local index and v1 zero; s[0:3] is a buffer, s[4:11] an image, s[12:15] a sampler.
double cycles(const std::string& body, unsigned times, const Load& load) {
  std::string text = "v_mov_b32 v1, 0\nv_mov_b32 v2, 0\nv_mov_b32 v4, 0\ns_mov_b32 s16, 0\n" +
                     load.prologue + "\n";
  for (unsigned n = 0; n < times; ++n) text += body + "\n";
  // The engine would drop loads that nothing depends on.
  text += "s_waitcnt 0\nds_write_b32 v1, v4\ns_endpgm";
  Rig rig;
  rig.options.timing = true;
  const Rig::Buffer& buffer = rig.add_buffer(Words(1 << 16));
  const isa::ImageShape shape{.format = isa::kDepth32};
  Words user_data;
  const auto append = [&](const auto& words) {
    user_data.insert(user_data.end(), words.begin(), words.end());
  };
  append(encode_buffer(buffer.whole()));
  append(encode_image(
      {.address = buffer.address, .layout = image_layout(shape), .format = shape.format}));
  append(encode_sampler({}));
  const ComputeState state{.program = {.vgprs = load.vgprs, .sgprs = 32, .user_sgprs = 16},
                           .num_thread = {static_cast<uint16_t>(kWaveSize * load.waves), 1, 1},
                           .lds_bytes = load.prologue.empty() ? 512u : 8192u};
  rig.run(text, state, user_data, load.workgroups);
  EXPECT_EQ(describe_all(rig.findings), "");
  return rig.counts.timing ? static_cast<double>(rig.counts.timing->cycles) : 0;
}

// What one more of `body` costs.
double each(const std::string& body, const Load& load = {}) {
  return (cycles(body, 40, load) - cycles(body, 20, load)) / 20;
}

using Figures = std::initializer_list<std::pair<const char*, double>>;

TEST(GcnTiming, IssueRates) {
  for (const auto& [body, expected] : Figures{{"v_fma_f32 v4, v1, v1, v4", 4},
                                              {"s_add_u32 s17, s17, 1", 4},
                                              {"s_cbranch_execz 0", 4},
                                              {"s_nop 2", 12},
                                              {"v_lshlrev_b64 v[4:5], 1, v[4:5]", 8},
                                              {"v_mul_lo_u32 v4, v1, v4", 16},
                                              {"v_rcp_f32 v4, v4", 16},
                                              {"v_cvt_f32_f64 v4, v[4:5]", 16},
                                              {"v_add_f64 v[4:5], v[4:5], 1.0", 32},
                                              {"v_mul_f64 v[4:5], v[4:5], 2.0", 64}}) {
    EXPECT_NEAR(each(body), expected, 0.05 * expected) << body;
  }
}

TEST(GcnTiming, Latencies) {
  // The instruction and the wait each take four cycles besides.
  for (const auto& [body, expected] :
       Figures{{"buffer_load_dword v4, off, s[0:3], 0", 118},
               {"image_sample_lz v4, v[1:2], s[4:11], s[12:15] dmask:1", 118},
               {"ds_read_b32 v4, v1", 20},
               {"s_buffer_load_dword s17, s[0:3], 0", 30},
               {"s_buffer_load_dword s17, s[0:3], s16", 30}}) {
    EXPECT_NEAR(each(std::string(body) + "\ns_waitcnt 0") - 8, expected, 0.05 * expected) << body;
  }
}

TEST(GcnTiming, SharedUnitsLimitSixteenWaves) {
  for (const auto& [body, expected] :
       Figures{{"v_add_f32 v4, v1, v4", 1},
               {"ds_read_b64 v[4:5], v1", 4},
               {"buffer_load_dword v4, off, s[0:3], 0", 4},
               {"image_sample_lz v4, v[1:2], s[4:11], s[12:15] dmask:1", 16}}) {
    EXPECT_NEAR(each(body, {.waves = 16}) / 16, expected, 0.05 * expected) << body;
  }
}

TEST(GcnTiming, OccupancyHidesLatency) {
  const std::string body = "buffer_load_dword v4, off, s[0:3], 0\ns_waitcnt 0";
  const double crowded = each(body, {.workgroups = 8 * kComputeUnits, .vgprs = 128});
  const double sparse = each(body, {.workgroups = 8 * kComputeUnits, .vgprs = 256});
  EXPECT_NEAR(sparse / crowded, 2, 0.1);
}

TEST(GcnTiming, BankConflictsSerializeLds) {
  const auto with_stride = [](const char* shift) {
    return each("ds_read_b32 v5, v1\ns_waitcnt 0\nv_add_u32 v4, v4, v5",
                {.prologue = std::string("v_lshlrev_b32 v1, ") + shift + ", v0"});
  };
  // Each half of the wave takes 32 passes in place of one.
  EXPECT_NEAR(with_stride("7") - with_stride("2"), 62, 3);
}

TEST(GcnTiming, AScatteredStoreWaitsForBanksAndLines) {
  const auto with_stride = [](const char* shift) {
    return each("buffer_store_dword v1, v2, s[0:3], 0 offen\ns_waitcnt 0",
                {.prologue = std::string("v_lshlrev_b32 v2, ") + shift + ", v0"});
  };
  // Each quad takes four passes, and the shared cache has 64 lines to take in place of 4.
  EXPECT_NEAR(with_stride("6") - with_stride("2"), 60 + 60, 3);
}

TEST(GcnTiming, DivergenceRunsBothSides) {
  const std::string body = R"(
      s_and_saveexec_b64 s[18:19], vcc
      s_cbranch_execz 2
      v_mul_f64 v[4:5], v[4:5], 2.0
      s_andn2_b64 exec, s[18:19], exec
      s_cbranch_execz 2
      v_mul_f64 v[4:5], v[4:5], 4.0
      s_mov_b64 exec, s[18:19])";
  EXPECT_NEAR(
      each(body, {.prologue = "s_mov_b64 vcc, 1"}) - each(body, {.prologue = "s_mov_b64 vcc, 0"}),
      64, 3);
}

}  // namespace
}  // namespace lockstep::emu::gcn
