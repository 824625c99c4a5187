#include "harness/shim/buffers.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "support/bits.h"
#include "support/error.h"

namespace lockstep::harness::shim {
namespace {

constexpr uint64_t kMaxBufferBytes = uint64_t{1} << 36;

}  // namespace

Buffers::Buffers() : file_(memfd_create("lockstep-gpu", MFD_CLOEXEC)), file_size_(kPageBytes) {
  // Not fstat, which the shim itself answers for this file.
  struct stat status{};
  if (fstatat(file_, "", &status, AT_EMPTY_PATH) != 0) {
    invalid("cannot make a file for GPU memory: {}", std::strerror(errno));
  }
  device_ = status.st_dev;
  inode_ = status.st_ino;
}

Buffers::~Buffers() {
  while (!buffers_.empty()) close(buffers_.begin()->first);
  ::close(file_);
}

uint32_t Buffers::create(uint64_t size) {
  if (size == 0 || size > kMaxBufferBytes) invalid("a buffer cannot have {} bytes", size);
  size = align_up(size, kPageBytes);
  const uint64_t offset = file_size_;
  void* bytes = ftruncate(file_, offset + size) != 0
                    ? MAP_FAILED
                    : mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_, offset);
  if (bytes == MAP_FAILED)
    invalid("cannot allocate {} bytes of GPU memory: {}", size, std::strerror(errno));
  file_size_ += size;
  buffers_[++last_handle_] = {{static_cast<uint8_t*>(bytes), size}, offset};
  return last_handle_;
}

uint32_t Buffers::wrap(std::span<uint8_t> user_memory) {
  buffers_[++last_handle_] = {user_memory};
  return last_handle_;
}

const Buffer& Buffers::at(uint32_t handle) const {
  const auto found = buffers_.find(handle);
  if (found == buffers_.end()) invalid("no buffer has the handle {}", handle);
  return found->second;
}

void Buffers::close(uint32_t handle) {
  const Buffer buffer = at(handle);
  buffers_.erase(handle);
  if (buffer.mmap_offset == 0) return;
  munmap(buffer.bytes.data(), buffer.bytes.size());
  fallocate(file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, buffer.mmap_offset,
            buffer.bytes.size());
}

int Buffers::duplicate(bool close_on_exec) const {
  return fcntl(file_, close_on_exec ? F_DUPFD_CLOEXEC : F_DUPFD, 0);
}

}  // namespace lockstep::harness::shim
