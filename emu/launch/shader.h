// Machine code with its launch state, ready to run.
//
// Each target has functions that take code bytes and its own launch state from isa/, and give a
// Shader, which is worth keeping, and the uniform words of one launch. All that runs them is
// shared.
#pragma once

#include <memory>
#include <mutex>

#include "emu/core/observer.h"
#include "emu/hazard/rules.h"
#include "emu/lanes/ir/builder.h"
#include "emu/timing/model.h"
#include "isa/common/listing.h"

namespace lockstep::emu {

struct Linkage;

// What the launch state tells the fixed-function hardware.
struct Interface {
  isa::Stage stage = isa::Stage::kCompute;
  lanes::Shape shape;
  uint32_t lane_scratch_bytes = 0;
  uint32_t wave_scratch_bytes = 0;

  // Invocations fill waves in the order of their local index.
  std::array<uint32_t, 3> workgroup_size{1, 1, 1};
  uint32_t shared_bytes = 0;
  // Whether a barrier waits for ever for a wave that has ended.
  bool barrier_counts_ended_waves = false;

  uint8_t clip_distances = 0;
  uint8_t cull_distances = 0;
  // Null unless the stage works on whole primitives, or has outputs for transform feedback.
  std::shared_ptr<const Linkage> linkage;

  unsigned primitives_per_wave = 16;
  bool per_sample = false;
  // Depth and stencil are tested before the shader, whatever it does. The rasterizer also tests
  // early where nothing could tell.
  bool early_tests = false;
  bool discards = false;
  // At sample rate the coverage input is the whole pixel's, and not only the sample's own bit.
  bool gives_pixel_coverage = false;
  bool ignores_alpha_to_coverage = false;
  // Varying words that a point's coordinates replace: s, then t.
  std::optional<std::array<uint16_t, 2>> point_coordinate_words;
};

class Shader {
 public:
  struct Definition {
    isa::Target target = isa::Target::kAdreno;
    isa::Code code;
    Interface interface;
    std::unique_ptr<const hazard::Rules> rules;
    // Builds the prologue and then every instruction. It throws an Error for one that it cannot
    // run, which `program` then names. It is called when first needed, and again for a trace.
    std::function<void(lanes::Builder&)> translate;
    std::function<timing::Description()> describe_timing;
  };

  explicit Shader(Definition definition) : definition_(std::move(definition)) {}

  const Interface& interface() const { return definition_.interface; }
  isa::CodeView code() const { return definition_.code; }
  const hazard::Rules* rules() const { return definition_.rules.get(); }
  const hazard::Verdict& verdict() const;
  const timing::Description& timing() const;
  const lanes::Program& program(lanes::Watch watch) const;

  // Adds the stage and the text of the instructions.
  void annotate(Finding& finding) const;

 private:
  const isa::Listing& listing() const;  // With the mutex held.

  Definition definition_;
  mutable std::mutex mutex_;  // Guards what is made on first use.
  mutable std::optional<hazard::Verdict> verdict_;
  mutable std::optional<isa::Listing> listing_;
  mutable std::optional<timing::Description> timing_;
  mutable std::array<std::shared_ptr<const lanes::Program>, 3> programs_;
};

// Adds the text of the instructions that a finding names.
void quote_instructions(const isa::Listing& listing, Finding& finding);

struct Launch {
  std::shared_ptr<const Shader> shader;
  // What changes from launch to launch: user SGPRs, the constant file, pushed data, base addresses.
  // The layout is the target's own business.
  std::vector<uint32_t> uniforms;
};

}  // namespace lockstep::emu
