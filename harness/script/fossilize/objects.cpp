#include "harness/script/fossilize/objects.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "compiler/frontend/reflect.h"
#include "compiler/frontend/source/source.h"
#include "harness/protocol/stages.h"

namespace lockstep::harness::script::fossilize {
namespace {

constexpr size_t kMaxItems = 1 << 16;

// A module's words follow its text, after a zero.
void walk(const std::string& entry, const Members::Describe& describe) {
  nlohmann::json json = parse_json(std::string_view(entry).substr(0, entry.find('\0')));
  Members::walk(json, Members::Mode::kReadSome, describe);
}

void walk_object(const std::string& entry, const EntryName& name,
                 const Members::Describe& describe) {
  constexpr const char* kGroups[] = {"",
                                     "",
                                     "setLayouts",
                                     "pipelineLayouts",
                                     "shaderModules",
                                     "renderPasses",
                                     "graphicsPipelines",
                                     "computePipelines"};
  walk(entry, [&](Members& file) {
    const char* const group =
        file.has("renderPasses2") ? "renderPasses2" : kGroups[static_cast<size_t>(name.kind)];
    file.object(group, [&](Members& objects) {
      if (!objects.has(name.hash.c_str()))
        objects.fail(name.hash.c_str(), "is not in the entry of that name");
      objects.object(name.hash.c_str(), describe);
    });
  });
}

Bytes from_base64(Members& m, const char* name) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  m.text(name, text);
  Bytes bytes;
  uint32_t bits = 0;
  unsigned count = 0;
  for (const char digit : text.substr(0, text.find('='))) {
    if (kDigits.find(digit) == kDigits.npos) m.fail(name, "is not in base 64");
    bits = bits << 6 | kDigits.find(digit);
    if (count += 6; count >= 8) bytes.push_back(bits >> (count -= 8));
  }
  return bytes;
}

// Each word has seven bits to a byte, from the lowest, and the top bit is set in all but its last.
Bytes from_varints(std::string_view packed) {
  Bytes bytes;
  uint32_t word = 0;
  unsigned shift = 0;
  for (const uint8_t byte : packed) {
    if (shift >= 32) invalid("a shader module is damaged: a word has too many bytes");
    word |= (byte & 0x7fU) << shift;
    shift += 7;
    if (byte >= 0x80) continue;
    for (unsigned i = 0; i < sizeof word; ++i) bytes.push_back(word >> 8 * i);
    word = shift = 0;
  }
  return bytes;
}

std::vector<uint32_t> read_module(const Archive& archive, const std::string& hash) {
  const EntryName name{Kind::kModule, hash};
  const std::string entry = archive.read(name);
  Bytes bytes;
  walk_object(entry, name, [&](Members& m) {
    const std::string_view rest =
        std::string_view(entry).substr(std::min(entry.find('\0'), entry.size() - 1) + 1);
    size_t offset = 0;
    size_t size = 0;
    m.number("varintOffset", offset, rest.size());
    m.number("varintSize", size, rest.size() - offset);
    bytes = m.has("code") ? from_base64(m, "code") : from_varints(rest.substr(offset, size));
    m.number("codeSize", size);
    if (size != bytes.size()) m.fail("codeSize", "is not the size of the code");
  });
  return compiler::frontend::load_spirv(bytes, "shader module " + hash).value();
}

void read_constants(Members& m, const Shader& shader, ShaderStage& stage) {
  const Bytes data = from_base64(m, "data");
  const auto module = compiler::frontend::describe_module(shader.spirv).value();
  for_each(m, "mapEntries", [&](Members& entry) {
    Specialization constant;
    size_t offset = 0;
    entry.number("constantID", constant.id);
    if (std::ranges::count(module.constants, constant.id, &compiler::frontend::ConstantInfo::id) ==
        0)
      return;
    entry.number("offset", offset, data.size());
    entry.number("size", constant.bytes, std::min(sizeof constant.bits, data.size() - offset));
    std::copy_n(data.data() + offset, constant.bytes, reinterpret_cast<uint8_t*>(&constant.bits));
    stage.specializations.push_back(constant);
  });
}

std::string checked_handle(Members& m, const char* name, const std::string& hash) {
  if (hash.find_first_not_of('0') == hash.npos) return "";
  if (hash.size() != 16 || hash.find_first_not_of("0123456789abcdef") != hash.npos)
    m.fail(name, "is not a hash of 16 hexadecimal digits");
  return hash;
}

}  // namespace

void read_object(const Archive& archive, const EntryName& name, const Members::Describe& describe) {
  walk_object(archive.read(name), name, describe);
}

void for_each(Members& m, const char* name, const Members::Describe& describe) {
  std::vector<char> items;
  m.list(name, items, kMaxItems, [&](Members& item, char /*nothing*/) { describe(item); });
}

void in_chain(Members& m, VkStructureType type, const Members::Describe& describe) {
  for_each(m, "pNext", [&](Members& link) {
    uint32_t found = 0;
    link.number("sType", found);
    if (found == type) describe(link);
  });
}

std::string handle(Members& m, const char* name) {
  std::string hash;
  m.text(name, hash);
  return checked_handle(m, name, hash);
}

std::vector<std::string> handles(Members& m, const char* name) {
  std::vector<std::string> hashes;
  m.texts(name, hashes);
  if (hashes.size() > kMaxDescriptorSets) m.fail(name, "is too long a list");
  for (std::string& hash : hashes) hash = checked_handle(m, name, hash);
  return hashes;
}

ShaderStage read_stage(const Archive& archive, Members& m, Test& test) {
  VkShaderStageFlags bits = 0;
  m.number("stage", bits);
  const std::optional<isa::Stage> which = protocol::from_vulkan(bits);
  if (!which || which == isa::Stage::kCopy)
    unsupported("Lockstep does not run mesh and task shaders");
  ShaderStage stage{ShaderId(test.shaders.size()), *which};
  test.shaders.push_back({.name = std::string(isa::name(*which)),
                          .stage = which,
                          .language = Language::kSpirvBinary,
                          .file = test.path,
                          .spirv = read_module(archive, handle(m, "module"))});
  m.text("name", stage.entry_point);
  m.number("flags", stage.flags);
  m.object("specializationInfo",
           [&](Members& info) { read_constants(info, test.shaders.back(), stage); });
  in_chain(m, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
           [&](Members& link) { link.number("requiredSubgroupSize", stage.subgroup_size, 128); });
  return stage;
}

void read_layout(const Archive& archive, const std::string& hash, PipelineLayout& layout) {
  if (hash.empty()) return;
  std::vector<std::string> sets;
  read_object(archive, {Kind::kPipelineLayout, hash}, [&](Members& m) {
    sets = handles(m, "setLayouts");
    for_each(m, "pushConstantRanges", [&](Members& range) {
      uint32_t offset = 0;
      uint32_t size = 0;
      range.number("offset", offset, kMaxPushConstantBytes);
      range.number("size", size, kMaxPushConstantBytes);
      layout.push_constant_bytes = std::max(layout.push_constant_bytes, offset + size);
    });
  });
  for (uint32_t set = 0; set < sets.size(); ++set) {
    if (sets[set].empty()) continue;
    read_object(archive, {Kind::kSetLayout, sets[set]}, [&](Members& m) {
      for_each(m, "bindings", [&](Members& each) {
        uint32_t number = 0;
        LayoutBinding binding;
        each.number("binding", number);
        each.number("descriptorType", binding.type);
        each.number("descriptorCount", binding.count);
        if (binding.count != 0) layout.bindings[{set, number}] = binding;
      });
    });
  }
}

Targets read_subpass(const Archive& archive, const std::string& hash, uint32_t subpass) {
  Targets targets;
  read_object(archive, {Kind::kRenderPass, hash}, [&](Members& m) {
    std::vector<VkFormat> formats;
    m.list("attachments", formats, kMaxItems,
           [](Members& each, VkFormat& format) { each.number("format", format); });
    const auto read_format = [&](Members& reference, VkFormat& format) {
      uint32_t index = 0;
      reference.number("attachment", index);
      format = index < formats.size() ? formats[index] : VK_FORMAT_UNDEFINED;
    };
    uint32_t index = 0;
    for_each(m, "subpasses", [&](Members& each) {
      if (index++ != subpass) return;
      each.list("colorAttachments", targets.colours, kMaxColours, read_format);
      each.list("inputAttachments", targets.inputs, kMaxItems, read_format);
      each.number("viewMask", targets.view_mask);
      VkFormat depth = VK_FORMAT_UNDEFINED;
      if (each.has("depthStencilAttachment"))
        each.object("depthStencilAttachment", [&](Members& one) { read_format(one, depth); });
      targets.has_depth_or_stencil = depth != VK_FORMAT_UNDEFINED;
    });
    if (subpass >= index) m.fail("subpasses", "lacks the pipeline's");
    in_chain(m, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO, [&](Members& link) {
      std::vector<uint64_t> masks;
      link.numbers("viewMasks", masks, UINT32_MAX);
      if (subpass < masks.size()) targets.view_mask = masks[subpass];
    });
  });
  return targets;
}

bool is_robust(const Archive& archive) {
  bool robust = false;
  for (const EntryName& name : archive.entries(Kind::kApplication)) {
    walk(archive.read(name), [&](Members& file) {
      file.object("physicalDeviceFeatures",
                  [&](Members& m) { m.flag("robustBufferAccess", robust); });
    });
    if (robust) break;
  }
  return robust;
}

}  // namespace lockstep::harness::script::fossilize
