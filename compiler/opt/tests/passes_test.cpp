// Runs the cases in the .ir files of this folder. Each has the form
//
//   == name: pass pass ...
//   the shader before
//   --
//   the shader after, as it prints
#include "compiler/opt/passes.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <sstream>

#include "compiler/ir/builder.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "support/error.h"
#include "support/file.h"

namespace lockstep::compiler::opt {
namespace {

using ir::Op;
using testing::HasSubstr;

const Capabilities kTarget{.lacks = {Op::kUDiv, Op::kFDiv, Op::kReduce, Op::kUExtract},
                           .subgroup_size = 32,
                           .has_local_id = false};

void run_pass(const std::string& name, ir::Shader& shader) {
  static const std::map<std::string, std::function<void(ir::Shader&)>> kPasses{
      {"build_ssa", build_ssa},
      {"promote_arrays", [](ir::Shader& s) { promote_arrays(s, true); }},
      {"extract_constants", extract_constants},
      {"simplify", [](ir::Shader& s) { simplify(s, nullptr); }},
      {"simplify_for_target", [](ir::Shader& s) { simplify(s, &kTarget); }},
      {"remove_dead_code", remove_dead_code},
      {"infer_read_only", infer_read_only},
      {"rotate_loops", rotate_loops},
      {"forward_stores", [](ir::Shader& s) { forward_stores(s, {}); }},
      {"convert_ifs", convert_ifs},
      {"unroll_loops", unroll_loops},
      {"hoist_invariants", hoist_invariants},
      {"fuse_multiply_adds", [](ir::Shader& s) { fuse_multiply_adds(s, kTarget); }},
      {"merge_accesses", [](ir::Shader& s) { merge_accesses(s, kTarget, {}); }},
      {"analyze_divergence", analyze_divergence},
      {"lower", [](ir::Shader& s) { lower(s, kTarget, {}); }},
      {"lower_descriptors", [](ir::Shader& s) { lower_descriptors(s, kTarget); }},
  };
  kPasses.at(name)(shader);
  ir::validate(shader);
}

void run_case(const std::string& text) {
  const size_t body = text.find('\n') + 1;
  const size_t divider = text.find("\n--\n") + 1;
  SCOPED_TRACE(text.substr(0, body));
  ir::Shader shader = ir::parse(text.substr(body, divider - body));
  ir::validate(shader, ir::Form::kFrontEnd);
  std::istringstream passes(text.substr(text.find(':') + 1, body - text.find(':') - 1));
  for (std::string pass; passes >> pass;) run_pass(pass, shader);
  const std::string printed = ir::print(shader);
  EXPECT_EQ(printed, text.substr(divider + 3));
  EXPECT_EQ(ir::print(ir::parse(printed)), printed);
}

class PassFile : public testing::TestWithParam<const char*> {};

TEST_P(PassFile, GivesTheExpectedText) {
  const std::string text = read_text(fmt::format("compiler/opt/tests/{}.ir", GetParam())) + "\n== ";
  ASSERT_TRUE(text.starts_with("== "));
  for (size_t start = 0, end = 0; (end = text.find("\n== ", start)) != std::string::npos;
       start = end + 1) {
    run_case(text.substr(start, end - start));
  }
}

INSTANTIATE_TEST_SUITE_P(Passes, PassFile,
                         testing::Values("build_ssa", "simplify", "divergence", "lower", "control",
                                         "memory"),
                         [](const auto& test) { return test.param; });

std::string fault_in(const char* text) {
  const auto result = attempt([&] {
    ir::validate(ir::parse(text, "case.ir"));
    return true;
  });
  return result ? "" : result.error().what();
}

TEST(Validate, NamesEachKindOfFault) {
  EXPECT_THAT(fault_in("%a = iadd.32 1, 2:16"), HasSubstr("wrong width"));
  EXPECT_THAT(fault_in("%a = iadd.32 1"), HasSubstr("number of operands"));
  EXPECT_THAT(fault_in("%a = ineg.32 %b\n%b = ineg.32 1"), HasSubstr("before its definition"));
  EXPECT_THAT(fault_in("if true\n%a = ineg.32 1\nelse\nendif\n%b = ineg.32 %a"),
              HasSubstr("outside its scope"));
  EXPECT_THAT(fault_in("if true\nelse\n%a = ineg.32 1\nendif\n%b = phi.32 %a, 1"),
              HasSubstr("before its definition"));
  EXPECT_THAT(fault_in("loop\nbreak true\nendloop\n%a = phi.32 1, 2"), HasSubstr("too many"));
  EXPECT_THAT(fault_in("break true"), HasSubstr("outside every loop"));
  EXPECT_THAT(fault_in("if true\nendif"), HasSubstr("closes nothing"));
  EXPECT_THAT(fault_in("\n%a = frobnicate.32 1"), HasSubstr("case.ir:2: unknown operation"));
}

TEST(Parse, RefusesWhatCouldNotBePrinted) {
  EXPECT_THAT(fault_in("%a = result.32 {n=1}"), HasSubstr("never a statement"));
  EXPECT_THAT(fault_in("%a = const.8 {n=300}"), HasSubstr("never a statement"));
  EXPECT_THAT(fault_in("%a = ineg.8 1.5:8"), HasSubstr("no float has 8 bits"));
  std::string results;
  for (int n = 0; n < 256; ++n) results += fmt::format("%{}, ", n);
  EXPECT_THAT(fault_in((results + "%a = load_shared.32 0").c_str()), HasSubstr("255 results"));
}

TEST(Parse, ReadsOperationsWithoutTheirOptionalOperands) {
  const std::string text =
      "stage vertex\nloop\nendloop\n%0 = phi.32\ntarget_effect {n=2} @3\n"
      "%1 = target_pure.32 precise\n%2 = target_pure.32 undef\n";
  EXPECT_EQ(ir::print(ir::parse(text)), text);
}

TEST(UnrollLoops, StopsWhenTheShaderIsLarge) {
  std::string text = "stage vertex\n";
  for (int n = 0; n < 400; ++n) {
    text += fmt::format(R"(loop unroll
      %i{0} = phi.32 0, %next{0}
      %done{0} = ige.1 %i{0}, 128
      break %done{0}
      store_shared %i{0}, 0
      %next{0} = iadd.32 %i{0}, 1
    endloop
    )",
                        n);
  }
  ir::Shader shader = ir::parse(text);
  ASSERT_TRUE(unroll_loops(shader));
  const auto left = std::ranges::count(shader.instructions, Op::kLoop, &ir::Instruction::op);
  EXPECT_GT(left, 0);
  EXPECT_LT(left, 300);
}

TEST(BuildSsa, RefusesManyVariablesAcrossManyBreaks) {
  constexpr uint32_t kCount = 3000;
  ir::Shader shader;
  ir::Builder b(shader);
  b.begin_loop();
  for (uint32_t n = 0; n < kCount; ++n) {
    b.store(b.variable(32), b.u32(n));
    b.break_if(b.system(ir::System::kFrontFacing));
  }
  b.end_loop();
  for (uint32_t n = 0; n < kCount; ++n) b.load(ir::Variable(n));
  EXPECT_THAT([&] { build_ssa(shader); },
              testing::ThrowsMessage<Error>(HasSubstr("fewer variables")));
}

TEST(LinkVaryings, DropsForwardsAndPacks) {
  ir::Shader vertex = ir::parse(R"(stage vertex
    %a = load_input.32
    %b = load_input.32 {component=1}
    store_output %a {location=1}  ; unread
    store_output 7 {location=2}
    store_output %b {location=3 component=2}
    store_output %b {location=4}
    store_output %a {location=5})");
  ir::Shader fragment = ir::parse(R"(stage fragment
    %i, %j = barycentric.32
    %a = interpolate.32 %i, %j {location=2}
    %b = interpolate.32 %i, %j {location=3 component=2}
    %c = interpolate.32 %i, %j {location=4}
    %d = load_input.32 {location=5}
    %e = insert.32 %a, %b, %c, %d)");
  const Varyings linked = link_varyings(&vertex, &fragment, {});
  EXPECT_EQ(ir::print(vertex), R"(stage vertex
%0 = load_input.32
%1 = load_input.32 {component=1}
store_output %1
store_output %0 {location=1}
)");
  EXPECT_EQ(ir::print(fragment), R"(stage fragment
%0, %1 = barycentric.32
%2 = interpolate.32 %0, %1
%3 = interpolate.32 %0, %1
%4 = load_input.32 {location=1}
%5 = insert.32 7, %2, %3, %4
)");
  EXPECT_EQ(linked.components[0], 1);
  EXPECT_EQ(linked.flat_locations, 2U);
}

}  // namespace
}  // namespace lockstep::compiler::opt
