#pragma once

#include <map>

#include "emu/launch/shader.h"
#include "harness/shim/reporter.h"

namespace lockstep::harness::shim {

// Hears one dispatch or draw. Mesa's code comes with no pipeline and no source lines.
class LaunchObserver final : public events::EventObserver {
 public:
  // Null shaders are left out.
  LaunchObserver(isa::Target target, const std::vector<const emu::Shader*>& shaders,
                 Reporter& reporter);

  // The driver compiled out of sight, so a launch is the first that is known of its code.
  // Counts are passed on only after this.
  void announce(bool with_statistics);

  void on_finding(const emu::Finding& finding) override;
  void on_counts(const emu::Counts& counts) override;

 private:
  void dump(const char* folder, const emu::Counts& counts);
  protocol::Event event_at(protocol::EventKind kind, isa::Stage stage,
                           uint32_t offset) const override;
  Result<isa::Listing> disassemble(isa::Stage stage) const override;
  void report(const protocol::Event& event) override { reporter_.report(target_, event); }

  isa::Target target_;
  std::map<isa::Stage, const emu::Shader*> shaders_;
  Reporter& reporter_;
  bool is_announced_ = false;
};

}  // namespace lockstep::harness::shim
