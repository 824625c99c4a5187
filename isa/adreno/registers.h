// The state registers that a command stream sets, and the fields of its packets. They are from
// a6xx.xml and adreno_pm4.xml in Mesa's src/freedreno/registers/adreno.
#pragma once

#include <cstdint>
#include <vector>

#include "isa/adreno/launch.h"
#include "isa/common/field.h"
#include "isa/common/target.h"

namespace lockstep::isa::adreno {

namespace regs {

enum Register : uint32_t {
  kGras2dSourceLeft = 0x8401,  // Then right, top and bottom.
  kGras2dTopLeft = 0x8405,
  kGras2dBottomRight = 0x8406,
  kRb2dBlitControl = 0x8c00,
  kRb2dAspects = 0x8c01,
  kRb2dTargetInfo = 0x8c17,
  kRb2dTarget = 0x8c18,
  kRb2dTargetPitch = 0x8c1a,
  kRb2dSolidColor = 0x8c2c,
  kSpCsControl0 = 0xa9b0,
  kSpCsControl1 = 0xa9b1,
  kSpCsFirstOffset = 0xa9b3,
  kSpCsCode = 0xa9b4,
  kSpCsPrivateMemory = 0xa9b6,
  kSpCsCodeLength = 0xa9bc,
  kSpCsSamplers = 0xa9e2,
  kSpCsTextures = 0xa9e6,
  kSpCsBindlessBase = 0xa9e8,
  kSpCsImages = 0xa9f2,
  kSpModeControl = 0xab00,
  kSp2dSourceInfo = 0xb4c0,
  kSp2dSource = 0xb4c2,
  kSp2dSourcePitch = 0xb4c4,
  kHlsqCsControl = 0xb987,
  kHlsqCsRange = 0xb990,  // The workgroup's size; then each axis's size and offset.
  kHlsqCsControl0 = 0xb997,
  kHlsqCsControl1 = 0xb998,
};

inline constexpr Field kSourceEdge{kGras2dSourceLeft, 8, 17};
inline constexpr Field kLeft{kGras2dTopLeft, 0, 14}, kTop{kGras2dTopLeft, 16, 14};
inline constexpr Field kRight{kGras2dBottomRight, 0, 14}, kBottom{kGras2dBottomRight, 16, 14};
inline constexpr Field kRotation{kRb2dBlitControl, 0, 3};
inline constexpr Field kIsSolid{kRb2dBlitControl, 7};
inline constexpr Field kHasScissor{kRb2dBlitControl, 16};
inline constexpr Field kChannelMask{kRb2dBlitControl, 20, 4};
inline constexpr Field kInternalFormat{kRb2dBlitControl, 24, 5};
inline constexpr Field kTargetPitch{kRb2dTargetPitch, 0, 16};
inline constexpr Field kSourcePitch{kSp2dSourcePitch, 9, 15};
// Of kRb2dTargetInfo and kSp2dSourceInfo alike.
inline constexpr Field kColorFormat{0, 0, 8}, kTileMode{0, 8, 2}, kColorSwap{0, 10, 2};
inline constexpr Field kIsCompressed{0, 12}, kIsSrgb{0, 13}, kSamples{0, 14, 2};

inline constexpr Field kFullFootprint{kSpCsControl0, 7, 6};
inline constexpr Field kBranchStack{kSpCsControl0, 14, 6};
inline constexpr Field kWave128{kSpCsControl0, 20};
inline constexpr Field kEarlyPreamble{kSpCsControl0, 23};
inline constexpr Field kMergedRegisters{kSpCsControl0, 31};
inline constexpr Field kSharedSize{kSpCsControl1, 0, 5};
inline constexpr Field kPrivateSize{kSpCsPrivateMemory, 0, 8};
inline constexpr Field kConstantDemotion{kSpModeControl, 0};
inline constexpr Field kHasSharedConstants{kSpModeControl, 3};
inline constexpr Field kConstantLength{kHlsqCsControl, 0, 8};
// Each is one less than the size.
inline constexpr Field kLocalSize[] = {
    {kHlsqCsRange, 2, 10}, {kHlsqCsRange, 12, 10}, {kHlsqCsRange, 22, 10}};
inline constexpr Field kGlobalOffsetX{kHlsqCsRange + 2, 0, 32};  // Y and Z are each two further on.
inline constexpr Field kWorkgroupId{kHlsqCsControl0, 0, 8};
inline constexpr Field kWorkgroupSizeId{kHlsqCsControl0, 8, 8};
inline constexpr Field kWorkgroupOffsetId{kHlsqCsControl0, 16, 8};
inline constexpr Field kLocalId{kHlsqCsControl0, 24, 8};
inline constexpr Field kLocalIndex{kHlsqCsControl1, 0, 8};

}  // namespace regs

// A packet's dwords are counted from the one after its header.
namespace pm4 {

namespace header {
inline constexpr Field kType{0, 28, 4};
inline constexpr Field kRegisterCount{0, 0, 7}, kFirstRegister{0, 8, 18};  // Of type 4.
inline constexpr Field kSize{0, 0, 14}, kOpcode{0, 16, 7};                 // Of type 7.
}  // namespace header

namespace load_state {
inline constexpr Field kOffset{0, 0, 14}, kType{0, 14, 2}, kSource{0, 16, 2}, kBlock{0, 18, 4};
inline constexpr Field kUnits{0, 22, 10};
}  // namespace load_state

namespace mem_to_mem {
inline constexpr Field kNegated{0, 0, 3};  // A bit for each term.
inline constexpr Field kIs64Bit{0, 29};
}  // namespace mem_to_mem

inline constexpr Field kIndirectBufferSize{2, 0, 20};
inline constexpr Field kEvent{0, 0, 8};
inline constexpr Field kWaitCondition{0, 0, 6};

}  // namespace pm4

class Registers {
 public:
  static constexpr uint32_t kCount = 0x10000;

  uint32_t& operator[](uint32_t offset) { return words_[offset]; }
  uint32_t operator[](uint32_t offset) const { return words_[offset]; }
  uint32_t operator[](Field field) const { return field.of(words_[field.word]); }

  GpuAddress address(uint32_t offset) const {
    return GpuAddress{words_[offset] | uint64_t{words_[offset + 1]} << 32};
  }

  // Throws for a mode that ComputeState cannot say.
  ComputeState compute_state() const;

 private:
  std::vector<uint32_t> words_ = std::vector<uint32_t>(kCount);
};

}  // namespace lockstep::isa::adreno
