#version 450
#extension GL_KHR_shader_subgroup_shuffle : require
// Shared memory, barriers, atomics and shuffles, in SIMD32.
layout(local_size_x = 32, local_size_y = 30) in;
layout(binding = 0) buffer Data { uint words[]; };
shared uint partial[1024];
shared uint largest;

void main() {
  uint id = gl_LocalInvocationIndex;
  if (id == 0u) largest = 0u;
  partial[id] = subgroupShuffle(words[id % 80u] * id, gl_SubgroupInvocationID ^ (id & 3u));
  barrier();
  atomicMax(largest, partial[959u - id]);
  for (uint half_size = 512u; half_size > 16u; half_size >>= 1) {
    barrier();
    if (id < half_size && id + half_size < 960u) partial[id] += partial[id + half_size];
  }
  barrier();
  if (id < 32u) words[id] = partial[id] + largest;
}
