// Where reports go when a program has set no callback: to the file that LOCKSTEP_LOG names, and to
// the journal that `lockstep exec` follows.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace lockstep::harness::events {

// Names a file that `exec` has made. Any number of processes append entries to it.
inline constexpr char kJournalVariable[] = "LOCKSTEP_EXEC_JOURNAL";

struct JournalEntry {
  enum class Kind : uint8_t { kLaunch, kWarning, kError, kModule };

  Kind kind = Kind::kLaunch;
  std::string text;  // Or a module's bytes.
};

// Takes the first entry off `unread`, if all of it has arrived.
std::optional<JournalEntry> take_entry(std::string_view& unread);

// Tells `exec` that a shader has run. Once for each device is enough.
void log_launch();

// Hands `exec` a module to validate, which the driver itself cannot.
void log_module(std::span<const uint32_t> spirv);

// A report that reaches no file goes to standard error, unless it `was_delivered` elsewhere.
void log_report(bool is_error, const std::string& text, bool was_delivered = false);

}  // namespace lockstep::harness::events
