#include "isa/common/listing.h"

namespace lockstep::isa {

std::string to_text(const Listing& listing) {
  std::string text;
  for (const ListingLine& line : listing) {
    if (!line.label.empty()) text.append(line.label).append(":\n");
    if (!line.text.empty()) text.append("\t").append(line.text).append("\n");
  }
  return text;
}

}  // namespace lockstep::isa
