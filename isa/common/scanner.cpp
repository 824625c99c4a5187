#include "isa/common/scanner.h"

#include <algorithm>
#include <charconv>

#include "support/error.h"

namespace lockstep::isa {
namespace {

bool in_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

}  // namespace

std::string_view Scanner::rest() {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r"), rest_.size()));
  return rest_;
}

bool Scanner::accept(std::string_view text) {
  if (!rest().starts_with(text)) return false;
  rest_.remove_prefix(text.size());
  return true;
}

void Scanner::expect(std::string_view text) {
  if (!accept(text)) fail(fmt::format("'{}'", text));
}

void Scanner::expect_end() {
  if (!at_end()) fail("the end of the line");
}

std::string_view Scanner::word(std::string_view also) {
  const std::string_view text = rest();
  size_t size = 0;
  while (size < text.size() && (in_word(text[size]) || also.find(text[size]) != also.npos)) ++size;
  rest_.remove_prefix(size);
  return text.substr(0, size);
}

std::optional<int64_t> Scanner::integer() {
  std::string_view text = rest();
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  text.remove_prefix(hex ? 2 : 0);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, hex ? 16 : 10);
  if (error != std::errc{}) return std::nullopt;
  rest_ = {end, text.end()};
  return static_cast<int64_t>(negative ? 0 - value : value);
}

int64_t Scanner::expect_integer(int64_t min, int64_t max) {
  Scanner before = *this;
  const std::optional<int64_t> value = integer();
  if (!value || *value < min || *value > max) {
    before.fail(fmt::format("an integer from {} to {}", min, max));
  }
  return *value;
}

std::optional<double> Scanner::real() {
  const std::string_view text = rest();
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{}) return std::nullopt;
  rest_ = {end, text.end()};
  return value;
}

void Scanner::fail(std::string_view expected) {
  if (at_end()) invalid("expected {} at the end of the line", expected);
  invalid("expected {} at '{}'", expected, rest_.substr(0, 40));
}

void Labels::define(std::string_view name, uint32_t position) {
  if (!positions_.emplace(name, position).second) invalid("label '{}' is defined twice", name);
}

uint32_t Labels::position(std::string_view name) const {
  const auto found = positions_.find(name);
  if (found == positions_.end()) invalid("label '{}' is not defined", name);
  return found->second;
}

void scan_lines(std::string_view text, std::string_view file,
                std::span<const std::string_view> comment_marks,
                const std::function<void(std::string_view)>& label,
                const std::function<void(Scanner&)>& statement) {
  for (unsigned number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    for (const std::string_view mark : comment_marks) line = line.substr(0, line.find(mark));
    try {
      Scanner scanner(line);
      Scanner probe = scanner;
      if (const std::string_view name = probe.word(".$"); !name.empty() && probe.accept(":")) {
        label(name);
        scanner = probe;
      }
      if (!scanner.at_end()) statement(scanner);
    } catch (const Error& error) {
      throw Error(error.kind(), fmt::format("{}:{}: {}", file, number, error.what()));
    }
  }
}

}  // namespace lockstep::isa
