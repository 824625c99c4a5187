#include "harness/judge/series.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/spirv/layout.h"
#include "support/error.h"

namespace lockstep::harness::judge {
namespace {

using script::Field;
using script::ResourceId;

Field field_of(const spirv::Type& type) {
  const isa::Numeric integer = type.is_signed ? isa::Numeric::kSint : isa::Numeric::kUint;
  return {.bits = type.bits, .numeric = type.is_float() ? isa::Numeric::kFloat : integer};
}

// The outermost array becomes a series, unless a longer one lies within it.
class BlockWalker {
 public:
  BlockWalker(const spirv::Module& module, uint64_t end, std::vector<Series>& found)
      : module_(module), end_(end), found_(found) {}

  void walk(const spirv::Layout& layout, Series series) {
    const spirv::Type& type = module_.type(layout.type);
    if (series.first + type.bits / 8 > end_) return;
    if (type.bits != 0) return add(type, std::move(series));
    for (uint32_t i = 0; i < type.members.size(); ++i) {
      const auto [member, offset] = member_of(module_, layout, i);
      const std::string name = module_.name(layout.type, i);
      const std::string dot = series.prefix.empty() && !series.suffix ? "" : ".";
      walk(member, moved(series, offset, dot + (name.empty() ? std::to_string(i) : name)));
    }
    if (!type.has_elements()) return;
    const auto [element, stride] = element_of(module_, layout);
    if (stride == 0) return;
    const uint64_t fitting = divide_up(end_ - series.first, stride);
    const uint64_t count = type.count != 0 ? std::min<uint64_t>(type.count, fitting) : fitting;
    if (!series.suffix && type.is_array() && count >= longest_within(element.type)) {
      series.stride = stride;
      series.count = count;
      series.suffix = "";
      return walk(element, series);
    }
    for (uint64_t i = 0; i < count; ++i)
      walk(element, moved(series, i * stride, fmt::format("[{}]", i)));
  }

 private:
  static Series moved(Series series, uint64_t distance, const std::string& name) {
    series.first += distance;
    (series.suffix ? *series.suffix : series.prefix) += name;
    return series;
  }

  uint64_t longest_within(uint32_t id) const {
    const spirv::Type& type = module_.type(id);
    uint64_t longest =
        type.is_array() ? std::max<uint64_t>(type.count, longest_within(type.element)) : 0;
    for (const uint32_t member : type.members) longest = std::max(longest, longest_within(member));
    return longest;
  }

  void add(const spirv::Type& type, Series series) {
    series.field = field_of(type);
    series.is_address = type.is_address();
    if (series.stride != 0)
      series.count =
          std::min(series.count, (end_ - series.first - type.bits / 8) / series.stride + 1);
    found_.push_back(std::move(series));
  }

  const spirv::Module& module_;
  uint64_t end_;
  std::vector<Series>& found_;
};

void add_blocks(const script::Test& test, const script::Pipeline& pipeline,
                const script::ShaderStage& stage, ResourceId id, std::vector<Series>& found) {
  std::vector<std::pair<const script::Binding*, uint64_t>> uses;
  for (const script::Binding& binding : pipeline.bindings) {
    for (const script::Descriptor& descriptor : binding.descriptors) {
      if (descriptor.resource == id && binding.is_writable())
        uses.emplace_back(&binding, descriptor.offset + descriptor.dynamic_offset);
    }
  }
  if (uses.empty()) return;
  spirv::Specializations specializations;
  for (const script::Specialization& each : stage.specializations)
    specializations[each.id] = each.bits;
  const spirv::Module module(test[stage.shader].spirv, spirv::model_of(stage.stage),
                             stage.entry_point, specializations);
  for (const spirv::Variable& variable : module.used_variables()) {
    const spirv::Type& type = module.type(variable.pointee);
    const uint32_t block = type.is_array() ? type.element : variable.pointee;
    for (const auto& [binding, offset] : uses) {
      if (module.decoration(variable.id, spv::Decoration::DescriptorSet) == binding->set &&
          module.decoration(variable.id, spv::Decoration::Binding) == binding->binding)
        BlockWalker(module, test[id].size, found).walk({block}, {.first = offset});
    }
  }
}

template <class Action, class Visit>
void for_each_action(const script::Test& test, const Visit& visit) {
  for (const script::Command& command : test.commands) {
    if (const auto* action = std::get_if<Action>(&command.action)) visit(*action);
  }
}

template <class Accepts>
bool is_bound(const script::Test& test, ResourceId id, const Accepts& accepts) {
  return std::ranges::any_of(test.pipelines, [&](const script::Pipeline& pipeline) {
    return std::ranges::any_of(pipeline.bindings, [&](const script::Binding& binding) {
      return accepts(binding) &&
             std::ranges::count(binding.descriptors, id, &script::Descriptor::resource) != 0;
    });
  });
}

// A copy takes the types of its source.
ResourceId source_of(const script::Test& test, ResourceId id) {
  ResourceId source = id;
  for_each_action<script::Copy>(test, [&](const script::Copy& copy) {
    if (copy.to == id && test[copy.from].size <= test[id].size) source = copy.from;
  });
  return source;
}

std::vector<Series> channels_of(const script::Resource& resource) {
  std::vector<script::ImageRegion> regions = resource.regions();
  if (regions.empty()) {
    // A texel buffer is one row.
    const script::Plane& plane = script::find_format(resource.type.format)->planes[0];
    regions.push_back({.plane = &plane, .texels = resource.size / plane.texel_bytes});
  }
  std::vector<Series> found;
  for (const script::ImageRegion& region : regions) {
    for (const Field& channel : region.plane->channels)
      found.push_back({.first = region.offset,
                       .stride = region.plane->texel_bytes,
                       .count = region.texels,
                       .field = channel,
                       .region = region});
  }
  return found;
}

}  // namespace

bool is_attachment(const script::Test& test, ResourceId id) {
  bool is_found = false;
  const auto look_in = [&](const script::Framebuffer& framebuffer) {
    is_found |= framebuffer.depth_stencil == id ||
                std::ranges::count(framebuffer.colours, id, &script::Attachment::resource) != 0 ||
                std::ranges::count(framebuffer.resolves, id, &script::Attachment::resource) != 0;
  };
  for_each_action<script::Draw>(
      test, [&](const auto& draw) { look_in(test[draw.pipeline].framebuffer); });
  for_each_action<script::Clear>(test, [&](const auto& clear) { look_in(clear.framebuffer); });
  return is_found;
}

bool is_result(const script::Test& test, ResourceId id) {
  const auto is_written = [&](ResourceId each) {
    return test.addressed_resources()[each.index] || is_attachment(test, each) ||
           is_bound(test, each,
                    [](const script::Binding& binding) { return binding.is_writable(); });
  };
  return is_written(id) || is_written(source_of(test, id));
}

std::vector<Series> series_of(const script::Test& test, ResourceId id) {
  const script::Resource& resource = test[id];
  const ResourceId source = source_of(test, id);
  const auto holds_texels = [&](ResourceId each) {
    return is_attachment(test, each) || is_bound(test, each, [](const script::Binding& binding) {
             return binding.is_image() || binding.type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
           });
  };
  if (script::find_format(resource.type.format) != nullptr &&
      (holds_texels(id) || holds_texels(source)))
    return channels_of(resource);

  std::vector<Series> found;
  for (const script::Pipeline& pipeline : test.pipelines) {
    for (const script::ShaderStage& stage : pipeline.stages) {
      add_blocks(test, pipeline, stage, id, found);
      if (source != id) add_blocks(test, pipeline, stage, source, found);
    }
  }
  // The script's own type stands in where no shader declares a block.
  for (const Field& field : found.empty() ? resource.type.fields : std::vector<Field>()) {
    found.push_back({field.bit_offset / 8,
                     resource.type.stride,
                     resource.size / resource.type.stride,
                     {0, field.bits, field.numeric}});
  }
  for_each_action<script::WriteAddress>(test, [&](const script::WriteAddress& write) {
    if (write.resource == id)
      found.push_back({.first = write.offset, .field = {.bits = 64}, .is_address = true});
  });
  std::ranges::stable_sort(found, {}, [](const Series& series) {
    return series.is_address ? 0 : series.field.is_float() ? 1 : 2;
  });
  found.push_back({0, 4, resource.size / 4});
  found.push_back({0, 1, resource.size, {.bits = 8}});
  return found;
}

std::string place_of(const script::Resource& resource, const Series& series, uint64_t index) {
  if (!series.region) {
    const std::string name =
        series.prefix + (series.suffix ? fmt::format("[{}]{}", index, *series.suffix) : "");
    return fmt::format("byte {}{}{}", series.offset_of(index), name.empty() ? "" : ", ", name);
  }
  const script::ImageRegion& region = *series.region;
  VkExtent3D extent = resource.shape.extent(region.level);
  if (resource.shape.width == 0) extent = {static_cast<uint32_t>(region.texels), 1, 1};
  std::string text =
      fmt::format("pixel {},{}", index % extent.width, index / extent.width % extent.height);
  const uint64_t slice = uint64_t{extent.width} * extent.height;
  if (region.texels > slice) text += fmt::format(",{}", index / slice);
  if (region.level != 0) text += fmt::format(" of level {}", region.level);
  if (region.plane->aspect == VK_IMAGE_ASPECT_STENCIL_BIT) text += " of the stencil";
  return text;
}

std::string text_of(const Series& series, uint64_t index, const script::Bytes& bytes) {
  const uint8_t* const element = &bytes[series.offset_of(index)];
  if (!series.region) return series.field.to_text(series.field.load(element));
  std::vector<Field> channels = series.region->plane->channels;
  std::ranges::sort(channels, {}, &Field::component);
  std::string text;
  for (const Field& channel : channels)
    text += (text.empty() ? "(" : ", ") + channel.to_text(channel.load(element));
  return text + ")";
}

}  // namespace lockstep::harness::judge
