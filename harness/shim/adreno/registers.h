// The Adreno's state registers, as its command stream sets them. Offsets and fields are from Mesa's
// src/freedreno/registers/adreno/a6xx.xml.
#pragma once

#include <cstdint>
#include <vector>

#include "isa/common/target.h"
#include "support/bits.h"

namespace lockstep::harness::shim::adreno {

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

class Registers {
 public:
  static constexpr uint32_t kCount = 0x10000;

  uint32_t& operator[](uint32_t offset) { return words_[offset]; }
  uint32_t operator[](uint32_t offset) const { return words_[offset]; }

  uint32_t field(uint32_t offset, unsigned first, unsigned count = 1) const {
    return extract_bits(words_[offset], first, count);
  }
  isa::GpuAddress address(uint32_t offset) const {
    return isa::GpuAddress{words_[offset] | uint64_t{words_[offset + 1]} << 32};
  }

 private:
  std::vector<uint32_t> words_ = std::vector<uint32_t>(kCount);
};

}  // namespace lockstep::harness::shim::adreno
