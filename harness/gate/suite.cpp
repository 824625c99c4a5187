#include "harness/gate/suite.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "support/file.h"

namespace lockstep::harness::gate {
namespace {

namespace fs = std::filesystem;
using report::Status;

std::string trimmed(const std::string& text) {
  const size_t first = text.find_first_not_of(" \t\r");
  return first == std::string::npos
             ? ""
             : text.substr(first, text.find_last_not_of(" \t\r") - first + 1);
}

// Calls `visit` with each line that is neither empty nor a comment, and its number.
template <class Visit>
void for_each_line(const std::string& path, Visit visit) {
  std::istringstream text(read_text(path));
  uint32_t number = 0;
  for (std::string line; std::getline(text, line);) {
    ++number;
    line = trimmed(line);
    if (!line.empty() && line[0] != '#') visit(line, number);
  }
}

std::vector<std::string> csv_fields(const std::string& line) {
  std::vector<std::string> fields(1);
  bool in_quotes = false;
  for (size_t i = 0; i < line.size(); ++i) {
    if (in_quotes && line.compare(i, 2, "\"\"") == 0) {
      fields.back() += line[++i];
    } else if (line[i] == '"' && (in_quotes || trimmed(fields.back()).empty())) {
      in_quotes = !in_quotes;
    } else if (line[i] == ',' && !in_quotes) {
      fields.emplace_back();
    } else {
      fields.back() += line[i];
    }
  }
  return fields;
}

}  // namespace

std::vector<std::string> find_tests(const std::vector<std::string>& paths,
                                    bool (*is_wanted)(std::string_view)) {
  std::vector<std::string> tests;
  for (const std::string& path : paths) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) invalid("{}: {}", path, error.message());
    if (!fs::is_directory(status)) {
      tests.push_back(fs::path(path).lexically_normal());
      continue;
    }
    for (fs::recursive_directory_iterator entry(path, error), end; entry != end;
         entry.increment(error)) {
      std::error_code broken_link;
      if (is_wanted(entry->path().native()) && !entry->is_directory(broken_link))
        tests.push_back(entry->path().lexically_normal());
    }
    if (error) invalid("{}: {}", path, error.message());
  }
  std::ranges::sort(tests);
  tests.erase(std::unique(tests.begin(), tests.end()), tests.end());
  return tests;
}

std::string contained_path(const std::string& path) {
  fs::path contained;
  for (const fs::path& part : fs::path(path).lexically_normal().relative_path())
    contained /= part == ".." ? "__" : part;
  return contained;
}

void Patterns::add(const std::string& pattern, const std::string& origin) {
  auto compiled = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (!compiled->ok()) invalid("{}: bad regular expression: {}", origin, compiled->error());
  patterns_.push_back(std::move(compiled));
}

void Patterns::add_file(const std::string& path) {
  for_each_line(path, [&](const std::string& line, uint32_t number) {
    add(line, fmt::format("{}:{}", path, number));
  });
}

bool Patterns::match(const std::string& name) const {
  return std::ranges::any_of(
      patterns_, [&](const auto& pattern) { return RE2::PartialMatch(name, *pattern); });
}

Suite::Suite(const Settings& settings) {
  for (const std::string& pattern : settings.filters) filters_.add(pattern, "--filter");
  for (const std::string& path : settings.skip_files) skips_.add_file(path);
  for (const std::string& path : settings.flake_files) flakes_.add_file(path);
  for (const std::string& path : settings.baseline_files) read_baseline(path);
  for (const std::string& path : settings.suite_files) read_rules(path);
}

void Suite::read_baseline(const std::string& path) {
  for_each_line(path, [&](const std::string& line, uint32_t number) {
    std::vector<std::string> fields = csv_fields(line);
    fields.resize(std::max<size_t>(fields.size(), 2));
    const auto status = report::find_status(trimmed(fields[1]));
    if (!status)
      invalid("{}:{}: expected `name,Status`, such as `gcn/shaders/a.amber,Fail`", path, number);
    // The outputs put an apostrophe before a name that a spreadsheet would take for a formula.
    baseline_[trimmed(fields[0].substr(fields[0].starts_with('\'')))] = *status;
  });
}

void Suite::read_rules(const std::string& path) {
  for_each_line(path, [&](const std::string& line, uint32_t number) {
    const size_t start = line.starts_with('"') ? 1 : 0;
    const size_t end =
        std::min(line.find_first_of(start == 1 ? "\"" : " \t", start), line.size() - 1);
    Rule& rule =
        rules_.emplace_back(Rule{.rule = script::parse_rule(line.substr(end + 1), path, number)});
    rule.paths.add(line.substr(start, end - start), fmt::format("{}:{}", path, number));
  });
}

Status Suite::interpret(const std::string& name, Status status) const {
  const auto found = baseline_.find(name);
  const Status expected = found == baseline_.end() ? Status::kPass : found->second;
  const bool expects_failure =
      expected == Status::kExpectedFail ||
      (!report::is_success(expected) && expected != Status::kUnexpectedPass);
  if (expects_failure &&
      (status == expected || (status == Status::kFail && expected == Status::kExpectedFail))) {
    status = Status::kExpectedFail;
  } else if (expects_failure && (status == Status::kPass || status == Status::kWarn)) {
    status = Status::kUnexpectedPass;
  }
  return !report::is_success(status) && is_known_flake(name) ? Status::kKnownFlake : status;
}

void Suite::add_rules(script::Test& test) const {
  for (const Rule& rule : rules_) {
    if (rule.paths.match(test.path)) test.rules.push_back(rule.rule);
  }
}

}  // namespace lockstep::harness::gate
