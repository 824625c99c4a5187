// What a reference did with one test, as a file: for record and replay, and for the cache.
#pragma once

#include <string>

#include "harness/runner/device.h"
#include "harness/runner/execute.h"

namespace lockstep::harness::runner {

// Rises whenever the file's form changes, or the executor runs some script differently.
inline constexpr uint64_t kRecordingVersion = 2;

struct Recording {
  uint64_t fingerprint = 0;  // The test's.
  DeviceIdentity device;
  Execution execution;  // Its outcome, expectations and contents.
};

void save_recording(const std::string& path, uint64_t fingerprint, const DeviceIdentity& device,
                    const Execution& execution);

// Throws if the file is damaged, or of another version.
Recording load_recording(const std::string& path);

// Whether the contents have the sizes of this test's resources.
bool fits(const Recording& recording, const script::Test& test);

}  // namespace lockstep::harness::runner
