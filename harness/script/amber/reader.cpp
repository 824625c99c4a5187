// An AmberScript as a whole, with its requirements, shaders and samplers.
#include "harness/script/amber/commands.h"
#include "harness/script/amber/pipelines.h"
#include "harness/script/amber/resources.h"
#include "harness/script/requirements.h"
#include "harness/script/vulkan_names.h"

namespace lockstep::harness::script::amber {
namespace {

constexpr char kDefaultFramebufferName[] = "framebuffer";

std::optional<isa::Stage> read_shader_type(Tokens& tokens) {
  const std::string_view type = tokens.peek();
  for (const char* ray_stage :
       {"ray_generation", "any_hit", "closest_hit", "miss", "intersection", "callable"}) {
    if (type == ray_stage) tokens.refuse("ray tracing");
  }
  if (tokens.accept("multi")) return std::nullopt;
  return read_amber_stage(tokens);
}

unsigned read_target_environment(Tokens& tokens) {
  constexpr unsigned kSpirvMinors[] = {0, 1, 2, 3, 4, 5, 6, 0, 3, 4, 5, 6};
  return kSpirvMinors[tokens.choice({"spv1.0", "spv1.1", "spv1.2", "spv1.3", "spv1.4", "spv1.5",
                                     "spv1.6", "vulkan1.0", "vulkan1.1", "vulkan1.1spv1.4",
                                     "vulkan1.2", "vulkan1.3"})];
}

VkSamplerAddressMode read_address_mode(Tokens& tokens) {
  if (tokens.accept("mirrored_clamp_to_edge")) return VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE;
  return static_cast<VkSamplerAddressMode>(tokens.enumerator(kAddressModes));
}

class Reader {
 public:
  Reader(std::string_view text, Test& test) : context_(text, test) {}

  void read();

 private:
  struct VirtualFile {
    std::string_view text;
    uint32_t first_line = 0;
  };

  void read_statement();
  void read_shader();
  void read_shader_source(Shader& shader, bool is_hex);
  void read_sampler();
  void finish();

  Context context_;
  Tokens& tokens_ = context_.tokens;
  Test& test_ = context_.test;
  Types types_{context_};
  ResourceReader resource_reader_{context_, types_};
  CommandReader command_reader_{context_};
  Names<VirtualFile> virtual_files_;
};

void Reader::read() {
  while (tokens_.next_statement()) {
    if (!command_reader_.read_command()) read_statement();
    tokens_.end_statement();
  }
  finish();
}

void Reader::read_statement() {
  Requirements& requirements = test_.requirements;
  if (tokens_.accept("SHADER")) {
    read_shader();
  } else if (tokens_.accept("BUFFER")) {
    resource_reader_.read_buffer();
  } else if (tokens_.accept("IMAGE")) {
    resource_reader_.read_image();
  } else if (tokens_.accept("SAMPLER")) {
    read_sampler();
  } else if (tokens_.accept("STRUCT")) {
    types_.read_struct();
  } else if (tokens_.accept("PIPELINE")) {
    read_pipeline(context_, types_, false);
  } else if (tokens_.accept("DERIVE_PIPELINE")) {
    read_pipeline(context_, types_, true);
  } else if (tokens_.accept("REPEAT")) {
    command_reader_.read_repeat();
  } else if (tokens_.accept("DEVICE_FEATURE") || tokens_.accept("DEVICE_PROPERTY")) {
    requirements.features.push_back(read_feature(tokens_));
  } else if (tokens_.accept("DEVICE_EXTENSION")) {
    requirements.extensions.push_back(read_extension(tokens_));
  } else if (tokens_.accept("INSTANCE_EXTENSION")) {
    requirements.instance_extensions.push_back(read_extension(tokens_));
  } else if (tokens_.accept("VIRTUAL_FILE")) {
    VirtualFile& file = context_.declare(virtual_files_, tokens_.word("a path"));
    file.first_line = tokens_.line() + 1;
    file.text = tokens_.text_block("VIRTUAL_FILE");
  } else if (tokens_.accept("SET")) {
    // The run's own --timeout stands in for the fence's.
    tokens_.expect("ENGINE_DATA");
    tokens_.expect("fence_timeout_ms");
    tokens_.integer("the timeout");
  } else if (tokens_.accept("ACCELERATION_STRUCTURE")) {
    tokens_.refuse("ray tracing");
  } else {
    tokens_.unexpected("an AmberScript command, such as SHADER, BUFFER, PIPELINE, RUN or EXPECT");
  }
}

void Reader::read_shader() {
  Shader shader{.stage = read_shader_type(tokens_)};
  shader.name = tokens_.word("the shader's name");
  context_.declare(context_.shaders, shader.name) = ShaderId(test_.shaders.size());
  if (tokens_.accept("PASSTHROUGH")) {
    if (shader.stage != isa::Stage::kVertex)
      tokens_.fail("only a vertex shader can be PASSTHROUGH");
    test_.shaders.push_back(passthrough_shader(shader.name));
    return;
  }
  if (tokens_.accept("OPENCL-C")) tokens_.refuse("OpenCL C");
  const bool is_hex = tokens_.accept("SPIRV-HEX");
  shader.language =
      is_hex ? Language::kSpirvBinary
             : static_cast<Language>(tokens_.choice({"GLSL", "SPIRV-ASM", "SPIRV-BIN", "HLSL"}));
  if (!shader.stage && shader.has_source_lines()) tokens_.fail("a multi shader must be SPIR-V");
  if (tokens_.accept("TARGET_ENV")) shader.spirv_minor = read_target_environment(tokens_);
  read_shader_source(shader, is_hex);
  test_.shaders.push_back(std::move(shader));
}

void Reader::read_shader_source(Shader& shader, bool is_hex) {
  const bool is_binary = shader.language == Language::kSpirvBinary && !is_hex;
  shader.file = test_.path;
  if (tokens_.accept("FILE")) {
    const std::string_view name = tokens_.word("a path");
    shader.file = context_.path_beside_script(name);
    shader.source = is_binary ? context_.load_binary(name) : context_.load_text(name);
  } else if (is_binary) {
    tokens_.unexpected("FILE, the only source of SPIRV-BIN");
  } else if (tokens_.accept("VIRTUAL_FILE")) {
    const VirtualFile& file = context_.look_up(virtual_files_, "virtual file");
    shader.source = file.text;
    shader.first_line = file.first_line;
  } else {
    shader.first_line = tokens_.line() + 1;
    shader.source = tokens_.text_block("SHADER");
  }
  if (is_hex)
    shader.source =
        read_spirv_hex({shader.source, shader.file, shader.first_line, Dialect::kAmber});
}

void Reader::read_sampler() {
  Sampler sampler{std::string(tokens_.word("the sampler's name"))};
  context_.declare(context_.samplers, sampler.name) = SamplerId(test_.samplers.size());
  VkSamplerCreateInfo& info = sampler.info;
  while (!tokens_.at_end_of_statement()) {
    if (tokens_.accept("MAG_FILTER")) {
      info.magFilter = static_cast<VkFilter>(tokens_.enumerator(kFilters));
    } else if (tokens_.accept("MIN_FILTER")) {
      info.minFilter = static_cast<VkFilter>(tokens_.enumerator(kFilters));
    } else if (tokens_.accept("MIPMAP_MODE")) {
      info.mipmapMode = static_cast<VkSamplerMipmapMode>(tokens_.enumerator(kFilters));
    } else if (tokens_.accept("ADDRESS_MODE_U")) {
      info.addressModeU = read_address_mode(tokens_);
    } else if (tokens_.accept("ADDRESS_MODE_V")) {
      info.addressModeV = read_address_mode(tokens_);
    } else if (tokens_.accept("ADDRESS_MODE_W")) {
      info.addressModeW = read_address_mode(tokens_);
    } else if (tokens_.accept("BORDER_COLOR")) {
      info.borderColor = static_cast<VkBorderColor>(tokens_.enumerator(kBorderColours));
    } else if (tokens_.accept("MIN_LOD")) {
      info.minLod = tokens_.real("a level of detail");
    } else if (tokens_.accept("MAX_LOD")) {
      info.maxLod = tokens_.real("a level of detail");
    } else if (tokens_.accept("COMPARE")) {
      info.compareEnable = read_switch(tokens_);
    } else if (tokens_.accept("COMPARE_OP")) {
      info.compareOp = static_cast<VkCompareOp>(tokens_.enumerator(kCompareOps));
    } else if (tokens_.accept("UNNORMALIZED_COORDS")) {
      info.unnormalizedCoordinates = VK_TRUE;
    } else if (!tokens_.accept("NORMALIZED_COORDS")) {
      tokens_.unexpected("a sampler option, such as MAG_FILTER");
    }
  }
  if (info.unnormalizedCoordinates != VK_FALSE) info.minLod = info.maxLod = 0;
  if (info.maxLod < info.minLod) tokens_.fail("MAX_LOD is below MIN_LOD");
  test_.samplers.push_back(std::move(sampler));
}

// A graphics pipeline without a colour attachment draws to the buffer named "framebuffer".
void Reader::finish() {
  const auto give_default_colour = [&](Framebuffer& framebuffer) {
    if (!framebuffer.colours.empty()) return;
    ResourceId& id = context_.resources[kDefaultFramebufferName];
    if (!id)
      id = test_.add({kDefaultFramebufferName, find_format(VK_FORMAT_B8G8R8A8_UNORM)->data_type()});
    framebuffer.colours.push_back({id});
    size_attachments(context_, framebuffer);
  };
  for (Pipeline& pipeline : test_.pipelines) {
    if (!pipeline.is_compute()) give_default_colour(pipeline.framebuffer);
  }
  for (Command& command : test_.commands) {
    if (auto* clear = std::get_if<Clear>(&command.action)) give_default_colour(clear->framebuffer);
  }
  resource_reader_.finish();
}

}  // namespace
}  // namespace lockstep::harness::script::amber

void lockstep::harness::script::read_amber(std::string_view text, Test& test) {
  amber::Reader(text, test).read();
}
