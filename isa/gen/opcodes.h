// The instruction set: one row for each opcode, and the small tables of its modifiers.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace lockstep::isa::gen {

// The tables here have a column for each.
enum Encoding : uint8_t { kGen9Encoding, kGen12Encoding };
using Codes = std::array<int8_t, 2>;  // -1 where an encoding lacks the row.

// Which operands an instruction has, and where their fields lie.
enum class Form : uint8_t {
  kBare,
  kUnary,
  kBinary,
  kTernary,
  kMath,  // Its function decides between one source and two.
  kSend,
  kSplitSend,
  kJip,     // A branch with one target.
  kJipUip,  // A branch with two.
  kJump,    // The whole thread goes to a label, or to an offset in a register.
  kCall,    // The same, leaving a return address in the destination.
  kReturn,
  kWait,
  kSync,
};

enum class Unit : uint8_t { kAlu, kHalfRateAlu, kMath, kSend, kBranch };

// X(enumerator, Gen9 code, Gen12 code, mnemonic, form, unit). Of two rows with one code, the later
// is what it decodes to: in Gen12 every send is split.
#define LOCKSTEP_GEN_OPCODES(X)                   \
  X(kIllegal, 0, 0, "illegal", kBare, kAlu)       \
  X(kMov, 1, 97, "mov", kUnary, kAlu)             \
  X(kSel, 2, 98, "sel", kBinary, kAlu)            \
  X(kMovi, 3, 99, "movi", kUnary, kAlu)           \
  X(kNot, 4, 100, "not", kUnary, kAlu)            \
  X(kAnd, 5, 101, "and", kBinary, kAlu)           \
  X(kOr, 6, 102, "or", kBinary, kAlu)             \
  X(kXor, 7, 103, "xor", kBinary, kAlu)           \
  X(kShr, 8, 104, "shr", kBinary, kAlu)           \
  X(kShl, 9, 105, "shl", kBinary, kAlu)           \
  X(kSmov, 10, 106, "smov", kBinary, kAlu)        \
  X(kAsr, 12, 108, "asr", kBinary, kAlu)          \
  X(kRor, -1, 110, "ror", kBinary, kAlu)          \
  X(kRol, -1, 111, "rol", kBinary, kAlu)          \
  X(kCmp, 16, 112, "cmp", kBinary, kAlu)          \
  X(kCmpn, 17, 113, "cmpn", kBinary, kAlu)        \
  X(kCsel, 18, 114, "csel", kTernary, kAlu)       \
  X(kBfrev, 23, 119, "bfrev", kUnary, kAlu)       \
  X(kBfe, 24, 120, "bfe", kTernary, kAlu)         \
  X(kBfi1, 25, 121, "bfi1", kBinary, kAlu)        \
  X(kBfi2, 26, 122, "bfi2", kTernary, kAlu)       \
  X(kJmpi, 32, 32, "jmpi", kJump, kBranch)        \
  X(kBrd, 33, 33, "brd", kJip, kBranch)           \
  X(kIf, 34, 34, "if", kJipUip, kBranch)          \
  X(kBrc, 35, 35, "brc", kJipUip, kBranch)        \
  X(kElse, 36, 36, "else", kJipUip, kBranch)      \
  X(kEndif, 37, 37, "endif", kJip, kBranch)       \
  X(kWhile, 39, 39, "while", kJip, kBranch)       \
  X(kBreak, 40, 40, "break", kJipUip, kBranch)    \
  X(kCont, 41, 41, "cont", kJipUip, kBranch)      \
  X(kHalt, 42, 42, "halt", kJipUip, kBranch)      \
  X(kCalla, 43, 43, "calla", kCall, kBranch)      \
  X(kCall, 44, 44, "call", kCall, kBranch)        \
  X(kRet, 45, 45, "ret", kReturn, kBranch)        \
  X(kGoto, 46, 46, "goto", kJipUip, kBranch)      \
  X(kJoin, 47, 47, "join", kJip, kBranch)         \
  X(kWait, 48, -1, "wait", kWait, kBranch)        \
  X(kSync, -1, 1, "sync", kSync, kAlu)            \
  X(kSend, 49, 49, "send", kSend, kSend)          \
  X(kSendc, 50, 50, "sendc", kSend, kSend)        \
  X(kSends, 51, 49, "sends", kSplitSend, kSend)   \
  X(kSendsc, 52, 50, "sendsc", kSplitSend, kSend) \
  X(kMath, 56, 56, "math", kMath, kMath)          \
  X(kAdd, 64, 64, "add", kBinary, kAlu)           \
  X(kMul, 65, 65, "mul", kBinary, kAlu)           \
  X(kAvg, 66, 66, "avg", kBinary, kAlu)           \
  X(kFrc, 67, 67, "frc", kUnary, kAlu)            \
  X(kRndu, 68, 68, "rndu", kUnary, kAlu)          \
  X(kRndd, 69, 69, "rndd", kUnary, kAlu)          \
  X(kRnde, 70, 70, "rnde", kUnary, kAlu)          \
  X(kRndz, 71, 71, "rndz", kUnary, kAlu)          \
  X(kMac, 72, 72, "mac", kBinary, kAlu)           \
  X(kMach, 73, 73, "mach", kBinary, kHalfRateAlu) \
  X(kLzd, 74, 74, "lzd", kUnary, kAlu)            \
  X(kFbh, 75, 75, "fbh", kUnary, kAlu)            \
  X(kFbl, 76, 76, "fbl", kUnary, kAlu)            \
  X(kCbit, 77, 77, "cbit", kUnary, kAlu)          \
  X(kAddc, 78, 78, "addc", kBinary, kAlu)         \
  X(kSubb, 79, 79, "subb", kBinary, kAlu)         \
  X(kSad2, 80, -1, "sad2", kBinary, kAlu)         \
  X(kSada2, 81, -1, "sada2", kBinary, kAlu)       \
  X(kDp4, 84, -1, "dp4", kBinary, kAlu)           \
  X(kDph, 85, -1, "dph", kBinary, kAlu)           \
  X(kDp3, 86, -1, "dp3", kBinary, kAlu)           \
  X(kDp2, 87, -1, "dp2", kBinary, kAlu)           \
  X(kDp4a, -1, 88, "dp4a", kTernary, kAlu)        \
  X(kLine, 89, -1, "line", kBinary, kAlu)         \
  X(kPln, 90, -1, "pln", kBinary, kHalfRateAlu)   \
  X(kMad, 91, 91, "mad", kTernary, kAlu)          \
  X(kLrp, 92, -1, "lrp", kTernary, kHalfRateAlu)  \
  X(kMadm, 93, 93, "madm", kTernary, kAlu)        \
  X(kNop, 126, 96, "nop", kBare, kAlu)

enum class Opcode : uint8_t {
#define LOCKSTEP_GEN_ENUMERATOR(id, ...) id,
  LOCKSTEP_GEN_OPCODES(LOCKSTEP_GEN_ENUMERATOR)
#undef LOCKSTEP_GEN_ENUMERATOR
};

struct OpcodeInfo {
  std::string_view name;
  Form form;
  Unit unit;
  Codes codes;
};

inline constexpr std::array kOpcodes{
#define LOCKSTEP_GEN_ROW(id, gen9, gen12, mnemonic, form, unit) \
  OpcodeInfo{mnemonic, Form::form, Unit::unit, {gen9, gen12}},
    LOCKSTEP_GEN_OPCODES(LOCKSTEP_GEN_ROW)
#undef LOCKSTEP_GEN_ROW
};

constexpr const OpcodeInfo& info(Opcode opcode) { return kOpcodes[static_cast<int>(opcode)]; }

// These invert the bits of a negated source.
constexpr bool is_logic(Opcode opcode) { return opcode >= Opcode::kNot && opcode <= Opcode::kXor; }

enum class MathFunction : uint8_t {
  kNone,
  kInv,
  kLog,  // Base 2, like kExp.
  kExp,
  kSqrt,
  kRsqrt,
  kSin,
  kCos,
  kFdiv = 9,
  kPow,
  kQuotientAndRemainder,
  kQuotient,
  kRemainder,
  kInvMacro,
  kRsqrtMacro,
};
inline constexpr std::array<std::string_view, 16> kMathNames{
    "", "inv",  "log", "exp",  "sqt",  "rsqt", "sin",  "cos",
    "", "fdiv", "pow", "idiv", "iqot", "irem", "invm", "rsqtm"};

constexpr bool is_integer_division(MathFunction function) {
  return function >= MathFunction::kQuotientAndRemainder && function <= MathFunction::kRemainder;
}

// What sync waits for, besides what any instruction can.
enum class SyncFunction : uint8_t { kNothing, kAllSources = 2, kAllResults, kBarrier = 14 };
inline constexpr std::array<std::string_view, 16> kSyncNames{
    "nop", "", "allrd", "allwr", "", "", "", "", "", "", "", "", "", "", "bar", "host"};

enum class Condition : uint8_t {
  kNone,
  kEqual,
  kNotEqual,
  kGreater,
  kGreaterEqual,
  kLess,
  kLessEqual,
  kOverflow = 8,
  kUnordered,
};
inline constexpr std::array<std::string_view, 16> kConditionNames{"",   "eq", "ne", "gt", "ge",
                                                                  "lt", "le", "",   "ov", "un"};

enum class Predicate : uint8_t {
  kNone,
  kNormal,
  kAnyV,  // A channel's bits in f0.0 and f0.1.
  kAllV,
  kAny2H,  // The bits of each aligned group of channels.
  kAll2H,
  kAny4H,
  kAll4H,
  kAny8H,
  kAll8H,
  kAny16H,
  kAll16H,
  kAny32H,
  kAll32H,
};
// Align16 gives other meanings to encodings 2 to 5: one channel's bit serves its group of four.
inline constexpr std::array<std::string_view, 16> kAlign1PredicateNames{
    "",      "",      "anyv",  "allv",   "any2h",  "all2h",  "any4h",
    "all4h", "any8h", "all8h", "any16h", "all16h", "any32h", "all32h"};
inline constexpr std::array<std::string_view, 16> kAlign16PredicateNames{
    "", "", "x", "y", "z", "w", "any4h", "all4h"};

// kUV and kV are immediates of eight 4-bit integers, and kVF of four 8-bit floats.
enum class Type : uint8_t { kUD, kD, kUW, kW, kUB, kB, kDF, kF, kUQ, kQ, kHF, kUV, kV, kVF };

struct TypeInfo {
  std::string_view name;
  uint8_t bytes;
  bool is_float;
  bool is_signed;
  Codes in_register;
  Codes in_immediate;
  Codes in_ternary;
};

inline constexpr std::array<TypeInfo, 14> kTypes{{
    {"ud", 4, false, false, {0, 2}, {0, 2}, {2, 2}},
    {"d", 4, false, true, {1, 6}, {1, 6}, {1, 6}},
    {"uw", 2, false, false, {2, 1}, {2, 1}, {-1, 1}},
    {"w", 2, false, true, {3, 5}, {3, 5}, {-1, 5}},
    {"ub", 1, false, false, {4, 0}, {-1, -1}, {-1, 0}},
    {"b", 1, false, true, {5, 4}, {-1, -1}, {-1, 4}},
    {"df", 8, true, true, {6, -1}, {10, -1}, {3, -1}},
    {"f", 4, true, true, {7, 10}, {7, 10}, {0, 10}},
    {"uq", 8, false, false, {8, -1}, {8, -1}, {-1, -1}},
    {"q", 8, false, true, {9, -1}, {9, -1}, {-1, -1}},
    {"hf", 2, true, true, {10, 9}, {11, 9}, {4, 9}},
    {"uv", 2, false, false, {-1, -1}, {4, 0}, {-1, -1}},
    {"v", 2, false, true, {-1, -1}, {6, 4}, {-1, -1}},
    {"vf", 4, true, true, {-1, -1}, {5, 8}, {-1, -1}},
}};

constexpr const TypeInfo& info(Type type) { return kTypes[static_cast<int>(type)]; }
constexpr unsigned size_of(Type type) { return info(type).bytes; }
constexpr bool is_float(Type type) { return info(type).is_float; }
constexpr bool is_signed(Type type) { return info(type).is_signed; }
constexpr bool is_vector(Type type) { return type >= Type::kUV; }

// The high four bits of an architecture register's number. The low four count within the kind.
enum class Arf : uint8_t {
  kNull = 0x00,
  kAddress = 0x10,
  kAccumulator = 0x20,
  kFlag = 0x30,
  kChannelEnable = 0x40,
  kMessageControl = 0x50,
  kStackPointer = 0x60,
  kState = 0x70,
  kControl = 0x80,
  kNotification = 0x90,
  kIp = 0xA0,
  kThreadDependency = 0xB0,
  kTimestamp = 0xC0,
  kFlowControl = 0xD0,
  kDebug = 0xF0,
};

struct ArfInfo {
  std::string_view name;
  uint8_t count = 0;  // Zero for a reserved kind.
  bool numbered = true;
  bool has_subregisters = true;
};

inline constexpr std::array<ArfInfo, 16> kArfs{{
    {"null", 1, false, false},
    {"a", 1},
    {"acc", 10},
    {"f", 2},
    {"ce", 1, false, false},
    {"msg", 8},
    {"sp", 1, false},
    {"sr", 2},
    {"cr", 1},
    {"n", 1},
    {"ip", 1, false, false},
    {"tdr", 1},
    {"tm", 1},
    {"fc", 5},
    {},
    {"dbg", 1},
}};

}  // namespace lockstep::isa::gen
