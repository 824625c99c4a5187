#include "emu/gcn/channels.h"

#include "isa/gcn/descriptors.h"

namespace lockstep::emu::gcn {
namespace {

Value by_format(Machine& m, const ChannelLayout& layout, Value if_unsigned, Value if_signed,
                Value if_float) {
  const auto is = [&](unsigned format) {
    return m.b.compare(Compare::kEq, layout.number_format, m.constant(format));
  };
  return m.b.select(is(kNumFormatUint), if_unsigned,
                    m.b.select(is(kNumFormatSint), if_signed, if_float));
}

}  // namespace

void write_channels(Machine& m, const ChannelLayout& layout, std::span<const Value> channels) {
  if (!layout.d16) return m.write(layout.first, channels);
  std::vector<Value> words = m.read(layout.first, divide_up(channels.size(), 2));
  for (unsigned index = 0; index < channels.size(); ++index) {
    const Value channel = channels[index];
    const Value half = by_format(m, layout, channel, channel, m.b.op(Op::kFToHalf, channel));
    const bool high = index % 2 != 0 || layout.starts_high;
    words[index / 2] = m.b.op(high ? Op::kInsertHigh16 : Op::kInsertLow16, words[index / 2], half);
  }
  m.write(layout.first, words);
}

Value read_channel(Machine& m, const ChannelLayout& layout, unsigned index) {
  if (!layout.d16) return m.read(layout.first + index);
  const Value word = m.read(layout.first + index / 2);
  const unsigned first = index % 2 != 0 || layout.starts_high ? 16 : 0;
  const Value half = m.field(word, first, 16);
  return by_format(m, layout, half, m.field(word, first, 16, true), m.b.op(Op::kHalfToF, half));
}

}  // namespace lockstep::emu::gcn
