#include "emu/raster/chain/feedback.h"

#include <cstring>

namespace lockstep::emu::raster {

Feedback::Grant Feedback::admit(unsigned stream, uint64_t primitives, unsigned corners) {
  generated_[stream] += primitives;
  std::optional<uint64_t> room;
  for (const FeedbackBuffer& buffer : buffers_) {
    if (buffer.stride == 0 || buffer.stream != stream) continue;
    const uint64_t vertices =
        (buffer.bytes - std::min<uint64_t>(buffer.offset, buffer.bytes)) / buffer.stride;
    room = std::min(room.value_or(primitives), (vertices - vertices_[stream]) / corners);
  }
  captured_[stream] += room.value_or(0);
  const Grant grant{vertices_[stream], room.value_or(0) * corners};
  vertices_[stream] += grant.vertices;
  return grant;
}

void Feedback::write(unsigned stream, uint64_t vertex, std::span<const isa::Capture> captures,
                     const VertexLayout& layout, const uint32_t* record) const {
  for (const isa::Capture& capture : captures) {
    const FeedbackBuffer& buffer = buffers_.at(capture.buffer);
    const unsigned slot = layout.slots.at(capture.word);
    if (buffer.stride == 0 || buffer.stream != stream || slot == lanes::kNoSlot) continue;
    const isa::GpuAddress place =
        buffer.address + (buffer.offset + vertex * buffer.stride + capture.offset);
    std::memcpy(memory_.at(place, sizeof *record).data(), &record[slot], sizeof *record);
  }
}

void Feedback::add_counts_to(DrawResult& result) const {
  result.generated = generated_;
  result.captured = captured_;
  std::ranges::transform(buffers_, result.feedback_offsets.begin(),
                         [&](const FeedbackBuffer& buffer) {
                           return buffer.offset + vertices_.at(buffer.stream) * buffer.stride;
                         });
}

}  // namespace lockstep::emu::raster
