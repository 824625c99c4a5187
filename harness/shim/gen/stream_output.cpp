#include "harness/shim/gen/stream_output.h"

namespace lockstep::harness::shim::gen {

using namespace isa::gen::state::so;

void StreamOutput::set_buffer(unsigned index, Packet packet) {
  require_value(packet[kKeepsOffsetInMemory], 0, "Stream Output Buffer Offset Address Enable");
  buffers_[index] = {};
  if (packet[kBufferEnable] != 0)
    buffers_[index] = {address_in(packet, kAddress), 4 * (uint64_t{packet[kLastDword]} + 1)};
  if (packet[kWritesOffset] != 0) offsets[index] = packet[kOffset];
}

emu::raster::FeedbackBuffers StreamOutput::buffers(const State& state) const {
  emu::raster::FeedbackBuffers all;
  for (uint8_t stream = 0; state.has(kEnable) && stream < isa::kStreams; ++stream) {
    for_each_bit(state[buffers_of(stream)], [&](unsigned n) {
      if (buffers_[n].bytes != 0)
        all[n] = {buffers_[n].address, buffers_[n].bytes, offsets[n], state[pitch(n)], stream};
    });
  }
  return all;
}

std::vector<isa::Capture> StreamOutput::captures(const State& state) {
  std::vector<isa::Capture> all;
  std::array<uint16_t, isa::kFeedbackBuffers> next{};
  for (unsigned stream = 0; state.has(kEnable) && stream < isa::kStreams; ++stream) {
    for (unsigned index = 0; index < state[declarations(stream)]; ++index) {
      const uint32_t fields = state[declaration(stream, index)];
      const uint8_t buffer = kBufferSlot.of(fields);
      const unsigned slot = 2 * state[read_offset(stream)] + kSlot.of(fields);
      for_each_bit(kComponents.of(fields), [&](unsigned component) {
        if (kIsHole.of(fields) == 0)
          all.push_back({static_cast<uint16_t>(4 * slot + component), buffer, next[buffer]});
        next[buffer] += 4;
      });
    }
  }
  return all;
}

}  // namespace lockstep::harness::shim::gen
