// Lays out the blocks, resolves their branches, and applies the workarounds that need neighbours.
#include "compiler/gen/legalize.h"

#include <algorithm>

#include "compiler/common/line_table.h"
#include "compiler/gen/expand.h"
#include "isa/gen/codec.h"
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

bool writes_two_registers(const Hardware& instruction) {
  if (instruction.is_send()) return instruction.send.response_length() > 1;
  const isa::gen::Operand& dst = instruction.dst;
  return instruction.is_alu() &&
         instruction.exec_size * dst.region.horizontal * size_of(dst.type) > kGrfBytes;
}

class Layout {
 public:
  Layout(const mir::Program& program, const Options& options)
      : program_(program), pad_(options.debug.full_nop), starts_(program.blocks.size()) {}

  void run(CompiledStage& stage);

 private:
  struct OpenIf {
    uint32_t if_at = 0;
    std::optional<uint32_t> else_at;
  };

  void append(const Hardware& instruction) {
    code_.push_back(instruction);
    lines_.push_back(line_);
  }
  uint32_t next_index() const { return code_.size(); }
  bool is_empty_between(uint32_t first_block, uint32_t end_block) const;
  bool has_no_else(uint32_t flip) const;
  void append_plain(const mir::Instruction& instruction);
  void append_branch(const mir::Instruction& instruction, uint32_t block);
  void close_if(Hardware endif, uint32_t block);
  bool leaves_loop(uint32_t at, uint32_t latch) const;
  void close_loop(Hardware back_edge, uint32_t latch);
  void append_early_exit(const Fields& fields);
  void read_flags();
  void finish_early_exits();

  const mir::Program& program_;
  bool pad_;
  std::vector<Hardware> code_;
  std::vector<uint32_t> lines_;
  uint32_t line_ = 0;
  // By block: where a branch to it leads. For the block after a masked loop, that is the `while`.
  std::vector<uint32_t> starts_;
  std::vector<std::pair<uint32_t, BlockId>> jumps_;
  std::vector<OpenIf> ifs_;
  std::vector<std::pair<uint32_t, BlockId>> breaks_;  // With their loops' headers.
  std::vector<uint32_t> early_exits_;
  uint32_t ending_ = 0;  // Where they lead.
  std::optional<uint32_t> pending_while_;
  bool header_staged_ = false;
  uint8_t unread_flags_ = 0;        // Written in this block, and not read since.
  uint8_t maybe_unread_flags_ = 0;  // The same, from earlier blocks.
};

bool Layout::is_empty_between(uint32_t first_block, uint32_t end_block) const {
  for (uint32_t block = first_block; block < end_block; ++block) {
    if (!program_.blocks[block].instructions.empty()) return false;
  }
  return true;
}

bool Layout::has_no_else(uint32_t flip) const {
  const BlockId join = program_.blocks[flip].target;
  return is_empty_between(flip + 1, join.index) &&
         opcode_of(program_[join].instructions[0]) == Opcode::kEndif;
}

void Layout::append_plain(const mir::Instruction& instruction) {
  const uint32_t first = next_index();
  if (opcode_of(instruction) == Opcode::kSend && instruction.use_count > 2) {
    header_staged_ = append_sampler_header(instruction, header_staged_, code_);
  } else if ((instruction.writes & kScratchOrder) != 0) {
    header_staged_ = false;
  }
  append_expanded(instruction, code_);
  // The instruction after a pow must not write two registers.
  for (uint32_t at = std::max(first, 1U); at < code_.size(); ++at) {
    if (code_[at - 1].function == MathFunction::kPow && writes_two_registers(code_[at])) {
      code_.insert(code_.begin() + at, Hardware{});
    }
  }
  if (pad_ && first < code_.size() && !code_.back().send.end_of_thread) code_.emplace_back();
  lines_.resize(code_.size(), line_);
}

void Layout::close_if(Hardware endif, uint32_t block) {
  // Channels that skip to the endif would miss whatever came before it in its block.
  LOCKSTEP_ASSERT(opcode_of(program_.blocks[block].instructions[0]) == Opcode::kEndif);
  const OpenIf open = ifs_.back();
  ifs_.pop_back();
  if (open.else_at) {
    // An else that jumps straight to the endif may skip it, so it lands on something before.
    if (starts_[block] == next_index()) append({});
    code_[*open.else_at].uip = next_index();
  }
  code_[open.if_at].jip = open.else_at ? *open.else_at + 1 : next_index();
  code_[open.if_at].uip = next_index();
  endif.jip = next_index() + 1;
  if (program_.blocks[block].has_terminator())
    jumps_.emplace_back(next_index(), program_.blocks[block].target);
  append(endif);
}

// Whether the instruction is a conditional way out of the loop that ends with `latch`.
bool Layout::leaves_loop(uint32_t at, uint32_t latch) const {
  const auto jump = std::ranges::lower_bound(jumps_, at, {}, &std::pair<uint32_t, BlockId>::first);
  return jump != jumps_.end() && jump->first == at && jump->second.index == latch + 1 &&
         code_[at].predicate == isa::gen::Predicate::kNormal;
}

// A conditional back edge saves a branch in each iteration. It takes the place of an exit that
// comes last, or follows a copy of a short test that comes first.
void Layout::close_loop(Hardware back_edge, uint32_t latch) {
  constexpr uint32_t kMaxCopiedTest = 3;
  const mir::Block& block = program_.blocks[latch];
  const uint32_t head = starts_[block.target.index];
  uint32_t first_branch = head;
  while (first_branch < next_index() && code_[first_branch].is_alu()) ++first_branch;
  const auto stay_unless = [&](const Hardware& exit) {
    back_edge.predicate = exit.predicate;
    back_edge.invert_predicate = !exit.invert_predicate;
    back_edge.flag = exit.flag;
  };

  back_edge.jip = head;
  const bool follows_exit = starts_[latch] == next_index() && next_index() > head &&
                            block.predecessors[mir::kPhysical].size() == 1 &&
                            program_.blocks[latch - 1].target.index == latch + 1;
  if (follows_exit && leaves_loop(next_index() - 1, latch)) {
    stay_unless(code_.back());
    if (code_.back().opcode == Opcode::kBreak) breaks_.pop_back();
    code_.pop_back();
    lines_.pop_back();
    jumps_.pop_back();
  } else if (first_branch - head <= kMaxCopiedTest && leaves_loop(first_branch, latch) &&
             code_.back().function != MathFunction::kPow) {
    for (uint32_t at = head; at < first_branch; ++at) append(Hardware(code_[at]));
    stay_unless(code_[first_branch]);
    back_edge.jip = first_branch + 1;
  }
  for (; !breaks_.empty() && breaks_.back().second == block.target; breaks_.pop_back()) {
    code_[breaks_.back().first].uip = next_index();
  }
  if (back_edge.opcode == Opcode::kWhile) pending_while_ = next_index();
  append(back_edge);
}

void Layout::append_branch(const mir::Instruction& instruction, uint32_t block) {
  const mir::Block& here = program_.blocks[block];
  Hardware branch = outline(opcode_of(instruction), instruction.fields<Fields>());
  switch (branch.opcode) {
    case Opcode::kIf: ifs_.push_back({next_index()}); return append(branch);
    case Opcode::kEndif: return close_if(branch, block);
    case Opcode::kElse:
      // The `if` jumps past the `else`, and so past the rest of its block.
      LOCKSTEP_ASSERT(here.instructions.size() == 1);
      if (has_no_else(block)) return;
      ifs_.back().else_at = next_index();
      branch.branch_control = true;
      break;
    case Opcode::kBreak: breaks_.emplace_back(next_index(), here.loop); break;
    case Opcode::kWhile: return close_loop(branch, block);
    default:
      if (here.target.index <= block) return close_loop(branch, block);
      if (is_empty_between(block + 1, here.target.index)) return;
  }
  jumps_.emplace_back(next_index(), here.target);
  append(branch);
}

void Layout::append_early_exit(const Fields& fields) {
  Hardware jump = outline(Opcode::kJmpi, kOneChannel.where(Flag{kLiveFlag, true}));
  jump.predicate =
      fields.exec_size == 8 ? isa::gen::Predicate::kAny8H : isa::gen::Predicate::kAny16H;
  early_exits_.push_back(next_index());
  append(jump);
}

// A flag that was written must be read before the thread ends (Mesa: brw_workaround.cpp).
void Layout::read_flags() {
  const uint8_t unread = maybe_unread_flags_ | unread_flags_;
  for (const unsigned number : {0, 1}) {
    if ((unread >> 2 * number & 3) == 0) continue;
    Hardware read = outline(Opcode::kMov, kOneChannel);
    read.dst = {.type = Type::kUD};
    read.src[0] = isa::gen::arf(isa::gen::Arf::kFlag, number, Type::kUD, isa::gen::kScalar);
    append(read);
  }
}

// With no live pixel the last write carries nothing, so its data need not be there. A header would
// have to be, and then the early exits get a write of their own.
void Layout::finish_early_exits() {
  if (!code_.back().send.has_header()) return;
  Hardware send = code_.back();
  const auto colors = static_cast<uint8_t>(send.send.second_length);
  isa::gen::RenderTargetMessage message =
      isa::gen::decode_render_target_message(send.send.descriptor);
  send.opcode = Opcode::kSendc;
  send.src = {send.src[1]};
  send.send.second_length = 0;
  send.send.descriptor = encode(message) | encode(isa::gen::Lengths{colors});
  ending_ = next_index();
  read_flags();
  append(send);
}

void Layout::run(CompiledStage& stage) {
  for (uint32_t block = 0; block < program_.blocks.size(); ++block) {
    starts_[block] = std::exchange(pending_while_, std::nullopt).value_or(next_index());
    header_staged_ = false;
    maybe_unread_flags_ |= std::exchange(unread_flags_, 0);
    for (const mir::Instruction& instruction : program_.blocks[block].instructions) {
      if (instruction.line != 0) line_ = instruction.line;
      unread_flags_ = ((unread_flags_ & ~instruction.reads) | instruction.writes) & kFlagOrder;
      if (is_branch(instruction)) {
        append_branch(instruction, block);
      } else if (opcode_of(instruction) == kLeaveIfDead) {
        maybe_unread_flags_ |= unread_flags_;
        append_early_exit(instruction.fields<Fields>());
      } else {
        if (instruction.fields<Fields>().end_of_thread) {
          ending_ = next_index();
          read_flags();
        }
        append_plain(instruction);
      }
    }
  }
  if (!early_exits_.empty()) finish_early_exits();
  for (const uint32_t at : early_exits_) code_[at].jip = ending_;
  for (const auto& [at, target] : jumps_) code_[at].jip = starts_[target.index];

  isa::gen::EncodedProgram encoded = isa::gen::encode_program(code_);
  stage.code = std::move(encoded.code);
  for (size_t at = 0; at < code_.size(); ++at) {
    note_line(stage, encoded.offsets[at], lines_[at]);
  }
  stage.statistics.instructions = code_.size();
  stage.statistics.nops = std::ranges::count(code_, Opcode::kNop, &Hardware::opcode);
}

}  // namespace

void legalize_and_encode(const mir::Program& program, const Options& options,
                         CompiledStage& stage) {
  Layout(program, options).run(stage);
}

}  // namespace lockstep::compiler::gen
