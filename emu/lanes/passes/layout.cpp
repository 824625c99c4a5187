// Storage is packed so that a shader's rows fit in the cache: only registers in use get a row, and
// results share theirs.
#include <algorithm>

#include "emu/lanes/kernels/kernels.h"
#include "emu/lanes/passes/passes.h"

namespace lockstep::emu::lanes {
namespace {

using Width = Cell::Width;
using Role = Cell::Role;

bool follows_float_mode(const Node& node) {
  if (node.code == Code::kCompare) return node.op >= static_cast<uint8_t>(Compare::kFEq);
  if (node.code == Code::kCall) return true;  // Doubles are rounded by the mode.
  return node.code == Code::kAlu && node.op >= static_cast<uint8_t>(Op::kFAdd);
}

bool has_operand_list(Code code) {
  return code >= Code::kReadIndexed && code != Code::kWriteUniform && code < Code::kFault;
}

// Whether memory ends the same, in whatever order several of these reach it.
bool commutes(Atomic op) { return op <= Atomic::kXor && op != Atomic::kReverseSub; }

class Layout {
 public:
  explicit Layout(Draft& draft)
      : draft_(draft),
        places_(draft.cells.size()),
        uses_(draft.cells.size()),
        makers_(draft.cells.size()) {}

  Program run(const std::vector<bool>& read_first) {
    program_.shape = draft_.shape;
    program_.tables = std::move(draft_.tables);
    program_.instructions = std::move(draft_.instructions);
    program_.words = kScalarWords;  // The zeros that an absent operand reads.
    if (draft_.preamble) program_.preamble = draft_.label_blocks[draft_.preamble.index];

    count_uses();
    place_constants();
    program_.inputs = place_ports(draft_.inputs);
    program_.attributes = place_ports(draft_.attributes);
    place_registers(read_first);
    for (DraftBlock& block : draft_.blocks) add_block(block);
    for (const Instruction& instruction : program_.instructions) {
      Block& block = program_.blocks[instruction.block];
      if (block.instructions++ == 0) block.first_instruction = instruction.index;
    }
    return std::move(program_);
  }

 private:
  void count_uses() {
    for (DraftBlock& block : draft_.blocks) {
      for (const Node& node : block.nodes) {
        ++uses_[node.under];
        for (const CellIndex cell : draft_.sources(node)) {
          if (cell != kAbsent) ++uses_[cell];
        }
      }
      for (const CellIndex cell : block.taken) ++uses_[cell];
    }
  }

  Operand allocate(Width width) {
    if (width == Width::kMask) {
      program_.masks.emplace_back();
      return {static_cast<uint32_t>(program_.masks.size() - 1)};
    }
    Operand operand{program_.words};
    if (width == Width::kVector) operand = {program_.words, kChunkLanes, kChunkLanes - 1};
    if (width == Width::kScalar) operand = {program_.words, kScalarWords, 0};
    program_.words += width == Width::kConstant ? kScalarWords : kChunks * operand.chunk_stride;
    return operand;
  }

  Operand place(CellIndex cell) {
    if (cell == kAbsent) return {};
    if (places_[cell]) return *places_[cell];
    const Width width = draft_.cells[cell].width;
    std::vector<Operand>& spare = spare_[static_cast<int>(width)];
    if (draft_.cells[cell].role == Role::kResult && !spare.empty()) {
      places_[cell] = spare.back();
      spare.pop_back();
    } else {
      places_[cell] = allocate(width);
    }
    return *places_[cell];
  }

  void free_if_unused(CellIndex cell) {
    if (uses_[cell] != 0 || draft_.cells[cell].role != Role::kResult) return;
    spare_[static_cast<int>(draft_.cells[cell].width)].push_back(*places_[cell]);
  }

  void finish_use(CellIndex cell) {
    if (cell == kAbsent) return;
    --uses_[cell];
    if (draft_.cells[cell].role == Role::kResult)
      program_.infos[makers_[cell]].last_use = program_.steps.size();
    free_if_unused(cell);
  }

  void place_constants() {
    for (CellIndex cell = 0; cell < kFixedMasks; ++cell) place(cell);
    for (const auto& [cell, bits] : draft_.mask_constants) {
      const uint32_t index = place(cell).offset;
      program_.masks[index] = bits;
    }
    for (CellIndex cell = 0; cell < draft_.cells.size(); ++cell) {
      const Cell& info = draft_.cells[cell];
      if (info.width != Width::kConstant || uses_[cell] == 0) continue;
      (info.role == Role::kUniform ? program_.uniforms : program_.constants)
          .push_back({place(cell).offset, info.word});
    }
    for (auto& [cell, words] : draft_.lane_constants) {
      if (uses_[cell] != 0)
        program_.lane_constants.push_back({place(cell).offset, std::move(words)});
    }
  }

  std::vector<Port> place_ports(const std::vector<Draft::PortCells>& all) {
    std::vector<Port> ports;
    for (const auto& [id, first] : all) {
      const auto planes = std::span(uses_).subspan(first, draft_.shape.planes);
      const bool unused = std::ranges::all_of(planes, [](uint32_t uses) { return uses == 0; });
      if (unused && draft_.cells[first].role == Role::kGiven) continue;
      ports.push_back({id, program_.words});
      for (unsigned plane = 0; plane < planes.size(); ++plane) place(first + plane);
    }
    return ports;
  }

  void place_registers(const std::vector<bool>& read_first) {
    program_.first_poisoned_word = program_.words;
    program_.outputs = place_ports(draft_.outputs);
    // In order of cell, so that indexed files, overlapping or not, stay in one piece.
    for (CellIndex cell = 0; cell < draft_.cells.size(); ++cell) {
      const Role role = draft_.cells[cell].role;
      const bool exposed = role == Role::kRegister && read_first[cell] && uses_[cell] != 0;
      if (exposed || role == Role::kVisible) place(cell);
    }
    program_.end_poisoned_word = program_.words;
  }

  void note_for_trace(CellIndex cell, std::vector<NamedOperand>& list) {
    for (const Draft::File& file : draft_.files) {
      if (cell < file.first || cell - file.first >= file.count) continue;
      std::string name = file.name(cell - file.first);
      if (std::ranges::count(list, name, &NamedOperand::name) != 0) return;
      list.push_back({std::move(name), place(cell), draft_.cells[cell].width == Width::kMask});
    }
  }

  void note_for_trace(const Node& node) {
    if (node.code == Code::kInstruction) traced_ = &program_.instructions[node.detail];
    if (traced_ == nullptr || node.code == Code::kInstruction) return;
    const bool indexed = node.code == Code::kReadIndexed || node.code == Code::kWriteIndexed;
    for (const CellIndex cell : draft_.sources(node).subspan(indexed ? 1 : 0)) {
      note_for_trace(cell, traced_->read);
    }
    for (const CellIndex cell : draft_.results(node)) note_for_trace(cell, traced_->written);
  }

  void add_step(Step step, const Node& node, const StepInfo& info = {}) {
    step.origin = {node.offset, draft_.cells[node.under].plane};
    program_.steps.push_back(step);
    program_.infos.push_back(info);
  }

  bool is_read(CellIndex cell) const {
    return uses_[cell] != 0 || draft_.cells[cell].is_register();
  }

  void note_effects(const Node& node) {
    std::optional<Atomic> atomic;
    if (node.code == Code::kImageRead || node.code == Code::kImageWrite) {
      const ImageAccess& access = program_.tables.images[node.detail];
      if (access.op == ImageOp::kAtomic) atomic = access.atomic.op;
      program_.ordered |= access.coherent;
    } else if (node.code >= Code::kLoad && node.code <= Code::kAtomic &&
               node.code != Code::kWriteIndexed && node.code != Code::kWriteUniform) {
      const MemoryEntry& entry = program_.tables.memory[node.detail];
      if (!entry.access.leaves_workgroup()) return;
      atomic = entry.atomic;
      program_.ordered |= entry.access.coherent;
    } else {
      return;
    }
    program_.writes_memory |= has_effects(node.code);
    program_.ordered |=
        atomic &&
        (!commutes(*atomic) ||
         std::ranges::any_of(draft_.results(node), [&](CellIndex cell) { return is_read(cell); }));
  }

  void add_node(const Node& node) {
    note_effects(node);
    OperandList operands{.entry = node.detail};
    for (const CellIndex cell : draft_.sources(node)) operands.src.push_back(place(cell));
    Step step{.under = place(node.under).offset, .detail = node.detail};
    const auto finish_sources = [&] {
      for (const CellIndex cell : draft_.sources(node)) finish_use(cell);
    };
    if (works_in_place(node.code)) finish_sources();
    for (const CellIndex cell : draft_.results(node)) operands.dst.push_back(place(cell));
    if (!works_in_place(node.code)) finish_sources();
    finish_use(node.under);
    for (size_t i = 0; const CellIndex cell : draft_.results(node)) {
      // The texture unit spares itself a channel that has no place to go.
      if (node.code == Code::kImageRead && !is_read(cell)) operands.dst[i] = {};
      free_if_unused(cell);
      ++i;
    }

    if (!operands.dst.empty()) step.dst = operands.dst[0];
    std::copy_n(operands.src.begin(), std::min(operands.src.size(), step.src.size()),
                step.src.begin());
    step.kernel = kernel_for(node, step);
    if (has_operand_list(node.code)) {
      step.detail = program_.operand_lists.size();
      program_.operand_lists.push_back(std::move(operands));
    }
    const bool is_register = std::ranges::any_of(
        draft_.results(node), [&](CellIndex cell) { return draft_.cells[cell].is_register(); });
    for (const CellIndex cell : draft_.results(node)) makers_[cell] = program_.steps.size();
    add_step(step, node, {node.code, node.op, is_register});
  }

  void add_block(DraftBlock& from) {
    Block block{.first_step = static_cast<uint32_t>(program_.steps.size()), .exit = from.exit};
    FloatMode mode;
    for (const Node& node : from.nodes) {
      if (follows_float_mode(node)) {
        if (block.float_mode && node.float_mode != mode) add_step(mode_step(node.float_mode), node);
        if (!block.float_mode) block.float_mode = node.float_mode;
        mode = node.float_mode;
      }
      add_node(node);
      if (draft_.watch == Watch::kRegisters) note_for_trace(node);
    }
    for (size_t plane = 0; plane < from.taken.size(); ++plane) {
      block.taken[plane] = place(from.taken[plane]).offset;
      finish_use(from.taken[plane]);
    }
    block.end_step = program_.steps.size();
    block.target =
        from.target ? draft_.label_blocks[from.target.index] : program_.blocks.size() + 1;
    program_.blocks.push_back(block);
  }

  Draft& draft_;
  Program program_;
  std::vector<std::optional<Operand>> places_;
  std::vector<uint32_t> uses_;    // Those still to come.
  std::vector<uint32_t> makers_;  // The step of each result.
  std::array<std::vector<Operand>, 4> spare_;
  Instruction* traced_ = nullptr;
};

}  // namespace

Program lay_out(Draft& draft, const std::vector<bool>& read_first) {
  return Layout(draft).run(read_first);
}

}  // namespace lockstep::emu::lanes
