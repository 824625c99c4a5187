// A forked child that its parent exchanges messages with, and that may crash or hang at no cost to
// it.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace lockstep::harness::gate {

// One end of the connection. A message is any bytes.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}
  ~Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  int descriptor() const { return socket_; }

  // If the other end is gone, `receive` finds that out.
  void send(std::string_view message) const;
  // Waits for a message. None if the other end is gone.
  std::optional<std::string> receive() const;

 private:
  int socket_;
};

class Process {
 public:
  // The caller must have no threads and no Vulkan instance, since the child is a plain fork.
  explicit Process(const std::function<void(const Channel&)>& serve) : channel_(start(serve)) {}
  ~Process() { reap(); }

  const Channel& channel() const { return channel_; }

  // Ends the child if it still runs, and returns its wait status.
  int reap();

 private:
  int start(const std::function<void(const Channel&)>& serve);

  pid_t child_ = -1;
  int status_ = 0;
  Channel channel_;
};

// Has up to `jobs` children call `work` once for each index below `count`; zero is one for each
// core. `make_work` runs in each child. A result is absent if its child died or took too long.
using Work = std::function<std::string(size_t index)>;
std::vector<std::optional<std::string>> map_in_children(size_t count, unsigned jobs,
                                                        double timeout_seconds,
                                                        const std::function<Work()>& make_work);

}  // namespace lockstep::harness::gate
