// The URB, as HS, DS and GS use it: entries in the batch's on-chip memory, named by handles.
#pragma once

#include "emu/gen/send.h"
#include "emu/launch/linkage.h"
#include "isa/gen/message.h"

namespace lockstep::emu::gen {

std::shared_ptr<const Linkage> make_linkage(const VertexState& state);
// Adds to the payload of an HS, DS or GS thread all but the constants. `header` is r0.
void load_urb_payload(Thread& thread, const VertexState& state,
                      std::array<Value, kRowDwords>& header);
constexpr unsigned header_registers(const UrbMessage& message) {
  return 1 + (message.per_slot_offsets ? 1 : 0) + (message.channel_masks ? 1 : 0);
}
// For VS and DS, whose entries the engine keeps as outputs.
void write_vertex_word(Sender& sender, const VertexState& state, unsigned word, Value value,
                       Mask under);
// A read, or a write to an entry that the next unit reads for itself.
void access_urb(Sender& sender, const UrbMessage& message);
// The channels whose mask in a write's payload enables the word.
Mask channels_of_word(Sender& sender, const UrbMessage& message, unsigned word);
// Hands on the vertices in the entries of a GS thread that ends.
void emit_entries(Sender& sender, const VertexState& state);

}  // namespace lockstep::emu::gen
