#pragma once

#include "emu/raster/draw.h"

namespace lockstep::emu::raster {

// The primitives of one instance.
struct Assembly {
  unsigned corners = 3;
  // Each primitive's vertex indices.
  std::vector<uint32_t> indices;
  uint64_t vertices = 0;  // That were read, without restarts.

  uint64_t primitives() const { return indices.size() / corners; }
};

// Of a primitive's vertices.
enum class Order : uint8_t {
  kProvokingFirst,  // For the rasterizer.
  kAsDrawn,         // As transform feedback has them.
  kWithAdjacent,    // As a geometry shader has them.
};

class Assembler {
 public:
  Assembler(const Geometry& geometry, Order order);

  void add(uint32_t index);
  void restart() { run_.clear(); }

  Assembly assembly;

 private:
  Topology topology_;
  bool last_provokes_;
  Order order_;
  std::vector<uint32_t> run_;  // Since the last restart.
};

Assembly assemble(const Geometry& geometry, const Memory& memory,
                  Order order = Order::kProvokingFirst);

}  // namespace lockstep::emu::raster
