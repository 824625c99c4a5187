#include "isa/adreno/registers.h"

#include "support/error.h"

namespace lockstep::isa::adreno {

ComputeState Registers::compute_state() const {
  const Registers& r = *this;
  if (r[regs::kMergedRegisters] == 0 || r[regs::kConstantDemotion] == 0)
    unsupported("only merged registers and constant demotion are emulated");
  if (r[regs::kEarlyPreamble] != 0) unsupported("an early preamble is not emulated");
  if (r[regs::kWorkgroupSizeId] != kNoRegister || r[regs::kWorkgroupOffsetId] != kNoRegister ||
      (r[regs::kGlobalOffsetX] | r[regs::kGlobalOffsetX + 2] | r[regs::kGlobalOffsetX + 4] |
       r[regs::kSpCsFirstOffset]) != 0) {
    unsupported("OpenCL's launch state is not emulated");
  }
  const auto byte = [&](Field field) { return static_cast<uint8_t>(r[field]); };
  return {.control = {.registers = byte(regs::kFullFootprint),
                      .branch_stack = byte(regs::kBranchStack),
                      .wave128 = r[regs::kWave128] != 0,
                      .constant_length = static_cast<uint16_t>(4 * r[regs::kConstantLength]),
                      .private_bytes = r[regs::kPrivateSize] * kPrivateGranule},
          .local_size = {r[regs::kLocalSize[0]] + 1, r[regs::kLocalSize[1]] + 1,
                         r[regs::kLocalSize[2]] + 1},
          .shared_size = byte(regs::kSharedSize),
          .workgroup_id = byte(regs::kWorkgroupId),
          .local_id = byte(regs::kLocalId),
          .local_index = byte(regs::kLocalIndex)};
}

}  // namespace lockstep::isa::adreno
