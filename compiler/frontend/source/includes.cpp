#include "compiler/frontend/source/includes.h"

#include <unistd.h>

namespace lockstep::compiler::frontend {

std::optional<std::string> find_include(const std::string& name, std::string_view includer,
                                        const SourceOptions& options) {
  std::vector<std::string> paths;
  if (name.starts_with('/')) {
    paths.push_back(name);
  } else {
    if (!includer.empty())
      paths.push_back(std::string(includer.substr(0, includer.rfind('/') + 1)) + name);
    for (const std::string& folder : options.include_folders)
      paths.push_back(fmt::format("{}/{}", folder, name));
  }
  for (const std::string& path : paths) {
    if (access(path.c_str(), F_OK) == 0) return path;
  }
  return std::nullopt;
}

}  // namespace lockstep::compiler::frontend
