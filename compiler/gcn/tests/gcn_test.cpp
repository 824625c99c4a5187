#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "compiler/backend.h"
#include "compiler/gcn/stream.h"
#include "compiler/ir/text.h"
#include "compiler/opt/passes.h"
#include "isa/gcn/codec.h"
#include "isa/gcn/text.h"

namespace lockstep::compiler::gcn {
namespace {

using testing::HasSubstr;

Stream read_stream(const std::string& text) {
  const std::vector<hw::Decoded> decoded = hw::decode_program(hw::assemble(text, "case.s"));
  Stream stream;
  std::map<int64_t, Label> labels;
  const auto is_branch = [](const hw::Decoded& each) {
    return hw::info(each.instruction).src[0] == hw::Type::kLabel;
  };
  for (const hw::Decoded& each : decoded) {
    if (is_branch(each))
      labels[hw::branch_target(each.instruction, each.offset)] = stream.new_label();
  }
  for (const hw::Decoded& each : decoded) {
    if (labels.contains(each.offset)) stream.items.push_back({.label = labels[each.offset]});
    Item& item = stream.items.emplace_back(Item{each.instruction});
    if (is_branch(each)) item.target = labels[hw::branch_target(each.instruction, each.offset)];
  }
  return stream;
}

std::string text_of(const isa::Code& code) { return isa::to_text(hw::disassemble(code)); }

// In `marked`, a line that starts with + is one that the pass must add, and with - one to remove.
void expect_edits(void (*pass)(Stream&), std::string_view marked) {
  std::string before;
  std::string after;
  for (size_t end = 0; !marked.empty(); marked.remove_prefix(end)) {
    end = std::min(marked.find('\n'), marked.size() - 1) + 1;
    std::string line(marked.substr(0, end));
    const size_t first = line.find_first_not_of(' ');
    const char mark = first < line.size() ? line[first] : ' ';
    if (mark == '+' || mark == '-') line[first] = ' ';
    if (mark != '+') before += line;
    if (mark != '-') after += line;
  }
  Stream stream = read_stream(before);
  pass(stream);
  CompiledStage compiled;
  encode(stream, compiled);
  EXPECT_EQ(text_of(compiled.code), text_of(hw::assemble(after, "expected.s")));
}

void waits(Stream& stream) { insert_waits(stream, false); }
void nops(Stream& stream) { insert_nops(stream, false); }

TEST(GcnWaits, CountStoresAmongTheLaterOperations) {
  expect_edits(waits, R"(
     buffer_load_dword v1, off, s[0:3], 0
     buffer_store_dword v0, off, s[0:3], 0
     buffer_load_dword v2, off, s[0:3], 0
    +s_waitcnt vmcnt(2)
     v_mov_b32 v3, v1
     v_mov_b32 v4, v1
     s_endpgm)");
}

TEST(GcnWaits, DoNotAssumeThatTwoQueuesFinishInOrder) {
  expect_edits(waits, R"(
     ds_read_b32 v1, v0
     s_load_dword s4, s[0:1], 0
    +s_waitcnt lgkmcnt(0)
     v_mov_b32 v2, v1
     s_load_dword s5, s[0:1], 0
     ds_read_b32 v1, v0
    +s_waitcnt lgkmcnt(0)
     s_mov_b32 s6, s5
     image_sample v4, v0, s[8:15], s[16:19] dmask:0x1
    +s_waitcnt vmcnt(0)
     buffer_load_dword v4, off, s[0:3], 0
     buffer_load_dword v4, off, s[0:3], 0
     s_endpgm)");
}

TEST(GcnWaits, CrossBackEdgesAndJoins) {
  expect_edits(waits, R"(
    head:
    +s_waitcnt vmcnt(0)
     v_mov_b32 v2, v1
     buffer_load_dword v1, off, s[0:3], 0
     s_cbranch_scc0 skip
     buffer_load_dword v3, off, s[0:3], 0
    skip:
     s_cbranch_scc1 head
     s_endpgm)");
}

TEST(GcnWaits, KeepWhatAnExportHasYetToRead) {
  expect_edits(waits, R"(
     exp param0 v0, v1, off, off
     v_mov_b32 v2, v0
    +s_waitcnt expcnt(0)
     v_mov_b32 v1, 0
     s_endpgm)");
}

TEST(GcnWaits, KeepAFenceOnlyWhileSomethingIsOutstanding) {
  expect_edits(waits, R"(
     ds_write_b32 v0, v1
     s_waitcnt lgkmcnt(0)
     s_barrier
    -s_waitcnt lgkmcnt(0)
     s_barrier
     s_endpgm)");
}

TEST(GcnNops, SeparateEachPairThatNeedsIt) {
  expect_edits(nops, R"(
     s_mov_b32 m0, s0
    +s_nop 0
     v_interp_p1_f32 v2, v0, attr0.x
    +s_nop 1
     v_mov_b32_dpp v3, v2 quad_perm:[0,0,0,0] row_mask:0xf bank_mask:0xf
     v_readfirstlane_b32 s4, v0
     s_mov_b32 s5, 0
    +s_nop 2
     v_readlane_b32 s6, v1, s4
    +s_nop 4
     buffer_store_dwordx4 v[4:7], off, s[0:3], s6
    +s_nop 0
     v_mov_b32 v7, 0
     s_endpgm)");
}

TEST(GcnNops, FollowBranches) {
  expect_edits(nops, R"(
    head:
    +s_nop 3
     buffer_load_dword v1, off, s[0:3], s4
     v_readfirstlane_b32 s4, v0
     s_cbranch_scc1 head
     s_endpgm)");
}

TEST(GcnTidy, RemovesAnEmptyElseAndAShortSkip) {
  expect_edits(tidy, R"(
     s_and_saveexec_b64 s[0:1], vcc
    -s_cbranch_execz flip
     v_mov_b32 v0, 1
    -flip:
    -s_andn2_b64 exec, s[0:1], exec
    -s_cbranch_execz join
    -join:
     s_mov_b64 exec, s[0:1]
     s_and_saveexec_b64 s[0:1], vcc
     s_cbranch_execz end
     s_load_dword s4, s[2:3], 0
    end:
     s_endpgm)");
}

TEST(GcnTidy, InvertsABranchOverTheBackEdge) {
  expect_edits(tidy, R"(
    head:
     s_andn2_b64 exec, exec, vcc
    -s_cbranch_execz done
    -s_branch head
    +s_cbranch_execnz head
    done:
     s_endpgm)");
}

TEST(GcnTidy, RepeatsACompareOnlyIfSccOrItsSourcesChanged) {
  expect_edits(tidy, R"(
     s_cmp_eq_u32 s0, 1
     s_cselect_b32 s1, 2, 3
    -s_cmp_eq_u32 s0, 1
     s_cselect_b32 s0, 4, 5
     s_cmp_eq_u32 s0, 1
     s_cselect_b32 s2, 6, 7
     s_xor_b32 s3, s3, s4
     s_cmp_eq_u32 s0, 1
     s_endpgm)");
}

TEST(GcnEncode, RelaysABranchThatCannotReach) {
  constexpr uint32_t kFillers = 100'000;
  Stream stream = read_stream("s_cbranch_scc1 end\nv_nop\nend: s_endpgm");
  stream.items.insert(stream.items.begin() + 1, kFillers, stream.items[1]);
  CompiledStage compiled;
  encode(stream, compiled);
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
  const StageContext context{layout, state, options};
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
      {"%p = and.32 %a, %b\n%q = and.32 %a, %c\n%s = and.32 %b, %c\n%t = xor.32 %p, %q\n%r = xor.32 %t, %s", 2},
      {"%p = and.32 %a, %b\n%q = or.32 %a, %b\n%s = and.32 %c, %q\n%r = or.32 %p, %s", 2},
      {"%p = xor.32 %a, %b\n%q = xor.32 %b, %c\n%s = and.32 %p, %q\n%r = xor.32 %s, %b", 2},
      {"%p = xor.32 %b, %c\n%q = and.32 %a, %p\n%r = xor.32 %c, %q", 1}};
  for (const auto& [body, instructions] : spellings) {
    const std::string text = compile_ir(fmt::format(R"(stage compute 4 4 4
      %a = system.32 {{value=local_id_x}}
      %b = system.32 {{value=local_id_y}}
      %c = system.32 {{value=local_id_z}}
      {}
      store_shared %a, %r)", body).c_str());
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
  const auto result = attempt([&] { return gcn_backend().generate(shader, {layout, {}, {}}); });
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
