#version 450
layout(location = 0) in vec2 uv;
layout(location = 1) flat in int corner;
layout(location = 0) out vec4 color;

void main() {
  float slope = dFdxFine(uv.x);
  if (gl_FragCoord.x + gl_FragCoord.y == 3.0) discard;
  color = vec4(uv, slope * float(corner), gl_FragCoord.w);
}
