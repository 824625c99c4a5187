#include "isa/gen/text.h"

#include "isa/common/disassembler.h"
#include "isa/gen/syntax.h"

namespace lockstep::isa::gen {
namespace {

constexpr std::string_view kCommentMarks[] = {"//"};

std::string label_name(uint32_t offset, unsigned /*rank*/) { return "L" + std::to_string(offset); }

}  // namespace

Listing disassemble(CodeView code, const Model& model) {
  const std::vector<Located> program = decode_program(code, model);
  std::vector<uint32_t> starts;
  std::vector<int64_t> targets;
  for (const auto& [offset, instruction] : program) {
    starts.push_back(offset);
    if (instruction.has_jip()) targets.push_back(instruction.jump_origin(offset) + instruction.jip);
    if (instruction.has_uip()) targets.push_back(instruction.jump_origin(offset) + instruction.uip);
  }
  Listing listing = start_listing(starts, code.size(), std::move(targets), label_name);
  for (size_t n = 0; n < program.size(); ++n) {
    listing[n].text = print_line(program[n], fetch(code, starts[n], model).bits, listing, model);
  }
  return listing;
}

Code assemble(std::string_view text, std::string_view file, SourceLines* lines,
              const Model& model) {
  return isa::assemble({kCommentMarks, std::bind_front(parse_line, model)}, text, file, lines);
}

}  // namespace lockstep::isa::gen
