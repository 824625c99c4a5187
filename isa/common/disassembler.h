// What the three disassemblers share: which places get a label.
#pragma once

#include <string_view>

#include "isa/common/listing.h"

namespace lockstep::isa {

// Takes a label's offset, and how many labels come before it.
using LabelName = std::string (*)(uint32_t offset, unsigned rank);

// A line without text for each of `starts`, labelled if a branch leads there. The `end` of the code
// gets a line too if it is among `targets`; a target anywhere else gets no label.
Listing start_listing(std::span<const uint32_t> starts, uint32_t end, std::vector<int64_t> targets,
                      LabelName name);

// Empty if there is none.
std::string_view label_at(const Listing& listing, int64_t offset);

}  // namespace lockstep::isa
