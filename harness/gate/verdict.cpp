#include "harness/gate/verdict.h"

#include <algorithm>
#include <set>

namespace lockstep::harness::gate {
namespace {

using judge::ResourceComparison;
using report::Status;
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
  return execution.expectation_messages.empty() || attempt.abnormal_end
             ? execution.problem
             : execution.expectation_messages[0];
}

class VerdictMaker {
 public:
  VerdictMaker(const Evidence& evidence, const Attempt& subject)
      : evidence_(evidence),
        test_(evidence.test),
        subject_(subject),
        attempts_(evidence.attempts),
        result_(verdict_.result) {
    result_ = {.target = subject.label,
               .path = test_.path,
               .expectations = subject.execution.expectations,
               .seconds = subject.seconds,
               .busy_seconds = subject.execution.busy_seconds};
  }

  Verdict run() {
    const Outcome outcome = subject_.execution.outcome;
    const bool is_checked =
        !subject_.is_reference && !subject_.abnormal_end && outcome != Outcome::kUnsupported;
    if (is_checked) report_undefined(true);
    if (subject_.has_results()) {
      judge_expectations();
      judge_against_references();
      if (is_checked) report_undefined(false);
      note_allowed_hazards();
      if (result_.status == Status::kPass && result_.expectations == 0 && result_.compared == 0) {
        say(Status::kWarn,
            "nothing was checked: the script has no expectation, and no resource was compared with "
            "a reference");
      }
    } else {
      result_.status =
          subject_.abnormal_end.value_or(outcome == Outcome::kUnsupported ? Status::kSkip
                                         : outcome == Outcome::kLost      ? Status::kCrash
                                                                          : Status::kFail);
      note(subject_.execution.problem);
      const runner::Finding* error = subject_.execution.first_error();
      if (error != nullptr && result_.details().rule.empty())
        result_.edit_details().rule = error->rule;
    }
    // After a race, the remarks would only repeat it for each resource that it reaches.
    if (!fails_as_undefined_) {
      for (std::string& remark : remarks_) note(std::move(remark));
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

  void report_undefined(bool errors) {
    size_t shown = 0;
    for (const runner::Finding& finding : evidence_.undefined) {
      if (finding.is_error != errors || ++shown > kWarningsShown) continue;
      fails_as_undefined_ |= errors;
      if (errors && result_.details().rule.empty()) result_.edit_details().rule = finding.rule;
      say(errors ? Status::kFail : Status::kWarn, runner::describe(finding, test_));
    }
  }

  // A bare shader's faults may come from inputs that it was never meant to get.
  void blame_seeded_inputs() {
    if (std::ranges::any_of(evidence_.undefined, &runner::Finding::is_error)) return;
    const auto has = [&](std::string_view rule) {
      return std::ranges::count(subject_.execution.findings, rule, &runner::Finding::rule) != 0;
    };
    const bool is_stuck = has("barrier.incomplete");
    if (!is_stuck && !has("memory.out-of-bounds") && evidence_.undefined.empty()) return;
    if (is_stuck) result_.status = Status::kWarn;
    note("the inputs come from --seed: if the shader needs others, write a script for it");
  }

  judge::Comparisons compare(const Attempt& one, const Attempt& other) const {
    return evidence_.judge.compare(one.results(), other.results());
  }

  bool agree(const Attempt& one, const Attempt& other) const {
    return !any_differs(compare(one, other));
  }

  void judge_unsound(const Attempt& reference) {
    if (reference.voids_comparison)
      return say(reference.abnormal_end.value_or(Status::kFail), reference.execution.problem);
    if (reference.is_withheld) {
      lacking_ = "withheld from the reference";
    } else if (!reference.abnormal_end && reference.execution.outcome == Outcome::kUnsupported) {
      lacking_ = fmt::format("needs what the reference lacks ({})", reference.execution.problem);
    } else if (!subject_.is_sound() && reference.has_results()) {
      note(fmt::format(
          "{} fails the script's expectations too, so suspect the shader or the expected values",
          reference.label));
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
      auto comparisons = compare(subject_, reference);
      const bool differs = any_differs(comparisons);
      if (verdict_.reference == nullptr || (!differs && agreeing.empty())) {
        verdict_.reference = &reference;
        verdict_.comparisons = std::move(comparisons);
      }
      (differs ? differing : agreeing).push_back(reference.label);
    }
    if (evidence_.referee != nullptr && std::ranges::none_of(attempts_, &Attempt::is_reference))
      lacking_ = "there is no reference, and no expectation";
    if (verdict_.reference == nullptr && !lacking_.empty()) return judge_against_referee();
    const std::optional<std::string> fault =
        agreeing.empty() && !differing.empty() ? fault_of_reference() : std::nullopt;
    if (fault) say(Status::kWarn, *fault);
    count_comparisons(fault ? Status::kWarn : Status::kFail);
    if (differing.empty() || fault) return;
    if (agreeing.empty()) return name_the_odd_one_out(differing);
    if (!subject_.is_reference) {
      say(Status::kWarn,
          fmt::format(
              "the reference {} is the odd one out: it differs from {}, which agrees with {}",
              joined(differing), subject_.label, joined(agreeing)));
    }
  }

  void judge_against_referee() {
    if (evidence_.referee == nullptr || subject_.is_reference) {
      result_.edit_details().not_compared.push_back({"*", lacking_});
      return;
    }
    remarks_.push_back(fmt::format("compared with the referee alone: {}", lacking_));
    verdict_.reference = evidence_.referee;
    verdict_.comparisons = compare(subject_, *evidence_.referee);
    count_comparisons(Status::kFail);
  }

  bool is_confirmed(uint64_t ResourceComparison::* count) const {
    return std::ranges::all_of(verdict_.comparisons,
                               [&](const auto& each) { return each.*count == each.differing; });
  }

  // The referee's word settles it only where it shares nothing with the subject, or the cause is
  // known.
  std::optional<std::string> fault_of_reference() const {
    if (subject_.is_reference || !is_confirmed(&ResourceComparison::ours_confirmed))
      return std::nullopt;
    const std::string text = fmt::format(
        "the reference {} is the odd one out: the referee, which does not use the compiler, agrees "
        "with {}",
        verdict_.reference->label, subject_.label);
    if (const std::optional<std::string> loop = evidence_.judge.long_loop())
      return fmt::format(
          "{}. The loop at {} is long, and lavapipe cuts loops short after 65,535 rounds", text,
          *loop);
    return evidence_.judge.shares_fixed_function() ? std::nullopt : std::optional(text);
  }

  // A bare shader has each of its resources once for each set of inputs.
  bool repeats_a_cause(const ResourceComparison& comparison) {
    return test_.has_invented_inputs && !causes_told_.insert(comparison.causes).second;
  }

  // Values that differ are always counted in a message, even if Vulkan allows the differences.
  void count_comparisons(Status if_unexplained) {
    uint64_t allowed = 0;
    uint64_t repeated = 0;
    size_t resources_with_allowed = 0;
    for (const ResourceComparison& comparison : verdict_.comparisons) {
      const bool is_unchecked = comparison.differing == 0 && comparison.is_mostly_unchecked;
      const std::string text =
          describe(comparison, test_, subject_.label, verdict_.reference->label);
      if (comparison.differing != 0) {
        say(if_unexplained, text);
      } else if (comparison.unchecked != 0 && repeats_a_cause(comparison)) {
        if (is_unchecked && result_.status == Status::kPass) result_.status = Status::kWarn;
        repeated += comparison.unchecked;
      } else if (is_unchecked && result_.expectations == 0) {
        fails_as_undefined_ ? remarks_.push_back(text) : say(Status::kWarn, text);
      } else if (comparison.unchecked != 0) {
        remarks_.push_back(text);
      } else if (comparison.allowed != 0) {
        allowed += comparison.allowed;
        if (++resources_with_allowed == 1) remarks_.push_back(text);
      }
      if (comparison.exemption.empty() && !is_unchecked) {
        ++result_.compared;
      } else {
        result_.edit_details().not_compared.push_back(
            {test_[comparison.resource].name,
             is_unchecked ? "has mostly values that Vulkan leaves open" : comparison.exemption});
      }
    }
    if (repeated != 0)
      remarks_.push_back(
          fmt::format("{} more values are unchecked for the same reasons", repeated));
    if (resources_with_allowed > 1)
      remarks_.push_back(fmt::format("{} differ within their allowance in all, in {} resources",
                                     allowed, resources_with_allowed));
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
    if (is_confirmed(&ResourceComparison::theirs_confirmed))
      with_reference.emplace_back("the referee");
    if (is_confirmed(&ResourceComparison::ours_confirmed) && !subject_.is_reference) {
      note(
          fmt::format("the referee agrees with {}, so the fault is not the compiler's. It is {}'s, "
                      "or lies in the "
                      "rasterizer or the sampler that the referee shares with the emulators",
                      subject_.label, joined(references)));
    } else if (with_subject.size() == 1 && with_reference.size() > 1) {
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

  const Evidence& evidence_;
  const script::Test& test_;
  const Attempt& subject_;
  std::span<const Attempt> attempts_;
  Verdict verdict_;
  report::TestResult& result_;
  std::string lacking_;
  bool fails_as_undefined_ = false;
  std::set<std::vector<std::string>> causes_told_;
  std::vector<std::string> remarks_;  // These decide nothing, so they come last.
};

}  // namespace

Verdict reach_verdict(const Evidence& evidence, const Attempt& subject) {
  return VerdictMaker(evidence, subject).run();
}

}  // namespace lockstep::harness::gate
