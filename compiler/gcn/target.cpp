#include "compiler/gcn/target.h"

#include <algorithm>

#include "isa/gcn/costs.h"
#include "isa/gcn/launch.h"
#include "support/bits.h"

namespace lockstep::compiler::gcn {
namespace {

bool has_narrow_values(const ir::Shader& shader) {
  return std::ranges::any_of(shader.instructions, [](const ir::Instruction& instruction) {
    return instruction.bits == 8 || instruction.bits == 16;
  });
}

// A workgroup must fit one compute unit.
unsigned most_vgprs(const ir::ShaderInfo& info, const hw::Model& model) {
  return hw::max_vgprs(divide_up(info.invocations(), hw::kWaveSize * hw::kSimdsPerCu), model);
}

}  // namespace

Target::Target(const ir::Shader& shader, const Options& options, const hw::Model& model)
    : model_(model) {
  // The pair above these is never allocated, so that there is always a spare.
  const uint32_t sgpr_bytes = (model.sgprs - 2) * 4;
  const uint32_t ceiling = most_vgprs(shader.info, model) * 4;
  const uint32_t budget =
      options.max_registers == 0 ? ceiling : std::min(ceiling / 4, options.max_registers) * 4;
  const uint16_t unit = has_narrow_values(shader) ? 2 : 4;
  files = {
      {.name = "s",
       .bytes = kVccByte + 8,
       .budget = sgpr_bytes,
       .ceiling = sgpr_bytes,
       .max_move = 8,
       .spills_to = kLaneSlots},
      {.name = "lane", .memory = true, .host = kVgprs, .bytes_per_host_word = hw::kWaveSize * 4},
      {.name = "linear", .bytes = 8, .budget = 8, .ceiling = 8, .host = kVgprs},
      {.name = "v",
       .bytes = hw::kVgprCount * 4,
       .budget = budget,
       .ceiling = ceiling,
       .unit = unit,
       .divided_by_lane = true,
       .spills_to = kScratchSlots,
       .slack = 16},
      {.name = "scratch", .unit = unit, .divided_by_lane = true, .memory = true},
  };
}

uint32_t Target::comfortable_bytes(mir::File file, uint32_t demand) const {
  const uint32_t budget = files[file].budget;
  if (file != kVgprs || demand >= budget) return budget;
  const unsigned waves = hw::waves_per_simd({.vgprs = std::max(divide_up(demand, 4U), 1U)}, model_);
  return std::min(budget, hw::max_vgprs(waves, model_) * 4);
}

void Target::emit_move(mir::Builder& b, const Operand& to, const Operand& from) {
  b.emit(kMove, {to}, {from});
}

void Target::emit_swap(mir::Builder& b, const Operand& x, const Operand& y) {
  b.emit(kSwap, {x, y}, {x, y});
}

void Target::merge_lanes(mir::Builder& b, const Operand& to, const Operand& from) {
  const Operand before = b.program.whole(to.value());
  if (from.is_constant()) {
    emit(b, from.bits != 0 ? Opcode::s_or_b64 : Opcode::s_andn2_b64, {to}, {before, kExec});
    return;
  }
  const Operand arriving = b.temp(kLaneMask);
  emit(b, Opcode::s_and_b64, {arriving}, {from, kExec});
  emit(b, Opcode::s_andn2_b64, {to}, {before, kExec});
  emit(b, Opcode::s_or_b64, {to}, {before, arriving});
}

mir::Timing Target::timing(const mir::Instruction& instruction) const {
  const hw::Cost cost =
      hw::cost_of(instruction.opcode < hw::kOpcodeCount ? static_cast<Opcode>(instruction.opcode)
                                                        : Opcode::v_mov_b32,
                  model_);
  return {static_cast<uint16_t>(cost.issue), static_cast<uint16_t>(cost.latency)};
}

std::string Target::opcode_name(const mir::Instruction& instruction) const {
  constexpr const char* kMacroNames[] = {"move",           "swap",
                                         "s_add_u64",      "s_sub_u64",
                                         "reduce",         "inclusive_scan",
                                         "exclusive_scan", "permute_other_half",
                                         "interpolate",    "export_dual_source"};
  if (instruction.opcode >= kMove) return kMacroNames[instruction.opcode - kMove];
  std::string name(hw::info(static_cast<Opcode>(instruction.opcode)).name);
  const auto fields = instruction.fields<Fields>();
  if (fields.inner != Opcode{}) name.append("/").append(hw::info(fields.inner).name);
  return fields.writes_exec ? name + " exec," : name;
}

}  // namespace lockstep::compiler::gcn
