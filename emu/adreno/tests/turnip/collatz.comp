#version 450
// A divergent loop, division, a preamble and push constants.
layout(local_size_x = 8) in;
layout(binding = 0) buffer Out { uint result[]; };
layout(binding = 1) uniform Numbers { uint first; uint stride; uint divisor; };
layout(push_constant) uniform Push { uint limit; };

void main() {
  uint id = gl_GlobalInvocationID.x;
  uint n = first * first + id * stride;
  uint steps = 0;
  for (; n != 1 && steps < limit; ++steps) n = (n & 1) != 0 ? 3 * n + 1 : n >> 1;
  result[id] = steps * 1000 + (n * 2654435761u) % divisor;
}
