#include "harness/exec/choice.h"

#include <re2/re2.h>

namespace lockstep::harness::exec {

std::string Launch::text() const {
  return fmt::format("launch {}, number {} of {}, in frame {}", number, turn, name, frame);
}

Choice::Span Choice::parse_span(const std::string& text, const char* option) {
  Span span;
  if (text.empty() || (RE2::FullMatch(text, R"((\d+)-(\d+))", &span.first, &span.last) &&
                       span.first != 0 && span.first <= span.last))
    return span;
  if (!RE2::FullMatch(text, R"((\d+))", &span.first) || span.first == 0)
    invalid("{} takes a number from 1 up, or a range such as 3-5, not '{}'", option, text);
  return {span.first, span.first};
}

Choice::Choice(const Settings& settings)
    : pipelines_(std::make_shared<RE2>(settings.pipelines, RE2::Quiet)),
      frames_(parse_span(settings.frames, "--frame")),
      launches_(parse_span(settings.launches, "--launch")) {
  if (!pipelines_->ok()) invalid("--pipeline: {}", pipelines_->error());
  const bool names_launches = !(settings.frames + settings.launches).empty();
  if (settings.capture.empty() && !settings.compares() &&
      (names_launches || !(settings.pipelines + settings.count).empty()))
    invalid("--pipeline, --frame, --launch and --count choose for --capture and --reference");
  uint64_t count = UINT64_MAX;
  if (!settings.count.empty() && settings.count != "all" &&
      (!RE2::FullMatch(settings.count, R"((\d+))", &count) || count == 0))
    invalid("--count takes a number from 1 up, or all, not '{}'", settings.count);
  if (settings.compares()) most_compared_ = count;
  if (!settings.capture.empty())
    most_captured_ = settings.count.empty() && !names_launches ? 1 : count;
}

void Choice::choose(Launch& launch) {
  if (!frames_.holds(launch.frame) || !launches_.holds(launch.number) ||
      !RE2::PartialMatch(launch.name, *pipelines_))
    return;
  matches_.resize(std::max(matches_.size(), launch.pipeline + 1));
  const uint64_t place = ++matches_[launch.pipeline];
  launch.is_captured = place <= most_captured_;
  launch.is_compared = place <= most_compared_;
}

}  // namespace lockstep::harness::exec
