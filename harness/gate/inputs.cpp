#include "harness/gate/inputs.h"

#include <algorithm>

#include "harness/script/bare/bare.h"

namespace lockstep::harness::gate {

void weigh_inputs(const script::Test& test, const runner::Execution& execution,
                  report::TestResult& result) {
  if (!test.has_invented_inputs || execution.outcome != runner::Execution::Outcome::kRan) return;
  if (result.status == report::Status::kPass && script::shows_nothing(test, execution.contents)) {
    result.status = report::Status::kWarn;
    result.edit_details().messages.emplace_back(
        "nothing was checked: the shader wrote nothing with these inputs, so the results do not "
        "depend on it. If it needs other inputs, write a script for it");
  }
  const auto& by_offset = execution.coverage[static_cast<size_t>(*test.shaders[0].stage)];
  if (by_offset.empty()) return;
  const uint64_t ran = std::ranges::count_if(by_offset, [](auto each) { return each.second; });
  const size_t sets = test.commands.size();
  result.edit_details().messages.push_back(
      fmt::format("{}% of the instructions ran ({} of {}), on {} input set{}",
                  100 * ran / by_offset.size(), ran, by_offset.size(), sets, sets == 1 ? "" : "s"));
}

}  // namespace lockstep::harness::gate
