#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
// An array in scratch, and 8-, 16- and 64-bit arithmetic.
layout(local_size_x = 40) in;
layout(binding = 0) buffer Data { uint words[]; };

void main() {
  uint id = gl_GlobalInvocationID.x;
  uint word = words[id];
  uint table[200];
  for (uint i = 0u; i < 200u; ++i) table[(i * 7u + id) % 200u] = word + i;
  uint64_t wide = uint64_t(word) * 0x123456789ul >> (id & 31u);
  int16_t narrow = int16_t(word) * int16_t(id) + int16_t(int8_t(word >> 8));
  float16_t small = float16_t(word & 31u) * float16_t(0.25) - float16_t(id);
  double exact = double(word) * 3.0 + double(id);
  words[id] = table[word % 200u] + uint(wide >> 32) + uint(wide) + uint(int(narrow)) +
              uint(int(small * float16_t(4))) + uint(exact * 0.125);
}
