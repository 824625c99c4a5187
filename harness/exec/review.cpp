#include "harness/exec/review.h"

#include <algorithm>
#include <filesystem>

#include "harness/report/text.h"
#include "harness/script/captures/capture.h"
#include "support/file.h"

namespace lockstep::harness::exec {
namespace {

namespace fs = std::filesystem;

// Workers open their devices once for each batch, so batches grow. The first is short, since an
// early difference should be told early.
constexpr size_t kFirstBatchLaunches = 64;
constexpr size_t kMostBatchLaunches = 2048;
constexpr uint64_t kBatchBytes = 256 << 20;
// Where a launch that fails goes, if no folder was named.
constexpr char kDefaultFolder[] = "lockstep-captures";

// Its path is of a file that is about to be removed.
std::string without_path(std::string text, const std::string& path) {
  for (size_t at = 0; (at = text.find(path, at)) != std::string::npos;)
    text.replace(at, path.size(), "the capture");
  return text;
}

}  // namespace

Review::Review(const Settings& settings, Figures* figures, const Report& report)
    : settings_(settings), figures_(figures), report_(report) {
  if (settings.compares() || settings.replays_on_mesa()) check_devices(settings);
  if (settings.capture.empty()) return;
  std::error_code error;
  fs::create_directories(settings.capture, error);
  if (error) invalid("{}: cannot make this folder: {}", settings.capture, error.message());
}

bool Review::wants(const Launch& launch) const {
  return launch.is_captured || (launch.is_compared && !has_difference_) || figures_ != nullptr;
}

Review::Ticket Review::order(const Launch& launch, const events::PipelineSeen& pipeline) {
  if (!folder_) folder_ = std::make_shared<TemporaryFolder>();
  return {launch, &pipeline, folder_,
          fmt::format("{}/{}.{}{}", folder_->path(), launch.name, launch.turn,
                      script::kCaptureExtension)};
}

void Review::note_obstacle(const Launch& launch, const std::string& cause) {
  if (figures_ != nullptr) figures_->leave_out(launch);
  report_(false, fmt::format("{}: a launch was left out, since {}", launch.name, cause));
}

void Review::take(Ticket ticket, events::LaunchEnded ended) {
  if (!ended.obstacle.empty()) return note_obstacle(ticket.launch, ended.obstacle);
  if (ended.has_failed) {
    fmt::print(stderr, "lockstep: {} failed. Its capture is {}\n", ticket.launch.text(),
               report::printable(keep(ticket)));
    return;
  }
  ticket.results = std::move(ended.results);
  batch_.push_back(std::move(ticket));
  batch_bytes_ += ended.bytes_written;
  if (batch_.size() >= std::clamp(3 * reviewed_, kFirstBatchLaunches, kMostBatchLaunches) ||
      batch_bytes_ > kBatchBytes)
    review_batch();
}

std::string Review::keep(const Ticket& ticket) {
  std::string path = fs::path(settings_.capture.empty() ? kDefaultFolder : settings_.capture) /
                     fs::path(ticket.path).filename();
  script::save_capture(script::parse_capture(read_text(ticket.path), ticket.path), ticket.path,
                       path);
  return path;
}

void Review::note_replay(const Ticket& ticket, Replayed replayed) {
  const Launch& launch = ticket.launch;
  const auto fail = [&](const std::string& problem) {
    if (std::exchange(has_difference_, true)) return;
    report_(true, fmt::format("{}: {}\nIts capture is {}", launch.text(),
                              without_path(problem, ticket.path), keep(ticket)));
  };
  if (!replayed.error.empty()) return fail(replayed.error);
  if (!replayed.mismatch.empty()) {
    // To compare the capture would then say nothing of what the program got.
    const std::string problem = "its capture does not repeat it: " + replayed.mismatch;
    if (launch.is_compared) return fail(problem);
    report_(false, fmt::format("{}: {}", launch.name, without_path(problem, ticket.path)));
  }
  if (settings_.replays_on_mesa() && !replayed.lack.empty())
    return note_obstacle(launch, replayed.lack);
  if (figures_ == nullptr) return;
  for (const events::CompiledShader& compiled : replayed.shaders) {
    events::SeenShader shader{compiled};
    for (const events::SeenShader& seen : ticket.pipeline->shaders) {
      if (seen.compiled.stage == compiled.stage) shader.constants = seen.constants;
    }
    figures_->add_shader(launch, shader);
    // State that was dynamic in the program may give a launch code of its own.
    for (events::ShaderRun& run : replayed.runs) {
      if (run.stage != compiled.stage) continue;
      if (!figures_->has_code(launch, compiled)) run.instructions.clear();
      if (launch.turn != 1) run.timeline.clear();
    }
  }
  figures_->add_launch(launch, replayed.runs);
}

void Review::note_comparison(const Ticket& ticket, const report::TestResult& result) {
  const std::vector<std::string>& messages = result.details().messages;
  const std::string cause = messages.empty() ? "" : without_path(messages[0], ticket.path);
  if (!report::is_success(result.status)) {
    has_difference_ = true;
    const std::string path = keep(ticket);
    report_(true, fmt::format("the first launch to fail is {}\nIts capture is {}",
                              ticket.launch.text(), path));
    compare({path}, settings_, true);
  } else if (result.status == report::Status::kSkip) {
    report_(false, fmt::format("{}: a launch was not compared: {}", ticket.launch.name, cause));
  } else if (result.compared == 0 && messages.size() == 1) {
    ++idle_;
  } else {
    agreeing_ += result.compared != 0;
    refereed_ +=
        result.compared != 0 && std::ranges::any_of(messages, [](const std::string& message) {
          return message.find("with the referee alone") != std::string::npos;
        });
    // Its other launches mostly say the same of other invocations.
    if (result.status == report::Status::kWarn && warned_.insert(ticket.launch.pipeline).second) {
      report_(false,
              fmt::format("{}: {}", ticket.launch.text(), cause.substr(0, cause.find('\n'))));
    }
  }
}

void Review::review_batch() {
  const std::vector<Ticket> batch = std::exchange(batch_, {});
  folder_.reset();
  batch_bytes_ = 0;
  reviewed_ += batch.size();
  std::vector<ReplayJob> jobs;
  std::vector<std::string> compared;
  for (const Ticket& ticket : batch) {
    jobs.push_back({ticket.path, ticket.results});
    if (ticket.launch.is_compared && !has_difference_) compared.push_back(ticket.path);
  }
  std::vector<Replayed> replays = replay(jobs, settings_);
  const std::vector<report::TestResult> results = compare(std::move(compared), settings_, false);
  for (size_t i = 0; i < batch.size(); ++i) {
    const Ticket& ticket = batch[i];
    if (ticket.launch.is_captured) {
      keep(ticket);
      ++kept_;
    }
    note_replay(ticket, std::move(replays[i]));
    const auto result = std::ranges::find(
        results, fs::path(ticket.path).lexically_normal().string(), &report::TestResult::path);
    if (result != results.end() && !has_difference_) note_comparison(ticket, *result);
  }
}

void Review::finish(uint64_t launches) {
  if (!batch_.empty()) review_batch();
  const std::string all = report::counted(launches, "launch", "launches");
  if (!settings_.capture.empty()) {
    if (kept_ == 0) report_(true, fmt::format("none of the program's {} was captured", all));
    if (kept_ != 0)
      fmt::print(stderr, "lockstep: {} of {} captured in {}\n", kept_, all,
                 report::printable(settings_.capture));
  }
  if (!settings_.compares() || has_difference_) return;
  if (agreeing_ == 0)
    return report_(true, fmt::format("none of the program's {} was compared", all));
  std::string text = fmt::format("{} of {} compared, with no difference", agreeing_, all);
  if (refereed_ != 0)
    text += fmt::format("; {} of them with the referee, since the reference cannot run them",
                        refereed_);
  if (idle_ != 0) text += fmt::format("; {} more changed nothing that can be compared", idle_);
  fmt::print(stderr, "lockstep: {}\n", text);
}

}  // namespace lockstep::harness::exec
