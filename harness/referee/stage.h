// One translated shader, with all that its code refers to while it runs.
#pragma once

#include <set>

#include "harness/referee/translate/flow.h"

namespace lockstep::harness::referee {

class Stage final : public emu::Observer {
 public:
  Stage(const Source& source, const Setting& setting);

  const spirv::Module& module() const { return module_; }
  isa::Stage kind() const { return interface_.stage; }
  const emu::Linkage* linkage() const { return interface_.linkage.get(); }
  void translate(const Links& links);
  void meet(const Stage& other) { monitor_.meet(other.monitor_); }
  bool needs_one_thread() const { return monitor_.has_state(); }

  // The caller fills in the parameters of the launch that it gets.
  emu::Launch start(const emu::Memory& memory, Environment& environment, const emu::Grid& grid);
  void finish() { monitor_.finish(); }

  void on_finding(const emu::Finding& finding) override;
  void on_counts(const emu::Counts& counts) override;

 private:
  const Setting& setting_;
  spirv::Module module_;
  SharedLayout shared_;
  emu::Interface interface_;
  Ledger ledger_;
  Resources resources_;
  Monitor monitor_;
  std::shared_ptr<const emu::Shader> shader_;
  Environment* environment_ = nullptr;
  std::set<std::pair<std::string, std::string>> told_;
};

}  // namespace lockstep::harness::referee
