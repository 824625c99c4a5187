// The rules about neighbouring instructions and the shape of control flow.
#include <queue>

#include "emu/gen/hazard/rules.h"

namespace lockstep::emu::gen {
namespace {

void check_after_power(const Reporter& report) {
  if (report.index == 0) return;
  const MathFunction before = report.program[report.index - 1].function;
  const Instruction& in = report.program[report.index];
  if ((before == MathFunction::kPow || before == MathFunction::kFdiv) && in.is_alu() &&
      in.dst.file == File::kGrf && destination_span(in) > kGrfBytes) {
    report("gen.pow-next", in.dst, "starts a two-GRF destination right after pow or fdiv",
           "put a nop between them", report.index - 1);
  }
}

void check_branch(const Reporter& report) {
  const Program& program = report.program;
  const Instruction& in = program[report.index];
  if (!in.has_jip()) return;
  const std::optional<uint32_t> jip = program.jip(report.index);
  const std::optional<uint32_t> uip = in.has_uip() ? program.uip(report.index) : jip;
  if (!jip || !uip) {
    return report("gen.jip", "", "has a target that is not an instruction", "correct the target");
  }
  const Instruction& at_uip = program[*uip];
  if ((in.opcode == Opcode::kBreak || in.opcode == Opcode::kCont) &&
      at_uip.opcode != Opcode::kWhile) {
    report("gen.jip", "", "has a UIP that is not a while", "point it at the loop's while");
  }
  if (program.model.has_skylake_errata && in.opcode == Opcode::kElse &&
      program[*jip].opcode == Opcode::kEndif) {
    report("gen.else-join", "", "jumps straight to its endif, which the chip may then skip",
           "use else.b, with JIP at a nop just before the endif", jip);
  }
  if (in.opcode == Opcode::kHalt) {
    const bool closed = *uip > 0 && program[*uip - 1].opcode == Opcode::kHalt &&
                        program[*uip - 1].predicate == Predicate::kNone &&
                        program.uip(*uip - 1) == uip;
    if (!closed) {
      report("gen.halt-final", "", "halts channels to a UIP that the others never halt to",
             "put an unpredicated halt to the same UIP just before it");
    }
  }
}

// A thread with no channel left goes to JIP, so that must not lie past a place where channels wait.
void check_jips(const Program& program, hazard::Findings& findings) {
  std::vector<std::optional<uint32_t>> loop_exits(program.size());
  uint32_t last_branch = 0;
  for (uint32_t index = 0; index < program.size(); ++index) {
    if (program[index].has_jip()) last_branch = index;
    const std::optional<uint32_t> head = program.destination(index);
    if (head && program[index].opcode == Opcode::kWhile && !loop_exits[*head]) {
      loop_exits[*head] = index + 1;
    }
  }
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> waiting;
  for (uint32_t index = 0; index < program.size(); ++index) {
    const Opcode opcode = program[index].opcode;
    if (loop_exits[index]) waiting.push(*loop_exits[index]);
    const std::optional<uint32_t> to = program.destination(index);
    if (to && opcode != Opcode::kJmpi) waiting.push(*to);
    // An else wakes the channels that wait just after it.
    const uint32_t passed = opcode == Opcode::kElse ? index + 1 : index;
    while (!waiting.empty() && waiting.top() <= passed) waiting.pop();

    // A jmpi to the thread's last stretch may leave channels behind.
    const bool exempt = opcode == Opcode::kJmpi && (to <= index || to > last_branch);
    if (exempt || opcode == Opcode::kWhile || (!to && opcode != Opcode::kEndif)) continue;
    const std::optional<uint32_t> jip = program.jip(index);
    if (jip && (*jip <= index || (!waiting.empty() && *jip > waiting.top()))) {
      Reporter{program, index, findings}(
          "gen.jip", "", "has a JIP that does not lead to where the next channels wait",
          "point it at the end of the innermost block");
    }
  }
}

// NoDDClr leaves a register's scoreboard set until a NoDDChk write without NoDDClr clears it.
class DependencyChains {
 public:
  void step(const Reporter& report) {
    const Instruction& in = report.program[report.index];
    const auto [first, count] = report.program.written_rows(report.index);
    if (open_count_ != 0) {
      check_reads(report, in);
      if (!in.no_dependency_check) check_rows(report, first, count);
      if (in.has_jip() || in.send.end_of_thread) check_rows(report, 0, kRowCount);
    }
    for (unsigned row = first; row < first + count; ++row) {
      open_count_ += (in.no_dependency_clear ? 1 : 0) - (opened_by_[row] ? 1 : 0);
      opened_by_[row] = in.no_dependency_clear ? std::optional(report.index) : std::nullopt;
    }
  }

 private:
  void check_reads(const Reporter& report, const Instruction& in) {
    for (unsigned i = 0; i < in.source_count(); ++i) {
      const auto [first, count] = report.program.read_rows(report.index, i);
      check_rows(report, first, count);
    }
  }

  void check_rows(const Reporter& report, unsigned first, unsigned count) {
    for (unsigned row = first; row < std::min(first + count, kRowCount); ++row) {
      if (!opened_by_[row]) continue;
      report("gen.dep-ctrl", report.program[*opened_by_[row]].dst,
             "is still marked busy by a NoDDClr write",
             "close the chain first, with a NoDDChk write that lacks NoDDClr", opened_by_[row]);
      opened_by_[row].reset();
      --open_count_;
    }
  }

  std::array<std::optional<uint32_t>, kRowCount> opened_by_;
  int open_count_ = 0;
};

}  // namespace

void check_structure(const Program& program, hazard::Findings& findings) {
  DependencyChains chains;
  for (uint32_t index = 0; index < program.size(); ++index) {
    const Reporter report{program, index, findings};
    if (program.model.has_skylake_errata) check_after_power(report);
    check_branch(report);
    chains.step(report);
  }
  check_jips(program, findings);
}

}  // namespace lockstep::emu::gen
