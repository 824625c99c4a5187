#include "compiler/opt/rules.h"

#include <bit>
#include <cmath>

#include "compiler/ir/evaluate.h"
#include "compiler/ir/range.h"
#include "support/bits.h"

namespace lockstep::compiler::opt {
namespace {

using ir::Op;
using enum Exactness;

bool b_is_power_of_two(const Match& m) {
  return m.bits('b') == 32 && std::has_single_bit(m.constant('b'));
}

bool b_has_exact_inverse(const Match& m) {
  int exponent = 0;
  const double mantissa = std::frexp(ir::to_real(m.constant('b'), m.bits('b')), &exponent);
  return std::abs(mantissa) == 0.5 && std::abs(exponent) < 14;
}

bool c_is_variable(const Match& m) { return !m.shader->is_constant(m['c']); }
bool b_is_nan(const Match& m) { return std::isnan(ir::to_real(m.constant('b'), m.bits('b'))); }
bool a_is_below_b(const Match& m) {
  return m.bits('a') == 32 && ir::upper_bound(*m.shader, m['a']) < m.constant('b');
}

bool b_keeps_all_of_a(const Match& m) {
  return m.bits('a') == 32 && std::has_single_bit(m.constant('b') + 1) &&
         ir::upper_bound(*m.shader, m['a']) <= m.constant('b');
}

// An offset may end in an address, for free. With any other constant it is one more addition, which
// also hides a rotation.
bool b_is_an_offset(const Match& m) {
  constexpr int64_t kReach = 1 << 20;
  const int64_t b = sign_extend(m.constant('b'), m.bits('b'));
  return b > -kReach && b < kReach;
}

bool is_not_double(const Match& m) { return m.bits('a') != 64; }
bool counts_fit(const Match& m) { return m.constant('b') + m.constant('c') < m.bits('a'); }

// Folding the constants must not overflow or vanish where the original did not.
bool constants_are_moderate(const Match& m) {
  const auto is_moderate = [&](char name) {
    const double magnitude = std::abs(ir::to_real(m.constant(name), m.bits(name)));
    return magnitude > 1.0 / 4096 && magnitude < 4096;
  };
  return m.bits('a') == 32 && is_moderate('b') && is_moderate('c');
}

bool c_masks_a_field(const Match& m) {
  const uint64_t mask = m.constant('c');
  return m.bits('a') == 32 && std::has_single_bit(mask + 1) &&
         m.constant('b') + std::popcount(mask) < 32;
}

bool c_keeps_shifted_down(const Match& m) {
  return (low_bits(m.bits('a')) >> m.constant('b') & ~m.constant('c')) == 0;
}

bool b_keeps_count(const Match& m) { return (~m.constant('b') & (m.bits('c') - 1)) == 0; }
bool field_ends_at_top(const Match& m) { return m.constant('b') + m.constant('c') == 32; }

bool is_not_negative(const Match& m) {
  const Op op = m.shader->op(m['a']);
  return op == Op::kFSat || op == Op::kFExp2 || op == Op::kFFract ||
         (op == Op::kFMul && m.shader->operand(m['a'], 0) == m.shader->operand(m['a'], 1));
}

// clang-format off
constexpr Rule kRules[] = {
    // Integer arithmetic. Constants move outward, where they join or become a memory offset.
    {"(iadd a (ineg b))", "(isub a b)"},
    {"(iadd (isub a b) b)", "a"},
    {"(iadd (isub #a b) #c)", "(isub (iadd a c) b)"},
    {"(iadd (iadd! a #b) c)", "(iadd (iadd a c) b)", kExact, c_is_variable},
    {"(isub 0 a)", "(ineg a)"},
    {"(isub a (ineg b))", "(iadd a b)"},
    {"(isub (iadd a b) a)", "b"},
    {"(ineg (isub! a b))", "(isub b a)"},
    {"(imul a -1)", "(ineg a)"},
    {"(imul (imul a #b) #c)", "(imul a (imul b c))"},
    {"(imul (shl a #b) #c)", "(imul a (shl c b))"},
    {"(imul (iadd a #b) #c)", "(iadd (imul a c) (imul b c))"},
    {"(imul a #b)", "(shl a (find_msb b))", kExact, b_is_power_of_two},
    {"(udiv a #b)", "(ushr a (find_msb b))", kExact, b_is_power_of_two},
    {"(urem a #b)", "(and a (iadd b -1))", kExact, b_is_power_of_two},
    {"(iabs (ineg a))", "(iabs a)"},
    {"(umin a #b)", "a", kExact, a_is_below_b},
    {"(umax a 0)", "a"},
    {"(umin a -1)", "a"},

    // Shifts and masks.
    {"(shl 0 a)", "0"},
    {"(ushr 0 a)", "0"},
    {"(shl (iadd a #b) #c)", "(iadd (shl a c) (shl b c))", kExact, b_is_an_offset},
    {"(shl (imul! a #b) #c)", "(imul a (shl b c))"},
    {"(shl (shl a #b) #c)", "(shl a (iadd b c))", kExact, counts_fit},
    {"(ushr (ushr a #b) #c)", "(ushr a (iadd b c))", kExact, counts_fit},
    {"(ishr (ishr a #b) #c)", "(ishr a (iadd b c))", kExact, counts_fit},
    {"(ushr (shl a #b) b)", "(and a (ushr -1 b))"},
    {"(shl (ushr a #b) b)", "(and a (shl -1 b))"},
    {"(shl c (and a #b))", "(shl c a)", kExact, b_keeps_count},
    {"(ushr c (and a #b))", "(ushr c a)", kExact, b_keeps_count},
    {"(ishr c (and a #b))", "(ishr c a)", kExact, b_keeps_count},
    {"(and a #b)", "a", kExact, b_keeps_all_of_a},
    {"(and (and a #b) #c)", "(and a (and b c))"},
    {"(and (ushr a #b) #c)", "(ushr a b)", kExact, c_keeps_shifted_down},
    {"(and (ushr! a #b) #c)", "(uextract a b (bit_count c))", kExact, c_masks_a_field},
    {"(or (or a #b) #c)", "(or a (or b c))"},
    {"(xor (xor a #b) #c)", "(xor a (xor b c))"},
    {"(xor a -1)", "(not a)"},
    {"(uextract a b 0)", "0"},
    {"(iextract a b 0)", "0"},
    {"(uextract a #b #c)", "(ushr a b)", kExact, field_ends_at_top},
    {"(iextract a #b #c)", "(ishr a b)", kExact, field_ends_at_top},

    // Logic and comparisons.
    {"(and a (not a))", "0"},
    {"(or a (not a))", "-1"},
    {"(and a (and a b))", "(and a b)"},
    {"(or a (or a b))", "(or a b)"},
    {"(or a (and (not a) b))", "(or a b)"},
    {"(and (not! a) (not! b))", "(not (or a b))"},
    {"(or (not! a) (not! b))", "(not (and a b))"},
    {"(not (ieq! a b))", "(ine a b)"},
    {"(not (ine! a b))", "(ieq a b)"},
    {"(not (ilt! a b))", "(ige a b)"},
    {"(not (ige! a b))", "(ilt a b)"},
    {"(not (ult! a b))", "(uge a b)"},
    {"(not (uge! a b))", "(ult a b)"},
    {"(not (feq! a b))", "(fne a b)"},
    {"(not (fne! a b))", "(feq a b)"},
    {"(ult a #b)", "-1", kExact, a_is_below_b},
    {"(uge a #b)", "0", kExact, a_is_below_b},
    {"(ult a 0)", "0"},
    {"(uge a 0)", "-1"},
    {"(ieq (select a #b #c) #d)", "(select a (ieq b d) (ieq c d))"},
    {"(ine (select a #b #c) #d)", "(select a (ine b d) (ine c d))"},
    {"(feq (select a #b #c) #d)", "(select a (feq b d) (feq c d))"},
    {"(fne (select a #b #c) #d)", "(select a (fne b d) (fne c d))"},
    {"(ieq (iadd! a #b) #c)", "(ieq a (isub c b))"},
    {"(ine (iadd! a #b) #c)", "(ine a (isub c b))"},
    {"(or (flt a b) (flt b a))", "(fne a b)", kInexact},
    {"(or (flt! a c) (flt! b c))", "(flt (fmin a b) c)"},
    {"(or (flt! c a) (flt! c b))", "(flt c (fmax a b))"},
    {"(or (fge! a c) (fge! b c))", "(fge (fmax a b) c)"},
    {"(or (fge! c a) (fge! c b))", "(fge c (fmin a b))"},
    {"(flt (fneg a) #b)", "(flt (fneg b) a)"},
    {"(flt #a (fneg b))", "(flt b (fneg a))"},

    // Selects.
    {"(select.1 a a b)", "(or a b)"},
    {"(select.1 a b a)", "(and a b)"},
    {"(select.1 a b (not a))", "(or (not a) b)"},
    {"(select.1 a (not a) b)", "(and (not a) b)"},
    {"(select a (select a b c) d)", "(select a b d)"},
    {"(select a b (select a c d))", "(select a b d)"},
    {"(select a (select! b c d) d)", "(select (and a b) c d)"},
    {"(select (ilt a b) a b)", "(imin a b)"},
    {"(select (ilt a b) b a)", "(imax a b)"},
    {"(select (ult a b) a b)", "(umin a b)"},
    {"(select (ult a b) b a)", "(umax a b)"},
    // Floats have no such rules: fmin may flush a denormal, which a select must keep.
    {"(i2f (select! a #b #c))", "(select a (i2f b) (i2f c))"},
    {"(u2f (select! a #b #c))", "(select a (u2f b) (u2f c))"},

    // Floats. Negation moves inward, where it is a free source modifier.
    {"(fadd a -0.0)", "a", kInexact},
    {"(fadd a 0.0)", "a", kInexact},
    {"(fadd (fadd! a #b) #c)", "(fadd a (fadd b c))", kInexact, constants_are_moderate},
    {"(fmul a 0.0)", "0.0", kInexact},
    {"(fmul a -0.0)", "0.0", kInexact},
    {"(fmul a -1.0)", "(fneg a)", kInexact},
    {"(fneg (fmul! a b))", "(fmul (fneg a) b)", kInexact},
    {"(fneg (fadd! a b))", "(fadd (fneg a) (fneg b))", kInexact},
    {"(fneg (ffma! a b c))", "(ffma (fneg a) b (fneg c))", kInexact},
    {"(fmul a #b)", "b", kExact, b_is_nan},
    {"(fadd a #b)", "b", kExact, b_is_nan},
    {"(ffma a #b c)", "b", kExact, b_is_nan},
    {"(ffma a c #b)", "b", kExact, b_is_nan},
    {"(ffma a #b (ffma! a #c d))", "(ffma a (fadd b c) d)", kInexact, is_not_double},
    {"(ffma (fneg a) #b c)", "(ffma a (fneg b) c)"},
    {"(ffma (fneg a) (fneg b) c)", "(ffma a b c)"},
    {"(fmul (fneg a) (fneg b))", "(fmul a b)"},
    {"(fmul (fneg a) #b)", "(fmul a (fneg b))"},
    {"(fmul (fabs a) (fabs a))", "(fmul a a)"},
    {"(fmul (fmul! a #b) #c)", "(fmul a (fmul b c))", kInexact, constants_are_moderate},
    {"(fmul (select! a 1.0 0.0) b)", "(select a b 0.0)", kInexact},
    {"(fmul (select! a 0.0 1.0) b)", "(select a 0.0 b)", kInexact},
    {"(ffma a 1.0 b)", "(fadd a b)"},
    {"(ffma a -1.0 b)", "(fadd (fneg a) b)"},
    {"(ffma a 0.0 b)", "b", kInexact},
    {"(ffma a b 0.0)", "(fmul a b)", kInexact},
    {"(ffma #a #b c)", "(fadd (fmul a b) c)", kInexact, is_not_double},
    {"(fdiv a #b)", "(fmul a (frcp b))", kExact, b_has_exact_inverse},
    {"(fdiv 1.0 a)", "(frcp a)"},
    {"(frcp (frcp a))", "a", kInexact, is_not_double},
    {"(frcp (fsqrt a))", "(frsq a)", kInexact, is_not_double},
    {"(frcp (frsq a))", "(fsqrt a)", kInexact, is_not_double},
    {"(fpow a 1.0)", "a", kInexact},
    {"(fpow a 2.0)", "(fmul a a)", kInexact},
    {"(fpow a 3.0)", "(fmul (fmul a a) a)", kInexact},
    {"(fpow a 4.0)", "(fmul (fmul a a) (fmul a a))", kInexact},
    {"(fpow a 5.0)", "(fmul (fpow a 4.0) a)", kInexact},
    {"(fpow a 8.0)", "(fmul (fpow a 4.0) (fpow a 4.0))", kInexact},
    {"(frcp (fexp2! a))", "(fexp2 (fneg a))", kInexact},
    {"(fpow a 0.5)", "(fsqrt a)", kInexact},
    {"(fpow 2.0 a)", "(fexp2 a)", kInexact},
    {"(fmul (fsqrt a) (fsqrt a))", "a", kInexact, is_not_double},
    {"(fexp2 (flog2 a))", "a", kInexact},
    {"(flog2 (fexp2 a))", "a", kInexact},
    {"(fabs a)", "a", kInexact, is_not_negative},
    {"(fmax a a)", "a", kInexact},
    {"(fmin a a)", "a", kInexact},
    {"(fmax a 0.0)", "a", kInexact, is_not_negative},
    {"(fmax (fmax a #b) #c)", "(fmax a (fmax b c))"},
    {"(fmin (fmax a 0.0) 1.0)", "(fsat a)"},
    {"(fmax (fmin a 1.0) 0.0)", "(fsat a)", kInexact},
    {"(fsat (fsat a))", "(fsat a)"},
    {"(fsat (fmax a 0.0))", "(fsat a)"},
    {"(i2f.32 (f2i.32 (ffloor a.32)))", "(ffloor a)", kInexact},
    {"(f2i (ftrunc a))", "(f2i a)"},
    {"(f2u (ftrunc a))", "(f2u a)"},

    // Widths.
    {"(zext.32 (trunc.8 a.32))", "(and a 255)"},
    {"(zext.32 (trunc.16 a.32))", "(and a 65535)"},
    {"(sext.32 (trunc.8 a.32))", "(iextract a 0 8)"},
    {"(sext.32 (trunc.16 a.32))", "(iextract a 0 16)"},
    {"(high.32 (zext.64 a.32))", "0"},
    {"(f2f.16 (f2f.32 a.16))", "a", kInexact},
    {"(f2f.32 (f2f.64 a.32))", "a", kInexact},
};
// clang-format on

}  // namespace

std::span<const Rule> algebraic_rules() { return kRules; }

}  // namespace lockstep::compiler::opt
