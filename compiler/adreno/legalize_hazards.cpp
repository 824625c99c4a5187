// Nothing in the chip waits for a register by itself. An ALU result needs a fixed number of cycles
// before it is read; a slower unit's result needs (ss) or (sy) before it is read or overwritten;
// and those units read their sources late, so overwriting one needs a wait too.
//
// What is pending at the start of each block is found by a fixed point. Vector registers follow the
// lanes' own edges. Shared ones also pass to the next block in memory, where the wave goes on when
// it parks its lanes.
#include <algorithm>

#include "compiler/adreno/assembly.h"
#include "compiler/adreno/hazards.h"
#include "support/bits.h"

namespace lockstep::compiler::adreno {
namespace {

using chip::Category;
using chip::Format;

constexpr unsigned kMaxFoldedNops = 3;
constexpr unsigned kMaxNopCycles = 6;
// Idle cycles that the chip needs after the second of predt and predf, and after prede.
constexpr unsigned kIdleAfterSwitch = 4;
constexpr unsigned kIdleAfterPrede = 6;

class HalfSet {
 public:
  void insert(Span span) {
    for (unsigned half = span.first; half < span.first + span.count; ++half) {
      words_[half / 64] |= uint64_t{1} << half % 64;
    }
  }
  bool meets(Span span) const {
    for (unsigned half = span.first; half < span.first + span.count; ++half) {
      if ((words_[half / 64] >> half % 64 & 1) != 0) return true;
    }
    return false;
  }
  // Returns whether the set grew.
  bool absorb(const HalfSet& other, bool shared_only) {
    bool grew = false;
    for (unsigned word = 0; word < words_.size(); ++word) {
      if (shared_only && word != Span::kFirstShared / 64) continue;
      grew |= (other.words_[word] & ~words_[word]) != 0;
      words_[word] |= other.words_[word];
    }
    return grew;
  }

 private:
  static_assert(Span::kFirstShared % 64 == 0 && Span::kFirstControl - Span::kFirstShared == 64);
  std::array<uint64_t, Span::kFirstControl / 64 + 1> words_{};
};

struct AluWrite {
  Span span;
  int cycle = 0;  // When the next instruction could start.

  bool operator==(const AluWrite&) const = default;
};

struct Pending {
  HalfSet ss_results;
  HalfSet sy_results;
  HalfSet ss_sources;   // Only (ss) proves that they were read.
  HalfSet any_sources;  // Either flag does.
  std::vector<AluWrite> alu_writes;
  bool owes_ss = false;  // The next instruction must carry the flag.
  bool owes_sy = false;
  bool predicated = false;  // After predt or predf, until prede. No branch comes between.

  bool absorb(const Pending& other, bool shared_only) {
    bool grew = ss_results.absorb(other.ss_results, shared_only);
    grew |= sy_results.absorb(other.sy_results, shared_only);
    grew |= ss_sources.absorb(other.ss_sources, shared_only);
    grew |= any_sources.absorb(other.any_sources, shared_only);
    if (shared_only) return grew;
    grew |= (other.owes_ss && !owes_ss) || (other.owes_sy && !owes_sy);
    predicated |= other.predicated;
    owes_ss |= other.owes_ss;
    owes_sy |= other.owes_sy;
    for (const AluWrite& write : other.alu_writes) {
      if (std::ranges::find(alu_writes, write) != alu_writes.end()) continue;
      alu_writes.push_back(write);
      grew = true;
    }
    return grew;
  }
};

struct Wait {
  bool ss = false;
  bool sy = false;
  int cycles = 0;
};

// The scalar ALU, which writes shared registers, runs beside the one whose delays are counted.
bool takes_a_cycle(const chip::Instruction& instruction) {
  if (chip::is_shared(instruction.dst)) return false;
  const Opcode opcode = instruction.opcode;
  const bool is_branch = opcode == Opcode::kJump || opcode == Opcode::kBr ||
                         opcode == Opcode::kBraa || opcode == Opcode::kBrao;
  return chip::is_alu(opcode) || (chip::category(opcode) == Category::kFlow && !is_branch);
}

bool is_constant(const chip::Operand& source) {
  return source.kind == chip::Operand::Kind::kConstant ||
         source.kind == chip::Operand::Kind::kRelativeConstant;
}

bool can_hold_nops(const chip::Instruction& instruction) {
  const Category category = chip::category(instruction.opcode);
  return (category == Category::kAlu2 || category == Category::kAlu3) && takes_a_cycle(instruction);
}

// Rewrites one block, given what is pending at its start, and leaves what is pending at its end.
class BlockLegalizer {
 public:
  BlockLegalizer(const Assembly& assembly, const Debug& debug, Pending& pending,
                 std::vector<Emitted>& out)
      : assembly_(assembly), debug_(debug), pending_(pending), out_(out) {}

  void run(const std::vector<Emitted>& instructions) {
    out_.clear();
    out_.reserve(instructions.size() + instructions.size() / 2);
    for (const Emitted& emitted : instructions) {
      line_ = emitted.line;
      wait_and_issue(emitted, wait_for(emitted));
      note_effects(emitted);
    }
    std::erase_if(pending_.alu_writes, [&](AluWrite& write) { return is_done(write); });
    for (AluWrite& write : pending_.alu_writes) write.cycle -= cycle_;
  }

 private:
  bool is_done(const AluWrite& write) const {
    return write.cycle + assembly_.model->long_delay <= cycle_;
  }

  void wait_to_read(const Emitted& emitted, unsigned source, Span span, Wait& wait) const {
    if (span.count == 0) return;
    wait.ss |= pending_.ss_results.meets(span);
    wait.sy |= pending_.sy_results.meets(span);
    for (const AluWrite& write : pending_.alu_writes) {
      if (!write.span.overlaps(span)) continue;
      const int delay = alu_delay(*assembly_.model, emitted.opcode(), source, span.is_control(),
                                  write.span.is_half() != span.is_half());
      wait.cycles = std::max(wait.cycles, write.cycle + delay - cycle_);
    }
  }

  Wait wait_for(const Emitted& emitted) const {
    const bool drains = emitted.opcode() == Opcode::kShpe || emitted.opcode() == Opcode::kBar;
    Wait wait{
        .ss = drains, .sy = drains, .cycles = debug_.full_nop ? assembly_.model->long_delay : 0};
    for (unsigned n = 0; n < emitted.reads.size(); ++n)
      wait_to_read(emitted, n, emitted.reads[n], wait);
    wait.ss |= stores_constants_ && std::ranges::any_of(emitted.instruction.src, is_constant);
    if (emitted.opcode() == Opcode::kEnd) {
      for (const Span output : assembly_.outputs) wait_to_read(emitted, 0, output, wait);
    }
    for (const Span span : emitted.writes) wait.sy |= pending_.sy_results.meets(span);
    for (const Span span : emitted.writes) {
      wait.ss |= pending_.ss_results.meets(span) || pending_.ss_sources.meets(span) ||
                 (!wait.sy && pending_.any_sources.meets(span));
    }
    return wait;
  }

  void push(chip::Instruction instruction, const Emitted* emitted = nullptr) {
    instruction.ss |= std::exchange(pending_.owes_ss, false);
    instruction.sy |= std::exchange(pending_.owes_sy, false);
    if (instruction.ss) pending_.ss_results = pending_.ss_sources = {};
    if (instruction.sy) pending_.sy_results = {};
    stores_constants_ =
        instruction.opcode == Opcode::kStc || (stores_constants_ && !instruction.ss);
    if (instruction.ss || instruction.sy) pending_.any_sources = {};
    if (takes_a_cycle(instruction)) cycle_ += 1 + instruction.repeat;
    out_.push_back(emitted != nullptr ? *emitted : Emitted{.line = line_});
    out_.back().instruction = instruction;
  }

  void push_nops(int cycles) {
    for (; cycles > 0; cycles -= kMaxNopCycles) {
      push({.repeat = static_cast<uint8_t>(std::min<int>(cycles, kMaxNopCycles) - 1)});
    }
  }

  void wait_and_issue(const Emitted& emitted, Wait wait) {
    chip::Instruction instruction = emitted.instruction;
    const bool needs_carrier =
        (wait.ss || pending_.owes_ss) && chip::category(emitted.opcode()) >= Category::kTexture;
    if (!out_.empty() && can_hold_nops(out_.back().instruction)) {
      const int folded = std::clamp<int>(wait.cycles - (needs_carrier ? 1 : 0), 0, kMaxFoldedNops);
      out_.back().instruction.nops = folded;
      cycle_ += folded;
      wait.cycles -= folded;
    }
    if (needs_carrier) {
      const int cycles = std::clamp<int>(wait.cycles, 1, kMaxNopCycles);
      push({.ss = true, .repeat = static_cast<uint8_t>(cycles - 1)});
      wait.cycles -= cycles;
    }
    push_nops(wait.cycles);
    instruction.ss = wait.ss && !needs_carrier;
    instruction.sy = wait.sy;
    issue(emitted, instruction);
  }

  void issue(const Emitted& emitted, chip::Instruction instruction) {
    if (emitted.opcode() == Opcode::kSamgq && precedes_rasterizer(assembly_.stage)) {
      // One part for each lane of a quad.
      for (unsigned part = 0; part < 4; ++part) {
        instruction.opcode = static_cast<Opcode>(code(Opcode::kSamgp0) + part);
        push(instruction, &emitted);
        instruction.sy = part >= 1;
      }
      return;
    }
    push(instruction, &emitted);
    if (chip::format(emitted.opcode()) == Format::kFineDerivative) {
      instruction.projective = true;
      instruction.sy = false;
      push(instruction, &emitted);
    }
  }

  void note_effects(const Emitted& emitted) {
    const Opcode opcode = emitted.opcode();
    const Sync sync = emitted.writes[0].is_shared() ? Sync::kSs : result_sync(opcode);
    std::erase_if(pending_.alu_writes, [&](const AluWrite& write) { return is_done(write); });
    for (unsigned n = 0; n < emitted.writes.size() && emitted.writes[n].count != 0; ++n) {
      if (sync == Sync::kNone) {
        // swz writes a register each cycle.
        pending_.alu_writes.push_back({emitted.writes[n], cycle_ + static_cast<int>(n)});
      } else {
        (sync == Sync::kSs ? pending_.ss_results : pending_.sy_results).insert(emitted.writes[n]);
      }
    }
    if (sync != Sync::kNone) {
      const bool sy_proves_read = sync == Sync::kSy && emitted.writes[0].count != 0;
      for (const Span span : emitted.reads) {
        (sy_proves_read ? pending_.any_sources : pending_.ss_sources).insert(span);
      }
    }
    if (debug_.full_sync && emitted.writes[0].count != 0) {
      pending_.owes_ss |= sync == Sync::kSs;
      pending_.owes_sy |= sync == Sync::kSy;
    }
    add_followers(opcode);
  }

  void add_followers(Opcode opcode) {
    if (opcode == Opcode::kResinfoB) push({.ss = true});
    if (chip::category(opcode) == Category::kBarrier) pending_.owes_ss = pending_.owes_sy = true;
    if (opcode == Opcode::kPredt || opcode == Opcode::kPredf) {
      if (std::exchange(pending_.predicated, true)) push_nops(kIdleAfterSwitch);
    } else if (opcode == Opcode::kPrede) {
      pending_.predicated = false;
      push_nops(kIdleAfterPrede);
    }
  }

  const Assembly& assembly_;
  const Debug& debug_;
  Pending& pending_;
  std::vector<Emitted>& out_;
  bool stores_constants_ = false;  // Only in the preamble, which is one block.
  int cycle_ = 0;
  uint32_t line_ = 0;
};

}  // namespace

// More pending at a block's start can mean less at its end, since a wait clears everything. Entries
// therefore only ever grow, which ends the search and errs on the side of waiting.
void resolve_hazards(Assembly& assembly, const Debug& debug) {
  std::vector<std::vector<Emitted>> legal(assembly.size());
  Pending start;
  for (const Span span : assembly.prefetched) start.sy_results.insert(span);
  cfg::solve_forward(
      assembly, start,
      [&](uint32_t index, Pending& pending) {
        BlockLegalizer(assembly, debug, pending, legal[index])
            .run(assembly.blocks[index].instructions);
      },
      [](Pending& entry, const Pending& arriving, cfg::Edge edge) {
        return entry.absorb(arriving, edge == cfg::Edge::kNextInMemory);
      });
  for (uint32_t index = 0; index < assembly.size(); ++index)
    assembly.blocks[index].instructions = std::move(legal[index]);
}

}  // namespace lockstep::compiler::adreno
