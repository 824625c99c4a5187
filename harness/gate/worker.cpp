#include "harness/gate/worker.h"

#include <cstdio>

namespace lockstep::harness::gate {

void work(const WorkerPool::Connection& connection, const Settings& settings, const Suite& suite,
          const std::vector<std::string>& tests) {
  Tester tester(settings, suite);
  connection.send(Ready{report::to_json(tester.devices())});
  const auto announce = [&](uint32_t phase) { connection.send(PhaseStarted{phase}); };
  while (const std::optional<Job> job = connection.receive()) {
    JobDone done{report::to_json(tester.run(tests[job->test], *job, announce))};
    std::fflush(nullptr);
    connection.send(std::move(done));
  }
}

}  // namespace lockstep::harness::gate
