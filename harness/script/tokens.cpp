#include "harness/script/tokens.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "support/bits.h"

namespace lockstep::harness::script {
namespace {

constexpr size_t kLongestQuote = 40;

bool is_separator(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == ',' || c == '(' || c == ')';
}

bool is_hexadecimal(std::string_view word) {
  return word.starts_with("0x") || word.starts_with("0X");
}

// Only VkRunner takes a leading zero for octal.
std::optional<uint64_t> parse_unsigned(std::string_view word, Dialect dialect = Dialect::kAmber) {
  const bool is_octal = dialect == Dialect::kVkRunner && word.starts_with('0');
  const int base = is_hexadecimal(word) ? 16 : is_octal ? 8 : 10;
  if (base == 16) word.remove_prefix(2);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value, base);
  if (error != std::errc{} || end != word.end()) return std::nullopt;
  return value;
}

std::string quoted(std::string_view word) {
  if (word.empty()) return "the end of the line";
  std::string text(word.substr(0, kLongestQuote));
  std::ranges::replace_if(text, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return "'" + text + "'";
}

// Where a line of shader text has the END of its block: as its first word, or as its last after
// code.
size_t find_block_end(std::string_view line) {
  constexpr std::string_view kEnd = "END";
  const size_t first = std::min(line.find_first_not_of(" \t"), line.size());
  if (line.substr(first, line.find_first_of(" \t\r#", first) - first) == kEnd) return first;
  line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
  const bool follows_code = line.ends_with("}END") || line.ends_with("} END");
  return follows_code ? line.size() - kEnd.size() : std::string_view::npos;
}

}  // namespace

std::optional<uint32_t> EnumNames::find(std::string_view word) const {
  if (word.starts_with(prefix)) word.remove_prefix(prefix.size());
  for (size_t i = 0; i < names.size(); ++i) {
    if (std::ranges::equal(word, names[i], {}, [](unsigned char c) { return std::toupper(c); })) {
      return first + i;
    }
  }
  return std::nullopt;
}

std::optional<double> parse_real(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  if (is_hexadecimal(word)) return parse_unsigned(word);
  double value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  // Scripts copy C's "1.0f".
  const bool whole = end == word.end() || (end + 1 == word.end() && *end == 'f');
  if (error != std::errc{} || !whole) return std::nullopt;
  return value;
}

void Tokens::skip_separators() {
  while (!text_.empty()) {
    if (is_separator(text_.front())) {
      text_.remove_prefix(1);
    } else if (text_.front() == '#') {
      text_.remove_prefix(std::min(text_.find('\n'), text_.size()));
    } else if (text_.front() == '\\') {
      const size_t next = text_.find_first_not_of(" \t\r", 1);
      if (next == std::string_view::npos || text_[next] != '\n') return;
      text_.remove_prefix(next + 1);
      ++line_;
    } else {
      return;
    }
  }
}

std::string_view Tokens::peek() {
  skip_separators();
  if (text_.starts_with('"')) {
    const size_t close = text_.find_first_of("\"\n", 1);
    if (close == std::string_view::npos || text_[close] != '"') fail("a quote is not closed");
    return text_.substr(0, close + 1);
  }
  size_t length = 0;
  for (; length < text_.size(); ++length) {
    const char c = text_[length];
    if (is_separator(c) || c == '\n' || c == '#' || (c == '\\' && length > 0)) break;
  }
  return text_.substr(0, length);
}

bool Tokens::next_statement() {
  for (skip_separators(); text_.starts_with('\n'); skip_separators()) {
    text_.remove_prefix(1);
    ++line_;
  }
  return !text_.empty();
}

bool Tokens::next_in_block(std::string_view block) {
  if (!next_statement()) fail("{} has no END", block);
  return !accept("END");
}

void Tokens::end_statement() {
  if (!at_end_of_statement()) unexpected("the end of the line");
}

bool Tokens::accept(std::string_view word) {
  if (peek() != word) return false;
  text_.remove_prefix(word.size());
  return true;
}

void Tokens::expect(std::string_view word) {
  if (!accept(word)) unexpected(word);
}

std::string_view Tokens::word(std::string_view what) {
  const std::string_view word = peek();
  if (word.empty()) unexpected(what);
  text_.remove_prefix(word.size());
  return word.starts_with('"') ? word.substr(1, word.size() - 2) : word;
}

size_t Tokens::choice(std::initializer_list<std::string_view> words) {
  std::string all;
  for (size_t i = 0; i < words.size(); ++i) {
    if (accept(words.begin()[i])) return i;
    all += i == 0 ? "" : i + 1 == words.size() ? " or " : ", ";
    all += words.begin()[i];
  }
  unexpected(all);
}

uint32_t Tokens::enumerator(const EnumNames& names) {
  const auto value = names.find(peek());
  if (!value)
    unexpected(fmt::format("the name of a {}* value, such as {}", names.prefix, names.names[0]));
  word("a name");
  return *value;
}

uint64_t Tokens::to_integer(std::string_view word, std::string_view what, uint64_t most) const {
  const auto value = parse_unsigned(word, dialect_);
  if (!value) fail("expected {}, a whole number, but found {}", what, quoted(word));
  if (*value > most) fail("{} is {}, past the limit of {}", what, *value, most);
  return *value;
}

uint64_t Tokens::integer(std::string_view what, uint64_t most) {
  return to_integer(word(what), what, most);
}

double Tokens::real(std::string_view what) {
  const auto value = parse_real(peek());
  if (!value) unexpected(what);
  word(what);
  return *value;
}

const TexelFormat& Tokens::to_format(std::string_view name) const {
  if (const TexelFormat* format = find_format(name)) return *format;
  if (name.ends_with("_BLOCK")) refuse(fmt::format("the compressed format {}", name));
  fail("{} is not a format: write a VkFormat without its prefix, such as R8G8B8A8_UNORM",
       quoted(name));
}

uint64_t Tokens::float_to_bits(double value, const Field& field) const {
  return script::float_to_bits(
      value, field, dialect_ == Dialect::kAmber ? Rounding::kTowardZero : Rounding::kNearestEven);
}

uint64_t Tokens::value(const Field& field) {
  std::string_view digits = peek();
  if (field.is_float() && (dialect_ == Dialect::kAmber || !is_hexadecimal(digits))) {
    return float_to_bits(real("a number"), field);
  }
  const bool negative = digits.starts_with('-');
  if (negative || digits.starts_with('+')) digits.remove_prefix(1);
  const auto magnitude = parse_unsigned(digits, dialect_);
  if (!magnitude) unexpected("an integer");
  // Amber keeps the low bits, and published tests count on it.
  if (dialect_ != Dialect::kAmber && *magnitude > low_bits(field.bits))
    fail("{} does not fit in {} bits", peek(), field.bits);
  word("an integer");
  return (negative ? 0 - *magnitude : *magnitude) & low_bits(field.bits);
}

std::vector<uint64_t> Tokens::values(const DataType& type) {
  std::vector<uint64_t> values;
  do {
    values.push_back(value(type.fields[values.size() % type.fields.size()]));
  } while (!at_end_of_statement());
  return values;
}

Tolerance Tokens::tolerance() {
  const std::string_view text = peek();
  const bool suffixed = text.ends_with('%');
  const auto value = parse_real(text.substr(0, text.size() - suffixed));
  if (!value || !(*value >= 0)) unexpected("a tolerance, such as 0.01 or 1%");
  word("a tolerance");
  return {*value, suffixed || accept("%")};
}

std::string_view Tokens::text_block(std::string_view block) {
  end_statement();
  const std::string_view start = text_.substr(std::min<size_t>(1, text_.size()));
  const uint32_t opening_line = line_;
  while (!text_.empty()) {
    text_.remove_prefix(1);
    ++line_;
    const std::string_view line = text_.substr(0, text_.find('\n'));
    if (const size_t end = find_block_end(line); end != std::string_view::npos) {
      text_.remove_prefix(end);
      const size_t length = text_.data() - start.data();
      expect("END");
      return start.substr(0, length);
    }
    text_.remove_prefix(line.size());
  }
  line_ = opening_line;
  fail("{} has no END", block);
}

void Tokens::refuse(std::string_view feature) const {
  raise(Error::Kind::kUnsupported, fmt::format("Lockstep does not run {}", feature));
}

void Tokens::unexpected(std::string_view what) {
  fail("expected {}, but found {}", what, quoted(peek()));
}

void Tokens::raise(Error::Kind kind, const std::string& message) const {
  throw Error(kind,
              fmt::format("{}{}: {}", file_, line_ == 0 ? "" : fmt::format(":{}", line_), message));
}

}  // namespace lockstep::harness::script
