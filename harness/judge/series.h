// The values that a resource holds, by the formats of images and the blocks that shaders declare.
#pragma once

#include "harness/script/test.h"

namespace lockstep::harness::judge {

// Values of one kind at even distances: a channel of an image, or a member in an array.
struct Series {
  uint64_t offset_of(uint64_t index) const { return first + index * stride; }

  uint64_t first = 0;
  uint32_t stride = 0;
  uint64_t count = 1;
  script::Field field;
  bool is_address = false;

  // In a buffer, a value's name is these two with its index between, or only the first.
  std::string prefix;
  std::optional<std::string> suffix;
  // In an image.
  std::optional<script::ImageRegion> region;
};

// Whether a command of the test may change the resource on the device.
bool is_result(const script::Test& test, script::ResourceId id);
bool is_attachment(const script::Test& test, script::ResourceId id);

// Where blocks alias, several series cover a byte, and the first counts. The last cover all bytes.
std::vector<Series> series_of(const script::Test& test, script::ResourceId id);

// Such as "byte 16, result[4]" or "pixel 3,7".
std::string place_of(const script::Resource& resource, const Series& series, uint64_t index);
// The value, or for an image its whole texel.
std::string text_of(const Series& series, uint64_t index, const script::Bytes& bytes);

}  // namespace lockstep::harness::judge
