#include "harness/shim/observer.h"

#include "harness/protocol/stages.h"
#include "isa/isa.h"
#include "support/file.h"

namespace lockstep::harness::shim {
namespace {

std::vector<protocol::Statistic> statistics_of(const emu::Shader& shader) {
  std::vector<protocol::Statistic> statistics = events::estimated_statistics(shader.timing());
  statistics.push_back({"shared_bytes", shader.interface().shared_bytes});
  statistics.push_back({"subgroup_size", shader.interface().shape.wave_size()});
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
        with_statistics ? statistics_of(*shader) : std::vector<protocol::Statistic>();
    protocol::Event event = event_at(protocol::EventKind::kCompiled, stage, protocol::kUnknown);
    event.statistic_count = statistics.size();
    event.statistics = statistics.data();
    event.code = protocol::Array<uint8_t>::of(shader->code());
    report(event);
  }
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
