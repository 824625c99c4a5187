#include "harness/gate/suite.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "harness/report/text.h"
#include "support/file.h"

namespace lockstep::harness::gate {
namespace {

namespace fs = std::filesystem;
using report::Status;

// Calls `visit` with each line that is neither empty nor a comment, and its number.
template <class Visit>
void for_each_line(const std::string& path, Visit visit) {
  std::istringstream text(read_text(path));
  uint32_t number = 0;
  for (std::string line; std::getline(text, line);) {
    ++number;
    line = report::trimmed(line);
    if (!line.empty() && line[0] != '#') visit(line, number);
  }
}

}  // namespace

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

Suite::Suite(const Settings& settings) : warnings_fail_(settings.warnings_fail) {
  for (const std::string& pattern : settings.filters) filters_.add(pattern, "--filter");
  for (const std::string& path : settings.skip_files) skips_.add_file(path);
  for (const std::string& path : settings.flake_files) flakes_.add_file(path);
  for (const std::string& path : settings.baseline_files) baseline_.add_file(path);
  for (const std::string& path : settings.suite_files) read_rules(path);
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
  status = baseline_.interpret(name, status, warnings_fail_);
  return fails(status) && flakes_.match(name) ? Status::kKnownFlake : status;
}

void Suite::add_rules(script::Test& test) const {
  for (const Rule& rule : rules_) {
    if (rule.paths.match(test.path)) test.rules.push_back(rule.rule);
  }
}

}  // namespace lockstep::harness::gate
