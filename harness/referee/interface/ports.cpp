#include "harness/referee/interface/ports.h"

#include <algorithm>

#include "support/bits.h"
#include "support/error.h"

namespace lockstep::harness::referee {
namespace {

using spirv::Module;
using spv::Decoration;

void decorate(const Module& module, uint32_t id, uint32_t member, Port& port) {
  if (const auto built_in = module.decoration(id, Decoration::BuiltIn, member)) {
    port.built_in = static_cast<spv::BuiltIn>(*built_in);
    port.word = 0;
  }
  if (const auto location = module.decoration(id, Decoration::Location, member))
    port.word = 4 * *location;
  port.word += module.decoration(id, Decoration::Component, member).value_or(0);
  port.is_flat |= module.has(id, Decoration::Flat, member);
  port.is_linear |= module.has(id, Decoration::NoPerspective, member);
  port.is_centroid |= module.has(id, Decoration::Centroid, member);
  port.is_per_sample |= module.has(id, Decoration::Sample, member);
  port.is_relaxed |= module.has(id, Decoration::RelaxedPrecision, member);
  port.is_second_source |= module.decoration(id, Decoration::Index, member) == 1u;
}

// Returns the word after the last that the type takes.
uint32_t add_ports(const Module& module, uint32_t id, Port port, std::vector<Port>& ports) {
  const spirv::Type& type = module.type(id);
  const uint32_t component = port.word % 4;
  if (type.bits != 0) {
    ports.push_back(port);
    return port.word + (type.bits == 64 ? 2 : 1);
  }
  for (uint32_t i = 0; i < type.count; ++i) {
    port.word = add_ports(module, type.element, port, ports);
    if (type.op != spv::Op::OpTypeVector && !port.built_in)
      port.word = align_up(port.word, 4) + component;
  }
  for (uint32_t i = 0; i < type.members.size(); ++i) {
    Port member = port;
    decorate(module, id, i, member);
    port.word = align_up(add_ports(module, type.members[i], member, ports), 4);
  }
  return type.op == spv::Op::OpTypeVector || port.built_in ? port.word : port.word - component;
}

}  // namespace

std::vector<Port> ports_of(const Module& module, const spirv::Variable& variable) {
  if (module.type(variable.pointee).scalars > 2 * kLocatedWords)
    unsupported("so large an input or output");
  Port first;
  decorate(module, variable.id, Module::kWhole, first);
  std::vector<Port> ports;
  add_ports(module, variable.pointee, first, ports);
  return ports;
}

std::optional<uint32_t> varying_of(const Port& port) {
  if (port.word >= (port.built_in ? kMaxDistances : kLocatedWords))
    unsupported("over 32 locations, or 8 distances");
  if (!port.built_in) return port.word;
  if (port.built_in == spv::BuiltIn::ClipDistance) return kLocatedWords + port.word;
  if (port.built_in == spv::BuiltIn::CullDistance) return kLocatedWords + kMaxDistances + port.word;
  return std::nullopt;
}

std::optional<uint32_t> handed_word(const Port& port) {
  constexpr uint32_t kPosition = kLocatedWords + 2 * kMaxDistances;
  if (port.built_in == spv::BuiltIn::Position) return kPosition + port.word;
  if (port.built_in == spv::BuiltIn::PointSize) return kPosition + 4;
  return varying_of(port);
}

std::optional<spirv::Variable> vertex_of(const Module& module, isa::Stage stage,
                                         const spirv::Variable& variable) {
  const bool takes_primitives = stage == isa::Stage::kEvaluation || stage == isa::Stage::kGeometry;
  const bool has_vertices = stage == isa::Stage::kControl ||
                            (takes_primitives && variable.storage == spv::StorageClass::Input);
  if (!has_vertices || !module.type(variable.pointee).is_array()) return std::nullopt;
  spirv::Variable vertex = variable;
  vertex.pointee = module.type(variable.pointee).element;
  uint32_t block = vertex.pointee;
  while (module.type(block).is_array()) block = module.type(block).element;
  if (module.has(variable.id, Decoration::Patch) || module.has(block, Decoration::Patch, 0) ||
      !handed_word(ports_of(module, vertex).at(0)))
    return std::nullopt;
  return vertex;
}

Varyings varyings_of(const Module& module, isa::Stage stage, spv::StorageClass storage) {
  Varyings words;
  const bool is_all_written = storage == spv::StorageClass::Input || stage == isa::Stage::kControl;
  for (const spirv::Variable& variable : module.used_variables()) {
    if (variable.storage != storage) continue;
    for (const Port& port :
         ports_of(module, vertex_of(module, stage, variable).value_or(variable))) {
      const std::optional<uint32_t> word = handed_word(port);
      if (word &&
          (is_all_written || varying_of(port) || count_written(module, *port.built_in) != 0))
        words.set(*word);
    }
  }
  return words;
}

// glslang declares every member of gl_PerVertex, whether or not the shader writes it.
uint32_t count_written(const Module& module, spv::BuiltIn built_in) {
  for (const spirv::Variable& variable : module.used_variables()) {
    if (variable.storage != spv::StorageClass::Output) continue;
    const uint32_t count =
        std::ranges::count(ports_of(module, variable), built_in, &Port::built_in);
    const auto names_it = [&](const spirv::Instruction* in) {
      const bool is_chain =
          in->op == spv::Op::OpAccessChain || in->op == spv::Op::OpInBoundsAccessChain;
      if ((!is_chain && in->op != spv::Op::OpStore) || (*in)[0] != variable.id) return false;
      return !is_chain ||
             module.decoration(variable.pointee, Decoration::BuiltIn,
                               module.constant_word((*in)[1])) == static_cast<uint32_t>(built_in);
    };
    if (count != 0 && (module.type(variable.pointee).members.empty() ||
                       std::ranges::any_of(module.reachable(), names_it)))
      return count;
  }
  return 0;
}

}  // namespace lockstep::harness::referee
