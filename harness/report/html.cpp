// report.html: one file with no script, and with its images inside it.
#include <algorithm>

#include "harness/report/cause.h"
#include "harness/report/outputs.h"
#include "harness/report/text.h"
#include "support/error.h"
#include "support/file.h"

namespace lockstep::harness::report {
namespace {

// Past these, the page only names things, so that a browser can still open it.
constexpr size_t kMaxEmbeddedBytes = 32 << 20;
constexpr size_t kMaxOpenFailures = 20;

std::string base64(const std::vector<uint8_t>& bytes) {
  constexpr char kDigits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const size_t count = std::min<size_t>(3, bytes.size() - at);
    uint32_t group = 0;
    for (size_t i = 0; i < count; ++i) group |= bytes[at + i] << (16 - 8 * i);
    for (size_t i = 0; i < 4; ++i) text += i <= count ? kDigits[group >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

std::string badge(Status status, std::string_view suffix = "") {
  const char* style = status == Status::kPass   ? " good"
                      : status == Status::kSkip ? " skip"
                      : is_success(status)      ? ""
                                                : " bad";
  return fmt::format("<span class=\"status{}\">{}{}</span>", style, name(status), suffix);
}

class Page {
 public:
  Page(const Run& run, const std::string& folder) : run_(run), folder_(folder) {}

  std::string write() {
    write_summary();
    write_failures();
    write_section("Warnings, flakes and expected failures", [](const TestResult& result) {
      return !result.fails() && result.status != Status::kPass && result.status != Status::kSkip;
    });
    write_section("Passes with pictures or notes", [](const TestResult& result) {
      return result.status == Status::kPass && !result.details().empty();
    });
    write_all_results();
    return std::move(html_ += "</body></html>\n");
  }

 private:
  void write_summary() {
    html_ += fmt::format("<h1>Lockstep: {}</h1>\n<p>", run_.interrupted ? "interrupted"
                                                       : run_.passes()  ? "passed"
                                                                        : "failed");
    for (size_t i = 0; i < kStatusCount; ++i) {
      const size_t count = run_.count(static_cast<Status>(i));
      if (count != 0) html_ += badge(static_cast<Status>(i), fmt::format(": {}", count)) + " ";
    }
    html_ += fmt::format("in {:.1f} s. {}</p>\n", run_.seconds, run_.shortfall());
    if (!run_.options.empty())
      html_ += fmt::format("<p>Options: <code>{}</code></p>\n", html_text(run_.options));
    html_ += "<table><tr><th>Device<th>Role<th>Name<th>Driver";
    for (const DeviceInfo& device : run_.devices) {
      html_ += fmt::format("<tr><td>{}<td>{}<td>{}<td>{}\n", html_text(device.label),
                           device.is_reference ? "reference" : "target", html_text(device.name),
                           html_text(device.driver));
    }
    html_ += "</table>\n";
  }

  void write_failures() {
    size_t count = 0;
    for (const auto& [cause, results] : group_failures(run_)) {
      if (count++ == 0) html_ += "<h2>Failures</h2>\n";
      const bool open = count <= kMaxOpenFailures;
      if (results.size() == 1) {
        write_test(*results[0], open);
        continue;
      }
      html_ += fmt::format("<details class=\"test\"{}><summary><b>{} failures:</b> {}</summary>\n",
                           open ? " open" : "", results.size(), html_text(cause));
      write_test(*results[0], true);
      html_ += fmt::format("<details><summary>{} more</summary>\n", results.size() - 1);
      for (const TestResult* result : std::span(results).subspan(1)) write_test(*result, false);
      html_ += "</details></details>\n";
    }
  }

  template <class Belongs>
  void write_section(const char* title, Belongs belongs) {
    size_t count = 0;
    for (const TestResult& result : run_.results) {
      if (!belongs(result)) continue;
      if (count++ == 0) html_ += fmt::format("<h2>{}</h2>\n", title);
      write_test(result, false);
    }
  }

  void write_test(const TestResult& result, bool open) {
    const Details& details = result.details();
    html_ += fmt::format("<details class=\"test\"{}><summary>{} {}</summary>\n",
                         open ? " open" : "", badge(result.status), html_text(result.full_name()));
    for (const ResourceReport& resource : details.resources) {
      if (!resource.summary.empty()) write_resource(resource, result.target);
    }
    std::string messages;
    for (const std::string& message : details.messages) messages += message + "\n";
    if (!messages.empty()) html_ += "<pre>" + html_text(messages) + "</pre>\n";
    for (const NotCompared& each : group_not_compared(details)) {
      html_ += fmt::format("<p>Not compared: <code>{}</code> {}.</p>\n", html_text(each.resource),
                           html_text(each.reason));
    }
    for (const Counter& counter : details.counters)
      html_ += fmt::format("<div>{}: {}</div>\n", html_text(counter.name), counter.value);
    for (const ResourceReport& resource : details.resources) {
      if (resource.summary.empty()) write_resource(resource, result.target);
    }
    for (const Listing& listing : details.assembly) {
      if ((embedded_ += listing.text.size()) > kMaxEmbeddedBytes) break;
      html_ += fmt::format("<details><summary>Assembly of {}</summary><pre>{}</pre></details>\n",
                           html_text(listing.name), html_text(listing.text));
    }
    if (!details.reproduce.empty())
      html_ += "<p>To reproduce: <code>" + html_text(details.reproduce) + "</code></p>\n";
    html_ += "</details>\n";
  }

  void write_resource(const ResourceReport& resource, const std::string& target) {
    html_ += fmt::format("<h3>{}{}{}</h3>\n", html_text(resource.name),
                         resource.summary.empty() ? "" : ": ", html_text(resource.summary));
    write_image(resource.target_image, target);
    write_image(resource.reference_image, "reference");
    write_image(resource.difference_image, "difference");
    if (resource.values.empty()) return;
    html_ += fmt::format("<table><tr><th>Place<th>{}<th>Reference", html_text(target));
    for (const DifferingValue& value : resource.values) {
      html_ +=
          fmt::format("<tr><td>{}<td class=\"value\">{}<td class=\"value\">{}\n",
                      html_text(value.place), html_text(value.target), html_text(value.reference));
    }
    html_ += "</table>\n";
  }

  void write_image(const std::string& path, const std::string& caption) {
    if (path.empty()) return;
    auto file = attempt([&] { return read_bytes(folder_ + "/" + path); });
    if (!file || (embedded_ += file->size()) > kMaxEmbeddedBytes) {
      html_ += fmt::format("<p>{}: <code>{}</code></p>\n", html_text(caption), html_text(path));
      return;
    }
    html_ += fmt::format(
        "<figure><img alt=\"{0}\" "
        "src=\"data:image/png;base64,{1}\"><figcaption>{0}</figcaption></figure>\n",
        html_text(caption), base64(file.value()));
  }

  // The results are sorted, so that those of one test stand together.
  void write_all_results() {
    html_ += "<h2>All results</h2>\n<table>";
    const std::string* path = nullptr;
    for (const TestResult& result : run_.results) {
      if (path == nullptr || *path != result.path) html_ += "\n<tr><td>" + html_text(result.path);
      path = &result.path;
      html_ += "<td>" + html_text(result.target) + " " + badge(result.status);
      if (result.status == Status::kSkip && !result.details().messages.empty())
        html_ += "<br><small>" + html_text(result.details().messages[0]) + "</small>";
    }
    html_ += "\n</table>\n";
  }

  const Run& run_;
  const std::string& folder_;
  std::string html_ = page_head("Lockstep results");
  size_t embedded_ = 0;
};

}  // namespace

std::string to_html(const Run& run, const std::string& folder) { return Page(run, folder).write(); }

}  // namespace lockstep::harness::report
