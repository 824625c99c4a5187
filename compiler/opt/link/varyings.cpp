// These passes edit in place: a dropped store becomes an undef, and a known input a constant.
#include "compiler/opt/link/links.h"
#include "compiler/opt/passes.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::opt {
namespace {

using namespace ir;

struct Varying {
  bool written = false;
  Value stored;  // Unless it differs from one emitted vertex to the next.
  bool read = false;
  bool captured = false;  // By transform feedback.
  bool flat = false;
  bool exported = false;  // Otherwise `slot` is that of an equal one, or it is constant.
  Slot slot;
};

using UserVaryings = std::array<Varying, kSlotCount>;

bool is_packed(Slot slot) { return slot.location < kUserLocations || slot.location == kForwarded; }

bool is_input(const Instruction& instruction) {
  return instruction.op == Op::kLoadInput || instruction.op == Op::kInterpolate;
}

// What the fragment shader reads, if that is known.
std::optional<uint64_t> known_value(const Shader* vertex, const Varying& varying) {
  if (vertex == nullptr) return std::nullopt;
  if (!varying.written) return 0;
  return varying.stored && !varying.captured ? vertex->constant(varying.stored) : std::nullopt;
}

const Varying* find_equal(const UserVaryings& user, unsigned index) {
  const Varying& varying = user[index];
  for (unsigned n = 0; varying.stored && n < index; ++n) {
    if (user[n].exported && user[n].stored == varying.stored && user[n].flat == varying.flat) {
      return &user[n];
    }
  }
  return nullptr;
}

void assign_slots(const Shader* vertex, UserVaryings& user, Varyings& linked) {
  unsigned next = 0;
  for (const bool flat : {false, true}) {
    next = align_up(next, 4U);
    for (unsigned index = 0; index < kSlotCount; ++index) {
      Varying& varying = user[index];
      if ((!varying.read && !varying.captured) || varying.flat != flat ||
          known_value(vertex, varying))
        continue;
      if (const Varying* equal = find_equal(user, index)) {
        varying.slot = equal->slot;
        continue;
      }
      varying.exported = true;
      if (next == 4 * kUserLocations) unsupported("more than {} varying components", next);
      varying.slot = Slot::at(next);
      linked.components[next / 4] |= 1U << next % 4;
      if (flat) linked.flat_locations |= uint64_t{1} << next / 4;
      ++next;
    }
  }
}

void move_inputs(const Shader* vertex, Shader& fragment, const UserVaryings& user) {
  for (Instruction& input : fragment.instructions) {
    if (!is_input(input) || !is_packed(input.as<Slot>())) continue;
    const Varying& varying = user[input.as<Slot>().index()];
    if (const auto known = known_value(vertex, varying)) {
      input = {.op = Op::kConst, .bits = 32, .results = 1, .immediate = *known};
    } else {
      input.immediate = to_immediate(varying.slot);
    }
  }
}

// The chips take cull distances right behind the clip distances.
Slot place_of_built_in(const ShaderInfo& info, Slot slot) {
  if (slot.location < kCullDistance0) return slot;
  return Slot::at(slot.index() - 4 * (kCullDistance0 - kClipDistance0) + info.clip_distances);
}

void move_outputs(Shader& vertex, const UserVaryings& user, const PipelineState& state) {
  for (Instruction& store : vertex.instructions) {
    if (store.op != Op::kStoreOutput) continue;
    const Slot slot = store.as<Slot>();
    const Varying& varying = user[slot.index()];
    const bool is_needless_size =
        slot.location == kPointSize && !state.may_draw_points && !varying.captured;
    if (is_packed(slot) ? !varying.exported : is_needless_size) {
      drop(store);
    } else {
      store.immediate =
          to_immediate(is_packed(slot) ? varying.slot : place_of_built_in(vertex.info, slot));
    }
  }
  std::vector<isa::Capture>& captures = vertex.info.feedback.captures;
  std::erase_if(captures, [&](const isa::Capture& capture) { return !user[capture.word].written; });
  for (isa::Capture& capture : captures) {
    const Slot slot = Slot::at(capture.word);
    capture.word =
        (is_packed(slot) ? user[capture.word].slot : place_of_built_in(vertex.info, slot)).index();
  }
}

void forward_built_ins(Shader& fragment, bool forwards_id) {
  for (Instruction& input : fragment.instructions) {
    if (input.op != Op::kSystem) continue;
    const bool is_id = forwards_id && input.as<System>() == System::kPrimitiveId;
    if (!is_id && input.as<System>() != System::kViewport) continue;
    input.op = Op::kLoadInput;
    input.immediate = to_immediate(is_id ? kForwardedPrimitiveId : kForwardedViewport);
  }
}

void find_inputs(const Shader& fragment, UserVaryings& user, Varyings& linked) {
  for (const Instruction& input : fragment.instructions) {
    if (!is_input(input)) continue;
    const Slot slot = input.as<Slot>();
    if (!is_packed(slot)) {
      linked.components[slot.location] |= 1U << slot.component;
    } else {
      user[slot.index()].read = true;
      user[slot.index()].flat = input.op == Op::kLoadInput;
    }
  }
}

void find_outputs(const Shader& vertex, UserVaryings& user) {
  for (const Instruction& store : vertex.instructions) {
    if (store.op != Op::kStoreOutput) continue;
    const Value value = vertex.operands(store)[0];
    Varying& varying = user[store.as<Slot>().index()];
    varying.written |= vertex.op(value) != Op::kUndef;
    if (vertex.info.stage != isa::Stage::kGeometry) varying.stored = value;
  }
  for (const isa::Capture& capture : vertex.info.feedback.captures)
    user[capture.word].captured = true;
}

bool is_kept(Slot slot, const PipelineState& state) {
  constexpr unsigned kAlpha = 3;
  if (slot.location == kSecondColor) return state.dual_source_blend;
  if (slot.location >= kUserLocations) return true;
  if (slot.index() == kAlpha && state.alpha_to_coverage) return true;
  if (slot.location >= kMaxColorAttachments || !state.colors[slot.location]) return false;
  // Blending may read alpha where the format has none.
  const isa::Format& format = state.colors[slot.location];
  return format.channels[slot.component].bits != 0 ||
         (slot.component == kAlpha && !format.is_integer());
}

}  // namespace

void trim_colors(Shader& fragment, const PipelineState& state) {
  for (Instruction& store : fragment.instructions) {
    if (store.op == Op::kStoreOutput && !is_kept(store.as<Slot>(), state)) drop(store);
  }
}

Varyings link_varyings(Shader* vertex, Shader* fragment, const PipelineState& state,
                       bool forwards_id) {
  UserVaryings user;
  Varyings linked;
  if (fragment != nullptr) forward_built_ins(*fragment, forwards_id);
  if (fragment != nullptr) find_inputs(*fragment, user, linked);
  if (vertex != nullptr) find_outputs(*vertex, user);
  assign_slots(vertex, user, linked);
  if (fragment != nullptr) move_inputs(vertex, *fragment, user);
  if (vertex != nullptr) move_outputs(*vertex, user, state);
  return linked;
}

}  // namespace lockstep::compiler::opt
