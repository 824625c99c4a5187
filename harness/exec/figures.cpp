#include "harness/exec/figures.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "harness/gate/artifacts.h"
#include "harness/report/text.h"
#include "support/file.h"
#include "support/input_guard.h"

namespace lockstep::harness::exec {
namespace {

namespace fs = std::filesystem;

constexpr char kProfileEnding[] = ".profile.txt";
constexpr char kTraceEnding[] = ".trace.json";

bool holds_figures(const std::string& path) {
  std::ifstream file(path);
  for (std::string word; std::getline(file, word, '"');) {
    if (word == "lockstep-stats") return true;
  }
  return false;
}

}  // namespace

Figures::Figures(const Settings& settings) : settings_(settings) {
  const std::string& path = settings.stats;
  for (const std::string& output : {path, beside(kProfileEnding), beside(kTraceEnding)})
    InputGuard::check_output(output);
  std::error_code error;
  if (fs::is_directory(path, error)) invalid("{}: --stats takes a file, not a folder", path);
  if (beside("").empty()) return;
  const fs::path file = fs::weakly_canonical(fs::absolute(path));
  fs::create_directories(file.parent_path(), error);
  if (access(file.parent_path().c_str(), W_OK) != 0)
    invalid("{}: cannot write: {}", path, std::strerror(errno));
  earlier_ = file.string() + ".previous";
  // Which files the program reads cannot be known, so only figures are ever replaced.
  for (const std::string& old : {file.string(), earlier_}) {
    InputGuard::check_output(old);
    if (fs::exists(old) && !fs::is_empty(old) && !holds_figures(old))
      invalid("{} holds something other than figures: send the output elsewhere", old);
  }
  if (fs::exists(file)) fs::rename(file, earlier_);
}

// Empty where the figures go to a device or a pipe.
std::string Figures::beside(const char* ending) const {
  std::error_code absent;
  const std::string& path = settings_.stats;
  if (path.starts_with("/dev/fd/") || path.starts_with("/dev/std") || fs::is_other(path, absent))
    return "";
  return (path.ends_with(".json") ? path.substr(0, path.rfind('.')) : path) + ending;
}

void Figures::add_shader(const Launch& launch, const events::SeenShader& shader) {
  const events::CompiledShader& compiled = shader.compiled;
  if (shaders_.contains({launch.pipeline, compiled.stage})) return;
  const std::string name = launch.name + gate::stage_suffix(compiled.stage);
  shaders_.emplace(std::pair(launch.pipeline, compiled.stage),
                   Shader{name,
                          shader.constants,
                          stats::entry_of(compiled, true),
                          {name, settings_.target, compiled, {shader.file, shader.source}}});
}

bool Figures::has_code(const Launch& launch, const events::CompiledShader& shader) const {
  return shaders_.at({launch.pipeline, shader.stage}).entry.code == shader.code;
}

void Figures::add_launch(const Launch& launch, std::span<const events::ShaderRun> runs) {
  if (std::exchange(frame_, launch.frame) != launch.frame) timeline_.add_frame(launch.frame);
  for (const events::ShaderRun& run : runs) {
    Shader& shader = shaders_.at({launch.pipeline, run.stage});
    stats::add_run(shader.entry, run);
    ++shader.entry.figures["launches"];
    shader.profile.add(run, timeline_);
  }
}

bool Figures::write() {
  stats::Table table;
  std::multimap<uint64_t, const Shader*, std::greater<>> by_cycles;
  for (auto& [key, shader] : shaders_) {
    if (left_out_.contains(key.first)) continue;
    stats::Entry& entry = table[{shader.name, settings_.target}] = shader.entry;
    entry.figures.try_emplace("launches", 0);
    if (settings_.no_code) entry.drop_code();
    by_cycles.emplace(entry.figures.at("cycles"), &shader);
  }
  if (table.empty()) return false;

  std::string outputs = settings_.stats;
  if (!beside("").empty()) {
    std::string summary = fmt::format("{:>14} {:>10}  shader\n", "cycles", "launches");
    std::string details;
    for (const auto& [cycles, shader] : by_cycles) {
      summary +=
          fmt::format("{:>14} {:>10}  {}\n", cycles, shader->profile.launches(), shader->name);
      details += shader->profile.text(
          shader->constants.empty() ? "" : "specialization: " + shader->constants);
    }
    write_file(beside(kProfileEnding), summary + "\n" + details);
    timeline_.finish();
    if (!trace_) invalid("{}: cannot write the timeline", folder_.path());
    fs::copy_file(folder_.path() + "/trace", beside(kTraceEnding),
                  fs::copy_options::overwrite_existing);
    outputs += fmt::format(", {} and {}", beside(kProfileEnding), beside(kTraceEnding));
  }
  write_file(settings_.stats, stats::to_json(table));
  if (!earlier_.empty()) fs::remove(earlier_);
  fmt::print(stderr, "lockstep: the figures of {} are in {}\n",
             report::counted(table.size(), "shader"), report::printable(outputs));
  return true;
}

}  // namespace lockstep::harness::exec
