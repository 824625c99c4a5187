#include "isa/common/disassembler.h"

#include <algorithm>

namespace lockstep::isa {

Listing start_listing(std::span<const uint32_t> starts, uint32_t end, std::vector<int64_t> targets,
                      LabelName name) {
  std::ranges::sort(targets);
  const auto is_target = [&](int64_t offset) {
    return std::ranges::binary_search(targets, offset);
  };
  Listing listing;
  listing.reserve(starts.size() + 1);
  unsigned labels = 0;
  for (const uint32_t offset : starts) {
    listing.push_back({offset, is_target(offset) ? name(offset, labels++) : ""});
  }
  if (is_target(end)) listing.push_back({end, name(end, labels)});
  return listing;
}

std::string_view label_at(const Listing& listing, int64_t offset) {
  const auto line =
      std::ranges::lower_bound(listing, offset, std::less<int64_t>(), &ListingLine::offset);
  if (line == listing.end() || line->offset != offset) return {};
  return line->label;
}

}  // namespace lockstep::isa
