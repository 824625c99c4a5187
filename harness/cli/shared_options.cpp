#include "harness/cli/shared_options.h"

#include <type_traits>

#include "compiler/options.h"
#include "emu/core/rule_names.h"
#include "harness/events/events.h"
#include "harness/report/text.h"
#include "harness/runner/device.h"
#include "harness/runner/mesa/mesa.h"

namespace lockstep::harness::cli {

void SourceOptions::declare(std::vector<Option>& options) {
  options.insert(
      options.end(),
      {{"-I,--include", "DIR", &load_.include_folders, "Where GLSL's #include looks"},
       {"-D,--define", "NAME[=VALUE]", &load_.defines, "A macro for GLSL"},
       {"--stage", "STAGE", &stage_,
        "vertex, fragment or compute, if the file's name does not tell"},
       {"--entry", "NAME", &load_.entry_point, "The entry point of a shader without a script"},
       {"--spec", "ID=VALUE", &load_.specializations, "A specialization constant of such a shader"},
       {"--seed", "N", &load_.seed, "Fills the inputs of such a shader (default 1)"}});
}

script::LoadOptions SourceOptions::checked() const {
  script::LoadOptions load = load_;
  for (const isa::Stage stage :
       {isa::Stage::kVertex, isa::Stage::kFragment, isa::Stage::kCompute}) {
    if (stage_ == isa::name(stage) || stage_ == isa::name(stage).substr(0, 4)) load.stage = stage;
  }
  if (!stage_.empty() && !load.stage)
    invalid("there is no stage '{}': choose vertex, fragment or compute", stage_);
  for (const std::string& text : load.specializations) script::specialized_id(text);
  return load;
}

void declare_compiler_options(std::vector<Option>& options, runner::ExecuteOptions& execute) {
  options.insert(options.end(),
                 {{"--allocator", "NAME", &execute.allocator,
                   "The register allocator: ssa (default) or graph"},
                  {"--debug", "LIST", &execute.debug,
                   "spill-all, full-sync, full-nop, no-sched, no-opt, print"},
                  {"--max-registers", "N", &execute.max_registers, "Lower the register budget"}});
}

void declare_emulator_options(std::vector<Option>& options, runner::ExecuteOptions& execute) {
  options.insert(options.end(), {{"--mesa", "DRIVER.json", &execute.mesa,
                                  "Test this driver of Mesa's in place of Lockstep's compiler"},
                                 {"--allow", "RULE", &execute.allowed_rules,
                                  "Rules that do not fail a test, as a comma list"},
                                 {"--instruction-limit", "N", &execute.instruction_limit,
                                  "After so many, a wave is taken not to end"}});
}

void check_options(const runner::ExecuteOptions& execute) {
  if (!execute.allocator.empty()) compiler::parse_allocator(execute.allocator);
  compiler::parse_debug(execute.debug);
  emu::parse_rule_names(execute.allowed_rules);
  if (!execute.mesa.empty()) {
    if (!execute.allocator.empty() || !execute.debug.empty() || execute.max_registers != 0) {
      invalid(
          "--allocator, --debug and --max-registers steer Lockstep's compiler, which --mesa "
          "replaces");
    }
    runner::restart_with_mesa(execute.mesa);
  }
  if (const std::string variables = driver_variables(); !variables.empty()) {
    fmt::print(stderr, "lockstep: {}in the environment changes what is checked\n",
               report::printable(variables));
  }
}

std::string driver_variables() {
  std::string words;
  for (const char* name : {"LOCKSTEP_ALLOCATOR", "LOCKSTEP_ALLOW", "LOCKSTEP_DEBUG",
                           "LOCKSTEP_INSTRUCTION_LIMIT", "LOCKSTEP_MAX_REGISTERS"}) {
    if (const char* value = events::environment(name))
      words += fmt::format("{}={} ", name, report::shell_word(value));
  }
  return words;
}

Option no_sanitize_option(bool* is_given) {
  return {"--no-sanitize", "", is_given, "Do not check the shaders for undefined behaviour"};
}

Option fail_on_option(std::string* level) {
  return {"--fail-on", "LEVEL", level, "error (default), or warn to fail on any warning too"};
}

bool fails_on_warnings(const std::string& level) {
  if (!level.empty() && level != "error" && level != "warn")
    invalid("--fail-on takes error or warn, not '{}'", level);
  return level == "warn";
}

void settle_references(std::vector<std::string>& references, std::span<const isa::Target> targets) {
  if (references.empty()) references = {runner::kDefaultReference};
  if (std::erase(references, "none") != 0 && !references.empty())
    invalid("--reference none cannot stand beside another reference");
  if (references.empty() && targets.empty())
    invalid("with no target and no reference, there is nothing to run on");
}

std::string changed_options(const std::vector<Option>& options,
                            const std::vector<Option>& defaults) {
  std::string words;
  for (size_t i = 0; i < options.size(); ++i) {
    const std::string_view names = options[i].names;
    const std::string name = " " + std::string(names.substr(names.find("--")));
    std::visit(
        [&]<class Value>(Value* value) {
          if (*value == *std::get<Value*>(defaults[i].value)) return;
          if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
            for (const std::string& each : *value) words += name + " " + report::shell_word(each);
          } else if constexpr (std::is_same_v<Value, bool>) {
            words += name;
          } else {
            words += name + " " + report::shell_word(fmt::format("{}", *value));
          }
        },
        options[i].value);
  }
  return words;
}

}  // namespace lockstep::harness::cli
