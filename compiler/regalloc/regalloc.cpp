#include "compiler/regalloc/regalloc.h"

#include "compiler/mir/print.h"
#include "compiler/regalloc/allocate.h"
#include "compiler/regalloc/passes.h"
#include "compiler/regalloc/validate/validate.h"
#include "compiler/schedule/schedule.h"

namespace lockstep::compiler::regalloc {

using namespace mir;

FileBytes estimate_demand(Program& program, Target& target) {
  lower_phis(program, target);
  lower_merges(program, target);
  Liveness liveness(program, target);
  liveness.measure(program);
  return liveness.peak.all;
}

void assign_registers(Program& program, Target& target, const Options& options) {
  const auto print = [&](std::string_view pass) {
    if (options.debug.print) print_pass(options, pass, to_text(program, target));
  };
  print("select");
  Program before;
  if (options.validate) before = snapshot(program);
  nest_vectors(program, target);
  lower_phis(program, target);
  print("lower_phis");
  if (options.validate) validate_values(before, program, target);
  lower_merges(program, target);
  if (options.validate) before = snapshot(program);

  Liveness liveness(program, target);
  liveness.measure(program);
  const bool reordered =
      !options.debug.no_sched && schedule::before_allocation(program, target, liveness);
  if (reordered) liveness.measure(program);
  if (isolate_constraints(program)) liveness.measure(program);
  print("schedule");

  program.demand = liveness.peak.all;
  allocate(program, target, liveness, options);
  print("allocate");
  if (options.validate) {
    validate_values(before, program, target);
    validate_registers(program, target);
  }
  lower_copies(program, target, options.validate);
  print("lower_copies");
}

}  // namespace lockstep::compiler::regalloc
