// The compute registers that a command stream sets, and the fields of its packets. They are from
// gfx9.json, gfx11.json and pkt3.json in Mesa's src/amd/registers.
#pragma once

#include "isa/common/field.h"

namespace lockstep::isa::gcn {

namespace regs {

// Byte addresses.
enum Register : uint32_t {
  kFirstShaderRegister = 0xb000,
  kFirstComputeRegister = 0xb800,
  kDispatchInitiator = 0xb800,
  kStartX = 0xb810,
  kNumThreadX = 0xb81c,
  kPgmLo = 0xb830,
  kPgmHi = 0xb834,
  kScratchBaseLo = 0xb840,
  kPgmRsrc1 = 0xb848,
  kPgmRsrc2 = 0xb84c,
  kResourceLimits = 0xb854,
  kTmpringSize = 0xb860,
  kStaticThreadMgmtSe3 = 0xb868,
  kThreadTraceEnable = 0xb878,
  kUserAccum0 = 0xb890,
  kDispatchInterleave = 0xb8bc,
  kUserData0 = 0xb900,
  kUserData15 = 0xb93c,
  kDispatchTunnel = 0xb9f4,
};

inline constexpr Field kPartialTgEn{kDispatchInitiator, 1};
inline constexpr Field kForceStartAt000{kDispatchInitiator, 2};
inline constexpr Field kUseThreadDimensions{kDispatchInitiator, 5};
inline constexpr Field kCsWave32{kDispatchInitiator, 15};
inline constexpr Field kNumThreadFull{kNumThreadX, 0, 16}, kNumThreadPartial{kNumThreadX, 16, 16};
inline constexpr Field kVgprs{kPgmRsrc1, 0, 6}, kSgprs{kPgmRsrc1, 6, 4};
inline constexpr Field kFloatMode{kPgmRsrc1, 12, 8};
inline constexpr Field kDx10Clamp{kPgmRsrc1, 21}, kIeeeMode{kPgmRsrc1, 23};
inline constexpr Field kScratchEn{kPgmRsrc2, 0}, kUserSgpr{kPgmRsrc2, 1, 5};
inline constexpr Field kTgidEn[] = {{kPgmRsrc2, 7}, {kPgmRsrc2, 8}, {kPgmRsrc2, 9}};
inline constexpr Field kTgSizeEn{kPgmRsrc2, 10}, kTidigCompCnt{kPgmRsrc2, 11, 2};
inline constexpr Field kLdsSize{kPgmRsrc2, 15, 9};
inline constexpr Field kScratchWaveSize{kTmpringSize, 12, 15};

}  // namespace regs

// A packet's dwords are counted from the one after its header.
namespace pm4 {

namespace header {
inline constexpr Field kOpcode{0, 8, 8}, kCount{0, 16, 14}, kType{0, 30, 2};
}

namespace indirect_buffer {
inline constexpr Field kSize{2, 0, 20}, kChain{2, 20};
}

namespace dma_data {
inline constexpr Field kDstSel{0, 20, 2}, kSrcSel{0, 29, 2}, kByteCount{5, 0, 26};
inline constexpr Field kAddressModes{5, 26, 4};  // SAS, DAS, SAIC and DAIC.
}  // namespace dma_data

namespace write_data {
inline constexpr Field kDstSel{0, 8, 4}, kOneAddress{0, 16};
}

namespace copy_data {
inline constexpr Field kSrcSel{0, 0, 4}, kDstSel{0, 8, 4}, kIs64Bit{0, 16};
}

namespace wait_reg_mem {
inline constexpr Field kFunction{0, 0, 3}, kMemSpace{0, 4, 2};
}

inline constexpr Field kRegisterOffset{0, 0, 16};
inline constexpr Field kReleaseDataSel{1, 29, 3};

}  // namespace pm4
}  // namespace lockstep::isa::gcn
