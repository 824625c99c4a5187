#pragma once

#include "emu/launch/stage_run.h"
#include "emu/raster/blend.h"
#include "emu/raster/depth_stencil.h"
#include "emu/raster/fragment_inputs.h"

namespace lockstep::emu::raster {

// Packs quads into waves, shades them, and writes the results in the order that they came. One
// thread has it, and one tile at a time.
class FragmentStage {
 public:
  FragmentStage(StageRun& run, const Draw& draw, const Attachments& attachments,
                const VertexLayout& layout, const DepthStencilTest& depth_stencil);

  const FragmentInputs& inputs() const { return inputs_; }
  // Whether depth and stencil are the caller's to test, before it adds a quad.
  bool tests_early() const { return tests_early_; }
  uint64_t samples_passed() const { return samples_passed_; }
  uint64_t invocations() const { return invocations_; }  // Without helpers.

  void start_tile(uint64_t order) { worker_.order = order; }
  // Quads from here on are of another facet. `add` copies it when it must.
  void start_facet() { facet_ = nullptr; }
  // Adds a row of quads from `first` on: those that have a bit in `which`, with their coverage.
  void add(const Quad& first, const Coverage* row, uint64_t which);
  void flush();

 private:
  struct Target {
    const ColorTarget* state = nullptr;
    const texture::Surface* surface = nullptr;
    Colors colors;  // Of the group's first chunk.
  };
  // What the quads so far have covered at one place of the tile.
  struct Stamp {
    uint32_t run = 0;
    Coverage coverage = 0;
  };

  static constexpr unsigned kMaxQuads = lanes::kMaxPlanes * lanes::kGroupQuads;

  Invocation identify(unsigned wave, unsigned index) const;
  uint32_t* output(unsigned word);
  void find_targets();
  std::span<Fragment> fragments() { return std::span(fragments_).first(count_); }
  void make_room(const Facet& facet);
  uint64_t enqueue(const Quad& first, const Coverage* row, uint64_t which, Coverage samples);
  size_t test_row(std::span<Fragment> fragments) const;
  void test_late();
  void describe_primitives();
  bool shade();
  Coverage apply_shader_masks(const Fragment& fragment, const lanes::LaneSet& alive) const;
  void write_run(std::span<const Fragment> fragments, const lanes::LaneSet* known);
  void tell_writes(const Target& target, unsigned start, uint64_t lanes) const;

  StageRun& run_;
  const Draw& draw_;
  const Attachments& attachments_;
  const DepthStencilTest& depth_stencil_;
  const lanes::Shape shape_;
  const bool per_sample_;
  lanes::Worker& worker_;
  lanes::Group group_;
  FragmentInputs inputs_;
  lanes::Primitives primitives_;
  std::vector<Target> targets_;
  const uint32_t* depths_;
  const uint32_t* references_;
  const uint32_t* sample_masks_;
  const uint32_t* alphas_;
  bool tests_early_;
  uint64_t samples_passed_ = 0;
  uint64_t invocations_ = 0;

  const std::array<uint32_t, 3>* traced_;
  const unsigned primitives_per_wave_;
  const unsigned quads_per_wave_;
  const unsigned slots_;                       // For quads, in all the group's waves.
  std::array<uint16_t, kMaxQuads> positions_;  // Of each slot.
  unsigned next_slot_ = 0;
  unsigned counted_wave_ = 0;  // The first slot of the wave that the next is about.
  unsigned facets_in_wave_ = 0;
  const Facet* facet_ = nullptr;
  std::vector<Facet> facets_;
  std::array<Fragment, kMaxQuads> fragments_;
  unsigned count_ = 0;  // Of those in use.
  lanes::LaneSet covered_{};

  // No two fragments of a run cover the same sample, so they can be written at once.
  std::vector<uint32_t> run_starts_;
  uint32_t current_run_ = 1;
  std::vector<Stamp> stamps_;
  alignas(64) std::array<uint32_t, lanes::kMaxPlanes * lanes::kGroupLanes> offsets_{};
};

}  // namespace lockstep::emu::raster
