#include <gmock/gmock.h>

#include "harness/stats/changes.h"
#include "support/error.h"

namespace lockstep::harness::stats {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

Table table_with(uint64_t cycles, uint64_t nops = 0, const std::string& name = "a.comp") {
  return {{{name, isa::Target::kGcn},
           {"compute", {{"cycles", cycles}, {"nops", nops}, {"waves", 8}}, {0, 0, 0x81, 0xbf}}}};
}

// Files that users have stored must stay readable: never change this text.
constexpr std::string_view kVersion1 = R"({"format":"lockstep-stats","version":1,"shaders":[
{"shader":"a.comp","target":"gcn","stage":"compute","figures":{"cycles":100,"nops":0,"waves":8},"code":"000081bf"}
]}
)";

TEST(StatsFile, ReadsAndWritesVersion1) {
  EXPECT_TRUE(from_json(kVersion1, "x") == table_with(100));
  EXPECT_EQ(to_json(table_with(100)), kVersion1);
}

TEST(StatsFile, RefusesWhatItCannotReadWhole) {
  for (
      const char* text :
      {"", "[]", R"({"format":"lockstep-stats","version":2,"shaders":[]})",
       R"({"format":"lockstep-stats","version":1,"shaders":[{"shader":"a","target":"gcn","figures":{"nops":-1}}]})"}) {
    const auto result = attempt([&] { return from_json(text, "old.json"); });
    ASSERT_FALSE(result) << text;
    EXPECT_THAT(result.error().what(), HasSubstr("old.json: cannot read these figures"));
  }
}

TEST(StatsFile, FeedsOtherTools) {
  EXPECT_EQ(to_shader_db(table_with(9, 2, "a b.comp")),
            "gcn/a_b.comp - CS shader: 2 nops, 8 waves, 9 cycles\n");
  EXPECT_EQ(to_csv(table_with(9, 2, "a,b")),
            "shader,target,stage,nops,waves,cycles\n\"a,b\",gcn,compute,2,8,9\n");
}

TEST(Gate, RefusesAnyGrowthOfCyclesOrNopsByDefault) {
  EXPECT_TRUE(compare(table_with(100), table_with(99), {}).passes());
  EXPECT_FALSE(compare(table_with(100), table_with(101), {}).passes());
  EXPECT_FALSE(compare(table_with(100), table_with(50, 1), {}).passes());
}

TEST(Gate, AThresholdIsForEachShader) {
  Thresholds thresholds;
  thresholds.set("cycles=1%");
  EXPECT_TRUE(compare(table_with(100), table_with(101), thresholds).passes());
  EXPECT_FALSE(compare(table_with(100), table_with(102), thresholds).passes());
  for (const char* bad : {"cycles", "cycles=", "cycles=-1", "cycles=1,5%", "cylces=1"})
    EXPECT_THROW(thresholds.set(bad), Error) << bad;
}

TEST(Gate, ALostShaderFailsAndAGainedOneDoesNot) {
  EXPECT_TRUE(compare({}, table_with(1), {}).passes());
  const Changes changes = compare(table_with(1), table_with(1, 0, "b.comp"), {});
  EXPECT_FALSE(changes.passes());
  EXPECT_THAT(
      to_text(changes, "cp new old"),
      AllOf(HasSubstr("lost gcn/a.comp"), HasSubstr("gained gcn/b.comp"), HasSubstr("cp new old")));
}

TEST(Gate, NamesStayText) {
  const std::string name = "<script>|`x`";
  const std::vector<NamedTable> tables{{name, table_with(1, 0, name)},
                                       {name, table_with(2, 0, name)},
                                       {name, table_with(4, 0, name)}};
  const Changes changes = compare(tables[1].table, tables[2].table, {});
  EXPECT_THAT(to_text(changes, ""),
              HasSubstr("total cycles in shared programs: 2 -> 4 (+100.00%)"));
  EXPECT_THAT(to_html(changes, tables),
              AllOf(Not(HasSubstr("<script>")), HasSubstr("s_endpgm"), HasSubstr("400.00%")));
  EXPECT_THAT(to_markdown(changes, ""), HasSubstr("&lt;script&gt;&#124;&#96;x&#96;"));
}

}  // namespace
}  // namespace lockstep::harness::stats
