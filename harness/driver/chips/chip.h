// All that the driver does differently for each target.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <memory>
#include <span>
#include <tuple>
#include <variant>

#include "compiler/compiler.h"
#include "emu/launch/shader.h"
#include "emu/raster/draw.h"
#include "isa/common/surface.h"

namespace lockstep::harness::driver {

// Descriptor sets, shader code and uploads all lie in one heap, so 32-bit offsets reach them. Every
// piece of it is aligned to kHeapAlignment.
inline constexpr isa::GpuAddress kHeapAddress{0xffff'8000'0000'0000};
inline constexpr uint32_t kHeapBytes = 64 << 20;
inline constexpr uint32_t kHeapAlignment = 256;
// The heap starts with the table of border colours, which has so many entries.
inline constexpr uint32_t kBorderColors = 4096;

inline constexpr unsigned kMaxSets = 8;
using compiler::kMaxDynamicBuffers;
inline constexpr unsigned kMaxPushConstantBytes = 256;

struct ChipTraits {
  VkDriverId driver_id{};
  bool is_discrete = false;
  bool has_compute_queues = false;
  bool has_amd_core = false;  // It is described by VK_AMD_shader_core_properties.

  uint32_t subgroup_size = 64;
  uint32_t min_subgroup_size = 64;
  uint32_t max_subgroup_size = 64;
  uint32_t max_workgroup_subgroups = 16;
  uint32_t max_shared_bytes = 32768;
  uint32_t max_sets = kMaxSets;
  uint32_t max_samples = 4;
  uint32_t max_vertex_attributes = compiler::kMaxVertexAttributes;
  uint32_t max_varying_components = 128;
  uint32_t max_uniform_buffer_bytes = 65536;
  uint32_t max_storage_buffer_bytes = 1 << 27;
  uint32_t buffer_alignment = 64;  // Of uniform, storage and texel buffers' offsets.

  bool depth_bounds = true;
  bool float64 = false;
  bool int64_atomics = false;
  bool int64_images = false;
  bool float_atomics = false;  // Any exchange, and the minimum and maximum in shared memory.
  bool shared_float_add = false;
  bool buffer_float_min_max = false;
  bool storage_8bit = false;
  bool narrow_uniforms = false;  // 8- and 16-bit values in uniform buffers and push constants.
  bool narrow_varyings = false;  // 16-bit inputs and outputs.
  bool quads_in_all_stages = false;
  bool min_lod = false;  // SPIR-V's MinLod operand.
  bool shader_clock = false;
  bool multisampled_storage = false;
  bool reads_without_format = true;    // Of every storage format. See Chip::converts_on_read.
  bool borders_without_format = true;  // Not if some formats have red and blue exchanged.
  bool astc = true;
  bool etc2 = true;
  bool chains_stages = true;  // Tessellation, geometry shaders and transform feedback.

  // Float controls, by width: 16, 32 and 64 bits.
  using Widths = std::array<bool, 3>;
  Widths preserves_denormals{};
  Widths flushes_denormals{};
  Widths rounds_toward_zero{};
  bool halves_share_mode_with_doubles = false;
};

enum class FormatUse : uint8_t { kSampledImage, kStorageImage, kTexelBuffer, kVertexBuffer };

// Three channels of one size, which few units of a chip can handle.
inline bool is_triple(const isa::Format& format) { return format.bytes % 3 == 0; }

struct DescriptorSize {
  uint32_t stride = 0;  // In bytes. Bindings are aligned to 64.
  uint32_t sampler_offset = 0;
};

// A stage's code, which may be the user's in place of `compiled.code`, and its copy in the heap.
struct StageCode {
  const compiler::CompiledStage& compiled;
  isa::CodeView code;
  isa::GpuAddress address{};
};

template <class State>
using Loader = std::shared_ptr<const emu::Shader>(isa::CodeView code, const State& state);

// Loads a stage with whichever of a chip's loaders takes the launch state in its `Program`.
template <class Program, class... States>
std::shared_ptr<const emu::Shader> load_stage(const StageCode& stage, Loader<States>*... loaders) {
  const std::tuple all{loaders...};
  return std::visit(
      [&]<class State>(const State& state) {
        return std::get<Loader<State>*>(all)(stage.code, state);
      },
      stage.compiled.program_for<Program>().state);
}

// Heap memory that lasts for one draw or dispatch.
class Uploader {
 public:
  Uploader(isa::GpuAddress address, std::span<uint8_t> bytes) : address_(address), free_(bytes) {}

  isa::GpuAddress upload(std::span<const uint32_t> words);

 private:
  isa::GpuAddress address_;
  std::span<uint8_t> free_;
};

// What is bound when a stage is launched.
struct Bindings {
  const emu::Memory& memory;
  const compiler::PipelineLayout& layout;
  std::span<const uint32_t> push_constants;      // Always kMaxPushConstantBytes.
  std::array<isa::GpuAddress, kMaxSets> sets{};  // Zero if unbound.

  // Dynamic buffers take no room in their sets. This has their descriptors, with their offsets
  // applied, by `dynamic_index` and at the stride of a storage buffer's.
  isa::GpuAddress dynamic_table{};

  std::array<uint32_t, 3> group_count{};

  std::span<const emu::raster::VertexAttribute> attributes;
  std::span<const emu::raster::ColorTarget> colors;
  int32_t base_vertex = 0;  // The vertex offset, or the first vertex.
  uint32_t base_instance = 0;
  uint32_t draw_index = 0;
  uint32_t view_index = 0;
  uint32_t patch_vertices = 0;
};

// Implementations have no state, and throw Error.
class Chip {
 public:
  virtual ~Chip() = default;

  virtual ChipTraits traits() const = 0;
  // An image that can be sampled can also be drawn to, unless it is compressed.
  virtual bool supports(const isa::Format& format, FormatUse use) const = 0;
  // Whether a shader that does not name a storage image's format still reads its values.
  virtual bool converts_on_read(const isa::Format& /*format*/) const { return true; }
  virtual isa::ImageLayout image_layout(const isa::ImageShape& shape) const = 0;
  virtual uint32_t border_color_bytes() const = 0;  // From one entry of the table to the next.
  // Whether the chip samples this format as the one with red and blue exchanged.
  virtual bool swaps_red_and_blue(const isa::Format& /*format*/) const { return false; }

  // `words` is the descriptor's place in its set. Storage views of cubes come as 2D arrays.
  virtual DescriptorSize descriptor_size(compiler::DescriptorKind kind) const = 0;
  virtual void write_buffer(compiler::DescriptorKind kind, const isa::BufferView& view,
                            uint32_t* words) const = 0;
  virtual void write_image(compiler::DescriptorKind kind, const isa::ImageView& view,
                           uint32_t* words) const = 0;
  virtual void write_sampler(const isa::Sampler& sampler, uint32_t* words) const = 0;

  // Once for each stage of a pipeline, before its first launch.
  virtual std::shared_ptr<const emu::Shader> load(const StageCode& stage) const = 0;
  // The `uniforms` of one emu::Launch.
  virtual std::vector<uint32_t> bind(const StageCode& stage, const Bindings& bindings,
                                     Uploader& uploader) const = 0;
  // For chips that find colour attachments through what is bound to the fragment shader.
  virtual void find_colors(const compiler::CompiledStage& /*fragment*/,
                           const emu::Memory& /*memory*/, emu::raster::Draw& /*draw*/) const {}
};

std::unique_ptr<const Chip> make_chip(isa::Target target);
std::unique_ptr<const Chip> make_adreno_chip(isa::Target target);
std::unique_ptr<const Chip> make_gcn_chip(isa::Target target);
std::unique_ptr<const Chip> make_gen_chip(isa::Target target);

}  // namespace lockstep::harness::driver
