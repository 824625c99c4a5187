#include "emu/launch/stage_run.h"

#include <algorithm>
#include <set>

#include "emu/launch/linkage.h"
#include "emu/timing/cycles.h"
#include "emu/timing/meter.h"
#include "support/error.h"

namespace lockstep::emu {
namespace {

template <class Event>
std::vector<lanes::Ordered<Event>> in_order(
    std::deque<lanes::Worker>& workers, std::vector<lanes::Ordered<Event>> lanes::Worker::* list,
    uint64_t last) {
  std::vector<lanes::Ordered<Event>> events;
  for (lanes::Worker& worker : workers) std::ranges::move(worker.*list, std::back_inserter(events));
  std::erase_if(events, [&](const auto& event) { return event.order > last; });
  std::ranges::stable_sort(events, {}, &lanes::Ordered<Event>::order);
  return events;
}

}  // namespace

struct StageRun::Meters {
  explicit Meters(const timing::Description& code) : memory(code) {}

  timing::MemorySystem memory;
  std::deque<timing::Meter> all;
  uint64_t tasks = 0;  // So far.
};

StageRun::~StageRun() = default;

StageRun::StageRun(const Device& device, const Launch& launch)
    : device_(device), shader_(*launch.shader), uniforms_(launch.uniforms) {
  guard([&] {
    const hazard::Verdict& verdict = shader_.verdict();
    static_findings_ = verdict.findings;
    tracks_hazards_ =
        shader_.rules() != nullptr && (device.options.plain || !verdict.undecided.empty());
    const bool is_plain = device.options.plain || traced() != nullptr;
    program_ = &shader_.program(is_plain          ? lanes::Watch::kRegisters
                                : tracks_hazards_ ? lanes::Watch::kInstructions
                                                  : lanes::Watch::kNone);
    if (device.options.timing && !shader_.timing().instructions.empty())
      meters_ = std::make_unique<Meters>(shader_.timing());
    if (program_->preamble) run_preamble();
  });
}

void StageRun::guard(const std::function<void()>& work) {
  try {
    if (!failed()) work();
  } catch (const Error& error) {
    static_findings_.push_back(
        {.kind = Finding::Kind::kFault, .rule = "code.cannot-run", .message = error.what()});
    fail(0);
  }
}

void StageRun::run_preamble() {
  lanes::Worker& worker = add_worker();
  lanes::Group group(worker, [&](unsigned, unsigned) { return Invocation{interface().stage}; });
  lanes::LaneSet lanes{};
  for (unsigned index = 0; index < interface().shape.wave_size(); ++index) {
    lanes::add_position(lanes, lanes::position_of(interface().shape, 0, index));
  }
  group.start(lanes, lanes, *program_->preamble);
  if (traced() != nullptr) group.trace(0, 0);
  run_tasks(1, 1, [&](unsigned, uint64_t) {
    if (!group.run_alone()) fail(0);
  });
  first_thread_ = 1;
  uniforms_ = worker.uniforms;
  worker.waves = 0;
}

unsigned StageRun::waves_per_group() const {
  return device_.options.plain ? 1 : lanes::Group::max_waves(interface().shape);
}

const std::array<uint32_t, 3>* StageRun::traced() const {
  const auto& trace = device_.options.trace;
  const Linkage* linkage = interface().linkage.get();
  const bool is_of_it = trace && (trace->stage == interface().stage ||
                                  (linkage != nullptr && trace->stage == linkage->merged));
  return is_of_it ? &trace->id : nullptr;
}

lanes::Worker& StageRun::add_worker() {
  lanes::Worker& worker = workers_.emplace_back(*program_, device_.memory, uniforms_);
  if (tracks_hazards_) worker.hazards.emplace(*shader_.rules(), !device_.options.plain);
  worker.max_instructions = device_.options.max_wave_instructions;
  if (!device_.options.plain) worker.runs_before_compiling = device_.options.runs_before_compiling;
  worker.robust_buffers = device_.options.robust_buffers;
  worker.robust_images = device_.options.robust_images;
  worker.lane_scratch_bytes = interface().lane_scratch_bytes;
  worker.wave_scratch_bytes = interface().wave_scratch_bytes;
  if (device_.options.watch)
    worker.listeners.push_back(&watchpoints_.emplace_back(*device_.options.watch));
  if (device_.add_listener) worker.listeners.push_back(&device_.add_listener(interface().stage));
  if (meters_) {
    const auto [x, y, z] = interface().workgroup_size;
    const uint32_t waves = interface().stage == isa::Stage::kCompute
                               ? divide_up(x * y * z, interface().shape.wave_size())
                               : 0;
    worker.listeners.push_back(
        &meters_->all.emplace_back(shader_.timing(), *program_, waves, meters_->memory));
  }
  return worker;
}

// The tasks so far are a sample of all, so a block that will run often enough is compiled early.
void StageRun::foresee_runs(lanes::Worker& worker, uint64_t started, uint64_t tasks) const {
  constexpr uint64_t kLeastSample = 4;
  const uint64_t runs = device_.options.runs_before_compiling;
  if (worker.runs_before_compiling)
    worker.runs_before_compiling = std::max(runs * started / tasks, std::min(runs, kLeastSample));
}

void StageRun::run_tasks(unsigned threads, uint64_t tasks, const Task& run) {
  const uint64_t first = meters_ ? std::exchange(meters_->tasks, meters_->tasks + tasks) : 0;
  emu::run_tasks(threads, tasks, [&](unsigned thread, uint64_t task) {
    foresee_runs(workers_[first_thread_ + thread], task + 1, tasks);
    if (!meters_) return run(thread, task);
    timing::Meter& meter = meters_->all[first_thread_ + thread];
    meter.start_task(first + task);
    try {
      run(thread, task);
    } catch (...) {
      meter.end_task();  // Later tasks may be waiting for this one.
      throw;
    }
    meter.end_task();
  });
}

void StageRun::fail(uint64_t order) {
  uint64_t earliest = failed_at_.load();
  while (order < earliest && !failed_at_.compare_exchange_weak(earliest, order)) {
  }
}

Outcome StageRun::report_findings() {
  hazard::Findings findings = std::move(static_findings_);
  for (auto& [order, finding] : in_order(workers_, &lanes::Worker::findings, failed_at_)) {
    findings.push_back(std::move(finding));
  }
  Outcome outcome = failed() ? Outcome::kLost : Outcome::kDone;
  std::set<std::pair<uint32_t, std::string>> told;
  for (Finding& finding : findings) {
    if (!told.emplace(finding.offset, finding.rule).second) continue;
    finding.advisory |= std::ranges::count(device_.options.allowed_rules, finding.rule) != 0;
    if (finding.kind == Finding::Kind::kHazard && !finding.advisory) {
      outcome = std::max(outcome, Outcome::kHazard);
    }
    shader_.annotate(finding);
    device_.observer.on_finding(finding);
  }
  return outcome;
}

void StageRun::report_counts() {
  Counts counts{.stage = interface().stage};
  std::vector<uint64_t> block_runs(program_->blocks.size());
  for (const lanes::Worker& worker : workers_) {
    counts.waves += worker.waves;
    std::ranges::transform(block_runs, worker.block_runs, block_runs.begin(), std::plus());
  }
  const std::vector<timing::Instruction>& described = shader_.timing().instructions;
  std::vector<uint64_t> executions(described.size());
  for (const lanes::Instruction& instruction : program_->instructions) {
    counts.instructions += block_runs[instruction.block];
    if (instruction.index < executions.size())
      executions[instruction.index] += block_runs[instruction.block];
  }
  for (size_t i = 0; i < described.size(); ++i) {
    counts.nops += executions[i] * described[i].nops;
    counts.issue_cycles += executions[i] * described[i].issue;
    counts.by_instruction.push_back({described[i].offset, executions[i]});
  }
  if (meters_) {
    timing::Work work = meters_->all.empty() ? timing::Work{} : timing::Meter::sum(meters_->all);
    for (auto* loads : {&work.total, &work.heaviest_workgroup, &work.longest_wave})
      loads->resize(timing::site_count(shader_.timing()));
    work.waves = counts.waves;
    work.raster = raster_work_;
    counts.timing = timing::time_launch(shader_.timing(), work);
  }
  device_.observer.on_counts(counts);
}

void StageRun::report_trace() {
  // The preamble is shown only before an invocation that ran.
  const auto has_steps = [](const lanes::Worker& worker) { return !worker.trace.empty(); };
  if (program_ != nullptr && program_->preamble && std::ranges::count_if(workers_, has_steps) == 1)
    workers_.front().trace.clear();
  for (const auto& [order, step] : in_order(workers_, &lanes::Worker::trace, failed_at_)) {
    device_.observer.on_trace(step);
  }
  const Watchpoint::Write* last = nullptr;
  for (const Watchpoint& watchpoint : watchpoints_) {
    const auto& write = watchpoint.last();
    if (write && (last == nullptr || write->order > last->order)) last = &*write;
  }
  if (last != nullptr) device_.observer.on_watched_write(last->invocation, last->offset);
}

Outcome StageRun::finish() {
  report_trace();
  const Outcome outcome = report_findings();
  if (outcome != Outcome::kLost) report_counts();
  return outcome;
}

}  // namespace lockstep::emu
