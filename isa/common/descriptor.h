// The fields of descriptors, which every chip keeps as arrays of 32-bit words.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "support/bits.h"

namespace lockstep::isa {

struct DescriptorField {
  uint8_t word;
  uint8_t first;
  uint8_t count;

  uint32_t get(std::span<const uint32_t> words) const {
    return extract_bits(words[word], first, count);
  }

  // Throws for a value that does not fit.
  template <class T>
  void set(std::span<uint32_t> words, T value) const {
    set_bits(words, static_cast<uint64_t>(value));
  }

  // For a field whose encodings are listed in the order of an enumeration. Any other encoding is an
  // error that names `what`.
  template <class Enum>
  Enum get_listed(std::span<const uint32_t> words, std::span<const uint8_t> encodings,
                  std::string_view what) const {
    return static_cast<Enum>(find_encoding(get(words), encodings, what));
  }
  template <class Enum>
  void set_listed(std::span<uint32_t> words, std::span<const uint8_t> encodings, Enum value) const {
    set(words, encodings[static_cast<size_t>(value)]);
  }

  // Levels of detail have eight bits of fraction, and a bias has a sign too.
  float get_lod(std::span<const uint32_t> words) const;
  float get_lod_bias(std::span<const uint32_t> words) const;
  void set_lod(std::span<uint32_t> words, float lod, float min, float max) const;

 private:
  void set_bits(std::span<uint32_t> words, uint64_t bits) const;
  static size_t find_encoding(uint32_t bits, std::span<const uint8_t> encodings,
                              std::string_view what);
};

// The most that four whole bits hold.
inline constexpr float kJustBelowSixteen = 16 - 1.0F / 256;

// A sampler without a mip filter reads the first level, yet tells minification from magnification.
// This maximum LOD does the same.
inline constexpr float kFirstLevelOnly = 0.25F;

}  // namespace lockstep::isa
