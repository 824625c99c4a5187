// Walks a SPIR-V module that has passed the validator.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/spirv.hpp>

namespace lockstep::harness::script {

inline constexpr size_t kSpirvHeaderWords = 5;

// The words of one instruction, from its opcode on.
struct SpirvInstruction : std::span<const uint32_t> {
  spv::Op op() const { return empty() ? spv::OpNop : spv::Op(front() & spv::OpCodeMask); }
};

std::vector<SpirvInstruction> instructions_of(std::span<const uint32_t> module);

bool declares_built_in(std::span<const uint32_t> module, spv::BuiltIn built_in);

}  // namespace lockstep::harness::script
