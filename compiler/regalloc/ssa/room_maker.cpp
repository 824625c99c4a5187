#include "compiler/regalloc/ssa/room_maker.h"

namespace lockstep::compiler::regalloc::ssa {

using namespace mir;

// A file may grow past its demand by this part of it, before it is compacted.
constexpr uint32_t kGrowthShare = 16;

RoomMaker::RoomMaker(const Program& program, const Target& target, const FileBytes& demands,
                     const FileBytes& limits, RegisterState& state)
    : program_(program),
      target_(target),
      demands_(demands),
      limits_(limits),
      state_(state),
      tenant_numbers_(program.values.size()) {
  for (unsigned file = 0; file < target.files.size(); ++file) {
    if (!target.files[file].memory) set_limit(file, demands[file]);
  }
}

void RoomMaker::set_limit(File file, uint32_t demand) {
  const uint32_t bytes = std::max(demand, target_.comfortable_bytes(file, demand));
  state_.file(file).limit = std::min(bytes, limits_[file]) / target_.files[file].unit;
}

Tenant& RoomMaker::add_tenant(Value value) {
  const RegisterState::Shape& shape = state_.shape(value);
  return tenants_.emplace_back(Tenant{.size = shape.size, .align = shape.align, .end = shape.end});
}

void RoomMaker::list_residents(File file) {
  tenants_.clear();
  residents_.clear();
  const RegisterState::FileState& registers = state_.file(file);
  for (uint32_t at = 0; at < registers.owners.size(); ++at) {
    const Value value = registers.owners[at];
    if (!value || !registers.busy.has_any(at, 1)) continue;
    tenant_numbers_[value.index] = tenants_.size();
    residents_.push_back(value);
    add_tenant(value).now = at;
  }
}

void RoomMaker::list_operands(File file, const Instruction& instruction) {
  for (const Operand& use : instruction.uses()) {
    if (!use.is_value() || use.file != file) continue;
    Tenant& tenant = tenant_of(use.value());
    if (use.has(Operand::kLast)) tenant.phases = Tenant::kReading;
    if (use.has(Operand::kFixed)) tenant.required = state_.named_place(use);
  }
  for (const Operand& def : instruction.defs()) {
    if (!def.is_value() || def.file != file) continue;
    const bool inherits = def.has(Operand::kUpdate | Operand::kTied);
    const Operand& holder = def.has(Operand::kTied) ? instruction.use(def.tied_use) : def;
    Tenant& tenant = inherits ? tenant_of(holder.value()) : add_tenant(def.value());
    tenant.phases =
        inherits || def.has(Operand::kEarlyClobber) ? Tenant::kThroughout : Tenant::kWriting;
    if (def.has(Operand::kFixed)) tenant.required = state_.named_place(def);
  }
}

bool RoomMaker::rearrange(File file) {
  const uint32_t demand = demands_[file];
  while (!evict(tenants_, state_.file(file).limit)) {
    const uint32_t larger = (state_.file(file).limit + 1) * target_.files[file].unit;
    const bool can_grow = larger <= limits_[file];
    const bool should_grow = can_grow && larger <= demand + demand / kGrowthShare;
    if (!should_grow && compact(tenants_, state_.file(file).limit)) break;
    if (!can_grow) return false;
    set_limit(file, larger);
  }
  return true;
}

void RoomMaker::move_residents(File file, Moves& moves) {
  const uint32_t unit = target_.files[file].unit;
  const size_t first_move = moves.to.size();
  for (size_t index = 0; index < residents_.size(); ++index) {
    const Tenant& tenant = tenants_[index];
    if (tenant.place == tenant.now) continue;
    Operand operand = program_.whole(residents_[index]);
    state_.file(file).busy.erase(tenant.now, tenant.size);
    operand.reg = tenant.now * unit;
    moves.from.push_back(operand);
    operand.reg = tenant.place * unit;
    moves.to.push_back(operand);
  }
  for (const Operand& moved : std::span(moves.to).subspan(first_move)) {
    state_.claim(moved.value(), moved.reg / unit);
  }
}

bool RoomMaker::make_room(File file, const Instruction& instruction,
                          std::span<const Requirement> requirements, Moves& moves) {
  list_residents(file);
  for (const auto& [value, place] : requirements) {
    if (state_.shape(value).file == file) tenant_of(value).required = place;
  }
  list_operands(file, instruction);
  if (!rearrange(file)) return false;
  move_residents(file, moves);

  size_t next = residents_.size();
  for (Operand& def : instruction.defs()) {
    if (!def.is_value() || def.file != file || is_update(def)) continue;
    const Tenant& tenant = def.has(Operand::kTied)
                               ? tenant_of(instruction.use(def.tied_use).value())
                               : tenants_[next++];
    def.reg = tenant.place * target_.files[file].unit + def.offset;
  }
  return true;
}

}  // namespace lockstep::compiler::regalloc::ssa
