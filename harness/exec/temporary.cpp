#include "harness/exec/temporary.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "support/error.h"

namespace lockstep::harness::exec {

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::absolute(std::filesystem::temp_directory_path()) / "lockstep-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr)
    invalid("{}: cannot make a temporary folder: {}", path_, std::strerror(errno));
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace lockstep::harness::exec
