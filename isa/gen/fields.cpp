#include "isa/gen/fields.h"

#include "support/error.h"

namespace lockstep::isa::gen::fields {

unsigned log2_of(unsigned value, unsigned max, const char* what) {
  if (!std::has_single_bit(value) || value > max) invalid("{} cannot be {}", what, value);
  return std::countr_zero(value);
}

unsigned stride_encoding(unsigned stride, unsigned max, const char* what) {
  return stride == 0 ? 0 : log2_of(stride, max, what) + 1;
}

void reserved(const char* what, uint64_t code) { invalid("{} {:#x} is reserved", what, code); }

Opcode opcode_from(uint64_t code, Encoding encoding) {
  static constexpr auto kByCode = [] {
    std::array<std::array<std::optional<Opcode>, 128>, Codes().size()> tables;
    for (unsigned row = 0; row < kOpcodes.size(); ++row) {
      for (unsigned column = 0; column < tables.size(); ++column) {
        if (const int8_t own = kOpcodes[row].codes[column]; own >= 0)
          tables[column][own] = static_cast<Opcode>(row);
      }
    }
    return tables;
  }();
  const std::optional<Opcode> opcode = kByCode[encoding][code];
  if (!opcode) reserved("opcode", code);
  return *opcode;
}

unsigned type_code(Type type, Codes TypeInfo::* column, Encoding encoding) {
  const int8_t code = (info(type).*column)[encoding];
  if (code >= 0) return code;
  invalid("{} cannot have type :{}",
          column == &TypeInfo::in_register    ? "a register"
          : column == &TypeInfo::in_immediate ? "an immediate"
                                              : "an operand of a three-source instruction",
          info(type).name);
}

Type type_from(uint64_t code, Codes TypeInfo::* column, Encoding encoding) {
  for (unsigned i = 0; i < kTypes.size(); ++i) {
    if ((kTypes[i].*column)[encoding] == static_cast<int>(code)) return static_cast<Type>(i);
  }
  reserved("type", code);
}

void check_register(Operand& operand) {
  if (operand.file == File::kGrf) {
    if (operand.reg >= kGrfCount) invalid("there is no register r{}", operand.reg);
  } else {
    const ArfInfo& kind = kArfs[operand.reg >> 4];
    if ((operand.reg & 0xF) >= kind.count) reserved("architecture register", operand.reg);
    if (!kind.has_subregisters) operand.byte = 0;
  }
}

}  // namespace lockstep::isa::gen::fields
