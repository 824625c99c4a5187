// The timing model's vector code, held to its definitions on every host.
#include "emu/timing/cache.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <random>
#include <set>

#include "emu/timing/chip.h"
#include "emu/timing/patterns.h"

namespace lockstep::emu::timing {
namespace {

void on_every_host(const std::function<void(std::mt19937&)>& test) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    std::mt19937 random(1);
    test(random);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Cache, ASetKeepsItsEightLatestLinesAndPassesOnTheFirstWriteToEach) {
  on_every_host([](std::mt19937& random) {
    Cache cache(8);
    std::vector<std::pair<Line, bool>> held;  // The latest is last.
    for (int i = 0; i < 2000; ++i) {
      const bool writes = random() % 4 == 0;
      Request request{static_cast<Line>(random() % 12), writes ? Request::kWrites : 0};
      const auto found = std::ranges::find(held, request.line, &std::pair<Line, bool>::first);
      const bool hit = found != held.end();
      const bool dirty = hit && found->second;
      if (hit || held.size() == 8) held.erase(hit ? found : held.begin());
      held.emplace_back(request.line, dirty || writes);
      ASSERT_EQ(cache.serve({&request, 1}, &request), (writes ? dirty : hit) ? 0 : 1) << i;
    }
  });
}

TEST(Cache, ASampleOfItsSetsMissesAsOftenAsAllOfThem) {
  for (const uint32_t stride : {1, 16, 256}) {
    std::mt19937 random(stride);
    std::vector<Request> all(100'000);
    for (Request& request : all) request = {stride * static_cast<Line>(random() % 4096), 0};
    std::vector<Request> sample = all;
    std::erase_if(sample, [](const Request& request) { return set_in_run(request.line) != 0; });
    const auto misses = static_cast<double>(Cache(2048).serve_reads(all, all.data()));
    const auto estimate =
        static_cast<double>(kSetsPerSample * Cache(2048).serve_reads(sample, sample.data(), true));
    EXPECT_NEAR(estimate / misses, 1, 0.1) << stride;
  }
}

TEST(Patterns, MatchLoopsOverTheLanes) {
  on_every_host([](std::mt19937& random) {
    for (int trial = 0; trial < 200; ++trial) {
      LaneWords offsets;
      for (uint32_t& offset : offsets) offset = 4 * (random() % (8 << trial % 5));
      const uint64_t lanes = std::mt19937_64(trial)() | (trial % 2 == 0 ? lanes::kWholeChunk : 0);
      Survey found;
      survey({.offsets = offsets.data(), .lanes = lanes},
             {4, 1, 12, 20, 4, {300, 300, 300}, 4, 10'000}, found);

      uint32_t ticks = 0;
      std::set<Line> in_eight;
      for (unsigned quad = 0; quad < lanes::kChunkLanes; quad += 4) {
        if (quad % 8 == 0) in_eight.clear();
        std::set<Line> in_pass;
        std::set<uint32_t> words;
        std::array<unsigned, 4> in_bank{};
        for_each_bit(lanes & uint64_t{15} << quad, [&](unsigned lane) {
          const Line line = offsets[lane] / kLineBytes;
          EXPECT_EQ(found.fresh >> lane & 1, in_eight.insert(line).second);
          EXPECT_EQ(found.sampled >> lane & 1,
                    (found.fresh >> lane & 1) != 0 && set_in_run(line) == 0);
          in_pass.insert(line);
          if (words.insert(offsets[lane] / 4).second) ++in_bank[offsets[lane] / 4 % 4];
        });
        if (words.empty()) continue;
        ticks += 1 + 10'000 * (in_pass.size() - 1);
        if (*words.rbegin() - *words.begin() > 3)
          ticks += 20 + 300 * (std::ranges::max(in_bank) - 1);
      }
      ASSERT_EQ(found.ticks, ticks);
    }
  });
}

}  // namespace
}  // namespace lockstep::emu::timing
