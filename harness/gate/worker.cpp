#include "harness/gate/worker.h"

#include <sys/wait.h>

#include <cstdio>
#include <cstring>

namespace lockstep::harness::gate {
namespace {

void serve(const Channel& channel, const Settings& settings, const Suite& suite,
           const std::vector<std::string>& tests) {
  const auto tell = [&](Message::Kind kind, const std::string& text) {
    channel.send(static_cast<char>(kind) + text);
  };
  try {
    Tester tester(settings, suite);
    tell(Message::Kind::kDevices, report::to_json(tester.devices()));
    const auto announce = [&](uint32_t phase) {
      tell(Message::Kind::kPhase, std::to_string(phase));
    };
    while (const auto bytes = channel.receive()) {
      Job job;
      std::memcpy(&job, bytes->data(), sizeof(job));
      const std::string results = report::to_json(tester.run(tests[job.test], job, announce));
      std::fflush(nullptr);
      tell(Message::Kind::kResults, results);
    }
  } catch (const Error& error) {
    tell(Message::Kind::kFatal, error.what());
  }
}

}  // namespace

Worker::Worker(const Settings& settings, const Suite& suite, const std::vector<std::string>& tests)
    : process_([&](const Channel& channel) { serve(channel, settings, suite, tests); }) {}

void Worker::send(const Job& next) {
  job = next;
  phase = kReadingScript;
  phase_start = Clock::now();
  process_.channel().send({reinterpret_cast<const char*>(&next), sizeof(next)});
}

std::optional<Message> Worker::receive() const {
  const auto bytes = process_.channel().receive();
  if (!bytes) return std::nullopt;
  return Message{static_cast<Message::Kind>(bytes->front()), bytes->substr(1)};
}

Death Worker::reap() {
  const int status = process_.reap();
  return WIFSIGNALED(status) ? Death{Death::Kind::kSignal, WTERMSIG(status)}
                             : Death{Death::Kind::kExit, WEXITSTATUS(status)};
}

}  // namespace lockstep::harness::gate
