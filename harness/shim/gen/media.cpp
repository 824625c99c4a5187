#include "harness/shim/gen/media.h"

#include "emu/gen/load.h"
#include "isa/gen/commands.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::harness::shim::gen {
namespace {

using namespace isa::gen::command;

constexpr unsigned kTableUnit = 32;

emu::Grid grid_of(Packet walk, std::optional<std::array<uint32_t, 3>> indirect_size) {
  emu::Grid grid;
  for (unsigned axis = 0; axis < 3; ++axis) {
    const uint32_t end = indirect_size ? (*indirect_size)[axis] : walk[walker::kEnd[axis]];
    grid.base[axis] = walk[walker::kStart[axis]];
    grid.count[axis] = end - std::min(grid.base[axis], end);
  }
  return grid;
}

}  // namespace

// The emulator keeps each thread's scratch itself, so only its size matters.
void MediaPipeline::set_front_end(Packet packet) {
  scratch_bytes_ =
      raw(address_in(packet, 1, 10)) == 0 ? 0 : 1024u << packet[front_end::kScratchSize];
}

std::vector<uint32_t> MediaPipeline::read_dynamic_state(Packet load) const {
  std::vector<uint32_t> words(load[media_load::kBytes] / 4);
  if (!words.empty())
    gpu_.memory().read(state_.bases.dynamic_state_base + load[media_load::kOffset], words);
  return words;
}

void MediaPipeline::load_constants(Packet packet) { constants_ = read_dynamic_state(packet); }
void MediaPipeline::load_descriptors(Packet packet) { descriptors_ = read_dynamic_state(packet); }

void MediaPipeline::walk(Packet packet, std::optional<std::array<uint32_t, 3>> indirect_size) {
  using namespace interface_descriptor;
  const unsigned first = packet[walker::kDescriptor] * kDwords;
  if (first + kDwords > descriptors_.size()) {
    invalid("a walker names an interface descriptor that was not loaded");
  }
  const Packet descriptor{packet.opcode, std::span(descriptors_).subspan(first, kDwords)};
  isa::gen::ComputeState state =
      compute_state(descriptor.body.first<kDwords>(),
                    packet.from(0, walker::kDwords).first<walker::kDwords>(), scratch_bytes_);
  state.model = &state_.model;
  const size_t needed =
      kRegisterWords * (state.cross_thread_registers + state.threads * state.per_thread_registers);
  if (needed > constants_.size()) invalid("a walker reads more constants than were loaded");
  isa::gen::Bindings bindings = state_.bases;
  bindings.sampler_table = descriptor[kSamplerTable] * kTableUnit;
  bindings.binding_table = descriptor[kBindingTable] * kTableUnit;

  const auto shader = gpu_.shader(
      state_.instruction_base + raw(address_in(descriptor, 0, 6)),
      {state.simd, state.threads, state.right_execution_mask, state.cross_thread_registers,
       state.per_thread_registers, state.shared_bytes, state.scratch_bytes, state.barrier},
      [&](isa::CodeView code) { return emu::gen::load_compute(code, state); });
  gpu_.dispatch({shader, emu::gen::launch_uniforms(bindings, std::span(constants_).first(needed))},
                grid_of(packet, indirect_size));
}

}  // namespace lockstep::harness::shim::gen
