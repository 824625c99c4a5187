#include "harness/shim/gcn/amdgpu.h"

#include <amdgpu_drm.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "harness/shim/gcn/boards.h"
#include "harness/shim/gcn/command_processor.h"

namespace lockstep::harness::shim::gcn {
namespace {

constexpr uint64_t kHeapBytes = uint64_t{8} << 30;
constexpr uint32_t kAddressConfigRegister = 0x263e;

drm_amdgpu_info_device older_device_info(isa::Target target) {
  const Board& own = board(target);
  const PciId pci = *std::ranges::find(kernel_drivers(), target, &KernelDriver::target)->pci;
  drm_amdgpu_info_device info{};
  info.device_id = pci.device;
  info.pci_rev = pci.revision;
  info.chip_rev = info.external_rev = 1;
  info.family = own.family;
  info.num_shader_engines = own.shader_engines;
  info.num_shader_arrays_per_engine = own.arrays_per_engine;
  info.num_cu_per_sh = own.cus_per_array;
  info.cu_active_number = own.shader_engines * own.arrays_per_engine * own.cus_per_array;
  // The bitmap has four rows, so later engines stand beside the first.
  for (unsigned engine = 0; engine < own.shader_engines; ++engine)
    std::fill_n(&info.cu_bitmap[engine % 4][engine / 4 * own.arrays_per_engine],
                own.arrays_per_engine, low_bits(own.cus_per_array));
  info.num_rb_pipes = info.num_tcc_blocks = own.render_backends;
  info.enabled_rb_pipes_mask = low_bits(info.num_rb_pipes);
  info.num_hw_gfx_contexts = 8;
  info.wave_front_size = isa::gcn::model(target, true).wave_size;
  info.gpu_counter_freq = own.counter_khz;
  info.max_engine_clock = own.engine_khz;
  info.max_memory_clock = own.memory_khz;
  info.vram_type = own.vram_type;
  info.vram_bit_width = own.vram_bits;
  info.virtual_address_offset = info.pte_fragment_size = 2 << 20;
  info.virtual_address_max = uint64_t{1} << 47;
  info.high_va_offset = 0 - info.virtual_address_max;
  info.high_va_max = 0 - info.virtual_address_offset;
  info.virtual_address_alignment = info.gart_page_size = Buffers::kPageBytes;
  return info;
}

auto device_info(isa::Target target) {
  constexpr size_t kOlderBytes =
      offsetof(drm_amdgpu_info_device, tcc_disabled_mask) + sizeof(uint64_t);
  struct {
    std::array<uint8_t, kOlderBytes> older;
    CacheSizes caches;
  } info{.caches = board(target).caches};
  const drm_amdgpu_info_device older = older_device_info(target);
  std::memcpy(info.older.data(), &older, kOlderBytes);
  return info;
}

drm_amdgpu_info_hw_ip engine_info(uint32_t type, const Board& own) {
  if (type != AMDGPU_HW_IP_GFX && type != AMDGPU_HW_IP_COMPUTE) return {};
  return {.hw_ip_version_major = own.ip_version,
          .ib_start_alignment = 32,
          .ib_size_alignment = 32,
          .available_rings = 1};
}

drm_amdgpu_info_firmware firmware_info(uint32_t type, const Board& own) {
  switch (type) {
    case AMDGPU_INFO_FW_GFX_ME: return {own.me, own.firmware_feature};
    case AMDGPU_INFO_FW_GFX_PFP: return {own.pfp, own.firmware_feature};
    case AMDGPU_INFO_FW_GFX_MEC: return {own.mec, own.firmware_feature};
    default: return {};
  }
}

int answer_info(const drm_amdgpu_info& query, isa::Target target) {
  const Board& own = board(target);
  const auto give = [&](const auto& value) {
    const std::span<uint8_t> out = user_array<uint8_t>(query.return_pointer, query.return_size);
    std::ranges::fill(out, 0);
    std::memcpy(out.data(), &value, std::min(out.size(), sizeof(value)));
    return 0;
  };
  constexpr drm_amdgpu_heap_info kHeap{kHeapBytes, kHeapBytes, 0, kHeapBytes};
  switch (query.query) {
    case AMDGPU_INFO_ACCEL_WORKING: return give(uint32_t{1});
    case AMDGPU_INFO_DEV_INFO: return give(device_info(target));
    case AMDGPU_INFO_HW_IP_INFO: return give(engine_info(query.query_hw_ip.type, own));
    case AMDGPU_INFO_HW_IP_COUNT:
      return give(engine_info(query.query_hw_ip.type, own).available_rings);
    case AMDGPU_INFO_FW_VERSION: return give(firmware_info(query.query_fw.fw_type, own));
    case AMDGPU_INFO_MEMORY: return give(drm_amdgpu_memory_info{kHeap, kHeap, kHeap});
    case AMDGPU_INFO_VRAM_GTT:
      return give(drm_amdgpu_info_vram_gtt{kHeapBytes, kHeapBytes, kHeapBytes});
    case AMDGPU_INFO_VRAM_USAGE:
    case AMDGPU_INFO_VIS_VRAM_USAGE:
    case AMDGPU_INFO_GTT_USAGE:
    case AMDGPU_INFO_GDS_CONFIG:
    case AMDGPU_INFO_VIDEO_CAPS: return give(uint64_t{0});
    case AMDGPU_INFO_READ_MMR_REG:
      return query.read_mmr_reg.dword_offset == kAddressConfigRegister ? give(own.address_config)
                                                                       : EINVAL;
    // As from a kernel that is older than the query. Mesa then goes without.
    default: return EINVAL;
  }
}

class Amdgpu final : public Kernel {
 public:
  explicit Amdgpu(Gpu& gpu) : gpu_(gpu) {}

  int ioctl(unsigned number, void* argument) override {
    switch (number) {
      case DRM_AMDGPU_INFO: return answer_info(as<drm_amdgpu_info>(argument), gpu_.target());
      case DRM_AMDGPU_CTX: return context(as<drm_amdgpu_ctx>(argument));
      case DRM_AMDGPU_GEM_CREATE: {
        auto& create = as<drm_amdgpu_gem_create>(argument);
        create.out = {.handle = gpu_.buffers.create(create.in.bo_size)};
        return 0;
      }
      case DRM_AMDGPU_GEM_USERPTR: {
        auto& user = as<drm_amdgpu_gem_userptr>(argument);
        user.handle = gpu_.buffers.wrap(user_array<uint8_t>(user.addr, user.size));
        return 0;
      }
      case DRM_AMDGPU_GEM_MMAP: {
        auto& map = as<drm_amdgpu_gem_mmap>(argument);
        map.out.addr_ptr = gpu_.buffers.at(map.in.handle).mmap_offset;
        return 0;
      }
      case DRM_AMDGPU_GEM_VA: return map(as<drm_amdgpu_gem_va>(argument));
      case DRM_AMDGPU_CS: return submit(as<drm_amdgpu_cs>(argument));
      // Nothing is ever busy.
      case DRM_AMDGPU_WAIT_CS: as<drm_amdgpu_wait_cs>(argument).out = {}; return 0;
      case DRM_AMDGPU_GEM_WAIT_IDLE: as<drm_amdgpu_gem_wait_idle>(argument).out = {}; return 0;
      default: unsupported("the amdgpu ioctl {:#x} is not emulated", number);
    }
  }

 private:
  // Contexts hold nothing: each submission starts from clean registers.
  int context(drm_amdgpu_ctx& request) {
    const bool creates = request.in.op == AMDGPU_CTX_OP_ALLOC_CTX;
    request = {};
    if (creates) request.out.alloc.ctx_id = ++last_context_;
    return 0;
  }

  int map(const drm_amdgpu_gem_va& request) {
    const isa::GpuAddress address{request.va_address};
    if (request.operation == AMDGPU_VA_OP_UNMAP || request.operation == AMDGPU_VA_OP_CLEAR) {
      gpu_.unmap(address, request.map_size);
    } else if ((request.flags & AMDGPU_VM_PAGE_PRT) != 0) {
      unsupported("sparse memory is not emulated");
    } else {
      gpu_.map(request.handle, address, request.offset_in_bo, request.map_size);
    }
    return 0;
  }

  template <class T>
  static std::span<const T> contents(const drm_amdgpu_cs_chunk& chunk) {
    return user_array<const T>(chunk.chunk_data, 4 * chunk.length_dw / sizeof(T));
  }

  void start(const drm_amdgpu_cs_chunk& chunk, CommandProcessor& processor) {
    switch (chunk.chunk_id) {
      case AMDGPU_CHUNK_ID_IB:
        for (const auto& buffer : contents<drm_amdgpu_cs_chunk_ib>(chunk)) {
          processor.run(isa::GpuAddress{buffer.va_start}, buffer.ib_bytes / 4);
        }
        return;
      // Every buffer is resident, and all earlier work is done.
      case AMDGPU_CHUNK_ID_BO_HANDLES:
      case AMDGPU_CHUNK_ID_DEPENDENCIES:
      case AMDGPU_CHUNK_ID_SYNCOBJ_IN:
      case AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_WAIT:
      // These are for `finish`.
      case AMDGPU_CHUNK_ID_FENCE:
      case AMDGPU_CHUNK_ID_SYNCOBJ_OUT:
      case AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_SIGNAL: return;
      default: unsupported("the submission chunk {} is not emulated", chunk.chunk_id);
    }
  }

  void finish(const drm_amdgpu_cs_chunk& chunk) {
    if (chunk.chunk_id == AMDGPU_CHUNK_ID_SYNCOBJ_OUT) {
      for (const auto& sync : contents<drm_amdgpu_cs_chunk_sem>(chunk))
        gpu_.syncs.signal(sync.handle);
    } else if (chunk.chunk_id == AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_SIGNAL) {
      for (const auto& sync : contents<drm_amdgpu_cs_chunk_syncobj>(chunk))
        gpu_.syncs.signal(sync.handle, sync.point);
    } else if (chunk.chunk_id == AMDGPU_CHUNK_ID_FENCE) {
      for (const auto& fence : contents<drm_amdgpu_cs_chunk_fence>(chunk)) {
        const std::span<uint8_t> bytes = gpu_.buffers.at(fence.handle).bytes;
        if (fence.offset + sizeof(sequence_) > bytes.size())
          invalid("a fence lies outside its buffer");
        std::memcpy(&bytes[fence.offset], &sequence_, sizeof(sequence_));
      }
    }
  }

  int submit(drm_amdgpu_cs& request) {
    const auto chunks =
        user_array<const drm_amdgpu_cs_chunk* const>(request.in.chunks, request.in.num_chunks);
    CommandProcessor processor(gpu_);
    for (const drm_amdgpu_cs_chunk* chunk : chunks) start(*chunk, processor);
    ++sequence_;
    for (const drm_amdgpu_cs_chunk* chunk : chunks) finish(*chunk);
    request.out.handle = sequence_;
    return 0;
  }

  Gpu& gpu_;
  uint32_t last_context_ = 0;
  uint64_t sequence_ = 0;
};

}  // namespace

std::unique_ptr<Kernel> create_amdgpu(Gpu& gpu) { return std::make_unique<Amdgpu>(gpu); }

}  // namespace lockstep::harness::shim::gcn
