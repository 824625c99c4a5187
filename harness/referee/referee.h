// The referee executes SPIR-V itself, on the lane engine, with no optimizer and no allocator. It
// still knows the shader's variables, bounds and scopes, so it can name undefined behaviour. And it
// can take the freedoms that Vulkan gives a device, which shows the judge how far each value may
// move.
#pragma once

#include <memory>

#include "emu/launch/dispatch.h"
#include "emu/raster/draw.h"
#include "harness/protocol/extension.h"
#include "harness/spirv/module.h"

namespace lockstep::harness::referee {

struct Source {
  isa::Stage stage = isa::Stage::kCompute;
  std::vector<uint32_t> spirv;
  std::string entry_point;
  spirv::Specializations specializations;
};

// What a pipeline's shaders depend on outside themselves.
struct Setting {
  protocol::RefereeOptions options;
  bool checks = false;
  // Memory is left as it was found, for the emulator to run the same launch.
  bool is_dry_run = false;

  uint32_t subgroup_size = 64;
  bool subgroup_size_is_required = false;
  bool robust_buffers = false;
  std::array<isa::Format, 8> colors{};  // None where nothing is attached.
  std::array<uint8_t, 8> write_masks{};
  std::array<isa::Format, 32> attributes{};  // By location.
  uint32_t samples = 1;
  bool sample_shading = false;
  bool may_draw_points = false;

  bool takes(protocol::Freedom freedom) const { return (options.freedoms & freedom) != 0; }
};

// Whichever of the three its binding has.
struct Descriptor {
  isa::BufferView buffer;
  std::shared_ptr<const isa::ImageView> image;
  isa::Sampler sampler;
};

// A broken rule, or one of the remarks that the protocol names.
struct Remark {
  std::string rule;
  bool is_error = false;
  std::string message;
  isa::Stage stage = isa::Stage::kCompute;
  uint32_t line = 0;
  std::optional<emu::Invocation> invocation;
  bool is_certain = false;  // It is wrong whatever the inputs are.
  uint64_t instructions = 0;
};

// What is bound for one draw or dispatch, and where its findings go.
class Environment {
 public:
  virtual ~Environment() = default;

  virtual uint32_t descriptor_count(uint32_t set, uint32_t binding) const = 0;
  // One that was never written is empty.
  virtual Descriptor descriptor(uint32_t set, uint32_t binding, uint32_t element) const = 0;
  // Of the buffers that hold a device address, the one that goes on the furthest.
  virtual std::optional<isa::BufferView> buffer_at(isa::GpuAddress address) const = 0;
  virtual void report(const Remark& remark) = 0;

  std::span<const uint32_t> push_constants;
  uint32_t draw_index = 0;
};

class Stage;

// Each rule is reported once for a place in the shader, however many launches break it.
class Pipeline {
 public:
  // The stages come in the order in which they run. Throws an Error for what the referee cannot
  // run.
  Pipeline(const std::vector<Source>& sources, const Setting& setting);
  ~Pipeline();

  emu::Outcome dispatch(const emu::Device& device, Environment& environment, const emu::Grid& grid);
  // The draw's own shaders are ignored. Its tessellator says only whether to reverse the winding.
  emu::raster::DrawResult draw(const emu::Device& device, Environment& environment,
                               emu::raster::Draw draw);

 private:
  Setting setting_;
  isa::Tessellator tessellator_;
  std::optional<unsigned> corners_;  // Of the primitives, if a stage decides them.
  std::vector<std::unique_ptr<Stage>> stages_;
};

}  // namespace lockstep::harness::referee
