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

class Borrower {
 public:
  Borrower(const Target& target, File file, const Intervals& intervals, const Limits& limits,
           Places& places)
      : index_(file),
        file_(target.files[file]),
        intervals_(intervals),
        limits_(limits),
        places_(places),
        last_borrowed_(places.size(), kNowhere) {}

  void assign(const Instruction& instruction, uint32_t moment) {
    // Loans that go where they like may leave no gap for the last one. Then all are packed.
    bool packed = false;
    while (list_loans(instruction)) {
      const Outcome outcome = place_loans(instruction, moment, packed);
      if (outcome == Outcome::kPlaced) break;
      if (outcome == Outcome::kNoRoom && std::exchange(packed, true)) out_of_registers(file_);
    }
    for (Operand& operand : instruction.all_operands()) {
      if (!is_ours(operand)) continue;
      const uint32_t place =
          is_spilled(operand) ? last_borrowed_[operand.bits] : places_[operand.bits];
      if (place != kNowhere) operand.reg = place * file_.unit + operand.offset;
    }
  }

 private:
  enum class Outcome : uint8_t { kPlaced, kEvictedOperand, kNoRoom };

  struct Loan {
    Value value;
    unsigned moments = 0;
    uint32_t fixed = kNowhere;
  };

  // What a unit holds while the instruction reads, and once it has written.
  struct Unit {
    std::array<Value, 2> owners;
    unsigned lent = 0;
  };

  bool is_ours(const Operand& operand) const {
    return operand.is_value() && operand.file == index_;
  }
  bool is_spilled(const Operand& operand) const { return places_[operand.bits] == kNowhere; }

  void add_loan(const Operand& operand, unsigned moments) {
    if (!is_ours(operand)) return;
    const uint32_t fixed =
        operand.has(Operand::kFixed) ? (operand.reg - operand.offset) / file_.unit : kNowhere;
    if (fixed != kNowhere && places_[operand.bits] != fixed) places_[operand.bits] = kNowhere;
    if (!is_spilled(operand)) return;
    auto loan = std::ranges::find(loans_, operand.value(), &Loan::value);
    if (loan == loans_.end()) loan = loans_.insert(loan, {operand.value()});
    loan->moments |= moments;
    loan->fixed = std::min(loan->fixed, fixed);
  }

  // The hardest to place come first. Returns whether there are any.
  bool list_loans(const Instruction& instruction) {
    loans_.clear();
    if (instruction.opcode == kUndef) return false;
    for (const Operand& use : instruction.uses()) add_loan(use, kReading);
    for (const Operand& def : instruction.defs()) {
      add_loan(def,
               def.has(Operand::kUpdate | Operand::kEarlyClobber) ? kReading | kWriting : kWriting);
    }
    std::ranges::stable_sort(loans_, std::greater(), [&](const Loan& loan) {
      const Intervals::Life& life = intervals_[loan.value];
      return std::tuple(loan.fixed != kNowhere, life.is_narrow,
                        loan.moments == (kReading | kWriting), life.align, life.units);
    });
    return !loans_.empty();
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

  // Visits the owners that a loan at `start` would displace, and says whether it may go there.
  template <class Visit>
  bool displace(const Loan& loan, uint32_t start, Visit visit) const {
    for (const Unit& unit : std::span(units_).subspan(start, intervals_[loan.value].units)) {
      if ((unit.lent & loan.moments) != 0) return false;
      for (unsigned half = 0; half < 2; ++half) {
        const Value owner = unit.owners[half];
        if ((loan.moments >> half & 1) != 0 && owner && places_[owner.index] != kNowhere) {
          visit(owner);
        }
      }
    }
    return true;
  }

  float price(const Loan& loan, uint32_t start) const {
    float total = 0;
    const bool allowed = displace(loan, start, [&](Value owner) {
      const Intervals::Life& life = intervals_[owner];
      const bool can_spill = file_.spills_to != kNoFile || life.recipe != nullptr;
      total += can_spill ? life.spill_cost() : kImpossible;
    });
    return allowed ? total : kImpossible;
  }

  // The other side of a copy, which saves a move; or where the value was last, which may save a
  // reload.
  uint32_t favourite(const Instruction& instruction, const Loan& loan) const {
    if (instruction.opcode == kCopy) {
      const Operand& other = loan.moments == kReading ? instruction.def() : instruction.use(0);
      if (is_ours(other) && !is_spilled(other)) return places_[other.bits];
    }
    return last_borrowed_[loan.value.index];
  }

  uint32_t choose(const Instruction& instruction, const Loan& loan, bool packed) const {
    if (loan.fixed != kNowhere)
      return price(loan, loan.fixed) < kImpossible ? loan.fixed : kNowhere;
    const Intervals::Life& life = intervals_[loan.value];
    uint32_t end = packed ? limits_.ceiling : limits_.budget;
    if (life.is_narrow) end = std::min(end, limits_.narrow_end);
    const uint32_t liked = packed ? kNowhere : favourite(instruction, loan);
    if (liked < end && liked + life.units <= end && liked % life.align == 0 &&
        price(loan, liked) == 0) {
      return liked;
    }
    uint32_t best = kNowhere;
    float lowest = kImpossible;
    for (uint32_t start = 0; start + life.units <= end && lowest != 0; start += life.align) {
      const float cost = price(loan, start);
      if (cost >= lowest) continue;
      best = start;
      lowest = packed ? 0 : cost;
    }
    return best;
  }

  Outcome place_loans(const Instruction& instruction, uint32_t moment, bool packed) {
    survey(moment);
    for (const Loan& loan : loans_) {
      const uint32_t start = choose(instruction, loan, packed);
      if (start == kNowhere) return Outcome::kNoRoom;
      bool evicted_operand = false;
      displace(loan, start, [&](Value owner) {
        places_[owner.index] = kNowhere;
        for (const Operand& operand : instruction.all_operands()) {
          evicted_operand |= operand.is_value() && operand.value() == owner;
        }
      });
      if (evicted_operand) return Outcome::kEvictedOperand;
      for (Unit& unit : std::span(units_).subspan(start, intervals_[loan.value].units)) {
        unit.lent |= loan.moments;
      }
      last_borrowed_[loan.value.index] = start;
    }
    return Outcome::kPlaced;
  }

  File index_;
  const RegisterFile& file_;
  const Intervals& intervals_;
  const Limits& limits_;
  Places& places_;
  Places last_borrowed_;
  std::vector<Loan> loans_;
  std::vector<Unit> units_;
};

}  // namespace

bool assign_operands(Program& program, const Target& target, File file, const Intervals& intervals,
                     const Limits& limits, Places& places) {
  Borrower borrower(target, file, intervals, limits, places);
  uint32_t moment = 0;
  for (const Block& block : program.blocks) {
    for (const Instruction& instruction : block.instructions) {
      borrower.assign(instruction, moment += kStep);
    }
    moment += kStep;
  }
  return std::ranges::any_of(intervals.values(),
                             [&](Value value) { return places[value.index] == kNowhere; });
}

}  // namespace lockstep::compiler::regalloc::graph
