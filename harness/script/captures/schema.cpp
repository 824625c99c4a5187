// The members of a capture's file, for reading and for writing.
#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "harness/protocol/stages.h"
#include "harness/script/captures/capture.h"
#include "harness/script/captures/state.h"
#include "harness/script/captures/validate.h"
#include "harness/script/members.h"

namespace lockstep::harness::script {
namespace {

constexpr std::string_view kFormat = "lockstep-capture";
constexpr size_t kMaxItems = 1 << 20;
constexpr uint32_t kMaxLocation = 31;
constexpr uint32_t kMaxLayers = 2048;
constexpr uint32_t kMaxDrawIndex = 1 << 20;

// A list of numbers whose length is fixed. Left out, all are zero.
template <class Value, size_t kCount>
void describe(Members& m, const char* name, std::array<Value, kCount>& values, uint64_t most) {
  std::vector<uint64_t> list;
  if (values != std::array<Value, kCount>{}) list.assign(values.begin(), values.end());
  m.numbers(name, list, most);
  if (list.empty()) list.resize(kCount);
  if (list.size() != kCount) m.fail(name, fmt::format("does not have {} numbers", kCount));
  std::ranges::transform(list, values.begin(), [](uint64_t n) { return static_cast<Value>(n); });
}

void describe_hex(Members& m, const char* name, Bytes& bytes) {
  std::string text;
  for (const uint8_t byte : bytes) text += fmt::format("{:02x}", byte);
  m.text(name, text);
  if (text.size() % 2 != 0 || text.size() > size_t{2} * kMaxPushConstantBytes ||
      text.find_first_not_of("0123456789abcdefABCDEF") != text.npos)
    m.fail(name, fmt::format("is not up to {} bytes in hexadecimal", kMaxPushConstantBytes));
  bytes.resize(text.size() / 2);
  for (size_t i = 0; i < bytes.size(); ++i)
    std::from_chars(&text[2 * i], &text[2 * i + 2], bytes[i], 16);
}

// The name becomes part of a path.
void describe_file(Members& m, const char* name, std::string& file) {
  m.text(name, file);
  if (!file.empty() &&
      (file.size() != 32 || file.find_first_not_of("0123456789abcdef") != file.npos))
    m.fail(name, "is not a hash of 32 hexadecimal digits");
}

void describe_stage(Members& m, Capture::Stage& whole) {
  ShaderStage& stage = whole.stage;
  std::string name(isa::name(stage.stage));
  m.text("stage", name);
  const auto name_of = [](auto bit) { return isa::name(*protocol::from_vulkan(bit)); };
  const auto bit = std::ranges::find(protocol::kStageBits, name, name_of);
  if (bit == protocol::kStageBits.end() || *bit == protocol::kCopyStageBit)
    m.fail("stage", "is not the name of a stage");
  stage.stage = *protocol::from_vulkan(*bit);
  describe_file(m, "module", whole.module);
  m.texts("assembly", whole.assembly);
  m.text("entry_point", stage.entry_point);
  m.number("flags", stage.flags, 3);
  m.number("subgroup_size", stage.subgroup_size, 128);
  m.list("constants", stage.specializations, kMaxItems, [](Members& m, Specialization& constant) {
    m.number("id", constant.id);
    m.number("bytes", constant.bytes, sizeof constant.bits);
    Bytes bits(constant.bytes);
    for (size_t i = 0; i < bits.size(); ++i) bits[i] = constant.bits >> 8 * i;
    describe_hex(m, "value", bits);
    if (bits.size() != constant.bytes) m.fail("value", "does not have so many bytes");
    constant.bits = 0;
    for (size_t i = 0; i < bits.size(); ++i) constant.bits |= uint64_t{bits[i]} << 8 * i;
  });
}

void describe_shape(Members& m, ImageShape& shape) {
  m.number("view_type", shape.view_type, VK_IMAGE_VIEW_TYPE_CUBE_ARRAY);
  m.number("width", shape.width, kMaxImageExtent);
  m.number("height", shape.height, kMaxImageExtent);
  m.number("depth", shape.depth, kMaxLayers);
  m.number("layers", shape.layers, kMaxLayers);
  m.number("levels", shape.levels, std::bit_width(kMaxImageExtent));
  m.number("samples", shape.samples, VK_SAMPLE_COUNT_64_BIT);
}

void describe_sampler(Members& m, Sampler& sampler) {
  VkSamplerCreateInfo& info = sampler.info;
  constexpr auto kLastMode = VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE;
  m.number("magFilter", info.magFilter, VK_FILTER_LINEAR);
  m.number("minFilter", info.minFilter, VK_FILTER_LINEAR);
  m.number("mipmapMode", info.mipmapMode, VK_SAMPLER_MIPMAP_MODE_LINEAR);
  m.number("addressModeU", info.addressModeU, kLastMode);
  m.number("addressModeV", info.addressModeV, kLastMode);
  m.number("addressModeW", info.addressModeW, kLastMode);
  m.real("mipLodBias", info.mipLodBias);
  m.flag("anisotropyEnable", info.anisotropyEnable);
  m.real("maxAnisotropy", info.maxAnisotropy);
  m.flag("compareEnable", info.compareEnable);
  m.number("compareOp", info.compareOp, VK_COMPARE_OP_ALWAYS);
  m.real("minLod", info.minLod);
  m.real("maxLod", info.maxLod);
  m.number("borderColor", info.borderColor, VK_BORDER_COLOR_INT_CUSTOM_EXT);
  if (sampler.has_custom_border()) {
    describe(m, "customBorderColor", sampler.border_colour, UINT32_MAX);
  } else if (info.borderColor > VK_BORDER_COLOR_INT_OPAQUE_WHITE) {
    m.fail("borderColor", "is none of Vulkan's");
  }
  bool has_seams = info.flags != 0;
  m.flag("nonSeamlessCubeMap", has_seams);
  if (has_seams) info.flags = VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT;
  m.flag("unnormalizedCoordinates", info.unnormalizedCoordinates);
  m.number("reductionMode", sampler.reduction, VK_SAMPLER_REDUCTION_MODE_MAX);
}

class Schema {
 public:
  explicit Schema(Capture& capture) : capture_(capture) {}

  void describe_all(Members& m) {
    Pipeline& pipeline = capture_.pipeline;
    m.text("name", pipeline.name);
    m.text("origin", capture_.origin);
    m.texts("features", capture_.features);
    m.list("stages", capture_.stages, protocol::kStageBits.size(), describe_stage);
    m.list("resources", capture_.memories, kMaxItems, method(&Schema::describe_memory));
    m.list("samplers", capture_.samplers, kMaxItems, describe_sampler);
    m.list("bindings", pipeline.bindings, kMaxItems, method(&Schema::describe_binding));
    if (m.is_reading() && m.has("draw")) capture_.launch = Draw();
    if (auto* dispatch = std::get_if<Dispatch>(&capture_.launch))
      return m.object("dispatch", [&](Members& m) { describe_dispatch(m, *dispatch); });
    m.object("draw", [&](Members& m) { describe_draw(m, std::get<Draw>(capture_.launch)); });
    m.object("framebuffer", [&](Members& m) { describe_framebuffer(m, pipeline.framebuffer); });
    m.object("state", [&](Members& m) { describe_state(m, pipeline.state); });
  }

 private:
  template <class Item>
  std::function<void(Members&, Item&)> method(void (Schema::*describe)(Members&, Item&)) {
    return [this, describe](Members& m, Item& item) { (this->*describe)(m, item); };
  }

  void resource(Members& m, const char* name, ResourceId& id) const {
    m.id(name, id, capture_.memories.size());
  }

  void needed_resource(Members& m, const char* name, ResourceId& id) const {
    resource(m, name, id);
    if (!id) m.fail(name, "is missing");
  }

  void describe_address(Members& m, auto& address) const {
    m.number("offset", address.offset, kMaxCapturedBytes);
    needed_resource(m, "pointee", address.pointee);
    m.number("pointee_offset", address.pointee_offset, kMaxCapturedBytes);
  }

  void describe_memory(Members& m, Capture::Memory& memory) {
    Resource& resource = memory.resource;
    m.text("name", resource.name);
    m.number("size", resource.size, kMaxCapturedBytes);
    m.number("format", resource.type.format);
    if (m.has("image") || resource.shape.width != 0)
      m.object("image", [&](Members& m) { describe_shape(m, resource.shape); });
    m.list("data", memory.pieces, kMaxItems, [](Members& m, Capture::Piece& piece) {
      describe_file(m, "file", piece.file);
      m.numbers("runs", piece.runs, kMaxCapturedBytes);
    });
    m.list("addresses", memory.addresses, kMaxItems,
           [&](Members& m, WriteAddress& address) { describe_address(m, address); });
  }

  void describe_binding(Members& m, Binding& binding) {
    m.number("set", binding.set, kMaxDescriptorSets - 1);
    m.number("binding", binding.binding, kMaxItems);
    m.number("type", binding.type, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT);
    m.list("descriptors", binding.descriptors, kMaxItems, [&](Members& m, Descriptor& descriptor) {
      resource(m, "resource", descriptor.resource);
      m.id("sampler", descriptor.sampler, capture_.samplers.size());
      describe(m, "swizzles", descriptor.swizzles, VK_COMPONENT_SWIZZLE_A);
      if (binding.is_image() || !descriptor.resource) return;
      m.number("offset", descriptor.offset, kMaxCapturedBytes);
      m.number("range", descriptor.range, kMaxCapturedBytes);
    });
  }

  void describe_push_constants(Members& m, auto& launch) const {
    describe_hex(m, "push_constants", launch.push_constants);
    m.list("addresses", launch.pushed_addresses, kMaxPushConstantBytes,
           [&](Members& m, PushedAddress& address) {
             describe_address(m, address);
             if (address.offset + sizeof(uint64_t) > launch.push_constants.size())
               m.fail("offset", "lies past the push constants");
           });
  }

  void describe_dispatch(Members& m, Dispatch& dispatch) const {
    describe(m, "groups", dispatch.groups, UINT32_MAX);
    describe(m, "first_group", dispatch.first_group, UINT16_MAX);
    describe_push_constants(m, dispatch);
  }

  void describe_draw(Members& m, Draw& draw) {
    m.number("count", draw.count);
    m.number("first_vertex", draw.first_vertex);
    m.number("instance_count", draw.instance_count);
    m.number("first_instance", draw.first_instance);
    m.number("draw_index", draw.draw_index, kMaxDrawIndex);
    resource(m, "indices", draw.indices);
    describe_push_constants(m, draw);
    size_t index = 0;
    m.list("attributes", capture_.pipeline.attributes, kMaxLocation + 1,
           [&](Members& m, VertexAttribute& attribute) {
             if (m.is_reading()) draw.vertex_buffers.emplace_back();
             VertexBuffer& buffer = draw.vertex_buffers[index++];
             m.number("location", attribute.location, kMaxLocation);
             m.number("format", attribute.format);
             m.number("stride", attribute.stride);
             m.number("rate", attribute.rate, VK_VERTEX_INPUT_RATE_INSTANCE);
             m.number("divisor", attribute.divisor);
             needed_resource(m, "resource", buffer.resource);
             m.number("offset", buffer.offset, kMaxCapturedBytes);
           });
  }

  void describe_attachment(Members& m, Attachment& attachment) {
    needed_resource(m, "resource", attachment.resource);
    m.number("location", attachment.location, kMaxLocation);
  }

  void describe_framebuffer(Members& m, Framebuffer& framebuffer) {
    m.number("width", framebuffer.width, kMaxImageExtent);
    m.number("height", framebuffer.height, kMaxImageExtent);
    m.number("layers", framebuffer.layers, kMaxLayers);
    m.number("view_mask", framebuffer.view_mask);
    m.number("samples", framebuffer.samples, VK_SAMPLE_COUNT_64_BIT);
    m.list("colours", framebuffer.colours, kMaxColours, [&](Members& m, Attachment& colour) {
      describe_attachment(m, colour);
      if (colour.location >= kMaxColours) m.fail("location", "is too large");
      describe_blend(m, capture_.pipeline.state.blends[colour.location]);
    });
    m.list("inputs", framebuffer.inputs, kMaxLocation + 1, method(&Schema::describe_attachment));
    resource(m, "depth_stencil", framebuffer.depth_stencil);
    m.real("start_depth", capture_.multisampled_start.depth);
    m.number("start_stencil", capture_.multisampled_start.stencil, UINT8_MAX);
    capture_.pipeline.state.blends_differ = VK_TRUE;
  }

  Capture& capture_;
};

std::string checksum_of(const nlohmann::json& file) {
  const std::string text = file.dump();
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

void check_header(nlohmann::json& file) {
  std::string format;
  std::string checksum;
  uint32_t version = 0;
  Members::walk(file, Members::Mode::kReadSome, [&](Members& m) {
    m.text("format", format);
    m.number("version", version);
    m.text("checksum", checksum);
  });
  if (format != kFormat || version == 0) invalid("it was not written by `lockstep exec --capture`");
  if (version > kCaptureVersion)
    invalid("its format is version {}, which needs a later Lockstep", version);
  for (const char* name : {"format", "version", "checksum"}) file.erase(name);
  if (!checksum.empty() && checksum != checksum_of(file))
    invalid("it is damaged: its checksum does not match. If you edited it, remove \"checksum\"");
}

}  // namespace

std::string to_text(Capture capture) {
  nlohmann::json file;
  Members::walk(file, Members::Mode::kWrite, [&](Members& m) { Schema(capture).describe_all(m); });
  file["checksum"] = checksum_of(file);
  file["format"] = kFormat;
  file["version"] = kCaptureVersion;
  return file.dump(1) + "\n";
}

Capture parse_capture(std::string_view text, const std::string& path) {
  try {
    nlohmann::json file = parse_json(text);
    check_header(file);
    Capture capture;
    Members::walk(file, Members::Mode::kRead, [&](Members& m) { Schema(capture).describe_all(m); });
    validate(capture);
    return capture;
  } catch (const Error& error) {
    invalid("{}: cannot read this capture: {}", path, error.what());
  }
}

}  // namespace lockstep::harness::script
