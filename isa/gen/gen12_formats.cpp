// The formats that came with Gen12, in both directions: the software scoreboard, three sources with
// Align1 regions, and one send for every message.
#include <algorithm>

#include "isa/gen/fields.h"
#include "support/error.h"

namespace lockstep::isa::gen::fields {
namespace {

using Use = Dependency::Use;

constexpr const Layout& kLayout = kLayouts[kGen12Encoding];

// A distance and a token fit together in only one way, which the instruction decides.
constexpr unsigned kBothBit = 0x80;
Use use_with_distance(const Instruction& in) {
  return in.is_out_of_order() ? Use::kSet : Use::kAwaitResult;
}

// A value whose bits are scattered. The lowest come first.
template <size_t kCount>
using Scattered = std::array<Field, kCount>;

void scatter(Bits& bits, std::span<const Field> parts, uint64_t value) {
  for (const Field part : parts) {
    set(bits, part, value);
    value >>= part.width();
  }
}

uint64_t gather(const Bits& bits, std::span<const Field> parts) {
  uint64_t value = 0;
  for (auto part = parts.rbegin(); part != parts.rend(); ++part)
    value = value << part->width() | get(bits, *part);
  return value;
}

struct TernaryOperand {
  Field is_grf;
  Field byte;
  Field reg;
  Scattered<2> type;  // All four share the top bit, which says that they are floats.
  Field horizontal;
  Scattered<2> vertical;
  Field abs;
  Field negate;
  Field is_immediate;
  Field immediate;
};

constexpr Field kIsFloat = bit(39);
constexpr TernaryOperand kTernaryDst{bit(50), {55, 51}, {63, 56}, {{{38, 36}, kIsFloat}}, bit(48)};
constexpr std::array<TernaryOperand, 3> kTernarySources{{
    {bit(66),
     {71, 67},
     {79, 72},
     {{{42, 40}, kIsFloat}},
     {65, 64},
     {bit(35), bit(43)},
     bit(44),
     bit(45),
     bit(46),
     {79, 64}},
    {bit(98),
     {103, 99},
     {111, 104},
     {{{90, 88}, kIsFloat}},
     {97, 96},
     {bit(83), bit(91)},
     bit(86),
     bit(87)},
    {bit(114),
     {119, 115},
     {127, 120},
     {{{82, 80}, kIsFloat}},
     {113, 112},
     {},
     bit(84),
     bit(85),
     bit(47),
     {127, 112}},
}};
constexpr std::array<uint8_t, 4> kTernaryVerticals{0, 1, 4, 8};

void put_ternary_operand(Bits& bits, const TernaryOperand& at, const Operand& operand) {
  scatter(bits, at.type, type_code(operand.type, &TypeInfo::in_ternary, kGen12Encoding));
  if (operand.indirect ||
      (operand.is_immediate() && (at.immediate.width() == 0 || size_of(operand.type) != 2)))
    invalid(
        "an instruction of three sources takes direct registers, and words as its first or last "
        "source");
  if (operand.is_immediate()) {
    set(bits, at.is_immediate, 1);
    return set(bits, at.immediate, operand.bits);
  }
  set(bits, at.is_grf, operand.file == File::kGrf);
  set(bits, at.byte, operand.byte);
  set(bits, at.reg, operand.reg);
  set(bits, at.abs, operand.abs);
  set(bits, at.negate, operand.negate);
}

Operand read_ternary_operand(const Bits& bits, const TernaryOperand& at) {
  const Type type = type_from(gather(bits, at.type), &TypeInfo::in_ternary, kGen12Encoding);
  if (get(bits, at.is_immediate) != 0) {
    if (size_of(type) != 2) invalid("an immediate among three sources is a word");
    return immediate(type, get(bits, at.immediate));
  }
  Operand operand{.file = static_cast<File>(get(bits, at.is_grf)),
                  .type = type,
                  .reg = static_cast<uint8_t>(get(bits, at.reg)),
                  .byte = static_cast<uint8_t>(get(bits, at.byte)),
                  .negate = get(bits, at.negate) != 0,
                  .abs = get(bits, at.abs) != 0};
  check_register(operand);
  return operand;
}

constexpr Scattered<5> kDescriptor{{{91, 81}, {121, 113}, {55, 51}, {71, 67}, {123, 122}}};
// From bit 6.
constexpr Scattered<5> kExtended{{{103, 99}, {47, 35}, {65, 64}, {97, 96}, {127, 124}}};
constexpr Field kEndOfThread = bit(34);
constexpr Field kDescriptorInA0 = bit(48);
constexpr Field kExtendedInA0 = bit(49);
constexpr Field kExtendedDword{42, 40};
constexpr std::array<Place, 3> kSendPlaces{kLayout.dst, kLayout.sources[0], kLayout.sources[1]};

}  // namespace

void put_dependency(Bits& bits, const Instruction& in) {
  const auto [distance, use, token] = in.dependency;
  LOCKSTEP_ASSERT(distance <= kMaxDistance && token < kTokens);
  unsigned code = distance;
  if (use != Use::kNone && distance == 0) {
    code = (static_cast<unsigned>(use) + 1) << 4 | token;
  } else if (use != Use::kNone) {
    if (use != use_with_distance(in))
      invalid("this use of a token cannot go with a distance; put one of them on sync.nop");
    code = kBothBit | distance << 4 | token;
  }
  set(bits, kLayout.dependency, code);
}

void read_dependency(const Bits& bits, Instruction& out) {
  const auto code = static_cast<uint8_t>(get(bits, kLayout.dependency));
  const auto high = static_cast<uint8_t>(code >> 4 & 7);
  const auto token = static_cast<uint8_t>(code % kTokens);
  if ((code & kBothBit) != 0) {
    out.dependency = {high, use_with_distance(out), token};
  } else if (code <= kMaxDistance) {
    out.dependency = {code};
  } else {
    if (high < 2 || high > 4) reserved("scoreboard field", code);
    out.dependency = {0, static_cast<Use>(high - 1), token};
  }
}

void put_align1_ternary(Bits& bits, const Instruction& in) {
  put_ternary_operand(bits, kTernaryDst, in.dst);
  set(bits, kTernaryDst.horizontal, log2_of(in.dst.region.horizontal, 2, "a stride"));
  for (unsigned i = 0; i < 3; ++i) {
    const TernaryOperand& at = kTernarySources[i];
    const Operand& source = in.src[i];
    if (is_float(source.type) != is_float(in.dst.type))
      invalid("an instruction of three sources cannot mix integers and floats");
    put_ternary_operand(bits, at, source);
    if (source.is_immediate()) continue;
    set(bits, at.horizontal, stride_encoding(source.region.horizontal, 4, "a stride"));
    if (i == 2) continue;
    const auto* vertical = std::ranges::find(kTernaryVerticals, source.region.vertical);
    if (vertical == kTernaryVerticals.end())
      invalid("a vertical stride among three sources is 0, 1, 4 or 8");
    scatter(bits, at.vertical, vertical - kTernaryVerticals.begin());
  }
}

void read_align1_ternary(const Bits& bits, Instruction& out) {
  out.dst = read_ternary_operand(bits, kTernaryDst);
  out.dst.region.horizontal = 1 << get(bits, kTernaryDst.horizontal);
  for (unsigned i = 0; i < 3; ++i) {
    const TernaryOperand& at = kTernarySources[i];
    Operand& source = out.src[i] = read_ternary_operand(bits, at);
    if (source.is_immediate()) continue;
    const uint8_t horizontal = stride_from(get(bits, at.horizontal));
    source.region = ternary_region(
        i == 2 ? 8 * horizontal : kTernaryVerticals[gather(bits, at.vertical)], horizontal);
  }
}

void put_unified_send(Bits& bits, const Instruction& in) {
  const Send& send = in.send;
  const std::array operands{in.dst, in.src[0], in.src[1]};
  for (unsigned i = 0; i < operands.size(); ++i) {
    if (!operands[i].is_null() && !operands[i].is_direct_grf())
      invalid("a send's operand must be a directly addressed GRF");
    set(bits, kSendPlaces[i].is_grf, operands[i].file == File::kGrf);
    set(bits, kSendPlaces[i].reg, operands[i].reg);
  }
  set(bits, kEndOfThread, send.end_of_thread);
  set(bits, kDescriptorInA0, send.descriptor_in_a0);
  set(bits, kExtendedInA0, send.extended_in_a0);
  if (!send.descriptor_in_a0) scatter(bits, kDescriptor, send.descriptor);
  if (send.extended_in_a0) return set(bits, kExtendedDword, send.extended_dword);
  scatter(bits, kExtended, send.extended << 10 | send.extended_low << 5 | send.second_length);
}

void read_unified_send(const Bits& bits, Instruction& out) {
  Send& send = out.send;
  const std::array operands{&out.dst, out.src.data(), &out.src[1]};
  for (unsigned i = 0; i < operands.size(); ++i) {
    if (get(bits, kSendPlaces[i].is_grf) == 0) continue;
    *operands[i] = grf(get(bits, kSendPlaces[i].reg), Type::kUD, operands[i]->region);
    check_register(*operands[i]);
  }
  send.end_of_thread = get(bits, kEndOfThread) != 0;
  send.descriptor_in_a0 = get(bits, kDescriptorInA0) != 0;
  send.extended_in_a0 = get(bits, kExtendedInA0) != 0;
  if (!send.descriptor_in_a0) send.descriptor = gather(bits, kDescriptor);
  if (send.extended_in_a0) {
    send.extended_dword = get(bits, kExtendedDword);
    return;
  }
  const uint64_t extended = gather(bits, kExtended);
  send.second_length = extract_bits(extended, 0, 5);
  send.extended_low = extract_bits(extended, 5, 5);
  send.extended = extended >> 10;
}

}  // namespace lockstep::isa::gen::fields
