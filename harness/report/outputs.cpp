#include "harness/report/outputs.h"

#include <algorithm>
#include <filesystem>
#include <pugixml.hpp>
#include <sstream>

#include "harness/report/text.h"
#include "support/error.h"
#include "support/file.h"

namespace lockstep::harness::report {
namespace {

std::string results_csv(const Run& run) {
  std::string text;
  for (const TestResult& result : run.results)
    text += fmt::format("{},{},{:.6f}\n", csv_field(result.full_name()), name(result.status),
                        result.seconds);
  return text;
}

std::string failures_csv(const Run& run) {
  std::string text;
  for (const TestResult& result : run.results) {
    if (!is_success(result.status))
      text += fmt::format("{},{}\n", csv_field(result.full_name()), name(result.status));
  }
  return text;
}

// The element that a test case gets, if any.
const char* junit_element(Status status) {
  if (status == Status::kSkip) return "skipped";
  if (status == Status::kFail || status == Status::kUnexpectedPass) return "failure";
  return is_success(status) ? nullptr : "error";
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
  if (const char* element = junit_element(result.status)) {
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
  const auto count = [&](std::string_view element) {
    return std::ranges::count_if(run.results, [&](const TestResult& result) {
      return junit_element(result.status) != nullptr && junit_element(result.status) == element;
    });
  };
  std::string text = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"lockstep\" "
      "tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" time=\"{:.3f}\">\n",
      run.results.size(), count("failure"), count("error"), count("skipped"), run.seconds);
  for (const TestResult& result : run.results) text += junit_case(result);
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

void check_split(const std::vector<Run>& shards, const std::vector<std::string>& folders) {
  const uint32_t fraction = shards[0].fraction;
  for (size_t i = 0; i < shards.size(); ++i) {
    if (shards[i].fraction != fraction)
      invalid("{} and {} come from different values of --fraction", folders[0], folders[i]);
  }
  for (uint32_t start = 1; start <= fraction; ++start) {
    if (std::ranges::count(shards, start, &Run::fraction_start) == 0)
      invalid("the output of shard {} of {} is missing", start, fraction);
  }
}

}  // namespace

void write_outputs(const Run& run, const std::string& folder) {
  write_file(folder + "/results.csv", results_csv(run));
  write_file(folder + "/failures.csv", failures_csv(run));
  write_file(folder + "/" + kResultsFile, to_json(run));
  write_file(folder + "/junit.xml", junit_xml(run));
  write_file(folder + "/report.html", to_html(run, folder));
}

Run merge(const std::vector<std::string>& folders, const std::string& folder) {
  std::vector<Run> shards;
  for (const std::string& each : folders) shards.push_back(read_run(each + "/" + kResultsFile));
  check_split(shards, folders);
  Run whole;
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
