// The packets of a command stream, from adreno_pm4.xml in Mesa's src/freedreno/registers/adreno.
// A packet's dwords are counted from the one after its header.
#pragma once

#include "isa/common/field.h"

namespace lockstep::isa::adreno::pm4 {

enum Opcode : uint8_t {
  kNop = 0x10,
  kWaitMemWrites = 0x12,
  kWaitForMe = 0x13,
  kWaitTimestamp = 0x14,
  kThreadControl = 0x17,
  kResourceList = 0x18,
  kBinningCounts = 0x1b,
  kModifyTimestamp = 0x1c,
  kSkipIb2EnableGlobal = 0x1d,
  kRegModify = 0x21,
  kSkipIb2EnableLocal = 0x23,
  kDrawAuto = 0x24,
  kWaitForIdle = 0x26,
  kDrawIndirectMulti = 0x2a,
  kBlit = 0x2c,
  kLoadStateGeometry = 0x32,
  kExecCs = 0x33,
  kLoadStateFragment = 0x34,
  kSetSubdrawSize = 0x35,
  kLoadState = 0x36,
  kDrawIndexOffset = 0x38,
  kRegTest = 0x39,
  kCacheInvalidate = 0x3a,
  kWaitRegMem = 0x3c,
  kMemWrite = 0x3d,
  kRegToMem = 0x3e,
  kIndirectBuffer = 0x3f,
  kExecCsIndirect = 0x41,
  kMemToReg = 0x42,
  kSetDrawState = 0x43,
  kEventWrite = 0x46,
  kCondRegExec = 0x47,
  kSetAmble = 0x55,
  kContextRegBunch = 0x5c,
  kSetMode = 0x63,
  kSetVisibilityOverride = 0x64,
  kSetMarker = 0x65,
  kRegWrite = 0x6d,
  kMemToMem = 0x73,
  kMemcpy = 0x75,
};

namespace header {
enum Type : uint8_t { kRegisters = 4, kCommand = 7 };
inline constexpr Field kType{0, 28, 4};
inline constexpr Field kRegisterCount{0, 0, 7}, kFirstRegister{0, 8, 18};  // Of type 4.
inline constexpr Field kSize{0, 0, 14}, kOpcode{0, 16, 7};                 // Of type 7.
}  // namespace header

namespace load_state {
enum Type : uint8_t { kShader, kConstants, kUniformBuffers };
enum Source : uint8_t { kInPacket, kBindless, kInMemory };
enum Block : uint8_t { kVertex = 8, kHull, kDomain, kGeometry, kFragment, kCompute, kShared };
inline constexpr Field kOffset{0, 0, 14}, kType{0, 14, 2}, kSource{0, 16, 2}, kBlock{0, 18, 4};
inline constexpr Field kUnits{0, 22, 10};
}  // namespace load_state

namespace mem_to_mem {
inline constexpr Field kNegated{0, 0, 3};  // A bit for each term.
inline constexpr Field kIs64Bit{0, 29};
}  // namespace mem_to_mem

// CP_MEM_TO_REG, CP_REG_TO_MEM and CP_REG_RMW.
namespace transfer {
inline constexpr Field kRegister{0, 0, 18};
inline constexpr Field kLoadCount{0, 19, 11}, kScalesByFour{0, 30};
inline constexpr Field kStoreCount{0, 18, 12}, kStoreModes{0, 30, 2};
inline constexpr Field kIsOfScratch{0, 19}, kRotation{0, 24, 5}, kAdds{0, 29},
    kRegisterOperands{0, 30, 2};
}  // namespace transfer

// Each entry is this word and an address.
namespace draw_state {
inline constexpr unsigned kEntryWords = 3, kGroups = 32;
inline constexpr Field kSize{0, 0, 16}, kDisables{0, 17}, kDisablesAll{0, 18}, kRunsNow{0, 19};
inline constexpr Field kInBinning{0, 20}, kInDirectRendering{0, 22}, kGroup{0, 24, 5};
}  // namespace draw_state

namespace condition {
inline constexpr uint32_t kPredicateMode = 1, kThreadMode = 5;
inline constexpr Field kPredicate{0, 18, 5}, kInRenderThread{0, 26};
inline constexpr uint32_t kRenderMode = 3;
inline constexpr Field kInDirectRendering{0, 27}, kMode{0, 28, 4}, kSize{1, 0, 24};
}  // namespace condition

namespace marker {
inline constexpr uint32_t kFirstBinningMode = 2, kLastBinningMode = 7;
inline constexpr Field kMode{0, 0, 4}, kIsOfPower{0, 8};
}  // namespace marker

namespace reg_test {
// Or else it tests a register. The next two dwords are a mask of predicates, and their values.
inline constexpr Field kSetsPredicates{0, 31};
}  // namespace reg_test

namespace event {
enum Event : uint8_t {
  kPrimitiveCounts = 9,
  kFlushStream0 = 17,
  kSamplesPassed = 21,
  kTileBlit = 30
};
inline constexpr Field kEvent{0, 0, 8};
// CP_EVENT_WRITE7. The address is that of a query's first count; its result and last count follow.
inline constexpr Field kWritesSampleCount{0, 12}, kEndsQuery{0, 13}, kAccumulates{0, 14};
inline constexpr Field kValueSource{0, 20, 3}, kIsOnChip{0, 24};
inline constexpr uint32_t kResultOffset = 8, kEndOffset = 16;
}  // namespace event

namespace wait {
inline constexpr uint32_t kMemory = 1;
inline constexpr Field kCompare{0, 0, 3}, kPolled{0, 4, 2};
}  // namespace wait

namespace draw {
enum Source : uint8_t { kIndexBuffer = 0, kCounter = 2 };
enum Indirect : uint8_t { kPlain = 2, kIndexed = 4, kCounted = 6, kCountedIndexed = 7 };
inline constexpr Field kTopology{0, 0, 6}, kSource{0, 6, 2}, kLog2IndexBytes{0, 10, 2};
inline constexpr uint32_t kPatchesOfNone = 0x1f;  // A topology, to which the vertices are added.
inline constexpr Field kDomain{0, 12, 2};
inline constexpr Field kHasGeometryShader{0, 16}, kHasTessellation{0, 17};
inline constexpr Field kIndirect{1, 0, 4}, kParameterConstant{1, 8, 14};
}  // namespace draw

inline constexpr Field kIndirectBufferSize{2, 0, 20};

}  // namespace lockstep::isa::adreno::pm4
