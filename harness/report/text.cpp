#include "harness/report/text.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdint>

namespace lockstep::harness::report {
namespace {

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

std::string replaced(std::string_view text, char from, std::string_view to) {
  std::string result;
  for (const char& c : text) result += c == from ? to : std::string_view(&c, 1);
  return result;
}

std::string_view trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r");
  return first == std::string::npos
             ? ""
             : text.substr(first, text.find_last_not_of(" \t\r") - first + 1);
}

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

std::string page_head(std::string_view title) {
  return R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>)" +
         html_text(title) + R"(</title><style>
:root{color-scheme:light dark;--line:#8884;--good:#1a7f37;--bad:#cf222e;--note:#9a6700;--dim:#777}
body{font:15px/1.45 system-ui,sans-serif;max-width:72em;margin:1.5em auto;padding:0 1em}
h1{font-size:1.5em;margin-bottom:.3em}h2{font-size:1.15em;margin-top:1.6em}h3{font-size:1em;margin:.9em 0 .3em}
pre,code,td.value{font:13px/1.4 ui-monospace,monospace}
pre{background:#8881;padding:.6em .8em;margin:.5em 0;border-radius:5px;white-space:pre-wrap;overflow-wrap:anywhere}
table{border-collapse:collapse}td,th{text-align:left;padding:.15em 1.2em .15em 0;border-bottom:1px solid var(--line)}
.test{border:1px solid var(--line);border-radius:6px;margin:.6em 0;padding:.4em .9em}
summary{cursor:pointer;overflow-wrap:anywhere}
.status{color:#fff;border-radius:4px;padding:.05em .5em;font-size:.9em;white-space:nowrap;background:var(--note)}
.good{background:var(--good)}.bad{background:var(--bad)}.skip{background:var(--dim)}
figure{display:inline-block;margin:.3em 1em .3em 0}figcaption{color:var(--dim);font-size:.9em}
img{width:250px;max-height:320px;min-height:16px;image-rendering:pixelated;outline:1px solid var(--line);
background:repeating-conic-gradient(#bbb 0 25%,#eee 0 50%) 0 0/16px 16px}
</style></head><body>
)";
}

std::string csv_field(std::string_view text) {
  std::string guarded = (text.find_first_of("=+-@\t\r") == 0 ? "'" : "") + std::string(text);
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

std::string counted(size_t count, std::string_view one, std::string_view plural) {
  const std::string many = plural.empty() ? std::string(one) + "s" : std::string(plural);
  return std::to_string(count) + " " + (count == 1 ? std::string(one) : many);
}

std::string indented(std::string_view text, std::string_view margin) {
  while (text.ends_with('\n')) text.remove_suffix(1);
  return std::string(margin) + replaced(text, '\n', "\n" + std::string(margin));
}

}  // namespace lockstep::harness::report
