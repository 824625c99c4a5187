#include "harness/mutants/mutator.h"

#include <re2/re2.h>

#include <deque>

namespace lockstep::harness::mutants {
namespace {

using enum Kind;

// A replacement in an instruction's text. Each keeps the registers and the unit, so that the mutant
// has the hazards of the original, and only a wrong value can give it away.
struct Edit {
  Kind kind;
  const char* pattern;
  const char* replacement;
};

// clang-format off
constexpr Edit kAdreno[] = {
    {kArithmetic, R"(\badd\.f )", "mul.f "},       {kArithmetic, R"(\bmul\.f )", "add.f "},
    {kArithmetic, R"(\bmin\.)", "max."},           {kArithmetic, R"(\bmax\.)", "min."},
    {kArithmetic, R"(\badd\.([us]) )", R"(sub.\1 )"}, {kArithmetic, R"(\bsub\.([us]) )", R"(add.\1 )"},
    {kArithmetic, R"(\bmul(l\.u|\.[us]24) )", "add.u "},
    {kArithmetic, R"(\b(rcp|sqrt) )", "rsq "},     {kArithmetic, R"(\brsq )", "rcp "},
    {kArithmetic, R"(\bsin )", "cos "},            {kArithmetic, R"(\bcos )", "sin "},
    {kArithmetic, R"(\blog2 )", "exp2 "},          {kArithmetic, R"(\bexp2 )", "log2 "},
    {kArithmetic, R"(\b(floor|trunc|rndne)\.f )", "ceil.f "}, {kArithmetic, R"(\bceil\.f )", "floor.f "},
    {kArithmetic, R"(\bshl\.b )", "shr.b "},       {kArithmetic, R"(\ba?shr\.b )", "shl.b "},
    {kArithmetic, R"(\b(and|xor)\.b )", "or.b "},  {kArithmetic, R"(\bor\.b )", "and.b "},
    {kArithmetic, R"(\b((?:add|mul|mad)\.f\d* [^,]+, )(h?[rc]\d))", R"(\1(neg)\2)"},
    {kArithmetic, R"(\b(mad\.f\d+ .*, )(h?[rc]\d[^,]*)$)", R"(\1(neg)\2)"},
    {kArithmetic, R"(\b((?:add|mul|mad)\.f\d* .*)\(neg\))", R"(\1)"},
    {kOther, R"((cmps\.\w)\.(lt|le))", R"(\1.ge)"}, {kOther, R"((cmps\.\w)\.(gt|ge))", R"(\1.lt)"},
    {kOther, R"((cmps\.\w)\.eq)", R"(\1.ne)"},     {kOther, R"((cmps\.\w)\.ne)", R"(\1.eq)"},
    {kOther, R"((mov\.\w+ [^,]+), (0x\w+|\d+)$)", R"(\1, 0x3fc00000)"},
    {kOther, R"((bary\.f [^,]+), [1-9]\d*,)", R"(\1, 0,)"},
    {kOther, R"(cov\.f32[su]32 )", "mov.u32u32 "},
};

constexpr Edit kGcn[] = {
    {kArithmetic, R"(v_(mul|sub|subrev)_f(16|32))", R"(v_add_f\2)"},
    {kArithmetic, R"(v_(add|mac)_f(16|32))", R"(v_mul_f\2)"},
    {kArithmetic, R"(v_add_([fu](16|32)))", R"(v_sub_\1)"},
    {kArithmetic, R"(v_sub(rev)?_u(16|32))", R"(v_add_u\2)"},
    {kArithmetic, R"(s_(add|mul)_i32)", "s_sub_i32"}, {kArithmetic, R"(s_sub_i32)", "s_add_i32"},
    {kArithmetic, R"(v_mul_lo_u32)", "v_mul_hi_u32"}, {kArithmetic, R"(v_mul_[iu]32_[iu]24)", "v_add_u32"},
    {kArithmetic, R"(_min(3?)_)", R"(_max\1_)"},   {kArithmetic, R"(_(max|med)(3?)_)", R"(_min\2_)"},
    {kArithmetic, R"(v_(rcp|sqrt)_f)", "v_rsq_f"}, {kArithmetic, R"(v_rsq_f)", "v_rcp_f"},
    {kArithmetic, R"(v_sin_)", "v_cos_"},          {kArithmetic, R"(v_cos_)", "v_sin_"},
    {kArithmetic, R"(v_log_)", "v_exp_"},          {kArithmetic, R"(v_exp_)", "v_log_"},
    {kArithmetic, R"(v_(floor|trunc|rndne|fract)_)", "v_ceil_"}, {kArithmetic, R"(v_ceil_)", "v_floor_"},
    {kArithmetic, R"(_lshl(rev)?_b32)", R"(_lshr\1_b32)"}, {kArithmetic, R"(_lshr(rev)?_b32)", R"(_lshl\1_b32)"},
    {kArithmetic, R"(_(and|xor)_b32)", "_or_b32"}, {kArithmetic, R"(_or_b32)", "_and_b32"},
    {kArithmetic, R"((v_(?:mad|fma)_f\d+ [^,]+, )([vs]))", R"(\1-\2)"},
    {kArithmetic, R"((v_(?:mad|fma)_f\d+ .*, )([vs][^,]*)$)", R"(\1-\2)"},
    {kArithmetic, R"((v_\w+_f\d+\w* .*, )-)", R"(\1)"},
    {kArithmetic, R"(v_madak_f32 (.*), \S+$)", R"(v_mul_f32_e32 \1)"},
    {kArithmetic, R"(v_madmk_f32 (\S+ \S+) \S+ )", R"(v_add_f32_e32 \1 )"},
    {kOther, R"(_cmp_(lt|le)_)", "_cmp_ge_"},      {kOther, R"(_cmp_(gt|ge)_)", "_cmp_lt_"},
    {kOther, R"(_cmp_(ne|neq|lg)_)", "_cmp_eq_"},  {kOther, R"(_cmp_eq_)", "_cmp_gt_"},
    {kOther, R"((v_mov_b32_e32 \S+) [-\d].*)", R"(\1 0x3fc00000)"},
    {kOther, R"((v_interp_p2.*attr\d+)\.[yzw])", R"(\1.x)"},
    {kOther, R"(v_cvt_[iu]32_f32)", "v_mov_b32"},
};

constexpr Edit kGen[] = {
    {kArithmetic, R"(\badd (.*:h?f\b))", R"(mul \1)"}, {kArithmetic, R"(\bmul \()", "add ("},
    {kArithmetic, R"(\b(sel \S+ )\(lt\))", R"(\1(ge))"}, {kArithmetic, R"(\b(sel \S+ )\(ge\))", R"(\1(lt))"},
    {kArithmetic, R"(math\.(inv|sqt) )", "math.rsqt "}, {kArithmetic, R"(math\.rsqt )", "math.inv "},
    {kArithmetic, R"(math\.sin )", "math.cos "},   {kArithmetic, R"(math\.cos )", "math.sin "},
    {kArithmetic, R"(math\.log )", "math.exp "},   {kArithmetic, R"(math\.exp )", "math.log "},
    {kArithmetic, R"(\b(rndd|rndz|rnde|frc) )", "rndu "}, {kArithmetic, R"(\brndu )", "rndd "},
    {kArithmetic, R"(\bshl )", "shr "},            {kArithmetic, R"(\b(shr|asr) )", "shl "},
    {kArithmetic, R"(\b(and|xor) )", "or "},       {kArithmetic, R"(\bor )", "and "},
    {kArithmetic, R"(\b((?:add|mul|mad|lrp) \S+ +\S+ +)(r\d))", R"(\1-\2)"},
    {kArithmetic, R"(\b((?:mad|lrp|math\.pow) .* )(r\d\S+ *)$)", R"(\1-\2)"},
    {kArithmetic, R"(\b((?:add|mul|mad) .* )-r)", R"(\1r)"},
    {kOther, R"(\b(cmp \S+ )\((lt|le)\))", R"(\1(ge))"}, {kOther, R"(\b(cmp \S+ )\((gt|ge)\))", R"(\1(lt))"},
    {kOther, R"(\b(cmp \S+ )\(eq\))", R"(\1(ne))"}, {kOther, R"(\b(cmp \S+ )\(ne\))", R"(\1(eq))"},
    {kOther, R"(\b(mov .* )[-\d]\S*:f\b)", R"(\11.5:f)"},
    {kOther, R"(\b(mov \S+ +\S+:f +)(r\d\S+:f\b))", R"(\1-\2)"},
    {kOther, R"((pln \S+ +\S+ +r\d+)\.4)", R"(\1.0)"},
};
// clang-format on

std::span<const Edit> edits_of(isa::Target target) {
  switch (isa::family(target)) {
    case isa::Family::kAdreno: return kAdreno;
    case isa::Family::kGcn: return kGcn;
    case isa::Family::kGen: return kGen;
  }
  return {};
}

// What each pattern that matches makes of the text. Gen's compact form may not hold the result.
std::vector<std::string> changes_of(std::string text, const std::deque<RE2>& patterns,
                                    std::span<const Edit> edits, Kind kind) {
  static const RE2 kCompacted(R"( *\{Compacted\})");
  RE2::Replace(&text, kCompacted, "");
  std::vector<std::string> changes;
  for (size_t i = 0; i < edits.size(); ++i) {
    std::string changed = text;
    if (edits[i].kind == kind && RE2::Replace(&changed, patterns[i], edits[i].replacement))
      changes.push_back(std::move(changed));
  }
  return changes;
}

template <class Item>
Item take_any(std::vector<Item>& items, std::mt19937_64& random) {
  std::swap(items[random() % items.size()], items.back());
  Item item = std::move(items.back());
  items.pop_back();
  return item;
}

}  // namespace

std::vector<Mutant> mutate(isa::Target target, isa::CodeView code, Kind kind, size_t count,
                           std::mt19937_64& random) {
  const std::span<const Edit> edits = edits_of(target);
  std::deque<RE2> patterns;
  for (const Edit& edit : edits) patterns.emplace_back(edit.pattern);
  isa::Listing listing = isa::disassemble(target, code).value();
  std::vector<isa::ListingLine*> untried;
  for (isa::ListingLine& line : listing) untried.push_back(&line);

  std::vector<Mutant> mutants;
  while (mutants.size() < count && !untried.empty()) {
    isa::ListingLine& line = *take_any(untried, random);
    const std::string before = line.text;
    for (auto changes = changes_of(before, patterns, edits, kind); !changes.empty();) {
      line.text = take_any(changes, random);
      auto changed = isa::assemble(target, isa::to_text(listing), "mutant");
      if (!changed || std::ranges::equal(changed.value(), code)) continue;
      mutants.push_back({kind, line.offset, before, line.text, std::move(changed).value()});
      break;
    }
    line.text = before;
  }
  return mutants;
}

}  // namespace lockstep::harness::mutants
