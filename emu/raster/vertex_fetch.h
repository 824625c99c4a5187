#pragma once

#include "emu/launch/stage_run.h"
#include "emu/raster/draw.h"

namespace lockstep::emu::raster {

// Gives a group's lanes their attributes, on chips whose fixed-function hardware fetches them.
class VertexFetch {
 public:
  VertexFetch(const StageRun& run, lanes::Group& group, const Memory& memory,
              const Geometry& geometry);

  void run(const lanes::LaneSet& launched) const {
    for (const Fetch& each : fetches_) fetch(each, launched);
  }

  // By position. The caller fills them in.
  std::array<uint32_t, lanes::kMaxPlanes * lanes::kGroupLanes> indices{};
  std::array<uint32_t, lanes::kMaxPlanes * lanes::kGroupLanes> instances{};

 private:
  struct Fetch {
    const VertexAttribute* attribute = nullptr;
    std::span<const uint8_t> bytes;
    texture::ChannelsOut rows{};
  };

  void fetch(const Fetch& fetch, const lanes::LaneSet& launched) const;

  lanes::Group& group_;
  unsigned planes_;
  uint32_t first_instance_;
  std::vector<Fetch> fetches_;
};

}  // namespace lockstep::emu::raster
