// Channels of formatted accesses in registers, which with D16 hold two each.
#pragma once

#include "emu/gcn/wave.h"

namespace lockstep::emu::gcn {

struct ChannelLayout {
  Operand first = Operand::kOff;
  bool d16 = false;
  bool starts_high = false;
  // With `d16`: the chip's number format or unified format, which says whether the channels are
  // floats or integers.
  Value number_format;
};

// A half that no channel fills keeps its value.
void write_channels(Wave& w, const ChannelLayout& layout, std::span<const Value> channels);
Value read_channel(Wave& w, const ChannelLayout& layout, unsigned index);

}  // namespace lockstep::emu::gcn
