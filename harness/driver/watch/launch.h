// One draw or dispatch, as it is told to `lockstep exec`. On a device that is not watched, it does
// nothing.
#pragma once

#include "emu/launch/dispatch.h"
#include "harness/driver/watch/bindings.h"
#include "harness/driver/watch/draw.h"
#include "harness/driver/watch/link.h"

namespace lockstep::harness::driver::watch {

class Launch {
 public:
  Launch(const Execution& run, const std::variant<emu::Grid, DrawCall>& call);

  // The emulator, with the listener that a capture needs.
  emu::Device listening(emu::Device emulator);
  // Call it after a fault too, since that launch is the one most worth having.
  void finish(emu::Outcome outcome);

 private:
  void prepare_capture();
  void write_capture(events::LaunchEnded& ended);
  bool uses_addresses() const;

  const Execution& run_;
  std::variant<emu::Grid, DrawCall> call_;
  const BindPoint& point_;
  Link* link_;
  bool is_first_ = false;  // Of its pipeline.
  events::Order order_;
  std::string obstacle_;
  LaunchMemory memory_;
  std::optional<Bindings> bindings_;  // While a capture is under way.
};

}  // namespace lockstep::harness::driver::watch
