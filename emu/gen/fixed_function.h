// What the 3D pipeline's own units do with a launch's state. Errors are thrown.
#pragma once

#include "emu/core/memory.h"
#include "emu/launch/shader.h"
#include "isa/gen/descriptors.h"
#include "isa/gen/launch.h"

namespace lockstep::emu::gen {

// Stands for a disabled vertex shader: the elements, as they are fetched, are the URB entry.
std::shared_ptr<const Shader> load_fetched_vertices(std::vector<isa::gen::VertexElement> elements,
                                                    std::vector<isa::Capture> captures);

// One bit for each binding table entry to which a fragment shader sends colours.
uint32_t written_render_targets(const Shader& shader, const isa::gen::Model& model);

// What an entry of a fragment launch's binding table names. A null surface has no format.
isa::ImageView render_target(const Memory& memory, const Launch& fragment, uint32_t entry);

isa::gen::SurfaceState bound_surface(const Memory& memory, const isa::gen::Bindings& bindings,
                                     uint32_t entry);

}  // namespace lockstep::emu::gen
