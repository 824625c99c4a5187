#include "harness/spirv/module.h"

#include <algorithm>
#include <unordered_set>

#include "harness/spirv/parser.h"
#include "support/error.h"

namespace lockstep::harness::spirv {

using spv::Op;

uint32_t Instruction::operator[](size_t index) const {
  if (index >= operands.size())
    invalid("a SPIR-V instruction with opcode {} is too short", static_cast<unsigned>(op));
  return operands[index];
}

std::span<const uint32_t> Instruction::ids() const {
  const auto first = [&](size_t count) { return operands.first(std::min(count, operands.size())); };
  switch (op) {
    case Op::OpSelectionMerge:
    case Op::OpLoopMerge: return {};
    case Op::OpLoad:
    case Op::OpCompositeExtract:
    case Op::OpArrayLength:
    case Op::OpSwitch:
    case Op::OpBranchConditional: return first(1);
    case Op::OpStore:
    case Op::OpCopyMemory:
    case Op::OpCompositeInsert:
    case Op::OpVectorShuffle: return first(2);
    case Op::OpVariable: return operands.subspan(first(1).size());
    case Op::OpExtInst: return operands.subspan(first(2).size());
    default: return operands;
  }
}

spv::ExecutionModel model_of(isa::Stage stage) {
  using enum spv::ExecutionModel;
  return std::array{Vertex,  Fragment, GLCompute, TessellationControl, TessellationEvaluation,
                    Geometry}
      .at(static_cast<size_t>(stage));
}

Module::Module(std::vector<uint32_t> words, spv::ExecutionModel model,
               const std::string& entry_point, const Specializations& specializations)
    : words_(std::move(words)) {
  Parser(*this, model, entry_point, specializations).run();
  find_reachable();
}

void Module::find_reachable() {
  std::unordered_set<uint32_t> named{entry_function_};
  for (std::vector pending{entry_function_}; !pending.empty();) {
    const Function& caller = function(pending.back());
    pending.pop_back();
    for (const Block& block : caller.blocks) {
      for (const Instruction& instruction : block.instructions) {
        reachable_.push_back(&instruction);
        if (instruction.op == Op::OpFunctionCall && !named.contains(instruction[0]))
          pending.push_back(instruction[0]);
        named.insert(instruction.ids().begin(), instruction.ids().end());
      }
    }
  }
  // These two make a shader run for each sample merely by being listed.
  for (const uint32_t id : interface_) {
    const std::optional<uint32_t> built_in = decoration(id, spv::Decoration::BuiltIn);
    if (built_in == uint32_t(spv::BuiltIn::SampleId) ||
        built_in == uint32_t(spv::BuiltIn::SamplePosition))
      named.insert(id);
  }
  // An output that no instruction names may still have an initializer.
  std::ranges::copy_if(variables_, std::back_inserter(used_variables_), [&](const Variable& each) {
    return named.contains(each.id) ||
           (each.storage == spv::StorageClass::Output && each.initializer != 0);
  });
}

const Type& Module::type(uint32_t id) const {
  const auto found = types_.find(id);
  if (found == types_.end()) invalid("%{} is no SPIR-V type", id);
  return found->second;
}

const Type& Module::scalar_type(uint32_t id) const {
  const Type& whole = type(id);
  return whole.has_elements() ? scalar_type(whole.element) : whole;
}

std::pair<uint32_t, uint32_t> Module::part(uint32_t id, uint32_t index) const {
  const Type& whole = type(id);
  if (index >= (whole.has_elements() ? whole.count : whole.members.size()))
    invalid("%{} has no part {}", id, index);
  if (whole.has_elements()) return {whole.element, index * type(whole.element).scalars};
  uint32_t first = 0;
  for (uint32_t i = 0; i < index; ++i) first += type(whole.members[i]).scalars;
  return {whole.members[index], first};
}

const std::vector<uint64_t>* Module::constant(uint32_t id) const {
  const auto found = constants_.find(id);
  return found == constants_.end() ? nullptr : &found->second;
}

uint32_t Module::constant_word(uint32_t id) const {
  const std::vector<uint64_t>* bits = constant(id);
  if (bits == nullptr || bits->empty()) invalid("%{} is no SPIR-V constant", id);
  return bits->front();
}

std::optional<uint32_t> Module::decoration(uint32_t id, spv::Decoration which,
                                           uint32_t member) const {
  for (auto [entry, end] = decorations_.equal_range({id, member}); entry != end; ++entry) {
    if (entry->second.first == which) return entry->second.second;
  }
  return std::nullopt;
}

std::string Module::name(uint32_t id, uint32_t member) const {
  const auto found = names_.find({id, member});
  return found == names_.end() ? "" : found->second;
}

const Function& Module::function(uint32_t id) const {
  const auto found = functions_.find(id);
  if (found == functions_.end() || found->second.blocks.empty())
    invalid("%{} is no SPIR-V function", id);
  return found->second;
}

std::vector<std::span<const uint32_t>> Module::modes(spv::ExecutionMode mode) const {
  std::vector<std::span<const uint32_t>> found;
  for (const std::span<const uint32_t> each : modes_) {
    if (each[0] == static_cast<uint32_t>(mode)) found.push_back(each.subspan(1));
  }
  return found;
}

std::array<uint32_t, 3> Module::workgroup_size() const {
  std::array<uint32_t, 3> size{1, 1, 1};
  const auto fill = [&](const auto& words, auto read) {
    if (words.size() != size.size()) invalid("a workgroup's size does not have three parts");
    std::ranges::transform(words, size.begin(), read);
  };
  for (const auto words : modes(spv::ExecutionMode::LocalSize)) fill(words, std::identity());
  for (const auto ids : modes(spv::ExecutionMode::LocalSizeId))
    fill(ids, [&](uint32_t id) { return constant_word(id); });
  if (const std::vector<uint64_t>* bits = constant(workgroup_size_)) fill(*bits, std::identity());
  return size;
}

}  // namespace lockstep::harness::spirv
