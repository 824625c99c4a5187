#version 450
// Arrays in registers and in private memory, halves, and float arithmetic.
layout(local_size_x = 16) in;
layout(binding = 0) buffer Out { uint result[]; };

void main() {
  uint id = gl_GlobalInvocationID.x;
  float small[4] = float[](1.5, -2.25, 3.0, 0.5);
  uint large[80];
  for (uint n = 0; n < 80 + (id >> 8); ++n) large[n] = n * n + id;
  small[id & 3] += sqrt(float(id * id));
  float x = small[(id >> 1) & 3] * 4.0;
  x = x < 0.0 ? floor(x * 0.3) : min(x, 40.0);
  result[id] = packHalf2x16(vec2(x, float(findMSB(id)))) + large[(id * 7) % 80] + bitCount(id);
}
