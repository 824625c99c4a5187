// What every kernel driver has: buffers, one GPU address space, sync objects, and the emulator.
#pragma once

#include <functional>
#include <map>

#include "emu/launch/dispatch.h"
#include "emu/raster/draw.h"
#include "harness/shim/buffers.h"
#include "harness/shim/reporter.h"
#include "harness/shim/syncs.h"

namespace lockstep::harness::shim {

// Thrown by a dispatch or a draw after a hazard or a fault, which has been reported. The ioctl
// fails.
struct DeviceLost {};

class Gpu {
 public:
  Gpu(isa::Target target, Reporter& reporter) : target_(target), reporter_(reporter) {}

  isa::Target target() const { return target_; }

  // Maps part of a buffer, or all of it from `offset`, in place of whatever was there.
  void map(uint32_t handle, isa::GpuAddress address, uint64_t offset = 0,
           std::optional<uint64_t> size = {});
  void unmap(isa::GpuAddress address, uint64_t size);
  // Unmaps it, too.
  void close_buffer(uint32_t handle);

  // For command streams. Each throws an error that names an unmapped address.
  const emu::Memory& memory() const { return memory_; }
  std::span<uint32_t> words(isa::GpuAddress address, uint64_t count) const;
  // `values` may lie in GPU memory too.
  void write(isa::GpuAddress address, std::span<const uint32_t> values);
  // The three numbers of an indirect dispatch.
  std::array<uint32_t, 3> read_size(isa::GpuAddress address) const;

  // The shader at `address`. `load` gets the bytes from there to the end of their buffer, and is
  // called again only if the code or `state`, which is all else that it depends on, has changed.
  using Load = std::function<std::shared_ptr<const emu::Shader>(isa::CodeView code)>;
  std::shared_ptr<const emu::Shader> shader(isa::GpuAddress address, std::vector<uint32_t> state,
                                            const Load& load);

  void dispatch(const emu::Launch& launch, const emu::Grid& grid);
  // Only drivers draw rectangles, so their shaders are checked but not measured or traced.
  emu::raster::DrawResult draw(const emu::raster::Draw& draw);
  // Applies the hazard rules to code that is bound but not run: a binning variant, another width.
  void check(const emu::Shader& shader);

  Buffers buffers;
  Syncs syncs;

 private:
  struct Loaded {
    std::vector<uint32_t> state;
    std::shared_ptr<const emu::Shader> shader;
  };

  isa::Target target_;
  Reporter& reporter_;
  emu::Memory memory_;
  std::multimap<uint32_t, std::pair<isa::GpuAddress, uint64_t>> mappings_;  // By handle.
  std::map<isa::GpuAddress, Loaded> shaders_;
};

}  // namespace lockstep::harness::shim
