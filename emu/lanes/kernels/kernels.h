// The functions that run steps, each compiled for the widest vectors that the host has.
#pragma once

#include "emu/lanes/ir/draft.h"
#include "emu/lanes/kernels/frame.h"

namespace lockstep::emu::lanes {

inline constexpr unsigned kMaxCallOperands = 12;

// `step` has its operands already.
Kernel kernel_for(const Node& node, const Step& step);

Step mode_step(FloatMode mode);
void set_float_mode(Frame& frame, FloatMode mode);

// Folds constants with the very kernel that would have run.
uint32_t evaluate(Op op, FloatMode mode, uint32_t a, uint32_t b, uint32_t c);

unsigned host_vector_lanes();
void fill_words(uint32_t* words, size_t count, uint32_t word);

// By kind, a file each.
Kernel integer_kernel(Op op, bool scalar);
Kernel float_kernel(Op op, bool scalar);
LaneFunction double_function(WideOp op);  // From kFAdd on.
Kernel compare_kernel(Compare compare, bool scalar);
Kernel mask_kernel(Code code, MaskOp op);
Kernel movement_kernel(const Node& node, const Step& step);
Kernel memory_kernel(Code code, bool scalar);
Kernel image_kernel();

}  // namespace lockstep::emu::lanes
