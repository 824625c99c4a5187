#include <algorithm>
#include <bit>

#include "isa/gen/codec.h"
#include "isa/gen/fields.h"
#include "support/error.h"

namespace lockstep::isa::gen {
namespace {

using namespace fields;

void require_alignment(int bytes, int alignment) {
  if (bytes % alignment != 0) invalid("this operand must be aligned to {} bytes", alignment);
}

void require_direct_grf(const Operand& operand, const char* what) {
  if (!operand.is_direct_grf()) invalid("{} must be a directly addressed GRF", what);
}

class Encoder {
 public:
  Encoder(const Instruction& instruction, const Model& model)
      : in_(instruction), model_(model), at_(kLayouts[model.encoding]) {}

  Bits run() {
    require_features();
    set(bits_, kOpcode, info(in_.opcode).codes[model_.encoding]);
    if (model_.has_software_scoreboard) put_dependency(bits_, in_);
    if (in_.form() == Form::kBare) {
      set(bits_, kBreakpoint, in_.breakpoint);
      return bits_;
    }
    put_controls();
    switch (in_.form()) {
      case Form::kTernary:
        model_.has_align16 ? put_ternary() : put_align1_ternary(bits_, in_);
        break;
      case Form::kSend: is_gen12() ? put_unified_send(bits_, in_) : put_send(); break;
      case Form::kSplitSend: is_gen12() ? put_unified_send(bits_, in_) : put_split_send(); break;
      case Form::kSync:
        if (in_.src[0].is_immediate()) put_immediate(0, in_.src[0]);
        break;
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
  bool is_gen12() const { return model_.encoding == kGen12Encoding; }
  unsigned code_of(Type type, Codes TypeInfo::* column) const {
    return type_code(type, column, model_.encoding);
  }

  void require_features() const {
    const auto require = [&](bool holds, std::string_view what) {
      if (!holds) invalid("{} has no {}", model_of(model_.target).chip, what);
    };
    require(model_.has(in_.opcode), info(in_.opcode).name);
    if (model_.has_software_scoreboard) {
      require(!in_.no_dependency_check && !in_.no_dependency_clear &&
                  in_.thread_control != ThreadControl::kSwitch,
              "NoDDChk, NoDDClr or Switch");
    } else {
      require(in_.dependency == Dependency{}, "software scoreboard");
    }
    require(model_.has_align16 || !in_.is_align16(), "Align16");
  }

  void put_controls() {
    if (in_.first_channel % 4 != 0 || in_.first_channel >= 32) {
      invalid("the channel offset cannot be {}", in_.first_channel);
    }
    set(bits_, at_.align16, in_.is_align16());
    set(bits_, at_.no_dependency_clear, in_.no_dependency_clear);
    set(bits_, at_.no_dependency_check, in_.no_dependency_check);
    set(bits_, at_.channel_group, in_.first_channel / 4);
    set(bits_, at_.thread_control, in_.thread_control);
    set(bits_, at_.predicate, in_.predicate);
    set(bits_, at_.invert_predicate, in_.invert_predicate);
    set(bits_, at_.exec_size, log2_of(in_.exec_size, 32, "the execution size"));
    set(bits_, at_.write_accumulator, in_.write_accumulator || in_.branch_control);
    set(bits_, kBreakpoint, in_.breakpoint);
    set(bits_, at_.saturate, in_.saturate);
    set(bits_, at_.flag, in_.flag);
    set(bits_, at_.no_mask, in_.no_mask);
    if (in_.form() == Form::kMath) {
      set(bits_, at_.function, in_.function);
    } else if (in_.form() == Form::kSync) {
      set(bits_, at_.function, in_.sync);
    } else if (in_.is_send()) {
      set(bits_, at_.function, in_.send.sfid);
    } else {
      set(bits_, at_.function, in_.condition);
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
    set(bits_, place.is_grf, operand.file == File::kGrf);
    set(bits_, place.type, code_of(operand.type, &TypeInfo::in_register));
    put_address(place, operand);
  }

  void put_dst(const Operand& dst) {
    if (dst.is_immediate()) invalid("a destination cannot be an immediate");
    put_register(at_.dst, dst);
    if (in_.is_align16()) {
      set(bits_, kWriteMask, dst.write_mask);
      set(bits_, at_.dst.horizontal, in_.is_macro() ? 0 : 1);
    } else {
      set(bits_, at_.dst.horizontal, stride_encoding(dst.region.horizontal, 4, "a stride"));
    }
  }

  void mark_immediate(unsigned index) {
    set(bits_, at_.sources[index].is_immediate, 1);
    if (!is_gen12()) set(bits_, at_.sources[index].is_grf, 1);
  }

  void put_immediate(unsigned index, const Operand& source) {
    const unsigned type = code_of(source.type, &TypeInfo::in_immediate);
    mark_immediate(index);
    set(bits_, at_.sources[index].type, type);
    if (size_of(source.type) == 8) {
      if (index != 0) invalid("only a lone source can be a 64-bit immediate");
      set(bits_, kImmediate64, source.bits);
      return;
    }
    const bool is_word = size_of(source.type) == 2 && !is_vector(source.type);
    set(bits_, kImmediate32, is_word ? (source.bits & 0xFFFF) * 0x10001 : source.bits);
    if (index == 0 && !in_.compacted && !is_gen12()) set(bits_, at_.sources[1].type, type);
  }

  void put_source(unsigned index, const Operand& source) {
    if (source.is_immediate()) return put_immediate(index, source);
    const Source& at = at_.sources[index];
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
    set(bits_, ternary::kDstType, code_of(in_.dst.type, &TypeInfo::in_ternary));
    set(bits_, ternary::kSourceType, code_of(in_.src[0].type, &TypeInfo::in_ternary));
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
    put_register(at_.sources[0], in_.src[0]);
    if (in_.send.descriptor_in_a0) {
      set(bits_, at_.sources[1].reg, Arf::kAddress);
    } else {
      mark_immediate(1);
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
    set(bits_, at_.dst.type, code_of(in_.dst.type, &TypeInfo::in_register));
    set(bits_, at_.dst.reg, in_.dst.reg);
    set(bits_, at_.sources[0].reg, in_.src[0].reg);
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
    if (!is_gen12()) {
      put_immediate(opcode == Opcode::kJoin ? 1 : 0, immediate(Type::kD, 0));
    } else {
      mark_immediate(0);
      if (opcode == Opcode::kEndif || opcode == Opcode::kBreak || opcode == Opcode::kCont)
        put_immediate(0, immediate(Type::kD, 0));
      if (in_.has_uip()) mark_immediate(1);
    }
    set(bits_, kJip, in_.jip);
    if (in_.has_uip()) set(bits_, kUip, in_.uip);
  }

  // A return address is a pair of dwords: where to go, and which channels.
  static Operand return_address(Operand operand) {
    operand.type = Type::kD;
    operand.region = {2, 2, 1};
    return operand;
  }

  // Gen12 has the target as its only source, and counts a jmpi's from the instruction itself.
  void put_direct_jump() {
    if (in_.form() == Form::kCall) put_dst(return_address(in_.dst));
    if (!in_.has_jip()) return put_register(at_.sources[0], in_.src[0]);
    mark_immediate(0);
    set(bits_, kJip, int64_t{in_.jip} + (in_.opcode == Opcode::kJmpi ? sizeof(Bits) : 0));
  }

  void put_jump() {
    if (is_gen12()) return put_direct_jump();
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
  const Model& model_;
  const Layout& at_;
  Bits bits_;
};

bool is_dword_ternary(const Instruction& instruction) {
  return instruction.form() == Form::kTernary && instruction.is_align16() &&
         !instruction.is_macro() && size_of(instruction.dst.type) == 4;
}

}  // namespace

Bits encode(const Instruction& instruction, const Model& model) {
  return Encoder(instruction, model).run();
}

Region ternary_region(uint8_t vertical, uint8_t horizontal) {
  if (horizontal > vertical)
    invalid("among three sources, a horizontal stride cannot exceed the vertical one");
  return {vertical,
          static_cast<uint8_t>(horizontal == 0 ? std::max<uint8_t>(vertical, 1)
                                               : vertical / horizontal),
          horizontal};
}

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
