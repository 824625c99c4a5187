#include "harness/shim/adreno/msm.h"

#include <cerrno>

#include "harness/shim/adreno/command_processor.h"
#include "harness/shim/adreno/recorder.h"

namespace lockstep::harness::shim::adreno {
namespace {

// The kernel's interface. The copy of msm_drm.h in Debian's libdrm is too old to have it.
enum Request : uint8_t {
  kGetParameter = 0,
  kSetParameter = 1,
  kCreateBuffer = 2,
  kBufferInfo = 3,
  kSubmit = 6,
  kWaitFence = 7,
  kCreateQueue = 10,
  kCloseQueue = 11,
};

struct Parameter {
  enum Name : uint32_t {
    kGpuId = 1,
    kTileMemorySize = 2,
    kChipId = 3,
    kTimestamp = 5,
    kTileMemoryBase = 6,
    kPriorities = 7,
    kFaults = 9,
    kSuspends = 10,
  };

  uint32_t pipe;
  Name name;
  uint64_t value;
};

struct CreateBuffer {
  uint64_t size;
  uint32_t flags;
  uint32_t handle;
};

struct BufferInfo {
  enum What : uint32_t { kMmapOffset, kAddress, kSetName };

  uint32_t handle;
  What what;
  uint64_t value;
};

struct SubmittedBuffer {
  uint32_t flags;
  uint32_t handle;
  uint64_t presumed_address;
};

struct Commands {
  uint32_t type;
  uint32_t buffer_index;
  uint32_t offset;
  uint32_t bytes;
  uint32_t padding;
  uint32_t relocation_count;
  uint64_t relocations;
};

struct SyncPoint {
  uint32_t handle;
  uint32_t flags;
  uint64_t point;
};

struct Submit {
  uint32_t flags;
  uint32_t fence;
  uint32_t buffer_count;
  uint32_t commands_count;
  uint64_t buffers;
  uint64_t commands;
  int32_t fence_file;
  uint32_t queue;
  uint64_t waits;
  uint64_t signals;
  uint32_t wait_count;
  uint32_t signal_count;
  uint32_t sync_stride;
};

constexpr uint32_t kPlainCommands = 1;
constexpr uint64_t kFirstAddress = uint64_t{1} << 32;

int answer(isa::Target target, Parameter& parameter) {
  const auto give = [&](uint64_t value) {
    parameter.value = value;
    return 0;
  };
  switch (parameter.name) {
    // Mesa then goes by the chip id.
    case Parameter::kGpuId: return give(0);
    case Parameter::kChipId: return give(isa::model_of(target).device_id);
    case Parameter::kTileMemorySize: return give(1536 * 1024);
    case Parameter::kTileMemoryBase: return give(0x100000);
    case Parameter::kPriorities: return give(1);
    case Parameter::kTimestamp:
    case Parameter::kFaults:
    case Parameter::kSuspends: return give(0);
    // As from a kernel that is older than the parameter. Turnip then goes without.
    default: return EINVAL;
  }
}

class Msm final : public Kernel {
 public:
  explicit Msm(Gpu& gpu) : gpu_(gpu) {
    if (const char* path = events::environment("LOCKSTEP_RECORD_SUBMISSIONS"))
      recorder_.emplace(gpu, path);
  }

  int ioctl(unsigned number, void* argument) override {
    switch (number) {
      case kGetParameter: return answer(gpu_.target(), as<Parameter>(argument));
      // As from an older kernel. What Turnip sets only tunes or labels the process.
      case kSetParameter: return EINVAL;
      case kCreateBuffer: return create(as<CreateBuffer>(argument));
      case kBufferInfo: return describe(as<BufferInfo>(argument));
      case kSubmit: return submit(as<Submit>(argument));
      // Nothing is ever busy, so one queue serves for all.
      case kWaitFence:
      case kCreateQueue:
      case kCloseQueue: return 0;
      default: unsupported("the msm ioctl {:#x} is not emulated", number);
    }
  }

 private:
  // Addresses are never reused, and a page is left between buffers, so that strays fault.
  int create(CreateBuffer& request) {
    request.handle = gpu_.buffers.create(request.size);
    const isa::GpuAddress address = addresses_[request.handle] = next_address_;
    gpu_.map(request.handle, address);
    if (recorder_) recorder_->add_buffer(address);
    next_address_ = address + gpu_.buffers.at(request.handle).bytes.size() + Buffers::kPageBytes;
    return 0;
  }

  isa::GpuAddress address_of(uint32_t handle) const {
    const auto found = addresses_.find(handle);
    if (found == addresses_.end()) invalid("there is no buffer {}", handle);
    return found->second;
  }

  int describe(BufferInfo& request) const {
    switch (request.what) {
      case BufferInfo::kMmapOffset:
        request.value = gpu_.buffers.at(request.handle).mmap_offset;
        return 0;
      case BufferInfo::kAddress: request.value = raw(address_of(request.handle)); return 0;
      case BufferInfo::kSetName: return 0;
      default:
        unsupported("the msm buffer query {} is not emulated", static_cast<uint32_t>(request.what));
    }
  }

  int submit(Submit& request) {
    if (request.signal_count != 0 && request.sync_stride != sizeof(SyncPoint)) return EINVAL;
    const auto buffers = user_array<const SubmittedBuffer>(request.buffers, request.buffer_count);
    std::vector<CommandBuffer> submission;
    for (const Commands& commands :
         user_array<const Commands>(request.commands, request.commands_count)) {
      if (commands.type != kPlainCommands || commands.relocation_count != 0) {
        unsupported("msm commands with relocations, or for context switches, are not emulated");
      }
      if (commands.buffer_index >= buffers.size()) return EINVAL;
      submission.push_back({address_of(buffers[commands.buffer_index].handle) + commands.offset,
                            commands.bytes / 4});
    }
    if (recorder_) recorder_->before(submission);
    CommandProcessor processor(gpu_);
    for (const auto& [address, dwords] : submission) processor.run(address, dwords);
    if (recorder_) recorder_->after();
    for (const SyncPoint& sync :
         user_array<const SyncPoint>(request.signals, request.signal_count)) {
      gpu_.syncs.signal(sync.handle, sync.point);
    }
    request.fence = ++last_fence_;
    return 0;
  }

  Gpu& gpu_;
  std::map<uint32_t, isa::GpuAddress> addresses_;  // By handle.
  isa::GpuAddress next_address_{kFirstAddress};
  uint32_t last_fence_ = 0;
  std::optional<Recorder> recorder_;
};

}  // namespace

std::unique_ptr<Kernel> create_msm(Gpu& gpu) { return std::make_unique<Msm>(gpu); }

}  // namespace lockstep::harness::shim::adreno
