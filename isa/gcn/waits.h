// The operands of the instructions that wait.
#pragma once

#include <algorithm>

#include "isa/common/field.h"
#include "isa/gcn/model.h"

namespace lockstep::isa::gcn {

// Of s_waitcnt: how many operations of each kind may remain outstanding. The most means no wait.
struct Wait {
  static constexpr unsigned kMaxVm = 63, kMaxExp = 7, kMaxLgkm = 63, kMaxVs = 63;

  static constexpr Wait unpack(int32_t imm, const Model& model = kVega) {
    const auto bits = static_cast<unsigned>(imm);
    if (model.generation == kGfx11)
      return {bits >> 10 & kMaxVm, bits & kMaxExp, bits >> 4 & kMaxLgkm};
    const unsigned lgkm = bits >> 8 & model.max_lgkmcnt;
    return {(bits & 0xf) | (bits >> 10 & 0x30), bits >> 4 & kMaxExp,
            lgkm == model.max_lgkmcnt ? kMaxLgkm : lgkm};
  }

  constexpr int32_t pack(const Model& model = kVega) const {
    if (model.generation == kGfx11) return static_cast<int32_t>(vm << 10 | lgkm << 4 | exp);
    // Later chips widen the last counter, and Mesa sets those bits too when it does not wait.
    const unsigned wide_lgkm = lgkm >= model.max_lgkmcnt ? kMaxLgkm : lgkm;
    return static_cast<int32_t>((vm & 0xf) | exp << 4 | wide_lgkm << 8 | (vm & 0x30) << 10);
  }

  bool operator==(const Wait&) const = default;

  unsigned vm = kMaxVm;
  unsigned exp = kMaxExp;
  unsigned lgkm = kMaxLgkm;
  unsigned vs = kMaxVs;  // Stores, where they have a counter. Only s_waitcnt_vscnt has it.
};

// Of s_waitcnt_depctr: the counters of what is inside the ALUs. A field of all ones is no wait.
namespace depctr {
inline constexpr Field kSaluSgprs{0, 0};          // sa_sdst
inline constexpr Field kValuVcc{0, 1};            // va_vcc
inline constexpr Field kMemorySources{0, 2, 3};   // vm_vsrc
inline constexpr Field kHold{0, 7};               // hold_cnt
inline constexpr Field kValuScalarSources{0, 8};  // va_ssrc
inline constexpr Field kValuSgprs{0, 9, 3};       // va_sdst
inline constexpr Field kValuVgprs{0, 12, 4};      // va_vdst
inline constexpr int32_t kNone = 0xffff;

// Several are joined by &.
constexpr int32_t drain(Field counter) {
  return static_cast<int32_t>(insert_bits(kNone, counter.first, counter.count, 0));
}
}  // namespace depctr

// Of s_delay_alu, which tells the scheduler what the next instruction, and one of the five after
// it, would stall for. It never changes a result.
namespace delay {
inline constexpr Field kFirst{0, 0, 4}, kSkip{0, 4, 3}, kSecond{0, 7, 4};
// Add how many such instructions back the result is from, or for the scalar ALU how many cycles.
inline constexpr unsigned kValu = 0, kTranscendental = 4, kSalu = 8;
inline constexpr unsigned kMaxValu = 4, kMaxTranscendental = 3, kMaxSkip = 5;
}  // namespace delay

// The operand of s_sendmsg that frees a wave's VGPRs while its last stores are in flight.
inline constexpr int32_t kDeallocVgprs = 3;

}  // namespace lockstep::isa::gcn
