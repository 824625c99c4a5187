// lockstep manual and lockstep completion, both made from the commands' own tables.
#include "harness/cli/commands.h"
#include "harness/report/text.h"
#include "support/error.h"

namespace lockstep::harness::cli {
namespace {

using report::replaced;

bool is_positional(const Option& option) { return option.names[0] != '-'; }

// The mark in front keeps a line from being read as a request.
std::string roff(std::string_view text) {
  return "\\&" + replaced(replaced(text, '\\', "\\e"), '-', "\\-");
}

std::string manual_page() {
  std::string page = R"(.TH LOCKSTEP 1 "" Lockstep "User Commands"
.SH NAME
lockstep \- run shaders on three emulated GPUs, and check them against a Vulkan device
.SH SYNOPSIS
.B lockstep
.I COMMAND
.RI [ OPTION ]...
.SH DESCRIPTION
Lockstep compiles GLSL and SPIR\-V to the machine code of an Adreno 660 (adreno), an AMD gfx900 (gcn)
and an Intel Gen9 (gen).
It runs that code while checking hazards and counting cycles, and compares the results with a reference.
.SH COMMANDS
)";
  for (const auto& command : all_commands()) {
    const Usage usage = command->usage();
    page += fmt::format(".SS lockstep {}\n{}.\n", usage.name, roff(usage.summary));
    for (const Option& option : usage.options) {
      page += fmt::format(".TP\n\\f{}{}\\fR \\fI{}\\fR\n{}\n", is_positional(option) ? 'I' : 'B',
                          roff(replaced(option.names, ',', ", ")), roff(option.value_name),
                          roff(option.help));
    }
    page += fmt::format(".PP\n.EX\n{}\n.EE\n", roff(usage.examples));
  }
  return page + R"(.SH EXIT STATUS
0 if all is good, 1 if a test, check or gate failed, and 2 for bad usage or unreadable input.
.SH SEE ALSO
The pages in
.IR share/doc/lockstep .
)";
}

std::string completion_script() {
  std::string names;
  std::string cases;
  for (const auto& command : all_commands()) {
    const Usage usage = command->usage();
    names += fmt::format("{} ", usage.name);
    cases += fmt::format("    {}) words='--help", usage.name);
    for (const Option& option : usage.options) {
      if (!is_positional(option)) cases += " " + replaced(option.names, ',', " ");
    }
    cases += "' ;;\n";
  }
  return fmt::format(R"(_lockstep() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  [[ $word == -* ]] && case ${{COMP_WORDS[1]}} in
{}  esac
  case ${{COMP_WORDS[COMP_CWORD - 1]}} in
    -t | --target) words='adreno gcn gen' ;;
    --allocator) words='ssa graph' ;;
    --debug) words='spill-all full-sync full-nop no-sched no-opt print' ;;
  esac
  ((COMP_CWORD == 1)) && words='{}--help --version'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _lockstep lockstep
)",
                     cases, names);
}

class Printer : public Command {
 public:
  Printer(Usage usage, std::string (*make)()) : usage_(std::move(usage)), make_(make) {
    usage_.options = {{"-o,--output", "FILE", &output_, "Write it here, not to standard output"}};
  }

  Usage usage() override { return usage_; }

  int run() override {
    print_or_write(output_, make_());
    return kExitGood;
  }

 private:
  Usage usage_;
  std::string (*make_)();
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> manual_command() {
  return std::make_unique<Printer>(
      Usage{"manual", "Print the manual page", "lockstep manual -o lockstep.1"}, manual_page);
}

std::unique_ptr<Command> completion_command() {
  return std::make_unique<Printer>(Usage{"completion", "Print a completion script for bash",
                                         "lockstep completion -o lockstep.bash"},
                                   completion_script);
}

}  // namespace lockstep::harness::cli
