#include "harness/shim/gen/state.h"

#include <algorithm>

#include "harness/shim/fixed_function.h"
#include "isa/gen/commands.h"

namespace lockstep::harness::shim::gen {
namespace {

using namespace isa::gen::state;

// The first and last of each run. What a draw does not read of them sizes the URB, counts, or
// belongs to a feature that has to be enabled elsewhere.
constexpr std::pair<Command, Command> kKnownCommands[] = {
    {kVfStatistics, kVfStatistics},
    {kClearParams, kIndexBuffer},
    {kVf, kSfClipViewportPointers},
    {kCcViewportPointers, kBlendStatePointers},
    {kBindingTableVs, kUrbGs},
    {kVfInstancing, kWmHzOp},
    {kVfComponentPacking, kVfComponentPacking},
    {kDrawingRectangle, kDrawingRectangle},
    {kPolyStippleOffset, kLineStipple},
    {kAaLineParameters, kAaLineParameters},
    {kPushConstantAllocVs, kSoBuffer},
    {kSamplePattern, kSamplePattern},
};
constexpr std::pair<Command, Command> kGen12Commands[] = {
    {kCoarsePixels, kCoarsePixels}, {kVfSgvs2, kVfSgvs2},
    {kUrbAllocVs, kUrbAllocGs},     {kPrimitiveReplication, kConstantAll},
    {kDepthBounds, kDepthBounds},   {kBindingTablePool, kBindingTablePool},
    {k3dMode, kSliceTablePointers},
};

}  // namespace

isa::GpuAddress address_in(Packet packet, unsigned dword, unsigned flag_bits) {
  return isa::GpuAddress{raw(packet.address(dword)) & emu::Memory::kAddressMask &
                         ~low_bits(flag_bits)};
}

void State::set_bases(Packet packet) {
  namespace fields = isa::gen::command::state_base;
  const auto modify = [&](isa::GpuAddress& base, isa::Field is_given) {
    if (packet[is_given] != 0) base = address_in(packet, is_given.word, 12);
  };
  modify(bases.surface_state_base, fields::kSurface);
  modify(bases.dynamic_state_base, fields::kDynamic);
  modify(instruction_base, fields::kInstruction);
  modify(bases.bindless_surface_state_base, fields::kBindless);
}

void State::keep(Packet packet) {
  const auto command = static_cast<Command>(packet.opcode >> 16);
  const auto holds = [&](const auto& run) { return command >= run.first && command <= run.second; };
  if (std::ranges::none_of(kKnownCommands, holds) &&
      (model.encoding != isa::gen::kGen12Encoding || std::ranges::none_of(kGen12Commands, holds)))
    unsupported("the Intel command {:#010x} is not emulated", packet[0]);
  for (unsigned dword = 0; dword < packet.body.size(); ++dword)
    set(at(command, dword), packet[dword]);
  if (command == kConstantAll) {
    constexpr std::array kUnits{vs::kUnit, hs::kUnit, ds::kUnit, gs::kUnit, ps::kUnit};
    for_each_bit(packet[kUpdatedUnits],
                 [&](unsigned unit) { set_constants(kUnits[unit], packet); });
  }
  if (command >= kUrbAllocVs && command <= kUrbAllocGs) {
    const isa::Field size = entry_size(static_cast<Command>(kUrbVs + (command - kUrbAllocVs)));
    set(size.word, packet[kAllocatedEntrySize] << size.first);
  }
  if (command == kBindingTablePool)
    require_value((*this)[kHasBindingTablePool], 0, "Binding Table Pool Enable");
  // This one acts at once.
  if (command == kWmHzOp && has(wm::kHzOperations))
    unsupported("the clears and resolves of 3DSTATE_WM_HZ_OP are not emulated");
}

// It is kept as the stage's own command would have it.
void State::set_constants(const Unit& unit, Packet packet) {
  clear(at(unit.constants, 0), unit.constant_address(kConstantRanges));
  unsigned dword = 2;
  for_each_bit(packet[kRangeMask], [&](unsigned range) {
    const isa::Field length = unit.constant_length(range);
    set(length.word, (*this)[length.word] | kRangeLength.of(packet[dword]) << length.first);
    set(unit.constant_address(range), packet[dword++]);
    set(unit.constant_address(range) + 1, packet[dword++]);
  });
}

isa::GpuAddress State::address(uint32_t word, unsigned flag_bits) const {
  const std::array dwords{(*this)[word], (*this)[word + 1]};
  return address_in({.body = dwords}, 0, flag_bits);
}

Packet State::pointed_at(Command command, unsigned first, unsigned dwords) const {
  const uint64_t offset = ((*this)[at(command, 1)] & ~low_bits(kTableFlagBits)) + 4 * first;
  const std::span<const uint8_t> bytes = memory.at(bases.dynamic_state_base + offset, 4 * dwords);
  return {command, {reinterpret_cast<const uint32_t*>(bytes.data()), dwords}};
}

isa::gen::Bindings State::bindings(const Unit& unit) const {
  isa::gen::Bindings all = bases;
  all.binding_table = (*this)[at(unit.binding_table, 1)] & ~low_bits(kTableFlagBits);
  all.sampler_table = (*this)[at(unit.samplers, 1)] & ~low_bits(kTableFlagBits);
  return all;
}

std::vector<uint32_t> State::constants(const Unit& unit) const {
  std::vector<uint32_t> words;
  for (unsigned range = 0; range < kConstantRanges; ++range) {
    const size_t count = (*this)[unit.constant_length(range)] * kRegisterWords;
    if (count == 0) continue;
    words.resize(words.size() + count);
    memory.read(address(unit.constant_address(range), kTableFlagBits),
                std::span(words).last(count));
  }
  return words;
}

// The emulator keeps each thread's scratch itself, so only its size matters.
uint32_t State::scratch_bytes(const Unit& unit) const {
  const bool has_scratch = raw(address(unit.scratch_base(), kScratchFlagBits)) != 0;
  return has_scratch ? 1024u << (*this)[unit.scratch_size()] : 0;
}

isa::GpuAddress State::kernel(uint32_t pointer) const {
  return instruction_base + raw(address(pointer, kKernelFlagBits));
}

}  // namespace lockstep::harness::shim::gen
