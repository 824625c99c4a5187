#include <poll.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "harness/gate/process.h"

namespace lockstep::harness::gate {

std::vector<std::optional<std::string>> map_in_children(size_t count, unsigned jobs,
                                                        double timeout_seconds,
                                                        const std::function<Work()>& make_work) {
  using Clock = std::chrono::steady_clock;
  struct Child {
    std::optional<Process> process;
    std::optional<size_t> index;
    Clock::time_point started;
  };
  const auto serve = [&](const Channel& channel) {
    const Work work = make_work();
    while (const auto request = channel.receive()) channel.send(work(std::stoull(*request)));
  };

  std::vector<std::optional<std::string>> results(count);
  std::vector<Child> children(jobs != 0 ? jobs : std::thread::hardware_concurrency());
  for (size_t next = 0, done = 0; done < count;) {
    std::vector<pollfd> waiting;
    for (Child& child : children) {
      if (!child.index && next < count) {
        if (!child.process) child.process.emplace(serve);
        child.index = next++;
        child.started = Clock::now();
        child.process->channel().send(std::to_string(*child.index));
      }
      waiting.push_back({child.index ? child.process->channel().descriptor() : -1, POLLIN, 0});
    }
    poll(waiting.data(), waiting.size(), 200);
    for (size_t i = 0; i < children.size(); ++i) {
      Child& child = children[i];
      const bool late =
          Clock::now() - child.started > std::chrono::duration<double>(timeout_seconds);
      if (!child.index || (waiting[i].revents == 0 && !late)) continue;
      if (waiting[i].revents != 0) results[*child.index] = child.process->channel().receive();
      if (!results[*child.index]) child.process.reset();
      child.index.reset();
      ++done;
    }
  }
  return results;
}

}  // namespace lockstep::harness::gate
