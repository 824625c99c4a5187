#include "compiler/gen/expand.h"

#include <algorithm>

#include "isa/gen/codec.h"
#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::gen {
namespace {

using isa::gen::Arf;
using isa::gen::kScalar;
using Hardware = isa::gen::Instruction;
using HardwareOperand = isa::gen::Operand;

constexpr unsigned kMaxExecSize = 16;
constexpr unsigned kMaxOperandBytes = 2 * kGrfBytes;

// The operand at byte `extra` of what its view starts with. The region is left to the caller.
HardwareOperand locate(const Operand& operand, unsigned extra = 0) {
  const View view = view_of(operand);
  if (operand.is_constant()) return isa::gen::immediate(view.type, operand.bits);
  HardwareOperand result;
  const unsigned byte = view.byte + extra;
  if (operand.kind != Operand::kSpecial) {
    result = isa::gen::grf(kFirstAllocatedGrf, view.type, kScalar, operand.reg + byte);
  } else if ((operand.bits & kSpecialGrf) != 0) {
    result = isa::gen::grf(operand.bits & ~kSpecialGrf, view.type, kScalar, operand.offset + byte);
  } else {
    result = {.type = view.type, .reg = static_cast<uint8_t>(operand.bits)};
    if (!result.is_null()) result.byte = view.byte;
  }
  result.negate = view.negate != 0;
  result.abs = view.abs != 0;
  return result;
}

unsigned byte_of_channel(View view, unsigned channel) {
  const unsigned element =
      channel / view.width * view.vertical + channel % view.width * view.horizontal;
  return element * size_of(view.type);
}

// A row must stay within a register, and be no wider than the instruction.
Region legal_region(View view, unsigned channels) {
  const Region region = view.region();
  if (channels == 1 || region.is_scalar() || (region.horizontal == 0 && region.width >= channels))
    return kScalar;
  if (region.vertical != region.width * region.horizontal) return region;
  const unsigned per_register = kGrfBytes / (size_of(view.type) * region.horizontal);
  const auto width = static_cast<uint8_t>(std::min({channels, per_register, 8U}));
  return {static_cast<uint8_t>(width * region.horizontal), width, region.horizontal};
}

HardwareOperand source_part(const Operand& operand, unsigned first, unsigned channels) {
  const View view = view_of(operand);
  HardwareOperand result = locate(operand, byte_of_channel(view, first));
  result.region = legal_region(view, channels);
  return result;
}

HardwareOperand destination_part(const Operand& operand, unsigned first) {
  const View view = view_of(operand);
  HardwareOperand result = locate(operand, byte_of_channel(view, first));
  result.region = {0, 1, std::max<uint8_t>(view.horizontal, 1)};
  return result;
}

bool needs_accumulator(const Model& model, const mir::Instruction& instruction) {
  if (opcode_of(instruction) != Opcode::kMul) return opcode_of(instruction) == kMulHigh;
  const Type factor = view_of(instruction.use(1)).type;
  return !model.has_dword_multiply && (factor == Type::kD || factor == Type::kUD);
}

unsigned widest_part(const Model& model, const mir::Instruction& instruction,
                     const Fields& fields) {
  const auto opcode = opcode_of(instruction);
  unsigned channels = std::min<unsigned>(fields.exec_size, kMaxExecSize);
  if (channels == 1) return 1;
  bool has_half = false;
  for (const Operand& operand : instruction.all_operands()) {
    const View view = view_of(operand);
    has_half |= view.type == Type::kHF;
    const unsigned step =
        size_of(view.type) * std::max<unsigned>(view.horizontal, view.vertical / view.width);
    if (step != 0) channels = std::min(channels, kMaxOperandBytes / step);
  }
  const bool widens_half = has_half && view_of(instruction.def()).type == Type::kF;
  const bool slow_math =
      opcode == Opcode::kMath && (has_half || is_integer_division(fields.function));
  // The accumulator holds eight wide integers.
  return widens_half || slow_math || needs_accumulator(model, instruction) ? std::min(channels, 8U)
                                                                           : channels;
}

// Whether the first half of a SIMD16 instruction would overwrite a scalar that the second reads.
bool overwrites_own_scalar(const mir::Instruction& instruction, const Fields& fields) {
  const Operand& dst = instruction.def();
  if (fields.exec_size != 16 || !dst.in_registers()) return false;
  return std::ranges::any_of(instruction.uses(), [&](const Operand& source) {
    return source.in_registers() && view_of(source).region().is_scalar() &&
           locate(source).reg == locate(dst).reg;
  });
}

// The multiply by the low word leaves its product in the accumulator, for mach to complete.
void append_multiply_high(Hardware high, std::vector<Hardware>& out) {
  Hardware low = high;
  low.opcode = Opcode::kMul;
  low.dst = isa::gen::arf(Arf::kAccumulator, 0, high.dst.type, {0, 1, 1});
  HardwareOperand& word = low.src[1];
  word.type = Type::kUW;
  word.bits &= low_bits(16);
  word.region.vertical *= 2;
  word.region.horizontal *= 2;
  if (word.region.horizontal > 4) word.region = {word.region.horizontal, 1, 0};
  out.push_back(low);
  high.opcode = Opcode::kMach;
  high.write_accumulator = true;
  out.push_back(high);
}

// mach leaves the product's low half in the accumulator.
void append_multiply_low(Hardware product, std::vector<Hardware>& out) {
  Hardware move = product;
  product.dst = {.type = product.dst.type};
  append_multiply_high(product, out);
  move.opcode = Opcode::kMov;
  const Region packed{move.exec_size, move.exec_size, 1};
  move.src = {
      isa::gen::arf(Arf::kAccumulator, 0, move.dst.type, move.exec_size == 1 ? kScalar : packed)};
  out.push_back(move);
}

// A chip without 64-bit types moves each half by itself. A narrower source is a constant.
void append_halves(const Hardware& whole, std::vector<Hardware>& out) {
  for (const unsigned half : {0, 1}) {
    Hardware part = whole;
    for (HardwareOperand* operand : {&part.dst, part.src.data(), &part.src[1]}) {
      if (operand->is_immediate()) operand->bits = extract_bits(operand->bits, 32 * half, 32);
      if (size_of(operand->type) != 8) continue;
      operand->type = Type::kUD;
      if (operand->is_immediate()) continue;
      operand->byte += 4 * half;
      operand->region.vertical *= 2;
      operand->region.horizontal *= 2;
    }
    out.push_back(part);
  }
}

void append_indirect_move(Hardware move, const Operand& data, std::vector<Hardware>& out) {
  Hardware address{.opcode = Opcode::kAdd, .exec_size = move.exec_size, .no_mask = true};
  address.dst = isa::gen::arf(Arf::kAddress, 0, Type::kUW, {0, 1, 1});
  address.src = {move.src[1], isa::gen::immediate(Type::kUW, locate(data).grf_byte())};
  out.push_back(address);
  move.opcode = Opcode::kMov;
  move.src = {
      isa::gen::grf(0, Type::kUD, move.exec_size == 1 ? kScalar : Region{Region::kPerRow, 1, 0})};
  move.src[0].indirect = true;
  out.push_back(move);
}

Hardware message(const mir::Instruction& instruction, const Fields& fields) {
  const bool split = instruction.use_count >= 2 || fields.extended_in_a0;
  // A render target write waits for earlier pixels at the same place.
  const bool ordered = fields.sfid == Sfid::kRenderCache;
  Hardware send = outline(split ? (ordered ? Opcode::kSendsc : Opcode::kSends)
                                : (ordered ? Opcode::kSendc : Opcode::kSend),
                          fields);
  send.send = {.sfid = fields.sfid,
               .end_of_thread = fields.end_of_thread,
               .extended_in_a0 = fields.extended_in_a0,
               .extended_dword = static_cast<uint8_t>(fields.extended_in_a0),
               .extended_low = fields.extended_low,
               .extended = fields.extended,
               .descriptor = fields.descriptor};
  const auto whole_registers = [](const Operand& operand) {
    const HardwareOperand result = source_part(ud(operand), 0, 8);
    LOCKSTEP_ASSERT(result.byte == 0);
    return result;
  };
  send.dst = destination_part(
      instruction.def_count != 0 ? typed(instruction.def(), Type::kUW) : null(Type::kUW), 0);
  send.src[0] = whole_registers(instruction.use(0));
  if (instruction.use_count >= 2) {
    send.src[1] = whole_registers(instruction.use(1));
    send.send.second_length = instruction.use(1).bytes / kGrfBytes;
  }
  return send;
}

}  // namespace

Hardware outline(Opcode opcode, const Fields& fields) {
  return {
      .opcode = opcode,
      .function = fields.function,
      .exec_size = fields.exec_size,
      .first_channel = fields.first_channel,
      .no_mask = fields.no_mask,
      .predicate = fields.predicated ? isa::gen::Predicate::kNormal : isa::gen::Predicate::kNone,
      .invert_predicate = fields.inverted,
      .condition = fields.condition,
      .flag = fields.flag,
      .saturate = fields.saturate,
      .thread_control = fields.switches_thread ? isa::gen::ThreadControl::kSwitch
                                               : isa::gen::ThreadControl::kNormal};
}

bool append_sampler_header(const mir::Instruction& send, bool has_copy,
                           std::vector<Hardware>& out) {
  constexpr unsigned kControlByte = 8;
  const auto move = [&](unsigned channels, unsigned byte, const Operand& source) {
    Hardware& mov = out.emplace_back(outline(Opcode::kMov, Fields::unmasked(channels)));
    mov.dst = isa::gen::grf(kStagingGrf, Type::kUD, {0, 1, 1}, byte);
    mov.src[0] = source_part(ud(source), 0, channels);
  };
  const std::span<const Operand> words = send.uses().subspan(2);
  if (!has_copy) move(8, 0, thread_header());
  for (unsigned n = 0; n < words.size(); ++n) move(1, kControlByte + 4 * n, words[n]);
  return words.size() == 1;
}

void append_expanded(const Model& model, const mir::Instruction& instruction,
                     std::vector<Hardware>& out) {
  const auto opcode = opcode_of(instruction);
  const auto fields = instruction.fields<Fields>();
  if (opcode == kOrdering) return;
  if (opcode == Opcode::kSend) return out.push_back(message(instruction, fields));
  if (opcode == Opcode::kWait && !model.has(opcode))
    return out.push_back(
        {.opcode = Opcode::kSync, .sync = isa::gen::SyncFunction::kBarrier, .no_mask = true});
  if (opcode == Opcode::kWait) {
    Hardware& wait = out.emplace_back(outline(opcode, fields));
    wait.dst = isa::gen::arf(Arf::kNotification, 0, Type::kUD, {0, 1, 1});
    wait.src[0] = isa::gen::arf(Arf::kNotification, 0, Type::kUD, kScalar);
    return;
  }
  const bool backwards = overwrites_own_scalar(instruction, fields);
  const unsigned channels =
      std::min(widest_part(model, instruction, fields), backwards ? 8 : kMaxExecSize);
  const bool follows_channels = !fields.no_mask || fields.predicated || opcode == Opcode::kCmp;
  for (unsigned done = 0; done < fields.exec_size; done += channels) {
    const unsigned first = backwards ? fields.exec_size - channels - done : done;
    Hardware part = outline(
        opcode, fields.group(follows_channels ? fields.first_channel + first : 0, channels));
    part.dst = destination_part(instruction.def(), first);
    for (unsigned n = 0; n < instruction.use_count; ++n)
      part.src[n] = source_part(instruction.use(n), first, channels);
    if (opcode == kMulHigh) {
      append_multiply_high(part, out);
    } else if (opcode == kIndirectMov) {
      append_indirect_move(part, instruction.use(0), out);
    } else if (needs_accumulator(model, instruction)) {
      append_multiply_low(part, out);
    } else if (!model.has(part.dst.type)) {
      LOCKSTEP_ASSERT(opcode == Opcode::kMov || opcode == Opcode::kSel);
      append_halves(part, out);
    } else {
      if (part.form() == isa::gen::Form::kTernary && !model.has_align16)
        part.access = isa::gen::AccessMode::kAlign1;
      out.push_back(channels == 1 ? scalar_to_masked(part) : part);
    }
  }
}

}  // namespace lockstep::compiler::gen
