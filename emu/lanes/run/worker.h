// What the groups that one thread runs for one shader of one launch have in common.
#pragma once

#include <optional>
#include <unordered_map>
#include <utility>

#include "emu/core/observer.h"
#include "emu/hazard/tracker.h"
#include "emu/lanes/run/listener.h"

namespace lockstep::emu::lanes {

// The descriptor that a step last resolved.
template <class Resolved>
struct Binding {
  std::array<uint32_t, kMaxKeyWords> key{};
  std::optional<Resolved> resolved;
  uint8_t scattered_runs = 0;  // For so many more, the step's lanes are taken to be far apart.
};

struct BoundBuffer {
  isa::BufferView view;
  uint8_t* base = nullptr;
  uint32_t bytes = 0;  // Those of the view that are mapped.
};

struct BoundImage {
  texture::Surface surface;
  isa::Sampler sampler;
  unsigned dimensions = 0;
  bool layered = false;
  bool is_buffer = false;
  isa::GpuAddress address{};
};

// Finding an image takes long, so a step that picks from an array of them keeps many.
struct ImageBindings {
  static constexpr unsigned kSlotBits = 12;

  std::unordered_map<uint32_t, Binding<BoundImage>> slots;  // By a hash of the key.
  const Binding<BoundImage>* last = nullptr;
};

// Something for the observer. Threads take work in any order, so events wait, with the place of
// their work in the launch, until all can be told in that order.
template <class Event>
struct Ordered {
  uint64_t order = 0;
  Event event;
};

// What a lane of a geometry shader tells the fixed-function hardware.
struct Emission {
  uint32_t lane = 0;  // In the group.
  uint32_t stream = 0;
  std::optional<uint32_t> vertex;  // Where it is; without one, the strip ends.
};

struct Worker {
  Worker(const Program& program, const Memory& memory, std::vector<uint32_t> uniforms)
      : program(program),
        memory(memory),
        uniforms(std::move(uniforms)),
        buffers(program.tables.memory.size()),
        images(program.tables.images.size()),
        block_runs(program.blocks.size()) {}

  // Whether a finding would be the first of its rule at its offset.
  bool is_unreported(std::string_view rule, uint32_t offset) const;
  void report(Finding finding);

  const Program& program;
  const Memory& memory;
  std::vector<uint32_t> uniforms;
  std::optional<hazard::Tracker> hazards;  // Unless the code is proved clean.
  uint64_t max_instructions = ~uint64_t{0};
  std::optional<uint32_t> runs_before_compiling;  // Absent for never.
  bool robust_buffers = false;
  bool robust_images = false;
  uint32_t lane_scratch_bytes = 0;
  uint32_t wave_scratch_bytes = 0;
  std::vector<AccessListener*> listeners;

  std::vector<Binding<BoundBuffer>> buffers;
  std::vector<ImageBindings> images;
  Memory::Range last_range;

  uint64_t order = 0;  // Of the work in hand.
  uint64_t waves = 0;
  std::vector<uint64_t> block_runs;
  std::vector<Emission> emissions;
  std::vector<Ordered<Finding>> findings;
  std::vector<Ordered<TraceStep>> trace;
};

}  // namespace lockstep::emu::lanes
