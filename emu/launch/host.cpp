#include <hwy/targets.h>

#include "emu/launch/device.h"
#include "support/error.h"

namespace lockstep::emu {

void limit_host_vectors(std::string_view name) {
  if (name == "avx512") return;
  if (name != "avx2" && name != "portable")
    invalid("there are no host vectors '{}': choose avx512, avx2 or portable", name);
  // Better targets have lower bits.
  hwy::DisableTargets(name == "avx2" ? HWY_AVX2 - 1 : 2 * HWY_SSSE3 - 1);
}

}  // namespace lockstep::emu
