// The fields of the commands and state that launch compute work, from Mesa's gen90.xml. A command's
// dwords are counted from its header.
#pragma once

#include <span>

#include "isa/common/field.h"
#include "isa/gen/launch.h"

namespace lockstep::isa::gen::command {

inline constexpr Field kLength{0, 0, 8};  // Two less than the dwords.
inline constexpr Field kLongLength{0, 0, 9};

namespace batch_start {
inline constexpr Field kPredicated{0, 15}, kSecondLevel{0, 22};
}

namespace store_register {
inline constexpr Field kPredicated{0, 21};
}

namespace alu {  // An instruction of MI_MATH.
inline constexpr Field kOperand2{0, 0, 10}, kOperand1{0, 10, 10}, kOpcode{0, 20, 12};
}

namespace set_predicate {
inline constexpr Field kCompare{0, 0, 2}, kCombine{0, 3, 2}, kLoad{0, 6, 2};
}

namespace semaphore_wait {
inline constexpr Field kCompare{0, 12, 3}, kPollsRegister{0, 16};
}

namespace pipeline_select {
inline constexpr Field kPipeline{0, 0, 2}, kWritesPipeline{0, 9};
}

namespace pipe_control {
inline constexpr Field kPostSync{1, 14, 2}, kWritesRegister{1, 23};
}

// Each says whether the address in its dword and the next is to be taken.
namespace state_base {
inline constexpr Field kSurface{4, 0}, kDynamic{6, 0}, kInstruction{10, 0}, kBindless{16, 0};
}

namespace front_end {
inline constexpr Field kScratchSize{1, 0, 4};
}

namespace media_load {
inline constexpr Field kBytes{2, 0, 17}, kOffset{3, 0, 32};
}

namespace walker {
inline constexpr unsigned kDwords = 15;
inline constexpr Field kPredicated{0, 8}, kIndirect{0, 10};
inline constexpr Field kDescriptor{1, 0, 6}, kIndirectDataBytes{2, 0, 17};
inline constexpr Field kLastThread{4, 0, 6}, kHeightAndDepth{4, 8, 14}, kSimd{4, 30, 2};
inline constexpr Field kStart[] = {{5, 0, 32}, {8, 0, 32}, {11, 0, 32}};
inline constexpr Field kEnd[] = {{7, 0, 32}, {10, 0, 32}, {12, 0, 32}};
inline constexpr Field kRightExecutionMask{13, 0, 32};
}  // namespace walker

namespace interface_descriptor {
inline constexpr unsigned kDwords = 8;
inline constexpr Field kAlternateFloats{2, 16}, kSingleProgramFlow{2, 18};
inline constexpr Field kSamplerTable{3, 5, 27}, kBindingTable{4, 5, 11};  // In units of 32 bytes.
inline constexpr Field kReadOffset{5, 0, 16}, kPerThreadRegisters{5, 16, 16};
inline constexpr Field kThreads{6, 0, 10}, kSharedSize{6, 16, 5}, kBarrier{6, 21},
    kRounding{6, 22, 2};
inline constexpr Field kCrossThreadRegisters{7, 0, 8};
}  // namespace interface_descriptor

// Throws for a mode that ComputeState cannot say.
ComputeState compute_state(std::span<const uint32_t, interface_descriptor::kDwords> descriptor,
                           std::span<const uint32_t, walker::kDwords> walk, uint32_t scratch_bytes);

}  // namespace lockstep::isa::gen::command
