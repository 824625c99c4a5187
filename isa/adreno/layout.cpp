// The bits of categories 0 to 4 and 7.
#include "isa/adreno/layout.h"

namespace lockstep::isa::adreno {
namespace {

using Kind = Operand::Kind;

bool is_relative(const Operand& operand) {
  return operand.kind == Kind::kRelativeRegister || operand.kind == Kind::kRelativeConstant;
}

void predicate(Word& word, Operand& operand, unsigned first) {
  word.field(operand.negate, first);
  const int32_t component = is_register(operand) ? operand.value - kP0 : 0;
  operand.value = kP0 + word.pass(component, first + 1, 2);
  operand.kind = Kind::kRegister;
}

void flow(Word& word, Instruction& in) {
  const OpcodeInfo& row = info(in.opcode);
  const bool conditional = row.format >= Format::kBranch;
  const unsigned code = conditional ? 1 : row.code;
  word.opcode(55, 4, code % 16);
  word.opcode(49, 1, code / 16);
  if (conditional) word.opcode(37, 3, row.code);
  word.field(in.ss, 44);
  if (row.format != Format::kJump && row.format != Format::kGetLast) word.field(in.eq, 48);
  if (has_branch_target(in.opcode)) word.signed_field(in.offset, 0, 32);

  switch (row.format) {
    case Format::kFlow:
      word.field(in.eolm, 32);
      word.field(in.eogm, 33);
      return word.field(in.repeat, 40, 3);
    case Format::kGetLast:
      in.count = 2 << word.pass(in.count < 2 ? 2 : std::countr_zero(in.count) - 1, 52, 3);
      return;
    case Format::kBranch2: predicate(word, in.src[1], 45); [[fallthrough]];
    case Format::kKill:
    case Format::kBranch: return predicate(word, in.src[0], 52);
    case Format::kBranchIndexed: return word.field(in.branch_index, 32, 5);
    default: return;
  }
}

// The low 11 bits of a source, once the bits above have said that it is relative or a register.
void relative_source(Word& word, Operand& source, unsigned first) {
  const bool constant = word.pass(source.kind == Kind::kRelativeConstant, first + 10) != 0;
  source.kind = constant ? Kind::kRelativeConstant : Kind::kRelativeRegister;
  word.signed_field(source.value, first, 10);
}

void register_source(Word& word, Operand& source, unsigned first) {
  layout_register(word, source, first);
  word.zero(first + 8, 2);
  word.field(source.last_use, first + 10);
}

void register_or_relative(Word& word, Operand& source, unsigned first) {
  if (word.pass(is_relative(source), first + 11) != 0) return relative_source(word, source, first);
  register_source(word, source, first);
}

void move_source(Word& word, Instruction& in) {
  Operand& source = in.src[0];
  word.field(source.increment, 43);
  const bool is_constant = word.pass(source.kind == Kind::kConstant, 53) != 0;
  if (word.pass(source.kind == Kind::kImmediate, 54) != 0) {
    word.zero(53, 1);
    source.kind = Kind::kImmediate;
    const bool narrow = in.source_type == Type::kF16 || in.source_type == Type::kS16;
    if (narrow) source.value &= 0xffff;
    word.field(source.value, 0, narrow ? 16 : 32);
  } else if (is_constant) {
    source.kind = Kind::kConstant;
    word.field(source.value, 0, 11);
    word.zero(11, 21);
  } else {
    register_or_relative(word, source, 0);
    word.zero(12, 20);
  }
  source.half = is_half_in_move(in.source_type);
}

void move_destination(Word& word, Instruction& in) {
  word.field(in.repeat, 40, 2);
  const bool relative = word.pass(in.dst.kind == Kind::kRelativeRegister, 49) != 0;
  word.field(in.dst.value, 32, 8);
  in.dst.kind = relative ? Kind::kRelativeRegister : Kind::kRegister;
  in.dst.half = is_half_in_move(in.type);
}

// The second source is the lane to read: an immediate, or a0.x.
void move_from_lane(Word& word, Instruction& in) {
  word.opcode(57, 2, 0);
  word.opcode(53, 2, 0);
  word.opcode(31, 1, 1);
  move_destination(word, in);
  register_source(word, in.src[0], 0);
  word.field(in.src[0].increment, 43);
  in.src[0].half = is_half_in_move(in.source_type);
  word.zero(11, 12);
  Operand& lane = in.src[1];
  if (word.pass(is_register(lane), 30) != 0) {
    word.zero(23, 7);
    lane = reg(kA0, true);
  } else {
    lane = immediate(word.pass(lane.value, 23, 7));
  }
}

// swz, gat and sct share three bytes between further sources and further destinations.
void parallel_move(Word& word, Instruction& in, unsigned sources, unsigned destinations) {
  word.opcode(57, 2, 2);
  word.opcode(40, 2, info(in.opcode).code);
  layout_register(word, in.dst, 32, is_half_in_move(in.type));
  for (unsigned n = 0; n < sources; ++n) {
    layout_register(word, in.src[n], 8 * n, is_half_in_move(in.source_type));
  }
  for (unsigned n = 1; n < destinations; ++n) {
    word.field(in.further_dst[n - 1], 8 * (sources + n - 1), 8);
  }
}

void move(Word& word, Instruction& in) {
  word.zero(42, 1);
  word.field(in.ss, 44);
  word.field(in.ul, 45);
  if (in.opcode == Opcode::kMovmsk) {
    word.opcode(57, 2, 3);
    word.opcode(46, 3, static_cast<uint32_t>(Type::kU32));
    word.opcode(50, 3, static_cast<uint32_t>(Type::kU32));
    return move_destination(word, in);
  }
  word.field(in.type, 46, 3);
  word.field(in.source_type, 50, 3);
  word.field(in.round, 55, 2);
  switch (format(in.opcode)) {
    case Format::kMoveFromLane: return move_from_lane(word, in);
    case Format::kSwap: return parallel_move(word, in, 2, 2);
    case Format::kGather: return parallel_move(word, in, 4, 1);
    case Format::kScatter: return parallel_move(word, in, 1, 4);
    default:
      word.opcode(57, 2, 0);
      move_destination(word, in);
      move_source(word, in);
  }
}

// A source of category 2 or 4.
void wide_source(Word& word, Operand& source, unsigned first, bool half) {
  word.field(source.negate, first + 14);
  word.field(source.absolute, first + 15);
  const bool table = source.kind == Kind::kFloatTable;
  if (word.pass(source.kind == Kind::kConstant, first + 12) != 0) {
    word.zero(first + 11, 1);
    source.kind = Kind::kConstant;
    word.field(source.value, first, 11);
  } else if (word.pass(table || source.kind == Kind::kImmediate, first + 13) == 0) {
    register_or_relative(word, source, first);
  } else if (word.pass(table, first + 11) == 0) {
    source.kind = Kind::kImmediate;
    word.signed_field(source.value, first, 11);
  } else {
    source.kind = Kind::kFloatTable;
    word.field(source.value, first, 10);
    if (source.value >= std::ssize(kFloatTable)) invalid("no float immediate {}", source.value);
    return word.field(source.half, first + 10);
  }
  source.half = half;
}

// A source of category 3, which can name either constants or immediates.
void narrow_source(Word& word, Operand& source, unsigned first, Kind other, bool half) {
  if (word.pass(source.kind == other, first + 12) != 0) {
    source.kind = other;
    word.field(source.value, first, other == Kind::kImmediate ? 12 : 11);
    if (other == Kind::kConstant) word.zero(first + 11, 1);
  } else {
    register_or_relative(word, source, first);
  }
  source.half = half;
}

// Without a repeat, the (r) bits of the first two sources count nops.
void increments_or_nops(Word& word, Instruction& in, unsigned second) {
  word.field(in.repeat, 40, 2);
  if (in.repeat == 0) {
    if (in.nops > 3) invalid("(nop{}) is more than the 3 that fit", in.nops);
    in.nops = word.pass(in.nops & 1, 43) | word.pass(in.nops >> 1, second) << 1;
  } else {
    if (in.nops != 0) invalid("a repeat leaves no room for (nop{})", in.nops);
    word.field(in.src[0].increment, 43);
    if (format(in.opcode) != Format::kUnary) word.field(in.src[1].increment, second);
  }
}

// One bit says that the result's size differs from the sources'. Predicates have no size.
void converting_destination(Word& word, Operand& dst, bool half_sources) {
  word.field(dst.value, 32, 8);
  dst.kind = Kind::kRegister;
  const bool sized = dst.value < kP0;
  const bool converts = word.pass(sized && dst.half != half_sources, 46) != 0;
  dst.half = sized && converts != half_sources;
}

void alu_flags(Word& word, Instruction& in) {
  word.field(in.ss, 44);
  word.field(in.ul, 45);
}

void one_or_two_sources(Word& word, Instruction& in) {
  const OpcodeInfo& row = info(in.opcode);
  constexpr unsigned kVaryingCode = 57;
  word.opcode(53, 6, row.format == Format::kVarying ? kVaryingCode : row.code);
  if (row.format == Format::kVarying) word.opcode(50, 1, row.code);
  alu_flags(word, in);
  word.field(in.saturate, 42);
  const bool half = word.pass(!in.src[0].half, 52) == 0;
  if (in.scalar) {
    word.pass(in.dst.value - kP0 + kA0, 32, 8);
  } else {
    converting_destination(word, in.dst, half);
  }
  wide_source(word, in.src[0], 0, half);
  if (in.src[0].half != half) invalid("the first source is not of the instruction's size");
  if (row.format == Format::kSpecial) {
    word.field(in.repeat, 40, 2);
    return word.field(in.src[0].increment, 43);
  }
  word.field(in.ei, 47);
  increments_or_nops(word, in, 51);
  if (row.format != Format::kUnary) wide_source(word, in.src[1], 16, half);
  if (row.format == Format::kCompare) {
    word.field(in.condition, 48, 3);
    if (in.condition > Condition::kNe) invalid("no condition {}", static_cast<int>(in.condition));
  }
}

// The opcode and the result of a three-source instruction. Returns whether its sources are half.
bool three_source_result(Word& word, Instruction& in) {
  const OpcodeInfo& row = info(in.opcode);
  bool half = row.format == Format::kTernaryHalf;
  word.opcode(13, 1, row.format >= Format::kTernaryBits);
  if (row.format == Format::kDot) {
    word.opcode(55, 4, 13);
    word.opcode(46, 1, row.code);
    word.field(in.saturate, 42);
    layout_register(word, in.dst, 32);
  } else if (row.format == Format::kMatrix) {
    word.opcode(55, 4, 14);
    word.opcode(42, 1, row.code);
    half = word.pass(!in.src[0].half, 31) == 0;
    layout_register(word, in.dst, 32, word.pass(!in.dst.half, 46) == 0);
  } else {
    word.opcode(55, 4, row.code);
    if (row.format == Format::kTernaryBits) {
      half = word.pass(!in.src[1].half, 42) == 0;
    } else {
      word.field(in.saturate, 42);
    }
    converting_destination(word, in.dst, half);
  }
  return half;
}

void three_sources(Word& word, Instruction& in) {
  const Format form = format(in.opcode);
  const bool half = three_source_result(word, in);
  const bool bits = form == Format::kTernaryBits;
  const bool matrix = form == Format::kMatrix;
  alu_flags(word, in);
  increments_or_nops(word, in, 15);
  narrow_source(word, in.src[0], 0, bits ? Kind::kImmediate : Kind::kConstant, half);
  layout_register(word, in.src[1], 47, half);
  narrow_source(word, in.src[2], 16, bits || matrix ? Kind::kImmediate : Kind::kConstant, half);
  if (in.nops == 0) word.field(in.src[2].increment, 29);
  word.field(form == Format::kDot ? in.mixed_signs : in.src[0].negate, 14);
  word.field(form == Format::kDot ? in.high_half : in.src[1].negate, 30);
  if (!matrix) word.field(in.src[2].negate, 31);
}

void alias(Word& word, Instruction& in) {
  constexpr std::array kSources{Kind::kRegister, Kind::kConstant, Kind::kImmediate};
  constexpr std::array kWidths{8U, 11U, 32U};
  Operand& source = in.src[0];
  word.field(in.to_color, 47);
  word.zero(49, 1);
  word.less_one(in.count, 40, 4);
  const bool is_bits = word.pass(!is_float(in.type), 48) != 0;
  source.half = word.pass(!is_half(in.type), 50) == 0;
  in.type = static_cast<Type>(2 * is_bits + !source.half);
  layout_register(word, in.dst, 32, source.half && !in.to_color);
  if (in.to_color && in.dst.value >= 8 * 4) invalid("there are eight render targets");
  const Kind named = std::max(source.kind, Kind::kRegister);
  const unsigned kind = word.pass(std::ranges::find(kSources, named) - kSources.begin(), 51, 2);
  if (kind >= kSources.size()) invalid("an alias is of a register, a constant or an immediate");
  source.kind = kSources[kind];
  word.field(source.value, 0, source.half ? std::min(kWidths[kind], 16U) : kWidths[kind]);
}

void barrier(Word& word, Instruction& in) {
  constexpr unsigned kLockCode = 7;
  const unsigned code = info(in.opcode).code;
  word.opcode(55, 4, format(in.opcode) == Format::kLock ? kLockCode : code);
  word.field(in.ss, 44);
  switch (format(in.opcode)) {
    case Format::kBarrier:
      word.opcode(49, 1, 1);
      word.field(in.writes, 51);
      word.field(in.reads, 52);
      word.field(in.local, 53);
      return word.field(in.global, 54);
    case Format::kClusterCache: word.opcode(49, 1, 1); return word.opcode(51, 4, 0b1010);
    case Format::kLock: return word.opcode(45, 10, 0b1000010000 | code << 6);
    case Format::kAlias: return alias(word, in);
    case Format::kDataCache: word.opcode(52, 1, 0); [[fallthrough]];
    case Format::kSleep: return word.field(in.wide, 51);
    default: return;
  }
}

}  // namespace

void layout_register(Word& word, Operand& operand, unsigned first, bool half) {
  if (operand.kind > Kind::kRegister) invalid("the operand at bit {} must be a register", first);
  word.field(operand.value, first, 8);
  operand.kind = Kind::kRegister;
  operand.half = half;
}

void layout(Word& word, Instruction& instruction) {
  const Category unit = category(instruction.opcode);
  word.opcode(61, 3, static_cast<uint32_t>(unit));
  word.field(instruction.jp, 59);
  word.field(instruction.sy, 60);
  if (instruction.ss && (unit == Category::kTexture || unit == Category::kMemory)) {
    invalid("adreno.ss-encoding: {} has no (ss) bit; put (ss)nop before it",
            name(instruction.opcode));
  }
  switch (unit) {
    case Category::kFlow: return flow(word, instruction);
    case Category::kMove: return move(word, instruction);
    case Category::kAlu2:
    case Category::kSpecial: return one_or_two_sources(word, instruction);
    case Category::kAlu3: return three_sources(word, instruction);
    case Category::kTexture: return layout_texture(word, instruction);
    case Category::kMemory: return layout_memory(word, instruction);
    case Category::kBarrier: return barrier(word, instruction);
  }
}

}  // namespace lockstep::isa::adreno
