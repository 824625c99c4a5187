// The functions of GLSL.std.450 that take whole vectors and matrices.
#include <spirv/unified1/GLSL.std.450.h>

#include "harness/referee/arithmetic/operations.h"

namespace lockstep::harness::referee {
namespace {

Float length(const Floats& x) { return sqrt(dot(x, x)); }

size_t order_of(const Floats& matrix) {
  return matrix.size() == 4 ? 2 : matrix.size() == 9 ? 3 : 4;
}

Float determinant(const Floats& matrix);

Float cofactor(const Floats& matrix, size_t column, size_t row) {
  const size_t order = order_of(matrix);
  Floats minor;
  for (size_t i = 0; i < matrix.size(); ++i) {
    if (i / order != column && i % order != row) minor.push_back(matrix[i]);
  }
  return (column + row) % 2 == 0 ? determinant(minor) : -determinant(minor);
}

Float determinant(const Floats& matrix) {
  if (matrix.size() == 1) return matrix[0];
  Floats cofactors;
  for (size_t row = 0; row < order_of(matrix); ++row) cofactors.push_back(cofactor(matrix, 0, row));
  return dot(cofactors, matrix);
}

Scalars inverse(const Operation& o) {
  const Floats matrix = o.reals(0);
  Float divisor = determinant(matrix);
  divisor =
      with_mark(divisor, o.e.undefined(is_zero(divisor.value), "a singular matrix is inverted",
                                       "test the determinant first"));
  return o.each_float([&](size_t i) { return cofactor(matrix, i % o.rows, i / o.rows) / divisor; });
}

Scalars refract(const Operation& o) {
  const Floats incident = o.reals(0);
  const Floats normal = o.reals(1);
  Float ratio = o.real(2, 0);
  ratio.value = ratio.value.as_wide_as(normal[0].value);
  if (ratio.radius) ratio.radius = ratio.radius.as_wide_as(ratio.value);
  const Float along = dot(normal, incident);
  const Float square = -(ratio * ratio * (-(along * along) + 1)) + 1;
  const Scalar reflects = decide(Compare::kFLt, square, square.like(0));
  const Float share = ratio * along + sqrt(max(square, square.like(0)));
  return o.each_float([&](size_t i) {
    return select(reflects, share.like(0), ratio * incident[i] - share * normal[i]);
  });
}

}  // namespace

std::optional<Scalars> compute_geometric(uint32_t function, const Operation& o) {
  switch (function) {
    case GLSLstd450Length: return o.from_floats({length(o.reals(0))});
    case GLSLstd450Distance: {
      Floats difference = o.reals(0);
      for (size_t i = 0; i < difference.size(); ++i) difference[i] = difference[i] - o.real(1, i);
      return o.from_floats({length(difference)});
    }
    case GLSLstd450Normalize: {
      const Floats x = o.reals(0);
      const Float size = length(x);
      return o.each_float([&](size_t i) { return x[i] / size; });
    }
    case GLSLstd450Cross:
      return o.each_float([&](size_t i) {
        const size_t j = (i + 1) % 3;
        const size_t k = (i + 2) % 3;
        return o.real(0, j) * o.real(1, k) - o.real(0, k) * o.real(1, j);
      });
    case GLSLstd450FaceForward: {
      const Float along = dot(o.reals(2), o.reals(1));
      const Scalar faces = decide(Compare::kFLt, along, along.like(0));
      return o.each_float([&](size_t i) { return select(faces, o.real(0, i), -o.real(0, i)); });
    }
    case GLSLstd450Reflect: {
      const Float twice_along = dot(o.reals(1), o.reals(0)) * 2;
      return o.each_float([&](size_t i) { return o.real(0, i) - twice_along * o.real(1, i); });
    }
    case GLSLstd450Refract: return refract(o);
    case GLSLstd450Determinant: return o.from_floats({determinant(o.reals(0))});
    case GLSLstd450MatrixInverse: return inverse(o);
    default: return std::nullopt;
  }
}

}  // namespace lockstep::harness::referee
