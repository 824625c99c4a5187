#include "compiler/regalloc/graph/spill.h"

#include "compiler/regalloc/allocate.h"
#include "compiler/regalloc/passes.h"

namespace lockstep::compiler::regalloc::graph {
namespace {

using namespace mir;

class SpillWriter {
 public:
  SpillWriter(Program& program, const Target& target, File file, const Intervals& intervals,
              const Places& places, bool always_reload)
      : program_(program),
        target_(target),
        index_(file),
        file_(target.files[file]),
        intervals_(intervals),
        places_(places),
        always_reload_(always_reload),
        slots_(places.size()),
        versions_(places.size()) {}

  void run() {
    // The intervals' `remat` points into the old instructions, so those must stay until the end.
    std::vector<std::vector<Instruction>> rewritten;
    for (const Block& block : program_.blocks) {
      out_ = &rewritten.emplace_back();
      held_.assign(file_.bytes / file_.unit, {});
      for (const Instruction& instruction : block.instructions) rewrite(instruction);
    }
    for (size_t i = 0; i < rewritten.size(); ++i)
      program_.blocks[i].instructions.swap(rewritten[i]);
  }

 private:
  // What a unit was last given in this block.
  struct Held {
    Value value;
    uint32_t start = 0;
    uint32_t version = 0;

    bool operator==(const Held&) const = default;
  };

  bool is_ours(const Operand& operand) const {
    return operand.is_value() && operand.file == index_;
  }
  bool is_spilled(const Operand& operand) const {
    return is_ours(operand) && places_[operand.bits] == kNowhere;
  }

  Operand whole(const Operand& operand) const {
    Operand all = program_.whole(operand.value());
    all.reg = operand.reg - operand.offset;
    return all;
  }

  Operand slot(const Operand& operand) {
    if (file_.spills_to == kNoFile) out_of_registers(file_);
    Value& slot = slots_[operand.bits];
    if (!slot) slot = add_spill_slot(program_, target_, operand.value());
    return program_.whole(slot);
  }

  Held contents(const Operand& operand) const {
    return {operand.value(), (operand.reg - operand.offset) / file_.unit, versions_[operand.bits]};
  }
  std::span<Held> units(const Operand& operand) {
    return std::span(held_).subspan(contents(operand).start, intervals_[operand.value()].units);
  }

  void reload(const Operand& operand, uint32_t line) {
    const Held wanted = contents(operand);
    if (std::ranges::all_of(units(operand), [&](const Held& held) { return held == wanted; }))
      return;
    if (const Instruction* remat = intervals_[operand.value()].remat) {
      // Recomputing may leave the earlier definitions dead, so registers that hold them are stale.
      ++versions_[operand.bits];
      out_->push_back(program_.duplicate(*remat));
      out_->back().def().reg = whole(operand).reg + remat->def().offset;
    } else {
      out_->push_back(program_.make_copy(whole(operand), slot(operand), line));
      ++program_.reloads;
    }
    std::ranges::fill(units(operand), contents(operand));
  }

  void rewrite(const Instruction& instruction) {
    if (instruction.opcode == kUndef && is_spilled(instruction.def())) {
      ++versions_[instruction.def().bits];
      Builder(program_, out_).emit(kUndef, {slot(instruction.def())}, {});
      return;
    }
    for (const Operand& use : instruction.uses()) {
      if (is_spilled(use)) reload(use, instruction.line);
    }
    for (const Operand& def : instruction.defs()) {
      if (is_spilled(def) && is_update(def)) reload(def, instruction.line);
    }
    out_->push_back(instruction);
    for (const Operand& def : instruction.defs()) {
      if (!is_ours(def)) continue;
      ++versions_[def.bits];
      std::ranges::fill(units(def), contents(def));
      if (!is_spilled(def) || def.has(Operand::kLast) || intervals_[def.value()].remat) continue;
      out_->push_back(program_.make_copy(slot(def), whole(def), instruction.line));
      ++program_.spills;
    }
    if (always_reload_) std::ranges::fill(held_, Held());
  }

  Program& program_;
  const Target& target_;
  File index_;
  const RegisterFile& file_;
  const Intervals& intervals_;
  const Places& places_;
  bool always_reload_;
  std::vector<Value> slots_;
  std::vector<uint32_t> versions_;  // How often each value has been written.
  std::vector<Held> held_;
  std::vector<Instruction>* out_ = nullptr;
};

}  // namespace

void insert_spill_code(Program& program, const Target& target, File file,
                       const Intervals& intervals, const Places& places, bool always_reload) {
  SpillWriter(program, target, file, intervals, places, always_reload).run();
}

}  // namespace lockstep::compiler::regalloc::graph
