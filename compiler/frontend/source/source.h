// Shader text to SPIR-V, through glslang and SPIRV-Tools. Safe to call from several threads.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/common/target.h"
#include "support/error.h"

namespace lockstep::compiler::frontend {

using SpirvWords = std::vector<uint32_t>;

inline constexpr unsigned kNewestSpirvMinor = 6;

struct SourceOptions {
  // Where the text stands, for errors and for the module's line information.
  std::string file = "shader";
  uint32_t first_line = 1;

  // N of SPIR-V 1.N. Left out, it is the oldest version in which the shader is valid.
  std::optional<unsigned> spirv_minor;

  // GLSL and HLSL. #include "..." looks beside the including file, then in these folders.
  std::vector<std::string> include_folders;
  std::vector<std::string> defines;  // NAME or NAME=VALUE.

  // Nothing else depends on the shader's bindings and locations, so Lockstep may choose them. That
  // admits the GLSL of OpenGL, WebGL and Shadertoy, and keeps HLSL's kinds of register apart.
  bool assigns_bindings = false;
  std::string hlsl_entry_point = "main";
};

// Each line of an error starts with "file:line: ".
Result<SpirvWords> compile_glsl(std::string_view text, isa::Stage stage,
                                const SourceOptions& options);
Result<SpirvWords> compile_hlsl(std::string_view text, isa::Stage stage,
                                const SourceOptions& options);

// "file:line" for a line of the module, as a #line directive with a file name above it would have
// it.
std::string name_line(std::string_view text, const SourceOptions& options, uint32_t line);

// These two validate the module. What is newer than the validator and means nothing new is first
// put in older terms, which every device then reads too.
Result<SpirvWords> assemble_spirv(std::string_view text, const SourceOptions& options);
// Takes either byte order. Errors start with `file`.
Result<SpirvWords> load_spirv(std::span<const uint8_t> bytes, std::string_view file);

// Compiles a trivial shader. The first compile in a process spends some 80 ms on glslang's
// built-in tables, which a caller can so overlap with other work.
void warm_up_glsl();

}  // namespace lockstep::compiler::frontend
