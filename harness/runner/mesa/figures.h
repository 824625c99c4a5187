#pragma once

#include <span>

#include "harness/runner/execute.h"

namespace lockstep::harness::runner {

// The code does not show what its compiler allocated and spilled. This gives the statistics of a
// stage that the shim has announced, with what Mesa's driver says of that under Lockstep's names.
std::vector<protocol::Statistic> with_mesa_figures(const protocol::Event& compiled,
                                                   script::PipelineId pipeline,
                                                   std::span<const Executable> executables);

}  // namespace lockstep::harness::runner
