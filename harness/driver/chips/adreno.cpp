// Adreno: bindless descriptor sets, and everything else in the constant file.
#include <algorithm>

#include "compiler/adreno/program.h"
#include "emu/adreno/load.h"
#include "harness/driver/chips/chip.h"
#include "harness/driver/chips/supplier.h"
#include "isa/adreno/descriptors.h"
#include "isa/adreno/launch.h"

namespace lockstep::harness::driver {
namespace {

using compiler::DescriptorKind;
using compiler::adreno::dynamic_base;
using compiler::adreno::Program;
using isa::adreno::kDescriptorSlotBytes;
class AdrenoSupplier final : public Supplier {
 public:
  using Supplier::Supplier;

 private:
  isa::BufferView uniform_buffer(compiler::Table table, uint32_t descriptor) override {
    if (raw(address(table)) == 0) return {};
    isa::adreno::UniformDescriptor words;
    bindings.memory.read(address(table) + descriptor, words);
    return isa::adreno::decode_uniform_buffer(words);
  }
};

class AdrenoChip final : public Chip {
 public:
  explicit AdrenoChip(const isa::adreno::Model& model) : model_(model) {}

  ChipTraits traits() const override {
    return {.driver_id = VK_DRIVER_ID_MESA_TURNIP,
            .max_shared_bytes = isa::adreno::kLocalMemoryBytes,
            .max_sets = dynamic_base(model_),
            .max_varying_components = 112,
            .flushes_denormals = {true, true, false}};
  }

  bool supports(const isa::Format& format, FormatUse use) const override {
    if (use == FormatUse::kVertexBuffer) return true;
    return isa::adreno::supports(format) && (!is_triple(format) || use == FormatUse::kTexelBuffer);
  }

  isa::ImageLayout image_layout(const isa::ImageShape& shape) const override {
    return isa::adreno::image_layout(shape);
  }

  uint32_t border_color_bytes() const override { return isa::adreno::kBorderColorBytes; }

  DescriptorSize descriptor_size(DescriptorKind kind) const override {
    if (kind != DescriptorKind::kCombinedImageSampler) return {kDescriptorSlotBytes};
    return {2 * kDescriptorSlotBytes, kDescriptorSlotBytes};
  }

  void write_buffer(DescriptorKind kind, const isa::BufferView& view,
                    uint32_t* words) const override {
    if (kind == DescriptorKind::kUniformBuffer) {
      std::ranges::copy(isa::adreno::encode_uniform_buffer(view), words);
    } else if (kind == DescriptorKind::kStorageBuffer) {
      std::ranges::copy(isa::adreno::encode_storage_buffer(view), words);
    } else {
      std::ranges::copy(isa::adreno::encode_texel_buffer(view), words);
    }
  }
  void write_image(DescriptorKind kind, const isa::ImageView& view,
                   uint32_t* words) const override {
    const bool is_storage = kind == DescriptorKind::kStorageImage;
    std::ranges::copy(is_storage ? isa::adreno::encode_storage_image(view)
                                 : isa::adreno::encode_sampled_image(view),
                      words);
  }
  void write_sampler(const isa::Sampler& sampler, uint32_t* words) const override {
    std::ranges::copy(isa::adreno::encode_sampler(sampler), words);
  }

  std::shared_ptr<const emu::Shader> load(const StageCode& stage) const override {
    return load_stage<Program>(stage, emu::adreno::load_compute, emu::adreno::load_vertex,
                               emu::adreno::load_fragment);
  }

  std::vector<uint32_t> bind(const StageCode& stage, const Bindings& bindings,
                             Uploader& uploader) const override {
    const auto& program = stage.compiled.program_for<Program>();
    std::array<isa::GpuAddress, isa::adreno::kBindlessBases> bases{};
    std::copy_n(bindings.sets.begin(), dynamic_base(model_), bases.begin());
    bases[dynamic_base(model_)] = bindings.dynamic_table;
    const std::vector<uint32_t> constants =
        AdrenoSupplier(bindings, uploader).supply(program.constants);
    return emu::adreno::launch_uniforms(
        {.constants = constants, .bindless = bases, .border_colors = kHeapAddress});
  }

 private:
  const isa::adreno::Model& model_;
};

}  // namespace

std::unique_ptr<const Chip> make_adreno_chip(isa::Target target) {
  return std::make_unique<AdrenoChip>(isa::adreno::model(target));
}

}  // namespace lockstep::harness::driver
