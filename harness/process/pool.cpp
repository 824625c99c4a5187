#include "harness/process/pool.h"

#include <poll.h>
#include <sched.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>

namespace lockstep::harness::process {
namespace {

// Far beyond any run, and far within what the clock can count.
constexpr double kLongestTimeoutSeconds = 1e9;
constexpr std::chrono::milliseconds kLongestPoll{60'000};

}  // namespace

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

uint32_t core_count() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

Interruptions::Interruptions() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_BLOCK, &signals, &mask_before_);
  descriptor_ = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
}

Interruptions::~Interruptions() {
  happened();  // A signal left pending would end the process.
  close(descriptor_);
  sigprocmask(SIG_SETMASK, &mask_before_, nullptr);
}

bool Interruptions::happened() {
  signalfd_siginfo signal;
  while (read(descriptor_, &signal, sizeof(signal)) > 0) happened_ = true;
  return happened_;
}

Workers::Workers(size_t size, Serve serve)
    : serve_(std::move(serve)), workers_(size != 0 ? size : core_count()) {}

std::optional<size_t> Workers::idle_worker() const {
  for (size_t worker = 0; worker < size(); ++worker) {
    if (!workers_[worker].deadline) return worker;
  }
  return std::nullopt;
}

bool Workers::is_busy() const {
  return std::ranges::any_of(workers_,
                             [](const Worker& worker) { return worker.deadline.has_value(); });
}

void Workers::send_bytes(size_t worker, std::string_view request, double timeout_seconds) {
  std::unique_ptr<Process>& process = workers_[worker].process;
  if (!process) process = std::make_unique<Process>(serve_);
  restart_clock(worker, timeout_seconds);
  process->channel().send(request);
}

void Workers::restart_clock(size_t worker, double timeout_seconds) {
  const std::chrono::duration<double> allowed(std::min(timeout_seconds, kLongestTimeoutSeconds));
  workers_[worker].deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(allowed);
}

int Workers::milliseconds_to_deadline() const {
  Clock::duration left = kLongestPoll;
  for (const Worker& worker : workers_) {
    if (worker.deadline) left = std::min(left, *worker.deadline - Clock::now());
  }
  return std::chrono::ceil<std::chrono::milliseconds>(std::max(left, {})).count();
}

std::optional<Response<std::string>> Workers::response_of(size_t index, bool is_readable) {
  Worker& worker = workers_[index];
  const bool is_busy = worker.deadline.has_value();
  if (!is_readable && !(is_busy && Clock::now() >= *worker.deadline)) return std::nullopt;
  Response<std::string> response{.worker = index};
  if (is_readable) response.reply = worker.process->channel().receive();
  if (!response.reply) {
    response.death = is_readable ? worker.process->reap() : Death{Death::Kind::kTimeout};
    worker = {};
  }
  return is_busy ? std::optional(std::move(response)) : std::nullopt;
}

std::optional<Response<std::string>> Workers::wait_for_bytes(Interruptions* interruptions) {
  for (;;) {
    std::vector<pollfd> entries;
    for (const Worker& worker : workers_)
      entries.push_back({worker.process ? worker.process->channel().descriptor() : -1, POLLIN});
    entries.push_back({interruptions != nullptr ? interruptions->descriptor() : -1, POLLIN});
    poll(entries.data(), entries.size(), milliseconds_to_deadline());
    if (entries.back().revents != 0 && interruptions->happened()) return std::nullopt;
    // In turn, so that a quick worker does not keep the others waiting.
    for (size_t tried = 0; tried < size(); ++tried) {
      const size_t worker = next_polled_++ % size();
      if (auto response = response_of(worker, entries[worker].revents != 0)) return response;
    }
  }
}

}  // namespace lockstep::harness::process
