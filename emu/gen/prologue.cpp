// What the thread dispatcher puts in the registers before the first instruction.
#include "emu/gen/urb.h"

namespace lockstep::emu::gen {
namespace {

using lanes::Coefficient;
using lanes::Input;
using Dwords = std::array<Value, kRowDwords>;

constexpr unsigned kQuadLanes = 4;
// The low bits of a fragment thread's r0.0 name a topology. ANV tells the facing by negating that
// word, which is thus never zero.
constexpr uint32_t kTriangleList = 4;
constexpr uint32_t kBarrierId = 0x81 << 24;

// The parts of r0 that every stage has.
Dwords thread_header(Thread& thread, uint32_t scratch_bytes) {
  lanes::Builder& b = thread.b;
  const unsigned scratch_size = scratch_bytes == 0 ? 0 : std::countr_zero(scratch_bytes >> 10);
  Dwords header;
  header[3] = b.op(Op::kOr, b.uniform(uniform::kSamplerTable), b.constant(scratch_size));
  header[4] = b.uniform(uniform::kBindingTable);
  header[5] = b.constant(kScratchOffset);
  return header;
}

void push_constants(Thread& thread, unsigned first_register, unsigned count) {
  for (unsigned i = 0; i < count; ++i) {
    thread.registers.initialize_from_uniforms(first_register + i,
                                              uniform::kConstants + i * kRowDwords);
  }
}

void build(Thread& thread, const ComputeState& state) {
  lanes::Builder& b = thread.b;
  Dwords header = thread_header(thread, state.scratch_bytes);
  header[1] = b.input(Input::kWorkgroupX);
  header[2] = b.constant(state.barrier ? kBarrierId & state.model->barrier_id_mask : 0);
  header[6] = b.input(Input::kWorkgroupY);
  header[7] = b.input(Input::kWorkgroupZ);
  thread.registers.initialize(0, header);
  push_constants(thread, 1, state.cross_thread_registers);

  for (unsigned i = 0; i < state.per_thread_registers; ++i) {
    const unsigned reg = state.cross_thread_registers + i;
    const Value first_threads = b.lane_constant(
        [&](unsigned lane) { return uniform::kConstants + reg * kRowDwords + lane; });
    const Value own = b.op(Op::kMulAdd, b.input(Input::kWaveInWorkgroup),
                           b.constant(state.per_thread_registers * kRowDwords), first_threads);
    thread.registers.initialize(1 + reg, b.uniform_at(own));
  }
}

void build(Thread& thread, const VertexState& state) {
  Dwords header = thread_header(thread, state.scratch_bytes);
  if (state.stage() == isa::Stage::kVertex) {
    thread.registers.initialize(1, thread.b.lane_constant(urb_handle));
  } else {
    load_urb_payload(thread, state, header);
  }
  thread.registers.initialize(0, header);
  push_constants(thread, state.first_constant_register(), state.constant_registers);
  unsigned reg = state.first_constant_register() + state.constant_registers;
  for (const VertexElement& element : state.elements) {
    for_each_bit(element.stored, [&](unsigned component) {
      thread.registers.initialize(reg++, vertex_component(thread.b, element, component));
    });
  }
}

class FragmentBuilder {
 public:
  FragmentBuilder(Thread& thread, const FragmentState& state)
      : thread_(thread), b_(thread.b), state_(state), layout_(fragment_payload(state)) {}

  void run() {
    Dwords header = thread_header(thread_, state_.scratch_bytes);
    if (!state_.model->facing_with_quads) header[0] = facing_and_layer();
    thread_.registers.initialize(0, header);
    for (unsigned half = 0; half < divide_up(state_.simd, 16u); ++half) build_half(half);
    push_constants(thread_, layout_.constants, state_.constant_registers);
    for (unsigned i = 0; i < state_.attributes.count; ++i) build_attribute(i);
  }

 private:
  Value broadcast(Value value, unsigned lane) {
    return b_.permute(value, [&](unsigned) { return lane; });
  }
  Value in_lane(Input input, unsigned plane, unsigned lane) {
    return broadcast(b_.input(input, plane), lane);
  }
  Value facing_and_layer() {
    const Value back_facing = b_.op(Op::kXor, in_lane(Input::kFrontFacing, 0, 0), b_.constant(1));
    return b_.op(Op::kShlOr, in_lane(Input::kLayer, 0, 0), b_.constant(16),
                 b_.op(Op::kShlOr, back_facing, b_.constant(15), b_.constant(kTriangleList)));
  }

  unsigned planes_per_half() const { return state_.simd == 8 ? 1 : 2; }

  void build_quads(unsigned half) {
    Dwords dwords{b_.constant(0)};
    if (state_.model->facing_with_quads) dwords[1] = facing_and_layer();
    for (unsigned quad = 0; quad < 2 * planes_per_half(); ++quad) {
      const unsigned plane = 2 * half + quad / 2;
      const unsigned lane = quad % 2 * kQuadLanes;
      const Value place = b_.op(Op::kShlOr, b_.input(Input::kPixelY, plane), b_.constant(16),
                                b_.input(Input::kPixelX, plane));
      dwords[2 + quad] = broadcast(place, lane);
      if (!state_.per_sample) continue;
      dwords[0] = b_.op(Op::kShlOr, in_lane(Input::kSampleIndex, plane, lane),
                        b_.constant(4 * quad), dwords[0]);
    }
    const Value covered =
        b_.op(Op::kExtractU,
              thread_.channels.channel_bits([&](unsigned plane) { return b_.coverage(plane); }),
              b_.constant(16 * half), b_.constant(16));
    dwords[7] = b_.op(Op::kInsertHigh16, covered, covered);
    thread_.registers.initialize(layout_.halves[half].quads, dwords);
  }

  // Two bytes for each channel, so a dword for each pair.
  Value position_offsets(unsigned half) {
    Value packed = b_.constant(0);
    for (unsigned i = 0; i < planes_per_half(); ++i) {
      const auto sixteenths = [&](Input input) {
        const Value within = b_.op(Op::kFFract, b_.input(input, 2 * half + i));
        return b_.op(Op::kFToU, b_.op(Op::kFMul, within, b_.constant_float(16)));
      };
      const Value word =
          b_.op(Op::kShlOr, sixteenths(Input::kFragY), b_.constant(8), sixteenths(Input::kFragX));
      const auto of_pair = [&](unsigned odd) {
        return b_.permute(word, [&](unsigned lane) { return lane % 4 * 2 + odd; });
      };
      packed = b_.select(b_.mask_constant(0xF << (4 * i)),
                         b_.op(Op::kInsertHigh16, of_pair(0), of_pair(1)), packed);
    }
    return packed;
  }

  void build_half(unsigned half) {
    const FragmentPayload::Half& at = layout_.halves[half];
    build_quads(half);
    for (unsigned i = 0; i < planes_per_half(); ++i) {
      const auto place = [&](unsigned first, unsigned offset, Input input) {
        if (first != 0) thread_.registers.initialize(first + offset, b_.input(input, 2 * half + i));
      };
      // Input has the modes in the same order, each as I and then J.
      for (unsigned weight = 0; weight < 2 * kBarycentricCount; ++weight) {
        place(at.barycentrics[weight / 2], 2 * i + weight % 2, Input::kPerspectiveI + weight);
      }
      place(at.source_depth, i, Input::kFragZ);
      place(at.source_w, i, Input::kFragW);
      place(at.coverage_mask, i, Input::kSampleMask);
    }
    if (at.position_offset != 0) {
      thread_.registers.initialize(at.position_offset, position_offsets(half));
    }
  }

  // Absent is zero.
  Value coefficient(unsigned attribute, unsigned component, Coefficient which) {
    const AttributeSetup& setup = state_.attributes;
    const bool is_constant = which == Coefficient::kFirst;
    if (extract_bits(setup.primitive_ids, attribute, 1) != 0) {
      return is_constant ? in_lane(Input::kPrimitiveIndex, 0, 0) : Value{};
    }
    if (extract_bits(setup.point_sprite, attribute, 1) != 0) {
      if (component < 2) return b_.varying(kPointCoordinateWord + component, which);
      return component == 3 && is_constant ? b_.constant_float(1) : Value{};
    }
    if (!is_constant && extract_bits(setup.constant_interpolation, attribute, 1) != 0) return {};
    const bool swizzled = setup.sources && attribute < setup.sources->size();
    const unsigned slot =
        2 * setup.read_offset + (swizzled ? (*setup.sources)[attribute] : attribute);
    const unsigned word = 4 * slot + component;
    if (word == vue::kLayerWord && is_constant) return in_lane(Input::kLayer, 0, 0);
    if (word < kFirstVaryingWord || slot >= vue::kMaxSlots) return {};
    return b_.varying(word - kFirstVaryingWord, which);
  }

  void build_attribute(unsigned attribute) {
    for (unsigned pair = 0; pair < 2; ++pair) {
      Dwords dwords;
      for (unsigned i = 0; i < 2; ++i) {
        dwords[4 * i] = coefficient(attribute, 2 * pair + i, Coefficient::kDeltaI);
        dwords[4 * i + 1] = coefficient(attribute, 2 * pair + i, Coefficient::kDeltaJ);
        dwords[4 * i + 3] = coefficient(attribute, 2 * pair + i, Coefficient::kFirst);
      }
      thread_.registers.initialize(layout_.attributes + 2 * attribute + pair, dwords);
    }
  }

  Thread& thread_;
  lanes::Builder& b_;
  const FragmentState& state_;
  FragmentPayload layout_;
};

void build(Thread& thread, const FragmentState& state) { FragmentBuilder(thread, state).run(); }

}  // namespace

Value vertex_component(lanes::Builder& b, const VertexElement& element, unsigned component) {
  switch (element.components[component]) {
    case VertexComponent::kFetched: return b.vertex_attribute(element.location, component);
    case VertexComponent::kZero: break;
    case VertexComponent::kOneFloat: return b.constant_float(1);
    case VertexComponent::kOneInteger: return b.constant(1);
    case VertexComponent::kVertexId:
      return b.op(Op::kSub, b.input(Input::kVertexIndex), b.uniform(uniform::kFirstVertex));
    case VertexComponent::kInstanceId: return b.input(Input::kInstance);
    case VertexComponent::kParameter0: return b.uniform(uniform::kParameters);
    case VertexComponent::kParameter1: return b.uniform(uniform::kParameters + 1);
    case VertexComponent::kParameter2: return b.uniform(uniform::kParameters + 2);
  }
  return b.constant(0);
}

void build_prologue(Thread& thread) {
  std::visit([&](const auto& state) { build(thread, state); }, thread.launch);

  // sr0.2 has the channels that were dispatched for their own sake, and sr0.3 the helpers too.
  lanes::Builder& b = thread.b;
  const bool has_helpers = std::holds_alternative<FragmentState>(thread.launch);
  Dwords state;
  state[2] = thread.channels.channel_bits(
      [&](unsigned plane) { return has_helpers ? b.coverage(plane) : b.active(plane); });
  state[3] = thread.channels.channel_bits([&](unsigned plane) { return b.active(plane); });
  thread.registers.initialize(kStateRow, state);
  thread.registers.initialize(kControlRow, Dwords{});
}

}  // namespace lockstep::emu::gen
