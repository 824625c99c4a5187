#include <algorithm>
#include <bit>

#include "isa/gcn/text/parse.h"
#include "isa/gcn/text/syntax.h"
#include "support/error.h"

namespace lockstep::isa::gcn {
namespace {

using namespace syntax;

unsigned number(Scanner& scanner, unsigned max) { return scanner.expect_integer(0, max); }

unsigned one_of(Scanner& scanner, std::span<const std::string_view> names, std::string_view what) {
  Scanner before = scanner;
  const std::string_view word = scanner.word();
  const auto found = std::ranges::find(names, word);
  if (word.empty() || found == names.end()) before.fail(what);
  return found - names.begin();
}

unsigned name_or_number(Scanner& scanner, std::span<const std::string_view> names, unsigned max) {
  if (Scanner(scanner).integer()) return number(scanner, max);
  return one_of(scanner, names, "a known name or a number");
}

int32_t wait(Scanner& scanner, const Model& model) {
  Wait wait;
  do {
    const unsigned counter =
        one_of(scanner, Names<3>{"vmcnt", "expcnt", "lgkmcnt"}, "vmcnt, expcnt or lgkmcnt");
    scanner.expect("(");
    if (counter == 0) wait.vm = number(scanner, Wait::kMaxVm);
    if (counter == 1) wait.exp = number(scanner, Wait::kMaxExp);
    if (counter == 2) wait.lgkm = number(scanner, model.max_lgkmcnt);
    scanner.expect(")");
  } while (scanner.accept("&") || scanner.accept(",") || !scanner.at_end());
  return wait.pack(model);
}

// As in "instid0(VALU_DEP_1) | instskip(NEXT)". Fields that are left out stay as in `bits`.
int32_t named_fields(Scanner& scanner, std::span<const NamedField> fields, unsigned bits) {
  do {
    Scanner before = scanner;
    const auto found = std::ranges::find(fields, scanner.word(), &NamedField::name);
    if (found == fields.end()) before.fail(fmt::format("a field such as {}", fields.front().name));
    scanner.expect("(");
    bits = insert_bits(bits, found->field.first, found->field.count,
                       name_or_number(scanner, found->values, low_bits(found->field.count)));
    scanner.expect(")");
  } while (scanner.accept("|") || scanner.accept("&") || !scanner.at_end());
  return static_cast<int32_t>(bits);
}

int32_t plain_message(Scanner& scanner) {
  scanner.expect("sendmsg(");
  for (const auto& [id, name] : kPlainMessages) {
    if (scanner.accept(fmt::format("{})", name))) return static_cast<int32_t>(id);
  }
  const unsigned id = number(scanner, 255);
  while (scanner.accept(",")) number(scanner, 0);
  scanner.expect(")");
  return static_cast<int32_t>(id);
}

int32_t message(Scanner& scanner) {
  scanner.expect("sendmsg(");
  const unsigned id = name_or_number(scanner, kMessages, 15);
  const auto& operations = id == kMessageSystem ? kSystemOperations : kGsOperations;
  const unsigned operation = scanner.accept(",") ? name_or_number(scanner, operations, 7) : 0;
  const unsigned stream = scanner.accept(",") ? number(scanner, 3) : 0;
  scanner.expect(")");
  return static_cast<int32_t>(id | operation << 4 | stream << 8);
}

int32_t hwreg(Scanner& scanner, const Model& model) {
  scanner.expect("hwreg(");
  scanner.accept("HW_REG_");
  HwReg reg{.id = name_or_number(scanner, kHwRegs[model.generation], 63)};
  if (scanner.accept(",")) {
    reg.first = number(scanner, 31);
    scanner.expect(",");
    reg.count = scanner.expect_integer(1, 32);
  }
  scanner.expect(")");
  return reg.pack();
}

int32_t gpr_idx(Scanner& scanner) {
  scanner.expect("gpr_idx(");
  int32_t modes = 0;
  while (!scanner.accept(")")) {
    modes |= 1 << one_of(scanner, kGprIdxModes, "SRC0, SRC1, SRC2 or DST");
    scanner.accept(",");
  }
  return modes;
}

int32_t attribute(Scanner& scanner) {
  scanner.expect("attr");
  const unsigned index = number(scanner, 63);
  scanner.expect(".");
  return static_cast<int32_t>(index * 4 + one_of(scanner, kChannels, "x, y, z or w"));
}

unsigned quad(Scanner& scanner) {
  unsigned bits = 0;
  for (unsigned lane = 0; lane < 4; ++lane) {
    if (lane != 0) scanner.expect(",");
    bits |= number(scanner, 3) << (2 * lane);
  }
  return bits;
}

unsigned group_size(Scanner& scanner, unsigned min, unsigned max) {
  Scanner before = scanner;
  const unsigned size = scanner.expect_integer(min, max);
  if (!std::has_single_bit(size)) before.fail("a power of two");
  return size;
}

// The lane read is ((lane & keep) | set) ^ flip.
unsigned bitmask_swizzle(unsigned keep, unsigned set, unsigned flip) {
  return keep | set << 5 | flip << 10;
}

unsigned swizzle(Scanner& scanner) {
  if (scanner.accept("QUAD_PERM,")) return 0x8000 | quad(scanner);
  if (scanner.accept("SWAP,")) return bitmask_swizzle(31, 0, group_size(scanner, 1, 16));
  if (scanner.accept("REVERSE,")) return bitmask_swizzle(31, 0, group_size(scanner, 2, 32) - 1);
  if (scanner.accept("BROADCAST,")) {
    const unsigned size = group_size(scanner, 2, 32);
    scanner.expect(",");
    return bitmask_swizzle(32 - size, number(scanner, size - 1), 0);
  }
  scanner.expect("BITMASK_PERM,");
  scanner.expect("\"");
  unsigned bits = 0;
  for (unsigned bit = 5; bit-- > 0;) {
    if (scanner.accept("1")) {
      bits |= bitmask_swizzle(0, 1, 0) << bit;
    } else if (scanner.accept("p")) {
      bits |= bitmask_swizzle(1, 0, 0) << bit;
    } else if (scanner.accept("i")) {
      bits |= bitmask_swizzle(1, 0, 1) << bit;
    } else {
      scanner.expect("0");
    }
  }
  scanner.expect("\"");
  return bits;
}

int32_t offset(Scanner& scanner) {
  if (!scanner.accept("swizzle(")) return scanner.expect_integer(INT32_MIN, INT32_MAX);
  const unsigned bits = swizzle(scanner);
  scanner.expect(")");
  return static_cast<int32_t>(bits);
}

uint8_t typed_format(Scanner& scanner, const Model& model) {
  if (!scanner.accept("[")) return number(scanner, 127);
  if (model.has_unified_formats) {
    for (unsigned code = 0; code <= kLastUnifiedBufferFormat; ++code) {
      if (scanner.accept(unified_format_name(code) + "]")) return code;
    }
    scanner.fail("a buffer format");
  }
  unsigned data = kDefaultTypedFormat;
  unsigned numeric = 0;
  do {
    if (scanner.accept("BUF_DATA_FORMAT_")) {
      data = one_of(scanner, kDataFormats, "a data format");
    } else {
      scanner.expect("BUF_NUM_FORMAT_");
      numeric = one_of(scanner, kNumFormats, "a number format");
    }
  } while (scanner.accept(","));
  scanner.expect("]");
  return data | numeric << 4;
}

// One bit for each source. What follows them is the destination's.
uint8_t bit_list(Scanner& scanner, const OpcodeInfo& row) {
  const unsigned sources = row.src[2] == Type::kNone ? 2 : 3;
  scanner.expect("[");
  uint8_t bits = 0;
  unsigned index = 0;
  do {
    bits |= number(scanner, 1) << (index < sources ? index : 3);
  } while (++index <= sources && scanner.accept(","));
  scanner.expect("]");
  return bits;
}

bool sdwa_modifier(Scanner& scanner, Sdwa& sdwa) {
  const auto sel = [&] {
    return static_cast<Sel>(one_of(scanner, kSels, "BYTE_n, WORD_n or DWORD"));
  };
  if (scanner.accept("dst_sel:")) {
    sdwa.dst = sel();
  } else if (scanner.accept("dst_unused:")) {
    sdwa.unused = static_cast<Unused>(one_of(scanner, kUnused, "UNUSED_PAD, _SEXT or _PRESERVE"));
  } else if (scanner.accept("src0_sel:")) {
    sdwa.src[0] = sel();
  } else if (scanner.accept("src1_sel:")) {
    sdwa.src[1] = sel();
  } else {
    return false;
  }
  return true;
}

bool dpp_modifier(Scanner& scanner, Dpp& dpp) {
  for (const DppControl& known : kDppControls) {
    if (!scanner.accept(known.name)) continue;
    dpp.control = known.control + (known.has_distance ? number(scanner, 15) : 0);
    return true;
  }
  if (scanner.accept("quad_perm:[")) {
    dpp.control = quad(scanner);
    scanner.expect("]");
  } else if (scanner.accept("dpp8:[")) {
    dpp.control = Dpp::kEight;
    for (unsigned lane = 0; lane < 8; ++lane) {
      dpp.lanes |= number(scanner, 7) << (3 * lane);
      scanner.expect(lane < 7 ? "," : "]");
    }
  } else if (scanner.accept("fi:")) {
    dpp.fetch_inactive = number(scanner, 1) != 0;
  } else if (scanner.accept("row_mask:")) {
    dpp.row_mask = number(scanner, 15);
  } else if (scanner.accept("bank_mask:")) {
    dpp.bank_mask = number(scanner, 15);
  } else if (scanner.accept("bound_ctrl:")) {
    number(scanner, 1);  // Old versions of LLVM write 0, and mean the same.
    dpp.bound_ctrl = true;
  } else {
    return false;
  }
  return true;
}

bool valu_modifier(Scanner& scanner, Instruction& in) {
  for (unsigned omod = 1; omod < kOmods.size(); ++omod) {
    if (!scanner.accept(kOmods[omod])) continue;
    in.omod = static_cast<Omod>(omod);
    return true;
  }
  if (scanner.accept("op_sel:")) {
    in.op_sel = bit_list(scanner, info(in));
  } else if (scanner.accept("op_sel_hi:")) {
    in.op_sel_hi = bit_list(scanner, info(in));
  } else if (scanner.accept("neg_lo:")) {
    in.neg = bit_list(scanner, info(in));
  } else if (scanner.accept("neg_hi:")) {
    in.abs = bit_list(scanner, info(in));
  } else if (scanner.accept("wait_exp:")) {
    in.wait = number(scanner, Wait::kMaxExp);
  } else if (scanner.accept("high")) {
    in.select = 1;
  } else if (sdwa_modifier(scanner, in.sdwa)) {
    if (in.form == Form::kNative) in.form = Form::kSdwa;
  } else if (dpp_modifier(scanner, in.dpp)) {
    if (!in.is_dpp() && in.form != Form::kSdwa)
      in.form = encoding(in) >= Encoding::kVop3 ? Form::kVop3Dpp : Form::kDpp;
  } else {
    return false;
  }
  return true;
}

bool memory_modifier(Scanner& scanner, Instruction& in) {
  const OpcodeInfo& row = info(in);
  if (row.has(kTwoOffsets) && scanner.accept("offset0:")) {
    in.imm |= static_cast<int32_t>(number(scanner, 255));
  } else if (row.has(kTwoOffsets) && scanner.accept("offset1:")) {
    in.imm |= static_cast<int32_t>(number(scanner, 255) << 8);
  } else if (!row.has(kTwoOffsets) && row.encoding != Encoding::kExp && scanner.accept("offset:")) {
    in.imm = offset(scanner);
  } else if (row.encoding == Encoding::kMimg && scanner.accept("dmask:")) {
    in.select = number(scanner, 15);
  } else if (row.encoding == Encoding::kMtbuf && scanner.accept("format:")) {
    in.select = typed_format(scanner, *in.model);
  } else if (scanner.accept("dim:")) {
    scanner.accept("SQ_RSRC_IMG_");
    in.dim = static_cast<ImageType>(static_cast<unsigned>(ImageType::k1D) +
                                    one_of(scanner, kDims, "a kind of image"));
  } else if (scanner.accept("wait_vdst:")) {
    in.wait = number(scanner, 15);
  } else {
    return false;
  }
  return true;
}

}  // namespace

int32_t parse_immediate(Scanner& scanner, Type type, const Model& model) {
  if (type == Type::kAttr) return attribute(scanner);
  if (type == Type::kParam) return static_cast<int32_t>(one_of(scanner, kParams, "p10, p20 or p0"));
  if (type == Type::kCode && scanner.at_end()) return 0;
  if (!Scanner(scanner).integer()) {
    if (type == Type::kWait) return wait(scanner, model);
    if (type == Type::kDependencies)
      return named_fields(scanner, kDependencyFields, kDependencyBits);
    if (type == Type::kDelay) return named_fields(scanner, kDelayFields, 0);
    if (type == Type::kMessage)
      return model.generation == kGfx9 ? message(scanner) : plain_message(scanner);
    if (type == Type::kHwReg) return hwreg(scanner, model);
    if (type == Type::kGprIdx) return gpr_idx(scanner);
  }
  const auto bits = static_cast<uint16_t>(scanner.expect_integer(INT16_MIN, UINT16_MAX));
  return type == Type::kLabel ? static_cast<int16_t>(bits) : bits;
}

int32_t parse_export_target(Scanner& scanner) {
  if (scanner.accept("mrtz")) return kExportMrtZ;
  if (scanner.accept("null")) return kExportNull;
  if (scanner.accept("mrt")) return kExportMrt0 + scanner.expect_integer(0, 7);
  if (scanner.accept("pos")) return kExportPos0 + scanner.expect_integer(0, 4);
  if (scanner.accept("prim")) return kExportPrimitive;
  if (scanner.accept("dual_src_blend")) return kExportDualSource0 + scanner.expect_integer(0, 1);
  if (scanner.accept("param")) return kExportParam0 + scanner.expect_integer(0, 31);
  scanner.fail("an export target");
}

void parse_modifier(Scanner& scanner, Instruction& instruction) {
  const Encoding encoding = info(instruction).encoding;
  if (is_salu(encoding)) scanner.expect_end();
  if (is_valu(encoding) ? valu_modifier(scanner, instruction)
                        : memory_modifier(scanner, instruction)) {
    return;
  }
  Scanner before = scanner;
  const std::string_view word = scanner.word();
  for (const auto& [flag, name] : kFlags) {
    if (name != word) continue;
    instruction.flags |= flag;
    return;
  }
  before.fail("a modifier");
}

}  // namespace lockstep::isa::gcn
