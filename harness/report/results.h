// What a run found, as every output reads it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::harness::report {

// With deqp-runner's meanings.
enum class Status : uint8_t {
  kPass,
  kFail,
  kSkip,
  kWarn,
  kCrash,
  kTimeout,
  kMissing,
  kFlake,
  kKnownFlake,
  kExpectedFail,
  kUnexpectedPass,
  kUnexpectedSkip,
};
inline constexpr size_t kStatusCount = 12;

std::string_view name(Status status);
std::optional<Status> find_status(std::string_view name);

// Whether the gate lets it through.
bool is_success(Status status);

struct NotCompared {
  std::string resource;
  std::string reason;
};

struct DifferingValue {
  std::string place;
  std::string target;
  std::string reference;
};

struct ResourceReport {
  std::string name;
  std::string summary;
  std::vector<DifferingValue> values;
  // PNGs, from the output folder. Empty where there is none.
  std::string target_image;
  std::string reference_image;
  std::string difference_image;
};

struct Listing {
  std::string name;
  std::string text;
};

struct Counter {
  std::string name;
  uint64_t value = 0;
};

struct Details {
  std::vector<std::string> messages;  // The weightiest first.
  std::string rule;                   // Of the hazard or fault that ended the test, if one did.
  std::vector<NotCompared> not_compared;
  std::vector<ResourceReport> resources;
  std::vector<Listing> assembly;
  std::vector<Counter> counters;
  std::string reproduce;

  bool empty() const;
};

// One test on one device.
struct TestResult {
  std::string target;
  std::string path;
  Status status = Status::kPass;
  uint32_t expectations = 0;  // That were checked.
  uint32_t compared = 0;      // Resources that were held to a reference.
  double seconds = 0;
  double busy_seconds = 0;  // From submit to idle.
  // Most results have none, and a run keeps all its results.
  std::shared_ptr<Details> extra;
  bool is_fatal_warning = false;  // A Warn under --fail-on warn.

  bool fails() const { return is_fatal_warning || !is_success(status); }
  std::string full_name() const { return target + "/" + path; }
  const Details& details() const;
  Details& edit_details();
};

struct DeviceInfo {
  std::string label;  // As in results and messages.
  std::string name;
  std::string driver;
  bool is_reference = false;

  bool operator==(const DeviceInfo&) const = default;
};

struct Run {
  std::vector<DeviceInfo> devices;
  std::vector<TestResult> results;
  uint32_t fraction = 1;
  uint32_t fraction_start = 1;
  bool interrupted = false;
  double seconds = 0;
  // Shards of one run agree in these: a hash of the names of all its results, and the options that
  // decide them.
  std::string test_list;
  std::string options;
  bool only_records = false;  // It was asked for recordings, and has no target to check.

  size_t count(Status status) const;
  // Why the run fails whatever its tests did: it was interrupted, or checked nothing. Or empty.
  std::string_view shortfall() const;
  bool passes() const;
  // "Pass: 10, Fail: 1".
  std::string counts() const;
  // By path, then by target.
  void sort();
};

// One line of JSON, without its newline.
std::string to_json(const std::vector<TestResult>& results);
std::string to_json(const std::vector<DeviceInfo>& devices);
std::vector<TestResult> results_from_json(std::string_view text);
std::vector<DeviceInfo> devices_from_json(std::string_view text);

// results.json.
std::string to_json(const Run& run);
Run read_run(const std::string& path);

}  // namespace lockstep::harness::report
