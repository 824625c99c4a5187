#include "compiler/frontend/blocks.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

namespace lockstep::compiler::frontend {
namespace {

std::string_view set_of(const Module& module, Instruction extended) {
  return module.definition(extended[3], Op::OpExtInstImport).string(2);
}

// Later versions of the set only add to version 100.
bool is_debug_line(const Module& module, Instruction in) {
  return in.op() == Op::OpExtInst && in[4] == NonSemanticShaderDebugInfo100DebugLine &&
         set_of(module, in).starts_with("NonSemantic.Shader.DebugInfo.");
}

// That in which the entry point ends. It may begin with the initializers of an included file.
SpirvId find_main_file(const Context& c) {
  SpirvId file = 0;
  for (Instruction in = c.module.definition(c.entry.function); in.op() != Op::OpFunctionEnd;
       in = in.next()) {
    if (in.op() == Op::OpLine) file = in[1];
    if (is_debug_line(c.module, in)) file = in[5];
  }
  return file;
}

}  // namespace

Ending ending_of(Context& c, SpirvId label) {
  std::optional<Instruction> merge;
  for (Instruction in = c.module.definition(label, Op::OpLabel).next();; in = in.next()) {
    c.charge(1);
    const Op op = in.op();
    if (is_terminator(op)) return {in, merge};
    if (op == Op::OpLoopMerge || op == Op::OpSelectionMerge) merge = in;
    if (op == Op::OpLabel || op == Op::OpFunctionEnd) invalid("block %{} has no terminator", label);
  }
}

Blocks::Phi& Blocks::phi(Instruction in) {
  phis_.resize(c.module.id_bound());
  Phi& found = phis_[in[2]];
  if (!found.variables) found.variables = c.new_variables(c.type(in[1]));
  return found;
}

void Blocks::store_phis(SpirvId from, SpirvId to) {
  for (Instruction in = c.module.definition(to, Op::OpLabel).next();; in = in.next()) {
    c.charge(1);
    if (in.op() == Op::OpLine || in.op() == Op::OpNoLine || in.op() == Op::OpExtInst) continue;
    if (in.op() != Op::OpPhi) return;
    Phi& state = phi(in);
    const auto pairs = static_cast<uint32_t>(in.from(3).size() / 2);
    for (uint32_t tried = 0;; ++tried) {
      if (tried == pairs) invalid("OpPhi %{} lacks its predecessor %{}", in[2], from);
      const uint32_t word = 3 + 2 * (state.next_pair++ % pairs);
      if (in[word + 1] != from) continue;
      c.store_variables(state.variables.value_or(0), c.type(in[1]), c.data(in[word]));
      break;
    }
  }
}

// Code from an included file keeps the line that called it.
void Blocks::set_line(SpirvId file, uint32_t line) {
  if (!main_file_) main_file_ = find_main_file(c);
  if (main_file_ == 0U) main_file_ = file;
  if (main_file_ == file) b.line = line;
}

void Blocks::extended_instruction(Instruction in) {
  const std::string_view set = set_of(c.module, in);
  if (set == "GLSL.std.450") {
    c.is_narrow = computes_narrowly(c, in);
    return translate_glsl_std(c, in);
  }
  if (is_debug_line(c.module, in)) return set_line(in[5], c.constant(in[6]));
  if (!set.starts_with("NonSemantic.") && !set.ends_with("DebugInfo.100")) {
    refuse("the extended instruction set {}", set);
  }
}

void Blocks::translate(Instruction in) {
  b.precise = c.all_precise ||
              (in.size() > 2 && c.module.decoration(in[2], spv::Decoration::NoContraction));
  switch (in.op()) {
    case Op::OpLine: return set_line(in[1], in[2]);
    case Op::OpNop:
    case Op::OpNoLine:
    case Op::OpLoopMerge:
    case Op::OpSelectionMerge: return;
    case Op::OpPhi:
      return c.define(in, c.load_variables(phi(in).variables.value_or(0), c.type(in[1])));
    case Op::OpExtInst: extended_instruction(in); break;
    default:
      c.is_narrow = computes_narrowly(c, in);
      if (!translate_memory(c, in) && !translate_arithmetic(c, in) && !translate_composite(c, in) &&
          !translate_image(c, in) && !translate_synchronization(c, in) &&
          !translate_subgroup(c, in) && !translate_emission(c, in)) {
        refuse("the SPIR-V instruction {}", name(in.op()));
      }
  }
}

}  // namespace lockstep::compiler::frontend
