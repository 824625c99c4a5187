#include "emu/gcn/translate.h"

#include <algorithm>
#include <utility>

#include "emu/gcn/ngg.h"
#include "support/error.h"

namespace lockstep::emu::gcn {
namespace {

using enum Opcode;
using Mode = std::optional<FloatMode>;  // Nothing where paths disagree.

constexpr unsigned kFloatModeBits = 8;

// The bits of MODE that an instruction sets, if they are all of the float mode.
std::optional<HwReg> float_mode_field(const Instruction& instruction) {
  if (instruction.opcode == s_round_mode) return HwReg{HwReg::kMode, 0, 4};
  if (instruction.opcode == s_denorm_mode) return HwReg{HwReg::kMode, 4, 4};
  const HwReg field = HwReg::unpack(instruction.imm);
  const bool sets = instruction.opcode == s_setreg_imm32_b32 && field.id == HwReg::kMode &&
                    field.first + field.count <= kFloatModeBits;
  return sets ? std::optional(field) : std::nullopt;
}

Mode mode_after(const Instruction& instruction, Mode before) {
  const std::optional<HwReg> field = float_mode_field(instruction);
  if (!field) return before;
  if (!before && field->count < kFloatModeBits) return std::nullopt;
  return FloatMode::unpack(insert_bits(
      before.value_or(FloatMode()).pack(), field->first, field->count,
      instruction.opcode == s_setreg_imm32_b32 ? instruction.literal : instruction.imm));
}

// The engine fixes each operation's float mode when it is built, so MODE is followed statically.
std::vector<Mode> find_float_modes(const Program& program, FloatMode initial) {
  std::vector<Mode> modes(program.size() + 1);
  std::vector<bool> reached(program.size() + 1);
  std::vector<uint32_t> pending;
  const auto arrive = [&](uint32_t index, Mode mode) {
    if (reached[index] && (!modes[index] || modes[index] == mode)) return;
    modes[index] = reached[index] ? std::nullopt : mode;
    reached[index] = true;
    if (index < program.size()) pending.push_back(index);
  };
  arrive(0, initial);
  while (!pending.empty()) {
    const uint32_t index = pending.back();
    pending.pop_back();
    const Node& node = program[index];
    const Mode mode = mode_after(node.instruction, modes[index]);
    if (node.target) arrive(*node.target, mode);
    if (node.falls_through) arrive(index + 1, mode);
  }
  return modes;
}

bool reads_clock(const Instruction& instruction) {
  return instruction.opcode == s_memtime ||
         (instruction.opcode == s_getreg_b32 &&
          HwReg::unpack(instruction.imm).id == HwReg::kShaderCycles);
}

class Translator {
 public:
  Translator(lanes::Builder& builder, const Program& program, const StageState& state)
      : b(builder),
        w(builder, program, program_state(state)),
        program_(program),
        state_(state),
        messages_(w, state),
        labels_(program.size() + 1) {
    if (const auto* vertex = std::get_if<VertexState>(&state); vertex != nullptr && w.model.has_ngg)
      ngg_.emplace(w, *vertex);
  }

  void run() {
    for (const Node& node : program_) {
      if (node.target && !labels_[*node.target]) labels_[*node.target] = b.label();
    }
    b.keep_waves_whole();
    build_prologue(w, state_);
    if (ngg_) ngg_->load_inputs();
    if (std::ranges::any_of(program_, reads_clock, &Node::instruction)) {
      clock_ = b.scalars(1)[0];
      b.write(clock_, w.constant(0), b.all());
    }
    const std::vector<Mode> modes = find_float_modes(program_, w.state().float_mode);
    for (uint32_t index = 0; index < program_.size(); ++index) {
      const Node& node = program_[index];
      if (labels_[index]) b.bind(labels_[index]);
      if (labels_[index] || node.instruction.dst == Operand::kM0) m0_checked_ = false;
      b.instruction(index, node.offset);
      w.set_float_mode(modes[index]);
      if (clock_) b.write(clock_, w.op(Op::kAdd, clock_, 1), b.all());
      translate(node);
    }
    if (labels_.back()) b.bind(labels_.back());
  }

 private:
  void translate(const Node& node) {
    const Instruction& instruction = node.instruction;
    const OpcodeInfo& row = info(instruction);
    if (node.strays) invalid("the branch leads to no instruction of the program");
    if (node.target) return branch(instruction.opcode, labels_[*node.target]);
    if (instruction.opcode == s_sendmsg) return send_message(instruction.imm);
    if (float_mode_field(instruction)) return;
    if (reads_clock(instruction)) return read_clock(instruction);
    if (row.unit == Unit::kControl || row.encoding == Encoding::kSopp)
      return control(instruction.opcode);
    if (ngg_ && (ngg_->store_attributes(instruction) || ngg_->take_export(instruction))) return;
    if (instruction.opcode == lds_direct_load) not_emulated();
    if (is_salu(row.encoding)) return translate_scalar(w, node);
    if (row.src[1] == Type::kAttr) return interpolate(instruction);
    if (is_valu(row.encoding)) return translate_vector(w, instruction);
    if (row.encoding == Encoding::kMimg) return translate_image(w, instruction);
    if (row.encoding == Encoding::kExp) return translate_export(w, instruction, state_);
    translate_memory(w, instruction);
  }

  void branch(Opcode opcode, lanes::Label target) {
    switch (opcode) {
      case s_branch:
      case s_setpc_b64: return b.jump(target);
      case s_cbranch_scc0: return b.branch(b.invert(w.scc()), target);
      case s_cbranch_scc1: return b.branch(w.scc(), target);
      case s_cbranch_vccz: return b.branch(b.invert(b.any(w.read_mask(Operand::kVcc))), target);
      case s_cbranch_vccnz: return b.branch(b.any(w.read_mask(Operand::kVcc)), target);
      case s_cbranch_execz: return b.branch(b.invert(b.any(w.exec())), target);
      case s_cbranch_execnz: return b.branch(b.any(w.exec()), target);
      default: not_emulated();
    }
  }

  void read_clock(const Instruction& instruction) {
    if (instruction.opcode == s_memtime)
      return w.write(instruction.dst, Pair{clock_, w.constant(0)});
    if (!w.model.has_cycle_register) not_emulated();
    const HwReg field = HwReg::unpack(instruction.imm);
    const Value cycles = w.field(clock_, 0, HwReg::kShaderCyclesBits);
    w.write(instruction.dst,
            w.op(Op::kAnd, w.op(Op::kShrU, cycles, field.first), low_bits(field.count)));
  }

  void send_message(int32_t message) {
    if (!w.model.has_ngg) return messages_.send(message);
    if (message != kDeallocVgprs) not_emulated();
  }

  // Memory answers at once here: what a missing wait would do is the hazard rules' business.
  void control(Opcode opcode) {
    switch (opcode) {
      case s_endpgm:
        messages_.check_done();
        if (ngg_) ngg_->check_end();
        return b.end();
      case s_barrier: return b.barrier();
      case s_trap: return b.fault("gcn.trap", "the shader traps", b.active());
      case s_nop:
      case s_waitcnt:
      case s_waitcnt_vmcnt:
      case s_waitcnt_expcnt:
      case s_waitcnt_lgkmcnt:
      case s_waitcnt_vscnt:
      case s_waitcnt_depctr:
      case s_wait_idle:
      case s_delay_alu:
      case s_clause:
      case s_set_inst_prefetch_distance:
      case s_sleep:
      case s_wakeup:
      case s_setprio:
      case s_icache_inv:
      case s_incperflevel:
      case s_decperflevel:
      case s_ttracedata: return;
      default: not_emulated();
    }
  }

  void interpolate(const Instruction& instruction) {
    translate_interpolation(w, instruction, state_);
    if (std::exchange(m0_checked_, true)) return;
    const Value mask = w.op(Op::kAnd, w.read(Operand::kM0), ~kCentroidsSkipped);
    b.fault("gcn.interp-m0", "m0 does not hold the wave's primitive mask",
            b.both(w.exec(), b.compare(Compare::kNe, mask, w.constant(kPrimitiveMask))));
  }

  lanes::Builder& b;
  Wave w;
  const Program& program_;
  const StageState& state_;
  GeometryMessages messages_;
  std::optional<NggWave> ngg_;
  std::vector<lanes::Label> labels_;  // By index, where a branch leads.
  Value clock_;  // It counts instructions, since timing never drives execution.
  bool m0_checked_ = false;
};

}  // namespace

void translate(lanes::Builder& builder, const Program& program, const StageState& state) {
  Translator(builder, program, state).run();
}

}  // namespace lockstep::emu::gcn
