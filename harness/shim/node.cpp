#include "harness/shim/node.h"

#include <drm.h>
#include <linux/sync_file.h>

#include <cerrno>
#include <cstring>

#include "emu/lanes/kernels/float_mode.h"

namespace lockstep::harness::shim {
namespace {

// Larger than any ioctl's argument.
constexpr size_t kArgumentBytes = 1024;

// The caller asks twice: for the length, and then for the text.
void give_text(std::string_view text, char* buffer, __kernel_size_t& length) {
  if (buffer != nullptr) text.copy(buffer, length);
  length = text.size();
}

void describe(const KernelDriver& driver, drm_version& version) {
  version.version_major = driver.major;
  version.version_minor = driver.minor;
  version.version_patchlevel = 0;
  give_text(driver.name, version.name, version.name_len);
  give_text("0", version.date, version.date_len);
  give_text("Lockstep", version.desc, version.desc_len);
}

}  // namespace

Node::Node(const KernelDriver& driver, Reporter& reporter)
    : driver_(driver),
      reporter_(reporter),
      gpu_(driver.target, reporter),
      kernel_(driver.create(gpu_)) {}

int Node::ioctl(unsigned long request, void* argument) {
  alignas(uint64_t) std::array<uint8_t, kArgumentBytes> copy{};
  const size_t size = _IOC_SIZE(request);
  if (size > copy.size()) return EINVAL;
  if (size != 0 && (_IOC_DIR(request) & _IOC_WRITE) != 0) std::memcpy(copy.data(), argument, size);
  try {
    const emu::lanes::ScopedFloatMode default_mode;
    const int result = answer(request, copy.data());
    if (size != 0 && (_IOC_DIR(request) & _IOC_READ) != 0) std::memcpy(argument, copy.data(), size);
    return result;
  } catch (const DeviceLost&) {
    return EIO;
  } catch (const Error& error) {
    reporter_.report(driver_.target, error);
    return EIO;
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  } catch (const std::exception& error) {
    reporter_.report(driver_.target, Error(Error::Kind::kInternal, error.what()));
    return EIO;
  }
}

int Node::answer(unsigned long request, void* argument) {
  // A sync file is one more descriptor of the node's file, and so always polls as ready.
  if (request == SYNC_IOC_MERGE) {
    as<sync_merge_data>(argument).fence = gpu_.buffers.duplicate(true);
    return 0;
  }
  if (_IOC_TYPE(request) != DRM_IOCTL_BASE) return ENOTTY;
  const unsigned number = _IOC_NR(request);
  if (number >= _IOC_NR(DRM_IOCTL_SYNCOBJ_CREATE)) return answer_sync(number, argument);
  const std::lock_guard lock(mutex_);
  if (number < DRM_COMMAND_BASE || number >= DRM_COMMAND_END) return answer_drm(number, argument);
  return kernel_->ioctl(number - DRM_COMMAND_BASE, argument);
}

int Node::answer_drm(unsigned number, void* argument) {
  switch (number) {
    case _IOC_NR(DRM_IOCTL_VERSION): describe(driver_, as<drm_version>(argument)); return 0;
    case _IOC_NR(DRM_IOCTL_GEM_CLOSE):
      gpu_.close_buffer(as<drm_gem_close>(argument).handle);
      return 0;
    case _IOC_NR(DRM_IOCTL_GET_CAP): {
      auto& cap = as<drm_get_cap>(argument);
      cap.value = cap.capability == DRM_CAP_SYNCOBJ || cap.capability == DRM_CAP_SYNCOBJ_TIMELINE;
      return 0;
    }
    // As on a real render node.
    case _IOC_NR(DRM_IOCTL_GET_CLIENT):
    case _IOC_NR(DRM_IOCTL_AUTH_MAGIC): return EACCES;
    // ANV tries an export to learn what the kernel can do, and goes without if it fails.
    case _IOC_NR(DRM_IOCTL_PRIME_HANDLE_TO_FD): return EOPNOTSUPP;
    case _IOC_NR(DRM_IOCTL_PRIME_FD_TO_HANDLE):
      unsupported("sharing buffers by dma-buf is not emulated");
    default: unsupported("the DRM ioctl {:#x} is not emulated", number);
  }
}

int Node::wait(void* argument, bool timeline) {
  const auto run = [&](auto& wait, std::span<const uint64_t> points) {
    const auto handles = user_array<const uint32_t>(wait.handles, wait.count_handles);
    const bool may_come = (wait.flags & (DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT |
                                         DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE)) != 0;
    const bool for_all = (wait.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL) != 0;
    const std::optional<uint32_t> first =
        gpu_.syncs.wait(handles, points, for_all, may_come ? wait.timeout_nsec : 0);
    wait.first_signaled = first.value_or(0);
    return first ? 0 : may_come ? ETIME : EINVAL;
  };
  if (!timeline) return run(as<drm_syncobj_wait>(argument), {});
  auto& wait = as<drm_syncobj_timeline_wait>(argument);
  return run(wait, user_array<const uint64_t>(wait.points, wait.count_handles));
}

int Node::answer_sync(unsigned number, void* argument) {
  Syncs& syncs = gpu_.syncs;
  const auto each = [&](auto& array, auto visit) {
    const auto handles = user_array<const uint32_t>(array.handles, array.count_handles);
    for (size_t index = 0; index < handles.size(); ++index) visit(handles[index], index);
    return 0;
  };
  const auto point = [&](size_t index) -> uint64_t& {
    const auto& array = as<drm_syncobj_timeline_array>(argument);
    return user_array<uint64_t>(array.points, array.count_handles)[index];
  };
  switch (number) {
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_CREATE): {
      auto& create = as<drm_syncobj_create>(argument);
      create.handle = syncs.create((create.flags & DRM_SYNCOBJ_CREATE_SIGNALED) != 0);
      return 0;
    }
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_DESTROY):
      syncs.destroy(as<drm_syncobj_destroy>(argument).handle);
      return 0;
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_WAIT): return wait(argument, false);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT): return wait(argument, true);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_RESET):
      return each(as<drm_syncobj_array>(argument),
                  [&](uint32_t handle, size_t) { syncs.reset(handle); });
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_SIGNAL):
      return each(as<drm_syncobj_array>(argument),
                  [&](uint32_t handle, size_t) { syncs.signal(handle); });
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL):
      return each(as<drm_syncobj_timeline_array>(argument),
                  [&](uint32_t handle, size_t index) { syncs.signal(handle, point(index)); });
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_QUERY):
      return each(as<drm_syncobj_timeline_array>(argument),
                  [&](uint32_t handle, size_t index) { point(index) = syncs.last_point(handle); });
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TRANSFER): {
      const auto& transfer = as<drm_syncobj_transfer>(argument);
      if (!syncs.is_signalled(transfer.src_handle, transfer.src_point)) return EINVAL;
      syncs.signal(transfer.dst_handle, transfer.dst_point);
      return 0;
    }
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD):
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE): {
      auto& file = as<drm_syncobj_handle>(argument);
      // Both directions use this bit for a sync file.
      if ((file.flags & DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE) == 0) {
        unsupported("sharing sync objects is not emulated");
      }
      if (number == _IOC_NR(DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE)) {
        syncs.signal(file.handle);
        return 0;
      }
      if (!syncs.is_signalled(file.handle)) return EINVAL;
      file.fd = gpu_.buffers.duplicate(true);
      return 0;
    }
    default: unsupported("the DRM ioctl {:#x} is not emulated", number);
  }
}

}  // namespace lockstep::harness::shim
