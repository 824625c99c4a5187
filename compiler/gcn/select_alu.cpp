#include "compiler/gcn/alu_table.h"
#include "compiler/gcn/lower.h"
#include "compiler/gcn/selector.h"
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

}  // namespace

Operand Selector::select_alu(Value at) {
  const Op op = shader.op(at);
  const unsigned bits = shader.bits(at);
  if (ir::has(op, ir::kCompares)) return select_compare(at);
  if (op == Op::kSelect) return select_select(at);
  if (bits == 1) return select_logic(at);
  switch (op) {
    case Op::kIAdd:
    case Op::kISub:
      if (bits == 64) return select_add64(at);
      break;
    case Op::kINeg:
      if (runs_on_scalar_unit(at)) return e_.scalar(s_sub_u32, kZero, get(at, 0));
      return e_.vector(alu_row(Op::kISub).vector(bits), bits / 8, {kZero, get(at, 0)});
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
  if (scalar != kNoOpcode && runs_on_scalar_unit(at)) {
    return e_.scalar(scalar, get(at, 0), shader[at].operand_count > 1 ? get(at, 1) : Operand());
  }
  return select_vector(at, {});
}

Source Selector::source(Value whole, hw::Type type) {
  const auto [value, negate, absolute] =
      hw::is_float(type) ? strip_modifiers(shader, whole) : ModifiedValue{whole};
  Source result;
  result.neg = negate;
  result.abs = absolute;
  const bool is_wide_constant = shader.is_constant(value) && shader.bits(value) == 64;
  const auto known =
      is_wide_constant ? hw::inline_constant(shader[value].immediate, type) : std::nullopt;
  result.operand = known ? Operand::special(code(*known), 8) : get(value);
  result.next_use = facts_[value.index].next_use;
  return result;
}

Operand Selector::select_vector(Value at, Fields fields) {
  if (const Operand fused = select_fused(at, fields); is_present(fused)) return fused;
  if (const Operand scaled = select_scaled(at, fields); is_present(scaled)) return scaled;
  Opcode opcode = vector_opcode(shader, at);
  if (opcode == kNoOpcode) {
    internal_error("gcn cannot select {}.{}", info(shader.op(at)).name, shader.bits(at));
  }
  const ir::Values operands = shader.operands(at);
  const unsigned bytes = shader.bits(at) / 8;
  const auto nth = [&](unsigned n) { return source(operands[n], hw::info(opcode).src[n]); };
  if (opcode == v_bcnt_u32_b32) return e_.vector(opcode, bytes, {nth(0), kZero});
  if (operands.size() == 1) return e_.vector(opcode, bytes, {nth(0)}, fields);
  if (ir::is_shift(shader.op(at))) return e_.vector(opcode, bytes, {get(at, 1), get(at, 0)});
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
Operand Selector::select_scaled(Value at, Fields fields) {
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
  if (fields.omod == hw::Omod::kNone || uses_[inner.index] != 1 ||
      !takes_output_modifier(shader, inner, hw::kHasOmod)) {
    return {};
  }
  return select_vector(inner, fields);
}

Operand Selector::select_saturate(Value at) {
  const Value inner = shader.operand(at, 0);
  const Fields clamp{.flags = hw::kClamp};
  if (uses_[inner.index] == 1 && takes_output_modifier(shader, inner, hw::kHasClamp)) {
    return select_vector(inner, clamp);
  }
  const Source x = source(inner, shader.bits(at) == 64 ? hw::Type::kF64 : hw::Type::kF32);
  return e_.vector(alu_row(Op::kFMax).vector(shader.bits(at)), shader.bits(at) / 8, {x, x}, clamp);
}

Operand Selector::select_sign_bit(Value at) {
  const unsigned bits = shader.bits(at);
  const Value x = shader.operand(at, 0);
  const bool negates = shader.op(at) == Op::kFNeg;
  const uint32_t sign = bits == 16 ? 0x8000 : 0x80000000;
  const Operand mask = Operand::constant(negates ? sign : sign - 1);
  const Operand top = bits == 64 ? half(x, 1) : get(x);
  const AluRow& row = alu_row(negates ? Op::kXor : Op::kAnd);
  const Operand changed = runs_on_scalar_unit(at) ? e_.scalar(row.scalar32, top, mask)
                                                  : e_.vector(row.vector32, top.bytes, {mask, top});
  return bits == 64 ? join(half(x, 0), changed) : changed;
}

// The chip counts from the top. The maximum keeps -1 for no bit.
Operand Selector::select_find_msb(Value at) {
  const Operand top = Operand::constant(31);
  const Operand none = Operand::constant(~0U);
  if (runs_on_scalar_unit(at)) {
    const Operand zeros = e_.scalar(s_flbit_i32_b32, get(at, 0));
    return e_.scalar(s_max_i32, e_.scalar(s_xor_b32, zeros, top), none);
  }
  const Operand zeros = e_.vector(v_ffbh_u32, 4, {get(at, 0)});
  return e_.vector(v_max_i32, 4, {none, e_.vector(v_xor_b32, 4, {top, zeros})});
}

Operand Selector::select_add64(Value at) {
  const bool adds = shader.op(at) == Op::kIAdd;
  const Value x = shader.operand(at, 0);
  const Value y = shader.operand(at, 1);
  if (runs_on_scalar_unit(at)) {
    const Operand sum = b.temp(sgprs(8));
    b.emit(adds ? kScalarAdd64 : kScalarSubtract64, {sum.early_clobber()}, {get(x), get(y)});
    return sum;
  }
  const std::array xs{half(x, 0), half(x, 1)};
  const std::array ys{half(y, 0), half(y, 1)};
  Operand carry;
  Operand unused;
  const Operand low = e_.vector(adds ? v_add_co_u32 : v_sub_co_u32, 4, {xs[0], ys[0]}, {}, &carry);
  return join(
      low, e_.vector(adds ? v_addc_co_u32 : v_subb_co_u32, 4, {xs[1], ys[1], carry}, {}, &unused));
}

Operand Selector::select_extract(Value at) {
  const auto offset = shader.constant(shader.operand(at, 1));
  const auto size = shader.constant(shader.operand(at, 2));
  if (!offset || !size || !runs_on_scalar_unit(at)) return select_vector(at, {});
  return e_.scalar(shader.op(at) == Op::kUExtract ? s_bfe_u32 : s_bfe_i32, get(at, 0),
                   Operand::constant(*size % 32 << 16 | *offset % 32));
}

Operand Selector::join(const Operand& low, const Operand& high) {
  const unsigned bytes = low.bytes * 2;
  if (bytes == 4) return b.collect(vgprs(4), std::array{e_.to_vgpr(low), e_.to_vgpr(high)});
  return b.collect(is_vector(low) || is_vector(high) ? vgprs(8) : sgprs(8), std::array{low, high});
}

Operand Selector::select_width_change(Value at) {
  const Value x = shader.operand(at, 0);
  switch (shader.op(at)) {
    case Op::kTrunc: return shader.bits(x) == 16 ? get(x) : half(x, 0);
    case Op::kHigh: return half(x, 1);
    case Op::kPack: return join(get(x), get(at, 1));
    case Op::kF2FTowardZero: {
      Operand low;
      b.split(e_.vector(v_cvt_pkrtz_f16_f32, 4, {source(x, hw::Type::kF32), kZero}), vgprs(2),
              {&low, 1});
      return low;
    }
    default:
      return e_.vector(
          v_mov_b32, shader.bits(at) / 8, {in_vgpr(x)},
          {.byte_source = shader.bits(x) == 8, .sign_extends = shader.op(at) == Op::kSext});
  }
}

Operand Selector::select_target_op(Value at) {
  const auto op = shader[at].as<TargetOp>();
  if (op == TargetOp::kDescriptorWord) {
    const Operand descriptor = get(at, 0);
    const uint64_t byte = shader[shader.operand(at, 1)].immediate * 4;
    if (byte >= descriptor.bytes) invalid("the shader uses a texel buffer as an image");
    return descriptor.slice(byte, 4);
  }
  const auto axis = [&](unsigned n) { return source(shader.operand(at, n), hw::Type::kF32); };
  const int which = static_cast<int>(op) - static_cast<int>(TargetOp::kCubeFace);
  return e_.vector(v_cubeid_f32 + which, 4, {axis(0), axis(1), axis(2)});
}

}  // namespace lockstep::compiler::gcn
