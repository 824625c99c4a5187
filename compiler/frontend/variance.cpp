#include "compiler/frontend/variance.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

namespace lockstep::compiler::frontend {
namespace {

constexpr uint32_t kInexact = kRounding | kApproximation | kTrigonometry | kRelaxedPrecision |
                              kFiltering | kDerivatives | kInterpolation;
// Then every write is taken to depend on everything.
constexpr unsigned kMaxRounds = 32;

uint32_t glsl_std_variance(uint32_t function) {
  if (function >= GLSLstd450Sin && function <= GLSLstd450Atan2) return kTrigonometry;
  if (function >= GLSLstd450Pow && function <= GLSLstd450MatrixInverse) return kApproximation;
  if (function >= GLSLstd450Length && function <= GLSLstd450Refract) return kApproximation;
  if (function >= GLSLstd450UnpackSnorm2x16 && function <= GLSLstd450UnpackUnorm4x8) {
    return function == GLSLstd450UnpackHalf2x16 ? 0 : uint32_t{kApproximation};
  }
  switch (function) {
    case GLSLstd450SmoothStep: return kApproximation;
    case GLSLstd450Radians:
    case GLSLstd450Degrees:
    case GLSLstd450FMix:
    case GLSLstd450Fma: return kRounding;
    case GLSLstd450Round:  // Halves may go either way.
    case GLSLstd450PackHalf2x16: return kRounding | kInexactDecision;
    default: return 0;
  }
}

uint32_t own_variance(const Context& c, Instruction in) {
  const Op op = in.op();
  if (op >= Op::OpVectorTimesScalar && op <= Op::OpDot) return kRounding;
  if (op >= Op::OpDPdx && op <= Op::OpFwidthCoarse) return kDerivatives;
  switch (op) {
    case Op::OpFAdd:
    case Op::OpFSub:
    case Op::OpFMul:
    case Op::OpFConvert:
    case Op::OpQuantizeToF16:
    case Op::OpGroupNonUniformFAdd:
    case Op::OpGroupNonUniformFMul: return kRounding;
    case Op::OpFDiv: return kApproximation;
    case Op::OpFRem:
    case Op::OpFMod: return kApproximation | kInexactDecision;
    case Op::OpAtomicLoad: return kAtomicOrder;
    case Op::OpExtInst:
      return c.module.definition(in[3]).string(2) == "GLSL.std.450" ? glsl_std_variance(in[4]) : 0;
    default: return 0;
  }
}

// What a value depends on.
struct Causes {
  uint32_t variance = 0;
  bool inputs = false;
  uint64_t bindings = 0;  // The last bit stands for all bindings from its own on.

  bool operator==(const Causes&) const = default;
  Causes operator|(const Causes& other) const {
    return {variance | other.variance, inputs || other.inputs, bindings | other.bindings};
  }
};

uint64_t binding_bit(size_t index) { return uint64_t{1} << std::min<size_t>(index, 63); }

// Whether a small error in the operands can make a large one in the result.
bool decides(IrOp op) {
  if (op >= IrOp::kFFloor && op <= IrOp::kFFract) return true;
  return ir::has(op, ir::kCompares) || op == IrOp::kF2I || op == IrOp::kF2U || op == IrOp::kFSign ||
         op == IrOp::kFrexpMant || op == IrOp::kFrexpExp;
}

class Tracer {
 public:
  Tracer(const ir::Shader& shader, bool has_device_addresses, Reflection& reflection)
      : shader_(shader),
        reflection_(reflection),
        has_device_addresses_(has_device_addresses),
        values_(shader.size()),
        bindings_(reflection.bindings.size()),
        arrays_(shader.info.arrays.size()) {}

  void run();

 private:
  struct Place {
    bool read = false;
    bool written = false;
    Causes contents;
  };

  struct Open {
    Value marker;
    Causes control;  // Of all that lies in the construct.
  };

  void add(Causes& to, const Causes& more) {
    changed_ |= (to | more) != to;
    to = to | more;
  }
  void write(Place& place, const Causes& causes) {
    place.written = true;
    add(place.contents, causes);
  }

  void visit(Value at);
  Causes visit_control(Value at, const Causes& operands);
  Causes own_causes(Value at, const Causes& operands);
  Causes access(Value at, const Causes& operands);
  std::vector<Place*> places(Value at, Causes& read);
  Usage usage(const Place& place) const;

  const ir::Shader& shader_;
  Reflection& reflection_;
  bool has_device_addresses_;
  std::vector<Causes> values_;  // A loop's holds what decides its breaks.
  std::vector<Place> bindings_;
  std::vector<Place> arrays_;
  std::array<Place, ir::kLocationCount> outputs_{};
  std::array<uint8_t, ir::kLocationCount> components_written_{};
  std::array<bool, ir::kLocationCount> inputs_read_{};
  Place shared_;
  Place addresses_;
  Place coverage_;
  Causes discards_;
  Causes merge_;  // What chose among the operands of the phis that come next.
  Causes everything_;
  uint64_t addressed_bindings_ = 0;
  std::vector<Open> open_;
  bool changed_ = true;
};

Causes Tracer::visit_control(Value at, const Causes& operands) {
  switch (shader_.op(at)) {
    case IrOp::kIf: open_.push_back({at, open_.back().control | operands}); break;
    case IrOp::kLoop:
      open_.push_back({at, open_.back().control | values_[at.index]});
      merge_ = {};
      break;
    case IrOp::kBreak: {
      const auto loop = std::find_if(open_.rbegin(), open_.rend(), [&](const Open& open) {
        return open.marker && shader_.op(open.marker) == IrOp::kLoop;
      });
      add(values_[loop->marker.index], open_.back().control | operands);
      break;
    }
    case IrOp::kEndIf:
    case IrOp::kEndLoop:
      merge_ = open_.back().control;
      open_.pop_back();
      break;
    default: break;
  }
  return {};
}

// The memory that an access may touch. Reading a binding is itself a cause.
std::vector<Tracer::Place*> Tracer::places(Value at, Causes& read) {
  const IrOp op = shader_.op(at);
  if (op == IrOp::kLoadShared || op == IrOp::kStoreShared || op == IrOp::kAtomicShared) {
    return {&shared_};
  }
  if (op == IrOp::kLoadPrivate || op == IrOp::kStorePrivate) {
    return {&arrays_[shader_[at].as<ir::Memory>().array]};
  }
  const Value where = shader_.operand(at, 0);
  const bool by_address = shader_.op(where) != IrOp::kDescriptor;
  std::vector<Place*> found;
  if (by_address && has_device_addresses_) found.push_back(&addresses_);
  for (size_t i = 0; i < bindings_.size(); ++i) {
    const Binding& binding = reflection_.bindings[i];
    const auto named = shader_[where].as<ir::Binding>();
    if (by_address ? (addressed_bindings_ & values_[where.index].bindings & binding_bit(i)) != 0
                   : named.set == binding.set && named.binding == binding.binding) {
      found.push_back(&bindings_[i]);
      read.bindings |= binding_bit(i);
    }
  }
  return found;
}

Causes Tracer::access(Value at, const Causes& operands) {
  const ir::Instruction& instruction = shader_[at];
  const bool is_image = ir::info(instruction.op).immediate == ir::ImmediateKind::kImage;
  const bool reads = instruction.results != 0;
  const bool writes = ir::has(instruction.op, ir::kEffect);
  Causes written = operands | open_.back().control | discards_;
  Causes read;
  if (reads && writes) {
    const ir::AtomicOp atomic =
        is_image ? instruction.as<ir::Image>().atomic : instruction.as<ir::Memory>().atomic;
    read.variance = kAtomicOrder;
    if (atomic >= ir::AtomicOp::kExchange) written.variance |= kAtomicOrder;
  }
  if (instruction.op == IrOp::kSample || instruction.op == IrOp::kGather ||
      instruction.op == IrOp::kQueryLod) {
    read.variance = kFiltering;
  }
  for (Place* place : places(at, read)) {
    place->read |= reads;
    read = read | place->contents;
    if (writes) write(*place, written);
  }
  return read;
}

Causes Tracer::own_causes(Value at, const Causes& operands) {
  const ir::Instruction& instruction = shader_[at];
  const IrOp op = instruction.op;
  if (ir::has(op, ir::kControl)) return visit_control(at, operands);
  if (ir::has(op, ir::kCrossLane)) {
    const bool in_pixel_quad =
        op == IrOp::kQuadSwizzle && shader_.info.stage == isa::Stage::kFragment;
    return open_.back().control | Causes{in_pixel_quad ? 0U : kSubgroupLayout};
  }
  if (decides(op) && (operands.variance & kInexact) != 0) return {kInexactDecision};
  switch (op) {
    case IrOp::kPhi: return merge_;
    case IrOp::kResult: return values_[shader_.producer(at).index];
    case IrOp::kTargetPure: return {static_cast<uint32_t>(instruction.immediate)};
    case IrOp::kLoadPush: return {};
    case IrOp::kBufferAddress: {
      Causes named;
      places(at, named);
      addressed_bindings_ |= named.bindings;
      return named;
    }
    case IrOp::kSystem: {
      const auto system = instruction.as<ir::System>();
      if (system >= ir::System::kSubgroupId && system <= ir::System::kLane)
        return {kSubgroupLayout};
      const bool is_depth = system == ir::System::kFragCoordZ || system == ir::System::kFragCoordW;
      return {is_depth ? uint32_t{kInterpolation} : 0};
    }
    case IrOp::kLoadInput:
    case IrOp::kInterpolate:
      inputs_read_[instruction.as<ir::Slot>().location] = true;
      return {op == IrOp::kInterpolate ? uint32_t{kInterpolation} : 0, true};
    case IrOp::kStoreOutput: {
      const uint8_t location = instruction.as<ir::Slot>().location;
      const bool is_color = location == ir::kSecondColor;
      const bool has_value = shader_[shader_.operands(at)[0]].op != IrOp::kUndef;
      if (has_value) components_written_[location] |= 1U << instruction.as<ir::Slot>().component;
      write(is_color                        ? outputs_[0]
            : location < ir::kUserLocations ? outputs_[location]
                                            : coverage_,
            operands);
      return {};
    }
    case IrOp::kDemote:
    case IrOp::kTerminate:
      add(discards_, operands | open_.back().control);
      write(coverage_, discards_);
      return {};
    default: {
      const ir::ImmediateKind kind = ir::info(op).immediate;
      const bool touches_memory =
          kind == ir::ImmediateKind::kMemory || kind == ir::ImmediateKind::kImage;
      return touches_memory ? access(at, operands) : Causes{};
    }
  }
}

void Tracer::visit(Value at) {
  Causes operands;
  for (const Value operand : shader_.operands(at)) operands = operands | values_[operand.index];
  add(values_[at.index], operands | own_causes(at, operands));
  everything_ = everything_ | values_[at.index];
}

Usage Tracer::usage(const Place& place) const {
  const Causes causes = changed_ && place.written ? place.contents | everything_ : place.contents;
  Usage result{place.read, place.written, causes.variance, {}, causes.inputs};
  for (uint32_t i = 0; i < bindings_.size(); ++i) {
    if ((causes.bindings & binding_bit(i)) != 0) result.source_bindings.push_back(i);
  }
  return result;
}

void Tracer::run() {
  for (unsigned round = 0; changed_ && round < kMaxRounds; ++round) {
    changed_ = false;
    open_.assign(1, {});
    for (uint32_t index = 0; index < shader_.size(); ++index) visit(Value(index));
  }
  for (size_t i = 0; i < bindings_.size(); ++i) reflection_.bindings[i].usage = usage(bindings_[i]);
  for (Varying& input : reflection_.inputs) input.usage.read = inputs_read_[input.location];
  for (Varying& output : reflection_.outputs) {
    const uint32_t declared = output.usage.variance;
    output.usage = usage(outputs_[output.location]);
    output.usage.variance |= declared;
    output.components_written = components_written_[output.location];
  }
  reflection_.coverage = usage(coverage_);
  reflection_.device_address = usage(addresses_);
}

}  // namespace

void mark_variance(Context& c, Instruction in) {
  bool has_result = false;
  bool has_type = false;
  spv::HasResultAndType(in.op(), &has_result, &has_type);
  if (!has_type || !c.is_data(in[2])) return;
  const Type& scalar = c.type(in[1]).innermost();
  uint32_t variance = own_variance(c, in);
  if (scalar.kind == Type::Kind::kFloat) {
    const bool relaxed = c.module.decoration(in[2], spv::Decoration::RelaxedPrecision).has_value();
    if (relaxed || (variance != 0 && scalar.bits == 16)) variance |= kRelaxedPrecision;
  }
  if (variance == 0) return;
  const Data data = c.data(in[2]);
  c.define_each(in, [&](uint32_t i) {
    return c.b.emit(IrOp::kTargetPure, c.b.bits(data[i]), {data[i]}, variance);
  });
}

void trace_usage(const ir::Shader& shader, bool has_device_addresses, Reflection& reflection) {
  Tracer(shader, has_device_addresses, reflection).run();
}

}  // namespace lockstep::compiler::frontend
