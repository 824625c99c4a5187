#include <algorithm>

#include "compiler/common/line_table.h"
#include "compiler/gen/assembly.h"
#include "isa/gen/codec.h"

namespace lockstep::compiler::gen {
namespace {

constexpr size_t kMaxCopiedTest = 3;

bool is_pow(const Emitted& emitted) { return emitted.instruction.function == MathFunction::kPow; }

bool writes_two_registers(const isa::gen::Instruction& instruction) {
  if (instruction.is_send()) return instruction.send.response_length() > 1;
  const isa::gen::Operand& dst = instruction.dst;
  return instruction.is_alu() &&
         instruction.exec_size * dst.region.horizontal * size_of(dst.type) > kGrfBytes;
}

// The conditional back edge takes the place of an exit that comes last, or follows a copy of a
// short test that comes first.
void rotate_loop(std::vector<Block>& blocks, uint32_t back) {
  Emitted& back_edge = blocks[back].instructions.back();
  const uint32_t head = blocks[back].target;
  // A `break` leads to the `while` itself.
  const uint32_t exit = back_edge.is(Opcode::kWhile) ? back : back + 1;
  const auto leaves = [&](const Block& block) {
    if (!block.branches() || block.target != exit) return false;
    const isa::gen::Instruction& branch = block.instructions.back().instruction;
    if (branch.predicate != isa::gen::Predicate::kNormal) return false;
    back_edge.instruction.predicate = branch.predicate;
    back_edge.instruction.invert_predicate = !branch.invert_predicate;
    back_edge.instruction.flag = branch.flag;
    return true;
  };
  std::vector<Emitted>& latch = blocks[back - 1].instructions;
  if (latch.empty() && back >= head + 2 && leaves(blocks[back - 2]))
    return blocks[back - 2].instructions.pop_back();

  std::vector<Emitted> test;
  uint32_t first = head;
  for (; test.size() <= kMaxCopiedTest + 1 && first < back; ++first) {
    test.insert(test.end(), blocks[first].instructions.begin(), blocks[first].instructions.end());
    if (blocks[first].branches()) break;
  }
  if (!blocks[first].branches() || first == back || test.size() > kMaxCopiedTest + 1) return;
  test.pop_back();
  uint32_t last = back - 1;
  while (blocks[last].instructions.empty()) --last;
  const auto is_alu = [](const Emitted& each) { return each.instruction.is_alu(); };
  if (!std::ranges::all_of(test, is_alu) || is_pow(blocks[last].instructions.back()) ||
      !leaves(blocks[first]))
    return;
  for (const Emitted& each : test) latch.push_back({each.instruction, back_edge.line});
  blocks[back].target = first + 1;
}

}  // namespace

void insert_nops(Assembly& assembly) {
  bool follows_pow = false;
  for (Block& block : assembly.blocks) {
    std::vector<Emitted>& instructions = block.instructions;
    for (auto at = instructions.begin(); at != instructions.end(); ++at) {
      // The instruction after a pow must not write two registers.
      if (follows_pow && writes_two_registers(at->instruction))
        at = instructions.insert(at, {.line = at->line});
      follows_pow = is_pow(*at);
    }
    if (!block.branches() || !instructions.back().is(Opcode::kElse)) continue;
    // An else that jumps straight to the endif may skip it, so it lands on something before.
    const Emitted& endif = assembly.blocks[instructions.back().instruction.uip].instructions[0];
    assembly.blocks[block.target].instructions.push_back({.line = endif.line});
  }
}

void rotate_loops(Assembly& assembly) {
  for (uint32_t index = 0; index < assembly.size(); ++index) {
    if (assembly.blocks[index].branches() && assembly.blocks[index].target < index)
      rotate_loop(assembly.blocks, index);
  }
}

void encode(Assembly& assembly, CompiledStage& compiled) {
  const std::vector<uint32_t> starts = assembly.starts();
  std::vector<isa::gen::Instruction> code;
  code.reserve(starts.back());
  for (const Block& block : assembly.blocks) {
    for (const Emitted& emitted : block.instructions) code.push_back(emitted.instruction);
    if (!block.branches()) continue;
    code.back().jip = starts[block.target];
    if (code.back().has_uip()) code.back().uip = starts[code.back().uip];
  }
  isa::gen::EncodedProgram encoded = isa::gen::encode_program(code, *assembly.model);
  compiled.code = std::move(encoded.code);
  for (const Block& block : assembly.blocks) {
    for (const Emitted& emitted : block.instructions)
      note_line(compiled, encoded.offsets[compiled.statistics.instructions++], emitted.line);
  }
  compiled.statistics.nops = std::ranges::count(code, Opcode::kNop, &isa::gen::Instruction::opcode);
  compiled.statistics.syncs =
      std::ranges::count(code, Opcode::kSync, &isa::gen::Instruction::opcode);
}

}  // namespace lockstep::compiler::gen
