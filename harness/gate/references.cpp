#include "harness/gate/references.h"

#include <fmt/format.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "harness/gate/suite.h"
#include "harness/runner/recording.h"

namespace lockstep::harness::gate {
namespace {

namespace fs = std::filesystem;
using runner::Execution;

constexpr char kExtension[] = ".recording";
constexpr char kDeviceFile[] = "/device.recording";
constexpr uintmax_t kMaxCacheBytes = uintmax_t{512} << 20;

// A folder named "lavapipe" must not hide the device.
bool is_recording_folder(const std::string& name) {
  std::error_code error;
  return fs::exists(name + kDeviceFile, error) ||
         (name.find('/') != std::string::npos && fs::is_directory(name, error));
}

std::string recording_path(const std::string& folder, const script::Test& test) {
  return folder + "/" + contained_path(test.path) + kExtension;
}

// Drivers read variables that start like this. The whole environment would not do as a key, since
// part of it is new in every CI job.
constexpr std::string_view kDriverPrefixes[] = {
    "ACO_",      "AGX_", "AMD",   "ANV_",  "ASAHI_", "DRAW_",        "DRI",
    "DZN_",      "FD_",  "GALLI", "HK_",   "INTEL_", "IR3_",         "LD_PRELOAD",
    "LOCKSTEP_", "LP_",  "LVP_",  "MESA_", "MVK_",   "NAK_",         "NIR_",
    "NOUVEAU_",  "NVK_", "PAN",   "PVR_",  "RADV_",  "SWIFTSHADER_", "TU_",
    "V3D",       "VK_",  "VN_",   "__GL",  "__NV_",  "__VK_"};

bool may_steer_a_driver(std::string_view name) {
  // Each of Mesa's driconf options can be set by a variable of its own name, in lower case.
  if (name.ends_with("_proxy")) return false;
  return (!name.empty() && name[0] >= 'a' && name[0] <= 'z') ||
         std::ranges::any_of(kDriverPrefixes,
                             [&](auto prefix) { return name.starts_with(prefix); });
}

// The variables and files by which users change what a driver does.
std::string driver_settings() {
  std::set<std::string_view> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (may_steer_a_driver(text.substr(0, text.find('=')))) variables.insert(text);
  }
  std::string settings = fmt::format("{}\n", fmt::join(variables, "\n"));
  const char* home = std::getenv("HOME");
  for (const std::string& path : {std::string("/etc/drirc"), std::string("SwiftShader.ini"),
                                  fmt::format("{}/.drirc", home != nullptr ? home : "")}) {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) settings += line + '\n';
  }
  return settings;
}

// The cache's folder may hold a user's files too.
bool is_cache_entry(const fs::path& path) {
  const std::string stem = path.stem();
  return path.extension() == kExtension && stem.size() == 2 * sizeof(XXH128_hash_t) &&
         stem.find_first_not_of("0123456789abcdef") == std::string::npos;
}

// The path is in the key because messages quote it.
std::string cache_path(const std::string& folder, const script::Test& test,
                       const runner::DeviceIdentity& device, const std::string& settings) {
  std::string key = fmt::format("{} {} {} {} {} {} {}", runner::kRecordingVersion, test.fingerprint,
                                test.path, device.name, device.driver, device.build, settings);
  for (const script::Shader& shader : test.shaders)
    key.append(reinterpret_cast<const char*>(shader.spirv.data()),
               shader.spirv.size() * sizeof(uint32_t));
  const XXH128_hash_t hash = XXH3_128bits(key.data(), key.size());
  return fmt::format("{}/{:016x}{:016x}{}", folder, hash.high64, hash.low64, kExtension);
}

}  // namespace

std::string reference_label(const std::string& name) {
  if (!is_recording_folder(name)) return name;
  return fs::absolute(name + "/").lexically_normal().parent_path().filename();
}

Reference::Reference(const std::string& name, runner::Devices& devices, const Settings& settings)
    : settings_(settings) {
  if (is_recording_folder(name)) {
    if (!fs::exists(name + kDeviceFile))
      invalid("{} holds no recordings: make them with --record", name);
    folder_ = name;
    identity_ = runner::load_recording(name + kDeviceFile).device;
    return;
  }
  device_ = &devices.reference(name);
  identity_ = device_->identity();
  driver_settings_ = driver_settings();
  if (settings.record.empty()) return;
  const std::string device_file = settings.record + kDeviceFile;
  if (auto old = attempt([&] { return runner::load_recording(device_file); });
      old && old->device.name != identity_.name) {
    invalid("{} holds recordings of {}: record {} into another folder", settings.record,
            old->device.name, identity_.name);
  }
  runner::save_recording(device_file, 0, identity_, {});
}

Execution Reference::results_for(const script::Test& test, bool use_cache) {
  if (device_ == nullptr) return replay(test);
  Execution execution = run_or_recall(test, use_cache && settings_.record.empty());
  if (!is_lost(execution)) record(test, execution);
  return execution;
}

Execution Reference::withhold(const script::Test& test, const std::string& danger) const {
  Execution execution{
      .outcome = Execution::Outcome::kUnsupported,
      .problem = fmt::format("the test was withheld from {}, since {}", identity_.name, danger)};
  record(test, execution);
  return execution;
}

// A GPU that another program has just reset may fail in any call, and not only in a submission.
bool Reference::is_lost(const Execution& execution) const {
  return execution.outcome == Execution::Outcome::kLost ||
         (is_gpu() && execution.outcome == Execution::Outcome::kFailed);
}

void Reference::record(const script::Test& test, const Execution& execution) const {
  if (settings_.record.empty()) return;
  runner::save_recording(recording_path(settings_.record, test), test.fingerprint, identity_,
                         execution);
}

Execution Reference::run_or_recall(const script::Test& test, bool use_cache) const {
  const std::string path =
      settings_.cache.empty() ? "" : cache_path(settings_.cache, test, identity_, driver_settings_);
  if (use_cache && !path.empty()) {
    auto cached = attempt([&] { return runner::load_recording(path); });
    if (cached && runner::fits(cached.value(), test)) {
      std::error_code ignored;
      fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
      return std::move(cached->execution);
    }
  }
  Execution execution = runner::execute(test, *device_, {.capture = true});
  // One reset loses the devices of all workers, whichever test was at fault.
  if (is_lost(execution)) execution = runner::execute(test, *device_, {.capture = true});
  // Failures are not cached, since they may be flaky. An error in writing only costs time later.
  if (!path.empty() && execution.is_sound()) {
    (void)attempt([&] {
      runner::save_recording(path, test.fingerprint, identity_, execution);
      return true;
    });
  }
  return execution;
}

// The suite may lie elsewhere than it did when it was recorded, so any recording of a file of this
// name with this content will do.
Execution Reference::replay(const script::Test& test) {
  const auto load_if_current = [&](const std::string& path) -> std::optional<Execution> {
    runner::Recording recording = runner::load_recording(path);
    if (recording.fingerprint != test.fingerprint || !runner::fits(recording, test))
      return std::nullopt;
    return std::move(recording.execution);
  };
  const std::string expected = recording_path(folder_, test);
  if (auto execution = fs::exists(expected) ? load_if_current(expected) : std::nullopt)
    return std::move(*execution);
  if (recordings_by_file_name_.empty()) {
    for (const auto& entry : fs::recursive_directory_iterator(folder_))
      recordings_by_file_name_.emplace(entry.path().filename(), entry.path());
  }
  const auto [first, last] = recordings_by_file_name_.equal_range(fs::path(expected).filename());
  for (auto candidate = first; candidate != last; ++candidate) {
    if (auto execution = load_if_current(candidate->second)) return std::move(*execution);
  }
  if (first == last)
    unsupported("{} has no recording of this test: make one with --record", folder_);
  invalid("the recording in {} is stale: the script has changed since. Make it again with --record",
          folder_);
}

void trim_cache(const std::string& folder) {
  std::error_code error;
  std::vector<std::tuple<fs::file_time_type, uintmax_t, fs::path>> entries;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (!is_cache_entry(entry->path())) continue;
    const uintmax_t size = entry->file_size(error);
    if (!error) entries.emplace_back(entry->last_write_time(error), size, entry->path());
  }
  std::ranges::sort(entries, std::greater());
  uintmax_t kept = 0;
  for (const auto& [time, size, path] : entries) {
    if ((kept += size) > kMaxCacheBytes) fs::remove(path, error);
  }
}

}  // namespace lockstep::harness::gate
