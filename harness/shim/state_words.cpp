#include "harness/shim/state_words.h"

#include "harness/shim/fixed_function.h"

namespace lockstep::harness::shim {

void StateWords::require(std::span<const Required> fields) const {
  for (const auto& [field, value, name] : fields) require_value((*this)[field], value, name);
}

void StateWords::clear(uint32_t first, uint32_t end) {
  std::erase_if(values_,
                [&](const auto& entry) { return entry.first >= first && entry.first < end; });
}

}  // namespace lockstep::harness::shim
