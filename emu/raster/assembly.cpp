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
    case Topology::kPatchList: invalid("patches are drawn without tessellation");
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

}  // namespace

Assembly assemble(const Geometry& geometry, const Memory& memory) {
  if (geometry.count > kMaxVertices) {
    unsupported("a draw of {} vertices is past the limit of {}", geometry.count, kMaxVertices);
  }
  const std::optional<Indices>& indices = geometry.indices;
  std::span<const uint8_t> bytes;
  if (indices) bytes = memory.find(indices->address);
  if (indices && indices->bytes < bytes.size()) bytes = bytes.first(indices->bytes);

  Assembly assembly{corners_of(geometry.topology)};
  std::vector<uint32_t> run;
  for (uint64_t i = geometry.first; i < uint64_t{geometry.first} + geometry.count; ++i) {
    uint32_t index = indices ? 0 : i;
    if (indices) {
      const unsigned size = indices->index_bytes;
      if ((i + 1) * size <= bytes.size()) std::memcpy(&index, &bytes[i * size], size);
      if (indices->restart && index == low_bits(8 * size)) {
        run.clear();
        continue;
      }
      index += geometry.vertex_offset;
    }
    run.push_back(index);
    ++assembly.vertices;
    const size_t first = assembly.indices.size();
    add_primitive(geometry.topology, run, assembly.indices);
    if (geometry.last_vertex_provokes && assembly.indices.size() != first) {
      const auto primitive = std::span(assembly.indices).subspan(first);
      const size_t provoking = last_corner(geometry.topology, run.size(), assembly.corners);
      std::ranges::rotate(primitive, primitive.begin() + static_cast<ptrdiff_t>(provoking));
    }
  }
  return assembly;
}

}  // namespace lockstep::emu::raster
