#include "emu/gcn/timing.h"

#include <algorithm>

#include "emu/gcn/hazard/footprint.h"

namespace lockstep::emu::gcn {
namespace {

constexpr timing::Chip kVega10{
    // The clock and the units are those of Mesa's amdgpu_devices.c.
    .megahertz = 1630,
    .cores = 64,
    .simds_per_core = 4,
    // AMD's GCN architecture: an L1 of 16 KiB that gives one line of 64 bytes a cycle.
    .cache_bytes = 16384,
    .line_bytes = 64,
    .cycles_per_line = 1,
    // Mesa's one latency for vector memory already allows for misses.
    .miss_latency = 0,
    // 2048 bits, twice in each cycle of 945 MHz, shared among all compute units.
    .cycles_per_miss = 14,
    // AMD's GCN architecture: 32 banks, which serve half a wave at a time.
    .shared_banks = 32,
    .lanes_per_shared_pass = 32,
    .cycles_per_bank_conflict = 1,
};

// Issue cycles and latencies are those of the opcode's Unit, but for this one, which is also from
// aco_statistics.cpp: a scalar buffer load at a computed offset is taken to miss its cache.
constexpr unsigned kComputedScalarLoadCycles = 200;

// For how long a wave holds a unit that the compute unit's SIMDs share. From AMD's GCN
// architecture: addresses of 16 lanes a cycle, 4 filtered texels, 32 LDS words.
constexpr unsigned kAddressCycles = kWaveSize / 16;
constexpr unsigned kFilterCycles = kWaveSize / 4;
constexpr unsigned kLdsCyclesPerDword = kWaveSize / 32;

enum Counter : uint8_t { kVm, kLgkm, kExp };

void describe_memory(const Instruction& instruction, timing::Instruction& out) {
  const OpcodeInfo& row = info(instruction);
  out.latency = out.issue + completion_cycles(row.unit);
  out.counters = 1 << (row.unit == Unit::kVmem ? kVm : row.unit == Unit::kExport ? kExp : kLgkm);
  if (row.encoding == Encoding::kFlat) out.counters |= 1 << kLgkm;
  if (row.unit == Unit::kSmem) {
    out.unit = timing::Unit::kConstant;
    out.busy = 1;
    if (row.src[kBase] == Type::kB128 && instruction.src[kExtra] != Operand::kOff) {
      out.latency = out.issue + kComputedScalarLoadCycles;
    }
  } else if (row.unit == Unit::kLds) {
    out.unit = timing::Unit::kShared;
    const unsigned stored = src_dwords(instruction, kData) + src_dwords(instruction, kBase);
    out.busy = kLdsCyclesPerDword * std::max({dst_dwords(instruction), stored, 1u});
  } else if (row.unit == Unit::kVmem) {
    out.unit = row.has(kSampler) ? timing::Unit::kTexture : timing::Unit::kMemory;
    out.busy = row.has(kSampler) ? kFilterCycles : kAddressCycles;
  } else {
    out.unit = timing::Unit::kExport;
  }
}

void describe_control(const Instruction& instruction, timing::Instruction& out) {
  out.unit = timing::Unit::kBranch;
  out.busy = 0;
  out.is_barrier = instruction.opcode == Opcode::s_barrier;
  if (instruction.opcode == Opcode::s_nop) {
    out.nops = (instruction.imm & 0xf) + 1;
    out.idle = out.issue *= out.nops;
  } else if (instruction.opcode == Opcode::s_waitcnt) {
    const Wait wait = Wait::unpack(instruction.imm);
    if (wait.vm != Wait::kMaxVm) out.waits[kVm] = wait.vm;
    if (wait.lgkm != Wait::kMaxLgkm) out.waits[kLgkm] = wait.lgkm;
    if (wait.exp != Wait::kMaxExp) out.waits[kExp] = wait.exp;
  }
}

void list_vgprs(const Ranges& ranges, std::span<timing::Registers> out) {
  size_t count = 0;
  for (const Range& range : ranges) {
    if (is_vgpr(range.first))
      out[count++] = {static_cast<uint16_t>(vgpr_index(range.first)), range.count};
  }
}

timing::Instruction describe(const Node& node) {
  const Instruction& instruction = node.instruction;
  const Unit unit = info(instruction).unit;
  // A wave issues nothing more until its instruction has left the ALU.
  timing::Instruction out{.offset = node.offset};
  out.issue = out.busy = out.latency = issue_cycles(unit);
  if (unit >= Unit::kSmem) describe_memory(instruction, out);
  if (unit == Unit::kControl || unit == Unit::kBarrier) describe_control(instruction, out);
  if (unit == Unit::kSalu) out.unit = timing::Unit::kScalar;
  if (unit == Unit::kBranch) out.unit = timing::Unit::kBranch;
  const Footprint footprint(instruction);
  list_vgprs(footprint.reads, out.reads);
  list_vgprs(footprint.writes, out.writes);
  const Opcode opcode = instruction.opcode;
  out.is_move = (opcode == Opcode::v_mov_b32 && instruction.form != Form::kDpp) ||
                opcode == Opcode::v_swap_b32 || opcode == Opcode::s_mov_b32 ||
                opcode == Opcode::s_mov_b64 || opcode == Opcode::s_movk_i32;
  out.falls_through = node.falls_through;
  out.target = node.target;
  return out;
}

}  // namespace

timing::Description describe_timing(const Program& program, const std::optional<Demand>& demand) {
  timing::Description description{.chip = kVega10};
  for (const Node& node : program) description.instructions.push_back(describe(node));
  if (demand)
    description.waves_per_core = std::max(waves_per_simd(*demand), 1u) * kVega10.simds_per_core;
  return description;
}

}  // namespace lockstep::emu::gcn
