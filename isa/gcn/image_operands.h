// What an image instruction's opcode says about its address registers. They come in this order:
// offsets, bias, depth reference, gradients, coordinates, and the LOD or its clamp.
#pragma once

#include "isa/gcn/opcodes.h"

namespace lockstep::isa::gcn {

// As descriptors number them.
enum class ImageType : uint8_t {
  k1D = 8,
  k2D,
  k3D,
  kCube,
  k1DArray,
  k2DArray,
  k2DMsaa,
  k2DMsaaArray,
};

// Without the layer, the face or the sample.
constexpr unsigned axes_of(ImageType type) {
  return type == ImageType::k3D ? 3 : type == ImageType::k1D || type == ImageType::k1DArray ? 1 : 2;
}

// A cube's face counts as one.
constexpr bool has_layer(ImageType type) {
  return type >= ImageType::kCube && type != ImageType::k2DMsaa;
}

struct ImageOperands {
  explicit ImageOperands(const OpcodeInfo& row) {
    const auto has = [&](std::string_view part) {
      const size_t at = row.name.find(part);
      const size_t end = at + part.size();
      return at != row.name.npos && (end == row.name.size() || row.name[end] == '_');
    };
    // A letter may also begin a longer part, as in image_sample_c_cl: `find` meets the shorter
    // first.
    offsets = has("_o");
    bias = has("_b");
    reference = has("_c");
    gradients = has("_d") || has("_cd");
    lod = row.has(kSampler) ? has("_l") : has("_mip");
    zero_lod = has("_lz");
    clamp = has("_cl");
    half_gradients = has("_g16");
  }

  bool offsets = false;
  bool bias = false;
  bool reference = false;
  bool gradients = false;
  bool lod = false;
  bool zero_lod = false;
  bool clamp = false;
  bool half_gradients = false;
};

}  // namespace lockstep::isa::gcn
