#include "emu/lanes/ir/values.h"

#include <algorithm>

#include "emu/lanes/ir/draft.h"
#include "support/error.h"

namespace lockstep::emu::lanes {
namespace {

using Width = Cell::Width;
using Role = Cell::Role;

CellIndex add_cells(Draft& draft, const Cell& cell, unsigned count) {
  draft.cells.insert(draft.cells.end(), count, cell);
  return draft.cells.size() - count;
}

CellIndex add_file(Draft& draft, Cell cell, unsigned count, Namer name) {
  cell.role = Role::kRegister;
  const CellIndex first = add_cells(draft, cell, count);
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

}  // namespace

Value Registers::operator[](unsigned index) const {
  if (index >= count) invalid("register {} is outside the {} that the launch gives", index, count);
  return Value(first.index + index);
}

ValueBuilder::ValueBuilder(Shape shape, Watch watch) : draft_(std::make_unique<Draft>()) {
  LOCKSTEP_ASSERT(std::has_single_bit(shape.row_lanes) && shape.row_lanes >= 8 &&
                  shape.row_lanes <= kMaxRowLanes);
  LOCKSTEP_ASSERT(shape.planes >= 1 && shape.planes <= (shape.row_lanes == 8 ? kMaxPlanes : 1));
  draft_->shape = shape;
  draft_->watch = watch;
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

ValueBuilder::~ValueBuilder() = default;

const Shape& ValueBuilder::shape() const { return draft_->shape; }
Watch ValueBuilder::watch() const { return draft_->watch; }

Registers ValueBuilder::vectors(unsigned count, Namer name) {
  return {Value(add_file(*draft_, {Width::kVector}, count, std::move(name))), count};
}

Registers ValueBuilder::scalars(unsigned count, Namer name) {
  return {Value(add_file(*draft_, draft_->word_for_each_wave(), count, std::move(name))), count};
}

Mask ValueBuilder::mask_register(std::string name) {
  Namer namer;
  if (!name.empty()) namer = [name = std::move(name)](unsigned) { return name; };
  return Mask(add_file(*draft_, {Width::kMask}, 1, std::move(namer)));
}

Value ValueBuilder::constant(uint32_t bits) { return splat(*draft_, Role::kLiteral, bits); }
Value ValueBuilder::uniform(unsigned index) { return splat(*draft_, Role::kUniform, index); }

std::optional<uint32_t> ValueBuilder::literal(Value value) const {
  if (!value) return std::nullopt;
  const Cell& cell = draft_->cells.at(value.index);
  return cell.role == Role::kLiteral ? std::optional(cell.word) : std::nullopt;
}

Value ValueBuilder::lane_constant(const std::function<uint32_t(unsigned lane)>& word) {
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

Value ValueBuilder::lane_index() {
  return lane_constant([](unsigned lane) { return lane; });
}

Mask ValueBuilder::mask_constant(uint64_t low_lanes, uint64_t high_lanes) {
  const uint64_t row = low_bits(std::min(shape().row_lanes, kChunkLanes));
  low_lanes = (low_lanes & row) * (kWholeChunk / row);
  if (shape().row_lanes <= kChunkLanes) high_lanes = low_lanes;
  const LaneBits bits{low_lanes, high_lanes, low_lanes, high_lanes};
  for (const auto& [cell, known] : draft_->mask_constants) {
    if (known == bits) return Mask(cell);
  }
  const CellIndex cell = draft_->add_cell({Width::kMask, Role::kLiteral, bits == LaneBits{}});
  draft_->mask_constants.emplace_back(cell, bits);
  return Mask(cell);
}

Mask ValueBuilder::all() { return Mask(kAllMask); }
Mask ValueBuilder::none() { return mask_constant(0, 0); }

Value ValueBuilder::input(Input input, unsigned plane) {
  return port(*draft_, draft_->inputs, Role::kGiven, static_cast<uint32_t>(input), plane);
}

Value ValueBuilder::vertex_attribute(unsigned location, unsigned component, unsigned plane) {
  LOCKSTEP_ASSERT(component < 4);
  return port(*draft_, draft_->attributes, Role::kGiven, 4 * location + component, plane);
}

Value ValueBuilder::output(unsigned word, unsigned plane) {
  if (word >= output::kCount) invalid("output word {} is past the last that a stage has", word);
  return port(*draft_, draft_->outputs, Role::kVisible, word, plane);
}

Mask ValueBuilder::coverage(unsigned plane) {
  LOCKSTEP_ASSERT(plane < shape().planes);
  return Mask(kCoverageMasks + plane);
}

Mask ValueBuilder::active(unsigned plane) {
  LOCKSTEP_ASSERT(plane < shape().planes);
  return Mask(kActiveMasks + plane);
}

}  // namespace lockstep::emu::lanes
