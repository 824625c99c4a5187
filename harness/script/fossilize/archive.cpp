#include "harness/script/fossilize/archive.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "support/error.h"
#include "support/file.h"
#include "support/input_guard.h"

namespace lockstep::harness::script::fossilize {
namespace {

constexpr std::string_view kMagic{
    "\x81"
    "FOSSILIZEDB\0\0\0",
    15};
constexpr unsigned kOldestVersion = 5;
constexpr unsigned kNewestVersion = 6;
// In hexadecimal digits, of which the hash has the last.
constexpr size_t kNameLength = 40;
constexpr size_t kHashLength = 16;
constexpr uint32_t kStored = 1;
constexpr uint32_t kDeflated = 2;
constexpr uint32_t kMaxEntryBytes = 64 << 20;

std::string describe(const EntryName& name) {
  constexpr const char* kKinds[] = {"application",   "sampler",     "set layout", "layout",
                                    "shader module", "render pass", "pipeline",   "pipeline",
                                    "link",          "pipeline"};
  return fmt::format("{} {}", kKinds[static_cast<size_t>(name.kind)], name.hash);
}

}  // namespace

Archive Archive::open(const std::string& path) try {
  InputGuard::add(path);
  std::error_code has_no_size;
  const size_t size = std::filesystem::file_size(path, has_no_size);
  if (has_no_size || size == 0) {
    const auto bytes = std::make_shared<std::vector<uint8_t>>(read_bytes(path));
    Archive archive(*bytes);
    archive.owner_ = bytes;
    return archive;
  }
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* const first = file < 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  const int cause = errno;
  close(file);
  if (first == MAP_FAILED) invalid("{}", std::strerror(cause));
  const std::shared_ptr<void> mapping(first, [size](void* pages) { munmap(pages, size); });
  Archive archive({static_cast<const uint8_t*>(first), size});
  archive.owner_ = mapping;
  return archive;
} catch (const Error& error) {
  invalid("{}: cannot read this archive: {}", path, error.what());
}

Archive::Archive(std::span<const uint8_t> bytes) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (text.size() <= kMagic.size() && kMagic.starts_with(text))
    invalid("it ends early, after {} bytes", text.size());
  if (!text.starts_with(kMagic)) invalid("it does not start as Fossilize's do");
  if (const unsigned version = bytes[kMagic.size()];
      version < kOldestVersion || version > kNewestVersion)
    invalid("its format is version {}, and Lockstep reads {} and {}", version, kOldestVersion,
            kNewestVersion);

  for (size_t at = kMagic.size() + 1; at < text.size();) {
    const std::string_view name = text.substr(at, kNameLength);
    const size_t payload = at + kNameLength + sizeof(Entry);
    if (name.find_first_not_of("0123456789abcdef") != name.npos) {
      damage_ = fmt::format("it is damaged at byte {}, where an entry should start", at);
      return;
    }
    Entry entry{};
    if (payload <= text.size()) std::memcpy(&entry, &text[at + kNameLength], sizeof entry);
    if (payload + entry.stored_bytes > text.size()) {
      damage_ = fmt::format("it ends early, within the entry that starts at byte {}", at);
      return;
    }
    // Other kinds are of no use here.
    const std::string_view kind = name.substr(0, kNameLength - kHashLength);
    if (kind.find_first_not_of('0') >= kind.size() - 1 && kind.back() <= '9') {
      entries_.try_emplace(
          {static_cast<Kind>(kind.back() - '0'), std::string(name.substr(kind.size()))}, entry,
          bytes.data() + payload);
    }
    at = payload + entry.stored_bytes;
  }
}

std::vector<EntryName> Archive::entries(Kind kind) const {
  std::vector<EntryName> names;
  for (auto entry = entries_.lower_bound({kind});
       entry != entries_.end() && entry->first.kind == kind; ++entry)
    names.push_back(entry->first);
  return names;
}

std::string Archive::read(const EntryName& name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) invalid("the archive lacks its {}", describe(name));
  const auto& [entry, stored] = found->second;
  if (entry.crc != 0 && crc32(0, stored, entry.stored_bytes) != entry.crc)
    invalid("its {} is damaged: the checksum does not match", describe(name));
  if (entry.compression == kStored) return {stored, stored + entry.stored_bytes};
  if (entry.bytes > kMaxEntryBytes)
    invalid("its {} is larger than the limit of {} MiB", describe(name), kMaxEntryBytes >> 20);
  std::string bytes(entry.bytes, '\0');
  uLongf size = entry.bytes;
  if (entry.compression != kDeflated ||
      uncompress(reinterpret_cast<Bytef*>(bytes.data()), &size, stored, entry.stored_bytes) !=
          Z_OK ||
      size != entry.bytes)
    invalid("its {} is damaged: it does not decompress", describe(name));
  return bytes;
}

}  // namespace lockstep::harness::script::fossilize
