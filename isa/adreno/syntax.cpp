// The text of each format, as Mesa's disassembler writes it.
#include "isa/adreno/spelling.h"
#include "support/error.h"

namespace lockstep::isa::adreno {
namespace {

using Kind = Operand::Kind;

constexpr std::string_view kTypes[] = {"f16", "f32", "u16", "u32", "s16", "s32", "u8", "u8_32"};
constexpr std::string_view kAtomicTypes[] = {"f16", "f32", "u16", "u32",
                                             "s16", "s32", "u64", "u8_32"};
constexpr std::string_view kConditions[] = {".lt", ".le", ".gt", ".ge", ".eq", ".ne"};
constexpr std::string_view kRounds[] = {"", "(even)", "(pos_infinity)", "(neg_infinity)"};
constexpr std::string_view kModifiers[] = {"", "(neg)", "(abs)", "(absneg)"};
constexpr std::string_view kSigns[] = {".unsigned", ".mixed"};
constexpr std::string_view kHalves[] = {".low", ".high"};
constexpr std::string_view kMoves[] = {"mov.", "cov.", "mova", "mova1"};

void counted_flag(Spelling& text, uint8_t& count, std::string_view opening, std::string_view end) {
  if (!text.option(count != 0, opening)) return;
  text.number(count, 0, 7);
  text.literal(end);
}

void prefixes(Spelling& text, Instruction& in) {
  const auto flag = [&](bool& value, std::string_view name) { value |= text.option(value, name); };
  const Format form = format(in.opcode);
  uint8_t unshown = 0;
  // The parser takes them in any order.
  for (size_t left = 0; true;) {
    flag(in.sy, "(sy)");
    flag(in.ss, "(ss)");
    flag(in.eq, "(eq)");
    flag(in.jp, "(jp)");
    flag(in.eolm, "(eolm)");
    flag(in.eogm, "(eogm)");
    flag(in.saturate, "(sat)");
    counted_flag(text, form == Format::kMoveMask ? unshown : in.repeat, "(rpt", ")");
    counted_flag(text, form == Format::kVarying ? unshown : in.nops, "(nop", ") ");
    flag(in.ul, "(ul)");
    if (!text.parsing() || left == text.scanner().rest().size()) return;
    left = text.scanner().rest().size();
  }
}

// Moves and ldc.k are not spelled by their names alone, so their formats spell them.
void mnemonic(Spelling& text, Instruction& in) {
  if (text.parsing()) {
    Scanner probe = text.scanner();
    std::string_view word = probe.word(".");
    const std::string_view stem = word.substr(0, word.find('.'));
    const bool move = stem == "cov" || stem == "mova" || stem == "mova1";
    if (move || (stem == "ldc" && word.find(".k.") != word.npos)) word = move ? "mov" : "ldc.k";
    const OpcodeInfo* longest = nullptr;
    for (const OpcodeInfo& row : kOpcodes) {
      if (!word.starts_with(row.name)) continue;
      if (word.size() > row.name.size() && word[row.name.size()] != '.') continue;
      if (longest == nullptr || row.name.size() > longest->name.size()) longest = &row;
    }
    if (longest == nullptr) text.scanner().fail("an instruction");
    in.opcode = static_cast<Opcode>(longest - kOpcodes);
    in.sampler_in_a1 = blank(text.model(), in.opcode).sampler_in_a1;
    in.byte_index = blank(text.model(), in.opcode).byte_index;
  }
  if (in.opcode != Opcode::kMov && in.opcode != Opcode::kLdcK) text.literal(name(in.opcode));
}

void predicate(Spelling& text, Operand& operand) {
  text.literal(" ");
  text.flag(operand.negate, "!");
  text.operand(operand);
}

void flow(Spelling& text, Instruction& in) {
  switch (format(in.opcode)) {
    case Format::kFlow: return;
    case Format::kKill: return predicate(text, in.src[0]);
    case Format::kGetLast:
      text.literal(".w");
      text.number(in.count, 2, 256);
      break;
    case Format::kBranch:
    case Format::kBranch2:
      for (int n = 0; n < (format(in.opcode) == Format::kBranch ? 1 : 2); ++n) {
        predicate(text, in.src[n]);
        text.literal(",");
      }
      break;
    case Format::kBranchIndexed:
      text.literal(".");
      text.number(in.branch_index, 0, 31);
      break;
    default: break;
  }
  text.literal(" ");
  text.branch_target(in.offset);
}

void move_types(Spelling& text, Instruction& in) {
  text.choice(in.source_type, kTypes, "a type");
  text.choice(in.type, kTypes, "a type");
  text.literal(" ");
}

void move_source(Spelling& text, Instruction& in, bool to_address) {
  Operand& source = in.src[0];
  text.literal(", ");
  text.flag(source.last_use, "(last)");
  if (text.parsing() || to_address || source.kind != Kind::kImmediate) {
    text.flag(source.increment, "(r)");
  }
  if (text.parsing() ? text.at_immediate() : source.kind == Kind::kImmediate) {
    return text.move_immediate(source, in.source_type);
  }
  text.operand(source);
}

void move(Spelling& text, Instruction& in) {
  enum Style : uint8_t { kMov, kCov, kMova, kMova1 };
  Style style = in.type == in.source_type ? kMov : kCov;
  if (style == kMov && is_register(in.dst)) {
    if (in.dst.value == kA0 && in.type == Type::kS16) style = kMova;
    if (in.dst.value == kA1 && in.type == Type::kU16) style = kMova1;
  }
  text.choice(style, kMoves, "a move");
  // Mesa 26 writes the source's (r) as a suffix.
  const bool is_uniform = text.parsing() && style >= kMova && text.option(false, ".u");
  style < kMova ? move_types(text, in) : text.literal(" ");
  text.choice(in.round, kRounds, "a rounding mode");
  if (style < kMova) {
    text.operand(in.dst);
  } else {
    text.literal(style == kMova ? "a0.x" : "a1.x");
    in.dst = reg(style == kMova ? kA0 : kA1, true);
    in.type = in.source_type = style == kMova ? Type::kS16 : Type::kU16;
  }
  move_source(text, in, style >= kMova);
  in.src[0].increment |= is_uniform;
}

void move_from_lane(Spelling& text, Instruction& in) {
  text.literal(".");
  move_types(text, in);
  text.choice(in.round, kRounds, "a rounding mode");
  text.operand(in.dst);
  move_source(text, in, false);
  text.literal(", ");
  in.src[1] = text.option(is_register(in.src[1]), "a0.x")
                  ? reg(kA0, true)
                  : immediate(text.pass_number(in.src[1].value, 0, 127));
}

void parallel_move(Spelling& text, Instruction& in, int sources, int destinations) {
  text.literal(".");
  move_types(text, in);
  text.choice(in.round, kRounds, "a rounding mode");
  text.operand(in.dst);
  for (int n = 0; n + 1 < destinations; ++n) {
    Operand further = reg(in.further_dst[n], in.dst.half);
    text.literal(", ");
    text.operand(further);
    if (further != reg(further.value, in.dst.half)) invalid("the destinations must be alike");
    in.further_dst[n] = further.value;
  }
  for (int n = 0; n < sources; ++n) {
    text.literal(", ");
    text.operand(in.src[n]);
  }
}

void move_mask(Spelling& text, Instruction& in) {
  text.literal(".w");
  const int64_t lanes = text.pass_number((in.repeat + 1) * 32, 32, 128);
  if (lanes % 32 != 0) invalid("movmsk takes a multiple of 32 lanes");
  in.repeat = lanes / 32 - 1;
  text.literal(" ");
  text.operand(in.dst);
}

void alu_source(Spelling& text, Operand& source, bool three_sources) {
  text.literal(", ");
  if (!three_sources) text.flag(source.last_use, "(last)");
  int modifiers = source.negate + 2 * source.absolute;
  text.choice(modifiers, kModifiers, "a modifier");
  source.negate = (modifiers & 1) != 0;
  source.absolute = (modifiers & 2) != 0;
  text.flag(source.increment, "(r)");
  if (!three_sources) return text.operand(source);

  text.flag(source.last_use, "(last)");
  if (source.kind == Kind::kImmediate) return text.unsized_operand(source);
  if (source.kind < Kind::kRelativeRegister || source.value != 0) return text.operand(source);
  text.option(source.half, "h");
  text.literal(source.kind == Kind::kRelativeRegister ? "r<a0.x + 0>" : "c<a0.x + 0>");
}

void alu(Spelling& text, Instruction& in) {
  const Format form = format(in.opcode);
  const bool three = category(in.opcode) == Category::kAlu3;
  if (form == Format::kCompare) text.choice(in.condition, kConditions, "a condition");
  if (form == Format::kDot) {
    text.choice(in.mixed_signs, kSigns, ".unsigned or .mixed");
    text.choice(in.high_half, kHalves, ".low or .high");
  }
  text.literal(" ");
  text.flag(in.ei, "(ei)");
  text.flag(in.scalar, "u");
  text.operand(in.dst);

  // Mesa shows the nops of bary.f and flat.b as the (r) bits that hold them.
  const bool nops_as_increments = form == Format::kVarying && in.repeat == 0;
  if (nops_as_increments && !text.parsing()) {
    in.src[0].increment = (in.nops & 1) != 0;
    in.src[1].increment = (in.nops & 2) != 0;
  }
  const int sources = three ? 3 : form == Format::kUnary || form == Format::kSpecial ? 1 : 2;
  for (int n = 0; n < sources; ++n) alu_source(text, in.src[n], three);
  if (nops_as_increments) in.nops |= in.src[0].increment + 2 * in.src[1].increment;
}

void alias(Spelling& text, Instruction& in) {
  constexpr std::string_view kScopes[] = {".tex", ".rt"};
  constexpr std::string_view kAliasTypes[] = {".f16.", ".f32.", ".b16.", ".b32."};
  constexpr std::string_view kComponents[] = {".x", ".y", ".z", ".w"};
  text.choice(in.to_color, kScopes, ".tex or .rt");
  text.choice(in.type, kAliasTypes, "a type");
  in.count = text.pass_number(in.count - 1, 0, 15) + 1;
  text.literal(" ");
  if (in.to_color) {
    int component = in.dst.value % 4;
    text.literal("rt");
    const auto target = static_cast<int32_t>(text.pass_number(in.dst.value / 4, 0, 7));
    text.choice(component, kComponents, "x, y, z or w");
    in.dst = reg(4 * target + component);
  } else {
    text.operand(in.dst);
  }
  text.literal(", ");
  Operand& source = in.src[0];
  if (!(text.parsing() ? text.at_immediate() : source.kind == Kind::kImmediate))
    return text.operand(source);
  source.half = is_half(in.type);
  if (text.parsing() || is_float(in.type)) return text.move_immediate(source, in.type);
  text.literal(
      fmt::format("{}({:#x})", source.half ? "h" : "", static_cast<uint32_t>(source.value)));
}

void barrier(Spelling& text, Instruction& in) {
  constexpr std::string_view kDurations[] = {".s", ".l"};
  constexpr std::string_view kCaches[] = {".shr", ".all"};
  const Format form = format(in.opcode);
  if (form == Format::kSleep) text.choice(in.wide, kDurations, ".s or .l");
  if (form == Format::kDataCache) text.choice(in.wide, kCaches, ".shr or .all");
  if (form != Format::kBarrier) return;
  text.flag(in.global, ".g");
  text.flag(in.local, ".l");
  text.flag(in.reads, ".r");
  text.flag(in.writes, ".w");
}

}  // namespace

void syntax_type(Spelling& text, Instruction& in) {
  const Format form = format(in.opcode);
  const bool atomic = form == Format::kGlobalAtomic || form == Format::kImageAtomic;
  text.choice(in.type, atomic ? kAtomicTypes : kTypes, "a type");
}

void syntax(Spelling& text, Instruction& in) {
  prefixes(text, in);
  mnemonic(text, in);
  switch (category(in.opcode)) {
    case Category::kFlow: return flow(text, in);
    case Category::kMove:
      if (in.opcode == Opcode::kMovs) return move_from_lane(text, in);
      if (in.opcode == Opcode::kSwz) return parallel_move(text, in, 2, 2);
      if (in.opcode == Opcode::kGat) return parallel_move(text, in, 4, 1);
      if (in.opcode == Opcode::kSct) return parallel_move(text, in, 1, 4);
      return in.opcode == Opcode::kMov ? move(text, in) : move_mask(text, in);
    case Category::kAlu2:
    case Category::kAlu3:
    case Category::kSpecial: return alu(text, in);
    case Category::kTexture: return syntax_texture(text, in);
    case Category::kMemory: return syntax_memory(text, in);
    case Category::kBarrier:
      return in.opcode == Opcode::kAlias ? alias(text, in) : barrier(text, in);
  }
}

}  // namespace lockstep::isa::adreno
