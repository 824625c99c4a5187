#include "isa/gcn/launch.h"

#include <algorithm>

#include "isa/gcn/operand.h"
#include "isa/gcn/registers.h"
#include "support/bits.h"

namespace lockstep::isa::gcn {
namespace {

constexpr unsigned kMaxMultiWaveWorkgroups = 16;
constexpr unsigned kLdsBytesPerAttribute = 48;
// The SGPRS field counts in eights, though the chip allocates in sixteens.
constexpr unsigned kSgprFieldGranule = 8;

}  // namespace

ProgramState ProgramState::from_registers(uint32_t rsrc1, uint32_t rsrc2, uint32_t tmpring_size,
                                          const Model& model) {
  ProgramState program{.model = &model};
  program.vgprs = (regs::kVgprs.of(rsrc1) + 1) * kVgprGranule * kWaveSize / model.wave_size;
  program.sgprs = model.sgprs_per_simd == 0
                      ? model.sgpr_file()
                      : align_up((regs::kSgprs.of(rsrc1) + 1) * kSgprFieldGranule, kSgprGranule);
  program.float_mode = FloatMode::unpack(regs::kFloatMode.of(rsrc1));
  program.dx10_clamp = regs::kDx10Clamp.of(rsrc1) != 0;
  program.ieee_mode = regs::kIeeeMode.of(rsrc1) != 0;
  program.scratch_en = regs::kScratchEn.of(rsrc2) != 0;
  program.user_sgprs = regs::kUserSgpr.of(rsrc2);
  if (program.scratch_en)
    program.scratch_wave_bytes = regs::kScratchWaveSize.of(tmpring_size) * model.scratch_granule;
  return program;
}

ComputeState ComputeState::from_registers(uint32_t rsrc1, uint32_t rsrc2, uint32_t tmpring_size,
                                          std::array<uint16_t, 3> num_thread, const Model& model) {
  ComputeState state{ProgramState::from_registers(rsrc1, rsrc2, tmpring_size, model), num_thread};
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

unsigned waves_per_simd(const Demand& demand, const Model& model) {
  unsigned by_registers =
      std::min(model.max_waves_per_simd,
               model.vgprs_per_simd / align_up(std::max(demand.vgprs, 1u), model.vgpr_granule));
  if (model.sgprs_per_simd != 0)
    by_registers = std::min(
        by_registers, model.sgprs_per_simd / align_up(std::max(demand.sgprs, 1u), kSgprGranule));
  const unsigned workgroup_waves = divide_up(std::max(demand.workgroup_size, 1u), model.wave_size);
  const unsigned lds = align_up(demand.lds_bytes, kLdsGranule) +
                       align_up(demand.fragment_attributes * kLdsBytesPerAttribute, kLdsGranule);
  unsigned workgroups = by_registers * kSimdsPerCu / workgroup_waves;
  if (lds != 0) workgroups = std::min(workgroups, model.core_lds_bytes / lds);
  // Each compute unit has that many barriers, and as much LDS as one workgroup may use.
  if (workgroup_waves > 1)
    workgroups = std::min(workgroups, kMaxMultiWaveWorkgroups * model.core_lds_bytes / kLdsBytes);
  return divide_up(workgroups * workgroup_waves, kSimdsPerCu);
}

unsigned max_vgprs(unsigned waves, const Model& model) {
  return std::min(model.vgprs_per_simd / waves / model.vgpr_granule * model.vgpr_granule,
                  kVgprCount);
}

}  // namespace lockstep::isa::gcn
