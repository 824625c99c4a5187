// What the three assemblers share: lines, comments, labels, tokens, and errors with a line number.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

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

  // Decimal or 0x, with an optional minus sign. Values above INT64_MAX wrap.
  std::optional<int64_t> integer();
  int64_t expect_integer(int64_t min, int64_t max);
  std::optional<double> real();

  [[noreturn]] void fail(std::string_view expected);

 private:
  std::string_view rest_;
};

class Labels {
 public:
  void define(std::string_view name, uint32_t position);
  uint32_t position(std::string_view name) const;

 private:
  std::map<std::string, uint32_t, std::less<>> positions_;
};

// Calls `label` for each `name:` that opens a line, and `statement` for whatever else a line has
// before its comment. An error from either is thrown again with "file:line: " in front.
void scan_lines(std::string_view text, std::string_view file,
                std::span<const std::string_view> comment_marks,
                const std::function<void(std::string_view)>& label,
                const std::function<void(Scanner&)>& statement);

}  // namespace lockstep::isa
