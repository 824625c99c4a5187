// Category 6: loads, stores and atomics, and the odd instructions that share their unit.
#include "emu/adreno/wave.h"
#include "support/error.h"

namespace lockstep::emu::adreno {
namespace {

using enum Opcode;
using lanes::Access;
using lanes::ImageOp;
using lanes::Space;

uint8_t bytes_of(Type type) { return type >= Type::kU8 ? 1 : is_half(type) ? 2 : 4; }

std::vector<Value> read_data(Wave& wave, const Instruction& in) {
  std::vector<Value> words(in.count);
  for (unsigned n = 0; n < in.count; ++n) words[n] = wave.read(in.src[kData], n).bits;
  return words;
}

Access addressed(Wave& wave, const Instruction& in) {
  lanes::Builder& b = wave.b;
  const Format form = format(in.opcode);
  const Value address = wave.read(in.src[kAddress]).bits;
  Access access{.immediate = in.offset, .bytes = bytes_of(in.type)};
  if (form >= Format::kLoad && form != Format::kGlobalAtomic) {
    access.space = in.opcode == kLdp || in.opcode == kStp ? Space::kLaneScratch : Space::kShared;
    access.offset = address;
    if (access.space == Space::kLaneScratch && access.bytes > 1) {
      const Value place = b.op(Op::kAdd, address, b.constant(in.offset));
      b.fault("memory.misaligned", "reaches private memory at an address that is not aligned",
              b.both(wave.enabled(), b.compare(lanes::Compare::kNe,
                                               b.op(Op::kAnd, place, b.constant(access.bytes - 1)),
                                               b.constant(0))));
    }
    return access;
  }
  access.address = {address, wave.read(in.src[kAddress], 1).bits};
  access.coherent = wave.coherent();
  if (in.byte_index) {
    access.offset = wave.read(in.src[kIndex]).bits;
  } else if (in.opcode == kLdgA || in.opcode == kStgA) {
    access.offset = b.op(Op::kShl, wave.read(in.src[kIndex]).bits, b.constant(in.index_shift + 2));
    access.immediate *= 4;
  }
  return access;
}

Access buffer_elements(Wave& wave, const Instruction& in, DescriptorName buffer) {
  const uint8_t bytes = bytes_of(in.type);
  if (in.dimensions != 1) unsupported("an untyped access with {} coordinates", in.dimensions);
  return {.space = Space::kBuffer,
          .buffer = storage_buffer(buffer, bytes),
          .index = wave.read_wide(in.src[kAddress], 0, Number::kUnsigned),
          .immediate = in.offset * bytes,
          .bytes = bytes,
          .coherent = wave.coherent() && in.opcode != kIsam};
}

Access uniform_words(Wave& wave, const Instruction& in) {
  Value index = wave.read(in.src[kAddress]).bits;
  if (is_register(in.src[kAddress]) && (in.scalar || in.opcode == kLdcK)) {
    index = wave.b.read_first(index, wave.enabled());
  }
  // Compilers load ahead of branches, and more than they need.
  return {.space = Space::kBuffer,
          .buffer = uniform_buffer(wave.descriptor(in, Table::kUniformBuffers)),
          .index = index,
          .immediate = 4 * in.offset,
          .speculative = in.scalar || in.opcode == kLdcK};
}

void load(Wave& wave, const Instruction& in, const Access& access) {
  if (in.count == 0 || in.count > 4) unsupported("a load of {} components", in.count);
  const std::vector<Value> words = wave.b.load(access, in.count, wave.enabled());
  for (unsigned n = 0; n < in.count; ++n) wave.write(in.dst, n, {words[n]});
}

void store(Wave& wave, const Instruction& in, const Access& access) {
  if (in.count == 0 || in.count > 4) unsupported("a store of {} components", in.count);
  wave.b.store(access, read_data(wave, in), in.opcode == kStp ? wave.enabled() : wave.storing());
}

void write_constants(Wave& wave, const Instruction& in, unsigned first,
                     std::span<const Value> words) {
  lanes::Builder& b = wave.b;
  const Value base = in.uses_a1 || in.opcode == kLdcK ? wave.a1() : b.constant(0);
  for (unsigned n = 0; n < words.size(); ++n) {
    const Value index = b.op(Op::kAdd, base, b.constant(in.constant_offset + first + n));
    b.write_uniform(b.op(Op::kAnd, index, b.constant(kConstants - 1)), words[n], wave.enabled());
  }
}

void load_constants(Wave& wave, const Instruction& in, Access access) {
  for (unsigned vec4 = 0; vec4 < in.count; ++vec4, access.immediate += 16) {
    write_constants(wave, in, 4 * vec4, wave.b.load(access, 4, wave.enabled()));
  }
}

void copy_shared_words(Wave& wave, const Instruction& in) {
  if (in.offset + in.count > static_cast<int>(kSharedWords))
    invalid("there are {} shared words", kSharedWords);
  std::vector<Value> words(in.count);
  for (unsigned n = 0; n < in.count; ++n)
    words[n] = wave.b.uniform(kFirstSharedWord + in.offset + n);
  write_constants(wave, in, 0, words);
}

lanes::Atomic atomic_operation(const Instruction& in) {
  using enum lanes::Atomic;
  const bool is_signed = in.type == Type::kS32;
  if (in.type != Type::kU32 && !is_signed) unsupported("an atomic that is not of 32-bit integers");
  // The three families of atomics share their codes.
  switch (static_cast<Opcode>(static_cast<int>(kAtomicAdd) + info(in.opcode).code -
                              info(kAtomicAdd).code)) {
    case kAtomicAdd: return kAdd;
    case kAtomicSub: return kSub;
    case kAtomicXchg: return kExchange;
    case kAtomicCmpxchg: return kCompareExchange;
    case kAtomicMin: return is_signed ? kMinS : lanes::Atomic::kMinU;
    case kAtomicMax: return is_signed ? kMaxS : lanes::Atomic::kMaxU;
    case kAtomicAnd: return kAnd;
    case kAtomicOr: return kOr;
    case kAtomicXor: return kXor;
    default: unsupported("{} is not emulated", name(in.opcode));
  }
}

lanes::AtomicOperands atomic_operands(Wave& wave, const Instruction& in) {
  lanes::AtomicOperands operands{.op = atomic_operation(in)};
  const unsigned first = format(in.opcode) == Format::kImageAtomic ? 1 : 0;
  operands.data.low = wave.read(in.src[kData], first).bits;
  if (operands.op == lanes::Atomic::kCompareExchange)
    operands.compare.low = wave.read(in.src[kData], first + 1).bits;
  return operands;
}

void atomic(Wave& wave, const Instruction& in, const Access& access) {
  const Value old = wave.b.atomic(access, atomic_operands(wave, in), wave.storing()).low;
  wave.write(in.dst, 0, {old});
}

void typed(Wave& wave, const Instruction& in) {
  lanes::Builder& b = wave.b;
  const Number number = number_of(in.type);
  lanes::ImageAccess access{ImageOp::kFetch, texels(wave.descriptor(in, Table::kImages),
                                                    ImageUse::kStorage, in.dimensions)};
  for (unsigned n = 0; n < in.dimensions; ++n)
    access.coordinates[n] = wave.read(in.src[kAddress], n).bits;
  access.coordinates[0] = b.op(Op::kAdd, access.coordinates[0], b.constant(in.offset));
  if (in.opcode == kLdibB) {
    const std::array<Value, 4> channels = b.image(access, wave.enabled());
    for (unsigned n = 0; n < in.count; ++n) wave.write_wide(in.dst, n, channels[n], number);
  } else if (in.opcode == kStibB) {
    access.op = ImageOp::kStore;
    for (unsigned n = 0; n < 4; ++n)
      access.data[n] = n < in.count ? wave.read_wide(in.src[kData], n, number) : b.constant(0);
    b.image(access, wave.storing());
  } else {
    access.op = ImageOp::kAtomic;
    access.atomic = atomic_operands(wave, in);
    const Value old = b.image(access, wave.storing())[0];
    wave.write(in.dst, 0, {old});
  }
}

void resource_size(Wave& wave, const Instruction& in) {
  lanes::ImageAccess access{ImageOp::kQuerySize,
                            texels(wave.descriptor(in, Table::kImages), ImageUse::kStorageSize)};
  access.lod = wave.b.constant(0);
  const std::array<Value, 4> size = wave.b.image(access, wave.enabled());
  for (unsigned n = 0; n < 3; ++n) wave.write(in.dst, n, {size[n]});
}

void shuffle(Wave& wave, const Instruction& in) {
  lanes::Builder& b = wave.b;
  const bool up = in.shuffle == ShuffleMode::kUp || in.shuffle == ShuffleMode::kRotateUp;
  const Value distance = b.read_first(wave.read(in.src[kAddress]).bits, wave.enabled());
  const Value lane = b.op(in.shuffle == ShuffleMode::kXor ? Op::kXor
                          : up                            ? Op::kSub
                                                          : Op::kAdd,
                          b.lane_index(), distance);
  wave.write(in.dst, 0, {b.shuffle(wave.read(in.src[kData]).bits, lane)});
}

void load_varyings(Wave& wave, const Instruction& in) {
  if (wave.stage() != isa::Stage::kFragment ||
      in.offset + in.count > static_cast<int>(kMaxVaryings)) {
    invalid("there is no such varying");
  }
  for (unsigned n = 0; n < in.count; ++n) {
    wave.write(in.dst, n, {wave.flat(in.offset + n)});
  }
}

}  // namespace

void load_elements(Wave& wave, const Instruction& in, DescriptorName buffer, unsigned components) {
  if (components == 0) return;
  const std::vector<Value> words =
      wave.b.load(buffer_elements(wave, in, buffer), std::bit_width(components), wave.enabled());
  for_each_bit(components, [&](unsigned n) { wave.write(in.dst, n, {words[n]}); });
}

void translate_memory(Wave& wave, const Instruction& in) {
  const Format form = format(in.opcode);
  if (is_dummy(in)) return;
  if (form >= Format::kImageLoad && in.typed) return typed(wave, in);
  if (form == Format::kImageAtomic) {
    return atomic(wave, in, buffer_elements(wave, in, wave.descriptor(in, Table::kImages)));
  }
  if (is_atomic(in.opcode)) return atomic(wave, in, addressed(wave, in));
  switch (in.opcode) {
    case kLdg:
    case kLdgA:
    case kLdl:
    case kLdlw:
    case kLdp: return load(wave, in, addressed(wave, in));
    case kStg:
    case kStgA:
    case kStl:
    case kStlw:
    case kStp: return store(wave, in, addressed(wave, in));
    case kLdc: return load(wave, in, uniform_words(wave, in));
    case kLdibB:
      return load_elements(wave, in, wave.descriptor(in, Table::kImages), low_bits(in.count));
    case kStibB:
      return store(wave, in, buffer_elements(wave, in, wave.descriptor(in, Table::kImages)));
    case kStc:
      if (is_half(in.type)) unsupported("stc of halves");
      return write_constants(wave, in, 0, read_data(wave, in));
    case kStsc: return copy_shared_words(wave, in);
    case kLdcK: return load_constants(wave, in, uniform_words(wave, in));
    case kLdgK: return load_constants(wave, in, addressed(wave, in));
    case kResinfoB: return resource_size(wave, in);
    case kShfl: return shuffle(wave, in);
    case kLdlv: return load_varyings(wave, in);
    case kGetfiberid: return wave.write(in.dst, 0, {wave.b.lane_index()});
    default: unsupported("{} is not emulated", name(in.opcode));
  }
}

}  // namespace lockstep::emu::adreno
