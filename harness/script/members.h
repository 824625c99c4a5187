// The members of a JSON object, read into variables or written from them. One function can so
// describe a format in both directions. A member that is left out is zero, false or empty.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "support/id.h"

namespace lockstep::harness::script {

// Throws an error that says why the text is not JSON.
nlohmann::json parse_json(std::string_view text);

class Members {
 public:
  enum class Mode : uint8_t {
    kWrite,
    kRead,      // A member that nothing asks for is an error.
    kReadSome,  // It is passed over.
  };
  using Describe = std::function<void(Members&)>;

  // An error names the member, as in "resources[2].size".
  static void walk(nlohmann::json& object, Mode mode, const Describe& describe,
                   const std::string& place = "");

  bool is_reading() const { return mode_ != Mode::kWrite; }
  bool has(const char* name) const;
  [[noreturn]] void fail(const char* name, std::string_view problem) const;

  // Of an integer or an enumeration.
  template <class Value>
  void number(const char* name, Value& value, uint64_t most = kLargest<Value>) {
    value = static_cast<Value>(whole(name, static_cast<uint64_t>(value), most));
  }
  template <class Value>
  void flag(const char* name, Value& value) {
    value = boolean(name, value != 0);
  }
  template <class Tag>
  void id(const char* name, Id<Tag>& value, size_t count) {
    value.index = index(name, value.index, count);
  }
  void signed_number(const char* name, int32_t& value);
  void real(const char* name, float& value);
  void text(const char* name, std::string& value);
  void texts(const char* name, std::vector<std::string>& values);
  void numbers(const char* name, std::vector<uint64_t>& values, uint64_t most);
  void object(const char* name, const Describe& describe);

  // Of objects.
  template <class Item, class DescribeItem>
  void list(const char* name, std::vector<Item>& items, size_t most, const DescribeItem& describe) {
    if (is_reading()) items.resize(length(name, most));
    each(name, items.size(), [&](Members& item, size_t i) { describe(item, items[i]); });
  }

 private:
  template <class Value>
  static constexpr uint64_t kLargest = std::is_enum_v<Value>
                                           ? INT32_MAX
                                           : ~uint64_t{0} >> (64 - 8 * sizeof(Value));

  Members(nlohmann::json& object, Mode mode, std::string place)
      : object_(object), mode_(mode), place_(std::move(place)) {}

  std::string place_of(const char* name) const;
  // Null if it is left out.
  nlohmann::json* find(const char* name);
  uint64_t whole(const char* name, uint64_t value, uint64_t most);
  bool boolean(const char* name, bool value);
  uint32_t index(const char* name, uint32_t value, size_t count);
  size_t length(const char* name, size_t most);
  void each(const char* name, size_t count, const std::function<void(Members&, size_t)>& describe);

  nlohmann::json& object_;
  Mode mode_;
  std::string place_;
  std::set<std::string_view> asked_;
};

}  // namespace lockstep::harness::script
