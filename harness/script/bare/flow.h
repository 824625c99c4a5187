// Which values of a shader are computed from which, component by component.
//
// The graph ignores the order of instructions. Memory is made of cells: one for each variable, and
// one for each member of a structure type, whatever the variable. Arrays share their elements'
// cell. That is coarse, but it only guides the choice of inputs.
#pragma once

#include "harness/spirv/module.h"

namespace lockstep::harness::script {

inline constexpr uint32_t kLanes = 4;

// How a result follows from one of its operands.
enum class Link : uint8_t {
  kSame,     // A copy, or a conversion.
  kStep,     // A loop's counter, from its last value.
  kBound,    // A loop's counter, from what it is compared with.
  kTerm,     // It rises with the operand.
  kFactor,   // Likewise, but in proportion.
  kMinuend,  // It rises with the operand, and another operand pulls it down.
  kSubtrahend,
  kDivisor,
  kMagnitude,  // The operand's sign is lost.
  kDirection,  // The operand's magnitude is lost.
};

class Flow {
 public:
  using Node = uint32_t;  // One lane of a value or of a cell.

  static constexpr uint32_t kFirstMemberCell = 1U << 31;  // Past every id.

  struct Edge {
    Node from;
    Node to;
    Link link;
  };

  // One index of an access chain that is not a constant.
  struct Index {
    uint32_t value;
    uint32_t cell;
    uint32_t count;  // Zero for a runtime array.
  };

  explicit Flow(const spirv::Module& module);

  const spirv::Module& module() const { return module_; }
  const std::vector<Edge>& edges() const { return edges_; }
  const std::vector<Index>& indices() const { return indices_; }
  size_t node_count() const { return slots_.size() * kLanes; }

  Node node(uint32_t id, uint32_t lane = 0);
  // Those of a value, or of what a pointer points to.
  std::vector<Node> nodes(uint32_t id);
  uint32_t member_cell(uint32_t structure, uint32_t member);
  uint32_t type_of(uint32_t id) const;
  bool is_float(uint32_t id) const { return module_.scalar_type(type_of(id)).is_float(); }
  // Of an addition whose result comes back to it as an operand.
  const std::vector<Node>& counters() const { return counters_; }

  void add(Edge edge) { edges_.push_back(edge); }

 private:
  struct Place {
    uint32_t cell = 0;
    std::optional<uint32_t> lane;
  };

  uint32_t lanes_of(uint32_t type) const;
  std::vector<Node> nodes(Place place, uint32_t type);
  Place descend(Place place, uint32_t& type, std::optional<uint32_t> index);
  Place part_of(uint32_t value, uint32_t& type, std::span<const uint32_t> indices);
  void link(const std::vector<Node>& from, const std::vector<Node>& to, Link how);
  void link(uint32_t from, uint32_t to, Link how) { link(nodes(from), nodes(to), how); }
  void link_members(uint32_t from_type, uint32_t to_type);

  bool read_memory(const spirv::Instruction& in);
  bool read_composite(const spirv::Instruction& in);
  void read_call(const spirv::Instruction& in);
  void read_arithmetic(const spirv::Instruction& in);
  void read_glsl(const spirv::Instruction& in);
  void find_counters();

  const spirv::Module& module_;
  std::unordered_map<uint32_t, uint32_t> slots_;  // By id or cell.
  std::unordered_map<uint32_t, uint32_t> types_;  // Of what functions define.
  std::unordered_map<uint32_t, Place> places_;    // By pointer.
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> member_cells_;
  std::vector<Edge> edges_;
  std::vector<Index> indices_;
  std::vector<Node> counters_;
};

}  // namespace lockstep::harness::script
