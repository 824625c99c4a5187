#include "harness/stats/collect.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "emu/check.h"
#include "harness/events/events.h"
#include "harness/gate/artifacts.h"
#include "harness/process/pool.h"
#include "harness/report/text.h"
#include "harness/runner/device.h"
#include "harness/script/bare/bare.h"
#include "harness/script/file_kind.h"
#include "harness/script/find_inputs.h"
#include "harness/script/fossilize/pipeline.h"
#include "isa/code_file.h"

namespace lockstep::harness::stats {
namespace {

namespace fs = std::filesystem;
namespace fossilize = script::fossilize;

// What a worker makes of one job.
struct Measured {
  std::vector<std::string> failures;
  std::vector<std::string> skips;
  std::string table_json;
  bool is_library = false;

  auto fields() { return std::tie(failures, skips, table_json, is_library); }
};

bool is_archive(const std::string& path) {
  return script::kind_of(path) == script::FileKind::kArchive;
}

bool is_raw(const std::string& path) {
  return script::kind_of(path) == script::FileKind::kMachineCode;
}

// One file, or a vertex shader and its fragment shader.
using Files = std::vector<std::string>;

struct Job {
  Files files;
  // For one pipeline of an archive.
  std::shared_ptr<const fossilize::Archive> archive;
  fossilize::EntryName pipeline;

  std::string subject() const { return archive ? files[0] + ":" + pipeline.hash : files[0]; }
};

std::vector<Files> pair_up(const std::vector<std::string>& files) {
  // Partners have names that differ only in ".vert" and ".frag", in any letter case.
  std::map<std::string, size_t> unpaired;
  std::vector<Files> jobs;
  for (const std::string& file : files) {
    std::string stem = file;
    const bool is_paired_stage = script::kind_of(file) == script::FileKind::kShader &&
                                 RE2::Replace(&stem, R"((?i)\.(?:vert|frag)([^/]*)$)", "/\\1");
    const auto partner = is_paired_stage ? unpaired.find(stem) : unpaired.end();
    if (partner != unpaired.end() &&
        script::stage_in_name(file) != script::stage_in_name(jobs[partner->second][0])) {
      Files& job = jobs[unpaired.extract(partner).mapped()];
      job.insert(script::stage_in_name(file) == isa::Stage::kVertex ? job.begin() : job.end(),
                 file);
      continue;
    }
    if (is_paired_stage) unpaired[stem] = jobs.size();
    jobs.push_back({file});
  }
  return jobs;
}

// What is whole of a damaged archive is still measured.
void add_pipelines(const std::string& path, std::vector<Job>& jobs, Collection& collection) {
  auto opened =
      attempt([&] { return std::make_shared<fossilize::Archive>(fossilize::Archive::open(path)); });
  if (!opened) {
    collection.failures.emplace_back(opened.error().what());
    return;
  }
  const std::shared_ptr<const fossilize::Archive> archive = opened.value();
  const std::vector<fossilize::EntryName> pipelines = fossilize::pipelines_of(*archive);
  for (const fossilize::EntryName& pipeline : pipelines)
    jobs.push_back({{path}, archive, pipeline});
  if (!archive->damage().empty()) {
    collection.failures.push_back(path + ": " + archive->damage());
  } else if (pipelines.empty()) {
    collection.skips.push_back(path + ": it holds no pipeline");
  }
}

// JSON holds only Unicode. Two names that differ in other bytes must not become one.
std::string as_unicode(const std::string& name) {
  if (report::printable(name) == name) return name;
  std::string escaped;
  for (const unsigned char c : name) {
    escaped += c < ' ' || c > '~' ? fmt::format("\\x{:02x}", c) : std::string(1, c);
  }
  return escaped;
}

// Names do not depend on where the files are: they start from the working folder or, for what is
// outside it, from the folder that holds all the paths given. Where that gives a name which is
// taken, it starts from the working folder too.
class Namer {
 public:
  Namer(const std::vector<std::string>& paths, const std::vector<std::string>& files) {
    for (const std::string& file : files) {
      if (is_within(whole(file), here_)) inside_.insert(whole(file).lexically_relative(here_));
    }
    for (const std::string& path : paths) {
      if (is_within(whole(path), here_)) continue;
      if (outside_.empty()) outside_ = (whole(path) / "").parent_path().parent_path();
      while (!is_within(whole(path), outside_)) outside_ = outside_.parent_path();
    }
  }

  std::string name(const std::string& path) const {
    const fs::path from_outside = whole(path).lexically_relative(outside_);
    const bool starts_here = is_within(whole(path), here_) || inside_.contains(from_outside);
    return as_unicode(starts_here ? whole(path).lexically_relative(here_) : from_outside);
  }

 private:
  // ".." after a link leads up from where the link points.
  static fs::path whole(const std::string& path) {
    fs::path result;
    for (const fs::path& part : fs::absolute(path))
      result = part == ".." ? fs::weakly_canonical(result / part) : result / part;
    return result.lexically_normal();
  }
  static bool is_within(const fs::path& path, const fs::path& folder) {
    return *path.lexically_relative(folder).begin() != "..";
  }

  fs::path here_ = fs::current_path();
  fs::path outside_;
  std::set<fs::path> inside_;
};

Entry measure_raw(const std::string& path, isa::Target target) {
  Entry entry{.code = isa::read_code(target, path).value().code};
  for (const auto& [figure, value] :
       events::estimated_statistics(emu::describe_timing(target, entry.code).value())) {
    entry.figures[figure] = value;
  }
  entry.figures["code_bytes"] = entry.code.size();
  return entry;
}

class Measurer {
 public:
  Measurer(const CollectSettings& settings, const Namer& namer)
      : settings_(settings), namer_(namer) {}

  Measured operator()(const Job& job) {
    measured_ = {};
    table_.clear();
    try {
      job.archive ? measure_pipeline(job) : measure(job.files);
    } catch (const Error& error) {
      note(error.kind() == Error::Kind::kUnsupported ? measured_.skips : measured_.failures,
           job.subject(), error.what());
    }
    measured_.table_json = to_json(table_);
    return measured_;
  }

 private:
  void note(std::vector<std::string>& notes, const std::string& subject,
            std::string_view message) const {
    if (!settings_.execute.compile_only) message = message.substr(0, message.find('\n'));
    notes.push_back(message.starts_with(subject) ? std::string(message)
                                                 : fmt::format("{}: {}", subject, message));
  }

  void measure_pipeline(const Job& job) {
    const std::optional<script::Test> test =
        fossilize::load_pipeline(*job.archive, job.pipeline, job.subject());
    measured_.is_library = !test;
    if (!test) return;
    const auto name_of = [&](const runner::Finding& finding) {
      return namer_.name(job.files[0]) + ":" +
             gate::shader_name(*test, finding.pipeline, *finding.stage);
    };
    for (const isa::Target target : settings_.targets)
      measure_on(target, *test, job.subject(), false, name_of);
  }

  void measure(const Files& job) {
    if (is_raw(job[0])) {
      table_[{namer_.name(job[0]), settings_.targets[0]}] =
          measure_raw(job[0], settings_.targets[0]);
      return;
    }
    const bool runs = script::is_script(job[0]);
    std::vector<script::Shader> shaders;
    for (const std::string& path : runs ? Files() : job)
      shaders.push_back(script::load_shader(path, settings_.load));
    const script::Test test = runs ? script::load_test(job[0], settings_.load).value()
                                   : script::pipeline_around(shaders, settings_.load);
    // Empty for a stage that was only generated to complete the pipeline.
    const auto name_of = [&](const runner::Finding& finding) {
      if (runs)
        return namer_.name(job[0]) + ":" +
               gate::shader_name(test, finding.pipeline, *finding.stage);
      const auto own = std::ranges::find(shaders, finding.stage, &script::Shader::stage);
      return own != shaders.end() ? namer_.name(own->file) : "";
    };
    for (const isa::Target target : settings_.targets)
      measure_on(target, test, job[0], runs, name_of);
  }

  void measure_on(isa::Target target, const script::Test& test, const std::string& path, bool runs,
                  const std::function<std::string(const runner::Finding&)>& name_of) {
    Table found;
    runner::ExecuteOptions options = settings_.execute;
    options.compile_only |= !runs;
    options.timing = options.estimates = true;
    options.detail_observer = [&](const runner::Finding& finding, const protocol::Event& event) {
      const bool is_compiled = finding.kind == protocol::EventKind::kCompiled;
      if (!is_compiled && finding.kind != protocol::EventKind::kExecuted) return;
      const Key key{name_of(finding), target};
      if (key.shader.empty()) return;
      if (!is_compiled) return add_run(found[key], events::shader_run(event));
      found[key] = entry_of(events::compiled_shader(event), runs);
    };
    const runner::Execution execution = runner::execute(test, devices_.target(target), options);
    const std::string subject = Key{path, target}.text();
    // The cost of a wrong result means nothing, and leaving it out makes the report call it lost.
    if (execution.is_sound()) return table_.merge(found);
    const bool unsupported = execution.outcome == runner::Execution::Outcome::kUnsupported;
    note(unsupported ? measured_.skips : measured_.failures, subject,
         execution.expectation_messages.empty() ? execution.problem
                                                : execution.expectation_messages[0]);
  }

  const CollectSettings& settings_;
  const Namer& namer_;
  runner::Devices devices_;
  Measured measured_;
  Table table_;
};

}  // namespace

void Collection::print_problems() const {
  for (const std::string& skip : skips) fmt::print(stderr, "skipped {}\n", report::printable(skip));
  for (const std::string& failure : failures)
    fmt::print(stderr, "failed {}\n", report::printable(failure));
}

Collection collect(const CollectSettings& settings) {
  const std::vector<std::string> files =
      script::find_inputs(settings.paths, [](const std::string& path) {
        return script::is_script_or_shader(path) || is_archive(path);
      });
  const Namer namer(settings.paths, files);
  if (files.empty()) invalid("there is no script or shader in {}", settings.paths[0]);
  Collection collection;
  std::vector<Job> jobs;
  for (const Files& job : pair_up(files)) {
    if (is_raw(job[0]) && settings.targets.size() != 1)
      invalid("{}: raw code does not say its target: give one with -t", job[0]);
    is_archive(job[0]) ? add_pipelines(job[0], jobs, collection) : jobs.push_back({job});
  }
  const auto answers =
      process::map_in_workers<Measured>(jobs.size(), settings.jobs, settings.timeout_seconds, [&] {
        return [&, measurer = std::make_shared<Measurer>(settings, namer)](size_t index) {
          return (*measurer)(jobs[index]);
        };
      });

  std::map<std::string, size_t> libraries;  // By archive.
  for (size_t index = 0; index < jobs.size(); ++index) {
    if (!answers[index]) {
      collection.failures.push_back(jobs[index].subject() +
                                    ": it crashed or timed out; `lockstep run` says more");
      continue;
    }
    std::ranges::copy(answers[index]->failures, std::back_inserter(collection.failures));
    std::ranges::copy(answers[index]->skips, std::back_inserter(collection.skips));
    collection.table.merge(from_json(answers[index]->table_json, jobs[index].subject()));
    if (answers[index]->is_library) ++libraries[jobs[index].files[0]];
  }
  for (const auto& [path, count] : libraries) {
    collection.skips.push_back(
        fmt::format("{}: {}, whose shaders count only where a pipeline links them", path,
                    report::counted(count, "library", "libraries")));
  }
  return collection;
}

}  // namespace lockstep::harness::stats
