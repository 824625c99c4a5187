#include <algorithm>

#include "isa/common/scanner.h"
#include "isa/gen/immediates.h"
#include "isa/gen/syntax.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::isa::gen {
namespace {

// The index of the row that the next word names.
template <class Table, class Name = std::identity>
unsigned expect_name(Scanner& scanner, const Table& table, const char* what, Name name = {}) {
  Scanner before = scanner;
  const std::string_view word = scanner.word();
  const auto found = std::ranges::find(table, word, name);
  if (word.empty() || found == table.end()) before.fail(what);
  return found - table.begin();
}

class Parser {
 public:
  Parser(const Model& model, Statement& statement)
      : model_(model), statement_(statement), scanner_(statement.text) {}

  void append_to(Code& code) {
    const std::string_view predicate = read_prefix();
    read_mnemonic();
    read_operands();
    read_options();
    resolve_predicate(predicate);
    check_modes();
    scanner_.expect_end();
    const Bits difference = read_comment();
    // With another distance in place of the real one, a compacted form might not exist.
    if (!resolve(jip_, out_.jip) || !resolve(uip_, out_.uip)) {
      return code.resize(code.size() + out_.size());
    }
    append(code, encode(scalar_to_masked(out_), model_) ^ difference, out_.compacted, model_);
  }

 private:
  struct Target {
    std::string_view label;
    int32_t distance = 0;
  };

  bool is_gen12() const { return model_.encoding == kGen12Encoding; }
  uint8_t small(int max) { return scanner_.expect_integer(0, max); }

  void read_flag() {
    scanner_.expect("f");
    uint8_t flag = small(1) * 2;
    scanner_.expect(".");
    flag += small(1);
    if (out_.predicate != Predicate::kNone && flag != out_.flag) {
      invalid("a predicate and a condition must use the same flag");
    }
    out_.flag = flag;
  }

  // Returns the predicate's suffix, whose meaning depends on the access mode.
  std::string_view read_prefix() {
    if (!scanner_.accept("(")) return "";
    std::string_view suffix;
    out_.no_mask = scanner_.accept("W");
    if (!out_.no_mask || scanner_.accept("&")) {
      out_.invert_predicate = scanner_.accept("~");
      read_flag();
      out_.predicate = Predicate::kNormal;
      if (scanner_.accept(".")) suffix = scanner_.word();
    }
    scanner_.expect(")");
    return suffix;
  }

  void resolve_predicate(std::string_view suffix) {
    if (suffix.empty()) return;
    Scanner scanner(suffix);
    const auto& names = out_.is_align16() ? kAlign16PredicateNames : kAlign1PredicateNames;
    out_.predicate = static_cast<Predicate>(expect_name(scanner, names, "a predicate control"));
  }

  void read_mnemonic() {
    out_.opcode =
        static_cast<Opcode>(expect_name(scanner_, kOpcodes, "an opcode", &OpcodeInfo::name));
    const Form form = out_.form();
    if (form == Form::kMath) {
      scanner_.expect(".");
      out_.function = static_cast<MathFunction>(expect_name(scanner_, kMathNames, "a function"));
    }
    if (form == Form::kSync) {
      scanner_.expect(".");
      out_.sync = static_cast<SyncFunction>(expect_name(scanner_, kSyncNames, "a function"));
      return;
    }
    if (out_.is_send() && is_gen12()) {
      scanner_.expect(".");
      out_.send.sfid = static_cast<Sfid>(expect_name(scanner_, kSfidNames, "a shared function"));
    }
    if (form == Form::kTernary && !model_.has_align16) out_.access = AccessMode::kAlign1;
    out_.branch_control = out_.has_uip() && scanner_.accept(".b");
    if (form == Form::kBare || form == Form::kJump || form == Form::kWait) return;
    scanner_.expect("(");
    out_.exec_size = small(32);
    if (scanner_.accept("|M")) out_.first_channel = small(28);
    scanner_.expect(")");
    if (out_.function >= MathFunction::kInvMacro) {
      if (scanner_.accept("(eo)")) read_flag();
    } else if (out_.is_alu() && form != Form::kMath && !scanner_.rest().starts_with("(sat") &&
               scanner_.accept("(")) {
      out_.condition =
          static_cast<Condition>(expect_name(scanner_, kConditionNames, "a condition"));
      scanner_.expect(")");
      read_flag();
    }
  }

  void read_operands() {
    const Form form = out_.form();
    if (out_.is_send()) return read_message();
    if (form == Form::kSync) return read_tokens();
    if (out_.is_alu()) read_destination();
    if (form == Form::kCall) out_.dst = untyped_register();
    if (form == Form::kReturn || ((form == Form::kJump || form == Form::kCall) && at_grf())) {
      out_.src[0] = untyped_register();
      return;
    }
    for (unsigned i = 0; i < out_.source_count(); ++i) out_.src[i] = read_source();
    if (out_.has_jip()) jip_ = read_target();
    if (out_.has_uip()) uip_ = read_target();
  }

  void read_tokens() {
    if (scanner_.accept("null")) return;
    out_.src[0] = immediate(Type::kUD, 0);
    scanner_.expect("(");
    for (; scanner_.accept("$"); scanner_.accept(",")) out_.src[0].bits |= 1 << small(kTokens - 1);
    scanner_.expect(")");
  }

  bool at_grf() {
    Scanner probe = scanner_;
    return probe.accept("r") && probe.integer() && probe.accept(".");
  }

  Operand read_register() {
    Operand operand{.file = File::kGrf};
    if (scanner_.accept("r[")) {
      operand.indirect = true;
      scanner_.expect("a0.");
      operand.address_word = small(15);
      if (scanner_.accept(",")) operand.address_offset = scanner_.expect_integer(-512, 511);
      scanner_.expect("]");
      return operand;
    }
    Scanner before = scanner_;
    const std::string_view word = scanner_.word();
    const std::string_view name = word.substr(0, word.find_first_of("0123456789"));
    Scanner number(word.substr(name.size()));
    if (name == "r") {
      operand.reg = number.expect_integer(0, kGrfCount - 1);
    } else {
      const auto* kind = std::ranges::find(kArfs, name, &ArfInfo::name);
      if (name.empty() || kind == kArfs.end()) before.fail("a register");
      operand.file = File::kArf;
      operand.reg = (kind - kArfs.begin()) << 4;
      if (kind->numbered) operand.reg += number.expect_integer(0, kind->count - 1);
    }
    if (!number.at_end()) before.fail("a register");
    return operand;
  }

  // Leaves the subregister in `byte`, for `set_type` to scale.
  Operand read_place() {
    Operand operand = read_register();
    if (!operand.indirect && scanner_.accept(".")) operand.byte = small(kGrfBytes - 1);
    return operand;
  }

  Type read_type() {
    scanner_.expect(":");
    return static_cast<Type>(expect_name(scanner_, kTypes, "a type", &TypeInfo::name));
  }

  static void set_type(Operand& operand, Type type) {
    if (operand.byte * size_of(type) >= kGrfBytes) {
      invalid("subregister {} of type :{} is outside its register", operand.byte, info(type).name);
    }
    operand.type = type;
    operand.byte *= size_of(type);
  }

  Operand untyped_register() {
    Operand operand = read_place();
    set_type(operand, Type::kD);
    return operand;
  }

  Operand read_macro_operand(uint8_t Operand::* accumulator) {
    Operand operand = read_register();
    operand.region = {4, 4, 1};
    if (scanner_.accept(".nomme")) {
      operand.*accumulator = kNoMacroAccumulator;
    } else {
      scanner_.expect(".mme");
      operand.*accumulator = small(kNoMacroAccumulator - 1);
    }
    operand.type = read_type();
    return operand;
  }

  void read_destination() {
    Operand& dst = out_.dst;
    out_.saturate = scanner_.accept("(sat)");
    if (out_.is_macro()) {
      dst = read_macro_operand(&Operand::write_mask);
      return;
    }
    dst = read_place();
    if (scanner_.accept("<")) {
      dst.region.horizontal = small(4);
      scanner_.expect(">");
    }
    if (scanner_.accept(".")) {
      needs_align16_ = true;
      dst.write_mask = 0;
      for (unsigned c = 0; c < 4; ++c) {
        if (scanner_.accept(kComponents.substr(c, 1))) dst.write_mask |= 1 << c;
      }
    }
    set_type(dst, read_type());
  }

  Region read_ternary_region() {
    const uint8_t first = small(16);
    const bool has_two = scanner_.accept(";");
    const uint8_t horizontal = has_two ? small(4) : first;
    if (!model_.has_align16) return ternary_region(has_two ? first : 8 * horizontal, horizontal);
    if (first == 0 && horizontal == 0) return kScalar;
    if (horizontal != 1 || first == 0) {
      invalid("a source of a three-source instruction is scalar or contiguous");
    }
    return {4, 4, 1};
  }

  Region read_region(bool indirect) {
    if (out_.form() == Form::kTernary) return read_ternary_region();
    const uint8_t first = small(32);
    if (indirect && scanner_.accept(",")) {
      needs_align1_ = true;
      return {Region::kPerRow, first, small(4)};
    }
    if (!scanner_.accept(";")) {
      needs_align16_ = true;
      return {first, 4, 1};
    }
    needs_align1_ = true;
    const uint8_t width = small(16);
    scanner_.expect(",");
    return {first, width, small(4)};
  }

  uint8_t read_swizzle() {
    needs_align16_ = true;
    Scanner before = scanner_;
    const std::string_view letters = scanner_.word();
    if (letters.size() != 4 || letters.find_first_not_of(kComponents) != std::string_view::npos) {
      before.fail("four of x, y, z and w");
    }
    uint8_t swizzle = 0;
    for (unsigned c = 0; c < 4; ++c) swizzle |= kComponents.find(letters[c]) << (2 * c);
    return swizzle;
  }

  bool at_immediate() {
    Scanner probe = scanner_;
    probe.accept("-");
    return probe.integer() || probe.accept("inf") || probe.accept("qnan") || probe.accept("snan");
  }

  Operand read_immediate() {
    Scanner value(scanner_.word(".+-()"));
    const Type type = read_type();
    const uint64_t bits = immediate_bits(value, type);
    if (!value.at_end()) value.fail(fmt::format("a value of type :{}", info(type).name));
    return immediate(type, bits);
  }

  Operand read_source() {
    if (at_immediate()) return read_immediate();
    const bool negate = scanner_.accept(is_logic(out_.opcode) ? "~" : "-");
    const bool abs = scanner_.accept("(abs)");
    Operand source = out_.is_macro() ? read_macro_operand(&Operand::swizzle) : read_place();
    source.negate = negate;
    source.abs = abs;
    if (out_.is_macro()) return source;
    scanner_.expect("<");
    source.region = read_region(source.indirect);
    scanner_.expect(">");
    if (scanner_.accept(".")) source.swizzle = read_swizzle();
    set_type(source, read_type());
    return source;
  }

  void read_message() {
    Send& send = out_.send;
    out_.dst = read_register();
    if (!is_gen12()) out_.dst.type = read_type();
    for (unsigned i = 0; i < (is_gen12() ? 2 : out_.source_count()); ++i)
      out_.src[i] = read_register();
    if (out_.form() == Form::kSend && scanner_.rest().starts_with(':')) {
      out_.src[0].type = read_type();
    }
    send.extended_in_a0 = scanner_.accept("a0.");
    if (send.extended_in_a0) {
      send.extended_dword = small(7);
    } else {
      const uint32_t extended = scanner_.expect_integer(0, UINT32_MAX);
      if (is_gen12()) {
        if ((extended & 0x3F) != 0) invalid("extended descriptor bits 5:0 must be zero");
      } else {
        if ((extended & 0xFC10) != 0) invalid("extended descriptor bits 15:10 and 4 must be zero");
        send.sfid = static_cast<Sfid>(extract_bits(extended, 0, 4));
        send.end_of_thread = extract_bits(extended, 5, 1);
      }
      send.second_length = extract_bits(extended, 6, 5);
      send.extended_low = extract_bits(extended, 11, 5);
      send.extended = extended >> 16;
    }
    send.descriptor_in_a0 = scanner_.accept("a0.0");
    if (!send.descriptor_in_a0)
      send.descriptor = scanner_.expect_integer(0, is_gen12() ? UINT32_MAX : INT32_MAX);
  }

  Target read_target() {
    if (Scanner(scanner_).integer()) {
      return {.distance = static_cast<int32_t>(scanner_.expect_integer(INT32_MIN, INT32_MAX))};
    }
    const std::string_view label = scanner_.label();
    if (label.empty()) scanner_.fail("a label");
    return {label};
  }

  // Returns false for a label that comes later.
  bool resolve(const Target& target, int32_t& distance) {
    distance = target.distance;
    if (target.label.empty()) return true;
    const std::optional<int64_t> place = statement_.offset_of(target.label);
    if (place) distance = static_cast<int32_t>(*place - out_.jump_origin(statement_.offset));
    return place.has_value();
  }

  void read_token() {
    using Use = Dependency::Use;
    out_.dependency.token = small(kTokens - 1);
    out_.dependency.use = scanner_.accept(".dst")   ? Use::kAwaitResult
                          : scanner_.accept(".src") ? Use::kAwaitSources
                                                    : Use::kSet;
  }

  void read_option() {
    if (scanner_.accept("$")) return read_token();
    if (scanner_.accept("@")) {
      out_.dependency.distance = scanner_.expect_integer(1, kMaxDistance);
      return;
    }
    Scanner before = scanner_;
    const std::string_view name = scanner_.word();
    const auto is = [&](std::string_view option, auto& field, auto value) {
      if (name == option) field = value;
      return name == option;
    };
    const bool known = is(out_.is_send() ? "Serialize" : "AccWrEn", out_.write_accumulator, true) ||
                       is("Align1", out_.access, AccessMode::kAlign1) ||
                       is("Align16", out_.access, AccessMode::kAlign16) ||
                       is("Atomic", out_.thread_control, ThreadControl::kAtomic) ||
                       is("Breakpoint", out_.breakpoint, true) ||
                       is("Compacted", out_.compacted, true) ||
                       is("NoCompact", out_.compacted, false) ||
                       (out_.is_send() && is("EOT", out_.send.end_of_thread, true)) ||
                       is("NoDDChk", out_.no_dependency_check, true) ||
                       is("NoDDClr", out_.no_dependency_clear, true) ||
                       is("Switch", out_.thread_control, ThreadControl::kSwitch);
    if (!known) before.fail("an instruction option");
  }

  void read_options() {
    if (!scanner_.accept("{")) return;
    do {
      read_option();
    } while (scanner_.accept(","));
    scanner_.expect("}");
  }

  void check_modes() const {
    if (out_.form() == Form::kTernary) {
      if (model_.has_align16 && out_.dst.region.horizontal != 1)
        invalid("a three-source destination has stride 1");
    } else if (out_.is_align16() ? needs_align1_ || out_.dst.region.horizontal != 1
                                 : needs_align16_) {
      invalid("an operand is not written for {}", out_.is_align16() ? "Align16" : "Align1");
    }
  }

  void read_lost_swizzles() {
    if (!out_.is_alu() || out_.usually_align16() || out_.predicate > Predicate::kNormal) {
      invalid("this instruction cannot take its swizzles from a comment");
    }
    out_.access = AccessMode::kAlign16;
    for (unsigned i = 0; i < out_.source_count(); ++i) {
      if (out_.src[i].region != Region{1, 1, 0}) invalid("a swizzled source has region <1;1,0>");
      if (i > 0) scanner_.expect(",");
      out_.src[i].region = {4, 4, 1};
      out_.src[i].swizzle = read_swizzle();
    }
  }

  Bits read_comment() {
    scanner_ = Scanner(statement_.comment);
    Bits difference;
    if (!scanner_.accept("//!")) return difference;
    if (scanner_.accept("sfid=")) out_.send.sfid = static_cast<Sfid>(small(15));
    if (scanner_.accept("align16=")) read_lost_swizzles();
    if (scanner_.accept("xor=")) {
      difference.low = scanner_.expect_integer(INT64_MIN, INT64_MAX);
      scanner_.expect(",");
      difference.high = scanner_.expect_integer(INT64_MIN, INT64_MAX);
    }
    if (!scanner_.accept("//")) scanner_.expect_end();
    return difference;
  }

  const Model& model_;
  Statement& statement_;
  Scanner scanner_;
  Instruction out_;
  Target jip_;
  Target uip_;
  bool needs_align1_ = false;
  bool needs_align16_ = false;
};

}  // namespace

void parse_line(const Model& model, Statement& statement, Code& code) {
  Parser(model, statement).append_to(code);
}

}  // namespace lockstep::isa::gen
