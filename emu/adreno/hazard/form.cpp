// The rules that need no walk.
#include <algorithm>

#include "emu/adreno/hazard/rules.h"
#include "isa/adreno/text.h"
#include "support/error.h"

namespace lockstep::emu::adreno {
namespace {

using enum Opcode;
using Kind = Operand::Kind;

constexpr unsigned kIdleAfterSecondPredicate = 4;
constexpr unsigned kIdleAfterPrede = 6;

bool is_constant(const Operand& operand) {
  return operand.kind == Kind::kConstant || operand.kind == Kind::kRelativeConstant;
}
bool is_immediate(const Operand& operand) {
  return operand.kind == Kind::kImmediate || operand.kind == Kind::kFloatTable;
}
bool is_vector(const Operand& operand) {
  return operand.kind == Kind::kRelativeRegister ||
         (is_register(operand) && operand.value < kVectorRegisters);
}

const char* scalar_operand_fault(const Instruction& in) {
  if (in.opcode == kMadF16 || in.opcode == kMadF32 || in.opcode == kMadshM16 ||
      in.opcode == kMadS24 || in.opcode == kSadS16 || in.opcode == kSadS32 ||
      format(in.opcode) == Format::kDot) {
    return "the scalar ALU lacks this opcode";
  }
  return std::ranges::any_of(in.src, is_vector)
             ? "a shared result cannot come from a vector register"
             : nullptr;
}

// What the encoding can say and the chip cannot do, as in Mesa's ir3_valid_flags.
const char* operand_fault(const Instruction& in) {
  const auto for_whole_wave = [](const Operand& operand) {
    return is_constant(operand) || is_shared(operand);
  };
  switch (category(in.opcode)) {
    case Category::kMove: {
      const bool converts_float =
          in.type != in.source_type && (is_float(in.type) || is_float(in.source_type));
      if (is_shared(in.dst) && is_vector(in.src[0]) && converts_float && in.opcode != kMovs)
        return "a move from a vector to a shared register cannot convert floats";
      return in.dst.kind == Kind::kRelativeRegister && in.src[0].kind >= Kind::kRelativeRegister
                 ? "only one side may be relative"
                 : nullptr;
    }
    case Category::kAlu2:
      if (in.opcode != kFlatB && is_immediate(in.src[0]) && is_immediate(in.src[1]))
        return "only one source may be an immediate";
      if (is_scalar_alu(in)) return scalar_operand_fault(in);
      return for_whole_wave(in.src[0]) && for_whole_wave(in.src[1])
                 ? "only one source may be a constant or a shared register"
                 : nullptr;
    case Category::kAlu3:
      if (is_shared(in.dst)) return scalar_operand_fault(in);
      return is_shared(in.src[1]) ? "the second source cannot be a shared register" : nullptr;
    case Category::kSpecial:
      if (is_constant(in.src[0]) || is_immediate(in.src[0])) return "the source must be a register";
      return is_shared(in.dst) != is_shared(in.src[0])
                 ? "the source and the result must both be shared, or neither"
                 : nullptr;
    case Category::kTexture:
    case Category::kMemory:
      if (is_shared(in.dst) != in.scalar && !is_dummy(in))
        return "only ldc.u writes shared registers, and it writes no others";
      return in.opcode != kStc && in.opcode != kShfl && !in.scalar && !is_dummy(in) &&
                     std::ranges::any_of(in.src, is_shared)
                 ? "its sources cannot be shared registers"
                 : nullptr;
    default: return nullptr;
  }
}

class FormCheck {
 public:
  FormCheck(const Program& program, hazard::Findings& findings)
      : program_(program), findings_(findings) {}

  void instruction(uint32_t index) {
    const Instruction& in = program_[index];
    if (const char* fault = operand_fault(in)) {
      report("adreno.operands", index, fault, "move the value through a vector register");
    }
    if (in.opcode == kShpe && !(in.ss && in.sy)) {
      report("adreno.shpe-sync", index, "the preamble ends without waiting for its work",
             "put (sy)(ss) on shpe");
    }
    if (in.eq && program_.in_preamble(index)) {
      report("adreno.eq", index, "helpers are retired in the preamble", "move (eq) after shpe");
    }
    if ((in.opcode == kSamgp2 || in.opcode == kSamgp3) && !in.sy) {
      report("adreno.samgq", index, "the last two parts of a gradient sample do not wait",
             "put (sy) on samgp2 and samgp3");
    }
    if (format(in.opcode) == Format::kFineDerivative) derivative_pair(index);
    if (in.opcode == kAlias) alias(index);
    if (in.opcode == kStsc) doubled_copy(index);
    if (index + 1 < program_.size()) follower(index, program_[index + 1]);
  }

  void advice(uint32_t index) {
    const Opcode opcode = program_[index].opcode;
    if (category(opcode) == Category::kBarrier && format(opcode) < Format::kLock &&
        !synchronizes(index + 1)) {
      report_after("adreno.barrier-sync", index, "the instruction after a barrier does not wait",
                   "put (sy)(ss) on it")
          .advisory = true;
    }
  }

  void launch(const LaunchFacts& launch) {
    bool reads_varyings = false;
    for (uint32_t index = 0; index < program_.size(); ++index) {
      const Instruction& in = program_[index];
      footprint(index, launch);
      if (launch.control.early_preamble && program_.in_preamble(index)) early_preamble(index);
      reads_varyings |= format(in.opcode) == Format::kVarying || in.opcode == kLdlv;
      if (launch.stage == isa::Stage::kFragment) helpers(index, launch);
      if (in.opcode == kSamgq && precedes_rasterizer(launch.stage)) {
        report("adreno.samgq", index, "samgq is used in a vertex shader", "use samgp0 to samgp3");
      }
      if (in.opcode == kBar && launch.workgroup_waves > occupancy(launch.control)) {
        report("adreno.workgroup-fit", index,
               fmt::format("the barrier needs {} waves at once, and {} fit", launch.workgroup_waves,
                           occupancy(launch.control)),
               "use fewer registers or a shallower branch stack");
      }
    }
    if (!launch.prefetched.empty() && !launch.pix_lod_enable) {
      report("adreno.helpers", 0, "textures are prefetched, and no helper pixel runs",
             "set PIXLODENABLE");
    }
    if (!launch.prefetched.empty() && !reads_varyings) {
      report("adreno.ei", 0, "textures are prefetched, and nothing releases the varyings",
             "start with bary.f (ei)r63.x, 0, r0.x");
    }
  }

 private:
  Finding& report(const char* rule, uint32_t index, std::string message, std::string remedy) {
    return findings_.emplace_back(Finding{.rule = rule,
                                          .offset = offset_of(index),
                                          .message = std::move(message),
                                          .remedy = std::move(remedy)});
  }

  Finding& report_after(const char* rule, uint32_t cause, std::string message, std::string remedy) {
    Finding& finding = report(rule, cause + 1, std::move(message), std::move(remedy));
    finding.cause_offset = offset_of(cause);
    return finding;
  }

  void helpers(uint32_t index, const LaunchFacts& launch) {
    const Instruction& in = program_[index];
    if (reads_whole_quad(in.opcode) && !(launch.pix_lod_enable && launch.lod_pix_mask)) {
      report("adreno.helpers", index, "it reads a whole quad, of which not every helper pixel runs",
             "set PIXLODENABLE and LODPIXMASK");
    } else if (takes_derivative(in) && !launch.pix_lod_enable && !program_.in_preamble(index)) {
      report("adreno.helpers", index, "it takes a derivative, and no helper pixel runs",
             "set PIXLODENABLE");
    }
  }

  void early_preamble(uint32_t index) {
    const Instruction& in = program_[index];
    const auto needs_lanes = [](const Use& use) { return use.vector() || use.number == kA0; };
    const auto is_predicate = [](const Use& use) { return use.number >= kP0; };
    if (std::ranges::any_of(program_.reads(index), needs_lanes) ||
        std::ranges::any_of(program_.writes(index), needs_lanes) ||
        (std::ranges::any_of(program_.writes(index), is_predicate) && !in.scalar)) {
      report("adreno.early-preamble", index,
             "an early preamble uses a register that only waves have",
             "use shared registers and up0, or clear EARLYPREAMBLE");
    }
    if (is_alu(in.opcode) && in.dst.value == kA1 && !is_uniform_mova1(in))
      report("adreno.early-preamble", index, "an early preamble sets a1.x as a wave would",
             "put (r) on the source");
  }

  void alias(uint32_t index) {
    constexpr const char* kRule = "adreno.alias";
    const Instruction& in = program_[index];
    if (in.to_color) {
      if (!program_.in_preamble(index) || is_register(in.src[0]))
        report(kRule, index, "alias.rt is outside the preamble, or names a register", "use a move");
      return;
    }
    if (index + 1 < program_.size() && is_texture_alias(program_[index + 1])) return;
    const std::span<const Instruction> table = program_.aliases(index + 1);
    if (index + 1 == program_.size() ||
        category(program_[index + 1].opcode) != Category::kTexture) {
      report(kRule, index, "no texture instruction follows the aliases",
             "put them right before their user");
    } else if (table.front().count != table.size()) {
      report(
          kRule, index + 1 - table.size(),
          fmt::format("it announces {} aliases, and {} follow", table.front().count, table.size()),
          "give the first alias their number, less one");
    }
  }

  // Mesa's stsc_duplication_quirk. The pair is stsc, (ss)nop, stsc.
  void doubled_copy(uint32_t index) {
    const auto is_twin = [&](uint32_t other) {
      if (other >= program_.size() || !program_[(index + other) / 2].ss) return false;
      const auto copy = [](const Instruction& in) {
        return std::tuple(in.opcode, in.constant_offset, in.offset, in.count);
      };
      return copy(program_[other]) == copy(program_[index]);
    };
    if (is_twin(index + 2) || is_twin(index - 2)) return;
    report("adreno.stsc-twice", index, "one stsc alone may not take effect",
           "follow it with (ss)nop and the same stsc");
  }

  void derivative_pair(uint32_t index) {
    Instruction twin = program_[index];
    const uint32_t other = twin.projective ? index - 1 : index + 1;
    twin.projective = !twin.projective;
    if (other < program_.size()) {
      twin.sy = program_[other].sy && other < index;
      twin.jp = program_[other].jp;
      if (twin == program_[other]) return;
    }
    report("adreno.deriv-pair", index, "a fine derivative is not paired with its twin",
           "follow it at once with the same instruction with .p, and no (sy)");
  }

  void idle_after(uint32_t index, unsigned needed) {
    unsigned idle = 0;
    for (uint32_t n = index + 1; n < program_.size() && idle < needed;) {
      if (program_[n].opcode == kJump && program_[program_.target(n)].opcode == kNop)
        n = program_.target(n);
      if (program_[n].opcode != kNop) break;
      idle += program_[n++].repeat + 1;
    }
    if (idle >= needed) return;
    report_after("adreno.pred-nop", index,
                 fmt::format("{} idle cycles follow where {} must", idle, needed),
                 fmt::format("put (rpt{})nop after {}", needed - 1, name(program_[index].opcode)));
  }

  void follower(uint32_t index, const Instruction& next) {
    const Instruction& in = program_[index];
    if ((in.opcode == kResinfo || in.opcode == kResinfoB) && !is_dummy(in) && !next.ss) {
      report_after("adreno.resinfo-ss", index, "nothing waits for resinfo", "put (ss)nop after it");
    }
    if (in.opcode == kPrede) idle_after(index, kIdleAfterPrede);
    if ((in.opcode == kPredt || in.opcode == kPredf) &&
        program_.predication(index) != Predication::kNone) {
      idle_after(index, kIdleAfterSecondPredicate);
    }
  }

  // The (ss) may be on a nop, since not every instruction has the bit.
  bool synchronizes(uint32_t index) const {
    const Instruction& in = program_[index];
    return in.ss &&
           (in.sy || (in.opcode == kNop && index + 1 < program_.size() && program_[index + 1].sy));
  }

  void footprint(uint32_t index, const LaunchFacts& launch) {
    const ShaderControl& control = launch.control;
    for (const std::span<const Use> uses : {program_.reads(index), program_.writes(index)}) {
      for (const Use& use : uses) {
        if (!use.vector() || use.end() <= 8U * control.registers) continue;
        report("adreno.footprint", index,
               fmt::format("lies past the {} registers declared", control.registers),
               "raise FULLREGFOOTPRINT")
            .reg = register_name(use.number, use.half);
      }
    }
    const unsigned length =
        launch.stage == isa::Stage::kCompute
            ? std::min<unsigned>(control.constant_length, program_.model.compute_constants)
            : control.constant_length;
    for (const Operand& source : program_[index].src) {
      const unsigned last = source.value + (source.increment ? program_[index].repeat : 0);
      if (source.kind != Kind::kConstant || last / 4 < length ||
          (source.value >= kFirstSharedConstant && program_.model.has_shared_constants))
        continue;
      report("adreno.footprint", index,
             fmt::format("lies past the {} constants that are loaded", length), "raise CONSTLEN")
          .reg = fmt::format("c{}", last / 4);
    }
  }

  const Program& program_;
  hazard::Findings& findings_;
};

}  // namespace

void check_form(const Program& program, const std::optional<LaunchFacts>& launch,
                hazard::Findings& findings) {
  FormCheck check(program, findings);
  for (uint32_t index = 0; index < program.size(); ++index) check.instruction(index);
  if (launch) return check.launch(*launch);
  // Turnip goes without these in a third of its compute shaders, so no run is marked down for them.
  for (uint32_t index = 0; index + 1 < program.size(); ++index) check.advice(index);
}

}  // namespace lockstep::emu::adreno
