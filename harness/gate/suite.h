// What a project says about its tests: baselines, skips, flakes and rules.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/gate/settings.h"
#include "harness/report/baseline.h"
#include "harness/report/results.h"

namespace re2 {
class RE2;
}

namespace lockstep::harness::gate {

// A test's path as a place below another folder: without a leading "/" or "..".
std::string contained_path(const std::string& path);

// Regular expressions, any of which may match anywhere in a name.
class Patterns {
 public:
  // `origin` stands in the error.
  void add(const std::string& pattern, const std::string& origin);
  // One a line. `#` starts a comment line.
  void add_file(const std::string& path);

  bool empty() const { return patterns_.empty(); }
  bool match(const std::string& name) const;

 private:
  std::vector<std::shared_ptr<const re2::RE2>> patterns_;
};

class Suite {
 public:
  explicit Suite(const Settings& settings);

  // These take "<target>/<path>".
  bool is_selected(const std::string& name) const {
    return filters_.empty() || filters_.match(name);
  }
  bool is_skipped(const std::string& name) const { return skips_.match(name); }

  bool fails(report::Status status) const {
    return !report::is_success(status) || (warnings_fail_ && status == report::Status::kWarn);
  }

  // Turns what a test did into what that means, given the baseline and the known flakes.
  report::Status interpret(const std::string& name, report::Status status) const;

  // Adds the suite files' rules for this test, after its own.
  void add_rules(script::Test& test) const;

 private:
  struct Rule {
    Patterns paths;
    script::ComparisonRule rule;
  };

  void read_rules(const std::string& path);

  bool warnings_fail_;
  Patterns filters_;
  Patterns skips_;
  Patterns flakes_;
  report::Baseline baseline_;
  std::vector<Rule> rules_;
};

}  // namespace lockstep::harness::gate
