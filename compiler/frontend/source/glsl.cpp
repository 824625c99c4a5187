#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "compiler/frontend/source/glsl_limits.h"
#include "compiler/frontend/source/glslang_log.h"
#include "compiler/frontend/source/includes.h"
#include "compiler/frontend/source/line_directives.h"
#include "compiler/frontend/source/opengl.h"
#include "compiler/frontend/source/source.h"
#include "compiler/frontend/source/words.h"
#include "support/file.h"

namespace lockstep::compiler::frontend {
namespace {

constexpr int kVulkanDialect = 100;
constexpr int kDefaultGlslVersion = 450;
constexpr unsigned kSubgroupSpirvMinor = 3;
constexpr unsigned kBindingsOfAKind = 128;

struct Source {
  std::string_view text;
  isa::Stage stage;
  const SourceOptions& options;
  bool is_hlsl = false;
  std::optional<OpenGlDialect> opengl;
};

// The module quotes its source, and a garbled last word would lose the string's terminator.
std::string with_ascii_end(std::string text) {
  const auto is_ascii = [](unsigned char c) { return c < 0x80; };
  const size_t tail = std::min(text.size(), sizeof(uint32_t));
  if (!std::all_of(text.end() - tail, text.end(), is_ascii)) text.append(sizeof(uint32_t), '\n');
  return text;
}

class Includer : public glslang::TShader::Includer {
 public:
  explicit Includer(const Source& source) : source_(source) {}

  // glslang goes on to includeSystem if this fails, and reports only what that says.
  IncludeResult* includeLocal(const char* name, const char* includer, size_t depth) override {
    IncludeResult* result =
        open(name, !paths_.contains(includer) ? source_.options.file : paths_[includer], depth);
    if (result->headerName.empty()) failure_ = result;
    return result;
  }

  IncludeResult* includeSystem(const char* name, const char* /*includer*/, size_t depth) override {
    return failure_ != nullptr ? std::exchange(failure_, nullptr) : open(name, "", depth);
  }

  void releaseInclude(IncludeResult* /*result*/) override {}

 private:
  // To glslang, a result with no name is a failure, and its text the reason.
  IncludeResult* open(const std::string& name, std::string_view includer, size_t depth) {
    if (depth > kMaxIncludeDepth || results_.size() >= kMaxIncludes) {
      return keep(
          "",
          fmt::format("includes are nested over {} deep, or number over {}: guard {} with #ifndef",
                      kMaxIncludeDepth, kMaxIncludes, name));
    }
    const std::optional<std::string> path = find_include(name, includer, source_.options);
    if (!path) return keep("", fmt::format("cannot find {}: give its folder with -I", name));
    Result<std::string> text = attempt([&] { return read_text(*path); });
    if (!text) return keep("", text.error().what());
    paths_[ascii_name(*path)] = *path;
    return keep(
        ascii_name(*path),
        with_ascii_end(source_.opengl ? source_.opengl->translate(text.value()) : text.value()));
  }

  IncludeResult* keep(const std::string& name, std::string text) {
    const std::string& kept = texts_.emplace_back(std::move(text));
    return &results_.emplace_back(name, kept.data(), kept.size(), nullptr);
  }

  const Source& source_;
  std::map<std::string, std::string> paths_;  // By the names that glslang has.
  std::deque<std::string> texts_;
  std::deque<IncludeResult> results_;
  IncludeResult* failure_ = nullptr;
};

EShLanguage language(isa::Stage stage) {
  return std::array{EShLangVertex,      EShLangFragment,       EShLangCompute,
                    EShLangTessControl, EShLangTessEvaluation, EShLangGeometry}
      .at(static_cast<size_t>(stage));
}

glslang::EShTargetClientVersion oldest_vulkan(unsigned spirv_minor) {
  if (spirv_minor == 0) return glslang::EShTargetVulkan_1_0;
  if (spirv_minor <= 4) return glslang::EShTargetVulkan_1_1;
  return spirv_minor == 5 ? glslang::EShTargetVulkan_1_2 : glslang::EShTargetVulkan_1_3;
}

bool has(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

std::string preamble(std::string_view text, const Source& source) {
  const SourceOptions& options = source.options;
  std::string lines;
  // The extension leaves a mark in the module, so shaders that do not need it go without.
  if (!source.is_hlsl && (has(text, "include") || has(text, "#line")))
    lines = "#extension GL_GOOGLE_include_directive : enable\n";
  for (std::string define : options.defines) {
    const size_t equals = define.find('=');
    if (equals == std::string::npos) {
      define += " 1";
    } else {
      define[equals] = ' ';
    }
    lines += "#define " + define + "\n";
  }
  return source.opengl ? lines + source.opengl->prologue() : lines;
}

// Padding the text with blank lines would be simpler, but GLSL ES wants #version on line 1.
void shift_lines(SpirvWords& words, const SourceOptions& options) {
  std::map<uint32_t, int64_t> shifts;  // By the id of a file's name.
  uint32_t main_file = 0;
  for_each_instruction(words, [&](spv::Op op, std::span<uint32_t> in) {
    if (op == spv::Op::OpString) {
      if (string_in(in, 2) == ascii_name(options.file)) main_file = in[1];
      if (const auto shift = line_shift(string_in(in, 2), options)) shifts[in[1]] = *shift;
    } else if (op == spv::Op::OpLine && shifts.contains(in[1])) {
      in[2] += shifts[in[1]];
      in[1] = main_file;
    }
  });
}

// OpenGL and HLSL number each kind of resource from zero. Stages are kept apart too, since each is
// compiled by itself and has its own block of loose uniforms.
void assign_bindings(glslang::TShader& shader, isa::Stage stage) {
  for (unsigned kind = 0; kind < glslang::EResCount; ++kind) {
    const unsigned range = (stage == isa::Stage::kVertex ? glslang::EResCount : 0) + kind;
    shader.setShiftBinding(static_cast<glslang::TResourceType>(kind), range * kBindingsOfAKind);
  }
}

void configure(glslang::TShader& shader, const Source& source, unsigned spirv_minor) {
  shader.setEnvInput(source.is_hlsl ? glslang::EShSourceHlsl : glslang::EShSourceGlsl,
                     language(source.stage), glslang::EShClientVulkan, kVulkanDialect);
  shader.setEnvClient(glslang::EShClientVulkan, oldest_vulkan(spirv_minor));
  shader.setEnvTarget(glslang::EShTargetSpv, static_cast<glslang::EShTargetLanguageVersion>(
                                                 glslang::EShTargetSpv_1_0 | spirv_minor << 8));
  if (!source.is_hlsl && !source.opengl) return;
  shader.setAutoMapBindings(true);
  shader.setAutoMapLocations(true);
  if (source.options.assigns_bindings) assign_bindings(shader, source.stage);
  if (source.is_hlsl) {
    shader.setEntryPoint(source.options.hlsl_entry_point.c_str());
    shader.setHlslIoMapping(true);
  } else {
    shader.setEnvInputVulkanRulesRelaxed();
    shader.setGlobalUniformBlockName("uniforms");
  }
}

SpirvWords compile(const Source& source, unsigned spirv_minor) {
  static const bool initialized = glslang::InitializeProcess();
  LOCKSTEP_ASSERT(initialized);

  const SourceOptions& options = source.options;
  const std::string text = with_ascii_end(mark_line_directives(
      source.opengl ? source.opengl->translate(source.text) + source.opengl->epilogue()
                    : std::string(source.text)));
  const std::string preamble_text = preamble(text, source);
  const char* const data = text.data();
  const std::string file = ascii_name(options.file);
  const char* const name = file.c_str();
  const int length = static_cast<int>(text.size());
  glslang::TShader shader(language(source.stage));
  shader.setStringsWithLengthsAndNames(&data, &length, &name, 1);
  shader.setPreamble(preamble_text.c_str());
  configure(shader, source, spirv_minor);

  const auto messages = static_cast<EShMessages>(
      EShMsgSpvRules | EShMsgVulkanRules | EShMsgDebugInfo | EShMsgSuppressWarnings |
      (source.is_hlsl ? EShMsgReadHlsl | EShMsgHlslOffsets | EShMsgHlslLegalization : 0));
  Includer includer(source);
  if (!shader.parse(GetDefaultResources(), kDefaultGlslVersion, false, messages, includer))
    throw_errors(shader.getInfoLog(), source.text, options);
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(static_cast<EShMessages>(messages & ~EShMsgSuppressWarnings)))
    throw_errors(program.getInfoLog(), source.text, options);
  // For HLSL, glslang only warns, and would make an empty shader.
  if (has(program.getInfoLog(), "Entry point not found")) {
    invalid("{}:{}: there is no function '{}': name the entry point with --entry", options.file,
            options.first_line, options.hlsl_entry_point);
  }
  const bool is_vulkan_glsl = !source.is_hlsl && !source.opengl;
  if (!is_vulkan_glsl && !program.mapIO()) throw_errors(program.getInfoLog(), source.text, options);

  glslang::SpvOptions spirv_options;
  spirv_options.generateDebugInfo = true;
  // What glslang makes of HLSL is legal only after its optimizer has run.
  spirv_options.disableOptimizer = !source.is_hlsl;
  SpirvWords words;
  glslang::GlslangToSpv(*program.getIntermediate(language(source.stage)), words, &spirv_options);
  shift_lines(words, options);
  if (is_vulkan_glsl) return words;
  // glslang checks the other dialects less well.
  const auto* bytes = reinterpret_cast<const uint8_t*>(words.data());
  return load_spirv({bytes, words.size() * sizeof(uint32_t)}, options.file).value();
}

Result<SpirvWords> compile_in_oldest_version(const Source& source) {
  const std::optional<unsigned> stated = source.options.spirv_minor;
  const bool uses_subgroups = source.is_hlsl ? has(source.text, "Wave") || has(source.text, "Quad")
                                             : has(source.text, "GL_KHR_shader_subgroup");
  for (unsigned minor = stated.value_or(uses_subgroups ? kSubgroupSpirvMinor : 0);; ++minor) {
    Result<SpirvWords> result = attempt([&] { return compile(source, minor); });
    const bool needs_newer = !result && (has(result.error().what(), "SPIR-V 1.") ||
                                         has(result.error().what(), "SPIR-V version"));
    if (!needs_newer || stated || minor == kNewestSpirvMinor) return result;
  }
}

}  // namespace

Result<SpirvWords> compile_glsl(std::string_view text, isa::Stage stage,
                                const SourceOptions& options) {
  return attempt([&] {
    Source source{text, stage, options};
    check_glsl_limits(preamble(text, source), text, options, source.is_hlsl);
    Result<SpirvWords> for_vulkan = compile_in_oldest_version(source);
    const bool fits_vulkan =
        for_vulkan && !(options.assigns_bindings && mixes_kinds_in_a_binding(for_vulkan.value()));
    if (fits_vulkan || !options.assigns_bindings || is_for_vulkan(text))
      return std::move(for_vulkan).value();
    source.opengl.emplace(text, stage);
    return compile_in_oldest_version(source).value();
  });
}

Result<SpirvWords> compile_hlsl(std::string_view text, isa::Stage stage,
                                const SourceOptions& options) {
  return attempt([&] {
    const Source source{text, stage, options, true};
    check_glsl_limits(preamble(text, source), text, options, source.is_hlsl);
    Result<SpirvWords> words = compile_in_oldest_version(source);
    if (words) return std::move(words).value();
    throw Error(words.error().kind(),
                fmt::format("{}\nglslang reads only part of HLSL. If DXC takes this shader, make "
                            "SPIR-V of it with dxc -spirv",
                            words.error().what()));
  });
}

void warm_up_glsl() {
  (void)compile_glsl("#version 450\nvoid main() {}\n", isa::Stage::kCompute, {});
}

}  // namespace lockstep::compiler::frontend
