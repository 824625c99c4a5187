// Building and taking apart vectors, matrices, arrays and structures; matrix products.
#include <algorithm>

#include "compiler/frontend/context.h"

namespace lockstep::compiler::frontend {
namespace {

constexpr uint32_t kUndefinedComponent = 0xffffffff;

struct Part {
  const Type* type;
  uint64_t first_scalar = 0;
};

Part find_part(const Type& whole, std::span<const uint32_t> indices) {
  Part part{&whole};
  for (const uint32_t index : indices) {
    if (part.type->is_sequence() && index < part.type->length) {
      part.type = part.type->element;
      part.first_scalar += uint64_t{index} * part.type->scalars;
    } else {
      const StructMember& member = part.type->member(index);
      part = {member.type, part.first_scalar + member.first_scalar};
    }
  }
  return part;
}

void define_undefined(Context& c, Instruction in) {
  const Type& type = c.type(in[1]);
  if (type.without_arrays().is_opaque()) {
    const DescriptorRef any{.index = c.b.u32(0)};
    return c.define(in, Handle{any, any});
  }
  // No instruction can take a runtime array as its operand.
  if (type.scalars == Type::kHuge) return;
  c.define(in, c.generate_for(type, [&](const Type& scalar) { return c.b.undef(scalar.bits); }));
}

Data construct(Context& c, Instruction in) {
  const NewData result = c.new_data(c.type(in[1]).scalars);
  uint32_t next = 0;
  for (const SpirvId id : in.from(3)) {
    for (const Value value : c.data(id)) result[next++] = value;
  }
  return result.slice(0, next);
}

void extract(Context& c, Instruction in) {
  const Type& whole = c.type_of(in[3]);
  const Part part = find_part(whole, in.from(4));
  if (!c.is_handle(in[3])) {
    return c.define(in, c.data(in[3]).slice(part.first_scalar, part.type->scalars));
  }
  // From an array of descriptors that was loaded whole.
  Handle handle = c.handle(in[3]);
  const uint32_t size = std::max(part.type->scalars, 1U);
  const Value row = c.b.alu_imm(IrOp::kIMul, handle.image.index, whole.scalars / size);
  handle.image.index = c.b.alu(IrOp::kIAdd, row, c.b.u32(part.first_scalar / size));
  handle.sampler = handle.image;
  c.define(in, handle);
}

Data insert(Context& c, Instruction in) {
  const Data object = c.data(in[3]);
  const Data whole = c.data(in[4]);
  const Part part = find_part(c.type_of(in[4]), in.from(5));
  const NewData result = c.new_data(whole.size());
  std::ranges::copy(whole, result.begin());
  std::ranges::copy(object, result.slice(part.first_scalar, object.size()).begin());
  return result;
}

void shuffle(Context& c, Instruction in) {
  const Data first = c.data(in[3]);
  const Data second = c.data(in[4]);
  c.define_each(in, [&](uint32_t i) {
    const uint32_t pick = in[5 + i];
    if (pick == kUndefinedComponent) return c.b.undef(c.b.bits(first[0]));
    return pick < first.size() ? first[pick] : second[pick - first.size()];
  });
}

Value extract_dynamic(Context& c, Data vector, Value index) {
  Value result = vector[0];
  for (uint32_t i = 1; i < vector.size(); ++i) {
    result = c.b.select(c.b.alu_imm(IrOp::kIEq, index, i), vector[i], result);
  }
  return result;
}

Matrix matrix(Context& c, SpirvId id) {
  const Type& type = c.type_of(id);
  if (type.kind == Type::Kind::kVector) return {c.data(id), type.length};
  if (type.kind != Type::Kind::kMatrix) invalid("%{} is neither a vector nor a matrix", id);
  return {c.data(id), type.element->length};
}

Matrix row(Context& c, SpirvId id) { return {matrix(c, id).values, 1}; }

// Sums from the last term, which for a point's w of 1 is then no product at all.
Matrix product(Context& c, const Matrix& left, const Matrix& right) {
  if (left.columns() != right.rows) invalid("the factors of a product do not fit each other");
  const auto element = [&](uint32_t i) {
    const uint32_t row = i % left.rows;
    const uint32_t column = i / left.rows;
    uint32_t k = left.columns() - 1;
    Value sum = c.b.alu(IrOp::kFMul, left.at(row, k), right.at(k, column));
    while (k-- > 0) sum = multiply_add(c.b, left.at(row, k), right.at(k, column), sum);
    return sum;
  };
  return {c.generate(left.rows * right.columns(), element), left.rows};
}

// If the matrix is itself a product, the vector goes through each factor in turn.
Matrix transform(Context& c, const Matrix& m, const Matrix& vector, bool from_left) {
  for (const MatrixProduct& known : c.products) {
    if (known.result != m.values.begin() || c.b.precise) continue;
    const Matrix partial = transform(c, from_left ? known.left : known.right, vector, from_left);
    return transform(c, from_left ? known.right : known.left, partial, from_left);
  }
  return from_left ? product(c, vector, m) : product(c, m, vector);
}

Matrix multiply_matrices(Context& c, const Matrix& left, const Matrix& right) {
  constexpr size_t kMaxRemembered = 4;
  const Matrix result = product(c, left, right);
  if (c.options.regroups_products && !c.b.precise) {
    if (c.products.size() == kMaxRemembered) c.products.erase(c.products.begin());
    c.products.push_back({result.values.begin(), left, right});
  }
  return result;
}

bool translate_matrix(Context& c, Instruction in) {
  const auto define = [&](const Matrix& result) {
    c.define(in, result.values);
    return true;
  };
  switch (in.op()) {
    case Op::OpMatrixTimesVector:
      return define(transform(c, matrix(c, in[3]), matrix(c, in[4]), false));
    case Op::OpVectorTimesMatrix:
      return define(transform(c, matrix(c, in[4]), row(c, in[3]), true));
    case Op::OpMatrixTimesMatrix:
      return define(multiply_matrices(c, matrix(c, in[3]), matrix(c, in[4])));
    case Op::OpOuterProduct: return define(product(c, matrix(c, in[3]), row(c, in[4])));
    case Op::OpTranspose: {
      const Matrix m = matrix(c, in[3]);
      c.define_each(in, [&](uint32_t i) { return m.at(i / m.columns(), i % m.columns()); });
      return true;
    }
    default: return false;
  }
}

}  // namespace

bool translate_composite(Context& c, Instruction in) {
  ir::Builder& b = c.b;
  switch (in.op()) {
    case Op::OpUndef: define_undefined(c, in); return true;
    case Op::OpCopyObject:
    case Op::OpCopyLogical: c.define_as(in, in[3]); return true;
    case Op::OpCompositeConstruct:
    case Op::OpConstantComposite:
    case Op::OpSpecConstantComposite: c.define(in, construct(c, in)); return true;
    case Op::OpCompositeExtract: extract(c, in); return true;
    case Op::OpCompositeInsert: c.define(in, insert(c, in)); return true;
    case Op::OpVectorShuffle: shuffle(c, in); return true;
    case Op::OpVectorExtractDynamic:
      c.define(in, extract_dynamic(c, c.data(in[3]), c.scalar(in[4])));
      return true;
    case Op::OpVectorInsertDynamic:
      c.define_each(in, [&](uint32_t i) {
        const Value chosen = b.alu_imm(IrOp::kIEq, c.scalar(in[5]), i);
        return b.select(chosen, c.scalar(in[4]), c.data(in[3])[i]);
      });
      return true;
    case Op::OpSelect: {
      const Data condition = c.data(in[3]);
      const Data if_true = c.data(in[4]);
      const Data if_false = c.data(in[5]);
      c.define_each(in, [&](uint32_t i) {
        return b.select(condition[condition.size() == 1 ? 0 : i], if_true[i], if_false[i]);
      });
      return true;
    }
    default: return translate_matrix(c, in);
  }
}

}  // namespace lockstep::compiler::frontend
