#include <bit>

#include "isa/gen/codec.h"
#include "isa/gen/fields.h"
#include "support/error.h"

namespace lockstep::isa::gen {
namespace {

using namespace fields;

unsigned log2_of(unsigned value, unsigned max, const char* what) {
  if (!std::has_single_bit(value) || value > max) invalid("{} cannot be {}", what, value);
  return std::countr_zero(value);
}

unsigned stride_encoding(unsigned stride, unsigned max, const char* what) {
  return stride == 0 ? 0 : log2_of(stride, max, what) + 1;
}

unsigned type_encoding(Type type, int8_t TypeInfo::* column, const char* where) {
  const int8_t encoding = info(type).*column;
  if (encoding < 0) invalid("{} cannot have type :{}", where, info(type).name);
  return encoding;
}

void require_alignment(int bytes, int alignment) {
  if (bytes % alignment != 0) invalid("this operand must be aligned to {} bytes", alignment);
}

void require_direct_grf(const Operand& operand, const char* what) {
  if (!operand.is_direct_grf()) invalid("{} must be a directly addressed GRF", what);
}

class Encoder {
 public:
  explicit Encoder(const Instruction& instruction) : in_(instruction) {}

  Bits run() {
    set(bits_, kOpcode, in_.opcode);
    if (in_.form() == Form::kBare) {
      set(bits_, kBreakpoint, in_.breakpoint);
      return bits_;
    }
    put_controls();
    switch (in_.form()) {
      case Form::kTernary: put_ternary(); break;
      case Form::kSend: put_send(); break;
      case Form::kSplitSend: put_split_send(); break;
      case Form::kJip:
      case Form::kJipUip: put_branch(); break;
      case Form::kJump:
      case Form::kCall: put_jump(); break;
      case Form::kReturn: put_return(); break;
      case Form::kWait: put_wait(); break;
      default: put_alu();
    }
    return bits_;
  }

 private:
  void put_controls() {
    if (in_.first_channel % 4 != 0 || in_.first_channel >= 32) {
      invalid("the channel offset cannot be {}", in_.first_channel);
    }
    set(bits_, kAlign16, in_.is_align16());
    set(bits_, kNoDependencyClear, in_.no_dependency_clear);
    set(bits_, kNoDependencyCheck, in_.no_dependency_check);
    set(bits_, kChannelGroup, in_.first_channel / 4);
    set(bits_, kThreadControl, in_.thread_control);
    set(bits_, kPredicate, in_.predicate);
    set(bits_, kInvertPredicate, in_.invert_predicate);
    set(bits_, kExecSize, log2_of(in_.exec_size, 32, "the execution size"));
    set(bits_, kWriteAccumulator, in_.write_accumulator || in_.branch_control);
    set(bits_, kBreakpoint, in_.breakpoint);
    set(bits_, kSaturate, in_.saturate);
    set(bits_, kFlag, in_.flag);
    set(bits_, kNoMask, in_.no_mask);
    if (in_.form() == Form::kMath) {
      set(bits_, kFunction, in_.function);
    } else if (in_.is_send()) {
      set(bits_, kFunction, in_.send.sfid);
    } else {
      set(bits_, kFunction, in_.condition);
    }
  }

  void put_address(const Place& place, const Operand& operand) {
    set(bits_, place.indirect, operand.indirect);
    if (!operand.indirect) {
      if (in_.is_align16()) require_alignment(operand.byte, 16);
      set(bits_, place.reg, operand.reg);
      set(bits_, place.byte, operand.byte);
      return;
    }
    if (operand.address_offset < -512 || operand.address_offset > 511) {
      invalid("the address offset {} is outside -512 to 511", operand.address_offset);
    }
    if (in_.is_align16()) require_alignment(operand.address_offset, 16);
    set(bits_, place.address_word, operand.address_word);
    set(bits_, place.address_offset, operand.address_offset);
    set(bits_, place.address_sign, operand.address_offset < 0);
  }

  void put_register(const Place& place, const Operand& operand) {
    set(bits_, place.file, operand.file);
    set(bits_, place.type, type_encoding(operand.type, &TypeInfo::in_register, "a register"));
    put_address(place, operand);
  }

  void put_dst(const Operand& dst) {
    if (dst.is_immediate()) invalid("a destination cannot be an immediate");
    put_register(kDst, dst);
    if (in_.is_align16()) {
      set(bits_, kWriteMask, dst.write_mask);
      set(bits_, kDst.horizontal, in_.is_macro() ? 0 : 1);
    } else {
      set(bits_, kDst.horizontal, stride_encoding(dst.region.horizontal, 4, "a stride"));
    }
  }

  void put_immediate(unsigned index, const Operand& source) {
    const unsigned type = type_encoding(source.type, &TypeInfo::in_immediate, "an immediate");
    set(bits_, kSources[index].file, File::kImmediate);
    set(bits_, kSources[index].type, type);
    if (size_of(source.type) == 8) {
      if (index != 0) invalid("only a lone source can be a 64-bit immediate");
      set(bits_, kImmediate64, source.bits);
      return;
    }
    const bool is_word = size_of(source.type) == 2 && !is_vector(source.type);
    set(bits_, kImmediate32, is_word ? (source.bits & 0xFFFF) * 0x10001 : source.bits);
    if (index == 0 && !in_.compacted) set(bits_, kSources[1].type, type);
  }

  void put_source(unsigned index, const Operand& source) {
    if (source.is_immediate()) return put_immediate(index, source);
    const Source& at = kSources[index];
    const Region region = source.region;
    put_register(at, source);
    set(bits_, at.abs, source.abs);
    set(bits_, at.negate, source.negate);
    set(bits_, at.vertical,
        region.vertical == Region::kPerRow
            ? kPerRowEncoding
            : stride_encoding(region.vertical, 32, "a vertical stride"));
    if (in_.is_align16()) {
      set(bits_, at.swizzle_xy, source.swizzle);
      set(bits_, at.swizzle_zw, source.swizzle >> 4);
    } else {
      set(bits_, at.width, log2_of(region.width, 16, "a width"));
      set(bits_, at.horizontal, stride_encoding(region.horizontal, 4, "a horizontal stride"));
    }
  }

  void put_alu() {
    put_dst(in_.dst);
    put_source(0, in_.src[0]);
    if (in_.source_count() == 2) {
      if (in_.src[0].is_immediate()) invalid("only the last source can be an immediate");
      put_source(1, in_.src[1]);
    } else if (in_.form() == Form::kMath && !in_.is_align16() && !in_.src[0].is_immediate()) {
      put_source(1, null_register(in_.src[0].type == Type::kHF ? Type::kHF : Type::kF));
    }
  }

  void put_ternary() {
    const char* const where = "an operand of a three-source instruction";
    require_direct_grf(in_.dst, where);
    require_alignment(in_.dst.byte, 4);
    set(bits_, ternary::kDstType, type_encoding(in_.dst.type, &TypeInfo::in_ternary, where));
    set(bits_, ternary::kSourceType, type_encoding(in_.src[0].type, &TypeInfo::in_ternary, where));
    set(bits_, ternary::kDstReg, in_.dst.reg);
    set(bits_, ternary::kDstDword, in_.dst.byte / 4);
    set(bits_, ternary::kWriteMask, in_.dst.write_mask);
    for (unsigned i = 0; i < 3; ++i) {
      require_direct_grf(in_.src[i], where);
      put_ternary_source(ternary::kSources[i], in_.src[i]);
      if (i > 0) put_ternary_type(ternary::kIsHalf[i - 1], in_.src[i].type);
    }
  }

  void put_ternary_type(Field is_half, Type type) {
    const auto can_mix = [](Type t) { return t == Type::kF || t == Type::kHF; };
    if (type != in_.src[0].type && !(can_mix(type) && can_mix(in_.src[0].type))) {
      invalid("the sources of a three-source instruction share one type, or mix :f and :hf");
    }
    set(bits_, is_half, type == Type::kHF);
  }

  void put_ternary_source(const ternary::Source& at, const Operand& source) {
    const bool replicate = source.region.is_scalar();
    require_alignment(source.byte, 2);
    set(bits_, at.abs, source.abs);
    set(bits_, at.negate, source.negate);
    set(bits_, at.replicate, replicate);
    // Replication overrides the swizzle, and only the identity is in the compaction table.
    const uint8_t unused_swizzle = in_.compacted ? kIdentitySwizzle : 0;
    set(bits_, at.swizzle, replicate ? unused_swizzle : source.swizzle);
    set(bits_, at.reg, source.reg);
    set(bits_, at.dword, source.byte / 4);
    set(bits_, at.odd_word, source.byte / 2);
  }

  void put_descriptor() {
    if (!in_.send.descriptor_in_a0) set(bits_, send::kDescriptor, in_.send.descriptor);
    set(bits_, send::kEndOfThread, in_.send.end_of_thread);
  }

  void put_send() {
    if (in_.send.extended_in_a0 || in_.send.second_length != 0) {
      invalid("only a split send has a second payload or an extended descriptor in a0");
    }
    Operand dst = in_.dst;
    dst.region.horizontal = 1;
    put_dst(dst);
    if (in_.src[0].is_immediate()) invalid("a payload cannot be an immediate");
    put_register(kSources[0], in_.src[0]);
    if (in_.send.descriptor_in_a0) {
      set(bits_, kSources[1].reg, Arf::kAddress);
    } else {
      set(bits_, kSources[1].file, File::kImmediate);
    }
    put_descriptor();
    for (unsigned i = 0; i < send::kExtended.size(); ++i) {
      set(bits_, send::kExtended[i], in_.send.extended >> (4 * i));
    }
  }

  void put_split_send() {
    require_direct_grf(in_.src[0], "a split send's first payload");
    for (const Operand* operand : {&in_.dst, &in_.src[1]}) {
      if (!operand->is_null()) require_direct_grf(*operand, "a split send's operand");
    }
    set(bits_, split_send::kDstIsGrf, in_.dst.file == File::kGrf);
    set(bits_, kDst.type, type_encoding(in_.dst.type, &TypeInfo::in_register, "a register"));
    set(bits_, kDst.reg, in_.dst.reg);
    set(bits_, kSources[0].reg, in_.src[0].reg);
    set(bits_, split_send::kSecondIsGrf, in_.src[1].file == File::kGrf);
    set(bits_, split_send::kSecondReg, in_.src[1].reg);
    set(bits_, split_send::kDescriptorInA0, in_.send.descriptor_in_a0);
    set(bits_, split_send::kExtendedInA0, in_.send.extended_in_a0);
    put_descriptor();
    if (in_.send.extended_in_a0) {
      set(bits_, split_send::kExtendedDword, in_.send.extended_dword);
    } else {
      set(bits_, split_send::kExtended, in_.send.extended);
      set(bits_, split_send::kSecondLength, in_.send.second_length);
    }
  }

  static constexpr Operand kIpDst = arf(Arf::kIp, 0, Type::kUD, kPacked);

  void put_branch() {
    const Opcode opcode = in_.opcode;
    if (opcode == Opcode::kCont || opcode == Opcode::kBrd || opcode == Opcode::kBrc) {
      put_dst(kIpDst);
    } else if (opcode != Opcode::kEndif) {
      put_dst(null_register(Type::kD));
    }
    // IGA has `join` take its target as the second source.
    put_immediate(opcode == Opcode::kJoin ? 1 : 0, immediate(Type::kD, 0));
    set(bits_, kJip, in_.jip);
    if (in_.has_uip()) set(bits_, kUip, in_.uip);
  }

  // A return address is a pair of dwords: where to go, and which channels.
  static Operand return_address(Operand operand) {
    operand.type = Type::kD;
    operand.region = {2, 2, 1};
    return operand;
  }

  void put_jump() {
    if (in_.form() == Form::kCall) {
      put_dst(return_address(in_.dst));
      put_source(0, return_address(null_register(Type::kD)));
    } else {
      put_dst(kIpDst);
      put_source(0, arf(Arf::kIp, 0, Type::kUD, kScalar));
    }
    Operand target = in_.has_jip() ? immediate(Type::kD, in_.jip) : in_.src[0];
    target.type = Type::kD;
    target.region = kScalar;
    put_source(1, target);
  }

  void put_return() {
    put_dst(null_register(Type::kUD));
    put_source(0, return_address(in_.src[0]));
  }

  void put_wait() {
    Operand dst = in_.src[0];
    dst.region.horizontal = 1;
    put_dst(dst);
    put_source(0, in_.src[0]);
    put_source(1, null_register(Type::kF));
  }

  const Instruction& in_;
  Bits bits_;
};

bool is_dword_ternary(const Instruction& instruction) {
  return instruction.form() == Form::kTernary && !instruction.is_macro() &&
         size_of(instruction.dst.type) == 4;
}

}  // namespace

Bits encode(const Instruction& instruction) { return Encoder(instruction).run(); }

Instruction scalar_to_masked(Instruction instruction) {
  Operand& dst = instruction.dst;
  if (is_dword_ternary(instruction) && instruction.exec_size == 1 &&
      dst.write_mask == kFullWriteMask) {
    instruction.exec_size = 4;
    dst.write_mask = 1 << dst.byte % 16 / 4;
    dst.byte -= dst.byte % 16;
  }
  return instruction;
}

Instruction masked_to_scalar(Instruction instruction) {
  Operand& dst = instruction.dst;
  if (is_dword_ternary(instruction) && instruction.exec_size == 4 && dst.byte % 16 == 0 &&
      std::has_single_bit(dst.write_mask)) {
    instruction.exec_size = 1;
    dst.byte += 4 * std::countr_zero(dst.write_mask);
    dst.write_mask = kFullWriteMask;
  }
  return instruction;
}

}  // namespace lockstep::isa::gen
