// The shape of the code. What it computes is tested by running it: see shaders/.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compiler/backend.h"
#include "compiler/cfg/tests/cases.h"
#include "compiler/gen/assembly.h"
#include "compiler/gen/program.h"
#include "compiler/ir/text.h"
#include "compiler/opt/passes.h"
#include "isa/gen/codec.h"
#include "isa/gen/message.h"
#include "isa/gen/text.h"

namespace lockstep::compiler::gen {
namespace {

using isa::gen::Located;
using isa::gen::Opcode;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

CompiledStage compile_ir(const std::string& text, Options options = {}) {
  ir::Shader shader = ir::parse(text);
  PipelineLayout layout{.sets = {{{DescriptorKind::kStorageBuffer, 1, 0, 64}}},
                        .push_constant_bytes = 256};
  PipelineState state;
  state.colors[0] = isa::array_format(isa::Numeric::kUnorm, 8, 4);
  options.validate = true;
  const StageContext context{isa::Target::kGen, layout, state, options, {0xf}};
  gen_backend().lower(shader, context);
  opt::analyze_divergence(shader);
  return gen_backend().generate(shader, context);
}

// `body` makes %r from %x, which differs between lanes.
std::string kernel(unsigned invocations, const std::string& body) {
  return fmt::format(R"(stage compute {} 1 1
    %x = system.32 {{value=local_id_x}}
    %d = descriptor.32 0
    {}
    store_buffer %d, %x, %r
  )",
                     invocations, body);
}

// So many values are live at once. The barrier keeps the scheduler from shortening their lives.
std::string live_values(unsigned count) {
  std::string text;
  for (unsigned n = 0; n < count; ++n) text += fmt::format("%v{} = load_buffer.32 %d, %x\n", n);
  text += "%s0 = atomic_buffer.32 %d, %x, 1\n";
  for (unsigned n = 0; n < count; ++n)
    text += fmt::format("%s{} = imul.32 %s{}, %v{}\n", n + 1, n, n);
  return text + fmt::format("%r = not.32 %s{}", count);
}

std::string listing(const CompiledStage& stage) {
  return isa::to_text(isa::gen::disassemble(stage.code));
}

std::vector<Located> find(const CompiledStage& stage, Opcode opcode) {
  std::vector<Located> all = isa::gen::decode_program(stage.code);
  std::erase_if(all, [&](const Located& each) { return each.instruction.opcode != opcode; });
  return all;
}

// Gives the text the shape that lay_out leaves: an endif or a back edge stands alone, after a
// block that does not branch.
Assembly parse(std::string_view text) {
  constexpr uint32_t kBytes = sizeof(isa::gen::Bits);
  Assembly assembly = cfg::parse<Assembly>(text, [](isa::CodeView code, uint32_t offset) {
    isa::gen::Instruction instruction = isa::gen::decode(code, offset);
    instruction.uip = (offset + instruction.uip) / kBytes;
    return std::pair(Emitted{instruction}, instruction.jump_origin(offset) + instruction.jip);
  });
  assembly.rebuild([&](uint32_t index, Block&& block) {
    const uint32_t first = assembly.size();
    const bool is_back_edge = block.branches() && block.target <= index;
    if (!is_back_edge && !block.instructions.back().is(Opcode::kEndif)) {
      assembly.blocks.push_back(block);
      return first;
    }
    assembly.blocks.push_back({{block.instructions.begin(), block.instructions.end() - 1}});
    assembly.blocks.push_back({{block.instructions.back()}, block.target});
    return is_back_edge && block.instructions.size() == 1 ? first + 1 : first;
  });
  const std::vector<uint32_t> starts = assembly.starts();
  for (Block& block : assembly.blocks) {
    if (!block.branches()) continue;
    int32_t& uip = block.instructions.back().instruction.uip;
    uip = std::ranges::upper_bound(starts, uip, std::less<int64_t>()) - starts.begin() - 1;
  }
  return assembly;
}

TEST(GenLegalizer, TextCases) {
  cfg::run_cases<Assembly>("compiler/gen/tests/legalize.txt", parse,
                           {{"insert_nops", insert_nops}, {"rotate_loops", rotate_loops}});
}

TEST(GenScoreboard, TextCases) {
  const auto parse_gen12 = [](std::string_view text) {
    const auto decode = [](isa::CodeView code, uint32_t offset) {
      const isa::gen::Instruction instruction =
          isa::gen::decode(code, offset, isa::gen::kTigerLake);
      return std::pair(Emitted{instruction}, instruction.jump_origin(offset) + instruction.jip);
    };
    Assembly empty;
    empty.model = &isa::gen::kTigerLake;
    return cfg::parse(text, decode, empty);
  };
  cfg::run_cases<Assembly>(
      "compiler/gen/tests/scoreboard.txt", parse_gen12,
      {{"insert_waits", [](Assembly& assembly) { insert_waits(assembly, {}); }}});
}

TEST(Width, FollowsTheWorkgroup) {
  for (const auto& [invocations, simd] : {std::pair{4, 8}, {64, 16}, {896, 16}, {897, 32}}) {
    EXPECT_EQ(compile_ir(kernel(invocations, "%r = not.32 %x")).statistics.subgroup_size, simd);
  }
  EXPECT_EQ(compile_ir(kernel(64, "%r = read_first.32 %x")).statistics.subgroup_size,
            kSubgroupSize);
}

TEST(Width, NarrowsBeforeSpilling) {
  for (const Allocator allocator : {Allocator::kSsa, Allocator::kGraph}) {
    const Statistics narrowed = compile_ir(kernel(64, live_values(90)), {allocator}).statistics;
    EXPECT_EQ(narrowed.subgroup_size, 8);
    EXPECT_EQ(narrowed.spills, 0);
    // 56 threads of 8 lanes would not hold this workgroup.
    const CompiledStage spilled = compile_ir(kernel(512, live_values(90)), {allocator});
    EXPECT_EQ(spilled.statistics.subgroup_size, 16);
    EXPECT_THAT(listing(spilled), HasSubstr("scratch write"));
  }
}

TEST(Statistics, RegistersGrowWithWhatIsLive) {
  const auto registers = [](unsigned values) {
    return compile_ir(kernel(8, live_values(values))).statistics.registers;
  };
  EXPECT_EQ(registers(60) - registers(20), 40);
}

TEST(Splitting, KeepsOperandsWithinTwoRegisters) {
  const std::string text = listing(compile_ir(kernel(1024, R"(
    %w = u2f.64 %x
    %p = fmul.64 %w, %w
    %n = f2u.32 %p
    %r = udiv.32 %n, %x)")));
  for (const char* channels : {"8\\|M0", "8\\|M8", "8\\|M16", "8\\|M24"}) {
    EXPECT_THAT(text, ContainsRegex(fmt::format("mul +\\({}\\)[^\n]*:df", channels)));
    EXPECT_THAT(text, ContainsRegex(fmt::format("math.iqot +\\({}\\)", channels)));
  }
  EXPECT_THAT(text, ContainsRegex("<2>:ud +r[0-9]+.0<4;4,1>:df"));
  EXPECT_THAT(text, ContainsRegex("sends +\\(16\\|M16\\)"));
}

TEST(Branches, BreakLeadsToItsBlocksEndAndItsLoopsWhile) {
  const CompiledStage stage = compile_ir(kernel(64, R"(
    loop
      %i = phi.32 0, %next
      %c = uge.1 %i, %x
      if %c
        store_buffer %d, %x, %i
        break true
      else
        store_buffer %d, %x, 7
      endif
      %next = iadd.32 %i, 1
    endloop
    %r = phi.32 %i)"));
  const auto only = [&](Opcode opcode) { return find(stage, opcode).at(0); };
  const Located leave = only(Opcode::kBreak);
  const Located otherwise = only(Opcode::kElse);
  EXPECT_EQ(leave.offset + leave.instruction.jip, otherwise.offset);
  EXPECT_EQ(leave.offset + leave.instruction.uip, only(Opcode::kWhile).offset);
  EXPECT_EQ(otherwise.offset + otherwise.instruction.uip, only(Opcode::kEndif).offset);
  EXPECT_LT(otherwise.instruction.jip, otherwise.instruction.uip);
  EXPECT_EQ(only(Opcode::kEndif).offset + only(Opcode::kEndif).instruction.jip,
            only(Opcode::kWhile).offset);
}

TEST(Branches, UniformOnesLeaveTheMaskAlone) {
  const CompiledStage stage = compile_ir(kernel(64, R"(
    %u = load_push.32 0
    %c = ieq.1 %u, 3
    if %c
      store_buffer %d, %x, 7
    else
    endif
    %r = not.32 %x)"));
  EXPECT_EQ(find(stage, Opcode::kJmpi).size(), 1);
  EXPECT_TRUE(find(stage, Opcode::kIf).empty());
}

TEST(Selection, UniformColumnsTakeOneInstruction) {
  const CompiledStage stage = compile_ir(kernel(64, R"(
    %a0, %a1, %a2, %a3 = load_push.32 0
    %k = load_push.32 16
    %m0 = fmul.32 %a0, %k
    %m1 = fmul.32 %a1, %k
    %m2 = fmul.32 %k, %a2
    %m3 = fmul.32 %a3, %k
    store_buffer %d, %x, %m0, %m1, %m2, %m3
    %r = not.32 %x)"));
  ASSERT_EQ(find(stage, Opcode::kMul).size(), 1);
  EXPECT_EQ(find(stage, Opcode::kMul)[0].instruction.exec_size, 4);
}

TEST(Selection, ModifiersAndConjunctionsCostNoInstruction) {
  const std::string text = listing(compile_ir(kernel(64, R"(
    %a = fabs.32 %x
    %n = fneg.32 %a
    %m = fmul.32 %n, %x
    %s = fsat.32 %m
    %p = flt.1 %s, 0.5
    %q = ult.1 %x, 9
    %both = and.1 %p, %q
    %r = select.32 %both, %s, %x)")));
  EXPECT_THAT(text, ContainsRegex("mul[^\n]*\\(sat\\)[^\n]*-\\(abs\\)"));
  EXPECT_THAT(text, ContainsRegex("\\(f0.0\\) +cmp"));
  EXPECT_THAT(text, Not(HasSubstr(" and ")));
}

TEST(Ending, EachStageSendsFromTheTopRegisters) {
  const std::string shaders[] = {
      kernel(8, "%r = not.32 %x"),
      "stage vertex\n%x = load_input.32\nstore_output %x {location=32}\nstore_output %x\n",
      "stage fragment\n%x = load_input.32\nstore_output %x\n"};
  for (const std::string& text : shaders) {
    const isa::gen::Instruction last =
        isa::gen::decode_program(compile_ir(text).code).back().instruction;
    EXPECT_TRUE(last.send.end_of_thread);
    for (unsigned n = 0; n < last.source_count(); ++n)
      EXPECT_GE(last.src[n].reg, isa::gen::kFirstEotGrf);
  }
}

TEST(Lowering, ATerminatedLaneLeavesAnEndlessLoop) {
  const CompiledStage stage = compile_ir(R"(stage fragment
    %x = load_input.32
    %c = ieq.1 %x, 0
    loop
      terminate %c
    endloop
    store_output %x
  )");
  const isa::gen::Instruction back_edge = find(stage, Opcode::kWhile).at(0).instruction;
  EXPECT_EQ(back_edge.predicate, isa::gen::Predicate::kNormal);
}

}  // namespace
}  // namespace lockstep::compiler::gen
