#include "harness/shim/observer.h"

#include "emu/timing/chip.h"
#include "harness/protocol/stages.h"
#include "isa/isa.h"
#include "support/file.h"

namespace lockstep::harness::shim {
namespace {

std::vector<protocol::Statistic> statistics_of(const emu::Shader& shader, bool runs) {
  const emu::Interface& interface = shader.interface();
  std::vector<protocol::Statistic> statistics = events::estimated_statistics(shader.timing());
  statistics.push_back({"shared_bytes", interface.shared_bytes});
  statistics.push_back({"subgroup_size", interface.shape.wave_size()});
  statistics.push_back(
      {"waves", shader.timing().waves_per_core / shader.timing().chip->simds_per_core});
  statistics.push_back(
      {"scratch_bytes",
       interface.lane_scratch_bytes + interface.wave_scratch_bytes / interface.shape.wave_size()});
  if (const size_t count = shader.verdict().undecided.size(); count != 0 && !runs)
    statistics.push_back({"undecided_hazards", count});
  return statistics;
}

}  // namespace

LaunchObserver::LaunchObserver(isa::Target target, const std::vector<const emu::Shader*>& shaders,
                               Reporter& reporter)
    : target_(target), reporter_(reporter) {
  for (const emu::Shader* shader : shaders) {
    if (shader != nullptr) shaders_[shader->interface().stage] = shader;
  }
}

void LaunchObserver::announce(bool with_statistics) {
  is_announced_ = true;
  for (const auto& [stage, shader] : shaders_) {
    const std::vector<protocol::Statistic> statistics =
        with_statistics ? statistics_of(*shader, reporter_.controls().runs)
                        : std::vector<protocol::Statistic>();
    protocol::Event event = event_at(protocol::EventKind::kCompiled, stage, protocol::kUnknown);
    event.statistic_count = statistics.size();
    event.statistics = statistics.data();
    event.code = protocol::Array<uint8_t>::of(shader->code());
    report(event);
  }
}

// A driver's own shaders may count on the chip to drop what is out of bounds. It drops
// nothing of scratch memory, which a finding names as it would a register.
void LaunchObserver::on_finding(const emu::Finding& finding) {
  emu::Finding judged = finding;
  judged.advisory |= finding.kind == emu::Finding::Kind::kOutOfBounds && finding.reg.empty() &&
                     !(is_announced_ && reporter_.knows_robustness());
  EventObserver::on_finding(judged);
}

void LaunchObserver::on_counts(const emu::Counts& counts) {
  if (!is_announced_) return;
  EventObserver::on_counts(counts);
  if (const char* folder = events::environment("LOCKSTEP_DUMP")) dump(folder, counts);
}

// The code, and beside it the instructions that ran. Launches alike in both share files.
void LaunchObserver::dump(const char* folder, const emu::Counts& counts) {
  std::string executed;
  for (const auto& instruction : counts.by_instruction) {
    if (instruction.executions != 0)
      executed.append(instruction_at(counts.stage, instruction.offset)).append("\n");
  }
  const isa::CodeView bytes = shaders_.at(counts.stage)->code();
  const std::string code(bytes.begin(), bytes.end());
  const std::string stem = fmt::format("{}/{}/{:016x}", folder, isa::name(target_),
                                       std::hash<std::string>()(code + executed));
  write_file(stem + ".bin", code);
  write_file(stem + ".executed", executed);
}

protocol::Event LaunchObserver::event_at(protocol::EventKind kind, isa::Stage stage,
                                         uint32_t offset) const {
  return {.kind = kind, .stage = protocol::to_vulkan(stage), .code_offset = offset};
}

Result<isa::Listing> LaunchObserver::disassemble(isa::Stage stage) const {
  return isa::disassemble(target_, shaders_.at(stage)->code());
}

}  // namespace lockstep::harness::shim
