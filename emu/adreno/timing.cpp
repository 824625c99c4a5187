// The Adreno 660's timing data. "Mesa" is soft_ss_delay and soft_sy_delay in its ir3.h, which count
// the nops that a cached result takes. What is marked as assumed has no source.
#include "emu/adreno/timing.h"

#include <algorithm>

namespace lockstep::emu::adreno {
namespace {

using enum Opcode;
using timing::Unit;

constexpr timing::Chip kChip{
    .megahertz = 840,            // Assumed.
    .cores = kShaderProcessors,  // Mesa's freedreno_devices.py.
    .simds_per_core = 2,         // Assumed, since waves are allotted in pairs.
    .barrier_cycles = 10,        // Assumed, as are the rest.
    .cache_bytes = 128 * 1024,
    .line_bytes = 64,
    .cycles_per_line = 1,
    .miss_latency = 200,
    .cycles_per_miss = 4,
    .shared_banks = 32,
    .lanes_per_shared_pass = 32,
    .cycles_per_bank_conflict = 1,
};

struct Rate {
  Unit unit;
  uint16_t busy;                                   // For 64 lanes. Assumed.
  std::array<std::array<uint16_t, 4>, 2> latency;  // Mesa: by wave size, and then by components.
};

constexpr std::array<std::array<uint16_t, 4>, 2> always(uint16_t cycles) {
  return {{{cycles, cycles, cycles, cycles}, {cycles, cycles, cycles, cycles}}};
}

constexpr Rate kScalar{Unit::kScalar, 1, always(6)};
constexpr Rate kSpecial{Unit::kMath, 4, always(10)};
constexpr Rate kLocal{Unit::kShared, 2, always(10)};
constexpr Rate kConstant{Unit::kConstant, 2, {{{22, 26, 30, 34}, {29, 37, 45, 53}}}};
constexpr Rate kTexture{Unit::kTexture, 8, {{{51, 53, 62, 64}, {58, 60, 77, 79}}}};
constexpr Rate kMemory{Unit::kMemory, 4, {{{110, 111, 112, 113}, {173, 174, 175, 176}}}};

constexpr unsigned kSs = 0;
constexpr unsigned kSy = 1;

// Null for what takes only its issue slots.
const Rate* rate_of(const Instruction& in) {
  if (is_alu(in.opcode)) return is_shared(in.dst) ? &kScalar : nullptr;
  if (category(in.opcode) == Category::kSpecial || format(in.opcode) == Format::kIdentifier)
    return &kSpecial;
  if (category(in.opcode) == Category::kTexture) return &kTexture;
  if (category(in.opcode) != Category::kMemory) return nullptr;
  if (in.opcode == kLdc || in.opcode == kLdcK || in.opcode == kStc) return &kConstant;
  return has_short_latency(in.opcode) || in.opcode == kStl || in.opcode == kStlw ? &kLocal
                                                                                 : &kMemory;
}

// Mesa: in a wave of 128, ALU instructions take two cycles unless they are of halves throughout.
unsigned passes(const Instruction& in, bool wave128) {
  const bool all_half = in.dst.half && in.src[0].half;
  return wave128 && !all_half && !is_scalar_alu(in) ? 2 : 1;
}

void add_registers(std::span<const Use> uses, std::span<timing::Registers> ranges) {
  size_t used = 0;
  for (const Use& use : uses) {
    if (!use.vector()) continue;
    const uint16_t number = use.first() / 2;
    timing::Registers* last = used == 0 ? nullptr : &ranges[used - 1];
    if (last != nullptr && number >= last->first && number <= last->first + last->count) {
      last->count = std::max<uint16_t>(last->count, number - last->first + 1);
    } else if (used < ranges.size()) {
      ranges[used++] = {number, 1};
    }
  }
}

void add_costs(timing::Instruction& out, const Instruction& in, size_t results, bool wave128) {
  const unsigned slots = issue_slots(in);
  const unsigned work = slots * passes(in, wave128);
  out.nops = out.idle = in.opcode == kNop ? slots : in.nops;
  out.issue = (is_alu(in.opcode) ? work : slots) + in.nops;
  const Rate* rate = rate_of(in);
  if (rate == nullptr) {
    out.unit = is_alu(in.opcode) || in.opcode == kNop ? Unit::kAlu : Unit::kBranch;
    out.busy = in.opcode == kNop ? 0 : out.issue - in.nops;
    return;
  }
  out.unit = rate->unit;
  out.busy = rate->busy * work;
  out.latency = slots + rate->latency[wave128][std::clamp<size_t>(results, 1, 4) - 1];
  if (results == 0 && in.opcode != kLdcK && in.opcode != kLdgK) return;
  const bool by_ss = is_alu(in.opcode) || has_short_latency(in.opcode);
  out.counters = 1 << (by_ss ? kSs : kSy);
}

}  // namespace

timing::Description describe_timing(const Program& program, bool wave128, unsigned occupancy) {
  uint32_t size = program.size();
  while (size > 1 && program[size - 1] == Instruction{} && !program.is_target(size - 1)) --size;
  timing::Description description{kChip, std::vector<timing::Instruction>(size),
                                  std::max(occupancy, 1U)};
  for (uint32_t index = 0; index < size; ++index) {
    const Instruction& in = program[index];
    timing::Instruction& out = description.instructions[index];
    out.offset = offset_of(index);
    add_costs(out, in, program.writes(index).size(), wave128);
    if (in.ss) out.waits[kSs] = 0;
    if (in.sy) out.waits[kSy] = 0;
    add_registers(program.reads(index), out.reads);
    add_registers(program.writes(index), out.writes);
    out.is_move = in.opcode == kMov && in.type == in.source_type;
    out.is_barrier = in.opcode == kBar;
    out.in_preamble = program.in_preamble(index);
    out.falls_through = program.falls_through(index);
    if (has_branch_target(in.opcode)) out.target = program.target(index);
  }
  return description;
}

}  // namespace lockstep::emu::adreno
