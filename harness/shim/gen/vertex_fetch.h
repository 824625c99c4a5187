// The vertex fetcher (VF): buffers and elements, which commands set one by one.
#pragma once

#include <map>

#include "harness/shim/gen/state.h"

namespace lockstep::harness::shim::gen {

class VertexFetch {
 public:
  void set_buffers(Packet packet);
  void set_elements(Packet packet);
  void set_instancing(Packet packet);

  // An element's location is its number.
  std::vector<isa::gen::VertexElement> elements(const State& state) const;
  std::vector<emu::raster::VertexAttribute> attributes() const;

 private:
  Packet element(unsigned index) const;
  unsigned element_count() const;

  std::map<uint32_t, isa::BufferView> buffers_;
  std::vector<uint32_t> elements_;
  std::map<uint32_t, uint32_t> step_rates_;  // Of the elements that are instanced.
};

}  // namespace lockstep::harness::shim::gen
