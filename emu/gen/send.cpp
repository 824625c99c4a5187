#include "emu/gen/send.h"

#include "isa/gen/message.h"
#include "support/error.h"

namespace lockstep::emu::gen {
namespace {

void signal_barrier(Sender& sender) {
  const auto* compute = std::get_if<ComputeState>(&sender.thread.launch);
  constexpr uint32_t kFunction = 7;
  if ((sender.send.descriptor & kFunction) != (kBarrierDescriptor & kFunction)) {
    unsupported("this gateway message");
  }
  const auto* vertex = std::get_if<VertexState>(&sender.thread.launch);
  if (compute != nullptr ? !compute->barrier : vertex == nullptr || !vertex->hull)
    invalid("the launch state enables no barrier");
  sender.b.write(sender.thread.signalled_barrier, sender.b.all(), sender.b.all());
}

// A thread ends with a message to the unit that takes its results.
void check_end(const Sender& sender) {
  const StageState& launch = sender.thread.launch;
  const Sfid expected = std::holds_alternative<ComputeState>(launch)  ? Sfid::kThreadSpawner
                        : std::holds_alternative<VertexState>(launch) ? Sfid::kUrb
                                                                      : Sfid::kRenderCache;
  if (sender.send.sfid != expected) invalid("this stage cannot end with this message");
}

}  // namespace

Sender::Sender(Thread& thread, uint32_t index)
    : thread(thread),
      b(thread.b),
      in(thread.program[index]),
      message(thread.program.message(index)),
      send(message.send) {
  if (!in.src[0].is_direct_grf() || (send.second_length != 0 && !in.src[1].is_direct_grf())) {
    invalid("its payload is not in directly addressed GRFs");
  }
  if (send.first_length() == 0) {
    if (send.descriptor_in_a0) unsupported("a descriptor whose lengths are computed");
    invalid("its payload is empty");
  }
}

void Sender::require_payload(unsigned registers) const {
  if (payload_length() != registers) {
    invalid("its payload has {} registers, and this message takes {}", payload_length(), registers);
  }
}

unsigned Sender::payload_register(unsigned index) const {
  if (index >= payload_length()) invalid("its payload is too short for this message");
  const unsigned first = send.first_length();
  const unsigned reg = index < first ? in.src[0].reg + index : in.src[1].reg + index - first;
  if (reg >= kGrfCount) invalid("its payload reaches past r127");
  return reg;
}

Value Sender::payload(unsigned index) const {
  return thread.registers.grf(payload_register(index));
}

Value Sender::payload_dword(unsigned index, unsigned dword) {
  return thread.registers.dword(payload_register(index), dword);
}

Pair Sender::payload_qwords(unsigned index) {
  const auto words = [&](unsigned odd) {
    const auto from = [&](unsigned lane) { return lane % 4 * 2 + odd; };
    return b.select(b.mask_constant(0x0F), b.permute(payload(index), from),
                    b.permute(payload(index + 1), from));
  };
  return {words(0), words(1)};
}

Mask Sender::mask(unsigned chunk) {
  if (chunk >= Chunk::count_in(in)) return b.none();
  const Mask executing = thread.channels.executing({in, chunk});
  if (in.exec_size >= kRowDwords) return executing;
  return b.both(executing, b.mask_constant(low_bits(in.exec_size)));
}

void Sender::respond(unsigned index, Value value, Mask under) {
  if (index < send.response_length()) responses_.push_back({index, value, under});
}

void Sender::respond_qwords(unsigned index, Pair value, Mask under) {
  const Value taken = b.select(under, b.constant(1), b.constant(0));
  for (unsigned half = 0; half < 2; ++half) {
    const auto from = [&](unsigned lane) { return 4 * half + lane / 2; };
    respond(
        index + half,
        b.select(b.mask_constant(0x55), b.permute(value.low, from), b.permute(value.high, from)),
        b.compare(lanes::Compare::kNe, b.permute(taken, from), b.constant(0)));
  }
}

void Sender::finish() {
  if (in.dst.is_null()) return;
  if (!in.dst.is_direct_grf()) unsupported("a response to anything but directly addressed GRFs");
  for (const Response& response : responses_) {
    thread.registers.write_grf(in.dst.reg + response.index, response.value, response.under);
  }
}

void Sender::guard(Value actual, uint32_t assumed, uint32_t bits, const char* what) {
  const Value masked = b.op(Op::kAnd, actual, b.constant(bits));
  b.fault("gen.message", what, b.compare(lanes::Compare::kNe, masked, b.constant(assumed & bits)));
}

Value Sender::descriptor(uint32_t variable_bits) {
  if (!send.descriptor_in_a0) return b.constant(send.descriptor);
  const Value actual = thread.registers.dword(kAddressRow, 0);
  guard(actual, send.descriptor, ~variable_bits,
        "has a descriptor whose type or lengths are computed, which is not supported");
  return actual;
}

Value Sender::extended_descriptor() {
  if (!send.extended_in_a0) return b.constant(uint32_t{send.extended} << 16);
  return thread.registers.dword(kAddressRow, send.extended_dword);
}

void translate_send(Thread& thread, uint32_t index) {
  Sender sender(thread, index);
  const Send& send = sender.send;
  switch (send.sfid) {
    case Sfid::kSampler: sample(sender); break;
    case Sfid::kConstantCache:
    case Sfid::kDataCache0:
    case Sfid::kDataCache1: access_data(sender); break;
    case Sfid::kUrb: write_urb(sender); break;
    case Sfid::kRenderCache: write_render_target(sender); break;
    case Sfid::kPixelInterpolator: interpolate_pixels(sender); break;
    case Sfid::kGateway: signal_barrier(sender); break;
    case Sfid::kThreadSpawner:
      if (!send.end_of_thread) unsupported("spawning threads");
      break;
    default: unsupported("shared function {}", static_cast<int>(send.sfid));
  }
  sender.finish();
  if (!send.end_of_thread) return;
  check_end(sender);
  thread.b.end();
  thread.registers.leave_block();
}

}  // namespace lockstep::emu::gen
