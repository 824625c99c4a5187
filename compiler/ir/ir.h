// The shared IR: one flat list of scalar SSA instructions in program order. A value is the index of
// the instruction that defines it. Most passes build a new shader from the old one.
//
// Control flow is structured, by markers in the list; a block is the run between two markers.
//
//   if c ... else ... endif, phi*       Always with its else. Phi operands: then, else.
//   loop, phi* ... endloop, phi*        Repeats until every lane has left. Phi operands: entry and
//                                       back edge at the head; one for each break, in order, after.
//   break c                             Lanes where c holds leave the innermost loop.
//
// There is no continue, switch, call or return: a loop has one back edge, and lanes reconverge at
// each endif and endloop. The front end inlines calls, and expresses those jumps with else
// branches, loops that run once, and flags.
//
// Scopes are lexical: a value is visible until the end of the branch or loop body that defines it,
// and leaves only through a phi. The front end need not keep to that, nor make phis. It keeps
// SPIR-V's variables and phis in IR variables (Builder::load, Builder::store), and may use any
// earlier value, meaning what the lane last computed there. opt::build_ssa removes both liberties.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "compiler/ir/immediates.h"
#include "compiler/ir/opcodes.h"
#include "isa/common/primitives.h"
#include "isa/common/target.h"
#include "support/id.h"

namespace lockstep::compiler::ir {

using Value = Id<struct ValueTag>;
using Variable = Id<struct VariableTag>;
using Values = std::span<const Value>;

enum Flag : uint8_t {
  kPrecise = 1 << 0,     // No contraction, and no rewrite that changes a result.
  kNonUniform = 1 << 1,  // On a descriptor: its index may differ between lanes.
  kUnroll = 1 << 2,      // Hints on a loop.
  kDontUnroll = 1 << 3,
  // Set by opt::analyze_divergence. Of a value: active lanes may disagree. Of an if, else, endif or
  // break: they may go different ways. Of a loop or endloop: they may leave at different times.
  kDivergent = 1 << 4,
};

struct Instruction {
  Op op = Op::kUndef;
  uint8_t bits = 0;     // Of each result; 0 without one.
  uint8_t results = 0;  // Those after the first are the kResult instructions that follow.
  uint8_t flags = 0;
  uint32_t line = 0;  // In the source; 0 if unknown.
  uint32_t first_operand = 0;
  uint32_t operand_count = 0;
  uint64_t immediate = 0;  // Constants are zero-extended.

  template <class T>
  T as() const {
    return from_immediate<T>(immediate);
  }
  bool divergent() const { return (flags & kDivergent) != 0; }
  bool precise() const { return (flags & kPrecise) != 0; }
};

// Result `n` of the instruction that defines `first`.
constexpr Value result(Value first, unsigned n) { return Value(first.index + n); }

// Each is a set of widths: 16 | 32 | 64.
struct FloatControls {
  uint8_t preserve_denormals = 0;
  uint8_t flush_denormals = 0;
  uint8_t preserve_specials = 0;  // Signed zero, infinity and NaN.
  uint8_t round_toward_zero = 0;
};

// A function or private variable that is indexed at run time.
struct PrivateArray {
  uint32_t bytes = 0;
};

// Either tessellation shader may state each of these.
struct TessellationModes {
  std::optional<isa::Domain> domain;
  std::optional<isa::Spacing> spacing;
  std::optional<bool> clockwise;
  bool point_mode = false;
  uint32_t vertices = 0;  // Of the control shader's output patch.

  isa::Tessellator tessellator() const {
    return {domain.value_or(isa::Domain::kTriangles), spacing.value_or(isa::Spacing::kEqual),
            clockwise.value_or(false), point_mode};
  }
};

struct GeometryModes {
  uint32_t input_vertices = 0;
  uint32_t invocations = 1;
  uint32_t max_vertices = 0;
  uint32_t output_corners = 1;  // Points, or strips of lines or triangles.
  uint32_t streams = 1;         // Up to the last that it emits to.
  uint32_t vertex_words = 0;    // Of an emitted vertex in memory, once a target has laid it out.
};

// What transform feedback takes of a stage's outputs. Words are Slot::index().
struct Feedback {
  std::vector<isa::Capture> captures;
  std::array<uint32_t, isa::kFeedbackBuffers> strides{};  // In bytes; 0 if the buffer is unused.
  std::array<uint8_t, isa::kFeedbackBuffers> streams{};
};

struct ShaderInfo {
  isa::Stage stage = isa::Stage::kCompute;
  std::array<uint32_t, 3> workgroup_size{1, 1, 1};
  uint32_t shared_bytes = 0;
  FloatControls float_controls;
  uint8_t clip_distances = 0;
  uint8_t cull_distances = 0;
  bool early_fragment_tests = false;
  bool sample_shading = false;  // It names the sample's id or position, or a `sample` input.
  TessellationModes tessellation;
  GeometryModes geometry;
  Feedback feedback;
  std::vector<PrivateArray> arrays;
  std::vector<uint8_t> variable_bits;
  std::vector<uint32_t> constants;  // The contents of the buffer at constants_binding(stage).

  uint32_t invocations() const { return workgroup_size[0] * workgroup_size[1] * workgroup_size[2]; }
};

struct Shader {
  ShaderInfo info;
  std::vector<Instruction> instructions;
  std::vector<Value> operand_pool;

  uint32_t size() const { return static_cast<uint32_t>(instructions.size()); }
  const Instruction& operator[](Value value) const { return instructions[value.index]; }
  Instruction& operator[](Value value) { return instructions[value.index]; }

  Values operands(const Instruction& instruction) const {
    return {operand_pool.data() + instruction.first_operand, instruction.operand_count};
  }
  Values operands(Value value) const { return operands((*this)[value]); }
  Value operand(Value value, unsigned n) const {
    return operand_pool[(*this)[value].first_operand + n];
  }

  Op op(Value value) const { return (*this)[value].op; }
  unsigned bits(Value value) const { return (*this)[value].bits; }
  bool is_constant(Value value) const { return op(value) == Op::kConst; }
  std::optional<uint64_t> constant(Value value) const {
    return is_constant(value) ? std::optional((*this)[value].immediate) : std::nullopt;
  }

  // The instruction that `value` is a result of.
  Value producer(Value value) const {
    if (op(value) != Op::kResult) return value;
    return Value(value.index - static_cast<uint32_t>((*this)[value].immediate));
  }
};

// As kPure, but counts loads of read-only memory too.
bool is_pure(const Instruction& instruction);

bool contains(const Shader& shader, Op op);

// The number of uses of each value.
std::vector<uint32_t> count_uses(const Shader& shader);

// For each if, its else; for each else, its endif; for each loop and break, the endloop; for each
// endif and endloop, the if or loop.
std::vector<Value> match_markers(const Shader& shader);

// The number of phis that follow a marker.
unsigned count_phis(const Shader& shader, Value marker);

// How many of a memory access's operands say where: 2 with a descriptor, otherwise 1.
constexpr unsigned address_operands(Op op) {
  const bool descriptor = op == Op::kLoadUniform || op == Op::kLoadBuffer ||
                          op == Op::kStoreBuffer || op == Op::kAtomicBuffer;
  return descriptor ? 2 : 1;
}

// An offset as base + constant, modulo its width. There is no base if it is all constant.
struct SplitOffset {
  Value base;
  int64_t constant = 0;
};
SplitOffset split_offset(const Shader& shader, Value offset);

}  // namespace lockstep::compiler::ir
