#include "emu/gcn/hazard/dependencies.h"

#include <algorithm>

#include "support/error.h"

namespace lockstep::emu::gcn {
namespace {

using enum Opcode;

// After this many instructions of its kind in between, a result is safe.
constexpr unsigned kAfterTranscendental = 6, kTranscendentalsAfter = 2;
constexpr unsigned kBetweenWrites = 3, kAfterSplitWrites = 5;
constexpr unsigned kLongestVgprWait = 15;

constexpr Range kVcc{Operand::kVcc, 2};
constexpr Range kExec{Operand::kExec, 2};
constexpr Range kPlainSgprs{sgpr(0), code(Operand::kVcc)};
constexpr Range kSgprsButExec{sgpr(0), code(Operand::kExec)};

bool is_source(const Footprint& footprint, Operand reg) {
  return std::any_of(footprint.reads.begin(), footprint.reads.end() - footprint.keeps_destination,
                     [&](const Range& range) { return range.contains(reg); });
}

// The counters that an instruction waits for, by its operand or by its nature, as an operand of
// s_waitcnt_depctr. The source is parse_depctr_wait in Mesa's aco_insert_NOPs.cpp.
unsigned drained_by(const Instruction& in, const Footprint& footprint) {
  using namespace depctr;
  constexpr unsigned kScalars = drain(kSaluSgprs) & drain(kValuSgprs) & drain(kValuVcc);
  const Encoding encoding = info(in).encoding;
  const auto touches = [&](Range range) {
    return footprint.reads.overlap(range) || footprint.writes.overlap(range);
  };
  if (in.opcode == s_waitcnt_depctr) return in.imm;
  if (in.opcode == s_wait_idle) return 0;
  if (is_vmem(encoding)) return drain(kValuVgprs) & kScalars;
  if (encoding == Encoding::kSmem) return kScalars;
  if (encoding == Encoding::kDs) return drain(kValuVgprs);
  if (encoding == Encoding::kExp) return drain(kValuVgprs) & drain(kMemorySources);
  if (encoding == Encoding::kLdsdir) return in.wait == 0 ? drain(kValuVgprs) : kNone;
  if (is_valu(encoding))
    return drain(kMemorySources) &
           (is_sgpr(in.dst) || is_sgpr(in.sdst) || info(in).has(kWritesExec) ? drain(kSaluSgprs)
                                                                             : kNone);
  if (in.opcode >= s_cbranch_scc0 && in.opcode <= s_cbranch_vccnz)
    return drain(kSaluSgprs) & (touches(kVcc) ? drain(kValuVcc) : kNone);
  return (touches(kPlainSgprs) ? drain(kValuSgprs) : kNone) &
         (touches(kVcc) ? drain(kValuVcc) : kNone);
}

isa::Field counter_of_write(const Instruction& writer, Operand reg) {
  if (is_salu(info(writer).encoding)) return depctr::kSaluSgprs;
  return kVcc.contains(reg) ? depctr::kValuVcc : depctr::kValuSgprs;
}

std::optional<Operand> lane_mask_of(const Instruction& in) {
  const Operand mask = info(in).has(kReadsVcc)          ? Operand::kVcc
                       : info(in).src[2] == Type::kMask ? in.src[2]
                                                        : Operand::kOff;
  return mask <= Operand::kVcc ? std::optional(mask) : std::nullopt;
}

}  // namespace

bool Dependencies::is_settled(const Event& event, const Instruction& instruction,
                              unsigned drained) const {
  const Instruction& producer = (*program_)[event.producer].instruction;
  const bool vgprs_done = depctr::kValuVgprs.of(drained) == 0;
  switch (event.kind) {
    case Kind::kExecCompare:
    case Kind::kMaskRead: return false;
    case Kind::kMaskWrite:
      return counter_of_write(producer, event.reg).of(drained) == 0 ||
             (vgprs_done && is_valu(info(producer).encoding));
    case Kind::kMemoryUse: {
      const Wait wait = wait_of(instruction);
      const unsigned left = info(producer).encoding == Encoding::kDs ? wait.lgkm
                            : dst_dwords(producer) != 0              ? wait.vm
                                                                     : wait.vs;
      return left == 0 || depctr::kMemorySources.of(drained) == 0;
    }
    default: return vgprs_done;
  }
}

std::optional<Finding> Dependencies::conflict(const Event& event, const Node& node,
                                              const Footprint& footprint) const {
  const Instruction& in = node.instruction;
  const Encoding encoding = info(in).encoding;
  const Node& cause = (*program_)[event.producer];
  const auto finding = [&](const char* rule, const char* message, std::string remedy) {
    return make_finding(rule, node, &cause,
                        event.reg == Operand::kOff ? std::nullopt : std::optional(event.reg),
                        message, std::move(remedy));
  };
  const auto wait_for = [](isa::Field counter) {
    return fmt::format("put s_waitcnt_depctr {:#x} before it", depctr::drain(counter));
  };
  const bool is_loaded = encoding == Encoding::kLdsdir && in.dst == event.reg;
  switch (event.kind) {
    case Kind::kExecCompare:
      if (!permutes_rows(in.opcode) && in.opcode != v_permlane64_b32) break;
      return finding("gcn.cmpx-permlane", "lanes are permuted right after a compare wrote EXEC",
                     "put v_nop before it");
    case Kind::kTranscendental:
      if (!is_valu(encoding) || !is_source(footprint, event.reg)) break;
      return finding("gcn.trans-use",
                     "is read too soon after a transcendental instruction wrote it",
                     wait_for(depctr::kValuVgprs));
    case Kind::kValuUse: {
      // Transcendentals finish out of turn, so a count says nothing once there is one.
      const unsigned most = event.transcendentals != 0 ? 0 : event.vector_instructions;
      if (!is_loaded || in.wait <= most) break;
      return finding("gcn.ldsdir-valu", "is loaded while a vector instruction may still use it",
                     fmt::format("give it wait_vdst:{}", most));
    }
    case Kind::kMemoryUse:
      if (!is_loaded) break;
      return finding("gcn.ldsdir-vmem", "is loaded while a memory instruction may still read it",
                     wait_for(depctr::kMemorySources));
    case Kind::kSplitWrites:
      if (!is_valu(encoding) || !is_source(footprint, event.reg) ||
          !is_source(footprint, event.other))
        break;
      return finding("gcn.partial-forwarding",
                     "was written just before EXEC was, and another source just after",
                     wait_for(depctr::kValuVgprs));
    case Kind::kMaskWrite:
      if ((!is_valu(encoding) && !is_salu(encoding)) || !is_source(footprint, event.reg)) break;
      return finding("gcn.mask-write",
                     "is read too soon after it was used as a lane mask and written again",
                     wait_for(counter_of_write(cause.instruction, event.reg)));
    default: break;
  }
  return std::nullopt;
}

bool Dependencies::advance(Event& event, const Instruction& in, const Footprint& footprint) {
  const Encoding encoding = info(in).encoding;
  if (event.kind == Kind::kEarlyWrite && is_salu(encoding) && footprint.writes.overlap(kExec))
    event.exec_written = true;
  if (!is_valu(encoding)) return true;
  const bool is_replaced =
      footprint.writes.overlap({event.reg, 1}) || footprint.writes.overlap({event.other, 1});
  const auto stays_within = [&](unsigned limit) {
    return !is_replaced && ++event.vector_instructions < limit;
  };
  switch (event.kind) {
    case Kind::kTranscendental:
      event.transcendentals += is_transcendental(in.opcode);
      return stays_within(kAfterTranscendental) && event.transcendentals < kTranscendentalsAfter;
    case Kind::kValuUse:
      event.transcendentals |= is_transcendental(in.opcode);
      return stays_within(kLongestVgprWait) && !is_source(footprint, event.reg);
    case Kind::kEarlyWrite: return stays_within(kBetweenWrites);
    case Kind::kSplitWrites: return stays_within(kAfterSplitWrites);
    case Kind::kMaskRead:
      return !footprint.reads.overlap(kSgprsButExec) &&
             std::ranges::count(in.src, Operand::kLiteral) == 0;
    case Kind::kMaskWrite: return true;
    default: return false;
  }
}

void Dependencies::record(uint32_t index, const Footprint& footprint,
                          std::vector<Event>& added) const {
  const Instruction& in = (*program_)[index].instruction;
  const Encoding encoding = info(in).encoding;
  const auto each_vgpr = [&](const Range* first, const Range* end, Event event) {
    for (const Range& range : std::span(first, end)) {
      for (event.reg = range.first; is_vgpr(event.reg) && event.reg < range.end();
           event.reg = event.reg + 1)
        added.push_back(event);
    }
  };
  const Ranges& reads = footprint.reads;
  const Ranges& writes = footprint.writes;
  if (loads_parameters_ && (is_valu(encoding) || is_vmem(encoding) || encoding == Encoding::kDs)) {
    const Event use{.producer = index,
                    .kind = is_valu(encoding) ? Kind::kValuUse : Kind::kMemoryUse,
                    .transcendentals = is_transcendental(in.opcode)};
    each_vgpr(reads.begin(), reads.end(), use);
    each_vgpr(writes.begin(), writes.end(), use);
  }
  if (!is_valu(encoding)) return;
  if (info(in).has(kWritesExec)) added.push_back({index, Kind::kExecCompare});
  if (is_transcendental(in.opcode))
    each_vgpr(writes.begin(), writes.end(), {index, Kind::kTranscendental});
  if (in.model->wave_size != 64) return;
  each_vgpr(writes.begin(), writes.end(), {index, Kind::kEarlyWrite});
  if (const std::optional<Operand> mask = lane_mask_of(in)) {
    for (const unsigned dword : {0, 1}) added.push_back({index, Kind::kMaskRead, *mask + dword});
  }
}

void Dependencies::step(uint32_t index, const Footprint& footprint, hazard::Findings& findings) {
  const Node& node = (*program_)[index];
  const Instruction& in = node.instruction;
  const Encoding encoding = info(in).encoding;
  const unsigned drained = drained_by(in, footprint);
  std::vector<Event> added;
  size_t kept = 0;
  for (Event event : events_) {
    if (is_settled(event, in, drained)) continue;
    // What has been reported counts as waited for.
    if (std::optional<Finding> finding = conflict(event, node, footprint)) {
      findings.push_back(std::move(*finding));
      continue;
    }
    if (event.exec_written && is_valu(encoding) && is_vgpr(in.dst) &&
        !footprint.writes.overlap({event.reg, 1})) {
      for (unsigned dword = 0; dword < dst_dwords(in); ++dword)
        added.push_back({event.producer, Kind::kSplitWrites, event.reg, in.dst + dword});
    }
    if (!advance(event, in, footprint)) continue;
    if (event.kind == Kind::kMaskRead && (is_valu(encoding) || is_salu(encoding)) &&
        footprint.writes.overlap({event.reg, 1}))
      added.push_back({index, Kind::kMaskWrite, event.reg});
    events_[kept++] = event;
  }
  events_.resize(kept);
  record(index, footprint, added);
  for (const Event& event : added) take_in(event);
}

// Of two that differ only in their age, the younger covers the other.
bool Dependencies::take_in(const Event& arriving) {
  for (Event& event : events_) {
    Event aged = arriving;
    aged.vector_instructions = event.vector_instructions;
    if (aged != event) continue;
    if (event.vector_instructions <= arriving.vector_instructions) return false;
    event = arriving;
    return true;
  }
  events_.push_back(arriving);
  return true;
}

bool Dependencies::merge(const Dependencies& other) {
  bool changed = false;
  for (const Event& arriving : other.events_) changed |= take_in(arriving);
  return changed;
}

}  // namespace lockstep::emu::gcn
