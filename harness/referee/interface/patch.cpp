#include "harness/referee/interface/patch.h"

#include "emu/lanes/run/group.h"
#include "harness/referee/arithmetic/floats.h"

namespace lockstep::harness::referee {
namespace {

using emu::lanes::Input;

enum : unsigned { kLow, kHigh, kStamp, kWords };
constexpr uint32_t kInvocationBits = 5;

}  // namespace

Patch::Patch(Emitter& e, isa::Stage stage, const Tessellation& tessellation)
    : e_(e), is_control_(stage == isa::Stage::kControl), tessellation_(tessellation) {
  if (!is_control_) return;
  barriers_ = e.b.vectors(1);
  e.b.write(barriers_[0], e.word(0), e.b.active());
}

emu::lanes::Access Patch::access_of(Value position) {
  const Value entry = e_.b.input(is_control_ ? Input::kOutputEntry : Input::kInputEntry);
  return {.space = emu::lanes::Space::kShared,
          .offset = e_.op(Op::kMulAdd, position, PatchLayout::kScalarBytes, entry)};
}

Value Patch::position_of(const Item& pointer, uint32_t scalar) {
  return e_.op(Op::kAdd, pointer.parts[kPosition].word.low, starts_.at(pointer.variable) + scalar);
}

Value Patch::stamp() {
  return e_.op(Op::kShlOr, barriers_[0], kInvocationBits, e_.b.input(Input::kInvocation));
}

void Patch::pass_barrier() {
  e_.b.write(barriers_[0], e_.op(Op::kAdd, barriers_[0], 1), e_.b.active());
}

void Patch::report_race(Mask lanes, const Item& pointer, const char* verb) {
  if (!e_.setting.checks) return;
  e_.report(lanes, "memory.race", "put barrier() between them, or let one invocation write it", {},
            [name = pointer.quoted_name(), verb](std::span<const uint32_t>) {
              return "this " + (verb + (" of " + name)) + " races with a write in the same patch";
            });
}

Scalar Patch::load(Value position, const Scalar& shape) {
  const std::vector<Value> words = e_.b.load(access_of(position), kWords, e_.b.active());
  return {shape.bits,
          shape.is_float,
          {words[kLow], shape.bits == 64 ? words[kHigh] : Value()},
          e_.undefined(e_.compare(Compare::kEq, words[kStamp], emu::lanes::kPoison),
                       "an output of the control shader is used while it is unwritten",
                       "write it first, with a barrier between if another invocation does")};
}

Scalars Patch::load(const Item& pointer, Scalars shapes) {
  for (uint32_t i = 0; i < shapes.size(); ++i) {
    const Value position = position_of(pointer, i);
    shapes[i] = load(position, shapes[i]);
    shapes[i].mark = e_.merge(shapes[i].mark, pointer.parts[kPosition].mark);
    const Value writer = e_.b.load(access_of(position), kWords, e_.b.active())[kStamp];
    // Stamps since the same barrier differ only in the invocation.
    const Value distance = e_.op(Op::kSub, e_.op(Op::kXor, writer, stamp()), 1);
    report_race(e_.compare(Compare::kLtU, distance, (1 << kInvocationBits) - 1), pointer, "read");
  }
  return shapes;
}

// Invocations may all write one value to one place, and then each may read it.
void Patch::store(const Item& pointer, const Scalars& values) {
  e_.report_origin(pointer.parts[kPosition].mark, e_.b.all());
  for (uint32_t i = 0; i < values.size(); ++i) {
    const Pair word = publish(e_, values[i], e_.b.all()).word;
    const emu::lanes::Access access = access_of(position_of(pointer, i));
    e_.b.store(access, std::array{word.low, word.high ? word.high : word.low, stamp()},
               e_.b.active());
    const std::vector<Value> kept = e_.b.load(access, kWords, e_.b.active());
    if (!e_.bounds_errors())
      report_race(e_.compare(Compare::kNe, kept[kLow], word.low), pointer, "write");
    const Value shared = e_.op(Op::kOr, stamp(), 1u << 30);
    e_.b.store(access, std::array{kept[kLow], kept[kHigh], shared},
               e_.b.both(e_.b.active(), e_.compare(Compare::kNe, kept[kStamp], stamp())));
  }
}

void Patch::finish() {
  for (uint32_t level = 0; level < isa::kLevels; ++level) {
    if (!uses_level(tessellation_.tessellator.domain, level)) continue;
    const Value position = e_.word(level);
    const Scalar value = publish(e_, load(position, e_.constant(0, 32, true)), e_.b.all());
    e_.b.store(access_of(position), std::array{value.word.low}, e_.b.active());
  }
}

}  // namespace lockstep::harness::referee
