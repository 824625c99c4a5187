// A script's own expectations, against the bytes that a device left.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "harness/script/test.h"

namespace lockstep::harness::runner {

using ByteView = std::span<const uint8_t>;

struct Unmet {
  std::string message;
  uint64_t offset = 0;  // Of the first wrong value.
};

std::optional<Unmet> check_expectation(const script::Test& test, const script::ExpectValues& expect,
                                       ByteView bytes);
std::optional<Unmet> check_expectation(const script::Test& test, const script::ExpectColour& expect,
                                       ByteView bytes);
std::optional<Unmet> check_expectation(const script::Test& test, const script::ExpectAlike& expect,
                                       ByteView first, ByteView second);

}  // namespace lockstep::harness::runner
