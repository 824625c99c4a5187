// The operations that every target's instructions are translated into.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <variant>
#include <vector>

#include "emu/core/memory.h"
#include "isa/common/surface.h"
#include "support/bits.h"
#include "support/id.h"

namespace lockstep::emu::lanes {

// 32 bits in each lane: a register, a constant, or the result of an operation.
using Value = Id<struct ValueTag>;
// One bit in each lane.
using Mask = Id<struct MaskTag>;
using Label = Id<struct LabelTag>;

inline constexpr uint32_t kSignBit = 0x8000'0000;

struct Pair {
  Value low;
  Value high;
};

// Operations on 32 bits. Sources are a, b and c.
enum class Op : uint8_t {
  kMove,
  kAdd,
  kSub,
  kMul,
  kMulAdd,  // a * b + c
  kMulHighU,
  kMulHighS,
  kMul16U,  // Of the low 16 bits of each.
  kMul24U,
  kMul24S,
  kMadHigh16,  // (low16(a) * high16(b) << 16) + c
  kAdd3,
  kMinU,
  kMinS,
  kMaxU,
  kMaxS,
  kAbs,
  kAddSatU,
  kSubSatU,
  kAddSatS,
  kSubSatS,
  kAnd,
  kAndNot,  // a & ~b
  kOr,
  kXor,
  kNot,
  kBitSelect,  // (b & a) | (c & ~a)
  kShl,        // Every shift takes its count modulo 32.
  kShrU,
  kShrS,
  kShlAdd,       // (a << b) + c
  kShlOr,        // (a << b) | c
  kFunnelShr,    // The low word of (a:b) >> c, a being the high word.
  kExtractU,     // c bits of a from bit b, both modulo 32. No bits give 0.
  kExtractS,     // The same, sign-extended.
  kInsertLow16,  // a with its low half replaced by the low half of b.
  kInsertHigh16,
  kPopCount,
  kLeadingZeros,  // 32 for 0
  kTrailingZeros,
  kBitReverse,

  // Floats. These follow the builder's FloatMode.
  kFAdd,
  kFSub,
  kFMul,
  kFMad,  // a * b + c, rounded twice.
  kFFma,  // Rounded once.
  kFDiv,
  kFMin,  // A number wins over a NaN, and -0 is below +0.
  kFMax,
  kFSaturate,  // To [0, 1]; NaN gives 0.
  kFFloor,
  kFCeil,
  kFTrunc,
  kFRoundEven,
  kFFract,  // Always below 1.
  kFRcp,
  kFSqrt,
  kFRsq,
  kFExp2,
  kFLog2,
  kFSin,  // In radians.
  kFCos,
  kFSinTurns,  // In revolutions.
  kFCosTurns,
  kFToS,  // Toward zero, saturating; NaN gives 0.
  kFToU,
  kSToF,
  kUToF,
  kHalfToF,  // Of the low 16 bits. Half denormals are kept, both ways.
  kFToHalf,  // To nearest even. The high 16 bits are zero.
  kFToHalfTowardZero,

  kCount,
};

// Float comparisons are false if either side is a NaN, but for kFNe and kFUnordered.
enum class Compare : uint8_t {
  kEq,
  kNe,
  kLtU,
  kLeU,
  kLtS,
  kLeS,
  kFEq,
  kFNe,
  kFLt,
  kFLe,
  kFUnordered,
  kCount,
};

enum class MaskOp : uint8_t { kAnd, kAndNot, kOr, kXor };

// Operations on 64 bits; wide.h builds them.
enum class WideOp : uint8_t {
  kAdd,
  kSub,
  kMul,
  kShl,  // The count is the low word of b, modulo 64.
  kShrU,
  kShrS,
  kFAdd,
  kFMul,
  kFFma,
  kFDiv,
  kFMin,
  kFMax,
  kFSaturate,
  kFFloor,
  kFCeil,
  kFTrunc,
  kFRoundEven,
  kFFract,
  kFRcp,
  kFSqrt,
  kFRsq,
  kFToS,  // Double to 64-bit integer: toward zero, saturating; NaN gives 0.
  kFToU,
  kSToF,  // 64-bit integer to double.
  kUToF,
  // From here on the 32-bit side is a pair's low word.
  kFToS32,
  kFToU32,
  kFToSingle,
  kSingleToF,
  kSToSingle,
  kUToSingle,
};

struct FloatMode {
  bool flush_denormals = false;  // Of 32-bit floats, in and out.
  Rounding rounding = Rounding::kNearestEven;

  bool operator==(const FloatMode&) const = default;
};

// For what the vocabulary lacks: a target's own arithmetic, called on up to 64 lanes. It may
// compute lanes that `enabled` leaves out. Denormals are kept, whatever the FloatMode. See
// `each_lane`.
using LaneFunction = void (*)(const uint32_t* const* in, uint32_t* const* out, uint64_t enabled);

// Makes a LaneFunction of `std::array<uint32_t, N> function(uint32_t...)`.
template <auto kFunction>
[[gnu::flatten]] void each_lane(const uint32_t* const* in, uint32_t* const* out, uint64_t enabled) {
  const auto run = [&]<class Results, class... Words>(Results (*)(Words...)) {
    for_each_bit(enabled, [&](unsigned lane) {
      const Results results = [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
        return kFunction(in[kIndex][lane]...);
      }(std::index_sequence_for<Words...>());
      for (size_t i = 0; i < results.size(); ++i) out[i][lane] = results[i];
    });
  };
  run(kFunction);
}

// What the fixed-function hardware gives an invocation. The target's prologue moves these into the
// registers that its launch state names. Unless marked, they are integers.
enum class Input : uint8_t {
  kWorkgroupX,  // With the dispatch's base added.
  kWorkgroupY,
  kWorkgroupZ,
  kWaveInWorkgroup,
  kLocalX,
  kLocalY,
  kLocalZ,
  kLocalIndex,

  kVertexIndex,  // With the first vertex, or the vertex offset, added.
  kInstance,     // From 0 in each draw.

  // The stages before the rasterizer, where there are several, take primitives a batch at a time.
  kBatch,  // Its number.
  kBatchPrimitive,
  kCorners,       // How many vertices each primitive has,
  kCorner,        // and which of them a producer makes.
  kInvocation,    // Of a control or geometry shader.
  kOutputVertex,  // Where each has a lane of its own.
  kProducers,     // How many lanes run each half of a merged program.
  kConsumers,
  kInputEntry,  // Byte offsets in on-chip memory.
  kOutputEntry,
  kTessU,  // Floats.
  kTessV,
  kPatchIndex,  // The primitive's id, as an evaluation shader sees it.
  kPatchBatch,
  kBatchPatch,
  // For a shader that writes transform feedback itself.
  kStream,
  kFeedbackVertex,   // From 0 in each draw and stream.
  kFeedbackFits,     // 0 or 1.
  kFeedbackOffset0,  // In bytes, where the draw starts in each buffer.
  kFeedbackOffset3 = kFeedbackOffset0 + 3,

  kPixelX,
  kPixelY,
  kFragX,  // Floats: the pixel's centre, or the sample's place when shading by sample.
  kFragY,
  kFragZ,
  kFragW,        // Float: clip-space w, of which gl_FragCoord.w is the reciprocal.
  kFragRcpW,     // Float.
  kFrontFacing,  // 0 or 1.
  kSampleIndex,
  kSampleMask,
  kPrimitiveIndex,  // Also before the rasterizer.
  kLayer,
  kViewport,
  kPointS,  // Floats.
  kPointT,
  // Floats: the weights of a primitive's second and third vertex.
  kPerspectiveI,
  kPerspectiveJ,
  kPerspectiveCentroidI,
  kPerspectiveCentroidJ,
  kPerspectiveSampleI,
  kPerspectiveSampleJ,
  kLinearI,
  kLinearJ,
  kLinearCentroidI,
  kLinearCentroidJ,
  kLinearSampleI,
  kLinearSampleJ,

  kCount,
};

constexpr Input operator+(Input first, unsigned count) {
  return static_cast<Input>(static_cast<unsigned>(first) + count);
}

// A varying is `first + i * kDeltaI + j * kDeltaJ`. The first vertex is the provoking one, so a
// flat varying is kFirst, bit for bit.
enum class Coefficient : uint8_t { kFirst, kDeltaI, kDeltaJ };

// The words that a shader hands to the fixed-function hardware.
namespace output {

inline constexpr unsigned kMaxVaryings = 160;
inline constexpr unsigned kMaxColorTargets = 8;

constexpr unsigned position(unsigned component) { return component; }
inline constexpr unsigned kPointSize = 4;
inline constexpr unsigned kLayer = 5;
inline constexpr unsigned kViewport = 6;
inline constexpr unsigned kPrimitiveIndex = 7;  // In place of the one that is counted.
// Clip distances, then cull distances, as Interface counts them.
constexpr unsigned distance(unsigned index) { return 8 + index; }
// The numbering is the target's own. The fragment shader's `varying` uses the same one.
constexpr unsigned varying(unsigned word) { return 16 + word; }

// A 32-bit float or integer, whichever the attachment holds. A second blend source is target 1.
constexpr unsigned color(unsigned target, unsigned component) { return 4 * target + component; }
inline constexpr unsigned kDepth = 32;
inline constexpr unsigned kStencil = 33;
inline constexpr unsigned kSampleMask = 34;

inline constexpr unsigned kCount = varying(kMaxVaryings);

}  // namespace output

// What a target may look at to find a descriptor.
struct Lookup {
  // The address in two of the uniforms.
  isa::GpuAddress address_at(unsigned word) const {
    return isa::GpuAddress{uniforms[word] | uint64_t{uniforms[word + 1]} << 32};
  }

  std::span<const uint32_t> key;
  std::span<const uint32_t> uniforms;
  const Memory& memory;
};

// A descriptor, named by `key`: its own words where they are in registers, or an index into a
// table. The engine calls `resolve` when a key differs from the last one, so it may be slow. Lanes
// may differ in their keys. `resolve` may throw an Error, which becomes a fault.
template <class Description>
struct Resource {
  std::vector<Value> key;
  std::function<Description(const Lookup&)> resolve;
};

enum class Space : uint8_t {
  kGlobal,       // At `address`. An unmapped byte is a fault.
  kBuffer,       // Within `buffer`. In this and the rest, a word out of bounds reads 0 and is not
                 // stored.
  kShared,       // The workgroup's.
  kLaneScratch,  // Private to each lane of a row.
  kWaveScratch,  // Private to the wave.
};

// The byte accessed is `offset + immediate + index * buffer.stride` from the start of the space,
// in 32 bits. For kGlobal it is `address + offset + immediate` in 64, with `immediate` signed.
struct Access {
  bool leaves_workgroup() const { return space == Space::kGlobal || space == Space::kBuffer; }

  Space space = Space::kGlobal;
  Pair address;
  Resource<isa::BufferView> buffer;
  Value index;   // Optional.
  Value offset;  // Optional.
  int32_t immediate = 0;
  uint8_t bytes = 4;      // 1, 2 or 4 for each word. Loads zero-extend.
  bool coherent = false;  // A load that may see other workgroups' stores: they then run in order.
  bool speculative = false;  // A block load that may rightly run past the end: not reported.
};

enum class Atomic : uint8_t {
  kAdd,
  kSub,
  kReverseSub,
  kMinU,
  kMinS,
  kMaxU,
  kMaxS,
  kAnd,
  kOr,
  kXor,
  kExchange,
  kCompareExchange,
  kIncrementWrap,  // old >= data ? 0 : old + 1
  kDecrementWrap,  // old == 0 || old > data ? data : old - 1
  kFAdd,
  kFMin,
  kFMax,
};

// If anything reads the old value, workgroups run in order.
struct AtomicOperands {
  Atomic op = Atomic::kAdd;
  Pair data;     // The high word is absent, but for 64-bit atomics.
  Pair compare;  // For kCompareExchange.
};

enum class ImageOp : uint8_t {
  kSample,  // The LOD is `lod`, or comes from the gradients, or else from the quad.
  kGather,
  kFetch,      // Integer coordinates, `lod` and `sample`. Also a storage image's load.
  kStore,      // `data`
  kAtomic,     // `atomic`; the old value is the first result.
  kQueryLod,   // Floats: the level used, and the LOD before clamping.
  kQuerySize,  // Integers, at `lod`: width, height, depth or layers (not faces), levels.
  kQuerySamples,
};

using Texels = std::variant<isa::ImageView, isa::BufferView>;

// An image, or a buffer with a format. Operands that an instruction lacks stay absent.
struct ImageAccess {
  ImageOp op = ImageOp::kSample;
  Resource<Texels> image;
  Resource<isa::Sampler> sampler;
  // As many as the view has dimensions, and then the layer if it has layers. The rest are ignored,
  // so an instruction that does not know the view's kind passes all that it has. A cube is sampled
  // by a direction, and otherwise addressed as an array of faces.
  std::array<Value, 4> coordinates;
  // GCN's form for sampling a cube: s and t from 1 to 2, and face + 8 * layer. Gradients are of s
  // and t.
  bool cube_by_face = false;
  Value lod;
  Value bias;
  Value min_lod;
  Value reference;  // Makes it a depth comparison.
  Value sample;
  std::array<Value, 3> ddx;
  std::array<Value, 3> ddy;
  std::array<Value, 3> offsets;  // Signed, in texels.
  uint8_t gather_component = 0;
  std::array<Value, 4> data;
  AtomicOperands atomic;
  bool coherent = false;  // As in Access.
};

}  // namespace lockstep::emu::lanes
