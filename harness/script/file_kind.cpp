#include "harness/script/file_kind.h"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "compiler/frontend/source/opengl.h"
#include "compiler/frontend/source/tokens.h"
#include "harness/report/text.h"
#include "harness/script/captures/capture.h"
#include "support/file.h"

namespace lockstep::harness::script {
namespace {

using isa::Stage;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) != 0;
}

std::string lower_case(std::string text) {
  for (char& c : text) c = std::tolower(static_cast<unsigned char>(c));
  return text;
}

// These name a language, and leave the stage to the word before them.
bool names_language(std::string_view extension) {
  return is_one_of(extension, {".glsl", ".hlsl", ".spv", ".spvasm"});
}

std::string stage_word(std::string_view path) {
  std::string name = lower_case(std::filesystem::path(path).filename());
  const bool has_language = names_language(extension_of(name));
  if (has_language) name.erase(name.rfind('.'));
  const size_t mark = name.find_last_of(has_language ? "._-" : ".");
  return mark != std::string::npos ? name.substr(mark + 1) : has_language ? name : "";
}

std::optional<Stage> stage_named(std::string_view word) {
  if (is_one_of(word, {"vert", "vertex", "vs", "vsh"})) return Stage::kVertex;
  if (is_one_of(word, {"frag", "fragment", "fs", "fsh", "ps"})) return Stage::kFragment;
  if (is_one_of(word, {"comp", "compute", "cs", "csh"})) return Stage::kCompute;
  return std::nullopt;
}

// Empty if it cannot be read. Whoever loads the file says why.
std::string text_of(const std::string& path) {
  Result<std::string> text = attempt([&] { return read_text(path); });
  return text ? std::move(text).value() : "";
}

bool has_entry_point(const std::string& text) {
  return RE2::PartialMatch(text, R"(\b(main|mainImage)\s*\()");
}

}  // namespace

std::string extension_of(std::string_view path) {
  const size_t dot = path.find_last_of("./");
  return dot == path.npos || path[dot] == '/' ? "" : lower_case(std::string(path.substr(dot)));
}

FileKind kind_of(const std::string& path) {
  const std::string extension = extension_of(path);
  if (is_one_of(extension, {".amber", ".vkscript", ".shader_test", ".vk_shader_test"}))
    return FileKind::kScript;
  if (extension == kCaptureExtension) return FileKind::kCapture;
  if (extension == ".foz") return FileKind::kArchive;
  if (is_one_of(extension, {".s", ".asm", ".bin"})) return FileKind::kMachineCode;
  if (is_one_of(extension, {".spv", ".spvasm", ".vert", ".frag", ".comp"}))
    return FileKind::kShader;
  // The other names are also those of headers, and of C#, F# and PostScript.
  const bool has_stage = stage_named(stage_word(path)).has_value();
  if (has_stage || names_language(extension)) {
    const std::string text = text_of(path);
    const bool runs = has_entry_point(text) &&
                      (has_stage || stage_in_text(text, language_of(path, text)).has_value());
    return runs ? FileKind::kShader : FileKind::kOther;
  }
  std::error_code ignored;
  const bool is_piped_script =
      std::filesystem::is_other(path, ignored) &&
      RE2::PartialMatch(text_of(path), R"((?m)\A#!amber|^\[(test|require|\w+ shader.*)\])");
  return is_piped_script ? FileKind::kScript : FileKind::kOther;
}

bool is_for_another_target(const std::string& path, std::string_view target) {
  const std::string word = extension_of(std::filesystem::path(path).stem().native());
  return !word.empty() && word.substr(1) != target && isa::find_target(word.substr(1));
}

std::optional<Stage> stage_in_name(std::string_view path) {
  const std::string word = stage_word(path);
  if (word == "geom")
    unsupported("{}: Lockstep does not run geometry shaders without a script", path);
  if (is_one_of(word, {"tesc", "tese"}))
    unsupported("{}: Lockstep does not run tessellation shaders without a script", path);
  if (is_one_of(extension_of(path), {".mesh", ".task"}))
    unsupported("{}: Lockstep does not run mesh and task shaders", path);
  if (is_one_of(word, {"rgen", "rchit", "rahit", "rmiss", "rint", "rcall"}))
    unsupported("{}: Lockstep does not run ray tracing", path);
  return stage_named(word);
}

std::optional<Stage> stage_in_text(std::string_view text, Language language) {
  const std::string code = compiler::frontend::without_comments(text);
  if (language == Language::kGlsl)
    return compiler::frontend::is_shadertoy(code) ? std::optional(Stage::kFragment) : std::nullopt;
  if (language != Language::kHlsl) return std::nullopt;
  const auto has = [&](const char* pattern) { return RE2::PartialMatch(code, pattern); };
  const bool computes = has(R"((?i)\[\s*numthreads)");
  const bool shades_pixels = has(R"((?i):\s*SV_(Target|Depth))");
  if (!shades_pixels && !has(R"((?i):\s*SV_Position)"))
    return computes ? std::optional(Stage::kCompute) : std::nullopt;
  // Without a `main`, the file may have entry points of several stages.
  if (computes || !has_entry_point(code)) return std::nullopt;
  return shades_pixels ? Stage::kFragment : Stage::kVertex;
}

Language language_of(const std::string& path, std::string_view text) {
  const std::string extension = extension_of(path);
  if (extension == ".spvasm") return Language::kSpirvAssembly;
  if (extension == ".hlsl") return Language::kHlsl;
  const std::string code = compiler::frontend::without_comments(text);
  const bool is_glsl = extension == ".glsl" || code.find("#version") != std::string::npos;
  const auto has = [&](const char* pattern) {
    return !is_glsl && RE2::PartialMatch(code, pattern);
  };
  const std::string word = report::shell_word(path);
  if (extension == ".slang") {
    invalid("{}: Lockstep does not read Slang. Make SPIR-V of it: slangc {} -target spirv -o a.spv",
            path, word);
  }
  if (extension == ".wgsl" || has(R"(@(compute|vertex|fragment)\b)"))
    invalid("{}: Lockstep does not read WGSL. Make SPIR-V of it: naga {} a.spv", path, word);
  if (has(R"((?m)^\s*OpCapability\s)")) return Language::kSpirvAssembly;
  // Projects that have both languages give HLSL files the same extensions as GLSL's.
  return has(R"((?i):\s*(SV_\w|register\s*\()|\[\s*numthreads|\[\[vk::)") ? Language::kHlsl
                                                                          : Language::kGlsl;
}

}  // namespace lockstep::harness::script
