// Everything starts dead. Effects are live; so is what a live instruction reads, and the construct
// that it stands in or merges from.
#include "compiler/opt/passes.h"

namespace lockstep::compiler::opt {
namespace {

using namespace ir;

class Liveness {
 public:
  explicit Liveness(const Shader& shader) : shader_(shader), nodes_(shader.size()) {
    link_constructs();
    while (!pending_.empty()) {
      const Value at = pending_.back();
      pending_.pop_back();
      for (const Value operand : shader.operands(at)) mark(operand);
      mark(nodes_[at.index].owner);
      mark(nodes_[at.index].companion);
    }
  }

  bool is_live(uint32_t at) const { return nodes_[at].live; }

 private:
  struct Node {
    Value owner;      // The if or loop that it cannot be without, or a result's producer.
    Value companion;  // Chains an if or loop to its other markers, and a producer to its results.
    bool live = false;
  };

  void mark(Value value) {
    if (!value || nodes_[value.index].live) return;
    nodes_[value.index].live = true;
    pending_.push_back(value);
  }

  void chain(Value first, Value at) {
    nodes_[at.index].companion = nodes_[first.index].companion;
    nodes_[first.index].companion = at;
  }

  bool is_root(Value at) const {
    const Op op = shader_.op(at);
    if (op == Op::kDemote || op == Op::kTerminate) {
      return shader_.constant(shader_.operand(at, 0)) != 0;
    }
    return has(op, kEffect);
  }

  void link_constructs() {
    std::vector<Value> open{Value()};
    std::vector<Value> loops;
    Value last_construct;
    for (Value at(0); at.index < shader_.size(); ++at.index) {
      const Op op = shader_.op(at);
      if (is_ubiquitous(op)) continue;
      Node& node = nodes_[at.index];
      node.owner = op == Op::kPhi ? last_construct : open.back();
      if (op == Op::kResult) {
        node.owner = shader_.producer(at);
        chain(node.owner, at);
      } else if (op == Op::kIf || op == Op::kLoop) {
        open.push_back(last_construct = at);
        if (op == Op::kLoop) loops.push_back(at);
      } else if (op == Op::kBreak) {
        chain(loops.back(), at);
      } else if (has(op, kControl)) {
        last_construct = open.back();
        // A loop without a break never ends, which is an effect.
        if (op == Op::kEndLoop && !nodes_[last_construct.index].companion) mark(last_construct);
        chain(last_construct, at);
        if (op != Op::kElse) open.pop_back();
        if (op == Op::kEndLoop) loops.pop_back();
      } else if (is_root(at)) {
        mark(at);
      }
    }
  }

  const Shader& shader_;
  std::vector<Node> nodes_;
  std::vector<Value> pending_;
};

}  // namespace

void remove_dead_code(Shader& shader) {
  const Liveness liveness(shader);
  std::vector<Value> moved(shader.size());
  uint32_t kept = 0;
  for (uint32_t at = 0; at < moved.size(); ++at) {
    if (!liveness.is_live(at)) continue;
    moved[at] = Value(kept);
    shader.instructions[kept++] = shader.instructions[at];
  }
  if (kept == shader.size()) return;
  shader.instructions.resize(kept);
  for (const Instruction& instruction : shader.instructions) {
    for (uint32_t n = 0; n < instruction.operand_count; ++n) {
      Value& operand = shader.operand_pool[instruction.first_operand + n];
      operand = moved[operand.index];
    }
  }
}

}  // namespace lockstep::compiler::opt
