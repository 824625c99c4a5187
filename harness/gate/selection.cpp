#include "harness/gate/selection.h"

#include <xxhash.h>

#include <bit>
#include <map>

#include "harness/gate/artifacts.h"
#include "harness/report/text.h"
#include "harness/script/find_inputs.h"
#include "support/file.h"

namespace lockstep::harness::gate {
namespace {

std::string hash_of(const std::string& text) {
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

// Pictures, dumps and recordings go by a test's contained path.
void check_names_differ(const std::vector<std::string>& paths) {
  std::map<std::string, std::string> owners;
  for (const std::string& path : paths) {
    const auto [owner, is_new] = owners.emplace(contained_path(path), path);
    if (!is_new) {
      invalid("{} and {} would both be saved as {}: name one of them by another path",
              owner->second, path, owner->first);
    }
  }
}

}  // namespace

size_t Selection::result_count() const {
  size_t count = 0;
  for (const uint32_t devices : subjects) count += std::popcount(devices);
  return count;
}

Selection select_tests(const Settings& settings, const Suite& suite,
                       const std::vector<std::string>& labels) {
  const std::vector<std::string> paths = script::find_inputs(
      settings.paths, script::is_script_or_shader, {settings.dump, settings.overrides});
  if (!(settings.output + settings.record + settings.dump + settings.overrides).empty())
    check_names_differ(paths);
  // The targets are under test; or, if there are none, the references.
  const size_t first_subject = settings.targets.empty() ? 0 : settings.references.size();
  Selection selection;
  std::string names;
  bool uses_overrides = false;
  size_t index = 0;
  for (const std::string& path : paths) {
    uint32_t subjects = 0;
    for (size_t device = first_subject; device < labels.size(); ++device) {
      const std::string name = labels[device] + "/" + path;
      if (!suite.is_selected(name)) continue;
      subjects |= 1U << device;
      names += name + '\0';
      uses_overrides |= !settings.overrides.empty() && !suite.is_skipped(name) &&
                        has_overrides(path, labels[device], settings.overrides);
    }
    if (subjects == 0 || index++ % settings.fraction + 1 != settings.fraction_start) continue;
    selection.tests.push_back(path);
    selection.subjects.push_back(subjects);
  }
  if (!settings.overrides.empty() && !uses_overrides) {
    invalid(
        "{} has no assembly for these tests and targets: fill it with --dump, and name the tests "
        "in the same way",
        settings.overrides);
  }
  selection.list_hash = hash_of(names);
  return selection;
}

std::string describe_options(const Settings& settings) {
  std::string words = settings.reproduction_variables + settings.reproduction_options;
  if (!settings.rerun) words += " --no-rerun";
  for (const auto& [option, files] : {std::pair{"--baseline", &settings.baseline_files},
                                      {"--skips", &settings.skip_files},
                                      {"--flakes", &settings.flake_files},
                                      {"--suite", &settings.suite_files}}) {
    for (const std::string& file : *files)
      words += fmt::format(" {} #{}", option, hash_of(read_text(file)));
  }
  return std::string(report::trimmed(words));
}

}  // namespace lockstep::harness::gate
