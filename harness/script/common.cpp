#include "harness/script/common.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "harness/script/vulkan_names.h"

namespace lockstep::harness::script {
namespace {

// Amber's manual and program spell some operations otherwise than Vulkan does.
constexpr std::pair<std::string_view, std::string_view> kBlendOpSpellings[] = {
    {"substract", "SUBTRACT"},       {"reverse_substract", "REVERSE_SUBTRACT"},
    {"color_dodge", "COLORDODGE"},   {"color_burn", "COLORBURN"},
    {"hard_light", "HARDLIGHT"},     {"soft_light", "SOFTLIGHT"},
    {"linear_dodge", "LINEARDODGE"}, {"linear_burn", "LINEARBURN"},
    {"vivid_light", "VIVIDLIGHT"},   {"linear_light", "LINEARLIGHT"},
    {"pin_light", "PINLIGHT"},       {"hard_mix", "HARDMIX"},
    {"invert_org", "INVERT_OVG"},
};

}  // namespace

Tolerances read_tolerances(Tokens& tokens) {
  Tolerances tolerances = for_all_components(tokens.tolerance());
  for (size_t i = 1; i < tolerances.size(); ++i) {
    if (!tokens.at_number() && !tokens.peek().ends_with('%')) break;
    tolerances[i] = tokens.tolerance();
  }
  return tolerances;
}

VkPrimitiveTopology read_topology(Tokens& tokens) {
  const bool is_opengl = tokens.peek().starts_with(kGlTopologies.prefix);
  return static_cast<VkPrimitiveTopology>(
      tokens.enumerator(is_opengl ? kGlTopologies : kTopologies));
}

isa::Stage read_amber_stage(Tokens& tokens) {
  return static_cast<isa::Stage>(
      tokens.choice({"vertex", "fragment", "compute", "tessellation_control",
                     "tessellation_evaluation", "geometry"}));
}

VkBlendOp read_blend_op(Tokens& tokens) {
  std::string_view name = tokens.peek();
  for (const auto& [amber, vulkan] : kBlendOpSpellings) {
    if (name == amber) name = vulkan;
  }
  if (name.ends_with("_EXT")) name.remove_suffix(std::strlen("_EXT"));
  auto op = kBlendOps.find(name);
  if (!op) op = kAdvancedBlendOps.find(name);
  if (!op) tokens.unexpected("a blend operation");
  tokens.word("a blend operation");
  return static_cast<VkBlendOp>(*op);
}

Shader passthrough_shader(std::string name) {
  return {.name = std::move(name),
          .stage = isa::Stage::kVertex,
          .source =
              "#version 450\n"
              "layout(location = 0) in vec4 position;\n"
              "void main() { gl_Position = position; }\n",
          .file = "passthrough"};
}

std::string read_spirv_hex(Tokens tokens) {
  std::string bytes;
  while (tokens.next_statement()) {
    const std::string_view word = tokens.word("a byte");
    const std::string number = (word.starts_with("0x") ? "" : "0x") + std::string(word);
    // VkRunner's precompiled scripts have whole words where Amber has bytes.
    const bool is_word = tokens.dialect() == Dialect::kVkRunner;
    const uint32_t value =
        tokens.to_integer(number, "hexadecimal SPIR-V", is_word ? UINT32_MAX : UINT8_MAX);
    bytes.append(reinterpret_cast<const char*>(&value), is_word ? 4 : 1);
  }
  return bytes;
}

void reserve_bytes(Test& test, Resource& resource, uint64_t size, const Tokens& tokens) {
  if (size <= resource.size) return;
  if (size > kMaxResourceBytes) {
    tokens.fail("'{}' needs {} bytes, past the limit of {} MiB for one buffer or image",
                resource.name, size, kMaxResourceBytes >> 20);
  }
  resource.size = size;
  uint64_t total = 0;
  for (const Resource& each : test.resources) total += each.size;
  if (total > kMaxTestBytes) {
    tokens.fail("the buffers and images pass the limit of {} MiB for one test",
                kMaxTestBytes >> 20);
  }
}

void reserve_image(Test& test, Resource& resource, const Tokens& tokens) {
  const ImageShape& shape = resource.shape;
  const uint32_t longest = std::max({shape.width, shape.height, shape.depth});
  if (longest > kMaxImageExtent) {
    tokens.fail("'{}' is {} texels long, past the limit of {}", resource.name, longest,
                kMaxImageExtent);
  }
  if (shape.texels(0) > kMaxResourceBytes) reserve_bytes(test, resource, shape.texels(0), tokens);
  if (shape.levels == 0 || shape.levels > static_cast<uint32_t>(std::bit_width(longest))) {
    tokens.fail("'{}' cannot have {} mip levels at its size", resource.name, shape.levels);
  }
  const std::vector<ImageRegion> regions = resource.regions();
  if (regions.empty())
    tokens.fail("'{}' is used as an image, so it needs a format and a size", resource.name);
  reserve_bytes(test, resource, regions.back().end(), tokens);
}

uint64_t append_floats(Test& test, Resource& resource, std::span<const float> floats,
                       const Tokens& tokens) {
  const uint64_t offset = resource.size;
  reserve_bytes(test, resource, offset + floats.size_bytes(), tokens);
  const auto* bytes = reinterpret_cast<const uint8_t*>(floats.data());
  resource.contents.insert(resource.contents.end(), bytes, bytes + floats.size_bytes());
  return offset;
}

}  // namespace lockstep::harness::script
