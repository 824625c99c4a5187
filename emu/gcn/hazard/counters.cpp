#include "emu/gcn/hazard/counters.h"

#include <algorithm>

#include "support/error.h"

namespace lockstep::emu::gcn {
namespace {

using hazard::Reading;

struct Counter {
  std::string_view name;
  unsigned Wait::* field;
};

constexpr Counter kVm{"vmcnt", &Wait::vm};
constexpr Counter kLgkm{"lgkmcnt", &Wait::lgkm};
constexpr Counter kExp{"expcnt", &Wait::exp};
constexpr Counter kVs{"vscnt", &Wait::vs};

const Counter& counter(Queue queue) {
  if (queue == Queue::kStores) return kVs;
  return queue <= Queue::kFlatVm                        ? kVm
         : queue <= Queue::kLds || queue == Queue::kGds ? kLgkm
                                                        : kExp;
}

unsigned largest_count(Queue queue, const Model& model) {
  return &counter(queue) == &kLgkm ? model.max_lgkmcnt : Wait().*counter(queue).field;
}

bool in_order(Queue queue) { return queue == Queue::kVmem || queue >= Queue::kLds; }

std::optional<Queue> queue_of(const Instruction& instruction) {
  const Encoding encoding = info(instruction).encoding;
  if (encoding == Encoding::kFlat) return Queue::kFlatVm;
  if (is_vmem(encoding))
    return instruction.model->has_store_counter && dst_dwords(instruction) == 0 ? Queue::kStores
                                                                                : Queue::kVmem;
  if (encoding == Encoding::kSmem ||
      (encoding == Encoding::kSop1 && info(instruction).unit == Unit::kControl))
    return Queue::kSmem;
  if (encoding == Encoding::kLdsdir) return Queue::kParameters;
  if (encoding == Encoding::kDs) return instruction.has(kGds) ? Queue::kGds : Queue::kLds;
  if (encoding != Encoding::kExp) return std::nullopt;
  if (instruction.imm >= kExportParam0 || instruction.imm == kExportPrimitive)
    return Queue::kParamExport;
  return is_position(instruction.imm) ? Queue::kPositionExport : Queue::kColorExport;
}

// Results of one queue reach the registers in order, but the sampler's take a path of their own.
bool lands_after(const Instruction& later, const Instruction& earlier) {
  const std::optional<Queue> queue = queue_of(later);
  return queue && in_order(*queue) && queue == queue_of(earlier) &&
         info(later).has(kSampler) == info(earlier).has(kSampler);
}

}  // namespace

bool Counters::shares_lanes(const Pending& pending, uint64_t exec) const {
  if (!is_vgpr(pending.registers.first)) return true;
  if (reading_ == Reading::kActual) return (pending.lanes & exec) != 0;
  const Bit enabled = pending.split.inside.exec();
  if (enabled != Bit::kUnknown) return enabled == Bit::kSet;
  // If every other lane is off, whichever lanes run are the operation's own.
  return reading_ == Reading::kPossible || pending.split.outside.exec() == Bit::kClear;
}

bool Counters::has_other_lanes(const Pending& pending, uint64_t exec) const {
  if (reading_ == Reading::kActual) return (~pending.lanes & exec) != 0;
  const Bit enabled = pending.split.outside.exec();
  return enabled == Bit::kUnknown ? reading_ == Reading::kPossible : enabled == Bit::kSet;
}

std::optional<Finding> Counters::conflict(const Pending& pending, const Node& node,
                                          const Footprint& footprint, uint64_t exec) const {
  const Node& cause = (*program_)[pending.producer];
  const auto finding = [&](std::string_view rule, std::optional<Operand> reg, const char* message) {
    return make_finding(fmt::format("gcn.{}", rule), node, &cause, reg, message,
                        fmt::format("put s_waitcnt {}({}) before it", counter(pending.queue).name,
                                    pending.younger));
  };
  if (pending.queue == Queue::kStores) {
    const Instruction& in = node.instruction;
    if (in.opcode != Opcode::exp || !is_position(in.imm) || !in.has(kDone)) return std::nullopt;
    return make_finding(
        "gcn.attribute-wait", node, &cause, std::nullopt,
        "fragment shaders may start while a parameter is on its way to the attribute ring",
        fmt::format("put s_waitcnt_vscnt null, {} before it", pending.younger));
  }
  if (pending.registers.count == 0) {
    if (node.instruction.opcode != Opcode::s_barrier) return std::nullopt;
    return finding("barrier-lds", std::nullopt,
                   "other waves are released while a write to LDS is in flight");
  }
  const auto read = pending.is_source ? std::nullopt : footprint.reads.overlap(pending.registers);
  const auto written = footprint.writes.overlap(pending.registers);
  if (!read && !written) return std::nullopt;
  const bool is_shared = shares_lanes(pending, exec);
  const bool is_undone =
      written && node.instruction.model->loads_hold_all_lanes && has_other_lanes(pending, exec);
  if (!is_shared && !is_undone) return std::nullopt;
  const std::string_view rule = counter(pending.queue).name;
  if (read && is_shared) return finding(rule, read, "is read while a load may still write it");
  if (pending.is_source)
    return finding(rule, written,
                   "is overwritten while an export or GDS operation may still read it");
  if (lands_after(node.instruction, cause.instruction)) return std::nullopt;
  return finding(rule, written, "is overwritten while a load may still write it");
}

// The youngest comes first, since the wait that it needs ends the older ones too. What has been
// reported counts as waited for, so that one missing wait is one finding.
void Counters::judge(uint32_t index, const Footprint& footprint, uint64_t exec,
                     hazard::Findings& findings) {
  for (size_t entry = pending_.size(); entry-- > 0;) {
    std::optional<Finding> finding = conflict(pending_[entry], (*program_)[index], footprint, exec);
    if (!finding) continue;
    findings.push_back(std::move(*finding));
    pending_.erase(pending_.begin() + entry);
  }
}

void Counters::preview(uint32_t index, const Footprint& footprint,
                       hazard::Findings& findings) const {
  for (size_t entry = pending_.size(); entry-- > 0;) {
    if (auto finding = conflict(pending_[entry], (*program_)[index], footprint, ~uint64_t{0}))
      findings.push_back(std::move(*finding));
  }
}

void Counters::wait(Wait counts) {
  std::erase_if(pending_, [&](const Pending& pending) {
    return counts.*counter(pending.queue).field <= pending.younger;
  });
}

// In its own lanes, an operation outlasts the earlier ones of its queue on the same registers.
void Counters::add(const Pending& youngest) {
  for (Pending& pending : pending_) {
    if (pending.queue != youngest.queue || pending.registers != youngest.registers) continue;
    if (pending.split.inside.exec() == Bit::kSet) pending.lanes &= ~youngest.lanes;
  }
  std::erase_if(pending_, [](const Pending& pending) { return pending.lanes == 0; });
  take_in(youngest);
}

void Counters::issue(uint32_t index, const Footprint& footprint, uint64_t exec) {
  const Instruction& instruction = (*program_)[index].instruction;
  const std::optional<Queue> own = queue_of(instruction);
  if (!own) return;
  const auto hold = [&](Queue queue, Range registers, bool is_source) {
    const bool vector = is_vgpr(registers.first);
    add({index, queue, 0, is_source, registers, vector ? exec : ~uint64_t{0},
         vector ? current_ : LaneSplit()});
  };
  const auto count = [&](Queue queue) {
    if (!in_order(queue)) return;
    // The counter's largest value means no wait, so one less is the most that a wait can allow.
    for (Pending& pending : pending_) {
      if (pending.queue == queue && pending.younger + 1u < largest_count(queue, *instruction.model))
        ++pending.younger;
    }
  };
  count(*own);
  for (const Range& result : footprint.writes) {
    hold(*own, result, false);
    if (own == Queue::kFlatVm) hold(Queue::kFlatLgkm, result, false);
  }
  if (own == Queue::kLds && info(instruction).has(kStore | kAtomic)) hold(Queue::kLds, {}, false);
  if (may_store_attributes(instruction)) hold(Queue::kStores, {}, false);
  if (own < Queue::kGds) return;
  const Queue reader = own == Queue::kGds ? Queue::kGdsSources : *own;
  if (reader != own) count(reader);
  for (const Range& source : footprint.reads) hold(reader, source, true);
  hold(reader, {Operand::kExec, static_cast<uint16_t>(instruction.model->mask_dwords())}, true);
}

void Counters::follow_masks(const Instruction& instruction, const Footprint& footprint) {
  if (!footprint.writes.overlap({sgpr(0), code(Operand::kZero)})) return;
  for (Pending& pending : pending_) {
    if (is_vgpr(pending.registers.first)) pending.split.step(instruction);
  }
  current_.step(instruction);
  if (footprint.writes.overlap({Operand::kExec, 2})) current_.split_again(instruction);
}

void Counters::step(uint32_t index, const Footprint& footprint, uint64_t exec,
                    hazard::Findings& findings) {
  const Instruction& instruction = (*program_)[index].instruction;
  if (const Wait counts = wait_of(instruction); counts != Wait()) wait(counts);
  // Once LDS has taken a write's data, no later access of the compute unit can pass it.
  if (instruction.opcode == Opcode::s_waitcnt_depctr &&
      depctr::kMemorySources.of(instruction.imm) == 0) {
    std::erase_if(pending_, [](const Pending& pending) {
      return pending.queue == Queue::kLds && pending.registers.count == 0;
    });
  }
  judge(index, footprint, exec, findings);
  issue(index, footprint, exec);
  if (reading_ != Reading::kActual) follow_masks(instruction, footprint);
}

// Paths are kept apart by the count and by whether the lanes are enabled. Mixing those would make
// up a path, such as one that skips both sides of an if.
bool Counters::take_in(Pending arriving) {
  const auto same_operation = [&](const Pending& other) {
    return other.producer == arriving.producer && other.queue == arriving.queue &&
           other.registers == arriving.registers;
  };
  const auto covers = [](Pending worse, const Pending& other) {
    return worse.younger <= other.younger && (other.lanes & ~worse.lanes) == 0 &&
           !worse.split.merge(other.split);
  };
  for (const Pending& pending : pending_) {
    if (!same_operation(pending)) continue;
    if (covers(pending, arriving)) return false;
    if (pending.younger == arriving.younger &&
        pending.split.inside.exec() == arriving.split.inside.exec()) {
      arriving.lanes |= pending.lanes;
      arriving.split.merge(pending.split);
    }
  }
  std::erase_if(pending_, [&](const Pending& pending) {
    return same_operation(pending) && covers(arriving, pending);
  });
  // In the order of the code, so that of two loads in a row the younger is named.
  pending_.insert(std::ranges::upper_bound(pending_, arriving.producer, {}, &Pending::producer),
                  arriving);
  return true;
}

bool Counters::merge(const Counters& other) {
  bool changed = current_.merge(other.current_);
  for (const Pending& arriving : other.pending_) changed |= take_in(arriving);
  return changed;
}

void Counters::assume_zero(Operand mask) {
  // An operation whose lanes would all have to be in the mask had no lanes on this path.
  std::erase_if(pending_, [&](const Pending& pending) {
    return is_vgpr(pending.registers.first) && pending.split.inside.get(mask) == Bit::kSet;
  });
  for (Pending& pending : pending_) {
    if (!is_vgpr(pending.registers.first)) continue;
    pending.split.inside.assume_zero(mask);
    pending.split.outside.assume_zero(mask);
  }
}

}  // namespace lockstep::emu::gcn
