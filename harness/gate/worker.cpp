#include "harness/gate/worker.h"

#include <cstdio>
#include <cstring>

namespace lockstep::harness::gate {

std::string_view as_request(const Job& job) {
  return {reinterpret_cast<const char*>(&job), sizeof(job)};
}

void work(const process::Channel& channel, const Settings& settings, const Suite& suite,
          const std::vector<std::string>& tests) {
  const auto tell = [&](Told kind, const std::string& text) {
    channel.send(static_cast<char>(kind) + text);
  };
  try {
    Tester tester(settings, suite);
    tell(Told::kDevices, report::to_json(tester.devices()));
    const auto announce = [&](uint32_t phase) { tell(Told::kPhase, std::to_string(phase)); };
    while (const auto request = channel.receive()) {
      Job job;
      std::memcpy(&job, request->data(), sizeof(job));
      const std::string results = report::to_json(tester.run(tests[job.test], job, announce));
      std::fflush(nullptr);
      tell(Told::kResults, results);
    }
  } catch (const Error& error) {
    tell(Told::kFatal, error.what());
  }
}

}  // namespace lockstep::harness::gate
