#include "harness/driver/watch/link.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "harness/events/events.h"
#include "harness/process/message.h"

namespace lockstep::harness::driver::watch {

std::unique_ptr<Link> Link::open() {
  const char* path = events::environment(events::kWatchVariable);
  if (path == nullptr) return nullptr;
  const sockaddr_un address = events::socket_address(path);
  const int socket = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connect(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
    return std::make_unique<Link>(socket);
  const std::string cause = std::strerror(errno);
  close(socket);
  invalid("cannot reach `lockstep exec` at {}: {}", path, cause);
}

Link::Link(int socket) : channel_(socket) { terms = process::decode<events::Terms>(receive()); }

void Link::send(events::DeviceMessage message) const {
  channel_.send(process::encode(std::move(message)));
}

events::Order Link::ask(events::LaunchBegins launch) const {
  send(launch);
  return process::decode<events::Order>(receive());
}

std::string Link::receive() const {
  std::optional<std::string> message = channel_.receive();
  if (!message) invalid("`lockstep exec` has ended");
  return std::move(*message);
}

}  // namespace lockstep::harness::driver::watch
