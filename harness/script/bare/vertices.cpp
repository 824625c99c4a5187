// Runs a bare vertex shader. Each vertex becomes a point over a pixel of its own, where a generated
// fragment shader stores its outputs, bit for bit, in the buffer `outputs`.
#include <algorithm>
#include <cctype>

#include "harness/script/bare/capture.h"
#include "harness/script/shaders/interface.h"
#include "support/bits.h"

namespace lockstep::harness::script {
namespace {

namespace frontend = compiler::frontend;
using frontend::ScalarType;

constexpr uint32_t kVertices = kImageExtent;  // Of one set, which has one row of pixels.
constexpr uint32_t kInstances = 8;
constexpr uint8_t kUntouchedByte = 0x3e;  // In each byte. As a float it is 0.186.

uint32_t free_location(const std::vector<frontend::Varying>& inputs) {
  uint32_t location = 0;
  while (std::ranges::count(inputs, location, &frontend::Varying::location) != 0) ++location;
  return location;
}

// A name that GLSL takes, and that no other member has.
std::string member_name(const frontend::Varying& output, std::set<std::string>& taken) {
  std::string name = "out_";
  for (const unsigned char c : output.name) {
    if (std::isalnum(c) != 0 || name.back() != '_')
      name += std::isalnum(c) != 0 ? static_cast<char>(c) : '_';
  }
  if (output.name.empty() || taken.contains(name))
    name +=
        fmt::format("{}at{}c{}", name.back() == '_' ? "" : "_", output.location, output.component);
  taken.insert(name);
  return name;
}

// Returns the size of one vertex's outputs.
uint32_t add_storing_stage(Draft& draft, const std::vector<frontend::Varying>& outputs,
                           const Binding& buffer) {
  std::string varyings;
  std::string members;
  std::string body;
  std::set<std::string> names;
  uint32_t size = 0;
  uint32_t alignment = sizeof(uint32_t);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const frontend::Varying& output = outputs[i];
    if (!output.usage.written) continue;
    const ScalarType stored{output.type.kind, std::max<uint8_t>(output.type.bits, 32)};
    const uint32_t bytes = stored.bits / 8;
    const std::string name = member_name(output, names);
    varyings += glsl_varying(output, "flat in", i);
    members += fmt::format("  {} {}[{}];\n", glsl_type(stored, 1), name, output.component_count);
    size = align_up(size, bytes) + bytes * output.component_count;
    alignment = std::max(alignment, bytes);
    for (uint32_t c = 0; c < output.component_count; ++c) {
      if ((output.components_written >> (output.component + c * bytes / 4) & 1) != 0)
        body += fmt::format("  vertices[n].{}[{}] = v{}.{};\n", name, c, i, "xyzw"[c]);
    }
  }
  add_stage(draft, isa::Stage::kFragment,
            fmt::format("{}struct Vertex {{\n{}}};\n"
                        "layout(set = {}, binding = {}) writeonly buffer Outputs {{ Vertex "
                        "vertices[]; }};\n"
                        "void main() {{\n"
                        "  int n = int(gl_FragCoord.y) * {} + int(gl_FragCoord.x);\n{}}}\n",
                        varyings, members.empty() ? "  uint nothing;\n" : members, buffer.set,
                        buffer.binding, kVertices, body));
  return align_up(std::max(size, 1U), alignment);
}

ResourceId add_places(Draft& draft) {
  Resource places{"places", vector_of({ScalarType::Kind::kFloat})};
  std::vector<uint64_t> values;
  const auto centre = [](uint32_t pixel) {
    return float_bits((static_cast<float>(pixel) + 0.5F) * 2 / kImageExtent - 1);
  };
  for (uint32_t i = 0; i < kVertices * draft.sets; ++i)
    values.insert(values.end(),
                  {centre(i % kVertices), centre(i / kVertices), float_bits(0.5), float_bits(1)});
  places.size = bytes_covered(places.type, values.size());
  places.contents.resize(places.size);
  store_values(places.type, values, places.contents.data());
  return draft.test.add(std::move(places));
}

ResourceId add_attribute(Draft& draft, const frontend::Varying& input) {
  Resource values{input.name, vector_of(input.type, std::max<uint8_t>(input.type.bits, 32))};
  values.size = uint64_t{values.type.stride} * kVertices * draft.sets;
  values.contents.resize(values.size);
  return draft.test.add(std::move(values));
}

void add_attribute_at(Draft& draft, uint32_t location, ResourceId values) {
  const DataType& type = draft.test[values].type;
  draft.pipeline.attributes.push_back(
      {.location = location, .format = type.format, .stride = type.stride});
  draft.vertex_buffers.push_back({values});
}

}  // namespace

void declare_attributes(Draft& draft, const frontend::Reflection& vertex) {
  for (const frontend::Varying& input : vertex.inputs) {
    if (std::ranges::count(draft.pipeline.attributes, input.location, &VertexAttribute::location) ==
        0)
      add_attribute_at(draft, input.location, add_attribute(draft, input));
  }
  draft.pipeline.state.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
}

Binding prepare_vertices(Draft& draft, Subject& vertex) {
  std::vector<frontend::Varying> outputs = vertex.reflection.outputs;
  if (draft.will_run) {
    const uint32_t location = free_location(vertex.reflection.inputs);
    std::vector<uint32_t>& words = draft.test.shaders[0].spirv;
    words = capture_built_ins(words, vertex, location);
    outputs = reflect(draft.test, draft.pipeline.stages[0]).value().outputs;
    add_attribute_at(draft, location, add_places(draft));
    draft.pipeline.state.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
  }
  Binding buffer = spare_binding(vertex, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER);
  const uint64_t size =
      uint64_t{add_storing_stage(draft, outputs, buffer)} * kVertices * draft.sets;
  buffer.descriptors.push_back({draft.test.add(
      Resource{.name = "outputs", .size = size, .contents = Bytes(size, kUntouchedByte)})});
  // A framebuffer needs an attachment, though nothing is written to it.
  draft.pipeline.framebuffer.colours.push_back(
      {add_image(draft, "framebuffer", find_format(VK_FORMAT_R8_UNORM)->data_type(),
                 {.width = kImageExtent, .height = kImageExtent})});
  draft.pipeline.state.blend.colorWriteMask = 0;
  return buffer;
}

// Vertices are numbered on through the sets, unless their numbers index an array.
Draw draw_vertices(Draft& draft, Subject& vertex) {
  Seeded& seeded = draft.seeded;
  const uint32_t first = seeded.set * kVertices;
  const Demand& index = vertex.demands.of_built_in(spv::BuiltIn::VertexIndex);
  const bool starts_again = index.has(Demand::kModerate);
  Demand instance = vertex.demands.of_built_in(spv::BuiltIn::InstanceIndex);
  instance.merge(vertex.demands.of_built_in(spv::BuiltIn::BaseInstance));
  Draw draw{.vertex_buffers = draft.vertex_buffers,
            .first_vertex = starts_again ? 0 : first,
            .count = std::min(index.limit(), kVertices - 1) + 1,
            .first_instance = 1 + seeded.set % kInstances};
  draw.first_instance %= std::min(instance.limit(), kInstances) + 1;
  for (size_t i = 0; i < draw.vertex_buffers.size(); ++i) {
    Resource& values = draft.test[draw.vertex_buffers[i].resource];
    const uint32_t location = draft.pipeline.attributes[i].location;
    if (starts_again) draw.vertex_buffers[i].offset = uint64_t{first} * values.type.stride;
    if (std::ranges::count(vertex.reflection.inputs, location, &frontend::Varying::location) == 0)
      continue;
    for (const Field& field : values.type.fields) {
      const Demand& demand = vertex.demands.of_input(location, field.component);
      for (uint64_t k = 0; k < kVertices; ++k)
        field.store(&values.contents[(first + k) * values.type.stride],
                    seeded.value_for(field, demand, true, k));
    }
  }
  return draw;
}

}  // namespace lockstep::harness::script
