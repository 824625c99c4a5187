#include "harness/stats/timeline.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "emu/timing/timing.h"

namespace lockstep::harness::stats {
namespace {

// Later launches show without their waves.
constexpr size_t kMostWaveSpans = 200'000;

std::string json_text(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

Timeline::Timeline(std::ostream& out) : out_(out) { out_ << R"({"traceEvents":[)"; }

void Timeline::add(const std::string& name, const events::ShaderRun& run,
                   const std::function<Place(uint32_t offset)>& place_of) {
  const uint64_t cycles = run.count("cycles");
  add_span(0, name, 0, cycles, R"("limit":)" + json_text(run.limit));
  for (const protocol::Profile::Span& span : run.timeline) {
    if (++wave_spans_ > kMostWaveSpans) break;
    if (span.stall == protocol::kUnknown) {
      add_span(span.slot + 1, "wave", span.begin, span.end, "");
      continue;
    }
    const Place place = place_of(span.offset);
    add_span(
        span.slot + 1, std::string(emu::timing::kStallNames[span.stall]), span.begin, span.end,
        fmt::format(R"("instruction":{},"line":{})", json_text(place.instruction), place.line));
  }
  now_ += cycles;
}

void Timeline::add_frame(uint64_t number) {
  next_event() << fmt::format(R"({{"ph":"i","s":"g","name":"frame {}","pid":1,"tid":1,"ts":{}}})",
                              number, now_);
}

void Timeline::finish() { out_ << "\n]}\n" << std::flush; }

void Timeline::add_span(uint32_t track, const std::string& name, uint64_t begin, uint64_t end,
                        const std::string& details) {
  for (; tracks_ <= track; ++tracks_) {
    next_event() << fmt::format(
        R"({{"ph":"M","name":"thread_name","pid":1,"tid":{},"args":{{"name":"{}"}}}})", tracks_ + 1,
        std::array{"launches", "the mean wave", "the longest wave"}.at(tracks_));
  }
  next_event() << fmt::format(
      R"({{"ph":"X","name":{},"pid":1,"tid":{},"ts":{},"dur":{},"args":{{{}}}}})", json_text(name),
      track + 1, now_ + begin, end - begin, details);
}

std::ostream& Timeline::next_event() { return out_ << (events_++ == 0 ? "\n" : ",\n"); }

}  // namespace lockstep::harness::stats
