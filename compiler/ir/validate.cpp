#include "compiler/ir/validate.h"

#include <bit>

#include "compiler/ir/image.h"
#include "support/error.h"

namespace lockstep::compiler::ir {
namespace {

class Validator {
 public:
  Validator(const Shader& shader, Form form)
      : shader_(shader), form_(form), scope_of_(shader.size()) {}

  void run() {
    check_nesting();
    partners_ = match_markers(shader_);
    for (at_ = Value(0); at_.index < shader_.size(); ++at_.index) {
      const Instruction& instruction = shader_[at_];
      check_shape(instruction);
      if (instruction.op != Op::kPhi) {
        for (const Value operand : shader_.operands(at_)) check_visible(operand);
        check_operands(instruction, shader_.operands(at_));
      }
      scope_of_[at_.index] = is_ubiquitous(instruction.op) ? 0 : scopes_.back();
      if (has(instruction.op, kControl)) follow_control(instruction.op);
    }
  }

 private:
  struct OpenLoop {
    Value marker;
    unsigned breaks = 0;
  };

  void require(bool condition, const char* fault) const {
    if (condition) return;
    const Instruction& instruction = shader_[at_];
    internal_error("invalid IR: {} (instruction {}, source line {}) {}", info(instruction.op).name,
                   at_.index, instruction.line, fault);
  }

  void check_nesting() {
    std::vector<Op> open;
    unsigned loops = 0;
    const auto close = [&](Op opener) {
      require(!open.empty() && open.back() == opener, "closes nothing");
      open.pop_back();
    };
    for (at_ = Value(0); at_.index < shader_.size(); ++at_.index) {
      const Op op = shader_.op(at_);
      if (op == Op::kElse) close(Op::kIf);
      if (op == Op::kEndIf) close(Op::kElse);
      if (op == Op::kEndLoop) close(Op::kLoop);
      if (op == Op::kIf || op == Op::kElse || op == Op::kLoop) open.push_back(op);
      loops += (op == Op::kLoop ? 1 : 0) - (op == Op::kEndLoop ? 1 : 0);
      require(op != Op::kBreak || loops > 0, "is outside every loop");
      const bool emits = shader_.info.stage == isa::Stage::kGeometry;
      require(op != Op::kStoreOutput || open.empty() || emits, "is inside control flow");
      require(open.empty() || at_.index + 1 < shader_.size(), "leaves a construct open");
    }
  }

  void check_shape(const Instruction& instruction) const {
    const int count = info(instruction.op).operand_count;
    require(count == kAny || instruction.operand_count == static_cast<unsigned>(count),
            "has the wrong number of operands");
    require((instruction.bits == 0) == (instruction.results == 0), "has results without a width");
    for (unsigned n = 1; n < instruction.results; ++n) {
      const Value other = result(at_, n);
      require(other.index < shader_.size() && shader_.producer(other) == at_, "lacks a result");
    }
    if (instruction.op != Op::kPhi) return;
    const Op before = at_.index == 0 ? Op::kUndef : shader_.op(Value(at_.index - 1));
    require(
        before == Op::kPhi || before == Op::kLoop || before == Op::kEndIf || before == Op::kEndLoop,
        "does not follow a marker");
  }

  void check_visible(Value operand) const {
    if (operand.index < shader_.size() && is_ubiquitous(shader_.op(operand))) return;
    require(operand < at_, "uses a value before its definition");
    require(shader_.bits(operand) != 0, "uses an instruction without a result");
    require(form_ == Form::kFrontEnd || open_[scope_of_[operand.index]],
            "uses a value outside its scope");
  }

  // The phis after `marker` take their operand `n` at this point.
  void check_edge(Value marker, unsigned n) const {
    for (unsigned p = 1, count = count_phis(shader_, marker); p <= count; ++p) {
      const Value phi = result(marker, p);
      require(n < shader_[phi].operand_count, "leads to a phi with too few operands");
      check_visible(shader_.operand(phi, n));
      require(shader_.bits(shader_.operand(phi, n)) == shader_.bits(phi),
              "leads to a phi of another width");
      require(shader_.op(shader_.operand(phi, n)) != Op::kDescriptor,
              "passes a descriptor to a phi");
    }
  }

  void check_edge_count(Value marker, unsigned edges) const {
    for (unsigned p = 1, count = count_phis(shader_, marker); p <= count; ++p) {
      require(shader_[result(marker, p)].operand_count == edges,
              "has a phi with too many operands");
    }
  }

  void follow_control(Op op) {
    const Value partner = partners_[at_.index];
    if (op == Op::kElse) check_edge(partner, 0);
    if (op == Op::kBreak) check_edge(partner, loops_.back().breaks++);
    if (op == Op::kEndIf) {
      check_edge(at_, 1);
      check_edge_count(at_, 2);
    } else if (op == Op::kLoop) {
      check_edge(at_, 0);
      check_edge_count(at_, 2);
      loops_.push_back({at_});
    } else if (op == Op::kEndLoop) {
      check_edge(partner, 1);
      check_edge_count(at_, loops_.back().breaks);
      loops_.pop_back();
    }
    if (op == Op::kElse || op == Op::kEndIf || op == Op::kEndLoop) {
      open_[scopes_.back()] = false;
      scopes_.pop_back();
    }
    if (op == Op::kIf || op == Op::kElse || op == Op::kLoop) {
      scopes_.push_back(static_cast<uint32_t>(open_.size()));
      open_.push_back(true);
    }
  }

  void require_bits(Values operands, unsigned bits) const {
    for (const Value operand : operands) {
      require(shader_.bits(operand) == bits, "has an operand of the wrong width");
    }
  }

  void check_operands(const Instruction& instruction, Values operands) const {
    const Op op = instruction.op;
    if (has(op, kArithmetic)) return check_arithmetic(instruction, operands);
    if (info(op).immediate == ImmediateKind::kMemory) return check_memory(instruction, operands);
    if (info(op).immediate == ImmediateKind::kImage) return check_image(instruction, operands);
    switch (op) {
      case Op::kIf:
      case Op::kBreak:
      case Op::kDemote:
      case Op::kTerminate:
      case Op::kBallot:
      case Op::kVoteAny:
      case Op::kVoteAll: return require_bits(operands, 1);
      case Op::kDescriptor:
      case Op::kStoreOutput:
      case Op::kLoadVertex:
      case Op::kLoadOutput:
      case Op::kStoreVertex:
      case Op::kInterpolate:
      case Op::kBarycentricAtOffset:
      case Op::kBarycentricAtSample: return require_bits(operands, 32);
      case Op::kLoadVar:
      case Op::kStoreVar:
        require(form_ == Form::kFrontEnd, "remains in SSA form");
        require(instruction.immediate < shader_.info.variable_bits.size(), "names no variable");
        return require_bits(operands, shader_.info.variable_bits[instruction.immediate]);
      default: return;
    }
  }

  void check_arithmetic(const Instruction& instruction, Values operands) const {
    const Op op = instruction.op;
    const unsigned bits = instruction.bits;
    const unsigned first = shader_.bits(operands[0]);
    const bool logic = op == Op::kAnd || op == Op::kOr || op == Op::kXor || op == Op::kNot;
    require(first != 1 || logic || op == Op::kSelect, "takes no boolean");
    require(first >= 16 || !has(op, kFloatOperands), "takes no float that narrow");
    if (op == Op::kSelect) {
      require_bits(operands.first(1), 1);
      require_bits(operands.subspan(1), bits);
    } else if (is_shift(op) || op == Op::kLdexp) {
      require_bits(operands.first(1), bits);
      require_bits(operands.subspan(1), 32);
    } else if (has(op, kCompares)) {
      require(bits == 1, "must give a boolean");
      require_bits(operands, first);
    } else if (op == Op::kPack || op == Op::kHigh) {
      require_bits(operands, op == Op::kPack ? bits / 2 : bits * 2);
    } else if (op == Op::kZext || op == Op::kSext || op == Op::kTrunc) {
      require(bits > 1 && (op == Op::kTrunc ? bits < first : bits > first), "goes the wrong way");
    } else if (!has(op, kConverts)) {
      require_bits(operands, bits);
      require(bits == 32 || op < Op::kUExtract || op > Op::kFindMsb, "is 32-bit only");
    }
  }

  void check_memory(const Instruction& instruction, Values operands) const {
    const Op op = instruction.op;
    const unsigned count = address_operands(op);
    require(operands.size() >= count + (has(op, kEffect) ? 1 : 0), "has too few operands");
    require(count == 1 || shader_.op(operands[0]) == Op::kDescriptor, "needs a descriptor");
    const bool global = op == Op::kLoadGlobal || op == Op::kStoreGlobal || op == Op::kAtomicGlobal;
    require_bits(operands.first(count), global ? 64 : 32);
    const unsigned bits = instruction.bits != 0 ? instruction.bits : shader_.bits(operands.back());
    require(bits >= 8, "moves booleans");
    require_bits(operands.subspan(count), bits);
    if (op == Op::kLoadPrivate || op == Op::kStorePrivate) {
      require(instruction.as<Memory>().array < shader_.info.arrays.size(), "names no array");
    }
  }

  void check_image(const Instruction& instruction, Values operands) const {
    const uint32_t present = instruction.as<Image>().present;
    require(static_cast<size_t>(std::popcount(present)) == operands.size(),
            "has the wrong number of operands");
    require_bits(operands, 32);
    const ImageAccess access = unpack_image(instruction, operands);
    require(access[kImage] && shader_.op(access[kImage]) == Op::kDescriptor, "needs an image");
    require(!access[kSampler] || shader_.op(access[kSampler]) == Op::kDescriptor,
            "needs a sampler");
  }

  const Shader& shader_;
  const Form form_;
  Value at_;
  std::vector<Value> partners_;
  std::vector<uint32_t> scope_of_;
  std::vector<uint32_t> scopes_{0};
  std::vector<bool> open_{true};
  std::vector<OpenLoop> loops_;
};

}  // namespace

void validate(const Shader& shader, Form form) { Validator(shader, form).run(); }

}  // namespace lockstep::compiler::ir
