#include "compiler/regalloc/ssa/evictor.h"

namespace lockstep::compiler::regalloc::ssa {

using namespace mir;

// A file may grow past its demand by this part of it, before it is compacted.
constexpr uint32_t kGrowthShare = 16;

Evictor::Evictor(const Program& program, const Target& target, const FileBytes& demands,
                 const FileBytes& limits, RegisterState& state)
    : program_(program),
      target_(target),
      demands_(demands),
      limits_(limits),
      state_(state),
      interval_numbers_(program.values.size()) {
  for (unsigned file = 0; file < target.files.size(); ++file) {
    if (!target.files[file].memory) set_limit(file, demands[file]);
  }
}

void Evictor::set_limit(File file, uint32_t demand) {
  const uint32_t bytes = std::max(demand, target_.comfortable_bytes(file, demand));
  state_.file(file).limit = std::min(bytes, limits_[file]) / target_.files[file].unit;
}

Interval& Evictor::add_interval(Value value) {
  const RegisterState::Shape& shape = state_.shape(value);
  return intervals_.emplace_back(
      Interval{.size = shape.size, .align = shape.align, .end = shape.end});
}

void Evictor::list_live_values(File file) {
  intervals_.clear();
  live_values_.clear();
  const RegisterState::FileState& registers = state_.file(file);
  for (uint32_t at = 0; at < registers.owners.size(); ++at) {
    const Value value = registers.owners[at];
    if (!value || !registers.busy.has_any(at, 1)) continue;
    interval_numbers_[value.index] = intervals_.size();
    live_values_.push_back(value);
    add_interval(value).now = at;
  }
}

void Evictor::list_operands(File file, const Instruction& instruction) {
  for (const Operand& use : instruction.uses()) {
    if (!use.is_value() || use.file != file) continue;
    Interval& interval = interval_of(use.value());
    if (use.has(Operand::kLast)) interval.phases = Interval::kReading;
    if (use.has(Operand::kFixed)) interval.required = state_.named_place(use);
  }
  for (const Operand& def : instruction.defs()) {
    if (!def.is_value() || def.file != file) continue;
    const bool inherits = def.has(Operand::kUpdate | Operand::kTied);
    const Operand& holder = def.has(Operand::kTied) ? instruction.use(def.tied_use) : def;
    Interval& interval = inherits ? interval_of(holder.value()) : add_interval(def.value());
    interval.phases =
        inherits || def.has(Operand::kEarlyClobber) ? Interval::kThroughout : Interval::kWriting;
    if (def.has(Operand::kFixed)) interval.required = state_.named_place(def);
  }
}

bool Evictor::rearrange(File file) {
  const uint32_t demand = demands_[file];
  while (!evict(intervals_, state_.file(file).limit)) {
    const uint32_t larger = (state_.file(file).limit + 1) * target_.files[file].unit;
    const bool can_grow = larger <= limits_[file];
    const bool should_grow = can_grow && larger <= demand + demand / kGrowthShare;
    if (!should_grow && compact(intervals_, state_.file(file).limit)) break;
    if (!can_grow) return false;
    set_limit(file, larger);
  }
  return true;
}

void Evictor::move_live_values(File file, Moves& moves) {
  const uint32_t unit = target_.files[file].unit;
  const size_t first_move = moves.to.size();
  for (size_t index = 0; index < live_values_.size(); ++index) {
    const Interval& interval = intervals_[index];
    if (interval.place == interval.now) continue;
    Operand operand = program_.whole(live_values_[index]);
    state_.file(file).busy.erase(interval.now, interval.size);
    operand.reg = interval.now * unit;
    moves.from.push_back(operand);
    operand.reg = interval.place * unit;
    moves.to.push_back(operand);
  }
  for (const Operand& moved : std::span(moves.to).subspan(first_move)) {
    state_.claim(moved.value(), moved.reg / unit);
  }
}

bool Evictor::make_room(File file, const Instruction& instruction,
                        std::span<const Requirement> requirements, Moves& moves) {
  list_live_values(file);
  for (const auto& [value, place] : requirements) {
    if (state_.shape(value).file == file) interval_of(value).required = place;
  }
  list_operands(file, instruction);
  if (!rearrange(file)) return false;
  move_live_values(file, moves);

  size_t next = live_values_.size();
  for (Operand& def : instruction.defs()) {
    if (!def.is_value() || def.file != file || is_update(def)) continue;
    const Interval& interval = def.has(Operand::kTied)
                                   ? interval_of(instruction.use(def.tied_use).value())
                                   : intervals_[next++];
    def.reg = interval.place * target_.files[file].unit + def.offset;
  }
  return true;
}

}  // namespace lockstep::compiler::regalloc::ssa
