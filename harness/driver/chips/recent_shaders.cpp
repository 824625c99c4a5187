#include "harness/driver/chips/recent_shaders.h"

#include <algorithm>

#include "compiler/adreno/program.h"
#include "compiler/gcn/program.h"
#include "compiler/gen/program.h"

namespace lockstep::harness::driver {

std::shared_ptr<const emu::Shader> RecentShaders::load(const Chip& chip, const StageCode& stage) {
  constexpr size_t kMostEntries = 16;
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    const auto has_same_state = [&]<class Program>(const std::shared_ptr<const Program>& known) {
      return known->state == stage.compiled.program_for<Program>().state;
    };
    return std::ranges::equal(entry.shader->code(), stage.code) &&
           std::visit(has_same_state, entry.program);
  });
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
  } else {
    entries_.push_front({stage.compiled.program, chip.load(stage)});
    if (entries_.size() > kMostEntries) entries_.pop_back();
  }
  return entries_.front().shader;
}

}  // namespace lockstep::harness::driver
