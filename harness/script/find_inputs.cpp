#include "harness/script/find_inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>
#include <set>

#include "harness/report/text.h"
#include "harness/script/captures/capture.h"
#include "harness/script/file_kind.h"
#include "support/error.h"
#include "support/file.h"
#include "support/input_guard.h"

namespace lockstep::harness::script {
namespace {

namespace fs = std::filesystem;

constexpr size_t kExtensionsShown = 8;

// "link/../a" is not "a", so a path is tidied only if it then leads to the same place.
fs::path tidy(const fs::path& path) {
  std::error_code ignored;
  const bool goes_up = std::ranges::count(path, fs::path("..")) != 0;
  return !goes_up || fs::equivalent(path, path.lexically_normal(), ignored)
             ? path.lexically_normal()
             : path;
}

class Finder {
 public:
  Finder(const FileFilter& is_wanted, const std::vector<std::string>& excluded)
      : is_wanted_(is_wanted) {
    std::error_code absent;
    for (const std::string& folder : excluded) visited_.insert(fs::canonical(folder, absent));
  }

  void add(const std::string& path) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) invalid("{}: {}", path, error.message());
    if (fs::is_directory(status)) return add_folder(path);
    add_file(path);
    if (fs::is_other(status)) read_bytes(tidy(path));
  }

  // Links come last, so that a folder with a name of its own goes by that.
  std::vector<std::string> finish() {
    for (; !links_.empty(); links_.pop_front()) add_folder(links_.front());
    print_passed_over();
    return {files_.begin(), files_.end()};
  }

 private:
  void add_file(const fs::path& path) {
    files_.insert(tidy(path));
    InputGuard::add(path);
  }

  void add_folder(const fs::path& folder) {
    std::error_code error;
    if (!visited_.insert(fs::canonical(folder)).second) return;
    std::set<fs::directory_entry> entries;
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error))
      entries.insert(*entry);
    if (error) invalid("{}: {}", folder.string(), error.message());
    for (const fs::directory_entry& entry : entries) {
      if (entry.is_directory(error)) {
        if (entry.path().filename() == kCaptureData) continue;
        entry.is_symlink() ? links_.push_back(entry.path()) : add_folder(entry.path());
      } else if (!entry.is_other(error) && is_wanted_(entry.path())) {
        add_file(entry.path());
      } else if (!entry.exists(error)) {
        passed_over_["broken links"].push_back(tidy(entry.path()));
      } else {
        const std::string extension = extension_of(entry.path().native());
        passed_over_[extension.empty() ? "with no extension" : extension].push_back(
            tidy(entry.path()));
      }
    }
  }

  void print_passed_over() {
    std::multimap<size_t, std::string, std::greater<>> by_count;
    size_t total = 0;
    for (auto& [sort, paths] : passed_over_) {
      std::erase_if(paths, [&](const std::string& path) { return files_.contains(path); });
      if (!paths.empty()) by_count.emplace(paths.size(), sort);
      total += paths.size();
    }
    if (total == 0) return;
    std::vector<std::string> parts;
    for (const auto& [count, sort] : by_count) parts.push_back(fmt::format("{} {}", count, sort));
    if (parts.size() > kExtensionsShown) {
      parts.resize(kExtensionsShown);
      parts.emplace_back("and others");
    }
    fmt::print(stderr, "Passed over {} file{}: {}\n", total, total == 1 ? "" : "s",
               report::printable(fmt::format("{}", fmt::join(parts, ", "))));
  }

  const FileFilter& is_wanted_;
  std::set<fs::path> visited_;
  std::deque<fs::path> links_;
  std::set<std::string> files_;
  std::map<std::string, std::vector<std::string>> passed_over_;  // By extension.
};

}  // namespace

bool is_script_or_shader(const std::string& path) {
  const FileKind kind = kind_of(path);
  return kind == FileKind::kScript || kind == FileKind::kCapture || kind == FileKind::kShader;
}

std::vector<std::string> find_inputs(const std::vector<std::string>& paths,
                                     const FileFilter& is_wanted,
                                     const std::vector<std::string>& excluded) {
  Finder finder(is_wanted, excluded);
  for (const std::string& path : paths) finder.add(path);
  return finder.finish();
}

}  // namespace lockstep::harness::script
