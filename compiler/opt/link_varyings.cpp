// These passes edit in place: a dropped store becomes an undef, and a known input a constant.
#include "compiler/opt/passes.h"
#include "support/bits.h"

namespace lockstep::compiler::opt {
namespace {

using namespace ir;

constexpr unsigned kUserSlots = kUserLocations * 4;

struct Varying {
  Value stored;  // In the vertex shader.
  bool read = false;
  bool flat = false;
  bool exported = false;  // Otherwise `slot` is that of an equal one, or it is constant.
  Slot slot;
};

using UserVaryings = std::array<Varying, kUserSlots>;

void drop(Instruction& store) { store = {.op = Op::kUndef, .bits = 32, .results = 1}; }

bool is_input(const Instruction& instruction) {
  return instruction.op == Op::kLoadInput || instruction.op == Op::kInterpolate;
}

// What the fragment shader reads, if that is known.
std::optional<uint64_t> known_value(const Shader* vertex, const Varying& varying) {
  if (vertex == nullptr) return std::nullopt;
  if (!varying.stored || vertex->op(varying.stored) == Op::kUndef) return 0;
  return vertex->constant(varying.stored);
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
    for (unsigned index = 0; index < kUserSlots; ++index) {
      Varying& varying = user[index];
      if (!varying.read || varying.flat != flat || known_value(vertex, varying)) continue;
      if (const Varying* equal = find_equal(user, index)) {
        varying.slot = equal->slot;
        continue;
      }
      varying.exported = true;
      varying.slot = {static_cast<uint8_t>(next / 4), static_cast<uint8_t>(next % 4)};
      linked.components[next / 4] |= 1U << next % 4;
      if (flat) linked.flat_locations |= uint64_t{1} << next / 4;
      ++next;
    }
  }
}

void move_inputs(const Shader* vertex, Shader& fragment, const UserVaryings& user) {
  for (Instruction& input : fragment.instructions) {
    if (!is_input(input) || input.as<Slot>().location >= kUserLocations) continue;
    const Varying& varying = user[input.as<Slot>().index()];
    if (const auto known = known_value(vertex, varying)) {
      input = {.op = Op::kConst, .bits = 32, .results = 1, .immediate = *known};
    } else {
      input.immediate = to_immediate(varying.slot);
    }
  }
}

void move_outputs(Shader& vertex, const UserVaryings& user, const PipelineState& state) {
  for (Instruction& store : vertex.instructions) {
    if (store.op != Op::kStoreOutput) continue;
    const Slot slot = store.as<Slot>();
    if (slot.location >= kUserLocations) {
      if (slot.location == kPointSize && !state.may_draw_points) drop(store);
    } else if (user[slot.index()].exported) {
      store.immediate = to_immediate(user[slot.index()].slot);
    } else {
      drop(store);
    }
  }
}

void find_inputs(const Shader& fragment, UserVaryings& user, Varyings& linked) {
  for (const Instruction& input : fragment.instructions) {
    if (!is_input(input)) continue;
    const Slot slot = input.as<Slot>();
    if (slot.location >= kUserLocations) {
      linked.components[slot.location] |= 1U << slot.component;
    } else {
      user[slot.index()].read = true;
      user[slot.index()].flat = input.op == Op::kLoadInput;
    }
  }
}

void find_outputs(const Shader& vertex, UserVaryings& user) {
  for (const Instruction& store : vertex.instructions) {
    if (store.op == Op::kStoreOutput && store.as<Slot>().location < kUserLocations) {
      user[store.as<Slot>().index()].stored = vertex.operands(store)[0];
    }
  }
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

Varyings link_varyings(Shader* vertex, Shader* fragment, const PipelineState& state) {
  UserVaryings user;
  Varyings linked;
  if (fragment != nullptr) find_inputs(*fragment, user, linked);
  if (vertex != nullptr) find_outputs(*vertex, user);
  assign_slots(vertex, user, linked);
  if (fragment != nullptr) move_inputs(vertex, *fragment, user);
  if (vertex != nullptr) move_outputs(*vertex, user, state);
  return linked;
}

}  // namespace lockstep::compiler::opt
