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
  for (size_t i = 0; i < bytes.size(); ++i) {
    uint64_t word = 0;
    if ((offset + i) % 4 == 0 && bytes.size() - i >= sizeof word) {
      std::memcpy(&word, &bytes[i], sizeof word);
      if (word - kFirstDeviceAddress < kDeviceAddressBytes) {
        i += sizeof word - 1;
        continue;
      }
    }
    const uint64_t place = (offset + i + 1) * kOdd;
    sum += bytes[i] * ((place ^ place >> 29) * kOdd | 1);
  }
  return sum;
}

}  // namespace lockstep::harness::events
