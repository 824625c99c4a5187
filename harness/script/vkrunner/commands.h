// The [test] section of VkRunner's language and of Amber's dialect of it.
#pragma once

#include <map>

#include "harness/script/common.h"

namespace lockstep::harness::script::vkrunner {

// What the other sections say. Commands complete the stages and the framebuffer.
struct Declarations {
  std::array<ShaderStage, isa::kStageCount> stages;  // By isa::Stage.
  Framebuffer framebuffer;
  VkFormat colour_format = VK_FORMAT_B8G8R8A8_UNORM;
  VkFormat depth_format = VK_FORMAT_UNDEFINED;
  std::vector<VertexAttribute> attributes;
  std::vector<VertexBuffer> vertex_buffers;
  ResourceId indices;
};

class CommandReader {
 public:
  CommandReader(Tokens& tokens, Declarations& declared, Test& test);

  void read_command();
  // Gives every pipeline every buffer, those that were named after its first use too.
  void bind_buffers();

 private:
  struct Buffer {
    ResourceId resource;
    VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    uint64_t untyped_elements = 0;  // Amber counts a size in the elements of a type given later.
  };

  bool read_entry_point();
  void read_draw();
  void read_draw_rect(Pipeline& pipeline, Draw& draw);
  void read_draw_arrays(Pipeline& pipeline, Draw& draw);
  void read_compute();
  void read_clear();
  void read_probe(bool relative);
  void read_probe_buffer();
  void read_buffer_command(VkDescriptorType type);
  void read_subdata(Buffer& buffer);
  void read_push_constants();
  void read_layout(Layout& layout);
  DataType read_type(Layout layout);
  std::vector<uint64_t> read_whole_values(const DataType& type);
  Buffer& read_binding(VkDescriptorType type);
  void give_type(Buffer& buffer, const DataType& type);
  Pipeline pipeline_of(std::initializer_list<isa::Stage> stages);
  const Framebuffer& framebuffer();
  void add_probe(Command command);

  bool is_amber() const { return tokens_.dialect() == Dialect::kAmber; }

  Tokens& tokens_;
  Declarations& declared_;
  Test& test_;
  ResourceId rectangles_;
  std::map<std::pair<uint32_t, uint32_t>, Buffer> buffers_;  // By set and binding.

  FixedState state_;
  Clear clear_;
  Bytes push_constants_;
  std::optional<Tolerances> tolerances_;
  Layout push_layout_;
  Layout storage_layout_;
  Layout uniform_layout_;
  size_t first_unsubmitted_ = 0;  // An index into the commands.
};

}  // namespace lockstep::harness::script::vkrunner
