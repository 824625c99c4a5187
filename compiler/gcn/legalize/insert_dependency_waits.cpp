// s_waitcnt_depctr and wait_vdst: the dependencies that gfx11 does not keep by itself. Only those
// that this back end can make are here. It has no v_cmpx, and no memory instruction is ever the
// last to touch the linear VGPRs that lds_param_load writes.
#include <algorithm>

#include "compiler/gcn/assembly.h"

namespace lockstep::compiler::gcn {
namespace {

using hw::Encoding;
namespace depctr = hw::depctr;

// A transcendental's result is safe after six vector instructions, or two of its own kind.
constexpr unsigned kTranscendentalReach = 6, kTranscendentalsInFlight = 2;
// Two results on either side of a write of EXEC are unsafe together, if at most three instructions
// apart and the later is among the last five.
constexpr unsigned kForwardingSpan = 3, kForwardingReach = 5;
constexpr uint8_t kNoVgprWait = 15;

// VGPRs that a recent vector instruction wrote. The counts are of what came after it.
struct Result {
  bool operator==(const Result&) const = default;

  Registers registers;
  uint8_t age = 0;
  uint8_t transcendentals = 0;  // It starts at the limit, unless it is one itself.
  uint8_t exec_writes = 0;      // Of the gaps between vector instructions, those with one.
  bool exec_just_written = false;
};

struct State {
  bool merge(const State& other) {
    const auto before = std::tuple(results.size(), masks, scalar_written, vector_written);
    for (const Result& result : other.results) {
      if (std::ranges::count(results, result) == 0) results.push_back(result);
    }
    masks |= other.masks;
    scalar_written |= other.scalar_written;
    vector_written |= other.vector_written;
    return before != std::tuple(results.size(), masks, scalar_written, vector_written);
  }

  std::vector<Result> results;
  // SGPR pairs, a bit each: those that the vector unit last read as a lane mask, and those that
  // either unit wrote while they were.
  uint64_t masks = 0;
  uint64_t scalar_written = 0;
  uint64_t vector_written = 0;
};

constexpr uint64_t kVccPair = uint64_t{1} << code(hw::Operand::kVcc) / 2;

uint64_t pairs_of(std::span<const Registers> operands) {
  uint64_t pairs = 0;
  for (const Registers& each : operands) {
    if (each.count != 0 && each.first < code(hw::Operand::kExec))
      pairs |= low_bits((each.first + each.count + 1) / 2) & ~low_bits(each.first / 2);
  }
  return pairs;
}

bool reads_unsafe_vgprs(const State& state, const Emitted& emitted, const Footprint& footprint) {
  const bool accumulates = hw::info(emitted.instruction).has(hw::kTied);
  const auto is_read = [&](const Result& result) {
    return footprint.reads(result.registers) || (accumulates && footprint.writes(result.registers));
  };
  for (const Result& later : state.results) {
    if (!is_read(later)) continue;
    if (later.age < kTranscendentalReach && later.transcendentals < kTranscendentalsInFlight)
      return true;
    for (const Result& earlier : state.results) {
      if (later.age < kForwardingReach && earlier.age > later.age &&
          earlier.age <= later.age + kForwardingSpan && earlier.exec_writes > later.exec_writes &&
          is_read(earlier))
        return true;
    }
  }
  return false;
}

int32_t needed_before(const State& state, const Emitted& emitted, const Footprint& footprint) {
  const Encoding encoding = hw::info(emitted.instruction).encoding;
  int32_t wait = depctr::kNone;
  if (!hw::is_valu(encoding) && !hw::is_salu(encoding)) return wait;
  if (hw::is_valu(encoding) && reads_unsafe_vgprs(state, emitted, footprint))
    wait &= depctr::drain(depctr::kValuVgprs);
  uint64_t read = pairs_of(footprint.read);
  if (hw::info(emitted.instruction).has(hw::kTied)) read |= pairs_of(footprint.written);
  if ((read & state.scalar_written) != 0) wait &= depctr::drain(depctr::kSaluSgprs);
  if ((read & state.vector_written & kVccPair) != 0) wait &= depctr::drain(depctr::kValuVcc);
  if ((read & state.vector_written & ~kVccPair) != 0) wait &= depctr::drain(depctr::kValuSgprs);
  return wait;
}

void apply(State& state, int32_t wait) {
  if (depctr::kValuVgprs.of(wait) == 0) state.results.clear();
  if (depctr::kSaluSgprs.of(wait) == 0) state.scalar_written = 0;
  if (depctr::kValuVcc.of(wait) == 0) state.vector_written &= ~kVccPair;
  if (depctr::kValuSgprs.of(wait) == 0) state.vector_written &= kVccPair;
}

void issue_vector(State& state, const Emitted& emitted, const Footprint& footprint) {
  const hw::Instruction& instruction = emitted.instruction;
  const bool is_transcendental = hw::is_transcendental(instruction.opcode);
  for (Result& result : state.results) {
    ++result.age;
    result.transcendentals =
        std::min<unsigned>(result.transcendentals + is_transcendental, kTranscendentalsInFlight);
    result.exec_just_written = false;
  }
  std::erase_if(state.results, [](const Result& result) {
    return result.age >= kForwardingReach + kForwardingSpan;
  });
  for (const Registers& written : footprint.written) {
    if (written.count != 0 && hw::is_vgpr(hw::Operand{written.first}))
      state.results.push_back({.registers = written,
                               .transcendentals = static_cast<uint8_t>(
                                   is_transcendental ? 0 : kTranscendentalsInFlight)});
  }
  // Reading any SGPR lets go of the masks before.
  if (pairs_of(footprint.read) != 0) state.masks = 0;
  state.vector_written |= state.masks & pairs_of(footprint.written);
  if (hw::info(instruction).src[2] == hw::Type::kMask)
    state.masks = pairs_of({&footprint.read[2], 1});
}

void issue(State& state, const Emitted& emitted, const Footprint& footprint) {
  const hw::OpcodeInfo& row = hw::info(emitted.instruction);
  if (hw::is_valu(row.encoding)) return issue_vector(state, emitted, footprint);
  // These wait for the vector unit by themselves.
  if (hw::is_vmem(row.encoding) || row.encoding == Encoding::kDs || row.encoding == Encoding::kExp)
    state.results.clear();
  if (!hw::is_salu(row.encoding)) return;
  state.scalar_written |= state.masks & pairs_of(footprint.written);
  if (!footprint.writes({code(hw::Operand::kExec), 2})) return;
  for (Result& result : state.results)
    result.exec_writes += !std::exchange(result.exec_just_written, true);
}

// How many vector instructions may still be in flight when a load writes `target`. Nothing is known
// of what ran before a block, unless that `is_first`.
uint8_t vgpr_wait(std::span<const Emitted> before, const Registers& target, bool is_first) {
  uint8_t count = 0;
  bool is_in_order = true;
  for (auto earlier = before.rbegin(); earlier != before.rend() && count < kNoVgprWait; ++earlier) {
    if (!hw::is_valu(hw::info(earlier->instruction).encoding)) continue;
    is_in_order &= !hw::is_transcendental(earlier->instruction.opcode);
    const Footprint footprint(*earlier);
    if (footprint.reads(target) || footprint.writes(target)) return is_in_order ? count : 0;
    ++count;
  }
  return is_first || count == kNoVgprWait ? kNoVgprWait : 0;
}

}  // namespace

void insert_dependency_waits(Assembly& assembly, bool always) {
  std::vector<std::vector<int32_t>> needed(assembly.size());
  cfg::solve_forward(
      assembly, State(),
      [&](uint32_t index, State& state) {
        needed[index].clear();
        for (const Emitted& emitted : assembly.blocks[index].instructions) {
          const Footprint footprint(emitted);
          apply(state,
                needed[index].emplace_back(always ? 0 : needed_before(state, emitted, footprint)));
          issue(state, emitted, footprint);
        }
      },
      [](State& entry, const State& arriving, cfg::Edge edge) {
        return edge == cfg::Edge::kFollowed && entry.merge(arriving);
      });

  const bool starts_once = assembly.count_branches()[0] == 0;
  for (uint32_t index = 0; index < assembly.size(); ++index) {
    std::vector<Emitted>& out = assembly.blocks[index].instructions;
    const std::vector<Emitted> old = std::exchange(out, {});
    out.reserve(old.size() + old.size() / 8);
    for (size_t at = 0; at < old.size(); ++at) {
      if (needed[index][at] != depctr::kNone)
        out.push_back(assembly.make(Opcode::s_waitcnt_depctr, needed[index][at], old[at].line));
      Emitted next = old[at];
      if (next.is(Opcode::lds_param_load))
        next.instruction.wait =
            vgpr_wait(out, Footprint(next).written[0], index == 0 && starts_once);
      out.push_back(next);
    }
  }
}

}  // namespace lockstep::compiler::gcn
