#include "compiler/regalloc/graph/intervals.h"

#include <utility>

#include "support/bits.h"

namespace lockstep::compiler::regalloc::graph {
namespace {

using namespace mir;

constexpr float kLoopWeight = 8;
constexpr float kMaxWeight = 1e9;
constexpr float kRecomputeDiscount = 0.25;

float block_weight(const Program& program, const Block& block) {
  float weight = 1;
  for (BlockId loop = block.loop; loop && weight < kMaxWeight; loop = program[loop].outer) {
    weight *= kLoopWeight;
  }
  return weight;
}

}  // namespace

float Intervals::LiveRange::spill_cost() const {
  return references * (remat != nullptr ? kRecomputeDiscount : 1) / static_cast<float>(length);
}

Intervals::Intervals(const Program& program, const Target& target, const Liveness& liveness,
                     File file)
    : file_(file), ranges_(program.values.size()) {
  uint32_t end = 0;
  for (const Block& block : program.blocks) end += kStep * (block.instructions.size() + 1);
  for (uint32_t index = program.blocks.size(); index-- > 0;) {
    const Block& block = program.blocks[index];
    const uint32_t begin = end - kStep * (block.instructions.size() + 1);
    liveness.for_each_live_out(BlockId(index), [&](Value value) {
      if (program[value].type.file == file) cover(value, begin, end);
    });
    const float weight = block_weight(program, block);
    for (size_t at = block.instructions.size(); at-- > 0;) {
      step_over(block.instructions[at], begin, begin + kStep * (at + 1), weight);
    }
    end = begin;
  }
  index_segments();

  const RegisterFile& registers = target.files[file];
  for (const Value value : values_) {
    const ValueClass& type = program[value].type;
    LiveRange& range = ranges_[value.index];
    range.units = divide_up(type.bytes, registers.unit);
    range.align = divide_up(type.align, registers.unit);
    range.is_narrow = registers.is_narrow(type);
    if (range.definitions != 1 || range.fixed != kNoRegister) range.remat = nullptr;
  }
}

// A value that is read is live from the start of the block, until its definition says otherwise.
void Intervals::step_over(const Instruction& instruction, uint32_t block_begin, uint32_t moment,
                          float weight) {
  for (const Operand& def : instruction.defs()) {
    if (!def.is_value() || def.file != file_) continue;
    LiveRange& range = ranges_[def.bits];
    ++range.definitions;
    if (instruction.has(Instruction::kRemat)) range.remat = &instruction;
    cover(def.value(), block_begin, moment + kStep);
    if (is_update(def)) continue;
    segments_[range.first_segment].begin = def.has(Operand::kEarlyClobber) ? moment : moment + 1;
  }
  for (const Operand& use : instruction.uses()) {
    if (use.is_value() && use.file == file_) cover(use.value(), block_begin, moment + 1);
  }
  for (const Operand& operand : instruction.all_operands()) {
    if (!operand.is_value() || operand.file != file_) continue;
    ranges_[operand.bits].references += weight;
    if (operand.has(Operand::kFixed)) ranges_[operand.bits].fixed = operand.reg - operand.offset;
  }
}

// While the walk runs backwards, `first_segment` is the earliest so far.
void Intervals::cover(Value value, uint32_t begin, uint32_t end) {
  uint32_t& earliest = ranges_[value.index].first_segment;
  if (earliest != Segment::kEnd && segments_[earliest].begin <= end) {
    segments_[earliest].begin = begin;
    return;
  }
  earliest = segments_.size();
  segments_.push_back({begin, end, value});
}

void Intervals::index_segments() {
  for (const Segment& segment : segments_)
    ranges_[segment.value.index].first_segment = Segment::kEnd;
  std::ranges::sort(segments_, {}, [](const Segment& s) { return std::pair(s.begin, s.value); });
  marks_.assign(2, 0);
  for (uint32_t at = 0; at < segments_.size(); ++at) {
    Segment& segment = segments_[at];
    LiveRange& range = ranges_[segment.value.index];
    if (range.first_segment == Segment::kEnd) values_.push_back(segment.value);
    segment.next = std::exchange(range.first_segment, at);
    range.length += segment.end - segment.begin;
    if (at == 0 || at % kMarkSpacing != 0) continue;

    const auto keep = [&](Segment earlier) {
      if (earlier.end > segment.begin) crossing_.push_back(earlier);
    };
    for (uint32_t old = marks_.end()[-2]; old < marks_.back(); ++old) keep(crossing_[old]);
    for (uint32_t recent = at - kMarkSpacing; recent < at; ++recent) keep(segments_[recent]);
    marks_.push_back(crossing_.size());
  }
}

}  // namespace lockstep::compiler::regalloc::graph
