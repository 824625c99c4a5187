// What instructions know at compile time. Each structure fits the 64-bit immediate without padding.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "compiler/ir/opcodes.h"

namespace lockstep::compiler::ir {

template <class T>
uint64_t to_immediate(const T& fields) {
  static_assert(sizeof(T) <= sizeof(uint64_t) && std::has_unique_object_representations_v<T>);
  uint64_t immediate = 0;
  std::memcpy(&immediate, &fields, sizeof(T));
  return immediate;
}

template <class T>
T from_immediate(uint64_t immediate) {
  T fields;
  std::memcpy(static_cast<void*>(&fields), &immediate, sizeof(T));
  return fields;
}

// A combined image and sampler gives two descriptors.
enum class DescriptorUse : uint16_t { kBuffer, kImage, kSampler };

struct Binding {
  uint32_t binding = 0;
  uint16_t set = 0;
  DescriptorUse use = DescriptorUse::kBuffer;
};

enum class AtomicOp : uint8_t {
  kAdd,
  kIMin,
  kUMin,
  kIMax,
  kUMax,
  kAnd,
  kOr,
  kXor,
  kExchange,
  kCompareExchange,
  kFAdd,
  kFMin,
  kFMax,
};

enum Access : uint8_t {
  kCoherent =
      1 << 0,  // Also volatile, and atomic loads and stores: never merged, reused or cached.
  kReadOnly = 1 << 1,  // Nothing writes this memory while the shader runs.
};

struct Memory {
  uint32_t array = 0;      // Index in Shader::arrays, for private memory.
  uint16_t alignment = 4;  // Known of the whole offset or address, in bytes.
  uint8_t access = 0;
  AtomicOp atomic = AtomicOp::kAdd;
};

enum class Scope : uint8_t { kNone, kSubgroup, kWorkgroup, kDevice };

struct Barrier {
  Scope execution = Scope::kNone;
  Scope memory = Scope::kNone;
  bool shared = false;  // Orders shared memory.
  bool global = false;  // Orders buffers, addresses and images.
};

enum class Dim : uint8_t { k1D, k2D, k3D, kCube, kBuffer };
enum class TexelType : uint8_t { kFloat, kSint, kUint };

struct Image {
  uint32_t present : 24 = 0;  // One bit for each ImageOperand; set by the builder.
  uint32_t access : 8 = 0;
  Dim dim : 4 = Dim::k2D;
  TexelType type : 4 = TexelType::kFloat;
  uint8_t arrayed : 1 = 0;
  uint8_t multisampled : 1 = 0;
  uint8_t storage : 1 = 0;    // A storage image or storage texel buffer.
  uint8_t component : 5 = 0;  // What a gather reads.
  AtomicOp atomic = AtomicOp::kAdd;
  uint8_t format = 0;  // SPIR-V's ImageFormat; 0 is unknown.
};

// All are 32-bit but kFrontFacing. Vectors take consecutive enumerators.
enum class System : uint8_t {
  kLocalIdX,
  kLocalIdY,
  kLocalIdZ,
  kLocalIndex,
  kWorkgroupIdX,  // With the dispatch's base.
  kWorkgroupIdY,
  kWorkgroupIdZ,
  kWorkgroupCountX,
  kWorkgroupCountY,
  kWorkgroupCountZ,
  kSubgroupId,
  kSubgroupCount,
  kSubgroupSize,
  kLane,
  kVertexIndex,    // With the base vertex.
  kInstanceIndex,  // With the base instance.
  kBaseVertex,
  kBaseInstance,
  kDrawIndex,
  kViewIndex,
  kFragCoordX,
  kFragCoordY,
  kFragCoordZ,
  kFragCoordW,
  kFrontFacing,
  kSampleId,
  kSamplePositionX,
  kSamplePositionY,
  kSampleMaskIn,
  kPointCoordX,
  kPointCoordY,
  kPrimitiveId,
  kLayer,
  kViewport,
  kInvocationId,
  kPatchVertices,
  kTessCoordX,
  kTessCoordY,
};

// Locations below kUserLocations are attributes, varyings or colour attachments.
enum Location : uint8_t {
  kUserLocations = 32,
  kPosition = kUserLocations,
  kPointSize,
  kClipDistance0,  // Clip distances, then cull distances: eight in two locations. A fragment
  kClipDistance1,  // shader interpolates them like any varying.
  kLayerOutput,
  kViewportIndex,
  kFragDepth,  // Its second component is the stencil reference.
  kSampleMask,
  kSecondColor,  // For dual-source blending.
  kForwarded,    // Built-ins that reach a fragment shader as flat varyings: see below.
  // Until the last stage before the rasterizer, cull distances have locations of their own.
  kCullDistance0,
  kCullDistance1,
  kLocationCount,
};

inline constexpr uint32_t kMaxDistances = 8;  // Clip and cull distances together.

// A patch has its own locations, with these after the user's.
enum PatchLocation : uint8_t { kOuterLevels = kUserLocations, kInnerLevels };

struct Slot {
  uint8_t location = 0;
  uint8_t component = 0;
  bool per_patch = false;

  static constexpr Slot at(unsigned index, bool per_patch = false) {
    return {static_cast<uint8_t>(index / 4), static_cast<uint8_t>(index % 4), per_patch};
  }
  constexpr unsigned index() const { return location * 4U + component; }
};

inline constexpr Slot kForwardedPrimitiveId{kForwarded, 0};
inline constexpr Slot kForwardedViewport{kForwarded, 1};

enum class SampleAt : uint8_t { kCenter, kCentroid, kSample };

struct Barycentric {
  bool perspective = true;
  SampleAt at = SampleAt::kCenter;
};

struct Reduction {
  Op op = Op::kIAdd;
  uint8_t cluster = 0;  // In lanes; 0 is the whole subgroup.
};

}  // namespace lockstep::compiler::ir
