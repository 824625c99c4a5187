#include "emu/launch/linkage.h"

#include "emu/lanes/run/group.h"

namespace lockstep::emu {
namespace {

void tell(lanes::Builder& b, lanes::Value stream, lanes::Value vertex, lanes::Mask under) {
  const auto note = [emits = bool(vertex)](const lanes::HostLanes& host) {
    for_each_bit(host.enabled, [&](unsigned lane) {
      host.group.worker().emissions.push_back(
          {host.chunk * lanes::kChunkLanes + lane, host.in[0][lane] % isa::kStreams,
           emits ? std::optional(host.in[1][lane]) : std::nullopt});
    });
  };
  b.call_host(note, std::array{stream, vertex}, 0, under);
}

}  // namespace

void emit_vertex(lanes::Builder& b, lanes::Value stream, lanes::Value vertex, lanes::Mask under) {
  tell(b, stream, vertex, under);
}

void end_primitive(lanes::Builder& b, lanes::Value stream, lanes::Mask under) {
  tell(b, stream, {}, under);
}

}  // namespace lockstep::emu
