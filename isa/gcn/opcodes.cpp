#include "isa/gcn/opcodes.h"

#include <algorithm>
#include <unordered_map>

namespace lockstep::isa::gcn {
namespace {

// The table spells an absent operand as an underscore.
struct Types {
  using enum Type;
  static constexpr Type k_ = kNone;
};

constexpr unsigned kEncodingCount = static_cast<unsigned>(Encoding::kExp) + 1;
constexpr unsigned kCodeCount = 1024;

}  // namespace

constexpr std::array<OpcodeInfo, kOpcodeCount> kOpcodes{{
#define OP(name, encoding, code, dst, src0, src1, src2, unit, traits) \
  {#name,                                                             \
   Encoding::k##encoding,                                             \
   code,                                                              \
   Types::k##dst,                                                     \
   {Types::k##src0, Types::k##src1, Types::k##src2},                  \
   Unit::k##unit,                                                     \
   traits},
#include "isa/gcn/opcodes.def"
#undef OP
}};

std::optional<Opcode> find_opcode(Encoding encoding, unsigned code) {
  // One more than the opcode, so that zero means none.
  static constexpr auto kByCode = [] {
    std::array<std::array<uint16_t, kCodeCount>, kEncodingCount> table{};
    for (unsigned index = 0; index < kOpcodeCount; ++index) {
      table[static_cast<unsigned>(kOpcodes[index].encoding)][kOpcodes[index].code] = index + 1;
    }
    return table;
  }();
  const unsigned entry = code < kCodeCount ? kByCode[static_cast<unsigned>(encoding)][code] : 0;
  if (entry == 0) return std::nullopt;
  return static_cast<Opcode>(entry - 1);
}

std::optional<Opcode> find_opcode(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, Opcode> table;
    for (unsigned index = 0; index < kOpcodeCount; ++index) {
      table.emplace(kOpcodes[index].name, static_cast<Opcode>(index));
    }
    return table;
  }();
  const auto found = kByName.find(name);
  if (found == kByName.end()) return std::nullopt;
  return found->second;
}

}  // namespace lockstep::isa::gcn
