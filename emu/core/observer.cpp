#include "emu/core/observer.h"

#include <fmt/core.h>

namespace lockstep::emu {
namespace {

std::string describe(const Invocation& invocation) {
  const auto [x, y, z] = invocation.id;
  const std::string place = fmt::format("wave {}, lane {}", invocation.wave, invocation.lane);
  switch (invocation.stage) {
    case isa::Stage::kVertex: return fmt::format("vertex {} of instance {}, {}", x, y, place);
    case isa::Stage::kFragment: return fmt::format("pixel {},{}, {}", x, y, place);
    case isa::Stage::kCompute: return fmt::format("invocation {},{},{}, {}", x, y, z, place);
    default: return fmt::format("invocation {} of primitive {} of instance {}, {}", y, x, z, place);
  }
}

std::string at(uint32_t offset, const std::string& instruction) {
  return instruction.empty() ? fmt::format("{:#x}", offset)
                             : fmt::format("{:#x} `{}`", offset, instruction);
}

}  // namespace

std::string describe(const Finding& finding) {
  std::string text =
      fmt::format("{} at {}: ", finding.rule, at(finding.offset, finding.instruction));
  if (!finding.reg.empty()) text += finding.reg + " ";
  text += finding.message;
  if (finding.invocation) text += fmt::format(" ({})", describe(*finding.invocation));
  if (finding.cause_offset) {
    text += fmt::format("\n  after {}", at(*finding.cause_offset, finding.cause_instruction));
  }
  if (!finding.remedy.empty()) text += "\n  remedy: " + finding.remedy;
  return text;
}

}  // namespace lockstep::emu
