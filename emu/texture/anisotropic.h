#pragma once

#include "emu/texture/texture.h"

namespace lockstep::emu::texture {

// Cubes, volumes, integers, explicit levels of detail and nearest filtering stay isotropic.
bool is_anisotropic(const Surface& surface, const isa::Sampler& sampler,
                    const SampleRequest& request);

// The scheme that Vulkan's specification describes: the mean of isotropic samples along the longer
// gradient, from the level that suits the shorter one.
void sample_anisotropically(const Surface& surface, const isa::Sampler& sampler,
                            const SampleRequest& request, Masks masks, const ChannelsOut& out);

}  // namespace lockstep::emu::texture
