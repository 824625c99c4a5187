// The timing data of a Vega 64 and of an RX 7900 XTX. Others measured it: docs/timing-gcn.md names
// the sources "AMD", "CLRX", "clpeak", "gpu-benches" and "perftest".
#include "emu/gcn/timing.h"

#include <algorithm>
#include <utility>

#include "emu/gcn/hazard/footprint.h"
#include "emu/timing/chip.h"
#include "isa/gcn/costs.h"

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

constexpr timing::Chip kNavi31Chip{
    // The clock, the units and the caches' sizes are those of Mesa's amdgpu_devices.c. The two
    // large
    // caches have half as much again as a power of two, which is left out.
    .megahertz = 2371,
    .cores = 96,
    .simds_per_core = 2,
    .scoreboard = true,
    .instruction_cache_bytes = 32 << 10,
    .shared = {.banks = 32, .lanes_per_pass = 32},  // Assumed, as on the Vega.
    .near = {.memory_bytes = 32 << 10, .constant_bytes = 16 << 10, .memory_takes_lines = true},
    // The caches' latencies are gpu-benches', and their rates and memory's latency are assumed.
    // Memory's rate is the share of its peak that OpenCL-Benchmark finds on a smaller chip.
    .cache = {4 << 20, 3072, 148},
    .system_cache = {64 << 20, 1024, 202},
    .memory = {0, 356, 240},
    .atomic_cycles = 1,  // Assumed, as is the texture unit.
    .texture = {.filter = {1, 1, 1, 1, 2}, .scatter = {0, 0, 0, 0, 1}},
    // Mesa: six shader engines, 24 render backends and eight contexts. Their rates are assumed.
    .raster = {.draws_in_flight = 8,
               .primitives_per_cycle = 6,
               .pixels_per_cycle = 192,
               .rejected_pixels_per_cycle = 768,
               .write_bytes = 8,
               .blend_bytes = 4,
               .compression = 2},
};

// The units that a compute unit's SIMDs share.
struct SharedUnits {
  const timing::Chip* chip;
  unsigned vector_hit_cycles;  // gpu-benches, less the instructions that work out its next address.
  // Lanes a cycle, if each has one word of a buffer; several words; a texel; a word to export.
  float word_lanes, wide_lanes, texel_lanes, export_lanes;
};

// Those of the Vega are AMD's. The others are assumed to take 128 bytes a cycle from the cache.
constexpr std::array<SharedUnits, kGenerationCount> kSharedUnits{
    {{&kVega10, 118, 16, 4, 4, 4}, {&kNavi31Chip, 60, 32, 8, 4, 8}}};

// Issue cycles and latencies are those of the opcode's Unit, from Mesa's aco_statistics.cpp. Its
// figures for vector memory, and for a scalar buffer load at a computed offset, allow for misses.
constexpr unsigned kComputedScalarLoadCycles = 200;
// AMD: 32 words of LDS a cycle, and 4 words of the scalar cache.
constexpr float kLdsLanes = 32;
constexpr float kScalarCyclesPerDword = 1 / 4.f;

// Where stores have a counter of their own, they share the exports' here.
enum Counter : uint8_t { kVm, kLgkm, kExp };

void describe_memory(const Instruction& instruction, timing::Instruction& out) {
  const OpcodeInfo& row = info(instruction);
  const Model& model = *instruction.model;
  const SharedUnits& units = kSharedUnits[model.generation];
  const auto lanes = static_cast<float>(model.wave_size);
  const bool is_store =
      row.unit == Unit::kVmem && model.has_store_counter && dst_dwords(instruction) == 0;
  const bool is_like_export =
      row.unit == Unit::kExport || row.encoding == Encoding::kLdsdir || is_store;
  out.counters = 1 << (is_like_export ? kExp : row.unit == Unit::kVmem ? kVm : kLgkm);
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
        lanes / kLdsLanes * static_cast<float>(std::max(dst_dwords(instruction), stored + 1));
  } else if (row.unit == Unit::kVmem) {
    out.unit = timing::Unit::kMemory;  // Textures take the same path.
    const bool one_word = std::max(dst_dwords(instruction), src_dwords(instruction, kData)) <= 1;
    out.busy = lanes / (row.encoding == Encoding::kMimg ? units.texel_lanes
                        : one_word                      ? units.word_lanes
                                                        : units.wide_lanes);
    out.guessed_latency = std::exchange(out.latency, out.issue + units.vector_hit_cycles);
  } else {
    out.unit = timing::Unit::kExport;
    out.busy = lanes / units.export_lanes;
    if (instruction.has(kCompr) || (!model.has_export_flags && instruction.select <= 3))
      out.busy /= 2;
  }
}

void describe_control(const Instruction& instruction, timing::Instruction& out) {
  out.unit = timing::Unit::kBranch;
  out.busy = 0;
  out.is_barrier = instruction.opcode == Opcode::s_barrier;
  if (instruction.opcode == Opcode::s_nop) {
    out.nops = (instruction.imm & 0xf) + 1;
    out.idle = out.issue *= out.nops;
  } else if (instruction.opcode == Opcode::s_delay_alu) {
    out.issue = out.latency = 0;  // It goes with the instruction before it.
  }
}

void describe_waits(const Instruction& instruction, timing::Instruction& out) {
  const Wait wait = wait_of(instruction);
  if (wait.vm != Wait::kMaxVm) out.waits[kVm] = wait.vm;
  if (wait.lgkm != Wait::kMaxLgkm) out.waits[kLgkm] = wait.lgkm;
  if (wait.exp != Wait::kMaxExp) out.waits[kExp] = wait.exp;
  if (wait.vs != Wait::kMaxVs) out.waits[kExp] = wait.vs;
}

void list_vgprs(const Ranges& ranges, std::span<timing::Registers> out) {
  size_t count = 0;
  for (const Range& range : ranges) {
    if (is_vgpr(range.first) && count < out.size())
      out[count++] = {static_cast<uint16_t>(vgpr_index(range.first)), range.count};
  }
}

timing::Instruction describe(const Node& node) {
  const Instruction& instruction = node.instruction;
  const Unit unit = info(instruction).unit;
  timing::Instruction out{.offset = node.offset};
  const Cost cost = cost_of(instruction.opcode, *instruction.model);
  out.issue = cost.issue;
  out.latency = cost.latency;
  describe_waits(instruction, out);
  out.busy = out.issue;
  if (unit >= Unit::kSmem) describe_memory(instruction, out);
  if (unit == Unit::kControl || unit == Unit::kBarrier) describe_control(instruction, out);
  if (unit == Unit::kTrans && instruction.model->has_wave32) {
    // The ALU goes on beside it.
    out.unit = timing::Unit::kMath;
    out.issue = instruction.model->mask_dwords();
  }
  if (unit == Unit::kSalu) out.unit = timing::Unit::kScalar;
  if (unit == Unit::kBranch) out.unit = timing::Unit::kBranch;
  const Footprint footprint(instruction);
  list_vgprs(footprint.reads, out.reads);
  list_vgprs(footprint.writes, out.writes);
  const Opcode opcode = instruction.opcode;
  out.is_move = (opcode == Opcode::v_mov_b32 && !instruction.is_dpp()) ||
                opcode == Opcode::v_swap_b32 || opcode == Opcode::s_mov_b32 ||
                opcode == Opcode::s_mov_b64 || opcode == Opcode::s_movk_i32;
  out.falls_through = node.falls_through;
  out.target = node.target;
  return out;
}

// A wave that meets an unfinished result without warning from s_delay_alu stalls inside the ALU,
// where no other wave can use the time. Only straight code is looked at.
void add_unannounced_stalls(const Program& program, std::vector<timing::Instruction>& timed) {
  constexpr size_t kLookBack = 4;
  std::vector<bool> announced(program.size() + delay::kMaxSkip + 1);
  for (size_t index = 0; index < program.size(); ++index) {
    const Instruction& in = program[index].instruction;
    if (in.opcode == Opcode::s_delay_alu) {
      announced[index + 1] = true;
      if (delay::kSecond.of(in.imm) != 0)
        announced[index + 1 + std::min(delay::kSkip.of(in.imm), delay::kMaxSkip)] = true;
    }
    if (announced[index] || !is_valu(info(in).encoding)) continue;
    const Footprint own(in);
    int passed = 0;
    int stall = 0;
    for (size_t later = index; later > 0 && index - later < kLookBack && !program[later].is_target;
         --later) {
      const Instruction& earlier = program[later - 1].instruction;
      if (announced[later] || earlier.opcode == Opcode::s_waitcnt_depctr ||
          wait_of(earlier) != Wait())
        break;
      passed += timed[later - 1].issue;
      if (is_valu(info(earlier).encoding) && own.reads.overlap({earlier.dst, 1}))
        stall = std::max(stall, timed[later - 1].latency - passed);
    }
    timed[index].busy += static_cast<float>(stall);
  }
}

}  // namespace

const timing::Chip& timing_chip(isa::Target target) {
  return *kSharedUnits[model(target).generation].chip;
}

timing::Description describe_timing(const Program& program, isa::Target target,
                                    const std::optional<Demand>& demand) {
  const timing::Chip& chip = timing_chip(target);
  timing::Description description{.chip = &chip};
  for (const Node& node : program) description.instructions.push_back(describe(node));
  if (chip.scoreboard) add_unannounced_stalls(program, description.instructions);
  const Model& own = program.empty() ? model(target) : *program[0].instruction.model;
  if (demand)
    description.waves_per_core = std::max(waves_per_simd(*demand, own), 1u) * chip.simds_per_core;
  return description;
}

}  // namespace lockstep::emu::gcn
