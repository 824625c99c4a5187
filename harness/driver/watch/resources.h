// The buffers and images of one capture, from the addresses that a launch used.
#pragma once

#include <functional>

#include "harness/driver/watch/memory.h"
#include "harness/script/captures/capture.h"

namespace lockstep::harness::driver::watch {

// Of those that are stored alike, a depth format if `is_depth`, and otherwise a colour.
VkFormat vulkan_format(const isa::Format& format, bool is_depth = false);

// Of the part that the view shows.
script::ImageShape shape_of(const isa::ImageView& view);

struct BufferUse {
  std::string name;
  Range range;
  VkFormat format = VK_FORMAT_UNDEFINED;
  bool is_written = false;
  bool is_read_unreported = false;  // By hardware that tells no listener, so all of it is kept.
  bool is_addressed = false;
  // Told where the range has come to lie.
  std::function<void(script::ResourceId, uint64_t offset)> place;
};

class Resources {
 public:
  Resources(const LaunchMemory& memory, script::DataFolder& data, script::Capture& capture)
      : memory_(memory), data_(data), capture_(capture) {}

  // `planes` has a view for each aspect of `format`. The same texels give the same resource.
  script::ResourceId add_image(const std::string& name, VkFormat format,
                               std::span<const isa::ImageView> planes, bool keeps_texels);
  // One of zeros.
  script::ResourceId add(const std::string& name, script::Resource resource);

  // Buffers become resources together, since those that overlap may have to be one.
  void add_buffer(BufferUse use) { buffers_.push_back(std::move(use)); }
  // Adds those of `addressed` that were touched, and that something which was read points into.
  void follow_addresses(std::vector<Range> addressed, std::span<const uint8_t> push_constants);
  void place_buffers();
  std::vector<script::PushedAddress> pushed_addresses(
      std::span<const uint8_t> push_constants) const;

  // By resource, the checksum of what the launch left there.
  const std::vector<uint64_t>& results() const { return results_; }

 private:
  struct Pointee {
    Range range;
    script::ResourceId resource;
    uint64_t offset = 0;  // Of the range.
  };

  struct Placed {
    script::ResourceId resource;
    uint64_t address = 0;
    Ranges kept;
  };

  void place(std::span<const BufferUse> uses);
  Ranges kept_parts(const BufferUse& use) const;
  void store(const Placed& buffer);
  script::Bytes before(Range range) const;
  const Pointee* find_pointee(uint64_t address) const;

  const LaunchMemory& memory_;
  script::DataFolder& data_;
  script::Capture& capture_;
  std::vector<BufferUse> buffers_;
  std::vector<Pointee> pointees_;  // In order, and apart.
  std::vector<Placed> placed_;
  std::map<std::array<uint64_t, 7>, script::ResourceId> images_;
  std::map<std::string, unsigned> name_counts_;
  std::vector<uint64_t> results_;
};

// A larger buffer ends soon after the last page that was touched.
inline constexpr uint64_t kLargeBufferBytes = 16 << 20;

}  // namespace lockstep::harness::driver::watch
