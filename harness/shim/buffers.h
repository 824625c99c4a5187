// Buffer objects. They are parts of one sparse file in memory, and the render node's descriptors
// are that file's, so a driver's own mmap reaches them without help.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <span>

namespace lockstep::harness::shim {

struct Buffer {
  std::span<uint8_t> bytes;  // Whole pages, which start as zeros.
  uint64_t mmap_offset = 0;  // Zero if the bytes are the program's own.
};

class Buffers {
 public:
  static constexpr uint64_t kPageBytes = 4096;

  Buffers();
  ~Buffers();
  Buffers(const Buffers&) = delete;
  Buffers& operator=(const Buffers&) = delete;

  // Both return a handle. Handles are never reused.
  uint32_t create(uint64_t size);
  uint32_t wrap(std::span<uint8_t> user_memory);
  // Throws for an unknown handle.
  const Buffer& at(uint32_t handle) const;
  void close(uint32_t handle);

  // A new descriptor of the file, or -1.
  int duplicate(bool close_on_exec) const;
  bool is_file(dev_t device, ino_t inode) const { return device == device_ && inode == inode_; }

 private:
  int file_ = -1;
  dev_t device_ = 0;
  ino_t inode_ = 0;
  uint64_t file_size_;
  uint32_t last_handle_ = 0;
  std::map<uint32_t, Buffer> buffers_;
};

}  // namespace lockstep::harness::shim
