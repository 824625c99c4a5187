#include "harness/process/process.h"

#include <malloc.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "support/error.h"

namespace lockstep::harness::process {
namespace {

// Every test allocates images of much the same size. Keeping them in the heap saves faulting
// their pages in again.
constexpr int kLargestHeapBlock = 16 << 20;

// Repeats a send or a receive until all the bytes have gone through.
template <class Byte, class Transfer>
bool transfer_all(Byte* bytes, size_t size, const Transfer& transfer) {
  while (size != 0) {
    const ssize_t done = transfer(bytes, size);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) return false;
    bytes += done;
    size -= done;
  }
  return true;
}

[[noreturn]] void run_child(int socket, const Serve& serve) {
  // Ctrl-C reaches the whole process group, and is the parent's to handle.
  std::signal(SIGINT, SIG_IGN);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  mallopt(M_MMAP_THRESHOLD, kLargestHeapBlock);
  mallopt(M_TRIM_THRESHOLD, 2 * kLargestHeapBlock);
  const Channel channel(socket);
  try {
    serve(channel);
  } catch (const std::exception& error) {
    fmt::print(stderr, "lockstep: {}\n", error.what());
  }
  _exit(EXIT_FAILURE);
}

}  // namespace

Channel::~Channel() { close(socket_); }

void Channel::send(std::string_view message) const {
  const uint64_t size = message.size();
  const std::string framed =
      std::string(reinterpret_cast<const char*>(&size), sizeof size).append(message);
  transfer_all(framed.data(), framed.size(), [&](const char* bytes, size_t count) {
    return ::send(socket_, bytes, count, MSG_NOSIGNAL);
  });
}

std::optional<std::string> Channel::receive() const {
  const auto read = [&](char* bytes, size_t count) { return recv(socket_, bytes, count, 0); };
  uint64_t size = 0;
  if (!transfer_all(reinterpret_cast<char*>(&size), sizeof size, read)) return std::nullopt;
  std::string message(size, '\0');
  if (!transfer_all(message.data(), size, read)) return std::nullopt;
  return message;
}

int Process::start(const Serve& serve) {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
    invalid("cannot start a worker: {}", std::strerror(errno));
  }
  std::fflush(nullptr);
  child_ = fork();
  if (child_ < 0) invalid("cannot start a worker: {}", std::strerror(errno));
  close(sockets[child_ == 0 ? 0 : 1]);
  if (child_ == 0) run_child(sockets[1], serve);
  return sockets[0];
}

// A process that has begun to exit keeps its own status, whatever it is sent.
Death Process::reap() {
  if (child_ < 0) return {};
  kill(child_, SIGKILL);
  int status = 0;
  while (waitpid(child_, &status, 0) < 0 && errno == EINTR) continue;
  child_ = -1;
  return WIFSIGNALED(status) ? Death{Death::Kind::kSignal, WTERMSIG(status)}
                             : Death{Death::Kind::kExit, WEXITSTATUS(status)};
}

}  // namespace lockstep::harness::process
