// Contents for uniform blocks, storage blocks and push constants.
#include <algorithm>

#include "harness/script/bare/draft.h"
#include "harness/spirv/layout.h"
#include "support/bits.h"

namespace lockstep::harness::script {
namespace {

using spv::Op;

constexpr uint64_t kLargestBlock = 1 << 20;  // A larger one is cut off here.
constexpr uint64_t kLeastElements = 256;
constexpr uint64_t kElementsAnInvocation = 4;

Field scalar_field(const spirv::Type& scalar) {
  return {.bits = scalar.bits,
          .numeric = scalar.is_float()  ? isa::Numeric::kFloat
                     : scalar.is_signed ? isa::Numeric::kSint
                                        : isa::Numeric::kUint};
}

class Filler {
 public:
  Filler(Seeded& seeded, Demands& demands)
      : seeded_(seeded), demands_(demands), module_(demands.module()) {}

  Bytes run(uint32_t type) {
    uint64_t size = spirv::size_of(module_, {type});
    const std::vector<uint32_t>& members = module_.type(type).members;
    if (!members.empty() && module_.type(members.back()).op == Op::OpTypeRuntimeArray) {
      const spirv::Part array = spirv::member_of(module_, {type}, members.size() - 1);
      size = array.distance + length_of(demands_.member_cell(type, members.size() - 1)) *
                                  spirv::element_of(module_, array.layout).distance;
    } else {
      size = align_up(std::max<uint64_t>(size, 1), 16);
    }
    bytes_.resize(std::min(size, kLargestBlock));
    fill({type}, 0, {});
    return std::move(bytes_);
  }

 private:
  struct Place {
    uint32_t cell = 0;
    uint64_t element = 0;  // In the outermost array.
    bool is_in_array = false;
  };

  uint64_t length_of(uint32_t cell) const {
    const Demand length = demands_.of_length(cell);
    if (length.has(Demand::kCount) && !length.has(Demand::kSize | Demand::kPitch))
      return kShortArray;
    const uint64_t invocations = seeded_.grid.invocations();
    // Leave room for a row for each invocation or workgroup, and for neighbours past the last.
    const uint64_t rows = demands_.has_pitch() && !seeded_.grid.is_square
                              ? invocations * std::min<uint64_t>(invocations, kImageExtent)
                              : 0;
    return std::max({kLeastElements, invocations * kElementsAnInvocation + kImageExtent, rows});
  }

  void store(uint64_t offset, const Field& field, uint64_t bits) {
    if (offset + field.bits / 8 <= bytes_.size()) field.store(&bytes_[offset], bits);
  }

  void fill_matrix(const spirv::Layout& layout, uint64_t offset, Place place) {
    const Demand demand = demands_.of_all_lanes(place.cell);
    const Field field = scalar_field(module_.scalar_type(layout.type));
    const spirv::Part columns = spirv::element_of(module_, layout);
    const spirv::Part rows = spirv::element_of(module_, columns.layout);
    for (uint32_t column = 0; column < module_.type(layout.type).count; ++column) {
      for (uint32_t row = 0; row < module_.type(columns.layout.type).count; ++row) {
        store(offset + uint64_t{column} * columns.distance + uint64_t{row} * rows.distance, field,
              float_to_bits(seeded_.matrix_entry(demand, row, column), field));
      }
    }
  }

  void fill(const spirv::Layout& layout, uint64_t offset, Place place) {
    const spirv::Type& type = module_.type(layout.type);
    if (type.op == Op::OpTypeMatrix) return fill_matrix(layout, offset, place);
    for (uint32_t i = 0; i < type.members.size(); ++i) {
      const spirv::Part member = spirv::member_of(module_, layout, i);
      place.cell = demands_.member_cell(layout.type, i);
      fill(member.layout, offset + member.distance, place);
    }
    if (type.op == Op::OpTypeStruct) return;
    const bool is_vector = type.op == Op::OpTypeVector;
    const uint64_t stride = type.has_elements() ? spirv::element_of(module_, layout).distance : 0;
    if (!type.is_array()) {
      const Field field = scalar_field(module_.scalar_type(layout.type));
      for (uint32_t lane = 0; lane < (is_vector ? type.count : 1); ++lane) {
        store(offset + lane * stride, field,
              seeded_.value_for(field, demands_.of(place.cell, lane),
                                is_vector || place.is_in_array, place.element));
      }
      return;
    }
    const spirv::Layout element = spirv::element_of(module_, layout).layout;
    for (uint64_t i = 0;
         stride != 0 && offset < bytes_.size() && (type.count == 0 || i < type.count);
         ++i, offset += stride)
      fill(element, offset, {place.cell, place.is_in_array ? place.element : i, true});
  }

  Seeded& seeded_;
  Demands& demands_;
  const spirv::Module& module_;
  Bytes bytes_;
};

}  // namespace

Bytes fill_block(Seeded& seeded, Demands& demands, uint32_t type) {
  return Filler(seeded, demands).run(type);
}

}  // namespace lockstep::harness::script
