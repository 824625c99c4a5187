// A bench with one descriptor set: enough to run Adreno code by hand.
#pragma once

#include <algorithm>

#include "emu/adreno/load.h"
#include "emu/tests/bench.h"
#include "isa/adreno/descriptors.h"
#include "isa/adreno/text.h"

namespace lockstep::emu::adreno {

using namespace isa::adreno;
using testing::describe_all;
using testing::Words;

class Rig : public testing::Bench {
 public:
  void bind(unsigned slot, std::span<const uint32_t> descriptor) {
    std::ranges::copy(descriptor, set_.words.begin() + slot * kDescriptorSlotBytes / 4);
  }

  Launch launch(std::shared_ptr<const Shader> shader, const Words& constants,
                const Words& shared = {}, const Words& shared_words = {}) const {
    return {std::move(shader), launch_uniforms({constants, shared, shared_words, {set_.address}})};
  }

 private:
  Buffer& set_ = add_buffer(Words(8 * kDescriptorSlotBytes / 4));
};

}  // namespace lockstep::emu::adreno
