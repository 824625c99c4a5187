// Lays instructions out as bytes: compacts those that can be, and resolves branches.
#include "isa/common/code.h"
#include "isa/gen/codec.h"

namespace lockstep::isa::gen {
namespace {

// The compaction tables lack `mov :d` of an immediate and `mov :f` of zero, but have equivalents.
void retype_for_compaction(Instruction& instruction) {
  Operand& source = instruction.src[0];
  Operand& dst = instruction.dst;
  if (instruction.opcode != Opcode::kMov || !source.is_immediate() || source.type != dst.type ||
      instruction.condition != Condition::kNone || instruction.saturate) {
    return;
  }
  if (dst.type == Type::kD || (dst.type == Type::kF && source.bits == 0)) {
    source.type = dst.type = Type::kUD;
  }
}

std::optional<uint64_t> try_compact(Instruction instruction, const Model& model) {
  // Mesa also compacts nop, but IGA cannot read that.
  if (!instruction.is_alu()) return std::nullopt;
  instruction.compacted = true;
  if (model.encoding == kGen9Encoding) retype_for_compaction(instruction);
  return compact(encode(instruction, model), model);
}

}  // namespace

void append(Code& code, Bits bits, bool compacted, const Model& model) {
  if (compacted) {
    const std::optional<uint64_t> word = compact(bits, model);
    if (!word) invalid("this instruction has no compacted form");
    return append_word(code, *word);
  }
  append_word(code, bits.low);
  append_word(code, bits.high);
}

EncodedProgram encode_program(std::span<const Instruction> program, const Model& model) {
  EncodedProgram out;
  out.code.reserve(program.size() * sizeof(Bits));
  out.offsets.reserve(program.size() + 1);
  for (const Instruction& instruction : program) {
    out.offsets.push_back(out.code.size());
    if (const std::optional<uint64_t> word = try_compact(instruction, model)) {
      append_word(out.code, *word);
    } else {
      append(out.code, instruction.has_jip() ? Bits{} : encode(instruction, model), false, model);
    }
  }
  out.offsets.push_back(out.code.size());

  for (size_t i = 0; i < program.size(); ++i) {
    if (!program[i].has_jip()) continue;
    Instruction branch = program[i];
    const auto distance_to = [&](int32_t index) {
      LOCKSTEP_ASSERT(index >= 0 && static_cast<size_t>(index) <= program.size());
      return static_cast<int32_t>(out.offsets[index] - branch.jump_origin(out.offsets[i]));
    };
    branch.jip = distance_to(branch.jip);
    if (branch.has_uip()) branch.uip = distance_to(branch.uip);
    const auto bytes = std::bit_cast<std::array<uint8_t, sizeof(Bits)>>(encode(branch, model));
    std::copy(bytes.begin(), bytes.end(), out.code.begin() + out.offsets[i]);
  }
  return out;
}

}  // namespace lockstep::isa::gen
