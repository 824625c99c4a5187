#pragma once

#include "emu/launch/stage_run.h"
#include "emu/raster/fragment/blend.h"
#include "emu/raster/fragment/depth_stencil.h"
#include "emu/raster/fragment/fragment_inputs.h"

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
  void start_facet() { has_facet_ = false; }
  void add(const QuadRow& row);
  void flush();

 private:
  struct Target {
    const ColorTarget* state = nullptr;
    const texture::Surface* surface = nullptr;
    Colors colors;  // Of the group's first chunk.
  };

  Invocation identify(unsigned wave, unsigned index) const;
  uint32_t* output(unsigned word);
  void find_targets();
  void make_room(const Facet& facet);
  void enqueue(const QuadRow& row, uint64_t columns, Coverage samples, unsigned sample);
  unsigned test_row(unsigned first);
  void test_late();
  bool shade();
  Coverage apply_shader_masks(unsigned slot, const lanes::LaneSet& alive) const;
  void write(const Target& target, const lanes::LaneSet& written);
  void write_runs(bool as_covered);
  void tell_writes(const Target& target, unsigned start, uint64_t lanes) const;

  StageRun& run_;
  const Draw& draw_;
  const Attachments& attachments_;
  const DepthStencilTest& depth_stencil_;
  const lanes::Shape shape_;
  const bool per_sample_;
  lanes::Worker& worker_;
  lanes::Group group_;
  Fragments fragments_;
  lanes::Primitives primitives_;
  FragmentInputs inputs_;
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
  unsigned counted_wave_ = 0;  // The first slot of the wave that the next is about.
  unsigned facets_in_wave_ = 0;
  bool has_facet_ = false;  // The one in hand is the last of the fragments'.
  lanes::LaneSet covered_{};
  QuadRow late_row_{};
  LaneWords offsets_{};
};

}  // namespace lockstep::emu::raster
