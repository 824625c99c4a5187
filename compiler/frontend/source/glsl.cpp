#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <deque>
#include <utility>

#include "compiler/frontend/source/glsl_limits.h"
#include "compiler/frontend/source/includes.h"
#include "compiler/frontend/source/source.h"
#include "compiler/frontend/source/words.h"
#include "support/file.h"

namespace lockstep::compiler::frontend {
namespace {

constexpr size_t kMaxErrors = 8;
constexpr int kVulkanDialect = 100;
constexpr int kDefaultGlslVersion = 450;
constexpr unsigned kSubgroupSpirvMinor = 3;

class Includer : public glslang::TShader::Includer {
 public:
  explicit Includer(const SourceOptions& options) : options_(options) {}

  // glslang goes on to includeSystem if this fails, and reports only what that says.
  IncludeResult* includeLocal(const char* name, const char* includer, size_t depth) override {
    IncludeResult* result = open(name, includer, depth);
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
    const std::optional<std::string> path = find_include(name, includer, options_);
    if (!path) return keep("", fmt::format("cannot find {}: give its folder with -I", name));
    Result<std::string> text = attempt([&] { return read_text(*path); });
    return text ? keep(*path, std::move(text).value()) : keep("", text.error().what());
  }

  IncludeResult* keep(const std::string& name, std::string text) {
    const std::string& kept = texts_.emplace_back(std::move(text));
    return &results_.emplace_back(name, kept.data(), kept.size(), nullptr);
  }

  const SourceOptions& options_;
  std::deque<std::string> texts_;
  std::deque<IncludeResult> results_;
  IncludeResult* failure_ = nullptr;
};

EShLanguage language(isa::Stage stage) {
  return std::array{EShLangVertex, EShLangFragment, EShLangCompute}[static_cast<int>(stage)];
}

glslang::EShTargetClientVersion oldest_vulkan(unsigned spirv_minor) {
  if (spirv_minor == 0) return glslang::EShTargetVulkan_1_0;
  if (spirv_minor <= 4) return glslang::EShTargetVulkan_1_1;
  return spirv_minor == 5 ? glslang::EShTargetVulkan_1_2 : glslang::EShTargetVulkan_1_3;
}

std::string preamble(std::string_view text, const SourceOptions& options) {
  std::string lines;
  // The extension leaves a mark in the module, so shaders that do not need it go without.
  if (text.find("include") != std::string_view::npos) {
    lines = "#extension GL_GOOGLE_include_directive : enable\n";
  }
  for (std::string define : options.defines) {
    const size_t equals = define.find('=');
    if (equals == std::string::npos) {
      define += " 1";
    } else {
      define[equals] = ' ';
    }
    lines += "#define " + define + "\n";
  }
  return lines;
}

// Turns "ERROR: file:3: text" into "file:LINE: text", counting lines from the top of the file.
std::string place_error(std::string_view error, const SourceOptions& options) {
  const std::string prefix = options.file + ":";
  if (error.starts_with("-1:")) {
    return fmt::format("{}{}: in a -D option:{}", prefix, options.first_line,
                       error.substr(error.find(' ')));
  }
  if (!error.starts_with(prefix)) {
    const size_t colon = error.find(':');
    const bool in_included_file = colon != std::string_view::npos && colon + 1 < error.size() &&
                                  error[colon + 1] >= '0' && error[colon + 1] <= '9';
    if (in_included_file) return std::string(error);
    return fmt::format("{}:{}: {}", options.file, options.first_line, error);
  }
  uint32_t line = 1;
  const char* end = error.data() + error.size();
  const char* rest = std::from_chars(error.data() + prefix.size(), end, line).ptr;
  return fmt::format("{}{}{}", prefix, std::max(line, 1U) + options.first_line - 1,
                     std::string_view(rest, end));
}

// Mends the messages of glslang's that do not say what is wrong.
std::string reword(std::string error) {
  const auto replace = [&](std::string_view old_text, std::string_view new_text) {
    const size_t at = error.find(old_text);
    if (at != std::string::npos) error.replace(at, old_text.size(), new_text);
  };
  replace("'' :  ", "");
  replace("memory exhausted", "statements or brackets are nested too deeply: flatten them");
  error.erase(std::min(error.find(" for header name: "), error.size()));
  // It quotes one byte of a character, which is not UTF-8.
  const size_t quote_end = error.find("' : unexpected token");
  if (quote_end != std::string::npos && static_cast<uint8_t>(error[quote_end - 1]) > 0x7f) {
    error.replace(error.rfind('\'', quote_end - 1), std::string::npos,
                  "only a comment may hold a character that is not ASCII");
  }
  return error;
}

[[noreturn]] void report(std::string_view log, const SourceOptions& options) {
  constexpr std::string_view kMark = "ERROR: ";
  std::vector<std::string> errors;
  while (!log.empty() && errors.size() < kMaxErrors) {
    std::string_view line = log.substr(0, log.find('\n'));
    log.remove_prefix(std::min(line.size() + 1, log.size()));
    line = line.substr(0, line.find_last_not_of(' ') + 1);
    const bool is_summary = line.find("compilation errors.") != std::string_view::npos ||
                            line.find("compilation terminated") != std::string_view::npos;
    if (line.starts_with(' ') && !errors.empty()) {
      errors.back() += line.substr(line.find_first_not_of(' ') - 1);  // The linker's details.
    } else if (line.starts_with(kMark) && !is_summary) {
      const std::string error = reword(place_error(line.substr(kMark.size()), options));
      if (std::ranges::count(errors, error) == 0) errors.push_back(error);
    }
  }
  if (errors.empty()) errors.push_back(place_error("the shader does not compile", options));
  std::string message;
  for (const std::string& error : errors) message += (message.empty() ? "" : "\n") + error;
  invalid("{}", message);
}

// Padding the text with blank lines would be simpler, but GLSL ES wants #version on line 1.
void shift_lines(SpirvWords& words, const SourceOptions& options) {
  uint32_t file_id = 0;
  for_each_instruction(words, [&](spv::Op op, std::span<uint32_t> in) {
    if (op == spv::Op::OpString && string_in(in, 2) == options.file) file_id = in[1];
    if (op == spv::Op::OpLine && in[1] == file_id) in[2] += options.first_line - 1;
  });
}

SpirvWords compile(std::string_view text, isa::Stage stage, const SourceOptions& options,
                   unsigned spirv_minor) {
  static const bool initialized = glslang::InitializeProcess();
  LOCKSTEP_ASSERT(initialized);

  const char* const data = text.data();
  const char* const name = options.file.c_str();
  const int length = static_cast<int>(text.size());
  const std::string preamble_text = preamble(text, options);
  check_glsl_limits(preamble_text, text, options);
  glslang::TShader shader(language(stage));
  shader.setStringsWithLengthsAndNames(&data, &length, &name, 1);
  shader.setPreamble(preamble_text.c_str());
  shader.setEnvInput(glslang::EShSourceGlsl, language(stage), glslang::EShClientVulkan,
                     kVulkanDialect);
  shader.setEnvClient(glslang::EShClientVulkan, oldest_vulkan(spirv_minor));
  shader.setEnvTarget(glslang::EShTargetSpv, static_cast<glslang::EShTargetLanguageVersion>(
                                                 glslang::EShTargetSpv_1_0 | spirv_minor << 8));

  const auto messages = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules |
                                                 EShMsgDebugInfo | EShMsgSuppressWarnings);
  Includer includer(options);
  if (!shader.parse(GetDefaultResources(), kDefaultGlslVersion, false, messages, includer)) {
    report(shader.getInfoLog(), options);
  }
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(messages)) report(program.getInfoLog(), options);

  glslang::SpvOptions spirv_options;
  spirv_options.generateDebugInfo = true;
  SpirvWords words;
  glslang::GlslangToSpv(*program.getIntermediate(language(stage)), words, &spirv_options);
  shift_lines(words, options);
  return words;
}

}  // namespace

Result<SpirvWords> compile_glsl(std::string_view text, isa::Stage stage,
                                const SourceOptions& options) {
  const auto compile_for = [&](unsigned minor) {
    return attempt([&] { return compile(text, stage, options, minor); });
  };
  if (options.spirv_minor) return compile_for(*options.spirv_minor);

  const bool uses_subgroups = text.find("GL_KHR_shader_subgroup") != std::string_view::npos;
  for (unsigned minor = uses_subgroups ? kSubgroupSpirvMinor : 0;; ++minor) {
    Result<SpirvWords> result = compile_for(minor);
    const bool needs_newer = !result && std::strstr(result.error().what(), "SPIR-V") != nullptr;
    if (!needs_newer || minor == kNewestSpirvMinor) return result;
  }
}

void warm_up_glsl() {
  (void)compile_glsl("#version 450\nvoid main() {}\n", isa::Stage::kCompute, {});
}

}  // namespace lockstep::compiler::frontend
