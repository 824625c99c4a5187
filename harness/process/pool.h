// Long-lived processes that each work on one request at a time, against a deadline. A worker that
// dies or runs late costs that request and no more: the next one starts another.
#pragma once

#include <chrono>
#include <csignal>
#include <memory>
#include <vector>

#include "harness/process/message.h"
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

template <class Reply>
struct Response {
  size_t worker = 0;
  std::optional<Reply> reply;  // None if the worker died, which also makes it idle.
  Death death;
};

// The part of a Pool that does not depend on the types of its messages.
class Workers {
 public:
  size_t size() const { return workers_.size(); }
  std::optional<size_t> idle_worker() const;
  bool is_busy() const;

  void restart_clock(size_t worker, double timeout_seconds);
  void set_idle(size_t worker) { workers_[worker].deadline.reset(); }

 protected:
  Workers(size_t size, Serve serve);

  void send_bytes(size_t worker, std::string_view request, double timeout_seconds);
  std::optional<Response<std::string>> wait_for_bytes(Interruptions* interruptions);

 private:
  struct Worker {
    std::unique_ptr<Process> process;
    std::optional<Clock::time_point> deadline;  // While it is busy.
  };

  int milliseconds_to_deadline() const;
  std::optional<Response<std::string>> response_of(size_t index, bool is_readable);

  Serve serve_;
  std::vector<Worker> workers_;
  size_t next_polled_ = 0;
};

template <class Request, class Reply>
class Pool : public Workers {
 public:
  // A worker's end of the pool. It may send any number of replies to one request.
  class Connection {
   public:
    explicit Connection(const Channel& channel) : channel_(channel) {}

    // None once the pool is gone.
    std::optional<Request> receive() const {
      const std::optional<std::string> bytes = channel_.receive();
      return bytes ? std::optional(decode<Request>(*bytes)) : std::nullopt;
    }
    void send(Reply reply) const { channel_.send(encode(Envelope(std::move(reply)))); }

   private:
    const Channel& channel_;
  };

  // `serve` runs in each worker. A size of zero is one worker for each core.
  Pool(size_t size, std::function<void(const Connection&)> serve)
      : Workers(size, [serve = std::move(serve)](const Channel& channel) {
          try {
            serve(Connection(channel));
          } catch (const Error& error) {
            channel.send(encode(Envelope(Thrown{error.kind(), error.what()})));
          }
        }) {}

  // The worker is busy until it is set idle, or dies.
  void send(size_t worker, Request request, double timeout_seconds) {
    send_bytes(worker, encode(std::move(request)), timeout_seconds);
  }

  // Some worker must be busy. There is no response only if an interruption ends the wait. An Error
  // that leaves a worker's `serve` is thrown here.
  std::optional<Response<Reply>> wait(Interruptions* interruptions = nullptr) {
    const std::optional<Response<std::string>> bytes = wait_for_bytes(interruptions);
    if (!bytes) return std::nullopt;
    if (!bytes->reply) return Response<Reply>{bytes->worker, std::nullopt, bytes->death};
    auto envelope = decode<Envelope>(*bytes->reply);
    if (const auto* thrown = std::get_if<Thrown>(&envelope))
      throw Error(thrown->kind, thrown->message);
    return Response<Reply>{bytes->worker, std::get<Reply>(std::move(envelope))};
  }

 private:
  struct Thrown {
    Error::Kind kind;
    std::string message;

    auto fields() { return std::tie(kind, message); }
  };
  using Envelope = std::variant<Reply, Thrown>;
};

// Has up to `jobs` workers call a function once for each index below `count`. `make_function` runs
// in each worker. A result is absent if its worker died or took too long.
template <class Result, class MakeFunction>
std::vector<std::optional<Result>> map_in_workers(size_t count, unsigned jobs,
                                                  double timeout_seconds,
                                                  const MakeFunction& make_function) {
  Pool<size_t, Result> pool(jobs, [&](const auto& connection) {
    auto function = make_function();
    while (const std::optional<size_t> index = connection.receive())
      connection.send(function(*index));
  });
  std::vector<std::optional<Result>> results(count);
  std::vector<size_t> index_at(pool.size());
  for (size_t next = 0; next < count || pool.is_busy();) {
    if (const auto worker = pool.idle_worker(); worker && next < count) {
      index_at[*worker] = next;
      pool.send(*worker, next++, timeout_seconds);
      continue;
    }
    Response<Result> response = pool.wait().value();
    results[index_at[response.worker]] = std::move(response.reply);
    pool.set_idle(response.worker);
  }
  return results;
}

}  // namespace lockstep::harness::process
