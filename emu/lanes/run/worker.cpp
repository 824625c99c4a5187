#include "emu/lanes/run/worker.h"

#include <algorithm>

namespace lockstep::emu::lanes {

bool Worker::is_unreported(std::string_view rule, uint32_t offset) const {
  return std::ranges::none_of(findings, [&](const Ordered<Finding>& known) {
    return known.event.offset == offset && known.order <= order && known.event.rule == rule;
  });
}

void Worker::report(Finding finding) {
  if (is_unreported(finding.rule, finding.offset)) findings.push_back({order, std::move(finding)});
}

}  // namespace lockstep::emu::lanes
