#include "harness/script/members.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <nlohmann/json.hpp>

#include "harness/report/text.h"
#include "support/error.h"

namespace lockstep::harness::script {
namespace {

using nlohmann::json;

constexpr int kMaxDepth = 32;  // The library copies and prints values by recursion.
constexpr uint32_t kNoIndex = Id<void>::kNone;

void check_depth(std::string_view text) {
  int depth = 0;
  bool is_quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') is_quoted = !is_quoted;
    if (!is_quoted) depth += (c == '[' || c == '{') - (c == ']' || c == '}');
    if (depth > kMaxDepth) invalid("it is nested more than {} deep", kMaxDepth);
  }
}

}  // namespace

json parse_json(std::string_view text) {
  if (report::trimmed(text).empty()) invalid("it is empty");
  check_depth(text);
  try {
    return json::parse(text);
  } catch (const json::parse_error& error) {
    if (error.byte > text.size()) invalid("it ends early, after {} bytes", text.size());
    invalid("it is not JSON from line {} on",
            1 + std::ranges::count(text.substr(0, error.byte), '\n'));
  } catch (const json::out_of_range&) {
    invalid("it has a number that is too large");
  }
}

void Members::walk(json& object, Mode mode, const Describe& describe, const std::string& place) {
  if (mode == Mode::kWrite) object = json::object();
  if (!object.is_object()) invalid("{} is not an object", place.empty() ? "it" : place);
  Members members(object, mode, place);
  describe(members);
  if (mode != Mode::kRead) return;
  for (const auto& [name, value] : object.items()) {
    if (!members.asked_.contains(name))
      members.fail(report::printable(name).c_str(), "is not a member of this format");
  }
}

std::string Members::place_of(const char* name) const {
  return place_.empty() ? name : place_ + "." + name;
}

void Members::fail(const char* name, std::string_view problem) const {
  invalid("{} {}", place_of(name), problem);
}

bool Members::has(const char* name) const { return object_.contains(name); }

json* Members::find(const char* name) {
  asked_.insert(name);
  const auto found = object_.find(name);
  return found != object_.end() ? &*found : nullptr;
}

uint64_t Members::whole(const char* name, uint64_t value, uint64_t most) {
  if (!is_reading()) {
    if (value != 0) object_[name] = value;
    return value;
  }
  const json* found = find(name);
  if (found == nullptr) return 0;
  if (!found->is_number_unsigned() || found->get<uint64_t>() > most)
    fail(name, fmt::format("is not a whole number from 0 to {}", most));
  return *found;
}

// Fossilize writes Vulkan's booleans as numbers.
bool Members::boolean(const char* name, bool value) {
  if (!is_reading()) {
    if (value) object_[name] = true;
    return value;
  }
  const json* found = find(name);
  if (found == nullptr) return false;
  if (found->is_number_unsigned()) return *found != 0;
  if (!found->is_boolean()) fail(name, "is not true or false");
  return *found;
}

uint32_t Members::index(const char* name, uint32_t value, size_t count) {
  if (!is_reading()) {
    if (value != kNoIndex) object_[name] = value;
    return value;
  }
  if (!has(name)) return kNoIndex;
  const uint64_t found = whole(name, 0, UINT32_MAX);
  if (found >= count) fail(name, fmt::format("is {}, and there are only {}", found, count));
  return found;
}

void Members::signed_number(const char* name, int32_t& value) {
  if (!is_reading()) {
    if (value != 0) object_[name] = value;
    return;
  }
  const json* found = find(name);
  if (found != nullptr &&
      (!found->is_number_integer() || std::abs(found->get<double>() + 0.5) > -double{INT32_MIN}))
    fail(name, "is not an integer of 32 bits");
  value = found != nullptr ? found->get<int32_t>() : 0;
}

// JSON has only finite numbers.
void Members::real(const char* name, float& value) {
  if (!is_reading()) {
    if (value != 0 && !std::isnan(value)) object_[name] = std::clamp(value, -FLT_MAX, FLT_MAX);
    return;
  }
  const json* found = find(name);
  if (found != nullptr && !found->is_number()) fail(name, "is not a number");
  value = found != nullptr ? std::clamp<double>(*found, -FLT_MAX, FLT_MAX) : 0;
}

void Members::text(const char* name, std::string& value) {
  if (!is_reading()) {
    if (!value.empty()) object_[name] = report::printable(value);
    return;
  }
  const json* found = find(name);
  if (found != nullptr && !found->is_string()) fail(name, "is not a string");
  value = found != nullptr ? found->get<std::string>() : "";
}

void Members::texts(const char* name, std::vector<std::string>& values) {
  if (!is_reading()) {
    for (const std::string& value : values) object_[name].push_back(report::printable(value));
    return;
  }
  values.resize(length(name, SIZE_MAX));
  for (size_t i = 0; i < values.size(); ++i) {
    const json& item = object_[name][i];
    if (!item.is_string()) fail(name, "is not a list of strings");
    values[i] = item;
  }
}

void Members::numbers(const char* name, std::vector<uint64_t>& values, uint64_t most) {
  if (!is_reading()) {
    if (!values.empty()) object_[name] = values;
    return;
  }
  values.resize(length(name, SIZE_MAX));
  for (size_t i = 0; i < values.size(); ++i) {
    const json& item = object_[name][i];
    if (!item.is_number_unsigned() || item.get<uint64_t>() > most)
      fail(name, fmt::format("is not a list of whole numbers from 0 to {}", most));
    values[i] = item;
  }
}

void Members::object(const char* name, const Describe& describe) {
  json* const found = find(name);
  json fresh = json::object();
  walk(found != nullptr ? *found : fresh, mode_, describe, place_of(name));
  if (!is_reading() && !fresh.empty()) object_[name] = std::move(fresh);
}

size_t Members::length(const char* name, size_t most) {
  const json* found = find(name);
  if (found == nullptr) return 0;
  if (!found->is_array()) fail(name, "is not a list");
  if (found->size() > most) fail(name, fmt::format("has more than {} items", most));
  return found->size();
}

void Members::each(const char* name, size_t count,
                   const std::function<void(Members&, size_t)>& describe) {
  for (size_t i = 0; i < count; ++i) {
    walk(
        object_[name][i], mode_, [&](Members& item) { describe(item, i); },
        fmt::format("{}[{}]", place_of(name), i));
  }
}

}  // namespace lockstep::harness::script
