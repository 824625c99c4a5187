// Which pages of memory a launch touched, and what they held before it.
#pragma once

#include <list>
#include <unordered_set>

#include "emu/lanes/run/listener.h"
#include "emu/launch/device.h"
#include "harness/driver/sync/ranges.h"

namespace lockstep::harness::driver::watch {

using sync::Range;
using sync::Ranges;

inline Range range_of(const isa::BufferView& view) {
  return {raw(view.address), raw(view.address) + view.bytes};
}
// Of the whole image.
inline Range range_of(const isa::ImageView& view) {
  return {raw(view.address), raw(view.address) + view.layout.bytes};
}

class LaunchMemory {
 public:
  static constexpr uint64_t kPageBytes = 4 << 10;

  explicit LaunchMemory(const emu::Memory& memory) : memory_(memory) {}

  // Before the launch, for all that it may write.
  void save(Range range);
  // The emulator, with listeners in front of any that it has.
  emu::Device listening(emu::Device emulator);
  // After the launch.
  void settle();

  // The parts of `range` in the pages that were touched, in order.
  Ranges touched(Range range) const;
  bool is_touched(Range range) const;
  // What is not mapped reads as zero.
  void read_before(uint64_t address, std::span<uint8_t> out) const;
  void read_after(uint64_t address, std::span<uint8_t> out) const;

 private:
  class Listener final : public emu::lanes::AccessListener {
   public:
    explicit Listener(AccessListener* next) : next_(next) {}
    void on_access(const emu::lanes::AccessEvent& event) override;

    std::unordered_set<uint64_t> pages;

   private:
    void add(uint64_t address);

    AccessListener* next_;
    uint64_t last_page_ = 0;
  };

  const emu::Memory& memory_;
  std::map<uint64_t, std::vector<uint8_t>> saved_;  // By page. One of zeros is empty.
  std::list<Listener> listeners_;
  Ranges touched_;
};

}  // namespace lockstep::harness::driver::watch
