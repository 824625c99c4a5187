// The instructions that only compute.
#pragma once

#include "harness/referee/arithmetic/floats.h"

namespace lockstep::harness::referee {

// One instruction, with its operands translated.
struct Operation {
  // A scalar beside vectors stands for each of their components.
  const Scalar& at(size_t operand, size_t component) const {
    const Scalars& scalars = operands.at(operand);
    return scalars.at(scalars.size() == 1 ? 0 : component);
  }
  Float real(size_t operand, size_t component) const { return to_float(e, at(operand, component)); }
  Floats reals(size_t operand) const { return to_floats(e, operands.at(operand)); }
  Scalars from_floats(const Floats& floats) const;

  template <class Make>
  Scalars each(const Make& make) const {
    Scalars results;
    for (size_t i = 0; i < count; ++i) results.push_back(make(i));
    return results;
  }
  template <class Make>
  Scalars each_float(const Make& make) const {
    return each([&](size_t i) { return to_scalar(make(i), bits); });
  }

  Emitter& e;
  std::vector<Scalars> operands;
  // Of the result, or of its first member if it is a structure.
  unsigned bits = 32;
  bool is_float = false;
  size_t count = 1;
  size_t rows = 1;  // Of a matrix.
  std::optional<spv::FPRoundingMode> rounding;
};

// Each gives nothing for an instruction that is not its own.
std::optional<Scalars> compute_integer(spv::Op op, const Operation& operation);
std::optional<Scalars> compute_float(spv::Op op, const Operation& operation);
std::optional<Scalars> convert(spv::Op op, const Operation& operation);
// These take an instruction of GLSL.std.450. Modf and Frexp give both parts, as their structures
// do.
std::optional<Scalars> compute_function(uint32_t function, const Operation& operation);
std::optional<Scalars> compute_geometric(uint32_t function, const Operation& operation);
std::optional<Scalars> pack(uint32_t function, const Operation& operation);

Float dot(std::span<const Float> x, std::span<const Float> y);
// Rounds to a half, in either direction unless one is given.
Scalar to_half(Float x, std::optional<spv::FPRoundingMode> rounding = {});

}  // namespace lockstep::harness::referee
