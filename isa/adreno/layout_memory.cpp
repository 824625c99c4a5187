// The bits of categories 5 and 6.
#include <algorithm>

#include "isa/adreno/layout.h"

namespace lockstep::isa::adreno {
namespace {

using Kind = Operand::Kind;

struct DescriptorMode {
  bool operator==(const DescriptorMode&) const = default;

  bool in_register;
  bool bindless;
  bool uses_a1;
  bool nonuniform;
};

// In the order of category 5's three mode bits.
constexpr std::array<DescriptorMode, 8> kDescriptorModes{{
    {true, false, false, false},
    {true, true, true, false},
    {true, true, false, true},
    {true, true, true, true},
    {true, false, false, true},
    {true, true, false, false},
    {false, true, false, false},
    {false, true, true, false},
}};

void texture_descriptors(Word& word, Instruction& in, TextureShape shape) {
  Operand& indices = in.src[kDescriptor];
  DescriptorMode mode{is_register(indices), in.bindless, in.uses_a1, in.nonuniform};
  if (word.pass(mode.in_register || mode.bindless, 51) == 0) {
    if (shape.sampler) word.field(in.sampler, 21, 4);
    if (shape.texture) word.field(in.texture, 25, 7);
    return;
  }
  const auto index = std::ranges::find(kDescriptorModes, mode) - kDescriptorModes.begin();
  mode = kDescriptorModes[word.pass(index, 29, 3)];
  in.bindless = mode.bindless;
  in.uses_a1 = mode.uses_a1;
  in.nonuniform = mode.nonuniform;
  if (mode.bindless) in.base = word.pass(in.base & 1, 47) | word.pass(in.base >> 1, 19, 2) << 1;
  if (mode.in_register) return layout_register(word, indices, 21, !mode.bindless);
  if (mode.uses_a1 && in.sampler_in_a1) return word.field(in.texture, 21, 8);
  if (shape.sampler) word.field(in.sampler, 21, mode.uses_a1 ? 8 : 4);
  if (shape.texture && !mode.uses_a1) word.field(in.texture, 25, 4);
}

void texture_operands(Word& word, Instruction& in, TextureShape shape) {
  word.field(in.type, 44, 3);
  word.field(in.write_mask, 40, 4);
  layout_register(word, in.dst, 32, is_half(in.type));
  const bool second = shape.sources > 1 || in.texel_offset || in.clamp;
  if (shape.sources == 0 && !second) return;
  const bool half = word.pass(!in.src[shape.sources == 0 ? kData : kAddress].half, 0) == 0;
  if (shape.sources > 0) layout_register(word, in.src[kAddress], 1, half);
  if (second) {
    layout_register(word, in.src[kData], 9, half);
  } else if (in.has_offset) {
    word.field(in.offset, 9, 8);
  }
}

void register_or_immediate(Word& word, Operand& operand, unsigned first, bool is_immediate) {
  if (!is_immediate) return layout_register(word, operand, first);
  word.field(operand.value, first, 8);
  operand.kind = Kind::kImmediate;
}

void flagged_source(Word& word, Operand& operand, unsigned first, unsigned flag) {
  const bool is_immediate = word.pass(operand.kind == Kind::kImmediate, flag) != 0;
  register_or_immediate(word, operand, first, is_immediate);
}

void store_offset(Word& word, int32_t& offset) {
  int32_t high = offset >> 8;
  word.signed_field(high, 9, 5);
  offset = high * 256 + static_cast<int32_t>(word.pass(offset & 0xff, 32, 8));
}

void scaled_index(Word& word, Instruction& in, unsigned first, unsigned byte_offset) {
  layout_register(word, in.src[kIndex], first);
  if (in.byte_index) return word.field(in.offset, byte_offset, 8);
  word.field(in.offset, 9, 2);
  word.field(in.index_shift, 12, 2);
}

void constant_destination(Word& word, Instruction& in) {
  word.field(in.constant_offset, 32, 8);
  word.field(in.uses_a1, 40);
}

void load_global(Word& word, Instruction& in) {
  const bool indexed = in.opcode == Opcode::kLdgA;
  const bool constants = in.opcode == Opcode::kLdgK;
  word.opcode(0, 1, 1);
  word.opcode(22, 1, indexed);
  word.opcode(52, 2, constants);
  layout_register(word, in.src[kAddress], 14);
  if (indexed) {
    scaled_index(word, in, 1, 41);
  } else {
    word.signed_field(in.offset, 1, 13);
  }
  if (constants) {
    word.field(in.count, 23, 4);
    return constant_destination(word, in);
  }
  word.opcode(23, 1, 1);
  word.field(in.count, 24, 3);
  layout_register(word, in.dst, 32, is_half(in.type));
}

void store(Word& word, Instruction& in) {
  const bool indexed = in.opcode == Opcode::kStgA;
  word.opcode(52, 2, indexed);
  word.opcode(23, 1, 1);
  word.pass(1, 40);
  layout_register(word, in.src[kData], 1, is_half(in.type));
  layout_register(word, in.src[kAddress], 41);
  word.field(in.count, 24, format(in.opcode) == Format::kStore ? 8 : 3);
  if (indexed) return scaled_index(word, in, 32, 14);
  store_offset(word, in.offset);
}

void load(Word& word, Instruction& in) {
  const bool varying = in.opcode == Opcode::kLdlv;
  word.opcode(0, 1, !varying);
  word.opcode(23, 1, 1);
  word.opcode(53, 1, 0);
  word.field(in.count, 24, 8);
  layout_register(word, in.dst, 32, is_half(in.type));
  if (varying) {
    word.opcode(14, 9, 0x100);
    return word.field(in.offset, 1, 13);
  }
  word.signed_field(in.offset, 1, 13);
  layout_register(word, in.src[kAddress], 14);
}

void element_shape(Word& word, Instruction& in) {
  word.less_one(in.dimensions, 9, 2);
  word.field(in.typed, 11);
  word.less_one(in.count, 12, 2);
}

void atomic(Word& word, Instruction& in) {
  word.opcode(0, 9, 1);
  word.opcode(52, 2, format(in.opcode) == Format::kGlobalAtomic);
  element_shape(word, in);
  flagged_source(word, in.src[kAddress], 14, 22);
  flagged_source(word, in.src[kData], 24, 23);
  layout_register(word, in.dst, 32);
}

void shuffle(Word& word, Instruction& in) {
  word.opcode(9, 14, 0);
  word.opcode(52, 2, 2);
  word.field(in.shuffle, 45, 3);
  const auto mode = static_cast<int>(in.shuffle);
  if (mode == 0 || mode == 4 || mode == 5) invalid("no shuffle mode {}", mode);
  layout_register(word, in.src[kData], 1, is_half(in.type));
  flagged_source(word, in.src[kAddress], 24, 23);
  layout_register(word, in.dst, 32, is_half(in.type));
}

void by_address(Word& word, Instruction& in) {
  word.opcode(54, 5, info(in.opcode).code);
  word.field(in.type, 49, 3);
  switch (format(in.opcode)) {
    case Format::kLoadGlobal:
    case Format::kLoadGlobalIndexed:
    case Format::kLoadGlobalConstants: return load_global(word, in);
    case Format::kStoreGlobal:
    case Format::kStoreGlobalIndexed:
    case Format::kStore: return store(word, in);
    case Format::kLoad:
    case Format::kLoadVarying: return load(word, in);
    case Format::kStoreConstants:
      word.opcode(14, 10, 0x200);
      layout_register(word, in.src[kData], 1, is_half(in.type));
      word.field(in.count, 24, 3);
      return constant_destination(word, in);
    case Format::kCopyConstants:
      word.opcode(22, 2, 3);
      word.opcode(52, 2, 0);
      word.field(in.offset, 1, 8);
      word.field(in.count, 24, 8);
      in.constant_offset = word.pass(in.constant_offset & 0xff, 32, 8) |
                           word.pass(in.constant_offset >> 8, 9, 5) << 8;
      return;
    case Format::kLegacyInfo:
      word.opcode(14, 10, 0);
      word.less_one(in.dimensions, 9, 2);
      flagged_source(word, in.src[kDescriptor], 41, 53);
      return layout_register(word, in.dst, 32);
    case Format::kShuffle: return shuffle(word, in);
    default: return atomic(word, in);
  }
}

void descriptor(Word& word, Instruction& in) {
  Operand& index = in.src[kDescriptor];
  const uint32_t mode = word.pass(index.kind == Kind::kImmediate ? 0 : 1 + in.nonuniform, 6, 2);
  if (mode == 3) invalid("no descriptor mode 3");
  in.nonuniform = mode == 2;
  register_or_immediate(word, index, 41, mode == 0);
  word.field(in.bindless, 8);
  if (in.bindless) word.field(in.base, 1, 3);
}

void load_uniform(Word& word, Instruction& in) {
  word.opcode(22, 1, 1);
  word.opcode(49, 2, 3);
  word.opcode(52, 1, in.opcode == Opcode::kLdcK);
  descriptor(word, in);
  flagged_source(word, in.src[kAddress], 24, 23);
  if (in.opcode == Opcode::kLdcK) return word.less_one(in.count, 32, 8);
  word.field(in.offset, 9, 2);
  word.field(in.scalar, 11);
  word.less_one(in.count, 12, 2);
  layout_register(word, in.dst, 32);
}

void image(Word& word, Instruction& in) {
  const Format form = format(in.opcode);
  word.opcode(20, 3, 6);
  word.field(in.type, 49, 3);
  descriptor(word, in);
  element_shape(word, in);
  if (form == Format::kImageInfo) return layout_register(word, in.dst, 32);
  word.opcode(52, 1, form == Format::kImageAtomic);
  layout_register(word, in.src[kAddress], 24);
  const bool half = form != Format::kImageAtomic && is_half(in.type);
  layout_register(word, form == Format::kImageLoad ? in.dst : in.src[kData], 32, half);
  if (form == Format::kImageAtomic) {
    in.dst = in.src[kData];
    return;
  }
  in.has_offset = word.pass(in.has_offset || in.offset != 0, 23) != 0;
  if (!in.has_offset) return word.zero(54, 5);
  in.offset = word.pass(in.offset & 31, 54, 5) | word.pass(in.offset >> 5, 4, 2) << 5;
}

void by_descriptor(Word& word, Instruction& in) {
  const Format form = format(in.opcode);
  word.opcode(14, 6, info(in.opcode).code);
  word.opcode(53, 1, 1);
  if (form != Format::kImageLoad && form != Format::kImageStore) word.opcode(54, 5, 0);
  if (form >= Format::kImageInfo) return image(word, in);
  if (form != Format::kIdentifier) return load_uniform(word, in);
  word.opcode(22, 1, 1);
  word.pass(in.opcode == Opcode::kGetfiberid, 23);
  word.field(in.type, 49, 3);
  layout_register(word, in.dst, 32);
}

}  // namespace

void layout_texture(Word& word, Instruction& in) {
  const OpcodeInfo& row = info(in.opcode);
  const TextureShape shape = texture_shape(row.format);
  if (row.format >= Format::kBroadcast) {
    const bool quad = row.format != Format::kBroadcast;
    word.opcode(53, 6, quad ? 63 : 62);
    if (quad) {
      word.opcode(19, 2, row.code);
    } else {
      in.count = 2 << word.pass(in.count < 2 ? 0 : std::countr_zero(in.count) - 1, 19, 2);
    }
    return texture_operands(word, in, shape);
  }
  word.opcode(54, 5, row.code);
  if (row.format == Format::kTextureCache) return;
  word.field(in.three_d, 48);
  word.field(in.array, 49);
  word.field(in.texel_offset, 52);
  if (row.format == Format::kFetch) {
    in.one_d = word.pass(!in.one_d, 18) == 0;
    word.field(in.vector, 50);
    in.has_offset = word.pass(in.has_offset || in.offset != 0, 53) != 0;
  } else {
    word.field(in.clamp, 18);
    word.field(in.shadow, 50);
    word.field(in.projective, 53);
  }
  texture_operands(word, in, shape);
  texture_descriptors(word, in, shape);
}

void layout_memory(Word& word, Instruction& in) {
  if (format(in.opcode) < Format::kLoadUniform) return by_address(word, in);
  by_descriptor(word, in);
}

}  // namespace lockstep::isa::adreno
