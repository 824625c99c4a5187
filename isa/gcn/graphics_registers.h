// The registers that a draw reads, and the fields of its packets. They are from gfx9.json,
// gfx11.json and pkt3.json in Mesa's src/amd/registers. A register is named by its byte address.
#pragma once

#include "isa/common/field.h"
#include "isa/gcn/opcodes.h"

namespace lockstep::isa::gcn {

namespace regs {

inline constexpr uint32_t kFirstContextRegister = 0x28000;
inline constexpr uint32_t kFirstUconfigRegister = 0x30000;
inline constexpr uint32_t kBorderColorBase = 0x28080, kComputeBorderColorBase = 0x30e00;

// Of a hardware stage. RSRC1 and RSRC2 begin as the compute registers do.
struct StageRegisters {
  uint32_t pgm_lo;
  uint32_t rsrc1;
  uint32_t user_data;
  uint32_t user_data_addr = 0;  // Of a merged stage.

  constexpr uint32_t rsrc2() const { return rsrc1 + 4; }
};

namespace spi {
inline constexpr StageRegisters kPs{0xb020, 0xb028, 0xb030}, kVs{0xb120, 0xb128, 0xb130},
    kGs{0xb210, 0xb228, 0xb330, 0xb208}, kHs{0xb410, 0xb428, 0xb430, 0xb408};
inline constexpr StageRegisters kNgg{0xb320, 0xb228, 0xb230, 0xb220};
inline constexpr uint32_t kAttributeRingBase = 0x31118;  // In units of 64 KiB.
inline constexpr Field kPsWave32{0x286d8, 15}, kFp16InterpMode{0x28644, 19},
    kZFormat{0x28710, 0, 4};
inline constexpr Field kVsVgprCompCnt{kVs.rsrc1, 24, 2}, kSoBaseEn{kVs.rsrc2(), 8, 4};
inline constexpr Field kEsVgprCompCnt{kGs.rsrc2(), 16, 2}, kGsLdsSize{kGs.rsrc2(), 19, 8};
inline constexpr Field kLsVgprCompCnt{kHs.rsrc1, 28, 2}, kHsLdsSize{kHs.rsrc2(), 16, 9};
inline constexpr uint32_t kPsInputCntl0 = 0x28644;
inline constexpr Field kOffset{kPsInputCntl0, 0, 6}, kDefaultVal{kPsInputCntl0, 8, 2},
    kFlatShade{kPsInputCntl0, 10}, kPtSpriteTex{kPsInputCntl0, 17};
inline constexpr Field kVsExportCount{0x286c4, 1, 5};  // Less one.
inline constexpr Field kPsInputEna{0x286cc, 0, 16}, kPsInputAddr{0x286d0, 0, 16};
inline constexpr Field kFlatShadeEna{0x286d4, 0};
// PNT_SPRITE_ENA, PNT_SPRITE_OVRD_X to _W, and PNT_SPRITE_TOP_1.
inline constexpr Field kPointSprite{0x286d4, 1, 14};
inline constexpr uint32_t kSpriteIsST01 = 1 | 2 << 1 | 3 << 4 | 0 << 7 | 1 << 10;
inline constexpr Field kNumInterp{0x286d8, 0, 6}, kParamGen{0x286d8, 6},
    kBcOptimizeDisable{0x286d8, 14};
inline constexpr Field kPosFloatLocation{0x286e0, 16, 2}, kFrontFaceAllBits{0x286e0, 24};
inline constexpr uint32_t kPositionAtCentre = 0, kPositionAtSample = 2;
inline constexpr uint32_t kTmpringSize = 0x286e8;
inline constexpr uint32_t kShaderColFormat = 0x28714;
}  // namespace spi

namespace vgt {
inline constexpr uint32_t kResetIndex = 0x2840c;
inline constexpr Field kPrimitiveIdEn{0x28a84, 0};
inline constexpr Field kHsEn{0x28b54, 2}, kEsEn{0x28b54, 3, 2}, kGsEn{0x28b54, 5},
    kVsEn{0x28b54, 6, 2};
inline constexpr uint32_t kEsIsEvaluation = 1;
inline constexpr Field kGsWave32{0x28b54, 22}, kPassthroughEn{0x28b54, 25};

inline constexpr Field kNumPatches{0x28b58, 0, 8}, kHsNumInputCp{0x28b58, 8, 6},
    kHsNumOutputCp{0x28b58, 14, 6};
inline constexpr Field kTessType{0x28b6c, 0, 2}, kPartitioning{0x28b6c, 2, 3},
    kTessTopology{0x28b6c, 5, 3};
inline constexpr uint32_t kTfMemoryBase = 0x30940;

inline constexpr Field kGsPrimsPerSubgroup{0x28a44, 11, 11}, kGsOutPrimType{0x28a6c, 0, 6},
    kEsgsItemSize{0x28aac, 0, 15}, kGsMaxVertOut{0x28b38, 0, 11};
inline constexpr Field kGsVertItemSize{0x28b5c, 0, 15};  // The next stream's follows.
inline constexpr Field kGsInstanceEnable{0x28b90, 0}, kGsInstanceCount{0x28b90, 2, 7};

inline constexpr Field kStreamoutEn{0x28b94, 0, 4}, kRastStream{0x28b94, 4, 3};
inline constexpr uint32_t kStreamoutBufferConfig = 0x28b98;  // Four bits for each stream.
// Of buffer 0, in dwords. The next buffer's are `kBufferStride` on.
inline constexpr Field kBufferSize{0x28ad0, 0, 32}, kVertexStride{0x28ad4, 0, 10};
inline constexpr uint32_t kBufferStride = 16;
inline constexpr uint32_t kCpStrmoutCntl = 0x300fc;

inline constexpr Field kPrimType{0x30908, 0, 6};
inline constexpr uint32_t kPatch = 9, kRectList = 17;
inline constexpr Field kIndexType{0x3090c, 0, 2};
inline constexpr uint32_t kIndxOffset = 0x30928;
inline constexpr Field kResetEn{0x3092c, 0};
inline constexpr uint32_t kNumInstances = 0x30934;
}  // namespace vgt

namespace pa {
// Each scissor's top left corner. Its bottom right one, which lies outside it, follows.
inline constexpr uint32_t kScreenScissor = 0x28030, kWindowScissor = 0x28204,
                          kGenericScissor = 0x28240, kViewportScissor = 0x28250;
inline constexpr Field kScissorX{0, 0, 15}, kScissorY{0, 16, 15};
inline constexpr Field kWindowOffset{0x28200, 0, 32};
inline constexpr Field kClipRule{0x2820c, 0, 16};
// From one viewport's registers to the next one's: its scissor or depth range, and its transform.
inline constexpr uint32_t kRangeStride = 8, kTransformStride = 24;
inline constexpr uint32_t kViewportZMin = 0x282d0, kViewportZMax = 0x282d4;
inline constexpr uint32_t kViewportXScale = 0x2843c;  // Then its offset, and so for y and z.

inline constexpr uint32_t kClipCntl = 0x28810;
inline constexpr Field kUcpEna{kClipCntl, 0, 6}, kClipDisable{kClipCntl, 16},
    kDxClipSpaceDef{kClipCntl, 19}, kRasterizationKill{kClipCntl, 22},
    kZClipNearDisable{kClipCntl, 26}, kZClipFarDisable{kClipCntl, 27};
inline constexpr uint32_t kSuScModeCntl = 0x28814;
inline constexpr Field kCullFront{kSuScModeCntl, 0}, kCullBack{kSuScModeCntl, 1},
    kFace{kSuScModeCntl, 2}, kPolyMode{kSuScModeCntl, 3, 2}, kFrontPtype{kSuScModeCntl, 5, 3},
    kBackPtype{kSuScModeCntl, 8, 3}, kPolyOffsetFront{kSuScModeCntl, 11},
    kProvokingVtxLast{kSuScModeCntl, 19};
inline constexpr Field kVteCntl{0x28818, 0, 11};
inline constexpr uint32_t kDivideAndViewport = 0x43f;
inline constexpr uint32_t kVsOutCntl = 0x2881c;
inline constexpr Field kClipDistEna{kVsOutCntl, 0, 8}, kCullDistEna{kVsOutCntl, 8, 8},
    kUsePointSize{kVsOutCntl, 16}, kUseRenderTargetIndex{kVsOutCntl, 18},
    kUseViewportIndex{kVsOutCntl, 19};

// Sizes count eighths of a pixel.
inline constexpr Field kPointHeight{0x28a00, 0, 16}, kLineWidth{0x28a08, 0, 16};
inline constexpr uint32_t kSizeUnits = 8;
inline constexpr Field kViewportScissorEnable{0x28a48, 1}, kLineStippleEnable{0x28a48, 2};
inline constexpr uint32_t kPolyOffsetClamp = 0x28b7c, kPolyOffsetScale = 0x28b80,
                          kPolyOffsetOffset = 0x28b84;
// Minus the bits of a depth, and above them whether it is a float. By the Z format.
inline constexpr Field kPolyOffsetFormat{0x28b78, 0, 9};
inline constexpr uint32_t kOffsetFormats[] = {0, 256 - 16, 256 - 24, 256 | (256 - 23)};
inline constexpr float kPolyOffsetScaleUnits = 16;
inline constexpr Field kPerpendicularEndcap{0x28bdc, 11};
inline constexpr Field kMsaaNumSamples{0x28be0, 0, 3};
inline constexpr Field kPixCenter{0x28be4, 0};
// A byte for each sample: x and y, as signed sixteenths from the centre.
inline constexpr uint32_t kSampleLocations = 0x28bf8;
inline constexpr Field kAaMask{0x28c38, 0, 16};
inline constexpr Field kOverRastEnable{0x28c4c, 0}, kUnderRastEnable{0x28c4c, 5};
}  // namespace pa

namespace db {
inline constexpr Field kClearsAndCopies{0x28000, 0, 4};
inline constexpr uint32_t kDepthView = 0x28008;
inline constexpr Field kSliceStart{kDepthView, 0, 11}, kSliceMax{kDepthView, 13, 11},
    kZReadOnly{kDepthView, 24}, kStencilReadOnly{kDepthView, 25}, kMipId{kDepthView, 26, 4};
inline constexpr Field kXMax{0x2801c, 0, 14}, kYMax{0x2801c, 16, 14};
inline constexpr uint32_t kBoundsMin = 0x28020, kBoundsMax = 0x28024;
// Of DB_Z_INFO, and of DB_STENCIL_INFO behind it. `Moved` has their place.
inline constexpr Field kZFormat{0, 0, 2}, kNumSamples{0, 2, 2}, kZSwMode{0, 4, 5},
    kMaxMip{0, 16, 4}, kTileSurfaceEnable{0, 29};
inline constexpr Field kStencilFormat{4, 0}, kStencilSwMode{4, 4, 5};

inline constexpr uint32_t kDepthControl = 0x28800;
inline constexpr Field kStencilEnable{kDepthControl, 0}, kZEnable{kDepthControl, 1},
    kZWriteEnable{kDepthControl, 2}, kBoundsEnable{kDepthControl, 3}, kZFunc{kDepthControl, 4, 3},
    kBackfaceEnable{kDepthControl, 7};
struct StencilFields {
  Field func, fail, z_pass, z_fail;
  uint32_t ref_mask;
};
inline constexpr uint32_t kStencilControl = 0x2842c;
inline constexpr StencilFields kFront{{kDepthControl, 8, 3},
                                      {kStencilControl, 0, 4},
                                      {kStencilControl, 4, 4},
                                      {kStencilControl, 8, 4},
                                      0x28430};
inline constexpr StencilFields kBack{{kDepthControl, 20, 3},
                                     {kStencilControl, 12, 4},
                                     {kStencilControl, 16, 4},
                                     {kStencilControl, 20, 4},
                                     0x28434};
inline constexpr Field kTestVal{0, 0, 8}, kTestMask{0, 8, 8}, kWriteMask{0, 16, 8},
    kOpVal{0, 24, 8};

inline constexpr Field kPsIterSamples{0x28804, 4, 3};
inline constexpr uint32_t kShaderControl = 0x2880c;
inline constexpr Field kZExport{kShaderControl, 0}, kStencilExport{kShaderControl, 1},
    kKillEnable{kShaderControl, 6}, kMaskExport{kShaderControl, 8}, kExecOnNoop{kShaderControl, 10},
    kAlphaToMaskDisable{kShaderControl, 11}, kDepthBeforeShader{kShaderControl, 12},
    kPrimitiveOrdered{kShaderControl, 16};
inline constexpr Field kAlphaToMaskEnable{0x28b70, 0};
}  // namespace db

namespace cb {
inline constexpr unsigned kTargets = 8;
inline constexpr uint32_t kTargetMask = 0x28238, kShaderMask = 0x2823c;
inline constexpr uint32_t kBlendRed = 0x28414;
inline constexpr Field kMode{0x28808, 4, 3}, kRop3{0x28808, 16, 8};
enum Mode : uint8_t { kDisable, kNormal, kEliminateFastClear, kResolve };
inline constexpr uint32_t kRopCopy = 0xcc;

// Of target 0. The next target's are one register on.
struct BlendFields {
  Field source, function, destination;
};
inline constexpr uint32_t kBlendControl = 0x28780;
inline constexpr BlendFields kColorBlend{
    {kBlendControl, 0, 5}, {kBlendControl, 5, 3}, {kBlendControl, 8, 5}};
inline constexpr BlendFields kAlphaBlend{
    {kBlendControl, 16, 5}, {kBlendControl, 21, 3}, {kBlendControl, 24, 5}};
inline constexpr Field kSeparateAlpha{kBlendControl, 29}, kBlendEnable{kBlendControl, 30};
// Of target 0. The next target's are `kTargetStride` on up to `kEndOfTargets`, and beyond that
// one register on.
inline constexpr uint32_t kTargetStride = 0x3c;
inline constexpr uint32_t kBase = 0x28c60, kEndOfTargets = kBase + kTargetStride;
inline constexpr Field kNumberType{0x28c70, 8, 3}, kCompSwap{0x28c70, 11, 2};
inline constexpr Field kMip0Height{0, 0, 14}, kMip0Width{0, 14, 14},
    kMaxMip{0, 28, 4};  // Of ATTRIB2.
inline constexpr uint32_t kResource3D = 2;
}  // namespace cb

// What each generation has in another place. A field that it lacks has no bits.
struct Moved {
  uint8_t user_sgpr_msb;  // In RSRC2.
  uint32_t z_info, z_base, z_base_high, stencil_base, stencil_base_high;
  // Of colour target 0.
  uint32_t base_high, attrib2;
  Field slice_start, slice_max, mip_level, format, num_fragments, sw_mode, resource_type;
  Field fmask, dcc, pitch;
  std::array<uint8_t, 19> blend_factors;  // In Vulkan's order.
};

// clang-format off
inline constexpr std::array<Moved, kGenerationCount> kMoved{{
    {.user_sgpr_msb = 28,
     .z_info = 0x28038, .z_base = 0x28040, .z_base_high = 0x28044,
     .stencil_base = 0x28048, .stencil_base_high = 0x2804c,
     .base_high = 0x28c64, .attrib2 = 0x28c68,
     .slice_start = {0x28c6c, 0, 11}, .slice_max = {0x28c6c, 13, 11}, .mip_level = {0x28c6c, 24, 4},
     .format = {0x28c70, 2, 5}, .num_fragments = {0x28c74, 15, 2}, .sw_mode = {0x28c74, 18, 5},
     .resource_type = {0x28c74, 28, 2}, .fmask = {0x28c70, 14}, .dcc = {0x28c70, 28},
     .pitch = {0x287a0, 0, 16},
     .blend_factors = {0, 1, 2, 3, 8, 9, 4, 5, 6, 7, 13, 14, 19, 20, 10, 15, 16, 17, 18}},
    {.user_sgpr_msb = 27,
     .z_info = 0x28040, .z_base = 0x28048, .z_base_high = 0x28068,
     .stencil_base = 0x2804c, .stencil_base_high = 0x2806c,
     .base_high = 0x28e40, .attrib2 = 0x28ec0,
     .slice_start = {0x28c6c, 0, 13}, .slice_max = {0x28c6c, 13, 13}, .mip_level = {0x28c6c, 26, 4},
     .format = {0x28c70, 0, 5}, .num_fragments = {0x28c74, 0, 2}, .sw_mode = {0x28ee0, 14, 5},
     .resource_type = {0x28ee0, 24, 2}, .fmask = {0, 0, 0}, .dcc = {0x28c78, 22},
     .pitch = {0, 0, 0},
     .blend_factors = {0, 1, 2, 3, 8, 9, 4, 5, 6, 7, 11, 12, 17, 18, 10, 13, 14, 15, 16}},
}};
// clang-format on

}  // namespace regs

namespace pm4 {

namespace draw_index_2 {
inline constexpr unsigned kMaxSize = 0, kIndexBase = 1, kIndexCount = 3;
}

// The registers that take a draw's parameters, each counted from the first shader register.
namespace draw_indirect {
inline constexpr unsigned kDataOffset = 0, kCount = 4, kCountAddress = 5, kStride = 7;
inline constexpr Field kBaseVertexLoc{1, 0, 16}, kStartInstanceLoc{2, 0, 16};
inline constexpr Field kDrawIndexLoc{3, 0, 16}, kCountIndirect{3, 30}, kDrawIndexEnable{3, 31};
}  // namespace draw_indirect

namespace strmout_buffer_update {
inline constexpr Field kStoresFilledSize{0, 0}, kOffsetSource{0, 1, 2}, kInBytes{0, 7},
    kBuffer{0, 8, 2};
enum Source : uint8_t { kFromPacket, kFromFilledSize, kFromMemory, kNone };
inline constexpr unsigned kDestination = 1, kSource = 3;
}  // namespace strmout_buffer_update

namespace set_predication {
inline constexpr Field kDrawsIfSet{0, 8}, kOperation{0, 16, 3};
enum Operation : uint8_t { kClear, kBool64 = 3, kBool32 };
}  // namespace set_predication

inline constexpr Field kPredicated{0, 0};     // Of a header.
inline constexpr Field kExecCount{3, 0, 14};  // Of COND_EXEC.

namespace load_register {
inline constexpr Field kFirst{2, 0, 16}, kCount{3, 0, 14};
inline constexpr Field kIndirectModes{0, 0, 2}, kHasOffsets{2, 31};
}  // namespace load_register

inline constexpr Field kUseOpaque{1, 6};  // Of DRAW_INDEX_AUTO.
inline constexpr Field kEventType{0, 0, 6};
inline constexpr uint32_t kZpassDone = 21, kStreamoutFlush = 31, kPixelPipeStatControl = 56,
                          kPixelPipeStatDump = 57;

}  // namespace pm4
}  // namespace lockstep::isa::gcn
