// Gen9: surface and sampler states in the heap, and pushed constants.
#include <algorithm>

#include "compiler/gen/program.h"
#include "emu/gen/fixed_function.h"
#include "emu/gen/load.h"
#include "harness/driver/chips/chip.h"
#include "harness/driver/chips/supplier.h"
#include "isa/gen/descriptors.h"
#include "isa/gen/formats.h"

namespace lockstep::harness::driver {
namespace {

using compiler::DescriptorKind;
using compiler::gen::Program;
using compiler::gen::Resource;
using compiler::gen::Surface;

constexpr uint32_t kSurfaceBytes = sizeof(isa::gen::SurfaceState);
constexpr uint32_t kSamplerBytes = 32;  // A message's sampler pointer has this alignment.

uint32_t heap_offset(isa::GpuAddress address) {
  return raw(address) == 0 ? 0 : raw(address) - raw(kHeapAddress);
}

bool has_integer_view(DescriptorKind kind) {
  return kind == DescriptorKind::kStorageImage || kind == DescriptorKind::kStorageTexelBuffer;
}

// Typed reads convert neither normalized nor packed formats, so a storage descriptor is followed by
// a view of the same texels as integers, which the shader converts.
template <class View>
View integer_view(View view) {
  using enum isa::Numeric;
  const isa::Format format = view.format;
  if (format.bytes == 4 && compiler::gen::is_packed(format)) {
    view.format = isa::array_format(kUint, 32, 1);
  } else if ((format.numeric == kUnorm || format.numeric == kSnorm) && format &&
             !compiler::gen::is_packed(format)) {
    view.format = isa::array_format(format.numeric == kSnorm ? kSint : kUint,
                                    format.channels[0].bits, format.channel_count());
    if (format.channels[0].shift != 0) std::swap(view.swizzles[0], view.swizzles[2]);
  }
  return view;
}

// Builds the tables and constants of one launch.
class Binder final : public Supplier {
 public:
  using Supplier::Supplier;

  uint32_t binding_table(std::span<const Surface> surfaces) {
    std::vector<uint32_t> offsets;
    for (const Surface& surface : surfaces)
      offsets.push_back(heap_offset(state_of(surface, offsets.size())));
    return heap_offset(uploader.upload(offsets));
  }

  uint32_t sampler_table(std::span<const Resource> samplers) {
    std::vector<uint32_t> table;
    for (const Resource& resource : samplers) {
      isa::gen::SamplerState state{};
      bindings.memory.read(descriptor(resource) + binding(resource).sampler_offset, state);
      table.insert(table.end(), state.begin(), state.end());
    }
    return heap_offset(uploader.upload(table));
  }

 private:
  isa::GpuAddress bound_set(uint32_t set) const {
    if (raw(bindings.sets.at(set)) == 0) invalid("set {} is not bound", set);
    return bindings.sets[set];
  }
  const compiler::BindingLayout& binding(const Resource& resource) const {
    return bindings.layout.at(resource.set, resource.binding);
  }

  isa::GpuAddress descriptor(const Resource& resource) const {
    const compiler::BindingLayout& layout = binding(resource);
    const uint32_t element = std::min(resource.element, layout.count - 1);
    if (layout.is_dynamic()) {
      return bindings.dynamic_table + (layout.dynamic_index + element) * kSurfaceBytes;
    }
    return bound_set(resource.set) + layout.offset + element * layout.stride;
  }

  isa::BufferView uniform_buffer(compiler::Table table, uint32_t descriptor) override {
    const isa::GpuAddress start = table == compiler::Table::kDynamicBuffers
                                      ? bindings.dynamic_table
                                      : bound_set(static_cast<uint32_t>(table));
    isa::gen::SurfaceState state{};
    bindings.memory.read(start + descriptor, state);
    const auto surface = isa::gen::decode_surface(state);
    const auto* view = std::get_if<isa::BufferView>(&surface);
    return view != nullptr ? *view : isa::BufferView();
  }

  isa::GpuAddress state_of(const Surface& surface, unsigned entry) {
    if (surface.kind == Surface::Kind::kRenderTarget) {
      const auto target =
          std::ranges::find(bindings.colors, entry, &emu::raster::ColorTarget::index);
      return uploader.upload(isa::gen::encode_render_target(
          target != bindings.colors.end() ? target->view : isa::ImageView()));
    }
    if (surface.kind == Surface::Kind::kPushConstants) {
      const isa::GpuAddress constants = uploader.upload(bindings.push_constants);
      return uploader.upload(isa::gen::encode_buffer({constants, kMaxPushConstantBytes}));
    }
    if (surface.kind == Surface::Kind::kIntegerView)
      return descriptor(surface.resource) + kSurfaceBytes;
    const compiler::BindingLayout& layout = binding(surface.resource);
    if (layout.kind != DescriptorKind::kInlineUniformBlock) return descriptor(surface.resource);
    return uploader.upload(isa::gen::encode_buffer({descriptor(surface.resource), layout.count}));
  }
};

// The chip has no local ids of its own: each thread's are pushed.
void add_thread_constants(const StageCode& stage, const Program& program,
                          std::vector<uint32_t>& words) {
  const auto* state = std::get_if<isa::gen::ComputeState>(&program.state);
  if (state == nullptr) return;
  const auto [width, height, depth] = stage.compiled.info.workgroup_size;
  for (uint32_t first = 0; first < state->threads * state->simd; first += state->simd) {
    for (const compiler::gen::ThreadVector vector : program.per_thread) {
      for (uint32_t index = first; index < first + state->simd; ++index) {
        const std::array ids{index % width, index / width % height, index / width / height, index};
        words.push_back(ids[static_cast<size_t>(vector)]);
      }
    }
  }
}

class GenChip final : public Chip {
 public:
  explicit GenChip(const isa::gen::Model& model) : model_(model) {}

  ChipTraits traits() const override {
    const bool has_doubles = model_.has(isa::gen::Type::kDF);
    return {.driver_id = VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA,
            .subgroup_size = 32,
            .min_subgroup_size = 8,
            .max_subgroup_size = 32,
            .max_workgroup_subgroups = model_.max_workgroup_threads,
            .max_shared_bytes = isa::gen::kMaxSharedBytes,
            .max_samples = 8,
            .max_vertex_attributes = 28,
            .max_uniform_buffer_bytes = 1 << 27,
            .max_storage_buffer_bytes = 1 << 30,
            .depth_bounds = false,
            .float64 = has_doubles,
            .float_atomics = true,
            .buffer_float_min_max = true,
            .storage_8bit = true,
            .narrow_uniforms = true,
            .quads_in_all_stages = true,
            .min_lod = true,
            .shader_clock = true,
            .reads_without_format = false,
            .borders_without_format = false,
            .preserves_denormals = {true, true, has_doubles},
            .flushes_denormals = {false, true, false}};
  }

  bool supports(const isa::Format& format, FormatUse use) const override {
    if (use == FormatUse::kVertexBuffer) return true;
    return isa::gen::supports(format) && (!is_triple(format) || use != FormatUse::kStorageImage);
  }

  bool converts_on_read(const isa::Format& format) const override {
    return isa::gen::typed_read_format(format, model_) == format;
  }

  isa::ImageLayout image_layout(const isa::ImageShape& shape) const override {
    return isa::gen::image_layout(shape);
  }

  uint32_t border_color_bytes() const override { return isa::gen::kBorderColorBytes; }
  bool swaps_red_and_blue(const isa::Format& format) const override {
    return format && !isa::gen::encode_format(format);
  }

  DescriptorSize descriptor_size(DescriptorKind kind) const override {
    if (kind == DescriptorKind::kSampler) return {kSamplerBytes};
    if (kind == DescriptorKind::kCombinedImageSampler || has_integer_view(kind))
      return {2 * kSurfaceBytes, kSurfaceBytes};
    return {kSurfaceBytes};
  }

  void write_buffer(DescriptorKind kind, const isa::BufferView& view,
                    uint32_t* words) const override {
    words = std::ranges::copy(isa::gen::encode_buffer(view), words).out;
    if (has_integer_view(kind))
      std::ranges::copy(isa::gen::encode_buffer(integer_view(view)), words);
  }
  void write_image(DescriptorKind kind, const isa::ImageView& view,
                   uint32_t* words) const override {
    words = std::ranges::copy(isa::gen::encode_image(view), words).out;
    if (has_integer_view(kind))
      std::ranges::copy(isa::gen::encode_image(integer_view(view)), words);
  }
  void write_sampler(const isa::Sampler& sampler, uint32_t* words) const override {
    std::ranges::copy(isa::gen::encode_sampler(sampler), words);
  }

  std::shared_ptr<const emu::Shader> load(const StageCode& stage) const override {
    return load_stage<Program>(stage, emu::gen::load_compute, emu::gen::load_vertex,
                               emu::gen::load_fragment);
  }

  std::vector<uint32_t> bind(const StageCode& stage, const Bindings& bindings,
                             Uploader& uploader) const override {
    const auto& program = stage.compiled.program_for<Program>();
    Binder binder(bindings, uploader);
    std::vector<uint32_t> constants = binder.supply(program.pushed);
    add_thread_constants(stage, program, constants);
    return emu::gen::launch_uniforms({.surface_state_base = kHeapAddress,
                                      .dynamic_state_base = kHeapAddress,
                                      .bindless_surface_state_base = kHeapAddress,
                                      .binding_table = binder.binding_table(program.surfaces),
                                      .sampler_table = binder.sampler_table(program.samplers),
                                      .first_vertex = bindings.base_vertex},
                                     constants);
  }

  void find_colors(const compiler::CompiledStage& fragment, const emu::Memory& memory,
                   emu::raster::Draw& draw) const override {
    const size_t entries = std::ranges::count(fragment.program_for<Program>().surfaces,
                                              Surface::Kind::kRenderTarget, &Surface::kind);
    for (emu::raster::ColorTarget& target : draw.colors) {
      target.view = target.index < entries
                        ? emu::gen::render_target(memory, draw.fragment, target.index)
                        : isa::ImageView();
    }
    std::erase_if(draw.colors, [](const auto& target) { return !target.view.format; });
  }

 private:
  const isa::gen::Model& model_;
};

}  // namespace

std::unique_ptr<const Chip> make_gen_chip(isa::Target target) {
  return std::make_unique<GenChip>(isa::gen::model(target));
}

}  // namespace lockstep::harness::driver
