#include "emu/gen/program.h"

#include <algorithm>
#include <utility>

#include "support/bits.h"

namespace lockstep::emu::gen {
namespace {

// The bits that constants have put in each dword.
class ConstantBits {
 public:
  ConstantBits() { dwords_[5] = kScratchOffset; }

  uint32_t at(unsigned row, unsigned dword) const { return dwords_[row * kRowDwords + dword]; }

  void step(const Instruction& in, std::pair<unsigned, unsigned> written) {
    const std::optional<unsigned> start = row_address(in.dst);
    if (!start) return;
    if (!in.is_alu() || size_of(in.dst.type) != 4) {
      std::fill_n(&dwords_[written.first * kRowDwords], written.second * kRowDwords, 0);
      return;
    }
    for (unsigned channel = 0; channel < in.exec_size; ++channel) {
      const unsigned index = *start / 4 + channel * in.dst.region.horizontal;
      if (index < dwords_.size()) dwords_[index] = result(in, channel);
    }
  }

 private:
  uint32_t source(const Instruction& in, unsigned index, unsigned channel) const {
    const Operand& operand = in.src[index];
    if (operand.is_immediate()) return operand.bits;
    const std::optional<unsigned> start = row_address(operand);
    if (!start || size_of(operand.type) != 4 || operand.negate) return 0;
    const unsigned dword = *start / 4 + in.element(operand, channel);
    return dword < dwords_.size() ? dwords_[dword] : 0;
  }

  uint32_t result(const Instruction& in, unsigned channel) const {
    switch (in.opcode) {
      case Opcode::kMov: return source(in, 0, channel);
      case Opcode::kAnd: return source(in, 0, channel) & source(in, 1, channel);
      case Opcode::kOr: return source(in, 0, channel) | source(in, 1, channel);
      case Opcode::kAdd: return in.dst.is(Arf::kAddress) ? source(in, 1, channel) : 0;
      default: return 0;
    }
  }

  std::array<uint32_t, kRowCount * kRowDwords> dwords_{};
};

Message resolve(const Instruction& in, const ConstantBits& bits) {
  Message message{in.send};
  Send& send = message.send;
  if (send.descriptor_in_a0) send.descriptor = bits.at(kAddressRow, 0);
  if (send.extended_in_a0) {
    const uint32_t extended = bits.at(kAddressRow, send.extended_dword);
    send.second_length = extract_bits(extended, 6, 5);
    // IGA leaves the instruction's own field empty.
    if (send.sfid == Sfid::kNull) send.sfid = static_cast<Sfid>(extract_bits(extended, 0, 4));
  }
  if (in.src[0].is_direct_grf()) {
    for (unsigned i = 0; i < kRowDwords; ++i) message.header[i] = bits.at(in.src[0].reg, i);
  }
  return message;
}

// The 16-bit flag subregisters that hold these channels' bits, one bit each.
unsigned flag_words(const Instruction& in, unsigned group) {
  const unsigned first = in.flag % 2 * 16 + in.first_channel / group * group;
  const unsigned last = first + align_up<unsigned>(in.exec_size, group) - 1;
  return ((1 << (first / 16 % 2)) | (1 << (last / 16 % 2))) << (in.flag / 2 * 2);
}

unsigned flag_words(const Operand& operand, unsigned span) {
  if (!operand.is(Arf::kFlag)) return 0;
  const unsigned words = low_bits(divide_up(operand.byte + span, 2)) & ~low_bits(operand.byte / 2);
  return (words & 3) << (operand.reg & 0xF) * 2;
}

Control control_after(const Instruction& in, Control before) {
  if (!in.is_alu() || !in.dst.is(Arf::kControl) || in.dst.byte != 0) return before;
  const Operand& last = in.src[in.source_count() - 1];
  const auto bits = static_cast<uint32_t>(last.bits);
  if (!last.is_immediate() || in.predicate != Predicate::kNone) return {0, ~0u};
  if (in.opcode == Opcode::kMov) return {bits};
  if (!in.src[0].is(Arf::kControl) || in.src[0].negate) return {0, ~0u};
  if (in.opcode == Opcode::kAnd) return {before.bits & bits, before.varying & bits};
  if (in.opcode == Opcode::kOr) return {before.bits | bits, before.varying & ~bits};
  return {0, ~0u};
}

}  // namespace

unsigned flags_read(const Instruction& in) {
  unsigned words = 0;
  if (in.predicate != Predicate::kNone) {
    const unsigned control = static_cast<unsigned>(in.predicate);
    const bool vertical = in.predicate == Predicate::kAnyV || in.predicate == Predicate::kAllV;
    words = flag_words(in, vertical ? 32 : control < 4 ? 1 : 1 << (control / 2 - 1));
  }
  for (unsigned i = 0; i < in.source_count(); ++i) {
    if (in.src[i].is(Arf::kFlag)) words |= flag_words(in.src[i], source_span(in, in.src[i]));
  }
  return words;
}

unsigned flags_written(const Instruction& in) {
  return (in.writes_flag() ? flag_words(in, 1) : 0) | flag_words(in.dst, destination_span(in));
}

std::optional<unsigned> row_address(const Operand& operand) {
  if (operand.is_direct_grf()) return operand.grf_byte();
  const unsigned number = operand.reg & 0xF;
  const auto in_row = [&](unsigned row) { return row * kGrfBytes + operand.byte; };
  if (operand.is(Arf::kAddress)) return in_row(kAddressRow);
  if (operand.is(Arf::kAccumulator) && number < 2) return in_row(kAccumulatorRow + number);
  if (operand.is(Arf::kState) && number == 0) return in_row(kStateRow);
  if (operand.is(Arf::kControl)) return in_row(kControlRow);
  if (operand.is(Arf::kTimestamp)) return in_row(kTimestampRow);
  return std::nullopt;
}

unsigned source_span(const Instruction& instruction, const Operand& source) {
  unsigned last = 0;
  for (unsigned channel = 0; channel < instruction.exec_size; ++channel) {
    last = std::max(last, instruction.element(source, channel));
  }
  return (last + 1) * size_of(source.type);
}

unsigned destination_span(const Instruction& instruction) {
  const Operand& dst = instruction.dst;
  return ((instruction.exec_size - 1) * dst.region.horizontal + 1) * size_of(dst.type);
}

Program::Program(isa::CodeView code, const Model& chip)
    : model(chip), code_(decode_program(code, chip)) {
  find_messages();
  if (std::ranges::any_of(code_,
                          [](const Located& at) { return at.instruction.dst.is(Arf::kControl); }))
    follow_control_register();
}

bool Program::falls_through(uint32_t index) const {
  const Instruction& in = (*this)[index];
  if (in.send.end_of_thread) return false;
  return in.predicate != Predicate::kNone ||
         (in.opcode != Opcode::kJmpi && in.opcode != Opcode::kRet);
}

// A bit only ever goes from known to varying, so this ends.
void Program::follow_control_register() {
  controls_.resize(size());
  controls_[0] = Control{};
  for (std::vector<uint32_t> stale{0}; !stale.empty();) {
    const uint32_t index = stale.back();
    stale.pop_back();
    const Control after = control_after((*this)[index], control(index));
    const auto arrive = [&](uint32_t next) {
      const Control old = controls_[next].value_or(after);
      const uint32_t varying = old.varying | after.varying | (old.bits ^ after.bits);
      const Control merged{after.bits & ~varying, varying};
      if (std::exchange(controls_[next], merged) != merged) stale.push_back(next);
    };
    if (falls_through(index) && index + 1 < size()) arrive(index + 1);
    if (const std::optional<uint32_t> to = destination(index)) arrive(*to);
  }
}

void Program::find_messages() {
  ConstantBits bits;
  message_of_.resize(size());
  for (uint32_t index = 0; index < size(); ++index) {
    const Instruction& in = (*this)[index];
    if (in.is_send()) {
      message_of_[index] = messages_.size();
      messages_.push_back(resolve(in, bits));
    }
    bits.step(in, written_rows(index));
  }
}

std::optional<uint32_t> Program::target(uint32_t index, int32_t distance) const {
  const int64_t wanted = (*this)[index].jump_origin(offset(index)) + distance;
  const auto found =
      std::ranges::lower_bound(code_, wanted, std::less<int64_t>{}, &Located::offset);
  if (found == code_.end() || found->offset != wanted) return std::nullopt;
  return found - code_.begin();
}

std::optional<uint32_t> Program::destination(uint32_t index) const {
  switch ((*this)[index].opcode) {
    case Opcode::kIf:
    case Opcode::kWhile: return jip(index);
    case Opcode::kJmpi: return (*this)[index].has_jip() ? jip(index) : std::nullopt;
    case Opcode::kElse:
    case Opcode::kCont:
    case Opcode::kHalt: return uip(index);
    case Opcode::kBreak: {
      const std::optional<uint32_t> loop_end = uip(index);
      if (!loop_end || *loop_end + 1 == size()) return std::nullopt;
      return *loop_end + 1;
    }
    default: return std::nullopt;
  }
}

std::pair<unsigned, unsigned> Program::written_rows(uint32_t index) const {
  const Instruction& in = (*this)[index];
  const std::optional<unsigned> start = row_address(in.dst);
  if (!start) return {0, 0};
  const unsigned first = *start / kGrfBytes;
  unsigned count = in.is_send() ? message(index).send.response_length()
                                : divide_up(in.dst.byte + destination_span(in), kGrfBytes);
  if (in.function == MathFunction::kQuotientAndRemainder) count *= 2;
  return {first, std::min(count, kRowCount - first)};
}

std::pair<unsigned, unsigned> Program::read_rows(uint32_t index, unsigned source) const {
  const Instruction& in = (*this)[index];
  const Operand& operand = in.src[source];
  if (operand.indirect) return {kAddressRow, 1};
  const std::optional<unsigned> start = row_address(operand);
  if (!start) return {0, 0};
  unsigned count = divide_up(operand.byte + source_span(in, operand), kGrfBytes);
  if (in.opcode == Opcode::kPln && source == 1) count *= 2;
  if (in.is_send()) {
    const Send& send = message(index).send;
    count = source == 0 ? send.first_length() : send.second_length;
  }
  return {*start / kGrfBytes, std::min(count, kRowCount - *start / kGrfBytes)};
}

isa::CodeView cut_at_end(isa::CodeView code, const Model& model) {
  int64_t furthest = 0;
  for (uint32_t offset = 0; offset < code.size();) {
    const Instruction in = decode(code, offset, model);
    if (in.has_jip()) {
      furthest = std::max(furthest, in.jump_origin(offset) + std::max(in.jip, in.uip));
    }
    offset += in.size();
    if (in.send.end_of_thread && furthest < offset) return code.first(offset);
  }
  return code;
}

}  // namespace lockstep::emu::gen
