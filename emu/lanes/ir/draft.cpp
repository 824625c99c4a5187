#include "emu/lanes/ir/draft.h"

#include "support/error.h"

namespace lockstep::emu::lanes {

CellIndex Draft::add_cell(const Cell& cell) {
  cells.push_back(cell);
  if (cell.role == Cell::Role::kResult) cells.back().word = blocks.size();
  return cells.size() - 1;
}

void Draft::emit(Node node, std::span<const CellIndex> results,
                 std::span<const CellIndex> sources) {
  const auto in_scope = [&](CellIndex index) {
    return cells.at(index).role != Cell::Role::kResult || cells[index].word == blocks.size();
  };
  LOCKSTEP_ASSERT(node.under != kAbsent && in_scope(node.under));
  for (const CellIndex source : sources) LOCKSTEP_ASSERT(source == kAbsent || in_scope(source));
  for (const CellIndex result : results) ++cells[result].version;

  node.offset = offset;
  node.float_mode = float_mode;
  node.first = operands.size();
  node.results = results.size();
  node.sources = sources.size();
  operands.insert(operands.end(), results.begin(), results.end());
  operands.insert(operands.end(), sources.begin(), sources.end());
  blocks.back().nodes.push_back(node);
}

CellIndex Draft::compute(Node node, Cell result, std::initializer_list<CellIndex> sources) {
  const auto kind = static_cast<uint32_t>(node.code) | node.op << 8 |
                    static_cast<uint32_t>(float_mode.rounding) << 16 |
                    static_cast<uint32_t>(float_mode.flush_denormals) << 24;
  Key key{kind, node.detail};
  unsigned next = 2;
  for (const CellIndex source : sources) {
    key[next++] = source;
    key[next++] = source == kAbsent ? 0 : cells.at(source).version;
  }
  uint32_t hash = 0;
  for (const uint32_t word : key) hash = (hash ^ word) * 0x9e3779b1u + (hash >> 15);
  Computed& known = computed[(hash >> 16) % computed.size()];

  // A trace shows every register that an instruction reads.
  const bool reusable = watch != Watch::kRegisters && known.result != kAbsent &&
                        cells[known.result].word == blocks.size();
  if (!reusable || known.key != key) {
    for (const CellIndex source : sources) {
      if (source != kAbsent) result.plane = std::max(result.plane, cells[source].plane);
    }
    if (node.code == Code::kMaskOp && node.op <= static_cast<uint8_t>(MaskOp::kAndNot)) {
      for (const CellIndex source :
           std::span(sources).first(node.op == static_cast<uint8_t>(MaskOp::kAnd) ? 2 : 1)) {
        if (!cells[source].within_active) continue;
        result.within_active = true;
        result.plane = cells[source].plane;
      }
    }
    known = {key, add_cell(result)};
    emit(node, {&known.result, 1}, sources);
  }
  return known.result;
}

void Draft::open_block() { blocks.emplace_back(); }

Node Draft::fault(FaultEntry entry, CellIndex under) {
  tables.faults.push_back(std::move(entry));
  const uint32_t index = tables.faults.size() - 1;
  return {.code = Code::kFault, .detail = index, .under = under};
}

bool Draft::is_copy(const Node& node) {
  if (node.code == Code::kAlu) return node.op == static_cast<uint8_t>(Op::kMove);
  return node.code == Code::kMaskOp && node.op == static_cast<uint8_t>(MaskOp::kAnd) &&
         sources(node)[1] == kAllMask;
}

CellIndex Draft::lanes_read(const Node& node, size_t source) {
  switch (node.code) {
    case Code::kMaskOp: {
      // An intersection looks at one mask only where the other is set.
      const CellIndex other = sources(node)[1 - source];
      const bool intersects = node.op == static_cast<uint8_t>(MaskOp::kAnd) ||
                              (node.op == static_cast<uint8_t>(MaskOp::kAndNot) && source == 1);
      const auto rank = [&](CellIndex mask) {
        return cells[mask].within_active ? 2 : cells[mask].is_register() ? 1 : 0;
      };
      const bool guarded =
          intersects && node.under == kAllMask && rank(other) > rank(sources(node)[source]);
      return guarded ? other : node.under;
    }
    case Code::kAlu:
    case Code::kSelect:
    case Code::kCompare:
    case Code::kCall:
    case Code::kCallHost:
    case Code::kUniformAt:
    case Code::kLoad:
    case Code::kLoadFormatted:
    case Code::kStore:
    case Code::kStoreFormatted:
    case Code::kAtomic:
    case Code::kImageWrite: return node.under;
    case Code::kImageRead: {
      const ImageAccess& access = tables.images[node.detail];
      const bool from_quad = (access.op == ImageOp::kSample && !access.lod && !access.ddx[0]) ||
                             access.op == ImageOp::kQueryLod;
      return from_quad ? kAllMask : node.under;
    }
    default: return kAllMask;
  }
}

}  // namespace lockstep::emu::lanes
