#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "emu/raster/draw.h"
#include "emu/tests/bench.h"

namespace lockstep::emu::raster {
namespace {

using lanes::Builder;
using lanes::Coefficient;
using lanes::Input;
using lanes::Op;
using lanes::Value;

struct Vertex {
  std::array<float, 4> position;
  float value = 1;
};

// Draws vertices with one varying into a float image, adding to what is there.
class Scene : public testing::Bench {
 public:
  static constexpr uint32_t kSize = 150;

  explicit Scene(lanes::Shape shape = {}, uint8_t samples = 1) : shape_(shape) {
    state.rasterization = {
        .viewport = {0, 0, kSize, kSize}, .scissor = {0, 0, kSize, kSize}, .samples = samples};
    state.colors = {{.view = add_image(isa::kDepth32, 0, color_),
                     .blend = true,
                     .color = {BlendFactor::kOne, BlendFactor::kOne}}};
  }

  isa::ImageView add_image(isa::Format format, uint32_t fill, Buffer*& buffer) {
    const uint32_t samples = state.rasterization.samples;
    buffer = &add_buffer(std::vector<uint32_t>(kSize * kSize * samples, fill));
    isa::ImageView view{
        .address = buffer->address, .extent = {kSize, kSize}, .samples = samples, .format = format};
    const uint32_t pitch = kSize * samples * format.bytes;
    view.layout = {{{{0, kSize * pitch, pitch}}}, kSize * pitch};
    return view;
  }

  DrawResult render(Topology topology, const std::vector<Vertex>& vertices,
                    Input weights = Input::kPerspectiveI) {
    Buffer& buffer = add_buffer(std::vector<uint32_t>(5 * vertices.size()));
    std::memcpy(buffer.words.data(), vertices.data(), sizeof(Vertex) * vertices.size());
    state.geometry.topology = topology;
    state.geometry.count = vertices.size();
    state.geometry.attributes = {
        {0, buffer.address, 20 * vertices.size(), 20,
         isa::array_format(isa::Numeric::kFloat, 32, 4)},
        {1, buffer.address + 16, 20 * vertices.size() - 16, 20, isa::kDepth32}};
    state.vertex =
        testing::make_launch({isa::Stage::kVertex, {shape_.row_lanes, 1}}, [](Builder& b) {
          for (unsigned c = 0; c < 4; ++c)
            b.write(b.output(lanes::output::position(c)), b.vertex_attribute(0, c), b.active());
          b.write(b.output(lanes::output::varying(3)), b.vertex_attribute(1, 0), b.active());
          b.write(b.output(lanes::output::kPointSize), b.constant_float(3), b.active());
          b.end();
        });
    const Interface interface{.stage = isa::Stage::kFragment,
                              .shape = shape_,
                              .primitives_per_wave = shape_.row_lanes == 8 ? 1u : 16u};
    state.fragment = testing::make_launch(interface, [weights](Builder& b) {
      for (unsigned p = 0; p < b.shape().planes; ++p) {
        const Value j = b.input(weights + 1, p);
        Value sum = b.op(Op::kFMad, b.varying(3, Coefficient::kDeltaI, p), b.input(weights, p),
                         b.varying(3, Coefficient::kFirst, p));
        sum = b.op(Op::kFMad, b.varying(3, Coefficient::kDeltaJ, p), j, sum);
        b.write(b.output(lanes::output::color(0, 0), p), sum, b.active(p));
      }
      b.end();
    });
    return draw(device(), state);
  }

  float at(uint32_t x, uint32_t y) const { return bits_float(color_->words[y * kSize + x]); }
  size_t count(float value) const { return std::ranges::count(color_->words, float_bits(value)); }

  Draw state;

 private:
  lanes::Shape shape_;
  Buffer* color_ = nullptr;
};

Vertex pixel(float x, float y, float value = 1, float z = 0.5f) {
  return {{2 * x / Scene::kSize - 1, 2 * y / Scene::kSize - 1, z, 1}, value};
}

std::vector<Vertex> rectangle(float left, float right, float value, float z) {
  return {pixel(left, 0, value, z), pixel(right, 0, value, z), pixel(left, 150, value, z),
          pixel(right, 150, value, z)};
}

TEST(Raster, RectanglesNeedOnlyThreeCornersAndAreNotCulled) {
  Scene scene;
  scene.state.rasterization.cull_front = scene.state.rasterization.cull_back = true;
  scene.state.rasterization.window_space = true;
  scene.state.rasterization.viewport = {};
  scene.render(Topology::kRectangleList, {{{26, 36}, 49}, {{10, 36}, 33}, {{10, 20}, 1}});
  EXPECT_EQ(scene.count(0), Scene::kSize * Scene::kSize - 16 * 16);
  EXPECT_FLOAT_EQ(scene.at(25, 20), 1 + 15.5F + 2 * 0.5F);
}

TEST(Raster, ADiagonalGivesARectangle) {
  Scene scene;
  scene.render(Topology::kDiagonalList, {pixel(10, 20, 1), pixel(30, 36, 17)});
  EXPECT_EQ(scene.count(0), Scene::kSize * Scene::kSize - 20 * 16);
  EXPECT_FLOAT_EQ(scene.at(29, 23), 4.5F);
}

TEST(Raster, TrianglesThatShareEdgesCoverEachSampleOnce) {
  std::mt19937 random(1);
  for (const lanes::Shape shape : testing::kShapes) {
    for (const uint8_t samples : {1, 4}) {
      // A jittered grid whose corners often lie on pixel centres, and whose rim is far off the
      // screen.
      constexpr int kCells = 30;
      std::vector<Vertex> grid;
      const auto place = [&](int cell) {
        return cell == 0 ? -1e6f : cell == kCells ? 1e6f : 5.f * cell + 0.5f * (random() % 3);
      };
      for (int i = 0; i < (kCells + 1) * (kCells + 1); ++i)
        grid.push_back(pixel(place(i % (kCells + 1)), place(i / (kCells + 1))));
      std::vector<Vertex> vertices;
      for (int cell = 0; cell < kCells * kCells; ++cell) {
        for (const int corner : {0, 1, kCells + 1, 1, kCells + 1, kCells + 2})
          vertices.push_back(grid[cell + cell / kCells + corner]);
      }
      Scene scene(shape, samples);
      scene.state.geometry.instances = 3;
      EXPECT_EQ(scene.render(Topology::kTriangleList, vertices).samples_passed,
                3 * 150 * 150 * samples);
      EXPECT_EQ(scene.count(3), 150 * 150 * samples);
    }
  }
}

TEST(Raster, SliversCoverWhatTheyDoOnThePlainPath) {
  std::mt19937 random(2);
  const auto near = [&](float place, unsigned spread) {
    return place + 0.25f * (random() % spread);
  };
  std::vector<Vertex> vertices;
  for (int i = 0; i < 60; ++i) {
    const float x = near(-20, 760);
    const float y = near(-20, 760);
    vertices.insert(vertices.end(), {pixel(x, y), pixel(near(x, 24), near(y, 24)),
                                     pixel(near(-20, 760), near(-20, 760))});
  }
  for (const uint8_t samples : {1, 4}) {
    Scene fast({}, samples);
    Scene plain({}, samples);
    plain.options.plain = true;
    EXPECT_EQ(fast.render(Topology::kTriangleList, vertices).samples_passed,
              plain.render(Topology::kTriangleList, vertices).samples_passed);
    EXPECT_GT(plain.count(1), 1000U);
    EXPECT_EQ(fast.count(1), plain.count(1));
  }
}

TEST(Raster, TheTopAndLeftEdgesOwnTheirPixelCentres) {
  Scene scene;
  scene.render(Topology::kTriangleStrip,
               {pixel(2.5, 4.5), pixel(5.5, 4.5), pixel(2.5, 6.5), pixel(5.5, 6.5)});
  EXPECT_EQ(scene.count(1), 6);
  EXPECT_EQ(scene.at(2, 4), 1);
}

TEST(Raster, ClippingKeepsPerspectiveAndLinearInterpolation) {
  // From w = 1 on the left to w = 3 on the right, where it crosses the far plane a quarter from the
  // end.
  const std::vector<Vertex> strip{
      {{-1, -1, 0, 1}, 0}, {{3, -3, 4, 3}, 1}, {{-1, 1, 0, 1}, 0}, {{3, 3, 4, 3}, 1}};
  Scene perspective;
  Scene linear({8, 2});
  perspective.render(Topology::kTriangleStrip, strip);
  linear.render(Topology::kTriangleStrip, strip, Input::kLinearI);
  for (const uint32_t x : {0, 40, 111}) {
    const float t = (x + 0.5f) / 150;
    EXPECT_NEAR(linear.at(x, 70), t, 1e-4);
    EXPECT_NEAR(perspective.at(x, 70), t / 3 / (1 - t + t / 3), 1e-4);
  }
  EXPECT_EQ(perspective.at(113, 70), 0);
}

TEST(Raster, CullsByWinding) {
  Scene scene;
  scene.state.rasterization.cull_back = true;
  const std::vector<Vertex> counter_clockwise{pixel(0, 0), pixel(0, 4), pixel(4, 0)};
  EXPECT_EQ(scene.render(Topology::kTriangleList, counter_clockwise).samples_passed, 6);
  scene.state.rasterization.front_is_clockwise = true;
  EXPECT_EQ(scene.render(Topology::kTriangleList, counter_clockwise).samples_passed, 0);
}

TEST(Raster, DepthAndStencilDecideWhatIsWritten) {
  for (const isa::Format format : {isa::kDepth16, isa::kDepth24, isa::kDepth32}) {
    Scene scene;
    Scene::Buffer* buffer = nullptr;
    scene.state.depth_stencil = {.depth = scene.add_image(format, 0, buffer),
                                 .compare = isa::CompareOp::kGreater,
                                 .write = true};
    scene.state.depth_stencil.stencil = scene.add_image(isa::kStencil8, 0, buffer);
    scene.state.depth_stencil.back.depth_fail = StencilOp::kIncrementAndWrap;
    scene.render(Topology::kTriangleStrip, rectangle(0, 100, 1, 0.5));
    scene.render(Topology::kTriangleStrip, rectangle(51, 150, 2, 0.25));
    scene.state.depth_stencil.back = {.compare = isa::CompareOp::kEqual, .reference = 1};
    scene.render(Topology::kTriangleStrip, rectangle(0, 150, 4, 0.75));
    EXPECT_EQ(scene.count(1), 51 * 150);
    EXPECT_EQ(scene.count(5), 49 * 150);
    EXPECT_EQ(scene.count(2), 50 * 150);
  }
}

TEST(Raster, PointsAreSquaresAndLinesAreRectangles) {
  Scene scene;
  EXPECT_EQ(scene.render(Topology::kPointList, {pixel(10.5, 10.5)}).samples_passed, 9);
  scene.state.rasterization.line_width = 2;
  EXPECT_EQ(
      scene.render(Topology::kLineStrip, {pixel(20, 50, 0), pixel(30, 50, 10)}).samples_passed, 20);
  EXPECT_NEAR(scene.at(24, 49), 4.5, 1e-5);
}

TEST(Raster, BlendsWithEveryFactorAndOperation) {
  // The source is red 0.5 and the destination red 3. Channels that they lack are 0, with alpha 1.
  const auto blended = [](BlendEquation equation) {
    Scene scene;
    scene.state.blend_constants = {0.25f, 0, 0, 0.125f};
    scene.render(Topology::kPointList, {pixel(7.5, 7.5, 3)});
    scene.state.colors[0].color = equation;
    scene.render(Topology::kPointList, {pixel(7.5, 7.5, 0.5)});
    return scene.at(7, 7);
  };
  using enum BlendFactor;
  const float factors[] = {0,    1,    0.5,   0.5,   3, -2, 1, 0, 1, 0,
                           0.25, 0.75, 0.125, 0.875, 0, 0,  1, 1, 0};
  for (uint8_t code = 0; const float factor : factors)
    EXPECT_EQ(blended({kOne, BlendFactor{code++}}), 0.5f + 3 * factor) << code;
  EXPECT_EQ(blended({kOne, kOne, BlendOp::kSubtract}), -2.5);
  EXPECT_EQ(blended({kOne, kOne, BlendOp::kReverseSubtract}), 2.5);
  EXPECT_EQ(blended({kZero, kZero, BlendOp::kMin}), 0.5);
  EXPECT_EQ(blended({kZero, kZero, BlendOp::kMax}), 3);
}

TEST(Raster, ABlendFactorOfASignedAttachmentMayPassOne) {
  Scene scene;
  testing::Bench::Buffer* texels = nullptr;
  constexpr uint32_t kMinusOne = 0x81;
  scene.state.colors[0].view =
      scene.add_image(isa::array_format(isa::Numeric::kSnorm, 8, 4), kMinusOne, texels);
  scene.state.colors[0].color = {BlendFactor::kOneMinusDstColor, BlendFactor::kZero};
  scene.render(Topology::kPointList, {pixel(7.5, 7.5, 50.f / 127)});
  EXPECT_EQ(texels->words[7 * Scene::kSize + 7] & 0xff, 100);
}

TEST(Raster, TheLastPrimitiveWinsWithinOneGroupOfWaves) {
  for (const lanes::Shape shape : testing::kShapes) {
    Scene scene(shape);
    scene.state.colors[0].blend = false;
    std::vector<Vertex> points;
    for (int i = 1; i <= 20; ++i) points.push_back(pixel(7.5, 7.5, i));
    scene.render(Topology::kPointList, points);
    EXPECT_EQ(scene.count(20), 9);
  }
}

}  // namespace
}  // namespace lockstep::emu::raster
