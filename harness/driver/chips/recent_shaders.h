#pragma once

#include <list>

#include "harness/driver/chips/chip.h"

namespace lockstep::harness::driver {

// Some programs make the same pipeline again and again. Its code is then checked, translated and
// compiled for the host only once.
class RecentShaders {
 public:
  std::shared_ptr<const emu::Shader> load(const Chip& chip, const StageCode& stage);

 private:
  struct Entry {
    decltype(compiler::CompiledStage::program) program;
    std::shared_ptr<const emu::Shader> shader;
  };

  std::list<Entry> entries_;  // The latest is first.
};

}  // namespace lockstep::harness::driver
