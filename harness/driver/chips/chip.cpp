#include "harness/driver/chips/chip.h"

#include <cstring>

#include "support/bits.h"

namespace lockstep::harness::driver {

isa::GpuAddress Uploader::upload(std::span<const uint32_t> words) {
  const size_t taken = align_up(words.size_bytes(), kHeapAlignment);
  LOCKSTEP_ASSERT(taken <= free_.size());
  if (!words.empty()) std::memcpy(free_.data(), words.data(), words.size_bytes());
  const isa::GpuAddress address = address_;
  address_ = address_ + taken;
  free_ = free_.subspan(taken);
  return address;
}

std::unique_ptr<const Chip> make_chip(isa::Target target) {
  switch (isa::family(target)) {
    case isa::Family::kAdreno: return make_adreno_chip(target);
    case isa::Family::kGcn: return make_gcn_chip(target);
    case isa::Family::kGen: break;
  }
  return make_gen_chip(target);
}

}  // namespace lockstep::harness::driver
