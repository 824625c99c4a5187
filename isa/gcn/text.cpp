#include "isa/gcn/text.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

#include "isa/gcn/codec.h"
#include "isa/gcn/parse.h"
#include "isa/gcn/syntax.h"
#include "support/error.h"

namespace lockstep::isa::gcn {
namespace {

constexpr std::array<std::string_view, 1> kCommentMarks{"//"};

bool is_branch(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  return row.src[0] == Type::kLabel || row.src[1] == Type::kLabel;
}

void append_dword(Code& code, uint32_t word) {
  const auto bytes = std::bit_cast<std::array<uint8_t, 4>>(word);
  code.insert(code.end(), bytes.begin(), bytes.end());
}

bool text_gives_bytes(const Instruction& instruction, CodeView bytes) {
  Result<Code> again = attempt([&] {
    const std::string text = to_text(instruction);
    Scanner scanner(text);
    Code code;
    encode(parse_instruction(scanner).instruction, code);
    return code;
  });
  return again && std::ranges::equal(again.value(), bytes);
}

std::string bits_comment(CodeView bytes) {
  std::string comment = fmt::format(" {}", syntax::kBitsComment);
  for (size_t offset = 0; offset < bytes.size(); offset += 4) {
    uint32_t word = 0;
    std::memcpy(&word, &bytes[offset], sizeof(word));
    comment += fmt::format(" {:#010x}", word);
  }
  return comment;
}

// The bytes of a bits comment, if they are the instruction that `text` shows.
std::optional<Code> matching_bits(std::string_view comment, std::string_view text) {
  Scanner scanner(comment);
  if (!scanner.accept(syntax::kBitsComment)) return std::nullopt;
  Code code;
  while (const std::optional<int64_t> word = scanner.integer()) append_dword(code, *word);
  Result<Decoded> decoded = attempt([&] { return decode(code, 0); });
  if (!decoded || decoded->size != code.size()) return std::nullopt;
  text = text.substr(0, text.find_last_not_of(" \t") + 1);
  if (to_text(decoded->instruction) != text) return std::nullopt;
  return code;
}

class Assembler {
 public:
  // The first pass finds the labels, and the second uses them.
  Code run(std::string_view text, std::string_view file) {
    for (const bool resolve : {false, true}) {
      code_.clear();
      scan_lines(
          text, file, kCommentMarks,
          [&](std::string_view name) {
            if (!resolve) labels_.define(name, code_.size());
          },
          [&](Scanner& scanner) { statement(scanner.rest(), resolve); });
    }
    return std::move(code_);
  }

 private:
  void statement(std::string_view line, bool resolve) {
    const std::string_view text = line.substr(0, line.find(';'));
    Scanner scanner(text);
    if (scanner.at_end()) return;
    if (scanner.accept(".")) return directive(scanner);
    if (const std::optional<Code> bits = matching_bits(line.substr(text.size()), text)) {
      code_.insert(code_.end(), bits->begin(), bits->end());
      return;
    }
    Parsed parsed = parse_instruction(scanner);
    if (resolve && !parsed.label.empty()) {
      const int64_t dwords = (int64_t{labels_.position(parsed.label)} - std::ssize(code_)) / 4 - 1;
      if (dwords < INT16_MIN || dwords > INT16_MAX) {
        invalid("label '{}' is out of a branch's reach", parsed.label);
      }
      parsed.instruction.imm = static_cast<int32_t>(dwords);
    }
    encode(parsed.instruction, code_);
  }

  void directive(Scanner& scanner) {
    if (!scanner.accept("text")) {
      if (!scanner.accept("long")) scanner.fail("the directive .text or .long");
      do {
        append_dword(code_, scanner.expect_integer(INT32_MIN, UINT32_MAX));
      } while (scanner.accept(","));
    }
    scanner.expect_end();
  }

  Labels labels_;
  Code code_;
};

// Only targets at an instruction, or just past the last, can have a label.
std::map<int64_t, std::string> name_targets(const std::vector<Decoded>& program, size_t size) {
  std::map<int64_t, std::string> labels;
  for (const Decoded& decoded : program) {
    if (!is_branch(decoded.instruction)) continue;
    const int64_t target = branch_target(decoded.instruction, decoded.offset);
    if (target == static_cast<int64_t>(size) ||
        std::ranges::binary_search(program, target, {},
                                   [](const Decoded& d) { return int64_t{d.offset}; })) {
      labels[target];
    }
  }
  unsigned number = 0;
  for (auto& [target, name] : labels) name = fmt::format("L{}", number++);
  return labels;
}

}  // namespace

Listing disassemble(CodeView code) {
  const std::vector<Decoded> program = decode(code);
  const std::map<int64_t, std::string> labels = name_targets(program, code.size());
  const auto label_at = [&](int64_t offset) {
    const auto found = labels.find(offset);
    return found == labels.end() ? std::string() : found->second;
  };
  Listing listing;
  for (const auto& [instruction, offset, size] : program) {
    const CodeView bytes = code.subspan(offset, size);
    std::string text = to_text(
        instruction, is_branch(instruction) ? label_at(branch_target(instruction, offset)) : "");
    if (!text_gives_bytes(instruction, bytes)) text += bits_comment(bytes);
    listing.push_back({offset, label_at(offset), std::move(text)});
  }
  if (std::string last = label_at(std::ssize(code)); !last.empty()) {
    listing.push_back({static_cast<uint32_t>(code.size()), std::move(last), ""});
  }
  return listing;
}

Code assemble(std::string_view text, std::string_view file) { return Assembler().run(text, file); }

}  // namespace lockstep::isa::gcn
