// The folder of data that captures share.
#include <xxhash.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "harness/script/captures/capture.h"
#include "support/file.h"

namespace lockstep::harness::script {
namespace {

constexpr uint64_t kPageBytes = 4 << 10;
// A piece lies within one such window, so two launches share what neither has changed.
constexpr uint64_t kWindowBytes = 1 << 20;

std::string name_of(std::span<const uint8_t> bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace

DataFolder::DataFolder(const std::string& capture_path) {
  std::error_code absent;
  const std::filesystem::path path = std::filesystem::is_symlink(capture_path, absent)
                                         ? std::filesystem::canonical(capture_path, absent)
                                         : std::filesystem::path(capture_path);
  folder_ = path.parent_path() / kCaptureData / "";
}

std::string DataFolder::put(std::span<const uint8_t> bytes) {
  std::string name = name_of(bytes);
  std::error_code absent;
  if (std::filesystem::exists(folder_ + name, absent) && attempt([&] { return get(name); }))
    return name;
  rewrite_file(folder_ + name, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  bytes_added_ += bytes.size();
  return name;
}

Bytes DataFolder::get(const std::string& name) const {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(folder_ + name, absent))
    invalid("{}{} is missing: keep the folder {} beside its captures", folder_, name, kCaptureData);
  Bytes bytes = read_bytes(folder_ + name);
  if (name_of(bytes) != name)
    invalid("{}{} is damaged or cut short: its {} bytes do not have that hash", folder_, name,
            bytes.size());
  return bytes;
}

void PieceWriter::add(uint64_t offset, std::span<const uint8_t> bytes) {
  std::vector<uint64_t>& runs = piece_.runs;
  while (!bytes.empty()) {
    const auto page = bytes.first(std::min(bytes.size(), kPageBytes - offset % kPageBytes));
    if (std::ranges::any_of(page, [](uint8_t byte) { return byte != 0; })) {
      if (!runs.empty() && runs[0] / kWindowBytes != offset / kWindowBytes) finish();
      if (runs.empty() || runs.end()[-2] + runs.back() != offset)
        runs.insert(runs.end(), {offset, 0});
      runs.back() += page.size();
      bytes_.insert(bytes_.end(), page.begin(), page.end());
    }
    offset += page.size();
    bytes = bytes.subspan(page.size());
  }
}

void PieceWriter::finish() {
  if (bytes_.empty()) return;
  piece_.file = data_.put(bytes_);
  memory_.pieces.push_back(std::exchange(piece_, {}));
  bytes_.clear();
}

void save_capture(const Capture& capture, const std::string& source, const std::string& path) {
  const DataFolder from(source);
  DataFolder to(path);
  for (const Capture::Stage& stage : capture.stages) {
    if (!stage.module.empty()) to.put(from.get(stage.module));
  }
  for (const Capture::Memory& memory : capture.memories) {
    for (const Capture::Piece& piece : memory.pieces) to.put(from.get(piece.file));
  }
  write_file(path, to_text(capture));
}

}  // namespace lockstep::harness::script
