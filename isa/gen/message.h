// Message descriptors: what a send asks of its shared function.
//
// A descriptor is `encode(Lengths) | encode(SomeMessage)`. Payloads hold one value of each channel
// after another: one register for a SIMD8 dword, two for SIMD16. A header, if any, comes first.
#pragma once

#include <cstdint>
#include <string>

#include "isa/gen/instruction.h"

namespace lockstep::isa::gen {

struct Lengths {
  uint8_t payload = 0;  // Registers in the first payload, with the header.
  uint8_t response = 0;
  bool header = false;
};

// Surface numbers that are not binding table entries.
inline constexpr uint8_t kBindlessSurface = 252;  // The extended descriptor has the state's offset.
inline constexpr uint8_t kStatelessSurface = 253;
inline constexpr uint8_t kSharedMemorySurface = 254;
inline constexpr uint8_t kCoherentStatelessSurface = 255;

// The comments give the payload. Parameters left off its end are zero.
enum class SamplerOp : uint8_t {
  kSample = 0,                   // u v r ai min_lod
  kSampleBias = 1,               // bias u v r ai min_lod
  kSampleLod = 2,                // lod u v r ai
  kSampleCompare = 3,            // ref u v r ai min_lod
  kSampleGradients = 4,          // u dudx dudy v dvdx dvdy r drdx drdy ai min_lod
  kSampleBiasCompare = 5,        // ref bias u v r ai
  kSampleLodCompare = 6,         // ref lod u v r ai
  kLoad = 7,                     // u v lod r
  kGather = 8,                   // u v r ai
  kLod = 9,                      // u v r ai
  kResourceInfo = 10,            // lod
  kSampleInfo = 11,              //
  kGatherCompare = 16,           // ref u v r ai
  kGatherOffsets = 17,           // u v offset_u offset_v r
  kGatherOffsetsCompare = 18,    // ref u v offset_u offset_v r
  kSampleGradientsCompare = 20,  // ref u dudx dudy v dvdx dvdy r drdx drdy ai
  kSampleLodZero = 24,           // u v r ai
  kSampleLodZeroCompare = 25,    // ref u v r ai
  kLoadLodZero = 26,             // u v r
  kLoadSampleWide = 28,          // sample mcs_low mcs_high u v r
  kLoadMcs = 29,                 // u v r
  kLoadSample = 30,              // sample mcs u v r
};

// The header is a copy of r0 with, in dword 2: texel offsets r, v, u in bits 3:0, 7:4 and 11:8;
// channels left out of the response in 15:12; the channel to gather in 17:16; and in bit 23 a
// request for a last register of residency bits. Dword 3 is the offset of sampler state 0.
struct SamplerMessage {
  SamplerOp op = SamplerOp::kSample;
  uint8_t simd = 8;
  uint8_t surface = 0;
  uint8_t sampler = 0;
  bool half_payload = false;
  bool half_response = false;

  constexpr bool operator==(const SamplerMessage&) const = default;
};

enum class DataOp : uint8_t {
  kUntyped,         // A byte offset for each channel; `channels` dwords there.
  kByteScattered,   // A byte offset for each channel; `bytes` (1, 2 or 4) there, in a dword.
  kDwordScattered,  // A dword offset for each channel. Needs a header if stateless.
  kBlock,           // `bytes` (16 to 128) at the offset in header dword 2, counted in 16 bytes.
  kUnalignedBlock,  // Reads only. The same, counted in bytes, and a multiple of 4.
  kTyped,           // SIMD8. u v r lod; `channels` of the texel there.
  kUntypedAtomic,   // A byte offset, then the operands.
  kFloatAtomic,
  kTypedAtomic,   // SIMD8. u v r lod, then the operands.
  kScratchBlock,  // `bytes` (32 to 256) at `scratch_offset`. The header is r0.
  kFence,
};

enum class AtomicOp : uint8_t {
  kAnd = 1,
  kOr,
  kXor,
  kExchange,
  kIncrement,
  kDecrement,
  kAdd,
  kSubtract,
  kReverseSubtract,
  kSignedMax,
  kSignedMin,
  kUnsignedMax,
  kUnsignedMin,
  kCompareExchange,  // Operands: the value to compare with, then the new one.
  kPreDecrement,
  // With DataOp::kFloatAtomic.
  kFloatMax = 1,
  kFloatMin,
  kFloatCompareExchange,
};

// A message to the data cache or the constant cache.
struct DataMessage {
  DataOp op = DataOp::kUntyped;
  bool write = false;
  uint8_t surface = 0;
  uint8_t simd = 8;
  uint8_t channels = 1;  // A mask of those that are moved, x lowest.
  uint16_t bytes = 4;    // An A64 atomic may have 8.
  AtomicOp atomic = AtomicOp::kAdd;
  bool returns = false;  // Of an atomic or a fence.
  // Addresses are 64-bit pointers, and there is no surface. A block's is in header dwords 0 and 1,
  // in bytes. Atomics are SIMD8.
  bool a64 = false;
  bool high_slots = false;      // A typed message for channels 8 to 15, or 24 to 31.
  bool constant_cache = false;  // Block and dword reads can go there instead.
  uint16_t scratch_offset = 0;  // In registers.

  constexpr bool operator==(const DataMessage&) const = default;

  constexpr Sfid sfid() const {
    if (constant_cache) return Sfid::kConstantCache;
    const bool second_port =
        a64 || op == DataOp::kUntyped || (op >= DataOp::kTyped && op <= DataOp::kTypedAtomic);
    return second_port ? Sfid::kDataCache1 : Sfid::kDataCache0;
  }
};

// SIMD8. The header holds a handle for each channel; then come the per-slot offsets and the
// channel masks (in bits 23:16), if present, and then up to eight dwords of data.
struct UrbMessage {
  bool write = true;
  uint16_t offset = 0;  // In 16 bytes.
  bool per_slot_offsets = false;
  bool channel_masks = false;

  constexpr bool operator==(const UrbMessage&) const = default;
};

enum class ColorLayout : uint8_t {
  kSimd16,
  kSimd16Replicated,
  kDualSourceLow,
  kDualSourceHigh,
  kSimd8,
};

// The payload: a header of two registers (optional); alpha of target 0 (if the header says so);
// the sample mask as words (if 3DSTATE_PS_EXTRA says so); red, green, blue and alpha; then depth
// and stencil (likewise). The header is r0, then r1 with the live pixels in word 14. Without one,
// the live pixels are the channels that execute the send.
struct RenderTargetMessage {
  uint8_t surface = 0;
  ColorLayout layout = ColorLayout::kSimd8;
  bool high_slots = false;  // Channels 16 to 31.
  bool last = false;
  bool read = false;

  constexpr bool operator==(const RenderTargetMessage&) const = default;
};
// In dword 0 of the header.
inline constexpr uint32_t kHeaderHasAlpha = 1 << 11;
// Or in `Send::extended_low`, with the index of the target's blend state.
inline constexpr uint8_t kDescribedAlpha = 1 << 4;
constexpr uint8_t described_target(unsigned target) { return target << 1; }

enum class InterpolationSite : uint8_t { kSharedOffset, kSample, kCentroid, kPerSlotOffset };

// Returns barycentrics in the layout of the thread payload. Offsets are signed sixteenths of a
// pixel: in `data` with x in the low four bits, or in a payload of x and then y.
struct InterpolatorMessage {
  InterpolationSite site = InterpolationSite::kSharedOffset;
  uint8_t simd = 8;
  bool high_slots = false;
  bool linear = false;
  uint8_t data = 0;  // For kSample, the index times 16.

  constexpr bool operator==(const InterpolatorMessage&) const = default;
};

// Whole descriptors. A barrier's payload has r0.2 & 0x8F000000 in dword 2, and `wait n0.0` follows
// it. A compute thread ends by sending a copy of r0 to the thread spawner.
inline constexpr uint32_t kBarrierDescriptor = 0x02000004;
inline constexpr uint32_t kEndComputeDescriptor = 0x02000010;

uint32_t encode(Lengths lengths);
uint32_t encode(const SamplerMessage& message);
uint32_t encode(const DataMessage& message);
uint32_t encode(const UrbMessage& message);
uint32_t encode(const RenderTargetMessage& message);
uint32_t encode(const InterpolatorMessage& message);

// These throw for messages that the types above cannot express.
SamplerMessage decode_sampler_message(uint32_t descriptor);
DataMessage decode_data_message(Sfid sfid, uint32_t descriptor);
UrbMessage decode_urb_message(uint32_t descriptor);
RenderTargetMessage decode_render_target_message(uint32_t descriptor);
InterpolatorMessage decode_interpolator_message(uint32_t descriptor);

// For people, as in "wr:2+0, rd:4; untyped read, surface 3". Never throws.
std::string describe(const Send& send);

}  // namespace lockstep::isa::gen
