#include <cmath>
#include <nlohmann/json.hpp>

#include "harness/report/results.h"
#include "support/error.h"
#include "support/file.h"

namespace lockstep::harness::report {

using nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NotCompared, resource, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DifferingValue, place, target, reference)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ResourceReport, name, summary, values, target_image,
                                   reference_image, difference_image)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Listing, name, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Counter, name, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Details, messages, rule, not_compared, resources, assembly,
                                   counters, reproduce)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceInfo, label, name, driver, is_reference)

namespace {

constexpr int kResultsVersion = 1;

double to_microsecond(double seconds) { return std::round(seconds * 1e6) / 1e6; }

// A path or a message may hold bytes that are not UTF-8.
std::string dump(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

std::string dump(const TestResult& result) {
  json object{{"target", result.target},
              {"path", result.path},
              {"status", name(result.status)},
              {"expectations", result.expectations},
              {"compared", result.compared},
              {"seconds", to_microsecond(result.seconds)},
              {"busy_seconds", to_microsecond(result.busy_seconds)}};
  if (!result.details().empty()) object["details"] = result.details();
  if (result.is_fatal_warning) object["is_fatal_warning"] = true;
  return dump(object);
}

std::string dump(const std::vector<TestResult>& results, const char* separator) {
  std::string text;
  for (const TestResult& result : results) text += (text.empty() ? "" : separator) + dump(result);
  return text;
}

std::vector<TestResult> read_results(const json& list) {
  std::vector<TestResult> results;
  for (const json& object : list) {
    const std::string status = object.at("status");
    const auto known = find_status(status);
    if (!known) invalid("there is no status '{}'", status);
    results.push_back({object.at("target"), object.at("path"), *known, object.at("expectations"),
                       object.at("compared"), object.at("seconds"), object.at("busy_seconds")});
    results.back().is_fatal_warning = object.value("is_fatal_warning", false);
    if (object.contains("details")) object.at("details").get_to(results.back().edit_details());
  }
  return results;
}

}  // namespace

std::string to_json(const std::vector<TestResult>& results) {
  return "[" + dump(results, ",") + "]";
}
std::string to_json(const std::vector<DeviceInfo>& devices) { return dump(json(devices)); }
std::vector<TestResult> results_from_json(std::string_view text) {
  return read_results(json::parse(text));
}
std::vector<DeviceInfo> devices_from_json(std::string_view text) { return json::parse(text); }

std::string to_json(const Run& run) {
  return fmt::format(
      "{{\"version\":{},\"fraction\":{},\"fraction_start\":{},\"interrupted\":{},\"seconds\":{:.3f}"
      ",\n\"test_list\":{},\"options\":{},\"only_records\":{},\n"
      "\"devices\":{},\n\"results\":[\n{}\n]}}\n",
      kResultsVersion, run.fraction, run.fraction_start, run.interrupted, run.seconds,
      dump(json(run.test_list)), dump(json(run.options)), run.only_records, to_json(run.devices),
      dump(run.results, ",\n"));
}

Run read_run(const std::string& path) {
  const std::string text = read_text(path);
  try {
    const json object = json::parse(text);
    if (object.at("version") != kResultsVersion) invalid("another version of Lockstep wrote it");
    return {object.at("devices"),
            read_results(object.at("results")),
            object.at("fraction"),
            object.at("fraction_start"),
            object.at("interrupted"),
            object.at("seconds"),
            object.value("test_list", ""),
            object.value("options", ""),
            object.value("only_records", false)};
  } catch (const std::exception& error) {
    invalid("{}: these are not the results of `lockstep run`: {}", path, error.what());
  }
}

}  // namespace lockstep::harness::report
