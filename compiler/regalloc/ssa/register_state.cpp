#include "compiler/regalloc/ssa/register_state.h"

#include "support/error.h"

namespace lockstep::compiler::regalloc::ssa {

using namespace mir;

RegisterState::RegisterState(const Program& program, const Target& target)
    : program_(program),
      target_(target),
      sets_(program),
      values_(program.values.size()),
      files_(target.files.size()) {
  for (size_t index = 0; index < files_.size(); ++index) {
    const RegisterFile& file = target.files[index];
    if (file.memory) continue;
    LOCKSTEP_ASSERT(file.bytes / file.unit <= kMaxUnits);
    files_[index].owners.resize(file.bytes / file.unit);
  }
  for (size_t index = 0; index < values_.size(); ++index) {
    const ValueClass& type = program.values[index].type;
    const RegisterFile& file = target.files[type.file];
    const unsigned shift = std::countr_zero(file.unit);
    values_[index].shape = {.size = static_cast<uint16_t>((type.bytes + file.unit - 1U) >> shift),
                            .align = static_cast<uint16_t>(std::max(type.align >> shift, 1)),
                            .end = static_cast<uint16_t>(
                                (file.is_narrow(type) ? file.narrow_end : file.bytes) >> shift),
                            .file = type.file,
                            .shift = static_cast<uint8_t>(shift)};
  }
  std::vector<uint8_t> defined(values_.size());
  for (BlockId block(0); block.index < program.blocks.size(); ++block.index) {
    for (const Instruction& instruction : program[block].instructions) {
      survey(instruction, block, defined);
    }
  }
}

void RegisterState::survey(const Instruction& instruction, BlockId block,
                           std::vector<uint8_t>& defined) {
  for (const Operand& use : instruction.uses()) {
    if (!use.is_value() || !use.has(Operand::kFixed)) continue;
    const MergeSets::Member member = sets_[use.value()];
    if (member.offset > use.reg) continue;
    values_[member.root.index].base = (use.reg - member.offset) >> shape(use.value()).shift;
    values_[member.root.index].base_is_fixed = true;
  }
  for (const Operand& def : instruction.defs()) {
    if (!def.is_value() || def.has(Operand::kUpdate)) continue;
    const bool is_reload = instruction.opcode == kCopy && instruction.use(0).is_value() &&
                           program_[instruction.use(0).value()].spill_of;
    if (defined[def.bits] != 0 && !is_reload) {
      values_[sets_[def.value()].root.index].last_rewrite = block;
    }
    defined[def.bits] = 1;
  }
}

void RegisterState::begin_block(BlockId block) {
  block_ = block;
  for (FileState& file : files_) file.busy = file.reserved = {};
}

void RegisterState::claim(Value value, uint32_t at) {
  const Shape& own = shape(value);
  FileState& file = files_[own.file];
  file.busy.insert(at, own.size);
  file.reserved.erase(at, own.size);
  std::fill_n(file.owners.begin() + at, own.size, Value());
  file.owners[at] = value;
  values_[value.index].place = at;

  const Value root = sets_[value].root;
  ValueState& set = values_[root.index];
  if (own.size == set.shape.size && !set.base_is_fixed) set.base = at;
}

void RegisterState::release(Value value) {
  const Shape& own = shape(value);
  FileState& file = files_[own.file];
  file.busy.erase(place(value), own.size);
  // A loop's value comes back to the same registers, unless another has taken them meanwhile.
  const BlockId rewrite = values_[sets_[value].root.index].last_rewrite;
  if (rewrite && rewrite >= block_) file.reserved.insert(place(value), own.size);
}

bool RegisterState::fits(Value value, uint32_t at, bool beyond_limit) const {
  const Shape& own = shape(value);
  const uint32_t end = beyond_limit ? own.end : std::min<uint32_t>(own.end, files_[own.file].limit);
  return at < end && at + own.size <= end && (at & (own.align - 1U)) == 0 && is_free(value, at);
}

uint32_t RegisterState::wanted_by_set(Value value) const {
  const MergeSets::Member member = sets_[value];
  const ValueState& set = values_[member.root.index];
  if (set.base == kNowhere) return kNowhere;
  const uint32_t at = set.base + (member.offset >> set.shape.shift);
  return fits(value, at, set.base_is_fixed) ? at : kNowhere;
}

// The place at which the definition's bytes already lie, so that no copy is needed. The uses' `reg`
// must be set.
uint32_t RegisterState::beside_source(const Instruction& instruction, const Operand& def) const {
  const Value value = def.value();
  const auto at_byte = [&](const Operand& use, uint32_t byte) {
    const uint32_t at = byte >> shape(value).shift;
    return use.is_value() && use.file == def.file && fits(value, at) ? at : kNowhere;
  };
  if (instruction.opcode == kCollect) {
    uint32_t offset = 0;
    for (const Operand& use : instruction.uses()) {
      if (const uint32_t at = at_byte(use, use.reg - offset); at != kNowhere) return at;
      offset += use.bytes;
    }
  } else if (instruction.opcode == kSplit) {
    uint32_t byte = instruction.use(0).reg;
    for (const Operand* part = instruction.operands; part != &def; ++part) byte += part->bytes;
    return at_byte(instruction.use(0), byte);
  } else if (instruction.opcode == kCopy || def.has(Operand::kPreferTied)) {
    return at_byte(instruction.use(def.tied_use), instruction.use(def.tied_use).reg);
  }
  return kNowhere;
}

uint32_t RegisterState::unreserved_gap(const Shape& wanted) {
  FileState& file = files_[wanted.file];
  const uint32_t end = std::min<uint32_t>(wanted.end, file.limit);
  uint32_t at = file.busy.find_gap(file.reserved, wanted.size, wanted.align, file.cursor,
                                   std::min(end, file.rotation_end));
  if (at == kNowhere) at = file.busy.find_gap(file.reserved, wanted.size, wanted.align, 0, end);
  if (at != kNowhere) file.cursor = at + wanted.size;
  return at;
}

// A base for a merge set at which this member fits. The values that occupy the rest may be dead
// by the time the other members are defined, so the base with the fewest of them is best.
uint32_t RegisterState::least_crowded_base(Value value) const {
  const MergeSets::Member member = sets_[value];
  const Shape& whole = shape(member.root);
  const FileState& file = files_[whole.file];
  uint32_t best = kNowhere;
  uint32_t fewest = kNowhere;
  for (uint32_t base = 0; base + whole.size <= std::min<uint32_t>(whole.end, file.limit);
       base += whole.align) {
    if (!is_free(value, base + (member.offset >> whole.shift)) ||
        file.reserved.has_any(base, whole.size))
      continue;
    if (const uint32_t taken = file.busy.count(base, whole.size); taken < fewest) {
      fewest = taken;
      best = base;
    }
  }
  return best;
}

// When the first part of a vector is placed, registers are reserved for the whole vector.
uint32_t RegisterState::reserve_set(Value value) {
  ValueState& set = values_[sets_[value].root.index];
  if (set.shape.size == shape(value).size || set.base_is_fixed) return kNowhere;
  FileState& file = files_[set.shape.file];
  if (set.base != kNowhere && file.reserved.has_any(set.base, set.shape.size)) return kNowhere;
  set.base = unreserved_gap(set.shape);
  if (set.base == kNowhere) set.base = least_crowded_base(value);
  if (set.base == kNowhere) return kNowhere;
  file.reserved.insert(set.base, set.shape.size);
  return wanted_by_set(value);
}

uint32_t RegisterState::any_gap(Value value) const {
  const Shape& own = shape(value);
  const FileState& file = files_[own.file];
  return file.busy.find_gap(file.busy, own.size, own.align, 0,
                            std::min<uint32_t>(own.end, file.limit));
}

uint32_t RegisterState::choose(const Instruction& instruction, const Operand& def) {
  const Value value = def.value();
  if (const uint32_t hint = program_[value].hint; hint != kNoRegister) {
    if (const uint32_t at = hint >> shape(value).shift; fits(value, at, true)) return at;
  }
  const bool is_vector_step = instruction.opcode == kCollect || instruction.opcode == kSplit;
  uint32_t at = is_vector_step ? beside_source(instruction, def) : kNowhere;
  if (at == kNowhere) at = wanted_by_set(value);
  if (at == kNowhere && !is_vector_step) at = beside_source(instruction, def);
  if (at == kNowhere) at = reserve_set(value);
  if (at == kNowhere) at = unreserved_gap(shape(value));
  return at != kNowhere ? at : any_gap(value);
}

}  // namespace lockstep::compiler::regalloc::ssa
