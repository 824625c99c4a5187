// Timing data. Others measured the 660's: docs/timing-adreno.md names the sources
// "as-en", "ArchProbe" and "C&C". "Mesa" is soft_ss_delay and soft_sy_delay in its ir3.h.
#include "emu/adreno/timing.h"

#include <algorithm>

#include "emu/timing/chip.h"

namespace lockstep::emu::adreno {
namespace {

using enum Opcode;
using timing::Unit;

// C&C: a shader processor is two halves, each with two ALUs of 64 lanes and its own waves.
constexpr unsigned kProcessorHalves = 2;

constexpr timing::Chip k660{
    .megahertz = 840,                       // as-en
    .cores = kAdreno660.shader_processors,  // Mesa's freedreno_devices.py.
    .simds_per_core = 2 * kProcessorHalves,
    .barrier_cycles = 10,                               // Assumed.
    .instruction_cache_bytes = 16 << 10,                // C&C
    .shared = {.banks = 16, .lanes_per_pass = 16},      // Assumed from its 64 bytes a cycle.
    .near = {.texture_bytes = kProcessorHalves << 10},  // ArchProbe
    .cache = {128 << 10, 164, 35},                      // ArchProbe
    .system_cache = {2 << 20, 48, 110},                 // C&C; ArchProbe's latency.
    .memory = {0, 42, 60},                              // as-en; the latency is assumed.
    .translations = 16,                                 // Assumed.
    // as-en: what a cluster of texels at a random place costs beyond its lines.
    .translation_cycles = 24,
    .atomic_cycles = 2,  // Assumed.
    // C&C: each half filters a quad in a cycle. The rates of wide or scattered texels are assumed.
    .texture = {.quad_cycles = 1.f / kProcessorHalves, .scatter = {1, 1, 1, 1, 1}},
    .raster = {.draws_in_flight = 2,  // Assumed, as are all but the rates of pixels.
               .attributes_per_cycle = 2,
               .primitives_per_cycle = 0.5,
               .pixels_per_cycle = 8 * kAdreno660.shader_processors,  // C&C: 8 for each.
               .rejected_pixels_per_cycle = 256,
               .blend_bytes = 2},  // as-en: RGBA8 is blended at half the rate.
};

// Nothing here was measured on a 740: it is the 660 with twice the processors.
constexpr timing::Chip k740 = [] {
  timing::Chip chip = k660;
  chip.megahertz = 680;  // Assumed, as in the Snapdragon 8 Gen 2.
  chip.cores = kAdreno740.shader_processors;
  chip.cache.bytes_per_cycle *= 2;  // Assumed to grow with the processors, as are the next two.
  chip.system_cache.bytes_per_cycle *= 2;
  chip.raster.pixels_per_cycle *= 2;
  chip.memory.bytes_per_cycle = 68;  // Assumed: the 660's share of the peak, of 64 bits of LPDDR5X.
  chip.translation_cycles = 15;      // Assumed to cost the bus as many bytes as on the 660.
  return chip;
}();

// as-en: an ALU of 64 lanes sustains two instructions in three cycles, and fewer with three
// sources.
constexpr float kAluBusy = 1.5;
constexpr float kThreeSourceBusy = 1.75;

using Latencies = std::array<std::array<uint16_t, 4>, 2>;  // By wave size, and then by components.

struct Rate {
  Unit unit;
  float busy;  // For 64 lanes.
  Latencies mesa;
  uint16_t measured = 0;  // For one component in a wave of 64, where it differs from Mesa's.
};

constexpr Latencies always(uint16_t cycles) {
  return {{{cycles, cycles, cycles, cycles}, {cycles, cycles, cycles, cycles}}};
}

constexpr Rate kScalar{Unit::kScalar, 1, always(6)};
constexpr Rate kSpecial{Unit::kMath, 8, always(10)};      // C&C: 8 lanes a cycle.
constexpr Rate kLocal{Unit::kShared, 4, always(10), 14};  // ArchProbe, for each word; C&C.
constexpr Rate kConstant{Unit::kConstant, 2, {{{22, 26, 30, 34}, {29, 37, 45, 53}}}};
// The measured latencies are ArchProbe's.
constexpr Rate kTexture{Unit::kTexture, 8, {{{51, 53, 62, 64}, {58, 60, 77, 79}}}, 75};
constexpr Rate kMemory{Unit::kMemory, 4, {{{110, 111, 112, 113}, {173, 174, 175, 176}}}, 65};

constexpr unsigned kSs = 0;
constexpr unsigned kSy = 1;

// Null for what takes only its issue slots.
const Rate* rate_of(const Instruction& in) {
  if (is_alu(in.opcode)) return is_shared(in.dst) || in.scalar ? &kScalar : nullptr;
  if (category(in.opcode) == Category::kSpecial || format(in.opcode) == Format::kIdentifier)
    return &kSpecial;
  if (category(in.opcode) == Category::kTexture) return &kTexture;
  if (category(in.opcode) != Category::kMemory) return nullptr;
  if (in.opcode == kLdc || in.opcode == kLdcK || in.opcode == kStc || in.opcode == kStsc)
    return &kConstant;
  return has_short_latency(in.opcode) || in.opcode == kStl || in.opcode == kStlw ? &kLocal
                                                                                 : &kMemory;
}

// Mesa: in a wave of 128, ALU instructions take two cycles unless they are of halves throughout.
unsigned passes(const Instruction& in, bool wave128) {
  const bool all_half = in.dst.half && in.src[0].half;
  return wave128 && !all_half && !is_scalar_alu(in) ? 2 : 1;
}

// How many times a unit's `busy` the instruction holds it.
float share_of(const Rate& rate, const Instruction& in, bool wave128) {
  const unsigned slots = issue_slots(in);
  if (&rate == &kSpecial) {
    // as-en: of the functions of halves, only those with an opcode of their own are faster.
    const bool is_fast = in.opcode == kHrsq || in.opcode == kHlog2 || in.opcode == kHexp2;
    return static_cast<float>(slots * (wave128 ? 2 : 1)) / (is_fast ? 2.f : 1.f);
  }
  const unsigned words = &rate == &kLocal && in.opcode != kShfl ? in.count : 1;
  return static_cast<float>(slots * passes(in, wave128) * words);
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
    const float each = !is_alu(in.opcode) ? 1 : in.opcode >= kMadU16 ? kThreeSourceBusy : kAluBusy;
    out.busy = in.opcode == kNop ? 0 : each * static_cast<float>(out.issue - in.nops);
    return;
  }
  out.unit = rate->unit;
  out.busy = rate->busy * share_of(*rate, in, wave128);
  out.latency = slots + rate->mesa[wave128][std::clamp<size_t>(results, 1, 4) - 1];
  if (rate->measured != 0) {
    out.guessed_latency = out.latency;
    out.latency += rate->measured - rate->mesa[0][0];
  }
  if (results == 0 && in.opcode != kLdcK && in.opcode != kLdgK) return;
  const bool by_ss = is_alu(in.opcode) || has_short_latency(in.opcode);
  out.counters = 1 << (by_ss ? kSs : kSy);
}

}  // namespace

const timing::Chip& timing_chip(isa::Target target) {
  return target == kAdreno740.target ? k740 : k660;
}

timing::Description describe_timing(const Program& program, bool wave128, unsigned occupancy) {
  uint32_t size = program.size();
  while (size > 1 && program[size - 1] == Instruction{} && !program.is_target(size - 1)) --size;
  timing::Description description{&timing_chip(program.model.target),
                                  std::vector<timing::Instruction>(size),
                                  std::max(occupancy * kProcessorHalves, 1U)};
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
