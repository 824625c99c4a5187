// Values as bytes, for a fork of the same program. A type that is not plain data says what it
// holds:
//
//   struct Reply {
//     std::string text;
//     auto fields() { return std::tie(text); }
//   };
#pragma once

#include <cstring>
#include <string>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>

#include "support/error.h"

namespace lockstep::harness::process {

// One walk serves both ways: `transfer(bytes, size)` either takes those bytes or fills them.
template <class Value, class Transfer>
void transfer_value(Value& value, const Transfer& transfer) {
  if constexpr (std::is_trivially_copyable_v<Value>) {
    transfer(&value, sizeof value);
  } else if constexpr (requires { value.fields(); }) {
    std::apply([&](auto&... field) { (transfer_value(field, transfer), ...); }, value.fields());
  } else if constexpr (requires { value.index(); }) {
    size_t index = value.index();
    transfer_value(index, transfer);
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      ((index == kIndex && value.index() != kIndex ? void(value.template emplace<kIndex>())
                                                   : void()),
       ...);
    }(std::make_index_sequence<std::variant_size_v<Value>>());
    std::visit([&](auto& alternative) { transfer_value(alternative, transfer); }, value);
  } else {
    size_t size = value.size();
    transfer_value(size, transfer);
    value.resize(size);
    if constexpr (std::is_same_v<Value, std::string>) {
      transfer(value.data(), size);
    } else {
      for (auto& item : value) transfer_value(item, transfer);
    }
  }
}

template <class Value>
std::string encode(Value value) {
  std::string bytes;
  transfer_value(value, [&](const void* part, size_t size) {
    bytes.append(static_cast<const char*>(part), size);
  });
  return bytes;
}

template <class Value>
Value decode(std::string_view bytes) {
  Value value{};
  transfer_value(value, [&](void* part, size_t size) {
    LOCKSTEP_ASSERT(size <= bytes.size());
    std::memcpy(part, bytes.data(), size);
    bytes.remove_prefix(size);
  });
  return value;
}

}  // namespace lockstep::harness::process
