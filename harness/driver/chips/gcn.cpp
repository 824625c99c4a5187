// AMD: descriptors by pointer or by value in user SGPRs, and vertices fetched by the shader.
#include <algorithm>

#include "compiler/gcn/program.h"
#include "emu/gcn/load.h"
#include "harness/driver/chips/chip.h"
#include "harness/driver/chips/supplier.h"
#include "isa/gcn/descriptors.h"
#include "support/bits.h"

namespace lockstep::harness::driver {
namespace {

using compiler::DescriptorKind;
using compiler::Table;
using compiler::gcn::Program;

static_assert(raw(kHeapAddress) >> 32 == compiler::gcn::kTableAddressHigh);

// The emulator gives each wave its own scratch, so nothing is mapped here.
constexpr isa::GpuAddress kScratchRing{uint64_t{1} << 44};
constexpr uint32_t kImageBytes = sizeof(isa::gcn::ImageDescriptor);
constexpr uint32_t kSamplerBytes = sizeof(isa::gcn::SamplerDescriptor);

isa::gcn::BufferDescriptor vertex_descriptor(const emu::raster::VertexAttribute& attribute,
                                             uint32_t first_instance,
                                             const isa::gcn::Model& model) {
  const uint64_t skipped = attribute.per_instance ? uint64_t{first_instance} * attribute.stride : 0;
  const uint64_t bytes = attribute.bytes - std::min(skipped, attribute.bytes);
  const bool has_format = isa::gcn::supports_in_buffer(attribute.format, model);
  isa::gcn::BufferDescriptor words = isa::gcn::encode_buffer(
      {.address = attribute.address + skipped,
       .format = has_format ? attribute.format : isa::array_format(isa::Numeric::kUint, 32, 1)},
      model);
  uint64_t records = 0;
  // With no stride, the chip counts bytes.
  if (bytes >= attribute.format.bytes)
    records =
        attribute.stride == 0 ? bytes : (bytes - attribute.format.bytes) / attribute.stride + 1;
  isa::gcn::set_records(words, attribute.stride, records, model);
  return words;
}

class GcnSupplier final : public Supplier {
 public:
  GcnSupplier(const Bindings& bindings, Uploader& uploader, const isa::gcn::Model& model)
      : Supplier(bindings, uploader), model_(model) {}

 private:
  isa::GpuAddress address(Table table) override {
    if (table == Table::kScratchRing) return kScratchRing;
    if (table != Table::kVertexBuffers) return Supplier::address(table);
    if (!vertex_buffers_) vertex_buffers_ = upload_vertex_buffers();
    return *vertex_buffers_;
  }

  isa::GpuAddress upload_vertex_buffers() {
    std::array<uint32_t, 4 * compiler::kMaxVertexAttributes> words{};
    for (const emu::raster::VertexAttribute& attribute : bindings.attributes) {
      std::ranges::copy(vertex_descriptor(attribute, bindings.base_instance, model_),
                        &words[4 * attribute.location]);
    }
    return uploader.upload(words);
  }

  const isa::gcn::Model& model_;
  std::optional<isa::GpuAddress> vertex_buffers_;
};

class GcnChip final : public Chip {
 public:
  explicit GcnChip(isa::Target target) : model_(isa::gcn::model(target)) {}

  ChipTraits traits() const override {
    return {.driver_id = VK_DRIVER_ID_MESA_RADV,
            .is_discrete = true,
            .has_compute_queues = true,
            .has_amd_core = &model_ == &isa::gcn::kVega,  // The driver has only its figures.
            .max_shared_bytes = isa::gcn::kLdsBytes,
            .max_samples = 8,
            .max_uniform_buffer_bytes = 1u << 31,
            .max_storage_buffer_bytes = 1u << 31,
            .buffer_alignment = 4,
            .float64 = true,
            .int64_atomics = true,
            .int64_images = true,
            .float_atomics = true,
            .shared_float_add = true,
            .storage_8bit = true,
            .narrow_uniforms = true,
            .narrow_varyings = true,
            .quads_in_all_stages = true,
            .min_lod = true,
            .shader_clock = true,
            .multisampled_storage = true,
            .astc = false,
            .etc2 = isa::gcn::supports(
                isa::compressed_format(isa::Compression::kEtc2Rgb, isa::Numeric::kUnorm), model_),
            .chains_stages = !model_.has_ngg,
            .preserves_denormals = {true, true, true},
            .flushes_denormals = {true, true, true},
            .rounds_toward_zero = {true, true, true},
            .halves_share_mode_with_doubles = true};
  }

  bool supports(const isa::Format& format, FormatUse use) const override {
    if (use == FormatUse::kVertexBuffer && is_triple(format)) return true;
    if (use == FormatUse::kVertexBuffer || use == FormatUse::kTexelBuffer) {
      return isa::gcn::supports_in_buffer(format, model_);
    }
    return isa::gcn::supports(format, model_) && !is_triple(format);
  }

  isa::ImageLayout image_layout(const isa::ImageShape& shape) const override {
    return isa::gcn::image_layout(shape, model_);
  }

  uint32_t border_color_bytes() const override { return sizeof(isa::BorderColor); }

  DescriptorSize descriptor_size(DescriptorKind kind) const override {
    switch (kind) {
      case DescriptorKind::kSampler: return {kSamplerBytes};
      case DescriptorKind::kCombinedImageSampler: return {kImageBytes + kSamplerBytes, kImageBytes};
      case DescriptorKind::kSampledImage:
      case DescriptorKind::kStorageImage:
      case DescriptorKind::kInputAttachment: return {kImageBytes};
      default: return {compiler::gcn::kBufferDescriptorBytes};
    }
  }

  void write_buffer(DescriptorKind, const isa::BufferView& view, uint32_t* words) const override {
    // Narrow values are loaded as whole words, and those at the end must not be cut off.
    isa::BufferView whole_words = view;
    if (!view.format) whole_words.bytes = align_up(view.bytes, 4);
    std::ranges::copy(isa::gcn::encode_buffer(whole_words, model_), words);
  }
  void write_image(DescriptorKind, const isa::ImageView& view, uint32_t* words) const override {
    std::ranges::copy(isa::gcn::encode_image(view, model_), words);
  }
  void write_sampler(const isa::Sampler& sampler, uint32_t* words) const override {
    std::ranges::copy(isa::gcn::encode_sampler(sampler, model_), words);
  }

  std::shared_ptr<const emu::Shader> load(const StageCode& stage) const override {
    return load_stage<Program>(stage, emu::gcn::load_compute, emu::gcn::load_vertex,
                               emu::gcn::load_fragment);
  }

  std::vector<uint32_t> bind(const StageCode& stage, const Bindings& bindings,
                             Uploader& uploader) const override {
    const auto& program = stage.compiled.program_for<Program>();
    return emu::gcn::launch_uniforms(
        GcnSupplier(bindings, uploader, model_).supply(program.user_words), stage.address,
        kHeapAddress);
  }

 private:
  const isa::gcn::Model& model_;
};

}  // namespace

std::unique_ptr<const Chip> make_gcn_chip(isa::Target target) {
  return std::make_unique<GcnChip>(target);
}

}  // namespace lockstep::harness::driver
