// From the allocated machine IR to real instructions: copies and spills. macros.cpp has the rest.
#include "compiler/gcn/assembly.h"
#include "compiler/gcn/macros.h"
#include "support/error.h"

namespace lockstep::compiler::gcn {
namespace {

using enum Opcode;

constexpr uint32_t kScratchWindow = 4096;  // What an instruction's own offset reaches.

class Expansion : Appender {
 public:
  Expansion(const mir::Program& program, const Frame& frame, Assembly& assembly)
      : Appender(frame, assembly), program_(program) {}

  void run() {
    std::vector<uint32_t> starts;
    std::vector<std::pair<uint32_t, mir::BlockId>> branches;
    for (const mir::Block& block : program_.blocks) {
      starts.push_back(assembly.start_block());
      assembly.blocks.back().instructions.reserve(block.instructions.size());
      spare_holds.reset();
      for (const mir::Instruction& instruction : block.instructions) {
        line = instruction.line;
        expand(instruction);
      }
      if (block.has_terminator()) branches.emplace_back(assembly.size() - 1, block.target);
    }
    for (const auto& [from, to] : branches) assembly.blocks[from].target = starts[to.index];
    if (!exits_.empty()) add_exit();
  }

 private:
  // Where a wave goes that has discarded every pixel.
  void add_exit() {
    for (const uint32_t from : exits_) assembly.blocks[from].target = assembly.size();
    assembly.start_block();
    add(s_mov_b64, {}, {kNoLanes}, {.writes_exec = true});
    add(exp, {}, {}, {.imm = null_export(frame.model), .flags = last_pixel_flags(frame.model)});
    add(s_endpgm, {}, {});
  }

  void expand(const mir::Instruction& instruction) {
    switch (instruction.opcode) {
      case kMove: return move(instruction.def(), instruction.use(0));
      case kSwap: return swap(instruction.def(0), instruction.def(1));
      case kScalarAdd64: return carry_through(s_add_u32, s_addc_u32, instruction);
      case kScalarSubtract64: return carry_through(s_sub_u32, s_subb_u32, instruction);
      default: break;
    }
    if (instruction.opcode >= kReduce) return expand_across_lanes(*this, instruction);
    const auto opcode = static_cast<Opcode>(instruction.opcode);
    const auto fields = instruction.fields<Fields>();
    mir::Operands uses = instruction.uses();
    if (fields.inner != Opcode{}) {
      append(fields.inner, {}, uses.last(2), {});
      uses = uses.first(uses.size() - 2);
    }
    Emitted& emitted = append(opcode, instruction.defs(), uses, fields);
    if (hw::info(opcode).encoding == hw::Encoding::kMimg)
      emitted.address_dwords = uses[0].bytes / 4;
    if (!fields.exits_if_zero) return;
    add(s_cbranch_scc0, {}, {});
    exits_.push_back(assembly.start_block() - 1);
  }

  void carry_through(Opcode low, Opcode high, const mir::Instruction& instruction) {
    for (const unsigned byte : {0, 4}) {
      add(byte == 0 ? low : high, {instruction.def().slice(byte, 4)},
          {instruction.use(0).slice(byte, 4), instruction.use(1).slice(byte, 4)});
    }
  }

  Operand constant_in_spare(uint32_t value) {
    const bool is_there = spare_holds == value;
    const Operand sgpr = spare();
    if (!is_there) add(s_mov_b32, {sgpr}, {Operand::constant(value)});
    spare_holds = value;
    return sgpr;
  }

  void access_scratch(const Operand& slot, const Operand& vgpr, bool loads) {
    const uint32_t offset = frame.first_spill_byte + slot.reg;
    const Operand base = constant_in_spare(offset - offset % kScratchWindow);
    const Fields fields{.imm = static_cast<int32_t>(offset % kScratchWindow)};
    const int words = vgpr.bytes / 4;
    if (loads) {
      add(words == 0 ? scratch_load_short_d16 : scratch_load_dword + (words - 1), {vgpr},
          {{}, {}, base}, fields);
    } else {
      add(words == 0 ? scratch_store_short : scratch_store_dword + (words - 1), {},
          {{}, vgpr, base}, fields);
    }
  }

  void access_lanes(const Operand& slot, const Operand& sgpr, bool loads) {
    for (unsigned byte = 0; byte < sgpr.bytes; byte += 4) {
      const unsigned word = (slot.reg + byte) / 4;
      const Operand vgpr =
          Operand::physical(kVgprs, (frame.first_lane_vgpr + word / hw::kWaveSize) * 4, 4);
      const Operand lane = Operand::constant(word % hw::kWaveSize);
      if (loads) {
        add(v_readlane_b32, {sgpr.slice(byte, 4)}, {vgpr, lane});
      } else {
        add(v_writelane_b32, {vgpr}, {sgpr.slice(byte, 4), lane});
      }
    }
  }

  void move(const Operand& to, const Operand& from) {
    if (to.file == kScratchSlots) return access_scratch(to, from, false);
    if (to.file == kLaneSlots) return access_lanes(to, from, false);
    if (from.in_registers() && from.file == kScratchSlots) return access_scratch(from, to, true);
    if (from.in_registers() && from.file == kLaneSlots) return access_lanes(from, to, true);
    if (to.bytes == 2) {
      add(v_mov_b32, {to},
          {is_literal(from) && frame.model.has_sdwa ? constant_in_spare(from.bits) : from});
      return;
    }
    // A 64-bit constant does not repeat its low half, unless all its bits are the same.
    const bool repeats = !from.is_constant() || from.bits == 0 || from.bits == ~0U;
    if (to.file == kSgprs && to.bytes == 8 && repeats && !is_vector(from)) {
      add(s_mov_b64, {to}, {from});
      return;
    }
    const Opcode opcode = to.file != kSgprs ? v_mov_b32
                          : is_vector(from) ? v_readfirstlane_b32
                                            : s_mov_b32;
    for (unsigned byte = 0; byte < to.bytes; byte += 4) {
      add(opcode, {to.slice(byte, 4)}, {from.slice(byte, 4)});
    }
  }

  void swap(const Operand& x, const Operand& y) {
    if (x.file != kSgprs && x.bytes == 4) {
      add(v_swap_b32, {x}, {y});
      return;
    }
    const Opcode opcode = x.file != kSgprs ? v_xor_b32 : x.bytes == 8 ? s_xor_b64 : s_xor_b32;
    add(opcode, {x}, {x, y});
    add(opcode, {y}, {x, y});
    add(opcode, {x}, {x, y});
  }

  const mir::Program& program_;
  std::vector<uint32_t> exits_;  // The blocks that branch to the exit.
};

}  // namespace

void expand(const mir::Program& program, const Frame& frame, Assembly& assembly) {
  Expansion(program, frame, assembly).run();
}

}  // namespace lockstep::compiler::gcn
