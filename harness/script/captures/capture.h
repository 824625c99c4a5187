// One draw or dispatch of a program, with the state and memory that it uses. See docs/captures.md.
#pragma once

#include <span>

#include "harness/script/test.h"

namespace lockstep::harness::script {

inline constexpr uint32_t kCaptureVersion = 1;
inline constexpr char kCaptureExtension[] = ".capture";
// Beside the captures of one folder, which share it.
inline constexpr char kCaptureData[] = "capture-data";
inline constexpr uint64_t kMaxCapturedBytes = uint64_t{2} << 30;

// A capture's file, before its data is loaded.
struct Capture {
  struct Stage {
    ShaderStage stage;                  // Without its shader.
    std::string module;                 // A file of data.
    std::vector<std::string> assembly;  // Or the module's lines as text.
  };

  // A file of data, which holds the bytes of some runs, end to end.
  struct Piece {
    std::string file;
    std::vector<uint64_t> runs;  // The offset of each, and then its size.
  };

  struct Memory {
    Resource resource;  // Without its contents.
    std::vector<Piece> pieces;
    std::vector<WriteAddress> addresses;  // Those that it holds.
  };

  std::string origin;  // Which launch of the program it was.
  std::vector<std::string> features;
  std::vector<Stage> stages;
  std::vector<Memory> memories;
  std::vector<Sampler> samplers;
  Pipeline pipeline;  // Without its stages.
  std::variant<Dispatch, Draw> launch;
  // What a multisampled depth and stencil attachment starts with.
  VkClearDepthStencilValue multisampled_start{};
};

std::string to_text(Capture capture);
// Throws an error that names what is damaged or impossible. It reads no other file.
Capture parse_capture(std::string_view text, const std::string& path);
// Reads the data, from beside `path`.
Test load_capture(std::string_view text, const std::string& path);

// The files of data beside a capture. Each is named by a hash of its bytes.
class DataFolder {
 public:
  explicit DataFolder(const std::string& capture_path);

  // Gives the name.
  std::string put(std::span<const uint8_t> bytes);
  // Throws if the file is missing or damaged.
  Bytes get(const std::string& name) const;
  // Those that `put` has written, and did not find there already.
  uint64_t bytes_added() const { return bytes_added_; }

 private:
  std::string folder_;
  uint64_t bytes_added_ = 0;
};

// Gathers the bytes of one resource into pieces, and leaves out its pages of zeros.
class PieceWriter {
 public:
  PieceWriter(DataFolder& data, Capture::Memory& memory) : data_(data), memory_(memory) {}

  // Offsets must rise.
  void add(uint64_t offset, std::span<const uint8_t> bytes);
  void finish();

 private:
  DataFolder& data_;
  Capture::Memory& memory_;
  Capture::Piece piece_;
  Bytes bytes_;
};

// Writes the capture to `path`, and beside that its data, which is now beside `source`.
void save_capture(const Capture& capture, const std::string& source, const std::string& path);

}  // namespace lockstep::harness::script
