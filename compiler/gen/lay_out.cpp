// From allocated machine IR to blocks of the chip's instructions.
#include "compiler/gen/assembly.h"
#include "compiler/gen/expand.h"
#include "isa/gen/message.h"
#include "support/error.h"

namespace lockstep::compiler::gen {
namespace {

using Hardware = isa::gen::Instruction;
using mir::BlockId;

bool is_branch(const mir::Instruction& instruction) {
  const Opcode opcode = opcode_of(instruction);
  return opcode < kMulHigh && info(opcode).unit == isa::gen::Unit::kBranch &&
         opcode != Opcode::kWait;
}

class Expander {
 public:
  Expander(const mir::Program& program, const Model& model, bool pad)
      : program_(program), model_(model), pad_(pad) {
    out_.model = &model;
  }

  Assembly run() {
    for (uint32_t block = 0; block < program_.blocks.size(); ++block) {
      const uint32_t first = out_.start_block();
      const bool follows_while = first != 0 && out_.blocks[first - 1].branches() &&
                                 branch_of(first - 1).opcode == Opcode::kWhile;
      starts_.push_back(follows_while ? first - 1 : first);
      header_staged_ = false;
      maybe_unread_flags_ |= std::exchange(unread_flags_, 0);
      for (const mir::Instruction& instruction : program_.blocks[block].instructions)
        expand(instruction, block);
    }
    if (!early_exits_.empty()) finish_early_exits();
    for (const uint32_t from : early_exits_) out_.blocks[from].target = ending_;
    for (const auto& [from, to] : jumps_) out_.blocks[from].target = starts_[to.index];
    return std::move(out_);
  }

 private:
  struct OpenIf {
    uint32_t if_block = 0;
    std::optional<uint32_t> else_block;
  };

  // Returns the block that it is in.
  uint32_t append(const Hardware& instruction) {
    if (out_.blocks.back().branches()) out_.start_block();
    out_.blocks.back().instructions.push_back({instruction, line_});
    return out_.size() - 1;
  }
  Hardware& branch_of(uint32_t block) { return out_.blocks[block].instructions.back().instruction; }

  bool is_empty_between(uint32_t first_block, uint32_t end_block) const {
    for (uint32_t block = first_block; block < end_block; ++block) {
      if (!program_.blocks[block].instructions.empty()) return false;
    }
    return true;
  }

  void expand(const mir::Instruction& instruction, uint32_t block) {
    if (instruction.line != 0) line_ = instruction.line;
    unread_flags_ = ((unread_flags_ & ~instruction.reads) | instruction.writes) & kFlagOrder;
    if (is_branch(instruction)) return append_branch(instruction, block);
    if (opcode_of(instruction) == kLeaveIfDead)
      return append_early_exit(instruction.fields<Fields>());
    if (instruction.fields<Fields>().end_of_thread) start_ending();
    expanded_.clear();
    if (opcode_of(instruction) == Opcode::kSend && instruction.use_count > 2) {
      header_staged_ = append_sampler_header(instruction, header_staged_, expanded_);
    } else if ((instruction.writes & kScratchOrder) != 0) {
      header_staged_ = false;
    }
    append_expanded(model_, instruction, expanded_);
    if (pad_ && !expanded_.empty() && !expanded_.back().send.end_of_thread)
      expanded_.emplace_back();
    for (const Hardware& each : expanded_) append(each);
  }

  void append_branch(const mir::Instruction& instruction, uint32_t block) {
    const mir::Block& here = program_.blocks[block];
    Hardware branch = outline(opcode_of(instruction), instruction.fields<Fields>());
    if (branch.opcode == Opcode::kIf) return ifs_.push_back({append(branch)});
    if (branch.opcode == Opcode::kEndif) return close_if(branch, here);
    if (branch.opcode == Opcode::kElse) {
      // The `if` jumps past the `else`, and so past the rest of its block.
      LOCKSTEP_ASSERT(here.instructions.size() == 1);
      if (is_empty_between(block + 1, here.target.index) &&
          opcode_of(program_[here.target].instructions[0]) == Opcode::kEndif) {
        return;
      }
      branch.branch_control = model_.has_skylake_errata;
      ifs_.back().else_block = append(branch);
    } else if (branch.opcode == Opcode::kBreak) {
      breaks_.emplace_back(append(branch), here.loop);
    } else if (here.target.index <= block) {
      if (out_.blocks.back().branches()) out_.start_block();
      out_.start_block();
      const uint32_t back_edge = append(branch);
      for (; !breaks_.empty() && breaks_.back().second == here.target; breaks_.pop_back())
        branch_of(breaks_.back().first).uip = back_edge;
    } else {
      if (is_empty_between(block + 1, here.target.index)) return;
      append(branch);
    }
    jumps_.emplace_back(out_.size() - 1, here.target);
  }

  void close_if(const Hardware& endif, const mir::Block& here) {
    // Channels that skip to the endif would miss whatever came before it in its block.
    LOCKSTEP_ASSERT(opcode_of(here.instructions[0]) == Opcode::kEndif);
    const auto [if_block, else_block] = ifs_.back();
    ifs_.pop_back();
    out_.start_block();
    const uint32_t join = append(endif);
    out_.blocks[join].target = join + 1;
    if (here.has_terminator()) jumps_.emplace_back(join, here.target);
    out_.blocks[if_block].target = else_block ? *else_block + 1 : join;
    branch_of(if_block).uip = join;
    if (else_block) branch_of(*else_block).uip = join;
  }

  void append_early_exit(const Fields& fields) {
    maybe_unread_flags_ |= unread_flags_;
    Hardware jump = outline(Opcode::kJmpi, kOneChannel.where(Flag{kLiveFlag, true}));
    jump.predicate =
        fields.exec_size == 8 ? isa::gen::Predicate::kAny8H : isa::gen::Predicate::kAny16H;
    early_exits_.push_back(append(jump));
  }

  // A flag that was written must be read before the thread ends (Mesa: brw_workaround.cpp).
  void start_ending() {
    ending_ = out_.start_block();
    if (!model_.has_skylake_errata) return;
    const uint8_t unread = maybe_unread_flags_ | unread_flags_;
    for (const unsigned number : {0, 1}) {
      if ((unread >> 2 * number & 3) == 0) continue;
      Hardware read = outline(Opcode::kMov, kOneChannel);
      read.dst = {.type = Type::kUD};
      read.src[0] = isa::gen::arf(isa::gen::Arf::kFlag, number, Type::kUD, isa::gen::kScalar);
      append(read);
    }
  }

  // With no live pixel the last write carries nothing, so its data need not be there. A header
  // would have to be, and then the early exits get a write of their own.
  void finish_early_exits() {
    Hardware send = out_.blocks.back().instructions.back().instruction;
    if (!send.send.has_header()) return;
    const auto colors = static_cast<uint8_t>(send.send.second_length);
    const auto message = isa::gen::decode_render_target_message(send.send.descriptor);
    send.opcode = Opcode::kSendc;
    send.src = {send.src[1]};
    send.send.second_length = 0;
    send.send.descriptor = encode(message) | encode(isa::gen::Lengths{colors});
    start_ending();
    append(send);
  }

  const mir::Program& program_;
  const Model& model_;
  const bool pad_;
  Assembly out_;
  std::vector<Hardware> expanded_;
  uint32_t line_ = 0;
  // By block of the program: where a branch to it leads. After a masked loop, that is the `while`.
  std::vector<uint32_t> starts_;
  std::vector<std::pair<uint32_t, BlockId>> jumps_;
  std::vector<OpenIf> ifs_;
  std::vector<std::pair<uint32_t, BlockId>> breaks_;  // With their loops' headers.
  std::vector<uint32_t> early_exits_;
  uint32_t ending_ = 0;  // Where they lead.
  bool header_staged_ = false;
  uint8_t unread_flags_ = 0;        // Written in this block, and not read since.
  uint8_t maybe_unread_flags_ = 0;  // The same, from earlier blocks.
};

}  // namespace

Assembly lay_out(const mir::Program& program, const Model& model, bool pad) {
  return Expander(program, model, pad).run();
}

}  // namespace lockstep::compiler::gen
