#include "compiler/frontend/source/line_directives.h"

#include <algorithm>
#include <charconv>

#include "compiler/frontend/source/tokens.h"

namespace lockstep::compiler::frontend {
namespace {

constexpr std::string_view kMark = "#line ";

struct Directive {
  std::string_view operands;
  int64_t true_line = 0;  // Of the line after it, counted from 1.
  int64_t stated_line = 0;
  std::string_view file;  // Empty if it names none.
};

std::vector<Directive> directives_in(std::string_view text) {
  std::vector<Directive> directives;
  if (text.find("line") == text.npos) return directives;
  const char* counted = text.begin();
  int64_t next_line = 2;
  for (const std::vector<Token>& line : tokens_by_line(text)) {
    if (line.size() < 3 || line.size() > 4 || line[0] != "#" || line[1] != "line") continue;
    next_line += std::count(counted, line.back().begin(), '\n');
    counted = line.back().begin();
    Directive directive{{line[2].begin(), line.back().end()}, next_line};
    if (std::from_chars(line[2].begin(), line[2].end(), directive.stated_line).ptr != line[2].end())
      continue;
    if (line.back().size() > 2 && line.back().starts_with('"') && line.back().ends_with('"'))
      directive.file = line.back().substr(1, line.back().size() - 2);
    directives.push_back(directive);
  }
  return directives;
}

}  // namespace

std::string ascii_name(std::string_view path) {
  std::string name;
  for (const unsigned char c : path)
    name += c < 0x80 ? std::string(1, c) : fmt::format("%{:02X}", c);
  return name;
}

std::string mark_line_directives(std::string_view text) {
  std::string marked;
  const char* copied = text.begin();
  for (const Directive& directive : directives_in(text)) {
    marked.append(copied, directive.operands.begin());
    marked += fmt::format("{} \"{}{}\"", directive.stated_line, kMark,
                          directive.true_line - directive.stated_line);
    copied = directive.operands.end();
  }
  return marked.append(copied, text.end());
}

std::optional<int64_t> line_shift(std::string_view name, const SourceOptions& options) {
  int64_t shift = 0;
  if (name.starts_with(kMark)) {
    std::from_chars(name.begin() + kMark.size(), name.end(), shift);
  } else if (name != ascii_name(options.file)) {
    return std::nullopt;
  }
  return shift + options.first_line - 1;
}

std::string name_line(std::string_view text, const SourceOptions& options, uint32_t line) {
  const int64_t in_text = int64_t{line} - options.first_line + 1;
  std::string_view file;
  int64_t stated = 0;
  for (const Directive& directive : directives_in(text)) {
    if (directive.true_line > in_text) break;
    if (!directive.file.empty()) file = directive.file;
    stated = directive.stated_line + in_text - directive.true_line;
  }
  // A number with no name would send the reader to the wrong line of this file.
  return file.empty() ? fmt::format("{}:{}", options.file, line)
                      : fmt::format("{}:{}", file, stated);
}

}  // namespace lockstep::compiler::frontend
