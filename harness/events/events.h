// Between the emulator and the private extension: options in, events out. The driver and the shim
// both go through this, so that their reports are alike.
#pragma once

#include <string>

#include "emu/core/observer.h"
#include "emu/launch/device.h"
#include "emu/timing/estimate.h"
#include "harness/protocol/extension.h"
#include "isa/common/listing.h"
#include "support/error.h"

namespace lockstep::harness::events {

// Null if the variable is unset or empty.
const char* environment(const char* name);
// Zero likewise. Throws if it is no number.
uint64_t environment_number(const char* name);

// The environment sets the defaults.
emu::Options emulator_options(const protocol::RunOptions& changes);

// What the code alone says, whichever compiler made it.
std::vector<protocol::Statistic> estimated_statistics(const emu::timing::Description& code);

// Turns what the emulator tells into events.
class EventObserver : public emu::Observer {
 public:
  void on_finding(const emu::Finding& finding) override;
  void on_counts(const emu::Counts& counts) override;
  void on_trace(const emu::TraceStep& step) override;
  void on_watched_write(const emu::Invocation& invocation, uint32_t offset) override;

 protected:
  const char* instruction_at(isa::Stage stage, uint32_t offset);

 private:
  // An event with all that is known of a place in the code. The offset may be kUnknown.
  virtual protocol::Event event_at(protocol::EventKind kind, isa::Stage stage,
                                   uint32_t offset) const = 0;
  virtual Result<isa::Listing> disassemble(isa::Stage stage) const = 0;
  virtual void report(const protocol::Event& event) = 0;

  std::array<isa::Listing, isa::kStageCount> listings_;  // By stage, once needed.
};

}  // namespace lockstep::harness::events
