// How scripts lay numbers out in buffers and texels.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/common/format.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::frontend {
struct ScalarType;
}

namespace lockstep::harness::script {

// One number inside an element or a texel.
struct Field {
  uint32_t bit_offset = 0;
  uint8_t bits = 32;
  isa::Numeric numeric = isa::Numeric::kUint;
  uint8_t component = 0;  // Its row in a vector or matrix; 0 to 3 for red to alpha.

  bool operator==(const Field&) const = default;

  bool is_float() const { return numeric == isa::Numeric::kFloat; }
  bool is_signed() const {
    using enum isa::Numeric;
    return numeric == kSint || numeric == kSnorm || numeric == kSscaled;
  }
  bool is_normalized() const {
    using enum isa::Numeric;
    return numeric == kUnorm || numeric == kSnorm || numeric == kSrgb;
  }

  uint64_t load(const uint8_t* element) const {
    if (!is_word()) return load_bits(element);
    uint32_t word = 0;
    std::memcpy(&word, element + bit_offset / 8, sizeof word);
    return word;
  }
  void store(uint8_t* element, uint64_t raw) const {
    if (!is_word()) return store_bits(element, raw);
    std::memcpy(element + bit_offset / 8, &raw, sizeof(uint32_t));
  }

  // The number that the bits spell: a normalized field gives its integer.
  double number(uint64_t raw) const {
    constexpr unsigned kHalfMagnitudeBits = 15;
    if (is_signed()) return static_cast<double>(sign_extend(raw, bits));
    if (!is_float()) return static_cast<double>(raw);
    if (bits == 64) return std::bit_cast<double>(raw);
    if (bits == 32) return bits_float(raw);
    // The unsigned floats of 10 and 11 bits are halves without their last digits.
    return half_to_float(bits == 16 ? raw : raw << (kHalfMagnitudeBits - bits));
  }
  // What a shader would read, but for sRGB's curve.
  double scaled(uint64_t raw) const;
  std::string to_text(uint64_t raw) const;

 private:
  bool is_word() const { return bits == 32 && bit_offset % 8 == 0; }
  uint64_t load_bits(const uint8_t* element) const;
  void store_bits(uint8_t* element, uint64_t raw) const;
};

Field field_of(compiler::frontend::ScalarType type);

// For a float field of 16, 32 or 64 bits.
uint64_t float_to_bits(double value, const Field& field,
                       Rounding half_rounding = Rounding::kNearestEven);

struct DataType {
  std::vector<Field> fields;  // In the order in which scripts give their values.
  uint32_t stride = 0;
  VkFormat format = VK_FORMAT_UNDEFINED;  // Unless no format has this shape.

  bool operator==(const DataType&) const = default;
};

// A scalar, a vector or a matrix.
struct Shape {
  isa::Numeric numeric = isa::Numeric::kFloat;
  uint8_t bits = 32;
  uint8_t rows = 1;
  uint8_t columns = 1;
};

struct Layout {
  bool std140 = false;
  bool row_major = false;
  bool is_array = false;
};

DataType lay_out(Shape shape, Layout layout);
uint32_t alignment_of(Shape shape, Layout layout);

// "float", "i16vec3", "dmat2x4".
std::optional<Shape> find_glsl_type(std::string_view name);

// Depth and stencil are copied to and from memory apart, one whole plane after the other.
struct Plane {
  VkImageAspectFlagBits aspect = VK_IMAGE_ASPECT_COLOR_BIT;
  uint32_t texel_bytes = 0;
  std::vector<Field> channels;  // In the order of the format's name. None if it is compressed.
  VkExtent2D block{1, 1};       // So many texels share `texel_bytes`.
};

struct TexelFormat {
  VkFormat format = VK_FORMAT_UNDEFINED;
  std::string name;  // Without "VK_FORMAT_".
  bool packed = false;
  std::vector<Plane> planes;

  VkImageAspectFlags aspects() const;
  // Tightly packed. A packed format takes one number a texel.
  DataType data_type() const;
};

// Null unless it is an uncompressed format.
const TexelFormat* find_format(std::string_view name);
// Also finds the compressed ones, which a captured shader may sample.
const TexelFormat* find_format(VkFormat format);

}  // namespace lockstep::harness::script
