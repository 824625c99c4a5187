#include "isa/gcn/text/parse.h"

#include <algorithm>
#include <cctype>

#include "isa/gcn/codec.h"
#include "isa/gcn/places.h"
#include "isa/gcn/text/llvm.h"
#include "isa/gcn/text/syntax.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::isa::gcn {
namespace {

using namespace syntax;

bool starts_number(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) != 0;
}

bool starts_real(Scanner scanner) {
  scanner.accept("-");
  const std::string_view word = scanner.word(".");
  return !word.starts_with("0x") && !word.starts_with("0X") &&
         word.find_first_of(".e") != word.npos;
}

bool has_word(std::string_view line, std::string_view word) {
  for (Scanner scanner(line); !scanner.at_end();) {
    const std::string_view next = scanner.word();
    if (next == word) return true;
    if (next.empty()) scanner.accept(scanner.rest().substr(0, 1));
  }
  return false;
}

struct Register {
  Operand first = Operand::kOff;
  unsigned size = 0;  // Zero if any size will do.
};

std::optional<Register> named_register(std::string_view word, const Model& model) {
  if (word == "off") return Register{};
  for (const NamedOperand& named : kNamedOperands) {
    if (code(named.operand) < model.sgprs) continue;
    if (word == named.name || (named.name.starts_with("src_") && word == named.name.substr(4))) {
      return Register{named.operand, named.pair ? 2u : 0u};
    }
    if (!named.pair || !word.starts_with(named.name)) continue;
    if (word.substr(named.name.size()) == "_lo") return Register{named.operand, 1};
    if (word.substr(named.name.size()) == "_hi") return Register{named.operand + 1, 1};
  }
  return std::nullopt;
}

Register parse_register(Scanner& scanner, const Model& model) {
  Scanner before = scanner;
  if (const std::optional<Register> named = named_register(scanner.word(), model)) return *named;
  for (const RegisterFile& file : register_files(model)) {
    scanner = before;
    if (!scanner.accept(file.prefix)) continue;
    const bool range = scanner.accept("[");
    const unsigned first = scanner.expect_integer(0, file.count - 1);
    unsigned last = first;
    const unsigned end = file.first == sgpr(0) ? model.sgpr_file() : file.count;
    if (range && scanner.accept(":")) last = scanner.expect_integer(first, end - 1);
    if (range && scanner.accept(",")) invalid("a list of registers must be a range (gcn.tied)");
    if (range) scanner.expect("]");
    return {file.first + first, last - first + 1};
  }
  if (before.accept("[")) invalid("a list of registers must be a range (gcn.tied)");
  before.fail("an operand");
}

uint64_t real_bits(double value, Type type) {
  if (dwords(type) == 2) return std::bit_cast<uint64_t>(value);
  if (type == Type::kF16 || type == Type::kPf16 || type == Type::kK16) return float_to_half(value);
  return float_bits(static_cast<float>(value));
}

void check_encoding(const Instruction& instruction) {
  validate(instruction);
  Code code;
  encode(instruction, code);
  if (decode(code, 0, *instruction.model).instruction != instruction)
    invalid("{} cannot hold one of these operands or modifiers", info(instruction).mnemonic);
}

class Parser {
 public:
  Parser(Scanner& scanner, const Model& model, Statement* statement)
      : scanner_(scanner), statement_(statement), in_{.model = &model} {}

  // One operation of a dual instruction, after its "v_dual_".
  Instruction parse_half() {
    Scanner before = scanner_;
    const auto opcode = find_opcode("v_" + std::string(scanner_.word()), in_.model->generation);
    if (!opcode || !is_valu(info(*opcode).encoding)) before.fail("a dual instruction");
    in_.opcode = *opcode;
    operand(kDst);
    for (unsigned slot = 0;
         slot < 3 && is_operand(info(in_).src[slot]) && info(in_).src[slot] != Type::kMask;
         ++slot) {
      scanner_.expect(",");
      operand(slot);
    }
    complete(in_);
    return in_;
  }

  Parsed parse() {
    const bool form_given = mnemonic();
    const OpcodeInfo& row = info(in_);
    in_.op_sel_hi = default_op_sel_hi(row);
    if (row.encoding == Encoding::kMtbuf) in_.select = kDefaultTypedFormat;
    if (row.encoding == Encoding::kExp) in_.imm = parse_export_target(scanner_);
    // These modifiers come last, but decide what the operands are.
    for (const auto& [flag, name] : kFlags) {
      if ((flag & (kGlc | kLds | kCompr)) != 0 && row.unit >= Unit::kSmem &&
          has_word(scanner_.rest(), name)) {
        in_.flags |= flag;
      }
    }
    bool first = true;
    for (const uint8_t place : operand_order(in_)) {
      if (!std::exchange(first, false)) scanner_.expect(",");
      operand(place);
    }
    if (row.has(kTied) && scanner_.rest().starts_with(",")) {
      invalid("{} accumulates in its destination, and has no further source (gcn.tied)", row.name);
    }

    while (!scanner_.at_end()) parse_modifier(scanner_, in_);
    // The width of a lane mask tells the size of the wave.
    if (in_.model->has_wave32 &&
        (sizes_[kSdst] != 0 || (row.src[2] == Type::kMask && sizes_[2] != 0)))
      in_.model = &model(in_.model->target, sizes_[sizes_[kSdst] != 0 ? kSdst : 2] == 1);
    choose_form(form_given);
    check();
    return {in_, label_};
  }

 private:
  // True if it names a form.
  bool mnemonic() {
    Scanner before = scanner_;
    const std::string_view word = scanner_.word();
    if (const std::optional<Opcode> opcode = find_opcode(word, in_.model->generation)) {
      in_.opcode = *opcode;
      return false;
    }
    for (unsigned form = 0; form < kFormSuffixes.size(); ++form) {
      if (!word.ends_with(kFormSuffixes[form])) continue;
      const std::optional<Opcode> opcode = find_opcode(
          word.substr(0, word.size() - kFormSuffixes[form].size()), in_.model->generation);
      if (!opcode || !is_valu(info(*opcode).encoding)) continue;
      in_.opcode = *opcode;
      in_.form = static_cast<Form>(form);
      if (in_.form == Form::kVop3 && info(in_).encoding >= Encoding::kVop3)
        in_.form = Form::kNative;
      return true;
    }
    before.fail("an instruction");
  }

  void operand(uint8_t place) {
    const OpcodeInfo& row = info(in_);
    const Type type = place < row.src.size() ? row.src[place] : Type::kB32;
    if (place == kDst || place == kSdst) {
      (place == kDst ? in_.dst : in_.sdst) = reg(place);
    } else if (row.encoding == Encoding::kExp) {
      export_source(place);
    } else if (row.encoding == Encoding::kSmem && place == kExtra &&
               starts_number(scanner_.rest())) {
      in_.imm = scanner_.expect_integer(INT32_MIN, INT32_MAX);
    } else if (row.encoding == Encoding::kMimg && place == kAddress && in_.model->has_image_dim &&
               scanner_.accept("[")) {
      scattered_address();
    } else if (is_operand(type)) {
      source(place, type);
      if (row.encoding == Encoding::kSmem && in_.src[kExtra] == Operand::kNull &&
          !layout::places(*in_.model).has_offset_modes)
        in_.src[kExtra] = Operand::kOff;
    } else if (type == Type::kLabel && !starts_number(scanner_.rest())) {
      label_ = scanner_.label();
      if (label_.empty()) scanner_.fail("a label");
    } else if (type == Type::kParam) {
      in_.select = parse_immediate(scanner_, type, *in_.model);
    } else if (row.encoding == Encoding::kSmem) {
      in_.select = scanner_.expect_integer(0, 127);
    } else {
      in_.imm = parse_immediate(scanner_, type, *in_.model);
    }
  }

  Operand reg(uint8_t place) {
    const Register parsed = parse_register(scanner_, *in_.model);
    sizes_[place] = parsed.size;
    if (is_vgpr(parsed.first) && in_.model->has_half_registers && !scanner_.accept(".l") &&
        scanner_.accept(".h"))
      in_.op_sel |= 1 << (place == kDst ? 3 : place);
    return parsed.first;
  }

  void scattered_address() {
    in_.flags |= kScattered;
    in_.src[kAddress] = reg(kAddress);
    for (Operand& address : in_.addresses) {
      if (!scanner_.accept(",")) break;
      const Register parsed = parse_register(scanner_, *in_.model);
      address = parsed.first;
      sizes_[kAddress] += parsed.size;
    }
    scanner_.expect("]");
  }

  void export_source(unsigned channel) {
    const Register parsed = parse_register(scanner_, *in_.model);
    if (parsed.first == Operand::kOff) return;
    if (parsed.size != 1) invalid("an export's source is one VGPR");
    in_.select |= 1 << channel;
    Operand& source = in_.src[in_.has(kCompr) ? channel / 2 : channel];
    if (source == Operand::kOff) source = parsed.first;
  }

  void source(unsigned slot, Type type) {
    if (const auto literal =
            statement_ != nullptr ? read_symbolic_literal(scanner_, *statement_) : std::nullopt) {
      in_.src[slot] = Operand::kLiteral;
      in_.literal = *literal;
      return;
    }
    const uint8_t bit = 1 << slot;
    const bool sext = scanner_.accept("sext(");
    const bool neg_call = scanner_.accept("neg(");
    const bool neg = neg_call || (!starts_number(scanner_.rest()) && scanner_.accept("-"));
    const bool abs_call = scanner_.accept("abs(");
    const bool bars = !abs_call && scanner_.accept("|");
    in_.src[slot] = starts_number(scanner_.rest()) ? constant(type) : reg(slot);
    if (bars) scanner_.expect("|");
    for (const bool open : {abs_call, neg_call, sext}) {
      if (open) scanner_.expect(")");
    }
    if (sext) in_.sdwa.sext |= bit;
    if (neg) in_.neg |= bit;
    if (abs_call || bars) in_.abs |= bit;
  }

  Operand constant(Type type) {
    const bool real = starts_real(scanner_);
    const uint64_t bits = real ? real_bits(real_number(), real_type(type)) : integer(type);
    const bool literal_only =
        info(in_).has(kHasLiteral) &&
        (type == Type::kK16 || type == Type::kK32 || is_salu(info(in_).encoding));
    // LLVM writes the float constants of a 16-bit integer operand as the bits of halves, which are
    // no literal where an encoding has no room for one.
    const bool as_half =
        type == Type::kB16 && (real || (encoded_size(in_) == 8 && !in_.model->has_long_literals));
    if (!literal_only) {
      if (const auto found = inline_constant(bits, as_half ? Type::kF16 : type)) return *found;
    }
    uint64_t literal = is_16bit(type) ? bits & 0xffff : bits;
    if (type == Type::kF64 && (real || static_cast<uint32_t>(bits) == 0)) literal = bits >> 32;
    if (literal > UINT32_MAX && sign_extend(literal, 32) != static_cast<int64_t>(literal)) {
      invalid("a literal has 32 bits");
    }
    if (std::ranges::count(in_.src, Operand::kLiteral) != 0 &&
        in_.literal != static_cast<uint32_t>(literal)) {
      invalid("an instruction has one literal (gcn.constant-bus)");
    }
    in_.literal = static_cast<uint32_t>(literal);
    return Operand::kLiteral;
  }

  static Type real_type(Type type) { return type == Type::kB16 ? Type::kF16 : type; }

  double real_number() {
    const std::optional<double> value = scanner_.real();
    if (!value) scanner_.fail("a number that a double holds");
    return *value;
  }

  uint64_t integer(Type type) {
    if (dwords(type) == 2) return scanner_.expect_integer(INT64_MIN, INT64_MAX);
    if (is_16bit(type)) return scanner_.expect_integer(INT16_MIN, UINT16_MAX);
    return scanner_.expect_integer(INT32_MIN, UINT32_MAX);
  }

  void choose_form(bool form_given) {
    const OpcodeInfo& row = info(in_);
    if (!has_forms(row)) return;
    if (in_.form == Form::kNative && in_.sdwa.sext != 0) in_.form = Form::kSdwa;
    if (in_.form == Form::kNative && !form_given && needs_vop3(in_)) in_.form = Form::kVop3;
    if (encoding(in_) == Encoding::kVop3) return;
    const bool free_sdst = in_.form == Form::kSdwa && row.encoding == Encoding::kVopc;
    if ((row.has(kMaskOut) && in_.sdst != Operand::kVcc && !free_sdst) ||
        (row.src[2] == Type::kMask && in_.src[2] != Operand::kVcc)) {
      invalid("this form's lane mask is always vcc; another needs _e64 (gcn.implicit-vcc)");
    }
  }

  void check_size(uint8_t place, unsigned size) const {
    if (info(in_).encoding == Encoding::kMimg && place == kAddress) {
      // Without `dim`, the encoding does not say how many address registers there are.
      if (!in_.model->has_image_dim) return;
      size = image_address_dwords(in_);
    }
    if (sizes_[place] != 0 && sizes_[place] != size) {
      invalid("an operand has {} registers, and should have {}", sizes_[place], size);
    }
  }

  void check() {
    complete(in_);
    check_size(kDst, dst_dwords(in_));
    check_size(kSdst, sdst_dwords(in_));
    for (unsigned slot = 0; slot < in_.src.size(); ++slot) check_size(slot, src_dwords(in_, slot));
    check_encoding(in_);
  }

  Scanner& scanner_;
  Statement* statement_;
  Instruction in_;
  std::string_view label_;
  std::array<unsigned, kSdst + 1> sizes_{};  // As written, by place.
};

}  // namespace

Parsed parse_instruction(Scanner& scanner, const Model& chip, Statement* statement) {
  if (!chip.has_wave32 || !scanner.accept("v_dual_"))
    return Parser(scanner, chip, statement).parse();
  const Model& narrow = model(chip.target, true);
  const Instruction first = Parser(scanner, narrow, statement).parse_half();
  scanner.expect("::");
  scanner.expect("v_dual_");
  const Instruction second = Parser(scanner, narrow, statement).parse_half();
  scanner.expect_end();
  const Instruction both = join_dual(first, second);
  if (split_dual(both) != std::array{first, second})
    invalid("a dual instruction has one literal, and no modifiers (gcn.dual-issue)");
  check_encoding(both);
  return {both};
}

}  // namespace lockstep::isa::gcn
