#include "harness/shim/gen/i915.h"

#include <i915_drm.h>

#include <cerrno>

#include "harness/shim/gen/streamer.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::harness::shim::gen {
namespace {

using isa::gen::Model;

constexpr uint64_t kAddressSpaceBytes = uint64_t{1} << 48;
constexpr uint64_t kMemoryBytes = uint64_t{8} << 30;

constexpr std::pair<int, int> kParameters[] = {
    {I915_PARAM_CS_TIMESTAMP_FREQUENCY, 12'000'000},
    {I915_PARAM_MMAP_VERSION, 1},
    {I915_PARAM_MMAP_GTT_VERSION, 4},
    {I915_PARAM_HAS_LLC, 1},
    {I915_PARAM_HAS_WAIT_TIMEOUT, 1},
    {I915_PARAM_HAS_EXECBUF2, 1},
    {I915_PARAM_HAS_EXEC_SOFTPIN, 1},
    {I915_PARAM_HAS_EXEC_ASYNC, 1},
    {I915_PARAM_HAS_EXEC_CAPTURE, 1},
    {I915_PARAM_HAS_EXEC_FENCE_ARRAY, 1},
    {I915_PARAM_HAS_EXEC_TIMELINE_FENCES, 1},
    {I915_PARAM_HAS_CONTEXT_ISOLATION, 1},
    {I915_PARAM_HAS_USERPTR_PROBE, 1},
};

// An unknown parameter or query is how Mesa learns that a kernel lacks a feature.
int get_parameter(const Model& model, const drm_i915_getparam& request) {
  const PciId pci =
      std::ranges::find(kernel_drivers(), model.target, &KernelDriver::target)->pci.value();
  std::vector<std::pair<int, int>> known{
      {I915_PARAM_CHIPSET_ID, pci.device},
      {I915_PARAM_REVISION, pci.revision},
      {I915_PARAM_SUBSLICE_TOTAL, model.subslices},
      {I915_PARAM_EU_TOTAL, model.subslices * model.eus_per_subslice}};
  known.insert(known.end(), std::begin(kParameters), std::end(kParameters));
  for (const auto& [parameter, value] : known) {
    if (parameter != request.param) continue;
    *request.value = value;
    return 0;
  }
  return EINVAL;
}

template <class... Parts>
std::vector<uint8_t> concatenate(const Parts&... parts) {
  std::vector<uint8_t> bytes;
  const auto add = [&](const void* part, size_t size) {
    bytes.insert(bytes.end(), static_cast<const uint8_t*>(part),
                 static_cast<const uint8_t*>(part) + size);
  };
  (add(&parts, sizeof(parts)), ...);
  return bytes;
}

// Masks of the slices, of the subslices, and of each one's EUs.
std::vector<uint8_t> topology(const Model& model) {
  const auto eu_bytes = static_cast<uint16_t>(model.eus_per_subslice / 8);
  std::vector<uint8_t> bytes = concatenate(
      drm_i915_query_topology_info{
          .max_slices = 1,
          .max_subslices = static_cast<uint16_t>(model.subslices),
          .max_eus_per_subslice = static_cast<uint16_t>(model.eus_per_subslice),
          .subslice_offset = 1,
          .subslice_stride = 1,
          .eu_offset = 2,
          .eu_stride = eu_bytes},
      uint8_t{1}, static_cast<uint8_t>(low_bits(model.subslices)));
  bytes.insert(bytes.end(), model.subslices * eu_bytes, 0xff);
  return bytes;
}

std::vector<uint8_t> query_answer(const Model& model, uint64_t query) {
  switch (query) {
    case DRM_I915_QUERY_TOPOLOGY_INFO: return topology(model);
    case DRM_I915_QUERY_ENGINE_INFO:
      return concatenate(drm_i915_query_engine_info{.num_engines = 1},
                         drm_i915_engine_info{.engine = {I915_ENGINE_CLASS_RENDER, 0}});
    case DRM_I915_QUERY_MEMORY_REGIONS:
      return concatenate(drm_i915_query_memory_regions{.num_regions = 1},
                         drm_i915_memory_region_info{.region = {I915_MEMORY_CLASS_SYSTEM, 0},
                                                     .probed_size = kMemoryBytes,
                                                     .unallocated_size = kMemoryBytes});
    default: return {};
  }
}

void query(const Model& model, const drm_i915_query& request) {
  for (auto& item : user_array<drm_i915_query_item>(request.items_ptr, request.num_items)) {
    const std::vector<uint8_t> answer = query_answer(model, item.query_id);
    const auto size = static_cast<int32_t>(answer.size());
    if (size == 0 || (item.length != 0 && item.length < size)) {
      item.length = -EINVAL;
      continue;
    }
    if (item.length != 0)
      std::ranges::copy(answer, user_array<uint8_t>(item.data_ptr, size).begin());
    item.length = size;
  }
}

struct Fence {
  uint32_t handle;
  uint32_t flags;
  uint64_t point;
};

std::vector<Fence> fences_of(const drm_i915_gem_execbuffer2& request) {
  std::vector<Fence> fences;
  if ((request.flags & I915_EXEC_FENCE_ARRAY) != 0) {
    for (const auto& fence :
         user_array<drm_i915_gem_exec_fence>(request.cliprects_ptr, request.num_cliprects)) {
      fences.push_back({fence.handle, fence.flags, 0});
    }
  } else if ((request.flags & I915_EXEC_USE_EXTENSIONS) != 0 && request.cliprects_ptr != 0) {
    const auto& list =
        user_array<drm_i915_gem_execbuffer_ext_timeline_fences>(request.cliprects_ptr, 1)[0];
    if (list.base.name != DRM_I915_GEM_EXECBUFFER_EXT_TIMELINE_FENCES || list.base.next_extension) {
      unsupported("an execbuffer extension other than timeline fences is not emulated");
    }
    const auto handles = user_array<drm_i915_gem_exec_fence>(list.handles_ptr, list.fence_count);
    const auto points = user_array<uint64_t>(list.values_ptr, list.fence_count);
    for (size_t i = 0; i < handles.size(); ++i) {
      fences.push_back({handles[i].handle, handles[i].flags, points[i]});
    }
  }
  return fences;
}

class I915 final : public Kernel {
 public:
  explicit I915(Gpu& gpu) : gpu_(gpu) { contexts_.try_emplace(0, gpu_); }

  int ioctl(unsigned number, void* argument) override {
    switch (number) {
      case DRM_I915_GETPARAM: return get_parameter(model_, as<drm_i915_getparam>(argument));
      case DRM_I915_QUERY: query(model_, as<drm_i915_query>(argument)); return 0;
      case DRM_I915_GEM_GET_APERTURE:
        as<drm_i915_gem_get_aperture>(argument) = {kMemoryBytes, kMemoryBytes};
        return 0;
      case DRM_I915_GEM_CREATE:
      case DRM_I915_GEM_CREATE_EXT: return create_buffer(as<drm_i915_gem_create>(argument));
      case DRM_I915_GEM_USERPTR: return wrap_memory(as<drm_i915_gem_userptr>(argument));
      case DRM_I915_GEM_MMAP_GTT: return find_mmap_offset(as<drm_i915_gem_mmap_offset>(argument));
      case DRM_I915_GEM_CONTEXT_CREATE:
        return create_context(as<drm_i915_gem_context_create_ext>(argument));
      case DRM_I915_GEM_CONTEXT_DESTROY:
        return destroy_context(as<drm_i915_gem_context_destroy>(argument));
      case DRM_I915_GEM_CONTEXT_GETPARAM:
        return get_context_parameter(as<drm_i915_gem_context_param>(argument));
      case DRM_I915_GEM_EXECBUFFER2: return execute(as<drm_i915_gem_execbuffer2>(argument));
      // Nothing is ever in flight, cached, scheduled or reset, and the answers are all zeros.
      case DRM_I915_GEM_BUSY:
      case DRM_I915_GEM_WAIT:
      case DRM_I915_GEM_SET_DOMAIN:
      case DRM_I915_GEM_SET_CACHING:
      case DRM_I915_GEM_CONTEXT_SETPARAM:
      case DRM_I915_GET_RESET_STATS: return 0;
      // Features that Mesa probes for.
      case DRM_I915_GEM_GET_TILING:
      case DRM_I915_GEM_SET_TILING:
      case DRM_I915_GEM_VM_CREATE:
      case DRM_I915_REG_READ:
      case DRM_I915_PERF_REMOVE_CONFIG: return EOPNOTSUPP;
      default: unsupported("the i915 ioctl {:#x} is not emulated", number);
    }
  }

 private:
  int create_buffer(drm_i915_gem_create& request) {
    request.handle = gpu_.buffers.create(request.size);
    request.size = gpu_.buffers.at(request.handle).bytes.size();
    return 0;
  }

  int wrap_memory(drm_i915_gem_userptr& request) {
    request.handle = gpu_.buffers.wrap(user_array<uint8_t>(request.user_ptr, request.user_size));
    return 0;
  }

  int find_mmap_offset(drm_i915_gem_mmap_offset& request) {
    request.offset = gpu_.buffers.at(request.handle).mmap_offset;
    return request.offset == 0 ? ENODEV : 0;
  }

  int create_context(drm_i915_gem_context_create_ext& request) {
    for (uint64_t next = request.extensions; next != 0;) {
      const auto& link = user_array<drm_i915_gem_context_create_ext_setparam>(next, 1)[0];
      if (link.param.param == I915_CONTEXT_PARAM_PROTECTED_CONTENT) return ENODEV;
      next = link.base.next_extension;
    }
    request.ctx_id = ++last_context_;
    contexts_.try_emplace(request.ctx_id, gpu_);
    return 0;
  }

  int destroy_context(drm_i915_gem_context_destroy& request) {
    return contexts_.erase(request.ctx_id) != 0 ? 0 : ENOENT;
  }

  int get_context_parameter(drm_i915_gem_context_param& request) {
    if (request.param != I915_CONTEXT_PARAM_GTT_SIZE) return EINVAL;
    request.value = kAddressSpaceBytes;
    return 0;
  }

  int execute(drm_i915_gem_execbuffer2& request) {
    const auto context = contexts_.find(request.rsvd1);
    if (context == contexts_.end() || request.buffer_count == 0) return EINVAL;
    if ((request.flags & (I915_EXEC_FENCE_IN | I915_EXEC_FENCE_OUT)) != 0)
      unsupported("sync files are not emulated");
    const std::vector<Fence> fences = fences_of(request);
    for (const Fence& fence : fences) {
      const bool waits = (fence.flags & I915_EXEC_FENCE_WAIT) != 0;
      if (waits && !gpu_.syncs.is_signalled(fence.handle, fence.point)) return EINVAL;
    }

    const auto objects =
        user_array<drm_i915_gem_exec_object2>(request.buffers_ptr, request.buffer_count);
    for (const drm_i915_gem_exec_object2& object : objects) {
      if ((object.flags & EXEC_OBJECT_PINNED) == 0 || object.relocation_count != 0) {
        unsupported("buffers whose addresses the kernel chooses are not emulated");
      }
      gpu_.map(object.handle, isa::GpuAddress{object.offset});
    }
    const auto& batch =
        (request.flags & I915_EXEC_BATCH_FIRST) != 0 ? objects.front() : objects.back();
    context->second.run(isa::GpuAddress{batch.offset} + request.batch_start_offset);

    for (const Fence& fence : fences) {
      if ((fence.flags & I915_EXEC_FENCE_SIGNAL) != 0) gpu_.syncs.signal(fence.handle, fence.point);
    }
    return 0;
  }

  Gpu& gpu_;
  const Model& model_ = isa::gen::model(gpu_.target());
  std::map<uint32_t, Streamer> contexts_;
  uint32_t last_context_ = 0;
};

}  // namespace

std::unique_ptr<Kernel> create_i915(Gpu& gpu) { return std::make_unique<I915>(gpu); }

}  // namespace lockstep::harness::shim::gen
