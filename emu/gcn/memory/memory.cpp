// Scalar memory, buffers, global memory, scratch and LDS.
#include <algorithm>

#include "emu/gcn/memory/atomics.h"
#include "emu/gcn/memory/channels.h"
#include "isa/gcn/descriptors.h"
#include "support/error.h"

namespace lockstep::emu::gcn {
namespace {

using enum Opcode;
using lanes::Access;
using lanes::Space;

bool names(const OpcodeInfo& row, std::string_view part) {
  return row.name.find(part) != row.name.npos;
}

// What the mnemonic says about an access narrower than a dword.
struct Width {
  explicit Width(const OpcodeInfo& row)
      : bytes(names(row, "byte") || names(row, "_b8") || names(row, "_u8") || names(row, "_i8") ? 1
              : names(row, "short") || names(row, "_b16") || names(row, "_u16") ||
                      names(row, "_i16")
                  ? 2
                  : 4),
        is_signed(names(row, "sbyte") || names(row, "sshort") || names(row, "read_i")),
        d16(names(row, "d16")),
        high(names(row, "d16_hi")) {}

  uint8_t bytes;
  bool is_signed;
  bool d16;
  bool high;
};

void load(Wave& w, const Instruction& instruction, Access access) {
  const Width width(info(instruction));
  access.bytes = width.bytes;
  std::vector<Value> words = w.b.load(access, dwords(info(instruction).dst), w.exec());
  if (width.is_signed) words[0] = w.field(words[0], 0, 8 * width.bytes, true);
  if (width.d16) {
    words[0] = w.b.op(width.high ? Op::kInsertHigh16 : Op::kInsertLow16, w.read(instruction.dst),
                      words[0]);
  }
  w.write(instruction.dst, words);
}

void store(Wave& w, const Instruction& instruction, Access access, unsigned slot = kData) {
  const Width width(info(instruction));
  access.bytes = width.bytes;
  std::vector<Value> words = w.read(instruction.src[slot], src_dwords(instruction, slot));
  if (width.high) words[0] = w.op(Op::kShrU, words[0], 16);
  w.b.store(access, words, w.exec());
}

void perform(Wave& w, const Instruction& instruction, Access access) {
  const OpcodeInfo& row = info(instruction);
  access.coherent = row.has(kLoad) && instruction.has(kGlc);
  if (row.has(kLoad)) return load(w, instruction, std::move(access));
  if (row.has(kStore)) return store(w, instruction, std::move(access));
  write_old_value(w, instruction, w.b.atomic(access, atomic_operands(w, instruction), w.exec()));
}

// Only an access with an index counts the descriptor's records in elements.
isa::BufferView unindexed(const lanes::Lookup& lookup, const Model& model) {
  isa::BufferView view = decode_buffer(lookup.key.first<4>(), model);
  view.bytes = lookup.key[kNumRecords.word];
  return view;
}

void translate_scalar_memory(Wave& w, const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  if (row.name.starts_with("s_dcache") || instruction.opcode == s_gl1_inv) return;
  if (!row.has(kLoad) || names(row, "scratch")) not_emulated();
  // The low two bits of the base and of the offset are ignored.
  Access access{.immediate = instruction.imm & ~3, .coherent = instruction.has(kGlc)};
  if (instruction.src[kExtra] != Operand::kOff) {
    access.offset =
        w.op(Op::kAnd, w.op(Op::kAdd, w.read(instruction.src[kExtra]), instruction.imm & 3), ~3u);
  }
  std::vector<Value> base = w.read(instruction.src[kBase], src_dwords(instruction, kBase));
  base[0] = w.op(Op::kAnd, base[0], ~3u);
  if (base.size() == 2) {
    access.address = {base[0], base[1]};
  } else {
    access.space = Space::kBuffer;
    access.buffer = {std::move(base), [model = &w.model](const lanes::Lookup& lookup) {
                       return unindexed(lookup, *model);
                     }};
    // Compilers round a block of constants up to a size that has an opcode.
    access.speculative = true;
  }
  w.write(instruction.dst, w.b.load(access, dwords(row.dst), w.b.all()));
}

// A geometry shader's ring is swizzled, with the lane as the index, words of four bytes and sixteen
// indices side by side. The scalar offset takes no part in that.
void follow_swizzle(Wave& w, const Instruction& instruction, Access& access) {
  lanes::Builder& b = w.b;
  std::vector<Value>& key = access.buffer.key;
  const auto field = [&](isa::DescriptorField which) {
    return w.field(key[which.word], which.first, which.count);
  };
  const Mask is_swizzled = b.compare(Compare::kNe, field(kSwizzleEnable), w.constant(0));
  const Value own =
      w.op(Op::kAdd, instruction.has(kOffen) ? w.read(instruction.src[kAddress]) : w.constant(0),
           instruction.imm);
  const Value row = b.op(Op::kMulAdd, w.op(Op::kShrU, b.lane_index(), 4), field(kStride), own);
  const Value place =
      b.op(Op::kShlAdd, row, w.constant(4), w.op(Op::kShl, w.op(Op::kAnd, b.lane_index(), 15), 2));
  const Value moved = b.select(is_swizzled, b.op(Op::kSub, place, own), w.constant(0));
  access.offset = access.offset ? b.op(Op::kAdd, access.offset, moved) : moved;
  access.buffer.resolve = [plain = access.buffer.resolve](const lanes::Lookup& lookup) {
    if (kSwizzleEnable.get(lookup.key) == 0) return plain(lookup);
    BufferDescriptor words;
    std::ranges::copy(lookup.key, words.begin());
    kSwizzleEnable.set(words, 0);
    kAddTid.set(words, 0);
    // Nothing but the mapping bounds it.
    return isa::BufferView{decode_buffer(words).address, UINT32_MAX};
  };
}

Access buffer_access(Wave& w, const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  Access access{.space = Space::kBuffer, .immediate = instruction.imm};
  const bool indexed = instruction.has(kIdxen);
  if (indexed) access.index = w.read(instruction.src[kAddress]);
  if (instruction.has(kOffen)) access.offset = w.read(instruction.src[kAddress] + indexed);
  const Operand scalar_offset = instruction.src[kExtra];
  if (scalar_offset == Operand::kNull && w.model.has_wave32) {
    // It adds nothing.
  } else if (is_inline_constant(scalar_offset)) {
    access.immediate += static_cast<int32_t>(constant_bits(scalar_offset, Type::kB32, 0));
  } else {
    access.offset = access.offset ? w.b.op(Op::kAdd, access.offset, w.read(scalar_offset))
                                  : w.read(scalar_offset);
  }
  const bool formatted = names(row, "format");
  const std::optional<isa::Format> typed =
      row.encoding == Encoding::kMtbuf
          ? std::optional(decode_typed_format(instruction.select, w.model))
          : std::nullopt;
  const unsigned raw_bytes =
      Width(row).bytes * std::max(dwords(row.dst), src_dwords(instruction, kData));
  const unsigned start = access.immediate;
  access.buffer.key = w.read(instruction.src[kBase], 4);
  access.buffer.resolve = [=, model = &w.model](const lanes::Lookup& lookup) {
    isa::BufferView view =
        indexed ? decode_buffer(lookup.key.first<4>(), *model) : unindexed(lookup, *model);
    if (typed) {
      view.format = *typed;
      view.swizzles = isa::kIdentitySwizzles;
    }
    // The chip checks only the index, so the last element may reach past its stride.
    const unsigned end = start + (formatted ? view.format.bytes : raw_bytes);
    if (indexed && view.stride != 0 && view.bytes != 0 && end > view.stride)
      view.bytes += end - view.stride;
    return view;
  };
  if (w.has_swizzled_ring && row.has(kStore) && !indexed && !formatted)
    follow_swizzle(w, instruction, access);
  return access;
}

void translate_formatted(Wave& w, const Instruction& instruction, Access access) {
  const OpcodeInfo& row = info(instruction);
  const Width width(row);
  const unsigned count = row.name.size() - row.name.rfind('_') - 1;
  const isa::DescriptorField format = descriptor_layout(w.model).buffer_format;
  const Value number_format =
      row.encoding == Encoding::kMtbuf
          ? w.constant(instruction.select >> (w.model.has_unified_formats ? 0 : 4))
          : w.field(access.buffer.key[format.word], format.first, format.count);
  const ChannelLayout layout{row.has(kLoad) ? instruction.dst : instruction.src[kData], width.d16,
                             width.high, number_format};
  if (row.has(kLoad)) {
    access.coherent = instruction.has(kGlc);
    const std::array<Value, 4> channels = w.b.load_formatted(access, w.exec());
    return write_channels(w, layout, std::span(channels).first(count));
  }
  std::array<Value, 4> channels;
  for (unsigned index = 0; index < channels.size(); ++index) {
    channels[index] = index < count ? read_channel(w, layout, index) : w.constant(0);
  }
  w.b.store_formatted(access, channels, w.exec());
}

void translate_buffer(Wave& w, const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  if (!row.has(kLoad | kStore | kAtomic)) return;
  if (names(row, "format")) {
    translate_formatted(w, instruction, buffer_access(w, instruction));
  } else if (w.has_swizzled_ring && row.has(kStore) && src_dwords(instruction, kData) > 1) {
    // The swizzle takes the words apart.
    Instruction word = instruction;
    word.opcode = Opcode::buffer_store_dword;
    for (unsigned n = 0; n < src_dwords(instruction, kData); ++n, word.imm += 4) {
      word.src[kData] = instruction.src[kData] + n;
      perform(w, word, buffer_access(w, word));
    }
  } else {
    perform(w, instruction, buffer_access(w, instruction));
  }
  // Every page is resident.
  if (instruction.has(kTfe)) w.write(instruction.dst + dwords(row.dst), w.constant(0));
}

// FLAT reaches only global memory: the apertures of LDS and scratch are not mapped.
void translate_flat(Wave& w, const Instruction& instruction) {
  Access access{.immediate = instruction.imm};
  const bool scalar_base = instruction.src[kBase] != Operand::kOff;
  if (info(instruction).encoding == Encoding::kScratch) {
    access.space = Space::kLaneScratch;
    access.offset = w.constant(0);
    for (const Slot slot : {kAddress, kBase}) {
      if (src_dwords(instruction, slot) != 0)
        access.offset = w.b.op(Op::kAdd, w.source(instruction, slot), access.offset);
    }
  } else {
    access.address = w.source_pair(instruction, scalar_base ? kBase : kAddress);
    if (scalar_base) access.offset = w.source(instruction, kAddress);
  }
  perform(w, instruction, std::move(access));
}

// Lanes that are not enabled give zero.
Value offered(Wave& w, Operand reg) { return w.b.select(w.exec(), w.read(reg), w.constant(0)); }

void translate_swizzle(Wave& w, const Instruction& instruction) {
  constexpr unsigned kQuadMode = 0x8000, kRotateMode = 0xc000, kFftMode = 0xe000;
  const auto pattern = static_cast<unsigned>(instruction.imm);
  if (pattern >= kFftMode) not_emulated();
  const auto from = [pattern](unsigned lane) {
    const unsigned keep = pattern & 31;
    const unsigned middle = pattern >> 5 & 31;
    unsigned source = ((lane & keep) | middle) ^ (pattern >> 10 & 31);
    if (pattern >= kRotateMode) {
      const unsigned rotated = (pattern >> 10 & 1) != 0 ? lane - middle : lane + middle;
      source = (lane & keep) | (rotated & ~keep);
    } else if (pattern >= kQuadMode) {
      source = (lane & ~3u) | (pattern >> (2 * (lane % 4)) & 3);
    }
    return (lane & 32) | (source & 31);
  };
  w.write(instruction.dst, w.b.permute(offered(w, instruction.src[kAddress]), from));
}

// The wave adds or takes away one for each enabled lane, and every lane gets the old count.
void translate_counter(Wave& w, const Instruction& instruction) {
  lanes::Builder& b = w.b;
  const Value count = w.count_lanes(w.exec());
  const Mask first = b.first_lane(w.exec());
  const lanes::Atomic op =
      instruction.opcode == ds_append ? lanes::Atomic::kAdd : lanes::Atomic::kSub;
  const Pair old = b.atomic({.space = Space::kShared, .immediate = instruction.imm},
                            {.op = op, .data = {count}}, first);
  w.write(instruction.dst, b.read_first(old.low, first));
}

void translate_two_offsets(Wave& w, const Instruction& instruction, Access access) {
  const OpcodeInfo& row = info(instruction);
  if (row.has(kAtomic)) not_emulated();
  const unsigned size = row.name.ends_with("b64") ? 2 : 1;
  const unsigned unit = 4 * size * (names(row, "st64") ? 64 : 1);
  std::vector<Value> loaded;
  for (unsigned part = 0; part < 2; ++part) {
    access.immediate = static_cast<int32_t>(extract_bits(instruction.imm, 8 * part, 8) * unit);
    if (row.has(kStore)) {
      store(w, instruction, access, kData + part);
    } else {
      std::ranges::copy(w.b.load(access, size, w.exec()), std::back_inserter(loaded));
    }
  }
  w.write(instruction.dst, loaded);
}

void translate_lds(Wave& w, const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  if (instruction.has(kGds)) unsupported("GDS is not emulated");
  switch (instruction.opcode) {
    case ds_nop: return;
    case ds_swizzle_b32: return translate_swizzle(w, instruction);
    case ds_append:
    case ds_consume: return translate_counter(w, instruction);
    case ds_bpermute_b32: {
      Value lane =
          w.op(Op::kShrU, w.op(Op::kAdd, w.source(instruction, kAddress), instruction.imm), 2);
      if (w.model.permutes_half_waves)
        lane = w.b.op(Op::kBitSelect, w.constant(31), lane, w.b.lane_index());
      return w.write(instruction.dst, w.b.shuffle(offered(w, instruction.src[kData]), lane));
    }
    default: break;
  }
  if (!row.has(kLoad | kStore | kAtomic)) not_emulated();
  Access access{.space = Space::kShared, .immediate = instruction.imm};
  access.offset = row.src[kAddress] != Type::kNone
                      ? w.source(instruction, kAddress)
                      : w.b.op(Op::kShlAdd, w.b.lane_index(), w.constant(2),
                               w.field(w.read(Operand::kM0), 0, 16));
  if (row.has(kTwoOffsets)) return translate_two_offsets(w, instruction, access);
  perform(w, instruction, std::move(access));
}

}  // namespace

void translate_memory(Wave& w, const Instruction& instruction) {
  const Encoding encoding = info(instruction).encoding;
  if (instruction.has(kLds)) unsupported("transfers between memory and LDS are not emulated");
  if (encoding == Encoding::kSmem) return translate_scalar_memory(w, instruction);
  if (encoding == Encoding::kDs) return translate_lds(w, instruction);
  if (is_flat_family(encoding)) return translate_flat(w, instruction);
  translate_buffer(w, instruction);
}

}  // namespace lockstep::emu::gcn
