#include "emu/raster/chain/tessellator.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace lockstep::emu::raster {
namespace {

using isa::Domain;
using isa::Spacing;

double area_of(const Mesh& mesh, size_t first) {
  const auto [ax, ay] = mesh.points.at(mesh.corners[first]);
  const auto [bx, by] = mesh.points.at(mesh.corners[first + 1]);
  const auto [cx, cy] = mesh.points.at(mesh.corners[first + 2]);
  return (double{bx - ax} * (cy - ay) - double{by - ay} * (cx - ax)) / 2;
}

TEST(Tessellator, CoversEachDomainOnceWithTrianglesOfOneWinding) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 600; ++trial) {
    const isa::Tessellator state{trial % 2 == 0 ? Domain::kTriangles : Domain::kQuads,
                                 static_cast<Spacing>(trial % 3), trial % 5 == 0};
    std::array<float, isa::kLevels> levels{};
    for (float& level : levels)
      level = static_cast<float>(1 + random() % (trial % 7 == 0 ? 560 : 40)) / 8;
    const Mesh mesh = tessellate(state, levels);
    double area = 0;
    double size = 0;
    for (size_t first = 0; first < mesh.corners.size(); first += 3) {
      area += area_of(mesh, first);
      size += std::abs(area_of(mesh, first));
    }
    ASSERT_NEAR(size, state.domain == Domain::kQuads ? 1 : 0.5, 1e-3) << trial;
    ASSERT_NEAR(area, state.clockwise ? size : -size, 1e-3) << trial;
  }
}

TEST(Tessellator, RoundsAnEdgesLevelAsItsSpacingSays) {
  const auto segments = [](Spacing spacing, float level) {
    return tessellate({Domain::kIsolines, spacing}, {1, level}).corners.size() / 2;
  };
  EXPECT_EQ(segments(Spacing::kEqual, 3.5), 4U);
  EXPECT_EQ(segments(Spacing::kEqual, 1000), 64U);
  EXPECT_EQ(segments(Spacing::kFractionalOdd, 3.5), 5U);
  EXPECT_EQ(segments(Spacing::kFractionalOdd, 1000), 63U);
  EXPECT_EQ(segments(Spacing::kFractionalEven, 0.5), 2U);
}

TEST(Tessellator, DiscardsAPatchOnlyForAnOuterLevelThatItUses) {
  EXPECT_TRUE(tessellate({Domain::kTriangles}, {1, 0, 1, 1, 1, 1}).corners.empty());
  EXPECT_TRUE(tessellate({Domain::kQuads}, {1, 1, 1, NAN, 1, 1}).corners.empty());
  EXPECT_EQ(tessellate({Domain::kTriangles}, {1, 1, 1, 0, 0, 0}).corners.size(), 3U);
}

}  // namespace
}  // namespace lockstep::emu::raster
