// Assembly text in the syntax of Intel's IGA. Errors are thrown.
//
// IGA cannot write everything that the chip can run, so there are two additions:
//  - Align16 swizzles and write masks: `r1.0<1>.xz:f`, `r2.0<4>.xyxy:f`, with `{Align16}`.
//  - A comment that opens with `//!` carries what IGA's text loses: `sfid=N` for a send whose
//    extended descriptor is in a0, `align16=xyxy,zwzw` for the swizzles of an instruction that IGA
//    shows as Align1, and `xor=LOW,HIGH` for unused fields that are not as Mesa leaves them.
#pragma once

#include <string>
#include <string_view>

#include "isa/common/assembler.h"
#include "isa/gen/instruction.h"

namespace lockstep::isa::gen {

Listing disassemble(CodeView code, const Model& model = kSkylake);
Code assemble(std::string_view text, std::string_view file, SourceLines* lines = nullptr,
              const Model& model = kSkylake);

// Without comments. Branch targets are named after their offsets, given the instruction's own.
std::string to_text(const Instruction& instruction, uint32_t offset = 0,
                    const Model& model = kSkylake);
std::string register_name(const Operand& operand);

}  // namespace lockstep::isa::gen
