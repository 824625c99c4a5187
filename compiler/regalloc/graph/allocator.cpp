#include "compiler/regalloc/graph/allocator.h"

#include "compiler/regalloc/allocate.h"
#include "compiler/regalloc/graph/spill.h"
#include "compiler/regalloc/passes.h"

namespace lockstep::compiler::regalloc::graph {
namespace {

using namespace mir;

// Since a value never moves, one that must be somewhere for an instruction is copied to a value
// that lives only there. Coalescing and preferences remove the copies that were not needed.
class ConstraintMoves {
 public:
  ConstraintMoves(Program& program, const Target& target) : program_(program), target_(target) {}

  void run() {
    for (Block& block : program_.blocks) {
      out_.clear();
      for (Instruction& instruction : block.instructions) rewrite(instruction);
      block.instructions.swap(out_);
    }
  }

 private:
  // A value that fills its file is in the right place already.
  bool needs_move(const Operand& operand) const {
    return operand.is_value() && operand.has(Operand::kFixed) &&
           operand.bytes < target_.files[operand.file].bytes;
  }

  Operand stand_in(const Operand& operand) {
    return program_.add_value(program_[operand.value()].type);
  }

  void rewrite(Instruction& instruction) {
    std::vector<Instruction> after;
    for (Operand& def : instruction.defs()) {
      if (!needs_move(def) || def.has(Operand::kUpdate | Operand::kLast)) continue;
      const Operand temp = stand_in(def);
      after.push_back(program_.make_copy(program_.whole(def.value()), temp, instruction.line));
      def.bits = temp.bits;
    }
    for (unsigned n = 0; n < instruction.use_count; ++n) {
      Operand& use = instruction.use(n);
      const auto tied = std::ranges::find_if(instruction.defs(), [n](const Operand& def) {
        return def.has(Operand::kTied) && def.tied_use == n;
      });
      const bool is_tied = tied != instruction.defs().end();
      if (!is_tied && !needs_move(use)) continue;
      // A tied use becomes the very value that is defined, so that no tie is left to honour.
      const Operand temp = is_tied ? program_.whole(tied->value()) : stand_in(use);
      if (temp.bits == use.bits) continue;
      out_.push_back(program_.make_copy(temp, program_.whole(use.value()), instruction.line));
      use.bits = temp.bits;
    }
    out_.push_back(instruction);
    out_.insert(out_.end(), after.begin(), after.end());
  }

  Program& program_;
  const Target& target_;
  std::vector<Instruction> out_;
};

class Allocator {
 public:
  Allocator(Program& program, const Target& target, const Liveness& liveness, bool spill_all)
      : program_(program), target_(target), given_(liveness), spill_all_(spill_all) {}

  // A file's spills become values of a later file.
  void run() {
    ConstraintMoves(program_, target_).run();
    for (size_t file = 0; file < target_.files.size(); ++file) {
      if (target_.files[file].memory) {
        assign_slots(program_, liveness(), file);
      } else {
        allocate_file(file);
        if (target_.files[file].host != kNoFile) measure_usage(program_, target_, ceilings_);
      }
    }
    measure_usage(program_, target_, ceilings_);
  }

 private:
  const Liveness& liveness() const { return after_spills_ ? *after_spills_ : given_; }

  Limits limits(File index, bool spills) {
    const RegisterFile& file = target_.files[index];
    const Room room = room_in(program_, target_, index, spills);
    ceilings_[index] = room.ceiling;
    return {liveness().peak.all[index] / file.unit, room.budget / file.unit,
            room.ceiling / file.unit, uint32_t{file.narrow_end} / file.unit};
  }

  void allocate_file(File index) {
    const RegisterFile& file = target_.files[index];
    const Intervals intervals(program_, target_, liveness(), index);
    if (intervals.values().empty()) return;
    const Compounds compounds(program_, target_, intervals, index);
    Limits room = limits(index, false);
    const std::vector<uint32_t> order = simplify(intervals, compounds, room);
    Places places = select(program_, file, intervals, compounds, order, room);

    const auto is_spilled = [&](Value value) { return places[value.index] == kNowhere; };
    const bool spills_all = spill_all_ && file.spills_to != kNoFile;
    if (spills_all) {
      room = limits(index, true);
      std::ranges::fill(places, kNowhere);
    } else if (file.spill_reserve != 0 && std::ranges::any_of(intervals.values(), is_spilled)) {
      room = limits(index, true);
      places = select(program_, file, intervals, compounds, order, room);
    }
    if (!assign_operands(program_, target_, index, intervals, room, places)) return;
    insert_spill_code(program_, target_, index, intervals, places, spills_all);
    after_spills_.emplace(program_, target_).measure(program_);
  }

  Program& program_;
  const Target& target_;
  const Liveness& given_;
  const bool spill_all_;
  std::optional<Liveness> after_spills_;
  FileBytes ceilings_{};
};

}  // namespace

void allocate(Program& program, const Target& target, const Liveness& liveness, bool spill_all) {
  Allocator(program, target, liveness, spill_all).run();
}

}  // namespace lockstep::compiler::regalloc::graph
