// A graph as the chip's own assembly, and back. A comment marks each branch that is divergent.
// These ask of the target's `Assembly`, which is a Graph: `target()`, and `encode(assembly,
// stage)`.
#pragma once

#include <map>

#include "compiler/cfg/graph.h"
#include "compiler/compiler.h"
#include "isa/common/scanner.h"
#include "isa/isa.h"

namespace lockstep::compiler::cfg {

inline constexpr std::string_view kDivergent = "// divergent";

template <class Assembly>
std::string print(Assembly assembly) {
  CompiledStage compiled;
  encode(assembly, compiled);
  isa::Listing listing = isa::disassemble(assembly.target(), compiled.code).value();
  const std::vector<uint32_t> starts = assembly.starts();
  for (uint32_t index = 0; index < assembly.size(); ++index) {
    if (assembly.blocks[index].branches() && assembly.blocks[index].divergent)
      listing[starts[index + 1] - 1].text += fmt::format("  {}", kDivergent);
  }
  return isa::to_text(listing);
}

// Starts a block at each label and after each branch. `decode(code, offset)` gives an instruction,
// and the offset that it branches to. Throws if the text does not assemble.
template <class Assembly, class Decode>
Assembly parse(std::string_view text, Decode decode, Assembly assembly = {}) {
  isa::SourceLines lines;
  const isa::Code code = isa::assemble(assembly.target(), text, "code", &lines).value();
  std::vector<std::string_view> source{""};
  isa::scan_lines(text, "code", [&](std::string_view line, uint32_t) { source.push_back(line); });
  std::map<int64_t, uint32_t> blocks;  // By offset.
  for (const auto& [offset, number] : lines) {
    const bool is_labelled = source[number - 1].ends_with(':');  // On a line of its own.
    if (offset == 0 || is_labelled || assembly.blocks.back().branches())
      blocks[offset] = assembly.start_block();
    auto& block = assembly.blocks.back();
    const auto [emitted, target] = decode(code, offset);
    block.instructions.emplace_back(emitted).line = number;
    block.target = target;
    block.divergent = source[number].ends_with(kDivergent);
  }
  for (auto& block : assembly.blocks) block.target = block.branches() ? blocks.at(block.target) : 0;
  return assembly;
}

// Runs the passes of one list, and prints after each under `--debug print`.
template <class Assembly>
class Passes {
 public:
  Passes(Assembly& assembly, const Options& options) : assembly_(assembly), options_(options) {
    print_after("expand");
  }

  template <class Pass, class... Arguments>
  void run(std::string_view name, Pass pass, Arguments&&... arguments) {
    pass(assembly_, std::forward<Arguments>(arguments)...);
    print_after(name);
  }

 private:
  void print_after(std::string_view name) const {
    if (options_.debug.print) print_pass(options_, name, print(assembly_));
  }

  Assembly& assembly_;
  const Options& options_;
};

}  // namespace lockstep::compiler::cfg
