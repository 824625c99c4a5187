// A forked child that exchanges messages with its parent, and may crash or hang at no cost to it.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace lockstep::harness::process {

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

// How a child ended.
struct Death {
  enum class Kind : uint8_t { kNone, kSignal, kExit, kTimeout };

  Kind kind = Kind::kNone;
  int code = 0;  // The signal, or the exit status.
};

// What a child does with its end of the connection.
using Serve = std::function<void(const Channel&)>;

class Process {
 public:
  // The caller must have no threads and no Vulkan instance, since the child is a plain fork.
  explicit Process(const Serve& serve) : channel_(start(serve)) {}
  ~Process() { reap(); }

  const Channel& channel() const { return channel_; }

  // Ends the child if it still runs.
  Death reap();

 private:
  int start(const Serve& serve);

  pid_t child_ = -1;
  Channel channel_;
};

}  // namespace lockstep::harness::process
