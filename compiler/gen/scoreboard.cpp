// From Gen12 on, the chip waits for no GRF by itself. An instruction names how far back the
// in-order instruction lies that it needs, and waits by token for sends and math. What is pending
// at the start of each block is found by a fixed point. The facts are from Mesa's
// brw_lower_scoreboard.cpp.
#include <algorithm>

#include "compiler/gen/assembly.h"
#include "support/bits.h"

namespace lockstep::compiler::gen {
namespace {

using isa::gen::Arf;
using isa::gen::Dependency;
using isa::gen::kGrfCount;
using Hardware = isa::gen::Instruction;
using Use = Dependency::Use;

// Registers are the GRFs, and then these.
constexpr unsigned kAddress = kGrfCount;
constexpr unsigned kControl = kAddress + 1;
// An in-order instruction that lies further back than this has finished.
constexpr int kInFlight = 10;
constexpr int kLongAgo = -kInFlight - 1;

struct Span {
  unsigned first = 0;
  unsigned end = 0;
};

// `bytes` are counted from the operand's start. An indirect operand may lie anywhere.
Span span_of(const isa::gen::Operand& operand, unsigned bytes) {
  if (operand.indirect) return {0, kAddress + 1};
  if (operand.is(Arf::kAddress)) return {kAddress, kAddress + 1};
  if (operand.is(Arf::kControl)) return {kControl, kControl + 1};
  if (!operand.is_direct_grf()) return {};
  return {operand.reg, std::min(divide_up(operand.grf_byte() + bytes, kGrfBytes), kGrfCount)};
}

struct Footprint {
  explicit Footprint(const Hardware& in) {
    const isa::gen::Send& send = in.send;
    if (in.is_send()) {
      reads = {span_of(in.src[0], send.first_length() * kGrfBytes),
               span_of(in.src[1], send.second_length * kGrfBytes)};
      if (send.extended_in_a0) read_at_issue = {kAddress, kAddress + 1};
      written = span_of(in.dst, send.response_length() * kGrfBytes);
    } else if (in.is_alu()) {
      for (unsigned n = 0; n < in.source_count(); ++n)
        reads[n] = span_of(in.src[n],
                           (in.element(in.src[n], in.exec_size - 1) + 1) * size_of(in.src[n].type));
      read_at_issue = {kControl, kControl + 1};
      written = span_of(in.dst,
                        ((in.exec_size - 1) * in.dst.region.horizontal + 1) * size_of(in.dst.type));
    }
  }

  std::array<Span, 3> reads;
  Span read_at_issue;
  Span written;
};

struct Pending {
  // The last in-order instructions to touch each register, numbered from the block's start.
  struct Register {
    int written = kLongAgo;
    int read = kLongAgo;
    uint16_t writers = 0;  // Tokens, a bit for each.
    uint16_t readers = 0;

    bool operator==(const Register&) const = default;
  };

  bool absorb(const Pending& other) {
    bool grew = false;
    for (unsigned n = 0; n < registers.size(); ++n) {
      const Register old = registers[n];
      const Register& more = other.registers[n];
      registers[n] = {std::max(old.written, more.written), std::max(old.read, more.read),
                      static_cast<uint16_t>(old.writers | more.writers),
                      static_cast<uint16_t>(old.readers | more.readers)};
      grew |= registers[n] != old;
    }
    return grew;
  }

  std::span<Register> of(Span span) {
    return std::span(registers).subspan(span.first, span.end - span.first);
  }

  std::array<Register, kControl + 1> registers;
};

// Rewrites one block, given what is pending at its start, and leaves what is pending at its end.
class BlockScoreboard {
 public:
  BlockScoreboard(Pending& pending, bool waits_at_once, std::vector<Emitted>& out)
      : pending_(pending), waits_at_once_(waits_at_once), out_(out) {}

  void run(const std::vector<Emitted>& instructions) {
    out_.clear();
    for (const Emitted& emitted : instructions) {
      const Footprint footprint(emitted.instruction);
      issue(emitted, needs_of(emitted.instruction, footprint));
      note_effects(emitted.instruction, footprint);
    }
    for (Pending::Register& reg : pending_.registers) {
      for (int* number : {&reg.written, &reg.read})
        *number = has_finished(*number) ? kLongAgo : *number - count_;
    }
  }

 private:
  struct Needs {
    int in_order = kLongAgo;
    unsigned results = 0;
    unsigned sources = 0;
  };

  bool has_finished(int number) const { return number <= awaited_ || count_ - number > kInFlight; }

  Needs needs_of(const Hardware& in, const Footprint& footprint) {
    Needs needs;
    const auto [first, second, third] = footprint.reads;
    const Span everything{0, waits_at_once_ && !in.has_jip() ? kControl + 1 : 0};
    for (const Span span :
         {first, second, third, footprint.read_at_issue, footprint.written, everything}) {
      for (const Pending::Register& reg : pending_.of(span)) {
        needs.in_order = std::max(needs.in_order, reg.written);
        needs.results |= reg.writers;
      }
    }
    for (const Pending::Register& reg : pending_.of(footprint.written)) {
      if (in.is_out_of_order()) needs.in_order = std::max(needs.in_order, reg.read);
      needs.sources |= reg.readers;
    }
    needs.sources &= ~needs.results;
    return needs;
  }

  void release(unsigned results, unsigned sources) {
    if ((results | sources) == 0) return;
    for (Pending::Register& reg : pending_.registers) {
      reg.writers &= ~results;
      reg.readers &= ~(results | sources);
    }
  }

  // An instruction has room for one token. Each other wait takes a sync.nop.
  void issue(Emitted emitted, const Needs& needs) {
    Dependency& own = emitted.instruction.dependency;
    if (!has_finished(needs.in_order)) {
      own.distance = std::min<int>(count_ - needs.in_order, isa::gen::kMaxDistance);
      awaited_ = count_ - own.distance;
    }
    const unsigned taken = own.use == Use::kSet ? 1U << own.token : 0;
    const auto await = [&](unsigned tokens, Use use) {
      for_each_bit(tokens & ~taken, [&](unsigned token) {
        const Dependency wait{own.distance, use, static_cast<uint8_t>(token)};
        const bool fits = own.use == Use::kNone && emitted.instruction.is_in_order() &&
                          (use == Use::kAwaitResult || own.distance == 0);
        if (fits) {
          own = wait;
        } else {
          out_.push_back(
              {{.opcode = Opcode::kSync, .no_mask = true, .dependency = {0, use, wait.token}},
               emitted.line});
        }
      });
    };
    await(needs.results, Use::kAwaitResult);
    await(needs.sources, Use::kAwaitSources);
    release(needs.results | taken, needs.sources);
    out_.push_back(emitted);
  }

  void note_effects(const Hardware& in, const Footprint& footprint) {
    const auto note = [&](Span span, int Pending::Register::* number,
                          uint16_t Pending::Register::* tokens) {
      for (Pending::Register& reg : pending_.of(span)) {
        if (in.is_in_order()) {
          reg.*number = count_;
        } else {
          reg.*tokens |= 1U << in.dependency.token;
        }
      }
    };
    if (in.send.end_of_thread) return;
    for (const Span span : footprint.reads)
      note(span, &Pending::Register::read, &Pending::Register::readers);
    note(footprint.written, &Pending::Register::written, &Pending::Register::writers);
    if (in.is_in_order()) ++count_;
  }

  Pending& pending_;
  const bool waits_at_once_;
  std::vector<Emitted>& out_;
  int count_ = 0;           // Of the block's in-order instructions so far.
  int awaited_ = kLongAgo;  // It has finished, and so have all before it.
};

// In turn, so that the token that is taken again is the one that was taken longest ago.
void hand_out_tokens(Assembly& assembly) {
  unsigned next = 0;
  for (Block& block : assembly.blocks) {
    for (Emitted& emitted : block.instructions) {
      Hardware& in = emitted.instruction;
      if (in.is_out_of_order() && !in.send.end_of_thread)
        in.dependency = {0, Use::kSet, static_cast<uint8_t>(next++ % isa::gen::kTokens)};
    }
  }
}

}  // namespace

void insert_waits(Assembly& assembly, const Debug& debug) {
  hand_out_tokens(assembly);
  std::vector<std::vector<Emitted>> legal(assembly.size());
  cfg::solve_forward(
      assembly, Pending(),
      [&](uint32_t index, Pending& pending) {
        BlockScoreboard(pending, debug.full_sync, legal[index])
            .run(assembly.blocks[index].instructions);
      },
      [](Pending& entry, const Pending& arriving, cfg::Edge) { return entry.absorb(arriving); });
  for (uint32_t index = 0; index < assembly.size(); ++index)
    assembly.blocks[index].instructions = std::move(legal[index]);
}

}  // namespace lockstep::compiler::gen
