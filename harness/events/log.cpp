#include "harness/events/log.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "harness/events/events.h"

namespace lockstep::harness::events {
namespace {

struct Header {
  uint64_t kind;
  uint64_t size;
};

// In one write, so that the entries of several processes do not mix.
bool append(const char* variable, int flags, std::string_view bytes) {
  const char* path = environment(variable);
  const int file = path != nullptr ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0666) : -1;
  if (file < 0) return false;
  const bool written = write(file, bytes.data(), bytes.size()) == std::ssize(bytes);
  return close(file) == 0 && written;
}

// The journal is never created here: once `exec` has removed it, nobody would read it.
bool append_to_journal(JournalEntry::Kind kind, std::string_view text) {
  if (environment(kJournalVariable) == nullptr) return false;
  const Header header{static_cast<uint64_t>(kind), text.size()};
  return append(kJournalVariable, 0,
                std::string(reinterpret_cast<const char*>(&header), sizeof header).append(text));
}

}  // namespace

std::optional<JournalEntry> take_entry(std::string_view& unread) {
  Header header{};
  if (unread.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, unread.data(), sizeof header);
  if (unread.size() - sizeof header < header.size) return std::nullopt;
  JournalEntry entry{static_cast<JournalEntry::Kind>(header.kind),
                     std::string(unread.substr(sizeof header, header.size))};
  unread.remove_prefix(sizeof header + header.size);
  return entry;
}

void log_module(std::span<const uint32_t> spirv) {
  append_to_journal(JournalEntry::Kind::kModule,
                    {reinterpret_cast<const char*>(spirv.data()), spirv.size_bytes()});
}

void log_launch() { append_to_journal(JournalEntry::Kind::kLaunch, ""); }

void log_report(bool is_error, const std::string& text, bool was_delivered) {
  using enum JournalEntry::Kind;
  was_delivered |= append_to_journal(is_error ? kError : kWarning, text);
  was_delivered |= append("LOCKSTEP_LOG", O_CREAT, text + "\n");
  if (!was_delivered) std::fprintf(stderr, "lockstep: %s\n", text.c_str());
}

}  // namespace lockstep::harness::events
