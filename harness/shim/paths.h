// The part of the file system that the shim replaces: /dev/dri, and what sysfs says of DRM devices.
// Real devices are hidden by it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::harness::shim {

inline constexpr unsigned kDrmMajor = 226;
inline constexpr unsigned kFirstRenderMinor = 128;

struct Entry {
  enum class Kind { kFolder, kFile, kLink, kNode };

  Kind kind = Kind::kFolder;
  std::string text;  // A file's contents, or where a link leads.
  unsigned node = 0;
};

bool is_replaced(const char* path);

// Nothing for a replaced path that does not exist.
std::optional<Entry> find_entry(std::string_view path);
std::vector<std::string> list_folder(std::string_view path);

}  // namespace lockstep::harness::shim
