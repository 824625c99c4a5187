// Timing data. "Mesa" marks a figure from brw_ir_performance.cpp, which calls most of its
// message figures guesses. Others measured the rest: docs/timing-gen.md names the sources.
#include "emu/gen/timing.h"

#include <algorithm>

#include "emu/timing/chip.h"
#include "isa/gen/message.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::emu::gen {
namespace {

using timing::Registers;
using timing::Unit;

constexpr timing::Chip kSkylakeChip{
    .megahertz = 1150,  // Intel: HD Graphics 530 at its top clock.
    .cores = kSkylake.subslices,
    .simds_per_core = kSkylake.eus_per_subslice,
    .scoreboard = true,
    .barrier_cycles = 90,                           // Mesa
    .instruction_cache_bytes = 32 << 10,            // Assumed.
    .shared = {.banks = 16, .lanes_per_pass = 16},  // Intel
    // as-en has the sampler's cache. perftest's loads of every width fit the data port's rule.
    .near = {.texture_bytes = 16 << 10, .memory_takes_lines = true},
    // Intel: the part of L3 that holds data gives each subslice a line in a cycle, and the
    // processor's last cache gives 32 bytes. The latencies are assumed.
    .cache = {512 << 10, 64 * kSkylake.subslices, 80},
    .system_cache = {8 << 20, 32, 100},
    .memory = {0, 21.5, 100},  // The median of clpeak's, as-en's and OpenCL-Benchmark's.
    .atomic_cycles = 4,        // Assumed.
    // perftest: 16-byte texels, buffers and scattered quads take longer.
    .texture = {.fetch = {1, 1, 1, 1, 2.5}, .buffer = 2.5, .scatter = {0.75, 0.75, 0.75, 1, 0.5}},
    .raster = {.draws_in_flight = 4,  // Assumed, as are all but the rate of pixels.
               .attributes_per_cycle = 2,
               .primitives_per_cycle = 1,
               .pixels_per_cycle = 8,  // Intel
               .rejected_pixels_per_cycle = 64},
};

// The Iris Xe of a Core i7-1165G7. What is not set here is assumed to be as on Skylake.
constexpr timing::Chip kTigerLakeChip = [] {
  timing::Chip chip = kSkylakeChip;
  chip.megahertz = 1300;  // Intel
  chip.cores = kTigerLake.subslices;
  chip.simds_per_core = kTigerLake.eus_per_subslice;
  chip.shared = {.banks = 32, .lanes_per_pass = 16};      // Intel: 128 bytes a cycle.
  chip.cache = {2 << 20, 64 * kTigerLake.subslices, 80};  // Assumed: the data's share of 3.8 MB.
  chip.memory.bytes_per_cycle = 33.6;  // clpeak's 43.7 GB/s, on a later chip with the same GPU.
  chip.texture.quad_cycles = 0.5;      // Intel: 8 texels a cycle, and 24 pixels.
  chip.raster.pixels_per_cycle = 24;
  chip.raster.compression = 2;  // Assumed. Gen12 compresses both colour and depth.
  chip.raster.rejected_pixels_per_cycle *=
      3;  // Assumed: each of the three pixel pipes has its test.
  return chip;
}();

// `issue` and `busy` are for each GRF of data, or each eight channels of a message.
struct Rate {
  Unit unit;
  uint16_t issue;
  float busy;
  uint16_t latency;
  uint16_t guessed_latency = 0;  // Mesa's, where it is another.
};

// Issue and latency: Mesa. An EU has two FPUs (Intel), so it is busy for half of a thread's issue.
constexpr Rate kAlu{Unit::kAlu, 2, 1, 8};
constexpr Rate kHalfRateAlu{Unit::kAlu, 4, 2, 12};
constexpr Rate kMath{Unit::kMath, 2, 4, 16};
constexpr Rate kPower{Unit::kMath, 2, 8, 24};
constexpr Rate kDivision{Unit::kMath, 2, 26, 28};
constexpr Rate kBranch{Unit::kBranch, 8, 0, 0};
constexpr uint16_t kFlagExtraLatency = 4;
constexpr uint16_t kAccumulatorLatency = 4;
constexpr uint16_t kIndirectExtraIssue = 14;

// Latency: Mesa, but a sampler's hit and a render target write are assumed to take as long as a
// load. Busy: Intel's 4 texels and 64 bytes a cycle, and Mesa's for atomics, the URB and the
// interpolator.
constexpr Rate kSampler{Unit::kTexture, 2, 2, 100, 750};
constexpr Rate kDataCache{Unit::kMemory, 2, 0.5, 100};
constexpr Rate kSharedMemory{Unit::kShared, 2, 0.5, 100};
constexpr Rate kConstantCache{Unit::kConstant, 2, 0.5, 100};
constexpr Rate kUrb{Unit::kExport, 2, 6, 200};
constexpr Rate kRenderTarget{Unit::kExport, 2, 2, 100, 450};
constexpr Rate kInterpolator{Unit::kExport, 2, 14, 90};
constexpr Rate kOtherMessage{Unit::kExport, 2, 0, 0};
constexpr uint16_t kSamplerLatencyPerPayloadGrf = 2;
constexpr float kAtomicBusy = 30;
constexpr float kSharedAtomicBusy = 1;  // Assumed: a read and a write.
constexpr uint16_t kAtomicLatencyPerResultGrf = 400;

constexpr uint16_t kFirstFlag = timing::kFirstSpecialRegister + (kRowCount - kGrfCount);
// A thread's render target writes are done one after another.
constexpr Registers kRenderTargetOrder{kFirstFlag + 4, 1};
// A token counts as a register that its holder writes, so a wait costs time even if it is needless.
constexpr uint16_t kFirstToken = kFirstFlag + 5;
static_assert(kFirstToken + kTokens <= timing::kRegisters);

Registers rows(std::pair<unsigned, unsigned> range) {
  const auto [first, count] = range;
  const unsigned number =
      first < kGrfCount ? first : timing::kFirstSpecialRegister + first - kGrfCount;
  return {static_cast<uint16_t>(number), static_cast<uint16_t>(count)};
}

Registers flags(unsigned words) {
  if (words == 0) return {};
  const int first = std::countr_zero(words);
  return {static_cast<uint16_t>(kFirstFlag + first),
          static_cast<uint16_t>(std::bit_width(words) - first)};
}

void apply(timing::Instruction& out, Rate rate, unsigned units) {
  out.unit = rate.unit;
  out.issue = rate.issue * (out.is_send() || rate.unit == Unit::kMath ? 1 : units);
  out.busy = rate.busy * static_cast<float>(units);
  out.latency = rate.latency;
  out.guessed_latency = rate.guessed_latency;
}

// Register bits 0 and 6 pick the bank. A register named twice is read once
// (brw_opt_bank_conflicts.cpp).
bool has_bank_conflict(const Instruction& in) {
  if (in.form() != Form::kTernary) return false;
  const auto [first, second, third] = std::array{in.src[0].reg, in.src[1].reg, in.src[2].reg};
  if (in.src[2].is_immediate()) return false;
  return ((second ^ third) & 0x41) == 0 && second != third && first != second && first != third;
}

Rate alu_rate(const Instruction& in, unsigned widest) {
  if (in.opcode == Opcode::kMath) {
    return is_integer_division(in.function) ? kDivision : in.source_count() == 2 ? kPower : kMath;
  }
  const bool dword_product =
      in.opcode == Opcode::kMul && !is_float(in.src[1].type) && size_of(in.src[1].type) == 4;
  const bool half_rate = info(in.opcode).unit == isa::gen::Unit::kHalfRateAlu;
  return half_rate || widest == 8 || dword_product ? kHalfRateAlu : kAlu;
}

void describe_alu(const Instruction& in, timing::Instruction& out) {
  unsigned widest = size_of(in.dst.type);
  bool indirect = false;
  for (unsigned i = 0; i < in.source_count(); ++i) {
    widest = std::max(widest, size_of(in.src[i].type));
    indirect |= in.src[i].indirect;
  }
  const unsigned registers = divide_up(in.exec_size * widest, kGrfBytes);
  const Rate rate = alu_rate(in, widest);
  apply(out, rate, registers);
  out.bank_conflict = has_bank_conflict(in) ? registers : 0;
  out.issue += out.bank_conflict + (indirect ? kIndirectExtraIssue : 0);
  // Mesa counts latency from the end of issue.
  if (in.dst.is(Arf::kAccumulator)) out.latency = kAccumulatorLatency;
  out.latency += out.issue + (flags_written(in) != 0 ? kFlagExtraLatency : 0);
  // The next instruction needs only the first register to start with.
  out.guessed_latency = out.latency;
  if (out.unit == Unit::kAlu) out.latency -= rate.issue * (registers - 1);
  out.is_move = in.opcode == Opcode::kMov;

  const Registers accumulator = rows({kAccumulatorRow, 1});
  if (in.opcode == Opcode::kMac || in.opcode == Opcode::kMach) out.reads[2] = accumulator;
  if (in.write_accumulator) out.writes[2] = accumulator;
}

void describe_data_port(const Send& send, unsigned units, timing::Instruction& out) {
  auto message = attempt([&] { return decode_data_message(send.sfid, send.descriptor); });
  const bool is_shared = message && message->surface == kSharedMemorySurface;
  apply(out,
        send.sfid == Sfid::kConstantCache ? kConstantCache
        : is_shared                       ? kSharedMemory
                                          : kDataCache,
        units);
  // A message is as long as the words that it returns or, after its addresses, carries.
  const unsigned payload = send.first_length() + send.second_length;
  const unsigned words =
      std::max({send.response_length(), payload - std::min(payload, units), units});
  out.busy *= static_cast<float>(std::bit_ceil(divide_up(words, units)));
  if (!message || message->op < DataOp::kUntypedAtomic || message->op > DataOp::kTypedAtomic)
    return;
  if (is_shared) {
    out.busy = kSharedAtomicBusy * static_cast<float>(units);
    return;
  }
  out.busy = kAtomicBusy * static_cast<float>(units);
  out.latency += kAtomicLatencyPerResultGrf * send.response_length();
}

void describe_send(const Instruction& in, const Send& send, timing::Instruction& out) {
  const unsigned units = divide_up(in.exec_size, kRowDwords);
  switch (send.sfid) {
    case Sfid::kSampler:
      apply(out, kSampler, units);
      out.guessed_latency +=
          kSamplerLatencyPerPayloadGrf * (send.first_length() + send.second_length);
      break;
    case Sfid::kConstantCache:
    case Sfid::kDataCache0:
    case Sfid::kDataCache1: describe_data_port(send, units, out); break;
    case Sfid::kUrb: apply(out, kUrb, units); break;
    case Sfid::kRenderCache:
      apply(out, kRenderTarget, units);
      out.guessed_latency *= units;
      out.writes[2] = kRenderTargetOrder;
      break;
    case Sfid::kPixelInterpolator: apply(out, kInterpolator, units); break;
    default: apply(out, kOtherMessage, units);
  }
  out.lanes = in.exec_size;
  if (send.descriptor_in_a0 || send.extended_in_a0) out.reads[2] = rows({kAddressRow, 1});
  out.falls_through = !send.end_of_thread;
}

void describe_tokens(const Instruction& in, timing::Instruction& out) {
  const Registers token{static_cast<uint16_t>(kFirstToken + in.dependency.token), 1};
  if (in.dependency.use == Dependency::Use::kSet) out.writes[1] = token;
  if (in.dependency.use == Dependency::Use::kAwaitResult) out.reads[4] = token;
  if (in.sync == SyncFunction::kAllResults) out.reads[4] = {kFirstToken, kTokens};
}

timing::Instruction describe(const Program& program, uint32_t index) {
  const Instruction& in = program[index];
  timing::Instruction out{.offset = program.offset(index)};
  for (unsigned i = 0; i < in.source_count(); ++i) out.reads[i] = rows(program.read_rows(index, i));
  out.reads[3] = flags(flags_read(in));
  // The rest of a dependency chain neither waits for its register nor is waited for.
  if (!in.no_dependency_clear) out.writes[0] = rows(program.written_rows(index));
  out.writes[1] = flags(flags_written(in));

  if (in.is_alu()) {
    describe_alu(in, out);
  } else if (in.is_send()) {
    describe_send(in, program.message(index).send, out);
  } else if (in.opcode == Opcode::kNop ||
             (in.opcode == Opcode::kSync && in.sync != SyncFunction::kBarrier)) {
    apply(out, kAlu, 1);
    out.idle = out.issue;
    out.nops = 1;
  } else {
    apply(out, kBranch, 1);
    out.is_barrier = in.opcode == Opcode::kWait || in.opcode == Opcode::kSync;
    out.target = program.destination(index);
  }
  describe_tokens(in, out);
  return out;
}

}  // namespace

const timing::Chip& timing_chip(isa::Target target) {
  return target == kTigerLake.target ? kTigerLakeChip : kSkylakeChip;
}

timing::Description describe_timing(const Program& program,
                                    const std::optional<StageState>& launch) {
  timing::Description description{.chip = &timing_chip(program.model.target)};
  for (uint32_t index = 0; index < program.size(); ++index) {
    description.instructions.push_back(describe(program, index));
  }
  if (!launch) return description;
  const auto* compute = std::get_if<ComputeState>(&*launch);
  description.waves_per_core = compute != nullptr ? resident_workgroups(*compute) * compute->threads
                                                  : program.model.subslice_threads();
  return description;
}

}  // namespace lockstep::emu::gen
