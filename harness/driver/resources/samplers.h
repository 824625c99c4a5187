// Samplers, and the table in GPU memory that holds their border colours.
#pragma once

#include "harness/driver/api/api.h"
#include "harness/driver/chips/chip.h"
#include "harness/driver/resources/address_space.h"

namespace lockstep::harness::driver {

class BorderTable {
 public:
  // It must be the first to take room in the heap.
  BorderTable(AddressSpace& addresses, const Chip& chip);

  // The index of an entry, which is free again when the last copy goes.
  std::shared_ptr<const uint32_t> add(const isa::BorderColor& color);

 private:
  void write(uint32_t index, const isa::BorderColor& color);

  uint32_t stride_;
  OwnedBlock block_;
  std::mutex mutex_;
  RangeAllocator entries_{isa::kStandardBorders, kBorderColors - isa::kStandardBorders};
};

struct Sampler : Object {
  isa::Sampler sampler;
  std::shared_ptr<const uint32_t> border_entry;
};

}  // namespace lockstep::harness::driver
