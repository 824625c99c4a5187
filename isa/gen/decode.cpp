
#include "isa/common/code.h"
#include "isa/gen/codec.h"
#include "isa/gen/fields.h"
#include "support/error.h"

namespace lockstep::isa::gen {
namespace {

using namespace fields;

class Decoder {
 public:
  Decoder(Bits bits, const Model& model)
      : bits_(bits), model_(model), at_(kLayouts[model.encoding]) {}

  Instruction run() {
    out_.opcode = opcode_from(at(kOpcode), model_.encoding);
    out_.breakpoint = at(kBreakpoint);
    if (model_.has_software_scoreboard) read_dependency(bits_, out_);
    if (out_.form() == Form::kBare) return out_;
    read_function();
    read_controls();
    switch (out_.form()) {
      case Form::kTernary:
        model_.has_align16 ? read_ternary() : read_align1_ternary(bits_, out_);
        break;
      case Form::kSend: read_send(); break;
      case Form::kSplitSend: is_gen12() ? read_unified_send(bits_, out_) : read_split_send(); break;
      case Form::kSync:
        if (at(at_.sources[0].is_immediate))
          out_.src[0] = immediate(Type::kUD, at(kImmediate32) & low_bits(kTokens));
        break;
      case Form::kJipUip: out_.uip = static_cast<int32_t>(at(kUip)); [[fallthrough]];
      case Form::kJip: out_.jip = static_cast<int32_t>(at(kJip)); break;
      case Form::kJump:
      case Form::kCall: read_jump(); break;
      case Form::kReturn: out_.src[0] = plain_register(at_.sources[0], Type::kD); break;
      case Form::kWait: read_wait(); break;
      default: read_alu();
    }
    return out_;
  }

 private:
  uint64_t at(Field field) const { return get(bits_, field); }
  bool is_gen12() const { return model_.encoding == kGen12Encoding; }
  Type find_type(uint64_t code, Codes TypeInfo::* column) const {
    return type_from(code, column, model_.encoding);
  }

  void read_function() {
    const uint64_t function = at(at_.function);
    if (out_.form() == Form::kMath) {
      if (kMathNames[function].empty()) reserved("math function", function);
      out_.function = static_cast<MathFunction>(function);
    } else if (out_.form() == Form::kSync) {
      if (kSyncNames[function].empty()) reserved("sync function", function);
      out_.sync = static_cast<SyncFunction>(function);
    } else if (out_.is_send()) {
      out_.send.sfid = static_cast<Sfid>(function);
    } else if (out_.is_alu()) {
      if (function != 0 && kConditionNames[function].empty()) reserved("condition", function);
      out_.condition = static_cast<Condition>(function);
    }
  }

  void read_controls() {
    if (const bool align16 = at(at_.align16); align16 != out_.usually_align16()) {
      if (!out_.is_alu() || out_.is_macro()) reserved("access mode", at(at_.align16));
      out_.access = align16 ? AccessMode::kAlign16 : AccessMode::kAlign1;
    }
    if (at(at_.exec_size) > 5) reserved("execution size", at(at_.exec_size));
    if (at(at_.thread_control) > 2) reserved("thread control", at(at_.thread_control));
    const auto& predicates = out_.is_align16() ? kAlign16PredicateNames : kAlign1PredicateNames;
    if (at(at_.predicate) > 1 && predicates[at(at_.predicate)].empty()) {
      reserved("predicate", at(at_.predicate));
    }
    if (out_.form() != Form::kJump && out_.form() != Form::kWait && out_.form() != Form::kSync) {
      out_.exec_size = 1 << at(at_.exec_size);
      out_.first_channel = at(at_.channel_group) * 4;
    }
    out_.no_mask = at(at_.no_mask);
    out_.no_dependency_clear = at(at_.no_dependency_clear);
    out_.no_dependency_check = at(at_.no_dependency_check);
    out_.thread_control = static_cast<ThreadControl>(at(at_.thread_control));
    // IGA shows no predicate on sync.
    if (out_.form() != Form::kSync) out_.predicate = static_cast<Predicate>(at(at_.predicate));
    const bool predicated = out_.predicate != Predicate::kNone;
    out_.invert_predicate = predicated && at(at_.invert_predicate);
    if (predicated || out_.condition != Condition::kNone ||
        out_.function >= MathFunction::kInvMacro) {
      out_.flag = at(at_.flag);
    }
    out_.saturate = out_.is_alu() && at(at_.saturate);
    (out_.has_uip() ? out_.branch_control : out_.write_accumulator) = at(at_.write_accumulator);
  }

  bool is_immediate(const Place& place) const {
    return at(place.is_immediate) && (is_gen12() || at(place.is_grf));
  }

  Operand register_at(const Place& place, Type type) const {
    if (at(place.is_immediate)) reserved("register file", 2 + at(place.is_grf));
    // In Gen12 an address takes the file's bit.
    const bool is_grf = at(place.is_grf) || (is_gen12() && at(place.indirect));
    Operand operand{.file = is_grf ? File::kGrf : File::kArf, .type = type};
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
    const Type type = find_type(at(at_.sources[index].type), &TypeInfo::in_immediate);
    if (index + 1 != out_.source_count() || out_.is_macro() || (size_of(type) == 8 && index != 0)) {
      invalid("source {} cannot be this immediate", index);
    }
    if (size_of(type) == 8) return immediate(type, at(kImmediate64));
    return immediate(type, at(kImmediate32) & low_bits(is_vector(type) ? 32 : size_of(type) * 8));
  }

  Operand source_at(unsigned index) const {
    const Source& place = at_.sources[index];
    if (is_immediate(place)) return immediate_at(index);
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
    out_.dst = register_at(at_.dst);
    if (out_.is_align16()) {
      out_.dst.write_mask = write_mask(kWriteMask);
    } else {
      out_.dst.region.horizontal = stride_from(at(at_.dst.horizontal));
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
    out_.dst = register_at(at_.dst);
    out_.dst.byte = 0;
    out_.src[0] = register_at(at_.sources[0], Type::kUB);
    out_.src[0].type = find_type(at(at_.sources[0].type), &TypeInfo::in_register);
    out_.src[0].byte = 0;
    out_.src[0].address_offset &= ~15;  // Those bits belong to the extended descriptor.
    read_descriptor(!is_immediate(at_.sources[1]));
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
    if (at(at_.dst.indirect) || at(at_.sources[0].indirect)) {
      unsupported("a split send with an indirectly addressed operand");
    }
    out_.dst = whole_register(at(split_send::kDstIsGrf), at(at_.dst.reg),
                              find_type(at(at_.dst.type), &TypeInfo::in_register));
    out_.src[0] = whole_register(true, at(at_.sources[0].reg), Type::kUD);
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
    if (out_.form() == Form::kCall) out_.dst = plain_register(at_.dst, Type::kD);
    const Source& target = at_.sources[is_gen12() ? 0 : 1];
    if (is_immediate(target)) {
      out_.jip = static_cast<int32_t>(
          at(kJip) - (is_gen12() && out_.opcode == Opcode::kJmpi ? sizeof(Bits) : 0));
    } else {
      out_.src[0] = plain_register(target, Type::kD);
    }
  }

  void read_wait() {
    out_.src[0] = source_at(0);
    if (out_.src[0].file != File::kArf) invalid("wait needs an architecture register");
  }

  Bits bits_;
  const Model& model_;
  const Layout& at_;
  Instruction out_;
};

}  // namespace

Instruction decode(Bits bits, const Model& model) { return Decoder(bits, model).run(); }

Fetched fetch(CodeView code, uint32_t offset, const Model& model) {
  const uint64_t low = read_word<uint64_t>(code, offset);
  if (!get({low}, kCompacted))
    return {{low, read_word<uint64_t>(code, offset + sizeof(low))}, false};
  const Bits bits = expand(low, model);
  if (compact(bits, model) != low) invalid("a compacted instruction has reserved bits set");
  return {bits, true};
}

Instruction decode(CodeView code, uint32_t offset, const Model& model) {
  return naming_offset(offset, [&] {
    const Fetched fetched = fetch(code, offset, model);
    Instruction instruction = decode(fetched.bits, model);
    instruction.compacted = fetched.compacted;
    return instruction;
  });
}

std::vector<Located> decode_program(CodeView code, const Model& model) {
  std::vector<Located> program;
  for (uint32_t offset = 0; offset < code.size(); offset += program.back().instruction.size()) {
    program.push_back({offset, decode(code, offset, model)});
  }
  return program;
}

}  // namespace lockstep::isa::gen
