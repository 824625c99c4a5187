#include "harness/script/vkrunner/commands.h"

#include <algorithm>
#include <cmath>

#include "harness/script/vkrunner/fixed_state.h"
#include "support/bits.h"

namespace lockstep::harness::script::vkrunner {
namespace {

constexpr Tolerance kVkRunnerTolerance{0.01};

// A block's size is a multiple of this, whatever its last member.
constexpr uint64_t kBlockAlignment = 16;

}  // namespace

CommandReader::CommandReader(Tokens& tokens, Declarations& declared, Test& test)
    : tokens_(tokens), declared_(declared), test_(test) {
  uniform_layout_.std140 = true;
  if (is_amber()) return;
  state_.depth_compare = VK_COMPARE_OP_LESS;
  state_.blend.srcColorBlendFactor = state_.blend.srcAlphaBlendFactor = VK_BLEND_FACTOR_ZERO;
  push_layout_.is_array = storage_layout_.is_array = uniform_layout_.is_array = true;
}

void CommandReader::bind_buffers() {
  for (const auto& [place, buffer] : buffers_) {
    reserve_bytes(test_, test_[buffer.resource], buffer.untyped_elements, tokens_);
    for (Pipeline& pipeline : test_.pipelines) {
      pipeline.bindings.push_back({place.first, place.second, buffer.type, {{buffer.resource}}});
    }
  }
}

void CommandReader::read_command() {
  if (read_entry_point() || read_state(tokens_, state_)) return;
  if (tokens_.accept("draw")) {
    read_draw();
  } else if (tokens_.accept("compute")) {
    read_compute();
  } else if (tokens_.accept("clear")) {
    read_clear();
  } else if (tokens_.accept("probe")) {
    tokens_.accept("ssbo") ? read_probe_buffer() : read_probe(false);
  } else if (tokens_.accept("relative")) {
    tokens_.expect("probe");
    read_probe(true);
  } else if (tokens_.accept("ssbo")) {
    read_buffer_command(VK_DESCRIPTOR_TYPE_STORAGE_BUFFER);
  } else if (tokens_.accept("ubo")) {
    read_buffer_command(VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER);
  } else if (tokens_.accept("push")) {
    tokens_.accept("layout") ? read_layout(push_layout_) : read_push_constants();
  } else if (tokens_.accept("uniform")) {
    tokens_.accept("ubo") ? read_subdata(read_binding(VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER))
                          : read_push_constants();
  } else if (tokens_.accept("tolerance")) {
    tolerances_ = read_tolerances(tokens_);
  } else if (tokens_.accept("patch")) {
    tokens_.expect("parameter");
    tokens_.expect("vertices");
    state_.patch_control_points = tokens_.integer("the number of control points");
  } else {
    tokens_.unexpected("a command, such as draw, compute, ssbo or probe");
  }
}

bool CommandReader::read_entry_point() {
  for (ShaderStage& stage : declared_.stages) {
    Tokens ahead = tokens_;
    ahead.accept("tessellation");
    if (!ahead.accept(isa::name(stage.stage))) continue;
    if (!ahead.accept("entrypoint")) return false;
    stage.entry_point = ahead.word("the entry point");
    tokens_ = ahead;
    return true;
  }
  return false;
}

// The first stage is required.
Pipeline CommandReader::pipeline_of(std::initializer_list<isa::Stage> stages) {
  Pipeline pipeline;
  for (const isa::Stage stage : stages) {
    const ShaderStage& declared = declared_.stages[static_cast<size_t>(stage)];
    if (declared.shader) pipeline.stages.push_back(declared);
    if (pipeline.stages.empty())
      tokens_.fail("the script has no [{} shader] section", isa::name(stage));
  }
  pipeline.name = pipeline.is_compute() ? "compute" : "graphics";
  return pipeline;
}

// Made on first use, so that compute tests pay nothing for it.
const Framebuffer& CommandReader::framebuffer() {
  if (!declared_.framebuffer.colours.empty()) return declared_.framebuffer;
  const auto add_image = [&](const char* name, VkFormat format) {
    const ResourceId id = test_.add(Resource{
        .name = name,
        .type = find_format(format)->data_type(),
        .shape = {.width = declared_.framebuffer.width, .height = declared_.framebuffer.height}});
    reserve_image(test_, test_[id], tokens_);
    return id;
  };
  declared_.framebuffer.colours.push_back({add_image("framebuffer", declared_.colour_format)});
  if (declared_.depth_format != VK_FORMAT_UNDEFINED)
    declared_.framebuffer.depth_stencil = add_image("depthstencil", declared_.depth_format);
  return declared_.framebuffer;
}

void CommandReader::read_draw() {
  const uint32_t line = tokens_.line();
  Pipeline pipeline =
      pipeline_of({isa::Stage::kVertex, isa::Stage::kControl, isa::Stage::kEvaluation,
                   isa::Stage::kGeometry, isa::Stage::kFragment});
  pipeline.framebuffer = framebuffer();
  pipeline.state = state_;
  Draw draw{.push_constants = push_constants_};
  tokens_.choice({"rect", "arrays"}) == 0 ? read_draw_rect(pipeline, draw)
                                          : read_draw_arrays(pipeline, draw);
  draw.pipeline = test_.add(pipeline);
  test_.commands.push_back({line, draw});
}

void CommandReader::read_draw_rect(Pipeline& pipeline, Draw& draw) {
  const bool ortho = tokens_.accept("ortho");
  const bool is_patch = tokens_.accept("patch");
  const auto coordinate = [&](uint32_t pixels, float origin) {
    const auto value = static_cast<float>(tokens_.real("a coordinate"));
    return ortho ? value * 2 / pixels + origin : value;
  };
  const float left = coordinate(declared_.framebuffer.width, -1);
  const float top = coordinate(declared_.framebuffer.height, -1);
  const float right = left + coordinate(declared_.framebuffer.width, 0);
  const float bottom = top + coordinate(declared_.framebuffer.height, 0);
  // The two programs go round the corners differently, which shows in facing and flat inputs.
  const std::array amber_corners{left, bottom, left, top, right, bottom, right, top};
  const std::array corners{left, top, right, top, left, bottom, right, bottom};
  if (!rectangles_) rectangles_ = test_.add(Resource{.name = "rectangles"});
  draw.vertex_buffers = {
      {rectangles_,
       append_floats(test_, test_[rectangles_], is_amber() ? amber_corners : corners, tokens_)}};
  draw.count = 4;
  draw.is_rectangle = !is_patch;
  pipeline.state.topology =
      is_patch ? VK_PRIMITIVE_TOPOLOGY_PATCH_LIST : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP;
  if (is_patch) pipeline.state.patch_control_points = draw.count;
  pipeline.attributes = {{.format = VK_FORMAT_R32G32_SFLOAT, .stride = 2 * sizeof(float)}};
}

void CommandReader::read_draw_arrays(Pipeline& pipeline, Draw& draw) {
  bool instanced = tokens_.accept("instanced");
  if (tokens_.accept("indexed")) {
    if (!declared_.indices) tokens_.fail("an indexed draw needs an [indices] section");
    draw.indices = declared_.indices;
  }
  instanced |= tokens_.accept("instanced");
  pipeline.state.topology = read_topology(tokens_);
  pipeline.attributes = declared_.attributes;
  draw.vertex_buffers = declared_.vertex_buffers;
  draw.first_vertex = tokens_.integer("the first vertex");
  draw.count = tokens_.integer("the number of vertices");
  if (instanced && !tokens_.at_end_of_statement())
    draw.instance_count = tokens_.integer("the number of instances");
}

void CommandReader::read_compute() {
  const uint32_t line = tokens_.line();
  Dispatch dispatch{test_.add(pipeline_of({isa::Stage::kCompute})), push_constants_};
  for (uint32_t& count : dispatch.groups) count = tokens_.integer("a number of workgroups");
  test_.commands.push_back({line, dispatch});
}

void CommandReader::read_clear() {
  if (tokens_.accept("color")) {
    for (float& channel : clear_.colour.float32) channel = tokens_.real("a colour value");
  } else if (tokens_.accept("depth")) {
    clear_.depth_stencil.depth = tokens_.real("a depth");
  } else if (tokens_.accept("stencil")) {
    clear_.depth_stencil.stencil = tokens_.integer("a stencil value");
  } else {
    clear_.framebuffer = framebuffer();
    test_.commands.push_back({tokens_.line(), clear_});
  }
}

void CommandReader::add_probe(Command command) {
  test_.commands.push_back(std::move(command));
  first_unsubmitted_ = test_.commands.size();
}

void CommandReader::read_probe(bool relative) {
  const uint32_t line = tokens_.line();
  const Framebuffer& target = framebuffer();
  ExpectColour expect{.resource = target.colours[0].resource,
                      .area = {{}, {target.width, target.height}},
                      .decodes_srgb = is_amber()};
  expect.tolerances = tolerances_.value_or(
      for_all_components(is_amber() ? kAmberColourTolerance : kVkRunnerTolerance));
  const bool whole = tokens_.accept("all");
  const bool is_rectangle = !whole && tokens_.accept("rect");
  expect.channels = 3 + tokens_.choice({"rgb", "rgba"});
  const auto pixels = [&](uint32_t extent) {
    const auto value = static_cast<float>(tokens_.real("a coordinate"));
    const float scaled = relative ? value * extent : value;
    if (!(scaled >= 0 && scaled <= kMaxImageExtent))
      tokens_.fail("{} is outside the framebuffer", value);
    return static_cast<uint32_t>(scaled);
  };
  if (!whole) {
    expect.area.offset.x = static_cast<int32_t>(pixels(target.width));
    expect.area.offset.y = static_cast<int32_t>(pixels(target.height));
    expect.area.extent.width = is_rectangle ? pixels(target.width) : 1;
    expect.area.extent.height = is_rectangle ? pixels(target.height) : 1;
  }
  for (unsigned c = 0; c < expect.channels; ++c) expect.colour[c] = tokens_.real("a colour value");
  add_probe({line, expect});
}

void CommandReader::read_probe_buffer() {
  const uint32_t line = tokens_.line();
  ExpectValues expect{.type = read_type(storage_layout_)};
  Buffer& buffer = read_binding(VK_DESCRIPTOR_TYPE_STORAGE_BUFFER);
  give_type(buffer, expect.type);
  expect.resource = buffer.resource;
  expect.offset = tokens_.integer("the byte offset");
  const Field& field = expect.type.fields[0];
  if (tokens_.accept("~=")) {
    const Tolerance fallback = is_amber() ? kAmberValueTolerance : kVkRunnerTolerance;
    if (field.is_float() || is_amber())
      expect.tolerances = tolerances_.value_or(for_all_components(fallback));
  } else {
    expect.comparator = static_cast<Comparator>(tokens_.choice({"==", "!=", "<", "<=", ">", ">="}));
    if (is_amber() && field.is_float() && field.bits == 64)
      expect.tolerances = for_all_components(kAmberValueTolerance);
  }
  expect.values = read_whole_values(expect.type);
  add_probe({line, expect});
}

// "3", or "1:3" for set 1.
CommandReader::Buffer& CommandReader::read_binding(VkDescriptorType type) {
  const std::string_view word = tokens_.word("a binding");
  const size_t colon = word.find(':');
  const uint32_t set =
      colon == std::string_view::npos
          ? 0
          : tokens_.to_integer(word.substr(0, colon), "the descriptor set", kMaxDescriptorSets - 1);
  const uint32_t binding = tokens_.to_integer(word.substr(colon + 1), "the binding", UINT16_MAX);
  Buffer& buffer = buffers_[{set, binding}];
  if (!buffer.resource) {
    const char* kind = type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER ? "ssbo" : "ubo";
    buffer = {test_.add(Resource{fmt::format("{}{}:{}", kind, set, binding)}), type};
  }
  if (buffer.type != type)
    tokens_.fail("binding {} is used as both a uniform and a storage buffer", word);
  return buffer;
}

void CommandReader::give_type(Buffer& buffer, const DataType& type) {
  reserve_bytes(test_, test_[buffer.resource], buffer.untyped_elements * type.stride, tokens_);
  buffer.untyped_elements = 0;
}

void CommandReader::read_buffer_command(VkDescriptorType type) {
  if (tokens_.accept("layout")) {
    return read_layout(type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER ? storage_layout_
                                                                 : uniform_layout_);
  }
  Buffer& buffer = read_binding(type);
  if (tokens_.accept("subdata")) return read_subdata(buffer);
  const uint64_t size = tokens_.integer("the size");
  reserve_bytes(test_, test_[buffer.resource], size, tokens_);
  if (is_amber()) buffer.untyped_elements = size;
}

void CommandReader::read_subdata(Buffer& buffer) {
  const uint32_t line = tokens_.line();
  const bool is_uniform = buffer.type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
  Write write{.resource = buffer.resource,
              .type = read_type(is_uniform ? uniform_layout_ : storage_layout_)};
  give_type(buffer, write.type);
  write.offset = tokens_.integer("the byte offset");
  write.values = read_whole_values(write.type);
  const uint64_t whole_elements =
      write.values.size() / write.type.fields.size() * write.type.stride;
  const uint64_t end =
      write.offset + (is_amber() ? whole_elements : bytes_covered(write.type, write.values.size()));
  reserve_bytes(test_, test_[buffer.resource], is_uniform ? align_up(end, kBlockAlignment) : end,
                tokens_);
  // VkRunner writes to mapped memory at once, and submits draws only when a probe needs them.
  const size_t place = is_amber() ? test_.commands.size() : first_unsubmitted_++;
  test_.commands.insert(test_.commands.begin() + place, {line, std::move(write)});
}

void CommandReader::read_push_constants() {
  const DataType type = read_type(push_layout_);
  const uint64_t offset = tokens_.integer("the byte offset");
  const std::vector<uint64_t> values = read_whole_values(type);
  const uint64_t end = offset + bytes_covered(type, values.size());
  if (end > kMaxPushConstantBytes)
    tokens_.fail("the push constants pass the limit of {} bytes", kMaxPushConstantBytes);
  push_constants_.resize(std::max(push_constants_.size(), end));
  store_values(type, values, &push_constants_[offset]);
}

void CommandReader::read_layout(Layout& layout) {
  layout.row_major = false;
  while (!tokens_.at_end_of_statement()) {
    const size_t word = tokens_.choice({"std430", "std140", "column_major", "row_major"});
    (word < 2 ? layout.std140 : layout.row_major) = word % 2 == 1;
  }
}

DataType CommandReader::read_type(Layout layout) {
  const auto shape = find_glsl_type(tokens_.peek());
  if (!shape) tokens_.unexpected("a GLSL type, such as uint or vec4");
  tokens_.word("a type");
  return lay_out(*shape, layout);
}

std::vector<uint64_t> CommandReader::read_whole_values(const DataType& type) {
  std::vector<uint64_t> values = tokens_.values(type);
  // Amber asks only for whole columns.
  const size_t unit = is_amber() ? type.fields.back().component + 1 : type.fields.size();
  if (values.size() % unit != 0)
    tokens_.fail("the type needs a multiple of {} values, not {}", unit, values.size());
  return values;
}

}  // namespace lockstep::harness::script::vkrunner
