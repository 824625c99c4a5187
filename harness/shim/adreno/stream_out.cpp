#include "harness/shim/adreno/stream_out.h"

#include "isa/adreno/raster_registers.h"

namespace lockstep::harness::shim::adreno {
namespace {

using namespace isa::adreno::regs;

uint32_t first_register(unsigned buffer) { return kVpcStreamBuffers + kStreamBufferWords * buffer; }

}  // namespace

emu::raster::FeedbackBuffers StreamOut::buffers() const {
  const isa::adreno::Registers& r = context_.registers();
  emu::raster::FeedbackBuffers all;
  for (unsigned n = 0; n < all.size() && r[kStreamOutIsOff] == 0; ++n) {
    const uint32_t stream = extract_bits(r[kBufferStreams], 3 * n, 3);
    if (stream == 0) continue;
    if (stream > isa::kStreams) invalid("there is no stream {}", stream - 1);
    const uint32_t own = first_register(n);
    all[n] = {r.address(own), r[own + kStreamBufferBytes], r[own + kStreamBufferOffset],
              4 * r[kStreamBufferStride + own], static_cast<uint8_t>(stream - 1)};
  }
  return all;
}

void StreamOut::advance(const emu::raster::Draw& draw, const emu::raster::DrawResult& result) {
  for (unsigned n = 0; n < draw.feedback.size(); ++n) {
    if (draw.feedback[n].stride == 0) continue;
    context_.set_registers(
        first_register(n) + kStreamBufferOffset,
        std::array{std::max(draw.feedback[n].offset, result.feedback_offsets[n])});
  }
  if (context_.registers()[kStreamOutIsOff] != 0) return;
  for (unsigned stream = 0; stream < counts_.size(); ++stream) {
    counts_[stream].captured += result.captured[stream];
    counts_[stream].generated += result.generated[stream];
  }
}

void StreamOut::write_offset(unsigned buffer) {
  const isa::adreno::Registers& r = context_.registers();
  const uint32_t own = first_register(buffer);
  gpu_.write(r.address(own + kStreamBufferFlush),
             std::array{r[own + kStreamBufferOffset] / r.map().feedback_unit});
}

void StreamOut::write_counts() {
  gpu_.write(context_.registers().address(kVpcStreamCounts),
             std::bit_cast<std::array<uint32_t, sizeof counts_ / 4>>(counts_));
}

}  // namespace lockstep::harness::shim::adreno
