#include "compiler/adreno/target.h"

#include <algorithm>

#include "compiler/adreno/hazards.h"
#include "isa/adreno/launch.h"
#include "support/bits.h"

namespace lockstep::compiler::adreno {
namespace {

using chip::Category;
using mir::Operand;

constexpr uint32_t kHalfRegisterBytes = 2 * chip::kVectorRegisters;
constexpr uint32_t kMaxSlotOffset = 4095;
constexpr unsigned kSpareVec4sInLoops = 3;

constexpr uint8_t kSsQueue = 0;
constexpr uint8_t kSyQueue = 1;
// Estimates, from Mesa's soft_ss_delay and soft_sy_delay.
constexpr uint16_t kSpecialLatency = 10;
constexpr uint16_t kUniformLoadLatency = 30;
constexpr uint16_t kTextureLatency = 60;
constexpr uint16_t kMemoryLatency = 110;

constexpr std::array kMacroNames{"arrive", "elect",      "vote_any",      "vote_all",
                                 "ballot", "read_where", "scan_clusters", "terminate"};

Type bits_type(const Operand& operand) { return operand.bytes == 2 ? Type::kU16 : Type::kU32; }

void plain_move(mir::Builder& b, Opcode opcode, const Operand& x, const Operand& y) {
  const Fields fields{.type = bits_type(x), .source_type = bits_type(x)};
  if (opcode == Opcode::kSwz) {
    b.emit(code(opcode), {x, y}, {y, x}).set_fields(fields);
  } else {
    b.emit(code(opcode), {x}, {y}).set_fields(fields);
  }
}

unsigned waves_with(const chip::Model& model, unsigned vec4s) {
  return chip::occupancy(
      chip::ShaderControl{.registers = static_cast<uint8_t>(vec4s), .model = &model});
}

}  // namespace

Target::Target(const mir::Program& program, const chip::Model& model, Limits limits)
    : program_(program), model_(model) {
  const auto small = [](std::string_view name, uint32_t registers) {
    return mir::RegisterFile{.name = name,
                             .bytes = 4 * registers,
                             .budget = 4 * registers,
                             .ceiling = 4 * registers,
                             .divided_by_lane = true};
  };
  files = {small("p0", 4), small("a0", 1), small("a1", 1), small("shared", chip::kSharedRegisters)};
  constant_move = {1, static_cast<uint16_t>(1 + model_.alu_delay)};
  files[kShared].divided_by_lane = false;
  files[kShared].rotation = files[kShared].bytes;
  files[kShared].spills_to = kVector;
  files.push_back({.name = "r",
                   .bytes = 4 * chip::kVectorRegisters,
                   .budget = limits.budget * kVec4Bytes,
                   .ceiling = limits.ceiling * kVec4Bytes,
                   .unit = 2,
                   .divided_by_lane = true,
                   .rotation = kVec4Bytes,
                   .spills_to = kScratch,
                   .spill_reserve = 4,
                   .narrow_end = kHalfRegisterBytes});
  files.push_back({.name = "private",
                   .unit = 2,
                   .max_move = kVec4Bytes,
                   .divided_by_lane = true,
                   .memory = true});
}

// Room for a few independent operations hides the ALU's delay. More buys little, except where each
// idle cycle is paid many times over.
void Target::expect_loops() { spare_vec4s_ = kSpareVec4sInLoops; }

uint32_t Target::comfortable_bytes(mir::File file, uint32_t demand) const {
  if (file != kVector) return files[file].budget;
  const unsigned needed = divide_up(demand, kVec4Bytes);
  const unsigned wanted = needed + spare_vec4s_;
  unsigned vec4s = needed;
  while (vec4s < wanted && waves_with(model_, vec4s + 1) == waves_with(model_, needed)) ++vec4s;
  return vec4s * kVec4Bytes;
}

Operand Target::spill_pointer() const {
  return Operand::physical(kVector, align_up(program_.usage[kVector], 4U), 4);
}

void Target::point_at_spills(mir::Builder& b, uint32_t offset) const {
  plain_move(b, Opcode::kMov, spill_pointer(), Operand::constant(array_bytes + offset));
}

void Target::access_slot(mir::Builder& b, const Operand& to, const Operand& from) const {
  const bool stores = to.file == kScratch;
  const uint32_t slot = (stores ? to : from).reg;
  const bool is_far = slot > kMaxSlotOffset;
  const Fields fields{.offset = static_cast<int16_t>(is_far ? 0 : slot),
                      .type = bits_type(to),
                      .count = static_cast<uint8_t>(divide_up(to.bytes, 4))};
  if (is_far) point_at_spills(b, slot);
  if (stores) {
    b.emit(code(Opcode::kStp), {}, {spill_pointer(), from}).set_fields(fields).writes =
        kPrivateMemory;
  } else {
    b.emit(code(Opcode::kLdp), {to}, {spill_pointer()}).set_fields(fields).reads = kPrivateMemory;
  }
  if (is_far) point_at_spills(b);
}

// Untangling a cycle of mixed sizes can touch half of a register that has no half name. Its whole
// register then changes places with a low one for the while.
void Target::in_reach(mir::Builder& b, Opcode opcode, Operand x, Operand y) {
  const auto is_high = [](const Operand& operand) {
    return operand.file == kVector && operand.bytes == 2 && operand.reg >= kHalfRegisterBytes;
  };
  if (!is_high(x) && !is_high(y)) return plain_move(b, opcode, x, y);
  const Operand high = Operand::physical(kVector, (is_high(x) ? x : y).reg / 4 * 4, 4);
  const Operand low = Operand::physical(kVector, x.reg < 4 || y.reg < 4 ? 4 : 0, 4);
  for (Operand* operand : {&x, &y}) {
    if (operand->reg / 4 == high.reg / 4) operand->reg = low.reg + operand->reg % 4;
  }
  plain_move(b, Opcode::kSwz, low, high);
  in_reach(b, opcode, x, y);
  plain_move(b, Opcode::kSwz, low, high);
}

void Target::emit_move(mir::Builder& b, const Operand& to, const Operand& from) {
  if (to.file == kScratch || from.file == kScratch) return access_slot(b, to, from);
  in_reach(b, Opcode::kMov, to, from);
}

void Target::emit_swap(mir::Builder& b, const Operand& x, const Operand& y) {
  if (x.file == kVector) return in_reach(b, Opcode::kSwz, x, y);
  for (const auto& [to, other] : {std::pair(x, y), std::pair(y, x), std::pair(x, y)}) {
    b.emit(code(Opcode::kXorB), {to}, {to, other});
  }
}

// Only the ALUs' and flow instructions count towards a delay.
mir::Timing Target::timing(const mir::Instruction& instruction) const {
  if (is_macro(instruction)) return {0, 0};
  const Opcode opcode = opcode_of(instruction);
  const bool writes_shared = instruction.def_count != 0 && instruction.def().file == kShared;
  if (chip::is_alu(opcode) && !writes_shared)
    return {1, static_cast<uint16_t>(1 + model_.alu_delay)};
  if (chip::category(opcode) == Category::kFlow) return {1, 1};
  if (writes_shared || result_sync(opcode) == Sync::kSs) return {0, kSpecialLatency, kSsQueue};
  if (opcode == Opcode::kLdc) return {0, kUniformLoadLatency, kSyQueue};
  const bool is_texture = chip::category(opcode) == Category::kTexture;
  return {0, is_texture ? kTextureLatency : kMemoryLatency, kSyQueue};
}

int Target::extra_latency(const mir::Instruction& writer, const mir::Instruction& reader,
                          unsigned use) const {
  const bool is_alu = writer.is_pseudo() ? writer.opcode != mir::kSplit
                                         : !is_macro(writer) && chip::is_alu(opcode_of(writer));
  if (!is_alu) return 0;
  const Opcode opcode = is_macro(reader) ? Opcode::kBr : opcode_of(reader);
  return alu_delay(model_, opcode, use, reader.use(use).file < kShared, false) - model_.alu_delay;
}

std::string Target::opcode_name(const mir::Instruction& instruction) const {
  if (is_macro(instruction)) return kMacroNames[instruction.opcode - kArrive];
  return std::string(chip::name(opcode_of(instruction)));
}

}  // namespace lockstep::compiler::adreno
