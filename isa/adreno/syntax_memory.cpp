// The text of categories 5 and 6, after the mnemonic.
#include "isa/adreno/spelling.h"
#include "support/error.h"

namespace lockstep::isa::adreno {
namespace {

using Kind = Operand::Kind;

constexpr std::string_view kTyped[] = {".untyped", ".typed"};
constexpr std::string_view kShuffles[] = {".?", ".xor", ".up",  ".down",
                                          ".?", ".?",   ".rup", ".rdown"};
constexpr std::string_view kIndexModes[] = {".imm", ".uniform", ".nonuniform"};
constexpr std::string_view kUniformity[] = {".uniform", ".nonuniform"};

void next_operand(Spelling& text, Operand& operand) {
  text.literal(", ");
  text.operand(operand);
}

void bindless_base(Spelling& text, Instruction& in) {
  text.flag(in.bindless, ".base");
  if (in.bindless) text.number(in.base, 0, 7);
}

// Returns whether the descriptors' indices are in a register.
bool texture_suffixes(Spelling& text, Instruction& in) {
  text.flag(in.three_d, ".3d");
  text.flag(in.array, ".a");
  text.flag(in.texel_offset, ".o");
  text.flag(in.projective, ".p");
  if (!text.parsing() || !text.scanner().rest().starts_with(".s2en")) text.flag(in.shadow, ".s");
  text.flag(in.vector, ".v");
  const bool indirect = text.option(is_register(in.src[kDescriptor]), ".s2en");
  if (indirect) text.choice(in.nonuniform, kUniformity, ".uniform or .nonuniform");
  bindless_base(text, in);
  text.flag(in.one_d, ".1d");
  text.flag(in.clamp, ".clp");
  return indirect;
}

void texture_result(Spelling& text, Instruction& in) {
  text.literal(" (");
  if (format(in.opcode) != Format::kFineDerivative) {
    syntax_type(text, in);
    text.literal(")(");
  }
  uint8_t mask = 0;
  for (int n = 0; n < 4; ++n) {
    mask |= text.option((in.write_mask >> n & 1) != 0, std::string_view("xyzw").substr(n, 1)) << n;
  }
  in.write_mask = mask;
  text.literal(")");
  text.operand(in.dst);
  if (format(in.opcode) == Format::kFineDerivative) in.type = in.dst.half ? Type::kF16 : Type::kF32;
}

void dotted_type(Spelling& text, Instruction& in) {
  text.literal(".");
  syntax_type(text, in);
}

void dimensions(Spelling& text, Instruction& in) {
  text.literal(".");
  text.number(in.dimensions, 1, 4);
  text.literal("d");
}

void element_shape(Spelling& text, Instruction& in) {
  text.choice(in.typed, kTyped, ".typed or .untyped");
  dimensions(text, in);
  dotted_type(text, in);
  text.literal(".");
  text.number(in.count, 1, 4);
}

// g[r0.x+(r1.x+3)<<2], or with a larger scale g[r0.x+r1.x<<4+3<<2].
void scaled_index(Spelling& text, Instruction& in) {
  text.literal("+");
  if (in.byte_index) {
    text.operand(in.src[kIndex]);
    text.literal("+");
    return text.number(in.offset, 0, 255);
  }
  const bool by_dwords = text.option(in.index_shift == 0, "(");
  text.operand(in.src[kIndex]);
  if (!by_dwords) {
    text.literal("<<");
    in.index_shift = text.pass_number(in.index_shift + 2, 3, 5) - 2;
  }
  text.displacement(in.offset);
  text.literal(by_dwords ? ")<<2" : "<<2");
}

void address(Spelling& text, Instruction& in) {
  const Format form = format(in.opcode);
  const bool is_private = in.opcode == Opcode::kLdp || in.opcode == Opcode::kStp;
  text.literal(form < Format::kLoad ? "g[" : is_private ? "p[" : "l[");
  if (form == Format::kLoadVarying) {
    text.number(in.offset, 0, 8191);
  } else {
    text.operand(in.src[kAddress]);
    const bool indexed = in.opcode == Opcode::kLdgA || in.opcode == Opcode::kStgA;
    indexed ? scaled_index(text, in) : text.displacement(in.offset);
  }
  text.literal("]");
}

void constant_destination(Spelling& text, Instruction& in) {
  text.literal("c[");
  text.flag(in.uses_a1, "a1.x");
  if (!in.uses_a1 || text.option(in.constant_offset != 0, "+")) {
    text.number(in.constant_offset, 0, 255);
  }
  text.literal("]");
}

void transfer(Spelling& text, Instruction& in) {
  const Format form = format(in.opcode);
  const auto data = [&](Operand& operand) {
    const bool sized = form < Format::kLoad || in.opcode == Opcode::kLdp;
    sized ? text.operand(operand) : text.unsized_operand(operand);
    if (!sized) operand.half = is_half(in.type);
  };
  const bool stores =
      form == Format::kStoreGlobal || form == Format::kStoreGlobalIndexed || form == Format::kStore;
  dotted_type(text, in);
  text.literal(" ");
  if (form == Format::kStoreConstants || form == Format::kLoadGlobalConstants) {
    constant_destination(text, in);
  } else {
    stores ? address(text, in) : data(in.dst);
  }
  text.literal(", ");
  stores || form == Format::kStoreConstants ? data(in.src[kData]) : address(text, in);
  text.literal(", ");
  text.number(in.count, 0, 255);
}

void atomic(Spelling& text, Instruction& in) {
  const bool local = format(in.opcode) == Format::kLocalAtomic;
  element_shape(text, in);
  text.literal(local ? ".l " : ".g ");
  text.operand(in.dst);
  text.literal(local ? ", l[" : ", ");
  text.operand(in.src[kAddress]);
  if (local) text.literal("]");
  next_operand(text, in.src[kData]);
}

void load_uniform_suffixes(Spelling& text, Instruction& in) {
  if (in.opcode == Opcode::kLdcK) {
    text.literal("ldc.");
    text.number(in.count, 1, 256);
    return text.literal(".k");
  }
  text.flag(in.scalar, ".u");
  text.literal(".offset");
  text.number(in.offset, 0, 3);
  text.literal(".");
  text.number(in.count, 1, 4);
}

void by_descriptor(Spelling& text, Instruction& in) {
  const Format form = format(in.opcode);
  Operand& index = in.src[kDescriptor];
  form < Format::kIdentifier ? load_uniform_suffixes(text, in) : element_shape(text, in);
  int mode = index.kind == Kind::kImmediate ? 0 : 1 + in.nonuniform;
  text.choice(mode, kIndexModes, ".imm, .uniform or .nonuniform");
  in.nonuniform = mode == 2;
  bindless_base(text, in);
  text.literal(" ");
  if (form == Format::kLoadUniformConstants) {
    text.literal("c[a1.x]");
  } else {
    text.operand(form >= Format::kImageStore ? in.src[kData] : in.dst);
  }
  if (form != Format::kImageInfo) next_operand(text, in.src[kAddress]);
  if (form == Format::kImageLoad || form == Format::kImageStore) text.displacement(in.offset);
  next_operand(text, index);
  if ((mode == 0) != (index.kind == Kind::kImmediate)) {
    invalid("{} does not suit this descriptor index", kIndexModes[mode]);
  }
}

}  // namespace

void syntax_texture(Spelling& text, Instruction& in) {
  const Format form = format(in.opcode);
  if (form == Format::kTextureCache) return;
  if (form == Format::kBroadcast) {
    text.literal(".w");
    text.number(in.count, 2, 16);
  }
  const bool indirect = texture_suffixes(text, in);
  texture_result(text, in);

  const TextureShape shape = texture_shape(form);
  if (shape.sources > 0) next_operand(text, in.src[kAddress]);
  if (shape.sources > 1 || in.texel_offset || in.clamp) {
    next_operand(text, in.src[kData]);
  } else if (form == Format::kFetch) {
    text.displacement(in.offset);
  }
  if (indirect) {
    next_operand(text, in.src[kDescriptor]);
    if (!is_register(in.src[kDescriptor])) invalid(".s2en takes its descriptors from a register");
  }
  if (!indirect) {
    if (text.parsing()) in.uses_a1 = text.scanner().rest().find("a1.x") != std::string_view::npos;
    if (shape.sampler && !(in.uses_a1 && in.sampler_in_a1)) {
      text.literal(", s#");
      text.number(in.sampler, 0, 255);
    }
    if (shape.texture && (!in.uses_a1 || in.sampler_in_a1)) {
      text.literal(", t#");
      text.number(in.texture, 0, 255);
    }
  }
  text.flag(in.uses_a1, ", a1.x");
}

void syntax_memory(Spelling& text, Instruction& in) {
  switch (format(in.opcode)) {
    case Format::kCopyConstants:
      dotted_type(text, in);
      text.literal(" c[");
      text.number(in.constant_offset, 0, 8191);
      text.literal("], ");
      text.number(in.offset, 0, 255);
      text.literal(", ");
      return text.number(in.count, 0, 255);
    case Format::kLegacyInfo:
      dotted_type(text, in);
      dimensions(text, in);
      text.literal(" ");
      text.operand(in.dst);
      text.literal(", g[");
      text.operand(in.src[kDescriptor]);
      return text.literal("]");
    case Format::kShuffle:
      text.choice(in.shuffle, kShuffles, "a shuffle mode");
      dotted_type(text, in);
      text.literal(" ");
      text.operand(in.dst);
      next_operand(text, in.src[kData]);
      return next_operand(text, in.src[kAddress]);
    case Format::kLocalAtomic:
    case Format::kGlobalAtomic: return atomic(text, in);
    case Format::kIdentifier:
      dotted_type(text, in);
      text.literal(" ");
      return text.operand(in.dst);
    default:
      return format(in.opcode) < Format::kLegacyInfo ? transfer(text, in) : by_descriptor(text, in);
  }
}

}  // namespace lockstep::isa::adreno
