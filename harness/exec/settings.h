#pragma once

#include <functional>
#include <string>

#include "harness/gate/settings.h"

namespace lockstep::harness::exec {

// What `lockstep exec` was asked to make of a program's launches.
struct Settings {
  isa::Target target = isa::Target::kAdreno;
  std::string stats;  // A file.
  bool no_code = false;
  std::string capture;  // A folder.
  gate::Settings gate;  // For replays. Its references are those to compare with, if any.

  // Which launches to capture and to compare, as the options spell it.
  std::string pipelines;
  std::string frames;
  std::string launches;
  std::string count;

  bool compares() const { return !gate.references.empty(); }
  bool watches() const { return !stats.empty() || !capture.empty() || compares(); }
  // The program runs on Lockstep's driver, and each launch again on Mesa's.
  bool replays_on_mesa() const { return !gate.execute.mesa.empty(); }
};

// Where problems go. An error fails the run.
using Report = std::function<void(bool is_error, const std::string& text)>;

}  // namespace lockstep::harness::exec
