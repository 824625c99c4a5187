#include "emu/lanes/ir/builder.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "emu/lanes/ir/inspect.h"
#include "emu/lanes/jit/tiers.h"
#include "emu/lanes/passes/passes.h"
#include "support/error.h"

namespace lockstep::emu::lanes {
namespace {

using Role = Cell::Role;

constexpr uint32_t kUnbound = ~uint32_t{0};

void close_block(Draft& draft, Exit exit, Label target = {}) {
  draft.blocks.back().exit = exit;
  draft.blocks.back().target = target;
  draft.open_block();
}

}  // namespace

Builder::Builder(Shape shape, Watch watch, std::span<const Finding> conditional)
    : AccessBuilder(shape, watch) {
  draft_->conditional = conditional;
}

Label Builder::label() {
  draft_->label_blocks.push_back(kUnbound);
  return Label(draft_->label_blocks.size() - 1);
}

void Builder::bind(Label label) {
  const bool has_instruction = !draft_->instructions.empty() &&
                               draft_->instructions.back().block == draft_->blocks.size() - 1;
  if (has_instruction || !draft_->blocks.back().nodes.empty()) draft_->open_block();
  draft_->label_blocks.at(label.index) = draft_->blocks.size() - 1;
}

void Builder::branch(std::span<const Mask> taken, Label target) {
  LOCKSTEP_ASSERT(taken.size() == shape().planes);
  for (const Mask mask : taken) {
    const Cell& cell = draft_->cells.at(mask.index);
    LOCKSTEP_ASSERT(cell.role != Role::kResult || cell.word == draft_->blocks.size());
    draft_->blocks.back().taken.push_back(mask.index);
  }
  close_block(*draft_, Exit::kBranch, target);
}

void Builder::jump(Label target) { close_block(*draft_, Exit::kJump, target); }
void Builder::end() { close_block(*draft_, Exit::kEnd); }
void Builder::barrier() { close_block(*draft_, Exit::kBarrier); }
void Builder::keep_waves_whole() { draft_->waves_stay_whole = true; }
void Builder::set_preamble(Label entry) { draft_->preamble = entry; }
void Builder::set_enabled_lanes(Mask reg) { draft_->enabled_lanes = reg; }

void Builder::fault(std::string rule, std::string message, Mask under) {
  FaultEntry entry{{.rule = std::move(rule), .message = std::move(message)}, true};
  draft_->emit(draft_->fault(std::move(entry), under.index), {}, {});
}

void Builder::test_conditions(Value word, Mask under) {
  const auto asked_at = [](const Finding& finding) { return finding.condition->offset; };
  for (const Finding& finding :
       std::ranges::equal_range(draft_->conditional, draft_->offset, {}, asked_at)) {
    const Mask meets = both(under, compare(Compare::kEq, word, constant(finding.condition->word)));
    draft_->emit(draft_->fault({finding}, meets.index), {}, {});
  }
}

std::optional<uint32_t> Builder::offset() const {
  return draft_->instructions.empty() ? std::nullopt : std::optional(draft_->offset);
}

void Builder::instruction(uint32_t index, uint32_t offset) {
  draft_->offset = offset;
  const uint32_t entry = draft_->instructions.size();
  draft_->instructions.push_back({index, offset, static_cast<uint32_t>(draft_->blocks.size() - 1)});
  if (draft_->watch == Watch::kNone) return;
  const CellIndex enabled = draft_->enabled_lanes ? draft_->enabled_lanes.index : kActiveMasks;
  const std::array<uint32_t, 3> lanes{draft_->instructions[entry].block, enabled,
                                      draft_->cells[enabled].version};
  Instruction& head = draft_->instructions[draft_->last_watched];
  const bool follows = std::exchange(draft_->watched_lanes, lanes) == lanes &&
                       head.index + head.watched_together == index;
  if (follows && draft_->watch == Watch::kInstructions) {
    ++head.watched_together;
    return;
  }
  draft_->last_watched = entry;
  draft_->emit({.code = Code::kInstruction, .detail = entry}, {}, {&enabled, 1});
}

std::shared_ptr<const Program> Builder::finish() {
  fault("code.no-end", "is the last instruction, and the wave runs on past it", all());
  draft_->blocks.back().exit = Exit::kEnd;
  for (const DraftBlock& block : draft_->blocks) {
    LOCKSTEP_ASSERT(!block.target || draft_->label_blocks.at(block.target.index) != kUnbound);
  }
  const bool debugs = std::getenv("LOCKSTEP_DEBUG_LANES") != nullptr;
  const auto run = [&](std::string_view name, const auto& pass) {
    pass(*draft_);
    if (!debugs) return;
    fmt::print(stderr, "; after {}\n{}", name, to_text(*draft_));
    validate(*draft_, name);
  };
  run("warn_of_unwritten_stores", warn_of_unwritten_stores);
  std::vector<bool> read_first(draft_->cells.size(), true);
  if (draft_->watch != Watch::kRegisters) {
    run("narrow_results", narrow_results);
    run("forward_writes", forward_writes);
    run("fuse_idioms", fuse_idioms);
    run("drop_dead_nodes", [&](Draft& draft) { read_first = drop_dead_nodes(draft); });
    run("cluster_varyings", cluster_varyings);
    run("remove_copies", remove_copies);
  }
  validate(*draft_, "the lane engine's passes");
  const auto program = std::make_shared<Program>(lay_out(*draft_, read_first));
  program->tiers = std::make_shared<jit::Tiers>(*program);
  return program;
}

}  // namespace lockstep::emu::lanes
