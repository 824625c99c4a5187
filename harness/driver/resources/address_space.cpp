#include "harness/driver/resources/address_space.h"

#include <sys/mman.h>

#include "harness/driver/api/api.h"
#include "harness/driver/chips/chip.h"
#include "harness/events/watch.h"
#include "support/bits.h"

namespace lockstep::harness::driver {
namespace {

constexpr uint64_t kGuardBytes = 1 << 16;
constexpr uint64_t kMostSpareBytes = 64 << 20;
constexpr size_t kMostSpares = 64;

// Pages cost nothing until they are touched.
std::shared_ptr<uint8_t> map_pages(uint64_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw Failure{VK_ERROR_OUT_OF_DEVICE_MEMORY};
  return {static_cast<uint8_t*>(pages), [size](uint8_t* first) { munmap(first, size); }};
}

}  // namespace

uint64_t RangeAllocator::take(uint64_t size) {
  const auto range = std::ranges::find_if(free_, [&](auto entry) { return entry.second >= size; });
  if (range == free_.end()) throw Failure{VK_ERROR_OUT_OF_DEVICE_MEMORY};
  const auto [first, available] = *range;
  if (available > size) free_.emplace(first + size, available - size);
  free_.erase(range);
  return first;
}

void RangeAllocator::give_back(uint64_t first, uint64_t size) {
  auto next = free_.lower_bound(first);
  if (next != free_.end() && next->first == first + size) {
    size += next->second;
    next = free_.erase(next);
  }
  if (next != free_.begin() && std::prev(next)->first + std::prev(next)->second == first) {
    std::prev(next)->second += size;
  } else {
    free_.emplace(first, size);
  }
}

std::shared_ptr<uint8_t> PagePool::take(uint64_t size) {
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find(spares_, size, &Spare::size);
  if (found == spares_.end()) {
    std::shared_ptr<uint8_t> pages = map_pages(size);
    madvise(pages.get(), size, MADV_HUGEPAGE);
    return pages;
  }
  std::shared_ptr<uint8_t> pages = std::move(found->pages);
  spares_.erase(found);
  bytes_ -= size;
  lock.unlock();
  std::fill_n(pages.get(), size, 0);
  return pages;
}

void PagePool::give_back(std::shared_ptr<uint8_t> pages, uint64_t size) {
  if (size > kMostSpareBytes) return;
  const std::lock_guard lock(mutex_);
  spares_.push_back({std::move(pages), size});
  for (bytes_ += size; bytes_ > kMostSpareBytes || spares_.size() > kMostSpares;
       spares_.pop_front())
    bytes_ -= spares_.front().size;
}

AddressSpace::AddressSpace()
    : addresses_(events::kFirstDeviceAddress, events::kDeviceAddressBytes),
      heap_(map_pages(kHeapBytes)),
      heap_offsets_(0, kHeapBytes) {
  memory_.map(kHeapAddress, {heap_.get(), kHeapBytes});
}

OwnedBlock AddressSpace::allocate(uint64_t size) {
  std::shared_ptr<uint8_t> pages = pool_.take(size);
  const uint64_t reserved = align_up(size, kGuardBytes) + kGuardBytes;
  std::unique_lock lock(map_mutex_);
  const Block block{isa::GpuAddress{addresses_.take(reserved)}, {pages.get(), size}};
  memory_.map(block.address, block.bytes);
  lock.unlock();
  return {new Block(block), [this, reserved, pages = std::move(pages)](const Block* freed) {
            const std::lock_guard guard(map_mutex_);
            memory_.unmap(freed->address, freed->bytes.size());
            addresses_.give_back(raw(freed->address), reserved);
            pool_.give_back(pages, freed->bytes.size());
            delete freed;
          }};
}

OwnedBlock AddressSpace::allocate_in_heap(uint64_t size) {
  size = align_up(std::max<uint64_t>(size, 1), kHeapAlignment);
  std::unique_lock lock(heap_mutex_);
  const uint64_t offset = heap_offsets_.take(size);
  lock.unlock();
  return {new Block{kHeapAddress + offset, {heap_.get() + offset, size}},
          [this, offset](const Block* freed) {
            std::ranges::fill(freed->bytes, 0);
            const std::lock_guard guard(heap_mutex_);
            heap_offsets_.give_back(offset, freed->bytes.size());
            delete freed;
          }};
}

}  // namespace lockstep::harness::driver
