
#include "isa/common/code.h"
#include "isa/gen/codec.h"
#include "isa/gen/fields.h"
#include "support/error.h"

namespace lockstep::isa::gen {
namespace {

using namespace fields;

[[noreturn]] void reserved(const char* what, uint64_t encoding) {
  invalid("{} {:#x} is reserved", what, encoding);
}

Type find_type(uint64_t encoding, int8_t TypeInfo::* column) {
  for (unsigned i = 0; i < kTypes.size(); ++i) {
    if (kTypes[i].*column == static_cast<int>(encoding)) return static_cast<Type>(i);
  }
  reserved("type", encoding);
}

uint8_t stride_from(uint64_t encoding) { return encoding == 0 ? 0 : 1 << (encoding - 1); }

// Refuses a register that does not exist, and clears the subregister of one that has none.
void check_register(Operand& operand) {
  if (operand.file == File::kGrf) {
    if (operand.reg >= kGrfCount) invalid("there is no register r{}", operand.reg);
  } else {
    const ArfInfo& kind = kArfs[operand.reg >> 4];
    if ((operand.reg & 0xF) >= kind.count) reserved("architecture register", operand.reg);
    if (!kind.has_subregisters) operand.byte = 0;
  }
}

class Decoder {
 public:
  explicit Decoder(Bits bits) : bits_(bits) {}

  Instruction run() {
    out_.opcode = static_cast<Opcode>(at(kOpcode));
    out_.breakpoint = at(kBreakpoint);
    if (out_.form() == Form::kReserved) reserved("opcode", at(kOpcode));
    if (out_.form() == Form::kBare) return out_;
    read_function();
    read_controls();
    switch (out_.form()) {
      case Form::kTernary: read_ternary(); break;
      case Form::kSend: read_send(); break;
      case Form::kSplitSend: read_split_send(); break;
      case Form::kJipUip: out_.uip = static_cast<int32_t>(at(kUip)); [[fallthrough]];
      case Form::kJip: out_.jip = static_cast<int32_t>(at(kJip)); break;
      case Form::kJump:
      case Form::kCall: read_jump(); break;
      case Form::kReturn: out_.src[0] = plain_register(kSources[0], Type::kD); break;
      case Form::kWait: read_wait(); break;
      default: read_alu();
    }
    return out_;
  }

 private:
  uint64_t at(Field field) const { return get(bits_, field); }

  void read_function() {
    const uint64_t function = at(kFunction);
    if (out_.form() == Form::kMath) {
      if (kMathNames[function].empty()) reserved("math function", function);
      out_.function = static_cast<MathFunction>(function);
    } else if (out_.is_send()) {
      out_.send.sfid = static_cast<Sfid>(function);
    } else if (out_.is_alu()) {
      if (function != 0 && kConditionNames[function].empty()) reserved("condition", function);
      out_.condition = static_cast<Condition>(function);
    }
  }

  void read_controls() {
    if (const bool align16 = at(kAlign16); align16 != out_.usually_align16()) {
      if (!out_.is_alu() || out_.is_macro()) reserved("access mode", at(kAlign16));
      out_.access = align16 ? AccessMode::kAlign16 : AccessMode::kAlign1;
    }
    if (at(kExecSize) > 5) reserved("execution size", at(kExecSize));
    if (at(kThreadControl) > 2) reserved("thread control", at(kThreadControl));
    const auto& predicates = out_.is_align16() ? kAlign16PredicateNames : kAlign1PredicateNames;
    if (at(kPredicate) > 1 && predicates[at(kPredicate)].empty()) {
      reserved("predicate", at(kPredicate));
    }
    if (out_.form() != Form::kJump && out_.form() != Form::kWait) {
      out_.exec_size = 1 << at(kExecSize);
      out_.first_channel = at(kChannelGroup) * 4;
    }
    out_.no_mask = at(kNoMask);
    out_.no_dependency_clear = at(kNoDependencyClear);
    out_.no_dependency_check = at(kNoDependencyCheck);
    out_.thread_control = static_cast<ThreadControl>(at(kThreadControl));
    out_.predicate = static_cast<Predicate>(at(kPredicate));
    const bool predicated = out_.predicate != Predicate::kNone;
    out_.invert_predicate = predicated && at(kInvertPredicate);
    if (predicated || out_.condition != Condition::kNone ||
        out_.function >= MathFunction::kInvMacro) {
      out_.flag = at(kFlag);
    }
    out_.saturate = out_.is_alu() && at(kSaturate);
    (out_.has_uip() ? out_.branch_control : out_.write_accumulator) = at(kWriteAccumulator);
  }

  Operand register_at(const Place& place, Type type) const {
    if (at(place.file) > 1) reserved("register file", at(place.file));
    Operand operand{.file = static_cast<File>(at(place.file)), .type = type};
    if (at(place.indirect)) {
      if (operand.file != File::kGrf || out_.is_macro()) {
        invalid("this operand cannot be addressed indirectly");
      }
      const int offset = at(place.address_offset) - (at(place.address_sign) ? 512 : 0);
      operand.indirect = true;
      operand.address_word = at(place.address_word);
      operand.address_offset = out_.is_align16() ? offset & ~15 : offset;
      return operand;
    }
    operand.reg = at(place.reg);
    operand.byte = out_.is_align16() ? at(place.half) * 16 : at(place.byte);
    check_register(operand);
    return operand;
  }

  Operand register_at(const Place& place) const {
    return register_at(place, find_type(at(place.type), &TypeInfo::in_register));
  }

  Operand plain_register(const Place& place, Type type) const {
    const Operand operand = register_at(place, type);
    if (!operand.is_direct_grf()) invalid("this operand must be a directly addressed GRF");
    return operand;
  }

  uint8_t macro_accumulator(uint64_t encoding, const Operand& operand) const {
    if (encoding > kNoMacroAccumulator) reserved("math macro accumulator", encoding);
    if (operand.byte != 0 || !operand.is_direct_grf()) invalid("a math macro takes whole GRFs");
    return encoding;
  }

  uint8_t write_mask(Field field) const {
    return out_.is_macro() ? macro_accumulator(at(field), out_.dst) : at(field);
  }

  Operand immediate_at(unsigned index) const {
    const Type type = find_type(at(kSources[index].type), &TypeInfo::in_immediate);
    if (index + 1 != out_.source_count() || out_.is_macro() || (size_of(type) == 8 && index != 0)) {
      invalid("source {} cannot be this immediate", index);
    }
    if (size_of(type) == 8) return immediate(type, at(kImmediate64));
    return immediate(type, at(kImmediate32) & low_bits(is_vector(type) ? 32 : size_of(type) * 8));
  }

  Operand source_at(unsigned index) const {
    const Source& place = kSources[index];
    if (static_cast<File>(at(place.file)) == File::kImmediate) return immediate_at(index);
    Operand source = register_at(place);
    source.abs = at(place.abs);
    source.negate = at(place.negate);
    const bool per_row = at(place.vertical) == kPerRowEncoding;
    if (per_row ? !source.indirect || out_.is_align16() : at(place.vertical) > 6) {
      reserved("vertical stride", at(place.vertical));
    }
    const uint8_t vertical = per_row ? Region::kPerRow : stride_from(at(place.vertical));
    if (out_.is_macro()) {
      source.region = {4, 4, 1};
      source.swizzle = macro_accumulator(at(place.swizzle_xy), source);
    } else if (out_.is_align16()) {
      source.region = {vertical, 4, 1};
      source.swizzle = at(place.swizzle_xy) | at(place.swizzle_zw) << 4;
    } else {
      if (at(place.width) > 4) reserved("width", at(place.width));
      source.region = {vertical, static_cast<uint8_t>(1 << at(place.width)),
                       stride_from(at(place.horizontal))};
    }
    return source;
  }

  void read_alu() {
    out_.dst = register_at(kDst);
    if (out_.is_align16()) {
      out_.dst.write_mask = write_mask(kWriteMask);
    } else {
      out_.dst.region.horizontal = stride_from(at(kDst.horizontal));
    }
    for (unsigned i = 0; i < out_.source_count(); ++i) out_.src[i] = source_at(i);
  }

  void read_ternary() {
    out_.dst = grf(at(ternary::kDstReg), find_type(at(ternary::kDstType), &TypeInfo::in_ternary),
                   {0, 1, 1}, at(ternary::kDstDword) * 4);
    check_register(out_.dst);
    out_.dst.write_mask = write_mask(ternary::kWriteMask);
    const Type shared = find_type(at(ternary::kSourceType), &TypeInfo::in_ternary);
    for (unsigned i = 0; i < 3; ++i) {
      const ternary::Source& place = ternary::kSources[i];
      Type type = shared;
      if (i > 0 && (shared == Type::kF || shared == Type::kHF)) {
        type = at(ternary::kIsHalf[i - 1]) ? Type::kHF : Type::kF;
      }
      const bool replicate = at(place.replicate) && !out_.is_macro();
      Operand& source = out_.src[i];
      source = grf(at(place.reg), type, replicate ? kScalar : Region{4, 4, 1},
                   at(place.dword) * 4 + at(place.odd_word) * 2);
      check_register(source);
      source.abs = at(place.abs);
      source.negate = at(place.negate);
      if (out_.is_macro()) {
        source.swizzle = macro_accumulator(at(place.swizzle) & 0xF, source);
      } else if (!replicate) {
        source.swizzle = at(place.swizzle);
      }
    }
  }

  void read_descriptor(bool in_a0) {
    out_.send.descriptor_in_a0 = in_a0;
    if (!in_a0) out_.send.descriptor = at(send::kDescriptor);
    out_.send.end_of_thread = at(send::kEndOfThread);
  }

  void read_send() {
    out_.dst = register_at(kDst);
    out_.dst.byte = 0;
    out_.src[0] = register_at(kSources[0], Type::kUB);
    out_.src[0].type = find_type(at(kSources[0].type), &TypeInfo::in_register);
    out_.src[0].byte = 0;
    out_.src[0].address_offset &= ~15;  // Those bits belong to the extended descriptor.
    read_descriptor(static_cast<File>(at(kSources[1].file)) != File::kImmediate);
    for (unsigned i = 0; i < send::kExtended.size(); ++i) {
      out_.send.extended |= at(send::kExtended[i]) << (4 * i);
    }
  }

  static Operand whole_register(bool is_grf, uint64_t reg, Type type) {
    Operand operand{.type = type};
    if (is_grf) operand = grf(reg, type, operand.region);
    check_register(operand);
    return operand;
  }

  void read_split_send() {
    if (at(kDst.indirect) || at(kSources[0].indirect)) {
      unsupported("a split send with an indirectly addressed operand");
    }
    out_.dst = whole_register(at(split_send::kDstIsGrf), at(kDst.reg),
                              find_type(at(kDst.type), &TypeInfo::in_register));
    out_.src[0] = whole_register(true, at(kSources[0].reg), Type::kUD);
    out_.src[1] =
        whole_register(at(split_send::kSecondIsGrf), at(split_send::kSecondReg), Type::kUD);
    read_descriptor(at(split_send::kDescriptorInA0));
    out_.send.extended_in_a0 = at(split_send::kExtendedInA0);
    if (out_.send.extended_in_a0) {
      out_.send.extended_dword = at(split_send::kExtendedDword);
    } else {
      out_.send.extended = at(split_send::kExtended);
      out_.send.second_length = at(split_send::kSecondLength);
    }
  }

  void read_jump() {
    if (out_.form() == Form::kCall) out_.dst = plain_register(kDst, Type::kD);
    if (static_cast<File>(at(kSources[1].file)) == File::kImmediate) {
      out_.jip = static_cast<int32_t>(at(kJip));
    } else {
      out_.src[0] = plain_register(kSources[1], Type::kD);
    }
  }

  void read_wait() {
    out_.src[0] = source_at(0);
    if (out_.src[0].file != File::kArf) invalid("wait needs an architecture register");
  }

  Bits bits_;
  Instruction out_;
};

}  // namespace

Instruction decode(Bits bits) { return Decoder(bits).run(); }

Fetched fetch(CodeView code, uint32_t offset) {
  const uint64_t low = read_word<uint64_t>(code, offset);
  if (!get({low}, kCompacted))
    return {{low, read_word<uint64_t>(code, offset + sizeof(low))}, false};
  const Bits bits = expand(low);
  if (compact(bits) != low) invalid("a compacted instruction has reserved bits set");
  return {bits, true};
}

Instruction decode(CodeView code, uint32_t offset) {
  return naming_offset(offset, [&] {
    const Fetched fetched = fetch(code, offset);
    Instruction instruction = decode(fetched.bits);
    instruction.compacted = fetched.compacted;
    return instruction;
  });
}

std::vector<Located> decode_program(CodeView code) {
  std::vector<Located> program;
  for (uint32_t offset = 0; offset < code.size(); offset += program.back().instruction.size()) {
    program.push_back({offset, decode(code, offset)});
  }
  return program;
}

}  // namespace lockstep::isa::gen
