#include "emu/gen/hazard/scoreboard.h"

#include <algorithm>
#include <utility>

#include "support/bits.h"
#include "support/error.h"

namespace lockstep::emu::gen {
namespace {

using Use = Dependency::Use;

// An in-order instruction has finished once this many later ones have issued.
constexpr uint8_t kPipelineDepth = 10;

std::string row_name(unsigned row) {
  if (row < kGrfCount) return fmt::format("r{}", row);
  return row == kAddressRow ? "a0" : "cr0";
}

}  // namespace

// The chip still tracks flags and accumulators. Mesa awaits a0 for an address, but not for a
// descriptor. Both a0 and cr0 are read as an instruction issues.
std::vector<Scoreboard::Access> Scoreboard::accesses_of(const Program& program, uint32_t index) {
  const Instruction& in = program[index];
  std::vector<Access> accesses;
  const auto add = [&](Rows rows, bool writes) {
    const bool is_tracked = rows.first >= kAccumulatorRow && rows.first < kControlRow;
    if (rows.second != 0 && !is_tracked) accesses.push_back({rows, writes});
  };
  for (unsigned i = 0; i < in.source_count(); ++i) add(program.read_rows(index, i), false);
  if (in.dst.indirect) add({kAddressRow, 1}, false);
  if (in.is_alu() && (is_float(in.dst.type) || is_float(in.src[0].type)))
    add({kControlRow, 1}, false);
  add(program.written_rows(index), true);
  return accesses;
}

void Scoreboard::wait(const Instruction& in) {
  const auto [distance, use, token] = in.dependency;
  const uint64_t listed = in.src[0].is_immediate() ? in.src[0].bits : low_bits(kTokens);
  // To take a token is to wait for its last holder.
  uint64_t finished = use == Use::kAwaitResult || use == Use::kSet ? 1U << token : 0;
  uint64_t read = use == Use::kAwaitSources ? 1U << token : 0;
  if (in.sync == SyncFunction::kAllResults) finished |= listed;
  if (in.sync == SyncFunction::kAllSources) read |= listed;
  std::erase_if(entries_, [&, least = distance](const Entry& entry) {
    if (entry.distance != 0) return least != 0 && entry.distance >= least;
    return ((entry.access.writes ? finished : finished | read) >> entry.token & 1) != 0;
  });
}

void Scoreboard::judge(const Reporter& report, const Entry& entry, const Access& access) {
  const auto [first, count] = entry.access.rows;
  const unsigned row = std::max(first, access.rows.first);
  if (row >= std::min(first + count, access.rows.first + access.rows.second)) return;
  if (!entry.access.writes && !access.writes) return;
  const char* message =
      !entry.access.writes ? "is overwritten while an earlier instruction may still read it"
      : access.writes      ? "is overwritten while an earlier instruction may still write it"
                           : "is read while an earlier instruction may still write it";
  if (entry.distance == 0) {
    const std::string remedy = fmt::format("put {{${}.{}}} on it, or on a sync.nop before it",
                                           entry.token, entry.access.writes ? "dst" : "src");
    return report(entry.access.writes ? "gen.token-dst" : "gen.token-src", row_name(row), message,
                  remedy.c_str(), entry.cause);
  }
  // In-order instructions read and write in their order.
  if (access.writes && report.program[report.index].is_in_order()) return;
  const std::string remedy =
      fmt::format("put {{@{}}} on it", std::min<unsigned>(entry.distance, kMaxDistance));
  report("gen.distance", row_name(row), message, remedy.c_str(), entry.cause);
}

bool Scoreboard::add(const Entry& entry) {
  for (Entry& old : entries_) {
    if (old.cause != entry.cause || old.access.rows != entry.access.rows ||
        old.access.writes != entry.access.writes)
      continue;
    return std::exchange(old.distance, std::min(old.distance, entry.distance)) > entry.distance;
  }
  entries_.push_back(entry);
  return true;
}

void Scoreboard::advance() {
  for (Entry& entry : entries_) entry.distance += entry.distance != 0 ? 1 : 0;
  std::erase_if(entries_, [](const Entry& entry) { return entry.distance > kPipelineDepth; });
}

void Scoreboard::forget_masked() {
  std::erase_if(entries_,
                [](const Entry& entry) { return entry.distance != 0 && entry.is_masked; });
}

void Scoreboard::step(const Reporter& report) {
  const Instruction& in = report.program[report.index];
  const std::vector<Access> accesses = accesses_of(report.program, report.index);
  wait(in);
  for (const Entry& entry : entries_) {
    for (const Access& access : accesses) judge(report, entry, access);
  }
  const bool has_token = in.dependency.use == Use::kSet;
  if (has_token != in.is_out_of_order() && !in.send.end_of_thread) {
    return report("gen.token-set", "",
                  has_token ? "takes a token, but finishes in order"
                            : "finishes out of order, and takes no token",
                  "give a token to each send and math, and to nothing else");
  }
  if (in.is_in_order()) advance();
  for (const Access& access : accesses) {
    if (access.writes || access.rows.first < kGrfCount)
      add({access, report.index, in.is_in_order() ? uint8_t{1} : uint8_t{0}, in.dependency.token,
           !in.no_mask});
  }
}

bool Scoreboard::merge(const Scoreboard& other) {
  bool changed = false;
  for (const Entry& entry : other.entries_) changed |= add(entry);
  return changed;
}

}  // namespace lockstep::emu::gen
