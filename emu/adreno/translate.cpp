#include "emu/adreno/translate.h"

#include <bitset>

#include "support/error.h"

namespace lockstep::emu::adreno {
namespace {

using enum Opcode;

// getlast behaves as with clusters of eight, whatever its field says.
constexpr unsigned kGetLastCluster = 8;

class Translator {
 public:
  Translator(Wave& wave, const Program& program, const StageState& state)
      : wave_(wave), b_(wave.b), program_(program), state_(state), labels_(program.size()) {}

  void run() {
    for (uint32_t index = 0; index < program_.size(); ++index) {
      if (program_.is_target(index)) labels_[index] = b_.label();
    }
    for (uint32_t index = 0; index < program_.size(); ++index) instruction(index);
    if (!after_kill_) return;
    b_.bind(after_kill_);
    b_.end();
  }

 private:
  void instruction(uint32_t index) {
    const Instruction& in = program_[index];
    if (program_.is_target(index)) start_block(labels_[index]);
    b_.instruction(index, offset_of(index));
    if (const uint64_t bits = program_.unknown_bits(index))
      unsupported("the bits {:#018x} of its word have no known meaning", bits);
    const bool leaves_block = has_branch_target(in.opcode) || ends_stage(in.opcode) ||
                              in.opcode == kShpe || in.opcode == kBar;
    if (program_.predication(index) != Predication::kNone &&
        (leaves_block || in.jp || program_.is_target(index))) {
      unsupported("control flow between predt or predf and prede");
    }
    if (has_relative_register(in)) b_.test_conditions(wave_.a0(), wave_.storing());
    wave_.aliases = category(in.opcode) == Category::kTexture ? program_.aliases(index)
                                                              : std::span<const Instruction>();
    switch (category(in.opcode)) {
      case Category::kFlow: flow(index); break;
      case Category::kMove: return translate_move(wave_, in);
      case Category::kTexture: return translate_texture(wave_, in);
      case Category::kMemory: return memory(index);
      case Category::kBarrier:
        // Aliases are read where they are used. The rest order caches, and memory here has none.
        if (in.opcode == kBar) b_.barrier();
        break;
      default: return translate_alu(wave_, in);
    }
    if (leaves_block) wave_.enable(b_.active());
  }

  void start_block(lanes::Label label) {
    b_.bind(label);
    wave_.enable(b_.active());
  }

  void memory(uint32_t index) {
    const Instruction& in = program_[index];
    const bool sets_constants =
        in.opcode == kStc || in.opcode == kStsc || in.opcode == kLdcK || in.opcode == kLdgK;
    if (sets_constants && !program_.in_preamble(index))
      unsupported("writing constants outside the preamble");
    translate_memory(wave_, in);
  }

  // The enabled lanes of the first cluster that has any, but for its last.
  Mask before_last_of_first_cluster() {
    const unsigned lanes = b_.shape().row_lanes;
    const Value later_in_cluster = b_.lane_constant([](unsigned lane) {
      return low_bits(align_up(lane % 32 + 1, kGetLastCluster)) & ~low_bits(lane % 32 + 1);
    });
    Value word = b_.ballot(wave_.enabled(), 0);
    for (unsigned n = 1; 32 * n < lanes; ++n) {
      word = b_.select(b_.compare(Compare::kLeU, b_.constant(32 * n), b_.lane_index()),
                       b_.ballot(wave_.enabled(), n), word);
    }
    const Mask followed = wave_.nonzero({b_.op(Op::kAnd, word, later_in_cluster)}, false);
    return b_.both(followed, b_.any(b_.first_lane(wave_.enabled()), kGetLastCluster));
  }

  Mask taken(const Instruction& in) {
    const Mask enabled = wave_.enabled();
    switch (in.opcode) {
      case kBr: return wave_.predicate(in.src[0]);
      case kBraa: return b_.both(wave_.predicate(in.src[0]), wave_.predicate(in.src[1]));
      case kBrao: return b_.either(wave_.predicate(in.src[0]), wave_.predicate(in.src[1]));
      case kBany: return b_.any(b_.both(enabled, wave_.predicate(in.src[0])));
      case kBall: return b_.invert(b_.any(b_.without(enabled, wave_.predicate(in.src[0]))));
      case kGetone: return b_.without(enabled, b_.first_lane(enabled));
      case kGetlast: return before_last_of_first_cluster();
      default: unsupported("{} is not emulated", name(in.opcode));
    }
  }

  // The preamble runs once, in a wave of its own, and every other wave skips it.
  void start_preamble(uint32_t index) {
    if (after_preamble_) unsupported("a second preamble");
    after_preamble_ = b_.label();
    b_.jump(labels_[program_.target(index)]);
    const lanes::Label entry = b_.label();
    b_.set_preamble(entry);
    start_block(entry);
    repeat_before_preamble(index);
  }

  // On the chip the preamble's wave has also run all that comes before shps. Here it has no inputs,
  // so it leaves out what depends on them, and what other waves could see twice.
  void repeat_before_preamble(uint32_t shps) {
    std::bitset<kHalves> known;
    const auto is_known = [&](const Use& use) {
      return known[use.first()] && known[use.end() - 1];
    };
    for (uint32_t index = 0; index < shps; ++index) {
      const Instruction& in = program_[index];
      const Category unit = category(in.opcode);
      if (program_.is_target(index) || (unit == Category::kFlow && in.opcode != kNop))
        unsupported("control flow before shps");
      const bool is_seen =
          unit == Category::kBarrier || is_atomic(in.opcode) ||
          format(in.opcode) == Format::kVarying ||
          (unit == Category::kMemory && program_.writes(index).empty() && in.opcode != kStp);
      const bool repeats = !is_seen && std::ranges::all_of(program_.reads(index), is_known);
      repeats ? instruction(index) : b_.instruction(index, offset_of(index));
      for (const Use& use : program_.writes(index))
        known[use.first()] = known[use.end() - 1] = repeats;
    }
    if (shps != 0) b_.instruction(shps, offset_of(shps));
  }

  void end_preamble() {
    if (!after_preamble_) invalid("there is no shps before it");
    b_.bind(after_preamble_);
    b_.end();
  }

  lanes::Label destination(uint32_t branch) const {
    const uint32_t target = program_.target(branch);
    return program_.in_preamble(branch) && !program_.in_preamble(target) ? after_preamble_
                                                                         : labels_[target];
  }

  void end(Opcode opcode) {
    const auto* vertex = std::get_if<VertexState>(&state_);
    if ((opcode == kChsh) != (vertex != nullptr && vertex->chains_to))
      invalid("a stage ends with chsh if, and only if, it chains to HS or GS");
    build_epilogue(wave_, state_);
    b_.end();
  }

  // A killed pixel goes on as a helper, unless the launch has none. Only a ballot can tell.
  void kill(uint32_t index) {
    if (wave_.stage() != isa::Stage::kFragment && wave_.stage() != isa::Stage::kGeometry)
      invalid("only fragment and geometry shaders can kill");
    const Mask killed = wave_.predicate(program_[index].src[0]);
    b_.write(b_.coverage(), b_.without(b_.coverage(), killed), wave_.enabled());
    const auto* fragment = std::get_if<FragmentState>(&state_);
    if (fragment == nullptr || fragment->pix_lod_enable ||
        program_.predication(index) != Predication::kNone ||
        std::ranges::count(program_, kMovmsk, &Instruction::opcode) == 0)
      return;
    if (!after_kill_) after_kill_ = b_.label();
    b_.branch(killed, after_kill_);
    wave_.enable(b_.active());
  }

  void flow(uint32_t index) {
    const Instruction& in = program_[index];
    switch (in.opcode) {
      case kNop: return;
      case kChmask: return;
      case kChsh:
      case kEnd: return end(in.opcode);
      case kJump: return b_.jump(destination(index));
      case kShps: return start_preamble(index);
      case kShpe: return end_preamble();
      case kPredt: return wave_.enable(b_.both(b_.active(), wave_.predicate(reg(kP0))));
      case kPredf: return wave_.enable(b_.without(b_.active(), wave_.predicate(reg(kP0))));
      case kPrede: return wave_.enable(b_.active());
      case kKill: return kill(index);
      default: {
        const Mask lanes = taken(in);
        return b_.branch(lanes, destination(index));
      }
    }
  }

  Wave& wave_;
  lanes::Builder& b_;
  const Program& program_;
  const StageState& state_;
  std::vector<lanes::Label> labels_;
  lanes::Label after_preamble_;
  lanes::Label after_kill_;
};

}  // namespace

void translate(lanes::Builder& builder, const Program& program, const StageState& state) {
  Wave wave(builder, program, stage_of(state), control_of(state));
  build_prologue(wave, state);
  Translator(wave, program, state).run();
}

}  // namespace lockstep::emu::adreno
