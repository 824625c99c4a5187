// Hears of each launch of a program, from any number of its devices and processes.
#pragma once

#include <deque>

#include "harness/exec/review.h"
#include "harness/process/process.h"

namespace lockstep::harness::exec {

class Watcher {
 public:
  Watcher(const Settings& settings, Report report);

  // For the program's environment.
  std::string socket_path() const { return folder_.path() + "/socket"; }
  // It is readable when `serve` has something to do.
  int descriptor() const { return ready_.descriptor(); }
  // Takes one message from each device that has sent one. False if none has.
  bool serve();

  // Once the program has ended.
  void finish();
  // If the run has passed.
  void write_figures();

 private:
  struct Pipeline {
    events::PipelineSeen seen;
    std::string name;
    uint64_t launches = 0;
  };

  struct Device {
    explicit Device(int socket) : channel(socket) {}

    process::Channel channel;
    std::optional<Launch> launch;  // While one is under way.
    std::optional<Review::Ticket> ticket;
  };

  void watch(int descriptor) const;
  void accept_device();
  void receive(Device& device, events::PipelineSeen seen);
  void receive(Device& device, const events::LaunchBegins& begins);
  void receive(Device& device, events::LaunchEnded ended);
  Launch next_launch(uint64_t key, uint64_t frame);

  const Settings& settings_;
  Report report_;
  Choice choice_;
  std::unique_ptr<Figures> figures_;
  Review review_;
  TemporaryFolder folder_;
  process::Channel ready_;  // An epoll instance.
  process::Channel listener_;
  std::map<int, Device> devices_;  // By descriptor.

  std::deque<Pipeline> pipelines_;
  std::map<uint64_t, size_t> by_key_;
  std::map<std::string, unsigned> name_counts_;
  uint64_t launches_ = 0;
};

}  // namespace lockstep::harness::exec
