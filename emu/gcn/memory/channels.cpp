#include "emu/gcn/memory/channels.h"

#include "isa/gcn/descriptors.h"
#include "isa/gcn/formats.h"

namespace lockstep::emu::gcn {
namespace {

std::array<uint32_t, 1> number_format_of(uint32_t unified) {
  return {split_format(unified).number};
}

Value by_format(Wave& w, const ChannelLayout& layout, Value if_unsigned, Value if_signed,
                Value if_float) {
  const Value number = w.model.has_unified_formats ? w.b.call(lanes::each_lane<number_format_of>,
                                                              {&layout.number_format, 1}, 1)[0]
                                                   : layout.number_format;
  const auto is = [&](unsigned format) {
    return w.b.compare(Compare::kEq, number, w.constant(format));
  };
  return w.b.select(is(kNumFormatUint), if_unsigned,
                    w.b.select(is(kNumFormatSint), if_signed, if_float));
}

}  // namespace

void write_channels(Wave& w, const ChannelLayout& layout, std::span<const Value> channels) {
  if (!layout.d16) return w.write(layout.first, channels);
  std::vector<Value> words = w.read(layout.first, divide_up(channels.size(), 2));
  for (unsigned index = 0; index < channels.size(); ++index) {
    const Value channel = channels[index];
    const Value half = by_format(w, layout, channel, channel, w.b.op(Op::kFToHalf, channel));
    const bool high = index % 2 != 0 || layout.starts_high;
    words[index / 2] = w.b.op(high ? Op::kInsertHigh16 : Op::kInsertLow16, words[index / 2], half);
  }
  w.write(layout.first, words);
}

Value read_channel(Wave& w, const ChannelLayout& layout, unsigned index) {
  if (!layout.d16) return w.read(layout.first + index);
  const Value word = w.read(layout.first + index / 2);
  const unsigned first = index % 2 != 0 || layout.starts_high ? 16 : 0;
  const Value half = w.field(word, first, 16);
  return by_format(w, layout, half, w.field(word, first, 16, true), w.b.op(Op::kHalfToF, half));
}

}  // namespace lockstep::emu::gcn
