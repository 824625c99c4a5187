// The shader, context and user-config registers, by byte address.
#pragma once

#include <vector>

#include "harness/shim/state_words.h"
#include "isa/gcn/graphics_registers.h"
#include "isa/gcn/model.h"

namespace lockstep::harness::shim::gcn {

class RegisterFile : public StateWords {
 public:
  explicit RegisterFile(isa::Target target)
      : model(isa::gcn::model(target)), moved(isa::gcn::regs::kMoved[model.generation]) {}

  // Programs and surfaces are placed in units of 256 bytes, by a register and a byte of another.
  isa::GpuAddress base(uint32_t low, uint32_t high) const {
    return isa::GpuAddress{((*this)[low] | uint64_t{(*this)[high] & 0xff} << 32) << 8};
  }
  isa::GpuAddress base(uint32_t address) const { return base(address, address + 4); }
  // For a field of DB_Z_INFO or DB_STENCIL_INFO.
  uint32_t depth_info(isa::Field field) const { return (*this)[field + moved.z_info]; }
  std::vector<uint32_t> row(uint32_t first, unsigned count) const;

  // CLEAR_STATE gives the context registers their defaults, on which drivers rely.
  void clear_state();

  const isa::gcn::Model& model;
  const isa::gcn::regs::Moved& moved;
};

}  // namespace lockstep::harness::shim::gcn
