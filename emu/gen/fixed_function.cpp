#include "emu/gen/fixed_function.h"

#include "emu/gen/wave.h"
#include "emu/launch/linkage.h"
#include "isa/gen/message.h"
#include "support/error.h"

namespace lockstep::emu::gen {

std::shared_ptr<const Shader> load_fetched_vertices(std::vector<VertexElement> elements,
                                                    std::vector<isa::Capture> captures) {
  namespace output = lanes::output;
  const unsigned words = 4 * elements.size();
  // The header and the position are kept after the varyings too, where all their words are outputs.
  const auto as_varying = [words](unsigned word) {
    return output::varying(word >= kFirstVaryingWord ? word - kFirstVaryingWord : words + word);
  };
  if (words + kFirstVaryingWord > output::kMaxVaryings)
    unsupported("{} elements without a vertex shader", elements.size());
  for (isa::Capture& capture : captures)
    capture.word = as_varying(std::min<unsigned>(capture.word, words));
  const auto translate = [=](lanes::Builder& b) {
    for (unsigned word = 0; word < words; ++word) {
      const auto copy_to = [&](unsigned to) {
        b.write(b.output(to), vertex_component(b, elements[word / 4], word % 4), b.active());
      };
      if (word == vue::kLayerWord) copy_to(output::kLayer);
      if (word / 4 == vue::kPositionSlot) copy_to(output::position(word % 4));
      copy_to(as_varying(word));
    }
    b.end();
  };
  Interface interface{.stage = isa::Stage::kVertex, .shape = {kRowDwords, 1}};
  interface.linkage = std::make_shared<const Linkage>(Linkage{.captures = std::move(captures)});
  return std::make_shared<const Shader>(Shader::Definition{
      .target = isa::Target::kGen, .interface = interface, .translate = translate});
}

uint32_t written_render_targets(const Shader& shader, const Model& model) {
  uint32_t targets = 0;
  for (const Located& located : decode_program(shader.code(), model)) {
    const Instruction& in = located.instruction;
    if (!in.is_send() || in.send.sfid != Sfid::kRenderCache) continue;
    const unsigned entry = decode_render_target_message(in.send.descriptor).surface;
    if (entry < lanes::output::kMaxColorTargets) targets |= 1u << entry;
  }
  return targets;
}

isa::ImageView render_target(const Memory& memory, const Launch& fragment, uint32_t entry) {
  const uint32_t* const base = &fragment.uniforms.at(uniform::kSurfaceStateBase);
  const Bindings bindings{.surface_state_base = isa::GpuAddress{base[0] | uint64_t{base[1]} << 32},
                          .binding_table = fragment.uniforms.at(uniform::kBindingTable)};
  return decode_render_target(bound_surface(memory, bindings, entry));
}

SurfaceState bound_surface(const Memory& memory, const Bindings& bindings, uint32_t entry) {
  if (entry >= kMaxBindingTableEntries) invalid("there is no binding table entry {}", entry);
  const uint32_t offset =
      memory.read_word(bindings.surface_state_base + bindings.binding_table + 4 * entry);
  SurfaceState state;
  memory.read(bindings.surface_state_base + (offset & ~(sizeof(SurfaceState) - 1)), state);
  return state;
}

}  // namespace lockstep::emu::gen
