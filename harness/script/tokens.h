// The words and numbers of a script, a statement at a time. Every error names the file and line.
#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "harness/script/test.h"
#include "support/error.h"

namespace lockstep::harness::script {

// Amber takes hexadecimal for a float as its value, and rounds halves toward zero. VkRunner takes
// hexadecimal as the float's bits.
enum class Dialect : uint8_t { kAmber, kVkRunner };

// The values of a Vulkan enumeration that count up from `first`, without their common prefix.
struct EnumNames {
  std::string_view prefix;
  std::span<const std::string_view> names;
  uint32_t first = 0;

  // In either case, with or without the prefix.
  std::optional<uint32_t> find(std::string_view word) const;
};

std::optional<double> parse_real(std::string_view word);

// Words are parted by white space, commas and brackets. `#` starts a comment, and a backslash at
// the end of a line continues the statement. Text that is not from a file, such as an option's
// value, starts at line 0, which errors leave out.
class Tokens {
 public:
  Tokens(std::string_view text, std::string file, uint32_t first_line, Dialect dialect)
      : text_(text), file_(std::move(file)), line_(first_line), dialect_(dialect) {}

  uint32_t line() const { return line_; }
  Dialect dialect() const { return dialect_; }

  // Moves over empty lines. False at the end of the text.
  bool next_statement();
  // As next_statement, but false after taking "END".
  bool next_in_block(std::string_view block);
  bool at_end_of_statement() { return peek().empty(); }
  void end_statement();

  // Empty at the end of the statement.
  std::string_view peek();
  bool accept(std::string_view word);
  void expect(std::string_view word);
  bool at_number() { return parse_real(peek()).has_value(); }

  // `what` says, for the error, what was expected.
  std::string_view word(std::string_view what);
  size_t choice(std::initializer_list<std::string_view> words);
  uint32_t enumerator(const EnumNames& names);
  uint64_t integer(std::string_view what, uint64_t most = UINT32_MAX);
  uint64_t to_integer(std::string_view word, std::string_view what,
                      uint64_t most = UINT32_MAX) const;
  double real(std::string_view what);
  const TexelFormat& to_format(std::string_view name) const;

  // The bits of the next number, as `field` holds it.
  uint64_t value(const Field& field);
  uint64_t float_to_bits(double value, const Field& field) const;
  // Up to the end of the statement. At least one.
  std::vector<uint64_t> values(const DataType& type);
  Tolerance tolerance();

  // The lines after this statement, up to "END".
  std::string_view text_block(std::string_view block);

  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
    raise(Error::Kind::kInvalid, fmt::vformat(format, fmt::make_format_args(args...)));
  }
  [[noreturn]] void refuse(std::string_view feature) const;
  [[noreturn]] void unexpected(std::string_view what);

 private:
  [[noreturn]] void raise(Error::Kind kind, const std::string& message) const;
  void skip_separators();

  std::string_view text_;  // What is left.
  std::string file_;
  uint32_t line_;
  Dialect dialect_;
};

}  // namespace lockstep::harness::script
