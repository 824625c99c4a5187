// The order that a run of instructions must keep, and the latencies between them.
#pragma once

#include "compiler/mir/target.h"

namespace lockstep::compiler::schedule {

class Dependencies {
 public:
  static constexpr uint32_t kNone = ~uint32_t{0};

  struct Node {
    mir::Timing timing;
    uint32_t waiting_for = 0;  // Predecessors.
    uint32_t earliest = 0;     // The cycle at which its operands are there.
    uint32_t height = 0;       // The most idle cycles on any path from here to the end.
    uint32_t first_edge = kNone;
    // For each queue, how many instructions must have come back from it.
    std::array<uint32_t, mir::Timing::kQueues> awaited{};
    bool is_free = false;  // A pseudo instruction: its readers wait in its place.
  };

  // `by_register` compares registers; otherwise it compares values.
  Dependencies(const mir::Program& program, const mir::Target& target, bool by_register);

  void build(std::span<const mir::Instruction> instructions);
  // Tells the successors of a node that it starts at `cycle`, as number `sequence` of its queue.
  void issue(uint32_t node, uint32_t cycle, uint32_t sequence);

  std::vector<Node> nodes;

 private:
  struct Edge {
    uint32_t to;
    uint32_t latency;
    uint32_t next;
  };
  struct Reader {
    uint32_t node;
    uint32_t next;
  };
  // A value, a register unit, or one of Instruction::reads.
  struct Resource {
    uint32_t run = 0;  // What follows is left over from an earlier run unless this is run_.
    uint32_t writer = kNone;
    uint32_t first_reader = kNone;
  };

  Resource& resource(uint32_t index);
  template <class Visit>
  void for_each_resource(const mir::Operand& operand, Visit visit);
  void add_node(std::span<const mir::Instruction> instructions, uint32_t node);
  void add_edge(uint32_t from, uint32_t to, uint32_t latency);
  void read(Resource& resource, uint32_t node);
  void write(Resource& resource, uint32_t node);

  const mir::Target& target_;
  const bool by_register_;
  std::array<uint32_t, mir::kMaxFiles> first_unit_{};
  std::vector<Resource> resources_;
  std::vector<Edge> edges_;
  std::vector<Reader> readers_;
  uint32_t run_ = 0;
};

}  // namespace lockstep::compiler::schedule
