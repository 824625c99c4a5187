#include "support/file.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "support/error.h"
#include "support/input_guard.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

bool write_in_place(const std::string& path, std::string_view contents) {
  std::ofstream file(path, std::ios::binary);
  file << contents;
  file.close();
  return file.good();
}

std::vector<uint8_t> read_once(const std::string& path) {
  const auto check_size = [&](uint64_t size) {
    if (size > kMaxFileBytes)
      invalid("{}: larger than the limit of {} MiB", path, kMaxFileBytes >> 20);
  };
  std::error_code has_no_size;
  if (const uint64_t size = std::filesystem::file_size(path, has_no_size); !has_no_size)
    check_size(size);
  std::ifstream file(path, std::ios::binary);
  std::vector<uint8_t> bytes;
  uint8_t piece[1 << 16];
  while (file.read(reinterpret_cast<char*>(piece), sizeof piece) || file.gcount() > 0) {
    bytes.insert(bytes.end(), piece, piece + file.gcount());
    check_size(bytes.size());
  }
  if (file.bad() || !file.eof()) invalid("{}: cannot read: {}", path, std::strerror(errno));
  return bytes;
}

}  // namespace

std::vector<uint8_t> read_bytes(const std::string& path) {
  InputGuard::add(path);
  std::error_code ignored;  // The read reports whatever went wrong here.
  auto* const pipes = InputGuard::pipes();
  if (pipes == nullptr || !fs::is_other(path, ignored)) return read_once(path);
  if (!pipes->contains(path)) pipes->emplace(path, read_once(path));
  return pipes->at(path);
}

std::string read_text(const std::string& path) {
  const std::vector<uint8_t> bytes = read_bytes(path);
  std::string_view rest(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (rest.starts_with("\xff\xfe") || rest.starts_with("\xfe\xff")) {
    invalid("{}: the file is UTF-16; save it as UTF-8", path);
  }
  if (rest.starts_with("\xef\xbb\xbf")) rest.remove_prefix(3);
  std::string text;
  text.reserve(rest.size());
  for (size_t end = 0; (end = rest.find('\r')) != rest.npos;) {
    text.append(rest.substr(0, end)).push_back('\n');
    rest.remove_prefix(end + (rest.substr(end).starts_with("\r\n") ? 2 : 1));
  }
  return text += rest;
}

void write_file(const std::string& path, std::string_view contents) {
  InputGuard::check_output(path);
  rewrite_file(path, contents);
}

void rewrite_file(const std::string& path, std::string_view contents) {
  std::error_code ignored;  // The write reports whatever went wrong here.
  fs::create_directories(fs::path(path).parent_path(), ignored);
  // Renaming would replace a device, a pipe or a link such as /dev/stdout.
  const fs::file_status status = fs::symlink_status(path, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    if (write_in_place(path, contents)) return;
    invalid("{}: cannot write: {}", path, std::strerror(errno));
  }
  const std::string partial = fmt::format("{}.{}.part", path, gettid());
  if (write_in_place(partial, contents) && std::rename(partial.c_str(), path.c_str()) == 0) return;
  const int cause = errno;
  fs::remove(partial, ignored);
  invalid("{}: cannot write: {}", path, std::strerror(cause));
}

void write_file(const std::string& path, std::span<const uint8_t> contents) {
  write_file(path, {reinterpret_cast<const char*>(contents.data()), contents.size()});
}

}  // namespace lockstep
