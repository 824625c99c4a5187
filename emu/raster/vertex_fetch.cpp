#include "emu/raster/vertex_fetch.h"

#include <algorithm>

#include "emu/lanes/kernels/kernels.h"

namespace lockstep::emu::raster {

using lanes::kChunkLanes;

VertexFetch::VertexFetch(const StageRun& run, lanes::Group& group, const Memory& memory,
                         const Geometry& geometry)
    : group_(group),
      planes_(run.interface().shape.planes),
      first_instance_(geometry.first_instance) {
  for (const VertexAttribute& attribute : geometry.attributes) {
    const std::span<const uint8_t> bytes = memory.find(attribute.address);
    Fetch fetch{&attribute,
                bytes.first(std::min<uint64_t>({attribute.bytes, bytes.size(), INT32_MAX}))};
    for (const lanes::Port& port : run.program().attributes) {
      if (port.id / 4 == attribute.location) fetch.rows[port.id % 4] = group_.rows(port);
    }
    if (fetch.rows != texture::ChannelsOut{}) fetches_.push_back(fetch);
  }
}

void VertexFetch::fetch(const Fetch& fetch, const lanes::LaneSet& launched) const {
  const VertexAttribute& attribute = *fetch.attribute;
  const auto& elements = attribute.per_instance ? instances : indices;
  const uint32_t first = attribute.per_instance ? first_instance_ : 0;
  for (unsigned start = 0; start < planes_ * lanes::kGroupLanes; start += kChunkLanes) {
    const uint64_t lanes = lanes::chunk_of(launched, start);
    if (lanes == 0) continue;
    const uint32_t* own = &elements[start];
    std::array<uint32_t, kChunkLanes> divided;
    if (attribute.divisor != 1) {
      for (unsigned lane = 0; lane < kChunkLanes; ++lane)
        divided[lane] = attribute.divisor != 0 ? own[lane] / attribute.divisor : 0;
      own = divided.data();
    }
    std::array<uint32_t, kChunkLanes> offsets;
    uint64_t outside = 0;
    for (unsigned lane = 0; lane < kChunkLanes; ++lane) {
      const uint64_t offset = uint64_t{first + own[lane]} * attribute.stride;
      offsets[lane] = offset;
      if (offset + attribute.format.bytes > fetch.bytes.size()) outside |= uint64_t{1} << lane;
    }
    texture::ChannelsOut out{};
    for (unsigned c = 0; c < 4; ++c)
      out[c] = fetch.rows[c] != nullptr ? fetch.rows[c] + start : nullptr;
    texture::load_texels(attribute.format, fetch.bytes.data(), offsets.data(), lanes & ~outside,
                         out);
    if (group_.listening()) {
      group_.reporter().tell_fixed_function(start,
                                            {.route = lanes::AccessEvent::Route::kVertexFetch,
                                             .lanes = lanes & ~outside,
                                             .address = raw(attribute.address),
                                             .offsets = offsets.data(),
                                             .bytes = attribute.format.bytes});
    }
    if ((lanes & outside) == 0) continue;
    offsets.fill(0);
    const uint32_t* const zeros = offsets.data();
    texture::unpack_texels(attribute.format, {zeros, zeros, zeros, zeros}, lanes & outside, out);
  }
}

}  // namespace lockstep::emu::raster
