#version 450
layout(location = 0) in vec4 position;
layout(location = 0) out vec2 place;
layout(location = 1) noperspective out float ramp;
layout(location = 2) flat out int first;

void main() {
  gl_Position = vec4(position.xy * position.w, 0.5, position.w);
  place = position.xy * 0.5 + 0.5;
  ramp = position.z;
  first = gl_VertexIndex + 1;
}
