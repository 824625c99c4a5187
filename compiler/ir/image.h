// The operands of image operations, by name. An instruction lists only those that are present.
#pragma once

#include "compiler/ir/ir.h"

namespace lockstep::compiler::ir {

// Sampling takes float coordinates, layer and LOD; everything else takes integers. All are 32-bit.
// The front end divides projective coordinates. A cube that is loaded or stored is addressed as a
// 2D array: x, y, and in kLayer the face plus six times the layer.
enum ImageOperand : uint8_t {
  kImage,
  kSampler,
  kX,
  kY,
  kZ,
  kLayer,
  kLod,
  kBias,
  kMinLod,
  kCompare,
  kSampleIndex,
  kOffsetX,
  kOffsetY,
  kOffsetZ,
  kDdxX,
  kDdxY,
  kDdxZ,
  kDdyX,
  kDdyY,
  kDdyZ,
  kData0,  // A store has four; an atomic has its data, then what it compares with.
  kData1,
  kData2,
  kData3,
  kImageOperandCount,
};

struct ImageAccess {
  Image image;
  std::array<Value, kImageOperandCount> operands;  // Absent ones are Value().

  Value& operator[](unsigned operand) { return operands[operand]; }
  Value operator[](unsigned operand) const { return operands[operand]; }
};

ImageAccess unpack_image(const Instruction& instruction, Values operands);
inline ImageAccess unpack_image(const Shader& shader, Value value) {
  return unpack_image(shader[value], shader.operands(value));
}

// Without the layer.
constexpr unsigned coordinate_count(Dim dim) {
  return dim == Dim::k2D ? 2 : dim == Dim::k3D || dim == Dim::kCube ? 3 : 1;
}

// Whether an instruction reads its operands in the other lanes of its quad.
bool needs_helpers(const Instruction& instruction);

}  // namespace lockstep::compiler::ir
