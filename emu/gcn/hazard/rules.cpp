#include "emu/gcn/hazard/rules.h"

#include <algorithm>

#include "emu/gcn/hazard/calls.h"
#include "emu/gcn/hazard/counters.h"
#include "emu/gcn/hazard/dependencies.h"
#include "emu/gcn/hazard/form.h"
#include "emu/gcn/hazard/wait_states.h"

namespace lockstep::emu::gcn {
namespace {

using hazard::Findings;
using hazard::Reading;
using isa::Stage;

// The stage whose last export this could be.
std::optional<Stage> finishes(const Instruction& instruction) {
  if (instruction.opcode != Opcode::exp || instruction.imm >= kExportParam0 ||
      instruction.imm == kExportPrimitive)
    return std::nullopt;
  return is_position(instruction.imm) ? Stage::kVertex : Stage::kFragment;
}

// Without launch state, exports and interpolation give the stage away.
Stage guess_stage(const Program& program) {
  for (const Node& node : program) {
    if (node.instruction.opcode == Opcode::exp)
      return finishes(node.instruction).value_or(Stage::kVertex);
    if (info(node.instruction).src[1] == Type::kAttr) return Stage::kFragment;
  }
  return Stage::kCompute;
}

// Calls `judge` with the footprint for each type of image that makes the address longer, and gives
// what it finds that type as a condition.
template <class Judge>
void for_longer_addresses(const Node& node, Findings& findings, const Judge& judge) {
  for (const ImageType type : types_with_longer_address(node.instruction)) {
    const size_t before = findings.size();
    judge(Footprint(node.instruction, type));
    for (Finding& finding : std::span(findings).subspan(before))
      finding.condition = {node.offset, static_cast<uint32_t>(type)};
  }
}

// What a wave must have done by some point. Each flag says that a path there has it so.
class Duties {
 public:
  void step(const Node& node, const Footprint& footprint, Stage stage, bool must_export,
            Findings& findings) {
    const Instruction& instruction = node.instruction;
    const Model& model = *instruction.model;
    const auto report = [&](const char* rule, const char* message, const char* remedy) {
      findings.push_back(make_finding(rule, node, nullptr, std::nullopt, message, remedy));
    };
    if (footprint.writes.overlap({Operand::kFlatScratch, 2})) flags_ &= ~kNoFlatScratch;
    if (info(instruction).encoding == Encoding::kScratch && has(kNoFlatScratch) &&
        !model.sets_up_scratch) {
      report("gcn.scratch-init", "scratch is used before FLAT_SCRATCH is written",
             "add the wave's scratch offset to the ring's address, into flat_scratch");
    }
    if (finishes(instruction) == (precedes_rasterizer(stage) ? Stage::kVertex : stage)) {
      if (has(kDoneExport)) {
        report("gcn.export-done", "an export follows the one marked done",
               "mark only the last one done");
      }
      if (instruction.has(kValidMask) || !model.has_export_flags) flags_ &= ~kNoValidMask;
      if (instruction.has(kDone)) flags_ = (flags_ & ~kNoDoneExport) | kDoneExport;
      if (instruction.has(kDone) && stage == Stage::kFragment && has(kNoValidMask)) {
        report("gcn.export-done", "no export says which pixels are valid",
               "add vm to the last export");
      }
    }

    if (instruction.opcode == Opcode::s_endpgm && must_export && has(kNoDoneExport)) {
      report("gcn.export-done", "the wave ends without an export marked done, which hangs the chip",
             stage != Stage::kFragment
                 ? "mark the last position export done"
                 : "end with an export, to null if need be, that has done and vm");
    }
  }

  // For where nothing is known of what ran before.
  void forget() { flags_ = 0; }

  bool merge(const Duties& other) {
    const bool changed = (other.flags_ & ~flags_) != 0;
    flags_ |= other.flags_;
    return changed;
  }

 private:
  enum : unsigned { kNoFlatScratch = 1, kNoValidMask = 2, kNoDoneExport = 4, kDoneExport = 8 };

  bool has(unsigned flag) const { return (flags_ & flag) != 0; }

  unsigned flags_ = kNoFlatScratch | kNoValidMask | kNoDoneExport;
};

// A copy shader exports nothing for the streams that are only captured. An NGG wave may have no
// vertex, and a fragment shader behind it may have no export at all.
bool must_export(const Program& program, Stage stage) {
  const auto exports = [](const Node& node) { return node.instruction.opcode == Opcode::exp; };
  if (!program.empty() && program[0].instruction.model->has_ngg)
    return stage == Stage::kFragment && std::ranges::any_of(program, exports);
  return stage == Stage::kVertex || stage == Stage::kEvaluation || stage == Stage::kFragment;
}

void check_deallocation(const Program& program, uint32_t index, Findings& findings) {
  const Node& node = program[index];
  const Instruction& in = node.instruction;
  if (in.opcode != Opcode::s_sendmsg || in.model->needs_wait_states || in.imm != kDeallocVgprs)
    return;
  if (index != 0 && !node.is_target && program[index - 1].instruction.opcode == Opcode::s_nop)
    return;
  findings.push_back(make_finding("gcn.dealloc-nop", node, nullptr, std::nullopt,
                                  "the VGPRs are freed with no s_nop right before",
                                  "put s_nop 0 before it"));
}

struct Subject {
  std::shared_ptr<const Program> program;
  std::vector<Footprint> footprints;
  Stage stage = Stage::kCompute;
  Calls calls;
  bool starts_wave = true;
  bool must_export = false;
  bool loads_parameters = false;
  bool launched = false;  // Raw code has no descriptors, so rules that need them are left out.
};

class WaveState final : public hazard::State {
 public:
  WaveState(const Subject& subject, Reading reading)
      : subject_(subject),
        reading_(reading),
        counters_(*subject.program, reading),
        wait_states_(*subject.program),
        dependencies_(*subject.program, subject.loads_parameters) {
    if (!subject.starts_wave) duties_.forget();
  }

  void step(uint32_t index, const hazard::Lanes& enabled, Findings& findings) override {
    const Footprint& footprint = subject_.footprints[index];
    const Node& node = (*subject_.program)[index];
    if (subject_.launched && reading_ != Reading::kActual) {
      for_longer_addresses(node, findings, [&](const Footprint& longer) {
        counters_.preview(index, longer, findings);
      });
    }
    counters_.step(index, footprint, enabled[0], findings);
    if (node.instruction.model->needs_wait_states) {
      wait_states_.step(index, footprint, findings);
    } else {
      dependencies_.step(index, footprint, findings);
    }
    duties_.step(node, footprint, subject_.stage, subject_.must_export, findings);
    if (node.strays && reading_ == Reading::kPossible) {
      findings.push_back(
          make_finding("gcn.branch-target", node, nullptr, std::nullopt,
                       "the branch leads to no instruction, so that path is not checked",
                       "check that the code is complete"));
    }
    if (reading_ == Reading::kPossible && subject_.calls.is_unfollowed(index))
      findings.push_back(hazard::unfollowed_jump(node.offset));
  }

  bool merge(const State& other) override {
    const auto& arriving = static_cast<const WaveState&>(other);
    bool changed = counters_.merge(arriving.counters_);
    changed |= wait_states_.merge(arriving.wait_states_);
    changed |= dependencies_.merge(arriving.dependencies_);
    return duties_.merge(arriving.duties_) || changed;
  }

  void follow(uint32_t from, uint32_t to) override {
    const Node& node = (*subject_.program)[from];
    if (is_call(node.instruction.opcode) && to != node.target) {
      // This edge passes over a function, which may have waited for anything.
      counters_ = Counters(*subject_.program, reading_);
      wait_states_ = WaitStates(*subject_.program);
      dependencies_ = Dependencies(*subject_.program, subject_.loads_parameters);
      duties_.forget();
    }
    if (const auto mask = zero_mask_on_edge(*subject_.program, from, to))
      counters_.assume_zero(*mask);
  }

  std::unique_ptr<State> clone() const override { return std::make_unique<WaveState>(*this); }

 private:
  const Subject& subject_;
  Reading reading_;
  Counters counters_;
  WaitStates wait_states_;
  Dependencies dependencies_;
  Duties duties_;
};

class Rules final : public hazard::Rules {
 public:
  Rules(std::shared_ptr<const Program> program, const std::optional<LaunchFacts>& launch,
        uint32_t entry, bool starts_wave)
      : launch_(launch),
        entry_(std::ranges::lower_bound(*program, entry, {}, &Node::offset) - program->begin()) {
    subject_.calls = Calls(*program);
    subject_.starts_wave = starts_wave;
    subject_.launched = launch.has_value();
    subject_.stage = launch ? launch->stage : guess_stage(*program);
    subject_.must_export = must_export(*program, subject_.stage);
    for (const Node& node : *program) {
      subject_.footprints.emplace_back(node.instruction);
      subject_.loads_parameters |= info(node.instruction).encoding == Encoding::kLdsdir;
    }
    subject_.program = std::move(program);
  }

  uint32_t size() const override { return subject_.program->size(); }

  uint32_t entry() const override { return entry_; }

  void successors(uint32_t index, Reading reading, std::vector<uint32_t>& out) const override {
    const Node& node = (*subject_.program)[index];
    if (node.falls_through && !subject_.calls.comes_back(index, reading)) out.push_back(index + 1);
    if (node.target) out.push_back(*node.target);
    subject_.calls.add_return_places(index, reading, out);
  }

  std::unique_ptr<hazard::State> start(Reading reading) const override {
    return std::make_unique<WaveState>(subject_, reading);
  }

  void check_form(Findings& findings) const override {
    for (uint32_t index = 0; index < size(); ++index) {
      const Node& node = (*subject_.program)[index];
      check_operands(node, subject_.footprints[index], findings);
      check_deallocation(*subject_.program, index, findings);
      if (!launch_) continue;
      const auto check_fit = [&](const Footprint& footprint) {
        check_allocation(node, footprint, launch_->program, findings);
      };
      check_fit(subject_.footprints[index]);
      for_longer_addresses(node, findings, check_fit);
    }
  }

 private:
  Subject subject_;
  std::optional<LaunchFacts> launch_;
  uint32_t entry_;
};

}  // namespace

std::unique_ptr<const hazard::Rules> make_rules(std::shared_ptr<const Program> program,
                                                const std::optional<LaunchFacts>& launch) {
  return std::make_unique<Rules>(std::move(program), launch, 0, true);
}

std::unique_ptr<const hazard::Rules> make_rules(std::shared_ptr<const Program> program,
                                                uint32_t entry, bool starts_wave) {
  return std::make_unique<Rules>(std::move(program), std::nullopt, entry, starts_wave);
}

}  // namespace lockstep::emu::gcn
