#include "harness/script/amber/commands.h"

#include "harness/script/amber/expectations.h"

namespace lockstep::harness::script::amber {
namespace {

constexpr uint32_t kMaxGridCells = 1024;  // In each direction.

// In normalized device coordinates.
struct Rectangle {
  float x = 0;
  float y = 0;
  float width = 0;
  float height = 0;
};

// Amber's order of corners, which decides the facing and the provoking vertex.
std::vector<float> strip_of(const Rectangle& area) {
  const float right = area.x + area.width;
  const float bottom = area.y + area.height;
  return {area.x, bottom, area.x, area.y, right, bottom, right, area.y};
}

std::vector<float> grid_of(const Rectangle& area, uint32_t columns, uint32_t rows) {
  std::vector<float> corners;
  const auto x = [&](uint32_t column) { return area.x + area.width / columns * column; };
  const auto y = [&](uint32_t row) { return area.y + area.height / rows * row; };
  for (uint32_t r = 0; r < rows; ++r) {
    for (uint32_t c = 0; c < columns; ++c) {
      corners.insert(corners.end(), {x(c + 1), y(r + 1), x(c), y(r + 1), x(c), y(r)});
      corners.insert(corners.end(), {x(c + 1), y(r + 1), x(c), y(r), x(c + 1), y(r)});
    }
  }
  return corners;
}

}  // namespace

bool CommandReader::read_command() {
  const uint32_t line = tokens_.line();
  if (tokens_.accept("RUN")) {
    read_run();
  } else if (tokens_.accept("EXPECT")) {
    read_expect(context_);
  } else if (tokens_.accept("COPY")) {
    test_.commands.push_back({line, read_copy()});
  } else if (tokens_.accept("STORE_ADDRESS")) {
    test_.commands.push_back({line, read_address()});
  } else if (tokens_.accept("CLEAR")) {
    DeclaredPipeline& declared = graphics_pipeline();
    declared.clear.framebuffer = declared.pipeline.framebuffer;
    test_.commands.push_back({line, declared.clear});
  } else if (tokens_.accept("CLEAR_COLOR")) {
    for (float& channel : graphics_pipeline().clear.colour.float32) {
      channel = static_cast<float>(tokens_.integer("a colour value", UINT8_MAX) / kLargestColour);
    }
  } else if (tokens_.accept("CLEAR_DEPTH")) {
    Clear& clear = graphics_pipeline().clear;
    clear.depth_stencil.depth = tokens_.real("a depth");
  } else if (tokens_.accept("CLEAR_STENCIL")) {
    Clear& clear = graphics_pipeline().clear;
    clear.depth_stencil.stencil = tokens_.integer("a stencil value", UINT8_MAX);
  } else {
    return false;
  }
  return true;
}

void CommandReader::read_repeat() {
  const uint32_t line = tokens_.line();
  const uint32_t count = tokens_.integer("the number of repeats", kMaxRepeats);
  if (count == 0) tokens_.fail("REPEAT needs a count above zero");
  const Tokens body = tokens_;
  bool sets_clear_values = false;
  const auto read_rounds = [&](uint32_t rounds) {
    const size_t index = test_.commands.size();
    test_.commands.push_back({line});
    for (tokens_ = body; tokens_.next_in_block("REPEAT"); tokens_.end_statement()) {
      sets_clear_values |= tokens_.peek().starts_with("CLEAR_");
      if (!read_command()) tokens_.unexpected("RUN, CLEAR, COPY, EXPECT or END");
    }
    test_.commands[index].action =
        Repeat{rounds, static_cast<uint32_t>(test_.commands.size() - index - 1)};
    return index;
  };
  const size_t first = read_rounds(count);
  if (!sets_clear_values || count == 1) return;
  // The later rounds start with the values that the first one left.
  std::get<Repeat>(test_.commands[first].action).count = 1;
  read_rounds(count - 1);
}

DeclaredPipeline& CommandReader::graphics_pipeline() {
  DeclaredPipeline& declared = context_.look_up(context_.pipelines, "pipeline");
  if (declared.is_compute) tokens_.fail("'{}' is not a graphics pipeline", declared.pipeline.name);
  return declared;
}

void CommandReader::read_run() {
  const uint32_t line = tokens_.line();
  tokens_.accept("TIMED_EXECUTION");
  const DeclaredPipeline& declared = context_.look_up(context_.pipelines, "pipeline");
  Bytes push_constants;
  if (declared.push_constants) {
    if (test_[declared.push_constants].size > kMaxPushConstantBytes)
      tokens_.fail("the push constants pass the limit of {} bytes", kMaxPushConstantBytes);
    push_constants = test_[declared.push_constants].contents;
    push_constants.resize(test_[declared.push_constants].size);
  }
  if (declared.is_compute) {
    Dispatch dispatch{test_.add(declared.pipeline), push_constants};
    for (uint32_t& count : dispatch.groups) count = tokens_.integer("a number of workgroups");
    test_.commands.push_back({line, dispatch});
    return;
  }
  const size_t kind = tokens_.choice({"DRAW_RECT", "DRAW_GRID", "DRAW_ARRAY"});
  Draw draw = kind == 2 ? read_draw_array(declared) : read_draw_rectangles(declared, kind == 1);
  draw.push_constants = push_constants;
  test_.commands.push_back({line, draw});
}

Draw CommandReader::read_draw_rectangles(const DeclaredPipeline& declared, bool is_grid) {
  Pipeline pipeline = declared.pipeline;
  const auto fraction = [&](uint32_t whole) {
    return static_cast<float>(tokens_.real("a number of pixels")) / whole * 2;
  };
  Rectangle area;
  tokens_.expect("POS");
  area.x = fraction(pipeline.framebuffer.width) - 1;
  area.y = fraction(pipeline.framebuffer.height) - 1;
  tokens_.expect("SIZE");
  area.width = fraction(pipeline.framebuffer.width);
  area.height = fraction(pipeline.framebuffer.height);
  std::vector<float> corners = strip_of(area);
  if (is_grid) {
    tokens_.expect("CELLS");
    const uint32_t columns = tokens_.integer("the number of columns", kMaxGridCells);
    corners = grid_of(area, columns, tokens_.integer("the number of rows", kMaxGridCells));
  }
  pipeline.state.topology =
      is_grid ? VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP;
  pipeline.attributes = {{.format = VK_FORMAT_R32G32_SFLOAT, .stride = 2 * sizeof(float)}};
  if (!rectangles_) rectangles_ = test_.add(Resource{.name = "rectangles"});
  return {
      .pipeline = test_.add(pipeline),
      .vertex_buffers = {{rectangles_, append_floats(test_, test_[rectangles_], corners, tokens_)}},
      .count = static_cast<uint32_t>(corners.size() / 2),
      .is_rectangle = !is_grid};
}

Draw CommandReader::read_draw_array(const DeclaredPipeline& declared) {
  Pipeline pipeline = declared.pipeline;
  tokens_.expect("AS");
  pipeline.state.topology = read_topology(tokens_);
  Draw draw{.pipeline = test_.add(pipeline), .vertex_buffers = declared.vertex_buffers};
  std::optional<uint32_t> count;
  while (!tokens_.at_end_of_statement()) {
    const size_t option =
        tokens_.choice({"INDEXED", "START_IDX", "COUNT", "START_INSTANCE", "INSTANCE_COUNT"});
    if (option == 0 && !declared.indices) tokens_.fail("INDEXED needs INDEX_DATA in the pipeline");
    if (option == 0) draw.indices = declared.indices;
    if (option == 1) draw.first_vertex = tokens_.integer("the first vertex");
    if (option == 2) count = tokens_.integer("the number of vertices");
    if (option == 3) draw.first_instance = tokens_.integer("the first instance");
    if (option == 4) draw.instance_count = tokens_.integer("the number of instances");
  }
  if (!count) {
    if (!draw.indices && draw.vertex_buffers.empty())
      tokens_.fail("without VERTEX_DATA, DRAW_ARRAY needs a COUNT");
    const Resource& source = test_[draw.indices ? draw.indices : draw.vertex_buffers[0].resource];
    const uint64_t available =
        source.size / (draw.indices ? source.type.stride : pipeline.attributes[0].stride);
    if (draw.first_vertex > available)
      tokens_.fail("START_IDX is past the end of '{}'", source.name);
    count = available - draw.first_vertex;
  }
  draw.count = *count;
  return draw;
}

Copy CommandReader::read_copy() {
  Copy copy{.from = context_.look_up(context_.resources, "buffer")};
  tokens_.expect("TO");
  copy.to = context_.look_up(context_.resources, "buffer");
  if (copy.from == copy.to) tokens_.fail("COPY needs two different buffers");
  Resource& to = test_[copy.to];
  const Resource& from = test_[copy.from];
  if (to.type.stride != from.type.stride)
    tokens_.fail("'{}' and '{}' have different types", from.name, to.name);
  reserve_bytes(test_, to, from.size, tokens_);
  if (to.shape.width == 0) to.shape = from.shape;
  return copy;
}

WriteAddress CommandReader::read_address() {
  WriteAddress write{.pointee = context_.look_up(context_.resources, "buffer")};
  tokens_.expect("IN");
  write.resource = context_.look_up(context_.resources, "buffer");
  tokens_.expect("IDX");
  write.offset = tokens_.integer("the byte offset");
  test_.requirements.features.emplace_back("bufferDeviceAddress");
  return write;
}

}  // namespace lockstep::harness::script::amber
