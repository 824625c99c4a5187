#include "emu/check.h"

#include <algorithm>

#include "emu/adreno/hazard/rules.h"
#include "emu/adreno/timing.h"
#include "emu/gcn/hazard/rules.h"
#include "emu/gcn/timing.h"
#include "emu/gen/hazard/rules.h"
#include "emu/gen/timing.h"
#include "emu/launch/shader.h"
#include "isa/adreno/codec.h"
#include "isa/code_file.h"
#include "isa/common/code.h"
#include "isa/gcn/text.h"
#include "isa/isa.h"

namespace lockstep::emu {
namespace {

// Reads a file's programs one after the other, each from the first byte that is still unread.
class FileCheck {
 public:
  FileCheck(isa::Target target, isa::CodeView code)
      : target_(target), code_(code), read_(code.size()) {}

  hazard::Verdict run() {
    check_program(0);
    for (uint32_t offset = 0; offset < code_.size();) {
      if (const uint32_t skipped = read_[offset] ? 1 : padding_at(offset)) {
        offset += skipped;
      } else if (!attempt([&] { return check_program(offset); })) {
        offset = pass_over(offset);
      }
    }
    verdict_.conclude();
    return std::move(verdict_);
  }

 private:
  // Zeros, and the instructions that fill the gap before an aligned program.
  uint32_t padding_at(uint32_t offset) const {
    constexpr uint32_t kGcnNop = 0xbf800000, kGcnCodeEnd = 0xbf9f0000;
    Result<uint32_t> bytes = attempt([&]() -> uint32_t {
      if (family(target_) == isa::Family::kAdreno)
        return isa::adreno::decode(code_, offset, isa::adreno::model(target_)).opcode ==
                       isa::adreno::Opcode::kNop
                   ? 8
                   : 0;
      if (family(target_) == isa::Family::kGcn) {
        const auto word = isa::read_word<uint32_t>(code_, offset);
        return word == 0 || word == kGcnNop || word == kGcnCodeEnd ? 4 : 0;
      }
      if (isa::read_word<uint64_t>(code_, offset) == 0) return 8;
      const isa::gen::Instruction instruction =
          isa::gen::decode(code_, offset, isa::gen::model(target_));
      return instruction.opcode == isa::gen::Opcode::kNop ? instruction.size() : 0;
    });
    return bytes ? bytes.value() : 0;
  }

  // Returns the size that it read. What follows the first program must be whole to count as one.
  size_t check_program(uint32_t entry) {
    if (family(target_) == isa::Family::kGcn) return check_gcn(entry);
    const bool is_adreno = family(target_) == isa::Family::kAdreno;
    const isa::CodeView rest = code_.subspan(entry);
    const isa::CodeView code = is_adreno ? adreno::cut_at_end(rest, isa::adreno::model(target_))
                                         : gen::cut_at_end(rest, isa::gen::model(target_));
    if (entry != 0 && !isa::has_end(target_, code)) invalid("the program has no end");
    const auto rules =
        is_adreno ? adreno::make_rules(
                        std::make_shared<adreno::Program>(code, isa::adreno::model(target_)))
                  : gen::make_rules(std::make_shared<gen::Program>(code, isa::gen::model(target_)));
    add(hazard::check(*rules, hazard::Reach::kEverything), entry,
        [&] { return isa::disassemble(target_, code).value(); });
    std::fill_n(read_.begin() + entry, code.size(), true);
    return code.size();
  }

  // GCN's programs may share functions and lie in any order, with data between them.
  size_t check_gcn(uint32_t entry) {
    using gcn::Node;
    const auto program =
        std::make_shared<const gcn::Program>(gcn::decode_raw(code_, entry, target_));
    if (program->empty()) return 0;
    if (entry != 0 && program->back().falls_through) invalid("the program has no end");
    const bool is_kernel = std::ranges::any_of(*program, [&](const Node& node) {
      return node.instruction.opcode == gcn::Opcode::s_endpgm && !read_[node.offset];
    });
    const bool is_fragment_of_code = entry == 0 && program->back().falls_through;
    add(hazard::check(*gcn::make_rules(program, entry, is_kernel || is_fragment_of_code)), 0, [&] {
      isa::Listing listing;
      for (const Node& node : *program)
        listing.push_back({node.offset, "", to_text(node.instruction)});
      return listing;
    });
    for (size_t n = 0; n < program->size(); ++n) {
      const Node& node = (*program)[n];
      std::fill_n(read_.begin() + node.offset, node.size, true);
      if (n == 0 || (*program)[n - 1].instruction.opcode != gcn::Opcode::s_getpc_b64) continue;
      if (const auto offset = gcn::pc_relative_offset({&node - 1, 2}, node.instruction.dst))
        addressed_.push_back(*offset);
    }
    return program->size();
  }

  template <class MakeListing>
  void add(hazard::Verdict part, uint32_t base, MakeListing make_listing) {
    if (part.findings.empty() && part.undecided.empty()) return;
    const isa::Listing listing = make_listing();
    const auto move = [&](hazard::Findings& from, hazard::Findings& to) {
      for (Finding& finding : from) {
        quote_instructions(listing, finding);
        finding.offset += base;
        if (finding.cause_offset) *finding.cause_offset += base;
        to.push_back(std::move(finding));
      }
    };
    move(part.findings, verdict_.findings);
    move(part.undecided, verdict_.undecided);
  }

  // Bytes that are no program are constants if the code takes their address and they hide no
  // program's end. Returns where they stop.
  uint32_t pass_over(uint32_t first) {
    isa::Code program_end;
    if (!addressed_.empty())
      gcn::encode({.opcode = gcn::Opcode::s_endpgm, .model = &gcn::model(target_)}, program_end);
    const uint32_t end = std::find(read_.begin() + first, read_.end(), true) - read_.begin();
    bool is_data = std::ranges::any_of(addressed_, [&](int64_t offset) {
      return offset >= 0 && offset <= first &&
             std::find(read_.begin() + offset, read_.begin() + first, true) ==
                 read_.begin() + first;
    });
    for (uint32_t offset = first; is_data && offset + 4 <= end; offset += 4)
      is_data = isa::read_word<uint32_t>(code_, offset) != isa::read_word<uint32_t>(program_end, 0);
    if (!is_data) {
      verdict_.undecided.push_back(
          {.rule = "code.unread",
           .offset = first,
           .message = fmt::format(
               "the {} bytes from here are no whole program, and were not checked", end - first),
           .remedy = "if they are data, cut them off"});
    }
    return end;
  }

  const isa::Target target_;
  const isa::CodeView code_;
  std::vector<bool> read_;          // By byte.
  std::vector<int64_t> addressed_;  // Offsets that the code works out from its program counter.
  hazard::Verdict verdict_;
};

}  // namespace

Result<hazard::Verdict> check(isa::Target target, isa::CodeView code) {
  return attempt([&] { return FileCheck(target, code).run(); });
}

Result<timing::Description> describe_timing(isa::Target target, isa::CodeView code) {
  return attempt([&]() -> timing::Description {
    switch (isa::family(target)) {
      case isa::Family::kAdreno:
        return adreno::describe_timing(adreno::Program(code, isa::adreno::model(target)));
      case isa::Family::kGcn: return gcn::describe_timing(gcn::decode_raw(code, 0, target), target);
      case isa::Family::kGen: {
        const isa::gen::Model& model = isa::gen::model(target);
        return gen::describe_timing(gen::Program(gen::cut_at_end(code, model), model));
      }
    }
    internal_error("no such target");
  });
}

}  // namespace lockstep::emu
