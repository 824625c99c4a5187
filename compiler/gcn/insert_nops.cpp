// Wait states: the delays between certain pairs of instructions that the chip does not keep by
// itself. Only the pairs that this back end can make are here.
#include <algorithm>

#include "compiler/gcn/stream.h"

namespace lockstep::compiler::gcn {
namespace {

using hw::Encoding;

constexpr unsigned kLongestDelay = 5;

bool is_valu(const Item& item) { return hw::is_valu(hw::info(item.instruction).encoding); }

bool valu_writes_any(const Item& earlier, std::span<const Registers> sources, bool scalar) {
  if (!is_valu(earlier)) return false;
  const Footprint footprint(earlier);
  return std::ranges::any_of(sources, [&](const Registers& source) {
    return hw::is_sgpr(hw::Operand{source.first}) == scalar && footprint.writes(source);
  });
}

bool is_wide_store(const Item& item) {
  const hw::OpcodeInfo& row = hw::info(item.instruction);
  return hw::is_vmem(row.encoding) && row.encoding != Encoding::kMimg &&
         row.has(hw::kStore | hw::kAtomic) && hw::dwords(row.src[hw::kData]) > 2;
}

struct Rule {
  unsigned states;
  bool (*applies)(const Item& later);
  bool (*triggers)(const Item& earlier, const Item& later);
};

constexpr Rule kRules[] = {
    // The vector unit writes an SGPR, and vector memory reads it.
    {5, [](const Item& later) { return hw::is_vmem(hw::info(later.instruction).encoding); },
     [](const Item& earlier, const Item& later) {
       return valu_writes_any(earlier, Footprint(later).read, true);
     }},
    // The vector unit writes an SGPR, which then chooses a lane.
    {4,
     [](const Item& later) {
       return later.is(Opcode::v_readlane_b32) || later.is(Opcode::v_writelane_b32);
     },
     [](const Item& earlier, const Item& later) {
       return valu_writes_any(earlier, std::array{Footprint(later).read[1]}, true);
     }},
    // The vector unit writes a VGPR, and DPP reads it.
    {2, [](const Item& later) { return later.instruction.form == hw::Form::kDpp; },
     [](const Item& earlier, const Item& later) {
       return valu_writes_any(earlier, Footprint(later).read, false);
     }},
    // The scalar unit writes M0, and interpolation reads it.
    {1, [](const Item& later) { return hw::info(later.instruction).encoding == Encoding::kVintrp; },
     [](const Item& earlier, const Item&) { return earlier.instruction.dst == hw::Operand::kM0; }},
    // A store of more than 64 bits, and the vector unit overwrites its data.
    {1, is_valu,
     [](const Item& earlier, const Item& later) {
       return is_wide_store(earlier) && Footprint(later).writes(Footprint(earlier).read[hw::kData]);
     }},
};

class NopInsertion {
 public:
  explicit NopInsertion(Stream& stream)
      : items_(stream.items), branches_(stream.label_count), nops_(stream.items.size()) {
    for (size_t at = 0; at < items_.size(); ++at) {
      if (items_[at].target) branches_[items_[at].target.index].push_back(at);
    }
  }

  void run(bool always) {
    bool any = false;
    for (size_t at = 0; at < items_.size(); ++at) {
      if (items_[at].label) continue;
      unsigned nops = always ? kLongestDelay : 0;
      for (const Rule& rule : kRules) {
        if (rule.applies(items_[at]))
          nops = std::max(nops, missing(rule, items_[at], at, rule.states));
      }
      nops_[at] = nops;
      any |= nops != 0;
    }
    if (!any) return;
    std::vector<Item> items;
    for (size_t at = 0; at < items_.size(); ++at) {
      if (nops_[at] != 0) {
        items.push_back({.instruction = {.imm = nops_[at] - 1}, .line = items_[at].line});
      }
      items.push_back(items_[at]);
    }
    items_ = std::move(items);
  }

 private:
  // Of `states` that must pass before `end`, how many are lacking on the worst path to it.
  unsigned missing(const Rule& rule, const Item& later, size_t end, unsigned states) const {
    unsigned worst = 0;
    for (size_t at = end; at-- > 0 && states > worst;) {
      const Item& earlier = items_[at];
      if (earlier.label) {
        for (const size_t branch : branches_[earlier.label.index]) {
          worst = std::max(worst, missing(rule, later, branch, states - 1));
        }
        if (at > 0 && !items_[at - 1].falls_through()) break;
      } else if (rule.triggers(earlier, later)) {
        return states;
      } else {
        states -= std::min<unsigned>(states, 1 + nops_[at]);
      }
    }
    return worst;
  }

  std::vector<Item>& items_;
  std::vector<std::vector<size_t>> branches_;  // To each label.
  std::vector<uint8_t> nops_;                  // Wait states before each item.
};

}  // namespace

void insert_nops(Stream& stream, bool always) { NopInsertion(stream).run(always); }

}  // namespace lockstep::compiler::gcn
