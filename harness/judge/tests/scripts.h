// Scripts around a few lines of GLSL, and the devices that the judge's tests share.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "harness/judge/judge.h"
#include "harness/script/script.h"

namespace lockstep::harness::judge {

inline runner::Devices& devices() {
  static runner::Devices shared;
  return shared;
}

// Two workgroups of 128. `x[i]` is i + 1, and the other buffers start as zeros. The declarations
// stand on line 10 and the body from line 12. `i` is the global index, and `l` the local one.
inline script::Test kernel(const std::string& body, const std::string& declarations = "",
                           const std::string& header = "") {
  const std::string text = fmt::format(R"(#!amber
SHADER compute s GLSL TARGET_ENV spv1.3
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_memory_scope_semantics : enable
#extension GL_EXT_nonuniform_qualifier : enable
layout(local_size_x = 128) in; shared uint s[128];
layout(binding = 0) buffer X {{ float x[]; }}; layout(binding = 1) buffer F {{ float f[]; }};
layout(binding = 2) buffer U {{ uint u[]; }}; layout(binding = 3) coherent buffer C {{ uint c[]; }};
layout(binding = 4) buffer Many {{ uint m[]; }} many[2]; {}
void main() {{ uint i = gl_GlobalInvocationID.x, l = gl_LocalInvocationIndex;
{}
}}
END
{}
BUFFER x DATA_TYPE float SIZE 256 SERIES_FROM 1 INC_BY 1
BUFFER f DATA_TYPE float SIZE 256 FILL 0
BUFFER u DATA_TYPE uint32 SIZE 256 FILL 0
BUFFER c DATA_TYPE uint32 SIZE 256 FILL 0
BUFFER m0 DATA_TYPE uint32 SIZE 256 FILL 0
BUFFER m1 DATA_TYPE uint32 SIZE 256 FILL 0
PIPELINE compute p
  ATTACH s
  BIND BUFFER x AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER f AS storage DESCRIPTOR_SET 0 BINDING 1
  BIND BUFFER u AS storage DESCRIPTOR_SET 0 BINDING 2
  BIND BUFFER c AS storage DESCRIPTOR_SET 0 BINDING 3
  BIND BUFFER_ARRAY m0 m1 AS storage DESCRIPTOR_SET 0 BINDING 4
END
RUN p 2 1 1
)",
                                       declarations, body, header);
  return script::parse_test(text, "t.amber").value();
}

// A slanted triangle in 32 by 32 pixels. The body stands from line 12.
inline script::Test triangle(const std::string& body, const std::string& state = "",
                             const std::string& topology = "TRIANGLE_LIST",
                             const std::string& vertex_body = "") {
  const std::string text = fmt::format(R"(#!amber
SHADER vertex v GLSL
#version 450
layout(location = 0) out vec2 uv; layout(binding = 0) buffer U {{ uint u[]; }};
void main() {{ {} uv = vec2[](vec2(0.02, 0.11), vec2(0.97, 0.31), vec2(0.27, 0.93))[gl_VertexIndex % 3]; gl_Position = vec4(uv * 2 - 1, 0.5, 1); }}
END
SHADER fragment f GLSL
#version 450
layout(location = 0) in vec2 uv; layout(location = 0) out vec4 colour;
layout(binding = 0) buffer U {{ uint u[]; }}; layout(binding = 1, r32ui) uniform uimage2D image;
void main() {{ colour = vec4(uv, 0.5, 1); ivec2 at = ivec2(gl_FragCoord.xy);
{}
}}
END
BUFFER frame FORMAT R8G8B8A8_UNORM
BUFFER u DATA_TYPE uint32 SIZE 1024 FILL 0
IMAGE image DATA_TYPE uint32 DIM_2D WIDTH 32 HEIGHT 32 FILL 0
PIPELINE graphics p
  ATTACH v
  ATTACH f
  FRAMEBUFFER_SIZE 32 32
  BIND BUFFER frame AS color LOCATION 0
  BIND BUFFER u AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER image AS storage_image DESCRIPTOR_SET 0 BINDING 1
  {}
END
CLEAR p
RUN p DRAW_ARRAY AS {} START_IDX 0 COUNT 3
)",
                                       vertex_body, body, state, topology);
  return script::parse_test(text, "t.amber").value();
}

}  // namespace lockstep::harness::judge
