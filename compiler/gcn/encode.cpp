// From the final stream to bytes, with relays for branches that cannot reach.
#include <algorithm>

#include "compiler/common/line_table.h"
#include "compiler/gcn/stream.h"
#include "isa/gcn/codec.h"

namespace lockstep::compiler::gcn {
namespace {

// In dwords, with a margin for the relays that are added.
constexpr uint32_t kBranchReach = 30000;

std::vector<uint32_t> offsets_of(const Stream& stream) {
  std::vector<uint32_t> offsets{0};
  offsets.reserve(stream.items.size() + 1);
  for (const Item& item : stream.items) {
    offsets.push_back(offsets.back() + (item.label ? 0 : hw::encoded_size(item.instruction) / 4));
  }
  return offsets;
}

// Sends each branch that cannot reach its target to a relay as far as it can reach, which
// branches on. Returns whether there were any.
bool add_relays(Stream& stream, const std::vector<uint32_t>& offsets) {
  if (offsets.back() <= kBranchReach) return false;
  const std::vector<uint32_t> places = stream.label_places();
  std::vector<std::pair<size_t, std::array<Label, 2>>> relays;  // Where; its label and its target.
  for (size_t at = 0; at < stream.items.size(); ++at) {
    Label& target = stream.items[at].target;
    if (!target) continue;
    const int64_t distance = int64_t{offsets[places[target.index]]} - offsets[at];
    if (std::abs(distance) < INT16_MAX) continue;
    const uint32_t stop = distance > 0 ? offsets[at] + kBranchReach : offsets[at] - kBranchReach;
    const Label relay = stream.new_label();
    relays.emplace_back(std::ranges::lower_bound(offsets, stop) - offsets.begin(),
                        std::array{relay, target});
    target = relay;
  }
  if (relays.empty()) return false;
  std::ranges::sort(relays);
  std::vector<Item> items;
  auto next = relays.begin();
  for (size_t at = 0; at < stream.items.size(); ++at) {
    for (; next != relays.end() && next->first == at; ++next) {
      const Label past = stream.new_label();
      items.push_back({.instruction = {Opcode::s_branch}, .target = past});
      items.push_back({.label = next->second[0]});
      items.push_back({.instruction = {Opcode::s_branch}, .target = next->second[1]});
      items.push_back({.label = past});
    }
    items.push_back(stream.items[at]);
  }
  stream.items = std::move(items);
  return true;
}

}  // namespace

void encode(Stream& stream, CompiledStage& compiled) {
  std::vector<uint32_t> offsets = offsets_of(stream);
  while (add_relays(stream, offsets)) offsets = offsets_of(stream);
  const std::vector<uint32_t> places = stream.label_places();
  compiled.code.reserve(offsets.back() * 4);
  Statistics& statistics = compiled.statistics;
  for (size_t at = 0; at < stream.items.size(); ++at) {
    Item& item = stream.items[at];
    if (item.label) continue;
    if (item.target) {
      item.instruction.imm =
          static_cast<int32_t>(offsets[places[item.target.index]] - offsets[at + 1]);
    }
    note_line(compiled, offsets[at] * 4, item.line);
    hw::encode(item.instruction, compiled.code);
    ++statistics.instructions;
    if (item.is(Opcode::s_nop)) statistics.nops += item.instruction.imm + 1;
    if (item.is(Opcode::s_waitcnt)) ++statistics.syncs;
  }
}

}  // namespace lockstep::compiler::gcn
