// How instructions find descriptors. A launch's uniform words start with the constant file, so that
// cN is word N; the tables' addresses follow.
#pragma once

#include "emu/adreno/program.h"
#include "emu/lanes/ir/vocabulary.h"

namespace lockstep::emu::adreno {

// Where descriptors are. The first five are the bindless bases.
enum class Table : uint8_t { kTextures = kBindlessBases, kSamplers, kImages, kUniformBuffers };

// Among the uniform words of a launch, these follow the constant file.
inline constexpr unsigned kFirstSharedWord = kConstants;

struct DescriptorName {
  lanes::Value table;
  lanes::Value index;
};

// What an instruction takes an image to be, which its descriptor leaves open.
enum class ImageUse : uint8_t {
  kTexture,  // One-dimensional images are addressed as two-dimensional ones.
  kTextureArray,
  kStorage,      // The layer follows the image's own coordinates, if the instruction has room.
  kStorageSize,  // A one-dimensional image gives its layers as its height.
};

lanes::Resource<isa::BufferView> uniform_buffer(DescriptorName name);
lanes::Resource<isa::BufferView> storage_buffer(DescriptorName name, uint32_t element_bytes);
lanes::Resource<lanes::Texels> texels(DescriptorName name, ImageUse use, unsigned coordinates = 0);
lanes::Resource<isa::Sampler> sampler(DescriptorName name);

}  // namespace lockstep::emu::adreno
