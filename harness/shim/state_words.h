// A chip's state as words that are read by named fields. One that was never set is zero.
#pragma once

#include <span>
#include <string_view>
#include <unordered_map>

#include "isa/common/field.h"

namespace lockstep::harness::shim {

// A field of which only one value is emulated.
struct Required {
  isa::Field field;
  uint32_t value;
  std::string_view name;
};

class StateWords {
 public:
  uint32_t operator[](uint32_t word) const {
    const auto found = values_.find(word);
    return found != values_.end() ? found->second : 0;
  }
  uint32_t operator[](isa::Field field) const { return field.of((*this)[field.word]); }
  bool has(isa::Field field) const { return (*this)[field] != 0; }
  float real(uint32_t word) const { return bits_float((*this)[word]); }
  // Throws an error that names the first field with another value.
  void require(std::span<const Required> fields) const;

  void set(uint32_t word, uint32_t value) { values_[word] = value; }
  // Sets the words from `first` up to `end` to zero.
  void clear(uint32_t first, uint32_t end);

 private:
  std::unordered_map<uint32_t, uint32_t> values_;
};

}  // namespace lockstep::harness::shim
