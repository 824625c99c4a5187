#include "isa/adreno/text.h"

#include "isa/adreno/spelling.h"
#include "support/error.h"

namespace lockstep::isa::adreno {
namespace {

constexpr std::string_view kCommentMarks[] = {";", "//"};

Instruction parse(Scanner& scanner, const Labels& labels, uint32_t position) {
  Instruction instruction;
  Spelling spelling(scanner, labels, position);
  syntax(spelling, instruction);
  scanner.expect_end();

  // The encoder drops what a format has no bits for, such as a modifier or a mix of sizes.
  const std::string encoded = to_string(decode(encode(instruction)));
  if (encoded != to_string(instruction)) invalid("cannot be encoded; the nearest is '{}'", encoded);
  return instruction;
}

}  // namespace

std::string to_string(const Instruction& instruction, std::string_view target_label) {
  Instruction copy = instruction;
  Spelling spelling(target_label);
  syntax(spelling, copy);
  return spelling.take_text();
}

Listing disassemble(CodeView code) {
  const std::vector<Instruction> program = decode_program(code);
  Listing listing(program.size() + 1);
  for (size_t n = 0; n < listing.size(); ++n) listing[n].offset = n * kInstructionBytes;
  for (int64_t n = 0; n < std::ssize(program); ++n) {
    const int64_t target = n + program[n].offset;
    std::string label;
    if (has_branch_target(program[n].opcode) && target >= 0 && target < std::ssize(listing)) {
      label = listing[target].label = fmt::format("l{}", target);
    }
    listing[n].text = to_string(program[n], label);
  }
  if (listing.back().label.empty()) listing.pop_back();
  return listing;
}

Code assemble(std::string_view text, std::string_view file) {
  Labels labels;
  uint32_t count = 0;
  scan_lines(
      text, file, kCommentMarks, [&](std::string_view name) { labels.define(name, count); },
      [&](Scanner&) { ++count; });
  Code code;
  scan_lines(
      text, file, kCommentMarks, [](std::string_view) {},
      [&](Scanner& line) { append(code, parse(line, labels, code.size() / kInstructionBytes)); });
  return code;
}

}  // namespace lockstep::isa::adreno
