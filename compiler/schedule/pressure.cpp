#include "compiler/schedule/pressure.h"

namespace lockstep::compiler::schedule {

using namespace mir;

namespace {

auto reads_same_as(const Operand& use) {
  return [&use](const Operand& other) { return other.is_value() && other.bits == use.bits; };
}

}  // namespace

PressureModel::PressureModel(const Program& program, const Target& target, const Liveness& liveness)
    : program_(program), liveness_(liveness), values_(program.values.size()) {
  for (unsigned file = 0; file < target.files.size(); ++file) {
    if (target.files[file].memory) continue;
    const uint32_t budget = target.files[file].budget;
    const uint32_t demand = std::min(liveness.peak.all[file], budget);
    const uint32_t comfortable = target.comfortable_bytes(file, demand);
    const uint32_t spendable =
        comfortable - std::min<uint32_t>(comfortable, target.files[file].slack);
    limit_.bytes[file] = std::min(budget, std::max(demand, spendable));
  }
}

template <class Frees>
PressureModel::Effect PressureModel::effect_of(const Instruction& instruction, Frees frees) const {
  Effect effect;
  for (const Operand& use : instruction.uses()) {
    const Operand* first = instruction.uses().data();
    if (use.is_value() && frees(use) && std::none_of(first, &use, reads_same_as(use))) {
      effect.after.bytes[use.file] -= program_[use.value()].type.footprint();
    }
  }
  effect.during = effect.after;
  for (const Operand& def : instruction.defs()) {
    if (!def.is_value()) continue;
    const int32_t bytes = program_[def.value()].type.footprint();
    if (!is_update(def)) {
      effect.during.bytes[def.file] += bytes;
      effect.after.bytes[def.file] += bytes;
    }
    if (def.has(Operand::kLast)) effect.after.bytes[def.file] -= bytes;
  }
  effect.during.raise_to(Pressure());
  return effect;
}

PressureModel::Effect PressureModel::effect_now(uint32_t node) const {
  const Instruction& instruction = instructions_[node];
  return effect_of(instruction, [&](const Operand& use) {
    const ValueState& state = values_[use.bits];
    return state.dies && state.reads_left <= instruction.use_count &&
           state.reads_left == std::ranges::count_if(instruction.uses(), reads_same_as(use));
  });
}

void PressureModel::begin_block(BlockId block) {
  after_run_ = {};
  for (const Value value : liveness_.live_in(block)) {
    after_run_.bytes[program_[value].type.file] += program_[value].type.footprint();
  }
}

void PressureModel::begin_run(std::span<const Instruction> instructions) {
  instructions_ = instructions;
  now_ = after_run_;
  for (const Instruction& instruction : instructions) {
    for (const Operand& use : instruction.uses()) {
      if (use.is_value()) values_[use.bits] = {};
    }
  }
  peaks_.clear();
  for (const Instruction& instruction : instructions) {
    for (const Operand& use : instruction.uses()) {
      if (!use.is_value()) continue;
      ++values_[use.bits].reads_left;
      values_[use.bits].dies = use.has(Operand::kLast);
    }
    const Effect effect =
        effect_of(instruction, [](const Operand& use) { return use.has(Operand::kLast); });
    peaks_.push_back(after_run_);
    peaks_.back() += effect.during;
    after_run_ += effect.after;
  }
}

bool PressureModel::allows(uint32_t node, const Pressure& passed) const {
  const Effect effect = effect_now(node);
  return std::ranges::none_of(instructions_[node].defs(), [&](const Operand& def) {
    if (!def.is_value()) return false;
    const int32_t limit = limit_.bytes[def.file];
    const int32_t during = effect.during.bytes[def.file];
    const int32_t after = effect.after.bytes[def.file];
    return (during > 0 && now_.bytes[def.file] + during > limit) ||
           (after > 0 && passed.bytes[def.file] + after > limit);
  });
}

void PressureModel::issue(uint32_t node, std::span<const uint32_t> passed) {
  const Effect effect = effect_now(node);
  now_ += effect.after;
  for (const uint32_t other : passed) peaks_[other] += effect.after;
  for (const Operand& use : instructions_[node].uses()) {
    if (use.is_value()) --values_[use.bits].reads_left;
  }
}

}  // namespace lockstep::compiler::schedule
