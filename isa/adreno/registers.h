// The state registers that a command stream sets. Names and places are from a6xx.xml in Mesa's
// src/freedreno/registers/adreno. The fixed functions' registers are in raster_registers.h.
#pragma once

#include <cstdint>
#include <vector>

#include "isa/adreno/launch.h"
#include "isa/common/field.h"
#include "isa/common/target.h"

namespace lockstep::isa::adreno {

// Where one stage has the registers that every stage has.
struct StageRegisters {
  uint32_t control;       // SP_xS_CTRL_REG0
  uint32_t first_offset;  // SP_xS_OBJ_FIRST_EXEC_OFFSET, before the code's address.
  uint32_t config;        // SP_xS_CONFIG, before the code's length.
  uint32_t constants;     // HLSQ_xS_CNTL
  uint32_t samplers;
  uint32_t textures;
  uint32_t images;
  uint32_t bindless;
  uint32_t border_colors;
  // Bits of `control`.
  uint8_t merged_registers;  // HS, DS and GS have no such bit, and follow VS.
  uint8_t early_preamble;
};

// Where VS, DS or GS says what it hands to the rasterizer.
struct OutputRegisters {
  uint32_t count;   // SP_xS_PRIMITIVE_CNTL, before the outputs and their locations.
  uint32_t pack;    // VPC_xS_PACK
  uint32_t layer;   // VPC_xS_LAYER_CNTL
  uint32_t clip;    // VPC_xS_CLIP_CNTL
  uint32_t masks;   // GRAS_xS_CL_CNTL
  uint32_t chosen;  // GRAS_xS_LAYER_CNTL
};

constexpr OutputRegisters output_registers(Stage stage) {
  if (stage == Stage::kGeometry) return {0xa873, 0x9302, 0x9105, 0x9102, 0x8003, 0x809c};
  if (stage == Stage::kEvaluation) return {0xa842, 0x9303, 0x9106, 0x9103, 0x8002, 0x809d};
  return {0xa802, 0x9301, 0x9104, 0x9101, 0x8001, 0x809b};
}

// SP_FS_PREFETCH_CMD
struct PrefetchFields {
  Field varying, sampler, texture, first, write_mask, half, bindless, command;
};

// The registers and fields that move from one generation to the next.
struct RegisterMap {
  constexpr const StageRegisters& of(Stage stage) const {
    switch (stage) {
      case Stage::kVertex: return vertex;
      case Stage::kControl: return hull;
      case Stage::kEvaluation: return domain;
      case Stage::kGeometry: return geometry;
      case Stage::kFragment: return fragment;
      default: return compute;
    }
  }

  StageRegisters vertex;
  StageRegisters hull;
  StageRegisters domain;
  StageRegisters geometry;
  StageRegisters fragment;
  StageRegisters compute;
  const Model* model;
  uint32_t compute_range;    // HLSQ_CS_NDRANGE_0
  uint32_t compute_ids;      // HLSQ_CS_CNTL_0
  uint32_t compute_index;    // HLSQ_CS_CNTL_1
  uint32_t fragment_inputs;  // HLSQ_CONTROL_2_REG
  PrefetchFields prefetch;
  uint32_t raster_control;  // PC_RASTER_CNTL
  uint32_t levels;          // PC_TESSFACTOR_ADDR
  uint32_t feedback_unit;   // The bytes in a unit of a flushed offset.
  uint32_t blit_source;     // SP_PS_2D_SRC_INFO
  Field blit_source_pitch;  // In units of 64 bytes.
  // Those that only later chips have are 0 otherwise.
  uint32_t blit_source_control;  // TPL1_2D_SRC_CNTL
  uint32_t aliased_components;   // SP_PS_ALIASED_COMPONENTS, after its control.
  uint32_t shared_words;         // HLSQ_SHARED_CONSTS_IMM
};

inline constexpr RegisterMap kA6xxRegisters{
    .vertex = {0xa800, 0xa81b, 0xa823, 0xb800, 0xa8a0, 0xa8a8, 0xab1a, 0xab10, 0xb302, 20, 21},
    .hull = {0xa830, 0xa833, 0xa83b, 0xb801, 0xa8a2, 0xa8aa, 0xab1a, 0xab10, 0xb302, 0, 20},
    .domain = {0xa840, 0xa85b, 0xa863, 0xb802, 0xa8a4, 0xa8ac, 0xab1a, 0xab10, 0xb302, 0, 20},
    .geometry = {0xa870, 0xa88c, 0xa894, 0xb803, 0xa8a6, 0xa8ae, 0xab1a, 0xab10, 0xb302, 0, 20},
    .fragment = {0xa980, 0xa982, 0xab04, 0xbb10, 0xa9e0, 0xa9e4, 0xab1a, 0xab10, 0xb180, 31, 28},
    .compute = {0xa9b0, 0xa9b3, 0xa9bb, 0xb987, 0xa9e2, 0xa9e6, 0xa9f2, 0xa9e8, 0xb180, 31, 23},
    .model = &kAdreno660,
    .compute_range = 0xb990,
    .compute_ids = 0xb997,
    .compute_index = 0xb998,
    .fragment_inputs = 0xb983,
    .prefetch =
        {{0, 0, 7}, {0, 7, 4}, {0, 11, 5}, {0, 16, 6}, {0, 22, 4}, {0, 26}, {0, 28}, {0, 29, 3}},
    .raster_control = 0x9980,
    .levels = 0x9e08,
    .feedback_unit = 4,
    .blit_source = 0xb4c0,
    .blit_source_pitch = {0xb4c4, 9, 15}};

inline constexpr RegisterMap kA7xxRegisters{
    .vertex = {0xa800, 0xa81b, 0xa823, 0xa827, 0xa8a0, 0xa8a8, 0xab1a, 0xab0a, 0xb302, 20, 21},
    .hull = {0xa830, 0xa833, 0xa83b, 0xa83f, 0xa8a2, 0xa8aa, 0xab1a, 0xab0a, 0xb302, 0, 20},
    .domain = {0xa840, 0xa85b, 0xa863, 0xa867, 0xa8a4, 0xa8ac, 0xab1a, 0xab0a, 0xb302, 0, 20},
    .geometry = {0xa870, 0xa88c, 0xa894, 0xa898, 0xa8a6, 0xa8ae, 0xab1a, 0xab0a, 0xb302, 0, 20},
    .fragment = {0xa980, 0xa982, 0xab04, 0xab03, 0xa9e0, 0xa9e4, 0xab1a, 0xab0a, 0xb180, 31, 28},
    .compute = {0xa9b0, 0xa9b3, 0xa9bb, 0xa9cd, 0xa9e2, 0xa9e6, 0xa9f2, 0xa9e8, 0xb180, 31, 23},
    .model = &kAdreno740,
    .compute_range = 0xa9d4,
    .compute_ids = 0xa9c2,
    .compute_index = 0xa9c3,
    .fragment_inputs = 0xa9c8,
    .prefetch =
        {{0, 0, 7}, {0, 7, 3}, {0, 10, 3}, {0, 13, 6}, {0, 19, 4}, {0, 23}, {0, 25}, {0, 26, 4}},
    .raster_control = 0x9107,
    .levels = 0x9810,
    .feedback_unit = 1,
    .blit_source = 0xb2c0,
    .blit_source_pitch = {0xb2c4, 9, 15},
    .blit_source_control = 0xb2d2,
    .aliased_components = 0xaa03,
    .shared_words = 0xab40};

constexpr const RegisterMap& register_map(Target target) {
  return target == kA7xxRegisters.model->target ? kA7xxRegisters : kA6xxRegisters;
}

// A field whose word is small belongs to an array, or to a register of the map: add that offset.
namespace regs {

enum Register : uint32_t {
  kRbSampleControl = 0x8810,
  kRbDepthPlaneControl = 0x8870,
  kVpcVaryingInterpolation = 0x9200,  // Two bits for each word.
  kVpcVaryingReplacement = 0x9208,    // Likewise.
  kVpcCaptureControl = 0x9216,
  kVpcCaptureData = 0x9217,
  kVpcControl0 = 0x9304,
  kPcPatchOutputs = 0x9800,
  kPcPatchInputs = 0x9801,
  kPcGeometryControl = 0x9b05,
  kVfdControl0 = 0xa000,
  kVfdControl1 = 0xa001,
  kVfdControl2 = 0xa002,
  kVfdControl3 = 0xa003,
  kVfdControl5 = 0xa005,
  kVfdAddOffset = 0xa009,
  kVfdIndexOffset = 0xa00e,
  kVfdInstanceOffset = 0xa00f,
  kVfdDestinations = 0xa0d0,
  kSpGsInputSize = 0xa871,
  kSpFsControl0 = 0xa980,
  kSpFsRenderComponents = 0xa98b,
  kSpFsOutputControl0 = 0xa98c,
  kSpFsOutputControl1 = 0xa98d,
  kSpFsOutputs = 0xa98e,
  kSpFsTargets = 0xa996,
  kSpFsPrefetchControl = 0xa99e,
  kSpFsPrefetches = 0xa99f,
  kSpFsBindlessPrefetches = 0xa9a3,
  kSpCsControl1 = 0xa9b1,
  kSpModeControl = 0xab00,
  kSpTpMultisampleControl = 0xb300,
  // Past the last register: the memory that writes to kVpcCaptureData fill.
  kCaptureProgram = 0x10000,
};

// Of every stage.
inline constexpr Field kFullFootprint{0, 7, 6}, kBranchStack{0, 14, 6}, kWave128{0, 20};
inline constexpr Field kFirstOffset{0, 0, 32}, kPrivateSize{3, 0, 8};
inline constexpr uint32_t kCode = 1;
inline constexpr Field kIsEnabled{0, 8}, kCodeLength{1, 0, 28};
inline constexpr Field kConstantLength{0, 0, 8};
inline constexpr Field kConstantDemotion{kSpModeControl, 0};
inline constexpr Field kHasSharedConstants{kSpModeControl, 3};

inline constexpr Field kSharedSize{kSpCsControl1, 0, 5};
inline constexpr Field kLocalSizeLessOne[] = {{0, 2, 10}, {0, 12, 10}, {0, 22, 10}};
inline constexpr Field kGlobalOffsets[] = {{2, 0, 32}, {4, 0, 32}, {6, 0, 32}};
inline constexpr Field kWorkgroupId{0, 0, 8}, kWorkgroupSizeId{0, 8, 8};
inline constexpr Field kWorkgroupOffsetId{0, 16, 8}, kLocalId{0, 24, 8};
inline constexpr Field kLocalIndex{0, 0, 8};

inline constexpr Field kAttributeCount{kVfdControl0, 8, 6};
inline constexpr Field kVertexId{kVfdControl1, 0, 8}, kInstanceId{kVfdControl1, 8, 8};
inline constexpr Field kVertexPrimitiveId{kVfdControl1, 16, 8}, kViewId{kVfdControl1, 24, 8};
inline constexpr Field kAddsVertexOffset{kVfdAddOffset, 0}, kAddsInstanceOffset{kVfdAddOffset, 1};
inline constexpr Field kAttributeMask{kVfdDestinations, 0, 4};
inline constexpr Field kAttributeRegister{kVfdDestinations, 4, 8};

// Of OutputRegisters. Outputs are two to a word, and their locations four.
inline constexpr Field kOutputCount{0, 0, 6}, kVertexFlags{0, 6, 8};
inline constexpr Field kOutputRegister[] = {{1, 0, 8}, {1, 16, 8}};
inline constexpr Field kOutputMask[] = {{1, 8, 4}, {1, 24, 4}};
inline constexpr Field kOutputLocation{17, 0, 8};
inline constexpr Field kPositionLocation{0, 8, 8}, kPointSizeLocation{0, 16, 8};
inline constexpr Field kLayerLocation{0, 0, 8}, kViewportLocation{0, 8, 8};
inline constexpr Field kDistanceLocations[] = {{0, 8, 8}, {0, 16, 8}};
inline constexpr Field kClipMask{0, 0, 8}, kCullMask{0, 8, 8};

inline constexpr Field kHullPatch{kVfdControl2, 0, 8}, kHullHeader{kVfdControl2, 8, 8};
inline constexpr Field kDomainPrimitiveId{kVfdControl3, 0, 8}, kDomainPatch{kVfdControl3, 8, 8};
inline constexpr Field kTessU{kVfdControl3, 16, 8}, kTessV{kVfdControl3, 24, 8};
inline constexpr Field kGeometryHeader{kVfdControl5, 0, 8};
inline constexpr Field kPatchOutputVertices{kPcPatchOutputs, 0, 6};
inline constexpr Field kPatchInputSlots{kPcPatchInputs, 0, 11};  // Of 16 bytes.
inline constexpr Field kGeometryInputWords{kSpGsInputSize, 0, 8};
inline constexpr Field kLastEmittedVertex{kPcGeometryControl, 0, 8};
inline constexpr Field kLastInvocation{kPcGeometryControl, 10, 5};
inline constexpr Field kGeometryOutput{kPcGeometryControl, 16, 2};

// Each stream has a word of the program for each pair of varying words.
inline constexpr uint32_t kCaptureWords = kStreams * kMaxVaryings / 2;
inline constexpr Field kCaptureAddress{kVpcCaptureControl, 0, 8};
inline constexpr Field kResetsCaptures{kVpcCaptureControl, 16};
inline constexpr Field kCaptureBuffer[] = {{kCaptureProgram, 0, 2}, {kCaptureProgram, 12, 2}};
inline constexpr Field kCaptureOffset[] = {{kCaptureProgram, 2, 9}, {kCaptureProgram, 14, 9}};
inline constexpr Field kIsCaptured[] = {{kCaptureProgram, 11}, {kCaptureProgram, 23}};
inline constexpr Field kBufferStreams{0x9305, 0, 12};  // Three bits each: the stream plus 1, or 0.

inline constexpr Field kLodPixMask{kSpFsControl0, 23}, kPixLodEnable{kSpFsControl0, 26};
inline constexpr Field kFace{0, 0, 8}, kSampleId{0, 8, 8}, kSampleMaskIn{0, 16, 8};
inline constexpr Field kCenterRhw{0, 24, 8};
inline constexpr Field kPerspectivePixel{1, 0, 8}, kLinearPixel{1, 8, 8};
inline constexpr Field kPerspectiveCentroid{1, 16, 8}, kLinearCentroid{1, 24, 8};
inline constexpr Field kPerspectiveSample{2, 0, 8}, kLinearSample{2, 8, 8};
inline constexpr Field kXy{2, 16, 8}, kZw{2, 24, 8};
inline constexpr Field kLineLength{3, 0, 8}, kShadingRate{3, 8, 8};
inline constexpr Field kVaryingCount{kVpcControl0, 0, 8}, kPrimitiveIdLocation{kVpcControl0, 8, 8};
inline constexpr Field kInterpolation{kVpcVaryingInterpolation, 0, 2};
inline constexpr Field kReplacement{kVpcVaryingReplacement, 0, 2};
enum Replacement : uint8_t { kNotReplaced, kPointS, kPointT };
inline constexpr uint32_t kInterpolatedAsOne = 3;
inline constexpr Field kPrefetchCount{kSpFsPrefetchControl, 0, 3};
inline constexpr Field kPrefetchEndsQuads{kSpFsPrefetchControl, 4};
inline constexpr Field kPrefetchIsOutput{kSpFsPrefetchControl, 5};
inline constexpr uint32_t kPrefetchSamples = 1;
inline constexpr Field kPrefetchSampler{kSpFsBindlessPrefetches, 0, 16};
inline constexpr Field kPrefetchTexture{kSpFsBindlessPrefetches, 16, 16};
inline constexpr Field kRenderComponents{kSpFsRenderComponents, 0, 4};
inline constexpr Field kHasSecondSource{kSpFsOutputControl0, 0};
inline constexpr Field kDepthOut{kSpFsOutputControl0, 8, 8};
inline constexpr Field kSampleMaskOut{kSpFsOutputControl0, 16, 8};
inline constexpr Field kStencilOut{kSpFsOutputControl0, 24, 8};
inline constexpr Field kColorCount{kSpFsOutputControl1, 0, 4};
inline constexpr Field kColorRegister{kSpFsOutputs, 0, 8}, kColorIsHalf{kSpFsOutputs, 8};
inline constexpr Field kColorTargetFormat{kSpFsTargets, 0, 8};
inline constexpr Field kColorIsSigned{kSpFsTargets, 8}, kColorIsUnsigned{kSpFsTargets, 9};
inline constexpr Field kLog2ShaderSamples{kSpTpMultisampleControl, 0, 2};
inline constexpr Field kPerSample{kRbSampleControl, 0};
inline constexpr Field kDepthTestMode{kRbDepthPlaneControl, 0, 2};
inline constexpr uint32_t kEarlyDepthTest = 0;

}  // namespace regs

// The nth of the equal fields that are packed, word after word, from `first` on.
constexpr Field packed(Field first, unsigned n) {
  const unsigned bit = first.first + n * first.count;
  return {first.word + bit / 32, static_cast<uint8_t>(bit % 32), first.count};
}

class Registers {
 public:
  static constexpr uint32_t kCount = regs::kCaptureProgram;

  explicit Registers(const RegisterMap& map = kA6xxRegisters) : map_(&map) {}

  const RegisterMap& map() const { return *map_; }
  void write(uint32_t offset, uint32_t value);
  uint32_t operator[](uint32_t offset) const { return words_[offset]; }
  uint32_t operator[](Field field) const { return field.of(words_[field.word]); }

  std::span<const uint32_t> range(uint32_t first, unsigned count) const {
    return std::span(words_).subspan(first, count);
  }

  bool is_enabled(Stage stage) const { return (*this)[regs::kIsEnabled + map_->of(stage).config]; }
  // The one before the rasterizer.
  Stage last_stage() const;

  GpuAddress address(uint32_t offset) const {
    return GpuAddress{words_[offset] | uint64_t{words_[offset + 1]} << 32};
  }

 private:
  const RegisterMap* map_;
  std::vector<uint32_t> words_ = std::vector<uint32_t>(kCount + regs::kCaptureWords);
  uint8_t next_capture_ = 0;
};

// From registers to launch state. Each function throws for a mode that the state cannot say.
class LaunchDecoder {
 public:
  explicit LaunchDecoder(const Registers& registers) : registers_(registers) {}

  ComputeState compute();
  // VS, HS, DS or GS. Only HS needs the size of a patch, which is in the draw's packet.
  VertexState vertex(Stage stage, unsigned patch_vertices);
  FragmentState fragment();
  uint64_t code_bytes(const StageRegisters& stage);

  // Every field that was read, in turn. The same values mean the same state.
  const std::vector<uint32_t>& fields() const { return fields_; }

 private:
  uint32_t read(Field field) { return fields_.emplace_back(registers_[field]); }
  uint8_t byte(Field field) { return read(field); }
  bool flag(Field field) { return read(field) != 0; }

  bool is_enabled(Stage stage);

  ShaderControl control(Stage stage);
  void add_attributes(VertexState& state);
  void add_chain(VertexState& state, unsigned patch_vertices);
  void add_outputs(VertexState& state);
  void add_captures(VertexState& state);
  void add_inputs(FragmentState& state);
  void add_prefetches(FragmentState& state);
  void add_outputs(FragmentState& state);

  const Registers& registers_;
  std::vector<uint32_t> fields_;
};

}  // namespace lockstep::isa::adreno
