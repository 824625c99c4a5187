// A spilled value still needs registers for each instruction that names it. Those temporaries are
// placed here, evicting more values where they must, so that the graph is never built again.
#include <limits>
#include <tuple>
#include <utility>

#include "compiler/regalloc/allocate.h"
#include "compiler/regalloc/graph/spill.h"

namespace lockstep::compiler::regalloc::graph {
namespace {

using namespace mir;

constexpr float kImpossible = std::numeric_limits<float>::infinity();
constexpr unsigned kReading = 1;
constexpr unsigned kWriting = 2;

class OperandAssigner {
 public:
  OperandAssigner(const Target& target, File file, const Intervals& intervals, const Limits& limits,
                  Places& places)
      : index_(file),
        file_(target.files[file]),
        intervals_(intervals),
        limits_(limits),
        places_(places),
        last_place_(places.size(), kNowhere) {}

  void assign(const Instruction& instruction, uint32_t moment) {
    // Preferred places may fragment the file so that the last temporary does not fit. The second
    // try packs them all from the bottom.
    bool packed = false;
    while (list_temporaries(instruction)) {
      const Outcome outcome = place_temporaries(instruction, moment, packed);
      if (outcome == Outcome::kPlaced) break;
      if (outcome == Outcome::kNoRoom && std::exchange(packed, true)) out_of_registers(file_);
    }
    for (Operand& operand : instruction.all_operands()) {
      if (!is_ours(operand)) continue;
      const uint32_t place =
          is_spilled(operand) ? last_place_[operand.bits] : places_[operand.bits];
      if (place != kNowhere) operand.reg = place * file_.unit + operand.offset;
    }
  }

 private:
  enum class Outcome : uint8_t { kPlaced, kEvictedOperand, kNoRoom };

  struct Temporary {
    Value value;
    unsigned moments = 0;
    uint32_t fixed = kNowhere;
  };

  // What a unit holds while the instruction reads, and once it has written.
  struct Unit {
    std::array<Value, 2> owners;
    unsigned taken = 0;
  };

  bool is_ours(const Operand& operand) const {
    return operand.is_value() && operand.file == index_;
  }
  bool is_spilled(const Operand& operand) const { return places_[operand.bits] == kNowhere; }

  void add_temporary(const Operand& operand, unsigned moments) {
    if (!is_ours(operand)) return;
    const uint32_t fixed =
        operand.has(Operand::kFixed) ? (operand.reg - operand.offset) / file_.unit : kNowhere;
    if (fixed != kNowhere && places_[operand.bits] != fixed) places_[operand.bits] = kNowhere;
    if (!is_spilled(operand)) return;
    auto temporary = std::ranges::find(temporaries_, operand.value(), &Temporary::value);
    if (temporary == temporaries_.end())
      temporary = temporaries_.insert(temporary, {operand.value()});
    temporary->moments |= moments;
    temporary->fixed = std::min(temporary->fixed, fixed);
  }

  // Lists the instruction's temporaries, the hardest to place first. Returns whether there are any.
  bool list_temporaries(const Instruction& instruction) {
    temporaries_.clear();
    if (instruction.opcode == kUndef) return false;
    for (const Operand& use : instruction.uses()) add_temporary(use, kReading);
    for (const Operand& def : instruction.defs()) {
      add_temporary(
          def, def.has(Operand::kUpdate | Operand::kEarlyClobber) ? kReading | kWriting : kWriting);
    }
    std::ranges::stable_sort(temporaries_, std::greater(), [&](const Temporary& temporary) {
      const Intervals::LiveRange& range = intervals_[temporary.value];
      return std::tuple(temporary.fixed != kNowhere, range.is_narrow,
                        temporary.moments == (kReading | kWriting), range.align, range.units);
    });
    return !temporaries_.empty();
  }

  void survey(uint32_t moment) {
    units_.assign(file_.bytes / file_.unit, {});
    intervals_.for_each_overlap(moment, moment + kStep, [&](const Segment& segment) {
      const uint32_t place = places_[segment.value.index];
      if (place == kNowhere) return;
      for (Unit& unit : std::span(units_).subspan(place, intervals_[segment.value].units)) {
        if (segment.begin <= moment) unit.owners[0] = segment.value;
        if (segment.end > moment + 1) unit.owners[1] = segment.value;
      }
    });
  }

  // Visits the owners that a temporary at `start` would displace, and says whether it may go there.
  template <class Visit>
  bool displace(const Temporary& temporary, uint32_t start, Visit visit) const {
    for (const Unit& unit : std::span(units_).subspan(start, intervals_[temporary.value].units)) {
      if ((unit.taken & temporary.moments) != 0) return false;
      for (unsigned half = 0; half < 2; ++half) {
        const Value owner = unit.owners[half];
        if ((temporary.moments >> half & 1) != 0 && owner && places_[owner.index] != kNowhere) {
          visit(owner);
        }
      }
    }
    return true;
  }

  float eviction_cost(const Temporary& temporary, uint32_t start) const {
    float total = 0;
    const bool allowed = displace(temporary, start, [&](Value owner) {
      const Intervals::LiveRange& range = intervals_[owner];
      const bool can_spill = file_.spills_to != kNoFile || range.remat != nullptr;
      total += can_spill ? range.spill_cost() : kImpossible;
    });
    return allowed ? total : kImpossible;
  }

  // The other side of a copy, which saves a move; or where the value was last, which may save a
  // reload.
  uint32_t preferred_place(const Instruction& instruction, const Temporary& temporary) const {
    if (instruction.opcode == kCopy) {
      const Operand& other = temporary.moments == kReading ? instruction.def() : instruction.use(0);
      if (is_ours(other) && !is_spilled(other)) return places_[other.bits];
    }
    return last_place_[temporary.value.index];
  }

  uint32_t choose(const Instruction& instruction, const Temporary& temporary, bool packed) const {
    if (temporary.fixed != kNowhere)
      return eviction_cost(temporary, temporary.fixed) < kImpossible ? temporary.fixed : kNowhere;
    const Intervals::LiveRange& range = intervals_[temporary.value];
    uint32_t end = packed ? limits_.ceiling : limits_.budget;
    if (range.is_narrow) end = std::min(end, limits_.narrow_end);
    const uint32_t preferred = packed ? kNowhere : preferred_place(instruction, temporary);
    if (preferred < end && preferred + range.units <= end && preferred % range.align == 0 &&
        eviction_cost(temporary, preferred) == 0) {
      return preferred;
    }
    uint32_t best = kNowhere;
    float lowest = kImpossible;
    for (uint32_t start = 0; start + range.units <= end && lowest != 0; start += range.align) {
      const float cost = eviction_cost(temporary, start);
      if (cost >= lowest) continue;
      best = start;
      lowest = packed ? 0 : cost;
    }
    return best;
  }

  Outcome place_temporaries(const Instruction& instruction, uint32_t moment, bool packed) {
    survey(moment);
    for (const Temporary& temporary : temporaries_) {
      const uint32_t start = choose(instruction, temporary, packed);
      if (start == kNowhere) return Outcome::kNoRoom;
      bool evicted_operand = false;
      displace(temporary, start, [&](Value owner) {
        places_[owner.index] = kNowhere;
        for (const Operand& operand : instruction.all_operands()) {
          evicted_operand |= operand.is_value() && operand.value() == owner;
        }
      });
      if (evicted_operand) return Outcome::kEvictedOperand;
      for (Unit& unit : std::span(units_).subspan(start, intervals_[temporary.value].units)) {
        unit.taken |= temporary.moments;
      }
      last_place_[temporary.value.index] = start;
    }
    return Outcome::kPlaced;
  }

  File index_;
  const RegisterFile& file_;
  const Intervals& intervals_;
  const Limits& limits_;
  Places& places_;
  Places last_place_;
  std::vector<Temporary> temporaries_;
  std::vector<Unit> units_;
};

}  // namespace

bool assign_operands(Program& program, const Target& target, File file, const Intervals& intervals,
                     const Limits& limits, Places& places) {
  OperandAssigner assigner(target, file, intervals, limits, places);
  uint32_t moment = 0;
  for (const Block& block : program.blocks) {
    for (const Instruction& instruction : block.instructions) {
      assigner.assign(instruction, moment += kStep);
    }
    moment += kStep;
  }
  return std::ranges::any_of(intervals.values(),
                             [&](Value value) { return places[value.index] == kNowhere; });
}

}  // namespace lockstep::compiler::regalloc::graph
