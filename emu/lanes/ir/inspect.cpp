#include "emu/lanes/ir/inspect.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/error.h"

namespace lockstep::emu::lanes {
namespace {

using Role = Cell::Role;
using Width = Cell::Width;

constexpr std::array kCodeNames{
    "alu",        "select",          "compare",    "mask_op",       "any",
    "first_lane", "ballot",          "from_words", "read_first",    "uniform_at",
    "varying",    "permute",         "shuffle",    "read_indexed",  "call",
    "load",       "load_formatted",  "image_read", "write_indexed", "write_uniform",
    "store",      "store_formatted", "atomic",     "image_write",   "call_host",
    "fault",      "instruction"};
constexpr std::array kOpNames{"move",
                              "add",
                              "sub",
                              "mul",
                              "mul_add",
                              "mul_high_u",
                              "mul_high_s",
                              "mul16_u",
                              "mul24_u",
                              "mul24_s",
                              "mad_high16",
                              "add3",
                              "min_u",
                              "min_s",
                              "max_u",
                              "max_s",
                              "abs",
                              "add_sat_u",
                              "sub_sat_u",
                              "add_sat_s",
                              "sub_sat_s",
                              "and",
                              "and_not",
                              "or",
                              "xor",
                              "not",
                              "bit_select",
                              "shl",
                              "shr_u",
                              "shr_s",
                              "shl_add",
                              "shl_or",
                              "funnel_shr",
                              "extract_u",
                              "extract_s",
                              "insert_low16",
                              "insert_high16",
                              "pop_count",
                              "leading_zeros",
                              "trailing_zeros",
                              "bit_reverse",
                              "fadd",
                              "fsub",
                              "fmul",
                              "fmad",
                              "ffma",
                              "fdiv",
                              "fmin",
                              "fmax",
                              "fsaturate",
                              "ffloor",
                              "fceil",
                              "ftrunc",
                              "fround_even",
                              "ffract",
                              "frcp",
                              "fsqrt",
                              "frsq",
                              "fexp2",
                              "flog2",
                              "fsin",
                              "fcos",
                              "fsin_turns",
                              "fcos_turns",
                              "f_to_s",
                              "f_to_u",
                              "s_to_f",
                              "u_to_f",
                              "half_to_f",
                              "f_to_half",
                              "f_to_half_toward_zero"};
constexpr std::array kCompareNames{"eq",  "ne",  "lt_u", "le_u", "lt_s",      "le_s",
                                   "feq", "fne", "flt",  "fle",  "funordered"};
constexpr std::array kMaskOpNames{"and", "and_not", "or", "xor"};
static_assert(kCodeNames.size() == static_cast<size_t>(Code::kInstruction) + 1);
static_assert(kOpNames.size() == static_cast<size_t>(Op::kCount));
static_assert(kCompareNames.size() == static_cast<size_t>(Compare::kCount));

std::span<const CellIndex> results_of(const Draft& draft, const Node& node) {
  return std::span(draft.operands).subspan(node.first, node.results);
}

std::span<const CellIndex> sources_of(const Draft& draft, const Node& node) {
  return std::span(draft.operands).subspan(node.first + node.results, node.sources);
}

// A result is %n. A register has its own name, or else is numbered like any other cell.
std::string name_of(const Draft& draft, CellIndex index) {
  if (index == kAbsent) return "_";
  if (index == kAllMask) return "all";
  if (index < kCoverageMasks) return fmt::format("active{}", index - kActiveMasks);
  if (index < kFixedMasks) return fmt::format("coverage{}", index - kCoverageMasks);
  for (const Draft::File& file : draft.files) {
    if (index - file.first < file.count) return file.name(index - file.first);
  }
  const Cell& cell = draft.cells[index];
  switch (cell.role) {
    case Role::kResult: return fmt::format("%{}", index);
    case Role::kUniform: return fmt::format("uniform[{}]", cell.word);
    case Role::kLiteral:
      return cell.width == Width::kMask ? fmt::format("lanes{}", index)
                                        : fmt::format("{:#x}", cell.word);
    case Role::kLaneConstant: return fmt::format("pattern{}", index);
    case Role::kGiven: return fmt::format("input{}", index);
    case Role::kRegister:
    case Role::kVisible: break;
  }
  return fmt::format("register{}", index);
}

std::string list_of(const Draft& draft, std::span<const CellIndex> cells) {
  while (!cells.empty() && cells.back() == kAbsent) cells = cells.first(cells.size() - 1);
  std::string text;
  for (const CellIndex cell : cells) text += (text.empty() ? "" : ", ") + name_of(draft, cell);
  return text;
}

std::string line_of(const Draft& draft, const Node& node) {
  std::string text = node.results != 0 ? list_of(draft, results_of(draft, node)) + " = " : "";
  switch (node.code) {
    case Code::kAlu: text += kOpNames.at(node.op); break;
    case Code::kCompare: text += fmt::format("compare.{}", kCompareNames.at(node.op)); break;
    case Code::kMaskOp: text += fmt::format("mask.{}", kMaskOpNames.at(node.op)); break;
    case Code::kFault: text += "fault " + draft.tables.faults.at(node.detail).finding.rule; break;
    default:
      text += fmt::format("{}[{}]", kCodeNames.at(static_cast<size_t>(node.code)), node.detail);
  }
  if (node.sources != 0) text += " " + list_of(draft, sources_of(draft, node));
  return node.under == kAllMask ? text : text + " under " + name_of(draft, node.under);
}

std::string exit_of(const Draft& draft, const DraftBlock& block) {
  const std::string target =
      block.target ? fmt::format("block {}", draft.label_blocks[block.target.index]) : "the next";
  switch (block.exit) {
    case Exit::kJump: return "jump to " + target;
    case Exit::kBranch:
      return fmt::format("branch to {} under {}", target, list_of(draft, block.taken));
    case Exit::kBarrier: return "barrier";
    case Exit::kEnd: break;
  }
  return "end";
}

bool gives_mask(Code code) {
  return code == Code::kCompare || code == Code::kMaskOp || code == Code::kAny ||
         code == Code::kFirstLane || code == Code::kFromWords;
}

bool takes_mask(Code code, size_t source) {
  switch (code) {
    case Code::kMaskOp:
    case Code::kAny:
    case Code::kFirstLane:
    case Code::kBallot:
    case Code::kInstruction: return true;
    case Code::kSelect: return source == 0;
    case Code::kReadFirst: return source == 1;
    default: return false;
  }
}

class Validator {
 public:
  explicit Validator(const Draft& draft) : draft_(draft), made_in_(draft.cells.size()) {}

  void start_block() { ++block_; }

  // These two return what is wrong, or null.
  const char* check_use(CellIndex cell, bool is_mask) const {
    if (cell >= draft_.cells.size()) return "names no cell";
    if ((draft_.cells[cell].width == Width::kMask) != is_mask) return "mixes a mask and a word";
    const bool is_there = draft_.cells[cell].role != Role::kResult || made_in_[cell] == block_;
    return is_there ? nullptr : "reads a result that its block has not made";
  }

  const char* check(const Node& node) {
    if (const char* wrong = check_use(node.under, true)) return wrong;
    const std::span<const CellIndex> sources = sources_of(draft_, node);
    for (size_t i = 0; i < sources.size(); ++i) {
      if (sources[i] == kAbsent) continue;
      if (const char* wrong = check_use(sources[i], takes_mask(node.code, i))) return wrong;
    }
    for (const CellIndex result : results_of(draft_, node)) {
      const Cell& cell = draft_.cells.at(result);
      if ((cell.width == Width::kMask) != gives_mask(node.code)) return "mixes a mask and a word";
      if (cell.is_register()) continue;
      if (cell.role != Role::kResult) return "writes a constant or an input";
      if (std::exchange(made_in_[result], block_) != 0) return "makes a result a second time";
    }
    return nullptr;
  }

 private:
  const Draft& draft_;
  std::vector<uint32_t> made_in_;  // Blocks count from 1.
  uint32_t block_ = 0;
};

}  // namespace

std::string to_text(const Draft& draft) {
  std::string text;
  for (size_t index = 0; index < draft.blocks.size(); ++index) {
    text += fmt::format("block {}:\n", index);
    for (const Node& node : draft.blocks[index].nodes) {
      if (!node.dead) text += fmt::format("  {:#06x}  {}\n", node.offset, line_of(draft, node));
    }
    text += fmt::format("  {}\n", exit_of(draft, draft.blocks[index]));
  }
  return text;
}

void validate(const Draft& draft, std::string_view after_pass) {
  Validator validator(draft);
  for (const DraftBlock& block : draft.blocks) {
    validator.start_block();
    for (const Node& node : block.nodes) {
      if (const char* wrong = node.dead ? nullptr : validator.check(node))
        internal_error("after {}: `{}` {}", after_pass, line_of(draft, node), wrong);
    }
    for (const CellIndex taken : block.taken) {
      if (const char* wrong = validator.check_use(taken, true))
        internal_error("after {}: `{}` {}", after_pass, exit_of(draft, block), wrong);
    }
  }
}

}  // namespace lockstep::emu::lanes
