// One send as its shared function sees it: a payload, a response, and the channels that take part.
#pragma once

#include "emu/gen/wave.h"

namespace lockstep::emu::gen {

class Sender {
 public:
  Sender(Thread& thread, uint32_t index);

  Thread& thread;
  lanes::Builder& b;
  const Instruction& in;
  const Message& message;
  const Send& send;

  // Registers are counted through both payloads, the header included.
  unsigned payload_length() const { return send.first_length() + send.second_length; }
  void require_payload(unsigned registers) const;
  Value payload(unsigned index) const;
  Value payload_dword(unsigned index, unsigned dword);
  // Eight 64-bit values, from two registers.
  Pair payload_qwords(unsigned index);

  // The channels from 8 * `chunk` that execute the send.
  Mask mask(unsigned chunk);

  // The response is written once every part of the payload has been read.
  void respond(unsigned index, Value value, Mask under);
  void respond_qwords(unsigned index, Pair value, Mask under);
  void finish();

  // Faults unless these bits of `actual` are as the translation assumed.
  void guard(Value actual, uint32_t assumed, uint32_t bits, const char* what);
  // The descriptor at run time. Only `variable_bits` may differ from `send.descriptor`.
  Value descriptor(uint32_t variable_bits);
  Value extended_descriptor();

 private:
  unsigned payload_register(unsigned index) const;

  struct Response {
    unsigned index;
    Value value;
    Mask under;
  };
  std::vector<Response> responses_;
};

void access_data(Sender& sender);
void sample(Sender& sender);
void write_urb(Sender& sender);
void write_render_target(Sender& sender);
void interpolate_pixels(Sender& sender);

}  // namespace lockstep::emu::gen
