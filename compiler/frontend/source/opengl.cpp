#include "compiler/frontend/source/opengl.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <span>
#include <utility>

#include "compiler/frontend/source/sampler_members.h"
#include "compiler/frontend/source/tokens.h"
#include "compiler/frontend/source/words.h"

namespace lockstep::compiler::frontend {
namespace {

using Pair = std::pair<std::string_view, std::string_view>;

// Versions from these on are compiled as they are, and older ones as the first.
constexpr unsigned kDesktopVersion = 450;
constexpr unsigned kEsVersion = 310;
constexpr unsigned kWebGl1Version = 100;
// Of a built-in array whose index is not a number.
constexpr unsigned kOldArraySize = 4;

// A shader may not declare or define a name that starts with "gl_" or "GL_".
constexpr std::string_view kStandInPrefix = "open";

constexpr Pair kOldFunctions[] = {
    {"texture1D", "texture"},
    {"texture2D", "texture"},
    {"texture3D", "texture"},
    {"textureCube", "texture"},
    {"texture2DProj", "textureProj"},
    {"texture2DLod", "textureLod"},
    {"texture3DLod", "textureLod"},
    {"textureCubeLod", "textureLod"},
    {"texture2DProjLod", "textureProjLod"},
    {"texture2DLodEXT", "textureLod"},
    {"textureCubeLodEXT", "textureLod"},
    {"texture2DProjLodEXT", "textureProjLod"},
    {"texture2DGradEXT", "textureGrad"},
    {"textureCubeGradEXT", "textureGrad"},
};

// Ordinary names in older GLSL, with the version of desktop GLSL that took them.
constexpr std::pair<std::string_view, unsigned> kLaterKeywords[] = {
    {"flat", 130},    {"smooth", 130}, {"layout", 140}, {"sample", 400},  {"patch", 400},
    {"precise", 400}, {"buffer", 430}, {"shared", 430}, {"sampler", ~0U}, {"texture", ~0U},
};

// Older shaders define these for themselves, which clashes with the built-in ones.
constexpr std::string_view kLaterFunctions[] = {
    "acosh",     "asinh", "atanh", "cosh",      "determinant", "fma",          "frexp",
    "inverse",   "isinf", "isnan", "ldexp",     "modf",        "outerProduct", "round",
    "roundEven", "sinh",  "tanh",  "transpose", "trunc"};

// What WebGL needs an extension for, and later versions simply have.
constexpr std::string_view kAbsorbedExtensions[] = {"GL_OES_standard_derivatives",
                                                    "GL_EXT_shader_texture_lod",
                                                    "GL_EXT_frag_depth", "GL_EXT_draw_buffers"};

// The built-in variables that Vulkan lacks, and how to declare what stands in for each.
constexpr Pair kOldVariables[] = {
    {"gl_FragColor", "out vec4 {}"},
    {"gl_FragData", "out vec4 {}[{}]"},
    {"gl_TexCoord", "varying vec4 {}[{}]"},
    {"gl_Vertex", "in vec4 {}"},
    {"gl_Normal", "in vec3 {}"},
    {"gl_Color", "in vec4 {}"},
    {"gl_MultiTexCoord0", "in vec4 {}"},
    {"gl_FrontColor", "out vec4 {}"},
    {"gl_ModelViewMatrix", "uniform mat4 {}"},
    {"gl_ProjectionMatrix", "uniform mat4 {}"},
    {"gl_ModelViewProjectionMatrix", "uniform mat4 {}"},
    {"gl_NormalMatrix", "uniform mat3 {}"},
};

// The sizes are those of the images that a shader without a script gets.
constexpr Pair kShadertoyInputs[] = {
    {"iResolution", "const vec3 {} = vec3(64, 64, 1)"},
    {"iChannelResolution",
     "const vec3 {}[4] = vec3[](vec3(64, 64, 1), vec3(64, 64, 1), vec3(64, 64, 1), vec3(64, 64, "
     "1))"},
    {"iTime", "uniform float {}"},
    {"iGlobalTime", "uniform float {}"},
    {"iTimeDelta", "uniform float {}"},
    {"iFrame", "uniform int {}"},
    {"iFrameRate", "uniform float {}"},
    {"iChannelTime", "uniform float {}[4]"},
    {"iMouse", "uniform vec4 {}"},
    {"iDate", "uniform vec4 {}"},
    {"iSampleRate", "uniform float {}"},
    {"iChannel0", "uniform sampler2D {}"},
    {"iChannel1", "uniform sampler2D {}"},
    {"iChannel2", "uniform sampler2D {}"},
    {"iChannel3", "uniform sampler2D {}"},
};

const Pair* find(std::span<const Pair> table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Pair::first);
  return found != table.end() ? &*found : nullptr;
}

bool is_directive(std::span<const Token> line, std::string_view name) {
  return line.size() > 2 && line[0] == "#" && line[1] == name;
}

bool is_type(Token word) {
  const Token stem = word.substr(0, word.find_first_of("234"));
  return std::ranges::count(std::array{"float", "int", "bool", "vec", "ivec", "bvec", "mat"},
                            stem) != 0;
}

bool has_pair(std::string_view text, bool (*matches)(Token first, Token second)) {
  return std::ranges::any_of(tokens_by_line(text), [&](const std::vector<Token>& line) {
    return std::ranges::adjacent_find(line, matches) != line.end();
  });
}

}  // namespace

bool is_shadertoy(std::string_view text) {
  return text.find("mainImage") != text.npos &&
         has_pair(text,
                  [](Token name, Token next) { return name == "mainImage" && next == "("; }) &&
         !has_pair(text, [](Token name, Token next) { return name == "main" && next == "("; });
}

bool is_for_vulkan(std::string_view text) {
  return has_pair(text, [](Token first, Token second) {
    return (first == "set" && second == "=") || second == "push_constant" ||
           second == "constant_id" || second == "gl_VertexIndex" || second == "gl_InstanceIndex" ||
           (first == "uniform" && (second == "sampler" || second.starts_with("texture") ||
                                   second.starts_with("subpassInput")));
  });
}

bool mixes_kinds_in_a_binding(const SpirvWords& module) {
  using spv::Op;
  std::map<uint32_t, uint32_t> bindings;  // By variable.
  // A type's opcode or a block's decoration, and then the storage class. By type, and by binding.
  using Kind = std::pair<uint32_t, uint32_t>;
  std::map<uint32_t, Kind> of_type;
  std::map<uint32_t, Kind> of_binding;
  bool mixes = false;
  for_each_instruction(module, [&](Op op, std::span<const uint32_t> in) {
    if (op == Op::OpDecorate) {
      if (in[2] == uint32_t(spv::Decoration::Binding)) bindings[in[1]] = in[3];
      if (in[2] == uint32_t(spv::Decoration::BufferBlock)) of_type[in[1]].first = in[2];
    } else if (op == Op::OpTypeImage || op == Op::OpTypeSampledImage) {
      of_type[in[1]].first = uint32_t(op);
    } else if (op == Op::OpTypeArray || op == Op::OpTypeRuntimeArray) {
      of_type[in[1]] = of_type[in[2]];
    } else if (op == Op::OpTypePointer) {
      of_type[in[1]] = {of_type[in[3]].first, in[2]};
    } else if (op == Op::OpVariable && bindings.contains(in[2])) {
      mixes |= of_binding.emplace(bindings[in[2]], of_type[in[1]]).first->second != of_type[in[1]];
    }
  });
  return mixes;
}

OpenGlDialect::OpenGlDialect(std::string_view main_text, isa::Stage stage)
    : stage_(stage), is_shadertoy_(is_shadertoy(main_text)) {
  for (const std::vector<Token>& line : tokens_by_line(main_text)) {
    if (is_directive(line, "version")) {
      std::from_chars(line[2].begin(), line[2].end(), version_);
      is_es_ = version_ == kWebGl1Version || line.back() == "es";
    }
    for (size_t i = 0; i + 3 < line.size(); ++i) {
      if (!line[i].starts_with("gl_") || line[i + 1] != "[") continue;
      unsigned index = kOldArraySize - 1;
      if (line[i + 3] == "]") std::from_chars(line[i + 2].begin(), line[i + 2].end(), index);
      unsigned& size = array_sizes_[std::string(line[i])];
      size = std::max(size, index + 1);
    }
    Token previous;
    for (const Token token : line) {
      if (is_type(std::exchange(previous, token)) &&
          std::ranges::count(kLaterFunctions, token) != 0)
        own_functions_.emplace(token);
      words_.emplace(token);
      if (line[0] == "uniform") uniform_words_.emplace(token);
    }
  }
  if (words_.contains("ftransform")) words_.insert({"gl_ModelViewProjectionMatrix", "gl_Vertex"});
  // Without a #version, these tell WebGL from the oldest OpenGL.
  is_es_ |= version_ == 0 && (is_shadertoy_ || words_.contains("precision"));
}

std::string OpenGlDialect::translate_word(std::string_view word, bool is_called) const {
  if (word == "attribute") return "in";
  if (word == "varying") return stage_ == isa::Stage::kVertex ? "out" : "in";
  if (own_functions_.contains(word)) return fmt::format("{}_", word);
  if (word == "gl_FragDepthEXT") return "gl_FragDepth";
  if (word == "__VERSION__" && version_ != 0) return std::to_string(version_);
  if (const Pair* function = find(kOldFunctions, word)) return std::string(function->second);
  if (word == "GL_ES" || find(kOldVariables, word) != nullptr ||
      std::ranges::count(kAbsorbedExtensions, word) != 0)
    return fmt::format("{}{}", kStandInPrefix, word);
  // GLSL ES 3.0 has the words of desktop GLSL 3.3, and later versions all of them.
  const unsigned like_desktop = !is_es_ || version_ < 300 ? version_
                                : version_ < kEsVersion   ? 330
                                                          : kDesktopVersion;
  for (const auto& [keyword, since] : kLaterKeywords) {
    // A text with no #version may be of any age, if it has the words of a newer one.
    const bool is_name =
        like_desktop < since && (version_ != 0 || since == ~0U || !words_.contains("layout"));
    if (word == keyword && is_name && !is_called) return fmt::format("{}_", word);
  }
  return std::string(word);
}

std::string OpenGlDialect::translate(std::string_view text) const {
  std::string result;
  const char* copied = text.data();
  const auto replace = [&](Token first, Token last, std::string_view by) {
    result.append(copied, first.begin()).append(by);
    copied = last.end();
  };
  for (const std::vector<Token>& line : tokens_by_line(text)) {
    if (is_directive(line, "version")) {
      if (version_ < (is_es_ ? kEsVersion : kDesktopVersion) || line.back() == "compatibility")
        replace(line.front(), line.back(), "");
    } else if (is_directive(line, "extension")) {
      if (std::ranges::count(kAbsorbedExtensions, line[2]) != 0)
        replace(line.front(), line.back(), "");
    } else {
      for (size_t i = 0; i < line.size(); ++i) {
        const bool is_called = i + 1 < line.size() && line[i + 1] == "(";
        replace(line[i], line[i], translate_word(line[i], is_called));
      }
    }
  }
  return hoist_sampler_members(result.append(copied, text.end()));
}

std::string OpenGlDialect::prologue() const {
  std::string text = is_es_ ? fmt::format("#define {}GL_ES 1\n", kStandInPrefix) : "";
  for (const std::string_view extension : kAbsorbedExtensions)
    text += fmt::format("#define {}{} 1\n", kStandInPrefix, extension);
  for (const auto& [name, declaration] : kOldVariables) {
    const auto indexed = array_sizes_.find(name);
    const unsigned size = indexed != array_sizes_.end() ? indexed->second : 1;
    if (words_.contains(name))
      text += translate(fmt::format(fmt::runtime(declaration), name, size)) + ";\n";
  }
  if (words_.contains("ftransform"))
    text += translate("#define ftransform() (gl_ModelViewProjectionMatrix * gl_Vertex)\n");
  for (const auto& [name, declaration] : kShadertoyInputs) {
    if (is_shadertoy_ && words_.contains(name) && !uniform_words_.contains(name))
      text += fmt::format(fmt::runtime(declaration), name) + ";\n";
  }
  return text;
}

std::string OpenGlDialect::epilogue() const {
  return is_shadertoy_
             ? "\nout highp vec4 image_; void main() { mainImage(image_, gl_FragCoord.xy); }\n"
             : "";
}

}  // namespace lockstep::compiler::frontend
