#include "harness/process/program.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "support/error.h"

namespace lockstep::harness::process {
namespace {

constexpr int kSignalStatus = 128;
constexpr int kCannotRunStatus = 2;
constexpr timespec kTick{.tv_nsec = 20'000'000};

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

int run_program(std::vector<std::string> words, const std::function<void()>& poll) {
  sigset_t signals;
  sigset_t mask_before;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2})
    sigaddset(&signals, signal);
  // They stay blocked, so that a late one cannot cut the caller's verdict short.
  sigprocmask(SIG_BLOCK, &signals, &mask_before);
  const pid_t child = fork();
  if (child == 0) become(words, mask_before);
  for (int status = 0;;) {
    const pid_t ended = child < 0 ? child : waitpid(child, &status, WNOHANG);
    if (ended < 0) invalid("cannot run {}: {}", words[0], std::strerror(errno));
    poll();
    if (ended != 0)
      return WIFEXITED(status) ? WEXITSTATUS(status) : kSignalStatus + WTERMSIG(status);
    siginfo_t info;
    const int signal = sigtimedwait(&signals, &info, &kTick);
    // What the terminal sends, the program gets too.
    if (signal > 0 && signal != SIGCHLD && info.si_code != SI_KERNEL) kill(child, signal);
  }
}

}  // namespace lockstep::harness::process
