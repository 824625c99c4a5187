// Writes submissions down, so that tests can replay them where Turnip is not installed. Numbers are
// hexadecimal, and `WORD*COUNT` repeats a word:
//
//   map ADDRESS BYTES         A new buffer, of zeros.
//   write ADDRESS WORD...     What the host has written since the last submission.
//   run ADDRESS DWORDS ...    A submission's command buffers.
//   expect ADDRESS WORD...    What that submission wrote.
#pragma once

#include <fstream>
#include <map>
#include <vector>

#include "harness/shim/gpu.h"

namespace lockstep::harness::shim::adreno {

struct CommandBuffer {
  isa::GpuAddress address;
  uint32_t dwords;
};

class Recorder {
 public:
  Recorder(const Gpu& gpu, const std::string& path);

  void add_buffer(isa::GpuAddress address);
  void before(std::span<const CommandBuffer> submission);
  void after() { note_changes("expect"); }

 private:
  void note_changes(std::string_view verb);

  const Gpu& gpu_;
  std::ofstream file_;
  std::map<isa::GpuAddress, std::vector<uint32_t>> last_seen_;
};

}  // namespace lockstep::harness::shim::adreno
