// Samples, fetches, queries and storage images.
#include <algorithm>
#include <cmath>

#include "compiler/adreno/select/subjects.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::adreno {
namespace {

using ir::Dim;
using ir::Op;

constexpr float kLodUnit = 1.0F / 256;

// Up to a cube array's coordinates, reference and gradients.
class Parts {
 public:
  void add(const Operand& part) { parts_[size_++] = part; }
  void pad_to(unsigned size, const Operand& filler) {
    while (size_ < size) add(filler);
  }
  unsigned size() const { return size_; }
  operator mir::Operands() const { return {parts_.data(), size_}; }

 private:
  std::array<Operand, 12> parts_;
  unsigned size_ = 0;
};

Type texel_type(ir::TexelType type) {
  return std::array{Type::kF32, Type::kS32, Type::kU32}[static_cast<unsigned>(type)];
}

// The chip has no 1D images to sample: they are 2D ones of one row.
unsigned axes_of(Dim dim) { return std::max(2U, ir::coordinate_count(dim)); }

Fields shape_fields(const ir::Image& image) {
  return {.three_d = axes_of(image.dim) == 3, .array = image.arrayed != 0};
}

Opcode sample_opcode(Op op, const ir::ImageAccess& access, bool has_level) {
  if (op == Op::kQueryLod) return Opcode::kGetlod;
  if (op == Op::kGather) {
    return static_cast<Opcode>(code(Opcode::kGather4r) + access.image.component);
  }
  if (op == Op::kFetch) {
    return access[ir::kSampleIndex] ? Opcode::kIsamm : has_level ? Opcode::kIsaml : Opcode::kIsam;
  }
  if (access[ir::kDdxX]) return Opcode::kSamgq;
  return has_level ? Opcode::kSaml : access[ir::kBias] ? Opcode::kSamb : Opcode::kSam;
}

class Images : mir::SelectorPart {
 public:
  Images(Emitter& e, Memory& memory) : SelectorPart(e), e_(e), memory_(memory) {}

  void select_image(Value at) {
    const ir::ImageAccess access = ir::unpack_image(shader, at);
    switch (shader.op(at)) {
      case Op::kImageSize: return select_image_size(at, access);
      case Op::kImageLevels: return bind(at, query(Opcode::kGetinfo, access, {}, 4).slice(8, 4));
      case Op::kImageSamples: return bind(at, query(Opcode::kGetinfo, access, {}, 8).slice(12, 4));
      case Op::kImageLoad:
      case Op::kImageStore:
      case Op::kImageAtomic: return select_storage_image(at, access);
      default: return select_sample(at, access);
    }
  }

 private:
  Operand coordinates(ir::Op op, const ir::ImageAccess& access) {
    const bool fetches = op == Op::kFetch;
    const unsigned given = ir::coordinate_count(access.image.dim);
    const unsigned axes = axes_of(access.image.dim);
    Parts parts;
    for (unsigned axis = 0; axis < given; ++axis) {
      const Operand coordinate = e_.plain(access[ir::kX + axis]);
      const Value offset = access[ir::kOffsetX + axis];
      parts.add(fetches && offset ? e_.alu(Opcode::kAddU, kFull, coordinate, e_.plain(offset))
                                  : coordinate);
    }
    parts.pad_to(axes, Operand::constant(fetches ? 0 : float_bits(0.5F)));
    if (access[ir::kCompare]) parts.add(e_.plain(access[ir::kCompare]));
    if (const Value layer = access[ir::kLayer]) {
      // The chip drops the fraction.
      Operand index = e_.plain(layer);
      if (!fetches && index.is_constant()) {
        index.bits = float_bits(std::nearbyint(bits_float(index.bits)));
      } else if (!fetches) {
        index = e_.alu(Opcode::kRndneF, kFull, e_.source(layer, As::kFloat));
      }
      parts.add(index);
    }
    if (access[ir::kSampleIndex]) parts.add(e_.plain(access[ir::kSampleIndex]));
    if (!access[ir::kDdxX]) return e_.collect(parts);

    parts.pad_to(4, Operand::undefined(4));
    for (const unsigned gradient : {ir::kDdxX, ir::kDdyX}) {
      const unsigned end = parts.size() + axes;
      for (unsigned axis = 0; axis < given; ++axis) parts.add(e_.plain(access[gradient + axis]));
      parts.pad_to(end, Operand::constant(0));
    }
    return e_.collect(parts);
  }

  void select_sample(Value at, const ir::ImageAccess& access) {
    if (access[ir::kMinLod]) unsupported("sampling with a minimum LOD");
    const Op op = shader.op(at);
    const Value level = access[ir::kLod];
    const bool has_level = level && !(op == Op::kFetch && shader.constant(level) == 0);
    Fields fields = shape_fields(access.image);
    fields.array = bool(access[ir::kLayer]);
    fields.type = op == Op::kQueryLod ? Type::kS32 : texel_type(access.image.type);
    fields.count = std::max(e_.used_results(at), 1U);
    fields.shadow = bool(access[ir::kCompare]);
    fields.texel_offset = access[ir::kOffsetX] && op != Op::kFetch;

    Parts second;
    if (fields.texel_offset) {
      for (unsigned axis = 0; axis < ir::coordinate_count(access.image.dim); ++axis) {
        second.add(e_.plain(access[ir::kOffsetX + axis]));
      }
      second.pad_to(axes_of(access.image.dim), Operand::constant(0));
    }
    if (has_level) second.add(e_.plain(level));
    if (access[ir::kBias]) second.add(e_.plain(access[ir::kBias]));

    const Descriptor image = memory_.descriptor(access[ir::kImage]);
    const Descriptor sampler =
        access[ir::kSampler] ? memory_.descriptor(access[ir::kSampler]) : Descriptor();
    const Operand first = coordinates(op, access);
    e_.bind_results(at,
                    memory_.texture(sample_opcode(op, access, has_level), image, sampler, first,
                                    second.size() != 0 ? e_.collect(second) : Operand(), fields));
    if (op != Op::kQueryLod) return;
    for_each_bit(e_.used_results(at), [&](unsigned n) {
      const Operand fixed_point = e_.convert(Type::kF32, Type::kS32, bound(ir::result(at, n)));
      bind(ir::result(at, n),
           e_.alu(Opcode::kMulF, kFull, fixed_point, Operand::constant(float_bits(kLodUnit))));
    });
  }

  void select_storage_image(Value at, const ir::ImageAccess& access) {
    if (access.image.multisampled != 0) unsupported("multisampled storage images");
    Parts place;
    for (const unsigned operand : {ir::kX, ir::kY, ir::kZ, ir::kLayer}) {
      if (access[operand]) place.add(e_.plain(access[operand]));
    }
    const Descriptor image = memory_.descriptor(access[ir::kImage]);
    const Operand where = e_.collect(place);
    Fields fields{.type = texel_type(access.image.type),
                  .dimensions = static_cast<uint8_t>(place.size()),
                  .base = image.base,
                  .bindless = true,
                  .nonuniform = image.nonuniform,
                  .typed = true};
    if (shader.op(at) == Op::kImageAtomic) {
      if (shader[at].results != 1) unsupported("64-bit image atomics");
      if (shader.bits(access[ir::kData0]) != 32) unsupported("atomics that are not 32 bits wide");
      return e_.bind_results(
          at, memory_.descriptor_atomic(access.image.atomic, image, where, access[ir::kData0],
                                        access[ir::kData1], fields));
    }
    // What never changes can come through the texture cache.
    if (access.image.access == ir::kReadOnly && access.image.dim == Dim::k2D && place.size() == 2 &&
        shader.op(at) == Op::kImageLoad) {
      const Fields fetch{.type = fields.type,
                         .count = static_cast<uint8_t>(std::max(e_.used_results(at), 1U))};
      return e_.bind_results(at, memory_.texture(Opcode::kIsam, image, {}, where, {}, fetch));
    }
    const Operand slot = e_.small_or_register(image.slot);
    if (shader.op(at) == Op::kImageLoad) {
      fields.count = std::bit_width(e_.used_results(at) | 1);
      const Operand result = b.temp(words(fields.count));
      mir::Instruction& load = e_.emit(Opcode::kLdibB, {result}, {where, Operand(), slot}, fields);
      load.reads = kCoverage;
      ((access.image.access & ir::kCoherent) != 0 ? load.writes : load.reads) |= kGlobalMemory;
      return e_.bind_results(at, result);
    }
    Parts data;
    for (unsigned n = 0; n < 4; ++n) {
      const Value channel = access[ir::kData0 + n];
      data.add(shader.op(channel) == Op::kUndef ? Operand::undefined(4) : e_.plain(channel));
    }
    fields.count = data.size();
    mir::Instruction& store = e_.emit(Opcode::kStibB, {}, {where, e_.collect(data), slot}, fields);
    store.writes = kGlobalMemory;
    store.reads = kCoverage;
  }

  Operand query(Opcode opcode, const ir::ImageAccess& access, const Operand& source,
                unsigned mask) {
    Fields fields = shape_fields(access.image);
    fields.count = mask;
    return memory_.texture(opcode, memory_.descriptor(access[ir::kImage]), {}, source, {}, fields);
  }

  void select_image_size(Value at, const ir::ImageAccess& access) {
    const ir::Image& image = access.image;
    const unsigned count = shader[at].results;
    const Value layers = ir::result(at, count - 1);
    if (image.storage != 0) {
      e_.bind_results(at, memory_.resource_size(memory_.descriptor(access[ir::kImage]), count));
      if (image.dim != Dim::kCube || image.arrayed == 0) return;
      const Operand scaled =
          e_.alu(Opcode::kMulU24, kFull, bound(layers), Operand::constant(kSixth));
      return bind(layers, e_.alu(Opcode::kShrB, kFull, scaled, Operand::constant(kSixthShift)));
    }
    if (image.dim == Dim::kBuffer) return bind(at, query(Opcode::kGetbuf, access, {}, 1));
    const Operand level =
        access[ir::kLod] ? e_.reg(access[ir::kLod]) : e_.in_register(Operand::constant(0));
    const unsigned mask = image.arrayed != 0 ? low_bits(count - 1) | 8 : low_bits(count);
    const Operand size = query(Opcode::kGetsize, access, level, mask);
    for (unsigned n = 0; n < count; ++n) bind(ir::result(at, n), size.slice(4 * n, 4));
    if (image.arrayed != 0) bind(layers, size.slice(12, 4));
  }

  Emitter& e_;
  Memory& memory_;
};

}  // namespace

void select_image(Emitter& e, Memory& memory, Value at) {
  return Images(e, memory).select_image(at);
}

}  // namespace lockstep::compiler::adreno
