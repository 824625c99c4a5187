// Spill slots never move, so each takes its place for the whole stretch of the program in which it
// is live anywhere.
#include <algorithm>
#include <map>
#include <queue>

#include "compiler/regalloc/passes.h"
#include "support/bits.h"

namespace lockstep::compiler::regalloc {
namespace {

using namespace mir;

struct Stretch {
  uint32_t end = 0;  // Zero until the walk first reaches the slot.
  uint32_t begin = 0;
  uint32_t place = 0;
};

// Returns the slots in the order in which they begin.
std::vector<Value> find_stretches(const Program& program, const Liveness& liveness, File file,
                                  std::vector<Stretch>& stretches) {
  std::vector<Value> order;
  uint32_t position = 1;
  const auto touch = [&](Value value) {
    if (program[value].type.file != file) return;
    Stretch& stretch = stretches[value.index];
    if (stretch.end == 0) {
      stretch.begin = position;
      order.push_back(value);
    }
    stretch.end = position;
  };
  for (BlockId block(0); block.index < program.blocks.size(); ++block.index) {
    for (const Value value : liveness.live_in(block)) touch(value);
    for (const Instruction& instruction : program[block].instructions) {
      for (const Operand& operand : instruction.all_operands()) {
        if (operand.is_value()) touch(operand.value());
      }
      ++position;
    }
    liveness.for_each_live_out(block, touch);
  }
  return order;
}

}  // namespace

Value add_spill_slot(Program& program, const Target& target, Value value) {
  ValueClass type = program[value].type;
  type.file = target.files[type.file].spills_to;
  const RegisterFile& file = target.files[type.file];
  type.align = file.memory ? std::min(type.align, file.max_move) : type.align;
  type.align = std::max(type.align, file.unit);
  if (file.divided_by_lane) type.layout = Layout::kLanes;
  const Value slot = program.add_value(type).value();
  program[slot].spill_of = program[value].spill_of ? program[value].spill_of : value;
  return slot;
}

void assign_slots(Program& program, const Liveness& liveness, File file) {
  std::vector<Stretch> stretches(program.values.size());
  using Ending = std::pair<uint32_t, Value>;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> active;
  std::map<std::pair<uint32_t, uint32_t>, std::vector<uint32_t>> unused;  // By size and alignment.
  const auto unused_like = [&](Value value) -> std::vector<uint32_t>& {
    return unused[{program[value].type.footprint(), program[value].type.align}];
  };

  uint32_t top = 0;
  for (const Value value : find_stretches(program, liveness, file, stretches)) {
    Stretch& stretch = stretches[value.index];
    for (; !active.empty() && active.top().first < stretch.begin; active.pop()) {
      unused_like(active.top().second).push_back(stretches[active.top().second.index].place);
    }
    if (std::vector<uint32_t>& places = unused_like(value); !places.empty()) {
      stretch.place = places.back();
      places.pop_back();
    } else {
      stretch.place = align_up(top, program[value].type.align);
      top = stretch.place + program[value].type.footprint();
    }
    active.emplace(stretch.end, value);
  }
  program.usage[file] = top;

  for (const Block& block : program.blocks) {
    for (const Instruction& instruction : block.instructions) {
      for (Operand& operand : instruction.all_operands()) {
        if (operand.is_value() && operand.file == file) {
          operand.reg = stretches[operand.bits].place + operand.offset;
        }
      }
    }
  }
}

}  // namespace lockstep::compiler::regalloc
