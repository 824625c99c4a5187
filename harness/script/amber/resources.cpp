#include "harness/script/amber/resources.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "harness/script/png.h"

namespace lockstep::harness::script::amber {
namespace {

constexpr uint32_t kMaxSamples = 64;

// Doubles the filled part until all is filled.
void repeat_first_element(Bytes& bytes, size_t stride) {
  for (size_t filled = stride; filled < bytes.size(); filled *= 2) {
    std::memcpy(bytes.data() + filled, bytes.data(), std::min(filled, bytes.size() - filled));
  }
}

// Amber gives every mip level the first bytes of the data, unless the script gives them all.
void fill_missing_levels(Resource& resource) {
  const std::vector<ImageRegion> regions = resource.regions();
  const size_t given = resource.contents.size();
  for (const ImageRegion& region : regions) {
    if (region.level == 0 || given == 0 || given > region.offset) continue;
    resource.contents.resize(resource.size);
    std::memcpy(resource.contents.data() + region.offset, resource.contents.data(),
                std::min(given, region.texels * region.plane->texel_bytes));
  }
}

}  // namespace

Resource& ResourceReader::declare_resource() {
  const std::string_view name = tokens_.word("a name");
  ResourceId& id = context_.declare(context_.resources, name);
  id = test_.add(Resource{.name = std::string(name)});
  return test_[id];
}

bool ResourceReader::read_image_option(ImageShape& shape) {
  const auto extent = [&](std::string_view what) {
    const uint32_t value = tokens_.integer(what, kMaxImageExtent);
    if (value == 0) tokens_.fail("{} cannot be zero", what);
    return value;
  };
  if (tokens_.accept("WIDTH")) {
    shape.width = extent("the width");
  } else if (tokens_.accept("HEIGHT")) {
    shape.height = extent("the height");
  } else if (tokens_.accept("DEPTH")) {
    shape.depth = extent("the depth");
  } else if (tokens_.accept("LAYERS")) {
    shape.layers = extent("the number of layers");
  } else if (tokens_.accept("MIP_LEVELS")) {
    shape.levels = tokens_.integer("the number of mip levels", std::bit_width(kMaxImageExtent));
  } else if (tokens_.accept("SAMPLES")) {
    shape.samples = tokens_.integer("the number of samples", kMaxSamples);
    if (!std::has_single_bit(shape.samples)) tokens_.fail("SAMPLES must be a power of two");
  } else if (tokens_.peek().starts_with("DIM_")) {
    shape.view_type = static_cast<VkImageViewType>(
        tokens_.choice({"DIM_1D", "DIM_2D", "DIM_3D", "DIM_CUBE", "DIM_1D_ARRAY", "DIM_2D_ARRAY",
                        "DIM_CUBE_ARRAY"}));
  } else {
    return false;
  }
  return true;
}

void ResourceReader::read_buffer() {
  Resource& resource = declare_resource();
  if (tokens_.choice({"DATA_TYPE", "FORMAT"}) == 1) {
    resource.type = tokens_.to_format(tokens_.word("a format")).data_type();
    while (read_image_option(resource.shape)) continue;
    if (tokens_.accept("FILE")) read_data_file(resource);
    while (read_image_option(resource.shape)) continue;
    if (resource.shape.width != 0) reserve_image(test_, resource, tokens_);
    return;
  }
  const std::string_view type_name = tokens_.word("a type");
  const bool std140 = tokens_.accept("STD140");
  if (!std140) tokens_.accept("STD430");
  resource.type = types_.find(type_name, std140).type;
  uint64_t elements = 0;
  if (tokens_.accept("SIZE")) {
    elements = tokens_.integer("the number of elements", UINT32_MAX);
  } else if (tokens_.peek() == "WIDTH") {
    while (read_image_option(resource.shape)) continue;
    // An image this large is refused later anyway, and clamping keeps its size from overflowing.
    elements = std::min<uint64_t>(resource.shape.texels(0), UINT32_MAX);
  }
  read_initializer(resource, elements);
}

void ResourceReader::read_image() {
  Resource& resource = declare_resource();
  ImageShape& shape = resource.shape;
  while (true) {
    if (tokens_.accept("FORMAT")) {
      resource.type = tokens_.to_format(tokens_.word("a format")).data_type();
    } else if (tokens_.accept("DATA_TYPE")) {
      const TexelFormat* format =
          find_format(types_.find(tokens_.word("a type"), false).type.format);
      if (format == nullptr) tokens_.fail("no image format has that type");
      resource.type = format->data_type();
    } else if (!read_image_option(shape)) {
      break;
    }
  }
  const bool is_cube = shape.view_type == VK_IMAGE_VIEW_TYPE_CUBE ||
                       shape.view_type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
  const bool is_line =
      shape.view_type == VK_IMAGE_VIEW_TYPE_1D || shape.view_type == VK_IMAGE_VIEW_TYPE_1D_ARRAY;
  if (shape.layers > 1 && shape.view_type < VK_IMAGE_VIEW_TYPE_1D_ARRAY)
    tokens_.fail("LAYERS needs an array, such as DIM_2D_ARRAY");
  if (shape.depth > 1 && shape.view_type != VK_IMAGE_VIEW_TYPE_3D)
    tokens_.fail("DEPTH needs DIM_3D");
  if (shape.height > 1 && is_line) tokens_.fail("an image of one dimension has no HEIGHT");
  if (is_cube && shape.width != shape.height)
    tokens_.fail("a cube's WIDTH and HEIGHT must be equal");
  if (is_cube) shape.layers *= kCubeFaces;
  reserve_image(test_, resource, tokens_);
  if (tokens_.at_end_of_statement()) return;

  const uint64_t size = resource.size;
  read_initializer(resource, shape.texels(0));
  const uint64_t given = resource.contents.size();
  if (given != 0 && given != size && given != shape.texels(0) * resource.type.stride) {
    tokens_.fail("'{}' has {} texels, but its data has {}", resource.name, shape.texels(0),
                 given / resource.type.stride);
  }
}

void ResourceReader::read_initializer(Resource& resource, uint64_t elements) {
  reserve_bytes(test_, resource, elements * resource.type.stride, tokens_);
  const size_t kind = tokens_.choice({"DATA", "FILE", "FILL", "SERIES_FROM"});
  if (kind == 0) return read_data(resource, tokens_, true);
  if (kind == 1) return read_data_file(resource);
  if (elements == 0) tokens_.fail("FILL and SERIES_FROM need a SIZE above zero");
  if (kind == 2) return read_fill(resource, elements);
  read_series(resource, elements);
}

void ResourceReader::read_data(Resource& resource, Tokens& tokens, bool until_end) {
  const DataType& type = resource.type;
  Bytes& contents = resource.contents;
  size_t field = 0;
  while (until_end ? tokens.next_in_block("DATA") : tokens.next_statement()) {
    if (field == 0) {
      if (contents.size() > kMaxResourceBytes) break;
      contents.resize(contents.size() + type.stride);
    }
    type.fields[field].store(&contents[contents.size() - type.stride],
                             tokens.value(type.fields[field]));
    field = (field + 1) % type.fields.size();
  }
  reserve_bytes(test_, resource, contents.size(), tokens);
  if (field != 0) {
    tokens.fail("the data of '{}' stops {} values into an element of {}", resource.name, field,
                type.fields.size());
  }
}

// Large contents wait for the end of the script, so that one past a limit is refused at once. Small
// ones may be push constants, which RUN copies.
void ResourceReader::generate(Resource& resource, std::function<void(Bytes&)> write) {
  if (resource.size <= kMaxPushConstantBytes) return write(resource.contents);
  postponed_[context_.resources[resource.name]] = std::move(write);
}

void ResourceReader::read_fill(Resource& resource, uint64_t elements) {
  Bytes element(resource.type.stride);
  const std::optional<double> real = parse_real(tokens_.peek());
  for (const Field& field : resource.type.fields) {
    // Scripts fill integers with "0.0" too.
    field.store(element.data(),
                real == 0.0 && !field.is_float() ? 0 : Tokens(tokens_).value(field));
  }
  tokens_.word("a value");
  if (std::ranges::all_of(element, [](uint8_t byte) { return byte == 0; })) return;
  generate(resource, [=](Bytes& contents) {
    contents = element;
    contents.resize(elements * element.size());
    repeat_first_element(contents, element.size());
  });
}

void ResourceReader::read_series(Resource& resource, uint64_t elements) {
  if (resource.type.fields.size() != 1) tokens_.fail("SERIES_FROM needs a scalar type");
  const Field field = resource.type.fields[0];
  const Field wide{.bits = 64, .numeric = field.numeric};
  const uint64_t first = tokens_.value(wide);
  tokens_.expect("INC_BY");
  const uint64_t step = tokens_.value(wide);
  generate(resource, [=, this, stride = resource.type.stride](Bytes& contents) {
    contents.resize(elements * stride);
    uint64_t value = first;
    for (uint64_t i = 0; i < elements; ++i) {
      field.store(&contents[i * stride],
                  field.is_float() ? tokens_.float_to_bits(wide.number(value), field) : value);
      value = field.is_float() ? std::bit_cast<uint64_t>(wide.number(value) + wide.number(step))
                               : value + step;
    }
  });
}

void ResourceReader::read_data_file(Resource& resource) {
  if (tokens_.accept("TEXT")) {
    const std::string_view name = tokens_.word("a path");
    const std::string text = context_.load_text(name);
    Tokens tokens(text, context_.path_beside_script(name), 1, Dialect::kAmber);
    return read_data(resource, tokens, false);
  }
  const bool is_png = !tokens_.accept("BINARY");
  if (is_png) tokens_.accept("PNG");
  const std::string_view name = tokens_.word("a path");
  const std::string data = context_.load_binary(name);
  if (is_png) {
    auto picture = attempt([&] { return decode_png(data); });
    if (!picture) tokens_.fail("{}: {}", name, picture.error().what());
    resource.shape.width = picture->width;
    resource.shape.height = picture->height;
    resource.contents = std::move(picture->rgba);
  } else {
    resource.contents.assign(data.begin(), data.end());
  }
  reserve_bytes(test_, resource, resource.contents.size(), tokens_);
}

void ResourceReader::finish() {
  for (const auto& [id, write] : postponed_) {
    Resource& resource = test_[id];
    write(resource.contents);
    // Attaching it to a framebuffer may have made it smaller.
    if (resource.contents.size() > resource.size) resource.contents.resize(resource.size);
  }
  for (Resource& resource : test_.resources) fill_missing_levels(resource);
}

}  // namespace lockstep::harness::script::amber
