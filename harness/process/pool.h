// Long-lived children that each work on one request at a time, against a deadline. A child that
// dies or runs late costs that request and no more: the next one starts another.
#pragma once

#include <chrono>
#include <csignal>
#include <memory>
#include <vector>

#include "harness/process/process.h"

namespace lockstep::harness::process {

using Clock = std::chrono::steady_clock;
double seconds_since(Clock::time_point start);

// Those that this process may run on.
uint32_t core_count();

// While it lives, SIGINT and SIGTERM do nothing but show here.
class Interruptions {
 public:
  Interruptions();
  ~Interruptions();
  Interruptions(const Interruptions&) = delete;
  Interruptions& operator=(const Interruptions&) = delete;

  int descriptor() const { return descriptor_; }
  bool happened();

 private:
  sigset_t mask_before_{};
  int descriptor_ = -1;
  bool happened_ = false;
};

class Pool {
 public:
  // Of a busy child: a message, or else its death, which frees its place.
  struct News {
    size_t place = 0;
    std::optional<std::string> message;
    Death death;
  };

  // A size of zero is one place for each core.
  Pool(size_t size, Serve serve);

  size_t size() const { return places_.size(); }
  std::optional<size_t> free_place() const;
  bool is_busy() const;

  // The place is busy until it is freed, or its child dies.
  void send(size_t place, std::string_view request, double timeout_seconds);
  void restart_clock(size_t place, double timeout_seconds);
  void free(size_t place) { places_[place].deadline.reset(); }

  // Some place must be busy. There is no news only if an interruption ends the wait.
  std::optional<News> wait(Interruptions* interruptions = nullptr);

 private:
  struct Place {
    std::unique_ptr<Process> child;
    std::optional<Clock::time_point> deadline;  // While it is busy.
  };

  int milliseconds_to_deadline() const;
  std::optional<News> news_of(size_t place, bool is_readable);

  Serve serve_;
  std::vector<Place> places_;
  size_t next_heard_ = 0;
};

// Has up to `jobs` children call `work` once for each index below `count`. `make_work` runs in each
// child. A result is absent if its child died or took too long.
using Work = std::function<std::string(size_t index)>;
std::vector<std::optional<std::string>> map_in_children(size_t count, unsigned jobs,
                                                        double timeout_seconds,
                                                        const std::function<Work()>& make_work);

}  // namespace lockstep::harness::process
