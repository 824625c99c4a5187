#include "harness/gate/references.h"

#include <xxhash.h>

#include <algorithm>
#include <filesystem>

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

// The path is in the key because messages quote it.
std::string cache_path(const std::string& folder, const script::Test& test,
                       const runner::DeviceIdentity& device) {
  std::string key = fmt::format("{} {} {} {} {} {}", runner::kRecordingVersion, test.fingerprint,
                                test.path, device.name, device.driver, device.build);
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
  if (!settings_.record.empty())
    runner::save_recording(recording_path(settings_.record, test), test.fingerprint, identity_,
                           execution);
  return execution;
}

Execution Reference::run_or_recall(const script::Test& test, bool use_cache) const {
  const std::string path =
      settings_.cache.empty() ? "" : cache_path(settings_.cache, test, identity_);
  if (use_cache && !path.empty()) {
    auto cached = attempt([&] { return runner::load_recording(path); });
    if (cached && runner::fits(cached.value(), test)) {
      std::error_code ignored;
      fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
      return std::move(cached->execution);
    }
  }
  Execution execution = runner::execute(test, *device_, {.capture = true});
  // A failure may not come again. A cache that cannot be written only costs time.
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
    if (entry->path().extension() != kExtension) continue;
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
