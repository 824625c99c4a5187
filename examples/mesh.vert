#version 450
layout(binding = 0) uniform Camera { mat4 view_projection; mat4 model; };
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec3 world_normal;

void main() {
  gl_Position = view_projection * model * vec4(position, 1.0);
  world_normal = mat3(model) * normal;
}
