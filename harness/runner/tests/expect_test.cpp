#include "harness/runner/expect.h"

#include <gtest/gtest.h>

#include "harness/script/script.h"

namespace lockstep::harness::runner {
namespace {

TEST(Expectations, HoldOrFailAsAmberDefinesThem) {
  const std::string buffers =
      "#!amber\nBUFFER f DATA_TYPE float DATA 1.5 nan END\nBUFFER i DATA_TYPE int64 DATA "
      "-9007199254740993 END\n"
      "BUFFER a DATA_TYPE uint8 DATA 0 10 END\nBUFFER b DATA_TYPE uint8 DATA 10 0 END\nEXPECT ";
  const std::pair<const char*, bool> cases[] = {
      {"f IDX 0 EQ 1.5 nan", true},
      {"f IDX 0 EQ 1.5000001", false},
      {"f IDX 0 TOLERANCE 10% EQ 1.6", true},
      {"f IDX 0 TOLERANCE 0.05 EQ 1.6", false},
      {"f IDX 4 TOLERANCE 9 EQ 0", false},
      {"f IDX 4 LT 1", false},
      {"i IDX 0 NE -9007199254740992", true},
      {"i IDX 0 LT 0", true},
      {"i IDX 0 GE 0", false},
      {"a EQ_BUFFER b", false},
      {"a RMSE_BUFFER b TOLERANCE 10", true},
      {"a RMSE_BUFFER b TOLERANCE 9.9", false},
      {"a EQ_HISTOGRAM_EMD_BUFFER b TOLERANCE 0", true},
  };
  for (const auto& [text, holds] : cases) {
    const script::Test test = script::parse_test(buffers + text, "t.amber").value();
    const auto* values = std::get_if<script::ExpectValues>(&test.commands[0].action);
    const auto* alike = std::get_if<script::ExpectAlike>(&test.commands[0].action);
    const auto unmet = values != nullptr
                           ? check_expectation(test, *values, test[values->resource].contents)
                           : check_expectation(test, *alike, test[alike->first].contents,
                                               test[alike->second].contents);
    EXPECT_EQ(!unmet, holds) << text;
  }
}

}  // namespace
}  // namespace lockstep::harness::runner
