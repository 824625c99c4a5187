#include "harness/process/program.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "harness/process/process.h"
#include "support/error.h"

namespace lockstep::harness::process {
namespace {

constexpr int kSignalStatus = 128;
constexpr int kCannotRunStatus = 2;
constexpr int kTickMilliseconds = 20;

[[noreturn]] void become(std::vector<std::string>& words, const sigset_t& mask) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  // SIGKILL cannot be passed on, and must not leave the program running.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  execvp(arguments[0], arguments.data());
  fmt::print(stderr, "lockstep: cannot run {}: {}\n", words[0], std::strerror(errno));
  _exit(kCannotRunStatus);
}

}  // namespace

int run_program(Program program) {
  std::vector<std::string>& words = program.words;
  sigset_t signals;
  sigset_t mask_before;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2})
    sigaddset(&signals, signal);
  // They stay blocked, so that a late one cannot cut the caller's verdict short.
  sigprocmask(SIG_BLOCK, &signals, &mask_before);
  const pid_t child = fork();
  if (child == 0) {
    program.prepare();
    become(words, mask_before);
  }
  const Channel arrivals(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  for (int status = 0;;) {
    const pid_t ended = child < 0 ? child : waitpid(child, &status, WNOHANG);
    if (ended < 0) invalid("cannot run {}: {}", words[0], std::strerror(errno));
    program.poll();
    if (ended != 0)
      return WIFEXITED(status) ? WEXITSTATUS(status) : kSignalStatus + WTERMSIG(status);
    pollfd ready[] = {{arrivals.descriptor(), POLLIN}, {program.descriptor, POLLIN}};
    poll(ready, std::size(ready), kTickMilliseconds);
    signalfd_siginfo info{};
    if (ready[0].revents == 0 || read(arrivals.descriptor(), &info, sizeof info) < 0) continue;
    const int signal = static_cast<int>(info.ssi_signo);
    // What the terminal sends, the program gets too.
    if (signal != SIGCHLD && info.ssi_code != SI_KERNEL) kill(child, signal);
  }
}

}  // namespace lockstep::harness::process
