// A device's connection to `lockstep exec`, for --stats, --capture and --reference.
#pragma once

#include <memory>

#include "harness/events/watch.h"
#include "harness/process/process.h"

namespace lockstep::harness::driver::watch {

// Only running commands use it, and they run one at a time.
class Link {
 public:
  // Null unless the environment names a socket.
  static std::unique_ptr<Link> open();
  explicit Link(int socket);

  void send(events::DeviceMessage message) const;
  events::Order ask(events::LaunchBegins launch) const;

  events::Terms terms;
  uint64_t frame = 1;
  std::vector<std::string> labels;      // The innermost is the last.
  std::vector<events::ShaderRun> runs;  // Of the launch in hand.

 private:
  std::string receive() const;

  process::Channel channel_;
};

}  // namespace lockstep::harness::driver::watch
