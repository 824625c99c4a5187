// A run of steps as a graph of host vector operations on one vector's worth of lanes. Values that
// only the run uses never reach memory.
#pragma once

#include "emu/lanes/run/program.h"

namespace lockstep::emu::lanes::jit {

using NodeIndex = uint32_t;
inline constexpr NodeIndex kNoNode = ~NodeIndex{0};

enum class Kind : uint8_t {
  // These are in memory from the start, at word `detail` of the group's storage or the literals.
  kRow,
  kScalarRow,
  kSplat,
  kLiteral,

  kCopy,
  kAdd,
  kSub,
  kMul,
  kMulEvenU,  // 64-bit products of the even lanes.
  kMulEvenS,
  kOddLanes,   // Each odd lane, in its own place and the even one below.
  kJoinLanes,  // The even lanes of a, and the odd ones of b.
  kMinU,
  kMinS,
  kMaxU,
  kMaxS,
  kAnd,
  kAndNot,  // ~a & b
  kOr,
  kXor,
  kLogic,        // Any function of three; `detail` is its truth table. Only on AVX-512.
  kRotateRight,  // By `detail`. Only on AVX-512.
  kShl,          // By b, which is below 32, or else by `detail`.
  kShrU,
  kShrS,
  kShuffleBytes,  // Byte b of a, within each 16 bytes.
  kFAdd,
  kFSub,
  kFMul,
  kFDiv,
  kFFma,
  kFSqrt,
  kFRange,  // The lesser, or with `detail` 1 the greater, of quiet floats. Only on AVX-512.
  kFLess,   // a < b ? a : b
  kFMore,   // a > b ? a : b
  kFRound,  // `detail` is the direction.
  kToInteger,
  kToFloat,
  kFromHalf,
  kToHalf,         // `detail` is the direction.
  kEmptyClusters,  // All ones in each `detail` bits that are all zeros.
  kPermute,        // Lane a of b.
  kSelect,         // b where mask a is set, otherwise c.

  // Masks.
  kLoadMask,  // Number `detail`.
  kLoadRunning,
  kEqual,
  kGreaterS,
  kFCompare,  // `detail` is the predicate, as in the next two, which are only on AVX-512.
  kCompareS,
  kCompareU,
  kMaskAnd,
  kMaskAndNot,  // ~a & b
  kMaskOr,
  kMaskXor,

  kStoreRow,
  kStoreScalarRow,
  kStoreMask,
};

constexpr bool is_in_memory(Kind kind) { return kind <= Kind::kLiteral; }
constexpr bool is_mask(Kind kind) { return kind >= Kind::kLoadMask && kind < Kind::kStoreRow; }
constexpr bool is_store(Kind kind) { return kind >= Kind::kStoreRow; }

struct Node {
  Kind kind = Kind::kCopy;
  std::array<NodeIndex, 3> src{kNoNode, kNoNode, kNoNode};
  uint32_t detail = 0;

  bool operator==(const Node&) const = default;
};

struct Graph {
  std::vector<Node> nodes;
  std::vector<NodeIndex> order;    // Of those to run, without any that are in memory.
  std::vector<uint32_t> literals;  // kScalarWords for each.
  // A vector with no lane in any of these masks is skipped, unless a scalar needs it.
  std::vector<uint32_t> guards;
  bool stores_scalars = false;
  // It runs once, on vectors of 256 bits. Its rows are the masks, and its scalar row `running`.
  bool on_whole_masks = false;
};

// Whether a step can be part of a run. `width` is the lanes of a host vector: 8 or 16.
bool can_compile(const Program& program, uint32_t step, unsigned width);

Graph build_graph(const Program& program, uint32_t first_step, uint32_t end_step, unsigned width);

// The same for steps that make masks of masks, which are quicker on a whole group at once.
bool can_compile_on_whole_masks(const Program& program, uint32_t step);
Graph build_mask_graph(const Program& program, uint32_t first_step, uint32_t end_step);

}  // namespace lockstep::emu::lanes::jit
