// Descriptor sets, which lie in GPU memory as the chip's own descriptors, and their layouts.
#pragma once

#include "harness/driver/api/api.h"
#include "harness/driver/chips/chip.h"
#include "harness/driver/resources/address_space.h"
#include "harness/referee/referee.h"

namespace lockstep::harness::driver {

struct SetLayout {
  // By binding number. Dynamic buffers are counted within the set.
  std::vector<compiler::BindingLayout> bindings;
  std::vector<std::vector<isa::Sampler>> immutable_samplers;
  uint64_t bytes = 0;
  uint32_t dynamic_buffers = 0;
  bool ends_variably = false;  // Each set says how long the last binding is.
};

// Sets and pipelines outlive the handles of their layouts.
struct DescriptorSetLayout : Object {
  std::shared_ptr<const SetLayout> layout;
};

struct DescriptorSet : Object {
  std::shared_ptr<const SetLayout> layout;
  OwnedBlock block;
  std::vector<isa::BufferView> dynamic_buffers;
  uint32_t last_count = 0;
  // By binding and element, what the chip's descriptors mean. For the referee and captures.
  std::map<std::pair<uint32_t, uint32_t>, referee::Descriptor> plain;

  uint32_t count(uint32_t binding) const {
    return binding + 1 == layout->bindings.size() ? last_count : layout->bindings[binding].count;
  }
  void write_immutable_samplers(const Chip& chip, uint32_t binding) const;
};

struct PipelineLayout : Object {
  compiler::PipelineLayout layout;
  std::vector<std::shared_ptr<const SetLayout>> sets;
};

compiler::DescriptorKind to_kind(VkDescriptorType type);

std::unique_ptr<DescriptorSet> make_set(Device& device, std::shared_ptr<const SetLayout> layout,
                                        uint32_t variable_count = 0);

}  // namespace lockstep::harness::driver
