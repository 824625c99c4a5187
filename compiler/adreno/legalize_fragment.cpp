// Two hints that free a fragment shader's resources early. Each holds for the whole wave from where
// it stands, so it goes only where no branch passes.
#include <algorithm>

#include "compiler/adreno/assembly.h"

namespace lockstep::compiler::adreno {
namespace {

using chip::Category;
using chip::Format;

// Retiring helpers is worth an instruction of its own if it spares them this many accesses.
constexpr unsigned kAccessesWorthANop = 4;

std::vector<uint8_t> find_trunk(const Assembly& assembly) {
  const std::vector<Run>& runs = assembly.runs;
  std::vector<int> change(runs.size() + 1);
  for (uint32_t index = 0; index < runs.size(); ++index) {
    const Run& run = runs[index];
    if (run.branches()) {
      ++change[std::min(run.target, index + 1)];
      --change[std::max(run.target, index + 1)];
    } else if (!run.steps.empty() && run.steps.back().opcode() == Opcode::kPrede) {
      ++change[index];
      --change[index + 1];
    }
  }
  std::vector<uint8_t> trunk(runs.size());
  int passing = 0;
  bool predicated = false;
  for (uint32_t index = 0; index < runs.size(); ++index) {
    passing += change[index];
    trunk[index] = passing == 0 && !predicated ? 1 : 0;
    for (const Step& step : runs[index].steps) {
      if (step.opcode() >= Opcode::kPredt && step.opcode() <= Opcode::kPrede) {
        predicated = step.opcode() != Opcode::kPrede;
        trunk[index] = 0;
      }
    }
  }
  return trunk;
}

struct Place {
  uint32_t run = 0;
  uint32_t step = 0;
};

template <class Predicate>
std::optional<Place> find_last(const Assembly& assembly, Predicate matches) {
  for (uint32_t run = assembly.runs.size(); run-- > assembly.body;) {
    const std::vector<Step>& steps = assembly.runs[run].steps;
    for (uint32_t step = steps.size(); step-- > 0;) {
      if (matches(steps[step])) return Place{run, step};
    }
  }
  return std::nullopt;
}

// Subgroup operations are among them, since they must see the same lanes throughout.
bool needs_helpers(const Step& step) {
  const Opcode opcode = step.opcode();
  const Format format = chip::format(opcode);
  return opcode == Opcode::kSam || opcode == Opcode::kSamb || opcode == Opcode::kGetlod ||
         format == Format::kDerivative || format == Format::kFineDerivative ||
         (format >= Format::kBroadcast && format <= Format::kQuadShuffle2) ||
         opcode == Opcode::kGetone || opcode == Opcode::kGetlast || opcode == Opcode::kBany ||
         opcode == Opcode::kBall || step.writes[0].is_shared();
}

bool is_access(const Step& step) {
  const Category category = chip::category(step.opcode());
  return category == Category::kTexture || category == Category::kMemory;
}

}  // namespace

void release_varyings(Assembly& assembly) {
  const std::optional<Place> last = find_last(
      assembly, [](const Step& step) { return chip::format(step.opcode()) == Format::kVarying; });
  if (last) {
    // The chip misbehaves if a kill comes before (ei). Without the flag, `end` releases them.
    const auto is_kill = [](const Step& step) { return step.opcode() == Opcode::kKill; };
    const auto has_kill = [&](const Run& run) { return std::ranges::any_of(run.steps, is_kill); };
    std::vector<Step>& steps = assembly.runs[last->run].steps;
    steps[last->step].instruction.ei =
        find_trunk(assembly)[last->run] != 0 &&
        std::none_of(assembly.runs.begin(), assembly.runs.begin() + last->run, has_kill) &&
        std::none_of(steps.begin(), steps.begin() + last->step, is_kill);
  } else if (!assembly.prefetched.empty()) {
    // Prefetches hold on to the varyings until something releases them.
    std::vector<Step>& steps = assembly.runs[assembly.body].steps;
    const chip::Instruction dummy{.opcode = Opcode::kBaryF,
                                  .ei = true,
                                  .dst = chip::reg(chip::kNoRegister),
                                  .src = {chip::immediate(0), chip::reg(0)}};
    steps.insert(steps.begin(), {dummy});
  }
}

bool uses_helpers(const Assembly& assembly) {
  return !assembly.prefetched.empty() || find_last(assembly, needs_helpers);
}

void retire_helpers(Assembly& assembly) {
  const std::optional<Place> last = find_last(assembly, needs_helpers);
  if (!last) return;
  const std::vector<uint8_t> trunk = find_trunk(assembly);
  std::optional<Place> first_chance;
  unsigned accesses = 0;
  for (Place at{last->run, last->step + 1}; at.run < trunk.size(); at = {at.run + 1, 0}) {
    std::vector<Step>& steps = assembly.runs[at.run].steps;
    for (; at.step < steps.size(); ++at.step) {
      if (trunk[at.run] != 0 && accesses == 0 && steps[at.step].opcode() == Opcode::kNop) {
        steps[at.step].instruction.eq = true;
        return;
      }
      if (trunk[at.run] != 0 && !first_chance && is_access(steps[at.step])) first_chance = at;
      if (first_chance && is_access(steps[at.step])) ++accesses;
    }
  }
  if (!first_chance || accesses < kAccessesWorthANop) return;
  std::vector<Step>& steps = assembly.runs[first_chance->run].steps;
  steps.insert(steps.begin() + first_chance->step,
               {.instruction = {.eq = true}, .line = steps[first_chance->step].line});
}

}  // namespace lockstep::compiler::adreno
