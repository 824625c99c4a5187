// The module's declarations: capabilities, execution modes, constants and initialized variables.
#include "compiler/frontend/translate.h"

#include <algorithm>

#include "compiler/frontend/context.h"
#include "compiler/ir/validate.h"
#include "support/bits.h"

namespace lockstep::compiler::frontend {
namespace {

using spv::Decoration;
using spv::ExecutionMode;
using spv::StorageClass;

constexpr uint64_t kMaxInvocations = 1U << 16;

bool is_supported(spv::Capability capability) {
  using enum spv::Capability;
  // clang-format off
  constexpr spv::Capability kSupported[] = {
      Shader, Matrix, Geometry, Tessellation, GeometryPointSize, TessellationPointSize,
      Float16, Float64, Int8, Int16, Int64, Int64Atomics, ClipDistance, CullDistance, SampleRateShading,
      DerivativeControl, InterpolationFunction, DrawParameters, MultiView, MultiViewport,
      DeviceGroup, ShaderLayer, ShaderViewportIndex, ShaderViewportIndexLayerEXT,
      DemoteToHelperInvocation, StencilExportEXT, AtomicFloat32AddEXT, AtomicFloat32MinMaxEXT,
      TransformFeedback, GeometryStreams,
      // Images.
      ImageQuery, ImageGatherExtended, MinLod, InputAttachment, Sampled1D, Image1D,
      SampledCubeArray, ImageCubeArray, SampledBuffer, ImageBuffer, ImageMSArray,
      StorageImageMultisample, StorageImageExtendedFormats, StorageImageReadWithoutFormat,
      StorageImageWriteWithoutFormat, SparseResidency, Int64ImageEXT,
      // Descriptor arrays.
      UniformBufferArrayDynamicIndexing, SampledImageArrayDynamicIndexing,
      StorageBufferArrayDynamicIndexing, StorageImageArrayDynamicIndexing,
      InputAttachmentArrayDynamicIndexing, UniformTexelBufferArrayDynamicIndexing,
      StorageTexelBufferArrayDynamicIndexing, RuntimeDescriptorArray, ShaderNonUniform,
      UniformBufferArrayNonUniformIndexing, SampledImageArrayNonUniformIndexing,
      StorageBufferArrayNonUniformIndexing, StorageImageArrayNonUniformIndexing,
      InputAttachmentArrayNonUniformIndexing, UniformTexelBufferArrayNonUniformIndexing,
      StorageTexelBufferArrayNonUniformIndexing,
      // Memory.
      StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess, StoragePushConstant16,
      StorageInputOutput16, StorageBuffer8BitAccess, UniformAndStorageBuffer8BitAccess,
      StoragePushConstant8, VariablePointersStorageBuffer, VariablePointers,
      PhysicalStorageBufferAddresses, VulkanMemoryModel, VulkanMemoryModelDeviceScope,
      WorkgroupMemoryExplicitLayoutKHR, WorkgroupMemoryExplicitLayout8BitAccessKHR,
      WorkgroupMemoryExplicitLayout16BitAccessKHR,
      // Subgroups.
      GroupNonUniform, GroupNonUniformVote, GroupNonUniformArithmetic, GroupNonUniformBallot,
      GroupNonUniformShuffle, GroupNonUniformShuffleRelative, GroupNonUniformClustered,
      GroupNonUniformQuad, SubgroupBallotKHR, SubgroupVoteKHR, ShaderClockKHR,
      // Arithmetic.
      DenormPreserve, DenormFlushToZero, SignedZeroInfNanPreserve, RoundingModeRTE,
      RoundingModeRTZ, DotProduct, DotProductInputAll, DotProductInput4x8Bit,
      DotProductInput4x8BitPacked,
  };
  // clang-format on
  return std::ranges::find(kSupported, capability) != std::end(kSupported);
}

void read_capabilities(Context& c) {
  for (const spv::Capability capability : c.module.capabilities()) {
    if (!is_supported(capability)) refuse("the SPIR-V capability {}", name(capability));
    c.non_uniform_indexing |= capability == spv::Capability::ShaderNonUniform;
  }
}

// Some modes mean one thing to a geometry shader and another to tessellation.
void read_primitive_mode(Context& c, Instruction in) {
  using enum ExecutionMode;
  ir::TessellationModes& tessellation = c.info.tessellation;
  ir::GeometryModes& geometry = c.info.geometry;
  switch (in.as<ExecutionMode>(2)) {
    case InputPoints: geometry.input_vertices = 1; break;
    case InputLines: geometry.input_vertices = 2; break;
    case InputLinesAdjacency: geometry.input_vertices = 4; break;
    case InputTrianglesAdjacency: geometry.input_vertices = 6; break;
    case Triangles:
      geometry.input_vertices = 3;
      tessellation.domain = isa::Domain::kTriangles;
      break;
    case Quads: tessellation.domain = isa::Domain::kQuads; break;
    case Isolines: tessellation.domain = isa::Domain::kIsolines; break;
    case SpacingEqual: tessellation.spacing = isa::Spacing::kEqual; break;
    case SpacingFractionalEven: tessellation.spacing = isa::Spacing::kFractionalEven; break;
    case SpacingFractionalOdd: tessellation.spacing = isa::Spacing::kFractionalOdd; break;
    case VertexOrderCw: tessellation.clockwise = true; break;
    case VertexOrderCcw: tessellation.clockwise = false; break;
    case PointMode: tessellation.point_mode = true; break;
    case OutputVertices: geometry.max_vertices = tessellation.vertices = in[3]; break;
    case Invocations: geometry.invocations = in[3]; break;
    case OutputLineStrip: geometry.output_corners = 2; break;
    case OutputTriangleStrip: geometry.output_corners = 3; break;
    case Xfb: c.has_feedback = true; break;
    default:  // Promises, defaults, or modes whose capability was refused.
      break;
  }
}

// Before the constants, whose operations obey the float controls.
void read_execution_modes(Context& c) {
  ir::FloatControls& controls = c.info.float_controls;
  for (const Instruction in : c.module.execution_modes()) {
    if (in[1] != c.entry.function) continue;
    switch (in.as<ExecutionMode>(2)) {
      case ExecutionMode::LocalSize: c.info.workgroup_size = {in[3], in[4], in[5]}; break;
      case ExecutionMode::EarlyFragmentTests: c.info.early_fragment_tests = true; break;
      case ExecutionMode::DenormPreserve: controls.preserve_denormals |= in[3]; break;
      case ExecutionMode::DenormFlushToZero: controls.flush_denormals |= in[3]; break;
      case ExecutionMode::SignedZeroInfNanPreserve: controls.preserve_specials |= in[3]; break;
      case ExecutionMode::RoundingModeRTZ: controls.round_toward_zero |= in[3]; break;
      default: read_primitive_mode(c, in);
    }
  }
}

void check_workgroup_size(const ir::ShaderInfo& info) {
  uint64_t invocations = 1;
  for (const uint32_t size : info.workgroup_size) {
    invocations *= size;
    if (invocations == 0) invalid("the workgroup size is 0");
    if (invocations > kMaxInvocations) refuse("workgroups of over {} invocations", kMaxInvocations);
  }
}

uint64_t specialize(const Context& c, SpirvId id, uint64_t default_bits) {
  const std::optional<uint32_t> spec_id = c.module.decoration(id, Decoration::SpecId);
  for (const Specialization& value : c.specialization) {
    if (spec_id == value.id) return value.value;
  }
  return default_bits;
}

// The builder folds the operation, as its operands are constants.
void translate_constant_operation(Context& c, Instruction in) {
  const std::span<const uint32_t> operands = in.from(4);
  std::vector<uint32_t> words{(in.size() - 1) << spv::WordCountShift | (in[3] & spv::OpCodeMask),
                              in[1], in[2]};
  words.insert(words.end(), operands.begin(), operands.end());
  const Instruction operation(words.data());
  if (!translate_arithmetic(c, operation) && !translate_composite(c, operation)) {
    refuse("{} in a specialization constant", name(operation.op()));
  }
}

bool translate_constant(Context& c, Instruction in) {
  switch (in.op()) {
    case Op::OpConstantTrue:
    case Op::OpSpecConstantTrue:
      c.define(in, c.b.boolean(specialize(c, in[2], 1) != 0));
      return true;
    case Op::OpConstantFalse:
    case Op::OpSpecConstantFalse:
      c.define(in, c.b.boolean(specialize(c, in[2], 0) != 0));
      return true;
    case Op::OpConstant:
    case Op::OpSpecConstant: {
      const Type& type = c.type(in[1]);
      if (!type.is_scalar()) invalid("constant %{} is not a scalar", in[2]);
      const uint64_t literal = in[3] | (type.bits == 64 ? uint64_t{in[4]} << 32 : 0);
      c.define(in, c.b.constant(type.bits, specialize(c, in[2], literal) & low_bits(type.bits)));
      return true;
    }
    case Op::OpConstantNull:
      c.define(in, c.generate_for(c.type(in[1]), [&](const Type& scalar) {
        // Shared memory starts at 0, so its null pointer is all ones.
        const bool is_shared_pointer = scalar.kind == Type::Kind::kPointer && scalar.bits == 32;
        return c.b.constant(scalar.bits, is_shared_pointer ? low_bits(32) : 0);
      }));
      return true;
    case Op::OpSpecConstantOp: translate_constant_operation(c, in); return true;
    case Op::OpConstantComposite:
    case Op::OpSpecConstantComposite:
    case Op::OpUndef: return translate_composite(c, in);
    default: return false;
  }
}

void read_globals(Context& c) {
  SpirvId size_constant = 0;
  for (const Instruction in : c.module.globals()) {
    if (in.op() == Op::OpVariable || translate_type(c, in)) continue;
    if (!translate_constant(c, in)) refuse("the SPIR-V instruction {}", name(in.op()));
    if (c.module.decoration(in[2], Decoration::BuiltIn) == uint32_t(spv::BuiltIn::WorkgroupSize)) {
      size_constant = in[2];
    }
  }
  for (const Instruction in : c.module.execution_modes()) {
    if (in[1] != c.entry.function || in.as<ExecutionMode>(2) != ExecutionMode::LocalSizeId)
      continue;
    for (uint32_t i = 0; i < 3; ++i) c.info.workgroup_size[i] = c.constant(in[3 + i]);
  }
  if (size_constant != 0 && c.info.stage == isa::Stage::kCompute) {
    const Data size = c.data(size_constant);
    for (uint32_t i = 0; i < 3; ++i) {
      c.info.workgroup_size[i] = c.b.shader().constant(size[i]).value_or(0);
    }
  }
  check_workgroup_size(c.info);
}

// Initializers run first. Other variables wait for their first use.
void initialize_variables(Context& c) {
  std::vector<SpirvId> interface(c.entry.interface.begin(), c.entry.interface.end());
  std::ranges::sort(interface);
  const bool lists_all_variables = c.module.minor_version() >= 4;
  for (const Instruction in : c.module.globals()) {
    if (in.op() != Op::OpVariable || in.size() == 4) continue;
    const auto storage = in.as<StorageClass>(3);
    const bool must_be_listed = lists_all_variables || storage == StorageClass::Output;
    if (must_be_listed && !std::ranges::binary_search(interface, in[2])) continue;
    if (storage == StorageClass::Workgroup && c.info.stage != isa::Stage::kCompute) continue;
    declare_variable(c, in);
  }
  if (c.info.shared_bytes != 0) zero_shared_memory(c, c.info.shared_bytes);
}

// Every vertex that is emitted takes all outputs, and transform feedback has strides even for those
// that are never written.
void declare_outputs(Context& c) {
  for (const SpirvId id : c.entry.interface) {
    if (c.module.definition(id, Op::OpVariable).as<StorageClass>(3) == StorageClass::Output)
      c.pointer(id);
  }
}

// Invariant outputs must not depend on what else the optimizer finds in the shader.
bool has_invariant_output(Context& c) {
  return std::ranges::any_of(c.entry.interface, [&](SpirvId id) {
    if (c.module.decoration(id, Decoration::Invariant)) return true;
    const Instruction variable = c.module.definition(id, Op::OpVariable);
    if (variable.as<StorageClass>(3) != StorageClass::Output) return false;
    const Type& type = pointee(c, c.type(variable[1])).without_arrays();
    for (uint32_t i = 0; type.kind == Type::Kind::kStruct && i < type.length; ++i) {
      if (c.module.decoration(type.id, Decoration::Invariant, i)) return true;
    }
    return false;
  });
}

// Naming either built-in turns sample shading on, even if its value is never read.
bool names_its_sample(const Context& c) {
  return std::ranges::any_of(c.entry.interface, [&](SpirvId id) {
    const std::optional<uint32_t> built_in = c.module.decoration(id, Decoration::BuiltIn);
    return built_in == uint32_t(spv::BuiltIn::SampleId) ||
           built_in == uint32_t(spv::BuiltIn::SamplePosition);
  });
}

bool exists_in(isa::Stage stage, ir::System value) {
  using enum ir::System;
  if (value <= kSubgroupCount) return stage == isa::Stage::kCompute;
  if (value <= kLane) return true;
  if (value == kViewIndex) return stage != isa::Stage::kCompute;
  const bool tessellates = stage == isa::Stage::kControl || stage == isa::Stage::kEvaluation;
  if (value == kPrimitiveId) return stage != isa::Stage::kCompute;
  if (value == kInvocationId)
    return stage == isa::Stage::kControl || stage == isa::Stage::kGeometry;
  if (value == kPatchVertices) return tessellates;
  if (value >= kTessCoordX) return stage == isa::Stage::kEvaluation;
  return stage == (value < kViewIndex ? isa::Stage::kVertex : isa::Stage::kFragment);
}

bool exists_in(isa::Stage stage, const ir::Instruction& instruction) {
  switch (instruction.op) {
    case IrOp::kSystem: return exists_in(stage, instruction.as<ir::System>());
    case IrOp::kLoadInput: return stage == isa::Stage::kVertex || stage == isa::Stage::kFragment;
    case IrOp::kLoadVertex: return stage >= isa::Stage::kControl;
    case IrOp::kStoreOutput: {
      const uint8_t location = instruction.as<ir::Slot>().location;
      if (location < ir::kUserLocations) return stage != isa::Stage::kCompute;
      if (instruction.as<ir::Slot>().per_patch) return false;
      const bool is_of_fragment = location >= ir::kFragDepth && location <= ir::kSecondColor;
      return is_of_fragment ? stage == isa::Stage::kFragment : isa::precedes_rasterizer(stage);
    }
    case IrOp::kBarycentric:
    case IrOp::kIsHelper:
    case IrOp::kQueryLod: return stage == isa::Stage::kFragment;
    case IrOp::kBarrier:
      return stage == isa::Stage::kCompute || stage == isa::Stage::kControl ||
             instruction.as<ir::Barrier>().execution < ir::Scope::kWorkgroup;
    default: return true;
  }
}

// The driver gets modules that nobody validated, and later passes rely on sound IR.
void check_result(const ir::Shader& shader) {
  const isa::Stage stage = shader.info.stage;
  for (const ir::Instruction& instruction : shader.instructions) {
    if (exists_in(stage, instruction)) continue;
    invalid("a built-in variable or instruction that {} shaders lack", isa::name(stage));
  }
  try {
    ir::validate(shader, ir::Form::kFrontEnd);
  } catch (const Error& error) {
    invalid("operands of the wrong type: {}", error.what());
  }
}

}  // namespace

void translate_entry_point(Context& c) {
  c.info.stage = stage_of(c.entry.model).value_or(isa::Stage::kCompute);
  read_capabilities(c);
  read_execution_modes(c);
  read_globals(c);
  c.info.sample_shading = c.info.stage == isa::Stage::kFragment && names_its_sample(c);
  c.all_precise = isa::precedes_rasterizer(c.info.stage) && has_invariant_output(c);
  initialize_variables(c);
  if (c.has_feedback || c.info.stage == isa::Stage::kGeometry) declare_outputs(c);
  inline_entry_function(c);
  finish_outputs(c);
  check_result(c.b.shader());
}

ir::Shader translate(const StageSource& source, TranslateOptions options) {
  const Module module(source.spirv);
  const EntryPoint& entry = module.entry_point(source.stage, source.entry_point);
  // A loop may use a variable pointer before the code that points it at another buffer. A second
  // translation knows every such buffer from the start.
  std::vector<PointerTarget> targets;
  while (true) {
    ir::Shader shader;
    Context context(module, entry, shader, source.specializations);
    context.options = options;
    context.pointer_targets = targets;
    translate_entry_point(context);
    if (context.pointer_targets.size() == targets.size()) return shader;
    targets = context.pointer_targets;
  }
}

}  // namespace lockstep::compiler::frontend
