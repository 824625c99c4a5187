// The opcode table of the Adreno family.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace lockstep::isa::adreno {

enum class Opcode : uint8_t {
#define OPCODE(enumerator, ...) enumerator,
#include "isa/adreno/opcodes.def"
#undef OPCODE
};

// Opcodes of one format have the same fields, operands and syntax. In order of category.
// clang-format off
enum class Format : uint8_t {
  kFlow, kKill, kJump, kGetLast, kBranch, kBranch2, kBranchIndexed, kBranchBare,
  kMove, kMoveFromLane, kSwap, kGather, kScatter, kMoveMask,
  kUnary, kBinary, kCompare, kVarying,
  kTernary, kTernaryHalf, kTernaryBits, kDot, kMatrix,
  kSpecial,
  kFetch, kSample, kSample2, kQuery, kQuery1, kDerivative, kFineDerivative, kTargetQuery,
  kTextureCache, kBroadcast, kQuadShuffle, kQuadShuffle2,
  kLoadGlobal, kLoadGlobalIndexed, kLoadGlobalConstants, kStoreGlobal, kStoreGlobalIndexed, kLoad,
  kLoadVarying, kStore, kStoreConstants, kCopyConstants, kLegacyInfo, kShuffle, kLocalAtomic,
  kGlobalAtomic, kLoadUniform, kLoadUniformConstants, kIdentifier, kImageInfo, kImageLoad,
  kImageStore, kImageAtomic,
  kBarrier, kSleep, kInstructionCache, kDataCache, kClusterCache, kLock, kAlias,
};
// clang-format on

// The top three bits of an instruction, which name the unit that executes it.
enum class Category : uint8_t { kFlow, kMove, kAlu2, kAlu3, kSpecial, kTexture, kMemory, kBarrier };

constexpr Category category(Format format) {
  if (format < Format::kMove) return Category::kFlow;
  if (format < Format::kUnary) return Category::kMove;
  if (format < Format::kTernary) return Category::kAlu2;
  if (format < Format::kSpecial) return Category::kAlu3;
  if (format < Format::kFetch) return Category::kSpecial;
  if (format < Format::kLoadGlobal) return Category::kTexture;
  return format < Format::kBarrier ? Category::kMemory : Category::kBarrier;
}

struct OpcodeInfo {
  std::string_view name;
  Format format;
  uint8_t code;
  Category category = adreno::category(format);
};

inline constexpr OpcodeInfo kOpcodes[] = {
#define OPCODE(enumerator, name, format, code) {name, Format::format, code},
#include "isa/adreno/opcodes.def"
#undef OPCODE
};

inline constexpr unsigned kOpcodeCount = std::size(kOpcodes);

constexpr const OpcodeInfo& info(Opcode opcode) { return kOpcodes[static_cast<int>(opcode)]; }
constexpr std::string_view name(Opcode opcode) { return info(opcode).name; }
constexpr Format format(Opcode opcode) { return info(opcode).format; }
constexpr Category category(Opcode opcode) { return info(opcode).category; }

constexpr bool is_alu(Opcode opcode) {
  return category(opcode) >= Category::kMove && category(opcode) <= Category::kAlu3;
}

constexpr bool has_branch_target(Opcode opcode) {
  return format(opcode) >= Format::kJump && format(opcode) <= Format::kBranchBare;
}

// What a category 5 format takes.
struct TextureShape {
  uint8_t sources = 0;
  bool texture = false;
  bool sampler = false;
};

constexpr TextureShape texture_shape(Format format) {
  switch (format) {
    case Format::kFetch:
    case Format::kSample: return {1, true, true};
    case Format::kSample2: return {2, true, true};
    case Format::kQuery: return {0, true, false};
    case Format::kQuery1: return {1, true, false};
    case Format::kTargetQuery:
    case Format::kTextureCache: return {0};
    case Format::kQuadShuffle2: return {2};
    default: return {1};
  }
}

}  // namespace lockstep::isa::adreno
