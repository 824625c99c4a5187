#include "emu/adreno/program.h"

#include <algorithm>

#include "isa/adreno/codec.h"
#include "isa/common/code.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::emu::adreno {
namespace {

using Kind = Operand::Kind;

// Mesa 25.0 sets it, and later versions do not.
constexpr uint64_t kIgnoredAliasBit = uint64_t{1} << 54;

// Appends the registers of operands.
class UseList {
 public:
  explicit UseList(std::vector<Use>& uses) : uses_(uses) {}

  std::span<const Instruction> aliases;

  void element(const Operand& named, unsigned index, unsigned cycle = 0) {
    const Operand* alias =
        is_register(named)
            ? find_alias(aliases, named.value + static_cast<int32_t>(index), named.half)
            : nullptr;
    const Operand& operand = alias != nullptr ? *alias : named;
    const int64_t number = int64_t{operand.value} + (alias != nullptr ? 0 : index);
    const auto when = static_cast<uint8_t>(cycle);
    if (operand.kind == Kind::kRelativeRegister) {
      const auto nearest =
          static_cast<uint8_t>(std::clamp<int64_t>(number, 0, kVectorRegisters - 1));
      uses_.push_back({nearest, operand.half, when, static_cast<int16_t>(number)});
    } else if (operand.kind == Kind::kRegister && number >= 0 && number < kNoRegister) {
      uses_.push_back({static_cast<uint8_t>(number), operand.half && number < kA0, when});
    }
  }

  void vector(const Operand& operand, unsigned count) {
    for (unsigned n = 0; n < count; ++n) element(operand, n);
  }

  // One element in each cycle.
  void repeated(const Operand& operand, unsigned count, unsigned first_cycle = 0) {
    for (unsigned n = 0; n < count; ++n) element(operand, n, first_cycle + n);
  }

 private:
  std::vector<Use>& uses_;
};

bool adds_late(Opcode opcode) { return opcode >= Opcode::kMadU16 && opcode <= Opcode::kMadF32; }

void alu_reads(const Model& model, const Instruction& in, UseList& uses) {
  if (in.opcode == Opcode::kFlatB) return;
  if (in.opcode == Opcode::kSct) return uses.repeated(in.src[0], 4);
  if (in.opcode == Opcode::kBaryF) {
    uses.element(in.src[1], 0);
    return uses.element(in.src[1], 1, in.repeat != 0);
  }
  const auto is_relative = [](const Operand& operand) {
    return operand.kind >= Kind::kRelativeRegister;
  };
  if (is_relative(in.dst) || std::ranges::any_of(in.src, is_relative)) uses.element(reg(kA0), 0);
  for (unsigned n = 0; n < in.src.size(); ++n) {
    unsigned cycle = in.opcode == Opcode::kSwz || in.opcode == Opcode::kGat ? n : 0;
    if (n == 2 && adds_late(in.opcode)) cycle = model.addend_lateness;
    uses.repeated(in.src[n], in.src[n].increment ? in.repeat + 1 : 1, cycle);
  }
}

void alu_writes(const Instruction& in, UseList& uses) {
  if (in.dst.kind == Kind::kRelativeRegister) {
    for (unsigned n = 0; n <= in.repeat; ++n) uses.element(in.dst, n, in.repeat);
    return;
  }
  uses.repeated(in.dst, in.opcode == Opcode::kGat ? 4 : in.repeat + 1);
  const unsigned further = in.opcode == Opcode::kSwz ? 1 : in.opcode == Opcode::kSct ? 3 : 0;
  for (unsigned n = 0; n < further; ++n) {
    uses.element(reg(in.further_dst[n], in.dst.half), 0, n + 1);
  }
}

void memory_reads(const Instruction& in, UseList& uses) {
  const Format form = format(in.opcode);
  const bool global = form < Format::kLoad || form == Format::kGlobalAtomic;
  uses.vector(in.src[kAddress], global ? 2 : form >= Format::kImageLoad ? in.dimensions : 1);
  if (is_atomic(in.opcode)) {
    const unsigned skipped = form == Format::kImageAtomic ? 1 : 0;
    uses.element(in.src[kData], skipped);
    if (info(in.opcode).code == info(Opcode::kAtomicCmpxchg).code) {
      uses.element(in.src[kData], skipped + 1);
    }
  } else {
    // Turnip stores one byte so, through a format of one channel.
    const bool is_byte = in.typed && in.type == Type::kU16 && in.dimensions == 1;
    uses.vector(in.src[kData], is_byte ? 1 : in.count);
  }
  uses.element(in.src[kDescriptor], 0);
  uses.element(in.src[kIndex], 0);
}

void list_reads(const Model& model, const Instruction& in, UseList& uses) {
  if (in.uses_a1 || in.opcode == Opcode::kLdcK) uses.element(reg(kA1), 0);
  if (category(in.opcode) == Category::kTexture) {
    uses.vector(in.src[kDescriptor], 2);
    if (is_dummy(in)) return;
    uses.vector(in.src[kAddress], texture_sources(in).first);
    uses.vector(in.src[kData], texture_sources(in).second);
  } else if (category(in.opcode) == Category::kMemory) {
    memory_reads(in, uses);
  } else if (in.opcode == Opcode::kPredt || in.opcode == Opcode::kPredf) {
    uses.element(reg(kP0), 0);
  } else if (!is_dummy(in) && in.opcode != Opcode::kAlias) {
    alu_reads(model, in, uses);
  }
}

void list_writes(const Instruction& in, UseList& uses) {
  if (category(in.opcode) == Category::kTexture) {
    for_each_bit(in.write_mask, [&](unsigned n) { uses.element(in.dst, n); });
  } else if (category(in.opcode) == Category::kMemory) {
    const bool sizes = in.opcode == Opcode::kResinfo || in.opcode == Opcode::kResinfoB;
    uses.vector(in.dst, sizes ? 3 : is_atomic(in.opcode) ? 1 : in.count);
  } else if (in.opcode != Opcode::kAlias) {
    alu_writes(in, uses);
  }
}

}  // namespace

TextureSources texture_sources(const Instruction& in) {
  const Format form = format(in.opcode);
  if (form == Format::kDerivative || form == Format::kFineDerivative) {
    return {0, in.opcode == Opcode::kRgetpos ? 1U : std::bit_width(in.write_mask)};
  }
  const TextureShape shape = texture_shape(form);
  if (!shape.sampler || in.vector)
    return {0, std::min<unsigned>(shape.sources, 1), shape.sources / 2U};
  TextureSources sources{in.three_d ? 3U : 2U};
  sources.first =
      sources.axes + in.shadow + in.array + in.projective + (in.opcode == Opcode::kIsamm);
  if (is_sample_with_gradients(in.opcode))
    sources.first = std::max(sources.first, 4U) + 2 * sources.axes;
  sources.second = (in.texel_offset ? sources.axes : 0) + shape.sources - 1 + in.clamp;
  return sources;
}

bool is_uniform_mova1(const Instruction& in) {
  return in.opcode == Opcode::kMov && in.dst == reg(kA1, true) && in.src[0].increment;
}

bool is_texture_alias(const Instruction& in) { return in.opcode == Opcode::kAlias && !in.to_color; }

const Operand* find_alias(std::span<const Instruction> aliases, int32_t number, bool half) {
  const auto found = std::ranges::find(aliases, reg(number, half), &Instruction::dst);
  return found == aliases.end() ? nullptr : found->src.data();
}

bool is_scalar_alu(const Instruction& in) {
  if (category(in.opcode) == Category::kAlu2 && in.scalar) return true;
  if (!is_alu(in.opcode) || !is_shared(in.dst) || in.opcode == Opcode::kMovmsk ||
      in.opcode == Opcode::kMovs)
    return false;
  const Operand& source = in.src[0];
  const bool from_vector =
      source.kind == Kind::kRelativeRegister || (is_register(source) && !is_shared(source));
  return in.opcode != Opcode::kMov || !from_vector;
}

unsigned issue_slots(const Instruction& in) {
  if (in.opcode == Opcode::kGat || in.opcode == Opcode::kSct) return 4;
  return in.opcode == Opcode::kSwz ? 2 : in.repeat + 1;
}

bool has_short_latency(Opcode opcode) {
  const Format form = format(opcode);
  const bool local = opcode == Opcode::kLdl || opcode == Opcode::kLdlw || opcode == Opcode::kLdlv ||
                     form == Format::kLocalAtomic;
  return local || form == Format::kSpecial || form == Format::kShuffle ||
         form == Format::kIdentifier || form == Format::kImageInfo || form == Format::kLegacyInfo;
}

bool has_relative_register(const Instruction& in) {
  return in.dst.kind == Kind::kRelativeRegister ||
         std::ranges::count(in.src, Kind::kRelativeRegister, &Operand::kind) != 0;
}

bool is_atomic(Opcode opcode) {
  const Format form = format(opcode);
  return form == Format::kLocalAtomic || form == Format::kGlobalAtomic ||
         form == Format::kImageAtomic;
}

bool is_sample_with_gradients(Opcode opcode) {
  return opcode == Opcode::kSamgq || (opcode >= Opcode::kSamgp0 && opcode <= Opcode::kSamgp3);
}

bool takes_derivative(const Instruction& in) {
  using enum Opcode;
  return (in.opcode == kSam && !is_dummy(in)) || in.opcode == kSamb || in.opcode == kGetlod ||
         in.opcode == kDsx || in.opcode == kDsy || format(in.opcode) == Format::kFineDerivative;
}

bool reads_whole_quad(Opcode opcode) {
  const Format form = format(opcode);
  return form == Format::kFineDerivative || form == Format::kQuadShuffle ||
         form == Format::kQuadShuffle2;
}

bool is_dummy(const Instruction& in) {
  return is_register(in.dst) && in.dst.value == kNoRegister && !is_atomic(in.opcode);
}

Program::Program(isa::CodeView code, const Model& chip)
    : model(chip), instructions_(decode_program(code, chip)), facts_(size() + 1) {
  UseList uses(uses_);
  Predication mode = Predication::kNone;
  bool preamble = false;
  for (uint32_t index = 0; index < size(); ++index) {
    const Instruction& in = instructions_[index];
    Facts& facts = facts_[index];
    facts.unknown_bits = encode(in) ^ isa::read_word<uint64_t>(code, offset_of(index));
    if (in.opcode == Opcode::kAlias) facts.unknown_bits &= ~kIgnoredAliasBit;
    facts.first_read = uses_.size();
    if (category(in.opcode) == Category::kTexture) uses.aliases = aliases(index);
    list_reads(model, in, uses);
    uses.aliases = {};
    facts.first_write = uses_.size();
    list_writes(in, uses);
    facts.predication = mode;
    facts.in_preamble = preamble;

    if (in.opcode == Opcode::kPredt) mode = Predication::kTrue;
    if (in.opcode == Opcode::kPredf) mode = Predication::kFalse;
    if (in.opcode == Opcode::kPrede) mode = Predication::kNone;
    preamble = in.opcode == Opcode::kShps || (preamble && in.opcode != Opcode::kShpe);
    if (!has_branch_target(in.opcode)) continue;
    if (target(index) >= size())
      invalid("offset {:#x}: the branch leaves the program", offset_of(index));
    facts_[target(index)].is_target = true;
  }
  facts_.back().first_read = uses_.size();
}

std::span<const Use> Program::reads(uint32_t index) const {
  return {uses_.begin() + facts_[index].first_read, uses_.begin() + facts_[index].first_write};
}

std::span<const Use> Program::writes(uint32_t index) const {
  return {uses_.begin() + facts_[index].first_write, uses_.begin() + facts_[index + 1].first_read};
}

std::span<const Instruction> Program::aliases(uint32_t index) const {
  uint32_t first = index;
  while (first > 0 && is_texture_alias(instructions_[first - 1])) --first;
  return std::span(instructions_).subspan(first, index - first);
}

// As set by a move of an immediate earlier in the same block.
std::optional<int32_t> Program::known_a1(uint32_t index) const {
  while (!is_target(index) && index-- > 0) {
    if (std::ranges::count(writes(index), kA1, &Use::number) == 0) continue;
    const Instruction& in = instructions_[index];
    if (in.opcode == Opcode::kMov && in.src[0].kind == Kind::kImmediate) return in.src[0].value;
    break;
  }
  return std::nullopt;
}

bool Program::reads_constants_of(uint32_t reader, uint32_t writer) const {
  const Instruction& in = instructions_[reader];
  return std::ranges::any_of(in.src, [&](const Operand& source) {
    if (source.kind != Kind::kConstant) return source.kind == Kind::kRelativeConstant;
    const Instruction& store = instructions_[writer];
    const bool loads = store.opcode == Opcode::kLdcK;
    const std::optional<int32_t> base = loads || store.uses_a1 ? known_a1(writer) : 0;
    if (!base) return true;
    const int32_t first = *base + store.constant_offset;
    return source.value < first + store.count * (loads ? 4 : 1) &&
           source.value + (source.increment ? in.repeat : 0) >= first;
  });
}

bool Program::falls_through(uint32_t index) const {
  const Opcode opcode = instructions_[index].opcode;
  return opcode != Opcode::kJump && !ends_stage(opcode) && index + 1 < size();
}

void Program::successors(uint32_t index, std::vector<uint32_t>& out) const {
  if (falls_through(index)) out.push_back(index + 1);
  if (has_branch_target(instructions_[index].opcode)) out.push_back(target(index));
}

isa::CodeView cut_at_end(isa::CodeView code, const Model& model) {
  int64_t furthest = 0;
  for (uint32_t index = 0; offset_of(index) < code.size(); ++index) {
    const Instruction in = decode(code, offset_of(index), model);
    if (has_branch_target(in.opcode)) furthest = std::max(furthest, int64_t{index} + in.offset);
    if (ends_stage(in.opcode) && furthest <= index) return code.first(offset_of(index + 1));
  }
  return code;
}

}  // namespace lockstep::emu::adreno
