#include "isa/gcn/codec.h"

#include <algorithm>

#include "isa/common/code.h"
#include "isa/gcn/layout.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::isa::gcn {
namespace {

class Writer {
 public:
  explicit Writer(uint64_t header) : bits_(header) {}
  uint64_t bits() const { return bits_; }

  template <class T>
  void field(unsigned first, unsigned count, T value) {
    const auto bits = static_cast<uint64_t>(value);
    if (bits > low_bits(count)) too_wide(static_cast<int64_t>(value), count);
    bits_ |= bits << first;
  }
  void signed_field(unsigned first, unsigned count, int32_t value) {
    if (sign_extend(value, count) != value) too_wide(value, count);
    bits_ = insert_bits(bits_, first, count, value);
  }
  // The value's high `high` bits come first, then its low `low` bits.
  void swapped_field(unsigned first, unsigned high, unsigned low, int32_t value) {
    field(first, high, value >> low);
    field(first + high, low, value & low_bits(low));
  }
  void fixed(unsigned first, unsigned count, unsigned value) { field(first, count, value); }
  void flag(unsigned bit, unsigned flags, unsigned mask) { field(bit, 1, (flags & mask) != 0); }
  bool choice(unsigned bit, bool value) {
    field(bit, 1, value);
    return value;
  }

  void operand(unsigned first, unsigned count, Operand operand) {
    if (code(operand) > low_bits(count)) {
      invalid("{}", operand == Operand::kOff ? "an operand is missing"
                                             : "this encoding cannot hold one of the operands");
    }
    field(first, count, code(operand));
  }
  void optional_operand(unsigned first, unsigned count, unsigned none, Operand value) {
    operand(first, count, value == Operand::kOff ? static_cast<Operand>(none) : value);
  }
  void vgpr(unsigned first, Operand operand) {
    if (!is_vgpr(operand)) invalid("an operand must be a VGPR in this encoding");
    field(first, 8, vgpr_index(operand));
  }
  void aligned_sgpr(unsigned first, unsigned count, unsigned alignment, Operand operand) {
    if (!is_sgpr(operand) || code(operand) % alignment != 0) {
      invalid("a base or descriptor starts at an SGPR that is a multiple of {} (gcn.sgpr-align)",
              alignment);
    }
    field(first, count, code(operand) / alignment);
  }

 private:
  [[noreturn]] static void too_wide(int64_t value, unsigned count) {
    invalid("{} does not fit a field of {} bits", value, count);
  }

  uint64_t bits_;
};

class Reader {
 public:
  explicit Reader(uint64_t bits) : bits_(bits) {}

  template <class T>
  void field(unsigned first, unsigned count, T& value) const {
    value = static_cast<T>(get(first, count));
  }
  void signed_field(unsigned first, unsigned count, int32_t& value) const {
    value = static_cast<int32_t>(sign_extend(get(first, count), count));
  }
  void swapped_field(unsigned first, unsigned high, unsigned low, int32_t& value) const {
    value = static_cast<int32_t>(get(first, high) << low | get(first + high, low));
  }
  void fixed(unsigned, unsigned, unsigned) const {}
  template <class T>
  void flag(unsigned bit, T& flags, unsigned mask) const {
    if (get(bit, 1) != 0) flags |= mask;
  }
  bool choice(unsigned bit, bool) const { return get(bit, 1) != 0; }

  void operand(unsigned first, unsigned count, Operand& operand) const {
    field(first, count, operand);
  }
  void optional_operand(unsigned first, unsigned count, unsigned none, Operand& operand) const {
    if (get(first, count) != none) field(first, count, operand);
  }
  void vgpr(unsigned first, Operand& operand) const { operand = gcn::vgpr(get(first, 8)); }
  void aligned_sgpr(unsigned first, unsigned count, unsigned alignment, Operand& operand) const {
    operand = sgpr(get(first, count) * alignment);
  }

 private:
  unsigned get(unsigned first, unsigned count) const { return extract_bits(bits_, first, count); }

  uint64_t bits_;
};

bool has_second_dword(const Instruction& instruction) {
  return instruction.form != Form::kNative || layout::header(encoding(instruction)).bytes == 8;
}

bool has_literal(const Instruction& instruction) {
  return info(instruction).has(kHasLiteral) ||
         std::ranges::find(instruction.src, Operand::kLiteral) != instruction.src.end();
}

void check_literal_has_room(const Instruction& instruction) {
  if (has_second_dword(instruction)) invalid("a 64-bit encoding has no room for a literal");
}

// Encodings nest: SOPP lies within the patterns of SOPK and SOP2. The longest prefix wins.
std::optional<Encoding> find_encoding(uint32_t word) {
  std::optional<Encoding> found;
  uint32_t longest = 0;
  for (unsigned index = 0; index < layout::kHeaders.size(); ++index) {
    const layout::Header& header = layout::kHeaders[index];
    if ((word & header.mask) == header.value && header.mask > longest) {
      found = static_cast<Encoding>(index);
      longest = header.mask;
    }
  }
  return found;
}

// The opcode and the form.
Instruction identify(uint32_t word) {
  const std::optional<Encoding> found = find_encoding(word);
  if (!found) invalid("{:#010x} is in no encoding", word);
  const layout::Header& header = layout::header(*found);
  const unsigned code = extract_bits(word, header.opcode_first, header.opcode_count);
  if (const std::optional<Opcode> opcode = find_opcode(*found, code)) {
    Instruction instruction{.opcode = *opcode};
    if (*found >= Encoding::kVop2 && *found <= Encoding::kVopc) {
      const unsigned marker = extract_bits(word, 0, 9);
      if (marker == layout::kSdwaMarker) instruction.form = Form::kSdwa;
      if (marker == layout::kDppMarker) instruction.form = Form::kDpp;
    }
    return instruction;
  }
  if (*found == Encoding::kVop3) {
    for (const Encoding own :
         {Encoding::kVopc, Encoding::kVop2, Encoding::kVop1, Encoding::kVintrp}) {
      if (const std::optional<Opcode> opcode = find_opcode(own, code - layout::vop3_base(own))) {
        return {.opcode = *opcode, .form = Form::kVop3};
      }
    }
  }
  invalid("{:#010x} has the unknown opcode {}", word, code);
}

Decoded decode_at(CodeView code, uint32_t offset) {
  uint64_t bits = read_word<uint32_t>(code, offset);
  Decoded decoded{identify(bits), offset};
  Instruction& instruction = decoded.instruction;
  if (has_second_dword(instruction)) bits |= uint64_t{read_word<uint32_t>(code, offset + 4)} << 32;
  Reader reader(bits);
  layout::fields(reader, instruction);
  complete(instruction);
  if (has_literal(instruction)) {
    check_literal_has_room(instruction);
    instruction.literal = read_word<uint32_t>(code, offset + 4);
  }
  try {
    validate(instruction);
  } catch (const Error& error) {
    invalid("{}: {}", info(instruction).name, error.what());
  }
  decoded.size = encoded_size(instruction);
  return decoded;
}

}  // namespace

unsigned encoded_size(const Instruction& instruction) {
  return has_second_dword(instruction) || has_literal(instruction) ? 8 : 4;
}

void encode(const Instruction& instruction, Code& code) {
  const OpcodeInfo& row = info(instruction);
  const layout::Header& header = layout::header(encoding(instruction));
  const unsigned base = instruction.form == Form::kVop3 ? layout::vop3_base(row.encoding) : 0;
  Writer writer(header.value | (row.code + base) << header.opcode_first);
  try {
    layout::fields(writer, instruction);
    if (has_literal(instruction)) {
      check_literal_has_room(instruction);
      writer.field(32, 32, instruction.literal);
    }
  } catch (const Error& error) {
    invalid("{}: {}", row.name, error.what());
  }
  const auto bytes = std::bit_cast<std::array<uint8_t, 8>>(writer.bits());
  code.insert(code.end(), bytes.begin(), bytes.begin() + encoded_size(instruction));
}

Decoded decode(CodeView code, uint32_t offset) {
  return naming_offset(offset, [&] { return decode_at(code, offset); });
}

std::vector<Decoded> decode_program(CodeView code) {
  std::vector<Decoded> program;
  for (uint32_t offset = 0; offset < code.size(); offset += program.back().size) {
    program.push_back(decode(code, offset));
  }
  return program;
}

}  // namespace lockstep::isa::gcn
