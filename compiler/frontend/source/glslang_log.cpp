#include "compiler/frontend/source/glslang_log.h"

#include <algorithm>
#include <charconv>

#include "compiler/frontend/source/line_directives.h"

namespace lockstep::compiler::frontend {
namespace {

constexpr size_t kMaxErrors = 8;

// Turns "file:3: text" into "file:LINE: text", counting lines from the top of the script.
std::string place_error(std::string_view error, std::string_view text,
                        const SourceOptions& options) {
  const std::string top = fmt::format("{}:{}:", options.file, options.first_line);
  if (error.starts_with("-1:"))
    return top + " in a -D option:" + std::string(error.substr(error.find(' ')));
  const std::string name = ascii_name(options.file);
  const size_t colon = error.find(':', error.starts_with(name) ? name.size() : 0);
  int64_t line = 0;
  const char* digits = colon != error.npos ? &error[colon] + 1 : error.end();
  const char* rest = std::from_chars(digits, error.end(), line).ptr;
  if (rest == digits) return fmt::format("{} {}", top, error);
  const std::optional<int64_t> shift = line_shift(error.substr(0, colon), options);
  if (!shift) return std::string(error);
  return name_line(text, options, std::max<int64_t>(line + *shift, options.first_line))
      .append(rest, error.end());
}

// Mends the messages of glslang's that do not say what is wrong.
std::string reword(std::string error) {
  const auto replace = [&](std::string_view old_text, std::string_view new_text) {
    const size_t at = error.find(old_text);
    if (at != std::string::npos) error.replace(at, old_text.size(), new_text);
  };
  replace("'' :  ", "");
  replace("memory exhausted", "statements or brackets are nested too deeply: flatten them");
  error.erase(std::min(error.find(" for header name: "), error.size()));
  // It quotes one byte of a character, which is not UTF-8.
  const size_t quote_end = error.find("' : unexpected token");
  if (quote_end != std::string::npos && static_cast<uint8_t>(error[quote_end - 1]) > 0x7f) {
    error.replace(error.rfind('\'', quote_end - 1), std::string::npos,
                  "only a comment may hold a character that is not ASCII");
  }
  return error;
}

}  // namespace

void throw_errors(std::string_view log, std::string_view text, const SourceOptions& options) {
  constexpr std::string_view kMark = "ERROR: ";
  std::vector<std::string> errors;
  while (!log.empty() && errors.size() < kMaxErrors) {
    std::string_view line = log.substr(0, log.find('\n'));
    log.remove_prefix(std::min(line.size() + 1, log.size()));
    line = line.substr(0, line.find_last_not_of(' ') + 1);
    const bool is_summary = line.find("compilation errors.") != std::string_view::npos ||
                            line.find("compilation terminated") != std::string_view::npos;
    if (line.starts_with(' ') && !errors.empty()) {
      errors.back() += line.substr(line.find_first_not_of(' ') - 1);  // The linker's details.
    } else if (line.starts_with(kMark) && !is_summary) {
      const std::string error = reword(place_error(line.substr(kMark.size()), text, options));
      if (std::ranges::count(errors, error) == 0) errors.push_back(error);
    }
  }
  if (errors.empty()) errors.push_back(place_error("the shader does not compile", text, options));
  std::string message;
  for (const std::string& error : errors) message += (message.empty() ? "" : "\n") + error;
  invalid("{}", message);
}

}  // namespace lockstep::compiler::frontend
