#include "isa/gcn/text.h"

#include <algorithm>

#include "isa/common/code.h"
#include "isa/common/disassembler.h"
#include "isa/gcn/codec.h"
#include "isa/gcn/text/llvm.h"
#include "isa/gcn/text/parse.h"
#include "support/error.h"

namespace lockstep::isa::gcn {
namespace {

constexpr std::string_view kCommentMarks[] = {";", "//"};

bool is_branch(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  return row.src[0] == Type::kLabel || row.src[1] == Type::kLabel;
}

bool text_gives_bytes(const Instruction& instruction, CodeView bytes) {
  Result<Code> again = attempt([&] {
    const std::string text = to_text(instruction);
    Scanner scanner(text);
    Code code;
    encode(parse_instruction(scanner, *instruction.model).instruction, code);
    return code;
  });
  return again && std::ranges::equal(again.value(), bytes);
}

std::string bits_comment(CodeView bytes) {
  std::string comment = " ; bits";
  for (size_t offset = 0; offset < bytes.size(); offset += 4) {
    comment += fmt::format(" {:#010x}", read_word<uint32_t>(bytes, offset));
  }
  return comment;
}

std::string without_blanks(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t'; });
  return text;
}

// The bytes of a bits comment, if they are the instruction that `text` shows.
std::optional<Code> matching_bits(std::string_view comment, std::string_view text, Target target) {
  Scanner scanner(comment);
  if (!scanner.accept(";") || !scanner.accept("bits")) return std::nullopt;
  Code code;
  while (const std::optional<int64_t> word = scanner.integer()) append_word<uint32_t>(code, *word);
  for (const bool wave32 : {false, true}) {
    Result<Decoded> decoded = attempt([&] { return decode(code, 0, model(target, wave32)); });
    if (decoded && decoded->size == code.size() &&
        without_blanks(to_text(decoded->instruction)) == without_blanks(std::string(text)))
      return code;
  }
  return std::nullopt;
}

void encode_directive(Scanner& scanner, Code& code) {
  constexpr int kMaxAlignment = 16;
  if (scanner.accept("p2align")) {
    const size_t bytes = size_t{1} << scanner.expect_integer(0, kMaxAlignment);
    while (code.size() % bytes != 0) encode({.opcode = Opcode::s_nop}, code);
  } else {
    if (!scanner.accept("long")) scanner.fail("a directive that llc writes");
    do {
      append_word<uint32_t>(code, scanner.expect_integer(INT32_MIN, UINT32_MAX));
    } while (scanner.accept(","));
  }
  scanner.expect_end();
}

// In dwords from the next instruction.
int32_t branch_distance(Statement& branch, std::string_view label) {
  const int64_t dwords = (branch.offset_of(label).value_or(branch.offset) - branch.offset) / 4 - 1;
  if (dwords < INT16_MIN || dwords > INT16_MAX) {
    invalid("label '{}' is out of a branch's reach", label);
  }
  return static_cast<int32_t>(dwords);
}

void encode_statement(Statement& statement, Code& code, Target target) {
  Scanner scanner(statement.text);
  if (scanner.accept(".")) return encode_directive(scanner, code);
  if (const std::optional<Code> bits = matching_bits(statement.comment, statement.text, target)) {
    code.insert(code.end(), bits->begin(), bits->end());
    return;
  }
  Parsed parsed = parse_instruction(scanner, model(target), &statement);
  if (!parsed.label.empty()) parsed.instruction.imm = branch_distance(statement, parsed.label);
  encode(parsed.instruction, code);
}

// The last SGPR can be a mask only in wave32, so that size reads more.
std::vector<Decoded> decode_in_its_size(CodeView code, Target target) {
  std::vector<Decoded> program = decode_program(code, model(target, true));
  WaveSizeGuess guess;
  for (const Decoded& decoded : program) guess.add(decoded.instruction);
  for (Decoded& decoded : program) decoded.instruction.model = &model(target, guess.is_wave32());
  return program;
}

std::string label_name(uint32_t /*offset*/, unsigned rank) { return fmt::format("L{}", rank); }

}  // namespace

Listing disassemble(CodeView code, Target target) {
  const std::vector<Decoded> program = decode_in_its_size(code, target);
  std::vector<uint32_t> starts;
  std::vector<int64_t> targets;
  for (const auto& [instruction, offset, size] : program) {
    starts.push_back(offset);
    if (is_branch(instruction)) targets.push_back(branch_target(instruction, offset));
  }
  Listing listing = start_listing(starts, code.size(), std::move(targets), label_name);
  for (size_t n = 0; n < program.size(); ++n) {
    const auto& [instruction, offset, size] = program[n];
    const CodeView bytes = code.subspan(offset, size);
    listing[n].text = to_text(instruction, label_at(listing, branch_target(instruction, offset)));
    if (!text_gives_bytes(instruction, bytes)) listing[n].text += bits_comment(bytes);
  }
  return listing;
}

Code assemble(std::string_view text, std::string_view file, SourceLines* lines, Target target) {
  const auto encode_one = [&](Statement& statement, Code& code) {
    encode_statement(statement, code, target);
  };
  return isa::assemble({kCommentMarks, encode_one}, keep_code_lines(text, file, model(target)),
                       file, lines);
}

}  // namespace lockstep::isa::gcn
