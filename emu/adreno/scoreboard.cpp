#include "emu/adreno/scoreboard.h"

#include <algorithm>

#include "isa/adreno/text.h"
#include "support/error.h"

namespace lockstep::emu::adreno {
namespace {

using enum Opcode;
using hazard::Findings;
using hazard::Lanes;

constexpr int kAluDelay = 3;
constexpr int kLongDelay = 6;

// The cycles that are sure to pass. Other instructions take some too, but nothing says how many.
unsigned counted_cycles(const Instruction& in) {
  if (in.opcode == kJump || in.opcode == kBr || in.opcode == kBraa || in.opcode == kBrao) return 0;
  if (category(in.opcode) > Category::kAlu3) return 0;
  return (is_scalar_alu(in) ? 0 : issue_slots(in)) + in.nops;
}

bool is_store(Opcode opcode) {
  const Format form = format(opcode);
  return form == Format::kStoreGlobal || form == Format::kStoreGlobalIndexed ||
         form == Format::kStore || form == Format::kImageStore || form == Format::kStoreConstants;
}

// The later parts of a fine derivative or a gradient sample join the first, in the same registers.
bool continues_previous(const Instruction& in) {
  return (format(in.opcode) == Format::kFineDerivative && in.projective) ||
         (in.opcode > kSamgp0 && in.opcode <= kSamgp3);
}

std::string name_of(const Use& use) {
  return use.number == kA1 ? "a1.x" : register_name(use.number, use.half);
}

}  // namespace

bool Scoreboard::is_per_wave(const Entry& entry) {
  return entry.kind >= Kind::kShortConstants || entry.use.shared();
}

Scoreboard::Kind Scoreboard::result_kind(const Instruction& in) {
  if (is_scalar_alu(in)) return Kind::kScalarResult;
  if (is_alu(in.opcode)) return is_shared(in.dst) ? Kind::kShortResult : Kind::kAluResult;
  return has_short_latency(in.opcode) ? Kind::kShortResult : Kind::kLongResult;
}

void Scoreboard::add_prefetch(Use result) {
  add({hazard::kEveryLane, kPrefetch, result, Kind::kLongResult});
}

void Scoreboard::wait(const Instruction& in) {
  std::erase_if(entries_, [&](const Entry& entry) {
    if (entry.kind == Kind::kAluResult) return false;
    if (entry.kind == Kind::kSource) return in.ss || in.sy;
    return entry.kind == Kind::kLongResult || entry.kind == Kind::kLongConstants ? in.sy : in.ss;
  });
}

bool Scoreboard::add(const Entry& entry) {
  for (Entry& old : entries_) {
    if (old.kind != entry.kind || old.use.number != entry.use.number ||
        old.use.half != entry.use.half || old.age != entry.age)
      continue;
    const bool changed = any(without(entry.lanes, old.lanes));
    old.lanes = either(old.lanes, entry.lanes);
    return changed;
  }
  entries_.push_back(entry);
  return true;
}

void Scoreboard::report(const char* rule, uint32_t index, const Entry& entry, std::string reg,
                        std::string message, const char* flag, Findings& findings) const {
  const Category unit = category((*program_)[index].opcode);
  const bool needs_nop =
      std::string_view(flag) == "(ss)" && (unit == Category::kTexture || unit == Category::kMemory);
  Finding& finding = findings.emplace_back(Finding{.rule = rule,
                                                   .offset = offset_of(index),
                                                   .reg = std::move(reg),
                                                   .message = std::move(message)});
  finding.remedy = needs_nop
                       ? "put (ss)nop before it, since it has no such bit (adreno.ss-encoding)"
                       : fmt::format("put {} on it", flag);
  if (entry.cause != kPrefetch) finding.cause_offset = offset_of(entry.cause);
}

void Scoreboard::judge_delay(uint32_t index, const Entry& entry, const Use& use,
                             Findings& findings) const {
  const char* rule = "adreno.alu-delay";
  if (use.half != entry.use.half) rule = "adreno.size-delay";
  if (!is_alu((*program_)[index].opcode)) rule = "adreno.nonalu-delay";
  if (!use.vector()) rule = use.number >= kP0 ? "adreno.pred-delay" : "adreno.addr-delay";
  const bool forwarded =
      use.vector() && use.half == entry.use.half && is_alu((*program_)[index].opcode);
  const int missing = (forwarded ? kAluDelay : kLongDelay) - entry.age - use.cycle;
  if (missing <= 0) return;
  const char* cycles = missing == 1 ? "cycle" : "cycles";
  findings.push_back({.rule = rule,
                      .offset = offset_of(index),
                      .cause_offset = offset_of(entry.cause),
                      .reg = name_of(use),
                      .message = fmt::format("is read {} {} before it is ready", missing, cycles),
                      .remedy = fmt::format("put {} more {} of nops or other ALU work between them",
                                            missing, cycles)});
}

void Scoreboard::judge_result(uint32_t index, const Entry& entry, const Use& use, const char* verb,
                              Findings& findings) const {
  const bool scalar = entry.kind == Kind::kScalarResult;
  if (scalar && is_scalar_alu((*program_)[index]) && use.half == entry.use.half) return;
  const bool slow = entry.kind == Kind::kLongResult;
  const char* writer = entry.cause == kPrefetch ? "a texture prefetch"
                       : scalar                 ? "the scalar ALU"
                                                : "an earlier instruction";
  report(scalar ? "adreno.scalar-raw"
         : slow ? "adreno.sy-raw"
                : "adreno.ss-raw",
         index, entry, name_of(use), fmt::format("is {} while {} may still write it", verb, writer),
         slow ? "(sy)" : "(ss)", findings);
}

void Scoreboard::judge_source(uint32_t index, const Entry& entry, const Use& use,
                              Findings& findings) const {
  const bool scalar = entry.kind == Kind::kScalarSource;
  if (scalar && is_scalar_alu((*program_)[index])) return;
  report(scalar ? "adreno.scalar-war" : "adreno.ss-war", index, entry, name_of(use),
         "is overwritten while an earlier instruction may still read it", "(ss)", findings);
}

void Scoreboard::judge(uint32_t index, const Entry& entry, Findings& findings) const {
  if (entry.kind >= Kind::kShortConstants) {
    if (!reads_constants((*program_)[index])) return;
    return report("adreno.const-sync", index, entry, "",
                  "a constant is read while constants are being written",
                  entry.kind == Kind::kLongConstants ? "(sy)" : "(ss)", findings);
  }
  const bool is_source = entry.kind >= Kind::kShortSource;
  for (const Use& use : program_->reads(index)) {
    if (is_source || !use.overlaps(entry.use)) continue;
    entry.kind == Kind::kAluResult ? judge_delay(index, entry, use, findings)
                                   : judge_result(index, entry, use, "read", findings);
  }
  for (const Use& use : program_->writes(index)) {
    if (entry.kind == Kind::kAluResult || !use.overlaps(entry.use)) continue;
    is_source ? judge_source(index, entry, use, findings)
              : judge_result(index, entry, use, "overwritten", findings);
  }
}

void Scoreboard::start(uint32_t index, const Lanes& lanes) {
  const Instruction& in = (*program_)[index];
  const Kind result = result_kind(in);
  for (const Use& use : program_->writes(index)) {
    if (result == Kind::kAluResult) {
      add({lanes, index, use, result, static_cast<int8_t>(-1 - use.cycle)});
      continue;
    }
    // A write that needs a flag is ordered after the ALU's.
    for (Entry& entry : entries_) {
      if (entry.kind == Kind::kAluResult && entry.use.overlaps(use))
        entry.lanes = without(entry.lanes, lanes);
    }
    add({lanes, index, use, result});
    if (in.scalar) add({lanes, index, use, Kind::kShortResult});
  }
  if (in.opcode == kStc) add({lanes, index, {}, Kind::kShortConstants});
  if (in.opcode == kLdcK) add({lanes, index, {}, Kind::kLongConstants});
  if (result == Kind::kAluResult || category(in.opcode) == Category::kFlow) return;

  const bool by_ss_alone = is_store(in.opcode) || in.scalar ||
                           (result == Kind::kShortResult && !is_atomic(in.opcode) &&
                            format(in.opcode) != Format::kImageInfo);
  const Kind source = result == Kind::kScalarResult ? Kind::kScalarSource
                      : by_ss_alone                 ? Kind::kShortSource
                                                    : Kind::kSource;
  for (const Use& use : program_->reads(index)) add({lanes, index, use, source});
}

void Scoreboard::pass_cycles(unsigned cycles) {
  for (Entry& entry : entries_) {
    if (entry.kind == Kind::kAluResult) entry.age += cycles;
  }
  std::erase_if(entries_, [](const Entry& entry) { return entry.age >= kLongDelay; });
}

void Scoreboard::step(uint32_t index, const Lanes& lanes, Findings& findings) {
  const Instruction& in = (*program_)[index];
  if (in.ss || in.sy) wait(in);
  if (in.opcode != kNop && !continues_previous(in)) {
    for (const Entry& entry : entries_) {
      if (is_per_wave(entry) || any(both(entry.lanes, lanes))) judge(index, entry, findings);
    }
  }
  start(index, lanes);
  if (const unsigned cycles = counted_cycles(in)) pass_cycles(cycles);
}

void Scoreboard::check_outputs(uint32_t index, std::span<const Use> outputs, const Lanes& lanes,
                               Findings& findings) const {
  for (const Entry& entry : entries_) {
    if (entry.kind == Kind::kAluResult || entry.kind >= Kind::kShortSource ||
        !any(both(entry.lanes, lanes)))
      continue;
    for (const Use& output : outputs) {
      if (output.overlaps(entry.use)) judge_result(index, entry, output, "an output", findings);
    }
  }
}

void Scoreboard::check_unread_results(uint32_t index, uint32_t since, Findings& findings) const {
  for (const Entry& entry : entries_) {
    if (entry.kind != Kind::kShortResult && entry.kind != Kind::kLongResult) continue;
    if (entry.cause < since || !entry.use.vector() || is_atomic((*program_)[entry.cause].opcode))
      continue;
    judge_result(index, entry, entry.use, "an output", findings);
  }
}

std::optional<uint32_t> Scoreboard::varying_load() const {
  for (const Entry& entry : entries_) {
    if (entry.kind == Kind::kShortResult && (*program_)[entry.cause].opcode == kLdlv)
      return entry.cause;
  }
  return std::nullopt;
}

bool Scoreboard::merge(const Scoreboard& other) {
  bool changed = false;
  for (const Entry& entry : other.entries_) changed |= add(entry);
  return changed;
}

void Scoreboard::forget_lanes() {
  std::erase_if(entries_, [](const Entry& entry) { return !is_per_wave(entry); });
}

void Scoreboard::widen_to_every_lane() {
  for (Entry& entry : entries_) {
    if (any(entry.lanes)) entry.lanes = hazard::kEveryLane;
  }
}

}  // namespace lockstep::emu::adreno
