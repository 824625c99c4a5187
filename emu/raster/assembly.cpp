#include "emu/raster/assembly.h"

#include <algorithm>
#include <cstring>

#include "support/error.h"

namespace lockstep::emu::raster {
namespace {

constexpr uint32_t kMaxVertices = 1 << 26;

// Adds the primitive, if there is one, that the last vertex of a run completes.
void add_primitive(Topology topology, const std::vector<uint32_t>& run,
                   std::vector<uint32_t>& out) {
  const size_t size = run.size();
  const auto add_if = [&](bool complete, std::initializer_list<size_t> from_end) {
    if (!complete) return;
    for (const size_t distance : from_end) out.push_back(run[size - distance]);
  };
  switch (topology) {
    case Topology::kPatchList: return;
    case Topology::kPointList: return add_if(true, {1});
    case Topology::kDiagonalList:
    case Topology::kLineList: return add_if(size % 2 == 0, {2, 1});
    case Topology::kLineStrip: return add_if(size >= 2, {2, 1});
    case Topology::kRectangleList:
    case Topology::kTriangleList: return add_if(size % 3 == 0, {3, 2, 1});
    case Topology::kTriangleStrip: return add_if(size >= 3, {3, 1 + size % 2, 2 - size % 2});
    case Topology::kTriangleFan: return add_if(size >= 3, {2, 1, size});
    case Topology::kLineListWithAdjacency: return add_if(size % 4 == 0, {3, 2});
    case Topology::kLineStripWithAdjacency: return add_if(size >= 4, {3, 2});
    case Topology::kTriangleListWithAdjacency: return add_if(size % 6 == 0, {6, 4, 2});
    case Topology::kTriangleStripWithAdjacency:
      return add_if(size >= 6 && size % 2 == 0, {6, 2 + size % 4, 4 - size % 4});
  }
}

// Where `add_primitive` puts the latest of a primitive's vertices. A fan has its centre after that
// one, and every other triangle of a strip is turned.
unsigned last_corner(Topology topology, size_t run_size, unsigned corners) {
  const bool is_second = topology == Topology::kTriangleFan ||
                         (topology == Topology::kTriangleStrip && run_size % 2 == 0) ||
                         (topology == Topology::kTriangleStripWithAdjacency && run_size % 4 == 0);
  return is_second ? 1 : corners - 1;
}

unsigned corners_of(Topology topology) {
  switch (topology) {
    case Topology::kPointList: return 1;
    case Topology::kDiagonalList:
    case Topology::kLineList:
    case Topology::kLineStrip:
    case Topology::kLineListWithAdjacency:
    case Topology::kLineStripWithAdjacency: return 2;
    default: return 3;
  }
}

unsigned corners_with_adjacent(Topology topology) {
  const bool has_adjacent = topology >= Topology::kLineListWithAdjacency &&
                            topology <= Topology::kTriangleStripWithAdjacency;
  return corners_of(topology) * (has_adjacent ? 2 : 1);
}

// A triangle's far neighbour is the last vertex of the run, until another triangle follows it.
void add_with_adjacent(const std::vector<uint32_t>& run, bool last_provokes,
                       std::vector<uint32_t>& out) {
  const size_t size = run.size();
  if (size < 6 || size % 2 != 0) return;
  const bool is_odd = size % 4 == 0;
  if (size > 6) out[out.size() - (last_provokes && !is_odd ? 1 : 3)] = run[size - 2];
  const size_t behind = size > 6 ? 8 : 5;
  for (const size_t distance : is_odd ? std::array<size_t, 6>{6, 3, 2, 1, 4, behind}
                                      : std::array<size_t, 6>{6, behind, 4, 1, 2, 3})
    out.push_back(run[size - distance]);
  if (is_odd && last_provokes) std::rotate(out.end() - 6, out.end() - 2, out.end());
}

}  // namespace

Assembler::Assembler(const Geometry& geometry, Order order)
    : topology_(geometry.topology), last_provokes_(geometry.last_vertex_provokes), order_(order) {
  assembly.corners = topology_ == Topology::kPatchList ? geometry.patch_vertices
                     : order == Order::kWithAdjacent   ? corners_with_adjacent(topology_)
                                                       : corners_of(topology_);
  if (assembly.corners == 0 || assembly.corners > isa::kMaxPatchVertices)
    invalid("a patch cannot have {} vertices", assembly.corners);
}

void Assembler::add(uint32_t index) {
  run_.push_back(index);
  ++assembly.vertices;
  std::vector<uint32_t>& out = assembly.indices;
  const unsigned corners = assembly.corners;
  if (topology_ == Topology::kPatchList || corners > 3) {
    if (topology_ == Topology::kTriangleStripWithAdjacency)
      return add_with_adjacent(run_, last_provokes_, out);
    const bool is_complete = topology_ == Topology::kLineStripWithAdjacency
                                 ? run_.size() >= corners
                                 : run_.size() % corners == 0;
    if (is_complete) out.insert(out.end(), run_.end() - corners, run_.end());
    return;
  }
  const size_t first = out.size();
  add_primitive(topology_, run_, out);
  if (!last_provokes_ || out.size() == first) return;
  const size_t provoking = last_corner(topology_, run_.size(), corners);
  const size_t leading = order_ == Order::kProvokingFirst ? provoking : (provoking + 1) % corners;
  std::rotate(out.end() - corners, out.end() - corners + static_cast<ptrdiff_t>(leading),
              out.end());
}

Assembly assemble(const Geometry& geometry, const Memory& memory, Order order) {
  if (geometry.count > kMaxVertices) {
    unsupported("a draw of {} vertices is past the limit of {}", geometry.count, kMaxVertices);
  }
  const std::optional<Indices>& indices = geometry.indices;
  std::span<const uint8_t> bytes;
  if (indices) bytes = memory.find(indices->address);
  if (indices && indices->bytes < bytes.size()) bytes = bytes.first(indices->bytes);

  Assembler assembler(geometry, order);
  for (uint64_t i = geometry.first; i < uint64_t{geometry.first} + geometry.count; ++i) {
    uint32_t index = indices ? 0 : i;
    if (indices) {
      const unsigned size = indices->index_bytes;
      if ((i + 1) * size <= bytes.size()) std::memcpy(&index, &bytes[i * size], size);
      if (indices->restart && index == low_bits(8 * size)) {
        assembler.restart();
        continue;
      }
      index += geometry.vertex_offset;
    }
    assembler.add(index);
  }
  return std::move(assembler.assembly);
}

}  // namespace lockstep::emu::raster
