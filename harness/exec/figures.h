// What --stats writes: the figures of each pipeline, a profile and a timeline.
#pragma once

#include <fstream>
#include <set>

#include "harness/events/watch.h"
#include "harness/exec/choice.h"
#include "harness/exec/temporary.h"
#include "harness/stats/figures.h"
#include "harness/stats/shader_profile.h"

namespace lockstep::harness::exec {

class Figures {
 public:
  // Sets an earlier file aside, so that a run which fails leaves nothing for `report` to pass.
  explicit Figures(const Settings& settings);

  // A shader that is known already keeps the code that it had.
  void add_shader(const Launch& launch, const events::SeenShader& shader);
  bool has_code(const Launch& launch, const events::CompiledShader& shader) const;
  void add_launch(const Launch& launch, std::span<const events::ShaderRun> runs);
  // Its sums would lack this launch.
  void leave_out(const Launch& launch) { left_out_.insert(launch.pipeline); }

  // Only after a run that passed. False if there is nothing to write.
  bool write();

 private:
  struct Shader {
    std::string name;
    std::string constants;
    stats::Entry entry;
    stats::ShaderProfile profile;
  };

  std::string beside(const char* ending) const;

  const Settings& settings_;
  std::string earlier_;  // Where the last run's file has gone.
  TemporaryFolder folder_;
  std::ofstream trace_{folder_.path() + "/trace"};
  stats::Timeline timeline_{trace_};
  uint64_t frame_ = 1;
  std::map<std::pair<size_t, isa::Stage>, Shader> shaders_;  // By pipeline.
  std::set<size_t> left_out_;
};

}  // namespace lockstep::harness::exec
