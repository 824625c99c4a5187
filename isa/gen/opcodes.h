// The Gen9 instruction set: one row for each opcode, and the small tables of its modifiers.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace lockstep::isa::gen {

// Which operands an instruction has, and where their fields lie.
enum class Form : uint8_t {
  kReserved,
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
};

enum class Unit : uint8_t { kAlu, kHalfRateAlu, kMath, kSend, kBranch };

// X(enumerator, encoding, mnemonic, form, unit)
#define LOCKSTEP_GEN_OPCODES(X)               \
  X(kIllegal, 0, "illegal", kBare, kAlu)      \
  X(kMov, 1, "mov", kUnary, kAlu)             \
  X(kSel, 2, "sel", kBinary, kAlu)            \
  X(kMovi, 3, "movi", kUnary, kAlu)           \
  X(kNot, 4, "not", kUnary, kAlu)             \
  X(kAnd, 5, "and", kBinary, kAlu)            \
  X(kOr, 6, "or", kBinary, kAlu)              \
  X(kXor, 7, "xor", kBinary, kAlu)            \
  X(kShr, 8, "shr", kBinary, kAlu)            \
  X(kShl, 9, "shl", kBinary, kAlu)            \
  X(kSmov, 10, "smov", kBinary, kAlu)         \
  X(kAsr, 12, "asr", kBinary, kAlu)           \
  X(kCmp, 16, "cmp", kBinary, kAlu)           \
  X(kCmpn, 17, "cmpn", kBinary, kAlu)         \
  X(kCsel, 18, "csel", kTernary, kAlu)        \
  X(kBfrev, 23, "bfrev", kUnary, kAlu)        \
  X(kBfe, 24, "bfe", kTernary, kAlu)          \
  X(kBfi1, 25, "bfi1", kBinary, kAlu)         \
  X(kBfi2, 26, "bfi2", kTernary, kAlu)        \
  X(kJmpi, 32, "jmpi", kJump, kBranch)        \
  X(kBrd, 33, "brd", kJip, kBranch)           \
  X(kIf, 34, "if", kJipUip, kBranch)          \
  X(kBrc, 35, "brc", kJipUip, kBranch)        \
  X(kElse, 36, "else", kJipUip, kBranch)      \
  X(kEndif, 37, "endif", kJip, kBranch)       \
  X(kWhile, 39, "while", kJip, kBranch)       \
  X(kBreak, 40, "break", kJipUip, kBranch)    \
  X(kCont, 41, "cont", kJipUip, kBranch)      \
  X(kHalt, 42, "halt", kJipUip, kBranch)      \
  X(kCalla, 43, "calla", kCall, kBranch)      \
  X(kCall, 44, "call", kCall, kBranch)        \
  X(kRet, 45, "ret", kReturn, kBranch)        \
  X(kGoto, 46, "goto", kJipUip, kBranch)      \
  X(kJoin, 47, "join", kJip, kBranch)         \
  X(kWait, 48, "wait", kWait, kBranch)        \
  X(kSend, 49, "send", kSend, kSend)          \
  X(kSendc, 50, "sendc", kSend, kSend)        \
  X(kSends, 51, "sends", kSplitSend, kSend)   \
  X(kSendsc, 52, "sendsc", kSplitSend, kSend) \
  X(kMath, 56, "math", kMath, kMath)          \
  X(kAdd, 64, "add", kBinary, kAlu)           \
  X(kMul, 65, "mul", kBinary, kAlu)           \
  X(kAvg, 66, "avg", kBinary, kAlu)           \
  X(kFrc, 67, "frc", kUnary, kAlu)            \
  X(kRndu, 68, "rndu", kUnary, kAlu)          \
  X(kRndd, 69, "rndd", kUnary, kAlu)          \
  X(kRnde, 70, "rnde", kUnary, kAlu)          \
  X(kRndz, 71, "rndz", kUnary, kAlu)          \
  X(kMac, 72, "mac", kBinary, kAlu)           \
  X(kMach, 73, "mach", kBinary, kHalfRateAlu) \
  X(kLzd, 74, "lzd", kUnary, kAlu)            \
  X(kFbh, 75, "fbh", kUnary, kAlu)            \
  X(kFbl, 76, "fbl", kUnary, kAlu)            \
  X(kCbit, 77, "cbit", kUnary, kAlu)          \
  X(kAddc, 78, "addc", kBinary, kAlu)         \
  X(kSubb, 79, "subb", kBinary, kAlu)         \
  X(kSad2, 80, "sad2", kBinary, kAlu)         \
  X(kSada2, 81, "sada2", kBinary, kAlu)       \
  X(kDp4, 84, "dp4", kBinary, kAlu)           \
  X(kDph, 85, "dph", kBinary, kAlu)           \
  X(kDp3, 86, "dp3", kBinary, kAlu)           \
  X(kDp2, 87, "dp2", kBinary, kAlu)           \
  X(kLine, 89, "line", kBinary, kAlu)         \
  X(kPln, 90, "pln", kBinary, kHalfRateAlu)   \
  X(kMad, 91, "mad", kTernary, kAlu)          \
  X(kLrp, 92, "lrp", kTernary, kHalfRateAlu)  \
  X(kMadm, 93, "madm", kTernary, kAlu)        \
  X(kNop, 126, "nop", kBare, kAlu)

enum class Opcode : uint8_t {
#define LOCKSTEP_GEN_ENUMERATOR(id, encoding, mnemonic, form, unit) id = (encoding),
  LOCKSTEP_GEN_OPCODES(LOCKSTEP_GEN_ENUMERATOR)
#undef LOCKSTEP_GEN_ENUMERATOR
};

struct OpcodeInfo {
  std::string_view name;
  Form form = Form::kReserved;
  Unit unit = Unit::kAlu;
};

inline constexpr std::array<OpcodeInfo, 128> kOpcodes = [] {
  std::array<OpcodeInfo, 128> table{};
#define LOCKSTEP_GEN_ROW(id, encoding, mnemonic, form, unit) \
  table[encoding] = {mnemonic, Form::form, Unit::unit};
  LOCKSTEP_GEN_OPCODES(LOCKSTEP_GEN_ROW)
#undef LOCKSTEP_GEN_ROW
  return table;
}();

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
  // The encoding in each kind of operand, or -1.
  int8_t in_register;
  int8_t in_immediate;
  int8_t in_ternary;
};

inline constexpr std::array<TypeInfo, 14> kTypes{{
    {"ud", 4, false, false, 0, 0, 2},
    {"d", 4, false, true, 1, 1, 1},
    {"uw", 2, false, false, 2, 2, -1},
    {"w", 2, false, true, 3, 3, -1},
    {"ub", 1, false, false, 4, -1, -1},
    {"b", 1, false, true, 5, -1, -1},
    {"df", 8, true, true, 6, 10, 3},
    {"f", 4, true, true, 7, 7, 0},
    {"uq", 8, false, false, 8, 8, -1},
    {"q", 8, false, true, 9, 9, -1},
    {"hf", 2, true, true, 10, 11, 4},
    {"uv", 2, false, false, -1, 4, -1},
    {"v", 2, false, true, -1, 6, -1},
    {"vf", 4, true, true, -1, 5, -1},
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
