#include "isa/gcn/codec.h"

#include <algorithm>

#include "isa/common/code.h"
#include "isa/gcn/layout.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::isa::gcn {
namespace {

// No field spans two of these.
using Words = std::array<uint64_t, 2>;

// The same exchange serves both directions.
Operand renumber(Operand operand, const Model& model) {
  if (!layout::places(model).swaps_m0_and_null) return operand;
  return operand == Operand::kM0     ? Operand::kNull
         : operand == Operand::kNull ? Operand::kM0
                                     : operand;
}

class Writer {
 public:
  Writer(uint64_t header, const Model& model) : bits_{header}, model_(model) {}

  const Words& bits() const { return bits_; }

  template <class T>
  void field(unsigned first, unsigned count, T value) {
    const auto bits = static_cast<uint64_t>(value);
    if (bits > low_bits(count)) too_wide(static_cast<int64_t>(value), count);
    bits_[first / 64] |= bits << first % 64;
  }

  // It counts from `lowest`.
  template <class T>
  void field_from(unsigned first, unsigned count, T lowest, T value) {
    field(first, count, static_cast<unsigned>(value) - static_cast<unsigned>(lowest));
  }
  void signed_field(unsigned first, unsigned count, int32_t value) {
    if (sign_extend(value, count) != value) too_wide(value, count);
    field(first, count, value & low_bits(count));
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
    field(first, count, code(renumber(operand, model_)));
  }

  void optional_operand(unsigned first, unsigned count, Operand none, Operand value) {
    operand(first, count, value == Operand::kOff ? none : value);
  }

  void vgpr(unsigned first, Operand operand, unsigned count = 8) {
    if (!is_vgpr(operand)) invalid("an operand must be a VGPR in this encoding");
    field(first, count, vgpr_index(operand));
  }

  void vgpr_with_parity(unsigned first, unsigned parity, Operand operand) {
    if (!is_vgpr(operand) || vgpr_index(operand) % 2 != parity)
      invalid("one result goes to an even VGPR, and the other to an odd one (gcn.dual-issue)");
    field(first, 7, vgpr_index(operand) / 2);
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

  Words bits_;
  const Model& model_;
};

class Reader {
 public:
  Reader(const Words& bits, const Model& model) : bits_(bits), model_(model) {}

  template <class T>
  void field_from(unsigned first, unsigned count, T lowest, T& value) const {
    value = static_cast<T>(get(first, count) + static_cast<unsigned>(lowest));
  }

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
    operand = renumber(static_cast<Operand>(get(first, count)), model_);
  }

  void optional_operand(unsigned first, unsigned count, Operand none, Operand& value) const {
    operand(first, count, value);
    if (value == none) value = Operand::kOff;
  }

  void vgpr(unsigned first, Operand& operand, unsigned count = 8) const {
    operand = gcn::vgpr(get(first, count));
  }

  void vgpr_with_parity(unsigned first, unsigned parity, Operand& operand) const {
    operand = gcn::vgpr(get(first, 7) * 2 + parity);
  }
  void aligned_sgpr(unsigned first, unsigned count, unsigned alignment, Operand& operand) const {
    operand = sgpr(get(first, count) * alignment);
  }

 private:
  unsigned get(unsigned first, unsigned count) const {
    return extract_bits(bits_[first / 64], first % 64, count);
  }

  Words bits_;
  const Model& model_;
};

bool has_extension(const Instruction& instruction) {
  return instruction.is_dpp() || instruction.form == Form::kSdwa || instruction.has(kScattered);
}

unsigned size_without_literal(const Instruction& instruction) {
  return layout::header(encoding(instruction), *instruction.model).bytes +
         (has_extension(instruction) ? 4 : 0);
}

bool has_literal(const Instruction& instruction) {
  const auto has = [](const auto& operation) {
    return info(operation.opcode).has(kHasLiteral) ||
           std::ranges::count(operation.src, Operand::kLiteral) != 0;
  };
  return has(instruction) || (instruction.form == Form::kDual && has(instruction.second));
}

void check_literal_has_room(const Instruction& instruction) {
  const bool may_be_long = instruction.model->has_long_literals &&
                           is_valu(info(instruction).encoding) && !has_extension(instruction);
  if (size_without_literal(instruction) > 4 && !may_be_long)
    invalid("a 64-bit encoding has no room for a literal");
}

// Encodings nest: SOPP lies within the patterns of SOPK and SOP2. The longest prefix wins.
Encoding find_encoding(uint32_t word, const Model& model) {
  Encoding found{};
  uint32_t longest = 0;
  for (unsigned index = 0; index < kEncodingCount; ++index) {
    const layout::Header& header = layout::places(model).headers[index];
    if ((word & header.mask) == header.value && header.mask > longest) {
      found = static_cast<Encoding>(index);
      longest = header.mask;
    }
  }
  if (longest == 0) invalid("{:#010x} is in no encoding", word);
  return found;
}

Opcode dual_opcode(unsigned code) {
  if (code >= layout::kDualOpcodes.size() || layout::kDualOpcodes[code] == Opcode::s_nop)
    invalid("a dual instruction has the unknown opcode {}", code);
  return layout::kDualOpcodes[code];
}

unsigned dual_code(Opcode opcode) {
  const auto* found = std::ranges::find(layout::kDualOpcodes, opcode);
  if (found == layout::kDualOpcodes.end()) invalid("it cannot be half of a dual instruction");
  return found - layout::kDualOpcodes.begin();
}

// By what stands in the field of the first source.
void read_marker(unsigned marker, Form dpp_form, Instruction& instruction) {
  const bool is_eight = !instruction.model->has_wave_dpp && marker - layout::kDpp8Marker < 2;
  if (marker == layout::kSdwaMarker && dpp_form == Form::kDpp) instruction.form = Form::kSdwa;
  if (marker == layout::kDppMarker || is_eight) instruction.form = dpp_form;
  if (is_eight)
    instruction.dpp = {.control = Dpp::kEight, .fetch_inactive = marker != layout::kDpp8Marker};
}

// The opcode and the form.
Instruction identify(Encoding encoding, uint64_t bits, const Model& model) {
  const layout::Header& header = layout::header(encoding, model);
  const unsigned code = extract_bits(bits, header.opcode_first, header.opcode_count);
  if (encoding == Encoding::kVopd) {
    const unsigned second =
        extract_bits(bits, layout::kSecondOpcodeFirst, layout::kSecondOpcodeCount);
    return {.opcode = dual_opcode(code),
            .form = Form::kDual,
            .second = {dual_opcode(second)},
            .model = &model};
  }
  Instruction instruction{.model = &model};
  std::optional<Opcode> opcode = find_opcode(encoding, code, model.generation);
  for (const Encoding own :
       {Encoding::kVopc, Encoding::kVop2, Encoding::kVop1, Encoding::kVintrp}) {
    if (opcode || encoding != Encoding::kVop3) break;
    opcode = find_opcode(own, code - layout::vop3_base(own, model), model.generation);
    instruction.form = Form::kVop3;
  }
  if (!opcode) invalid("{:#010x} has the unknown opcode {}", static_cast<uint32_t>(bits), code);
  instruction.opcode = *opcode;
  if (encoding >= Encoding::kVop2 && encoding <= Encoding::kVopc)
    read_marker(extract_bits(bits, 0, 9), Form::kDpp, instruction);
  if ((encoding == Encoding::kVop3 || encoding == Encoding::kVop3p) && !model.has_wave_dpp)
    read_marker(extract_bits(bits, 32, 9), Form::kVop3Dpp, instruction);
  if (encoding == Encoding::kMimg && model.has_image_dim && bits % 2 != 0)
    instruction.flags = kScattered;
  return instruction;
}

Decoded decode_at(CodeView code, uint32_t offset, const Model& model) {
  Words bits{};
  const auto read = [&](unsigned bytes) {
    for (unsigned at = 0; at < bytes; at += 4)
      bits[at / 8] |= uint64_t{read_word<uint32_t>(code, offset + at)} << (at % 8 * 8);
  };
  read(4);
  const Encoding encoding = find_encoding(bits[0], model);
  read(layout::header(encoding, model).bytes);
  Decoded decoded{identify(encoding, bits[0], model), offset};
  Instruction& instruction = decoded.instruction;
  decoded.size = size_without_literal(instruction);
  read(decoded.size);
  Reader reader(bits, model);
  layout::fields(reader, instruction);
  complete(instruction);
  if (has_literal(instruction)) {
    check_literal_has_room(instruction);
    instruction.literal = read_word<uint32_t>(code, offset + decoded.size);
    decoded.size += 4;
  }
  try {
    validate(instruction);
  } catch (const Error& error) {
    invalid("{}: {}", info(instruction).mnemonic, error.what());
  }
  return decoded;
}

void write_opcode(const Instruction& instruction, const layout::Header& header, Writer& writer) {
  const OpcodeInfo& row = info(instruction);
  if (row.code == kNoCode) invalid("{} lacks it", instruction.model->name);
  if (instruction.form == Form::kDual) {
    writer.field(header.opcode_first, header.opcode_count, dual_code(instruction.opcode));
    return writer.field(layout::kSecondOpcodeFirst, layout::kSecondOpcodeCount,
                        dual_code(instruction.second.opcode));
  }
  const bool is_long = encoding(instruction) == Encoding::kVop3;
  writer.field(header.opcode_first, header.opcode_count,
               row.code + (is_long ? layout::vop3_base(row.encoding, *instruction.model) : 0));
}

}  // namespace

unsigned encoded_size(const Instruction& instruction) {
  return size_without_literal(instruction) + (has_literal(instruction) ? 4 : 0);
}

void encode(const Instruction& instruction, Code& code) {
  const layout::Header& header = layout::header(encoding(instruction), *instruction.model);
  Writer writer(header.value, *instruction.model);
  unsigned size = size_without_literal(instruction);
  try {
    write_opcode(instruction, header, writer);
    layout::fields(writer, instruction);
    if (has_literal(instruction)) {
      check_literal_has_room(instruction);
      writer.field(8 * size, 32, instruction.literal);
      size += 4;
    }
  } catch (const Error& error) {
    invalid("{}: {}", info(instruction).mnemonic, error.what());
  }
  const auto bytes = std::bit_cast<std::array<uint8_t, sizeof(Words)>>(writer.bits());
  code.insert(code.end(), bytes.begin(), bytes.begin() + size);
}

Decoded decode(CodeView code, uint32_t offset, const Model& model) {
  return naming_offset(offset, [&] { return decode_at(code, offset, model); });
}

std::vector<Decoded> decode_program(CodeView code, const Model& model) {
  std::vector<Decoded> program;
  for (uint32_t offset = 0; offset < code.size(); offset += program.back().size) {
    program.push_back(decode(code, offset, model));
  }
  return program;
}

void WaveSizeGuess::add(const Instruction& in) {
  const OpcodeInfo& row = info(in);
  if (!in.model->has_wave32) return;
  const auto is_odd = [](Operand mask) {
    return is_sgpr(mask) && mask != Operand::kNull && code(mask) % 2 != 0;
  };
  only_wave32_ |= in.form == Form::kDual || is_odd(in.sdst) ||
                  (row.src[2] == Type::kMask && is_odd(in.src[2])) ||
                  (row.has(kWritesExec) && row.dst == Type::kB32);
  wide_masks_ |= in.opcode == Opcode::v_permlane64_b32 || in.opcode == Opcode::v_mbcnt_hi_u32_b32;
  if (!is_salu(row.encoding)) return;
  const auto note = [&](Operand operand, Type type) {
    if (operand == Operand::kExec || operand == Operand::kVcc)
      (type == Type::kB64 ? wide_masks_ : narrow_masks_) = true;
  };
  if (row.has(kWritesExec)) note(Operand::kExec, row.dst);
  note(in.dst, row.dst);
  note(in.src[0], row.src[0]);
  note(in.src[1], row.src[1]);
}

}  // namespace lockstep::isa::gcn
