#include "harness/referee/translate/pointers.h"

#include <fmt/core.h>

#include "harness/referee/arithmetic/integers.h"
#include "support/error.h"

namespace lockstep::harness::referee {
namespace {

using spirv::Packing;
using spv::Decoration;
using spv::StorageClass;

constexpr uint64_t kMaxSharedBytes = 1 << 20;

bool is_coherent(const spirv::Module& module, uint32_t id,
                 uint32_t member = spirv::Module::kWhole) {
  return module.has(id, Decoration::Coherent, member) ||
         module.has(id, Decoration::Volatile, member);
}

}  // namespace

SharedLayout::SharedLayout(const spirv::Module& module) {
  uint64_t end = 0;
  for (const spirv::Variable& variable : module.used_variables()) {
    if (variable.storage != StorageClass::Workgroup) continue;
    // Blocks all alias each other.
    if (module.has(variable.pointee, Decoration::Block)) packing = Packing::kExplicit;
    const uint64_t first = packing == Packing::kExplicit ? 0 : end;
    offsets[variable.id] = first;
    end = std::max(end, align_up(first + size_of(module, {variable.pointee, packing}), 8));
  }
  if (end > kMaxSharedBytes) unsupported("over {} bytes of shared memory", kMaxSharedBytes);
  bytes = end;
}

Scalar& position_of(Item& pointer) { return pointer.parts.back(); }

Scalar to_index(Emitter& e, const Scalar& index) {
  Scalar word = resize(e, index, 32, true);
  word.word.low = e.select(e.is_set(index.word.high), ~0u, word.word.low);
  return word;
}

Item Pointers::to_private(uint32_t type, Variable& variable) {
  return {.type = type,
          .parts = Scalars(spirv::kPointerScalars, e_.integer(0u)),
          .layout = {variable.type, Packing::kScalars},
          .variable = &variable,
          .name = variable.name};
}

Item Pointers::to_memory(const spirv::Variable& variable) {
  Item pointer{.type = module_.type_of(variable.id),
               .parts = Scalars(spirv::kPointerScalars, e_.integer(0u)),
               .is_coherent = is_coherent(module_, variable.id),
               .name = module_.name(variable.id)};
  describe(pointer);
  if (variable.storage == StorageClass::Workgroup) {
    // The resource tells it from a null pointer.
    pointer.parts[kResource] = e_.integer(1);
    position_of(pointer) = e_.integer(shared_.offsets.at(variable.id));
  } else if (variable.storage != StorageClass::PushConstant) {
    pointer.is_descriptor_array = module_.type(variable.pointee).is_array();
    const uint32_t block =
        pointer.is_descriptor_array ? module_.type(variable.pointee).element : variable.pointee;
    pointer.is_uniform_block =
        variable.storage == StorageClass::Uniform && module_.has(block, Decoration::Block);
    pointer.parts[kResource] = e_.integer(handles_.resources().add(
        module_.decoration(variable.id, Decoration::DescriptorSet).value_or(0),
        module_.decoration(variable.id, Decoration::Binding).value_or(0),
        pointer.is_descriptor_array, e_.ledger));
  }
  return pointer;
}

void Pointers::describe(Item& pointer) const {
  const spirv::Type& type = module_.type(pointer.type);
  pointer.layout = {type.element,
                    type.storage == StorageClass::Workgroup ? shared_.packing : Packing::kExplicit};
}

Value Pointers::check_index(const Scalar& index, Emitter::Operand count, const std::string& name,
                            bool is_covered) {
  const Mask is_outside = e_.compare(Compare::kLeU, count, index.word.low);
  if (e_.setting.checks && !is_covered) {
    // An index that is itself undefined is reported as that.
    e_.report(e_.b.without(is_outside, e_.is_set(index.mark)), "memory.out-of-bounds",
              "keep the index in range", {index.word.low, e_.word(count)},
              [name](std::span<const uint32_t> words) {
                return fmt::format("index {} is outside {}, which has {} element{}",
                                   static_cast<int32_t>(words[0]), name, words[1],
                                   words[1] == 1 ? "" : "s");
              });
  }
  return e_.merge(index.mark, e_.unspecified(is_outside, "an index is out of bounds"));
}

uint32_t Pointers::stride_of(const Item& pointer) const {
  const std::optional<uint32_t> stride = module_.decoration(pointer.type, Decoration::ArrayStride);
  return stride && pointer.layout.packing == Packing::kExplicit ? *stride
                                                                : size_of(module_, pointer.layout);
}

Scalars Pointers::settle(const Item& item) {
  if (!module_.type(item.type).is_address() || item.parts.size() == 1) return item.parts;
  return {combine(e_, Op::kAdd, item.parts[0], resize(e_, item.parts[1], 64, false))};
}

void Pointers::advance(Item& pointer, const Scalar& element) {
  const bool is_address = module_.type(pointer.type).is_address();
  const unsigned bits = is_address ? 64 : 32;
  const spirv::Type& pointee = module_.type(pointer.layout.type);
  // From one block, the next element is the next descriptor.
  const bool steps_descriptors = !is_address && pointee.op == spv::Op::OpTypeStruct &&
                                 module_.has(pointer.layout.type, Decoration::Block) &&
                                 module_.type(pointer.type).storage == StorageClass::StorageBuffer;
  const Scalar distance = combine(e_, Op::kMul, resize(e_, element, bits, true),
                                  e_.constant(steps_descriptors ? 1 : stride_of(pointer), bits));
  if (is_address) pointer.parts = settle(pointer);
  Scalar& moved = steps_descriptors ? pointer.parts[kElement] : position_of(pointer);
  moved = combine(e_, Op::kAdd, moved, distance);
}

void Pointers::index_descriptors(Item& pointer, const Scalar& index) {
  const spirv::Type& array = module_.type(pointer.layout.type);
  e_.certainty.of_index &= array.count != 0;
  const Value count =
      e_.op(Op::kMinU, handles_.count(Handles::of(pointer)), array.count != 0 ? array.count : ~0u);
  pointer.parts[kElement] = index;
  pointer.parts[kElement].mark =
      check_index(index, count, "the array of descriptors " + pointer.quoted_name());
  pointer.layout.type = array.element;
  pointer.is_descriptor_array = false;
}

void Pointers::index_elements(Item& pointer, const Scalar& index, StorageClass storage) {
  const uint32_t count = module_.type(pointer.layout.type).count;
  const auto [layout, stride] = element_of(module_, pointer.layout);
  const bool is_covered = e_.setting.robust_buffers && (storage == StorageClass::Uniform ||
                                                        storage == StorageClass::StorageBuffer);
  Scalar& position = position_of(pointer);
  position.mark = e_.merge(
      position.mark,
      count != 0 ? check_index(index, count, pointer.quoted_name(), is_covered) : index.mark);
  // A wild index must not wrap round into the memory again.
  const Value capped = e_.op(Op::kMinU, index.word.low, INT32_MAX / std::max(stride, 1u) + 1);
  position.word.low = e_.op(Op::kAddSatU, position.word.low, e_.op(Op::kMul, capped, stride));
  pointer.layout = layout;
}

Item Pointers::chain(Item pointer, uint32_t type, const Scalar* element,
                     std::span<const Scalar> indices) {
  if (element != nullptr) advance(pointer, *element);
  const spirv::Type& result = module_.type(type);
  if (result.is_address() && pointer.parts.size() == 1) pointer.parts.push_back(e_.integer(0u));
  for (const Scalar& index : indices) {
    const uint32_t whole = pointer.layout.type;
    if (pointer.is_descriptor_array) {
      index_descriptors(pointer, to_index(e_, index));
    } else if (module_.type(whole).has_elements()) {
      index_elements(pointer, to_index(e_, index), result.storage);
    } else {
      const uint32_t member = e_.b.literal(index.word.low).value_or(~0u);
      const auto [layout, offset] = member_of(module_, pointer.layout, member);
      Value& position = position_of(pointer).word.low;
      position = e_.op(Op::kAddSatU, position, offset);
      pointer.layout = layout;
      pointer.is_coherent |= is_coherent(module_, whole, member);
      if (const std::string name = module_.name(whole, member); !name.empty())
        pointer.name += (pointer.name.empty() ? "" : ".") + name;
    }
  }
  pointer.type = type;
  return pointer;
}

Scalar Pointers::array_length(const Item& block, uint32_t member) {
  const auto [array, offset] = member_of(module_, block.layout, member);
  const Value bytes = e_.op(Op::kSubSatU, handles_.traits(Handles::of(block))[kBytes], offset);
  const uint32_t stride = std::max(element_of(module_, array).distance, 1u);
  return divide(e_, spv::Op::OpUDiv, e_.integer(bytes), e_.integer(stride));
}

Scalar Pointers::difference(const Item& one, const Item& other, unsigned bits) {
  const Scalar bytes = combine(e_, Op::kSub, settle(one).back(), settle(other).back());
  return resize(e_, divide(e_, spv::Op::OpSDiv, bytes, e_.constant(stride_of(one), bytes.bits)),
                bits, true);
}

}  // namespace lockstep::harness::referee
