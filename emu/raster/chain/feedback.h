// The counting for transform feedback, and the writing where fixed-function hardware does it.
#pragma once

#include "emu/raster/segment.h"

namespace lockstep::emu::raster {

class Feedback {
 public:
  // The vertices of some primitives that the buffers have room for.
  struct Grant {
    uint64_t first = 0;  // Counted from the start of the draw.
    uint64_t vertices = 0;
  };

  Feedback(const Memory& memory, const FeedbackBuffers& buffers)
      : memory_(memory), buffers_(buffers) {}

  // Only whole primitives are taken, and only while all of the stream's buffers have room.
  Grant admit(unsigned stream, uint64_t primitives, unsigned corners);
  void write(unsigned stream, uint64_t vertex, std::span<const isa::Capture> captures,
             const VertexLayout& layout, const uint32_t* record) const;
  void add_counts_to(DrawResult& result) const;

 private:
  const Memory& memory_;
  const FeedbackBuffers& buffers_;
  // By stream.
  std::array<uint64_t, isa::kStreams> generated_{};
  std::array<uint64_t, isa::kStreams> captured_{};
  std::array<uint64_t, isa::kStreams> vertices_{};
};

}  // namespace lockstep::emu::raster
