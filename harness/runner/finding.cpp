#include <algorithm>

#include "harness/runner/execute.h"
#include "support/error.h"
#include "support/spaces.h"

namespace lockstep::harness::runner {

std::string source_of(const Finding& finding, const script::Test& test) {
  if (finding.source_line == 0 || !finding.pipeline || !finding.stage) return test.path;
  const auto& stages = test[finding.pipeline].stages;
  const auto stage = std::ranges::find(stages, *finding.stage, &script::ShaderStage::stage);
  return stage == stages.end() ? test.path : test[stage->shader].name_line(finding.source_line);
}

std::string place_of(const Finding& finding) {
  std::string text = finding.stage ? fmt::format("{} shader", isa::name(*finding.stage)) : "shader";
  if (finding.code_offset != protocol::kUnknown)
    text += fmt::format(" at {:#x}", finding.code_offset);
  if (!finding.instruction.empty())
    text += fmt::format(" `{}`", single_spaced(finding.instruction));
  if (finding.wave != protocol::kUnknown) text += fmt::format(", wave {}", finding.wave);
  if (finding.lane != protocol::kUnknown) text += fmt::format(", lane {}", finding.lane);
  const auto [x, y, z] = finding.invocation;
  if (x == protocol::kUnknown) return text;
  if (finding.stage == isa::Stage::kVertex) return text + fmt::format(", vertex {}", x);
  if (finding.stage == isa::Stage::kFragment) return text + fmt::format(", pixel {},{}", x, y);
  return text + fmt::format(", invocation {},{},{}", x, y, z);
}

std::string describe(const Finding& finding, const script::Test& test) {
  std::string text = source_of(finding, test) + ": ";
  if (finding.kind == protocol::EventKind::kHazard) text += "hazard ";
  if (finding.kind == protocol::EventKind::kFault) text += "fault ";
  return text + finding.message;
}

const Finding* Execution::first_error() const {
  const auto error = std::ranges::find(findings, true, &Finding::is_error);
  return error != findings.end() ? &*error : nullptr;
}

}  // namespace lockstep::harness::runner
