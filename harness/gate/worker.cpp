#include "harness/gate/worker.h"

#include <malloc.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

namespace lockstep::harness::gate {
namespace {

// Stands for a newline inside a message.
constexpr char kLineBreak = '\x1e';

// Every test allocates images of much the same size. Keeping them in the heap saves faulting
// their pages in again.
constexpr int kLargestHeapBlock = 16 << 20;

void tell(int socket, Message kind, std::string text) {
  std::ranges::replace(text, '\n', kLineBreak);
  const std::string line = static_cast<char>(kind) + text + '\n';
  if (::send(socket, line.data(), line.size(), MSG_NOSIGNAL) != static_cast<ssize_t>(line.size()))
    _exit(EXIT_FAILURE);
}

[[noreturn]] void serve(int socket, const Settings& settings, const Suite& suite,
                        const std::vector<std::string>& tests) {
  // Ctrl-C reaches the whole process group, and is the parent's to handle.
  std::signal(SIGINT, SIG_IGN);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  mallopt(M_MMAP_THRESHOLD, kLargestHeapBlock);
  mallopt(M_TRIM_THRESHOLD, 2 * kLargestHeapBlock);
  try {
    Tester tester(settings, suite);
    tell(socket, Message::kDevices, report::to_json(tester.devices()));
    const auto announce = [&](uint32_t phase) {
      tell(socket, Message::kPhase, std::to_string(phase));
    };
    for (Job job; recv(socket, &job, sizeof(job), MSG_WAITALL) == sizeof(job);) {
      const std::string results = report::to_json(tester.run(tests[job.test], job, announce));
      std::fflush(nullptr);
      tell(socket, Message::kResults, results);
    }
  } catch (const Error& error) {
    tell(socket, Message::kFatal, error.what());
  } catch (const std::exception& error) {
    fmt::print(stderr, "lockstep: {}\n", error.what());
  }
  _exit(EXIT_FAILURE);
}

}  // namespace

Worker::Worker(const Settings& settings, const Suite& suite,
               const std::vector<std::string>& tests) {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
    invalid("cannot start a worker: {}", std::strerror(errno));
  std::fflush(nullptr);
  process_ = fork();
  if (process_ < 0) invalid("cannot start a worker: {}", std::strerror(errno));
  const bool is_child = process_ == 0;
  close(sockets[is_child ? 0 : 1]);
  if (is_child) serve(sockets[1], settings, suite, tests);
  socket_ = sockets[0];
}

Worker::~Worker() {
  reap();
  close(socket_);
}

// If the worker has died, `receive` finds that out.
void Worker::send(const Job& next) {
  job = next;
  phase = kReadingScript;
  phase_start = Clock::now();
  ::send(socket_, &next, sizeof(next), MSG_NOSIGNAL);
}

std::optional<std::vector<std::pair<Message, std::string>>> Worker::receive() {
  char chunk[65536];
  const ssize_t size = recv(socket_, chunk, sizeof(chunk), 0);
  if (size == 0 || (size < 0 && errno != EINTR)) return std::nullopt;
  received_.append(chunk, std::max<ssize_t>(size, 0));
  std::vector<std::pair<Message, std::string>> messages;
  for (size_t end = 0; (end = received_.find('\n')) != std::string::npos;
       received_.erase(0, end + 1)) {
    messages.emplace_back(static_cast<Message>(received_[0]), received_.substr(1, end - 1));
    std::ranges::replace(messages.back().second, kLineBreak, '\n');
  }
  return messages;
}

// A process that has begun to exit keeps its own status, whatever it is sent.
Death Worker::reap() {
  if (process_ < 0) return {};
  kill(process_, SIGKILL);
  int status = 0;
  while (waitpid(process_, &status, 0) < 0 && errno == EINTR) continue;
  process_ = -1;
  return WIFSIGNALED(status) ? Death{Death::Kind::kSignal, WTERMSIG(status)}
                             : Death{Death::Kind::kExit, WEXITSTATUS(status)};
}

}  // namespace lockstep::harness::gate
