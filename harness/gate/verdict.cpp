#include "harness/gate/verdict.h"

#include <algorithm>

namespace lockstep::harness::gate {
namespace {

using report::Status;
using runner::ResourceComparison;
using Outcome = runner::Execution::Outcome;

constexpr size_t kWarningsShown = 5;

std::string joined(const std::vector<std::string>& names) {
  std::string text;
  for (size_t i = 0; i < names.size(); ++i)
    text += (i == 0 ? "" : i + 1 == names.size() ? " and " : ", ") + names[i];
  return text;
}

std::string first_problem(const Attempt& attempt) {
  const runner::Execution& execution = attempt.execution;
  return execution.expectation_messages.empty() || attempt.mishap
             ? execution.problem
             : execution.expectation_messages[0];
}

class Judge {
 public:
  Judge(const script::Test& test, const runner::ComparisonPlan& plan, const Attempt& subject,
        std::span<const Attempt> attempts)
      : test_(test), plan_(plan), subject_(subject), attempts_(attempts), result_(verdict_.result) {
    result_ = {.target = subject.label,
               .path = test.path,
               .expectations = subject.execution.expectations,
               .seconds = subject.seconds,
               .busy_seconds = subject.execution.busy_seconds};
  }

  Verdict run() {
    if (subject_.has_results()) {
      judge_expectations();
      judge_against_references();
      note_allowed_hazards();
      if (result_.status == Status::kPass && result_.expectations == 0 && result_.compared == 0) {
        say(Status::kWarn,
            "nothing was checked: the script has no expectation, and no resource was compared with "
            "a reference");
      }
    } else {
      const Outcome outcome = subject_.execution.outcome;
      result_.status = subject_.mishap.value_or(outcome == Outcome::kUnsupported ? Status::kSkip
                                                : outcome == Outcome::kLost      ? Status::kCrash
                                                                                 : Status::kFail);
      note(subject_.execution.problem);
      if (const runner::Finding* error = subject_.execution.first_error())
        result_.edit_details().rule = error->rule;
    }
    for (const Attempt& other : attempts_) {
      if (other.is_withheld && &other != &subject_) note(other.execution.problem);
    }
    if (test_.has_invented_inputs) blame_seeded_inputs();
    return std::move(verdict_);
  }

 private:
  void note(std::string message) { result_.edit_details().messages.push_back(std::move(message)); }

  // A failure outweighs a warning.
  void say(Status status, std::string message) {
    if (report::is_success(result_.status)) result_.status = status;
    note(std::move(message));
  }

  void judge_expectations() {
    const runner::Execution& execution = subject_.execution;
    for (const std::string& message : execution.expectation_messages) say(Status::kFail, message);
    if (execution.failed_expectations > execution.expectation_messages.size()) {
      note(fmt::format("{} of {} expectations fail in all", execution.failed_expectations,
                       execution.expectations));
    }
  }

  void note_allowed_hazards() {
    size_t shown = 0;
    for (const runner::Finding& finding : subject_.execution.findings) {
      if (finding.kind != protocol::EventKind::kHazard &&
          finding.kind != protocol::EventKind::kFault)
        continue;
      if (++shown <= kWarningsShown) say(Status::kWarn, runner::describe(finding, test_));
    }
  }

  // A bare shader's faults may come from inputs that it was never meant to get.
  void blame_seeded_inputs() {
    const auto has = [&](std::string_view rule) {
      return std::ranges::count(subject_.execution.findings, rule, &runner::Finding::rule) != 0;
    };
    const bool is_stuck = has("barrier.incomplete");
    if (!is_stuck && !has("memory.out-of-bounds")) return;
    if (is_stuck) result_.status = Status::kWarn;
    note("the inputs come from --seed: if the shader needs others, write a script for it");
  }

  bool agree(const Attempt& one, const Attempt& other) const {
    return !runner::any_differs(runner::compare(test_, plan_, one.execution, other.execution));
  }

  void judge_unsound(const Attempt& reference) {
    if (reference.voids_comparison)
      return say(reference.mishap.value_or(Status::kFail), reference.execution.problem);
    if (reference.is_withheld) {
      lacking_ = "withheld from the reference";
    } else if (!reference.mishap && reference.execution.outcome == Outcome::kUnsupported) {
      lacking_ = fmt::format("needs what the reference lacks ({})", reference.execution.problem);
    } else if (!subject_.is_sound() && reference.has_results()) {
      note(
          fmt::format("{} fails the script's expectations too, so suspect those", reference.label));
    } else if (!subject_.is_reference) {
      const char* what = reference.has_results()
                             ? "is the odd one out, for it breaks the script's own expectations"
                             : "gave no result";
      say(Status::kWarn,
          fmt::format("the reference {} {}: {}", reference.label, what, first_problem(reference)));
    }
  }

  // One reference that agrees is enough: the others then differ from it too.
  void judge_against_references() {
    std::vector<std::string> agreeing;
    std::vector<std::string> differing;
    for (const Attempt& reference : attempts_) {
      if (!reference.is_reference || &reference == &subject_) continue;
      if (!reference.is_sound()) {
        judge_unsound(reference);
        continue;
      }
      auto comparisons = runner::compare(test_, plan_, subject_.execution, reference.execution);
      const bool differs = runner::any_differs(comparisons);
      if (verdict_.reference == nullptr || (!differs && agreeing.empty())) {
        verdict_.reference = &reference;
        verdict_.comparisons = std::move(comparisons);
      }
      (differs ? differing : agreeing).push_back(reference.label);
    }
    count_comparisons();
    if (differing.empty()) return;
    if (agreeing.empty()) return name_the_odd_one_out(differing);
    if (!subject_.is_reference) {
      say(Status::kWarn,
          fmt::format(
              "the reference {} is the odd one out: it differs from {}, which agrees with {}",
              joined(differing), subject_.label, joined(agreeing)));
    }
  }

  // Values that differ never pass in silence.
  void judge_differences(const ResourceComparison& comparison) {
    if (comparison.differing == 0 && comparison.excused == 0) return;
    const std::string text =
        runner::describe(comparison, test_, plan_, subject_.label, verdict_.reference->label);
    if (comparison.kind == ResourceComparison::Kind::kDiffers) {
      say(Status::kFail, text);
    } else if (comparison.kind == ResourceComparison::Kind::kAgrees) {
      note(text + ". The rest agree");
    } else if (result_.expectations != 0) {
      note(text + ". It is held only to the script's expectations");
    } else {
      say(Status::kWarn, text);
    }
  }

  void count_comparisons() {
    for (const ResourceComparison& comparison : verdict_.comparisons) {
      judge_differences(comparison);
      if (comparison.kind == ResourceComparison::Kind::kNotComparable) {
        result_.edit_details().not_compared.push_back(
            {test_[comparison.resource].name, comparison.reason});
        continue;
      }
      ++result_.compared;
    }
    if (verdict_.reference != nullptr || lacking_.empty()) return;
    for (size_t i = 0; i < plan_.size(); ++i) {
      if (plan_[i].is_written)
        result_.edit_details().not_compared.push_back({test_.resources[i].name, lacking_});
    }
  }

  // The subject differs from every sound reference.
  void name_the_odd_one_out(const std::vector<std::string>& references) {
    std::vector<std::string> with_subject{subject_.label};
    std::vector<std::string> with_reference{verdict_.reference->label};
    bool has_third_opinion = false;
    for (const Attempt& other : attempts_) {
      if (&other == &subject_ || &other == verdict_.reference || !other.has_results()) continue;
      has_third_opinion = true;
      if (agree(other, *verdict_.reference)) {
        with_reference.push_back(other.label);
      } else if (agree(other, subject_)) {
        with_subject.push_back(other.label);
      }
    }
    if (with_subject.size() == 1 && with_reference.size() > 1) {
      note(fmt::format("{} is the odd one out: {} agree", subject_.label, joined(with_reference)));
    } else if (with_reference.size() > 1) {
      note(fmt::format("{} agree against {}", joined(with_subject), joined(with_reference)));
    } else if (with_subject.size() > 1) {
      note(
          fmt::format("{} agree, which makes {} the odd one out. But the targets share a front "
                      "end, so the fault may be theirs",
                      joined(with_subject), joined(references)));
    } else if (has_third_opinion) {
      note("no two devices agree: the result may be undefined");
    }
  }

  const script::Test& test_;
  const runner::ComparisonPlan& plan_;
  const Attempt& subject_;
  std::span<const Attempt> attempts_;
  Verdict verdict_;
  report::TestResult& result_;
  std::string lacking_;
};

}  // namespace

Verdict judge(const script::Test& test, const runner::ComparisonPlan& plan, const Attempt& subject,
              std::span<const Attempt> attempts) {
  return Judge(test, plan, subject, attempts).run();
}

}  // namespace lockstep::harness::gate
