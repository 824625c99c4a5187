#include "compiler/common/stage_io.h"

#include <algorithm>

#include "compiler/opt/passes.h"
#include "support/bits.h"

namespace lockstep::compiler {

using namespace ir;

std::vector<Slot> stored_slots(const Shader& shader) {
  std::array<bool, opt::kSlotCount> stored{};
  for (const Instruction& store : shader.instructions) {
    if (store.op == Op::kStoreOutput) stored[store.as<Slot>().index()] = true;
  }
  std::vector<Slot> slots;
  for (unsigned index = 0; index < stored.size(); ++index) {
    if (stored[index]) slots.push_back(Slot::at(index));
  }
  return slots;
}

StageLowering::StageLowering(Shader& shader, const StageContext& context)
    : Rewriter(shader),
      context(context),
      links(*context.links),
      shader_(shader),
      taken_(shader.size()) {}

void StageLowering::lower() {
  run();
  opt::build_ssa(shader_);
}

Value StageLowering::input_patch_vertices() {
  const uint32_t known = context.state.patch_vertices;
  return known != 0 ? b.u32(known) : b.system(System::kPatchVertices);
}

Variable StageLowering::counter(uint32_t initial) {
  const Variable variable = b.variable(32);
  b.store(variable, b.u32(initial));
  return variable;
}

Value StageLowering::field(Value word, unsigned first, unsigned bits) {
  return b.alu_imm(Op::kAnd, b.alu_imm(Op::kUShr, word, first), low_bits(bits));
}

Value StageLowering::scaled(Value index, uint32_t stride, Value base) {
  return b.alu(Op::kIAdd, b.alu_imm(Op::kIMul, index, stride), base);
}

Value StageLowering::load_words(std::optional<OwnBuffer> buffer, Value offset, unsigned count,
                                uint8_t access) {
  const uint64_t memory = to_immediate(Memory{.access = access});
  if (!buffer) return b.emit(Op::kLoadShared, 32, {offset}, memory, count);
  return b.emit(Op::kLoadBuffer, 32, {b.descriptor({own_binding(*buffer)}, b.u32(0)), offset},
                memory, count);
}

void StageLowering::store_words(std::optional<OwnBuffer> buffer, Value offset, Values data,
                                uint8_t access) {
  std::vector<Value> operands{offset};
  if (buffer) operands.insert(operands.begin(), b.descriptor({own_binding(*buffer)}, b.u32(0)));
  operands.insert(operands.end(), data.begin(), data.end());
  b.emit(buffer ? Op::kStoreBuffer : Op::kStoreShared, 0, operands,
         to_immediate(Memory{.access = access}), 0);
}

void StageLowering::keep_output(Slot slot, Value value) {
  b.emit(Op::kStoreOutput, 0, {value}, to_immediate(slot), 0);
}

void StageLowering::visit_shader() {
  if (stage() == isa::Stage::kGeometry) emitted_ = counter();
  begin();
  Rewriter::visit_shader();
  b.line = 0;
  end(outputs_);
}

void StageLowering::visit(Value at, Values operands) {
  if (taken_[at.index]) return;
  const Instruction& instruction = old[at];
  switch (instruction.op) {
    case Op::kLoadVertex:
    case Op::kLoadOutput: return lower_load(at, operands[0]);
    case Op::kStoreVertex: return lower_store(at, operands[0]);
    case Op::kStoreOutput:
      if (links.next) return lower_store(at, {});
      if (stage() == isa::Stage::kGeometry && old.op(old.operand(at, 0)) == Op::kUndef) return;
      outputs_.push_back({instruction.as<Slot>(), operands[0]});
      if (stage() == isa::Stage::kGeometry) return;
      break;
    case Op::kEmitVertex: return lower_emit(instruction.immediate);
    case Op::kEndPrimitive:
      if (old.info.geometry.output_corners > 1) end_primitive(instruction.immediate);
      return;
    case Op::kBarrier: return lower_barrier(instruction.as<Barrier>());
    case Op::kSystem: return replace(at, lower_system(instruction.as<System>()));
    default: break;
  }
  copy(at, operands);
}

// The access, and those right behind it that go on to the next words of the same vertex.
std::vector<Value> StageLowering::take_run(Value at, const opt::Link& link) {
  const Instruction& first = old[at];
  std::vector<Value> run{at};
  unsigned word = link.word(first.as<Slot>()).value_or(0) + 1;
  for (Value later = result(at, 1); later.index < old.size() && word % 4 != 0; ++later.index) {
    const Instruction& access = old[later];
    if (is_ubiquitous(access.op)) continue;
    if (access.op != first.op || access.as<Slot>().per_patch != first.as<Slot>().per_patch ||
        link.word(access.as<Slot>()) != word++ ||
        (first.op != Op::kStoreOutput && old.operand(later, 0) != old.operand(at, 0))) {
      break;
    }
    taken_[later.index] = true;
    run.push_back(later);
  }
  return run;
}

void StageLowering::lower_load(Value at, Value vertex) {
  const Slot slot = old[at].as<Slot>();
  if (to_immediate(slot) == to_immediate(opt::kThirdCoordinate))
    return replace(at, third_coordinate());
  const bool is_of_patch = old.op(at) == Op::kLoadOutput || stage() == isa::Stage::kEvaluation;
  const opt::Link& link = is_of_patch ? patch() : links.inputs;
  const std::optional<uint8_t> word = link.word(slot);
  if (!word) return replace(at, b.u32(0));
  const std::vector<Value> run = take_run(at, link);
  const Words words{slot.per_patch ? Value() : vertex, *word, static_cast<unsigned>(run.size())};
  const Value loaded = is_of_patch ? load_patch(words) : load_input(words);
  for (unsigned n = 0; n < run.size(); ++n) replace(run[n], result(loaded, n));
}

void StageLowering::lower_store(Value at, Value vertex) {
  const Slot slot = old[at].as<Slot>();
  const std::optional<uint8_t> word = links.outputs.word(slot);
  std::vector<Value> data;
  for (const Value store : word ? take_run(at, links.outputs) : std::vector{at}) {
    data.push_back(mapped(old.operands(store).back()));
    const std::optional<unsigned> level = opt::level_in(old[store].as<Slot>());
    if (level && uses_level(links.domain(), *level)) store_level(*level, data.back());
  }
  if (!word) return;
  const Words words{slot.per_patch ? Value() : vertex, *word, static_cast<unsigned>(data.size())};
  stage() == isa::Stage::kControl ? store_patch(words, data) : store_output(words, data);
}

void StageLowering::lower_emit(unsigned stream) {
  const Value number = emitted_vertices();
  b.begin_if(b.alu_imm(Op::kULt, number, old.info.geometry.max_vertices));
  emit_vertex(stream, number, outputs_);
  b.store(emitted_, plus(number, 1));
  b.end_if();
  outputs_.clear();
}

// A patch's outputs are not in shared memory on any chip.
void StageLowering::lower_barrier(Barrier barrier) {
  if (barrier.shared) barrier = {barrier.execution, Scope::kDevice, true, true};
  b.emit(Op::kBarrier, 0, Values(), to_immediate(barrier), 0);
}

Value StageLowering::lower_system(System value) {
  switch (value) {
    case System::kPatchVertices:
      return stage() == isa::Stage::kControl ? input_patch_vertices()
                                             : b.u32(links.tessellation.vertices);
    case System::kPrimitiveId:
      return stage() == isa::Stage::kVertex ? b.system(value) : system_value(value);
    case System::kInvocationId:
    case System::kTessCoordX:
    case System::kTessCoordY: return system_value(value);
    default: return b.system(value);
  }
}

Value StageLowering::third_coordinate() {
  if (links.domain() != isa::Domain::kTriangles) return b.u32(0);
  const Value rest = b.fsub(b.real(32, 1), system_value(System::kTessCoordX));
  return b.fsub(rest, system_value(System::kTessCoordY));
}

}  // namespace lockstep::compiler
