// Buffers, images and samplers for what a bare shader declares.
#include <algorithm>

#include "harness/script/bare/draft.h"
#include "harness/script/common.h"
#include "harness/script/shaders/interface.h"

namespace lockstep::harness::script {
namespace {

namespace frontend = compiler::frontend;
using frontend::DescriptorKind;

constexpr uint32_t kMostDescriptorsRun = 4096;
constexpr uint32_t kMostDescriptorsCompiled = 1 << 20;
constexpr uint64_t kUnusedBlockBytes = 16;

class Binder {
 public:
  Binder(Draft& draft, Subject& subject, frontend::Binding declared)
      : draft_(draft), demands_(subject.demands), declared_(std::move(declared)) {
    const spirv::Module& module = subject.module;
    for (const spirv::Variable& variable : module.used_variables()) {
      const bool is_sampler = module.scalar_type(variable.pointee).op == spv::Op::OpTypeSampler;
      if (module.decoration(variable.id, spv::Decoration::Binding) == declared_.binding &&
          module.decoration(variable.id, spv::Decoration::DescriptorSet) == declared_.set &&
          is_sampler == (declared_.kind == DescriptorKind::kSampler) && variable_.id == 0)
        variable_ = variable;
    }
    // A separate sampler may be used with any of the textures, so it filters only if all can.
    textures_are_filtered_ = std::ranges::all_of(subject.reflection.bindings, [](const auto& each) {
      return each.kind != DescriptorKind::kSampledImage || is_filtered(each) || each.compares;
    });
    // The types of an image and its sampler need not say that they compare.
    declared_.compares |= demands_.of_all_lanes(variable_.id).has(Demand::kCompares);
  }

  void run() {
    if (draft_.will_run && declared_.kind == DescriptorKind::kInputAttachment)
      draft_.tokens.refuse("a shader with input attachments without a script");
    if (declared_.set >= kMaxDescriptorSets)
      draft_.tokens.fail("set {} is past the limit of {}", declared_.set, kMaxDescriptorSets - 1);
    const uint32_t most = draft_.will_run ? kMostDescriptorsRun : kMostDescriptorsCompiled;
    if (declared_.count > most)
      draft_.tokens.refuse(fmt::format("a bare shader with an array of over {} descriptors", most));
    const VkDescriptorType type = descriptor_type(declared_.kind);
    if (const std::optional<size_t> index = find_binding(draft_.pipeline, declared_)) {
      Binding& alias = draft_.pipeline.bindings[*index];
      if (alias.type == type) return;
      // Only a sampler and a texture may share a binding.
      if (std::max(alias.type, type) > VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE) {
        draft_.tokens.fail("binding {} of set {} holds resources of two kinds", declared_.binding,
                           declared_.set);
      }
      combine(alias);
      return;
    }
    Binding binding{declared_.set, declared_.binding, type};
    for (uint32_t i = 0; i < (declared_.count != 0 ? declared_.count : kShortArray); ++i)
      binding.descriptors.push_back(make_descriptor(i));
    draft_.pipeline.bindings.push_back(std::move(binding));
  }

 private:
  std::string name_of(uint32_t element, uint32_t set) const {
    std::string name = declared_.name.empty()
                           ? fmt::format("binding{}:{}", declared_.set, declared_.binding)
                           : declared_.name;
    if (declared_.count != 1) name += fmt::format("[{}]", element);
    return name_in_set(name, set);
  }

  SamplerId make_sampler(uint32_t element) {
    VkSamplerCreateInfo& info =
        draft_.test.samplers.emplace_back(Sampler{name_of(element, 0)}).info;
    const bool serves_floats =
        declared_.kind == DescriptorKind::kSampler && !declared_.compares && textures_are_filtered_;
    if (is_filtered(declared_) || serves_floats) {
      info.magFilter = info.minFilter = VK_FILTER_LINEAR;
      info.mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR;
      info.maxLod = VK_LOD_CLAMP_NONE;
    }
    info.compareEnable = declared_.compares;
    info.compareOp = VK_COMPARE_OP_LESS;
    return SamplerId(draft_.test.samplers.size() - 1);
  }

  ResourceId make_buffer(uint32_t element) {
    uint32_t type = variable_.pointee;
    while (type != 0 && demands_.module().type(type).is_array())
      type = demands_.module().type(type).element;
    Bytes contents =
        type != 0 ? fill_block(draft_.seeded, demands_, type) : Bytes(kUnusedBlockBytes);
    const ResourceId id = draft_.test.add(Resource{.name = name_of(element, draft_.seeded.set)});
    reserve_bytes(draft_.test, draft_.test[id], contents.size(), draft_.tokens);
    draft_.test[id].contents = std::move(contents);
    return id;
  }

  ResourceId make_image(uint32_t element) {
    const uint32_t set = draft_.seeded.set;
    const uint32_t kinds = variable_.id != 0 && declared_.count == 1 ? Seeded::kKindsOfSet : 1;
    const uint32_t owner = declared_.usage.written ? set : set % kinds;
    ResourceId& id = draft_.images[{declared_.set, declared_.binding, element, owner}];
    if (!id)
      id = add_bound_image(draft_, demands_, variable_.id, declared_, name_of(element, owner));
    return id;
  }

  Descriptor make_descriptor(uint32_t element) {
    Descriptor descriptor;
    if (!draft_.will_run) return descriptor;
    const DescriptorKind kind = declared_.kind;
    if (kind == DescriptorKind::kSampler || kind == DescriptorKind::kCombinedImageSampler)
      descriptor.sampler = make_sampler(element);
    if (kind == DescriptorKind::kUniformBuffer || kind == DescriptorKind::kStorageBuffer) {
      descriptor.resource = make_buffer(element);
    } else if (kind != DescriptorKind::kSampler) {
      descriptor.resource = make_image(element);
    }
    return descriptor;
  }

  // HLSL declares a texture and its sampler apart, at one binding.
  void combine(Binding& binding) {
    if (!binding.is_image() && binding.type != VK_DESCRIPTOR_TYPE_SAMPLER)
      draft_.tokens.refuse("shaders with two kinds of descriptor at one binding");
    binding.type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    for (uint32_t i = 0; i < binding.descriptors.size(); ++i) {
      Descriptor& descriptor = binding.descriptors[i];
      const Descriptor half = make_descriptor(i);
      if (!descriptor.resource) descriptor.resource = half.resource;
      if (!descriptor.sampler) descriptor.sampler = half.sampler;
    }
  }

  Draft& draft_;
  Demands& demands_;
  frontend::Binding declared_;
  spirv::Variable variable_;  // With no id if the shader never uses it.
  bool textures_are_filtered_;
};

}  // namespace

void bind_resources(Draft& draft, Subject& subject) {
  const std::vector<frontend::Binding>& bindings = subject.reflection.bindings;
  for (const frontend::Binding& binding : bindings) Binder(draft, subject, binding).run();
}

Binding spare_binding(const Subject& subject, VkDescriptorType type) {
  Binding spare{.type = type};
  for (const frontend::Binding& binding : subject.reflection.bindings) {
    if (binding.set == spare.set) spare.binding = std::max(spare.binding, binding.binding + 1);
  }
  return spare;
}

}  // namespace lockstep::harness::script
