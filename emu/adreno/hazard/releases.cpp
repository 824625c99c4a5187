#include "emu/adreno/hazard/releases.h"

#include "isa/adreno/text.h"
#include "support/error.h"

namespace lockstep::emu::adreno {
namespace {

bool uses_local_memory(Opcode opcode) {
  using enum Opcode;
  return opcode == kLdl || opcode == kStl || opcode == kLdlw || opcode == kStlw ||
         format(opcode) == Format::kLocalAtomic;
}

}  // namespace

void Releases::step(const Program& program, uint32_t index, hazard::Findings& findings) {
  const Instruction& in = program[index];
  const auto refuse_after = [&](std::optional<uint32_t> release, const char* flag) {
    if (!release) return;
    findings.push_back({.rule = "adreno.end-of-memory",
                        .offset = offset_of(index),
                        .cause_offset = offset_of(*release),
                        .message = fmt::format("memory is used after {}", flag),
                        .remedy = fmt::format("move {} after it", flag)});
  };
  if (uses_local_memory(in.opcode)) refuse_after(local_memory_, "(eolm)");
  if (category(in.opcode) == Category::kTexture || category(in.opcode) == Category::kMemory)
    refuse_after(memory_, "(eogm)");
  if (in.eolm) local_memory_ = index;
  if (in.eogm) memory_ = index;

  const auto assign = [&](const Use& use, bool is_released) {
    registers_[use.first()] = registers_[use.end() - 1] = is_released;
  };
  for (const Use& use : program.reads(index)) {
    if (use.relative || !registers_[use.first()]) continue;
    findings.push_back({.rule = "adreno.last-use",
                        .offset = offset_of(index),
                        .reg = register_name(use.number, use.half),
                        .message = "is read after its (last) use",
                        .remedy = "put (last) only on the last read"});
  }
  // The lanes of a predicated arm say nothing of the others'.
  for (const Operand& source : in.src) {
    if (!source.last_use || source.value >= kVectorRegisters ||
        program.predication(index) != Predication::kNone)
      continue;
    assign({static_cast<uint8_t>(source.value), source.half}, true);
  }
  for (const Use& use : program.writes(index)) {
    if (use.relative) registers_.reset();
    assign(use, false);
  }
}

bool Releases::merge(const Releases& other) {
  const bool learns = (other.registers_ & ~registers_).any() ||
                      (other.local_memory_ && !local_memory_) || (other.memory_ && !memory_);
  registers_ |= other.registers_;
  if (!local_memory_) local_memory_ = other.local_memory_;
  if (!memory_) memory_ = other.memory_;
  return learns;
}

}  // namespace lockstep::emu::adreno
