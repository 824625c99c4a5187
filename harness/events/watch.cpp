#include "harness/events/watch.h"

#include <sys/socket.h>

#include <cstring>

#include "support/error.h"

namespace lockstep::harness::events {

sockaddr_un socket_address(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path)
    invalid("{} is too long a path for a socket: set TMPDIR to a shorter one", path);
  path.copy(address.sun_path, path.size());
  return address;
}

uint64_t checksum(uint64_t offset, std::span<const uint8_t> bytes) {
  constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
  uint64_t sum = 0;
  // Each word has a factor of its own, so a byte adds the same alone as with the rest of its word.
  const auto add = [&](uint64_t at, uint64_t value) {
    const uint64_t place = (at / 4 + 1) * kOdd;
    sum += (value << at % 4 * 8) * ((place ^ place >> 29) * kOdd | 1);
  };
  for (size_t i = 0; i < bytes.size();) {
    uint64_t pair = 0;
    if ((offset + i) % 4 != 0 || bytes.size() - i < sizeof pair) {
      add(offset + i, bytes[i]);
      ++i;
      continue;
    }
    std::memcpy(&pair, &bytes[i], sizeof pair);
    const bool is_address = pair - kFirstDeviceAddress < kDeviceAddressBytes;
    if (!is_address) add(offset + i, static_cast<uint32_t>(pair));
    i += is_address ? sizeof pair : sizeof(uint32_t);
  }
  return sum;
}

}  // namespace lockstep::harness::events
