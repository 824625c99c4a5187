// The test that is being made around a bare shader.
#pragma once

#include "harness/script/bare/seeded.h"
#include "harness/script/tokens.h"

namespace lockstep::harness::script {

inline constexpr uint32_t kImageExtent = 64;

struct Draft {
  bool will_run = true;
  Seeded seeded;
  Tokens tokens;  // Has no text: it puts the file's name in errors.
  uint64_t largest_uniform = kLargestUniformInteger;
  Test test;
  Pipeline pipeline{.name = "main", .framebuffer = {kImageExtent, kImageExtent}};
};

// bindings.cpp: gives each descriptor that the shader declares a seeded resource.
void bind_resources(Draft& draft, const Shader& shader,
                    const compiler::frontend::Reflection& reflection);
ResourceId add_image(Draft& draft, std::string name, const DataType& type, ImageShape shape);
DataType vector_of(compiler::frontend::ScalarType type, uint8_t bits = 32);

// graphics.cpp: what stands before and after a vertex or a fragment shader that has no partner.
Draw feed_vertices(Draft& draft, const compiler::frontend::Reflection& shader);
Draw feed_fragments(Draft& draft, const compiler::frontend::Reflection& shader);
void attach_outputs(Draft& draft, const compiler::frontend::Reflection& shader);
void show_outputs(Draft& draft, const compiler::frontend::Reflection& shader);

}  // namespace lockstep::harness::script
