#include "harness/script/png.h"

#include <spng.h>

#include <cstdlib>
#include <memory>

#include "harness/script/test.h"
#include "support/error.h"

namespace lockstep::harness::script {
namespace {

using Context = std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)>;

void check(int status) {
  if (status != 0) invalid("bad PNG: {}", spng_strerror(status));
}

}  // namespace

Picture decode_png(std::string_view file) {
  const Context context(spng_ctx_new(0), spng_ctx_free);
  check(spng_set_png_buffer(context.get(), file.data(), file.size()));
  spng_ihdr header{};
  check(spng_get_ihdr(context.get(), &header));
  size_t size = 0;
  check(spng_decoded_image_size(context.get(), SPNG_FMT_RGBA8, &size));
  if (size > kMaxResourceBytes)
    invalid("the picture passes the limit of {} MiB", kMaxResourceBytes >> 20);
  Picture picture{header.width, header.height, std::vector<uint8_t>(size)};
  check(spng_decode_image(context.get(), picture.rgba.data(), size, SPNG_FMT_RGBA8,
                          SPNG_DECODE_TRNS));
  return picture;
}

std::string encode_png(const Picture& picture) {
  const Context context(spng_ctx_new(SPNG_CTX_ENCODER), spng_ctx_free);
  spng_ihdr header{.width = picture.width,
                   .height = picture.height,
                   .bit_depth = 8,
                   .color_type = SPNG_COLOR_TYPE_TRUECOLOR_ALPHA};
  check(spng_set_option(context.get(), SPNG_ENCODE_TO_BUFFER, 1));
  check(spng_set_option(context.get(), SPNG_IMG_COMPRESSION_LEVEL, 3));
  check(spng_set_ihdr(context.get(), &header));
  check(spng_encode_image(context.get(), picture.rgba.data(), picture.rgba.size(), SPNG_FMT_PNG,
                          SPNG_ENCODE_FINALIZE));
  size_t size = 0;
  int status = 0;
  const std::unique_ptr<void, decltype(&std::free)> file(
      spng_get_png_buffer(context.get(), &size, &status), std::free);
  check(status);
  return {static_cast<const char*>(file.get()), size};
}

}  // namespace lockstep::harness::script
