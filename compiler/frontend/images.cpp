// Sampling, fetching, image loads and stores, and queries.
#include "compiler/frontend/context.h"

namespace lockstep::compiler::frontend {
namespace {

using ir::Dim;
using Operand = spv::ImageOperandsShift;

constexpr uint32_t kTexelComponents = 4;

// Gathers the operands of one image instruction.
class ImageCall {
 public:
  ImageCall(Context& context, const Type& type, const Handle& handle);
  ImageCall(Context& context, SpirvId id)
      : ImageCall(context, context.type_of(id), context.handle(id)) {}

  Value sample(Instruction in);
  Data gather(Instruction in);
  Value query_lod(Instruction in);
  Value query(IrOp op, unsigned results, Value lod = {});
  Value read(Instruction in);
  void write(Instruction in);
  Value atomic(Instruction texel, ir::AtomicOp op, ir::Values data);

  // The first `count` results, as wide as the shader wants them.
  Data texel(Value first, const Type& type) {
    if (type.scalars > kTexelComponents || type.bits < 8) invalid("a malformed texel type");
    return c.generate(type.scalars, [&](uint32_t i) {
      if (type.bits != 64 || i > 1) return resize(ir::result(first, i), type.bits);
      // A texel of 64 bits has one channel, which the chip takes as two.
      return i == 0 ? b.alu(IrOp::kPack, first, ir::result(first, 1)) : b.constant(64, 0);
    });
  }

 private:
  Value real(Value value) { return b.convert(IrOp::kF2F, 32, value); }
  Value integer(Value value) { return b.convert(IrOp::kSext, 32, value); }
  Value resize(Value value, unsigned bits);
  uint32_t dimensions() const { return ir::coordinate_count(access_.image.dim); }
  void use_sampler();
  void set_float_coordinates(Data coordinates, bool has_layer);
  void set_integer_coordinates(Data coordinates);
  void set_offset(Data offset);
  void read_operands(Instruction in, uint32_t word, bool integer_lod);

  Context& c;
  ir::Builder& b;
  Handle handle_;
  ir::ImageAccess access_;
  bool is_attachment_ = false;
  Data gather_offsets_;
};

ImageCall::ImageCall(Context& context, const Type& type, const Handle& handle)
    : c(context), b(context.b), handle_(handle) {
  const Type& image_type = type.kind == Type::Kind::kSampledImage ? *type.element : type;
  const Instruction declared = c.module.definition(image_type.id, Op::OpTypeImage);
  ir::Image& image = access_.image;
  switch (declared.as<spv::Dim>(3)) {
    case spv::Dim::Dim1D: image.dim = Dim::k1D; break;
    case spv::Dim::SubpassData: is_attachment_ = true; [[fallthrough]];
    case spv::Dim::Dim2D: image.dim = Dim::k2D; break;
    case spv::Dim::Dim3D: image.dim = Dim::k3D; break;
    case spv::Dim::Cube: image.dim = Dim::kCube; break;
    case spv::Dim::Buffer: image.dim = Dim::kBuffer; break;
    default: refuse("images of dimensionality {}", declared[3]);
  }
  const Type& texel = *image_type.element;
  image.type = texel.kind == Type::Kind::kFloat ? ir::TexelType::kFloat
               : texel.is_signed                ? ir::TexelType::kSint
                                                : ir::TexelType::kUint;
  image.arrayed = declared[5] != 0;
  image.multisampled = declared[6] != 0;
  image.storage = declared[7] == 2 && !is_attachment_;
  image.format = static_cast<uint8_t>(declared[8]);
  image.access = image.storage ? handle.access : 0;
  access_[ir::kImage] = c.descriptor(handle.image, ir::DescriptorUse::kImage);
}

Value ImageCall::resize(Value value, unsigned bits) {
  switch (access_.image.type) {
    case ir::TexelType::kFloat: return b.convert(IrOp::kF2F, bits, value);
    case ir::TexelType::kSint: return b.convert(IrOp::kSext, bits, value);
    default: return b.convert(IrOp::kZext, bits, value);
  }
}

void ImageCall::use_sampler() {
  access_[ir::kSampler] = c.descriptor(handle_.sampler, ir::DescriptorUse::kSampler);
}

void ImageCall::set_float_coordinates(Data coordinates, bool has_layer) {
  for (uint32_t i = 0; i < dimensions(); ++i) access_[ir::kX + i] = real(coordinates[i]);
  if (has_layer) access_[ir::kLayer] = real(coordinates[dimensions()]);
}

void ImageCall::set_integer_coordinates(Data coordinates) {
  if (access_.image.dim == Dim::kCube) {
    access_.image.dim = Dim::k2D;
    access_.image.arrayed = 1;
  }
  for (uint32_t i = 0; i < dimensions(); ++i) access_[ir::kX + i] = integer(coordinates[i]);
  if (access_.image.arrayed) access_[ir::kLayer] = integer(coordinates[dimensions()]);
  if (!is_attachment_) return;
  for (const unsigned axis : {0, 1}) {
    const Value position = b.system(axis == 0 ? ir::System::kFragCoordX : ir::System::kFragCoordY);
    access_[ir::kX + axis] =
        b.alu(IrOp::kIAdd, b.convert(IrOp::kF2I, 32, position), access_[ir::kX + axis]);
  }
  access_.image.arrayed = 1;
  access_[ir::kLayer] = b.system(ir::System::kViewIndex);
}

void ImageCall::set_offset(Data offset) {
  for (uint32_t i = 0; i < dimensions(); ++i) access_[ir::kOffsetX + i] = integer(offset[i]);
}

void ImageCall::read_operands(Instruction in, uint32_t word, bool integer_lod) {
  if (word >= in.size()) return;
  const uint32_t mask = in[word++];
  const auto has = [&](Operand operand) { return (mask >> uint32_t(operand) & 1) != 0; };
  const auto next = [&] { return c.data(in[word++]); };
  if (has(Operand::Bias)) access_[ir::kBias] = real(next()[0]);
  if (has(Operand::Lod)) access_[ir::kLod] = integer_lod ? integer(next()[0]) : real(next()[0]);
  if (has(Operand::Grad)) {
    for (const unsigned first : {ir::kDdxX, ir::kDdyX}) {
      const Data gradient = next();
      for (uint32_t i = 0; i < dimensions(); ++i) access_[first + i] = real(gradient[i]);
    }
  }
  if (has(Operand::ConstOffset)) set_offset(next());
  if (has(Operand::Offset)) set_offset(next());
  if (has(Operand::ConstOffsets)) gather_offsets_ = next();
  if (has(Operand::Sample)) access_[ir::kSampleIndex] = integer(next()[0]);
  if (has(Operand::MinLod)) access_[ir::kMinLod] = real(next()[0]);
  if (has(Operand::MakeTexelAvailable) || has(Operand::MakeTexelVisible) ||
      has(Operand::VolatileTexel)) {
    access_.image.access = ir::kCoherent;
  }
  if (has(Operand::SignExtend)) access_.image.type = ir::TexelType::kSint;
  if (has(Operand::ZeroExtend)) access_.image.type = ir::TexelType::kUint;
}

Value ImageCall::sample(Instruction in) {
  // The eight opcodes count in binary: explicit LOD, depth reference, projective.
  const uint32_t variant = uint32_t(in.op()) - uint32_t(Op::OpImageSampleImplicitLod);
  const bool compares = (variant & 2) != 0;
  const bool projects = (variant & 4) != 0;
  const Data coordinates = c.data(in[4]);
  use_sampler();
  set_float_coordinates(coordinates, access_.image.arrayed);
  if (compares) access_[ir::kCompare] = real(c.scalar(in[5]));
  if (projects) {
    const Value scale = b.alu(IrOp::kFRcp, real(coordinates[dimensions()]));
    for (const unsigned operand : {ir::kX, ir::kY, ir::kZ, ir::kCompare}) {
      if (access_[operand]) access_[operand] = b.alu(IrOp::kFMul, access_[operand], scale);
    }
  }
  read_operands(in, compares ? 6 : 5, false);
  if (c.info.stage != isa::Stage::kFragment && !access_[ir::kLod] && !access_[ir::kDdxX]) {
    invalid("sampling with an implicit LOD outside a fragment shader");
  }
  if (compares && c.type(in[1]).scalars != 1) invalid("a depth comparison gives one scalar");
  return b.image(IrOp::kSample, access_, compares ? 1 : kTexelComponents);
}

Data ImageCall::gather(Instruction in) {
  use_sampler();
  set_float_coordinates(c.data(in[4]), access_.image.arrayed);
  if (in.op() == Op::OpImageDrefGather) {
    access_[ir::kCompare] = real(c.scalar(in[5]));
  } else {
    access_.image.component = c.constant(in[5]) % kTexelComponents;
  }
  read_operands(in, 6, false);
  const Type& type = c.type(in[1]);
  if (gather_offsets_.size() == 0)
    return texel(b.image(IrOp::kGather, access_, kTexelComponents), type);
  // Each offset picks the footprint's corner (i0, j0), which is a gather's last result.
  return c.generate(kTexelComponents, [&](uint32_t i) {
    set_offset(gather_offsets_.slice(2 * i, 2));
    return texel(b.image(IrOp::kGather, access_, kTexelComponents), type)[3];
  });
}

Value ImageCall::query_lod(Instruction in) {
  use_sampler();
  set_float_coordinates(c.data(in[4]), false);
  return b.image(IrOp::kQueryLod, access_, 2);
}

Value ImageCall::query(IrOp op, unsigned results, Value lod) {
  if (results == 0 || results > kTexelComponents) invalid("a malformed image query");
  if (lod) access_[ir::kLod] = integer(lod);
  return b.image(op, access_, results);
}

Value ImageCall::read(Instruction in) {
  set_integer_coordinates(c.data(in[4]));
  read_operands(in, 5, true);
  // No filter is involved, so an offset is just part of the coordinates.
  for (uint32_t i = 0; i < dimensions(); ++i) {
    if (const Value offset = std::exchange(access_[ir::kOffsetX + i], Value())) {
      access_[ir::kX + i] = b.alu(IrOp::kIAdd, access_[ir::kX + i], offset);
    }
  }
  return b.image(access_.image.storage ? IrOp::kImageLoad : IrOp::kFetch, access_,
                 kTexelComponents);
}

void ImageCall::write(Instruction in) {
  set_integer_coordinates(c.data(in[2]));
  read_operands(in, 4, true);
  const Data data = c.data(in[3]);
  for (uint32_t i = 0; i < kTexelComponents; ++i) {
    access_[ir::kData0 + i] = i < data.size() ? resize(data[i], 32) : b.undef(32);
  }
  if (b.bits(data[0]) == 64) access_[ir::kData1] = b.convert(IrOp::kHigh, 32, data[0]);
  b.image(IrOp::kImageStore, access_, 0);
}

Value ImageCall::atomic(Instruction texel, ir::AtomicOp op, ir::Values data) {
  set_integer_coordinates(c.data(texel[4]));
  if (access_.image.multisampled) access_[ir::kSampleIndex] = integer(c.scalar(texel[5]));
  const bool is_wide = b.bits(data[0]) == 64;
  unsigned next = ir::kData0;
  for (const Value value : data) {
    access_[next++] = is_wide ? b.convert(IrOp::kZext, 32, value) : value;
    if (is_wide) access_[next++] = b.convert(IrOp::kHigh, 32, value);
  }
  access_.image.atomic = op;
  const Value old = b.image(IrOp::kImageAtomic, access_, is_wide ? 2 : 1);
  return is_wide ? b.alu(IrOp::kPack, old, ir::result(old, 1)) : old;
}

void define_query(Context& c, Instruction in, IrOp op, Value lod = {}) {
  const Type& type = c.type(in[1]);
  const unsigned bits = c.number_bits(in);
  const Value first = ImageCall(c, in[3]).query(op, type.scalars, lod);
  c.define_each(in,
                [&](uint32_t i) { return c.b.convert(IrOp::kZext, bits, ir::result(first, i)); });
}

// The instruction that a sparse one is a form of.
std::optional<Op> without_residency(Op op) {
  if (op == Op::OpImageSparseRead) return Op::OpImageRead;
  if (op < Op::OpImageSparseSampleImplicitLod || op > Op::OpImageSparseDrefGather)
    return std::nullopt;
  const uint32_t distance = uint32_t(op) - uint32_t(Op::OpImageSparseSampleImplicitLod);
  return static_cast<Op>(uint32_t(Op::OpImageSampleImplicitLod) + distance);
}

// No image is sparse, so every texel is resident and the residency code says nothing.
void translate_sparse(Context& c, Instruction in, Op plain_op) {
  const std::span<const uint32_t> all = in.from(0);
  std::vector<uint32_t> words(all.begin(), all.end());
  const SpirvId texel_type = c.type(in[1]).member(1).type->id;
  words[0] = in.size() << spv::WordCountShift | uint32_t(plain_op);
  words[1] = texel_type;
  translate_image(c, Instruction(words.data()));
  c.define(in, c.join(c.single(c.b.u32(0)), c.data(in[2])));
}

}  // namespace

Value image_atomic(Context& c, const Pointer& texel, ir::AtomicOp op, ir::Values data) {
  const Instruction in = c.module.definition(texel.object, Op::OpImageTexelPointer);
  const Pointer image = c.pointer(in[3]);
  if (image.space != Pointer::Space::kOpaque) invalid("%{} does not point to an image", in[3]);
  return ImageCall(c, *image.type, {image.descriptor}).atomic(in, op, data);
}

bool translate_image(Context& c, Instruction in) {
  const Op op = in.op();
  if (op >= Op::OpImageSampleImplicitLod && op <= Op::OpImageSampleProjDrefExplicitLod) {
    ImageCall call(c, in[3]);
    c.define(in, call.texel(call.sample(in), c.type(in[1])));
    return true;
  }
  if (const std::optional<Op> plain_op = without_residency(op)) {
    translate_sparse(c, in, *plain_op);
    return true;
  }
  switch (op) {
    case Op::OpImageSparseTexelsResident: c.define(in, c.b.boolean(true)); return true;
    case Op::OpSampledImage:
      c.define(in, Handle{c.handle(in[3]).image, c.handle(in[4]).sampler});
      return true;
    case Op::OpImage: c.define(in, c.handle(in[3])); return true;
    case Op::OpImageGather:
    case Op::OpImageDrefGather: c.define(in, ImageCall(c, in[3]).gather(in)); return true;
    case Op::OpImageFetch:
    case Op::OpImageRead: {
      ImageCall call(c, in[3]);
      c.define(in, call.texel(call.read(in), c.type(in[1])));
      return true;
    }
    case Op::OpImageWrite: ImageCall(c, in[1]).write(in); return true;
    case Op::OpImageQueryLod: {
      const Value first = ImageCall(c, in[3]).query_lod(in);
      c.define(in, c.generate(2, [&](uint32_t i) { return ir::result(first, i); }));
      return true;
    }
    case Op::OpImageQuerySizeLod:
      define_query(c, in, IrOp::kImageSize, c.scalar(in[4]));
      return true;
    case Op::OpImageQuerySize: define_query(c, in, IrOp::kImageSize); return true;
    case Op::OpImageQueryLevels: define_query(c, in, IrOp::kImageLevels); return true;
    case Op::OpImageQuerySamples: define_query(c, in, IrOp::kImageSamples); return true;
    default: return false;
  }
}

}  // namespace lockstep::compiler::frontend
