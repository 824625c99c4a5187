// The rule set, and the rules that depend on the path taken.
#include "emu/gen/hazard/rules.h"

#include <fmt/core.h>

#include "emu/gen/hazard/scoreboard.h"
#include "isa/gen/text.h"
#include "support/bits.h"

namespace lockstep::emu::gen {
namespace {

using hazard::Reading;

constexpr unsigned kFlagWords = 4;
constexpr unsigned kAddressWords = 16;

// A return, or a jump or call through a register.
bool is_unfollowed(const Instruction& in) {
  return in.form() == Form::kReturn ||
         ((in.form() == Form::kJump || in.form() == Form::kCall) && !in.has_jip());
}

bool ends_turn(Opcode opcode) { return opcode == Opcode::kBreak || opcode == Opcode::kCont; }

// An endif jumps only if no channel is left, so only if some have gone past it from within.
std::vector<bool> find_empty_joins(const Program& program) {
  std::vector<bool> may_be_empty(program.size());
  std::vector<uint32_t> open;  // The endifs to come, innermost last.
  for (uint32_t index = 0; index < program.size(); ++index) {
    const Opcode opcode = program[index].opcode;
    while (!open.empty() && open.back() <= index) open.pop_back();
    if (opcode == Opcode::kIf) open.push_back(program.uip(index).value_or(index));
    if (opcode != Opcode::kBreak && opcode != Opcode::kCont && opcode != Opcode::kHalt) continue;
    const uint32_t resumes = program.uip(index).value_or(index);
    for (size_t n = open.size(); n-- > 0 && open[n] < resumes;) may_be_empty[open[n]] = true;
  }
  return may_be_empty;
}

class PathState : public hazard::State {
 public:
  PathState(const Program& program, Reading reading) : program_(program), reading_(reading) {}

  void step(uint32_t index, const hazard::Lanes& enabled, hazard::Findings& findings) override {
    const Reporter report{program_, index, findings};
    if (reading_ == Reading::kPossible && is_unfollowed(program_[index]))
      findings.push_back(hazard::unfollowed_jump(program_.offset(index)));
    if (program_.model.has_skylake_errata) step_flags(report);
    // Distances count the instructions of skipped blocks' ends, which a run does not report.
    if (program_.model.has_software_scoreboard && reading_ != Reading::kActual)
      scoreboard_.step(report);
    step_addresses(report, enabled[0]);
  }

  bool merge(const State& state) override {
    const auto& other = static_cast<const PathState&>(state);
    bool changed = (valid_addresses_ & ~other.valid_addresses_) != 0;
    valid_addresses_ &= other.valid_addresses_;
    changed |= scoreboard_.merge(other.scoreboard_);
    for (unsigned word = 0; word < kFlagWords; ++word) {
      if (unread_writes_[word] || !other.unread_writes_[word]) continue;
      unread_writes_[word] = other.unread_writes_[word];
      changed = true;
    }
    return changed;
  }

  void follow(uint32_t from, uint32_t to) override {
    const Opcode opcode = program_[from].opcode;
    if (opcode == Opcode::kEndif && to != from + 1) scoreboard_.forget_masked();
    if (!ends_turn(opcode) || to != program_.destination(from)) return;
    // On its way to the loop's end, the thread runs the end of each block that it is in.
    for (uint32_t at = from; program_[at].has_jip();) {
      const uint32_t next = program_.jip(at).value_or(at);
      if (next <= at || next >= to) return;
      scoreboard_.advance();
      at = next;
    }
  }

  std::unique_ptr<State> clone() const override { return std::make_unique<PathState>(*this); }

 private:
  void step_flags(const Reporter& report) {
    const Instruction& in = program_[report.index];
    for_each_bit(flags_read(in), [&](unsigned word) { unread_writes_[word].reset(); });
    for_each_bit(flags_written(in), [&](unsigned word) { unread_writes_[word] = report.index; });
    for (unsigned word = 0; in.send.end_of_thread && word < kFlagWords; ++word) {
      if (!unread_writes_[word]) continue;
      report("gen.flag-eot", fmt::format("f{}.{}", word / 2, word % 2),
             "is written but not read before the thread ends",
             "read it first, as with (W) mov (1) null<1>:ud f0.0<0;1,0>:ud", unread_writes_[word]);
    }
  }

  void step_addresses(const Reporter& report, uint64_t enabled) {
    const Instruction& in = program_[report.index];
    if (!in.is_alu()) return;
    for (unsigned i = 0; i < in.source_count(); ++i) {
      const Operand& source = in.src[i];
      if (source.region.vertical != Region::kPerRow) continue;
      const uint64_t needed = low_bits(divide_up(in.exec_size, source.region.width))
                              << source.address_word;
      if ((needed & ~valid_addresses_) == 0) continue;
      report("gen.vxh-address", "a0",
             "lacks an address for some channel, and even disabled ones follow theirs",
             "first fill a0 with a NoMask mov");
    }
    if (!in.dst.is(Arf::kAddress)) return;
    const bool always = in.no_mask && in.predicate == Predicate::kNone;
    if (reading_ == Reading::kPossible && !always) return;
    const unsigned bytes = size_of(in.dst.type);
    for (unsigned channel = 0; channel < in.exec_size; ++channel) {
      const unsigned word = (in.dst.byte + channel * in.dst.region.horizontal * bytes) / 2;
      if (word < kAddressWords &&
          (in.no_mask || extract_bits(enabled, in.first_channel + channel, 1))) {
        valid_addresses_ |= low_bits(divide_up(bytes, 2)) << word;
      }
    }
  }

  const Program& program_;
  Reading reading_;
  std::array<std::optional<uint32_t>, kFlagWords> unread_writes_;
  uint64_t valid_addresses_ = 0;
  Scoreboard scoreboard_;
};

class GenRules : public hazard::Rules {
 public:
  GenRules(std::shared_ptr<const Program> program, std::optional<StageState> launch)
      : program_(std::move(program)),
        launch_(std::move(launch)),
        may_be_empty_(find_empty_joins(*program_)) {}

  uint32_t size() const override { return program_->size(); }

  void successors(uint32_t index, Reading /*reading*/, std::vector<uint32_t>& out) const override {
    const Instruction& in = (*program_)[index];
    // Only channels that have left the loop get past an unconditional while.
    const bool always_loops = in.opcode == Opcode::kWhile && in.predicate == Predicate::kNone;
    if (program_->falls_through(index) && !always_loops) out.push_back(index + 1);
    const auto add = [&](std::optional<uint32_t> target) {
      if (target) out.push_back(*target);
    };
    if (in.has_jip() && (in.opcode != Opcode::kEndif || may_be_empty_[index]))
      add(program_->jip(index));
    if (ends_turn(in.opcode)) add(program_->destination(index));
  }

  std::unique_ptr<hazard::State> start(Reading reading) const override {
    return std::make_unique<PathState>(*program_, reading);
  }

  void check_form(hazard::Findings& findings) const override {
    if (size() == 0) return;
    for (uint32_t index = 0; index < size(); ++index) check_operands({*program_, index, findings});
    check_structure(*program_, findings);
    const auto* fragment = launch_ ? std::get_if<FragmentState>(&*launch_) : nullptr;
    if (fragment != nullptr && program_->model.has_skylake_errata &&
        fragment->attributes.count == 0 && fragment->constant_registers == 0) {
      Reporter{*program_, 0, findings}("gen.ps-header-only", "",
                                       "starts a fragment thread with no attribute and no constant",
                                       "enable one attribute, even if it is not read");
    }
  }

 private:
  std::shared_ptr<const Program> program_;
  std::optional<StageState> launch_;
  std::vector<bool> may_be_empty_;
};

}  // namespace

void Reporter::operator()(const char* rule, const std::string& reg, const char* message,
                          const char* remedy, std::optional<uint32_t> cause) const {
  findings.push_back({.rule = rule,
                      .offset = program.offset(index),
                      .cause_offset = cause ? std::optional(program.offset(*cause)) : std::nullopt,
                      .reg = reg,
                      .message = message,
                      .remedy = remedy});
}

void Reporter::operator()(const char* rule, const Operand& operand, const char* message,
                          const char* remedy, std::optional<uint32_t> cause) const {
  (*this)(rule, operand.is_immediate() ? "" : register_name(operand), message, remedy, cause);
}

std::unique_ptr<const hazard::Rules> make_rules(std::shared_ptr<const Program> program,
                                                std::optional<StageState> launch) {
  return std::make_unique<GenRules>(std::move(program), std::move(launch));
}

}  // namespace lockstep::emu::gen
