#include "emu/adreno/descriptors.h"

#include "emu/adreno/load.h"
#include "isa/adreno/descriptors.h"
#include "support/error.h"

namespace lockstep::emu::adreno {
namespace {

constexpr unsigned kFirstTableWord = kFirstSharedWord + kSharedWords;
constexpr auto kTablesInMemory = static_cast<unsigned>(Table::kUniformBuffers);
constexpr unsigned kBorderTableWord = kFirstTableWord + 2 * kTablesInMemory;
constexpr unsigned kFirstUniformBufferWord = kBorderTableWord + 2;

template <class Descriptor>
Descriptor fetch(const lanes::Lookup& lookup) {
  const uint32_t table = lookup.key[0];
  const uint64_t index = lookup.key[1];
  Descriptor words{};
  if (table == kTablesInMemory) {
    const uint64_t first = kFirstUniformBufferWord + index * words.size();
    if (first + words.size() > lookup.uniforms.size())
      invalid("uniform buffer {} is not loaded", index);
    std::ranges::copy(lookup.uniforms.subspan(first, words.size()), words.begin());
    return words;
  }
  const uint64_t stride = table < kBindlessBases ? kDescriptorSlotBytes : sizeof words;
  lookup.memory.read(lookup.address_at(kFirstTableWord + 2 * table) + index * stride, words);
  return words;
}

isa::ImageView as_used(isa::ImageView view, ImageUse use, unsigned coordinates) {
  const bool one_d = view.dimension == isa::Dimension::k1D;
  if (use == ImageUse::kStorage) {
    view.arrayed = view.dimension != isa::Dimension::k3D && coordinates > (one_d ? 1 : 2);
    return view;
  }
  if (one_d) view.dimension = isa::Dimension::k2D;
  if (use != ImageUse::kStorageSize) {
    view.arrayed = use == ImageUse::kTextureArray;
  } else if (one_d) {
    // The layers count as rows.
    view.extent.height = view.layers;
    view.layout.levels[0].row_pitch = view.layout.levels[0].slice_pitch;
    view.image_layers = view.layers = 1;
  }
  return view;
}

}  // namespace

std::vector<uint32_t> launch_uniforms(const Bindings& bindings) {
  if (bindings.constants.size() > kConstants ||
      bindings.shared_constants.size() > kSharedConstants ||
      bindings.shared_words.size() > kSharedWords) {
    invalid("more constants are loaded than the constant file holds");
  }
  std::vector<uint32_t> words;
  words.reserve(kFirstUniformBufferWord + bindings.uniform_buffers.size());
  words.resize(kFirstTableWord);
  std::ranges::copy(bindings.shared_words, words.begin() + kFirstSharedWord);
  std::ranges::copy(bindings.constants, words.begin());
  std::ranges::copy(bindings.shared_constants, words.begin() + kFirstSharedConstant);
  const auto add_table = [&](isa::GpuAddress address) {
    words.push_back(static_cast<uint32_t>(raw(address)));
    words.push_back(raw(address) >> 32);
  };
  std::ranges::for_each(bindings.bindless, add_table);
  std::ranges::for_each(
      std::array{bindings.textures, bindings.samplers, bindings.images, bindings.border_colors},
      add_table);
  words.insert(words.end(), bindings.uniform_buffers.begin(), bindings.uniform_buffers.end());
  return words;
}

lanes::Resource<isa::BufferView> uniform_buffer(DescriptorName name) {
  return {{name.table, name.index}, [](const lanes::Lookup& lookup) {
            isa::BufferView view = decode_uniform_buffer(fetch<UniformDescriptor>(lookup));
            view.stride = 16;
            return view;
          }};
}

lanes::Resource<isa::BufferView> storage_buffer(DescriptorName name, uint32_t element_bytes) {
  return {{name.table, name.index}, [element_bytes](const lanes::Lookup& lookup) {
            const isa::BufferView view = decode_buffer(fetch<TextureDescriptor>(lookup));
            return isa::BufferView{view.address, view.bytes, element_bytes};
          }};
}

lanes::Resource<lanes::Texels> texels(DescriptorName name, ImageUse use, unsigned coordinates) {
  return {{name.table, name.index}, [=](const lanes::Lookup& lookup) -> lanes::Texels {
            const auto words = fetch<TextureDescriptor>(lookup);
            if (is_buffer(words)) return decode_buffer(words);
            return as_used(decode_image(words), use, coordinates);
          }};
}

lanes::Resource<isa::Sampler> sampler(DescriptorName name) {
  return {{name.table, name.index}, [](const lanes::Lookup& lookup) {
            isa::Sampler sampler = decode_sampler(fetch<SamplerDescriptor>(lookup));
            if (sampler.border == isa::Border::kCustom && sampler.reaches_border()) {
              lookup.memory.read(lookup.address_at(kBorderTableWord) +
                                     uint64_t{sampler.border_index} * kBorderColorBytes,
                                 sampler.border_color);
            }
            return sampler;
          }};
}

}  // namespace lockstep::emu::adreno
