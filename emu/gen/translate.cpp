// The walk over a program, and control flow.
//
// The engine runs the earliest block at which channels wait, which is where a correct JIP leads. So
// only where channels resume is translated, and the rule gen.jip judges the JIPs.
#include "emu/gen/translate.h"

#include <algorithm>

#include "emu/gen/wave.h"
#include "support/error.h"

namespace lockstep::emu::gen {
namespace {

bool reads_clock(const Program& program) {
  for (uint32_t index = 0; index < program.size(); ++index) {
    if (std::ranges::any_of(program[index].src,
                            [](const Operand& source) { return source.is(Arf::kTimestamp); }))
      return true;
  }
  return false;
}

class Translator {
 public:
  Translator(lanes::Builder& builder, const Program& program, const StageState& launch)
      : thread_{builder, program, launch},
        b_(builder),
        program_(program),
        places_(program.size()),
        has_clock_(reads_clock(program)) {}

  void run() {
    find_labels();
    b_.set_float_mode(float_mode(thread_.control));
    build_prologue(thread_);
    if (has_clock_) thread_.registers.initialize(kTimestampRow, b_.constant(0));
    for (uint32_t index = 0; index < program_.size(); ++index) {
      arrive(index);
      b_.instruction(index, program_.offset(index));
      if (has_clock_) advance_clock();
      translate(index);
    }
  }

 private:
  struct Place {
    lanes::Label label;
    std::optional<uint32_t> loop_end;  // The last branch back to here.
  };

  void find_labels() {
    for (uint32_t index = 0; index < program_.size(); ++index) {
      const std::optional<uint32_t> to = program_.destination(index);
      if (!to) continue;
      if (!places_[*to].label) places_[*to].label = b_.label();
      if (*to <= index) places_[*to].loop_end = index;
    }
  }

  // tm0.0 counts instructions, since timing never drives execution.
  void advance_clock() {
    const Value step = b_.select(b_.mask_constant(1), b_.constant(1), b_.constant(0));
    const Value later = b_.op(Op::kAdd, thread_.registers.row(kTimestampRow), step);
    thread_.registers.write_row(kTimestampRow, later, b_.all(), low_bits(kRowDwords), true, false);
  }

  void arrive(uint32_t index) {
    const Place& place = places_[index];
    if (!place.label) return;
    b_.bind(place.label);
    thread_.block_start = index;
    if (place.loop_end) {
      thread_.registers.enter_loop(index, *place.loop_end);
      furthest_target_ = std::max(furthest_target_, *place.loop_end + 1);
    }
    thread_.registers.pass_label(furthest_target_ > index);
  }

  void translate(uint32_t index) {
    const Instruction& in = program_[index];
    if (in.exec_size >= kRowDwords && in.first_channel % kRowDwords != 0) {
      invalid("its channel offset is not a multiple of 8");
    }
    if (in.is_alu()) return translate_alu(thread_, index);
    if (in.is_send()) return translate_send(thread_, index);
    switch (in.opcode) {
      case Opcode::kNop:
      case Opcode::kEndif: return;
      case Opcode::kWait:
        if (!in.src[0].is(Arf::kNotification) || in.src[0].byte != 0)
          unsupported("waiting for anything but n0.0");
        return await_barrier();
      case Opcode::kSync:
        if (in.sync > SyncFunction::kBarrier) unsupported("waiting for the host");
        if (in.sync == SyncFunction::kBarrier) await_barrier();
        return;
      case Opcode::kIllegal: return b_.fault("gen.illegal", "is not an instruction", b_.all());
      case Opcode::kIf:
      case Opcode::kElse:
      case Opcode::kWhile:
      case Opcode::kBreak:
      case Opcode::kCont:
      case Opcode::kHalt:
      case Opcode::kJmpi: return branch(index);
      default: unsupported("the emulator does not run {}", info(in.opcode).name);
    }
  }

  void branch(uint32_t index) {
    const Instruction& in = program_[index];
    const std::optional<uint32_t> to = program_.destination(index);
    if (!to) invalid("its target is not an instruction of this program");
    const bool whole_thread = in.opcode == Opcode::kJmpi;
    if (!whole_thread && (in.first_channel != 0 || in.exec_size < b_.shape().wave_size())) {
      unsupported("control flow that leaves out some of the thread's channels");
    }
    std::array<Mask, lanes::kMaxPlanes> taken;
    for (unsigned plane = 0; plane < b_.shape().planes; ++plane) {
      const Mask passes = thread_.channels.predicate({in, whole_thread ? 0 : plane});
      taken[plane] = in.opcode == Opcode::kIf ? b_.invert(passes) : passes;
    }
    b_.branch(std::span(taken).first(b_.shape().planes), places_[*to].label);
    thread_.registers.pass_branch();
    furthest_target_ = std::max(furthest_target_, *to);
  }

  void await_barrier() {
    b_.fault("gen.wait", "waits for a barrier that this thread has not signalled",
             b_.invert(thread_.signalled_barrier));
    b_.write(thread_.signalled_barrier, b_.none(), b_.all());
    b_.barrier();
    thread_.registers.leave_block();
  }

  Thread thread_;
  lanes::Builder& b_;
  const Program& program_;
  std::vector<Place> places_;
  bool has_clock_;
  uint32_t furthest_target_ = 0;
};

}  // namespace

void translate(lanes::Builder& builder, const Program& program, const StageState& launch) {
  Translator(builder, program, launch).run();
}

}  // namespace lockstep::emu::gen
