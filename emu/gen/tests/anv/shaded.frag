#version 450
// Three kinds of interpolation, derivatives, the pixel's place and discard.
layout(location = 0) in vec2 place;
layout(location = 1) noperspective in float ramp;
layout(location = 2) flat in int first;
layout(location = 0) out vec4 color;

void main() {
  float slope = dFdyFine(place.y) + dFdxFine(place.x);
  if (int(gl_FragCoord.x) == int(gl_FragCoord.y) + 2) discard;
  color = vec4(place.x * gl_FragCoord.w, ramp, 2.0 * slope + float(first) / 8.0, 1.0);
}
