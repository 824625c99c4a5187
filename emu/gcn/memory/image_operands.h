// What an image instruction's opcode says about its address registers. They come in this order:
// offsets, bias, depth reference, gradients, coordinates, and the LOD or its clamp.
#pragma once

#include "emu/gcn/program.h"

namespace lockstep::emu::gcn {

struct ImageOperands {
  explicit ImageOperands(const OpcodeInfo& row) {
    const auto has = [&](std::string_view part) {
      const size_t at = row.name.find(part);
      const size_t end = at + part.size();
      return at != row.name.npos && (end == row.name.size() || row.name[end] == '_');
    };
    // A letter may also begin a longer part, as in image_sample_c_cl: `find` meets the shorter
    // first.
    offsets = row.name.ends_with("_o");
    bias = has("_b");
    reference = has("_c");
    gradients = has("_d") || has("_cd");
    lod = row.has(kSampler) ? has("_l") : has("_mip");
    zero_lod = has("_lz");
    clamp = has("_cl");
  }

  bool offsets = false;
  bool bias = false;
  bool reference = false;
  bool gradients = false;
  bool lod = false;
  bool zero_lod = false;
  bool clamp = false;
};

}  // namespace lockstep::emu::gcn
