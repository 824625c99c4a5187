#include "emu/gcn/memory/atomics.h"

#include <algorithm>

namespace lockstep::emu::gcn {
namespace {

using lanes::Atomic;

// By the word of the mnemonic that names the operation. LDS puts the type at the end instead.
Atomic operation(std::string_view name) {
  static constexpr std::array<std::pair<std::string_view, Atomic>, 18> kOperations{{
      {"swap", Atomic::kExchange},
      {"wrxchg", Atomic::kExchange},
      {"cmpswap", Atomic::kCompareExchange},
      {"cmpst", Atomic::kCompareExchange},
      {"add", Atomic::kAdd},
      {"sub", Atomic::kSub},
      {"rsub", Atomic::kReverseSub},
      {"smin", Atomic::kMinS},
      {"umin", Atomic::kMinU},
      {"min", Atomic::kMinU},
      {"smax", Atomic::kMaxS},
      {"umax", Atomic::kMaxU},
      {"max", Atomic::kMaxU},
      {"and", Atomic::kAnd},
      {"or", Atomic::kOr},
      {"xor", Atomic::kXor},
      {"inc", Atomic::kIncrementWrap},
      {"dec", Atomic::kDecrementWrap},
  }};
  const std::string_view marker = name.starts_with("ds_") ? "ds_" : "atomic_";
  const std::string_view rest = name.substr(name.find(marker) + marker.size());
  const auto* found = std::ranges::find(kOperations, rest.substr(0, rest.find('_')),
                                        &std::pair<std::string_view, Atomic>::first);
  if (found == kOperations.end() || name.find("src2") != name.npos) not_emulated();
  const char type =
      name.starts_with("ds_") || name.ends_with("f32") ? name[name.rfind('_') + 1] : 'u';
  if (type == 'u' || type == 'b') return found->second;
  switch (found->second) {
    case Atomic::kAdd: return Atomic::kFAdd;
    case Atomic::kMinU: return type == 'f' ? Atomic::kFMin : Atomic::kMinS;
    case Atomic::kMaxU: return type == 'f' ? Atomic::kFMax : Atomic::kMaxS;
    default: not_emulated();
  }
}

}  // namespace

lanes::AtomicOperands atomic_operands(Wave& w, const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction);
  lanes::AtomicOperands operands{.op = operation(row.name)};
  const bool lds = row.encoding == Encoding::kDs;
  const bool compares = operands.op == Atomic::kCompareExchange;
  const unsigned size = src_dwords(instruction, kData) / (compares && !lds ? 2 : 1);
  const auto read = [&](Operand first) {
    return Pair{w.read(first), size > 1 ? w.read(first + 1) : Value()};
  };
  operands.data = read(instruction.src[kData]);
  if (!compares) return operands;
  operands.compare = read(lds ? instruction.src[kBase] : instruction.src[kData] + size);
  if (lds && w.model.lds_compares_first) std::swap(operands.data, operands.compare);
  return operands;
}

void write_old_value(Wave& w, const Instruction& instruction, Pair old) {
  const std::array words{old.low, old.high};
  w.write(instruction.dst, std::span(words).first(std::min(dst_dwords(instruction), 2u)));
}

}  // namespace lockstep::emu::gcn
