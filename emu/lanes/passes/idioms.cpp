#include <algorithm>
#include <utility>

#include "emu/lanes/passes/passes.h"

namespace lockstep::emu::lanes {
namespace {

using Sources = std::array<CellIndex, 3>;

class Fuser {
 public:
  explicit Fuser(Draft& draft)
      : draft_(draft), made_(draft.cells.size()), written_at_(draft.cells.size()) {}

  void run(DraftBlock& block) {
    for (Node node : std::exchange(block.nodes, {})) {
      ++now_;
      if (node.code == Code::kWriteIndexed || node.code == Code::kWriteUniform)
        all_written_at_ = now_;
      if (node.code == Code::kAlu) {
        Made made{static_cast<Op>(node.op), {}, now_};
        std::ranges::copy(draft_.sources(node), made.in.begin());
        made_[draft_.results(node)[0]] = made;
        made.op == Op::kMadHigh16 ? fuse_product(block, node, made.in) : fuse_rotation(node, made);
      }
      for (const CellIndex result : draft_.results(node)) written_at_[result] = now_;
      block.nodes.push_back(node);
    }
  }

 private:
  struct Made {
    Op op = Op::kCount;
    Sources in{};
    uint32_t at = 0;
  };

  // The sources of a result of `op`, if they still hold what they did.
  const Sources* made_by(Op op, CellIndex cell) const {
    const Made& made = made_[cell];
    if (made.op != op || made.at < all_written_at_ || draft_.cells[cell].is_register())
      return nullptr;
    const auto changed = [&](CellIndex in) { return in != kAbsent && written_at_[in] > made.at; };
    return std::ranges::any_of(made.in, changed) ? nullptr : &made.in;
  }

  uint32_t shift_count(CellIndex cell) const {
    return draft_.cells[cell].role == Cell::Role::kLiteral ? draft_.cells[cell].word % 32 : 0;
  }

  void replace(Node& node, Op op, const Sources& in) {
    node.op = static_cast<uint8_t>(op);
    std::ranges::copy(in, draft_.sources(node).begin());
  }

  // a << n | a >> (32 - n)
  void fuse_rotation(Node& node, const Made& made) {
    const Sources* left = &made.in;
    CellIndex other = made.in[2];
    if (made.op == Op::kOr) {
      const bool left_is_first = made_by(Op::kShl, made.in[0]) != nullptr;
      left = made_by(Op::kShl, made.in[left_is_first ? 0 : 1]);
      other = made.in[left_is_first ? 1 : 0];
    } else if (made.op != Op::kShlOr) {
      return;
    }
    const Sources* right = made_by(Op::kShrU, other);
    if (left == nullptr || right == nullptr || (*left)[0] != (*right)[0]) return;
    if (shift_count((*left)[1]) + shift_count((*right)[1]) == 32)
      replace(node, Op::kFunnelShr, {(*left)[0], (*left)[0], (*right)[1]});
  }

  // Three products of halves make a * b. A constant b may come in two forms, one for its low half
  // and one for its high, such as a uniform and a literal.
  void fuse_product(DraftBlock& block, Node& node, Sources last) {
    const Sources* middle = made_by(Op::kMadHigh16, last[2]);
    const Sources* first = middle != nullptr ? made_by(Op::kMul16U, (*middle)[2]) : nullptr;
    if (first == nullptr) return;
    for (const auto& [by_high, by_low] : {std::pair(*middle, last), std::pair(last, *middle)}) {
      const CellIndex a = by_high[0];
      const CellIndex low = by_low[0];
      if (by_low[1] != a || std::minmax((*first)[0], (*first)[1]) != std::minmax(a, low)) continue;
      const CellIndex high = by_high[1];
      return replace(node, Op::kMul,
                     {a, low == high ? low : join(block, node, high, low), kAbsent});
    }
  }

  CellIndex join(DraftBlock& block, Node before, CellIndex high, CellIndex low) {
    const bool is_vector = draft_.cells[high].width == Cell::Width::kVector ||
                           draft_.cells[low].width == Cell::Width::kVector;
    const CellIndex joined =
        draft_.add_cell({is_vector ? Cell::Width::kVector : Cell::Width::kScalar});
    before.op = static_cast<uint8_t>(Op::kInsertLow16);
    before.first = draft_.operands.size();
    if (!is_vector) before.under = kAllMask;
    draft_.operands.insert(draft_.operands.end(), {joined, high, low, kAbsent});
    block.nodes.push_back(before);
    return joined;
  }

  Draft& draft_;
  std::vector<Made> made_;  // By cell, as is the next.
  std::vector<uint32_t> written_at_;
  uint32_t all_written_at_ = 0;
  uint32_t now_ = 0;
};

}  // namespace

void fuse_idioms(Draft& draft) {
  Fuser fuser(draft);
  for (DraftBlock& block : draft.blocks) fuser.run(block);
}

}  // namespace lockstep::emu::lanes
