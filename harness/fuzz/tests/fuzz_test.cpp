#include <gmock/gmock.h>

#include <set>

#include "harness/fuzz/edits.h"
#include "harness/fuzz/generate.h"
#include "harness/fuzz/subject.h"
#include "harness/fuzz/values.h"
#include "harness/script/script.h"

namespace lockstep::harness::fuzz {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Generator, ASeedMeansTheSameOnEveryMachine) {
  uint32_t digest = 0;
  for (uint64_t seed = 1; seed <= 10; ++seed) {
    for (const unsigned char c : generate_script(seed)) digest = digest * 31 + c;
  }
  EXPECT_EQ(digest, 1153625648u) << "A change to the generator must update this.";
}

TEST(Generator, ScriptsCompileAndUseEachKindOfConstruct) {
  std::string all;
  for (uint64_t seed = 1; seed <= 40; ++seed) {
    const std::string text = generate_script(seed);
    const Result<script::Test> test = script::parse_test(text, "a.amber");
    ASSERT_TRUE(test) << "seed " << seed << ": " << test.error().what();
    all += text;
  }
  for (const char* word : {"SHADER compute", "SHADER fragment", "for (", "switch (", "break;",
                           "continue;", "discard;", "barrier()", "texelFetch", "textureLod", "dFd",
                           "atomicAdd", "float16_t", "uint64_t", "[](", "bitfield"}) {
    EXPECT_NE(all.find(word), all.npos) << word;
  }
}

TEST(Generator, IntegersWrapAndCompareAsTheirTypeSays) {
  constexpr Type kShort{Type::Kind::kInt, 16};
  constexpr Type kLong{Type::Kind::kUint, 64};
  EXPECT_EQ(kShort.wrap(0x18000), -32768);
  EXPECT_EQ(kUint.wrap(-1), 0xffffffff);
  EXPECT_TRUE(kShort.less(-1, 1));
  EXPECT_FALSE(kLong.less(-1, 1));
  EXPECT_EQ(kShort.with_count(3).name(), "i16vec3");
}

TEST(Subject, OptionsReadBackAsTheSame) {
  for (const Subject& subject :
       {Subject{isa::Target::kGen, "", "graph", "no-opt", 40},
        Subject{.target = isa::Target::kGcn, .mesa = "radv.json", .allowed_rules = "gcn.vmcnt"},
        Subject{.reference = "lavapipe"}}) {
    EXPECT_EQ(Subject::from_options(subject.to_options()), subject);
  }
}

// Shrinks for as long as all the words remain.
std::string keeping(const std::string& text, const std::set<std::string>& words) {
  return shrink(text, [&](const std::string& smaller) {
    return std::ranges::all_of(
        words, [&](const std::string& word) { return smaller.find(word) != smaller.npos; });
  });
}

TEST(Shrink, DropsLinesAndOpensBlocks) {
  EXPECT_EQ(keeping("a = 1;\nif (b) {\n  c = 2;\n  while (d) {\n    keep = 3;\n  }\n}\n", {"keep"}),
            "  keep = 3;\n");
}

TEST(Shrink, ReplacesExpressionsByTheirOperands) {
  EXPECT_EQ(keeping("x = ((a + min(b, keep)) * c);\n", {"keep"}), "x = keep;\n");
}

TEST(Shrink, InlinesAVariableThatIsNamedOnce) {
  EXPECT_EQ(keeping("uint v = first;\nlast = v + w.v;\n", {"first", "last"}),
            "last = first + w.v;\n");
}

TEST(Shrink, KeepsWhatMakesAnExpressionDefined) {
  for (const char* line : {"x = a[(i & 3u)];\n", "x = (a / (i | 1u));\n", "x = (a << (i & 31u));\n",
                           "x = clamp(i, float(-3.0), float(0.0));\n"}) {
    EXPECT_EQ(keeping(line, {"a", "i"}), line);
  }
  const std::string pair = "x = (subgroupInclusiveAdd((i + j)) - subgroupExclusiveAdd((i + j)));\n";
  EXPECT_EQ(keeping(pair, {"Inclusive"}), pair);
}

TEST(Shrink, KeepsBarriersWhileMemoryIsShared) {
  const std::string text = "shared uint s;\ns = 1;\nbarrier();\nx = s;\n";
  EXPECT_THAT(keeping(text, {"shared"}), HasSubstr("barrier"));
  EXPECT_THAT(keeping(text, {"x = "}), Not(HasSubstr("barrier")));
}

}  // namespace
}  // namespace lockstep::harness::fuzz
