#include "isa/common/scanner.h"

#include <algorithm>
#include <charconv>

namespace lockstep::isa {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
constexpr size_t kMaxQuotedBytes = 40;

bool in_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

// No token has other bytes than ASCII, so one that looks right, like a no-break space, must show.
std::string quoted(std::string_view text) {
  std::string shown;
  for (const char c : text.substr(0, kMaxQuotedBytes)) {
    const bool is_plain = c == '\t' || (c >= ' ' && c <= '~');
    shown += is_plain ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<uint8_t>(c));
  }
  return shown;
}

}  // namespace

std::string_view Scanner::rest() {
  rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\f\v"), rest_.size()));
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
  invalid("expected {} at '{}'", expected, quoted(rest_));
}

void scan_lines(std::string_view text, std::string_view file,
                const std::function<void(std::string_view, uint32_t)>& visit) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  for (uint32_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
    try {
      if (line.find('\0') != line.npos) invalid("a zero byte: the file is not text in UTF-8");
      visit(line, number);
    } catch (const Error& error) {
      fail_at_line(file, number, error.what(), error.kind());
    }
  }
}

void fail_at_line(std::string_view file, uint32_t number, std::string_view message,
                  Error::Kind kind) {
  throw Error(kind, fmt::format("{}:{}: {}", file, number, message));
}

}  // namespace lockstep::isa
