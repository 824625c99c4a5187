#include "harness/script/shaders/varyings.h"

#include <re2/re2.h>

#include <map>

#include "compiler/frontend/source/tokens.h"
#include "harness/script/shaders/spirv.h"

namespace lockstep::harness::script {
namespace {

// Where each location stands in the module, by the variable's name, or for a block by its type's.
std::map<std::string, size_t> find_locations(std::span<const uint32_t> module,
                                             spv::StorageClass storage) {
  std::map<uint32_t, std::string> names;
  std::map<uint32_t, size_t> location_words;
  std::map<uint32_t, uint32_t> pointees;
  std::map<std::string, size_t> found;
  for (const SpirvInstruction in : instructions_of(module)) {
    if (in.op() == spv::OpName) names[in[1]] = reinterpret_cast<const char*>(&in[2]);
    if (in.op() == spv::OpDecorate && in[2] == spv::DecorationLocation)
      location_words[in[1]] = &in[3] - module.data();
    if (in.op() == spv::OpTypePointer) pointees[in[1]] = in[3];
    if (in.op() != spv::OpVariable || in[3] != storage || !location_words.contains(in[2])) continue;
    const uint32_t type = pointees[in[1]];
    found[names[names.contains(type) ? type : in[2]]] = location_words[in[2]];
  }
  return found;
}

}  // namespace

void match_varyings(const Shader& vertex, Shader& fragment) {
  if (vertex.language != Language::kGlsl || fragment.language != Language::kGlsl ||
      RE2::PartialMatch(compiler::frontend::without_comments(fragment.source),
                        R"(#\s*include|\blocation\b[^;]*\bin\b|\bin\s+layout\b)"))
    return;
  const auto outputs = find_locations(vertex.spirv, spv::StorageClassOutput);
  const auto inputs = find_locations(fragment.spirv, spv::StorageClassInput);
  // Give up if an input has no output of its name: it could end up at a location that is written.
  std::vector<uint32_t> moved = fragment.spirv;
  for (const auto& [name, word] : inputs) {
    if (!outputs.contains(name)) return;
    moved[word] = vertex.spirv[outputs.at(name)];
  }
  fragment.spirv = std::move(moved);
}

}  // namespace lockstep::harness::script
