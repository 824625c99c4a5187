#include "emu/transfer.h"

#include <cmath>

#include "emu/adreno/timing.h"
#include "emu/gcn/timing.h"
#include "emu/gen/timing.h"
#include "emu/timing/chip.h"
#include "support/error.h"

namespace lockstep::emu {
namespace {

const timing::Chip& timing_chip(isa::Target target) {
  switch (isa::family(target)) {
    case isa::Family::kAdreno: return adreno::timing_chip(target);
    case isa::Family::kGcn: return gcn::timing_chip(target);
    case isa::Family::kGen: return gen::timing_chip(target);
  }
  internal_error("no such target");
}

}  // namespace

uint64_t transfer_nanoseconds(isa::Target target, uint64_t bytes) {
  const timing::Chip& chip = timing_chip(target);
  const double cycles = static_cast<double>(bytes) / chip.memory.bytes_per_cycle;
  return static_cast<uint64_t>(std::ceil(cycles * 1000 / chip.megahertz));
}

}  // namespace lockstep::emu
