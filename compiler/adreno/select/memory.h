// Descriptors, addresses, loads, stores, atomics and barriers.
#pragma once

#include "compiler/adreno/select/emitter.h"
#include "compiler/ir/image.h"

namespace lockstep::compiler::adreno {

struct Descriptor {
  uint8_t base = 0;
  bool nonuniform = false;
  Operand slot;
};
// A register or constant, plus what the instruction adds.
struct Address {
  Operand base;
  int32_t offset = 0;
};

class Memory : public mir::SelectorPart {
 public:
  Memory(Emitter& e, Target& target) : SelectorPart(e), e_(e), target_(target) {}

  void place_arrays();
  Descriptor descriptor(Value value);
  unsigned known_zeros(Value value, unsigned depth = 0) const;
  Operand shifted_down(Value value, unsigned shift);
  Address address(Value offset, unsigned shift, int32_t max_offset, int32_t more = 0);
  Operand address_register(const Operand& index);
  void access_buffer(Value at);
  void access_by_address(Value at);
  void select_atomic(Value at);
  Operand descriptor_atomic(ir::AtomicOp op, const Descriptor& resource, const Operand& where,
                            Value data, Value compared, Fields fields);
  Operand resource_size(const Descriptor& resource, unsigned dimensions);
  void select_barrier(Value at);
  Operand texture(Opcode opcode, const Descriptor& image, const Descriptor& sampler,
                  const Operand& first, const Operand& second, Fields fields);

 private:
  struct Array {
    Operand registers;    // None if it is in private memory.
    uint32_t offset = 0;  // There.
  };

  void access_array(Value at, const Operand& array);
  Operand stored_data(Value at);

  Emitter& e_;
  Target& target_;
  std::vector<Array> arrays_;
};

}  // namespace lockstep::compiler::adreno
