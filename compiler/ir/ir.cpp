#include "compiler/ir/ir.h"

#include "compiler/ir/image.h"
#include "support/bits.h"

namespace lockstep::compiler::ir {

bool is_pure(const Instruction& instruction) {
  switch (instruction.op) {
    case Op::kLoadBuffer:
    case Op::kLoadGlobal: return instruction.as<Memory>().access == kReadOnly;
    case Op::kImageLoad: return instruction.as<Image>().access == kReadOnly;
    default: return has(instruction.op, kPure);
  }
}

bool contains(const Shader& shader, Op op) {
  for (const Instruction& instruction : shader.instructions) {
    if (instruction.op == op) return true;
  }
  return false;
}

std::vector<uint32_t> count_uses(const Shader& shader) {
  std::vector<uint32_t> uses(shader.size());
  for (const Instruction& instruction : shader.instructions) {
    for (const Value operand : shader.operands(instruction)) ++uses[operand.index];
  }
  return uses;
}

std::vector<Value> match_markers(const Shader& shader) {
  std::vector<Value> partners(shader.size());
  std::vector<Value> ifs;
  std::vector<Value> loops;  // Each open loop, followed by its breaks.
  for (Value at(0); at.index < shader.size(); ++at.index) {
    switch (shader.op(at)) {
      case Op::kIf: ifs.push_back(at); break;
      case Op::kElse: partners[ifs.back().index] = at; break;
      case Op::kEndIf:
        partners[partners[ifs.back().index].index] = at;
        partners[at.index] = ifs.back();
        ifs.pop_back();
        break;
      case Op::kLoop:
      case Op::kBreak: loops.push_back(at); break;
      case Op::kEndLoop:
        for (bool closed = false; !closed; loops.pop_back()) {
          partners[loops.back().index] = at;
          partners[at.index] = loops.back();
          closed = shader.op(loops.back()) == Op::kLoop;
        }
        break;
      default: break;
    }
  }
  return partners;
}

unsigned count_phis(const Shader& shader, Value marker) {
  uint32_t end = marker.index + 1;
  while (end < shader.size() && shader.instructions[end].op == Op::kPhi) ++end;
  return end - marker.index - 1;
}

SplitOffset split_offset(const Shader& shader, Value offset) {
  const unsigned bits = shader.bits(offset);
  if (const auto constant = shader.constant(offset)) return {Value(), sign_extend(*constant, bits)};
  if (shader.op(offset) == Op::kIAdd) {
    if (const auto constant = shader.constant(shader.operand(offset, 1))) {
      return {shader.operand(offset, 0), sign_extend(*constant, bits)};
    }
  }
  return {offset, 0};
}

ImageAccess unpack_image(const Instruction& instruction, Values operands) {
  ImageAccess access{.image = instruction.as<Image>()};
  unsigned next = 0;
  for_each_bit(access.image.present, [&](unsigned operand) { access[operand] = operands[next++]; });
  return access;
}

bool needs_helpers(const Instruction& instruction) {
  if (instruction.op == Op::kSample) {
    return (instruction.as<Image>().present & (1U << kLod | 1U << kDdxX)) == 0;
  }
  return instruction.op == Op::kQueryLod || has(instruction.op, kQuad);
}

}  // namespace lockstep::compiler::ir
