// The AmberScript reader. Its statements are spread over the amber*.cpp files by subject.
#pragma once

#include <functional>
#include <map>

#include "harness/script/common.h"

namespace lockstep::harness::script {

class AmberReader {
 public:
  AmberReader(std::string_view text, Test& test)
      : tokens_(text, test.path, 1, Dialect::kAmber), test_(test) {}

  void read();

 private:
  template <class Value>
  using Names = std::map<std::string, Value, std::less<>>;

  // A structure under one layout.
  struct Aggregate {
    DataType type;
    uint32_t size = 0;
    uint32_t alignment = 1;
  };

  struct VirtualFile {
    std::string_view text;
    uint32_t first_line = 0;
  };

  // What a PIPELINE block declares, and what later commands have set on it.
  struct DeclaredPipeline {
    Pipeline pipeline;
    bool is_compute = false;
    std::vector<VertexBuffer> vertex_buffers;
    ResourceId indices;
    ResourceId push_constants;
    Clear clear;
  };

  // amber.cpp
  void read_statement();
  void read_shader();
  void read_shader_source(Shader& shader, bool is_hex);
  void read_sampler();
  void finish();
  std::string path_beside_script(std::string_view name) const;
  std::string load_text(std::string_view name);
  std::string load_binary(std::string_view name);

  template <class Value>
  Value& declare(Names<Value>& names, std::string_view name) {
    const auto [place, added] = names.try_emplace(std::string(name));
    if (!added) tokens_.fail("'{}' is declared twice", name);
    return place->second;
  }
  template <class Value>
  Value& look_up(Names<Value>& names, std::string_view kind) {
    const std::string_view name = tokens_.word(fmt::format("the name of a {}", kind));
    const auto place = names.find(name);
    if (place == names.end()) tokens_.fail("no {} named '{}' is declared above", kind, name);
    return place->second;
  }

  // amber_buffers.cpp
  void read_struct();
  Aggregate find_type(std::string_view name, bool std140) const;
  void read_buffer();
  void read_image();
  Resource& declare_resource();
  bool read_image_option(ImageShape& shape);
  void read_initializer(Resource& resource, uint64_t elements);
  void read_data(Resource& resource, Tokens& tokens, bool until_end);
  void read_fill(Resource& resource, uint64_t elements);
  void read_series(Resource& resource, uint64_t elements);
  void generate(Resource& resource, std::function<void(Bytes&)> write);
  void read_data_file(Resource& resource);

  // amber_pipelines.cpp
  void read_pipeline(bool derived);
  void read_pipeline_statement(DeclaredPipeline& declared);
  void read_attach(Pipeline& pipeline);
  void read_subgroup(Pipeline& pipeline);
  void read_bind(DeclaredPipeline& declared);
  void read_descriptors(Binding binding, Pipeline& pipeline);
  void read_vertex_data(DeclaredPipeline& declared);
  void read_depth(FixedState& state);
  void read_stencil(FixedState& state);
  void read_blend(VkPipelineColorBlendAttachmentState& blend);
  void read_viewport(VkViewport& viewport);
  void check_stages(const DeclaredPipeline& declared);
  void size_attachments(const Framebuffer& framebuffer);
  bool read_switch() { return tokens_.choice({"off", "on"}) != 0; }

  // amber_commands.cpp
  bool read_command();
  void read_repeat();
  void read_run();
  Draw read_draw_rectangles(const DeclaredPipeline& declared, bool is_grid);
  Draw read_draw_array(const DeclaredPipeline& declared);
  DeclaredPipeline& graphics_pipeline();
  Copy read_copy();
  WriteAddress read_address();
  void read_expect();
  ExpectAlike read_expect_alike(ResourceId first);
  ExpectColour read_expect_colour(ResourceId resource, uint32_t x);
  ExpectValues read_expect_values(ResourceId resource, uint64_t offset);

  Tokens tokens_;
  Test& test_;
  Names<ShaderId> shaders_;
  Names<ResourceId> resources_;
  Names<SamplerId> samplers_;
  Names<DeclaredPipeline> pipelines_;
  Names<std::array<Aggregate, 2>> structs_;  // Under std430 and std140.
  Names<VirtualFile> virtual_files_;
  ResourceId rectangles_;
  std::map<ResourceId, std::function<void(Bytes&)>> postponed_;  // See generate.
};

}  // namespace lockstep::harness::script
