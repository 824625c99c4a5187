#include "emu/texture/srgb.h"

#include <cmath>

namespace lockstep::emu::texture {
namespace {

float to_linear(double code) {
  const double value = code / 255;
  return static_cast<float>(value <= 0.04045 ? value / 12.92
                                             : std::pow((value + 0.055) / 1.055, 2.4));
}

SrgbTables make_tables() {
  SrgbTables tables{};
  for (unsigned code = 0; code < tables.to_linear.size(); ++code) {
    tables.to_linear[code] = to_linear(code);
    tables.rounds_up_at[code] = to_linear(code + 0.5);
  }
  return tables;
}

}  // namespace

const SrgbTables kSrgbTables = make_tables();

}  // namespace lockstep::emu::texture
