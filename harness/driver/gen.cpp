// Gen9: surface and sampler states in the heap, and pushed constants.
#include <algorithm>

#include "harness/driver/chip.h"
#include "isa/gen/descriptors.h"
#include "isa/gen/launch.h"

namespace lockstep::harness::driver {
namespace {

using compiler::DescriptorKind;

constexpr uint32_t kSurfaceBytes = sizeof(isa::gen::SurfaceState);
constexpr uint32_t kSamplerBytes = 32;  // A message's sampler pointer has this alignment.

class GenChip final : public Chip {
 public:
  ChipTraits traits() const override {
    return {.model = "Intel Gen9",
            .subgroup_size = 32,
            .min_subgroup_size = 8,
            .max_subgroup_size = 32,
            .max_workgroup_subgroups = isa::gen::kMaxWorkgroupThreads,
            .max_shared_bytes = isa::gen::kMaxSharedBytes,
            .max_samples = 8,
            .max_vertex_attributes = 29,
            .max_uniform_buffer_bytes = 1 << 27,
            .max_storage_buffer_bytes = 1 << 30,
            .float64 = true,
            .int64 = true,
            .float16 = true,
            .int16 = true,
            .int8 = true,
            .storage_8bit = true,
            .storage_16bit = true,
            .narrow_uniforms = true};
  }

  bool supports(const isa::Format& format, FormatUse use) const override {
    if (use == FormatUse::kVertexBuffer) return true;
    const bool is_triple = format.bytes % 3 == 0;
    return isa::gen::supports(format) && (!is_triple || use != FormatUse::kStorageImage);
  }

  isa::ImageLayout image_layout(const isa::ImageShape& shape) const override {
    return isa::gen::image_layout(shape);
  }

  void fill_heap(std::span<uint32_t> own_words) const override {
    std::ranges::copy(isa::gen::kBorderColors, own_words.begin());
  }

  DescriptorSize descriptor_size(DescriptorKind kind) const override {
    if (kind == DescriptorKind::kSampler) return {kSamplerBytes};
    if (kind == DescriptorKind::kCombinedImageSampler) return {2 * kSurfaceBytes, kSurfaceBytes};
    return {kSurfaceBytes};
  }

  void write_buffer(DescriptorKind, const isa::BufferView& view, uint32_t* words) const override {
    std::ranges::copy(isa::gen::encode_buffer(view), words);
  }
  void write_image(DescriptorKind, const isa::ImageView& view, uint32_t* words) const override {
    std::ranges::copy(isa::gen::encode_image(view), words);
  }
  void write_sampler(const isa::Sampler& sampler, uint32_t* words) const override {
    std::ranges::copy(isa::gen::encode_sampler(sampler), words);
  }

  std::shared_ptr<const emu::Shader> load(const StageCode&) const override {
    unsupported("launching gen code");
  }

  std::vector<uint32_t> bind(const StageCode&, const Bindings&, Uploader&) const override {
    unsupported("launching gen code");
  }
};

}  // namespace

std::unique_ptr<const Chip> make_gen_chip() { return std::make_unique<GenChip>(); }

}  // namespace lockstep::harness::driver
