#include <algorithm>

#include "compiler/frontend/context.h"
#include "support/bits.h"

namespace lockstep::compiler::frontend {
namespace {

using Kind = Type::Kind;
using spv::Decoration;

constexpr uint32_t kMaxComponents = 4;

uint32_t saturate(uint64_t count) { return std::min<uint64_t>(count, Type::kHuge); }

Type scalar_type(Kind kind, uint32_t bits) {
  const uint32_t narrowest = kind == Kind::kBool ? 1 : kind == Kind::kFloat ? 16 : 8;
  if (bits < narrowest || bits > 64 || !std::has_single_bit(bits)) {
    refuse("a {}-bit number type", bits);
  }
  const uint32_t bytes = kind == Kind::kBool ? 4 : bits / 8;
  return {.kind = kind,
          .bits = static_cast<uint8_t>(bits),
          .scalars = 1,
          .natural_size = bytes,
          .natural_alignment = bytes};
}

void nest(Type& outer, const Type& inner) {
  if (inner.kind == Kind::kVoid) invalid("type %{} cannot be part of another", inner.id);
  if (inner.depth >= kMaxTypeNesting) refuse("types nested over {} deep", kMaxTypeNesting);
  outer.depth = std::max<uint8_t>(outer.depth, inner.depth + 1);
  outer.has_array |= inner.has_array;
  outer.natural_alignment = std::max(outer.natural_alignment, inner.natural_alignment);
}

Type sequence_type(Kind kind, const Type& element, uint32_t length) {
  const uint64_t count = length == 0 ? Type::kHuge : length;
  Type type{.kind = kind,
            .has_array = kind == Kind::kArray,
            .length = length,
            .scalars = saturate(count * element.scalars),
            .natural_size = saturate(count * element.natural_size),
            .element = &element};
  nest(type, element);
  return type;
}

Type vector_or_matrix_type(Kind kind, const Type& element, uint32_t length) {
  const bool fits = kind == Kind::kVector ? element.is_scalar() : element.kind == Kind::kVector;
  if (!fits || length < 2 || length > kMaxComponents) invalid("a malformed vector or matrix type");
  Type type = sequence_type(kind, element, length);
  type.bits = element.bits;
  // So that such vectors move in one wide access.
  if (kind == Kind::kVector && length != 3) type.natural_alignment = type.natural_size;
  return type;
}

Type array_type(Context& c, Instruction in) {
  const uint64_t length = c.constant(in[3]);
  if (length == 0) invalid("array type %{} has length 0", in[1]);
  return sequence_type(Kind::kArray, c.type(in[2]), saturate(length));
}

Type struct_type(Context& c, Instruction in) {
  const SpirvId id = in[1];
  Type type{.kind = Kind::kStruct, .length = in.size() - 2};
  auto* members = c.allocate<StructMember>(type.length);
  for (uint32_t i = 0; i < type.length; ++i) {
    const Type& member = c.type(in[2 + i]);
    nest(type, member);
    const uint32_t natural_offset = align_up(type.natural_size, member.natural_alignment);
    members[i] = {
        .type = &member,
        .first_scalar = type.scalars,
        .natural_offset = natural_offset,
        .offset = c.module.decoration(id, Decoration::Offset, i).value_or(0),
        .access = decorated_access(c.module, id, i),
    };
    if (member.without_arrays().kind == Kind::kMatrix) {
      members[i].matrix_stride = c.module.decoration(id, Decoration::MatrixStride, i).value_or(0);
      members[i].row_major = c.module.decoration(id, Decoration::RowMajor, i).has_value();
    }
    type.scalars = saturate(uint64_t{type.scalars} + member.scalars);
    type.natural_size = saturate(uint64_t{natural_offset} + member.natural_size);
  }
  type.natural_size = align_up(type.natural_size, type.natural_alignment);
  type.members = members;
  return type;
}

// See variable_pointers.cpp for what a pointer holds as a value.
Type pointer_type(spv::StorageClass storage) {
  return scalar_type(Kind::kPointer, storage == spv::StorageClass::Workgroup ? 32 : 64);
}

std::optional<Type> read_type(Context& c, Instruction in) {
  switch (in.op()) {
    case Op::OpTypeVoid:
    case Op::OpTypeFunction: return Type{};
    case Op::OpTypeBool: return scalar_type(Kind::kBool, 1);
    case Op::OpTypeInt: {
      Type type = scalar_type(Kind::kInt, in[2]);
      type.is_signed = in[3] != 0;
      return type;
    }
    case Op::OpTypeFloat: return scalar_type(Kind::kFloat, in[2]);
    case Op::OpTypeVector: return vector_or_matrix_type(Kind::kVector, c.type(in[2]), in[3]);
    case Op::OpTypeMatrix: return vector_or_matrix_type(Kind::kMatrix, c.type(in[2]), in[3]);
    case Op::OpTypeArray: return array_type(c, in);
    case Op::OpTypeRuntimeArray: return sequence_type(Kind::kArray, c.type(in[2]), 0);
    case Op::OpTypeStruct: return struct_type(c, in);
    case Op::OpTypePointer: return pointer_type(in.as<spv::StorageClass>(2));
    case Op::OpTypeForwardPointer:
      return pointer_type(c.module.definition(in[1], Op::OpTypePointer).as<spv::StorageClass>(2));
    case Op::OpTypeImage:
      return Type{.kind = Kind::kImage, .scalars = 1, .element = &c.type(in[2])};
    case Op::OpTypeSampler: return Type{.kind = Kind::kSampler, .scalars = 1};
    case Op::OpTypeSampledImage:
      return Type{.kind = Kind::kSampledImage, .scalars = 1, .element = &c.type(in[2])};
    default: return std::nullopt;
  }
}

}  // namespace

bool translate_type(Context& c, Instruction in) {
  std::optional<Type> type = read_type(c, in);
  if (!type) return false;
  type->id = in[1];
  type->array_stride = c.module.decoration(type->id, Decoration::ArrayStride).value_or(0);
  c.define_type(*type);
  return true;
}

}  // namespace lockstep::compiler::frontend
