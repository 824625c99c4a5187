#include "isa/adreno/text.h"

#include "isa/adreno/codec.h"
#include "isa/adreno/spelling.h"
#include "isa/common/code.h"
#include "isa/common/disassembler.h"
#include "support/error.h"

namespace lockstep::isa::adreno {
namespace {

constexpr std::string_view kCommentMarks[] = {";", "//"};
constexpr std::string_view kUnusedBitsMark = "//! xor=";

void encode_statement(const Model& model, Statement& statement, Code& code) {
  Instruction instruction;
  Scanner scanner(statement.text);
  Spelling spelling(scanner, statement, model);
  syntax(spelling, instruction);
  scanner.expect_end();

  // The encoder drops what a format has no bits for, such as a modifier or a mix of sizes.
  const std::string encoded = to_text(decode(encode(instruction), model));
  if (encoded != to_text(instruction)) invalid("cannot be encoded; the nearest is '{}'", encoded);
  Scanner comment(statement.comment);
  const int64_t unused =
      comment.accept(kUnusedBitsMark) ? comment.expect_integer(INT64_MIN, INT64_MAX) : 0;
  append_word(code, encode(instruction) ^ static_cast<uint64_t>(unused));
}

std::string label_name(uint32_t offset, unsigned /*rank*/) {
  return fmt::format("l{}", offset / kInstructionBytes);
}

int64_t branch_target(const Instruction& branch, uint32_t offset) {
  return offset + int64_t{branch.offset} * kInstructionBytes;
}

}  // namespace

std::string to_text(const Instruction& instruction, std::string_view target_label) {
  Instruction copy = instruction;
  Spelling spelling(target_label);
  syntax(spelling, copy);
  return spelling.take_text();
}

Listing disassemble(CodeView code, const Model& model) {
  const std::vector<Instruction> program = decode_program(code, model);
  std::vector<uint32_t> starts;
  std::vector<int64_t> targets;
  for (const Instruction& instruction : program) {
    starts.push_back(starts.size() * kInstructionBytes);
    if (has_branch_target(instruction.opcode)) {
      targets.push_back(branch_target(instruction, starts.back()));
    }
  }
  Listing listing = start_listing(starts, code.size(), std::move(targets), label_name);
  for (size_t n = 0; n < program.size(); ++n) {
    listing[n].text = to_text(program[n], label_at(listing, branch_target(program[n], starts[n])));
    if (const uint64_t unused = encode(program[n]) ^ read_word<uint64_t>(code, starts[n]))
      listing[n].text += fmt::format("  {}{:#x}", kUnusedBitsMark, unused);
  }
  return listing;
}

Code assemble(std::string_view text, std::string_view file, SourceLines* lines,
              const Model& model) {
  return isa::assemble({kCommentMarks, std::bind_front(encode_statement, model)}, text, file,
                       lines);
}

}  // namespace lockstep::isa::adreno
