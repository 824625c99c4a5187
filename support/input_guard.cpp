#include "support/input_guard.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <optional>

#include "support/error.h"

namespace lockstep {
namespace {

InputGuard* active = nullptr;

// With the time of its last change, since a deleted file's inode may go to a new one.
using Identity = std::array<uint64_t, 4>;

std::optional<Identity> identity_of(const std::string& path) {
  struct stat status{};
  if (active == nullptr || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
    return std::nullopt;
  return Identity{status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_mtim.tv_sec),
                  static_cast<uint64_t>(status.st_mtim.tv_nsec)};
}

}  // namespace

InputGuard::InputGuard() : list_(memfd_create("lockstep-inputs", MFD_CLOEXEC)) {
  if (list_ < 0 || fcntl(list_, F_SETFL, O_APPEND) != 0)
    invalid("cannot keep a list of inputs: {}", std::strerror(errno));
  active = this;
}

InputGuard::~InputGuard() {
  active = nullptr;
  close(list_);
}

void InputGuard::add(const std::string& path) {
  const std::optional<Identity> identity = identity_of(path);
  if (identity && write(active->list_, &*identity, sizeof(Identity)) != sizeof(Identity))
    invalid("cannot keep a list of inputs: {}", std::strerror(errno));
}

void InputGuard::check_output(const std::string& path) {
  const std::optional<Identity> identity = identity_of(path);
  if (!identity) return;
  std::array<Identity, 1024> inputs;
  ssize_t size = 0;
  for (off_t at = 0; (size = pread(active->list_, inputs.data(), sizeof inputs, at)) > 0;
       at += size) {
    if (std::count(inputs.begin(), inputs.begin() + size / sizeof(Identity), *identity) != 0)
      invalid("{} is an input of this command: send the output elsewhere", path);
  }
}

std::map<std::string, std::vector<uint8_t>>* InputGuard::pipes() {
  return active != nullptr ? &active->pipes_ : nullptr;
}

}  // namespace lockstep
