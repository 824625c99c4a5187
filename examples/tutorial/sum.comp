#version 450
// Adds up each workgroup's values. It lacks a barrier on purpose, for the tutorial.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 1) writeonly buffer Sums { uint sums[]; };
shared uint partial[64];

void main() {
  uint i = gl_LocalInvocationIndex;
  partial[i] = values[gl_GlobalInvocationID.x];
  for (uint stride = 32; stride > 0; stride /= 2) {
    if (i < stride) partial[i] += partial[i + stride];
  }
  if (i == 0) sums[gl_WorkGroupID.x] = partial[0];
}
