#include "harness/referee/translate/instructions.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>

#include "harness/referee/arithmetic/integers.h"
#include "harness/referee/interface/outputs.h"
#include "support/error.h"

namespace lockstep::harness::referee {
namespace {

using enum spv::Op;
using spv::Decoration;
using spv::StorageClass;

Scope scope_of(uint32_t scope) {
  const auto which = static_cast<spv::Scope>(scope);
  if (which == spv::Scope::Subgroup || which == spv::Scope::Invocation) return Scope::kSubgroup;
  return which == spv::Scope::Workgroup ? Scope::kWorkgroup : Scope::kDevice;
}

bool is_atomic(spv::Op op) {
  return (op >= OpAtomicLoad && op <= OpAtomicXor) || op == OpAtomicFAddEXT ||
         op == OpAtomicFMinEXT || op == OpAtomicFMaxEXT;
}

}  // namespace

Instructions::Instructions(Emitter& e, const Job& job, Values& values, Variables& variables)
    : e_(e),
      job_(job),
      module_(job.module),
      values_(values),
      variables_(variables),
      subgroups_(e, job.setting.subgroup_size),
      handles_(e, job.resources, subgroups_),
      pointers_(e, module_, job.shared, handles_),
      memory_(e, module_, job.shared, handles_, job.monitor),
      images_(e, module_, handles_, subgroups_, job.monitor),
      patch_(e, job.interface.stage, job.links.tessellation),
      inputs_(e, module_, job.interface.stage, subgroups_, job.links, patch_,
              job.interface.per_sample) {
  if (job.interface.stage != isa::Stage::kGeometry) return;
  emitted_ = e.b.vectors(1);
  e.b.write(emitted_[0], e.word(0), e.b.active());
}

Item Instructions::declare(uint32_t id, uint32_t type, uint32_t initializer) {
  Variable& variable = variables_.declare(id, module_.type(type).element, module_.name(id));
  if (initializer == 0) variables_.forget(variable);
  if (initializer != 0 && !variable.table) variables_.store(variable, scalars_of(initializer));
  return pointers_.to_private(type, variable);
}

void Instructions::begin() {
  clock_ = e_.b.vectors(1)[0];
  e_.b.write(clock_, e_.word(0U), e_.b.active());
  job_.monitor.begin(e_, inputs_.id());
  bool must_wait = false;
  for (const spirv::Variable& global : module_.used_variables()) {
    const uint32_t type = module_.type_of(global.id);
    Item pointer;
    if (global.storage == StorageClass::Input) {
      Variable& variable = variables_.declare(global.id, global.pointee, module_.name(global.id));
      variables_.store(variable, inputs_.read(global));
      input_variables_.emplace_back(&global, &variable);
      pointer = pointers_.to_private(type, variable);
    } else if (global.storage == StorageClass::Output &&
               job_.interface.stage == isa::Stage::kControl) {
      pointer = declare(global.id, type, 0);
      patch_.share(global.id, *pointer.variable);
      if (global.initializer != 0) store(pointer, scalars_of(global.initializer));
    } else if (global.storage == StorageClass::Private || global.storage == StorageClass::Output) {
      pointer = declare(global.id, type, global.initializer);
    } else {
      pointer = pointers_.to_memory(global);
    }
    if (global.storage == StorageClass::Workgroup && global.initializer != 0) {
      const auto [x, y, z] = module_.workgroup_size();
      memory_.clear_shared(pointer, inputs_.local_index(), x * y * z);
      must_wait = true;
    }
    values_.define(global.id, pointer, true);
  }
  if (must_wait) e_.barrier();
}

void Instructions::finish() {
  const isa::Stage stage = job_.interface.stage;
  if (stage == isa::Stage::kControl) return patch_.finish();
  if (stage != isa::Stage::kCompute && stage != isa::Stage::kGeometry)
    Outputs(e_, module_, job_.interface, job_.links).write_all(variables_);
}

// Only the first stream is drawn, and the referee captures none.
void Instructions::emit(const spirv::Instruction& in) {
  if (job_.interface.stage != isa::Stage::kGeometry) invalid("only a geometry shader emits");
  const bool is_drawn = in.operands.empty() || module_.constant_word(in[0]) == 0;
  if (in.op == OpEndPrimitive || in.op == OpEndStreamPrimitive)
    return is_drawn ? emu::end_primitive(e_.b, e_.word(0), e_.b.active()) : void();
  const uint32_t most = job_.linkage->entry_bytes / kEmittedVertexBytes;
  const Value count = e_.b.snapshot(emitted_[0]);
  const Mask fits = e_.compare(Compare::kLtU, count, most);
  if (e_.setting.checks) {
    e_.report(e_.b.invert(fits), "memory.out-of-bounds", "raise max_vertices, or emit fewer", {},
              [most](std::span<const uint32_t>) {
                return fmt::format("more than the declared {} vertices are emitted", most);
              });
  }
  if (is_drawn) {
    const Value entry = e_.b.input(emu::lanes::Input::kOutputEntry);
    // What is stored beyond on-chip memory is dropped.
    const Value place =
        e_.select(fits, e_.op(Op::kMulAdd, count, kEmittedVertexBytes, entry), 1u << 30);
    Outputs outputs(e_, module_, job_.interface, job_.links);
    outputs.emit_to(place, *job_.linkage);
    outputs.write_all(variables_);
    emu::emit_vertex(e_.b, e_.word(0), place, e_.b.both(e_.b.active(), fits));
  }
  e_.b.write(emitted_[0], e_.op(Op::kAdd, count, 1), e_.b.active());
  for (const spirv::Variable& global : module_.used_variables()) {
    if (global.storage == StorageClass::Output)
      variables_.spoil(variables_.declare(global.id, global.pointee));
  }
}

void Instructions::demote() {
  e_.b.write(e_.b.coverage(), e_.b.none(), e_.b.active());
  for (const auto& [global, variable] : input_variables_) {
    if (module_.decoration(global->id, Decoration::BuiltIn) ==
        static_cast<uint32_t>(spv::BuiltIn::HelperInvocation))
      variables_.store(*variable, {e_.constant(1, 1)});
  }
}

Item Instructions::make(uint32_t type, Scalars parts) {
  Item item{type, std::move(parts)};
  if (module_.type(type).op == OpTypePointer) pointers_.describe(item);
  return item;
}

// `flags` is the index of the memory operands.
Item Instructions::pointer_of(uint32_t id, const spirv::Instruction& in, size_t flags) {
  Item pointer = values_[id];
  const auto shared = static_cast<uint32_t>(spv::MemoryAccessMask::NonPrivatePointer |
                                            spv::MemoryAccessMask::Volatile);
  pointer.is_coherent |= flags < in.operands.size() && (in[flags] & shared) != 0;
  return pointer;
}

Item Instructions::load(const Item& pointer) {
  const uint32_t type = pointer.layout.type;
  if (module_.type(pointer.type).storage == StorageClass::UniformConstant) {
    if (pointer.is_descriptor_array) unsupported("loading a whole array of images or samplers");
    Item handle = pointer;
    handle.type = type;
    handle.parts.resize(module_.type(type).scalars);
    for (size_t i = 0; i < handle.parts.size(); ++i)
      handle.parts[i] = pointer.parts[i % spirv::kHandleScalars];
    return handle;
  }
  if (patch_.holds(pointer.variable))
    return make(type, patch_.load(pointer, zeros_of(e_, module_, type)));
  Item value = make(type, pointer.variable != nullptr
                              ? variables_.load(*pointer.variable, pointer.parts[kPosition], type)
                              : memory_.load(pointer));
  value.name = pointer.name;
  return value;
}

void Instructions::store(const Item& pointer, const Scalars& values) {
  if (pointer.variable == nullptr) return memory_.store(pointer, values);
  if (patch_.holds(pointer.variable)) return patch_.store(pointer, values);
  variables_.store(*pointer.variable, pointer.parts[kPosition], values, e_.b.active());
}

Item Instructions::chain(const spirv::Instruction& in) {
  Item base = values_[in[0]];
  Scalars indices;
  for (const uint32_t id : in.operands.subspan(1)) {
    const Item index = values_[id];
    base.is_non_uniform |= index.is_non_uniform;
    indices.push_back(index.parts.at(0));
  }
  const bool steps = in.op == OpPtrAccessChain || in.op == OpInBoundsPtrAccessChain;
  return pointers_.chain(std::move(base), in.type, steps ? &indices.at(0) : nullptr,
                         std::span(indices).subspan(steps ? 1 : 0));
}

Semantics Instructions::semantics_of(uint32_t scope, uint32_t semantics) const {
  using Shift = spv::MemorySemanticsShift;
  const auto has = [bits = module_.constant_word(semantics)](Shift which) {
    return (bits >> static_cast<unsigned>(which) & 1) != 0;
  };
  const bool is_both = has(Shift::AcquireRelease) || has(Shift::SequentiallyConsistent);
  return {scope_of(module_.constant_word(scope)),
          {has(Shift::WorkgroupMemory), has(Shift::UniformMemory), has(Shift::ImageMemory)},
          is_both || has(Shift::Acquire),
          is_both || has(Shift::Release)};
}

Item Instructions::atomic(const spirv::Instruction& in, bool is_read) {
  const Item pointer = values_[in[0]];
  AtomicRequest request{in.op, semantics_of(in[1], in[2]), {}, {}, is_read};
  if (in.op == OpAtomicCompareExchange) {
    request.data = scalars_of(in[4]).at(0);
    request.comparand = scalars_of(in[5]).at(0);
  } else if (in.operands.size() > 3) {
    request.data = scalars_of(in[3]).at(0);
  } else {
    const spirv::Type& type = module_.type(in.type);
    request.data = e_.constant(in.op == OpAtomicLoad ? 0 : 1, type.bits, type.is_float());
  }
  const bool is_texel = module_.type(pointer.type).storage == StorageClass::UniformConstant;
  if (pointer.variable != nullptr) unsupported("an atomic on a private variable");
  return {in.type,
          {is_texel ? images_.atomic(pointer, request) : memory_.atomic(pointer, request)}};
}

std::optional<Item> Instructions::on_memory(const spirv::Instruction& in, bool is_read) {
  if (is_atomic(in.op)) return atomic(in, is_read);
  switch (in.op) {
    case OpVariable: return declare(in.id, in.type, in.operands.size() > 1 ? in[1] : 0);
    case OpLoad: return load(pointer_of(in[0], in, 1));
    case OpStore: store(pointer_of(in[0], in, 2), scalars_of(in[1])); return Item();
    case OpCopyMemory:
      store(pointer_of(in[0], in, 2), load(pointer_of(in[1], in, 2)).parts);
      return Item();
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain: return chain(in);
    case OpArrayLength: return make(in.type, {pointers_.array_length(values_[in[0]], in[1])});
    case OpPtrDiff:
      return make(in.type, {pointers_.difference(values_[in[0]], values_[in[1]],
                                                 module_.type(in.type).bits)});
    case OpPtrEqual:
    case OpPtrNotEqual: {
      const Scalars other = scalars_of(in[1]);
      Scalar differs = e_.constant(0, 1);
      for (size_t i = 0; const Scalar& part : scalars_of(in[0]))
        differs = combine(e_, Op::kOr, differs, compare(e_, Compare::kNe, part, other.at(i++)));
      return make(in.type, {compare(e_, Compare::kEq, differs,
                                    e_.constant(in.op == OpPtrEqual ? 0 : 1, 1))});
    }
    case OpImageTexelPointer:
      return Images::texel_pointer(values_[in[0]], scalars_of(in[1]), scalars_of(in[2]).at(0));
    case OpMemoryBarrier: job_.monitor.fence(e_, semantics_of(in[0], in[1])); return Item();
    case OpControlBarrier:
      job_.monitor.fence(e_, semantics_of(in[1], in[2]));
      if (job_.interface.stage == isa::Stage::kControl) {
        patch_.pass_barrier();
        job_.monitor.barrier(e_, Scope::kSubgroup);
      } else {
        job_.monitor.barrier(e_, scope_of(module_.constant_word(in[0])));
      }
      return Item();
    case OpEmitVertex:
    case OpEmitStreamVertex:
    case OpEndPrimitive:
    case OpEndStreamPrimitive: emit(in); return Item();
    default: return std::nullopt;
  }
}

std::optional<Item> Instructions::on_composites(const spirv::Instruction& in) {
  // Where the part that the indices from `first` name begins.
  const auto place_in = [&](uint32_t type, size_t first) {
    size_t place = 0;
    for (const uint32_t index : in.operands.subspan(first)) {
      const auto [part, offset] = module_.part(type, index);
      type = part;
      place += offset;
    }
    return place;
  };
  const auto joined = [&](std::span<const uint32_t> ids) {
    Scalars parts;
    for (const uint32_t id : ids) std::ranges::copy(scalars_of(id), std::back_inserter(parts));
    return parts;
  };
  switch (in.op) {
    case OpUndef: return values_.undefined(in.type);
    case OpCopyObject:
    case OpCopyLogical:
    case OpImage:
    case OpSampledImage: {
      Item copy = values_[in[0]];
      copy.type = in.type;
      if (in.op == OpImage) copy.parts.resize(spirv::kHandleScalars);
      if (in.op != OpSampledImage) return copy;
      copy.parts = joined(in.operands);
      copy.is_non_uniform |= values_[in[1]].is_non_uniform;
      return copy;
    }
    case OpCompositeConstruct: return make(in.type, joined(in.operands));
    case OpCompositeExtract: {
      const Item whole = values_[in[0]];
      const auto first = whole.parts.begin() + place_in(whole.type, 1);
      return make(in.type, {first, first + module_.type(in.type).scalars});
    }
    case OpCompositeInsert: {
      Item whole = values_[in[1]];
      for (size_t at = place_in(whole.type, 2); const Scalar& part : scalars_of(in[0]))
        whole.parts.at(at++) = part;
      return make(in.type, std::move(whole.parts));
    }
    case OpVectorShuffle: {
      const Scalars both = joined(in.operands.first(2));
      Item result{in.type};
      for (const uint32_t index : in.operands.subspan(2))
        result.parts.push_back(index < both.size() ? both[index]
                                                   : values_.undefined(in.type).parts[0]);
      return result;
    }
    case OpVectorExtractDynamic:
    case OpVectorInsertDynamic: {
      Scalars parts = scalars_of(in[0]);
      const Scalar index = to_index(e_, scalars_of(in.operands.back()).at(0));
      const Value mark =
          pointers_.check_index(index, static_cast<uint32_t>(parts.size()), "a vector");
      const bool inserts = in.op == OpVectorInsertDynamic;
      Scalar value = inserts ? scalars_of(in[1]).at(0) : parts.at(0);
      for (uint32_t i = 0; i < parts.size(); ++i) {
        const Mask is_it = e_.compare(Compare::kEq, index.word.low, i);
        Scalar& changed = inserts ? parts[i] : value;
        changed = e_.select(is_it, inserts ? value : parts[i], changed);
        changed.mark = e_.merge(changed.mark, mark);
      }
      return make(in.type, inserts ? parts : Scalars{value});
    }
    default: return std::nullopt;
  }
}

Operation Instructions::operation_of(const spirv::Instruction& in,
                                     std::span<const uint32_t> operands) {
  const spirv::Type& whole = module_.type(in.type);
  const uint32_t id = whole.members.empty() || in.op == OpSelect ? in.type : whole.members[0];
  const spirv::Type& type = module_.type(id);
  const spirv::Type& scalar = module_.scalar_type(id);
  Operation o{e_, {}, scalar.bits, scalar.is_float(), type.scalars};
  if (type.op == OpTypeMatrix) o.rows = module_.type(type.element).count;
  if (const auto mode = module_.decoration(in.id, Decoration::FPRoundingMode))
    o.rounding = static_cast<spv::FPRoundingMode>(*mode);
  for (const uint32_t operand : operands) o.operands.push_back(scalars_of(operand));
  if (scalar.is_float() && scalar.bits == 16 && in.op != OpFConvert)
    e_.precision = Precision::kHalf;
  return o;
}

// The whole variable is interpolated anew, since the pointer may have an index that varies.
Scalars Instructions::interpolate(const spirv::Instruction& in) {
  const Item pointer = values_[in[2]];
  const auto input =
      std::ranges::find(input_variables_, pointer.variable, [](auto& each) { return each.second; });
  if (input == input_variables_.end()) unsupported("interpolating what is no input");
  std::optional<std::array<Float, 2>> offset;
  if (in[1] == GLSLstd450InterpolateAtSample)
    offset = inputs_.offset_of_sample(scalars_of(in[3]).at(0));
  if (in[1] == GLSLstd450InterpolateAtOffset) {
    const Floats given = to_floats(e_, scalars_of(in[3]));
    offset = {given.at(0), given.at(1)};
  }
  // An id names either a variable or its type, so the type's is free for the copy.
  Variable& copy = variables_.declare(input->first->pointee, input->first->pointee);
  variables_.store(copy, inputs_.read_at(*input->first, offset));
  return variables_.load(copy, pointer.parts[kPosition], in.type);
}

Scalars Instructions::extended(const spirv::Instruction& in) {
  const uint32_t function = in[1];
  if (!module_.is_glsl_set(in[0]))
    unsupported("an extended instruction set other than GLSL.std.450");
  if (function >= GLSLstd450InterpolateAtCentroid && function <= GLSLstd450InterpolateAtOffset)
    return interpolate(in);
  const bool stores_second = function == GLSLstd450Modf || function == GLSLstd450Frexp;
  const Operation o = operation_of(in, stores_second ? in.ids().first(1) : in.ids());
  std::optional<Scalars> results = pack(function, o);
  if (!results) results = compute_geometric(function, o);
  if (!results) results = compute_function(function, o);
  if (!results) unsupported("function {} of GLSL.std.450", function);
  if (!stores_second) return *results;
  store(values_[in[3]], {results->begin() + o.count, results->end()});
  results->resize(o.count);
  return *results;
}

// Any time is right. This one advances, so that a loop that waits for the clock ends.
Scalars Instructions::read_clock(uint32_t type) {
  constexpr uint32_t kStep = 16;
  const Value now = e_.op(Op::kAdd, clock_, kStep);
  e_.b.write(clock_, now, e_.b.active());
  Scalars words = zeros_of(e_, module_, type);
  words[0].word.low = now;
  const Value mark = e_.unspecified(e_.b.all(), "a clock is read");
  for (Scalar& word : words) word.mark = mark;
  return words;
}

Scalars Instructions::compute(const spirv::Instruction& in) {
  if (in.op == OpExtInst) return extended(in);
  if (in.op == OpReadClockKHR) return read_clock(in.type);
  if (in.op == OpIsHelperInvocationEXT) return {e_.boolean(e_.b.invert(e_.b.coverage()))};
  if (auto results = images_.translate(in, [&](uint32_t id) { return values_[id]; }))
    return *results;
  if (Subgroups::computes(in.op)) {
    const bool has_kind = Subgroups::has_group_operation(in.op);
    const size_t first = (Subgroups::has_scope(in.op) ? 1 : 0) + (has_kind ? 1 : 0);
    return subgroups_.compute(in.op, spv::GroupOperation(has_kind ? in[1] : 0),
                              operation_of(in, in.operands.subspan(first)));
  }
  if (in.type == 0) unsupported("SPIR-V opcode {}", static_cast<unsigned>(in.op));
  const bool is_dot = in.op >= OpSDot && in.op <= OpSUDotAccSat;
  const Operation o =
      operation_of(in, is_dot ? in.operands.first(in.op >= OpSDotAccSat ? 3 : 2) : in.operands);
  if (in.op >= OpDPdx && in.op <= OpFwidthCoarse) {
    // They come in threes: along x, along y, and the sum of both sizes.
    const unsigned form = static_cast<unsigned>(in.op) - static_cast<unsigned>(OpDPdx);
    return o.each_float([&](size_t i) {
      const auto along = [&](unsigned axis) {
        return subgroups_.derivative(o.real(0, i), axis, Derivative(form / 3));
      };
      return with_mark(form % 3 < 2 ? along(form % 3) : abs(along(0)) + abs(along(1)),
                       subgroups_.mark_broken_quads(e_.b.all()));
    });
  }
  for (const auto family : {compute_float, compute_integer, convert}) {
    if (std::optional<Scalars> results = family(in.op, o)) return *results;
  }
  unsupported("SPIR-V opcode {}", static_cast<unsigned>(in.op));
}

Item Instructions::translate(const spirv::Instruction& in, bool is_read) {
  const bool is_relaxed = in.id != 0 && module_.has(in.id, Decoration::RelaxedPrecision);
  e_.precision = is_relaxed ? Precision::kRelaxed : Precision::kFull;
  std::optional<Item> item = on_memory(in, is_read);
  // What is loaded at relaxed precision may have been kept in 16 bits.
  if (item && in.op == OpLoad && is_relaxed) {
    for (Scalar& part : item->parts)
      part = part.is_float ? to_scalar(to_float(e_, part), part.bits) : part;
  }
  if (!item) item = on_composites(in);
  if (!item) {
    Scalars results = compute(in);
    item = in.type != 0 ? make(in.type, std::move(results)) : Item();
  }
  e_.precision = Precision::kFull;
  return *std::move(item);
}

}  // namespace lockstep::harness::referee
