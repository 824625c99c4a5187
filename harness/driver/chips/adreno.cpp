// Adreno 660: bindless descriptor sets, and everything else in the constant file.
#include <algorithm>
#include <cstring>

#include "compiler/adreno/program.h"
#include "emu/adreno/load.h"
#include "harness/driver/chips/chip.h"
#include "harness/driver/chips/parameters.h"
#include "isa/adreno/descriptors.h"
#include "isa/adreno/launch.h"
#include "support/bits.h"

namespace lockstep::harness::driver {
namespace {

using compiler::DescriptorKind;
using compiler::adreno::ConstantLoad;
using compiler::adreno::kDynamicBase;
using compiler::adreno::Program;
using isa::adreno::kDescriptorSlotBytes;
using Bases = std::array<isa::GpuAddress, isa::adreno::kBindlessBases>;

auto parameters_of(const Bindings& bindings, const Bases& bases) {
  using namespace compiler::adreno;
  std::array<uint32_t, align_up(kParameterWords, 4U)> words{};
  std::ranges::copy(launch_parameters(bindings), words.begin());
  for (unsigned base = 0; base < bases.size(); ++base) {
    words[kBaseAddresses + 2 * base] = static_cast<uint32_t>(raw(bases[base]));
    words[kBaseAddresses + 2 * base + 1] = raw(bases[base]) >> 32;
  }
  return words;
}

// What CP_LOAD_STATE6 does with an address. A buffer that the shader never gets to read need not be
// bound at all, so what is missing is left as zeros.
void load_uniforms(const emu::Memory& memory, isa::GpuAddress base, const ConstantLoad& load,
                   std::span<uint32_t> to) {
  if (base == isa::GpuAddress{}) return;
  isa::adreno::UniformDescriptor descriptor;
  memory.read(base + uint64_t{load.slot} * kDescriptorSlotBytes, descriptor);
  const isa::BufferView buffer = isa::adreno::decode_uniform_buffer(descriptor);
  const std::span<const uint8_t> mapped = memory.find(buffer.address);
  const uint64_t end = std::min<uint64_t>(buffer.bytes, mapped.size());
  const uint64_t first = 4 * uint64_t{load.first};
  if (first < end) std::memcpy(to.data(), &mapped[first], std::min(to.size_bytes(), end - first));
}

class AdrenoChip final : public Chip {
 public:
  ChipTraits traits() const override {
    return {.model = "Adreno 660",
            .max_shared_bytes = isa::adreno::kLocalMemoryBytes,
            .max_sets = isa::adreno::kBindlessBases - 1,  // The last is for dynamic buffers.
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
                             Uploader& /*uploader*/) const override {
    const auto& program = std::any_cast<const Program&>(stage.compiled.program);
    Bases bases{};
    std::copy_n(bindings.sets.begin(), kDynamicBase, bases.begin());
    bases[kDynamicBase] = bindings.dynamic_table;
    const auto parameters = parameters_of(bindings, bases);

    std::vector<uint32_t> constants = program.constants;
    for (const ConstantLoad& load : program.loads) {
      const std::span<uint32_t> to = std::span(constants).subspan(load.destination, load.count);
      if (load.source == ConstantLoad::Source::kUniformBuffer) {
        load_uniforms(bindings.memory, bases[load.base], load, to);
      } else {
        const bool pushed = load.source == ConstantLoad::Source::kPushConstants;
        std::copy_n((pushed ? bindings.push_constants.data() : parameters.data()) + load.first,
                    load.count, to.begin());
      }
    }
    return emu::adreno::launch_uniforms({.constants = constants, .bindless = bases});
  }
};

}  // namespace

std::unique_ptr<const Chip> make_adreno_chip() { return std::make_unique<AdrenoChip>(); }

}  // namespace lockstep::harness::driver
