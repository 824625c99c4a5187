#include "emu/gcn/load.h"

#include "emu/gcn/hazard/rules.h"
#include "emu/gcn/timing.h"
#include "emu/gcn/translate.h"

namespace lockstep::emu::gcn {
namespace {

std::shared_ptr<const Shader> load(isa::CodeView code, const StageState& state) {
  const Interface interface = make_interface(state);
  const Model& model = *program_state(state).model;
  const auto program = std::make_shared<const Program>(decode_reachable(code, 0, model));
  const size_t size = program->empty() ? 0 : program->back().offset + program->back().size;
  return std::make_shared<const Shader>(Shader::Definition{
      .target = model.target,
      .code = {code.begin(), code.begin() + size},
      .interface = interface,
      .rules = make_rules(program, LaunchFacts{interface.stage, program_state(state)}),
      .translate = [=](lanes::Builder& builder) { translate(builder, *program, state); },
      .describe_timing =
          [=] {
            return describe_timing(*program, program_state(state).model->target, demand(state));
          },
  });
}

}  // namespace

std::shared_ptr<const Shader> load_compute(isa::CodeView code, const ComputeState& state) {
  return load(code, state);
}

std::shared_ptr<const Shader> load_vertex(isa::CodeView code, const VertexState& state) {
  return load(code, state);
}

std::shared_ptr<const Shader> load_fragment(isa::CodeView code, const FragmentState& state) {
  return load(code, state);
}

std::vector<uint32_t> launch_uniforms(std::span<const uint32_t> user_data,
                                      isa::GpuAddress code_address, isa::GpuAddress border_colors) {
  std::vector<uint32_t> words(kUserDataUniform);
  // The program counter has no sign extension: Mesa makes buffer descriptors of it as it is.
  words[kCodeAddressUniform] = extract_bits(raw(code_address), 0, 32);
  words[kCodeAddressUniform + 1] = extract_bits(raw(code_address) & Memory::kAddressMask, 32, 32);
  words[kBorderTableUniform] = extract_bits(raw(border_colors), 0, 32);
  words[kBorderTableUniform + 1] = extract_bits(raw(border_colors), 32, 32);
  words.insert(words.end(), user_data.begin(), user_data.end());
  return words;
}

}  // namespace lockstep::emu::gcn
