// The builder's registers, constants, ports and control flow. Its operations are in operations.cpp.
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

using Width = Cell::Width;
using Role = Cell::Role;

constexpr uint32_t kUnbound = ~uint32_t{0};

CellIndex add_cells(Draft& draft, const Cell& cell, unsigned count) {
  draft.cells.insert(draft.cells.end(), count, cell);
  return draft.cells.size() - count;
}

CellIndex add_file(Draft& draft, Width width, unsigned count, Namer name) {
  const CellIndex first = add_cells(draft, {width, Role::kRegister}, count);
  if (name) draft.files.push_back({first, count, std::move(name)});
  return first;
}

Value splat(Draft& draft, Role role, uint32_t word) {
  const uint64_t key = uint64_t{word} << 8 | static_cast<uint8_t>(role);
  const auto [entry, is_new] = draft.splats.try_emplace(key);
  if (is_new) entry->second = draft.add_cell({Width::kConstant, role, false, word});
  return Value(entry->second);
}

Value port(Draft& draft, std::vector<Draft::PortCells>& ports, Role role, uint32_t id,
           unsigned plane) {
  LOCKSTEP_ASSERT(plane < draft.shape.planes);
  auto found = std::ranges::find(ports, id, &Draft::PortCells::id);
  if (found == ports.end()) {
    ports.push_back({id, add_cells(draft, {Width::kVector, role}, draft.shape.planes)});
    found = ports.end() - 1;
  }
  return Value(found->first + plane);
}

void close_block(Draft& draft, Exit exit, Label target = {}) {
  draft.blocks.back().exit = exit;
  draft.blocks.back().target = target;
  draft.open_block();
}

}  // namespace

Value Registers::operator[](unsigned index) const {
  if (index >= count) invalid("register {} is outside the {} that the launch gives", index, count);
  return Value(first.index + index);
}

Builder::Builder(Shape shape, Watch watch, std::span<const Finding> conditional)
    : draft_(std::make_unique<Draft>()) {
  LOCKSTEP_ASSERT(shape.row_lanes == 8 || shape.row_lanes == 64 || shape.row_lanes == 128);
  LOCKSTEP_ASSERT(shape.planes >= 1 && shape.planes <= (shape.row_lanes == 8 ? kMaxPlanes : 1));
  draft_->shape = shape;
  draft_->watch = watch;
  draft_->conditional = conditional;
  draft_->add_cell({Width::kMask, Role::kLiteral, true});
  draft_->mask_constants.emplace_back(kAllMask,
                                      LaneBits{kWholeChunk, kWholeChunk, kWholeChunk, kWholeChunk});
  add_cells(*draft_, {Width::kMask, Role::kGiven}, kMaxPlanes);
  add_cells(*draft_, {Width::kMask, Role::kVisible}, kMaxPlanes);
  for (uint8_t plane = 0; plane < kMaxPlanes; ++plane) {
    draft_->cells[kActiveMasks + plane].within_active = true;
    draft_->cells[kActiveMasks + plane].plane = draft_->cells[kCoverageMasks + plane].plane = plane;
  }
  draft_->open_block();
}

Builder::~Builder() = default;

const Shape& Builder::shape() const { return draft_->shape; }
Watch Builder::watch() const { return draft_->watch; }

Registers Builder::vectors(unsigned count, Namer name) {
  return {Value(add_file(*draft_, Width::kVector, count, std::move(name))), count};
}

Registers Builder::scalars(unsigned count, Namer name) {
  LOCKSTEP_ASSERT(shape().row_lanes >= kChunkLanes);
  return {Value(add_file(*draft_, Width::kScalar, count, std::move(name))), count};
}

Mask Builder::mask_register(std::string name) {
  Namer namer;
  if (!name.empty()) namer = [name = std::move(name)](unsigned) { return name; };
  return Mask(add_file(*draft_, Width::kMask, 1, std::move(namer)));
}

Value Builder::constant(uint32_t bits) { return splat(*draft_, Role::kLiteral, bits); }
Value Builder::uniform(unsigned index) { return splat(*draft_, Role::kUniform, index); }

std::optional<uint32_t> Builder::literal(Value value) const {
  if (!value) return std::nullopt;
  const Cell& cell = draft_->cells.at(value.index);
  return cell.role == Role::kLiteral ? std::optional(cell.word) : std::nullopt;
}

Value Builder::lane_constant(const std::function<uint32_t(unsigned lane)>& word) {
  std::array<uint32_t, kMaxRowLanes> storage;
  const std::span<uint32_t> words(storage.data(), shape().row_lanes);
  for (unsigned lane = 0; lane < words.size(); ++lane) words[lane] = word(lane);
  if (std::ranges::count(words, words[0]) == std::ssize(words)) return constant(words[0]);
  for (const auto& [cell, known] : draft_->lane_constants) {
    if (std::ranges::equal(known, words)) return Value(cell);
  }
  const CellIndex cell = draft_->add_cell({Width::kVector, Role::kLaneConstant});
  draft_->lane_constants.emplace_back(cell, std::vector(words.begin(), words.end()));
  return Value(cell);
}

Value Builder::lane_index() {
  return lane_constant([](unsigned lane) { return lane; });
}

Mask Builder::mask_constant(uint64_t low_lanes, uint64_t high_lanes) {
  if (shape().row_lanes == 8) low_lanes = (low_lanes & 0xff) * 0x0101010101010101;
  if (shape().row_lanes != 128) high_lanes = low_lanes;
  const LaneBits bits{low_lanes, high_lanes, low_lanes, high_lanes};
  for (const auto& [cell, known] : draft_->mask_constants) {
    if (known == bits) return Mask(cell);
  }
  const CellIndex cell = draft_->add_cell({Width::kMask, Role::kLiteral, bits == LaneBits{}});
  draft_->mask_constants.emplace_back(cell, bits);
  return Mask(cell);
}

Mask Builder::all() { return Mask(kAllMask); }
Mask Builder::none() { return mask_constant(0, 0); }

void Builder::set_float_mode(FloatMode mode) { draft_->float_mode = mode; }

Value Builder::input(Input input, unsigned plane) {
  return port(*draft_, draft_->inputs, Role::kGiven, static_cast<uint32_t>(input), plane);
}

Value Builder::vertex_attribute(unsigned location, unsigned component, unsigned plane) {
  LOCKSTEP_ASSERT(component < 4);
  return port(*draft_, draft_->attributes, Role::kGiven, 4 * location + component, plane);
}

Value Builder::output(unsigned word, unsigned plane) {
  if (word >= output::kCount) invalid("output word {} is past the last that a stage has", word);
  return port(*draft_, draft_->outputs, Role::kVisible, word, plane);
}

Mask Builder::coverage(unsigned plane) {
  LOCKSTEP_ASSERT(plane < shape().planes);
  return Mask(kCoverageMasks + plane);
}

Mask Builder::active(unsigned plane) {
  LOCKSTEP_ASSERT(plane < shape().planes);
  return Mask(kActiveMasks + plane);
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
    run("drop_dead_nodes", [&](Draft& draft) { read_first = drop_dead_nodes(draft); });
    run("remove_copies", remove_copies);
  }
  validate(*draft_, "the lane engine's passes");
  const auto program = std::make_shared<Program>(lay_out(*draft_, read_first));
  program->tiers = std::make_shared<jit::Tiers>(*program);
  return program;
}

}  // namespace lockstep::emu::lanes
