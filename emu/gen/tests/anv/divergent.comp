#version 450
// Divergent loops with break and continue, division, high products and bit operations.
layout(local_size_x = 40) in;
layout(binding = 0) buffer Data { uint words[]; };

void main() {
  uint id = gl_GlobalInvocationID.x;
  uint n = words[id] % 97u + 1u;
  uint sum = 0u;
  for (uint step = 0u; step < 60u; ++step) {
    if (n == 1u) break;
    if ((n & 1u) == 0u) {
      n >>= 1;
      continue;
    }
    sum += bitCount(n) + findMSB(n) + words[id] / n;
    n = 3u * n + 1u;
  }
  int signed_part = (int(words[id]) >> 9) / (int(id) - 100);
  words[id] = bitfieldInsert(sum, n, 20, int(id & 7u)) ^ uint(signed_part);
}
