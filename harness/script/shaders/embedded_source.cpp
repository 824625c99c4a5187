#include "harness/script/shaders/embedded_source.h"

#include <map>

#include "harness/script/shaders/spirv.h"

namespace lockstep::harness::script {
namespace {

std::string string_at(const SpirvInstruction& in, size_t word) {
  if (word >= in.size()) return "";
  const std::string_view bytes(reinterpret_cast<const char*>(&in[word]), (in.size() - word) * 4);
  return std::string(bytes.substr(0, bytes.find('\0')));
}

}  // namespace

EmbeddedSource embedded_source(std::span<const uint32_t> module) {
  std::map<uint32_t, std::string> strings;
  EmbeddedSource source;
  unsigned sources = 0;
  for (const SpirvInstruction in : instructions_of(module)) {
    if (in.op() == spv::OpString && in.size() > 1) strings[in[1]] = string_at(in, 2);
    if (in.op() == spv::OpSource && ++sources == 1 && in.size() > 3)
      source = {strings[in[3]], string_at(in, 4)};
    if (in.op() == spv::OpSourceContinued && sources == 1) source.text += string_at(in, 1);
    if (in.op() == spv::OpLine && in.size() > 1 && source.file.empty())
      source.file = strings[in[1]];
  }
  // For SPIR-V 1.0, glslang puts its options in comments above the text.
  constexpr std::string_view kStart = "#line 1\n";
  if (const size_t start = source.text.find(kStart);
      source.text.starts_with("// OpModuleProcessed") && start != std::string::npos)
    source.text.erase(0, start + kStart.size());
  return source;
}

}  // namespace lockstep::harness::script
