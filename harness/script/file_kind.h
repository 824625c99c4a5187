// What a file holds, by its name in any letter case. Where the name does not tell, its text may.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "harness/script/test.h"

namespace lockstep::harness::script {

enum class FileKind : uint8_t { kScript, kCapture, kShader, kMachineCode, kArchive, kOther };

// A shader is one that can run by itself: not a header, nor a stage that Lockstep lacks.
FileKind kind_of(const std::string& path);

// With its dot, in lower case. Empty if there is none, as for a pipe.
std::string extension_of(std::string_view path);

// A dump names code as "main.comp.gcn.s".
bool is_for_another_target(const std::string& path, std::string_view target);

// "x.frag", "x.frag.glsl", "x_ps.hlsl" and "x.frag.spv" are all fragment shaders. Throws for a
// stage that Lockstep lacks.
std::optional<isa::Stage> stage_in_name(std::string_view path);
// For HLSL and Shadertoy's GLSL, whose text tells.
std::optional<isa::Stage> stage_in_text(std::string_view text, Language language);

// Of a shader that is text. Throws for a language that must be compiled to SPIR-V first.
Language language_of(const std::string& path, std::string_view text);

}  // namespace lockstep::harness::script
