// Cuts a VkRunner script into its sections, and reads all of them but [test].
#include <algorithm>
#include <bit>
#include <cctype>

#include "harness/report/text.h"
#include "harness/script/requirements.h"
#include "harness/script/vkrunner/commands.h"

namespace lockstep::harness::script {
namespace vkrunner {
namespace {

using isa::Numeric;
using report::trimmed;

constexpr uint32_t kMaxSubgroupSize = 128;

// What stands between the brackets, if the line is a section's header. GLSL's attributes have two.
std::optional<std::string> header_of(std::string_view line) {
  if (!line.starts_with('[') || line.starts_with("[[")) return std::nullopt;
  line = trimmed(line.substr(0, line.find('#')));
  if (!line.ends_with(']')) return std::nullopt;
  std::string header;
  for (const char c : trimmed(line.substr(1, line.size() - 2))) {
    if (std::isblank(static_cast<unsigned char>(c)) == 0) {
      header += c;
    } else if (!header.ends_with(' ')) {
      header += ' ';
    }
  }
  return header;
}

std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

std::optional<Shape> find_gl_type(std::string_view name) {
  static constexpr std::pair<std::string_view, Shape> kTypes[] = {
      {"byte", {Numeric::kSint, 8}},     {"ubyte", {Numeric::kUint, 8}},
      {"short", {Numeric::kSint, 16}},   {"ushort", {Numeric::kUint, 16}},
      {"int", {Numeric::kSint, 32}},     {"uint", {Numeric::kUint, 32}},
      {"half", {Numeric::kFloat, 16}},   {"float", {Numeric::kFloat, 32}},
      {"double", {Numeric::kFloat, 64}},
  };
  for (const auto& [type_name, shape] : kTypes) {
    if (name == type_name) return shape;
  }
  return std::nullopt;
}

// A second GLSL section of one stage is compiled as the continuation of the first.
void append_glsl(Shader& shader, std::string_view text, uint32_t first_line) {
  const auto lines_so_far = static_cast<uint32_t>(std::ranges::count(shader.source, '\n'));
  shader.source.append(first_line - shader.first_line - lines_so_far, '\n');
  for (const std::string_view line : split_at(text, '\n')) {
    if (!trimmed(line).starts_with("#version")) shader.source += line;
    shader.source += '\n';
  }
  shader.source.pop_back();
}

class Reader {
 public:
  Reader(Dialect dialect, Test& test) : tokens_("", test.path, 1, dialect), test_(test) {
    for (size_t i = 0; i < declared_.stages.size(); ++i)
      declared_.stages[i].stage = static_cast<isa::Stage>(i);
  }

  void read(std::string_view text);

 private:
  struct Section {
    std::string header;  // Its words, with one space between them.
    std::string_view body;
    uint32_t header_line = 0;
  };

  std::vector<Section> split(std::string_view text) const;
  void read_section(const Section& section);
  void read_requirement();
  void read_shader(const Section& section);
  void read_vertex_data();
  DataType read_vertex_column(VertexAttribute& attribute);
  void read_indices();

  Tokens tokens_;
  Test& test_;
  Declarations declared_;
  CommandReader commands_{tokens_, declared_, test_};
};

void Reader::read(std::string_view text) {
  std::vector<Section> sections = split(text);
  // Commands see every other section, wherever it stands.
  std::ranges::stable_partition(sections,
                                [](const Section& section) { return section.header != "test"; });
  for (const Section& section : sections) read_section(section);
  commands_.bind_buffers();
}

std::vector<Reader::Section> Reader::split(std::string_view text) const {
  std::vector<Section> sections{{.body = text}};
  uint32_t number = 0;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find('\n', start), text.size());
    ++number;
    if (const auto header = header_of(text.substr(start, end - start))) {
      sections.back().body.remove_suffix(text.size() - start);
      sections.push_back({*header, text.substr(std::min(end + 1, text.size())), number});
    }
    start = end + 1;
  }
  return sections;
}

void Reader::read_section(const Section& section) {
  const Dialect dialect = tokens_.dialect();
  if (section.header.find(" shader") != std::string_view::npos) {
    tokens_ = Tokens(section.header, test_.path, section.header_line, dialect);
    return read_shader(section);
  }
  tokens_ = Tokens(section.body, test_.path, section.header_line + 1, dialect);
  if (section.header_line == 0) {
    if (tokens_.next_statement())
      tokens_.unexpected("a section such as [test], or '#!amber' as the first line");
  } else if (section.header == "require" || section.header == "test") {
    while (tokens_.next_statement()) {
      section.header == "test" ? commands_.read_command() : read_requirement();
      tokens_.end_statement();
    }
  } else if (section.header == "vertex data") {
    read_vertex_data();
  } else if (section.header == "indices") {
    read_indices();
  } else if (section.header != "comment") {
    Tokens("", test_.path, section.header_line, dialect)
        .fail("there is no section named [{}]", section.header);
  }
}

void Reader::read_requirement() {
  Requirements& requirements = test_.requirements;
  if (tokens_.accept("framebuffer")) {
    declared_.colour_format = tokens_.to_format(tokens_.word("a format")).format;
  } else if (tokens_.accept("depthstencil")) {
    declared_.depth_format = tokens_.to_format(tokens_.word("a format")).format;
  } else if (tokens_.accept("fbsize")) {
    declared_.framebuffer.width = tokens_.integer("the width", kMaxImageExtent);
    declared_.framebuffer.height = tokens_.integer("the height", kMaxImageExtent);
    if (declared_.framebuffer.width == 0 || declared_.framebuffer.height == 0)
      tokens_.fail("the framebuffer is empty");
  } else if (tokens_.accept("fence_timeout")) {
    tokens_.integer("the timeout");
  } else if (tokens_.accept("subgroup_size")) {
    const uint32_t size = tokens_.integer("the subgroup size", kMaxSubgroupSize);
    if (!std::has_single_bit(size)) tokens_.fail("a subgroup's size is a power of two");
    declared_.stages[static_cast<size_t>(isa::Stage::kCompute)].subgroup_size = size;
  } else if (tokens_.accept("cooperative_matrix")) {
    tokens_.refuse("cooperative matrices");
  } else if (tokens_.accept("vulkan")) {
    std::vector<std::string_view> parts = split_at(tokens_.word("a version"), '.');
    parts.resize(3, "0");
    const auto part = [&](size_t i) {
      return tokens_.to_integer(parts[i], "a part of the version", 1023);
    };
    requirements.api_version = VK_MAKE_API_VERSION(0, part(0), part(1), part(2));
  } else if (tokens_.peek().starts_with("VK_")) {
    requirements.extensions.push_back(read_extension(tokens_));
  } else {
    requirements.features.push_back(read_feature(tokens_));
  }
}

void Reader::read_shader(const Section& section) {
  tokens_.accept("tessellation");
  ShaderStage& stage = declared_.stages[tokens_.choice(
      {"vertex", "fragment", "compute", "control", "evaluation", "geometry"})];
  tokens_.expect("shader");
  Shader shader{.name = std::string(isa::name(stage.stage)),
                .stage = stage.stage,
                .source = std::string(section.body),
                .file = test_.path,
                .first_line = section.header_line + 1};
  if (stage.stage == isa::Stage::kVertex && tokens_.accept("passthrough")) {
    shader = passthrough_shader(shader.name);
  } else if (tokens_.accept("spirv") || tokens_.peek() == "binary") {
    shader.language = Language::kSpirvAssembly;
    if (tokens_.accept("hex") || tokens_.accept("binary")) {
      shader.language = Language::kSpirvBinary;
      shader.source =
          read_spirv_hex({section.body, test_.path, shader.first_line, tokens_.dialect()});
    }
  }
  tokens_.end_statement();
  if (!stage.shader) {
    stage.shader = ShaderId(test_.shaders.size());
    test_.shaders.push_back(std::move(shader));
    return;
  }
  Shader& first = test_.shaders[stage.shader.index];
  if (first.language != Language::kGlsl || shader.language != Language::kGlsl ||
      first.file != shader.file) {
    tokens_.fail("only GLSL can have a second section for one stage");
  }
  append_glsl(first, section.body, shader.first_line);
}

// "0/R32G32_SFLOAT" or "0/float/vec2".
DataType Reader::read_vertex_column(VertexAttribute& attribute) {
  const std::string_view header = tokens_.word("a column's header");
  const std::vector<std::string_view> parts = split_at(header, '/');
  attribute.location = tokens_.to_integer(parts[0], "the attribute's location", UINT8_MAX);
  if (parts.size() == 2) return tokens_.to_format(parts[1]).data_type();
  auto stored = parts.size() == 3 ? find_gl_type(parts[1]) : std::nullopt;
  const auto read = parts.size() == 3 ? find_glsl_type(parts[2]) : std::nullopt;
  if (!stored || !read || read->columns != 1) {
    tokens_.fail("'{}' is not a column's header such as 0/R32G32_SFLOAT or 0/float/vec2", header);
  }
  stored->rows = read->rows;
  return lay_out(*stored, {});
}

void Reader::read_vertex_data() {
  if (!declared_.attributes.empty()) tokens_.fail("there is more than one [vertex data] section");
  if (!tokens_.next_statement()) return;
  while (!tokens_.at_end_of_statement()) {
    VertexAttribute& attribute = declared_.attributes.emplace_back();
    DataType type = read_vertex_column(attribute);
    type.stride = (type.stride + 3) / 4 * 4;
    attribute.format = type.format;
    attribute.stride = type.stride;
    declared_.vertex_buffers.push_back(
        {test_.add(Resource{fmt::format("attribute {}", attribute.location), type})});
  }
  while (tokens_.next_statement()) {
    for (const VertexBuffer& buffer : declared_.vertex_buffers) {
      Resource& resource = test_[buffer.resource];
      const uint64_t offset = resource.size;
      reserve_bytes(test_, resource, offset + resource.type.stride, tokens_);
      resource.contents.resize(resource.size);
      for (const Field& field : resource.type.fields)
        field.store(&resource.contents[offset], tokens_.value(field));
    }
    tokens_.end_statement();
  }
}

// VkRunner's indices have 16 bits, which makes 65535 the one that restarts a primitive.
void Reader::read_indices() {
  const uint8_t bits = tokens_.dialect() == Dialect::kAmber ? 32 : 16;
  const DataType type = lay_out({Numeric::kUint, bits}, {});
  std::vector<uint64_t> values;
  while (tokens_.next_statement()) values.push_back(tokens_.value(type.fields[0]));
  declared_.indices = test_.add(Resource{"indices", type});
  Resource& resource = test_[declared_.indices];
  reserve_bytes(test_, resource, values.size() * type.stride, tokens_);
  resource.contents.resize(resource.size);
  store_values(type, values, resource.contents.data());
}

}  // namespace
}  // namespace vkrunner

void read_vkrunner(std::string_view text, Dialect dialect, Test& test) {
  vkrunner::Reader(dialect, test).read(text);
}

}  // namespace lockstep::harness::script
