// A translated shader, as the engine runs it: blocks of steps over the storage of one group of
// waves.
#pragma once

#include <optional>
#include <string>

#include "emu/lanes/ir/builder.h"

namespace lockstep::emu::lanes {

// A row is cut into chunks, each with one 64-bit mask. Four chunks spread the cost of calling a
// step, and still let a typical shader's rows share a first-level cache.
inline constexpr unsigned kChunkLanes = 64;
inline constexpr unsigned kChunks = 4;
inline constexpr unsigned kGroupLanes = kChunks * kChunkLanes;
// A scalar is kept in every lane of the widest host vector, so that one load reads any operand.
inline constexpr unsigned kScalarWords = 16;

using LaneBits = std::array<uint64_t, kChunks>;
inline constexpr uint64_t kWholeChunk = ~uint64_t{0};

// Where a value is in a group's storage, or which mask is meant. An absent operand reads as zero.
struct Operand {
  uint32_t offset = 0;
  uint16_t chunk_stride = 0;
  uint16_t lane_mask = 0;

  bool present() const { return offset != 0; }
  bool is_vector() const { return lane_mask != 0; }
};

enum class Code : uint8_t {
  // These work lane by lane, so a result may take the place of a source.
  kAlu,
  kSelect,
  kCompare,
  kMaskOp,
  kAny,
  kFirstLane,
  kBallot,
  kFromWords,
  kReadFirst,
  kUniformAt,
  kVarying,

  kPermute,
  kShuffle,
  kReadIndexed,
  kCall,
  kLoad,
  kLoadFormatted,
  kImageRead,

  // These have effects beyond their results.
  kWriteIndexed,
  kWriteUniform,
  kStore,
  kStoreFormatted,
  kAtomic,
  kImageWrite,
  kCallHost,
  kFault,
  kInstruction,
};

// Where a step comes from.
struct Origin {
  uint32_t offset = 0;  // In the code.
  uint32_t plane = 0;
};

struct Frame;
struct Step;
using Kernel = void (*)(const Step& step, Frame& frame);

struct Step {
  Kernel kernel = nullptr;
  Operand dst;
  std::array<Operand, 3> src;
  uint32_t under = 0;
  uint32_t detail = 0;  // A small constant, or an index into one of the program's tables.
  Origin origin;
};

// What a step does, for compiling it.
struct StepInfo {
  Code code = Code::kInstruction;
  uint8_t op = 0;
  bool is_register = false;  // Its destination is. Otherwise that is a result,
  uint32_t last_use = 0;     // which this step is the last to read.
};

// All the operands of a step that may have many.
struct OperandList {
  std::vector<Operand> dst;
  std::vector<Operand> src;
  uint32_t entry = 0;  // In the table for the step's kind.
};

// The sources of a memory step are these, then the buffer's key, then the data.
enum MemorySource : unsigned { kAddressLow, kAddressHigh, kIndex, kOffset, kMemoryKey };
// An atomic's data.
enum AtomicSource : unsigned { kDataLow, kDataHigh, kCompareLow, kCompareHigh, kAtomicSources };

// The sources of an image step are these, then the image's key, then the sampler's.
enum ImageSource : unsigned {
  kCoordinates = 0,
  kLod = kCoordinates + 4,
  kBias,
  kMinLod,
  kReference,
  kSample,
  kDdx,
  kDdy = kDdx + 3,
  kOffsets = kDdy + 3,
  kImageData = kOffsets + 3,
  kImageKey = kImageData + 4,
};

inline constexpr unsigned kMaxKeyWords = 16;

// In place of an instruction's index, for what the prologue or fixed-function hardware does.
inline constexpr uint32_t kNoInstruction = ~uint32_t{0};

struct MemoryEntry {
  Access access;
  std::optional<Atomic> atomic;
  bool stores = false;
  uint32_t instruction = kNoInstruction;
};

struct ImageEntry : ImageAccess {
  uint32_t instruction = kNoInstruction;
};

struct FaultEntry {
  Finding finding;
  bool stops = false;
};

struct Tables {
  std::vector<LaneFunction> functions;
  std::vector<HostFunction> host_functions;
  std::vector<MemoryEntry> memory;
  std::vector<ImageEntry> images;
  std::vector<FaultEntry> faults;
};

struct NamedOperand {
  std::string name;
  Operand operand;
  bool is_mask = false;
};

struct Instruction {
  uint32_t index = 0;
  uint32_t offset = 0;
  uint32_t block = 0;
  uint32_t watched_together = 1;  // It and those after it that run with the same lanes.
  // Only with Watch::kRegisters.
  std::vector<NamedOperand> read;
  std::vector<NamedOperand> written;
};

enum class Exit : uint8_t { kJump, kBranch, kBarrier, kEnd };

struct Block {
  uint32_t first_step = 0;
  uint32_t end_step = 0;
  uint32_t first_instruction = 0;  // Its index. The others follow it.
  uint32_t instructions = 0;
  Exit exit = Exit::kJump;
  // Lanes that do not take a branch, or leave a barrier, go to the next block.
  uint32_t target = 0;
  std::array<uint32_t, kMaxPlanes> taken{};
  std::optional<FloatMode> float_mode;  // That of its first float step.
};

// Inputs and outputs have one row for each plane, one after the other.
struct Port {
  uint32_t id = 0;  // An Input, 4 * location + component, or an output word.
  uint32_t offset = 0;
};

// The first masks have fixed meanings.
inline constexpr uint32_t kAllMask = 0;
inline constexpr uint32_t kActiveMasks = 1;
inline constexpr uint32_t kCoverageMasks = kActiveMasks + kMaxPlanes;
inline constexpr uint32_t kFixedMasks = kCoverageMasks + kMaxPlanes;

namespace jit {
class Tiers;
}

struct Program {
  struct Splat {
    uint32_t offset = 0;
    uint32_t word = 0;  // The bits, or the index of a uniform.
  };
  struct LaneConstant {
    uint32_t offset = 0;
    std::vector<uint32_t> words;
  };

  Shape shape;
  std::vector<Block> blocks;
  std::optional<uint32_t> preamble;
  std::vector<Step> steps;
  std::vector<StepInfo> infos;
  std::shared_ptr<jit::Tiers> tiers;
  std::vector<OperandList> operand_lists;
  Tables tables;
  std::vector<Instruction> instructions;

  uint32_t words = 0;
  // The registers that may be read before they are wholly written.
  uint32_t first_poisoned_word = 0;
  uint32_t end_poisoned_word = 0;
  std::vector<LaneBits> masks;  // As a wave starts.
  std::vector<Splat> constants;
  std::vector<Splat> uniforms;
  std::vector<LaneConstant> lane_constants;
  std::vector<Port> inputs;
  std::vector<Port> attributes;
  std::vector<Port> outputs;

  bool writes_memory = false;
  // Results depend on the order in which waves reach memory, so they run on one thread.
  bool ordered = false;
};

}  // namespace lockstep::emu::lanes
