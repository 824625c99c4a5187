// The IR's operations, each described once. Values have a width and no type: the operation decides
// how their bits are read. Booleans are 1 bit wide.
#pragma once

#include <cstdint>
#include <string_view>

namespace lockstep::compiler::ir {

// X(enumerator, text, operand count or kAny, what the immediate holds, properties)
// clang-format off
#define LOCKSTEP_IR_OPCODES(X)                                                                     \
  /* Constants and undef are visible everywhere, wherever they stand. */                           \
  X(kConst,        "const",        0, kNumber,  kPure)                                             \
  X(kUndef,        "undef",        0, kNone,    kPure)                                             \
  X(kResult,       "result",       0, kNumber,  0)       /* Result n of the instruction n back. */ \
  /* Control flow: see ir.h. */                                                                    \
  X(kIf,           "if",           1, kNone,    kControl)                                          \
  X(kElse,         "else",         0, kNone,    kControl)                                          \
  X(kEndIf,        "endif",        0, kNone,    kControl)                                          \
  X(kLoop,         "loop",         0, kNone,    kControl)                                          \
  X(kBreak,        "break",        1, kNone,    kControl)  /* Where its operand is true. */        \
  X(kEndLoop,      "endloop",      0, kNone,    kControl)                                          \
  X(kPhi,          "phi",       kAny, kNone,    0)                                                 \
  X(kLoadVar,      "load_var",     0, kNumber,  kReads)    /* Only before build_ssa. */            \
  X(kStoreVar,     "store_var",    1, kNumber,  kEffect)                                           \
  /* Integers. Division by zero gives any value. */                                                \
  X(kIAdd,         "iadd",         2, kNone,    kAlu | kCommutes)                                  \
  X(kISub,         "isub",         2, kNone,    kAlu)                                              \
  X(kIMul,         "imul",         2, kNone,    kAlu | kCommutes)                                  \
  X(kIMulHigh,     "imul_high",    2, kNone,    kAlu | kCommutes)                                  \
  X(kUMulHigh,     "umul_high",    2, kNone,    kAlu | kCommutes)                                  \
  X(kIDiv,         "idiv",         2, kNone,    kAlu)                                              \
  X(kUDiv,         "udiv",         2, kNone,    kAlu)                                              \
  X(kIRem,         "irem",         2, kNone,    kAlu)      /* Sign of the dividend. */             \
  X(kIMod,         "imod",         2, kNone,    kAlu)      /* Sign of the divisor. */              \
  X(kURem,         "urem",         2, kNone,    kAlu)                                              \
  X(kINeg,         "ineg",         1, kNone,    kAlu)                                              \
  X(kIAbs,         "iabs",         1, kNone,    kAlu)                                              \
  X(kIMin,         "imin",         2, kNone,    kAlu | kCommutes)                                  \
  X(kIMax,         "imax",         2, kNone,    kAlu | kCommutes)                                  \
  X(kUMin,         "umin",         2, kNone,    kAlu | kCommutes)                                  \
  X(kUMax,         "umax",         2, kNone,    kAlu | kCommutes)                                  \
  /* Bits. Of these only and, or, xor, not and select take booleans. */                            \
  X(kAnd,          "and",          2, kNone,    kAlu | kCommutes)                                  \
  X(kOr,           "or",           2, kNone,    kAlu | kCommutes)                                  \
  X(kXor,          "xor",          2, kNone,    kAlu | kCommutes)                                  \
  X(kNot,          "not",          1, kNone,    kAlu)                                              \
  X(kSelect,       "select",       3, kNone,    kAlu)      /* condition, if true, if false */      \
  X(kShl,          "shl",          2, kNone,    kAlu)      /* 32-bit count, modulo the width. */   \
  X(kUShr,         "ushr",         2, kNone,    kAlu)                                              \
  X(kIShr,         "ishr",         2, kNone,    kAlu)                                              \
  /* The next seven are 32-bit only. A field's size runs from 0 to 32. */                          \
  X(kUExtract,     "uextract",     3, kNone,    kAlu)      /* value, offset, size */               \
  X(kIExtract,     "iextract",     3, kNone,    kAlu)                                              \
  X(kInsert,       "insert",       4, kNone,    kAlu)      /* base, field, offset, size */         \
  X(kBitReverse,   "bit_reverse",  1, kNone,    kAlu)                                              \
  X(kBitCount,     "bit_count",    1, kNone,    kAlu)                                              \
  X(kFindLsb,      "find_lsb",     1, kNone,    kAlu)      /* -1 for 0. */                         \
  X(kFindMsb,      "find_msb",     1, kNone,    kAlu)      /* Unsigned; -1 for 0. */               \
  /* Floats. Subtraction is fadd of fneg. */                                                       \
  X(kFAdd,         "fadd",         2, kNone,    kFloatAlu | kCommutes)                             \
  X(kFMul,         "fmul",         2, kNone,    kFloatAlu | kCommutes)                             \
  X(kFFma,         "ffma",         3, kNone,    kFloatAlu | kCommutes) /* Fused at 64 bits. */     \
  X(kFDiv,         "fdiv",         2, kNone,    kFloatAlu)                                         \
  X(kFNeg,         "fneg",         1, kNone,    kFloatAlu)                                         \
  X(kFAbs,         "fabs",         1, kNone,    kFloatAlu)                                         \
  X(kFSat,         "fsat",         1, kNone,    kFloatAlu) /* To [0, 1]; NaN gives 0. */           \
  X(kFSign,        "fsign",        1, kNone,    kFloatAlu)                                         \
  X(kFMin,         "fmin",         2, kNone,    kFloatAlu | kCommutes) /* Prefer the non-NaN. */   \
  X(kFMax,         "fmax",         2, kNone,    kFloatAlu | kCommutes)                             \
  X(kFFloor,       "ffloor",       1, kNone,    kFloatAlu)                                         \
  X(kFCeil,        "fceil",        1, kNone,    kFloatAlu)                                         \
  X(kFTrunc,       "ftrunc",       1, kNone,    kFloatAlu)                                         \
  X(kFRoundEven,   "fround_even",  1, kNone,    kFloatAlu)                                         \
  X(kFFract,       "ffract",       1, kNone,    kFloatAlu)                                         \
  X(kFRcp,         "frcp",         1, kNone,    kFloatAlu)                                         \
  X(kFRsq,         "frsq",         1, kNone,    kFloatAlu)                                         \
  X(kFSqrt,        "fsqrt",        1, kNone,    kFloatAlu)                                         \
  X(kFExp2,        "fexp2",        1, kNone,    kFloatAlu)                                         \
  X(kFLog2,        "flog2",        1, kNone,    kFloatAlu)                                         \
  X(kFPow,         "fpow",         2, kNone,    kFloatAlu)                                         \
  X(kFSin,         "fsin",         1, kNone,    kFloatAlu) /* Radians. */                          \
  X(kFCos,         "fcos",         1, kNone,    kFloatAlu)                                         \
  X(kLdexp,        "ldexp",        2, kNone,    kAlu)      /* float, 32-bit exponent */            \
  X(kFrexpMant,    "frexp_mant",   1, kNone,    kFloatAlu)                                         \
  X(kFrexpExp,     "frexp_exp",    1, kNone,    kFloatAlu | kConverts) /* 32-bit result. */        \
  /* Comparisons. All but fne are false for NaN. */                                                \
  X(kIEq,          "ieq",          2, kNone,    kAlu | kCompares | kCommutes)                      \
  X(kINe,          "ine",          2, kNone,    kAlu | kCompares | kCommutes)                      \
  X(kILt,          "ilt",          2, kNone,    kAlu | kCompares)                                  \
  X(kIGe,          "ige",          2, kNone,    kAlu | kCompares)                                  \
  X(kULt,          "ult",          2, kNone,    kAlu | kCompares)                                  \
  X(kUGe,          "uge",          2, kNone,    kAlu | kCompares)                                  \
  X(kFEq,          "feq",          2, kNone,    kFloatAlu | kCompares | kCommutes)                 \
  X(kFNe,          "fne",          2, kNone,    kFloatAlu | kCompares | kCommutes)                 \
  X(kFLt,          "flt",          2, kNone,    kFloatAlu | kCompares)                             \
  X(kFGe,          "fge",          2, kNone,    kFloatAlu | kCompares)                             \
  /* Conversions, between any widths from 8 bits. A boolean becomes a number by select. */         \
  X(kZext,         "zext",         1, kNone,    kAlu | kConverts)                                  \
  X(kSext,         "sext",         1, kNone,    kAlu | kConverts)                                  \
  X(kTrunc,        "trunc",        1, kNone,    kAlu | kConverts)                                  \
  X(kHigh,         "high",         1, kNone,    kAlu | kConverts)      /* The upper half. */       \
  X(kPack,         "pack",         2, kNone,    kAlu | kConverts)      /* low half, high half */   \
  X(kF2F,          "f2f",          1, kNone,    kFloatAlu | kConverts) /* To nearest even. */      \
  X(kF2FTowardZero, "f2f_rtz",     1, kNone,    kFloatAlu | kConverts) /* 16-bit result. */        \
  X(kF2I,          "f2i",          1, kNone,    kFloatAlu | kConverts)                             \
  X(kF2U,          "f2u",          1, kNone,    kFloatAlu | kConverts)                             \
  X(kI2F,          "i2f",          1, kNone,    kAlu | kConverts)                                  \
  X(kU2F,          "u2f",          1, kNone,    kAlu | kConverts)                                  \
  /* Resources. A descriptor's operand is the index in its binding. It is only ever used directly, \
     never through a phi, select or variable. */                                                   \
  X(kDescriptor,   "descriptor",   1, kBinding, kPure)                                             \
  X(kBufferSize,   "buffer_size",  1, kNone,    kPure)     /* descriptor; in bytes */              \
  /* Memory. Offsets are 32-bit and in bytes. A load has one or more consecutive results, and a    \
     store as many last operands, all of one width from 8 bits. An atomic's last operands are its  \
     data, then what compare-exchange compares with. */                                            \
  X(kLoadPush,     "load_push",    1, kMemory,  kPure)     /* offset */                            \
  X(kLoadUniform,  "load_uniform", 2, kMemory,  kPure)     /* descriptor, offset */                \
  X(kLoadBuffer,   "load_buffer",  2, kMemory,  kReads)    /* descriptor, offset */                \
  X(kLoadGlobal,   "load_global",  1, kMemory,  kReads)    /* 64-bit address */                    \
  X(kLoadShared,   "load_shared",  1, kMemory,  kReads)    /* offset */                            \
  X(kLoadPrivate,  "load_private", 1, kMemory,  kReads | kPerLane) /* offset in Memory::array */   \
  X(kStoreBuffer,  "store_buffer", kAny, kMemory, kEffect)                                         \
  X(kStoreGlobal,  "store_global", kAny, kMemory, kEffect)                                         \
  X(kStoreShared,  "store_shared", kAny, kMemory, kEffect)                                         \
  X(kStorePrivate, "store_private", kAny, kMemory, kEffect)                                        \
  X(kAtomicBuffer, "atomic_buffer", kAny, kMemory, kEffect | kPerLane)                             \
  X(kAtomicGlobal, "atomic_global", kAny, kMemory, kEffect | kPerLane)                             \
  X(kAtomicShared, "atomic_shared", kAny, kMemory, kEffect | kPerLane)                             \
  X(kBarrier,      "barrier",      0, kBarrier, kEffect)                                           \
  /* Images and texel buffers: see image.h. Texels are four 32-bit results. */                     \
  X(kSample,       "sample",    kAny, kImage,   kPure)     /* One result with a compare. */        \
  X(kGather,       "gather",    kAny, kImage,   kPure)                                             \
  X(kFetch,        "fetch",     kAny, kImage,   kPure)     /* Input attachments too. */            \
  X(kQueryLod,     "query_lod", kAny, kImage,   kPure)     /* Two results. */                      \
  X(kImageSize,    "image_size", kAny, kImage,  kPure)     /* SPIR-V's results: layers last. */    \
  X(kImageLevels,  "image_levels", kAny, kImage, kPure)                                            \
  X(kImageSamples, "image_samples", kAny, kImage, kPure)                                           \
  X(kImageLoad,    "image_load", kAny, kImage,  kReads)                                            \
  X(kImageStore,   "image_store", kAny, kImage, kEffect)                                           \
  X(kImageAtomic,  "image_atomic", kAny, kImage, kEffect | kPerLane)                               \
  /* Stage interface, always in 32-bit components. Each output is stored once, outside all         \
     control flow; in a geometry shader, just before each emit_vertex. */                          \
  X(kSystem,       "system",       0, kSystem,  kPure)                                             \
  X(kLoadInput,    "load_input",   0, kSlot,    kPure | kPerLane)  /* Attribute or flat input. */  \
  X(kBarycentric,  "barycentric",  0, kBarycentric, kPure | kPerLane)      /* Two results. */      \
  X(kBarycentricAtOffset, "barycentric_at_offset", 2, kBarycentric, kPure | kPerLane | kQuad)      \
  X(kBarycentricAtSample, "barycentric_at_sample", 1, kBarycentric, kPure | kPerLane | kQuad)      \
  X(kInterpolate,  "interpolate",  2, kSlot,    kPure | kPerLane)  /* A barycentric's results. */  \
  X(kStoreOutput,  "store_output", 1, kSlot,    kEffect)                                           \
  /* Between the stages before the rasterizer. The first operand is a vertex of the primitive,     \
     or 0 for a slot of the whole patch. Only control shaders load their own outputs. */           \
  X(kLoadVertex,   "load_vertex",  1, kSlot,    kPure | kPerLane)                                  \
  X(kLoadOutput,   "load_output",  1, kSlot,    kReads | kPerLane)                                 \
  X(kStoreVertex,  "store_vertex", 2, kSlot,    kEffect)                                           \
  X(kEmitVertex,   "emit_vertex",  0, kNumber,  kEffect)   /* To that stream. */                   \
  X(kEndPrimitive, "end_primitive", 0, kNumber, kEffect)                                           \
  /* What a wave starts with, as one back end numbers it. */                                       \
  X(kLaunchVector, "launch_vector", 0, kNumber, kPure | kPerLane)                                  \
  X(kLaunchScalar, "launch_scalar", 0, kNumber, kPure)                                             \
  /* Fragments. */                                                                                 \
  X(kDdx,          "ddx",          1, kNone,    kPure | kQuad)     /* Coarse, or fine. */          \
  X(kDdy,          "ddy",          1, kNone,    kPure | kQuad)                                     \
  X(kDdxFine,      "ddx_fine",     1, kNone,    kPure | kQuad)                                     \
  X(kDdyFine,      "ddy_fine",     1, kNone,    kPure | kQuad)                                     \
  X(kDemote,       "demote",       1, kNone,    kEffect)   /* Where its operand is true. */        \
  X(kTerminate,    "terminate",    1, kNone,    kEffect)                                           \
  X(kIsHelper,     "is_helper",    0, kNone,    kReads | kPerLane)                                 \
  /* The subgroup's clock, as two 32-bit results. */                                               \
  X(kClock,        "clock",        0, kNone,    kReads | kUniform)                                 \
  /* Subgroups, of at most 64 lanes. Data has any width. */                                        \
  X(kElect,        "elect",        0, kNone,    kCrossLane | kPerLane)                             \
  X(kBallot,       "ballot",       1, kNone,    kCrossLane | kUniform) /* Two 32-bit results. */   \
  X(kVoteAny,      "vote_any",     1, kNone,    kCrossLane | kUniform)                             \
  X(kVoteAll,      "vote_all",     1, kNone,    kCrossLane | kUniform)                             \
  X(kReadFirst,    "read_first",   1, kNone,    kCrossLane | kUniform)                             \
  X(kReadLane,     "read_lane",    2, kNone,    kCrossLane | kUniform) /* data, uniform lane */    \
  X(kShuffle,      "shuffle",      2, kNone,    kCrossLane)            /* data, lane */            \
  /* Lane n of each quad reads the lane that bits 2n and 2n+1 of the immediate name. */            \
  X(kQuadSwizzle,  "quad_swizzle", 1, kNumber,  kCrossLane | kQuad)                                \
  X(kReduce,       "reduce",       1, kReduction, kCrossLane)                                      \
  X(kInclusiveScan, "inclusive_scan", 1, kReduction, kCrossLane | kPerLane)                        \
  X(kExclusiveScan, "exclusive_scan", 1, kReduction, kCrossLane | kPerLane)                        \
  /* Made only by the lowerings of targets that have them. */                                      \
  X(kUMul24,       "umul24",       2, kNone,    kAlu | kCommutes)  /* Of the low 24 bits. */       \
  X(kFSinTurns,    "fsin_turns",   1, kNone,    kFloatAlu)                                         \
  X(kFCosTurns,    "fcos_turns",   1, kNone,    kFloatAlu)                                         \
  /* Operations whose immediate means what one back end says. */                                   \
  X(kTargetPure,   "target_pure", kAny, kNumber, kPure)                                            \
  X(kTargetEffect, "target_effect", kAny, kNumber, kEffect | kPerLane)
// clang-format on

enum class Op : uint8_t {
#define LOCKSTEP_ENUMERATOR(name, ...) name,
  LOCKSTEP_IR_OPCODES(LOCKSTEP_ENUMERATOR)
#undef LOCKSTEP_ENUMERATOR
};

// Which structure of immediates.h an instruction's immediate holds.
enum class ImmediateKind : uint8_t {
  kNone,
  kNumber,
  kBinding,
  kMemory,
  kBarrier,
  kImage,
  kSystem,
  kSlot,
  kBarycentric,
  kReduction,
};

enum Property : uint16_t {
  kPure = 1 << 0,       // The same operands give the same result: may be reused or dropped.
  kReads = 1 << 1,      // Reads what effects may change: may only be dropped.
  kEffect = 1 << 2,     // Must stay.
  kControl = 1 << 3,    // Ends a block.
  kCrossLane = 1 << 4,  // Depends on which lanes are active: may be dropped, never moved.
  kQuad = 1 << 5,       // Needs its helper lanes. So does sampling with an implicit LOD.
  kPerLane = 1 << 6,    // Divergent, whatever the operands.
  kUniform = 1 << 7,    // Uniform, whatever the operands.
  kCommutes = 1 << 8,   // In its first two operands.
  kCompares = 1 << 9,   // The result is a boolean.
  kConverts = 1 << 10,  // The result's width is not the operand's.
  kArithmetic = 1 << 11,
  kFloatOperands = 1 << 12,
  kAlu = kPure | kArithmetic,
  kFloatAlu = kAlu | kFloatOperands,
};

inline constexpr int kAny = -1;

struct OpInfo {
  std::string_view name;
  int operand_count;
  ImmediateKind immediate;
  uint16_t properties;
};

inline constexpr OpInfo kOpInfo[] = {
#define LOCKSTEP_ROW(name, text, operands, immediate, properties) \
  {text, operands, ImmediateKind::immediate, properties},
    LOCKSTEP_IR_OPCODES(LOCKSTEP_ROW)
#undef LOCKSTEP_ROW
};
inline constexpr unsigned kOpCount = std::size(kOpInfo);

constexpr const OpInfo& info(Op op) { return kOpInfo[static_cast<unsigned>(op)]; }

// Whether `op` has any of the properties.
constexpr bool has(Op op, unsigned properties) { return (info(op).properties & properties) != 0; }

constexpr bool is_shift(Op op) { return op == Op::kShl || op == Op::kUShr || op == Op::kIShr; }
// Visible everywhere.
constexpr bool is_ubiquitous(Op op) { return op == Op::kConst || op == Op::kUndef; }

}  // namespace lockstep::compiler::ir
