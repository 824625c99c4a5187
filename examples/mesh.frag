#version 450
layout(binding = 1) uniform Light { vec3 direction; vec3 tint; };
layout(location = 0) in vec3 world_normal;
layout(location = 0) out vec4 colour;

void main() {
  colour = vec4(tint * max(dot(normalize(world_normal), direction), 0.1), 1.0);
}
