#include <tbb/info.h>
#include <tbb/parallel_for.h>

#include "emu/launch/stage_run.h"

namespace lockstep::emu {

unsigned thread_count(const Options& options) {
  return options.threads != 0 ? options.threads : tbb::info::default_concurrency();
}

void run_tasks(unsigned threads, uint64_t tasks, const Task& run) {
  std::atomic<uint64_t> next = 0;
  const auto work = [&](unsigned thread) {
    for (uint64_t task = 0; (task = next.fetch_add(1, std::memory_order_relaxed)) < tasks;) {
      run(thread, task);
    }
  };
  if (threads <= 1 || tasks <= 1) return work(0);
  tbb::parallel_for(0u, static_cast<unsigned>(std::min<uint64_t>(threads, tasks)), work,
                    tbb::simple_partitioner());
}

}  // namespace lockstep::emu
