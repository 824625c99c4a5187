// Constants, buffers, shared and private memory, and barriers.
#pragma once

#include "compiler/gen/select/flags.h"
#include "compiler/gen/select/message.h"
#include "compiler/gen/select/values.h"

namespace lockstep::compiler::gen {

class Memory : public mir::SelectorPart {
 public:
  Memory(Values& v, Flags& flags, Messages& messages)
      : SelectorPart(v), v_(v), flags_(flags), messages_(messages) {}

  // Private arrays lie after the spills, so these wait for allocation. Returns the bytes in use.
  uint32_t place_private_arrays(uint32_t spill_bytes);
  void begin_private_memory();
  void load_constants(Value at);
  void access_memory(Value at);
  void barrier(Value at);

 private:
  SurfaceRef surface_of_access(Value at);
  bool push_load(Value at, uint32_t offset);
  void load_blocks(Value at, const SurfaceRef& surface, const Operand& offset);
  Operand private_address(Value at, const isa::gen::DataMessage& function);

  Values& v_;
  Flags& flags_;
  Messages& messages_;
  std::vector<uint32_t> array_offsets_;  // In a lane's private memory, and then its end.
  Operand private_lane_base_;
  Operand private_header_;
};

}  // namespace lockstep::compiler::gen
