#include "emu/gen/channels.h"

#include "support/error.h"

namespace lockstep::emu::gen {
namespace {

constexpr unsigned kFlagBytes = 4;

}  // namespace

Channels::Channels(lanes::Builder& builder) : b_(builder) {
  for (unsigned i = 0; i < flag_bytes_.size(); ++i) {
    flag_bytes_[i] = b_.mask_register(
        fmt::format("f{}.{}[{}:{}]", i / kFlagBytes, i / 2 % 2, i % 2 * 8 + 7, i % 2 * 8));
  }
}

Mask Channels::flag_byte(const Instruction& in, unsigned plane) const {
  return flag_bytes_[in.flag / 2 * kFlagBytes + (in.flag % 2 * 2 + plane) % kFlagBytes];
}

Mask Channels::own_lanes(const Chunk& chunk) {
  if (chunk.size() == kRowDwords) return b_.all();
  return b_.mask_constant(low_bits(chunk.size()) << chunk.in.first_channel % kRowDwords);
}

Mask Channels::move_mask(Mask mask, const std::function<unsigned(unsigned)>& from) {
  if (mask == b_.all()) return mask;
  const Value zero = b_.constant(0);
  const Value moved = b_.permute(b_.select(mask, b_.constant(1), zero), from);
  return b_.compare(lanes::Compare::kNe, moved, zero);
}

Mask Channels::repeat_across_row(const Chunk& chunk, Mask mask) {
  if (chunk.size() == kRowDwords) return mask;
  if (chunk.size() == 1) return b_.any(b_.both(mask, own_lanes(chunk)));
  const unsigned first = chunk.in.first_channel % kRowDwords;
  return move_mask(mask, [&](unsigned lane) { return first + lane % chunk.size(); });
}

Mask Channels::enabled(const Chunk& chunk) {
  if (chunk.in.no_mask) return b_.all();
  if (chunk.plane() >= b_.shape().planes) return b_.none();
  return repeat_across_row(chunk, b_.active(chunk.plane()));
}

Mask Channels::predicate(const Chunk& chunk) {
  const Instruction& in = chunk.in;
  if (in.predicate == Predicate::kNone) return b_.all();
  const unsigned control = static_cast<unsigned>(in.predicate);
  Mask result = flag_byte(in, chunk.plane());
  if (in.predicate != Predicate::kNormal) {
    if (in.predicate < (in.is_align16() ? Predicate::kAny4H : Predicate::kAny2H)) {
      unsupported("this predicate control");
    }
    // "All" is no bit clear.
    const bool wants_all = control % 2 == 1;
    const unsigned group = 1u << (control / 2 - 1);
    const unsigned planes = divide_up(group, kRowDwords);
    Mask found = b_.none();
    for (unsigned i = 0; i < planes; ++i) {
      const Mask bits = flag_byte(in, chunk.plane() / planes * planes + i);
      found = b_.either(found, wants_all ? b_.invert(bits) : bits);
    }
    found = b_.any(found, std::min(group, kRowDwords));
    result = wants_all ? b_.invert(found) : found;
  }
  return repeat_across_row(chunk, in.invert_predicate ? b_.invert(result) : result);
}

void Channels::write_flag(const Chunk& chunk, Mask value, Mask under) {
  b_.write(flag_byte(chunk.in, chunk.plane()), value, b_.both(under, own_lanes(chunk)));
}

Value Channels::channel_bits(const std::function<Mask(unsigned plane)>& mask) {
  Value bits = b_.ballot(mask(0));
  for (unsigned plane = 1; plane < b_.shape().planes; ++plane) {
    bits = b_.op(Op::kShlOr, b_.ballot(mask(plane)), b_.constant(plane * kRowDwords), bits);
  }
  return bits;
}

Value Channels::read_register(const Chunk& chunk, const Operand& source) {
  const unsigned bytes = size_of(source.type);
  const bool is_scalar = chunk.in.exec_size == 1 || source.region.is_scalar();
  if (source.is(Arf::kFlag) && is_scalar && source.byte + bytes <= kFlagBytes) {
    const unsigned first = (source.reg & 0xF) * kFlagBytes + source.byte;
    Value bits = b_.ballot(flag_bytes_[first]);
    for (unsigned i = 1; i < bytes; ++i) {
      bits = b_.op(Op::kShlOr, b_.ballot(flag_bytes_[first + i]), b_.constant(8 * i), bits);
    }
    return bits;
  }
  if (source.is(Arf::kChannelEnable) && is_scalar && bytes <= 4) {
    const Value bits = channel_bits([&](unsigned plane) { return b_.active(plane); });
    const unsigned quarter = chunk.in.first_channel / kRowDwords * kRowDwords;
    return b_.op(Op::kShrU, bits, b_.constant(quarter));
  }
  unsupported("this use of an architecture register");
}

void Channels::write_flag_register(const Chunk& chunk, const Operand& dst, Value value,
                                   Mask under) {
  if (chunk.in.exec_size != 1 || dst.byte + size_of(dst.type) > kFlagBytes) {
    unsupported("writing a flag register from more than one channel");
  }
  for (unsigned i = 0; i < size_of(dst.type); ++i) {
    const Mask bits = b_.mask_from_words({b_.op(Op::kShrU, value, b_.constant(8 * i))});
    b_.write(flag_bytes_[(dst.reg & 0xF) * kFlagBytes + dst.byte + i], bits, under);
  }
}

}  // namespace lockstep::emu::gen
