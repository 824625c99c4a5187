// GLSL as OpenGL, WebGL and Shadertoy have it, put in terms that glslang takes for Vulkan. Loose
// uniforms, bindings and locations are left to glslang's relaxed rules.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "compiler/frontend/source/source.h"

namespace lockstep::compiler::frontend {

// It has `mainImage`, and no `main`.
bool is_shadertoy(std::string_view text);

// It has something that only Vulkan's GLSL has, so its errors are no matter of dialect.
bool is_for_vulkan(std::string_view text);

// OpenGL numbers images, textures, uniform blocks and storage blocks apart. Such a shader may
// compile for Vulkan, with two of them in one binding.
bool mixes_kinds_in_a_binding(const SpirvWords& module);

class OpenGlDialect {
 public:
  OpenGlDialect(std::string_view main_text, isa::Stage stage);

  // For the main text and for what it includes. Every line keeps its number.
  std::string translate(std::string_view text) const;

  // What goes before and after the main text.
  std::string prologue() const;
  std::string epilogue() const;

 private:
  std::string translate_word(std::string_view word, bool is_called) const;

  isa::Stage stage_;
  unsigned version_ = 0;  // If there is a #version.
  bool is_es_ = false;
  bool is_shadertoy_;
  std::set<std::string, std::less<>> words_;
  std::map<std::string, unsigned, std::less<>> array_sizes_;  // That the built-in arrays need.
  std::set<std::string, std::less<>> own_functions_;          // Named like newer built-in ones.
  std::set<std::string, std::less<>> uniform_words_;  // Those on lines that declare a uniform.
};

}  // namespace lockstep::compiler::frontend
