#include "harness/referee/interface/outputs.h"

#include <algorithm>

#include "harness/referee/arithmetic/floats.h"
#include "harness/referee/arithmetic/integers.h"
#include "harness/referee/resources.h"

namespace lockstep::harness::referee {

namespace output = emu::lanes::output;
using spv::BuiltIn;

void Outputs::put(unsigned word, Value value) {
  if (linkage_ == nullptr) return e_.b.write(e_.b.output(word), value, e_.b.active());
  e_.b.store({.space = emu::lanes::Space::kShared, .offset = e_.op(Op::kAdd, place_, 4 * word)},
             {&value, 1}, e_.b.active());
  std::vector<emu::Linkage::EntryWord>& words = linkage_->output_words;
  if (std::ranges::count(words, word, &emu::Linkage::EntryWord::word) == 0)
    words.push_back({static_cast<uint16_t>(word), static_cast<uint16_t>(word)});
}

void Outputs::give(unsigned word, const Scalar& value, bool is_signed) {
  Scalar given =
      publish(e_, value.is_float && value.bits == 16 ? to_scalar(to_float(e_, value), 32) : value,
              e_.b.all());
  if (given.bits < 32) given = resize(e_, given, 32, is_signed);
  put(word, given.word.low);
  if (given.bits == 64) put(word + 1, given.word.high);
}

void Outputs::write_built_in(const Port& port, const Scalar& value) {
  switch (*port.built_in) {
    case BuiltIn::Position: return position_.push_back(value);
    case BuiltIn::PointSize:
      if (!e_.setting.may_draw_points) return;
      // Sizes come in steps, which may be as coarse as an eighth of a pixel.
      return give(
          output::kPointSize,
          to_scalar(widen(to_float(e_, value),
                          [&] {
                            return Real{
                                &e_,
                                {e_.b.constant_float(
                                    e_.setting.takes(protocol::kFixedFunction) ? 0.125f : 0)}};
                          }),
                    32));
    case BuiltIn::Layer: return give(output::kLayer, value);
    case BuiltIn::ViewportIndex: return give(output::kViewport, value);
    case BuiltIn::PrimitiveId: return give(output::kPrimitiveIndex, value);
    case BuiltIn::ClipDistance: return give(output::distance(port.word), value);
    case BuiltIn::CullDistance:
      return give(output::distance(interface_.clip_distances + port.word), value);
    case BuiltIn::FragDepth:
      return give(output::kDepth, to_scalar(widen_to_format(to_float(e_, value),
                                                            e_.b.uniform(kDepthStep), e_.word(0)),
                                            32));
    case BuiltIn::FragStencilRefEXT: return give(output::kStencil, value);
    case BuiltIn::SampleMask: return port.word == 0 ? give(output::kSampleMask, value) : void();
    default: return;
  }
}

bool Outputs::is_stored(unsigned word) const {
  return word % 4 < e_.setting.colors.at(word / 4).channel_count() &&
         (e_.setting.write_masks[word / 4] >> word % 4 & 1) != 0;
}

void Outputs::write_color(const Port& port, Scalar value, bool is_signed) {
  const unsigned target = port.word / 4;
  const unsigned channel = port.word % 4;
  const isa::Format& format = e_.setting.colors.at(target);
  // The first alpha may decide coverage, even with nothing attached there.
  if (!format && port.word != 3) return;
  colors_.set(port.word);
  // An alpha that the attachment lacks may still be blended with.
  if (!is_stored(port.word)) value.mark = {};
  if (value.is_float) {
    const auto [step, share] = resolution_of(format);
    Float x =
        widen_to_format(to_float(e_, value), e_.b.constant_float(step), e_.b.constant_float(share));
    // A chip may hand halves to an attachment that holds no more.
    if (port.is_relaxed || step > 0x1p-11f || share >= 0x1p-10f) x = widen_to_half(x);
    value = to_scalar(x, 32);
  }
  give(output::color(port.is_second_source ? 1 : target, channel), value, is_signed);
}

void Outputs::write(const spirv::Variable& declared, const Variable& variable,
                    const Scalars& values) {
  for (size_t i = 0; const Port& port : ports_of(module_, declared)) {
    const bool is_written = variable.slots[i].is_ever_written;
    Scalar value = values.at(i++);
    const bool is_handed = precedes_rasterizer(interface_.stage) && !links_.feeds_rasterizer;
    const std::optional<uint32_t> word = is_handed ? handed_word(port) : varying_of(port);
    if (port.built_in && is_handed && !is_written) continue;
    if (port.built_in && is_written && !is_handed) write_built_in(port, value);
    if (interface_.stage == isa::Stage::kFragment) {
      if (word) write_color(port, value, module_.scalar_type(declared.pointee).is_signed);
    } else if (word && links_.read.test(*word)) {
      if (port.is_relaxed && value.is_float)
        value = to_scalar(widen_to_half(to_float(e_, value)), 32);
      give(output::varying(*word), value);
    }
  }
}

// Equal positions move alike, so that meshes stay closed and a second pass meets the first's
// depths.
void Outputs::write_position() {
  position_.resize(4, e_.constant(0, 32, true));
  Value key = e_.word(0);
  for (const Scalar& part : position_) key = e_.op(Op::kMulAdd, key, 31, part.word.low);
  const Real w = abs(to_float(e_, position_[3]).value);
  for (unsigned axis = 0; axis < 4; ++axis) {
    Float x = to_float(e_, position_[axis]);
    if (e_.setting.takes(protocol::kFixedFunction) && axis < 3) {
      const Real step{&e_, {e_.b.uniform(axis < 2 ? kSnap + axis : kDepthStep)}};
      Real moved =
          x.value + w * (axis < 2 ? step : step + 0x1p-21) * Real{&e_, {e_.sway(key, axis)}};
      // What lies on a clip plane stays inside it.
      if (axis == 2) moved = min(max(moved, min(x.value, w.like(0))), max(x.value, w));
      x.value = moved;
    }
    give(output::position(axis), to_scalar(x, 32));
  }
}

void Outputs::write_all(Variables& variables) {
  for (const spirv::Variable& global : module_.used_variables()) {
    if (global.storage != spv::StorageClass::Output) continue;
    if (module_.decoration(global.id, spv::Decoration::Stream).value_or(0) != 0) continue;
    Variable& variable = variables.declare(global.id, global.pointee);
    write(global, variable, variables.load(variable));
  }
  finish();
}

void Outputs::finish() {
  if (links_.feeds_rasterizer) return write_position();
  if (interface_.stage != isa::Stage::kFragment || !e_.bounds_errors()) return;
  for (unsigned word = 0; word < colors_.size(); ++word) {
    const isa::Format& format = e_.setting.colors[word / 4];
    if (colors_.test(word) || !is_stored(word)) continue;
    Scalar missing = e_.constant(0, 32, !format.is_integer());
    missing.mark = e_.unspecified(
        e_.b.all(), "the fragment shader has no output for a channel of an attachment");
    give(word, missing);
  }
}

}  // namespace lockstep::harness::referee
