#include "harness/report/baseline.h"

#include <algorithm>

#include "harness/report/text.h"
#include "support/error.h"
#include "support/file.h"

namespace lockstep::harness::report {
namespace {

// Takes one record off `text`. A quoted field may hold line breaks. A comment has no field.
std::vector<std::string> take_record(std::string_view& text) {
  const bool is_comment = trimmed(text.substr(0, text.find('\n'))).starts_with('#');
  std::vector<std::string> fields(1);
  bool in_quotes = false;
  size_t at = 0;
  for (; at < text.size() && (in_quotes || text[at] != '\n'); ++at) {
    if (is_comment) continue;
    if (in_quotes && text.substr(at).starts_with("\"\"")) {
      fields.back() += text[++at];
    } else if (text[at] == '"' && (in_quotes || trimmed(fields.back()).empty())) {
      in_quotes = !in_quotes;
    } else if (text[at] == ',' && !in_quotes) {
      fields.emplace_back();
    } else {
      fields.back() += text[at];
    }
  }
  text.remove_prefix(std::min(at + 1, text.size()));
  return fields;
}

// Reading a text file turns each kind of line break into one, in a name too.
std::string key_of(std::string_view name) {
  std::string key(trimmed(name));
  std::erase_if(key, [](char c) { return c == '\r' || c == '\n'; });
  return key;
}

std::optional<Status> find_expected(std::string_view word) {
  // deqp-runner also writes "UnexpectedImprovement(Fail)" and the like.
  if (word.starts_with("UnexpectedImprovement(") || word == "UnexpectedPass")
    return Status::kUnexpectedPass;
  return find_status(word);
}

}  // namespace

void Baseline::add_file(const std::string& path) {
  const std::string text = read_text(path);
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view before = std::string_view(text).substr(0, text.size() - rest.size());
    const auto place = [&] {
      return fmt::format("{}:{}", path, 1 + std::ranges::count(before, '\n'));
    };
    std::vector<std::string> fields = take_record(rest);
    if (std::ranges::all_of(fields, [](const auto& field) { return trimmed(field).empty(); }))
      continue;
    fields.resize(2);
    const std::optional<Status> status = find_expected(trimmed(fields[1]));
    if (!status) invalid("{}: expected `name,Status`, such as `gcn/shaders/a.amber,Fail`", place());
    // The outputs put an apostrophe before a name that a spreadsheet would take for a formula.
    const auto [entry, is_new] =
        expected_.emplace(key_of(fields[0].substr(fields[0].starts_with('\''))), *status);
    if (entry->second != *status) {
      invalid("{}: {} is listed twice, as {} and as {}", place(), printable(entry->first),
              name(entry->second), name(*status));
    }
  }
}

Status Baseline::interpret(const std::string& name, Status status, bool warnings_fail) const {
  using enum Status;
  const auto found = expected_.find(key_of(name));
  const Status expected = found == expected_.end() ? kPass : found->second;
  const bool expects_failure = expected == kExpectedFail || (warnings_fail && expected == kWarn) ||
                               (!is_success(expected) && expected != kUnexpectedPass);
  if (!expects_failure) return status;
  if (status == expected || (expected == kExpectedFail && (status == kFail || status == kCrash)))
    return kExpectedFail;
  if (status == kSkip) return kUnexpectedSkip;
  return status == kPass || (status == kWarn && !warnings_fail) ? kUnexpectedPass : status;
}

}  // namespace lockstep::harness::report
