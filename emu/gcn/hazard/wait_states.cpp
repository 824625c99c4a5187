#include "emu/gcn/hazard/wait_states.h"

#include <algorithm>

#include "support/error.h"

namespace lockstep::emu::gcn {
namespace {

using enum Opcode;

constexpr unsigned kLongestForSgprs = 5;
constexpr unsigned kLongestForOthers = 2;
constexpr unsigned kVskipBit = 28;

bool sets_register(Opcode opcode) { return opcode == s_setreg_b32 || opcode == s_setreg_imm32_b32; }

bool changes_vskip(const Instruction& instruction) {
  if (!sets_register(instruction.opcode)) return instruction.opcode == s_setvskip;
  const HwReg field = HwReg::unpack(instruction.imm);
  return field.id == HwReg::kMode && field.first <= kVskipBit &&
         field.first + field.count > kVskipBit;
}

// Such a store reads its last dwords a cycle late.
bool is_wide_store(const Instruction& instruction) {
  const Encoding encoding = info(instruction).encoding;
  if (!is_vmem(encoding) || encoding == Encoding::kMimg) return false;
  return src_dwords(instruction, kData) > 2 &&
         (is_flat_family(encoding) || !is_sgpr(instruction.src[kExtra]));
}

}  // namespace

WaitStates::Need WaitStates::after_valu_write(Operand reg, const Instruction& instruction,
                                              const Footprint& footprint) {
  const Opcode opcode = instruction.opcode;
  if (instruction.form == Form::kDpp) {
    if (reg == instruction.src[0]) {
      return {"gcn.dpp-vgpr", 2, "is read by DPP too soon after a vector instruction wrote it"};
    }
    if (reg == Operand::kExec) {
      return {"gcn.dpp-exec", 5, "governs DPP too soon after a vector instruction wrote it"};
    }
  }
  if (!is_sgpr(reg)) return {};
  if (is_vmem(info(opcode).encoding) && footprint.reads.overlap({reg, 1})) {
    return {"gcn.valu-sgpr-vmem", 5,
            "is read by vector memory too soon after a vector instruction wrote it"};
  }
  if ((opcode == v_readlane_b32 || opcode == v_writelane_b32) && reg == instruction.src[1]) {
    return {"gcn.valu-sgpr-lane", 4, "selects a lane too soon after a vector instruction wrote it"};
  }
  if ((opcode == v_div_fmas_f32 || opcode == v_div_fmas_f64) &&
      Range{Operand::kVcc, 2}.contains(reg)) {
    return {"gcn.vcc-div-fmas", 4, "is read too soon after a vector instruction wrote it"};
  }
  return {};
}

WaitStates::Need WaitStates::need(const Event& event, const Instruction& instruction,
                                  const Footprint& footprint) const {
  const OpcodeInfo& row = info(instruction);
  const Instruction& producer = (*program_)[event.producer].instruction;
  switch (event.kind) {
    case Kind::kValuWrite: return after_valu_write(event.reg, instruction, footprint);
    case Kind::kSaluWrite:
      if (!row.has(kReadsM0) && !instruction.has(kGds | kLds)) return {};
      return {"gcn.m0", 1, "is used right after a scalar instruction wrote it"};
    case Kind::kStoreData:
      if (!is_valu(row.encoding) || !footprint.writes.overlap({event.reg, 1})) return {};
      return {"gcn.store-data", 1, "is overwritten while a wide store still reads it"};
    case Kind::kSetReg:
      if (!sets_register(instruction.opcode) && instruction.opcode != s_getreg_b32) return {};
      if (HwReg::unpack(instruction.imm).id != HwReg::unpack(producer.imm).id) return {};
      return {"gcn.setreg", 2, "a hardware register is used too soon after it was set"};
    case Kind::kVskip:
      if (row.encoding <= Encoding::kSmem) return {};
      return {"gcn.vskip", 2, "a vector instruction comes too soon after VSKIP changed"};
    case Kind::kSmem:
      if (row.encoding != Encoding::kSmem) return {};
      if (!row.has(kStore | kAtomic) && !info(producer).has(kStore | kAtomic)) return {};
      return {"gcn.smem-clause", 1, "a scalar store or atomic shares a clause, which may reorder"};
  }
  return {};
}

void WaitStates::record(uint32_t index, const Footprint& footprint) {
  const Instruction& instruction = (*program_)[index].instruction;
  const Encoding encoding = info(instruction).encoding;
  const auto add = [&](Kind kind, Range range = {Operand::kOff, 1}) {
    for (unsigned dword = 0; dword < range.count; ++dword) {
      events_.push_back({index, kind, 0, range.first + dword});
    }
  };
  if (is_valu(encoding)) {
    for (const Range& range : footprint.writes) add(Kind::kValuWrite, range);
  } else if (is_salu(encoding)) {
    if (footprint.writes.overlap({Operand::kM0, 1})) add(Kind::kSaluWrite, {Operand::kM0, 1});
    if (sets_register(instruction.opcode)) add(Kind::kSetReg);
    if (changes_vskip(instruction)) add(Kind::kVskip);
  } else if (encoding == Encoding::kSmem) {
    add(Kind::kSmem);
  } else if (is_wide_store(instruction)) {
    add(Kind::kStoreData,
        {instruction.src[kData], static_cast<uint16_t>(src_dwords(instruction, kData))});
  }
}

void WaitStates::step(uint32_t index, const Footprint& footprint, hazard::Findings& findings) {
  const Node& node = (*program_)[index];
  const unsigned states = node.instruction.opcode == s_nop ? (node.instruction.imm & 0xf) + 1 : 1;
  for (Event& event : events_) {
    const Need needed = need(event, node.instruction, footprint);
    if (needed.states > event.states) {
      findings.push_back(
          make_finding(needed.rule, node, &(*program_)[event.producer],
                       event.reg == Operand::kOff ? std::nullopt : std::optional(event.reg),
                       std::string(needed.message),
                       fmt::format("put s_nop {} before it", needed.states - event.states - 1)));
    }
    event.states += states;
  }
  std::erase_if(events_, [&](const Event& event) {
    const bool replaced =
        event.kind == Kind::kValuWrite && footprint.writes.overlap({event.reg, 1});
    return replaced || event.states >= (is_sgpr(event.reg) ? kLongestForSgprs : kLongestForOthers);
  });
  record(index, footprint);
}

bool WaitStates::merge(const WaitStates& other) {
  bool changed = false;
  for (const Event& arriving : other.events_) {
    const auto same = std::ranges::find_if(events_, [&](const Event& event) {
      return event.producer == arriving.producer && event.kind == arriving.kind &&
             event.reg == arriving.reg;
    });
    if (same != events_.end() && same->states <= arriving.states) continue;
    (same == events_.end() ? events_.emplace_back() : *same) = arriving;
    changed = true;
  }
  return changed;
}

}  // namespace lockstep::emu::gcn
