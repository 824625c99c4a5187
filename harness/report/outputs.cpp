#include "harness/report/outputs.h"

#include <algorithm>
#include <filesystem>
#include <pugixml.hpp>
#include <sstream>

#include "harness/report/text.h"
#include "support/error.h"
#include "support/file.h"
#include "support/input_guard.h"

namespace lockstep::harness::report {
namespace {

constexpr char kResultsCsv[] = "results.csv";
constexpr char kFailuresCsv[] = "failures.csv";
constexpr char kJunitFile[] = "junit.xml";
constexpr char kPageFile[] = "report.html";

std::string results_csv(const Run& run) {
  std::string text;
  for (const TestResult& result : run.results)
    text += fmt::format("{},{},{:.6f}\n", csv_field(result.full_name()), name(result.status),
                        result.seconds);
  return text;
}

std::string failures_csv(const Run& run) {
  // Scripts take an empty file for a pass.
  std::string text = run.shortfall().empty() ? "" : fmt::format("# {}\n", run.shortfall());
  for (const TestResult& result : run.results) {
    if (result.fails())
      text += fmt::format("{},{}\n", csv_field(result.full_name()), name(result.status));
  }
  return text;
}

// The element that a test case gets, if any.
const char* junit_element(const TestResult& result) {
  using enum Status;
  if (!result.fails()) return result.status == kSkip ? "skipped" : nullptr;
  const bool is_error =
      result.status == kCrash || result.status == kTimeout || result.status == kMissing;
  return is_error ? "error" : "failure";
}

std::string junit_case(const TestResult& result) {
  pugi::xml_document document;
  pugi::xml_node test = document.append_child("testcase");
  test.append_attribute("classname") = printable(result.target).c_str();
  test.append_attribute("name") = printable(result.path).c_str();
  test.append_attribute("time") = fmt::format("{:.3f}", result.seconds).c_str();
  std::string text;
  for (const std::string& message : result.details().messages) text += message + "\n";
  if (!result.details().reproduce.empty())
    text += "To reproduce: " + result.details().reproduce + "\n";
  if (const char* element = junit_element(result)) {
    pugi::xml_node outcome = test.append_child(element);
    outcome.append_attribute("type") = std::string(name(result.status)).c_str();
    outcome.append_attribute("message") = printable(text.substr(0, text.find('\n'))).c_str();
    outcome.text() = printable(text).c_str();
  } else if (result.status != Status::kPass) {
    test.append_child("system-out").text() =
        printable(fmt::format("{}\n{}", name(result.status), text)).c_str();
  }
  std::ostringstream stream;
  test.print(stream, "  ");
  return stream.str();
}

// Written a case at a time, so that no tree of the whole run is ever in memory.
std::string junit_xml(const Run& run) {
  // CI systems look only at cases, so what fails the run as a whole needs one.
  std::vector<TestResult> cases = run.results;
  if (!run.shortfall().empty()) {
    cases.push_back({"lockstep", "the whole run", Status::kMissing});
    cases.back().edit_details().messages.emplace_back(run.shortfall());
  }
  const auto count = [&](std::string_view element) {
    return std::ranges::count_if(cases, [&](const TestResult& result) {
      return junit_element(result) != nullptr && junit_element(result) == element;
    });
  };
  std::string text = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"lockstep\" "
      "tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" time=\"{:.3f}\">\n",
      cases.size(), count("failure"), count("error"), count("skipped"), run.seconds);
  for (const TestResult& result : cases) text += junit_case(result);
  return text += "</testsuite>\n</testsuites>\n";
}

void copy_images(const Run& shard, const std::string& from, const std::string& to) {
  for (const TestResult& result : shard.results) {
    for (const ResourceReport& resource : result.details().resources) {
      for (const std::string& image :
           {resource.target_image, resource.reference_image, resource.difference_image}) {
        if (image.empty()) continue;
        const std::string path = std::filesystem::path(image).lexically_normal();
        if (!path.starts_with("images/"))
          invalid("{}: the image '{}' lies outside the folder", from, image);
        const std::filesystem::path source = std::filesystem::path(from) / path;
        if (exists(source)) write_file(std::filesystem::path(to) / path, read_bytes(source));
      }
    }
  }
}

// Whole runs may be joined, such as one for each target. So may several splits, if each is
// complete.
void check_splits(const std::vector<Run>& shards, const std::vector<std::string>& folders) {
  const auto difference = [](const Run& one, const Run& other) -> std::string {
    if (one.fraction != other.fraction) return "values of --fraction";
    if (one.test_list != other.test_list) return "lists of tests and targets";
    if (one.options == other.options) return "";
    return fmt::format("options: `{}` and `{}`", one.options, other.options);
  };
  for (size_t i = 0; i < shards.size(); ++i) {
    for (uint32_t start = 1; start <= shards[i].fraction; ++start) {
      const auto is_that_shard = [&](const Run& other) {
        return other.fraction_start == start && difference(shards[i], other).empty();
      };
      if (std::ranges::any_of(shards, is_that_shard)) continue;
      const auto other = std::ranges::find(shards, start, &Run::fraction_start);
      if (other == shards.end())
        invalid("the output of shard {} of {} is missing", start, shards[i].fraction);
      invalid("{} and {} come from different {}", folders[i], folders[other - shards.begin()],
              difference(shards[i], *other));
    }
  }
}

}  // namespace

void start_outputs(const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) invalid("{}: cannot make the output folder: {}", folder, error.message());
  const auto path_of = [&](const char* name) { return folder + "/" + name; };
  for (const char* name : {kResultsCsv, kFailuresCsv, kResultsFile, kJunitFile, kPageFile})
    InputGuard::check_output(path_of(name));
  for (const char* name : {kResultsCsv, kPageFile}) std::filesystem::remove(path_of(name), error);
  const Run unfinished{.interrupted = true};
  write_file(path_of(kFailuresCsv), failures_csv(unfinished));
  write_file(path_of(kResultsFile), to_json(unfinished));
  write_file(path_of(kJunitFile), junit_xml(unfinished));
}

void write_outputs(const Run& run, const std::string& folder) {
  write_file(folder + "/" + kResultsCsv, results_csv(run));
  write_file(folder + "/" + kFailuresCsv, failures_csv(run));
  write_file(folder + "/" + kResultsFile, to_json(run));
  write_file(folder + "/" + kJunitFile, junit_xml(run));
  write_file(folder + "/" + kPageFile, to_html(run, folder));
}

Run merge(const std::vector<std::string>& folders, const std::string& folder) {
  for (const std::string& each : folders) InputGuard::add(each + "/" + kResultsFile);
  start_outputs(folder);
  std::vector<Run> shards;
  for (const std::string& each : folders) shards.push_back(read_run(each + "/" + kResultsFile));
  check_splits(shards, folders);
  Run whole{.options = shards[0].options,
            .only_records = std::ranges::all_of(shards, &Run::only_records)};
  for (const Run& shard : shards) {
    for (const DeviceInfo& device : shard.devices) {
      if (std::ranges::count(whole.devices, device) == 0) whole.devices.push_back(device);
    }
    whole.results.insert(whole.results.end(), shard.results.begin(), shard.results.end());
    whole.interrupted |= shard.interrupted;
    whole.seconds = std::max(whole.seconds, shard.seconds);
  }
  whole.sort();
  const auto twice = std::ranges::adjacent_find(whole.results, {}, &TestResult::full_name);
  if (twice != whole.results.end())
    invalid("{} is in more than one of the outputs", twice->full_name());
  for (size_t i = 0; i < shards.size(); ++i) copy_images(shards[i], folders[i], folder);
  write_outputs(whole, folder);
  return whole;
}

}  // namespace lockstep::harness::report
