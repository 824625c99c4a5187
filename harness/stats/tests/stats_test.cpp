#include <gmock/gmock.h>

#include "harness/stats/render.h"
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

constexpr std::string_view kVersion2 =
    R"({"format":"lockstep-stats","version":2,"model":7,"shaders":[
{"shader":"a.comp","target":"gcn","stage":"compute","figures":{"cycles":100,"nops":0,"waves":8},"code":"000081bf","stalls":[[0,31]]}
]}
)";

Table of_model(uint64_t model, Table table) {
  for (auto& [key, entry] : table) entry.model = model;
  return table;
}

TEST(StatsFile, ReadsVersion1) {
  EXPECT_TRUE(from_json(kVersion1, "x") == of_model(1, table_with(100)));
}

TEST(StatsFile, ReadsAndWritesVersion2) {
  Table table = of_model(7, table_with(100));
  table.begin()->second.stalls[0] = 31;
  EXPECT_TRUE(from_json(kVersion2, "x") == table);
  EXPECT_EQ(to_json(table), kVersion2);
}

TEST(StatsFile, ReadsWhatOtherToolsWriteBack) {
  const std::string_view reordered =
      "\xef\xbb\xbf{\r\n\t\"notes\": [{\"by\": \"me\"}],\r\n"
      R"( "shaders": [ { "code": "000081BF", "figures": { "waves": 8.0, "cycles": 1e2, "nops": 0 },
                         "shader": "\u00e9 b.comp", "stage": "compute", "target": "gcn" } ],
          "version": 1, "format": "lockstep-stats" })";
  EXPECT_TRUE(from_json(reordered, "x") == of_model(1, table_with(100, 0, "é b.comp")));
}

std::string edited(std::string_view from, std::string_view to) {
  return std::string(kVersion1).replace(kVersion1.find(from), from.size(), to);
}

TEST(StatsFile, NamesTheLineAndCauseOfWhatItCannotRead) {
  const std::tuple<std::string, int, std::string> cases[] = {
      {"", 1, "the file is empty"},
      {std::string(kVersion1.substr(0, 70)), 2, "the file ends early"},
      {edited("]}", "=======\n]}"), 3, "this is not JSON: syntax error"},
      {std::string(100'000, '['), 1, "it is nested more than 32 deep"},
      {"[]", 1, "this was not written by `lockstep stats`"},
      {R"({"shaders":[{"new":1}],"format":"lockstep-stats","version":3})", 1,
       "its format is version 3"},
      {edited("1", "2"), 1, "its \"model\""},
      {edited("\"code\"", "\"stalls\":[3],\"code\""), 2, "this entry's \"stalls\""},
      {edited("1", "\"1\""), 1, "its \"version\""},
      {edited("]}", ",7]}"), 1, "its \"shaders\""},
      {edited("gcn", "GCN"), 2, "there is no target 'GCN'"},
      {edited("\"shader\"", "\"name\""), 2, "this entry's \"shader\""},
      {edited("figures", "counts"), 2, "gcn/a.comp has no \"figures\""},
      {edited("100", "-1"), 2, "\"cycles\" of gcn/a.comp is not a count"},
      {edited("100", "0.5"), 2, "\"cycles\" of gcn/a.comp is not a count"},
      {edited("81bf", "81b"), 2, "this entry's \"code\""},
      {edited("]}", R"(,{"shader":"a.comp","target":"gcn","figures":{}}]})"), 3,
       "gcn/a.comp is here twice"}};
  for (const auto& [text, line, cause] : cases) {
    const auto result = attempt([&file = text] { return from_json(file, "old.json"); });
    ASSERT_FALSE(result) << text;
    EXPECT_THAT(result.error().what(),
                HasSubstr(fmt::format("old.json:{}: cannot read these figures: {}", line, cause)));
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

TEST(Gate, ATotalHasAThresholdOfItsOwn) {
  const auto two = [](uint64_t a, uint64_t b) {
    Table table = table_with(a);
    table.merge(table_with(b, 0, "b.comp"));
    return table;
  };
  Thresholds thresholds;
  thresholds.set("cycles=inf");
  thresholds.set_total("cycles=1%");
  EXPECT_TRUE(compare(two(100, 100), two(150, 52), thresholds).passes());
  const Changes changes = compare(two(100, 100), two(150, 53), thresholds);
  EXPECT_FALSE(changes.passes());
  EXPECT_THAT(to_text(changes, ""), HasSubstr("in cycles: gcn/(all shaders): 200 -> 203"));
}

TEST(Gate, ASmallChangeKeepsADigit) {
  EXPECT_EQ((Change{{}, "cycles", 1'000'000, 1'000'003}).percent(), "+0.0003%");
  EXPECT_EQ((Change{{}, "cycles", 1'000'000, 1'000'000}).percent(), "0.00%");
}

TEST(Gate, AcrossModelsInstructionsStandInForCycles) {
  Table before = of_model(1, table_with(100));
  Table after = table_with(500);
  before.begin()->second.figures["executed_instructions"] = 10;
  after.begin()->second.figures["executed_instructions"] = 10;
  const Changes changes = compare(before, after, {});
  EXPECT_TRUE(changes.passes());
  for (const std::string& text : {to_text(changes, ""), to_markdown(changes, ""),
                                  to_html(changes, {{"a", before}, {"b", after}})})
    EXPECT_THAT(text, AllOf(HasSubstr("timing model 1 made the older"), Not(HasSubstr("+400"))));
  after.begin()->second.figures["executed_instructions"] = 11;
  EXPECT_FALSE(compare(before, after, {}).passes());
}

TEST(Report, AClosedRowShowsItsChangeAndTheAssemblyItsStalls) {
  Table after = table_with(150);
  after.begin()->second.stalls[0] = 4321;
  EXPECT_THAT(to_html(compare(table_with(100), after, {}), {{"a", table_with(100)}, {"b", after}}),
              AllOf(HasSubstr("cycles +50.00%</span></summary>"), HasSubstr("4321<td>  s_endpgm")));
}

TEST(Gate, ALostShaderFailsAndAGainedOneDoesNot) {
  EXPECT_TRUE(compare({}, table_with(1), {}).passes());
  const Changes changes = compare(table_with(1), table_with(1, 0, "b.comp"), {});
  EXPECT_FALSE(changes.passes());
  EXPECT_THAT(
      to_text(changes, "cp new old"),
      AllOf(HasSubstr("lost gcn/a.comp"), HasSubstr("gained gcn/b.comp"), HasSubstr("cp new old")));
}

TEST(Gate, AGatedFigureCannotVanish) {
  Table after = table_with(1);
  after.begin()->second.figures.erase("waves");
  EXPECT_TRUE(compare(table_with(1), after, {}).passes());
  after.begin()->second.figures.erase("cycles");
  EXPECT_THROW(compare(table_with(1), after, {}), Error);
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
