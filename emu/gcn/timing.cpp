// The Vega 64's timing data. Others measured it: docs/timing-gcn.md names the sources "AMD",
// "CLRX", "clpeak", "gpu-benches" and "perftest".
#include "emu/gcn/timing.h"

#include <algorithm>
#include <utility>

#include "emu/gcn/hazard/footprint.h"
#include "emu/timing/chip.h"

namespace lockstep::emu::gcn {
namespace {

constexpr timing::Chip kVega10{
    // The clock and the units are those of Mesa's amdgpu_devices.c.
    .megahertz = 1630,
    .cores = 64,
    .simds_per_core = 4,
    .instruction_cache_bytes = 32 << 10,            // AMD
    .shared = {.banks = 32, .lanes_per_pass = 32},  // AMD
    // AMD. The banks are those that explain perftest's loads of three and four words.
    .near = {.memory_bytes = 16 << 10, .constant_bytes = 16 << 10, .memory_banks = 16},
    .cache = {4 << 20, 1024, 130},  // AMD: 16 channels of 64 bytes. Latencies: gpu-benches.
    .memory = {0, 228, 279},        // clpeak
    .atomic_cycles = 1,             // Assumed.
    // AMD: 64-bit texels are filtered at half the rate. perftest: so are wide, scattered ones
    // fetched.
    .texture = {.filter = {1, 1, 1, 2, 4}, .scatter = {0, 0, 0, 1, 1}},
    // AMD: four shader engines, each with one primitive and 16 pixels a cycle, and eight contexts.
    .raster = {.draws_in_flight = 8,
               .primitives_per_cycle = 4,
               .pixels_per_cycle = 64,
               .rejected_pixels_per_cycle = 256,
               .write_bytes = 8,
               .blend_bytes = 4,   // Assumed.
               .compression = 2},  // AMD: colour and depth are compressed. The ratio is assumed.
};

// Issue cycles and latencies are those of the opcode's Unit, from Mesa's aco_statistics.cpp. Its
// figures for vector memory, and for a scalar buffer load at a computed offset, allow for misses.
constexpr unsigned kComputedScalarLoadCycles = 200;
// gpu-benches, less the instructions that work out its next address.
constexpr unsigned kVectorHitCycles = 118;

// For how long a wave holds a unit that the compute unit's SIMDs share. AMD: 16 lanes a cycle if
// each has one word of a buffer, and otherwise 4; 32 words of LDS; 4 words of the scalar cache.
constexpr float kOneWordCycles = kWaveSize / 16.f;
constexpr float kQuadCycles = kWaveSize / 4.f;
constexpr float kLdsCyclesPerDword = kWaveSize / 32.f;
constexpr float kScalarCyclesPerDword = 1 / 4.f;

enum Counter : uint8_t { kVm, kLgkm, kExp };

void describe_memory(const Instruction& instruction, timing::Instruction& out) {
  const OpcodeInfo& row = info(instruction);
  out.latency = out.issue + completion_cycles(row.unit);
  out.counters = 1 << (row.unit == Unit::kVmem ? kVm : row.unit == Unit::kExport ? kExp : kLgkm);
  if (row.encoding == Encoding::kFlat) out.counters |= 1 << kLgkm;
  if (row.unit == Unit::kSmem) {
    out.unit = timing::Unit::kConstant;
    out.busy = std::max(kScalarCyclesPerDword * static_cast<float>(dst_dwords(instruction)), 1.f);
    if (row.src[kBase] == Type::kB128 && instruction.src[kExtra] != Operand::kOff) {
      out.guessed_latency = out.issue + kComputedScalarLoadCycles;
    }
  } else if (row.unit == Unit::kLds) {
    out.unit = timing::Unit::kShared;
    // CLRX: the address of a write crosses the same bus as its data.
    const unsigned stored = src_dwords(instruction, kData) + src_dwords(instruction, kBase);
    out.busy =
        kLdsCyclesPerDword * static_cast<float>(std::max(dst_dwords(instruction), stored + 1));
  } else if (row.unit == Unit::kVmem) {
    out.unit = timing::Unit::kMemory;  // Textures take the same path.
    const bool one_word = row.encoding != Encoding::kMimg &&
                          std::max(dst_dwords(instruction), src_dwords(instruction, kData)) <= 1;
    out.busy = one_word ? kOneWordCycles : kQuadCycles;
    out.guessed_latency = std::exchange(out.latency, out.issue + kVectorHitCycles);
  } else {
    out.unit = timing::Unit::kExport;
    if ((instruction.flags & kCompr) != 0) out.busy /= 2;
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
  out.issue = out.latency = issue_cycles(unit);
  out.busy = out.issue;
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

const timing::Chip& timing_chip() { return kVega10; }

timing::Description describe_timing(const Program& program, const std::optional<Demand>& demand) {
  timing::Description description{.chip = &kVega10};
  for (const Node& node : program) description.instructions.push_back(describe(node));
  if (demand)
    description.waves_per_core = std::max(waves_per_simd(*demand), 1u) * kVega10.simds_per_core;
  return description;
}

}  // namespace lockstep::emu::gcn
