// What each device of a watched program and `lockstep exec` say to one another, over a socket.
//
//   exec:   Terms
//   device: PipelineSeen, before the first launch of each pipeline
//   device: LaunchBegins, and exec: Order, if the terms ask for it
//   device: LaunchEnded
#pragma once

#include <sys/un.h>

#include <span>
#include <variant>

#include "harness/events/records.h"

namespace lockstep::harness::events {

inline constexpr char kWatchVariable[] = "LOCKSTEP_EXEC_SOCKET";

// Throws if the path is too long for one.
sockaddr_un socket_address(const std::string& path);

struct Terms {
  bool counts_cycles = false;
  bool may_capture = false;
};

struct SeenShader {
  CompiledShader compiled;
  std::string constants;  // Its specialization, for people.
  std::string file;
  std::string source;

  auto fields() { return std::tie(compiled, constants, file, source); }
};

struct PipelineSeen {
  uint64_t key = 0;  // The same for pipelines with the same debug name, shaders and code.
  std::string name;  // Empty if the program gives none.
  std::vector<SeenShader> shaders;

  auto fields() { return std::tie(key, name, shaders); }
};

struct LaunchBegins {
  uint64_t pipeline = 0;
  uint64_t frame = 0;
};

struct Order {
  std::string path;  // Of the capture to write. Empty if none is wanted.
  std::string name;
  std::string origin;

  auto fields() { return std::tie(path, name, origin); }
};

struct LaunchEnded {
  uint64_t pipeline = 0;
  uint64_t frame = 0;
  std::vector<ShaderRun> runs;
  bool has_failed = false;
  std::string obstacle;           // Why the capture that was ordered was not written.
  std::vector<uint64_t> results;  // The checksum of each of its resources, after the launch.
  uint64_t bytes_written = 0;

  auto fields() {
    return std::tie(pipeline, frame, runs, has_failed, obstacle, results, bytes_written);
  }
};

using DeviceMessage = std::variant<PipelineSeen, LaunchBegins, LaunchEnded>;

// The driver's memory lies here. Code that drops the high half of an address faults, and data
// seldom looks like such an address, so a capture can find the pointers in what a launch read.
inline constexpr uint64_t kFirstDeviceAddress = uint64_t{0x5b3d} << 32;
inline constexpr uint64_t kDeviceAddressBytes = uint64_t{1} << 40;

// That of a resource is the sum over its parts. Zeros and device addresses count for nothing.
uint64_t checksum(uint64_t offset, std::span<const uint8_t> bytes);

}  // namespace lockstep::harness::events
