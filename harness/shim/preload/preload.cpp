// The C library's functions that libdrm and Mesa reach a device through. Each answers for the
// shim's own paths and descriptors, and passes everything else on.

// The checked forms are inline functions, which could not be defined again.
#undef _FORTIFY_SOURCE

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <list>

#include "harness/shim/node.h"
#include "harness/shim/paths.h"
#include "harness/shim/preload/process.h"

namespace lockstep::harness::shim {
namespace {

// On 64-bit Linux each function with a 64 in its name is the same as the one without.
static_assert(sizeof(struct stat) == sizeof(struct stat64) && sizeof(dirent) == sizeof(dirent64));

#define NEXT(function)                                                                             \
  [] {                                                                                             \
    static const auto next = reinterpret_cast<decltype(&::function)>(dlsym(RTLD_NEXT, #function)); \
    return next;                                                                                   \
  }()

struct Folder {
  std::vector<std::string> names;
  size_t next = 0;
  dirent entry{};
};

// The C library's interface leaves no place for state but a global. It is never destroyed.
struct Process {
  std::mutex mutex;
  Reporter reporter;
  std::array<std::atomic<Node*>, kMaxNodes> nodes{};  // Made when first opened.
  std::list<Folder> folders;
};

Process& process() {
  static auto* const kProcess = new Process;
  return *kProcess;
}

int fail(int error) {
  errno = error;
  return -1;
}

std::optional<unsigned> node_of(const struct stat& status) {
  for (unsigned index = 0; index < process().nodes.size(); ++index) {
    const Node* node = process().nodes[index];
    if (node != nullptr && node->buffers().is_file(status.st_dev, status.st_ino)) return index;
  }
  return std::nullopt;
}

int open_node(unsigned index, int flags) {
  const std::lock_guard lock(process().mutex);
  std::atomic<Node*>& node = process().nodes.at(index);
  try {
    if (node == nullptr) node = new Node(kernel_drivers()[index], process().reporter);
  } catch (const Error& error) {
    process().reporter.report(kernel_drivers()[index].target, error);
    return fail(EIO);
  }
  return node.load()->buffers().duplicate((flags & O_CLOEXEC) != 0);
}

int open_entry(const char* path, int flags) {
  const std::optional<Entry> entry = find_entry(path);
  if (!entry) return fail(ENOENT);
  if (entry->kind == Entry::Kind::kNode) return open_node(entry->node, flags);
  if (entry->kind != Entry::Kind::kFile) return fail(EACCES);
  const int file = memfd_create("lockstep-sysfs", MFD_CLOEXEC);
  if (pwrite(file, entry->text.data(), entry->text.size(), 0) >= 0) return file;
  close(file);
  return fail(EIO);
}

void describe(const Entry& entry, struct stat& status) {
  status = {};
  status.st_mode = entry.kind == Entry::Kind::kNode   ? S_IFCHR | 0666
                   : entry.kind == Entry::Kind::kFile ? S_IFREG | 0444
                                                      : S_IFDIR | 0555;
  if (entry.kind == Entry::Kind::kNode)
    status.st_rdev = makedev(kDrmMajor, kFirstRenderMinor + entry.node);
}

// Bad options, in the environment too, are errors.
template <class Action>
VkResult reporting_errors(Action action) {
  try {
    action();
    return VK_SUCCESS;
  } catch (const Error& error) {
    std::fprintf(stderr, "lockstep: %s\n", error.what());
    return VK_ERROR_INITIALIZATION_FAILED;
  }
}

Folder* own_folder(DIR* handle) {
  const std::lock_guard lock(process().mutex);
  for (Folder& folder : process().folders) {
    if (reinterpret_cast<DIR*>(&folder) == handle) return &folder;
  }
  return nullptr;
}

}  // namespace

Reporter& process_reporter() { return process().reporter; }

}  // namespace lockstep::harness::shim

using namespace lockstep::harness;
using namespace lockstep::harness::shim;

#pragma GCC visibility push(default)
extern "C" {

VkResult lockstep_shim_set_options(VkDevice, const protocol::DeviceOptions* options) {
  return reporting_errors([&] { process().reporter.set_options(*options); });
}

void lockstep_shim_set_probe(VkDevice, const protocol::Probe* probe) {
  reporting_errors([&] { process().reporter.set_probe(*probe); });
}

void lockstep_shim_set_controls(const Controls* controls) {
  process().reporter.set_controls(*controls);
}

int open(const char* path, int flags, ...) {
  if (is_replaced(path)) return open_entry(path, flags);
  mode_t mode = 0;
  if ((flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE) {
    va_list arguments;
    va_start(arguments, flags);
    mode = va_arg(arguments, mode_t);
    va_end(arguments);
  }
  return NEXT(open)(path, flags, mode);
}

int __open_2(const char* path, int flags) { return open(path, flags); }

FILE* fopen(const char* path, const char* mode) {
  if (!is_replaced(path)) return NEXT(fopen)(path, mode);
  const int file = open_entry(path, O_CLOEXEC);
  return file < 0 ? nullptr : fdopen(file, mode);
}

int stat(const char* path, struct stat* status) noexcept {
  if (!is_replaced(path)) return NEXT(stat)(path, status);
  const std::optional<Entry> entry = find_entry(path);
  if (!entry) return fail(ENOENT);
  describe(*entry, *status);
  return 0;
}

int fstat(int file, struct stat* status) noexcept {
  if (NEXT(fstat)(file, status) != 0) return -1;
  if (const std::optional<unsigned> node = node_of(*status))
    describe({.kind = Entry::Kind::kNode, .node = *node}, *status);
  return 0;
}

int access(const char* path, int mode) noexcept {
  if (!is_replaced(path)) return NEXT(access)(path, mode);
  return find_entry(path) ? 0 : fail(ENOENT);
}

ssize_t readlink(const char* path, char* buffer, size_t size) noexcept {
  if (!is_replaced(path)) return NEXT(readlink)(path, buffer, size);
  const std::optional<Entry> entry = find_entry(path);
  if (!entry || entry->kind != Entry::Kind::kLink) return fail(entry ? EINVAL : ENOENT);
  return static_cast<ssize_t>(entry->text.copy(buffer, size));
}

char* realpath(const char* path, char* resolved) noexcept {
  if (!is_replaced(path)) {
    // Of the two versions of this function, the older cannot allocate its result.
    return resolved == nullptr ? canonicalize_file_name(path) : NEXT(realpath)(path, resolved);
  }
  if (!find_entry(path)) {
    errno = ENOENT;
    return nullptr;
  }
  if (resolved == nullptr) return strdup(path);
  std::snprintf(resolved, PATH_MAX, "%s", path);
  return resolved;
}

ssize_t __readlink_chk(const char* path, char* buffer, size_t size, size_t) noexcept {
  return readlink(path, buffer, size);
}

char* __realpath_chk(const char* path, char* resolved, size_t) noexcept {
  return realpath(path, resolved);
}

DIR* opendir(const char* path) {
  if (!is_replaced(path)) return NEXT(opendir)(path);
  const std::optional<Entry> entry = find_entry(path);
  if (!entry || entry->kind != Entry::Kind::kFolder) {
    errno = entry ? ENOTDIR : ENOENT;
    return nullptr;
  }
  const std::lock_guard lock(process().mutex);
  return reinterpret_cast<DIR*>(&process().folders.emplace_back(Folder{list_folder(path)}));
}

dirent* readdir(DIR* handle) {
  Folder* folder = own_folder(handle);
  if (folder == nullptr) return NEXT(readdir)(handle);
  if (folder->next == folder->names.size()) return nullptr;
  folder->entry = {.d_ino = folder->next + 1, .d_type = DT_UNKNOWN};
  folder->names[folder->next++].copy(folder->entry.d_name, sizeof(folder->entry.d_name) - 1);
  return &folder->entry;
}

int closedir(DIR* handle) {
  const Folder* folder = own_folder(handle);
  if (folder == nullptr) return NEXT(closedir)(handle);
  const std::lock_guard lock(process().mutex);
  process().folders.remove_if([&](const Folder& other) { return &other == folder; });
  return 0;
}

int ioctl(int file, unsigned long request, ...) noexcept {
  va_list arguments;
  va_start(arguments, request);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  struct stat status{};
  const std::optional<unsigned> node =
      NEXT(fstat)(file, &status) == 0 ? node_of(status) : std::nullopt;
  if (!node) return NEXT(ioctl)(file, request, argument);
  // The kernel reads 32 bits of the request, and callers differ on the rest.
  const int error = process().nodes[*node].load()->ioctl(static_cast<uint32_t>(request), argument);
  return error == 0 ? 0 : fail(error);
}

[[gnu::alias("open")]] int open64(const char*, int, ...);
[[gnu::alias("__open_2")]] int __open64_2(const char*, int);
[[gnu::alias("fopen")]] FILE* fopen64(const char*, const char*);

int stat64(const char* path, struct stat64* status) noexcept {
  return stat(path, reinterpret_cast<struct stat*>(status));
}
int fstat64(int file, struct stat64* status) noexcept {
  return fstat(file, reinterpret_cast<struct stat*>(status));
}
dirent64* readdir64(DIR* handle) { return reinterpret_cast<dirent64*>(readdir(handle)); }

}  // extern "C"
#pragma GCC visibility pop
