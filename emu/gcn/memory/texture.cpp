// Image instructions. Without `dim`, how many coordinates the address has depends on the
// descriptor, so operands are laid out for a 2D image and for a 3D one, and the descriptor's type
// picks at run time.
#include "emu/gcn/memory/atomics.h"
#include "emu/gcn/memory/channels.h"
#include "isa/gcn/descriptors.h"
#include "isa/gcn/image_operands.h"
#include "support/error.h"

namespace lockstep::emu::gcn {
namespace {

using enum Opcode;
using lanes::ImageAccess;
using lanes::ImageOp;

// Hands out an address's registers in turn. With A16, most operands are halves.
class Address {
 public:
  Address(Wave& wave, const Instruction& instruction) : w(wave), in_(instruction) {}

  Value dword() {
    end_group();
    half_ += 2;
    return word(half_ / 2 - 1);
  }

  Value next() { return next(in_.has(kA16)); }

  Value next(bool is_half) {
    if (!is_half) return dword();
    const Value bits = w.field(word(half_ / 2), half_ % 2 * 16, 16);
    ++half_;
    return info(in_).has(kSampler) ? w.b.op(Op::kHalfToF, bits) : bits;
  }

  void end_group() { half_ = align_up(half_, 2u); }

 private:
  Value word(unsigned index) {
    const Operand reg = image_address(in_, index);
    return is_vgpr(reg) ? w.read(reg) : w.constant(0);
  }

  Wave& w;
  const Instruction& in_;
  unsigned half_ = 0;
};

ImageOp operation(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  if (row.name.find("_pck") != row.name.npos || instruction.opcode == image_gather4h ||
      instruction.opcode == image_msaa_load)
    not_emulated();
  if (instruction.opcode == image_get_resinfo) return ImageOp::kQuerySize;
  if (instruction.opcode == image_get_lod) return ImageOp::kQueryLod;
  if (row.has(kSampler)) return row.has(kGather) ? ImageOp::kGather : ImageOp::kSample;
  return row.has(kLoad) ? ImageOp::kFetch : row.has(kStore) ? ImageOp::kStore : ImageOp::kAtomic;
}

// The address operands, for an image with this many dimensions and coordinates.
ImageAccess lay_out(Wave& w, const Instruction& instruction, unsigned dimensions,
                    unsigned coordinates) {
  const OpcodeInfo& row = info(instruction);
  const ImageOperands has(row);
  const bool has_dim = w.model.has_image_dim;
  const bool half_gradients = has_dim ? has.half_gradients : instruction.has(kA16);
  Address address(w, instruction);
  ImageAccess access;
  if (has.offsets) {
    const Value packed = address.dword();
    for (unsigned axis = 0; axis < 3; ++axis)
      access.offsets[axis] = w.field(packed, 8 * axis, 6, true);
  }
  if (has.bias) access.bias = address.next();
  if (has.reference) access.reference = address.dword();
  for (std::array<Value, 3>* gradient : {&access.ddx, &access.ddy}) {
    address.end_group();
    for (unsigned axis = 0; has.gradients && axis < 3; ++axis) {
      (*gradient)[axis] = axis < dimensions ? address.next(half_gradients) : w.constant(0);
    }
  }
  address.end_group();
  for (unsigned axis = 0; axis < 3; ++axis)
    access.coordinates[axis] = axis < coordinates ? address.next() : w.constant(0);
  if (has.zero_lod) access.lod = w.constant(0);
  if (has.lod) access.lod = address.next();
  if (has.clamp) access.min_lod = address.next();
  if (has_dim ? instruction.dim >= ImageType::k2DMsaa : !row.has(kSampler) && !has.lod)
    access.sample = address.next();
  return access;
}

bool is_layered(const Instruction& instruction) {
  return instruction.model->has_image_dim ? has_layer(instruction.dim) : instruction.has(kDa);
}

ImageAccess address_operands(Wave& w, const Instruction& instruction, Value type) {
  lanes::Builder& b = w.b;
  const auto is = [&](ImageType wanted) {
    return b.compare(Compare::kEq, type, w.constant(static_cast<unsigned>(wanted)));
  };
  const bool layered = is_layered(instruction);
  const unsigned axes = w.model.has_image_dim ? axes_of(instruction.dim) : 2;
  ImageAccess access = lay_out(w, instruction, axes, axes + layered);
  // The chip truncates the layer, so compilers round it first.
  if (layered && info(instruction).has(kSampler))
    access.coordinates[axes] = b.op(Op::kFFloor, access.coordinates[axes]);
  if (w.model.has_image_dim) return access;
  if (!layered) {
    const ImageAccess solid = lay_out(w, instruction, 3, 3);
    const Mask is_solid = is(ImageType::k3D);
    const auto pick = [&](Value& flat, Value other) {
      if (flat != other) flat = b.select(is_solid, other, flat);
    };
    // A 2D image ignores the third coordinate, whatever it is.
    if (!ImageOperands(info(instruction)).gradients) access.coordinates[2] = solid.coordinates[2];
    for (unsigned axis = 0; axis < 3; ++axis) {
      pick(access.coordinates[axis], solid.coordinates[axis]);
      pick(access.ddx[axis], solid.ddx[axis]);
      pick(access.ddy[axis], solid.ddy[axis]);
    }
    pick(access.lod, solid.lod);
    pick(access.min_lod, solid.min_lod);
  }
  if (access.sample) {
    access.sample = b.select(b.either(is(ImageType::k2DMsaa), is(ImageType::k2DMsaaArray)),
                             access.sample, w.constant(0));
  }
  return access;
}

// The instruction, not the descriptor, says whether there is a layer.
lanes::Resource<lanes::Texels> image_resource(Wave& w, const Instruction& instruction) {
  const bool layered = is_layered(instruction);
  const Model* model = &w.model;
  const bool samples = info(instruction).has(kSampler);
  return {w.read(instruction.src[kBase], 8), [=](const lanes::Lookup& lookup) -> lanes::Texels {
            isa::ImageView view = decode_image(lookup.key.first<8>(), *model);
            if (view.dimension == isa::Dimension::k1D && !model->has_image_dim) {
              unsupported("1D image types are not emulated: describe the image as 2D");
            }
            if (view.dimension == isa::Dimension::kCube) {
              if (samples && !layered) invalid("a cube is sampled without a face");
              if (!samples) view.dimension = isa::Dimension::k2D;
            }
            view.arrayed = layered && view.dimension != isa::Dimension::k3D;
            return view;
          }};
}

lanes::Resource<isa::Sampler> sampler_resource(Wave& w, const Instruction& instruction) {
  const bool compares = ImageOperands(info(instruction)).reference;
  const bool unnormalized = instruction.has(kUnorm);
  return {w.read(instruction.src[kExtra], 4), [=, model = &w.model](const lanes::Lookup& lookup) {
            isa::Sampler sampler = decode_sampler(lookup.key.first<4>(), *model);
            sampler.compare_enabled = compares;
            sampler.unnormalized |= unnormalized;
            if (sampler.border == isa::Border::kCustom && sampler.reaches_border()) {
              lookup.memory.read(lookup.address_at(kBorderTableUniform) +
                                     sampler.border_index * sizeof(isa::BorderColor),
                                 sampler.border_color);
            }
            return sampler;
          }};
}

}  // namespace

void translate_image(Wave& w, const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  const ImageOp op = operation(instruction);
  const auto descriptor = [&](isa::DescriptorField field) {
    return w.field(w.read(instruction.src[kBase] + field.word), field.first, field.count);
  };
  w.b.test_conditions(descriptor(kImageType), w.exec());
  ImageAccess access = op == ImageOp::kQuerySize
                           ? ImageAccess{.lod = Address(w, instruction).next()}
                           : address_operands(w, instruction, descriptor(kImageType));
  access.op = op;
  access.image = image_resource(w, instruction);
  access.cube_by_face = row.has(kSampler);
  access.coherent = row.has(kLoad) && instruction.has(kGlc);
  if (row.has(kSampler)) access.sampler = sampler_resource(w, instruction);
  const unsigned dmask = std::max<unsigned>(instruction.select, 1);
  if (row.has(kGather)) access.gather_component = std::countr_zero(dmask);
  const ChannelLayout layout{row.has(kLoad) ? instruction.dst : instruction.src[kData],
                             instruction.has(kD16), false,
                             descriptor(descriptor_layout(w.model).image_format)};
  if (op == ImageOp::kStore) {
    // Channels outside the mask are stored as zero.
    access.data.fill(w.constant(0));
    unsigned index = 0;
    for_each_bit(
        dmask, [&](unsigned channel) { access.data[channel] = read_channel(w, layout, index++); });
  }
  if (op == ImageOp::kAtomic) access.atomic = atomic_operands(w, instruction);

  const std::array<Value, 4> results = w.b.image(access, w.exec());
  if (op == ImageOp::kAtomic) return write_old_value(w, instruction, {results[0], results[1]});
  if (op == ImageOp::kStore) return;
  std::vector<Value> channels;
  for_each_bit(row.has(kGather) ? 0xf : dmask,
               [&](unsigned channel) { channels.push_back(results[channel]); });
  write_channels(w, layout, channels);
  // Every page is resident.
  if (instruction.has(kTfe))
    w.write(instruction.dst + (dst_dwords(instruction) - 1), w.constant(0));
}

}  // namespace lockstep::emu::gcn
