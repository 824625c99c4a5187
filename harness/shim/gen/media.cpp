// Field positions are from Mesa's gen90.xml.
#include "harness/shim/gen/media.h"

#include "emu/gen/load.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::harness::shim::gen {
namespace {

constexpr unsigned kDescriptorWords = 8;
constexpr unsigned kRegisterWords = 8;

isa::gen::ComputeState compute_state(Packet descriptor, Packet walker, uint32_t scratch_bytes) {
  const bool alternate_floats = descriptor.field(2, 16, 1) != 0;
  if (alternate_floats || descriptor.field(2, 18, 1) != 0 || descriptor.field(6, 22, 2) != 0 ||
      descriptor.field(5, 0, 16) != 0) {
    unsupported(
        "an interface descriptor with its own float mode, rounding, flow or read offset is not "
        "emulated");
  }
  if (walker.field(2, 0, 17) != 0 || walker.field(4, 8, 14) != 0) {
    unsupported(
        "a walker with indirect data, or with threads in more than one dimension, is not emulated");
  }
  const unsigned shared_size = descriptor.field(6, 16, 5);
  const isa::gen::ComputeState state{.simd = static_cast<uint8_t>(8 << walker.field(4, 30, 2)),
                                     .threads = walker.field(4, 0, 6) + 1,
                                     .right_execution_mask = walker[13],
                                     .cross_thread_registers = descriptor.field(7, 0, 8),
                                     .per_thread_registers = descriptor.field(5, 16, 16),
                                     .shared_bytes = shared_size == 0 ? 0 : 512u << shared_size,
                                     .scratch_bytes = scratch_bytes,
                                     .barrier = descriptor.field(6, 21, 1) != 0};
  if (descriptor.field(6, 0, 10) != state.threads) {
    invalid("the walker and the interface descriptor disagree on a workgroup's threads");
  }
  return state;
}

// The packet's "dimensions" are where the ids end.
emu::Grid grid_of(Packet walker, std::optional<std::array<uint32_t, 3>> indirect_size) {
  emu::Grid grid{.count = indirect_size.value_or(std::array{walker[7], walker[10], walker[12]}),
                 .base = {walker[5], walker[8], walker[11]}};
  for (unsigned axis = 0; axis < 3; ++axis) {
    grid.count[axis] -= std::min(grid.base[axis], grid.count[axis]);
  }
  return grid;
}

}  // namespace

isa::GpuAddress address_in(Packet packet, unsigned dword, unsigned flag_bits) {
  return isa::GpuAddress{raw(packet.address(dword)) & emu::Memory::kAddressMask &
                         ~low_bits(flag_bits)};
}

void MediaPipeline::set_bases(Packet packet) {
  const auto modify = [&](isa::GpuAddress& base, unsigned dword) {
    if (packet.field(dword, 0, 1) != 0) base = address_in(packet, dword, 12);
  };
  modify(bindings_.surface_state_base, 4);
  modify(bindings_.dynamic_state_base, 6);
  modify(instruction_base_, 10);
  modify(bindings_.bindless_surface_state_base, 16);
}

// The emulator keeps each thread's scratch itself, so only its size matters.
void MediaPipeline::set_front_end(Packet packet) {
  scratch_bytes_ = raw(address_in(packet, 1, 10)) == 0 ? 0 : 1024u << packet.field(1, 0, 4);
}

std::vector<uint32_t> MediaPipeline::read_dynamic_state(Packet load) const {
  std::vector<uint32_t> words(load.field(2, 0, 17) / 4);
  if (!words.empty()) gpu_.memory().read(bindings_.dynamic_state_base + load[3], words);
  return words;
}

void MediaPipeline::load_constants(Packet packet) { constants_ = read_dynamic_state(packet); }
void MediaPipeline::load_descriptors(Packet packet) { descriptors_ = read_dynamic_state(packet); }

void MediaPipeline::walk(Packet walker, std::optional<std::array<uint32_t, 3>> indirect_size) {
  const unsigned first = walker.field(1, 0, 6) * kDescriptorWords;
  if (first + kDescriptorWords > descriptors_.size()) {
    invalid("a walker names an interface descriptor that was not loaded");
  }
  const Packet descriptor{walker.opcode, std::span(descriptors_).subspan(first, kDescriptorWords)};
  const isa::gen::ComputeState state = compute_state(descriptor, walker, scratch_bytes_);
  const size_t needed =
      kRegisterWords * (state.cross_thread_registers + state.threads * state.per_thread_registers);
  if (needed > constants_.size()) invalid("a walker reads more constants than were loaded");
  bindings_.sampler_table = descriptor[3] & ~low_bits(5);
  bindings_.binding_table = descriptor.field(4, 5, 11) << 5;

  const auto shader = gpu_.shader(
      instruction_base_ + raw(address_in(descriptor, 0, 6)),
      {walker[4], walker[13], descriptor[5], descriptor[6], descriptor[7], scratch_bytes_},
      [&](isa::CodeView code) { return emu::gen::load_compute(code, state); });
  gpu_.dispatch({shader, emu::gen::launch_uniforms(bindings_, std::span(constants_).first(needed))},
                grid_of(walker, indirect_size));
}

}  // namespace lockstep::harness::shim::gen
