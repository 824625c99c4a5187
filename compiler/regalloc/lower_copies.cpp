// A parallel copy is cut into pieces that the target can move. A piece whose destination nobody
// still has to read goes first. What is left then is cycles: those are cut to one size, so that any
// two pieces are equal or disjoint, and undone by swaps, which need no free register.
#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/regalloc/passes.h"
#include "compiler/regalloc/validate/validate.h"

namespace lockstep::compiler::regalloc {
namespace {

using namespace mir;

struct Move {
  Operand to;
  Operand from;

  bool is_within_file() const { return from.in_registers() && from.file == to.file; }
  Move piece(unsigned offset, unsigned bytes) const {
    Move result{Operand::physical(to.file, to.reg + offset, bytes), from.slice(offset, bytes)};
    if (from.in_registers()) result.from.offset = 0;
    if (from.is_constant()) {
      result.from =
          Operand::constant(std::rotr(from.bits, static_cast<int>(offset % 4 * 8)), bytes);
      if (bytes < 4) result.from.bits &= (1U << (bytes * 8)) - 1;
    }
    return result;
  }
};

class CopyLowering {
 public:
  CopyLowering(Program& program, Target& target, bool validate)
      : program_(program), target_(target), validate_(validate), b_(program, &out_) {}

  void run() {
    for (Block& block : program_.blocks) {
      out_.clear();
      out_.reserve(block.instructions.size());
      for (const Instruction& instruction : block.instructions) {
        if (is_dead(instruction)) continue;
        if (instruction.is_pseudo()) {
          lower(instruction);
        } else {
          out_.push_back(instruction);
        }
      }
      block.instructions.swap(out_);
    }
  }

 private:
  void lower(const Instruction& instruction) {
    b_.line = instruction.line;
    if (instruction.opcode == kInput || instruction.opcode == kUndef) return;
    unsigned offset = 0;
    if (instruction.opcode == kCopy) {
      for (unsigned n = 0; n < instruction.def_count; ++n) {
        add(instruction.def(n), instruction.use(n));
      }
    } else if (instruction.opcode == kCollect) {
      for (const Operand& use : instruction.uses()) {
        add(instruction.def().slice(offset, use.bytes), use);
        offset += use.bytes;
      }
    } else {
      for (const Operand& def : instruction.defs()) {
        add(def, instruction.use(0).slice(offset, def.bytes));
        offset += def.bytes;
      }
    }
    while (!moves_.empty()) resolve_file(moves_.front().to.file);
    for (const Move& move : incoming_) emit(move);
    incoming_.clear();
    if (validate_) validate_transfers(instruction, std::exchange(emitted_, {}), target_);
  }

  void emit(const Move& move, bool swaps = false) {
    swaps ? target_.emit_swap(b_, move.to, move.from) : target_.emit_move(b_, move.to, move.from);
    if (validate_) emitted_.push_back({move.to, move.from, swaps});
  }

  void add(const Operand& to, const Operand& from) {
    if (!to.is_value() || to.has(Operand::kLast) || from.kind == Operand::kNone) return;
    const Move whole{to,
                     from.in_registers() ? Operand::physical(from.file, from.reg, to.bytes) : from};
    if (whole.is_within_file() && to.reg == from.reg) return;
    const bool reloads = from.in_registers() && target_.files[from.file].memory;
    const RegisterFile& file = target_.files[reloads ? from.file : to.file];
    for (unsigned offset = 0; offset < to.bytes;) {
      unsigned bytes = std::bit_floor(std::min<unsigned>(to.bytes - offset, file.max_move));
      // A spill slot takes any size at any word; registers only sizes that they are aligned to.
      uint32_t places = to.reg + offset;
      if (whole.is_within_file() || file.memory) places |= from.reg + offset;
      if (!file.memory || places % 4 != 0) {
        while (places % bytes != 0) bytes /= 2;
      }
      (whole.is_within_file() ? moves_ : incoming_).push_back(whole.piece(offset, bytes));
      offset += bytes;
    }
  }

  void resolve_file(File file) {
    pending_.clear();
    std::erase_if(moves_, [&](const Move& move) {
      if (move.to.file == file) pending_.push_back(move);
      return move.to.file == file;
    });
    if (pending_.size() == 1) return emit(pending_[0]);
    readers_.resize(std::max<size_t>(readers_.size(), target_.files[file].bytes));
    for (const Move& move : pending_) count_readers(move, 1);
    emit_unblocked();
    if (pending_.empty()) return;
    cut_to_one_size();
    emit_unblocked();
    swap_cycles();
  }

  void count_readers(const Move& move, int change) {
    for (unsigned byte = 0; byte < move.from.bytes; ++byte)
      readers_[move.from.reg + byte] += change;
  }

  // Sweeps go both ways, so that a run of values shifted up or down takes no more than two.
  void emit_unblocked() {
    const auto try_emit = [&](const Move& move) {
      const auto first = readers_.begin() + move.to.reg;
      if (std::any_of(first, first + move.to.bytes, [](int count) { return count != 0; })) {
        return false;
      }
      emit(move);
      count_readers(move, -1);
      return true;
    };
    while (std::erase_if(pending_, try_emit) != 0) std::ranges::reverse(pending_);
  }

  void cut_to_one_size() {
    const unsigned bytes =
        std::ranges::min(pending_, {}, [](const Move& move) { return move.to.bytes; }).to.bytes;
    std::vector<Move> pieces;
    for (const Move& move : pending_) {
      for (unsigned at = 0; at < move.to.bytes; at += bytes)
        pieces.push_back(move.piece(at, bytes));
    }
    pending_.swap(pieces);
  }

  void swap_cycles() {
    for (const Move& move : pending_) count_readers(move, -1);
    for (auto move = pending_.begin(); move != pending_.end(); ++move) {
      if (move->to.reg == move->from.reg) continue;
      emit(*move, true);
      std::find_if(move + 1, pending_.end(), [&](const Move& later) {
        return later.from.reg == move->to.reg;
      })->from.reg = move->from.reg;
    }
  }

  Program& program_;
  Target& target_;
  const bool validate_;
  std::vector<Transfer> emitted_;  // For the instruction in hand.
  std::vector<Instruction> out_;
  Builder b_;
  std::vector<Move> moves_;     // Within one file each.
  std::vector<Move> incoming_;  // From constants and other files: these go last.
  std::vector<Move> pending_;
  std::vector<int16_t> readers_;  // By byte.
};

}  // namespace

void lower_copies(Program& program, Target& target, bool validate) {
  CopyLowering(program, target, validate).run();
}

}  // namespace lockstep::compiler::regalloc
