// The state that commands leave for the work that follows them.
#pragma once

#include "harness/shim/gpu.h"
#include "harness/shim/packet.h"
#include "harness/shim/state_words.h"
#include "isa/gen/graphics_state.h"
#include "isa/gen/launch.h"

namespace lockstep::harness::shim::gen {

inline constexpr unsigned kRegisterWords = 8;

// The 48-bit address in two dwords, less the flags in its low bits.
isa::GpuAddress address_in(Packet packet, unsigned dword, unsigned flag_bits = 2);

// The last 3DSTATE command of each kind, and the base addresses.
class State : public StateWords {
 public:
  explicit State(Gpu& gpu) : memory(gpu.memory()), model(isa::gen::model(gpu.target())) {}

  void set_bases(Packet state_base_address);
  // Throws for a command that is not emulated.
  void keep(Packet command);

  isa::GpuAddress address(uint32_t word, unsigned flag_bits = 0) const;
  // What one of the *_POINTERS commands points at, from a dword on.
  Packet pointed_at(isa::gen::state::Command command, unsigned first, unsigned dwords) const;
  // With a stage's tables.
  isa::gen::Bindings bindings(const isa::gen::state::Unit& unit) const;
  std::vector<uint32_t> constants(const isa::gen::state::Unit& unit) const;
  uint32_t scratch_bytes(const isa::gen::state::Unit& unit) const;
  isa::GpuAddress kernel(uint32_t pointer) const;

  const emu::Memory& memory;
  const isa::gen::Model& model;
  isa::gen::Bindings bases;
  isa::GpuAddress instruction_base{};

 private:
  void set_constants(const isa::gen::state::Unit& unit, Packet constant_all);
};

}  // namespace lockstep::harness::shim::gen
