// From the surface and sampler numbers in a message to the state that they name in memory.
#pragma once

#include "emu/gen/send.h"
#include "isa/gen/descriptors.h"

namespace lockstep::emu::gen {

// `descriptor` is the message's, as Sender gives it.
lanes::Resource<isa::BufferView> find_buffer(Sender& sender, Value descriptor);
lanes::Resource<lanes::Texels> find_texels(Sender& sender, Value descriptor);
lanes::Resource<lanes::Texels> find_texels_for_typed_read(Sender& sender, Value descriptor);
lanes::Resource<isa::Sampler> find_sampler(Sender& sender, Value descriptor, bool compares);

// The first words of the surface's state.
std::vector<Value> load_surface_state(Sender& sender, Value descriptor, unsigned words);

}  // namespace lockstep::emu::gen
