#include "harness/shim/gen/vertex_fetch.h"

#include "harness/shim/fixed_function.h"
#include "isa/gen/formats.h"

namespace lockstep::harness::shim::gen {
namespace {

using namespace isa::gen::state::vf;
using isa::gen::VertexComponent;

constexpr uint8_t kComponentControls[] = {1, 2, 3, 4};  // By VertexComponent.
constexpr uint32_t kNoStore = 0;

}  // namespace

void VertexFetch::set_buffers(Packet packet) {
  for (size_t first = 1; first < packet.body.size(); first += kBufferDwords) {
    const Packet buffer{packet.opcode, packet.from(first, kBufferDwords)};
    buffers_[buffer[kBufferIndex]] = {.address = address_in(buffer, kBufferAddress, 0),
                                      .bytes = buffer[kNullBuffer] != 0 ? 0 : buffer[kBufferSize],
                                      .stride = buffer[kPitch]};
  }
}

void VertexFetch::set_elements(Packet packet) {
  elements_.assign(packet.body.begin() + 1, packet.body.end());
}

void VertexFetch::set_instancing(Packet packet) {
  step_rates_.erase(packet[kInstancedElement]);
  if (packet[kInstancing] != 0) step_rates_[packet[kInstancedElement]] = packet[kStepRate];
}

Packet VertexFetch::element(unsigned index) const {
  return {.body = std::span(elements_).subspan(index * kElementDwords, kElementDwords)};
}

unsigned VertexFetch::element_count() const { return elements_.size() / kElementDwords; }

std::vector<isa::gen::VertexElement> VertexFetch::elements(const State& state) const {
  std::vector<isa::gen::VertexElement> all(element_count());
  for (unsigned index = 0; index < all.size(); ++index) {
    require_value(element(index)[kValid], 1, "a vertex element's Valid");
    all[index].location = index;
    if (state.has(kPackingEnable) && index < kPackedElements)
      all[index].stored = state[stored_components(index)];
    for (unsigned c = 0; c < 4; ++c) {
      const uint32_t control = element(index)[kControls[c]];
      all[index].components[c] = control == kNoStore
                                     ? VertexComponent::kZero
                                     : decode_listed<VertexComponent>(control, kComponentControls,
                                                                      "the component control");
    }
  }
  for (const auto& [fields, value] :
       {std::pair(kVertexId, VertexComponent::kVertexId),
        std::pair(kInstanceId, VertexComponent::kInstanceId),
        std::pair(kExtendedParameters[0], VertexComponent::kParameter0),
        std::pair(kExtendedParameters[1], VertexComponent::kParameter1),
        std::pair(kExtendedParameters[2], VertexComponent::kParameter2)}) {
    if (!state.has(fields.enable)) continue;
    if (state[fields.element] >= all.size()) invalid("3DSTATE_VF_SGVS names no vertex element");
    all[state[fields.element]].components[state[fields.component]] = value;
  }
  return all;
}

std::vector<emu::raster::VertexAttribute> VertexFetch::attributes() const {
  std::vector<emu::raster::VertexAttribute> all;
  for (unsigned index = 0; index < element_count(); ++index) {
    const Packet fields = element(index);
    const std::optional<isa::Format> format = isa::gen::decode_vertex_format(fields[kFormat]);
    if (!format) unsupported("the vertex format {} is not emulated", fields[kFormat]);
    const auto bound = buffers_.find(fields[kBufferIndex]);
    const isa::BufferView buffer = bound != buffers_.end() ? bound->second : isa::BufferView{};
    const auto rate = step_rates_.find(index);
    all.push_back({.location = index,
                   .address = buffer.address + fields[kOffset],
                   .bytes = buffer.bytes - std::min<uint64_t>(fields[kOffset], buffer.bytes),
                   .stride = buffer.stride,
                   .format = *format,
                   .per_instance = rate != step_rates_.end(),
                   .divisor = rate != step_rates_.end() ? rate->second : 1});
  }
  return all;
}

}  // namespace lockstep::harness::shim::gen
