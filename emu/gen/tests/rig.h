// Stands in for a driver: memory, a binding table, and launches of assembly text.
#pragma once

#include "emu/gen/load.h"
#include "emu/tests/bench.h"
#include "isa/gen/descriptors.h"
#include "isa/gen/text.h"

namespace lockstep::emu::gen {

using namespace isa::gen;
using testing::describe_all;
using testing::Words;

inline constexpr std::string_view kEndOfThread =
    "(W) send (8) null:uw r127 0x27 0x02000010 {EOT}\n";

class Rig : public testing::Bench {
 public:
  static constexpr unsigned kSurfaces = 8;

  // The binding table comes first, and surface N's state is at 64 * (N + 1).
  void bind(unsigned index, const SurfaceState& state) {
    const unsigned word = state.size() * (index + 1);
    surfaces_.words[index] = 4 * word;
    std::ranges::copy(state, &surfaces_.words[word]);
  }

  Buffer& bind_buffer(unsigned index, std::vector<uint32_t> words) {
    Buffer& buffer = add_buffer(std::move(words));
    bind(index, encode_buffer(buffer.whole()));
    return buffer;
  }

  isa::ImageView add_image(const isa::ImageShape& shape, Buffer*& buffer) {
    const isa::ImageLayout layout = image_layout(shape);
    buffer = &add_buffer(std::vector<uint32_t>(layout.bytes / 4));
    return {.address = buffer->address,
            .extent = shape.extent,
            .layout = layout,
            .format = shape.format};
  }

  void set_sampler(const isa::Sampler& sampler) {
    std::ranges::copy(encode_sampler(sampler), samplers_.words.begin());
  }

  Launch launch(std::shared_ptr<const Shader> shader, std::span<const uint32_t> constants = {}) {
    return {std::move(shader),
            launch_uniforms({surfaces_.address, samplers_.address, surfaces_.address}, constants)};
  }

  // Returns the findings.
  std::string compute(std::string_view text, const ComputeState& state, uint32_t workgroups = 1,
                      std::span<const uint32_t> constants = {}) {
    findings.clear();
    dispatch(
        device(),
        launch(load_compute(assemble(text, "test.s", nullptr, *state.model), state), constants),
        {{workgroups, 1, 1}});
    return describe_all(findings);
  }

 private:
  Buffer& surfaces_ = add_buffer(std::vector<uint32_t>(16 * (kSurfaces + 1)));
  Buffer& samplers_ = add_buffer(std::vector<uint32_t>(4));
};

}  // namespace lockstep::emu::gen
