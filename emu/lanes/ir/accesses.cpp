#include "emu/lanes/ir/accesses.h"

#include <algorithm>

#include "emu/lanes/ir/draft.h"
#include "emu/lanes/kernels/kernels.h"
#include "support/error.h"

namespace lockstep::emu::lanes {
namespace {

using Cells = std::vector<CellIndex>;

void append(Cells& cells, std::span<const Value> values) {
  for (const Value value : values) cells.push_back(value.index);
}

template <class Description>
void append_key(Cells& cells, const Resource<Description>& resource) {
  LOCKSTEP_ASSERT(resource.key.size() <= kMaxKeyWords);
  append(cells, resource.key);
}

Cells sources_of(const Access& access, std::span<const Value> data) {
  LOCKSTEP_ASSERT((access.space == Space::kBuffer) == static_cast<bool>(access.buffer.resolve));
  LOCKSTEP_ASSERT(access.bytes == 1 || access.bytes == 2 || access.bytes == 4);
  Cells cells;
  append(cells, std::array{access.address.low, access.address.high, access.index, access.offset});
  append_key(cells, access.buffer);
  append(cells, data);
  return cells;
}

std::array<Value, kAtomicSources> data_of(const AtomicOperands& operands) {
  return {operands.data.low, operands.data.high, operands.compare.low, operands.compare.high};
}

Cells add_results(Draft& draft, unsigned count, Cell::Width width = Cell::Width::kVector) {
  Cells cells(count);
  for (CellIndex& cell : cells) cell = draft.add_cell({width});
  return cells;
}

std::array<Value, 4> four_values(const Cells& cells) {
  return {Value(cells[0]), Value(cells[1]), Value(cells[2]), Value(cells[3])};
}

uint32_t instruction_in_hand(const Draft& draft) {
  return draft.instructions.empty() ? kNoInstruction : draft.instructions.back().index;
}

void emit_access(Draft& draft, Code code, MemoryEntry entry, const Cells& results,
                 const Cells& sources, Mask under) {
  entry.stores = has_effects(code);
  entry.instruction = instruction_in_hand(draft);
  draft.tables.memory.push_back(std::move(entry));
  const uint32_t index = draft.tables.memory.size() - 1;
  draft.emit({.code = code, .detail = index, .under = under.index}, results, sources);
}

}  // namespace

std::vector<Value> AccessBuilder::load(const Access& access, unsigned words, Mask under) {
  LOCKSTEP_ASSERT(words != 0);
  const Cells sources = sources_of(access, {});
  const auto is_vector = [&](CellIndex cell) {
    return cell != kAbsent && draft_->cells.at(cell).width == Cell::Width::kVector;
  };
  const bool same_memory = access.leaves_workgroup() || (access.space != Space::kLaneScratch &&
                                                         shape().row_lanes >= kChunkLanes);
  const bool scalar = same_memory && std::ranges::none_of(sources, is_vector);
  if (scalar && shape().row_lanes > kChunkLanes) under = any(under);
  const Cells results =
      add_results(*draft_, words, scalar ? Cell::Width::kScalar : Cell::Width::kVector);
  emit_access(*draft_, Code::kLoad, {access}, results, sources, under);
  return {results.begin(), results.end()};
}

void AccessBuilder::store(const Access& access, std::span<const Value> words, Mask under) {
  emit_access(*draft_, Code::kStore, {access}, {}, sources_of(access, words), under);
}

Pair AccessBuilder::atomic(const Access& access, const AtomicOperands& operands, Mask under) {
  const Cells results = add_results(*draft_, 2);
  emit_access(*draft_, Code::kAtomic, {access, operands.op}, results,
              sources_of(access, data_of(operands)), under);
  return {Value(results[0]), Value(results[1])};
}

std::vector<Value> AccessBuilder::call_host(HostFunction function, std::span<const Value> in,
                                            unsigned results, Mask under) {
  LOCKSTEP_ASSERT(in.size() <= kMaxCallOperands && results <= kMaxCallOperands);
  Cells sources;
  append(sources, in);
  const Cells cells = add_results(*draft_, results);
  draft_->tables.host_functions.push_back(std::move(function));
  const uint32_t entry = draft_->tables.host_functions.size() - 1;
  draft_->emit({.code = Code::kCallHost, .detail = entry, .under = under.index}, cells, sources);
  return {cells.begin(), cells.end()};
}

std::array<Value, 4> AccessBuilder::load_formatted(const Access& access, Mask under) {
  LOCKSTEP_ASSERT(access.space == Space::kBuffer);
  const Cells results = add_results(*draft_, 4);
  emit_access(*draft_, Code::kLoadFormatted, {access}, results, sources_of(access, {}), under);
  return four_values(results);
}

void AccessBuilder::store_formatted(const Access& access, const std::array<Value, 4>& channels,
                                    Mask under) {
  LOCKSTEP_ASSERT(access.space == Space::kBuffer);
  emit_access(*draft_, Code::kStoreFormatted, {access}, {}, sources_of(access, channels), under);
}

std::array<Value, 4> AccessBuilder::image(const ImageAccess& access, Mask under) {
  const bool is_atomic = access.op == ImageOp::kAtomic;
  const bool writes = is_atomic || access.op == ImageOp::kStore;

  Cells sources;
  append(sources, access.coordinates);
  append(sources,
         std::array{access.lod, access.bias, access.min_lod, access.reference, access.sample});
  append(sources, access.ddx);
  append(sources, access.ddy);
  append(sources, access.offsets);
  append(sources, is_atomic ? data_of(access.atomic) : access.data);
  append_key(sources, access.image);
  append_key(sources, access.sampler);
  LOCKSTEP_ASSERT(sources.size() <= kImageKey + kMaxKeyWords);

  const Cells results = add_results(*draft_, 4);
  draft_->tables.images.push_back({access, instruction_in_hand(*draft_)});
  const uint32_t entry = draft_->tables.images.size() - 1;
  draft_->emit({.code = writes ? Code::kImageWrite : Code::kImageRead,
                .detail = entry,
                .under = under.index},
               results, sources);
  return four_values(results);
}

}  // namespace lockstep::emu::lanes
