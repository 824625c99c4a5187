// What scripts cannot say of the stages before the rasterizer: feedback, viewports and layers.
#include <gmock/gmock.h>

#include "harness/driver/tests/fixture.h"

namespace lockstep::harness::driver {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;

constexpr char kNothing[] = "void main() {}";

class Stages : public DriverTest {
 protected:
  Stages() {
    features.geometryShader = features.tessellationShader = features.multiViewport = VK_TRUE;
    more_features = &feedback_;
  }

  void begin_capture(const std::string& vertex, VkPrimitiveTopology topology,
                     const std::vector<VkBuffer>& buffers) {
    const VkPipelineInputAssemblyStateCreateInfo assembly{.topology = topology};
    const VkPipelineTessellationStateCreateInfo patches{.patchControlPoints = 2};
    const std::array<VkDeviceSize, 4> offsets{};
    begin_rendering(commands, {});
    graphics(vertex, kNothing, {.pInputAssemblyState = &assembly, .pTessellationState = &patches});
    VK(CmdBindTransformFeedbackBuffersEXT)
    (commands, 0, buffers.size(), buffers.data(), offsets.data(), nullptr);
    VK(CmdBeginTransformFeedbackEXT)(commands, 0, 0, nullptr, nullptr);
  }

 private:
  const VkPhysicalDeviceTransformFeedbackFeaturesEXT feedback_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT, nullptr, VK_TRUE, VK_TRUE};
};

INSTANTIATE_TEST_SUITE_P(, Stages, testing::ValuesIn(isa::kDefaultTargets),
                         [](const auto& test) { return std::string(isa::name(test.param)); });

TEST_P(Stages, FeedbackTakesWholePrimitivesInOrderUntilABufferIsFull) {
  const auto numbers = buffer(Words(11, 99));
  const auto pairs = buffer(Words(36, 99));
  const auto counter = buffer(Words(1));
  VkQueryPool pool =
      MAKE(QueryPool, .queryType = VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT, .queryCount = 1);
  begin_capture(R"(layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out uint number;
                   layout(location = 1, xfb_buffer = 1, xfb_offset = 4, xfb_stride = 12) out uvec2 pair;
                   void main() { number = gl_VertexIndex; pair = uvec2(7, 2 * gl_VertexIndex); })",
                VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP, {numbers.handle, pairs.handle});
  VK(CmdBeginQuery)(commands, pool, 0, 0);
  VK(CmdDraw)(commands, 4, 1, 0, 0);
  VK(CmdDraw)(commands, 5, 1, 10, 0);
  VK(CmdEndQuery)(commands, pool, 0);
  VK(CmdEndTransformFeedbackEXT)(commands, 0, 1, &counter.handle, nullptr);
  ASSERT_EQ(submit(), VK_SUCCESS);
  EXPECT_THAT(numbers.read(), ElementsAre(0, 1, 2, 1, 3, 2, 10, 11, 12, 99, 99));
  EXPECT_THAT(Words(&pairs.items[24], &pairs.items[30]), ElementsAre(99, 7, 24, 99, 99, 99));
  EXPECT_THAT(counter.read(), ElementsAre(36));
  std::array<uint32_t, 2> primitives{};
  VK(GetQueryPoolResults)(device, pool, 0, 1, sizeof primitives, &primitives, sizeof primitives, 0);
  EXPECT_THAT(primitives, ElementsAre(3, 5));
}

TEST_P(Stages, GeneratedPrimitivesAreCountedWithoutFeedback) {
  VkQueryPool pool =
      MAKE(QueryPool, .queryType = VK_QUERY_TYPE_PRIMITIVES_GENERATED_EXT, .queryCount = 2);
  more_stages = {{isa::Stage::kGeometry, R"(
      layout(triangles) in; layout(points, max_vertices = 3) out;
      void main() { EmitStreamVertex(0); EmitStreamVertex(3); EmitStreamVertex(3); })"}};
  begin_rendering(commands, {});
  graphics(kCover, kNothing, {});
  VK(CmdBeginQueryIndexedEXT)(commands, pool, 0, 0, 0);
  VK(CmdBeginQueryIndexedEXT)(commands, pool, 1, 0, 3);
  VK(CmdDraw)(commands, 6, 2, 0, 0);
  VK(CmdEndQueryIndexedEXT)(commands, pool, 0, 0);
  VK(CmdEndQueryIndexedEXT)(commands, pool, 1, 3);
  ASSERT_EQ(submit(), VK_SUCCESS);
  std::array<uint32_t, 2> primitives{};
  VK(GetQueryPoolResults)(device, pool, 0, 2, sizeof primitives, &primitives, sizeof(uint32_t), 0);
  EXPECT_THAT(primitives, ElementsAre(4, 8));
}

TEST_P(Stages, FeedbackResumesAtItsCounterWhichAlsoSizesADraw) {
  const auto numbers = buffer(Words(6, 99));
  const auto counter = buffer(Words{8});
  begin_capture(R"(layout(location = 0, xfb_offset = 0) out uint number;
                   void main() { number = gl_VertexIndex + 5; })",
                VK_PRIMITIVE_TOPOLOGY_POINT_LIST, {numbers.handle});
  VK(CmdEndTransformFeedbackEXT)(commands, 0, 0, nullptr, nullptr);
  VK(CmdDraw)(commands, 1, 1, 0, 0);
  VK(CmdBeginTransformFeedbackEXT)(commands, 0, 1, &counter.handle, nullptr);
  VK(CmdDrawIndirectByteCountEXT)(commands, 1, 0, counter.handle, 0, 2, 2);
  ASSERT_EQ(submit(), VK_SUCCESS);
  EXPECT_THAT(numbers.read(), ElementsAre(99, 99, 5, 6, 7, 99));
}

TEST_P(Stages, EachStreamHasItsOwnBuffer) {
  constexpr uint32_t kPoints = 100;
  const auto evens = buffer(Words(kPoints / 2));
  const auto all = buffer(Words(2 * kPoints));
  more_stages = {{isa::Stage::kGeometry, R"(
      layout(points) in; layout(points, max_vertices = 3) out;
      layout(location = 0) in uint given[];
      layout(location = 0, stream = 0, xfb_buffer = 0, xfb_offset = 0) out uint even;
      layout(location = 1, stream = 2, xfb_buffer = 1, xfb_offset = 0) out uint any;
      void main() {
        any = given[0]; EmitStreamVertex(2);
        if (given[0] % 2 == 0) { even = given[0]; EmitStreamVertex(0); }
        any = given[0] + 1000; EmitStreamVertex(2);
      })"}};
  begin_capture("layout(location = 0) out uint given; void main() { given = gl_VertexIndex; }",
                VK_PRIMITIVE_TOPOLOGY_POINT_LIST, {evens.handle, all.handle});
  VK(CmdDraw)(commands, kPoints, 1, 0, 0);
  ASSERT_EQ(submit(), VK_SUCCESS);
  for (uint32_t i = 0; i < kPoints; ++i) {
    ASSERT_EQ(evens.items[i / 2], i / 2 * 2);
    ASSERT_EQ(all.items[2 * i], i);
    ASSERT_EQ(all.items[2 * i + 1], i + 1000);
  }
}

TEST_P(Stages, FeedbackTakesTessellatedLines) {
  const auto ends = buffer(Words(8));
  more_stages = {{isa::Stage::kControl, R"(
      layout(vertices = 1) out;
      void main() { gl_TessLevelOuter[0] = 1; gl_TessLevelOuter[1] = 2; })"},
                 {isa::Stage::kEvaluation, R"(
      layout(isolines) in; layout(location = 0, xfb_offset = 0) out uint end;
      void main() { end = 10 * gl_PrimitiveID + uint(2 * gl_TessCoord.x); })"}};
  begin_capture(kNothing, VK_PRIMITIVE_TOPOLOGY_PATCH_LIST, {ends.handle});
  VK(CmdDraw)(commands, 4, 1, 0, 0);
  ASSERT_EQ(submit(), VK_SUCCESS);
  EXPECT_THAT(ends.read(), ElementsAre(0, 1, 1, 2, 10, 11, 11, 12));
}

TEST_P(Stages, AGeometryShaderChoosesTheLayerAndTheViewport) {
  const TestImage layers = image(kUint, 4, 1, 2);
  const VkRenderingAttachmentInfo color{.imageView = layers.view,
                                        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
  const VkRenderingInfo info{{}, nullptr, 0, kArea, 2, 0, 1, &color};
  const std::array<VkViewport, 2> viewports{{{0, 0, 1, 1, 0, 1}, {2, 3, 2, 1, 0, 1}}};
  const std::array<VkRect2D, 2> scissors{kArea, {{}, {3, 4}}};
  const VkPipelineViewportStateCreateInfo view{{}, nullptr,        0, 2, viewports.data(),
                                               2,  scissors.data()};
  const VkPipelineRenderingCreateInfo rendering = drawing_to(kUint);
  more_stages = {{isa::Stage::kGeometry, R"(
      layout(triangles, invocations = 2) in; layout(triangle_strip, max_vertices = 3) out;
      void main() {
        for (int i = 0; i < 3; ++i) {
          gl_Position = gl_in[i].gl_Position;
          gl_Layer = 1 - gl_InvocationID;
          gl_ViewportIndex = gl_InvocationID;
          EmitVertex();
        }
      })"}};
  VK(CmdBeginRendering)(commands, &info);
  graphics(kCover, R"(layout(location = 0) out uint found;
                      void main() { found = 100 + 10 * gl_Layer + gl_ViewportIndex; })",
           {.pNext = &rendering, .pViewportState = &view});
  VK(CmdDraw)(commands, 3, 1, 0, 0);
  VK(CmdEndRendering)(commands);
  Words expected(32);
  expected[3 * 4 + 2] = 101;
  expected[16] = 110;
  EXPECT_THAT(read(layers), ElementsAreArray(expected));
}

}  // namespace
}  // namespace lockstep::harness::driver
