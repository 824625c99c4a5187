#include "harness/report/text.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdint>

namespace lockstep::harness::report {
namespace {

std::string replaced(std::string_view text, char from, std::string_view to) {
  std::string result;
  for (const char c : text) c == from ? result += to : result += c;
  return result;
}

// Zero unless the text starts with a character that XML allows and that a terminal shows.
size_t printable_length(std::string_view text) {
  const auto first = static_cast<uint8_t>(text[0]);
  const size_t length = std::countl_one(first);
  if (length == 0) return std::iscntrl(first) == 0 || first == '\n' || first == '\t';
  if (length == 1 || length > 4 || length > text.size()) return 0;
  uint32_t code = first & (0x7f >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  constexpr uint32_t kLowestOfLength[] = {0, 0, 0xa0, 0x800, 0x10000};
  const bool is_reserved =
      (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff || code > 0x10ffff;
  return code >= kLowestOfLength[length] && !is_reserved ? length : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = printable_length(text);
    result += length == 0 ? "\uFFFD" : text.substr(0, length);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

std::string html_text(std::string_view text) {
  std::string result = replaced(printable(text), '&', "&amp;");
  for (const auto& [from, to] :
       {std::pair{'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&#39;"}})
    result = replaced(result, from, to);
  return result;
}

std::string csv_field(std::string_view text) {
  const std::string guarded = (text.find_first_of("=+-@\t\r") == 0 ? "'" : "") + std::string(text);
  if (guarded.find_first_of(",\"\r\n") == std::string::npos) return guarded;
  return '"' + replaced(guarded, '"', "\"\"") + '"';
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("-_./,:+").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  return "'" + replaced(text, '\'', "'\\''") + "'";
}

std::string indented(std::string_view text, std::string_view margin) {
  while (text.ends_with('\n')) text.remove_suffix(1);
  return std::string(margin) + replaced(text, '\n', "\n" + std::string(margin));
}

}  // namespace lockstep::harness::report
