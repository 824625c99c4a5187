#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::harness::script {

struct Picture {
  uint32_t width = 0;
  uint32_t height = 0;
  std::vector<uint8_t> rgba;
};

Picture decode_png(std::string_view file);
std::string encode_png(const Picture& picture);

}  // namespace lockstep::harness::script
