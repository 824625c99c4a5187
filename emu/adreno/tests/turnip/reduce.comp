#version 450
// Shared memory, barriers, atomics and subgroup operations, in waves of 128.
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 256) in;
layout(binding = 0) buffer Out { uint result[]; };
shared uint partial[256];
shared uint largest;

void main() {
  uint id = gl_LocalInvocationID.x;
  uint value = (gl_GlobalInvocationID.x * 40503u + 7u) & 0xffffu;
  partial[id] = value;
  if (id == 0) largest = 0;
  barrier();
  atomicMax(largest, value);
  for (uint span = 128; span > 0; span >>= 1) {
    if (id < span) partial[id] += partial[id + span];
    barrier();
  }
  if (id == 0) {
    result[2 * gl_WorkGroupID.x] = partial[0];
    result[2 * gl_WorkGroupID.x + 1] = largest;
  }
  if (value % 3 != 0) {
    uint sum = subgroupAdd(value);
    if (subgroupElect()) atomicAdd(result[4], sum);
  }
}
