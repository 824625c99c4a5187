// Whole files in and out. Failures are thrown as errors that name the path and the cause.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

inline constexpr uint64_t kMaxFileBytes = uint64_t{256} << 20;

std::vector<uint8_t> read_bytes(const std::string& path);

// Drops a UTF-8 byte-order mark and turns CRLF into LF. Refuses UTF-16.
std::string read_text(const std::string& path);

// Creates missing folders. The file appears whole or not at all.
void write_file(const std::string& path, std::string_view contents);
void write_file(const std::string& path, std::span<const uint8_t> contents);
// For a file of Lockstep's own, such as a recording, which an InputGuard must not protect.
void rewrite_file(const std::string& path, std::string_view contents);

}  // namespace lockstep
