#include "harness/referee/translate/sampling.h"

#include <cmath>

namespace lockstep::harness::referee {
namespace {

// Of the emulators' own sampler.
constexpr int kOwnSubtexelBits = 8;
// The level of detail has at least four bits, and its logarithm may be a straight line.
constexpr float kLodError = 0.15f;

}  // namespace

// The scale factor may be anything from the largest derivative to the root of the number of axes
// times their sum.
Real Sampler::vary_gradients(Sampling& s, std::span<const Real> size, Value key) {
  const bool is_free = e_.setting.takes(protocol::kFixedFunction) || !s.is_implicit || s.is_cube;
  Real ideal = constant(0x1p-60f);
  Real least = ideal;
  Real most = ideal;
  for (const Floats& gradient : s.gradients) {
    Real squares = constant(0);
    Real sum = squares;
    for (size_t axis = 0; axis < gradient.size(); ++axis) {
      const Real texels = abs(gradient[axis].value) * size[axis];
      least = max(least, texels);
      squares = squares + texels * texels;
      sum = sum + texels;
    }
    ideal = max(ideal, squares.apply(Op::kFSqrt));
    most = max(most, sum * std::sqrt(std::max<size_t>(gradient.size(), 2)));
  }
  const Real down = s.is_cube ? constant(-1) : (least / ideal).apply(Op::kFLog2);
  const Real up = s.is_cube ? constant(1.5f) : (most / ideal).apply(Op::kFLog2);
  const Real sway = real(e_.sway(key, 2));
  Real shift =
      is_free ? abs(sway) * select(sway < 0, down + -kLodError, up + kLodError) : sway * 0x1p-7;
  if (s.bias) shift = shift + spend(*std::exchange(s.bias, std::nullopt));
  const Real factor = shift.apply(Op::kFExp2);
  for (Floats& gradient : s.gradients) {
    for (Float& part : gradient) part = {spend(part) * factor};
  }
  return ideal * factor * 2;
}

// A level that has few enough digits is exact, but for a tie between two.
Real Sampler::vary_lod(Float& lod) {
  const Real sixteenths = lod.value * 16;
  const Mask is_exact = e_.b.without(equal(sixteenths, sixteenths.apply(Op::kFFloor)),
                                     equal(lod.value.apply(Op::kFFract), constant(0.5f)));
  const float error = e_.setting.takes(protocol::kFixedFunction) ? 0x1p-4f : 0x1p-8f;
  lod = widen(lod, [&] { return select(is_exact, constant(0), constant(error)); });
  return lod.value.apply(Op::kFCeil).apply(Op::kFExp2);
}

void Sampler::vary(Sampling& s, const emu::lanes::ImageAccess& access) {
  const std::array extent =
      e_.b.image({.op = emu::lanes::ImageOp::kQuerySize, .image = access.image}, e_.b.active());
  std::vector<Real> size;
  Value key = e_.word(0);
  Real major = constant(0);
  for (const Float& coordinate : s.coordinates) {
    const Value texels = e_.op(Op::kUToF, extent[s.is_cube ? 0 : size.size()]);
    size.push_back(select(has(flags_, kUnnormalized), constant(1), real(texels)));
    key = e_.op(Op::kMulAdd, key, 31, coordinate.value.word.low);
    major = max(major, abs(coordinate.value));
  }
  // A face spans twice the major axis.
  for (Real& texels : size) texels = s.is_cube ? texels / (major * 2) : texels;

  for (unsigned axis = 0; s.is_implicit && axis < 2; ++axis) {
    for (const Float& coordinate : s.coordinates)
      s.gradients[axis].push_back(quads_.derivative(coordinate, axis, Derivative::kAny));
  }
  const Real scale = s.lod                     ? vary_lod(*s.lod)
                     : !s.gradients[0].empty() ? vary_gradients(s, size, key)
                                               : constant(1);
  const Real coarsest = real(e_.op(Op::kUToF, e_.op(Op::kShl, 1, e_.op(Op::kSub, extent[3], 1))));
  const bool is_foreign = e_.setting.takes(protocol::kFixedFunction);
  const int bits = is_foreign ? std::min<int>(e_.setting.options.subtexel_bits, kOwnSubtexelBits)
                              : kOwnSubtexelBits;
  const Real texels =
      max(min(scale, coarsest), constant(1)) * std::ldexp(is_foreign ? 2 : 1, -bits);
  for (unsigned axis = 0; axis < size.size(); ++axis) {
    Float& coordinate = s.coordinates[axis];
    // Some samplers hold coordinates in 16 bits.
    const Real reach = coordinate.bound() + texels / size[axis] + abs(coordinate.value) * 0x1p-22 +
                       (is_foreign ? 0x1p-15 : 0);
    coordinate = {coordinate.value + reach * real(e_.sway(key, axis))};
  }
  if (s.layer) s.layer = widen(*s.layer, [&] { return constant(0x1p-10f); });
  // A device may round the reference to the format's own steps.
  if (s.reference) s.reference = widen(*s.reference, [&] { return real(image_[kTexelStep]); });
}

Value Sampler::fill(Sampling s, emu::lanes::ImageAccess& access) {
  Value mark;
  for (const Floats& floats : {s.coordinates, s.gradients[0], s.gradients[1]}) {
    for (const Float& x : floats) mark = e_.merge(mark, x.mark);
  }
  for (const auto& x : {s.layer, s.reference, s.bias, s.lod, s.min_lod})
    mark = e_.merge(mark, x ? x->mark : Value());
  if (s.is_implicit) {
    // Without a choice of level or of filter, the derivatives decide nothing.
    const Mask has_choice =
        e_.b.either(e_.b.both(has(image_[kImageFlags], kHasLevels), has(flags_, kHasLevels)),
                    has(flags_, kFiltersDiffer));
    mark =
        e_.merge(mark, quads_.mark_broken_quads(
                           access.op == emu::lanes::ImageOp::kQueryLod ? e_.b.all() : has_choice));
  }
  if (e_.bounds_errors()) vary(s, access);
  if (e_.setting.takes(protocol::kFixedFunction))
    mark = e_.merge(mark, e_.unspecified(has(flags_, kAnisotropic),
                                         "each device filters anisotropically in its own way"));

  const auto spent = [&](const std::optional<Float>& x) {
    return x ? spend(*x).word.low : Value();
  };
  for (size_t axis = 0; axis < s.coordinates.size(); ++axis) {
    access.coordinates[axis] = spent(s.coordinates[axis]);
    if (s.gradients[0].empty()) continue;
    access.ddx[axis] = spent(s.gradients[0][axis]);
    access.ddy[axis] = spent(s.gradients[1][axis]);
  }
  if (s.layer) access.coordinates.at(s.coordinates.size()) = spent(s.layer);
  access.reference = spent(s.reference);
  access.bias = spent(s.bias);
  access.lod = spent(s.lod);
  access.min_lod = spent(s.min_lod);
  return mark;
}

// Other devices filter in the format's own precision.
Float Sampler::bound(Float texel) const {
  return widen(texel, [&] {
    const Real size = abs(texel.value);
    if (!e_.setting.takes(protocol::kFixedFunction))
      return select(equal(size, constant(1)), constant(0), size * 0x1p-21);
    const Real step = real(image_[kTexelStep]);
    const Real share = size * real(image_[kTexelShare]);
    const Real converted = select(has(image_[kImageFlags], kSrgb), share + 0x1p-12, step * 0x1p-7);
    const Real error = select(has(flags_, kLinear), step * 2 + share * 2, converted);
    return select(is_zero(size), constant(0), error);
  });
}

}  // namespace lockstep::harness::referee
