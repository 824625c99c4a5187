// Wait states: the delays between certain pairs of instructions that the chip does not keep by
// itself. Only the pairs that this back end can make are here.
#include <algorithm>

#include "compiler/gcn/assembly.h"

namespace lockstep::compiler::gcn {
namespace {

using hw::Encoding;

constexpr int kLongestDelay = 5;

bool is_valu(const Emitted& emitted) { return hw::is_valu(hw::info(emitted.instruction).encoding); }

bool valu_writes_any(const Emitted& earlier, std::span<const Registers> sources, bool scalar) {
  if (!is_valu(earlier)) return false;
  const Footprint footprint(earlier);
  return std::ranges::any_of(sources, [&](const Registers& source) {
    return hw::is_sgpr(hw::Operand{source.first}) == scalar && footprint.writes(source);
  });
}

bool is_wide_store(const Emitted& emitted) {
  const hw::OpcodeInfo& row = hw::info(emitted.instruction);
  return hw::is_vmem(row.encoding) && row.encoding != Encoding::kMimg &&
         row.has(hw::kStore | hw::kAtomic) && hw::dwords(row.src[hw::kData]) > 2;
}

struct Rule {
  int states;
  bool (*applies)(const Emitted& later);
  bool (*triggers)(const Emitted& earlier, const Emitted& later);
};

constexpr Rule kRules[] = {
    // The vector unit writes an SGPR, and vector memory reads it.
    {5, [](const Emitted& later) { return hw::is_vmem(hw::info(later.instruction).encoding); },
     [](const Emitted& earlier, const Emitted& later) {
       return valu_writes_any(earlier, Footprint(later).read, true);
     }},
    // The vector unit writes an SGPR, which then chooses a lane.
    {4,
     [](const Emitted& later) {
       return later.is(Opcode::v_readlane_b32) || later.is(Opcode::v_writelane_b32);
     },
     [](const Emitted& earlier, const Emitted& later) {
       return valu_writes_any(earlier, std::array{Footprint(later).read[1]}, true);
     }},
    // The vector unit writes a VGPR, and DPP reads it.
    {2, [](const Emitted& later) { return later.instruction.form == hw::Form::kDpp; },
     [](const Emitted& earlier, const Emitted& later) {
       return valu_writes_any(earlier, Footprint(later).read, false);
     }},
    // The scalar unit writes M0, and interpolation or a message reads it.
    {1,
     [](const Emitted& later) {
       return hw::info(later.instruction).encoding == Encoding::kVintrp ||
              later.is(hw::Opcode::s_sendmsg);
     },
     [](const Emitted& earlier, const Emitted&) {
       return earlier.instruction.dst == hw::Operand::kM0;
     }},
    // A store of more than 64 bits, and the vector unit overwrites its data.
    {1, is_valu,
     [](const Emitted& earlier, const Emitted& later) {
       return is_wide_store(earlier) && Footprint(later).writes(Footprint(earlier).read[hw::kData]);
     }},
};

class NopInsertion {
 public:
  explicit NopInsertion(Assembly& assembly)
      : blocks_(assembly.blocks), predecessors_(assembly.size()) {
    for (uint32_t index = 0; index < assembly.size(); ++index) {
      const Block& block = blocks_[index];
      if (block.branches()) predecessors_[block.target].push_back(index);
      if (block.falls_through() && index + 1 < assembly.size())
        predecessors_[index + 1].push_back(index);
    }
  }

  void run(bool always) {
    for (uint32_t index = 0; index < blocks_.size(); ++index) {
      std::vector<Emitted>& instructions = blocks_[index].instructions;
      std::vector<Emitted> out;
      out.reserve(instructions.size());
      for (const Emitted& next : instructions) {
        int nops = always ? kLongestDelay : 0;
        for (const Rule& rule : kRules) {
          if (rule.applies(next))
            nops = std::max(nops, missing(rule, next, index, out, rule.states));
        }
        if (nops != 0) out.push_back({.instruction = {.imm = nops - 1}, .line = next.line});
        out.push_back(next);
      }
      instructions = std::move(out);
    }
  }

 private:
  // Of the `states` that must pass before `later`, how many are lacking on the worst path that ends
  // with `before`, the start of block `index`.
  int missing(const Rule& rule, const Emitted& later, uint32_t index,
              std::span<const Emitted> before, int states) const {
    for (auto earlier = before.rbegin(); earlier != before.rend() && states > 0; ++earlier) {
      if (rule.triggers(*earlier, later)) return states;
      states -= earlier->is(Opcode::s_nop) ? earlier->instruction.imm + 1 : 1;
    }
    int worst = 0;
    for (const uint32_t from : predecessors_[index]) {
      if (states > worst)
        worst = std::max(worst, missing(rule, later, from, blocks_[from].instructions, states));
    }
    return worst;
  }

  std::vector<Block>& blocks_;
  std::vector<std::vector<uint32_t>> predecessors_;
};

}  // namespace

void insert_nops(Assembly& assembly, bool always) { NopInsertion(assembly).run(always); }

}  // namespace lockstep::compiler::gcn
