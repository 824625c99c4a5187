#include "isa/gcn/opcodes.h"

#include <algorithm>
#include <unordered_map>

namespace lockstep::isa::gcn {
namespace {

using enum Encoding;

// The table spells an absent operand as an underscore.
struct Types {
  using enum Type;
  static constexpr Type k_ = kNone;
};

// And an absent opcode too.
constexpr uint32_t _ = kNoCode;

constexpr uint32_t as(Encoding encoding, uint32_t code) {
  return (static_cast<uint32_t>(encoding) + 1) << 16 | code;
}

struct Row {
  OpcodeInfo gfx9;
  uint32_t gfx11_code;
  std::string_view gfx11_mnemonic;
};

constexpr Row kRows[] = {
#define OP(name, encoding, code, gfx11_code, dst, src0, src1, src2, unit, traits, ...) \
  {{#name,                                                                             \
    #name,                                                                             \
    k##encoding,                                                                       \
    code,                                                                              \
    Types::k##dst,                                                                     \
    {Types::k##src0, Types::k##src1, Types::k##src2},                                  \
    Unit::k##unit,                                                                     \
    traits},                                                                           \
   gfx11_code,                                                                         \
   #__VA_ARGS__},
#include "isa/gcn/opcodes.def"
#undef OP
};

constexpr OpcodeInfo on_gfx11(const Row& row) {
  OpcodeInfo info = row.gfx9;
  info.code = row.gfx11_code & kNoCode;
  if (row.gfx11_code > kNoCode) info.encoding = static_cast<Encoding>((row.gfx11_code >> 16) - 1);
  if (!row.gfx11_mnemonic.empty()) info.mnemonic = row.gfx11_mnemonic;
  if (info.encoding == kVopc) {
    // v_cmpx writes nothing but EXEC, and the classes of a half are a half too.
    if (info.has(kWritesExec)) info.traits &= ~kMaskOut;
    if (info.src[0] == Type::kF16 && info.src[1] == Type::kB32) info.src[1] = Type::kB16;
  }
  if (is_valu(info.encoding) && info.encoding != kVop3p &&
      (is_16bit(info.dst) || is_16bit(info.src[0])))
    info.traits |= kHasOpSel;
  return info;
}

constexpr unsigned kCodeCount = 1024;

}  // namespace

constexpr std::array<OpcodeTable, kGenerationCount> kOpcodes = [] {
  std::array<OpcodeTable, kGenerationCount> tables{};
  std::ranges::transform(kRows, tables[kGfx9].begin(), &Row::gfx9);
  std::ranges::transform(kRows, tables[kGfx11].begin(), on_gfx11);
  return tables;
}();

std::optional<Opcode> find_opcode(Encoding encoding, unsigned code, Generation generation) {
  // One more than the opcode, so that zero means none.
  static constexpr auto kByCode = [] {
    std::array<std::array<std::array<uint16_t, kCodeCount>, kEncodingCount>, kGenerationCount>
        table{};
    for (unsigned column = 0; column < kGenerationCount; ++column) {
      for (unsigned index = 0; index < kOpcodeCount; ++index) {
        const OpcodeInfo& row = kOpcodes[column][index];
        if (row.code != kNoCode)
          table[column][static_cast<unsigned>(row.encoding)][row.code] = index + 1;
      }
    }
    return table;
  }();
  const unsigned entry =
      code < kCodeCount ? kByCode[generation][static_cast<unsigned>(encoding)][code] : 0;
  if (entry == 0) return std::nullopt;
  return static_cast<Opcode>(entry - 1);
}

std::optional<Opcode> find_opcode(std::string_view name, Generation generation) {
  static const auto kByName = [] {
    std::array<std::unordered_map<std::string_view, Opcode>, kGenerationCount> tables;
    for (unsigned column = 0; column < kGenerationCount; ++column) {
      for (const auto spelling : {&OpcodeInfo::mnemonic, &OpcodeInfo::name}) {
        for (unsigned index = 0; index < kOpcodeCount; ++index) {
          const OpcodeInfo& row = kOpcodes[column][index];
          if (row.code != kNoCode)
            tables[column].emplace(row.*spelling, static_cast<Opcode>(index));
        }
      }
    }
    return tables;
  }();
  const auto found = kByName[generation].find(name);
  if (found == kByName[generation].end()) return std::nullopt;
  return found->second;
}

}  // namespace lockstep::isa::gcn
