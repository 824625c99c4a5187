#include "emu/adreno/hazard/scoreboard.h"

#include <algorithm>

#include "isa/adreno/text.h"
#include "support/error.h"

namespace lockstep::emu::adreno {
namespace {

using enum Opcode;
using hazard::Findings;
using hazard::Lanes;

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
  if (use.relative) return fmt::format("{}r<a0.x + {}>", use.half ? "h" : "", *use.relative);
  return use.number == kA1 ? "a1.x" : register_name(use.number, use.half);
}

// The register that is meant when a0.x holds `address`, if there is one.
std::optional<Use> resolve(const Use& use, int address) {
  if (!use.relative) return use;
  const int number = *use.relative + address;
  if (number < 0 || number >= kVectorRegisters) return std::nullopt;
  return Use{static_cast<uint8_t>(number), use.half, use.cycle};
}

}  // namespace

bool Scoreboard::is_per_wave(const Entry& entry) {
  return entry.kind >= Kind::kShortConstants || entry.use.shared();
}

Scoreboard::Kind Scoreboard::result_kind(const Instruction& in) {
  if (is_scalar_alu(in)) return Kind::kScalarResult;
  if (is_alu(in.opcode))
    return is_shared(in.dst) || is_uniform_mova1(in) ? Kind::kShortResult : Kind::kAluResult;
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
    // A condition names the instruction whose a0.x decides.
    if (old.use.relative != entry.use.relative || (old.use.relative && old.cause != entry.cause))
      continue;
    if (old.kind >= Kind::kShortConstants && old.cause != entry.cause) continue;
    const bool changed =
        any(without(entry.lanes, old.lanes)) || (old.superseded & ~entry.superseded).any();
    old.superseded &= entry.superseded;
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
  const Model& model = program_->model;
  const int missing = (forwarded ? model.alu_delay : model.long_delay) - entry.age - use.cycle;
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

void Scoreboard::judge_overlap(uint32_t index, const Entry& entry, const Use& use, bool is_read,
                               Findings& findings) const {
  if (entry.kind == Kind::kAluResult) return judge_delay(index, entry, use, findings);
  if (entry.kind >= Kind::kShortSource) return judge_source(index, entry, use, findings);
  judge_result(index, entry, use, is_read ? "read" : "overwritten", findings);
}

void Scoreboard::judge_each_element(uint32_t index, const Entry& entry, const Use& use,
                                    bool is_read, Findings& findings) const {
  const uint32_t deciding = use.relative ? index : entry.cause;
  const int offset = use.relative ? *use.relative : entry.use.relative.value_or(0);
  for (int address = -offset; address < kVectorRegisters - offset; ++address) {
    const std::optional<Use> earlier = resolve(entry.use, address);
    const std::optional<Use> later = resolve(use, address);
    if (!earlier || !later || !earlier->overlaps(*later)) continue;
    if (entry.superseded[earlier->first()] && entry.superseded[earlier->end() - 1]) continue;
    const size_t before = findings.size();
    judge_overlap(index, entry, *later, is_read, findings);
    if (findings.size() != before)
      findings.back().condition = {offset_of(deciding), static_cast<uint32_t>(address)};
  }
}

// Two relative accesses that are close enough to clash share their a0.x: changing it in between
// would take a delay or a wait that parts them too.
void Scoreboard::judge_use(uint32_t index, const Entry& entry, const Use& use, bool is_read,
                           Findings& findings) const {
  if (!use.relative && !entry.use.relative) {
    if (use.overlaps(entry.use)) judge_overlap(index, entry, use, is_read, findings);
  } else if (use.relative && entry.use.relative && use.half == entry.use.half) {
    if (use.relative == entry.use.relative) judge_overlap(index, entry, use, is_read, findings);
  } else if (conditions_) {
    judge_each_element(index, entry, use, is_read, findings);
  }
}

void Scoreboard::judge(uint32_t index, const Entry& entry, Findings& findings) const {
  if (entry.kind >= Kind::kShortConstants) {
    if (!program_->reads_constants_of(index, entry.cause)) return;
    return report("adreno.const-sync", index, entry, "",
                  "a constant is read while it is being written",
                  entry.kind == Kind::kLongConstants ? "(sy)" : "(ss)", findings);
  }
  if (entry.kind < Kind::kShortSource) {
    for (const Use& use : program_->reads(index)) judge_use(index, entry, use, true, findings);
  }
  if (entry.kind != Kind::kAluResult) {
    for (const Use& use : program_->writes(index)) judge_use(index, entry, use, false, findings);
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
      if (entry.kind != Kind::kAluResult || use.relative) continue;
      if (!entry.use.relative) {
        if (entry.use.overlaps(use)) entry.lanes = without(entry.lanes, lanes);
      } else if (!any(without(entry.lanes, lanes))) {
        entry.superseded[use.first()] = entry.superseded[use.end() - 1] = true;
      }
    }
    add({lanes, index, use, result});
    if (in.scalar) add({lanes, index, use, Kind::kShortResult});
  }
  if (in.opcode == kStc || in.opcode == kStsc) add({lanes, index, {}, Kind::kShortConstants});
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
  std::erase_if(entries_,
                [&](const Entry& entry) { return entry.age >= program_->model.long_delay; });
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
