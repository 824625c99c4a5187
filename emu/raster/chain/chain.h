// The stages before the rasterizer, where a draw has more of them than a vertex shader, or captures
// what they make. Each turns primitives into others and hands those on, so memory stays bounded
// however much they amplify. They share rings in memory, and so run on one thread.
#pragma once

#include "emu/raster/assembly.h"
#include "emu/raster/chain/batch_runner.h"
#include "emu/raster/chain/feedback.h"

namespace lockstep::emu::raster {

// By stage. Null for one that has no program.
using StageRuns = std::array<StageRun*, isa::kStageCount>;

class Chain {
 public:
  // It takes the corners, ids and records of finished primitives, and returns false to stop.
  using Sink = std::function<bool(const Segment&)>;

  Chain(const Device& device, const Draw& draw, const StageRuns& runs);

  static bool is_needed(const Draw& draw, const StageRuns& runs);
  // The words of the vertices that reach the rasterizer, and the stage that makes them.
  static std::vector<uint16_t> outputs_of(const StageRun& last);
  static StageRun& last_of(const StageRuns& runs);

  const Assembly& assembly() const { return assembly_; }
  unsigned output_corners() const;
  void run(const VertexLayout& layout, Sink sink);
  void add_counts_to(DrawResult& result) const;

 private:
  // The invocations that make some primitives' vertices, and which of them each corner is.
  struct Primitives {
    unsigned corners = 0;
    std::vector<Lane> vertices;
    std::vector<uint32_t> indices;
    std::vector<uint32_t> ids;

    size_t size() const { return ids.size(); }
  };
  struct Emitted {
    uint32_t invocation = 0;  // In the batch.
    lanes::Emission emission;
  };

  std::optional<BatchRunner>& runner(isa::Stage stage) {
    return runners_[static_cast<size_t>(stage)];
  }
  Primitives take_input(uint64_t first, uint64_t count) const;
  std::vector<Lane> unroll(const Primitives& primitives, size_t first, size_t count,
                           BatchRunner* producer) const;
  bool run_pair(isa::Stage producer, BatchRunner& consumer, const Primitives& primitives,
                size_t first, size_t count, ChipMemory& memory, std::vector<Lane>& consumers,
                const BatchRunner::Done& done);
  bool tessellate_patches(const Primitives& patches);
  bool forward(isa::Stage producer, const Primitives& primitives);
  bool run_geometry(isa::Stage producer, const Primitives& primitives, size_t first, size_t count);
  bool finish_strips(std::span<const Emitted> emitted, std::span<const Lane> invocations,
                     unsigned stream);
  bool shade(BatchRunner& last, const Primitives& primitives, unsigned stream);
  void copy_outputs(BatchRunner& from, unsigned lane, uint32_t* record) const;
  bool deliver(const Primitives& primitives, unsigned stream, Feedback::Grant grant,
               const Linkage& last);

  const Device& device_;
  const Draw& draw_;
  std::array<std::optional<BatchRunner>, isa::kStageCount> runners_;
  const Assembly assembly_;
  Feedback feedback_;
  const VertexLayout* layout_ = nullptr;
  Sink sink_;

  ChipMemory patch_memory_;
  ChipMemory geometry_memory_;
  std::vector<uint32_t> records_;  // Of the vertices that the last stage has just made.
  std::array<uint32_t, isa::kStageCount> batches_{};
  std::array<uint64_t, isa::kStageCount> invocations_{};
  uint64_t patches_ = 0;
};

}  // namespace lockstep::emu::raster
