// The 3DSTATE commands that a draw reads, and the state that they point at, from Mesa's gen90.xml
// and gen120.xml.
//
// The pipeline keeps the last command of each kind. So a field's `word` has its command's opcode
// above the dword's place.
#pragma once

#include <optional>

#include "isa/common/field.h"

namespace lockstep::isa::gen::state {

// Bits 31:16 of a header.
enum Command : uint16_t {
  kVfStatistics = 0x680b,
  kClearParams = 0x7804,
  kDepthBuffer,
  kStencilBuffer,
  kHierDepthBuffer,
  kVertexBuffers,
  kVertexElements,
  kIndexBuffer,
  kVf = 0x780c,
  kMultisample,
  kCcStatePointers,
  kScissorPointers,
  kVs,
  kGs,
  kClip,
  kSf,
  kWm,
  kConstantVs,
  kConstantGs,
  kConstantPs,
  kSampleMask,
  kConstantHs,
  kConstantDs,
  kHs,
  kTe,
  kDs,
  kStreamout,
  kSbe,
  kPs,
  kSfClipViewportPointers,
  kCoarsePixels = 0x7822,
  kCcViewportPointers,
  kBlendStatePointers,
  kBindingTableVs = 0x7826,
  kBindingTableHs,
  kBindingTableDs,
  kBindingTableGs,
  kBindingTablePs,
  kSamplersVs,
  kSamplersHs,
  kSamplersDs,
  kSamplersGs,
  kSamplersPs,
  kUrbVs,
  kUrbHs,
  kUrbDs,
  kUrbGs,
  kVfInstancing = 0x7849,
  kVfSgvs,
  kVfTopology,
  kWmChromaKey,
  kPsBlend,
  kWmDepthStencil,
  kPsExtra,
  kRaster,
  kSbeSwiz,
  kWmHzOp,
  kVfComponentPacking = 0x7855,
  kVfSgvs2,
  kUrbAllocVs = 0x7858,
  kUrbAllocGs = 0x785b,
  kSoBufferIndex0 = 0x7860,
  kSoBufferIndex3 = 0x7863,
  kPrimitiveReplication = 0x786c,
  kConstantAll,
  kDepthBounds = 0x7871,
  kDrawingRectangle = 0x7900,
  kPolyStippleOffset = 0x7906,
  kLineStipple = 0x7908,
  kAaLineParameters = 0x790a,
  kPushConstantAllocVs = 0x7912,
  kPushConstantAllocPs = 0x7916,
  kSoDeclList,
  kSoBuffer,
  kBindingTablePool,
  kSamplePattern = 0x791c,
  k3dMode = 0x791e,
  kSliceTablePointers = 0x7920,
};

constexpr uint32_t at(Command command, unsigned dword) { return command << 16 | dword; }

// What each stage's unit is told of its threads.
struct Unit {
  Command command;
  Command constants;
  Command binding_table;
  Command samplers;
  unsigned kernel_dword = 1;
  unsigned modes_dword = 3;
  unsigned scratch_dword = 4;

  constexpr Field alternate_floats() const { return {at(command, modes_dword), 16}; }
  constexpr uint32_t scratch_base() const { return at(command, scratch_dword); }
  constexpr Field scratch_size() const { return {scratch_base(), 0, 4}; }
  constexpr uint32_t kernel() const { return at(command, kernel_dword); }
  // Four ranges are pushed, one after another. Their lengths count registers.
  constexpr Field constant_length(unsigned range) const {
    return {at(constants, 1 + range / 2), static_cast<uint8_t>(range % 2 * 16), 16};
  }
  constexpr uint32_t constant_address(unsigned range) const { return at(constants, 3 + 2 * range); }
};
inline constexpr unsigned kConstantRanges = 4;
// 3DSTATE_CONSTANT_ALL does the same for several stages. Each range in its mask has two dwords.
inline constexpr Field kUpdatedUnits{0, 8, 5}, kRangeMask{1, 16, 4}, kRangeLength{0, 0, 5};
// How many low bits of a pointer are not part of it.
inline constexpr unsigned kKernelFlagBits = 6, kScratchFlagBits = 10, kTableFlagBits = 5;

namespace vf {
// VERTEX_BUFFER_STATE and VERTEX_ELEMENT_STATE, several of which follow a header.
inline constexpr unsigned kBufferDwords = 4, kBufferAddress = 1, kBufferSize = 3;
inline constexpr Field kPitch{0, 0, 12}, kNullBuffer{0, 13}, kBufferIndex{0, 26, 6};
inline constexpr unsigned kElementDwords = 2;
inline constexpr Field kOffset{0, 0, 12}, kFormat{0, 16, 9}, kValid{0, 25};
inline constexpr Field kControls[] = {{1, 28, 3}, {1, 24, 3}, {1, 20, 3}, {1, 16, 3}};
// 3DSTATE_VF_INSTANCING, which is sent once for each element.
inline constexpr Field kInstancedElement{1, 0, 6}, kInstancing{1, 8}, kStepRate{2, 0, 32};

struct GeneratedValue {
  Field enable, element, component;
};
inline constexpr uint32_t kSgvs = at(kVfSgvs, 1);
inline constexpr GeneratedValue kVertexId{{kSgvs, 15}, {kSgvs, 0, 6}, {kSgvs, 13, 2}};
inline constexpr GeneratedValue kInstanceId{{kSgvs, 31}, {kSgvs, 16, 6}, {kSgvs, 29, 2}};
inline constexpr uint32_t kSgvs2 = at(kVfSgvs2, 1);
inline constexpr GeneratedValue kExtendedParameters[] = {
    {{kSgvs2, 15}, {kSgvs2, 0, 6}, {kSgvs2, 13, 2}},
    {{kSgvs2, 31}, {kSgvs2, 16, 6}, {kSgvs2, 29, 2}},
    {{kSgvs2 + 1, 15}, {kSgvs2 + 1, 0, 6}, {kSgvs2 + 1, 13, 2}}};
inline constexpr Field kFirstIsVertex{kSgvs2, 12}, kSecondIsInstance{kSgvs2, 28};

inline constexpr Field kCutEnable{at(kVf, 0), 8}, kPackingEnable{at(kVf, 0), 9};
inline constexpr uint32_t kCutIndex = at(kVf, 1);
inline constexpr unsigned kPackedElements = 32;
constexpr Field stored_components(unsigned element) {
  return {at(kVfComponentPacking, 1 + element / 8), static_cast<uint8_t>(element % 8 * 4), 4};
}
inline constexpr Field kTopology{at(kVfTopology, 1), 0, 6};
inline constexpr uint32_t kRectList = 15, kPatchListOfOne = 32;
inline constexpr Field kIndexFormat{at(kIndexBuffer, 1), 8, 2};
inline constexpr uint32_t kIndexAddress = at(kIndexBuffer, 2), kIndexBytes = at(kIndexBuffer, 4);
}  // namespace vf

namespace vs {
inline constexpr Unit kUnit{kVs, kConstantVs, kBindingTableVs, kSamplersVs};
inline constexpr Field kReadOffset{at(kVs, 6), 4, 6}, kReadLength{at(kVs, 6), 11, 6},
    kFirstRegister{at(kVs, 6), 20, 5};
inline constexpr Field kEnable{at(kVs, 7), 0}, kSimd8{at(kVs, 7), 2};
inline constexpr uint32_t kDistances = at(kVs, 8);
}  // namespace vs

inline constexpr Field kReplicas{at(kPrimitiveReplication, 1), 0, 4};
inline constexpr Field kHasBindingTablePool{at(kBindingTablePool, 1), 11};

// Of the `kDistances` of each unit that may be the last.
inline constexpr Field kCullDistances{0, 0, 8}, kClipDistances{0, 8, 8};
// Of 3DSTATE_URB_HS and its like: less one, in fours of slots.
constexpr Field entry_size(Command urb) { return {at(urb, 1), 16, 9}; }
inline constexpr Field kAllocatedEntrySize{1, 0, 10};  // The same, in 3DSTATE_URB_ALLOC_HS.

namespace hs {
inline constexpr Unit kUnit{kHs, kConstantHs, kBindingTableHs, kSamplersHs, 3, 1, 5};
inline constexpr Field kLastInstance{at(kHs, 2), 0, 5}, kEnable{at(kHs, 2), 31};
inline constexpr Field kReadLength{at(kHs, 7), 11, 6}, kDispatchMode{at(kHs, 7), 17, 2},
    kFirstRegister{at(kHs, 7), 19, 5}, kIncludesHandles{at(kHs, 7), 24};
inline constexpr Field kIncludesPrimitiveId{at(kHs, 7), 0}, kFirstRegisterTop{at(kHs, 7), 28};
inline constexpr Field kDomain{at(kTe, 1), 4, 2}, kOutputTopology{at(kTe, 1), 8, 2},
    kPartitioning{at(kTe, 1), 12, 2}, kPatchHeader{at(kTe, 1), 22, 2};
}  // namespace hs

namespace ds {
inline constexpr Unit kUnit{kDs, kConstantDs, kBindingTableDs, kSamplersDs};
inline constexpr Field kReadOffset{at(kDs, 6), 4, 6}, kReadLength{at(kDs, 6), 11, 7},
    kFirstRegister{at(kDs, 6), 20, 5};
inline constexpr Field kEnable{at(kDs, 7), 0}, kComputesW{at(kDs, 7), 2},
    kDispatchMode{at(kDs, 7), 3, 2};
inline constexpr uint32_t kSimd8 = 1, kDistances = at(kDs, 8);
}  // namespace ds

namespace gs {
inline constexpr Unit kUnit{kGs, kConstantGs, kBindingTableGs, kSamplersGs};
inline constexpr Field kInputVertices{at(kGs, 3), 0, 6};
inline constexpr Field kFirstRegister{at(kGs, 6), 0, 4}, kReadOffset{at(kGs, 6), 4, 6},
    kIncludesHandles{at(kGs, 6), 10}, kReadLength{at(kGs, 6), 11, 6}, kTopology{at(kGs, 6), 17, 6},
    kVertexSize{at(kGs, 6), 23, 6};
inline constexpr Field kEnable{at(kGs, 7), 0}, kIncludesPrimitiveId{at(kGs, 7), 4},
    kDispatchMode{at(kGs, 7), 11, 2}, kLastInstance{at(kGs, 7), 15, 5},
    kControlSize{at(kGs, 7), 20, 4};
inline constexpr Field kStaticVertices{at(kGs, 8), 16, 11}, kIsStatic{at(kGs, 8), 30},
    kControlsStreams{at(kGs, 8), 31};
inline constexpr uint32_t kSimd8 = 3, kDistances = at(kGs, 9);
}  // namespace gs

namespace so {
inline constexpr Field kRenderStream{at(kStreamout, 1), 27, 2},
    kRenderingDisable{at(kStreamout, 1), 30}, kEnable{at(kStreamout, 1), 31};
constexpr Field read_offset(unsigned stream) {  // In pairs of slots.
  return {at(kStreamout, 2), static_cast<uint8_t>(8 * stream + 5)};
}
constexpr Field pitch(unsigned buffer) {
  return {at(kStreamout, 3 + buffer / 2), static_cast<uint8_t>(buffer % 2 * 16), 12};
}
constexpr Field buffers_of(unsigned stream) {
  return {at(kSoDeclList, 1), static_cast<uint8_t>(4 * stream), 4};
}
constexpr Field declarations(unsigned stream) {
  return {at(kSoDeclList, 2), static_cast<uint8_t>(8 * stream), 8};
}
constexpr Field declaration(unsigned stream, unsigned index) {
  return {at(kSoDeclList, 3 + 2 * index + stream / 2), static_cast<uint8_t>(stream % 2 * 16), 16};
}
inline constexpr Field kComponents{0, 0, 4}, kSlot{0, 4, 6}, kIsHole{0, 11}, kBufferSlot{0, 12, 2};
// 3DSTATE_SO_BUFFER, which is sent once for each buffer.
inline constexpr Field kKeepsOffsetInMemory{1, 20}, kWritesOffset{1, 21}, kBufferIndex{1, 29, 2},
    kBufferEnable{1, 31}, kLastDword{4, 0, 30}, kOffset{7, 0, 32};
inline constexpr unsigned kAddress = 2;
inline constexpr uint32_t kWriteOffsetRegister = 0x5280;  // The next buffer's follows.
}  // namespace so

namespace clip {
inline constexpr Field kTriangleProvoking{at(kSf, 3), 29, 2};
inline constexpr Field kDivideDisable{at(kClip, 2), 9}, kMode{at(kClip, 2), 13, 3},
    kDepthFromZero{at(kClip, 2), 30}, kEnable{at(kClip, 2), 31};
inline constexpr Field kLastViewport{at(kClip, 3), 0, 4}, kForcesLayerZero{at(kClip, 3), 5};
inline constexpr unsigned kViewportDwords = 16;  // Of SF_CLIP_VIEWPORT.
}  // namespace clip

namespace sf {
inline constexpr Field kViewportTransform{at(kSf, 1), 1}, kLegacyDepthBias{at(kSf, 1), 11},
    kLineWidth{at(kSf, 1), 12, 18};
inline constexpr Field kPointWidthFromState{at(kSf, 3), 11};
inline constexpr float kLineWidthUnits = 128;
inline constexpr uint32_t kModes = at(kRaster, 1);
inline constexpr Field kNearClip{kModes, 0}, kScissorEnable{kModes, 1}, kAntialiasing{kModes, 2},
    kBackFill{kModes, 3, 2}, kFrontFill{kModes, 5, 2}, kDepthOffsetSolid{kModes, 9},
    kMultisampleEnable{kModes, 12}, kCullMode{kModes, 16, 2}, kForcedSamples{kModes, 18, 3},
    kCounterClockwise{kModes, 21}, kConservative{kModes, 24}, kFarClip{kModes, 26};
enum CullMode : uint8_t { kCullBoth, kCullNone, kCullFront, kCullBack };
inline constexpr uint32_t kDepthOffsetConstant = at(kRaster, 2), kDepthOffsetScale = at(kRaster, 3),
                          kDepthOffsetClamp = at(kRaster, 4);
// Of the drawing rectangle and SCISSOR_RECT: two corners, both inside.
inline constexpr Field kX{0, 0, 16}, kY{0, 16, 16};
inline constexpr uint32_t kDrawingCorners = at(kDrawingRectangle, 1);
inline constexpr Field kDrawingOrigin{at(kDrawingRectangle, 3), 0, 32};
inline constexpr Field kSamples{at(kMultisample, 1), 1, 3}, kPixelCorner{at(kMultisample, 1), 4};
inline constexpr Field kSampleMaskBits{at(kSampleMask, 1), 0, 16};
// x above y, in sixteenths, for up to eight samples.
constexpr Field sample_offset(unsigned samples, unsigned sample) {
  const unsigned dword = samples == 2 ? 8 : samples == 4 ? 7 : 6 - sample / 4;
  return {at(kSamplePattern, dword), static_cast<uint8_t>(sample % 4 * 8), 8};
}
}  // namespace sf

namespace sbe {
inline constexpr uint32_t kSetup = at(kSbe, 1);
inline constexpr Field kPrimitiveIdAttribute{kSetup, 0, 5}, kReadOffset{kSetup, 5, 6},
    kPrimitiveIdOverride{kSetup, 16, 4}, kSpriteLowerLeft{kSetup, 20}, kSwizzleEnable{kSetup, 21},
    kAttributes{kSetup, 22, 6};
inline constexpr uint32_t kPointSprite = at(kSbe, 2), kConstantInterpolation = at(kSbe, 3);
constexpr Field swizzle(unsigned attribute) {
  return {at(kSbeSwiz, 1 + attribute / 2), static_cast<uint8_t>(attribute % 2 * 16), 16};
}
inline constexpr Field kSource{0, 0, 5}, kSelect{0, 6, 2}, kConstantSource{0, 9, 2},
    kOverride{0, 12, 4};
inline constexpr uint32_t kPrimitiveIdSource = 3;
}  // namespace sbe

namespace wm {
inline constexpr uint32_t kModes = at(kWm, 1);
inline constexpr Field kStipples{kModes, 3, 2}, kBarycentrics{kModes, 11, 6},
    kForceDispatch{kModes, 19, 2}, kEarlyControl{kModes, 21, 2}, kStatistics{kModes, 31};
enum Force : uint8_t { kForceOff = 1, kForceOn };
enum EarlyControl : uint8_t { kExecute = 1, kTestsFirst };
// Its clears and resolves of depth and stencil.
inline constexpr Field kHzOperations{at(kWmHzOp, 1), 27, 5};
}  // namespace wm

namespace ps {
inline constexpr Unit kUnit{kPs, kConstantPs, kBindingTablePs, kSamplersPs};
inline constexpr Field kRounding{at(kPs, 3), 14, 2}, kSingleProgramFlow{at(kPs, 3), 31};
inline constexpr uint32_t kModes = at(kPs, 6);
inline constexpr Field kWidths{kModes, 0, 3};  // SIMD8, SIMD16 and SIMD32.
inline constexpr Field kPositionOffset{kModes, 3, 2}, kResolve{kModes, 6, 2}, kFastClear{kModes, 8},
    kPushConstants{kModes, 11};
struct Kernel {
  uint32_t start;
  Field first_register;  // Of constants and attributes.
};
// The narrowest width has the first, if it is SIMD8 or alone. Otherwise SIMD32 has the second, and
// SIMD16 the third.
inline constexpr Kernel kKernels[] = {{at(kPs, 1), {at(kPs, 7), 16, 7}},
                                      {at(kPs, 8), {at(kPs, 7), 8, 7}},
                                      {at(kPs, 10), {at(kPs, 7), 0, 7}}};
inline constexpr uint32_t kExtra = at(kPsExtra, 1);
inline constexpr Field kCoverageMask{kExtra, 0, 2}, kHasUav{kExtra, 2}, kComputesStencil{kExtra, 5},
    kPerSample{kExtra, 6}, kAttributeEnable{kExtra, 8}, kSourceW{kExtra, 23},
    kSourceDepth{kExtra, 24}, kComputedDepth{kExtra, 26, 2}, kKills{kExtra, 28},
    kSampleMaskPresent{kExtra, 29}, kValid{kExtra, 31};
inline constexpr Field kHasWriteableTarget{at(kPsBlend, 1), 30},
    kAlphaToCoverage{at(kPsBlend, 1), 31};
}  // namespace ps

namespace depth {
struct Extent {
  Field type, lod, width, height, first_layer, last_layer;
};
inline constexpr uint32_t kNullType = 7;

struct Buffer {
  uint32_t address;
  Field pitch, slice_pitch, writable;
  Extent extent;
  Field tile_mode, tail_start;
};

struct Buffers {
  Field format;
  Buffer depth, stencil;
  std::optional<Field> has_stencil;  // Otherwise the stencil buffer has a type of its own.
};

inline constexpr uint32_t kZ = at(kDepthBuffer, 0), kS = at(kStencilBuffer, 0);
inline constexpr Extent kGen9Extent{{kZ + 1, 29, 3},  {kZ + 4, 0, 4},   {kZ + 4, 4, 14},
                                    {kZ + 4, 18, 14}, {kZ + 5, 10, 11}, {kZ + 7, 21, 11}};
constexpr Buffer gen12_buffer(uint32_t first, uint8_t pitch_bits) {
  return {first + 2,
          {first + 1, 0, pitch_bits},
          {first + 7, 0, 15},
          {first + 1, 28},
          {{first + 1, 29, 3},
           {first + 7, 16, 4},
           {first + 4, 1, 14},
           {first + 4, 17, 14},
           {first + 5, 8, 11},
           {first + 7, 21, 11}},
          {first + 6, 30, 2},
          {first + 6, 26, 4}};
}
inline constexpr Field kAbsent{0, 0, 0};
// By encoding.
inline constexpr Buffers kBuffers[] = {
    {{kZ + 1, 18, 3},
     {kZ + 2,
      {kZ + 1, 0, 18},
      {kZ + 7, 0, 15},
      {kZ + 1, 28},
      kGen9Extent,
      {kZ + 6, 30, 2},
      {kZ + 6, 26, 4}},
     {kS + 2, {kS + 1, 0, 17}, {kS + 4, 0, 15}, {kZ + 1, 27}, kGen9Extent, kAbsent, kAbsent},
     Field{kS + 1, 31}},
    {{kZ + 1, 24, 3}, gen12_buffer(kZ, 18), gen12_buffer(kS, 17)}};
inline constexpr Field kHiz{kZ + 1, 22};
inline constexpr Field kBoundsTest{at(kDepthBounds, 1), 0};
inline constexpr uint32_t kLeastBound = at(kDepthBounds, 2), kGreatestBound = at(kDepthBounds, 3);

inline constexpr uint32_t kTests = at(kWmDepthStencil, 1), kMasks = kTests + 1,
                          kReferences = kTests + 2;
inline constexpr Field kWrite{kTests, 0}, kTest{kTests, 1}, kStencilWrite{kTests, 2},
    kStencilTest{kTests, 3}, kDoubleSided{kTests, 4}, kFunction{kTests, 5, 3};
struct StencilFields {
  Field function, pass, depth_fail, fail, write_mask, test_mask, reference;
};
inline constexpr StencilFields kFront{{kTests, 8, 3},     {kTests, 23, 3}, {kTests, 26, 3},
                                      {kTests, 29, 3},    {kMasks, 16, 8}, {kMasks, 24, 8},
                                      {kReferences, 8, 8}};
inline constexpr StencilFields kBack{{kTests, 20, 3},    {kTests, 11, 3}, {kTests, 14, 3},
                                     {kTests, 17, 3},    {kMasks, 0, 8},  {kMasks, 8, 8},
                                     {kReferences, 0, 8}};
}  // namespace depth

// BLEND_STATE: one dword, and then an entry for each render target.
namespace blend {
inline constexpr Field kAlphaTest{0, 27}, kAlphaToOne{0, 29}, kIndependentAlpha{0, 30},
    kAlphaToCoverage{0, 31};
inline constexpr unsigned kEntryDwords = 2;
inline constexpr Field kWriteDisable[] = {{0, 2}, {0, 1}, {0, 0}, {0, 3}};
struct Equation {
  Field source, destination, function;
};
inline constexpr Equation kColor{{0, 26, 5}, {0, 21, 5}, {0, 18, 3}};
inline constexpr Equation kAlpha{{0, 13, 5}, {0, 8, 5}, {0, 5, 3}};
inline constexpr Field kEnable{0, 31}, kLogicOp{1, 27, 4}, kLogicOpEnable{1, 31};
inline constexpr unsigned kConstantsDword = 2;    // In COLOR_CALC_STATE.
inline constexpr unsigned kClearColorDword = 12;  // In RENDER_SURFACE_STATE.
}  // namespace blend

// 3DPRIMITIVE. If it is indirect, its five parameters come from these registers.
namespace primitive {
inline constexpr Field kPredicated{0, 8}, kIndirect{0, 10}, kIndexed{1, 8}, kEndOffset{1, 9};
inline constexpr Field kHasExtendedParameters{0, 11};
inline constexpr unsigned kParameters = 2, kExtendedParameters = 7;
inline constexpr uint32_t kStartVertex = 0x2430, kVertexCount = 0x2434, kInstanceCount = 0x2438,
                          kStartInstance = 0x243c, kBaseVertex = 0x2440,
                          kExtendedRegisters = 0x2690;
}  // namespace primitive

}  // namespace lockstep::isa::gen::state
