// Memory and launch state for running assembly.
#pragma once

#include "emu/gcn/load.h"
#include "emu/tests/bench.h"
#include "isa/gcn/descriptors.h"
#include "isa/gcn/text.h"

namespace lockstep::emu::gcn {

using namespace isa::gcn;
using testing::describe_all;
using testing::Words;

class Rig : public testing::Bench {
 public:
  // RADV's 32-bit pointers have this high half.
  static constexpr isa::GpuAddress kTable{0xffff800000001000};
  static constexpr isa::GpuAddress kCode{0xffff800000100000};

  Rig() { memory.map(kTable, {reinterpret_cast<uint8_t*>(table.data()), sizeof(table)}); }

  Outcome run(const std::string& text, const ComputeState& state,
              std::span<const uint32_t> user_data, uint32_t workgroups = 1) {
    code_ = assemble(text, "test.s");
    memory.map(kCode, code_);
    return dispatch(device(), {load_compute(code_, state), launch_uniforms(user_data, kCode)},
                    {{workgroups, 1, 1}});
  }

  std::array<uint32_t, 64> table{};

 private:
  isa::Code code_;
};

}  // namespace lockstep::emu::gcn
