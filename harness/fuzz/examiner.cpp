#include "harness/fuzz/examiner.h"

#include <algorithm>
#include <spirv-tools/optimizer.hpp>

#include "emu/core/rule_names.h"
#include "harness/judge/judge.h"
#include "harness/script/script.h"

namespace lockstep::harness::fuzz {
namespace {

constexpr size_t kMaxExpectedValues = 512;
// A generated loop nest has at most 64 rounds, and each attempt that does not end costs this many.
constexpr uint64_t kGeneratedInstructionLimit = 1 << 20;

// Once variables are values, one that is read before it is written shows as an OpUndef in use.
size_t count_undefined(const std::vector<uint32_t>& spirv) {
  spvtools::Optimizer optimizer(SPV_ENV_UNIVERSAL_1_6);
  optimizer.RegisterPassesFromFlags({"--private-to-local", "--scalar-replacement=0",
                                     "--convert-local-access-chains", "--ssa-rewrite",
                                     "--vector-dce", "--eliminate-dead-code-aggressive"});
  spvtools::OptimizerOptions options;
  options.set_run_validator(false);
  std::vector<uint32_t> words;
  if (!optimizer.Run(spirv.data(), spirv.size(), &words, options)) return 0;
  constexpr uint32_t kOpUndef = 3 << 16 | 1;
  size_t count = 0;
  for (size_t at = 5; at < words.size(); at += std::max(words[at] >> 16, 1u))
    count += words[at] == kOpUndef ? 1 : 0;
  return count;
}

bool stayed_in_bounds(const runner::Execution& execution) {
  return std::ranges::count(execution.findings, protocol::EventKind::kFault,
                            &runner::Finding::kind) == 0;
}

}  // namespace

runner::Execution Examiner::run(const script::Test& test, const Subject& subject) {
  runner::ExecuteOptions options = subject.execute_options();
  options.capture = true;
  if (is_generated_) options.instruction_limit = kGeneratedInstructionLimit;
  return runner::execute(test, subject.device(devices_), options);
}

std::string Examiner::symptom(const std::string& script) {
  Result<script::Test> parsed = script::parse_test(script, path_);
  if (!parsed) return "";
  const script::Test& test = parsed.value();
  const runner::Execution ours = run(test, subject_);
  std::string found = symptom_of(ours);
  if (ours.outcome != runner::Execution::Outcome::kRan) return found;
  if (witnesses_.empty()) {
    if (found.empty()) return found;
    // Without the place in the script, which moves.
    const std::string& message = ours.expectation_messages.at(0);
    return found + message.substr(std::min(message.find(": "), message.size()));
  }
  const runner::Execution theirs = run(test, witnesses_[0]);
  if (!theirs.is_sound()) return "";
  const bool differs =
      !found.empty() || any_differs(judge::Judge(test, devices_).compare({ours}, {theirs}));
  return differs ? std::string(kWrongResult) : "";
}

size_t Examiner::undefined_reads(const std::string& script) {
  size_t count = 0;
  for (const script::Shader& shader : script::parse_test(script, path_).value().shaders)
    count += count_undefined(shader.spirv);
  return count;
}

bool Examiner::is_defined(const std::string& script, size_t allowed) {
  if (undefined_reads(script) > allowed) return false;
  const script::Test test = script::parse_test(script, path_).value();
  judge::Judge judge(test, devices_);
  std::optional<runner::Execution> first;
  for (const Subject& witness : witnesses_) {
    runner::Execution execution = run(test, witness);
    if (!execution.is_sound() || !stayed_in_bounds(execution)) return false;
    if (first && any_differs(judge.compare({execution}, {*first}))) return false;
    if (!first) first = std::move(execution);
  }
  return true;
}

std::vector<runner::Finding> Examiner::run_referee(const std::string& script) {
  Result<script::Test> test = script::parse_test(script, path_);
  if (!test) return {};
  judge::Judge judge(test.value(), devices_,
                     {.instruction_limit = is_generated_ ? kGeneratedInstructionLimit : 0});
  std::vector<runner::Finding> found = judge.findings();
  const std::vector<std::string> allowed = emu::parse_rule_names(subject_.allowed_rules);
  std::erase_if(found,
                [&](const auto& each) { return std::ranges::count(allowed, each.rule) != 0; });
  return found;
}

std::vector<std::string> Examiner::findings(const std::string& script) {
  std::vector<std::string> rules;
  for (const runner::Finding& finding : run_referee(script)) rules.push_back(finding.rule);
  std::ranges::sort(rules);
  return rules;
}

std::string Examiner::undefined_behaviour(const std::string& script) {
  const std::vector<runner::Finding> found = run_referee(script);
  const auto error = std::ranges::find(found, true, &runner::Finding::is_error);
  return error != found.end() ? error->rule : "";
}

std::string Examiner::expectations(const std::string& script) {
  const script::Test test = script::parse_test(script, path_).value();
  const runner::Execution right = run(test, witnesses_.at(0));
  std::string text;
  const runner::Execution wrong = run(test, subject_);
  for (const judge::ResourceComparison& comparison :
       judge::Judge(test, devices_).compare({wrong}, {right})) {
    const script::Resource& resource = test[comparison.resource];
    const script::DataType& type = resource.type;
    if (comparison.differing == 0 || type.fields.empty()) continue;
    const script::Bytes& bytes = right.contents[comparison.resource.index];
    // Floats may rightly differ a little between devices, so only the wrong one is expected.
    const bool exact = std::ranges::none_of(type.fields, [](const script::Field& field) {
      return field.is_float() || field.is_normalized();
    });
    const size_t elements = exact ? kMaxExpectedValues / type.fields.size() : 1;
    const uint64_t first =
        comparison.first_offset / type.stride / elements * elements * type.stride;
    text += fmt::format("EXPECT {} IDX {} EQ", resource.name, first);
    for (uint64_t at = first;
         at + type.stride <= std::min<uint64_t>(bytes.size(), first + elements * type.stride);
         at += type.stride) {
      for (const script::Field& field : type.fields)
        text += " " + field.to_text(field.load(&bytes[at]));
    }
    text += "\n";
  }
  return text;
}

}  // namespace lockstep::harness::fuzz
