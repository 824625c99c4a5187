// Files in, tests out.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/script/test.h"
#include "support/error.h"

namespace lockstep::harness::script {

struct LoadOptions {
  std::vector<std::string> include_folders;
  std::vector<std::string> defines;  // NAME or NAME=VALUE.

  // For a shader without a script.
  std::optional<isa::Stage> stage;
  std::string entry_point;
  std::vector<std::string> specializations;  // ID=VALUE.
  uint64_t seed = 1;
};

// AmberScript, VkRunner's language, Amber's dialect of that, or a capture.
bool is_script(std::string_view path);

// Reads a script, and compiles its shaders. A bare shader gets a test made around it. An error of
// kind kUnsupported names what the file needs that Lockstep lacks.
Result<Test> load_test(const std::string& path, const LoadOptions& options = {});

// The same for a script in memory. `path` chooses the language, and stands in messages.
Result<Test> parse_test(std::string_view text, const std::string& path,
                        const LoadOptions& options = {});

// One shader file, GLSL or SPIR-V, with its stage and module.
Shader load_shader(const std::string& path, const LoadOptions& options);

// The id in "ID=VALUE". Throws unless the value is a number, true or false.
uint32_t specialized_id(std::string_view text);

// Reads "ignore RESOURCE" or "tolerance RESOURCE VALUE[%]".
ComparisonRule parse_rule(std::string_view text, const std::string& file, uint32_t line);

}  // namespace lockstep::harness::script
