#include "harness/script/script.h"

#include <algorithm>

#include "harness/script/bare/bare.h"
#include "harness/script/captures/capture.h"
#include "harness/script/check.h"
#include "harness/script/common.h"
#include "harness/script/file_kind.h"
#include "harness/script/shaders/shaders.h"
#include "support/file.h"

namespace lockstep::harness::script {
namespace {

constexpr std::string_view kRuleMarker = "lockstep:";

// Rules stand in comments, so that the upstream runners still take the script.
void read_rules(std::string_view text, Test& test) {
  for (size_t at = text.find(kRuleMarker); at != std::string_view::npos;
       at = text.find(kRuleMarker, at + 1)) {
    const size_t line_start = text.rfind('\n', at) + 1;
    const std::string_view before = text.substr(line_start, at - line_start);
    const bool opens_comment = before.find_first_not_of("#/; \t") == std::string_view::npos &&
                               before.find_first_of("#/;") != std::string_view::npos;
    if (!opens_comment) continue;
    const size_t start = at + kRuleMarker.size();
    const uint32_t line = 1 + std::ranges::count(text.substr(0, at), '\n');
    ComparisonRule rule =
        parse_rule(text.substr(start, text.find('\n', at) - start), test.path, line);
    if (rule.resource != "*" &&
        std::ranges::count(test.resources, rule.resource, &Resource::name) == 0) {
      invalid("{}:{}: the test has no buffer or image named '{}'", test.path, line, rule.resource);
    }
    test.rules.push_back(std::move(rule));
  }
}

Test read_script(std::string_view text, const std::string& path, const LoadOptions& options) {
  if (extension_of(path) == kCaptureExtension) return load_capture(text, path);
  Test test{.path = path};
  test.mix_into_fingerprint(text);
  const std::string extension = extension_of(path);
  if (text.starts_with("#!amber") && !extension.ends_with("shader_test")) {
    read_amber(text, test);
  } else {
    const bool is_ambers = extension == ".amber" || extension == ".vkscript";
    read_vkrunner(text, is_ambers ? Dialect::kAmber : Dialect::kVkRunner, test);
  }
  if (test.shaders.empty() && test.resources.empty() && test.samplers.empty()) {
    invalid("{}:1: the script declares nothing. Its lines must end in LF or CRLF", path);
  }
  read_rules(text, test);
  compile_shaders(test, options);
  check_test(test);
  return test;
}

}  // namespace

bool is_script(std::string_view path) {
  const FileKind kind = kind_of(std::string(path));
  return kind == FileKind::kScript || kind == FileKind::kCapture;
}

Result<Test> load_test(const std::string& path, const LoadOptions& options) {
  return attempt([&] {
    if (is_script(path)) return read_script(read_text(path), path, options);
    Test test = test_around(load_shader(path, options), options);
    if (test.shaders[0].language != Language::kSpirvBinary)
      read_rules(test.shaders[0].source, test);
    return test;
  });
}

Result<Test> parse_test(std::string_view text, const std::string& path,
                        const LoadOptions& options) {
  return attempt([&] { return read_script(text, path, options); });
}

ComparisonRule parse_rule(std::string_view text, const std::string& file, uint32_t line) {
  Tokens tokens(text, file, line, Dialect::kAmber);
  const bool has_tolerance = tokens.choice({"ignore", "tolerance"}) == 1;
  ComparisonRule rule{std::string(tokens.word("the name of a buffer or image, or *"))};
  if (has_tolerance) rule.tolerance = tokens.tolerance();
  tokens.end_statement();
  return rule;
}

}  // namespace lockstep::harness::script
