// From the paths on a command line to files, in the same way for every command.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace lockstep::harness::script {

using FileFilter = std::function<bool(const std::string& path)>;

bool is_script_or_shader(const std::string& path);

// Each file that is named, and each wanted file below a folder that is named: sorted, with no name
// twice. Links are followed, and no folder is read twice, nor one of `excluded` at all. What was
// passed over is counted on standard error. Pipes are read now, so that workers inherit their
// bytes.
std::vector<std::string> find_inputs(const std::vector<std::string>& paths,
                                     const FileFilter& is_wanted = is_script_or_shader,
                                     const std::vector<std::string>& excluded = {});

}  // namespace lockstep::harness::script
