// Values start uniform and only ever become divergent, so walks in program order reach a fixed
// point. Since values leave a loop only through phis, one that is uniform in each iteration stays
// so inside, and its phi is divergent if lanes leave in different iterations.
#include "compiler/opt/passes.h"

namespace lockstep::compiler::opt {
namespace {

using namespace ir;

// Each walk carries divergence once round every loop. Longer chains of phis are cut short by taking
// them all as divergent, which keeps the time linear.
constexpr unsigned kMaxWalks = 12;

bool is_uniform(System value) {
  return (value >= System::kWorkgroupIdX && value <= System::kSubgroupSize) ||
         (value >= System::kBaseVertex && value <= System::kViewIndex) ||
         value == System::kPatchVertices;
}

class Walk {
 public:
  Walk(Shader& shader, bool give_up_on_loops) : shader_(shader), give_up_(give_up_on_loops) {}

  // Returns whether another walk is needed.
  bool run() {
    for (Value at(0); at.index < shader_.size(); ++at.index) {
      if (has(shader_.op(at), kControl)) {
        follow_control(at);
      } else if (diverges(shader_[at])) {
        set(at);
      }
    }
    return stale_;
  }

 private:
  struct OpenLoop {
    Value marker;
    unsigned outer_divergent_ifs = 0;
  };

  void set(Value at) { shader_[at].flags |= kDivergent; }

  bool any_operand_diverges(const Instruction& instruction) const {
    for (const Value operand : shader_.operands(instruction)) {
      if (shader_[operand].divergent()) return true;
    }
    return false;
  }

  bool diverges(const Instruction& instruction) const {
    switch (instruction.op) {
      case Op::kResult: return (&instruction - 1)->divergent();
      case Op::kPhi: return merge_diverges_ || any_operand_diverges(instruction);
      case Op::kSystem: return !is_uniform(instruction.as<System>());
      case Op::kDescriptor:
        return (instruction.flags & kNonUniform) != 0 && any_operand_diverges(instruction);
      case Op::kReduce: return instruction.as<Reduction>().cluster != 0;
      default:
        if (has(instruction.op, kPerLane | kUniform)) return has(instruction.op, kPerLane);
        return any_operand_diverges(instruction);
    }
  }

  void follow_control(Value at) {
    switch (shader_.op(at)) {
      case Op::kIf:
        ifs_.push_back(any_operand_diverges(shader_[at]));
        divergent_ifs_ += ifs_.back();
        [[fallthrough]];
      case Op::kElse:
        if (ifs_.back()) set(at);
        break;
      case Op::kEndIf:
        merge_diverges_ = ifs_.back();
        if (merge_diverges_) set(at);
        divergent_ifs_ -= ifs_.back();
        ifs_.pop_back();
        break;
      case Op::kLoop:
        loops_.push_back({at, divergent_ifs_});
        merge_diverges_ = give_up_;
        break;
      case Op::kBreak:
        if (any_operand_diverges(shader_[at]) ||
            divergent_ifs_ > loops_.back().outer_divergent_ifs) {
          set(at);
          set(loops_.back().marker);
        }
        break;
      default: end_loop(at);
    }
  }

  void end_loop(Value at) {
    const Value head = loops_.back().marker;
    loops_.pop_back();
    merge_diverges_ = shader_[head].divergent();
    if (merge_diverges_) set(at);
    for (Value phi = result(head, 1); shader_.op(phi) == Op::kPhi; ++phi.index) {
      if (!shader_[phi].divergent() && any_operand_diverges(shader_[phi])) stale_ = true;
    }
  }

  Shader& shader_;
  const bool give_up_;
  std::vector<uint8_t> ifs_;
  std::vector<OpenLoop> loops_;
  unsigned divergent_ifs_ = 0;
  bool merge_diverges_ = false;  // For the phis after the last marker.
  bool stale_ = false;
};

}  // namespace

void analyze_divergence(Shader& shader) {
  for (Instruction& instruction : shader.instructions) instruction.flags &= ~kDivergent;
  unsigned walks = 1;
  while (Walk(shader, walks > kMaxWalks).run()) ++walks;
}

}  // namespace lockstep::compiler::opt
