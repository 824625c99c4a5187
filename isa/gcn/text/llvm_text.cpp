#include <algorithm>

#include "isa/gcn/text/llvm.h"

namespace lockstep::isa::gcn {
namespace {

// clang-format off
constexpr std::string_view kSilentDirectives[] = {
    ".addrsig", ".addrsig_sym", ".amdgpu_hsa_kernel", ".amdgpu_lds", ".amdhsa_code_object_version",
    ".comm", ".file", ".global", ".globl", ".hidden", ".hsa_code_object_isa",
    ".hsa_code_object_version", ".ident", ".loc", ".local", ".protected", ".set", ".size", ".type",
    ".weak"};
// Each is closed by its own name after ".end".
constexpr std::string_view kBlocks[] = {
    ".amd_amdgpu_hsa_metadata", ".amd_kernel_code_t", ".amdgpu_metadata", ".amdgpu_pal_metadata",
    ".amdhsa_kernel"};
// clang-format on

class LineFilter {
 public:
  bool is_code(std::string_view line, const Model& model) {
    Scanner scanner(line);
    const std::string_view word = scanner.label();
    if (!block_end_.empty()) {
      if (word == block_end_) block_end_.clear();
      return false;
    }
    if (!word.starts_with('.') || scanner.accept(":")) return in_code_;
    if (word == ".amdgcn_target" || word == ".amd_amdgpu_isa") {
      if (line.find(model.name) == line.npos)
        unsupported("this code is for {}, not {}", scanner.rest(), model.name);
    } else if (std::ranges::count(kBlocks, word) != 0) {
      block_end_ = fmt::format(".end_{}", word.substr(1));
    } else if (word == ".text" || word == ".data" || word == ".bss" || word == ".section") {
      scanner.accept("\"");
      in_code_ = (word == ".section" ? scanner.label() : word).starts_with(".text");
    } else if (std::ranges::count(kSilentDirectives, word) == 0 && !word.starts_with(".cfi_")) {
      return in_code_;
    }
    return false;
  }

  const std::string& awaited() const { return block_end_; }

 private:
  bool in_code_ = true;
  std::string block_end_;
};

// Both forms give a distance, of which an instruction takes one half.
uint32_t half_of(int64_t distance, bool high) { return high ? distance >> 32 : distance; }

uint32_t read_difference(Scanner& scanner, Statement& statement) {
  const std::optional<int64_t> to = statement.offset_of(scanner.label());
  scanner.expect("-");
  const std::optional<int64_t> from = statement.offset_of(scanner.label());
  scanner.expect(")");
  const bool high = scanner.accept(">>");
  if (!high) scanner.expect("&");
  scanner.expect_integer(high ? 32 : UINT32_MAX, high ? 32 : UINT32_MAX);
  return half_of(to.value_or(0) - from.value_or(0), high);
}

}  // namespace

std::string keep_code_lines(std::string_view text, std::string_view file, const Model& model) {
  std::string kept;
  LineFilter filter;
  uint32_t last = 0;
  scan_lines(text, file, [&](std::string_view line, uint32_t number) {
    if (filter.is_code(line, model)) kept += line;
    kept += '\n';
    last = number;
  });
  if (!filter.awaited().empty()) fail_at_line(file, last, filter.awaited() + " is missing");
  return kept;
}

std::optional<uint32_t> read_symbolic_literal(Scanner& scanner, Statement& statement) {
  if (scanner.accept("(")) return read_difference(scanner, statement);
  Scanner probe = scanner;
  const std::string_view symbol = probe.label();
  if (symbol.empty() || !probe.accept("@")) return std::nullopt;
  scanner = probe;
  const std::string_view kind = scanner.word("@");
  const int64_t addend = scanner.accept("+") ? scanner.expect_integer(0, INT32_MAX) : 0;
  const std::optional<int64_t> place = statement.offset_of_symbol(symbol);
  if (!place || !kind.starts_with("rel32")) return 0;
  // The distance is from the literal, which is the instruction's second dword.
  return half_of(*place + addend - (statement.offset + 4), kind.ends_with("@hi"));
}

}  // namespace lockstep::isa::gcn
