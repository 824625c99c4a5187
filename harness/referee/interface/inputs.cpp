#include "harness/referee/interface/inputs.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "emu/raster/samples.h"
#include "harness/referee/arithmetic/integers.h"
#include "harness/referee/translate/item.h"
#include "support/error.h"

namespace lockstep::harness::referee {
namespace {

using emu::lanes::Coefficient;
using emu::lanes::Input;
using spv::BuiltIn;

Value remainder(Emitter& e, Value x, Emitter::Operand y) {
  return divide(e, spv::Op::OpUMod, e.integer(x), e.integer(y)).word.low;
}

}  // namespace

Inputs::Inputs(Emitter& e, const spirv::Module& module, isa::Stage stage, Subgroups& subgroups,
               const Links& links, Patch& patch, bool is_per_sample)
    : e_(e),
      module_(module),
      stage_(stage),
      subgroups_(subgroups),
      links_(links),
      patch_(patch),
      is_per_sample_(is_per_sample),
      size_(module.workgroup_size()) {
  if (stage == isa::Stage::kCompute) number_invocations();
}

// The engine runs invocations in order. A run that varies the order gives them each other's ids.
void Inputs::number_invocations() {
  local_index_ = e_.b.input(Input::kLocalIndex);
  for (unsigned axis = 0; axis < 3; ++axis)
    workgroup_[axis] = e_.b.input(Input::kWorkgroupX + axis);
  if (!e_.setting.takes(protocol::kOrder)) return;

  const uint32_t seed = e_.setting.options.seed;
  for (unsigned axis = 0; axis < 3; ++axis) {
    const Value base = e_.b.uniform(kGroupBase + axis);
    const Value next = e_.op(Op::kAdd, e_.op(Op::kSub, workgroup_[axis], base), 1 + seed);
    const Value moved = e_.op(Op::kMul, next, e_.b.uniform(kGroupStep + axis));
    workgroup_[axis] =
        e_.op(Op::kAdd, base, remainder(e_, moved, e_.b.uniform(kGroupCount + axis)));
  }
  // Shaders count on the invocations of a subgroup being neighbours.
  const auto is_cross_lane = [](const spirv::Instruction* in) {
    return Subgroups::computes(in->op);
  };
  if (std::ranges::any_of(module_.reachable(), is_cross_lane)) return;
  const uint32_t count = size_[0] * size_[1] * size_[2];
  const Value next = e_.op(Op::kAdd, local_index_, 1 + seed);
  local_index_ = remainder(e_, e_.op(Op::kMul, next, coprime_step(count, seed)), count);
}

Pair Inputs::id() {
  if (stage_ == isa::Stage::kFragment)
    return {e_.b.input(Input::kPixelX), e_.b.input(Input::kPixelY)};
  if (stage_ == isa::Stage::kVertex)
    return {e_.b.input(Input::kVertexIndex),
            e_.op(Op::kAdd, e_.b.input(Input::kInstance), e_.b.uniform(kBaseInstance))};
  if (stage_ == isa::Stage::kEvaluation)
    return {e_.b.input(Input::kPrimitiveIndex),
            e_.op(Op::kMulAdd, e_.b.input(Input::kTessU), 31, e_.b.input(Input::kTessV))};
  if (stage_ != isa::Stage::kCompute)
    return {e_.b.input(Input::kPrimitiveIndex), e_.b.input(Input::kInvocation)};
  Value number = e_.word(0);
  for (unsigned axis = 3; axis-- != 0;) {
    number = e_.op(Op::kMulAdd, number, e_.b.uniform(kGroupCount + axis),
                   e_.op(Op::kSub, workgroup_[axis], e_.b.uniform(kGroupBase + axis)));
  }
  return {number, local_index_};
}

Value Inputs::local_id(unsigned axis) {
  if (!e_.setting.takes(protocol::kOrder)) return e_.b.input(Input::kLocalX + axis);
  const uint32_t stride = std::reduce(size_.begin(), size_.begin() + axis, 1u, std::multiplies());
  return remainder(
      e_, divide(e_, spv::Op::OpUDiv, e_.integer(local_index_), e_.integer(stride)).word.low,
      size_[axis]);
}

Value Inputs::compute_built_in(BuiltIn which, unsigned index) {
  switch (which) {
    case BuiltIn::LocalInvocationIndex: return local_index_;
    case BuiltIn::LocalInvocationId: return local_id(index);
    case BuiltIn::WorkgroupId: return workgroup_.at(index);
    case BuiltIn::GlobalInvocationId:
      return e_.op(Op::kMulAdd, workgroup_.at(index), size_[index], local_id(index));
    case BuiltIn::NumWorkgroups: return e_.b.uniform(kGroupCount + index);
    case BuiltIn::WorkgroupSize: return e_.word(size_.at(index));
    default: break;
  }
  const uint32_t size = subgroups_.size();
  const Value lane = subgroups_.lane();
  const Value next = e_.op(Op::kAdd, lane, 1);
  const auto mask = [&](Emitter::Operand first, Emitter::Operand end) {
    return subgroups_.lanes_between(first, end).at(index).word.low;
  };
  switch (which) {
    case BuiltIn::SubgroupSize: return e_.word(size);
    case BuiltIn::SubgroupLocalInvocationId: return lane;
    case BuiltIn::SubgroupId:
      return e_.op(Op::kShrU, e_.b.input(Input::kLocalIndex), std::countr_zero(size));
    case BuiltIn::NumSubgroups: return e_.word(divide_up(size_[0] * size_[1] * size_[2], size));
    case BuiltIn::SubgroupEqMask: return mask(lane, next);
    case BuiltIn::SubgroupGeMask: return mask(lane, size);
    case BuiltIn::SubgroupGtMask: return mask(next, size);
    case BuiltIn::SubgroupLeMask: return mask(0u, next);
    case BuiltIn::SubgroupLtMask: return mask(0u, lane);
    default: unsupported("the built-in with number {}", static_cast<unsigned>(which));
  }
}

// The error is for a value near 1.
Float Inputs::port(Input input, double error) {
  const Float x{{&e_, {e_.b.input(input)}}};
  return widen(x, [&] { return x.value.like(error); });
}

Scalar Inputs::built_in(const Port& in, const Scalar& shape) {
  const auto integer = [&](Value word) { return resize(e_, e_.integer(word), shape.bits, false); };
  const auto real = [&](Float x) { return to_scalar(x, shape.bits); };
  const bool is_foreign = e_.setting.takes(protocol::kFixedFunction);
  switch (*in.built_in) {
    case BuiltIn::VertexIndex: return integer(id().low);
    case BuiltIn::InstanceIndex: return integer(id().high);
    case BuiltIn::BaseVertex: return integer(e_.b.uniform(kBaseVertex));
    case BuiltIn::BaseInstance: return integer(e_.b.uniform(kBaseInstance));
    case BuiltIn::DrawIndex: return integer(e_.b.uniform(kDrawIndex));
    case BuiltIn::ViewIndex: return integer(e_.b.uniform(kViewIndex));
    case BuiltIn::DeviceIndex: return shape;
    case BuiltIn::ViewportIndex: return integer(e_.b.input(Input::kViewport));
    case BuiltIn::InvocationId: return integer(e_.b.input(Input::kInvocation));
    case BuiltIn::PatchVertices:
      return integer(stage_ == isa::Stage::kControl ? e_.b.input(Input::kCorners)
                                                    : e_.word(links_.tessellation.vertices));
    case BuiltIn::TessCoord: return tessellation_coordinate(in.word);
    case BuiltIn::TessLevelOuter:
    case BuiltIn::TessLevelInner: return handed(in, shape, std::nullopt);
    case BuiltIn::FrontFacing: return integer(e_.b.input(Input::kFrontFacing));
    case BuiltIn::SampleId: return integer(e_.b.input(Input::kSampleIndex));
    case BuiltIn::PrimitiveId: return integer(e_.b.input(Input::kPrimitiveIndex));
    case BuiltIn::Layer:
      return integer(e_.op(Op::kSub, e_.b.input(Input::kLayer), e_.b.uniform(kViewIndex)));
    case BuiltIn::HelperInvocation: return e_.boolean(e_.b.invert(e_.b.coverage()));
    case BuiltIn::SampleMask: {
      const Value own =
          is_per_sample_ ? e_.op(Op::kShl, 1, e_.b.input(Input::kSampleIndex)) : e_.word(~0u);
      return in.word == 0 ? integer(e_.op(Op::kAnd, e_.b.input(Input::kSampleMask), own)) : shape;
    }
    case BuiltIn::PointCoord:
      return real(port(Input::kPointS + in.word, is_foreign ? 0x1p-10 : 0x1p-20));
    case BuiltIn::SamplePosition: return real(fract(port(Input::kFragX + in.word, 0)));
    case BuiltIn::FragCoord:
      if (in.word < 2) return real({{&e_, {e_.b.input(Input::kFragX + in.word)}}});
      if (in.word == 2) return real(port(Input::kFragZ, is_foreign ? 0x1p-20 : 0x1p-23));
      return real(widen(port(Input::kFragRcpW, 0),
                        [&] { return port(Input::kFragRcpW, 0).value * 0x1p-20; }));
    default: break;
  }
  const bool is_of_subgroup =
      *in.built_in >= BuiltIn::SubgroupSize && *in.built_in <= BuiltIn::SubgroupLocalInvocationId;
  if (is_of_subgroup || *in.built_in >= BuiltIn::SubgroupEqMask)
    e_.remark(e_.b.all(), protocol::kUsesSubgroups, "");
  Scalar value = integer(compute_built_in(*in.built_in, in.word));
  if (shape.bits == 64 && *in.built_in >= BuiltIn::SubgroupEqMask)
    value.word.high = compute_built_in(*in.built_in, 1);
  return value;
}

Scalar Inputs::attribute(const Port& in, const Scalar& shape) {
  const auto word = [&](uint32_t at) { return e_.b.vertex_attribute(at / 4, at % 4); };
  if (shape.bits == 64) return {64, shape.is_float, {word(in.word), word(in.word + 1)}};
  if (!shape.is_float) return resize(e_, e_.integer(word(in.word)), shape.bits, false);
  Float x{{&e_, {word(in.word)}}};
  if (e_.setting.attributes.at(in.word / 4).numeric <= isa::Numeric::kSnorm)
    x = widen(x, [&] { return abs(x.value) * 0x1p-22; });
  return shape.bits == 16 ? to_half(x) : to_scalar(x, 32);
}

// A tessellator may work with 16 bits after the point.
Scalar Inputs::tessellation_coordinate(unsigned axis) {
  const double error = e_.setting.takes(protocol::kFixedFunction) ? 0x1p-15 : 0;
  if (axis < 2) return to_scalar(port(Input::kTessU + axis, error), 32);
  if (links_.tessellation.tessellator.domain != isa::Domain::kTriangles)
    return e_.constant(0, 32, true);
  const Float u = port(Input::kTessU, error);
  return to_scalar(Float{u.value.like(1)} - u - port(Input::kTessV, error), 32);
}

Scalar Inputs::unwritten(Scalar shape) {
  shape.mark = e_.undefined(e_.b.all(),
                            fmt::format("an input is used that the {} leaves unwritten",
                                        links_.follows_vertex ? "vertex shader" : "stage before"),
                            "write it there");
  return shape;
}

Scalar Inputs::handed(const Port& in, const Scalar& shape, std::optional<uint32_t> vertex) {
  if (stage_ == isa::Stage::kEvaluation) {
    const auto place = links_.tessellation.layout.find(in, vertex.has_value());
    if (!place || vertex >= links_.tessellation.vertices) return unwritten(shape);
    return patch_.load(e_.word(place->first + vertex.value_or(0) * place->stride), shape);
  }
  const uint32_t word = handed_word(in).value();
  if (!links_.written.test(word)) return unwritten(shape);
  const std::vector<Value> words =
      e_.b.load({.space = emu::lanes::Space::kShared,
                 .offset = e_.op(Op::kAdd, e_.b.input(Input::kInputEntry),
                                 vertex.value() * kInputVertexBytes + 4 * word)},
                shape.bits == 64 ? 2 : 1, e_.b.active());
  Scalar value{64, shape.is_float, {words.front(), words.back()}};
  if (shape.bits != 64) value = {32, shape.is_float, {words[0]}};
  if (shape.bits < 32)
    value = shape.is_float ? to_half(to_float(e_, value)) : resize(e_, value, shape.bits, false);
  value.mark = e_.undefined(e_.compare(Compare::kLeU, e_.b.input(Input::kCorners), *vertex),
                            "an input is used of a vertex that the primitive lacks",
                            "keep the index below the number of vertices");
  return value;
}

Inputs::Weights Inputs::weights(const Port& in) {
  const Input centre = in.is_linear ? Input::kLinearI : Input::kPerspectiveI;
  const unsigned where = in.is_per_sample || is_per_sample_ ? 4 : in.is_centroid ? 2 : 0;
  Weights weights;
  for (unsigned i = 0; i < 2; ++i) {
    weights[i] = {{&e_, {e_.b.input(centre + (where + i))}}};
    // A centroid may be any covered place in the pixel.
    if (where == 2 && e_.setting.takes(protocol::kFixedFunction)) {
      const Float middle = port(centre + i, 0);
      const Real pixel = abs(subgroups_.derivative(middle, 0, Derivative::kFine).value) +
                         abs(subgroups_.derivative(middle, 1, Derivative::kFine).value);
      weights[i].radius = select(equal(middle.value, weights[i].value), pixel.like(0), pixel);
    }
  }
  return weights;
}

Scalar Inputs::varying(const Port& in, const Scalar& shape, const Weights& weights) {
  const uint32_t word = *varying_of(in);
  const auto coefficient = [&](Coefficient which, uint32_t at) { return e_.b.varying(at, which); };
  if (!links_.written.test(word)) return unwritten(shape);
  const Value first = coefficient(Coefficient::kFirst, word);
  if (shape.bits == 64)
    return {64, shape.is_float, {first, coefficient(Coefficient::kFirst, word + 1)}};
  if (!shape.is_float) return resize(e_, e_.integer(first), shape.bits, false);
  Float x{{&e_, {first}}};
  if (!in.is_flat) {
    const Real along_i{&e_, {coefficient(Coefficient::kDeltaI, word)}};
    const Real along_j{&e_, {coefficient(Coefficient::kDeltaJ, word)}};
    const Real corner = x.value;
    x.value = corner + weights[0].value * along_i + weights[1].value * along_j;
    x = widen(x, [&] {
      const double share = e_.setting.takes(protocol::kFixedFunction) ? 0x1p-19 : 0x1p-21;
      const Real terms = abs(corner) + abs(along_i) * max(abs(weights[0].value), corner.like(1)) +
                         abs(along_j) * max(abs(weights[1].value), corner.like(1));
      return terms * share + weights[0].bound() * abs(along_i) + weights[1].bound() * abs(along_j);
    });
    x = with_mark(x, e_.unspecified(e_.b.invert(abs(x.value) < 0x1p120),
                                    "a huge value or a NaN is interpolated"));
  }
  return shape.bits == 16 ? to_half(x) : to_scalar(in.is_relaxed ? widen_to_half(x) : x, 32);
}

Scalars Inputs::read(const spirv::Variable& variable) {
  Scalars values = zeros_of(e_, module_, variable.pointee);
  if (const auto vertex = vertex_of(module_, stage_, variable)) {
    const std::vector<Port> ports = ports_of(module_, *vertex);
    for (uint32_t i = 0; i < values.size(); ++i)
      values[i] = handed(ports[i % ports.size()], values[i], i / ports.size());
    return values;
  }
  for (size_t i = 0; const Port& in : ports_of(module_, variable)) {
    Scalar& value = values.at(i++);
    value = !varying_of(in)                     ? built_in(in, value)
            : stage_ == isa::Stage::kEvaluation ? handed(in, value, std::nullopt)
            : stage_ == isa::Stage::kVertex     ? attribute(in, value)
                                                : varying(in, value, weights(in));
  }
  return values;
}

Scalars Inputs::read_at(const spirv::Variable& variable, const std::optional<Weights>& offset) {
  Scalars values = zeros_of(e_, module_, variable.pointee);
  const bool was_per_sample = std::exchange(is_per_sample_, is_per_sample_ && !offset);
  for (size_t i = 0; Port in : ports_of(module_, variable)) {
    in.is_per_sample = false;
    in.is_centroid = !offset;
    Weights at = weights(in);
    for (Float& weight : at) {
      if (!offset) break;
      const Float x = subgroups_.derivative(weight, 0, Derivative::kAny);
      const Float y = subgroups_.derivative(weight, 1, Derivative::kAny);
      // An offset has four bits, and perspective bends the weights between the pixels.
      weight = widen(weight + x * (*offset)[0] + y * (*offset)[1],
                     [&] { return (abs(x.value) + abs(y.value)) * 0x1p-4; });
    }
    values.at(i) = varying(in, values[i], at);
    if (offset)
      values[i].mark = e_.merge(values[i].mark, e_.merge((*offset)[0].mark, (*offset)[1].mark));
    ++i;
  }
  is_per_sample_ = was_per_sample;
  return values;
}

std::array<Float, 2> Inputs::offset_of_sample(const Scalar& sample) {
  const uint32_t samples = e_.setting.samples;
  const Value mark = e_.merge(
      sample.mark,
      e_.undefined(samples > 1 ? e_.compare(Compare::kLeU, samples, sample.word.low) : e_.b.none(),
                   "an input is interpolated at a sample that the pixel lacks",
                   "keep the index below the number of samples"));
  const Float zero{{&e_, {e_.word(0)}}, {}, mark};
  std::array offset{zero, zero};
  for (uint32_t i = 0; i < samples; ++i) {
    const auto [x, y] = emu::raster::sample_position(samples, i);
    const Mask is_it = e_.compare(Compare::kEq, sample.word.low, i);
    offset[0].value = select(is_it, zero.value.like(x / 16.0 - 0.5), offset[0].value);
    offset[1].value = select(is_it, zero.value.like(y / 16.0 - 0.5), offset[1].value);
  }
  return offset;
}

}  // namespace lockstep::harness::referee
