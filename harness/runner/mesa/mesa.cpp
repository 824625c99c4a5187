#include "harness/runner/mesa/mesa.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "harness/runner/instance.h"
#include "harness/shim/control.h"
#include "support/error.h"
#include "support/file.h"

namespace lockstep::harness::runner {
namespace {

constexpr const char* kLibraryVariable = shim::kDriverVariable;

// As for the Vulkan loader, a relative path starts at the manifest, and a bare name is searched
// for.
std::filesystem::path library_of(const std::string& manifest) {
  const auto json = nlohmann::json::parse(read_text(manifest), nullptr, false);
  const nlohmann::json::json_pointer pointer("/ICD/library_path");
  if (!json.contains(pointer) || !json[pointer].is_string()) {
    invalid("{}: not a Vulkan driver's manifest: it has no ICD.library_path", manifest);
  }
  std::filesystem::path library = json[pointer].get<std::string>();
  if (!library.has_parent_path()) return library;
  return std::filesystem::absolute(manifest).parent_path() / library;
}

void prepend(const char* variable, const std::string& entry, const char* separator = ":") {
  const char* rest = std::getenv(variable);
  setenv(variable, (rest != nullptr && *rest != '\0' ? entry + separator + rest : entry).c_str(),
         1);
}

// Mesa's debug variables are comma lists, to which the user may have given flags too.
void add_flags(const char* variable, const char* flags) { prepend(variable, flags, ","); }

std::vector<std::string> own_arguments() {
  std::ifstream file("/proc/self/cmdline");
  std::vector<std::string> arguments;
  for (std::string argument; std::getline(file, argument, '\0');) arguments.push_back(argument);
  return arguments;
}

}  // namespace

void restart_with_mesa(const std::string& manifest) {
  const std::filesystem::path library = library_of(manifest);
  if (const char* tried = std::getenv(kLibraryVariable); tried != nullptr && library == tried) {
    if (!mesa_library()) invalid("{} could not be preloaded", find_companion(shim::kLibraryName));
    return;
  }
  setenv(kLibraryVariable, library.c_str(), 1);
  prepend("LD_PRELOAD", find_companion(shim::kLibraryName));
  // A private build may need the libdrm beside it.
  if (library.has_parent_path()) prepend("LD_LIBRARY_PATH", library.parent_path());
  // The compiler is what is under test.
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 0);
  // The shim has no tile memory, compression or coarse depth.
  add_flags("TU_DEBUG", "sysmem,noubwc,nolrz");
  add_flags("RADV_DEBUG", "nodcc,nohiz,nofmask,nofastclears");
  add_flags("INTEL_DEBUG", "noccs,nohiz,nofc");

  std::vector<std::string> arguments = own_arguments();
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  execv(std::filesystem::read_symlink("/proc/self/exe").c_str(), pointers.data());
  invalid("cannot start again with the shim: {}", std::strerror(errno));
}

void forget_mesa() {
  const auto drop_first = [](const char* variable) {
    const std::string list = std::getenv(variable);
    setenv(variable, list.substr(std::min(list.find(':'), list.size() - 1) + 1).c_str(), 1);
  };
  drop_first("LD_PRELOAD");
  if (std::filesystem::path(mesa_library().value()).has_parent_path())
    drop_first("LD_LIBRARY_PATH");
  unsetenv(kLibraryVariable);
}

std::optional<std::string> mesa_library() {
  const char* library = std::getenv(kLibraryVariable);
  if (library == nullptr || dlsym(RTLD_DEFAULT, shim::kSetOptionsSymbol) == nullptr)
    return std::nullopt;
  return library;
}

void set_shim_controls(const shim::Controls& controls) {
  reinterpret_cast<shim::SetControls>(dlsym(RTLD_DEFAULT, shim::kSetControlsSymbol))(&controls);
}

}  // namespace lockstep::harness::runner
