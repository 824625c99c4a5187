// The figures are the estimates of Mesa's aco_statistics.cpp, but for one that is marked.
#include "isa/gcn/costs.h"

namespace lockstep::isa::gcn {
namespace {

using Costs = std::array<Cost, static_cast<unsigned>(Unit::kExport) + 1>;

// By Unit. Those of gfx11 are for 32 lanes. Its doubles take twice Mesa's figure, as in clpeak.
// clang-format off
constexpr std::array<Costs, kGenerationCount> kCosts{{
    {{{4, 4}, {4, 4}, {4, 4}, {4, 4},                                    // Scalar
      {4, 4}, {8, 8}, {16, 16}, {16, 16}, {16, 16}, {32, 32}, {64, 64},  // Vector
      {4, 34}, {4, 24}, {4, 324}, {16, 32}}},                            // Memory, and exports
    {{{1, 2}, {3, 3}, {1, 1}, {1, 1},
      {1, 5}, {2, 6}, {4, 8}, {4, 10}, {32, 38}, {32, 38}, {32, 38},
      {1, 31}, {1, 21}, {1, 321}, {1, 17}}},
}};
// clang-format on

// The second ALU, which dual instructions use in wave32, takes the upper lanes of these in wave64.
// Mesa lists the plain multiply-adds too, but vkpeak under RADV measures them at the single rate.
bool uses_both_alus(const OpcodeInfo& row) {
  if (row.encoding == Encoding::kVop3p) return is_mixed(row) || row.name.starts_with("v_dot2");
  if (row.encoding == Encoding::kVopc || row.encoding == Encoding::kVinterp) return false;
  if (row.dst == Type::kB16 && is_16bit(row.src[0])) return true;
  for (const std::string_view stem : {"v_add_f", "v_sub_f", "v_subrev_f", "v_mul_f", "v_mul_legacy",
                                      "v_min_f", "v_max_f", "v_mov", "v_cndmask", "v_dot2"}) {
    if (row.name.starts_with(stem)) return row.unit == Unit::kValu;
  }
  return false;
}

}  // namespace

Cost cost_of(Opcode opcode, const Model& model) {
  const OpcodeInfo& row = model.info(opcode);
  const Cost cost = kCosts[model.generation][static_cast<unsigned>(row.unit)];
  const bool takes_two_passes = model.has_wave32 && model.wave_size == 64 &&
                                row.unit >= Unit::kValu && row.unit != Unit::kSmem &&
                                !uses_both_alus(row);
  return takes_two_passes ? Cost{2 * cost.issue, cost.latency + cost.issue} : cost;
}

}  // namespace lockstep::isa::gcn
