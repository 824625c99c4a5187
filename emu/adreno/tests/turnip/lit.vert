#version 450
layout(location = 0) in vec4 position;
layout(location = 0) out vec2 uv;
layout(location = 1) flat out int corner;

void main() {
  gl_Position = position;
  uv = position.xy / position.w * 0.125 + 0.25;
  corner = gl_VertexIndex + 3;
}
