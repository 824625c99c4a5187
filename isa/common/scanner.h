// Text by lines and tokens, with errors that name the line.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "support/error.h"

namespace lockstep::isa {

// A cursor over one line. Every call skips white space first, and consumes nothing if it fails.
class Scanner {
 public:
  explicit Scanner(std::string_view line) : rest_(line) {}

  bool at_end() { return rest().empty(); }
  std::string_view rest();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  void expect_end();

  // Letters, digits, underscores and any character of `also`. Empty if there are none.
  std::string_view word(std::string_view also = "");

  std::string_view label() { return word(".$"); }

  // Decimal or 0x, with an optional minus sign. Values above INT64_MAX wrap.
  std::optional<int64_t> integer();
  int64_t expect_integer(int64_t min, int64_t max);
  std::optional<double> real();

  [[noreturn]] void fail(std::string_view expected);

 private:
  std::string_view rest_;
};

// Calls `visit` with each line and its number, and throws its errors again by `fail_at_line`. Lines
// end in LF, CRLF or CR, and a byte-order mark is skipped.
void scan_lines(std::string_view text, std::string_view file,
                const std::function<void(std::string_view, uint32_t)>& visit);

[[noreturn]] void fail_at_line(std::string_view file, uint32_t number, std::string_view message,
                               Error::Kind kind = Error::Kind::kInvalid);

}  // namespace lockstep::isa
