#include "harness/fuzz/reduce.h"

#include <algorithm>
#include <unordered_map>

#include "harness/fuzz/capture_edits.h"
#include "harness/fuzz/edits.h"
#include "harness/fuzz/examiner.h"
#include "harness/fuzz/generate.h"
#include "harness/process/pool.h"
#include "harness/script/file_kind.h"
#include "harness/script/script.h"
#include "harness/script/shaders/spirv.h"
#include "support/file.h"

namespace lockstep::harness::fuzz {
namespace {

enum Question : uint8_t { kSymptom, kUndefinedBehaviour, kIsDefined, kFindings, kExpectations };

struct Request {
  Question question = kSymptom;
  std::string script;

  auto fields() { return std::tie(question, script); }
};

using Rules = std::vector<std::string>;
// A yes or a no to kIsDefined, rules to kFindings, and text to the others.
using Answer = std::variant<std::string, bool, Rules>;
using ExaminerPool = process::Pool<Request, Answer>;

// An Examiner in a child process, which is started again whenever it dies.
class RemoteExaminer {
 public:
  RemoteExaminer(const ReduceSettings& settings, const std::string& original, Subject subject,
                 std::vector<Subject> witnesses)
      : settings_(settings),
        original_(original),
        subject_(std::move(subject)),
        witnesses_(std::move(witnesses)) {}

  // The answer, or else how the child died.
  std::string ask(Question question, const std::string& script) {
    return std::get<std::string>(answer_to({question, script}));
  }

  bool is_defined(const std::string& script) {
    return answer_to({kIsDefined, script}) == Answer(true);
  }

  // None if the referee cannot run the script to its end.
  std::optional<Rules> findings(const std::string& script) {
    const Answer answer = answer_to({kFindings, script});
    const Rules* rules = std::get_if<Rules>(&answer);
    if (rules == nullptr || std::ranges::count(*rules, "shader.unchecked") != 0)
      return std::nullopt;
    return *rules;
  }

 private:
  Answer answer_to(Request request) {
    pool_.send(0, std::move(request), settings_.timeout_seconds);
    const process::Response<Answer> response = pool_.wait().value();
    pool_.set_idle(0);
    return response.reply ? *response.reply : symptom_of(response.death);
  }

  void serve(const ExaminerPool::Connection& connection) {
    silence_driver();
    Examiner examiner(settings_.path, original_.find(kMadeByFuzz) != std::string::npos, subject_,
                      witnesses_);
    std::optional<size_t> allowed;
    const auto answer = [&](Question question, const std::string& script) -> Answer {
      if (question == kSymptom) return examiner.symptom(script);
      if (question == kUndefinedBehaviour) return examiner.undefined_behaviour(script);
      if (question == kFindings) return examiner.findings(script);
      if (question == kExpectations) return examiner.expectations(script);
      if (!allowed) allowed = examiner.undefined_reads(original_);
      return examiner.is_defined(script, *allowed);
    };
    while (const std::optional<Request> request = connection.receive())
      connection.send(answer(request->question, request->script));
  }

  const ReduceSettings& settings_;
  const std::string& original_;
  Subject subject_;
  std::vector<Subject> witnesses_;
  ExaminerPool pool_{1, [this](const ExaminerPool::Connection& connection) { serve(connection); }};
};

std::string without_lines(std::string_view text, std::initializer_list<std::string_view> starts) {
  std::string kept;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    if (std::ranges::none_of(starts,
                             [&](std::string_view start) { return line.starts_with(start); }))
      kept += line;
  }
  return kept;
}

bool is_capture(const std::string& path) {
  return script::kind_of(path) == script::FileKind::kCapture;
}

// Those of its functions, as assembly.
size_t instruction_lines(const script::Shader& shader) {
  const std::vector<script::SpirvInstruction> all = script::instructions_of(shader.spirv);
  return std::count_if(std::ranges::find(all, spv::OpFunction, &script::SpirvInstruction::op),
                       all.end(),
                       [](script::SpirvInstruction in) { return in.op() != spv::OpLine; });
}

size_t shader_lines(const std::string& script, const std::string& path) {
  size_t lines = 0;
  for (const script::Shader& shader : script::parse_test(script, path).value().shaders) {
    if (is_capture(path)) {
      lines += instruction_lines(shader);
    } else if (script.find(shader.source) != script.npos) {
      // A pass-through shader is not in the script.
      lines += std::ranges::count(shader.source, '\n');
    }
  }
  return lines;
}

// Up to two that run the script soundly. Other targets come first, since a reference is slow to
// compile.
std::vector<Subject> find_witnesses(const ReduceSettings& settings, const std::string& script,
                                    const Subject& subject) {
  std::vector<Subject> candidates;
  for (const isa::Target target : isa::kDefaultTargets) {
    if (target != subject.target) candidates.push_back({target});
  }
  if (!settings.reference.empty() && settings.reference != subject.reference)
    candidates.push_back({.reference = settings.reference});
  if (subject.target) candidates.push_back({.target = subject.target, .debug = "no-opt"});

  std::vector<Subject> witnesses;
  for (const Subject& candidate : candidates) {
    if (witnesses.size() == 2) break;
    RemoteExaminer alone(settings, script, subject, {candidate});
    const bool differs = !alone.ask(kSymptom, script).empty();
    if (differs && alone.is_defined(script)) witnesses.push_back(candidate);
  }
  return witnesses;
}

// Who fails, and which question shows it.
std::pair<Subject, Question> find_failing(const ReduceSettings& settings,
                                          const std::string& script) {
  for (const bool compares : {false, true}) {
    if (compares && settings.reference.empty()) break;
    for (const Subject& suspect : settings.suspects) {
      const std::vector<Subject> references(compares ? 1 : 0, {.reference = settings.reference});
      if (!RemoteExaminer(settings, script, suspect, references).ask(kSymptom, script).empty())
        return {suspect, kSymptom};
    }
  }
  const Subject& first = settings.suspects.front();
  if (!RemoteExaminer(settings, script, first, {}).ask(kUndefinedBehaviour, script).empty())
    return {first, kUndefinedBehaviour};
  invalid("{}: the script does not fail, so there is nothing to reduce", settings.path);
}

}  // namespace

Reduction reduce(const ReduceSettings& settings) {
  const auto started = process::Clock::now();
  const std::string original = without_lines(read_text(settings.path), {kFailsWith});
  Reduction reduction{.shader_lines_before = shader_lines(original, settings.path)};
  Question failure = kSymptom;
  std::tie(reduction.subject, failure) = find_failing(settings, original);
  const std::vector<Subject> witnesses = failure == kSymptom
                                             ? find_witnesses(settings, original, reduction.subject)
                                             : std::vector<Subject>();
  RemoteExaminer examiner(settings, original, reduction.subject, witnesses);
  reduction.symptom = examiner.ask(failure, original);
  reduction.keeps_wrong_value = witnesses.empty() && reduction.symptom.starts_with(kWrongResult);

  // Expectations hold only for the program as it is. Witnesses can judge a smaller one.
  std::string start = without_lines(original, {"EXPECT ", "probe ", "relative probe "});
  const bool expectations_dropped = examiner.ask(failure, start) == reduction.symptom;
  if (!expectations_dropped) start = original;

  const std::optional<Rules> findings_before = examiner.findings(start);
  const auto adds_no_finding = [&](const std::string& script) {
    if (!findings_before) return true;
    const std::optional<Rules> findings = examiner.findings(script);
    return findings && std::ranges::includes(*findings_before, *findings);
  };
  std::unordered_map<size_t, bool> known;
  const auto holds = [&](const std::string& script) {
    if (settings.seconds != 0 && process::seconds_since(started) > settings.seconds) return false;
    const auto [entry, is_new] = known.emplace(std::hash<std::string>()(script), false);
    if (!is_new) return entry->second;
    ++reduction.attempts;
    return entry->second = examiner.ask(failure, script) == reduction.symptom &&
                           adds_no_finding(script) && examiner.is_defined(script);
  };
  reduction.script = is_capture(settings.path) ? shrink_capture(start, settings.path, holds)
                                               : shrink(start, holds);

  if (reduction.script.starts_with("#!amber\n")) {
    if (expectations_dropped && reduction.symptom == kWrongResult) {
      const std::string expecting =
          reduction.script + examiner.ask(kExpectations, reduction.script);
      if (examiner.ask(kSymptom, expecting) == kWrongResult) reduction.script = expecting;
    }
    reduction.script.insert(reduction.script.find('\n') + 1,
                            fmt::format("{}{}\n", kFailsWith, reduction.subject.to_options()));
  }
  reduction.shader_lines_after = shader_lines(reduction.script, settings.path);
  return reduction;
}

}  // namespace lockstep::harness::fuzz
