#include "compiler/schedule/dependencies.h"

#include <algorithm>

#include "support/bits.h"

namespace lockstep::compiler::schedule {
namespace {

using namespace mir;

constexpr uint32_t kOrderingBits = 8;

}  // namespace

Dependencies::Dependencies(const Program& program, const Target& target, bool by_register)
    : target_(target), by_register_(by_register) {
  uint32_t units = 0;
  for (unsigned index = 0; index < target.files.size(); ++index) {
    const RegisterFile& file = target.files[index];
    first_unit_[index] = units;
    units += divide_up(file.memory ? program.usage[index] : file.bytes, file.unit);
  }
  resources_.resize(kOrderingBits + (by_register ? units : program.values.size()));
}

Dependencies::Resource& Dependencies::resource(uint32_t index) {
  Resource& found = resources_[index];
  if (found.run != run_) found = {.run = run_};
  return found;
}

template <class Visit>
void Dependencies::for_each_resource(const Operand& operand, Visit visit) {
  if (!by_register_) {
    if (operand.is_value()) visit(resource(kOrderingBits + operand.bits));
    return;
  }
  if (!operand.in_registers()) return;
  const unsigned shift = std::countr_zero(target_.files[operand.file].unit);
  const uint32_t last = (operand.reg + operand.bytes - 1) >> shift;
  for (uint32_t unit = operand.reg >> shift; unit <= last; ++unit) {
    visit(resource(kOrderingBits + first_unit_[operand.file] + unit));
  }
}

void Dependencies::add_edge(uint32_t from, uint32_t to, uint32_t latency) {
  if (from == kNone || from == to) return;
  uint32_t& first = nodes[from].first_edge;
  if (first != kNone && edges_[first].to == to) {
    edges_[first].latency = std::max(edges_[first].latency, latency);
    return;
  }
  edges_.push_back({to, latency, first});
  first = edges_.size() - 1;
  ++nodes[to].waiting_for;
}

void Dependencies::read(Resource& resource, uint32_t node) {
  if (resource.first_reader != kNone && readers_[resource.first_reader].node == node) return;
  readers_.push_back({node, resource.first_reader});
  resource.first_reader = readers_.size() - 1;
}

void Dependencies::write(Resource& resource, uint32_t node) {
  add_edge(resource.writer, node, 0);
  for (uint32_t at = resource.first_reader; at != kNone; at = readers_[at].next) {
    add_edge(readers_[at].node, node, 0);
  }
  resource.writer = node;
  resource.first_reader = kNone;
}

void Dependencies::add_node(std::span<const Instruction> instructions, uint32_t node) {
  const Instruction& instruction = instructions[node];
  if (!instruction.is_pseudo()) {
    nodes[node].timing = target_.timing(instruction);
  } else {
    const bool is_move = instruction.opcode == kCopy && !instruction.use(0).is_value();
    nodes[node].timing = is_move ? target_.constant_move : Timing{0, 0};
    nodes[node].is_free = !is_move;
  }
  for (unsigned n = 0; n < instruction.use_count; ++n) {
    for_each_resource(instruction.use(n), [&](Resource& source) {
      if (source.writer != kNone) {
        const Instruction& writer = instructions[source.writer];
        int latency = nodes[source.writer].timing.latency;
        if (!instruction.is_pseudo()) latency += target_.extra_latency(writer, instruction, n);
        add_edge(source.writer, node, std::max(latency, 0));
      }
      read(source, node);
    });
  }
  for_each_bit(instruction.reads, [&](unsigned bit) {
    add_edge(resource(bit).writer, node, 0);
    read(resource(bit), node);
  });
  for (const Operand& def : instruction.defs()) {
    for_each_resource(def, [&](Resource& destination) { write(destination, node); });
  }
  for_each_bit(instruction.writes, [&](unsigned bit) { write(resource(bit), node); });
}

void Dependencies::build(std::span<const Instruction> instructions) {
  ++run_;
  nodes.assign(instructions.size(), Node());
  edges_.clear();
  readers_.clear();
  for (uint32_t node = 0; node < nodes.size(); ++node) add_node(instructions, node);
  for (size_t index = nodes.size(); index-- > 0;) {
    Node& node = nodes[index];
    for (uint32_t at = node.first_edge; at != kNone; at = edges_[at].next) {
      const Edge& edge = edges_[at];
      const uint32_t idle = edge.latency - std::min<uint32_t>(edge.latency, node.timing.issue);
      node.height = std::max(node.height, idle + nodes[edge.to].height);
    }
  }
}

void Dependencies::issue(uint32_t index, uint32_t cycle, uint32_t sequence) {
  const Node& node = nodes[index];
  const uint8_t queue = node.timing.queue;
  for (uint32_t at = node.first_edge; at != kNone; at = edges_[at].next) {
    const Edge& edge = edges_[at];
    Node& successor = nodes[edge.to];
    --successor.waiting_for;
    if (queue == Timing::kNoQueue) {
      successor.earliest = std::max(successor.earliest, cycle + edge.latency);
    } else if (edge.latency != 0) {
      successor.awaited[queue] = sequence;
    }
    for (unsigned other = 0; node.is_free && other < Timing::kQueues; ++other) {
      successor.awaited[other] = std::max(successor.awaited[other], node.awaited[other]);
    }
  }
}

}  // namespace lockstep::compiler::schedule
