#include "compiler/frontend/context.h"

#include <algorithm>
#include <utility>

namespace lockstep::compiler::frontend {
namespace {

constexpr size_t kArenaBytesPerId = 64;
constexpr uint32_t kMaxPresizedIds = 1U << 16;

}  // namespace

Context::Context(const Module& module, const EntryPoint& entry, ir::Shader& shader,
                 std::span<const Specialization> specialization)
    : module(module),
      entry(entry),
      specialization(specialization),
      info(shader.info),
      b(shader, 3 * std::min(module.id_bound(), kMaxPresizedIds)),
      arena_(kArenaBytesPerId * (std::min(module.id_bound(), kMaxPresizedIds) + 1)),
      ids_(module.id_bound()) {}

void Context::wrong_kind(SpirvId id, const char* expected) {
  invalid("id %{} is not {} at this point", id, expected);
}

void Context::too_large() {
  refuse(
      "a shader of over {} instructions and scalars after inlining: use loops in place of repeated "
      "calls, and smaller arrays",
      kMaxInlinedSize);
}

unsigned Context::number_bits(Instruction in) const {
  const unsigned bits = type(in[1]).bits;
  if (bits < 8) invalid("the result of {} is not a number", name(in.op()));
  return bits;
}

Data Context::join(Data first, Data second) {
  return generate(first.size() + second.size(), [&](uint32_t i) {
    return i < first.size() ? first[i] : second[i - first.size()];
  });
}

// Global variables are declared at their first use: the rest may belong to other entry points.
const Context::Meaning& Context::meaning(SpirvId id) {
  if (!is_defined(id)) {
    const Instruction in = module.definition(id);
    if (in.op() != Op::OpVariable || in.size() != 4) wrong_kind(id, "defined");
    declare_variable(*this, in);
  }
  return ids_[id];
}

Data Context::converted_data(SpirvId id) {
  const Meaning& found = meaning(id);
  if (found.kind == Kind::kData) return narrow(*this, *found.type, found.data);
  if (found.kind == Kind::kHandle) refuse("choosing an image or sampler by value");
  if (found.kind != Kind::kPointer) wrong_kind(id, "a value");
  return single(pointer_as_value(*this, *static_cast<const Pointer*>(found.object)));
}

Value Context::condition(SpirvId id) {
  const Value value = scalar(id);
  if (b.bits(value) != 1) wrong_kind(id, "a boolean");
  return value;
}

uint64_t Context::constant(SpirvId id) {
  const std::optional<uint64_t> value = b.shader().constant(scalar(id));
  if (!value) wrong_kind(id, "a constant");
  return *value;
}

Pointer Context::pointer(SpirvId id) {
  const Meaning& found = meaning(id);
  if (found.kind == Kind::kPointer) return *static_cast<const Pointer*>(found.object);
  if (found.kind != Kind::kData) wrong_kind(id, "a pointer");
  return pointer_from_value(*this, *found.type, found.data[0]);
}

const Handle& Context::handle(SpirvId id) {
  if (!is_handle(id)) wrong_kind(id, "an image or sampler");
  return *static_cast<const Handle*>(ids_[id].object);
}

Context::Meaning& Context::result_of(Instruction in) {
  if (in[2] >= ids_.size()) wrong_kind(in[2], "within the module's bound");
  return ids_[in[2]];
}

void Context::define(Instruction in, Data data) {
  const Type& result = type(in[1]);
  if (std::exchange(is_narrow, false)) data = widen(*this, result, data);
  const auto has_width = [&](Value value) { return b.bits(value) == result.bits; };
  if (data.size() != result.scalars ||
      (result.bits != 0 && !std::ranges::all_of(data, has_width))) {
    invalid("the result of {} does not have its type", name(in.op()));
  }
  result_of(in) = {Kind::kData, &result, data};
}

void Context::define(Instruction in, const Pointer& pointer) {
  result_of(in) = {Kind::kPointer, &type(in[1]), {}, &(*allocate<Pointer>() = pointer)};
}

void Context::define(Instruction in, const Handle& handle) {
  result_of(in) = {Kind::kHandle, &type(in[1]), {}, &(*allocate<Handle>() = handle)};
}

void Context::define_as(Instruction in, SpirvId same) {
  const Meaning found = meaning(same);
  if (found.kind == Kind::kType) wrong_kind(same, "a value");
  if (found.kind == Kind::kData) return define(in, found.data);
  result_of(in) = found;
}

void Context::define_type(const Type& type) {
  ids_[type.id] = {Kind::kType, &(*allocate<Type>() = type)};
}

uint32_t Context::new_variables(const Type& type) {
  charge(type.scalars);
  const auto first = static_cast<uint32_t>(info.variable_bits.size());
  for_each_scalar(type, [&](const Type& scalar) { b.variable(scalar.bits); });
  return first;
}

Data Context::load_variables(uint32_t first, const Type& type) {
  return generate(type.scalars, [&](uint32_t i) { return b.load(ir::Variable(first + i)); });
}

void Context::store_variables(uint32_t first, const Type& type, Data data) {
  charge(type.scalars);
  for (uint32_t i = 0; i < type.scalars; ++i) store_variable(first + i, data[i]);
}

void Context::store_variable(uint32_t index, Value value) {
  if (b.bits(value) != info.variable_bits[index]) invalid("a stored value has the wrong type");
  if (index >= written.size()) written.resize(2 * info.variable_bits.size());
  written[index] = true;
  b.store(ir::Variable(index), value);
}

Value Context::descriptor(const DescriptorRef& ref, ir::DescriptorUse use) {
  // Compilers put NonUniform on different ids. Divergence analysis will tell the uniform ones.
  const bool non_uniform = non_uniform_indexing && !b.shader().is_constant(ref.index);
  return b.descriptor({ref.binding, static_cast<uint16_t>(ref.set), use}, ref.index, non_uniform);
}

}  // namespace lockstep::compiler::frontend
