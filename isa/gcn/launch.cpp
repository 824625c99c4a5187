#include "isa/gcn/launch.h"

#include <algorithm>

#include "isa/gcn/operand.h"
#include "isa/gcn/registers.h"
#include "support/bits.h"

namespace lockstep::isa::gcn {
namespace {

constexpr unsigned kSgprsPerSimd = 800;
constexpr unsigned kMaxMultiWaveWorkgroups = 16;
constexpr unsigned kLdsBytesPerAttribute = 48;
// The SGPRS field counts in eights, though the chip allocates in sixteens.
constexpr unsigned kSgprFieldGranule = 8;

}  // namespace

ProgramState ProgramState::from_registers(uint32_t rsrc1, uint32_t rsrc2, uint32_t tmpring_size) {
  ProgramState program;
  program.vgprs = (regs::kVgprs.of(rsrc1) + 1) * kVgprGranule;
  program.sgprs = align_up((regs::kSgprs.of(rsrc1) + 1) * kSgprFieldGranule, kSgprGranule);
  program.float_mode = FloatMode::unpack(regs::kFloatMode.of(rsrc1));
  program.dx10_clamp = regs::kDx10Clamp.of(rsrc1) != 0;
  program.ieee_mode = regs::kIeeeMode.of(rsrc1) != 0;
  program.scratch_en = regs::kScratchEn.of(rsrc2) != 0;
  program.user_sgprs = regs::kUserSgpr.of(rsrc2);
  if (program.scratch_en)
    program.scratch_wave_bytes = regs::kScratchWaveSize.of(tmpring_size) * kScratchGranule;
  return program;
}

ComputeState ComputeState::from_registers(uint32_t rsrc1, uint32_t rsrc2, uint32_t tmpring_size,
                                          std::array<uint16_t, 3> num_thread) {
  ComputeState state{ProgramState::from_registers(rsrc1, rsrc2, tmpring_size), num_thread};
  for (unsigned axis = 0; axis < 3; ++axis)
    state.tgid_en[axis] = regs::kTgidEn[axis].of(rsrc2) != 0;
  state.tg_size_en = regs::kTgSizeEn.of(rsrc2) != 0;
  state.tidig_comp_cnt = regs::kTidigCompCnt.of(rsrc2);
  state.lds_bytes = regs::kLdsSize.of(rsrc2) * kLdsGranule;
  return state;
}

unsigned first_vgpr(PsInput input, uint16_t input_ena) {
  unsigned count = 0;
  for_each_bit(input_ena & low_bits(static_cast<unsigned>(input)), [&](unsigned index) {
    const auto earlier = static_cast<PsInput>(index);
    count += earlier == PsInput::kPerspPullModel ? 3 : earlier < PsInput::kLineStipple ? 2 : 1;
  });
  return count;
}

unsigned allocated_sgprs(unsigned addressed, bool uses_vcc, bool uses_flat_scratch) {
  const unsigned extra = uses_flat_scratch ? 6 : uses_vcc ? 2 : 0;
  return align_up(std::max(addressed + extra, 1u), kSgprGranule);
}

unsigned waves_per_simd(const Demand& demand) {
  const unsigned by_registers =
      std::min({kMaxWavesPerSimd, kVgprCount / align_up(std::max(demand.vgprs, 1u), kVgprGranule),
                kSgprsPerSimd / align_up(std::max(demand.sgprs, 1u), kSgprGranule)});
  const unsigned workgroup_waves = divide_up(std::max(demand.workgroup_size, 1u), kWaveSize);
  const unsigned lds = align_up(demand.lds_bytes, kLdsGranule) +
                       align_up(demand.fragment_attributes * kLdsBytesPerAttribute, kLdsGranule);
  unsigned workgroups = by_registers * kSimdsPerCu / workgroup_waves;
  if (lds != 0) workgroups = std::min(workgroups, kLdsBytes / lds);
  if (workgroup_waves > 1) workgroups = std::min(workgroups, kMaxMultiWaveWorkgroups);
  return divide_up(workgroups * workgroup_waves, kSimdsPerCu);
}

unsigned max_vgprs(unsigned waves) { return kVgprCount / waves / kVgprGranule * kVgprGranule; }

}  // namespace lockstep::isa::gcn
