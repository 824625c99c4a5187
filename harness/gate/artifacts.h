// The files that a test leaves behind, and those that it picks up: pictures, dumps and overrides.
#pragma once

#include "harness/gate/verdict.h"

namespace lockstep::harness::gate {

// Adds the resources that differ to the result. With a folder, also writes their PNGs, and those
// of all written images if the test failed or `all_images` is set.
void report_resources(const script::Test& test, const Attempt& subject, const std::string& folder,
                      bool all_images, Verdict& verdict);

// "blur.comp": the pipeline's name, with a number if it has several forms, and the stage.
std::string shader_name(const script::Test& test, script::PipelineId pipeline, isa::Stage stage);

// FOLDER/<test>/<shader>.spv
void dump_spirv(const script::Test& test, const std::string& folder);
// FOLDER/<test>/<shader>.<target>.s and .bin
void dump_code(const script::Test& test, isa::Target target, const runner::Execution& execution,
               const std::string& folder);
// Assembles each FOLDER/<test>/<shader>.<target>.s that there is. Throws if one is for no
// shader of the test.
std::vector<runner::CodeOverride> load_overrides(const script::Test& test, isa::Target target,
                                                 const std::string& folder);
bool has_overrides(const std::string& test_path, std::string_view target,
                   const std::string& folder);

// With an underscore for each character but a letter, a digit or a hyphen.
std::string file_name(std::string name);
// Such as ".vert".
std::string stage_suffix(isa::Stage stage);

}  // namespace lockstep::harness::gate
