#pragma once

#include "harness/shim/gpu.h"
#include "harness/shim/packet.h"
#include "isa/adreno/registers.h"

namespace lockstep::harness::shim::adreno {

// What packets leave behind for the next launch: registers, constants and uniform buffers.
class Context {
 public:
  explicit Context(Gpu& gpu) : gpu_(&gpu), registers_(isa::adreno::register_map(gpu.target())) {}

  const isa::adreno::Registers& registers() const { return registers_; }
  void set_registers(uint32_t first, std::span<const uint32_t> values);
  void load_state(const Packet& packet);
  void set_constants(isa::Stage stage, uint32_t first, std::span<const uint32_t> values);

  // Null if the stage is off.
  std::shared_ptr<const emu::Shader> shader(isa::Stage stage, unsigned patch_vertices = 0) const;
  emu::Launch launch(isa::Stage stage, unsigned patch_vertices = 0) const;

 private:
  struct Loaded {
    std::array<uint32_t, isa::adreno::kConstants> constants{};
    std::array<uint32_t, 2 * isa::adreno::kMaxUniformBuffers> uniform_buffers{};
  };

  Gpu* gpu_;
  isa::adreno::Registers registers_;
  std::vector<Loaded> loaded_ = std::vector<Loaded>(isa::kStageCount);
  std::array<uint32_t, isa::adreno::kSharedConstants> shared_constants_{};
};

}  // namespace lockstep::harness::shim::adreno
