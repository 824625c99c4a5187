// Samples, fetches, queries and storage images.
#include "compiler/gcn/select/subjects.h"
#include "support/bits.h"

namespace lockstep::compiler::gcn {
namespace {

using enum Opcode;
using namespace ir;

// The order in which the chip reads its address registers.
constexpr ImageOperand kAddressOrder[] = {kOffsetX, kBias,        kCompare, kDdxX,  kDdxY, kDdxZ,
                                          kDdyX,    kDdyY,        kDdyZ,    kX,     kY,    kZ,
                                          kLayer,   kSampleIndex, kLod,     kMinLod};

// In an opcode's field on gfx9, the low three bits say how the LOD is found, and the next two add a
// compare and offsets.
Opcode sampling_opcode(Op op, const ImageAccess& access, bool has_derivatives,
                       const hw::Model& model) {
  if (op == Op::kQueryLod) return image_get_lod;
  Opcode plain = image_sample_lz;
  if (access[kLod]) {
    plain = image_sample_l;
  } else if (access[kDdxX] || access[kBias] || has_derivatives) {
    plain = access[kDdxX] ? image_sample_d : access[kBias] ? image_sample_b : image_sample;
    if (access[kMinLod]) plain = plain + 1;
  }
  unsigned code = hw::info(plain).code + (access[kCompare] ? 8 : 0) + (access[kOffsetX] ? 16 : 0);
  if (op == Op::kGather) code += hw::info(image_gather4).code - hw::info(image_sample).code;
  const auto opcode = hw::find_opcode(hw::Encoding::kMimg, code);
  if (!opcode) unsupported("a gather with gradients");
  if (!model.has(*opcode)) unsupported("{} on {}", hw::info(*opcode).name, model.name);
  return *opcode;
}

// By the coordinates that the address has. A 1D image is described as 2D, and a cube has its faces
// as layers unless it is filtered.
hw::ImageType dim_of(const ImageAccess& access, bool filters) {
  using enum hw::ImageType;
  if (access.image.dim == Dim::k3D) return k3D;
  if (access.image.dim == Dim::kCube) return filters ? kCube : k2DArray;
  if (access[kSampleIndex]) return access[kLayer] ? k2DMsaaArray : k2DMsaa;
  return access[kLayer] ? k2DArray : k2D;
}

class Images : mir::SelectorPart {
 public:
  Images(Values& v, Memory& memory)
      : SelectorPart(v), v_(v), memory_(memory), model_(hw::model(v.context.target)) {}

  void select_image(Value at) {
    const Op op = shader.op(at);
    ImageAccess access = unpack_image(shader, at);
    const Image image = access.image;
    const bool is_buffer = image.dim == Dim::kBuffer;
    const bool filters = op == Op::kSample || op == Op::kGather || op == Op::kQueryLod;
    if (access[kLod] && (shader.constant(access[kLod]) == 0 || is_buffer || image.multisampled)) {
      access[kLod] = Value();
    }
    const bool has_derivatives = needs_helpers(shader[at]);
    if (!has_derivatives && !access[kDdxX]) access[kMinLod] = Value();

    Address address{{image_coordinates(access), Operand(), v_.get(access[kImage])}};
    if (address.slots[hw::kBase].bytes == kBufferDescriptorBytes && !is_buffer) {
      invalid("the shader and the pipeline layout disagree on whether a binding is a texel buffer");
    }
    if (is_buffer) {
      // A mutable descriptor is loaded as an image's.
      address.slots[hw::kBase] = address.slots[hw::kBase].slice(0, kBufferDescriptorBytes);
      address.slots[hw::kExtra] = Operand::constant(0);
      address.fields.flags = hw::kIdxen;
    } else {
      address.fields.dim = dim_of(access, filters);
      if (!filters) address.fields.flags = hw::kUnorm;
      if (!model_.has_image_dim && (image.arrayed || image.dim == Dim::kCube))
        address.fields.flags |= hw::kDa;
    }
    if (op == Op::kImageAtomic) {
      const unsigned words = shader[at].results;
      const ir::Values data(&access[kData0], access[kData0 + words] ? 2 * words : words);
      const Opcode swap = !is_buffer   ? image_atomic_swap
                          : words == 2 ? buffer_atomic_swap_x2
                                       : buffer_atomic_swap;
      if (!is_buffer) address.fields.select = low_bits(data.size());
      return memory_.emit_atomic(at, memory_.atomic_opcode(swap, image.atomic), address, data);
    }
    if ((image.access & kCoherent) != 0) address.fields.flags |= hw::kGlc;
    if (op == Op::kImageStore) {
      const Opcode opcode = is_buffer      ? buffer_store_format_xyzw
                            : access[kLod] ? image_store_mip
                                           : image_store;
      if (!is_buffer) address.fields.select = 0xf;
      address.slots[hw::kData] = v_.collect_vgprs({&access[kData0], 4});
      b.emit(static_cast<uint16_t>(opcode), {}, address.slots).set_fields(address.fields).writes =
          kDeviceMemory;
    } else if (filters) {
      address.slots[hw::kExtra] = v_.get(access[kSampler]);
      emit_texel_load(at, sampling_opcode(op, access, has_derivatives, model_), address);
    } else {
      emit_texel_load(at,
                      is_buffer      ? buffer_load_format_x
                      : access[kLod] ? image_load_mip
                                     : image_load,
                      address);
    }
  }

 private:
  Operand image_coordinates(const ir::ImageAccess& access) {
    std::array<Value, std::size(kAddressOrder)> values;
    size_t count = 0;
    for (const ImageOperand operand : kAddressOrder) {
      if (access[operand]) values[count++] = access[operand];
    }
    return v_.collect_vgprs({values.data(), count});
  }

  // Loads only the components that are used.
  void emit_texel_load(Value at, Opcode opcode, const Address& address) {
    const Instruction& instruction = shader[at];
    const auto image = instruction.as<Image>();
    unsigned components = used_result_mask(shader, use_counts, at);
    Fields fields = address.fields;
    if (instruction.op == Op::kGather) {
      components = 0xf;
      fields.select = 1U << image.component;
    } else if (image.dim == Dim::kBuffer) {
      components = low_bits(std::bit_width(components));
      opcode = opcode + (std::popcount(components) - 1);
    } else {
      fields.select = components;
    }
    const unsigned count = std::popcount(components);
    const Operand texel = b.temp(vgprs(count * 4));
    mir::Instruction& load = b.emit(static_cast<uint16_t>(opcode), {&texel, 1}, address.slots);
    load.set_fields(fields);
    if (!is_pure(instruction))
      ((image.access & kCoherent) != 0 ? load.writes : load.reads) = kDeviceMemory;
    std::array<Operand, 4> parts{texel};
    if (count > 1) b.split(texel, vgprs(4), {parts.data(), count});
    unsigned next = 0;
    for_each_bit(components, [&](unsigned n) { bind(result(at, n), parts[next++]); });
  }

  Values& v_;
  Memory& memory_;
  const hw::Model& model_;
};

}  // namespace

void select_image(Values& v, Memory& memory, Value at) {
  return Images(v, memory).select_image(at);
}

}  // namespace lockstep::compiler::gcn
