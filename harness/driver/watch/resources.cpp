#include "harness/driver/watch/resources.h"

#include <algorithm>
#include <cstring>

#include "harness/driver/api/formats.h"
#include "harness/events/watch.h"

namespace lockstep::harness::driver::watch {
namespace {

using script::Bytes;
using script::ResourceId;

// So small a buffer is kept whole: another compiler, or a mended one, may read more of it.
constexpr uint64_t kSmallBufferBytes = 64 << 10;
constexpr uint64_t kPointeeAlignment = 256;

template <class Visit>
void for_each_address(std::span<const uint8_t> bytes, const Visit& visit) {
  for (size_t at = 0; at + sizeof(uint64_t) <= bytes.size(); at += 4) {
    uint64_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    if (word - events::kFirstDeviceAddress < events::kDeviceAddressBytes) visit(at, word);
  }
}

// The last of the sorted items that starts at or below the address, if that is within or just past.
template <class Item>
Item* find_holder(std::span<Item> items, uint64_t address) {
  const auto after = std::ranges::upper_bound(items, address, {},
                                              [](const Item& item) { return item.range.first; });
  return after != items.begin() && address <= after[-1].range.end ? &after[-1] : nullptr;
}

}  // namespace

script::ImageShape shape_of(const isa::ImageView& view) {
  constexpr VkImageViewType kArrays[] = {VK_IMAGE_VIEW_TYPE_1D_ARRAY, VK_IMAGE_VIEW_TYPE_2D_ARRAY,
                                         VK_IMAGE_VIEW_TYPE_3D, VK_IMAGE_VIEW_TYPE_CUBE_ARRAY};
  const auto dimension = static_cast<int>(view.dimension);
  const isa::Extent extent = view.extent.at_level(view.base_level);
  return {view.arrayed ? kArrays[dimension] : static_cast<VkImageViewType>(dimension),
          extent.width,
          extent.height,
          view.dimension == isa::Dimension::k3D ? extent.depth : 1,
          view.layers,
          view.levels,
          view.samples};
}

VkFormat vulkan_format(const isa::Format& format, bool is_depth) {
  constexpr VkFormat kDepths[] = {VK_FORMAT_D16_UNORM, VK_FORMAT_X8_D24_UNORM_PACK32,
                                  VK_FORMAT_D32_SFLOAT};
  const auto depth = std::ranges::find(kDepths, format, [](VkFormat each) {
    return aspect_format(each, VK_IMAGE_ASPECT_DEPTH_BIT);
  });
  if (is_depth && depth != std::end(kDepths)) return *depth;
  for (int number = 1; number <= VK_FORMAT_ASTC_12x12_SRGB_BLOCK; ++number) {
    if (aspect_format(static_cast<VkFormat>(number)) == format)
      return static_cast<VkFormat>(number);
  }
  for (const VkFormat each : {VK_FORMAT_A4R4G4B4_UNORM_PACK16, VK_FORMAT_A4B4G4R4_UNORM_PACK16}) {
    if (aspect_format(each) == format) return each;
  }
  if (depth == std::end(kDepths)) unsupported("it uses a format that captures lack");
  return *depth;
}

ResourceId Resources::add(const std::string& name, script::Resource resource) {
  const unsigned earlier = name_counts_[name]++;
  resource.name = earlier == 0 ? name : fmt::format("{}+{}", name, earlier);
  if (resource.shape.width != 0) {
    const std::vector<script::ImageRegion> regions = resource.regions();
    if (regions.empty()) unsupported("it uses a format that captures lack");
    resource.size = regions.back().end();
  }
  capture_.memories.push_back({std::move(resource)});
  results_.push_back(0);
  return ResourceId(results_.size() - 1);
}

ResourceId Resources::add_image(const std::string& name, VkFormat format,
                                std::span<const isa::ImageView> planes, bool keeps_texels) {
  const isa::ImageView& first = planes[0];
  const script::ImageShape shape = shape_of(first);
  ResourceId& id = images_[{raw(first.address), first.base_level, first.levels, first.base_layer,
                            first.layers, format, shape.view_type}];
  if (id) return id;
  id = add(name, {.type = {.format = format}, .shape = shape});
  if (!keeps_texels) return id;

  script::Capture::Memory& memory = capture_.memories[id.index];
  script::PieceWriter writer(data_, memory);
  size_t index = 0;
  for (const script::ImageRegion& region : memory.resource.regions()) {
    const isa::ImageView& view = planes[index++ % planes.size()];
    const isa::LevelLayout& level = view.layout.levels[view.base_level + region.level];
    const VkExtent3D extent = shape.extent(region.level);
    const isa::Extent blocks = isa::Extent{extent.width, extent.height}.in_blocks(view.format);
    const size_t row_bytes = size_t{blocks.width} * view.format.bytes;
    Bytes old_bytes(region.texels * view.format.bytes);
    Bytes new_bytes(old_bytes.size());
    for (size_t row = 0; row * row_bytes < old_bytes.size(); ++row) {
      const uint64_t address =
          raw(view.address) + level.offset_of(view.format, 1, 0,
                                              row % blocks.height * view.format.block_height,
                                              view.base_layer + row / blocks.height);
      memory_.read_before(address, {&old_bytes[row * row_bytes], row_bytes});
      memory_.read_after(address, {&new_bytes[row * row_bytes], row_bytes});
    }
    writer.add(region.offset, old_bytes);
    results_[id.index] += events::checksum(region.offset, new_bytes);
  }
  writer.finish();
  return id;
}

Bytes Resources::before(Range range) const {
  Bytes bytes(range.end - range.first);
  memory_.read_before(range.first, bytes);
  return bytes;
}

Ranges Resources::kept_parts(const BufferUse& use) const {
  const bool is_small = use.range.end - use.range.first <= kSmallBufferBytes;
  return use.is_read_unreported || (is_small && memory_.is_touched(use.range))
             ? Ranges{use.range}
             : memory_.touched(use.range);
}

void Resources::follow_addresses(std::vector<Range> addressed,
                                 std::span<const uint8_t> push_constants) {
  struct Candidate {
    Range range;
    Range reached;  // From the first pointer or touched byte to the last.
    bool is_pointed_to = false;
  };

  // Buffers that share memory count as one, and mere neighbours do not.
  std::ranges::sort(addressed, {}, &Range::first);
  std::vector<Candidate> candidates;
  for (const Range range : addressed) {
    if (!memory_.is_touched(range)) continue;
    if (candidates.empty() || range.first >= candidates.back().range.end)
      candidates.push_back({range});
    candidates.back().range.end = std::max(candidates.back().range.end, range.end);
  }

  Ranges unread;
  for (const BufferUse& use : buffers_) std::ranges::copy(kept_parts(use), back_inserter(unread));
  const auto follow = [&](size_t /*at*/, uint64_t address) {
    Candidate* const found = find_holder(std::span(candidates), address);
    if (found == nullptr) return;
    if (!std::exchange(found->is_pointed_to, true)) {
      const Ranges parts = memory_.touched(found->range);
      found->reached = {parts.front().first, parts.back().end};
      std::ranges::copy(parts, back_inserter(unread));
    }
    found->reached = {std::min(found->reached.first, address),
                      std::max(found->reached.end, address)};
  };
  for_each_address(push_constants, follow);
  while (!unread.empty()) {
    const Bytes bytes = before(unread.back());
    unread.pop_back();
    for_each_address(bytes, follow);
  }

  for (const auto& [whole, reached, is_pointed_to] : candidates) {
    if (!is_pointed_to) continue;
    const Range range =
        whole.end - whole.first > kLargeBufferBytes
            ? Range{reached.first / kPointeeAlignment * kPointeeAlignment, reached.end}
            : whole;
    add_buffer({.name = "addressed",
                .range = range,
                .is_addressed = true,
                .place = [this, index = pointees_.size()](ResourceId id, uint64_t offset) {
                  pointees_[index].resource = id;
                  pointees_[index].offset = offset;
                }});
    pointees_.push_back({range});
  }
}

void Resources::place(std::span<const BufferUse> uses) {
  Placed buffer{.address = uses[0].range.first};
  uint64_t end = 0;
  for (const BufferUse& use : uses) {
    end = std::max(end, use.range.end);
    std::ranges::copy(kept_parts(use), back_inserter(buffer.kept));
    // Pointers keep their alignment.
    if (use.is_addressed) buffer.address -= buffer.address % kPointeeAlignment;
  }
  sync::normalize(buffer.kept);
  buffer.resource =
      add(uses[0].name, {.type = {.format = uses[0].format}, .size = end - buffer.address});
  for (const BufferUse& use : uses) use.place(buffer.resource, use.range.first - buffer.address);
  placed_.push_back(std::move(buffer));
}

void Resources::store(const Placed& buffer) {
  script::Capture::Memory& memory = capture_.memories[buffer.resource.index];
  script::PieceWriter writer(data_, memory);
  for (const Range part : buffer.kept) {
    const uint64_t offset = part.first - buffer.address;
    Bytes bytes = before(part);
    for_each_address(bytes, [&](size_t at, uint64_t address) {
      const Pointee* const pointee = find_pointee(address);
      if (pointee == nullptr) return;
      memory.addresses.push_back({buffer.resource, offset + at, pointee->resource,
                                  pointee->offset + address - pointee->range.first});
    });
    writer.add(offset, bytes);
    memory_.read_after(part.first, bytes);
    results_[buffer.resource.index] += events::checksum(offset, bytes);
  }
  writer.finish();
}

// Ranges that are only read stay apart, since another device may not take the offset between them.
void Resources::place_buffers() {
  std::ranges::stable_sort(
      buffers_, {}, [](const BufferUse& use) { return std::pair(use.format, use.range.first); });
  for (std::span<const BufferUse> rest = buffers_; !rest.empty();) {
    size_t count = 0;
    bool must_be_one = false;
    for (uint64_t end = rest[0].range.end;
         count < rest.size() && rest[count].format == rest[0].format &&
         (count == 0 || rest[count].range.first < end);
         ++count) {
      end = std::max(end, rest[count].range.end);
      must_be_one |= rest[count].is_written || rest[count].is_addressed;
    }
    const std::span<const BufferUse> overlapping = rest.first(count);
    rest = rest.subspan(count);
    for (size_t first = 0, last = 0; first < count; first = last) {
      while (last < count &&
             (must_be_one || overlapping[last].range.first == overlapping[first].range.first))
        ++last;
      place(overlapping.subspan(first, last - first));
    }
  }
  for (const Placed& buffer : placed_) store(buffer);
}

const Resources::Pointee* Resources::find_pointee(uint64_t address) const {
  return find_holder(std::span(pointees_), address);
}

std::vector<script::PushedAddress> Resources::pushed_addresses(
    std::span<const uint8_t> push_constants) const {
  std::vector<script::PushedAddress> pushed;
  for_each_address(push_constants, [&](size_t at, uint64_t address) {
    if (const Pointee* pointee = find_pointee(address)) {
      pushed.push_back({static_cast<uint32_t>(at), pointee->resource,
                        pointee->offset + address - pointee->range.first});
    }
  });
  return pushed;
}

}  // namespace lockstep::harness::driver::watch
