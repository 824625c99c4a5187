#include "harness/script/shaders/shaders.h"

#include <algorithm>
#include <spirv-tools/optimizer.hpp>

#include "compiler/frontend/reflect.h"
#include "compiler/frontend/source/source.h"
#include "harness/script/file_kind.h"
#include "support/bits.h"
#include "support/file.h"

namespace lockstep::harness::script {
namespace {

namespace frontend = compiler::frontend;

constexpr uint32_t kSpirvMagic = 0x07230203;
constexpr uint32_t kSwappedSpirvMagic = 0x03022307;

frontend::SpirvWords translate(const Shader& shader, const LoadOptions& options) {
  const frontend::SourceOptions source_options{
      .file = shader.file,
      .first_line = shader.first_line,
      .spirv_minor = shader.spirv_minor,
      .include_folders = options.include_folders,
      .defines = options.defines,
      .assigns_bindings = shader.is_bare,
      .hlsl_entry_point =
          shader.is_bare && !options.entry_point.empty() ? options.entry_point : "main"};
  if (shader.language == Language::kSpirvAssembly)
    return frontend::assemble_spirv(shader.source, source_options).value();
  if (shader.language == Language::kSpirvBinary) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(shader.source.data());
    return frontend::load_spirv({bytes, shader.source.size()}, shader.file).value();
  }
  if (!shader.stage)
    invalid("{}: the name does not tell the shader's stage: give --stage", shader.file);
  const auto compile =
      shader.language == Language::kHlsl ? frontend::compile_hlsl : frontend::compile_glsl;
  return compile(shader.source, *shader.stage, source_options).value();
}

void optimize(Shader& shader) {
  spvtools::Optimizer optimizer(SPV_ENV_UNIVERSAL_1_6);
  std::string messages;
  optimizer.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&,
                                   const char* message) { messages += message; });
  std::vector<uint32_t> optimized;
  if (!optimizer.RegisterPassesFromFlags(shader.optimizations) ||
      !optimizer.Run(shader.spirv.data(), shader.spirv.size(), &optimized)) {
    invalid("{}:{}: SHADER_OPTIMIZATION of '{}' failed: {}", shader.file, shader.first_line,
            shader.name, messages);
  }
  shader.spirv = std::move(optimized);
}

bool is_spirv_binary(const Bytes& bytes) {
  const uint32_t first = bytes.size() < sizeof(uint32_t) ? 0 : Field{}.load(bytes.data());
  return first == kSpirvMagic || first == kSwappedSpirvMagic;
}

// Sets the shader's stage, and names the shader after the entry point.
void choose_entry_point(Shader& shader, const LoadOptions& options) {
  const frontend::ModuleInfo module = frontend::describe_module(shader.spirv).value();
  std::string all;
  for (const frontend::EntryPointInfo& entry : module.entry_points) {
    all += fmt::format("{}{} ({})", all.empty() ? "" : ", ", entry.name, entry.model);
    if (!options.entry_point.empty() && entry.name != options.entry_point) continue;
    if (options.stage && entry.stage != options.stage) continue;
    if (!entry.stage) unsupported("{}: Lockstep does not run {} shaders", shader.file, entry.model);
    shader.stage = entry.stage;
    shader.name = entry.name;
    return;
  }
  invalid("{}: no entry point matches --entry and --stage: the module has {}", shader.file, all);
}

}  // namespace

std::string Shader::name_line(uint32_t line) const {
  return frontend::name_line(has_source_lines() ? std::string_view(source) : "", {file, first_line},
                             line);
}

void compile_shader(Shader& shader, const LoadOptions& options) {
  shader.spirv = translate(shader, options);
  if (!shader.optimizations.empty()) optimize(shader);
}

void compile_shaders(Test& test, const LoadOptions& options) {
  for (Shader& shader : test.shaders) compile_shader(shader, options);
  mix_in_preprocessing(test, options);
}

void mix_in_preprocessing(Test& test, const LoadOptions& options) {
  for (const std::string& define : options.defines) test.mix_into_fingerprint(define);
  for (const Shader& shader : test.shaders) {
    if (!shader.has_source_lines() || shader.source.find("include") == std::string::npos) continue;
    test.mix_into_fingerprint({reinterpret_cast<const char*>(shader.spirv.data()),
                               shader.spirv.size() * sizeof(uint32_t)});
  }
}

Shader load_shader(const std::string& path, const LoadOptions& options) {
  const Bytes bytes = read_bytes(path);
  Shader shader{
      .stage = options.stage ? options.stage : stage_in_name(path), .file = path, .is_bare = true};
  if (is_spirv_binary(bytes) || extension_of(path) == ".spv") {
    shader.language = Language::kSpirvBinary;
    shader.source.assign(bytes.begin(), bytes.end());
  } else {
    shader.source = read_text(path);
    shader.language = language_of(path, shader.source);
    if (!shader.stage) shader.stage = stage_in_text(shader.source, shader.language);
  }
  compile_shader(shader, options);
  choose_entry_point(shader, options);
  return shader;
}

}  // namespace lockstep::harness::script
