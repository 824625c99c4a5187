#include "emu/adreno/liveness.h"

#include <algorithm>
#include <bitset>

namespace lockstep::emu::adreno {
namespace {

using enum Opcode;
using Halves = std::bitset<kHalves>;

bool ends_block(Opcode opcode) {
  return opcode == kBar ||
         (category(opcode) == Category::kFlow && opcode != kNop && opcode != kKill);
}

// Whether the old contents of the destination may show through.
bool merges(const Instruction& in) {
  return in.dst.kind == Operand::Kind::kRelativeRegister || in.opcode == kBrcstActive ||
         (in.opcode >= kSamgp0 && in.opcode <= kSamgp3) ||
         (format(in.opcode) == Format::kFineDerivative && !in.projective);
}

bool holds(const Halves& set, const Use& use) { return set[use.first()] || set[use.end() - 1]; }

void assign(Halves& set, std::span<const Use> uses, bool value) {
  for (const Use& use : uses) set[use.first()] = set[use.end() - 1] = value;
}

class Liveness {
 public:
  Liveness(const Program& program, std::span<const Use> outputs)
      : program_(program), outputs_(outputs), fates_(program.size()) {
    for (uint32_t index = 0; index < program.size(); ++index) {
      if (index == 0 || program.is_target(index) || ends_block(program[index - 1].opcode))
        starts_.push_back(index);
    }
    live_in_.resize(starts_.size());
    starts_.push_back(program.size());
  }

  std::vector<Fate> run() {
    for (bool changed = true; changed;) {
      changed = false;
      for (size_t block = live_in_.size(); block-- > 0;) {
        const Halves live = walk_back(block);
        changed |= live != live_in_[block];
        live_in_[block] = live;
      }
    }
    return std::move(fates_);
  }

 private:
  Halves live_after(uint32_t last) const {
    std::vector<uint32_t> next;
    program_.successors(last, next);
    Halves live;
    for (const uint32_t index : next)
      live |= live_in_[std::ranges::lower_bound(starts_, index) - starts_.begin()];
    return live;
  }

  Halves walk_back(size_t block) {
    const Halves live_out = live_after(starts_[block + 1] - 1);
    Halves live = live_out;
    Halves lasting = live_out;
    for (uint32_t index = starts_[block + 1]; index-- > starts_[block];) {
      const Instruction& in = program_[index];
      const std::span<const Use> writes = program_.writes(index);
      Fate& fate = fates_[index];
      for (unsigned n = 0; n < std::min<size_t>(writes.size(), 8); ++n) {
        fate.is_read |= holds(live, writes[n]);
        fate.lasting |= holds(lasting, writes[n]) << n;
      }
      assign(live, writes, merges(in));
      if (!merges(in)) assign(lasting, writes, false);
      assign(live, in.opcode == kEnd ? outputs_ : program_.reads(index), true);
      if (std::ranges::count(in.src, Operand::Kind::kRelativeRegister, &Operand::kind) != 0)
        live.set();
    }
    // The lanes that an arm leaves out keep all that they had.
    return program_.predication(starts_[block]) == Predication::kNone ? live : live | live_out;
  }

  const Program& program_;
  std::span<const Use> outputs_;
  std::vector<uint32_t> starts_;  // With one more, for the end.
  std::vector<Halves> live_in_;
  std::vector<Fate> fates_;
};

}  // namespace

std::vector<Fate> find_fates(const Program& program, std::span<const Use> outputs) {
  return Liveness(program, outputs).run();
}

}  // namespace lockstep::emu::adreno
