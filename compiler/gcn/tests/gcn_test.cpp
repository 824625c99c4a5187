#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compiler/backend.h"
#include "compiler/cfg/tests/cases.h"
#include "compiler/gcn/assembly.h"
#include "compiler/ir/text.h"
#include "compiler/opt/passes.h"
#include "isa/gcn/codec.h"
#include "isa/gcn/text.h"

namespace lockstep::compiler::gcn {
namespace {

using testing::HasSubstr;

template <const hw::Model& model = hw::kVega>
Assembly parse(std::string_view text) {
  Assembly empty;
  empty.model = &model;
  const auto decode = [](isa::CodeView code, uint32_t offset) {
    const hw::Instruction instruction = hw::decode(code, offset, model).instruction;
    return std::pair(Emitted{instruction}, hw::branch_target(instruction, offset));
  };
  return cfg::parse(text, decode, empty);
}

std::string text_of(const isa::Code& code) { return isa::to_text(hw::disassemble(code)); }

TEST(GcnLegalizer, TextCases) {
  cfg::run_cases<Assembly>("compiler/gcn/tests/legalize.txt", parse<>,
                           {{"tidy", tidy},
                            {"insert_waits", [](Assembly& code) { insert_waits(code, false); }},
                            {"insert_nops", [](Assembly& code) { insert_nops(code, false); }}});
}

TEST(GcnLegalizer, TextCasesOfGfx11) {
  cfg::run_cases<Assembly>(
      "compiler/gcn/tests/legalize_gfx11.txt", parse<hw::kNavi31>,
      {{"insert_waits", [](Assembly& code) { insert_waits(code, false); }},
       {"insert_dependency_waits", [](Assembly& code) { insert_dependency_waits(code, false); }},
       {"insert_delays", insert_delays}});
}

TEST(GcnEncode, RelaysABranchThatCannotReach) {
  constexpr uint32_t kFillers = 100'000;
  Assembly assembly = parse("s_cbranch_scc1 end\nv_nop\nend:\ns_endpgm");
  assembly.blocks[1].instructions.resize(kFillers, Emitted{{Opcode::v_nop}});
  CompiledStage compiled;
  encode(assembly, compiled);
  hw::Decoded at = hw::decode(compiled.code, 0);
  unsigned hops = 0;
  for (; at.instruction.opcode != Opcode::s_endpgm; ++hops) {
    ASSERT_EQ(hw::info(at.instruction).unit, hw::Unit::kBranch);
    at = hw::decode(compiled.code, hw::branch_target(at.instruction, at.offset));
  }
  EXPECT_EQ(hops, 4U);
}

std::string compile_ir(const char* text, const Options& options = {.validate = true}) {
  ir::Shader shader = ir::parse(text);
  const PipelineLayout layout;
  const PipelineState state;
  const StageContext context{isa::Target::kGcn, layout, state, options};
  gcn_backend().lower(shader, context);
  opt::analyze_divergence(shader);
  return text_of(gcn_backend().generate(shader, context).code);
}

TEST(GcnSelect, ChoosesShortEncodingsAfterAllocation) {
  const std::string text = compile_ir(R"(stage compute 64 1 1
    %x = system.32 {value=local_id_x}
    %g = system.32 {value=workgroup_id_x}
    %k = imul.32 %g, 1000
    %a = fmul.32 %x, %k
    %b = ffma.32 %x, %x, %a
    %c = ffma.32 %b, 3.0, %x
    %less = flt.1 %c, %x
    %d = select.32 %less, %x, %c
    store_shared %x, %d)");
  for (const char* form : {"s_mulk_i32", "v_mac_f32_e32", "v_madmk_f32", "v_cmp_lt_f32_e32 vcc",
                           "v_cndmask_b32_e32"}) {
    EXPECT_THAT(text, HasSubstr(form));
  }
}

TEST(GcnSelect, FindsAMajorityOrAChoiceHoweverItIsSpelt) {
  const std::pair<const char*, int> spellings[] = {
      {"%p = and.32 %a, %b\n%q = and.32 %a, %c\n%s = and.32 %b, %c\n%t = xor.32 %p, %q\n%r = "
       "xor.32 %t, %s",
       2},
      {"%p = and.32 %a, %b\n%q = or.32 %a, %b\n%s = and.32 %c, %q\n%r = or.32 %p, %s", 2},
      {"%p = xor.32 %a, %b\n%q = xor.32 %b, %c\n%s = and.32 %p, %q\n%r = xor.32 %s, %b", 2},
      {"%p = xor.32 %b, %c\n%q = and.32 %a, %p\n%r = xor.32 %c, %q", 1}};
  for (const auto& [body, instructions] : spellings) {
    const std::string text = compile_ir(fmt::format(R"(stage compute 4 4 4
      %a = system.32 {{value=local_id_x}}
      %b = system.32 {{value=local_id_y}}
      %c = system.32 {{value=local_id_z}}
      {}
      store_shared %a, %r)",
                                                    body)
                                            .c_str());
    EXPECT_THAT(text, HasSubstr("v_bfi_b32"));
    EXPECT_EQ(std::ranges::count(text, '\n'), instructions + 2) << text;
  }
}

TEST(GcnSelect, PlacesHalvesBySdwaOpSelAndD16) {
  const std::string text = compile_ir(R"(stage compute 64 1 1
    %x = system.32 {value=local_id_x}
    %a = load_shared.16 %x
    %b = load_shared.16 64
    %sum = fadd.16 %a, %b
    %mad = ffma.16 %a, %b, %b
    %both = pack.32 %sum, %mad
    store_shared %x, %both)");
  for (const char* form : {"ds_read_u16_d16_hi", "v_add_f16_sdwa", "op_sel:"}) {
    EXPECT_THAT(text, HasSubstr(form));
  }
}

TEST(GcnSelect, ReducesInLinearRegistersAboveAllOthers) {
  const std::string text = compile_ir(R"(stage compute 64 1 1
    %x = system.32 {value=local_id_x}
    %sum = inclusive_scan.32 %x {op=iadd}
    store_shared %x, %sum)");
  EXPECT_THAT(text, HasSubstr("s_or_saveexec_b64"));
  EXPECT_THAT(text, HasSubstr("v_add_u32_dpp v2, v2, v2 row_shr:1"));
}

TEST(GcnSelect, RefusesMoreScratchThanAWaveCanBeGiven) {
  ir::Shader shader = ir::parse("stage compute 1 1 1");
  shader.info.arrays = {{65536}, {65536}};
  const PipelineLayout layout;
  const auto result =
      attempt([&] { return gcn_backend().generate(shader, {isa::Target::kGcn, layout, {}, {}}); });
  EXPECT_STREQ(result.error().what(), "more than 131056 bytes of private memory");
}

TEST(GcnSelect, WidensToWholeQuadsBeforeItSpills) {
  const std::string text = compile_ir(R"(stage fragment
    %x = system.32 {value=frag_coord_x}
    %slope = ddx.32 %x
    %sum = fadd.32 %slope, %x
    store_output %sum)",
                                      {.debug = {.spill_all = true}, .validate = true});
  ASSERT_THAT(text, HasSubstr("scratch_store_dword"));
  EXPECT_LT(text.find("s_wqm_b64"), text.find("scratch_store_dword"));
}

}  // namespace
}  // namespace lockstep::compiler::gcn
