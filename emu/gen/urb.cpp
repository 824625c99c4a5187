#include "emu/gen/urb.h"

#include <cstring>

#include "emu/lanes/run/group.h"
#include "support/error.h"

namespace lockstep::emu::gen {
namespace {

namespace output = lanes::output;
using lanes::Input;

constexpr unsigned kHandleShift = 6;  // A handle counts 64 bytes.
constexpr unsigned kSlotBytes = 16;
constexpr uint32_t kVertexEntryBytes = vue::kMaxSlots * kSlotBytes;
constexpr uint32_t kMaxEntrySlots = 2048;

// The engine's outputs that one word of a vertex's entry is. The first is the word itself.
std::vector<uint16_t> outputs_at(unsigned word, const VertexState& state) {
  if (word == vue::kLayerWord) return {output::kLayer};
  if (word == vue::kViewportWord) return {output::kViewport};
  if (word == vue::kPointSizeWord) return {output::kPointSize};
  if (word / 4 == vue::kPositionSlot) return {static_cast<uint16_t>(output::position(word % 4))};
  if (word < kFirstVaryingWord || word >= 4 * vue::kMaxSlots) return {};
  const unsigned index = word - kFirstVaryingWord;
  std::vector outputs{static_cast<uint16_t>(output::varying(index))};
  if (index < state.clip_distances + state.cull_distances + 0u)
    outputs.push_back(output::distance(index));
  return outputs;
}

std::vector<Linkage::EntryWord> entry_words(unsigned first, unsigned end,
                                            const VertexState& state) {
  std::vector<Linkage::EntryWord> words;
  for (uint16_t word = first; word < std::min(end, 4 * vue::kMaxSlots); ++word) {
    for (const uint16_t each : outputs_at(word, state)) words.push_back({each, word});
  }
  return words;
}

template <PatchHeader kHeader>
uint32_t level_offset(isa::Domain domain, unsigned level, uint32_t /*batch*/, uint32_t /*patch*/) {
  return 4 * level_word(kHeader, domain, level);
}

Value first_channel(lanes::Builder& b, Input input) {
  return b.permute(b.input(input), [](unsigned) { return 0; });
}

Value handle_of(lanes::Builder& b, Value byte) {
  return b.op(Op::kShrU, byte, b.constant(kHandleShift));
}

Value read_ahead(lanes::Builder& b, Value entry, Value offset) {
  return b.load({.space = lanes::Space::kShared,
                 .offset = b.op(Op::kAdd, entry, offset),
                 .speculative = true},
                1, b.all())[0];
}

void load_hull(Thread& thread, const VertexState& state, std::array<Value, kRowDwords>& header) {
  lanes::Builder& b = thread.b;
  const HullState& hull = *state.hull;
  Value instance = first_channel(b, Input::kInvocation);
  Value inputs = b.input(Input::kInputEntry);
  if (hull.has_eight_patches) {
    thread.registers.initialize(1, handle_of(b, b.input(Input::kOutputEntry)));
    if (hull.includes_primitive_id) thread.registers.initialize(2, b.input(Input::kPrimitiveIndex));
  } else {
    header[0] = handle_of(b, first_channel(b, Input::kOutputEntry));
    header[1] = first_channel(b, Input::kPrimitiveIndex);
    instance = b.op(Op::kShrU, instance, b.constant(3));
    inputs = first_channel(b, Input::kInputEntry);
  }
  header[2] = b.op(Op::kShl, instance, b.constant(state.model->hull_instance_shift));
  for (unsigned n = 0; n < hull.handle_registers; ++n) {
    const Value offsets = b.lane_constant([&](unsigned lane) {
      return (hull.has_eight_patches ? n : n * kRowDwords + lane) * kVertexEntryBytes;
    });
    thread.registers.initialize(hull.first_handle_register() + n,
                                handle_of(b, b.op(Op::kAdd, inputs, offsets)));
  }
}

void load_domain(Thread& thread, const DomainState& state, unsigned first_pushed,
                 std::array<Value, kRowDwords>& header) {
  lanes::Builder& b = thread.b;
  const Value entry = first_channel(b, Input::kInputEntry);
  header[0] = handle_of(b, entry);
  header[1] = first_channel(b, Input::kPrimitiveIndex);
  const Value u = b.input(Input::kTessU);
  const Value v = b.input(Input::kTessV);
  thread.registers.initialize(1, u);
  thread.registers.initialize(2, v);
  thread.registers.initialize(3, state.computes_w
                                     ? b.op(Op::kFSub, b.op(Op::kFSub, b.constant_float(1), u), v)
                                     : b.constant(0));
  thread.registers.initialize(DomainState::kHandleRegister, b.lane_constant(urb_handle));
  for (unsigned n = 0; n < state.read_registers; ++n)
    thread.registers.initialize(first_pushed + n,
                                read_ahead(b, entry, b.lane_constant([&](unsigned lane) {
                                  return 4 * (n * kRowDwords + lane);
                                })));
}

void load_geometry(Thread& thread, const GeometryState& state, unsigned first_pushed) {
  lanes::Builder& b = thread.b;
  thread.registers.initialize(
      1, b.op(Op::kShlOr, b.input(Input::kInvocation), b.constant(GeometryState::kInvocationShift),
              handle_of(b, b.input(Input::kOutputEntry))));
  if (state.includes_primitive_id) thread.registers.initialize(2, b.input(Input::kPrimitiveIndex));
  if (state.invocations > 1) {
    const Value offsets = b.lane_constant([](unsigned lane) { return lane * kVertexEntryBytes; });
    return thread.registers.initialize(
        state.first_handle_register(),
        handle_of(b, b.op(Op::kAdd, first_channel(b, Input::kInputEntry), offsets)));
  }
  for (unsigned vertex = 0; vertex < state.input_vertices; ++vertex) {
    const Value entry =
        b.op(Op::kAdd, b.input(Input::kInputEntry), b.constant(vertex * kVertexEntryBytes));
    thread.registers.initialize(state.first_handle_register() + vertex, handle_of(b, entry));
    for (unsigned word = 0; word < 4 * state.read_slots; ++word)
      thread.registers.initialize(first_pushed++, read_ahead(b, entry, b.constant(4 * word)));
  }
}

}  // namespace

void write_vertex_word(Sender& sender, const VertexState& state, unsigned word, Value value,
                       Mask under) {
  if (word >= 4 * vue::kMaxSlots) invalid("it writes past the end of the URB entry");
  for (const uint16_t each : outputs_at(word, state))
    sender.b.write(sender.b.output(each), value, under);
}

std::shared_ptr<const Linkage> make_linkage(const VertexState& state) {
  if (state.entry_slots > kMaxEntrySlots)
    invalid("a URB entry has at most {} slots", kMaxEntrySlots);
  Linkage linkage{.input_bytes = kVertexEntryBytes,
                  .entry_bytes = align_up(state.entry_slots * kSlotBytes, 1u << kHandleShift),
                  .wave_per_patch = true};
  for (const isa::Capture& capture : state.captures) {
    const std::vector<uint16_t> outputs = outputs_at(capture.word, state);
    if (!outputs.empty()) linkage.captures.push_back({outputs[0], capture.buffer, capture.offset});
  }
  if (state.hull || state.geometry) linkage.input_words = entry_words(0, 4 * vue::kMaxSlots, {});
  if (state.hull) {
    constexpr std::array kOffsets{level_offset<PatchHeader::kLegacy>,
                                  level_offset<PatchHeader::kReversed>,
                                  level_offset<PatchHeader::kReversedApart>};
    linkage.level_offset = kOffsets[static_cast<size_t>(state.hull->header)];
    linkage.wave_per_invocation = state.hull->has_eight_patches;
    linkage.invocations = state.hull->instances * (linkage.wave_per_invocation ? 1 : kRowDwords);
  }
  if (state.geometry) {
    linkage.invocations = state.geometry->invocations;
    linkage.wave_per_primitive = linkage.invocations > 1;
    linkage.output_corners = state.geometry->output_corners;
    linkage.output_words =
        entry_words(state.geometry->uses_header ? 0 : 4, 4 * state.geometry->vertex_slots, state);
  }
  if (linkage.invocations - 1 >= isa::kMaxPatchVertices)
    invalid("a primitive cannot have {} invocations", linkage.invocations);
  if (state.geometry) linkage.most_primitives = 64 / linkage.invocations;
  return std::make_shared<const Linkage>(std::move(linkage));
}

void load_urb_payload(Thread& thread, const VertexState& state,
                      std::array<Value, kRowDwords>& header) {
  const unsigned first_pushed = state.first_constant_register() + state.constant_registers;
  if (state.geometry) return load_geometry(thread, *state.geometry, first_pushed);
  if (state.hull) return load_hull(thread, state, header);
  load_domain(thread, *state.domain, first_pushed, header);
}

Mask channels_of_word(Sender& sender, const UrbMessage& message, unsigned word) {
  constexpr unsigned kFirstMaskBit = 16;
  lanes::Builder& b = sender.b;
  if (!message.channel_masks) return sender.mask(0);
  const Value bit = b.op(Op::kAnd, sender.payload(message.per_slot_offsets ? 2 : 1),
                         b.constant(1u << (kFirstMaskBit + word)));
  return b.both(sender.mask(0), b.compare(lanes::Compare::kNe, bit, b.constant(0)));
}

void access_urb(Sender& sender, const UrbMessage& message) {
  lanes::Builder& b = sender.b;
  lanes::Access access{.space = lanes::Space::kShared,
                       .immediate = static_cast<int32_t>(message.offset * kSlotBytes)};
  access.offset = b.op(Op::kShl, b.op(Op::kAnd, sender.payload(0), b.constant(UINT16_MAX)),
                       b.constant(kHandleShift));
  if (message.per_slot_offsets)
    access.offset = b.op(Op::kMulAdd, sender.payload(1), b.constant(kSlotBytes), access.offset);
  const unsigned count = message.write ? sender.payload_length() - header_registers(message)
                                       : sender.send.response_length();
  for (unsigned n = 0; n < count; ++n, access.immediate += 4) {
    if (message.write) {
      b.store(access, std::array{sender.payload(header_registers(message) + n)},
              channels_of_word(sender, message, n));
    } else {
      sender.respond(n, b.load(access, 1, sender.mask(0))[0], sender.mask(0));
    }
  }
}

void emit_entries(Sender& sender, const VertexState& vertex) {
  if (!vertex.geometry) return;
  const auto emit = [state = *vertex.geometry,
                     slots = vertex.entry_slots](const lanes::HostLanes& host) {
    const uint32_t first_slot = state.first_control_slot() + state.control_slots;
    const uint32_t room = (slots - std::min(first_slot, slots)) / std::max(state.vertex_slots, 1u);
    const unsigned bits = state.controls_streams ? 2 : 1;
    for_each_bit(room != 0 ? host.enabled : 0, [&](unsigned lane) {
      const uint32_t entry = host.in[0][lane];
      const auto word = [&](uint32_t index) {
        uint32_t value = 0;
        std::memcpy(&value, host.group.arena(lanes::Space::kShared).base + entry + 4 * index,
                    sizeof value);
        return value;
      };
      const uint32_t count = state.static_vertices.value_or(word(0));
      if (count > room) invalid("it leaves {} vertices in an entry that holds {}", count, room);
      for (uint32_t n = 0; n < count; ++n) {
        const bool has_control = n * bits < state.control_slots * kSlotBytes * 8;
        const uint32_t control =
            has_control ? extract_bits(word(4 * state.first_control_slot() + n * bits / 32),
                                       n * bits % 32, bits)
                        : 0;
        const uint32_t position = host.chunk * lanes::kChunkLanes + lane;
        std::vector<lanes::Emission>& emissions = host.group.worker().emissions;
        emissions.push_back({position, state.controls_streams ? control : 0,
                             entry + (first_slot + n * state.vertex_slots) * kSlotBytes});
        if (!state.controls_streams && control != 0) emissions.push_back({position});
      }
    });
  };
  sender.b.call_host(emit, std::array{sender.b.input(Input::kOutputEntry)}, 0, sender.b.active());
}

}  // namespace lockstep::emu::gen
