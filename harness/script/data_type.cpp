#include "harness/script/data_type.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "compiler/frontend/reflect.h"
#include "support/bits.h"

namespace lockstep::harness::script {
namespace {

using isa::Numeric;

constexpr uint32_t kStd140Alignment = 16;

// A field starts in the low bits of its first byte, or is part of a packed word: it spans at
// most 8.
size_t bytes_spanned(const Field& field) { return divide_up(field.bit_offset % 8 + field.bits, 8); }

VkFormat format_of(Shape shape) {
  if (shape.columns != 1) return VK_FORMAT_UNDEFINED;
  std::string name;
  for (unsigned row = 0; row < shape.rows; ++row)
    name += fmt::format("{}{}", "RGBA"[row], shape.bits);
  name += shape.numeric == Numeric::kFloat  ? "_SFLOAT"
          : shape.numeric == Numeric::kSint ? "_SINT"
                                            : "_UINT";
  const TexelFormat* format = find_format(name);
  return format != nullptr ? format->format : VK_FORMAT_UNDEFINED;
}

bool is_dimension(char digit) { return digit >= '2' && digit <= '4'; }

// What follows a type's prefix: "vec3", "mat2" or "mat2x4".
std::optional<Shape> with_dimensions(Shape shape, std::string_view suffix) {
  if (suffix == "vec") return shape;
  if (suffix.size() < 4 || !is_dimension(suffix[3])) return std::nullopt;
  shape.rows = suffix[3] - '0';
  if (suffix.starts_with("vec") && suffix.size() == 4) return shape;
  if (!suffix.starts_with("mat") || shape.numeric != Numeric::kFloat) return std::nullopt;
  shape.columns = shape.rows;
  if (suffix.size() == 4) return shape;
  if (suffix.size() != 6 || suffix[4] != 'x' || !is_dimension(suffix[5])) return std::nullopt;
  shape.rows = suffix[5] - '0';
  return shape;
}

}  // namespace

uint64_t Field::load_bits(const uint8_t* element) const {
  uint64_t word = 0;
  std::memcpy(&word, element + bit_offset / 8, bytes_spanned(*this));
  return extract_bits(word, bit_offset % 8, bits);
}

void Field::store_bits(uint8_t* element, uint64_t raw) const {
  uint64_t word = 0;
  std::memcpy(&word, element + bit_offset / 8, bytes_spanned(*this));
  word = insert_bits(word, bit_offset % 8, bits, raw);
  std::memcpy(element + bit_offset / 8, &word, bytes_spanned(*this));
}

double Field::scaled(uint64_t raw) const {
  if (!is_normalized()) return number(raw);
  return std::max(-1.0, number(raw) / static_cast<double>(low_bits(bits - is_signed())));
}

std::string Field::to_text(uint64_t raw) const {
  if (is_signed()) return fmt::format("{}", sign_extend(raw, bits));
  if (!is_float()) return fmt::format("{}", raw);
  if (bits == 64) return fmt::format("{}", number(raw));
  return fmt::format("{}", static_cast<float>(number(raw)));
}

Field field_of(compiler::frontend::ScalarType type) {
  constexpr Numeric kNumerics[] = {Numeric::kUint, Numeric::kSint, Numeric::kFloat};
  return {.bits = type.bits, .numeric = kNumerics[static_cast<size_t>(type.kind)]};
}

uint64_t float_to_bits(double value, const Field& field, Rounding half_rounding) {
  if (field.bits == 64) return std::bit_cast<uint64_t>(value);
  const auto single = static_cast<float>(value);
  return field.bits == 32 ? float_bits(single) : float_to_half(single, half_rounding);
}

uint32_t alignment_of(Shape shape, Layout layout) {
  const bool is_matrix = shape.columns > 1;
  const unsigned length = is_matrix && layout.row_major ? shape.columns : shape.rows;
  const uint32_t alignment = std::bit_ceil(length) * shape.bits / 8;
  const bool rounds_up = layout.std140 && (is_matrix || layout.is_array);
  return rounds_up ? align_up(alignment, kStd140Alignment) : alignment;
}

DataType lay_out(Shape shape, Layout layout) {
  const bool transposed = shape.columns > 1 && layout.row_major;
  const uint32_t vector_stride = alignment_of(shape, layout);
  DataType type{.stride = vector_stride * (transposed ? shape.rows : shape.columns),
                .format = format_of(shape)};
  for (uint8_t column = 0; column < shape.columns; ++column) {
    for (uint8_t row = 0; row < shape.rows; ++row) {
      const uint32_t vector = transposed ? row : column;
      const uint32_t place = transposed ? column : row;
      type.fields.push_back(
          {vector * vector_stride * 8 + place * shape.bits, shape.bits, shape.numeric, row});
    }
  }
  return type;
}

std::optional<Shape> find_glsl_type(std::string_view name) {
  struct Family {
    std::string_view scalar;
    std::string_view prefix;
    Shape shape;
  };
  static constexpr Family kFamilies[] = {
      {"float", "", {Numeric::kFloat, 32}},        {"double", "d", {Numeric::kFloat, 64}},
      {"float16_t", "f16", {Numeric::kFloat, 16}}, {"int", "i", {Numeric::kSint, 32}},
      {"uint", "u", {Numeric::kUint, 32}},         {"int8_t", "i8", {Numeric::kSint, 8}},
      {"uint8_t", "u8", {Numeric::kUint, 8}},      {"int16_t", "i16", {Numeric::kSint, 16}},
      {"uint16_t", "u16", {Numeric::kUint, 16}},   {"int64_t", "i64", {Numeric::kSint, 64}},
      {"uint64_t", "u64", {Numeric::kUint, 64}},
  };
  for (const Family& family : kFamilies) {
    if (name == family.scalar) return family.shape;
    if (!name.starts_with(family.prefix)) continue;
    if (auto shape = with_dimensions(family.shape, name.substr(family.prefix.size()))) return shape;
  }
  return std::nullopt;
}

}  // namespace lockstep::harness::script
