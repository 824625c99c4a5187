// The container that Fossilize keeps a program's pipelines in: a header, and then entries that are
// each named by a kind and a hash.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace lockstep::harness::script::fossilize {

enum class Kind : uint8_t {
  kApplication = 0,
  kSetLayout = 2,
  kPipelineLayout,
  kModule,
  kRenderPass,
  kGraphicsPipeline,
  kComputePipeline,
  kRayTracingPipeline = 9,
};

struct EntryName {
  Kind kind = Kind::kApplication;
  std::string hash;  // Sixteen hexadecimal digits.

  auto operator<=>(const EntryName&) const = default;
};

class Archive {
 public:
  // An archive may be far larger than what is read of it, so the file is mapped.
  static Archive open(const std::string& path);
  // The bytes must outlive it. Throws if they do not start as an archive does.
  explicit Archive(std::span<const uint8_t> bytes);

  // Why the entries stop before the end of the file. Empty if they do not.
  const std::string& damage() const { return damage_; }
  // In the order of their hashes.
  std::vector<EntryName> entries(Kind kind) const;
  // Throws if the entry is missing or damaged.
  std::string read(const EntryName& name) const;

 private:
  struct Entry {
    uint32_t stored_bytes;
    uint32_t compression;
    uint32_t crc;
    uint32_t bytes;
  };

  std::shared_ptr<const void> owner_;
  std::map<EntryName, std::pair<Entry, const uint8_t*>> entries_;
  std::string damage_;
};

}  // namespace lockstep::harness::script::fossilize
