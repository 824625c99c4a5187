// The rules of s_waitcnt: gcn.vmcnt, gcn.lgkmcnt, gcn.expcnt, gcn.barrier-lds and
// gcn.attribute-wait.
#pragma once

#include "emu/gcn/hazard/footprint.h"
#include "emu/gcn/hazard/lane_bits.h"
#include "emu/hazard/rules.h"

namespace lockstep::emu::gcn {

// Operations of one queue finish in order, but for the two that are marked.
enum class Queue : uint8_t {
  kVmem,
  kFlatVm,  // A FLAT instruction is in two queues, and in order in neither.
  kFlatLgkm,
  kSmem,  // Not in order.
  kLds,
  kStores,      // Where they have a counter of their own.
  kParameters,  // Of lds_param_load.
  kGds,
  kGdsSources,
  kColorExport,
  kPositionExport,
  kParamExport,
};

// The memory operations and exports that are in flight.
class Counters {
 public:
  Counters(const Program& program, hazard::Reading reading)
      : program_(&program), reading_(reading) {}

  void step(uint32_t index, const Footprint& footprint, uint64_t exec, hazard::Findings& findings);
  // What `step` would find in the static walk, with nothing changed.
  void preview(uint32_t index, const Footprint& footprint, hazard::Findings& findings) const;
  bool merge(const Counters& other);
  void assume_zero(Operand mask);

 private:
  struct Pending {
    uint32_t producer = 0;
    Queue queue = Queue::kVmem;
    uint8_t younger = 0;  // Later operations of its queue: a wait for this count or less ends it.
    bool is_source = false;  // It may still be read, so only writing it is a hazard.
    Range registers;         // None for a write to LDS or to the attribute ring.
    uint64_t lanes = 0;      // While running.
    LaneSplit split;         // In the static walk.
  };

  bool shares_lanes(const Pending& pending, uint64_t exec) const;
  bool has_other_lanes(const Pending& pending, uint64_t exec) const;
  std::optional<Finding> conflict(const Pending& pending, const Node& node,
                                  const Footprint& footprint, uint64_t exec) const;
  void judge(uint32_t index, const Footprint& footprint, uint64_t exec, hazard::Findings& findings);
  void wait(Wait counts);
  void add(const Pending& youngest);
  void issue(uint32_t index, const Footprint& footprint, uint64_t exec);
  void follow_masks(const Instruction& instruction, const Footprint& footprint);
  bool take_in(Pending arriving);

  const Program* program_;
  hazard::Reading reading_;
  std::vector<Pending> pending_;
  LaneSplit current_;
};

}  // namespace lockstep::emu::gcn
