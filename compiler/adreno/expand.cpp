// From allocated machine IR to the chip's instructions.
#include "compiler/adreno/assembly.h"
#include "support/error.h"

namespace lockstep::compiler::adreno {
namespace {

using chip::Category;
using mir::Operand;
using Kind = chip::Operand::Kind;

// As Mesa encodes it. The chip takes clusters of eight whatever the field says.
constexpr uint16_t kGetLastField = 8;

bool is_address_register(const Operand& operand) {
  return operand.in_registers() && (operand.file == kA0 || operand.file == kA1);
}

chip::Operand translate(const Operand& operand, int32_t relative_offset) {
  const bool is_relative = (operand.modifiers & kRelative) != 0;
  chip::Operand result{.value = static_cast<int32_t>(operand.bits),
                       .half = operand.bytes == 2 || is_address_register(operand),
                       .negate = (operand.modifiers & kNegate) != 0,
                       .absolute = (operand.modifiers & kAbsolute) != 0};
  if (operand.is_constant()) {
    result.kind = (operand.modifiers & kFloatTable) != 0 ? Kind::kFloatTable : Kind::kImmediate;
  } else if (operand.kind == Operand::kSpecial) {
    result.kind = is_relative ? Kind::kRelativeConstant : Kind::kConstant;
  } else if (operand.in_registers()) {
    result.kind = is_relative ? Kind::kRelativeRegister : Kind::kRegister;
    result.value = register_number(operand) + (is_relative ? relative_offset : 0);
  }
  return result;
}

void copy_texture_fields(const Fields& fields, chip::Instruction& out) {
  if (out.opcode == Opcode::kBrcstActive) {
    out.count = fields.count;
  } else {
    out.write_mask = fields.count;
  }
  out.texture = fields.texture;
  out.sampler = fields.sampler;
  out.three_d = fields.three_d;
  out.array = fields.array;
  out.shadow = fields.shadow;
  out.texel_offset = fields.texel_offset;
  out.vector = fields.vector;
  out.has_offset = fields.offset != 0;
  out.one_d = out.opcode == Opcode::kIsam && !fields.vector;
}

chip::Instruction with_fields(Opcode opcode, const Fields& fields) {
  chip::Instruction out{.opcode = opcode,
                        .saturate = fields.saturate,
                        .type = fields.type,
                        .source_type = fields.source_type,
                        .round = fields.round,
                        .condition = fields.condition,
                        .bindless = fields.bindless,
                        .nonuniform = fields.nonuniform,
                        .base = fields.base};
  const Category category = chip::category(opcode);
  if (category >= Category::kTexture) out.offset = fields.offset;
  if (category == Category::kTexture) copy_texture_fields(fields, out);
  if (category == Category::kMemory) {
    out.count = fields.count;
    out.typed = fields.typed;
    out.dimensions = fields.dimensions;
  }
  if (opcode == Opcode::kStc) out.constant_offset = fields.offset;
  if (opcode == Opcode::kGetlast) out.count = kGetLastField;
  out.global = fields.global;
  out.local = fields.local;
  out.reads = out.writes = opcode == Opcode::kFence;
  return out;
}

class Expander {
 public:
  Expander(Assembly& assembly, uint32_t base)
      : assembly_(assembly), blocks_(assembly.blocks), base_(base) {}

  uint32_t start_block() { return assembly_.start_block(); }

  void add(Opcode opcode, mir::Operands defs = {}, mir::Operands uses = {},
           const Fields& fields = {}) {
    Emitted& emitted = blocks_.back().instructions.emplace_back(
        Emitted{with_fields(opcode, fields), {}, {}, line_});
    chip::Instruction& out = emitted.instruction;
    for (size_t n = 0; n < defs.size(); ++n) emitted.writes[n] = span_of(moved(defs[n]));
    if (!defs.empty()) out.dst = translate(moved(defs[0]), fields.offset);
    if (opcode == Opcode::kSwz) out.further_dst[0] = register_number(moved(defs[1]));
    if (opcode == Opcode::kMovmsk) out.repeat = defs[0].bytes / 4 - 1;
    for (size_t n = 0; n < uses.size(); ++n) {
      const Operand use = moved(uses[n]);
      emitted.reads[n] = span_of(use);
      out.uses_a1 |= use.in_registers() && use.file == kA1;
      const bool is_source = !is_address_register(use) && n <= chip::kDescriptor;
      if (is_source) out.src[n] = translate(use, fields.offset);
    }
  }

  void expand(const mir::Program& program) {
    std::vector<uint32_t> starts;
    std::vector<std::pair<uint32_t, mir::BlockId>> branches;
    for (const mir::Block& block : program.blocks) {
      starts.push_back(start_block());
      blocks_.back().instructions.reserve(block.instructions.size());
      for (const mir::Instruction& instruction : block.instructions) expand(instruction);
      if (!block.has_terminator()) continue;
      blocks_.back().divergent = block.instructions.back().fields<Fields>().divergent;
      branches.emplace_back(blocks_.size() - 1, block.target);
    }
    for (const auto& [from, to] : branches) blocks_[from].target = starts[to.index];
    for (const uint32_t block : leaving_) blocks_[block].target = blocks_.size() - 1;
  }

  // Returns the block that it ends.
  uint32_t branch(Opcode opcode, const Operand& predicate, bool divergent) {
    add(opcode, {}, {&predicate, 1});
    blocks_.back().divergent = divergent;
    return start_block() - 1;
  }

 private:
  Operand moved(Operand operand) const {
    if (operand.in_registers() && operand.file == kVector) operand.reg += base_;
    return operand;
  }

  void add(Opcode opcode, const Operand& to, std::initializer_list<Operand> sources) {
    add(opcode, {&to, 1}, {sources.begin(), sources.size()});
  }

  // Adds an instruction that only the lanes which do not take the branch run.
  void unless(Opcode opcode, const Operand& predicate, Opcode inner, const Operand& to,
              std::initializer_list<Operand> sources) {
    const uint32_t skip =
        branch(opcode, predicate, opcode == Opcode::kBr || opcode == Opcode::kGetone);
    add(inner, to, sources);
    const uint32_t after = start_block();
    blocks_[skip].target = after;
  }

  // Each time round, the first cluster that is left has its answer. Its last lane hands on the
  // total, and the other clusters go again.
  void scan_clusters(const mir::Instruction& scan) {
    const Opcode combine = scan.fields<Fields>().combine;
    const Operand& total = scan.def(0);
    add(Opcode::kMov, total, {scan.use(2)});
    const uint32_t head = start_block();
    add(combine, scan.def(1), {scan.use(0), total});
    if (scan.def(2).is_value()) add(combine, scan.def(2), {scan.use(1), total});
    const uint32_t leave = branch(Opcode::kGetlast, {}, true);
    add(Opcode::kMov, total, {scan.def(1)});
    const uint32_t again = branch(Opcode::kGetone, {}, true);
    blocks_[again].target = head;
    blocks_[leave].target = again + 1;
  }

  void expand_macro(const mir::Instruction& macro) {
    const Operand zero = Operand::constant(0);
    const Operand one = Operand::constant(1);
    switch (macro.opcode) {
      case kElect:
        add(Opcode::kMov, macro.def(), {zero});
        return unless(Opcode::kGetone, {}, Opcode::kMov, macro.def(), {one});
      case kVoteAny:
      case kVoteAll:
        add(Opcode::kMov, macro.def(), {one});
        return unless(macro.opcode == kVoteAny ? Opcode::kBany : Opcode::kBall, macro.use(0),
                      Opcode::kMov, macro.def(), {zero});
      case kBallot:
        add(Opcode::kMov, macro.def().slice(0, 4), {zero});
        add(Opcode::kMov, macro.def().slice(4, 4), {zero});
        return unless(Opcode::kBr, inverted(macro.use(0)), Opcode::kMovmsk, macro.def(), {});
      case kReadWhere:
        return unless(Opcode::kBr, inverted(macro.use(1)), Opcode::kMov, macro.def(),
                      {macro.use(0)});
      case kScanClusters: return scan_clusters(macro);
      case kTerminate:
        add(Opcode::kKill, {}, macro.uses());
        return leaving_.push_back(branch(Opcode::kBr, macro.use(0), true));
      default: LOCKSTEP_ASSERT(macro.opcode == kArrive);
    }
  }

  void expand(const mir::Instruction& instruction) {
    line_ = instruction.line;
    if (is_macro(instruction)) return expand_macro(instruction);
    const Opcode opcode = opcode_of(instruction);
    if (opcode != Opcode::kEnd) {
      return add(opcode, instruction.defs(), instruction.uses(), instruction.fields<Fields>());
    }
    for (const Operand& output : instruction.uses()) assembly_.outputs.push_back(span_of(output));
    start_block();
    add(opcode);
  }

  Assembly& assembly_;
  std::vector<Block>& blocks_;
  const uint32_t base_;
  uint32_t line_ = 0;
  std::vector<uint32_t> leaving_;  // Runs that branch to the end.
};

}  // namespace

Span span_of(const Operand& operand) {
  if (!operand.in_registers()) return {};
  constexpr std::array<uint16_t, kFileCount> kFirst{Span::kFirstControl + 4, Span::kFirstControl,
                                                    Span::kFirstControl + 2, Span::kFirstShared, 0};
  return {static_cast<uint16_t>(kFirst[operand.file] + operand.reg / 2),
          static_cast<uint16_t>(operand.bytes / 2)};
}

// One wave is let in, and one lane of it does the work.
void append_preamble(Assembly& assembly, const mir::Program& preamble, uint32_t base) {
  Expander expander(assembly, base);
  expander.start_block();
  const uint32_t other_waves = expander.branch(Opcode::kShps, {}, false);
  const uint32_t other_lanes = expander.branch(Opcode::kGetone, {}, true);
  expander.expand(preamble);
  expander.add(Opcode::kShpe);
  assembly.blocks[other_waves].target = assembly.blocks[other_lanes].target = assembly.size();
}

void append_body(Assembly& assembly, const mir::Program& body) {
  Expander(assembly, 0).expand(body);
}

}  // namespace lockstep::compiler::adreno
