#include <CLI/CLI.hpp>
#include <cstdio>
#include <type_traits>

#include "harness/cli/command.h"
#include "support/error.h"
#include "support/input_guard.h"

namespace lockstep::harness::cli {
namespace {

template <class Value>
CLI::Option* declare(CLI::App& app, const Option& option, Value& value) {
  if constexpr (std::is_same_v<Value, bool>) {
    return app.add_flag(option.names, value, option.help);
  } else {
    CLI::Option* added = app.add_option(option.names, value, option.help);
    added->type_name(option.value_name);
    if constexpr (std::is_arithmetic_v<Value>) {
      added->check(CLI::Validator(CLI::NonNegativeNumber).description(""));
    }
    if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
      if (option.names[0] == '-') added->allow_extra_args(false);
    }
    return added;
  }
}

CLI::App* declare(CLI::App& program, const Usage& usage) {
  CLI::App* app = program.add_subcommand(usage.name, usage.summary);
  app->footer("Examples:\n  " + CLI::detail::find_and_replace(usage.examples, "\n", "\n  "));
  for (const Option& option : usage.options) {
    std::visit([&](auto* value) { declare(*app, option, *value)->required(option.required); },
               option.value);
  }
  return app;
}

int run_program(int argc, char** argv) {
  CLI::App program("Runs shaders on three emulated GPUs, and checks them against a Vulkan device.",
                   "lockstep");
  program.set_version_flag("--version", "lockstep " LOCKSTEP_VERSION);
  program.footer("`lockstep COMMAND --help` lists a command's options, with examples.");
  program.require_subcommand(0, 1);

  const auto commands = all_commands();
  std::vector<CLI::App*> apps;
  for (const auto& command : commands) apps.push_back(declare(program, command->usage()));

  try {
    program.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return program.exit(error) == 0 ? kExitGood : kExitBadInput;
  }
  for (size_t i = 0; i < commands.size(); ++i) {
    if (apps[i]->parsed()) return commands[i]->run();
  }
  fmt::print(stderr, "{}", program.help());
  return kExitBadInput;
}

}  // namespace
}  // namespace lockstep::harness::cli

int main(int argc, char** argv) {
  using namespace lockstep::harness::cli;
  try {
    const lockstep::InputGuard guard;
    const int status = run_program(argc, argv);
    if (std::fflush(stdout) != 0) lockstep::invalid("cannot write to standard output");
    return status;
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "lockstep: %s\n", error.what());
    return kExitBadInput;
  }
}
