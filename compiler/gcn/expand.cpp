// From the allocated machine IR to real instructions: copies, spills and reductions.
#include "compiler/gcn/assembly.h"
#include "compiler/gcn/encodings.h"
#include "support/error.h"

namespace lockstep::compiler::gcn {
namespace {

using enum Opcode;
using hw::Dpp;

constexpr uint32_t kScratchWindow = 4096;  // What an instruction's own offset reaches.

class Expansion {
 public:
  Expansion(const mir::Program& program, const Frame& frame, Assembly& assembly)
      : program_(program), frame_(frame), assembly_(assembly) {}

  void run() {
    std::vector<uint32_t> starts;
    std::vector<std::pair<uint32_t, mir::BlockId>> branches;
    for (const mir::Block& block : program_.blocks) {
      starts.push_back(assembly_.start_block());
      assembly_.blocks.back().instructions.reserve(block.instructions.size());
      spare_holds_.reset();
      for (const mir::Instruction& instruction : block.instructions) {
        line_ = instruction.line;
        expand(instruction);
      }
      if (block.has_terminator()) branches.emplace_back(assembly_.size() - 1, block.target);
    }
    for (const auto& [from, to] : branches) assembly_.blocks[from].target = starts[to.index];
    if (!exits_.empty()) add_exit();
  }

 private:
  // Where a wave goes that has discarded every pixel.
  void add_exit() {
    for (const uint32_t from : exits_) assembly_.blocks[from].target = assembly_.size();
    assembly_.start_block();
    add(s_mov_b64, {}, {kNoLanes}, {.writes_exec = true});
    add(exp, {}, {}, {.imm = hw::kExportNull, .flags = hw::kDone | hw::kValidMask});
    add(s_endpgm, {}, {});
  }

  Emitted& append(Opcode opcode, mir::Operands defs, mir::Operands uses, const Fields& fields) {
    return assembly_.blocks.back().instructions.emplace_back(Emitted{
        .instruction = make_instruction(opcode, defs, uses, fields, frame_), .line = line_});
  }

  Emitted& add(Opcode opcode, std::initializer_list<Operand> defs,
               std::initializer_list<Operand> uses, const Fields& fields = {}) {
    return append(opcode, {defs.begin(), defs.size()}, {uses.begin(), uses.size()}, fields);
  }

  void expand(const mir::Instruction& instruction) {
    switch (instruction.opcode) {
      case kMove: return move(instruction.def(), instruction.use(0));
      case kSwap: return swap(instruction.def(0), instruction.def(1));
      case kScalarAdd64: return carry_through(s_add_u32, s_addc_u32, instruction);
      case kScalarSubtract64: return carry_through(s_sub_u32, s_subb_u32, instruction);
      case kReduce:
      case kInclusiveScan:
      case kExclusiveScan: return reduce(instruction);
      default: break;
    }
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
    exits_.push_back(assembly_.start_block() - 1);
  }

  void carry_through(Opcode low, Opcode high, const mir::Instruction& instruction) {
    for (const unsigned byte : {0, 4}) {
      add(byte == 0 ? low : high, {instruction.def().slice(byte, 4)},
          {instruction.use(0).slice(byte, 4), instruction.use(1).slice(byte, 4)});
    }
  }

  Operand spare() const { return Operand::physical(kSgprs, frame_.spare_sgpr * 4, 4); }

  Operand constant_in_spare(uint32_t value) {
    if (spare_holds_ != value) add(s_mov_b32, {spare()}, {Operand::constant(value)});
    spare_holds_ = value;
    return spare();
  }

  void access_scratch(const Operand& slot, const Operand& vgpr, bool loads) {
    const uint32_t offset = frame_.first_spill_byte + slot.reg;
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
          Operand::physical(kVgprs, (frame_.first_lane_vgpr + word / hw::kWaveSize) * 4, 4);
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
      add(v_mov_b32, {to}, {is_literal(from) ? constant_in_spare(from.bits) : from});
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

  struct Reduction {
    Opcode opcode;
    Operand sum;
    Operand other;
    Operand identity;
  };

  // Lanes without a source, or outside `rows`, are not written.
  void add_dpp(Opcode opcode, const Operand& to, std::initializer_list<Operand> uses,
               uint16_t control, uint8_t rows = 0xf) {
    add(opcode, {to}, uses, {.dpp = true}).instruction.dpp = {.control = control, .row_mask = rows};
  }

  // Combines each lane's sum with that of the lane which `control` gives it.
  void combine(const Reduction& r, uint16_t control, uint8_t rows = 0xf) {
    if (hw::info(r.opcode).encoding == hw::Encoding::kVop2) {
      return add_dpp(r.opcode, r.sum, {r.sum, r.sum}, control, rows);
    }
    add(v_mov_b32, {r.other}, {r.identity});
    add_dpp(v_mov_b32, r.other, {r.sum}, control, rows);
    add(r.opcode, {r.sum}, {r.other, r.sum});
  }

  void scan(const Reduction& r) {
    for (const uint16_t distance : {1, 2, 4, 8}) combine(r, Dpp::kRowShr + distance);
    combine(r, Dpp::kRowBcast15, 0b1010);
    combine(r, Dpp::kRowBcast31, 0b1100);
  }

  void reduce_clusters(const Reduction& r, int cluster) {
    constexpr uint16_t kPartners[] = {Dpp::quad_perm(1, 0, 3, 2), Dpp::quad_perm(2, 3, 0, 1),
                                      Dpp::kRowHalfMirror, Dpp::kRowMirror};
    constexpr int32_t kSwizzleOtherRow = 16 << 10 | 0x1f;  // XOR 16, AND 31.
    for (int step = 0; step < 4 && 2 << step <= cluster; ++step) combine(r, kPartners[step]);
    if (cluster < 32) return;
    add(ds_swizzle_b32, {r.other}, {r.sum}, {.imm = kSwizzleOtherRow});
    add(r.opcode, {r.sum}, {r.other, r.sum});
  }

  // Inactive lanes take part, holding the identity.
  void reduce(const mir::Instruction& instruction) {
    const auto fields = instruction.fields<Fields>();
    const Operand& result = instruction.def(0);
    const Operand& saved = instruction.def(1);
    Reduction r{fields.inner, instruction.def(2), instruction.def(3), instruction.use(1)};
    add(s_or_saveexec_b64, {saved}, {kAllLanes});
    add(v_mov_b32, {r.sum}, {r.identity});
    add(v_cndmask_b32, {r.sum}, {r.sum, instruction.use(0), saved});
    if (instruction.opcode == kExclusiveScan) {
      add(v_mov_b32, {r.other}, {r.identity});
      add_dpp(v_mov_b32, r.other, {r.sum}, Dpp::kWaveShr);
      std::swap(r.sum, r.other);
    }
    if (instruction.opcode == kReduce && fields.imm < int32_t{hw::kWaveSize}) {
      reduce_clusters(r, fields.imm);
    } else {
      scan(r);
    }
    add(s_mov_b64, {}, {saved}, {.writes_exec = true});
    if (is_vector(result)) {
      add(v_mov_b32, {result}, {r.sum});
    } else {
      add(v_readlane_b32, {result}, {r.sum, Operand::constant(hw::kWaveSize - 1)});
    }
  }

  const mir::Program& program_;
  const Frame& frame_;
  Assembly& assembly_;
  uint32_t line_ = 0;
  std::optional<uint32_t> spare_holds_;
  std::vector<uint32_t> exits_;  // The blocks that branch to the exit.
};

}  // namespace

void expand(const mir::Program& program, const Frame& frame, Assembly& assembly) {
  Expansion(program, frame, assembly).run();
}

}  // namespace lockstep::compiler::gcn
