// Writes Fossilize's archives, with neither compression nor checksums.
#pragma once

#include <fmt/core.h>

#include "harness/script/fossilize/archive.h"

namespace lockstep::harness::script::fossilize {

inline std::string plain_entry(const EntryName& name, const std::string& payload) {
  const auto size = static_cast<uint32_t>(payload.size());
  const uint32_t header[] = {size, 1, 0, size};
  return fmt::format("{:024x}{}", static_cast<unsigned>(name.kind), name.hash)
             .append(reinterpret_cast<const char*>(header), sizeof header) +
         payload;
}

inline std::string plain_copy(const Archive& archive) {
  std::string bytes(
      "\x81"
      "FOSSILIZEDB\0\0\0\6",
      16);
  for (uint8_t kind = 0; kind <= static_cast<uint8_t>(Kind::kComputePipeline); ++kind) {
    for (const EntryName& name : archive.entries(Kind{kind}))
      bytes += plain_entry(name, archive.read(name));
  }
  return bytes;
}

}  // namespace lockstep::harness::script::fossilize
