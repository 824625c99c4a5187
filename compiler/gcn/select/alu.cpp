// Arithmetic and conversions, on the scalar or the vector unit.
#include "compiler/gcn/alu_table.h"
#include "compiler/gcn/lower.h"
#include "compiler/gcn/pack_halves.h"
#include "compiler/gcn/select/subjects.h"
#include "compiler/ir/evaluate.h"

namespace lockstep::compiler::gcn {
namespace {

using enum Opcode;
using ir::Op;

constexpr Operand kZero = Operand::constant(0);

Opcode vector_opcode(const ir::Shader& shader, ir::Value at) {
  const ir::Instruction& instruction = shader[at];
  const Op op = instruction.op;
  const unsigned width = shader.bits(shader.operand(at, 0));
  if (instruction.bits == 64 && ir::has(op, ir::kConverts)) {
    return op == Op::kF2F ? v_cvt_f64_f32 : op == Op::kI2F ? v_cvt_f64_i32 : v_cvt_f64_u32;
  }
  // v_mad_f32 rounds twice and flushes denormals.
  const bool must_fuse =
      instruction.precise() || (shader.info.float_controls.preserve_denormals & 32) != 0;
  if (op == Op::kFFma && width == 32 && must_fuse) return v_fma_f32;
  if (op == Op::kIMul && width == 32 && factors_fit_24_bits(shader, at)) return v_mul_u32_u24;
  return alu_row(op).vector(width);
}

// Whether the instruction for `at` can clamp or scale its result.
bool takes_output_modifier(const ir::Shader& shader, ir::Value at, hw::Trait trait) {
  const Op op = shader.op(at);
  if (!ir::has(op, ir::kArithmetic) || alu_row(op).vector32 == kNoOpcode) return false;
  const hw::OpcodeInfo& row = hw::info(vector_opcode(shader, at));
  return hw::is_float(row.dst) && row.has(trait);
}

class Alu : mir::SelectorPart {
 public:
  Alu(Values& v, Emitter& e, Booleans& booleans)
      : SelectorPart(v), v_(v), e_(e), booleans_(booleans) {}

  Operand select_alu(Value at) {
    const Op op = shader.op(at);
    const unsigned bits = shader.bits(at);
    if (ir::has(op, ir::kCompares)) return booleans_.select_compare(at);
    if (op == Op::kSelect) return booleans_.select_select(at);
    if (bits == 1) return booleans_.select_logic(at);
    switch (op) {
      case Op::kIAdd:
      case Op::kISub:
        if (bits == 64) return select_add64(at);
        break;
      case Op::kINeg:
        if (v_.runs_on_scalar_unit(at)) return e_.scalar(s_sub_u32, kZero, v_.get(at, 0));
        return e_.vector(alu_row(Op::kISub).vector(bits), bits / 8, {kZero, v_.get(at, 0)});
      case Op::kUExtract:
      case Op::kIExtract: return select_extract(at);
      case Op::kFindMsb: return select_find_msb(at);
      case Op::kFNeg:
      case Op::kFAbs: return select_sign_bit(at);
      case Op::kFSat: return select_saturate(at);
      case Op::kZext:
      case Op::kSext:
      case Op::kTrunc:
      case Op::kHigh:
      case Op::kPack:
      case Op::kF2FTowardZero: return select_width_change(at);
      default: break;
    }
    const Opcode scalar = alu_row(op == Op::kUMul24 ? Op::kIMul : op).scalar(bits);
    if (scalar != kNoOpcode && v_.runs_on_scalar_unit(at)) {
      return e_.scalar(scalar, v_.get(at, 0),
                       shader[at].operand_count > 1 ? v_.get(at, 1) : Operand());
    }
    return select_vector(at, {});
  }

  Operand select_target_op(Value at) {
    const auto op = shader[at].as<TargetOp>();
    if (op == TargetOp::kPacked) {
      std::vector<Operand> operands;
      for (const Value operand : shader.operands(at)) operands.push_back(v_.get(operand));
      return select_packed(e_, shader, at, operands);
    }
    if (op == TargetOp::kDescriptorWord) {
      const Operand descriptor = v_.get(at, 0);
      const uint64_t byte = shader[shader.operand(at, 1)].immediate * 4;
      if (byte >= descriptor.bytes) invalid("the shader uses a texel buffer as an image");
      return descriptor.slice(byte, 4);
    }
    const auto axis = [&](unsigned n) { return v_.source(shader.operand(at, n), hw::Type::kF32); };
    const int which = static_cast<int>(op) - static_cast<int>(TargetOp::kCubeFace);
    return e_.vector(v_cubeid_f32 + which, 4, {axis(0), axis(1), axis(2)});
  }

 private:
  Operand select_vector(Value at, Fields fields) {
    if (const Operand fused = select_fused(v_, e_, at, fields); is_present(fused)) return fused;
    if (const Operand scaled = select_scaled(at, fields); is_present(scaled)) return scaled;
    Opcode opcode = vector_opcode(shader, at);
    if (opcode == kNoOpcode) {
      internal_error("gcn cannot select {}.{}", info(shader.op(at)).name, shader.bits(at));
    }
    const ir::Values operands = shader.operands(at);
    const unsigned bytes = shader.bits(at) / 8;
    const auto nth = [&](unsigned n) { return v_.source(operands[n], hw::info(opcode).src[n]); };
    if (opcode == v_bcnt_u32_b32) return e_.vector(opcode, bytes, {nth(0), kZero});
    if (operands.size() == 1) return e_.vector(opcode, bytes, {nth(0)}, fields);
    if (ir::is_shift(shader.op(at)))
      return e_.vector(opcode, bytes, {v_.get(at, 1), v_.get(at, 0)});
    Source x = nth(0);
    Source y = nth(1);
    // Without a modifier the short encoding fits, and with it a literal.
    if (opcode == v_add_f32 && x.neg != y.neg) {
      if (x.neg) std::swap(x, y);
      y.neg = false;
      opcode = v_sub_f32;
    }
    if (operands.size() == 2) return e_.vector(opcode, bytes, {x, y}, fields);
    return e_.vector(opcode, bytes, {x, y, nth(2)}, fields);
  }

  // Folds a multiplication by 2, 4 or 0.5 into the instruction before it.
  Operand select_scaled(Value at, Fields fields) {
    const ir::FloatControls& controls = shader.info.float_controls;
    if (shader.op(at) != Op::kFMul || shader.bits(at) != 32 || shader[at].precise() ||
        fields.omod != hw::Omod::kNone ||
        ((controls.preserve_denormals | controls.preserve_specials) & 32) != 0) {
      return {};
    }
    const Value inner = shader.operand(at, 0);
    const double factor = ir::to_real(shader.constant(shader.operand(at, 1)).value_or(0), 32);
    fields.omod = factor == 2     ? hw::Omod::kMul2
                  : factor == 4   ? hw::Omod::kMul4
                  : factor == 0.5 ? hw::Omod::kDiv2
                                  : hw::Omod::kNone;
    if (fields.omod == hw::Omod::kNone || use_counts[inner.index] != 1 ||
        !takes_output_modifier(shader, inner, hw::kHasOmod)) {
      return {};
    }
    return select_vector(inner, fields);
  }

  Operand select_saturate(Value at) {
    const Value inner = shader.operand(at, 0);
    const Fields clamp{.flags = hw::kClamp};
    if (use_counts[inner.index] == 1 && takes_output_modifier(shader, inner, hw::kHasClamp)) {
      return select_vector(inner, clamp);
    }
    const Source x = v_.source(inner, shader.bits(at) == 64 ? hw::Type::kF64 : hw::Type::kF32);
    return e_.vector(alu_row(Op::kFMax).vector(shader.bits(at)), shader.bits(at) / 8, {x, x},
                     clamp);
  }

  Operand select_sign_bit(Value at) {
    const unsigned bits = shader.bits(at);
    const Value x = shader.operand(at, 0);
    const bool negates = shader.op(at) == Op::kFNeg;
    const uint32_t sign = bits == 16 ? 0x8000 : 0x80000000;
    const Operand mask = Operand::constant(negates ? sign : sign - 1);
    const Operand top = bits == 64 ? v_.half(x, 1) : v_.get(x);
    const AluRow& row = alu_row(negates ? Op::kXor : Op::kAnd);
    const Operand changed = v_.runs_on_scalar_unit(at)
                                ? e_.scalar(row.scalar32, top, mask)
                                : e_.vector(row.vector32, top.bytes, {mask, top});
    return bits == 64 ? v_.join(v_.half(x, 0), changed) : changed;
  }

  // The chip counts from the top. The maximum keeps -1 for no bit.
  Operand select_find_msb(Value at) {
    const Operand top = Operand::constant(31);
    const Operand none = Operand::constant(~0U);
    if (v_.runs_on_scalar_unit(at)) {
      const Operand zeros = e_.scalar(s_flbit_i32_b32, v_.get(at, 0));
      return e_.scalar(s_max_i32, e_.scalar(s_xor_b32, zeros, top), none);
    }
    const Operand zeros = e_.vector(v_ffbh_u32, 4, {v_.get(at, 0)});
    return e_.vector(v_max_i32, 4, {none, e_.vector(v_xor_b32, 4, {top, zeros})});
  }

  Operand select_add64(Value at) {
    const bool adds = shader.op(at) == Op::kIAdd;
    const Value x = shader.operand(at, 0);
    const Value y = shader.operand(at, 1);
    if (v_.runs_on_scalar_unit(at)) {
      const Operand sum = b.temp(sgprs(8));
      b.emit(adds ? kScalarAdd64 : kScalarSubtract64, {sum.early_clobber()},
             {v_.get(x), v_.get(y)});
      return sum;
    }
    const std::array xs{v_.half(x, 0), v_.half(x, 1)};
    const std::array ys{v_.half(y, 0), v_.half(y, 1)};
    Operand carry;
    Operand unused;
    const Operand low =
        e_.vector(adds ? v_add_co_u32 : v_sub_co_u32, 4, {xs[0], ys[0]}, {}, &carry);
    return v_.join(low, e_.vector(adds ? v_addc_co_u32 : v_subb_co_u32, 4, {xs[1], ys[1], carry},
                                  {}, &unused));
  }

  Operand select_extract(Value at) {
    const auto offset = shader.constant(shader.operand(at, 1));
    const auto size = shader.constant(shader.operand(at, 2));
    if (!offset || !size || !v_.runs_on_scalar_unit(at)) return select_vector(at, {});
    return e_.scalar(shader.op(at) == Op::kUExtract ? s_bfe_u32 : s_bfe_i32, v_.get(at, 0),
                     Operand::constant(*size % 32 << 16 | *offset % 32));
  }

  Operand select_width_change(Value at) {
    const Value x = shader.operand(at, 0);
    switch (shader.op(at)) {
      case Op::kTrunc: return shader.bits(x) == 16 ? v_.get(x) : v_.half(x, 0);
      case Op::kHigh: return v_.half(x, 1);
      case Op::kPack: return v_.join(v_.get(x), v_.get(at, 1));
      case Op::kF2FTowardZero:
        return low_half(e_.vector(v_cvt_pkrtz_f16_f32, 4, {v_.source(x, hw::Type::kF32), kZero}));
      default: {
        // Only SDWA widens into a half.
        const unsigned bytes = shader.bits(at) / 8;
        const Operand wide = e_.vector(
            v_mov_b32, e_.model.has_sdwa ? bytes : 4, {v_.in_vgpr(x)},
            {.byte_source = shader.bits(x) == 8, .sign_extends = shader.op(at) == Op::kSext});
        return wide.bytes == bytes ? wide : low_half(wide);
      }
    }
  }

  Operand low_half(const Operand& word) {
    Operand low;
    b.split(word, vgprs(2), {&low, 1});
    return low;
  }

  Values& v_;
  Emitter& e_;
  Booleans& booleans_;
};

}  // namespace

Operand select_alu(Values& v, Emitter& e, Booleans& booleans, Value at) {
  return Alu(v, e, booleans).select_alu(at);
}

Operand select_target_op(Values& v, Emitter& e, Booleans& booleans, Value at) {
  return Alu(v, e, booleans).select_target_op(at);
}

}  // namespace lockstep::compiler::gcn
