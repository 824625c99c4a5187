// lockstep asm and lockstep disasm.
#include "harness/cli/commands.h"
#include "isa/code_file.h"
#include "isa/isa.h"
#include "support/file.h"

namespace lockstep::harness::cli {
namespace {

class Assemble : public Command {
 public:
  Usage usage() override {
    return {"asm",
            "Assemble text to raw machine code",
            "lockstep compile examples/blur.comp -t gcn >blur.s\n"
            "lockstep asm blur.s -t gcn -o blur.bin",
            {{"file", "", &file_, "Assembly in Mesa's, LLVM's or IGA's syntax", kRequired},
             target_option(&target_),
             {"-o,--output", "OUT", &output_, "Where the code goes", kRequired}}};
  }

  int run() override {
    const isa::Target target = parse_target(target_);
    write_file(output_, isa::assemble(target, read_text(file_), file_).value());
    return kExitGood;
  }

 private:
  std::string file_;
  std::string target_;
  std::string output_;
};

class Disassemble : public Command {
 public:
  Usage usage() override {
    return {"disasm",
            "Print raw machine code as text",
            "lockstep compile examples/blur.comp -t adreno -o blur.bin\n"
            "lockstep disasm blur.bin -t adreno",
            {{"file", "", &file_, "Raw machine code", kRequired},
             target_option(&target_),
             {"-o,--output", "OUT", &output_, "Write the text here, not to standard output"}}};
  }

  int run() override {
    const isa::Target target = parse_target(target_);
    auto listing = isa::disassemble(target, isa::read_raw_code(target, file_).value());
    if (!listing) invalid("{}: {}", file_, listing.error().what());
    print_or_write(output_, isa::to_text(listing.value()));
    return kExitGood;
  }

 private:
  std::string file_;
  std::string target_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> asm_command() { return std::make_unique<Assemble>(); }
std::unique_ptr<Command> disasm_command() { return std::make_unique<Disassemble>(); }

}  // namespace lockstep::harness::cli
