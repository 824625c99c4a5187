// Peepholes on the final order. Each walk copies the stream, and looks at the tail of the copy.
#include <algorithm>

#include "compiler/gcn/stream.h"

namespace lockstep::compiler::gcn {
namespace {

using enum Opcode;

// Running this many instructions without lanes takes about as long as the branch around them.
constexpr size_t kMaxUnskipped = 8;
constexpr size_t kMaxLookBack = 16;
constexpr hw::Operand kExecRegister = hw::Operand::kExec;

std::optional<Opcode> inverse_branch(Opcode opcode) {
  if (opcode < s_cbranch_scc0 || opcode > s_cbranch_execnz) return std::nullopt;
  return opcode + ((hw::info(opcode).code ^ 1) - hw::info(opcode).code);
}

bool is_harmless_without_lanes(const Item& item) {
  const hw::OpcodeInfo& row = hw::info(item.instruction);
  return row.unit == hw::Unit::kSalu || row.unit == hw::Unit::kValu;
}

class Walk {
 public:
  explicit Walk(Stream& stream)
      : items_(stream.items), places_(stream.label_places()), references_(stream.label_count) {
    for (Item& item : items_) {
      if (item.target) ++references_[(item.target = final_target(item)).index];
    }
  }

  // Returns whether the stream became shorter.
  bool run() {
    std::vector<Item> kept;
    kept.reserve(items_.size());
    for (size_t at = 0; at < items_.size(); ++at) {
      const Item& item = items_[at];
      const bool reachable = kept.empty() || kept.back().falls_through();
      if (item.label ? references_[item.label.index] == 0 : !reachable || is_needless_branch(at)) {
        if (item.target) --references_[item.target.index];
      } else if (item.label || kept.empty() ||
                 !(merge(kept.back(), at) || repeats_compare(kept, item))) {
        kept.push_back(item);
      }
    }
    const bool shorter = kept.size() < items_.size();
    items_ = std::move(kept);
    return shorter;
  }

 private:
  const Item& first_instruction_at(size_t at) const {
    while (items_[at].label) ++at;
    return items_[at];
  }

  // Goes on through a branch that is sure to be taken next.
  Label final_target(const Item& branch) const {
    const Item& next = first_instruction_at(places_[branch.target.index]);
    const bool is_taken =
        next.is(s_branch) || (next.is(s_cbranch_execz) && branch.is(s_cbranch_execz));
    return is_taken && places_[next.target.index] > places_[branch.target.index] ? next.target
                                                                                 : branch.target;
  }

  // The instructions between `at` and a label after it, if they are few and all pass.
  bool leads_to(size_t at, Label label, size_t limit) const {
    const size_t end = places_[label.index];
    if (end < at) return false;
    for (size_t count = 0; ++at < end;) {
      if (!items_[at].label && (++count > limit || !is_harmless_without_lanes(items_[at])))
        return false;
    }
    return true;
  }

  bool is_needless_branch(size_t at) const {
    const Item& item = items_[at];
    return item.target && leads_to(at, item.target, item.is(s_cbranch_execz) ? kMaxUnskipped : 0);
  }

  // Makes `last` do the work of the next item too.
  bool merge(Item& last, size_t at) {
    if (last.label) return false;
    const Item& item = items_[at];
    hw::Instruction& first = last.instruction;
    if (const auto inverse = inverse_branch(first.opcode);
        inverse && item.is(s_branch) && leads_to(at, last.target, 0)) {
      --references_[last.target.index];
      first.opcode = *inverse;
      last.target = item.target;
      return true;
    }
    if (last.is(s_cmp_lg_u64) && first.src[0] == hw::Operand::kVcc &&
        first.src[1] == hw::Operand::kZero &&
        (item.is(s_cbranch_scc0) || item.is(s_cbranch_scc1))) {
      last = item;
      first.opcode = item.is(s_cbranch_scc0) ? s_cbranch_vccz : s_cbranch_vccnz;
      return true;
    }
    return merge_masks(last, item);
  }

  // What an empty else, or the end of a branch, leaves behind.
  static bool merge_masks(Item& last, const Item& item) {
    const hw::Instruction first = last.instruction;
    const hw::Instruction& second = item.instruction;
    const bool sets_exec = second.dst == kExecRegister;
    if (first.dst == kExecRegister && (item.is(s_endpgm) || (sets_exec && item.is(s_mov_b64)))) {
      last = item;
      return true;
    }
    if (sets_exec && item.is(s_or_b64) && last.is(s_andn2_saveexec_b64) &&
        first.dst == second.src[1]) {
      last = item;
      last.instruction.src[1] = first.src[0];
      return true;
    }
    return false;
  }

  // Whether SCC still holds the result of the same compare.
  static bool repeats_compare(const std::vector<Item>& kept, const Item& item) {
    const hw::OpcodeInfo& row = hw::info(item.instruction);
    if (!row.has(hw::kWritesScc) || row.dst != hw::Type::kNone) return false;
    const Footprint compare(item);
    for (size_t back = 1; back <= std::min(kept.size(), kMaxLookBack); ++back) {
      const Item& earlier = kept[kept.size() - back];
      if (earlier.label) return false;
      if (earlier.instruction == item.instruction) return true;
      const Footprint between(earlier);
      if (hw::info(earlier.instruction).has(hw::kWritesScc) || between.writes(compare.read[0]) ||
          between.writes(compare.read[1])) {
        return false;
      }
    }
    return false;
  }

  std::vector<Item>& items_;
  const std::vector<uint32_t> places_;
  std::vector<uint32_t> references_;
};

}  // namespace

void tidy(Stream& stream) {
  constexpr int kMaxWalks = 4;
  const bool branches = std::ranges::any_of(stream.items, [](const Item& i) { return !!i.target; });
  for (int walk = 0; walk < (branches ? kMaxWalks : 1); ++walk) {
    if (!Walk(stream).run()) break;
  }
}

}  // namespace lockstep::compiler::gcn
