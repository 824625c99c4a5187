// The registers of the fixed functions, and of the 2D engine. Those that move between generations
// are in registers.h.
#pragma once

#include "isa/common/field.h"

namespace lockstep::isa::adreno::regs {

enum RasterRegister : uint32_t {
  kCpScratch0 = 0x0883,
  kGrasClipControl = 0x8000,
  kGrasMaxLayer = 0x8004,
  kGrasViewport = 0x8010,  // An offset and a scale, for x, y and z.
  kGrasSetupControl = 0x8090,
  kGrasDepthBiasSlope = 0x8095,
  kGrasDepthBiasConstant = 0x8096,
  kGrasDepthBiasClamp = 0x8097,
  kGrasConservativeControl = 0x8099,
  kGrasMultisampleControl = 0x80a2,
  kGrasSampleConfig = 0x80a4,
  kGrasScreenScissor = 0x80b0,
  kGrasViewportScissor = 0x80d0,
  kGrasWindowScissor = 0x80f0,
  kGras2dSourceLeft = 0x8401,  // Then right, top and bottom.
  kGras2dTopLeft = 0x8405,
  kRbRenderControl = 0x8801,
  kRbOutputControl1 = 0x880c,
  kRbRenderComponents = 0x880d,
  kRbSrgbControl = 0x880f,
  kRbTargets = 0x8820,
  kRbBlendConstants = 0x8860,
  kRbBlendControl = 0x8865,
  kRbDepthControl = 0x8871,
  kRbDepthInfo = 0x8872,
  kRbDepthBounds = 0x8878,
  kRbStencilControl = 0x8880,
  kRbStencilInfo = 0x8881,
  kRbStencilReferences = 0x8887,
  kRbStencilMasks = 0x8888,
  kRbStencilWriteMasks = 0x8889,
  kRbSampleCountControl = 0x8891,
  kRbDepthClamp = 0x88c0,
  kRbSampleCountAddress = 0x8927,
  kRb2dBlitControl = 0x8c00,
  kRb2dAspects = 0x8c01,
  kRb2dTargetInfo = 0x8c17,
  kRb2dTarget = 0x8c18,
  kRb2dTargetPitch = 0x8c1a,
  kRb2dSolidColor = 0x8c2c,
  kVpcPolygonMode = 0x9108,
  kVpcStreamCounts = 0x9218,
  kVpcStreamBuffers = 0x921a,
  kVpcStreamOutDisable = 0x9306,
  kPcTessellatorControl = 0x9802,
  kPcPrimitiveControl0 = 0x9b00,
  kPcMultiviewControl = 0x9b07,
  kVfdFetches = 0xa010,
  kVfdDecodes = 0xa090,
};

// Of any rectangle, whose second corner is inside it.
inline constexpr Field kLeft{0, 0, 16}, kTop{0, 16, 16}, kRight{1, 0, 16}, kBottom{1, 16, 16};
// Of a colour, depth or stencil buffer, from its format's register.
inline constexpr Field kRowPitch{1, 0, 16}, kLayerPitch{2, 0, 29};
inline constexpr uint32_t kBufferAddress = 3;
inline constexpr uint32_t kPitchUnit = 64;

inline constexpr uint32_t kFetchWords = 4, kDecodeWords = 2;
inline constexpr Field kFetchSize{kVfdFetches + 2, 0, 32}, kFetchStride{kVfdFetches + 3, 0, 12};
inline constexpr Field kDecodeFetch{kVfdDecodes, 0, 5}, kDecodeOffset{kVfdDecodes, 5, 12};
inline constexpr Field kDecodeIsInstanced{kVfdDecodes, 17}, kDecodeFormat{kVfdDecodes, 20, 8};
inline constexpr Field kDecodeSwap{kVfdDecodes, 28, 2}, kDecodeGivesFloats{kVfdDecodes, 31};
inline constexpr Field kDecodeDivisor{kVfdDecodes + 1, 0, 32};
inline constexpr Field kRestarts{kPcPrimitiveControl0, 0};
inline constexpr Field kLastVertexProvokes{kPcPrimitiveControl0, 1};
inline constexpr Field kHasViews{kPcMultiviewControl, 0};
inline constexpr Field kSpacing{kPcTessellatorControl, 0, 2};
inline constexpr Field kTessellatorOutput{kPcTessellatorControl, 2, 2};
inline constexpr Field kDrawnStream{0, 0, 2}, kDiscardsPrimitives{0, 2};  // Of PC_RASTER_CNTL.

inline constexpr Field kStreamOutIsOff{kVpcStreamOutDisable, 0};
// Of each buffer. Its address comes first.
inline constexpr uint32_t kStreamBufferWords = 7;
inline constexpr uint32_t kStreamBufferBytes = 2, kStreamBufferOffset = 4, kStreamBufferFlush = 5;
inline constexpr Field kStreamBufferStride{3, 0, 10};  // In words.

inline constexpr Field kNoDepthClip{kGrasClipControl, 1, 2}, kDepthFromZero{kGrasClipControl, 6};
inline constexpr Field kNoViewportOrDivide{kGrasClipControl, 8, 2};
inline constexpr Field kCullsFront{kGrasSetupControl, 0}, kCullsBack{kGrasSetupControl, 1};
inline constexpr Field kFrontIsClockwise{kGrasSetupControl, 2};
inline constexpr Field kLineWidthInHalves{kGrasSetupControl, 3, 8};
inline constexpr Field kHasDepthBias{kGrasSetupControl, 11};
inline constexpr Field kHasRectangularLines{kGrasSetupControl, 13};
inline constexpr Field kIsConservative{kGrasConservativeControl, 0};
inline constexpr Field kWritesLayer{0, 0}, kWritesViewport{0, 1};  // Of GRAS_xS_LAYER_CNTL.
inline constexpr Field kMaxLayer{kGrasMaxLayer, 0, 11};
inline constexpr Field kLog2RasterSamples{kGrasMultisampleControl, 0, 2};
inline constexpr Field kHasSampleLocations{kGrasSampleConfig, 1};
inline constexpr Field kPolygonMode{kVpcPolygonMode, 0, 2};

inline constexpr Field kCompressedDepth{kRbRenderControl, 14};
inline constexpr Field kCompressedTargets{kRbRenderControl, 16, 8};
inline constexpr Field kTargetCount{kRbOutputControl1, 0, 4};
inline constexpr Field kTargetComponents{kRbRenderComponents, 0, 4};
inline constexpr Field kTargetIsSrgb{kRbSrgbControl, 0};
inline constexpr uint32_t kTargetWords = 8;
inline constexpr Field kBlends{kRbTargets, 0}, kHasLogicOp{kRbTargets, 2};
inline constexpr Field kLogicOp{kRbTargets, 3, 4}, kWriteMask{kRbTargets, 7, 4};
// For colour, and then for alpha.
inline constexpr Field kSourceFactor[] = {{kRbTargets + 1, 0, 5}, {kRbTargets + 1, 16, 5}};
inline constexpr Field kBlendOp[] = {{kRbTargets + 1, 5, 3}, {kRbTargets + 1, 21, 3}};
inline constexpr Field kTargetFactor[] = {{kRbTargets + 1, 8, 5}, {kRbTargets + 1, 24, 5}};
inline constexpr Field kTargetFormat{kRbTargets + 2, 0, 8}, kTargetSwap{kRbTargets + 2, 13, 2};
inline constexpr Field kAlphaToCoverage{kRbBlendControl, 10}, kAlphaToOne{kRbBlendControl, 11};
inline constexpr Field kSampleMask{kRbBlendControl, 16, 16};

enum DepthFormat : uint8_t { kNoDepth, kDepth16Format, kDepth24Stencil8Format, kDepth32Format = 4 };
inline constexpr Field kDepthFormat{kRbDepthInfo, 0, 3};
inline constexpr Field kTestsDepth{kRbDepthControl, 0}, kWritesDepth{kRbDepthControl, 1};
inline constexpr Field kDepthCompare{kRbDepthControl, 2, 3}, kClampsDepth{kRbDepthControl, 5};
inline constexpr Field kTestsDepthBounds{kRbDepthControl, 7};
inline constexpr Field kTestsStencil{kRbStencilControl, 0};
inline constexpr Field kHasBackStencil{kRbStencilControl, 1};
// The comparison, then what to do on a failure, a pass and a failure of depth; again for the back.
inline constexpr Field kStencilFunctions{kRbStencilControl, 8, 3};
inline constexpr Field kHasStencilBuffer{kRbStencilInfo, 0};
inline constexpr Field kStencilReference{kRbStencilReferences, 0, 8};
inline constexpr Field kStencilMask{kRbStencilMasks, 0, 8};
inline constexpr Field kStencilWriteMask{kRbStencilWriteMasks, 0, 8};
inline constexpr Field kCountsNoSamples{kRbSampleCountControl, 0};

inline constexpr Field kSourceEdge{kGras2dSourceLeft, 8, 17};
enum Rotation : uint8_t { kUpright, kUpsideDown = 2, kMirrorsX = 4, kMirrorsY = 5 };
// Of TPL1_2D_SRC_CNTL, and of the source's pitch.
inline constexpr Field kFirstTexel{0, 16, 6}, kSourceType{0, 29, 3}, kBufferPitch{0, 3, 21};
inline constexpr uint32_t kBufferSource = 5;
inline constexpr Field kRotation{kRb2dBlitControl, 0, 3};
inline constexpr Field kIsSolid{kRb2dBlitControl, 7};
inline constexpr Field kHasScissor{kRb2dBlitControl, 16};
inline constexpr Field kChannelMask{kRb2dBlitControl, 20, 4};
inline constexpr Field kInternalFormat{kRb2dBlitControl, 24, 5};
// The values of kRb2dAspects that Turnip uses. What their bits mean is not known.
enum Aspects : uint32_t { kAllAspects, kDepthAlone = 0x08000041, kStencilAlone = 0x00084001 };
inline constexpr Field kTargetPitch{kRb2dTargetPitch, 0, 16};
// Of the 2D engine's source and target alike.
inline constexpr Field kColorFormat{0, 0, 8}, kColorSwap{0, 10, 2};
inline constexpr Field kIsCompressed{0, 12}, kIsSrgb{0, 13}, kLog2BlitSamples{0, 14, 2};
// Of its source.
inline constexpr Field kFilters{0, 16}, kAveragesSamples{0, 18};
inline constexpr Field kSourceWidth{1, 0, 15}, kSourceHeight{1, 15, 15};
inline constexpr uint32_t kSourceAddress = 2;

}  // namespace lockstep::isa::adreno::regs
