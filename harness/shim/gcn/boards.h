// What the kernel tells of each board, as Mesa's amdgpu_devices.c records it.
#pragma once

#include "isa/gcn/model.h"

namespace lockstep::harness::shim::gcn {

// The end of drm_amdgpu_info_device, which is newer than Debian 12's headers. Mesa reads it from
// gfx11 on.
struct CacheSizes {
  uint64_t min_engine_khz, min_memory_khz;
  uint32_t vector_kib, scalar_caches, scalar_kib, instruction_kib, l1_kib, l2_kib;
  uint64_t infinity_bytes;
};

struct Board {
  uint32_t family;
  uint32_t ip_version;
  uint32_t address_config;  // GB_ADDR_CONFIG, from which Mesa works out tilings.
  unsigned shader_engines;
  unsigned arrays_per_engine;
  unsigned cus_per_array;
  unsigned render_backends;
  uint32_t counter_khz, engine_khz, memory_khz;
  uint32_t vram_type, vram_bits;
  uint32_t me, pfp, mec, firmware_feature;
  CacheSizes caches{};
};

// clang-format off
inline constexpr std::array<Board, isa::gcn::kGenerationCount> kBoards{{
    // Radeon RX Vega 64
    {.family = 141, .ip_version = 9, .address_config = 0x2a114042,
     .shader_engines = 4, .arrays_per_engine = 1, .cus_per_array = 16, .render_backends = 16,
     .counter_khz = 27'000, .engine_khz = 1'630'000, .memory_khz = 945'000,
     .vram_type = 6, .vram_bits = 2048, .me = 166, .pfp = 194, .mec = 33236, .firmware_feature = 53},
    // Radeon RX 7900 XTX
    {.family = 145, .ip_version = 11, .address_config = 0x545,
     .shader_engines = 6, .arrays_per_engine = 2, .cus_per_array = 8, .render_backends = 24,
     .counter_khz = 100'000, .engine_khz = 2'371'000, .memory_khz = 1'249'000,
     .vram_type = 9, .vram_bits = 384, .me = 1486, .pfp = 1525, .mec = 494, .firmware_feature = 29,
     .caches = {500'000, 96'000, 32, 1, 16, 32, 256, 6144, 96 << 20}},
}};
// clang-format on

constexpr const Board& board(isa::Target target) {
  return kBoards[isa::gcn::model(target).generation];
}

}  // namespace lockstep::harness::shim::gcn
