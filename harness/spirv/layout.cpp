#include "harness/spirv/layout.h"

#include <algorithm>

namespace lockstep::harness::spirv {

using spv::Decoration;
using spv::Op;

Part element_of(const Module& module, const Layout& whole) {
  const Type& type = module.type(whole.type);
  Part part{whole};
  part.layout.type = type.element;
  if (whole.packing != Packing::kExplicit) {
    part.distance = size_of(module, part.layout);
  } else if (type.is_array()) {
    part.distance = module.decoration(whole.type, Decoration::ArrayStride).value_or(0);
  } else {
    // The matrix stride lies between columns, or in a row-major matrix within them.
    const bool is_far = (type.op == Op::OpTypeMatrix) != whole.row_major;
    part.distance = is_far ? whole.matrix_stride : module.scalar_type(type.element).bits / 8;
  }
  return part;
}

Part member_of(const Module& module, const Layout& whole, uint32_t index) {
  const auto [type, first] = module.part(whole.type, index);
  Part part{{type, whole.packing}};
  if (whole.packing == Packing::kScalars) return {part.layout, first};
  if (whole.packing == Packing::kWords) {
    for (const uint32_t member : std::span(module.type(whole.type).members).first(index))
      part.distance += size_of(module, {member, whole.packing});
    return part;
  }
  part.distance = module.decoration(whole.type, Decoration::Offset, index).value_or(0);
  part.layout.matrix_stride =
      module.decoration(whole.type, Decoration::MatrixStride, index).value_or(0);
  part.layout.row_major =
      part.layout.matrix_stride != 0 && module.has(whole.type, Decoration::RowMajor, index);
  return part;
}

uint32_t size_of_scalar(const Type& type, Packing packing) {
  return packing == Packing::kWords || type.bits == 1 ? std::max(type.bits / 8, 4) : type.bits / 8;
}

uint64_t size_of(const Module& module, const Layout& layout) {
  const Type& type = module.type(layout.type);
  if (layout.packing == Packing::kScalars) return type.scalars;
  if (type.has_elements()) {
    if (type.count == 0) return 0;
    const Part element = element_of(module, layout);
    const uint64_t last =
        layout.packing == Packing::kWords ? element.distance : size_of(module, element.layout);
    return uint64_t{element.distance} * (type.count - 1) + last;
  }
  if (type.op != Op::OpTypeStruct) return size_of_scalar(type, layout.packing);
  uint64_t size = 0;
  for (uint32_t i = 0; i < type.members.size(); ++i) {
    const Part member = member_of(module, layout, i);
    size = std::max(size, member.distance + size_of(module, member.layout));
  }
  return size;
}

void for_each_scalar(const Module& module, const Layout& layout, uint32_t offset,
                     const std::function<void(uint32_t, const Type&)>& visit) {
  const Type& type = module.type(layout.type);
  if (type.has_elements()) {
    const Part element = element_of(module, layout);
    for (uint32_t i = 0; i < type.count; ++i)
      for_each_scalar(module, element.layout, offset + i * element.distance, visit);
  } else if (type.op == Op::OpTypeStruct) {
    for (uint32_t i = 0; i < type.members.size(); ++i) {
      const Part member = member_of(module, layout, i);
      for_each_scalar(module, member.layout, offset + member.distance, visit);
    }
  } else {
    visit(offset, type);
  }
}

}  // namespace lockstep::harness::spirv
