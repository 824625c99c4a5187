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
  kLeadingZeros,  // Only on AVX-512.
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

  // Inline loads. See `site_detail`.
  kSiteWord,  // A field of the site, in every lane.
  kSlices,
  kLoad,  // Words from offset a, for mask c. Bounds apply to b, which is a before its slice is
          // added.
  kLoadedWord,  // Number `detail` of load a.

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
  kStoreOffsets,  // Of site `detail`. It keeps the load b from being dropped.
};

constexpr bool is_in_memory(Kind kind) { return kind <= Kind::kLiteral; }
constexpr bool is_mask(Kind kind) { return kind >= Kind::kLoadMask && kind < Kind::kStoreRow; }
constexpr bool is_store(Kind kind) { return kind >= Kind::kStoreRow; }

// A site's number, with a field's offset or the number of words.
constexpr uint32_t site_detail(uint32_t site, uint32_t more) { return site << 16 | more; }

struct Node {
  Kind kind = Kind::kCopy;
  std::array<NodeIndex, 3> src{kNoNode, kNoNode, kNoNode};
  uint32_t detail = 0;
  uint32_t vector = 0;  // 1 for the second of a pair.

  bool operator==(const Node&) const = default;
};

struct Graph {
  std::vector<Node> nodes;
  std::vector<NodeIndex> order;  // Of those to run, without any that are in memory.
  // The same for two neighbouring vectors by turns, or empty. The host then has two chains to
  // overlap.
  std::vector<NodeIndex> paired_order;
  std::vector<uint32_t> literals;  // kScalarWords for each.
  // A vector with no lane in any of these masks is skipped, unless a scalar needs it.
  std::vector<uint32_t> guards;
  bool stores_scalars = false;
  uint32_t loads = 0;
  // It runs once, on vectors of 256 bits. Its rows are the masks, and its scalar row `running`.
  bool on_whole_masks = false;
};

// Whether a step can be part of a run. `width` is the lanes of a host vector: 8 or 16.
bool can_compile(const Program& program, uint32_t step, unsigned width);

// Whether a load can be part of a run that starts at `first_step`.
bool can_inline_load(const Program& program, uint32_t first_step, uint32_t step);

Graph build_graph(const Program& program, uint32_t first_step, uint32_t end_step, unsigned width);

// The same for steps that make masks of masks, which are quicker on a whole group at once.
bool can_compile_on_whole_masks(const Program& program, uint32_t step);
Graph build_mask_graph(const Program& program, uint32_t first_step, uint32_t end_step);

}  // namespace lockstep::emu::lanes::jit
