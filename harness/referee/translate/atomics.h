// What atomics on memory and on texels have in common.
#pragma once

#include "harness/referee/checks/monitor.h"

namespace lockstep::harness::referee {

struct AtomicRequest {
  spv::Op op = spv::Op::OpAtomicLoad;
  Semantics semantics;
  Scalar data;  // Of the type that the memory holds, also for a load.
  Scalar comparand;
  bool is_used = false;  // The result is.
};

// Does the atomic in some of the lanes, and returns what was there before.
using AtomicStep = std::function<Pair(const emu::lanes::AtomicOperands&, Mask lanes)>;

// `request` has no bounds, and its marks are the caller's to follow.
Scalar run_atomic(Emitter& e, Monitor& monitor, const AtomicRequest& request, Site site,
                  const Location& location, Mask lanes, const AtomicStep& step);

}  // namespace lockstep::harness::referee
