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

Pool::Pool(size_t size, Serve serve)
    : serve_(std::move(serve)), places_(size != 0 ? size : core_count()) {}

std::optional<size_t> Pool::free_place() const {
  for (size_t place = 0; place < size(); ++place) {
    if (!places_[place].deadline) return place;
  }
  return std::nullopt;
}

bool Pool::is_busy() const {
  return std::ranges::any_of(places_,
                             [](const Place& place) { return place.deadline.has_value(); });
}

void Pool::send(size_t place, std::string_view request, double timeout_seconds) {
  std::unique_ptr<Process>& child = places_[place].child;
  if (!child) child = std::make_unique<Process>(serve_);
  restart_clock(place, timeout_seconds);
  child->channel().send(request);
}

void Pool::restart_clock(size_t place, double timeout_seconds) {
  const std::chrono::duration<double> allowed(std::min(timeout_seconds, kLongestTimeoutSeconds));
  places_[place].deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(allowed);
}

int Pool::milliseconds_to_deadline() const {
  Clock::duration left = kLongestPoll;
  for (const Place& place : places_) {
    if (place.deadline) left = std::min(left, *place.deadline - Clock::now());
  }
  return std::chrono::ceil<std::chrono::milliseconds>(std::max(left, {})).count();
}

std::optional<Pool::News> Pool::news_of(size_t index, bool is_readable) {
  Place& place = places_[index];
  const bool is_busy = place.deadline.has_value();
  if (!is_readable && !(is_busy && Clock::now() >= *place.deadline)) return std::nullopt;
  News news{.place = index};
  if (is_readable) news.message = place.child->channel().receive();
  if (!news.message) {
    news.death = is_readable ? place.child->reap() : Death{Death::Kind::kTimeout};
    place = {};
  }
  return is_busy ? std::optional(std::move(news)) : std::nullopt;
}

std::optional<Pool::News> Pool::wait(Interruptions* interruptions) {
  for (;;) {
    std::vector<pollfd> entries;
    for (const Place& place : places_)
      entries.push_back({place.child ? place.child->channel().descriptor() : -1, POLLIN});
    entries.push_back({interruptions != nullptr ? interruptions->descriptor() : -1, POLLIN});
    poll(entries.data(), entries.size(), milliseconds_to_deadline());
    if (entries.back().revents != 0 && interruptions->happened()) return std::nullopt;
    // In turn, so that a quick child does not keep the others waiting.
    for (size_t tried = 0; tried < size(); ++tried) {
      const size_t place = next_heard_++ % size();
      if (auto news = news_of(place, entries[place].revents != 0)) return news;
    }
  }
}

std::vector<std::optional<std::string>> map_in_children(size_t count, unsigned jobs,
                                                        double timeout_seconds,
                                                        const std::function<Work()>& make_work) {
  Pool pool(jobs, [&](const Channel& channel) {
    const Work work = make_work();
    while (const auto request = channel.receive()) channel.send(work(std::stoull(*request)));
  });
  std::vector<std::optional<std::string>> results(count);
  std::vector<size_t> index_at(pool.size());
  for (size_t next = 0; next < count || pool.is_busy();) {
    if (const auto place = pool.free_place(); place && next < count) {
      index_at[*place] = next;
      pool.send(*place, std::to_string(next++), timeout_seconds);
      continue;
    }
    Pool::News news = pool.wait().value();
    results[index_at[news.place]] = std::move(news.message);
    pool.free(news.place);
  }
  return results;
}

}  // namespace lockstep::harness::process
