#pragma once

#include "emu/launch/stage_run.h"
#include "emu/raster/assembly.h"
#include "emu/raster/segment.h"
#include "emu/raster/vertex_fetch.h"

namespace lockstep::emu::raster {

// Fetches and shades vertices, on one thread.
class VertexStage {
 public:
  VertexStage(StageRun& run, const Memory& memory, const Geometry& geometry,
              const Assembly& assembly, const VertexLayout& layout);

  // Fills the segment's corners and records. False if the shader failed.
  bool shade(Segment& segment, uint32_t primitives, uint64_t order);

 private:
  void list_vertices(Segment& segment, uint32_t primitives);
  lanes::LaneSet load_inputs(uint32_t count);

  StageRun& run_;
  const Geometry& geometry_;
  const Assembly& assembly_;
  const VertexLayout& layout_;
  lanes::Worker& worker_;
  lanes::Group group_;
  VertexFetch fetch_;
  std::vector<uint16_t> positions_;  // Of each invocation of a full group.

  std::vector<uint32_t> indices_;  // Of the vertices to shade.
  std::vector<uint32_t> instances_;
  uint32_t first_ = 0;  // The one that is in the group's first lane.
};

}  // namespace lockstep::emu::raster
