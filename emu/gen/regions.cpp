#include "emu/gen/regions.h"

#include "support/error.h"

namespace lockstep::emu::gen {
namespace {

// A sign, three bits of exponent biased by 3, and four of mantissa.
uint32_t restricted_float(uint32_t byte) {
  const uint32_t sign = (byte & 0x80) << 24;
  if ((byte & 0x7F) == 0) return sign;
  return sign | (((byte & 0x7F) << 19) + ((127 - 3) << 23));
}

void require_within_file(const Operand& operand, unsigned start, unsigned span) {
  const unsigned end_row = operand.file == File::kGrf      ? kGrfCount
                           : operand.is(Arf::kAccumulator) ? kStateRow
                                                           : start / kGrfBytes + 1;
  if (start + span > end_row * kGrfBytes) invalid("an operand reaches past its register file");
}

}  // namespace

// The dword around each lane's byte.
Value Regions::gather(const Addresses& addresses) {
  const auto row_of = [&](unsigned lane) { return addresses[lane] / kGrfBytes; };
  const auto dword_of = [&](unsigned lane) { return addresses[lane] / 4 % kRowDwords; };
  if (std::ranges::all_of(addresses, [&](unsigned at) { return at / 4 == addresses[0] / 4; })) {
    return registers_.dword(row_of(0), dword_of(0));
  }
  bool moves = false;
  for (unsigned lane = 0; lane < kRowDwords; ++lane) moves |= dword_of(lane) != lane;
  Value result;
  for (unsigned left = low_bits(kRowDwords); left != 0;) {
    const unsigned index = row_of(std::countr_zero(left));
    unsigned lanes = 0;
    for_each_bit(left, [&](unsigned lane) { lanes |= row_of(lane) == index ? 1 << lane : 0; });
    const Value part = moves ? b_.permute(registers_.row(index), dword_of) : registers_.row(index);
    result = result ? b_.select(b_.mask_constant(lanes), part, result) : part;
    left &= ~lanes;
  }
  return result;
}

Value Regions::extract(Value dword, Value shift, Type type) {
  if (size_of(type) >= 4) return dword;
  const Op op = is_signed(type) && !is_float(type) ? Op::kExtractS : Op::kExtractU;
  return b_.op(op, dword, shift, b_.constant(size_of(type) * 8));
}

Pair Regions::read_at(const Addresses& addresses, Type type) {
  const Value low = gather(addresses);
  if (size_of(type) < 4) {
    const auto shift = [&](unsigned lane) { return addresses[lane] % 4 * 8; };
    return {extract(low, b_.lane_constant(shift), type)};
  }
  if (size_of(type) == 4) return {low};
  Addresses next = addresses;
  for (unsigned& address : next) address += 4;
  return {low, gather(next)};
}

Pair Regions::read_immediate(const Chunk& chunk, const Operand& source) {
  const Type type = source.type;
  if (size_of(type) == 8) return {b_.constant(source.bits), b_.constant(source.bits >> 32)};
  return {b_.lane_constant([&](unsigned lane) -> uint32_t {
    const unsigned channel = chunk.channel(lane);
    const uint64_t nibble = extract_bits(source.bits, channel % 8 * 4, 4);
    switch (type) {
      case Type::kUV: return nibble;
      case Type::kV: return sign_extend(nibble, 4);
      case Type::kVF: return restricted_float(extract_bits(source.bits, channel % 4 * 8, 8));
      case Type::kW: return sign_extend(source.bits, 16);
      default: return source.bits;
    }
  })};
}

// The GRF byte of each lane's element.
Value Regions::indirect_address(const Chunk& chunk, const Operand& operand, bool is_source) {
  const bool per_row = is_source && operand.region.vertical == Region::kPerRow;
  Addresses words;
  for (unsigned lane = 0; lane < kRowDwords; ++lane) {
    const unsigned word =
        operand.address_word + (per_row ? chunk.channel(lane) / operand.region.width : 0);
    if (word >= kGrfBytes / 2) invalid("it needs more than the 16 address registers");
    words[lane] = kAddressRow * kGrfBytes + 2 * word;
  }
  const Value offsets = b_.lane_constant([&](unsigned lane) {
    const unsigned channel = chunk.channel(lane);
    const unsigned element =
        is_source ? chunk.in.element(operand, channel) : channel * operand.region.horizontal;
    return operand.address_offset + element * size_of(operand.type);
  });
  return b_.op(Op::kAdd, read_at(words, Type::kUW).low, offsets);
}

Pair Regions::read_indirect(const Chunk& chunk, const Operand& source) {
  const Value address = indirect_address(chunk, source, true);
  const Value low = registers_.read_indirect(address);
  if (size_of(source.type) == 8)
    return {low, registers_.read_indirect(b_.op(Op::kAdd, address, b_.constant(4)))};
  return {extract(low, b_.op(Op::kShl, address, b_.constant(3)), source.type)};
}

Pair Regions::read(const Chunk& chunk, const Operand& source) {
  if (source.is_immediate()) return read_immediate(chunk, source);
  if (source.indirect) return read_indirect(chunk, source);
  const std::optional<unsigned> start = row_address(source);
  if (!start) return {extract(channels_.read_register(chunk, source), b_.constant(0), source.type)};
  require_within_file(source, *start, source_span(chunk.in, source));
  Addresses addresses;
  for (unsigned lane = 0; lane < kRowDwords; ++lane) {
    addresses[lane] = *start + chunk.in.element(source, chunk.channel(lane)) * size_of(source.type);
  }
  bool strided = size_of(source.type) >= 4;
  for (unsigned lane = 0; lane < kRowDwords; ++lane)
    strided &= addresses[lane] == addresses[0] + kQwordBytes * lane;
  if (!strided) return read_at(addresses, source.type);
  const Value low = read_strided(chunk, addresses[0]);
  return {low, size_of(source.type) == 8 ? read_strided(chunk, addresses[0] + 4) : Value{}};
}

Value Regions::read_strided(const Chunk& chunk, unsigned start) {
  const RegisterFile::Strided* known = registers_.find_strided(start);
  if (known != nullptr && (known->under == b_.all() || known->under == channels_.enabled(chunk)))
    return known->value;
  Addresses addresses;
  for (unsigned lane = 0; lane < kRowDwords; ++lane) addresses[lane] = start + kQwordBytes * lane;
  return gather(addresses);
}

void Regions::write_words(const Chunk& chunk, unsigned start, unsigned step, unsigned bytes,
                          Value value, Mask under, bool same_in_all_lanes) {
  scatter(chunk, start, step, bytes, value, under, same_in_all_lanes);
  const bool strided = step == kQwordBytes && bytes == 4 && chunk.size() == kRowDwords;
  // A predicate's flag may change, and a watched program takes no short cuts.
  if (strided && under == channels_.enabled(chunk) && b_.watch() == lanes::Watch::kNone)
    registers_.remember({start + chunk.channel(0) * step, value, under});
}

// Writes `bytes` of each channel at `start + channel * step`: one pass for each row, and for each
// place in a dword.
void Regions::scatter(const Chunk& chunk, unsigned start, unsigned step, unsigned bytes,
                      Value value, Mask under, bool same_in_all_lanes) {
  const auto address = [&](unsigned lane) { return start + chunk.channel(lane) * step; };
  const auto pass_of = [&](unsigned lane) { return address(lane) & ~(kGrfBytes - 4); };
  for (unsigned left = low_bits(chunk.size()); left != 0;) {
    const unsigned pass = pass_of(std::countr_zero(left));
    std::array<unsigned, kRowDwords> from{};
    unsigned lanes = 0;
    bool moves = false;
    for_each_bit(left, [&](unsigned lane) {
      if (pass_of(lane) != pass) return;
      const unsigned to = address(lane) / 4 % kRowDwords;
      from[to] = lane;
      // The passes for the two words of 64-bit channels then share their shuffle of the mask.
      if (step == kQwordBytes) from[to ^ 1] = lane;
      lanes |= 1 << to;
      moves |= to % chunk.size() != lane;
      left &= ~(1 << lane);
    });

    const auto source_lane = [&](unsigned lane) { return from[lane]; };
    Value moved = moves && !same_in_all_lanes ? b_.permute(value, source_lane) : value;
    Mask mask = moves ? channels_.move_mask(under, source_lane) : under;
    if (lanes != low_bits(kRowDwords)) mask = b_.both(mask, b_.mask_constant(lanes));
    const unsigned index = pass / kGrfBytes;
    const unsigned shift = pass % 4 * 8;
    if (bytes == 2) {
      moved =
          b_.op(shift == 0 ? Op::kInsertLow16 : Op::kInsertHigh16, registers_.row(index), moved);
    } else if (bytes == 1) {
      moved = b_.op(Op::kBitSelect, b_.constant(0xFFu << shift),
                    b_.op(Op::kShl, moved, b_.constant(shift)), registers_.row(index));
    }
    registers_.write_row(index, moved, mask, lanes, under == b_.all(),
                         same_in_all_lanes && bytes == 4);
  }
}

void Regions::write_indirect(const Chunk& chunk, const Operand& dst, Pair value, Mask under) {
  Value address = indirect_address(chunk, dst, false);
  const Value shift = b_.op(Op::kShl, address, b_.constant(3));
  const unsigned bytes = size_of(dst.type);
  const Value bits = bytes < 4 ? b_.op(Op::kShl, b_.constant(low_bits(8 * bytes)), shift) : Value{};
  if (bytes < 4) value.low = b_.op(Op::kShl, value.low, shift);
  for (const Value word :
       {b_.snapshot(value.low), bytes == 8 ? b_.snapshot(value.high) : Value{}}) {
    if (!word) break;
    registers_.write_indirect(address, word, under, bits);
    address = b_.op(Op::kAdd, address, b_.constant(4));
  }
}

void Regions::write(const Chunk& chunk, const Operand& dst, Pair value, Mask under,
                    bool same_in_all_lanes) {
  if (dst.is_null()) return;
  if (dst.write_mask != kFullWriteMask) {
    under = b_.both(under, b_.mask_constant(dst.write_mask * 0x11));
  }
  if (dst.indirect) return write_indirect(chunk, dst, value, under);
  if (dst.is(Arf::kFlag)) return channels_.write_flag_register(chunk, dst, value.low, under);
  const std::optional<unsigned> start = row_address(dst);
  if (!start || dst.is(Arf::kState) || dst.is(Arf::kTimestamp))
    unsupported("writing this architecture register");
  require_within_file(dst, *start, destination_span(chunk.in));

  const unsigned bytes = size_of(dst.type);
  const unsigned step = dst.region.horizontal * bytes;
  if (step != 4 || dst.byte >= 4) {
    // One pass may overwrite a register that the next still needs.
    value = {b_.snapshot(value.low), bytes == 8 ? b_.snapshot(value.high) : Value{}};
  }
  write_words(chunk, *start, step, std::min(bytes, 4u), value.low, under, same_in_all_lanes);
  if (bytes == 8) write_words(chunk, *start + 4, step, 4, value.high, under, same_in_all_lanes);
}

}  // namespace lockstep::emu::gen
