#include "harness/events/log.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "harness/events/events.h"

namespace lockstep::harness::events {
namespace {

// In one write, so that the entries of several processes do not mix.
bool append(const char* variable, int flags, std::string_view bytes) {
  const char* path = environment(variable);
  const int file = path != nullptr ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0666) : -1;
  if (file < 0) return false;
  const bool written = write(file, bytes.data(), bytes.size()) == std::ssize(bytes);
  return close(file) == 0 && written;
}

// The journal is never created here: once `exec` has removed it, nobody would read it.
bool append_to_journal(JournalEntry::Kind kind, const std::string& text) {
  return append(kJournalVariable, 0, static_cast<char>(kind) + text + '\0');
}

}  // namespace

std::optional<JournalEntry> take_entry(std::string_view& unread) {
  const size_t end = unread.find('\0', 1);
  if (end == std::string_view::npos) return std::nullopt;
  JournalEntry entry{static_cast<JournalEntry::Kind>(unread[0]),
                     std::string(unread.substr(1, end - 1))};
  unread.remove_prefix(end + 1);
  return entry;
}

void log_launch() { append_to_journal(JournalEntry::Kind::kLaunch, ""); }

void log_report(bool is_error, const std::string& text, bool was_heard) {
  using enum JournalEntry::Kind;
  was_heard |= append_to_journal(is_error ? kError : kWarning, text);
  was_heard |= append("LOCKSTEP_LOG", O_CREAT, text + "\n");
  if (!was_heard) std::fprintf(stderr, "lockstep: %s\n", text.c_str());
}

}  // namespace lockstep::harness::events
