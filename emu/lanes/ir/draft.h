// A program under construction. Values and masks are both cells, so that one pass serves both.
#pragma once

#include <unordered_map>

#include "emu/lanes/run/program.h"

namespace lockstep::emu::lanes {

using CellIndex = uint32_t;
inline constexpr CellIndex kAbsent = Value::kNone;

struct Cell {
  enum class Width : uint8_t { kConstant, kScalar, kVector, kMask };
  enum class Role : uint8_t {
    kResult,
    kRegister,
    kVisible,  // A register that something outside the program reads, or that is indexed.
    kLiteral,
    kUniform,
    kLaneConstant,
    kGiven,  // Set by the engine.
  };

  Width width = Width::kVector;
  Role role = Role::kResult;
  bool whole_waves = false;  // A mask that is all set or all clear in each chunk and wave.
  // A literal's bits, a uniform's index, the index of a pattern, or the block of a result.
  uint32_t word = 0;
  uint32_t version = 0;  // Counts writes.
  uint8_t plane = 0;     // Of the lane mask that a mask was made from, to name an invocation.

  bool within_active = false;  // A mask that has no lane but those active in that plane.
  bool by_wave = false;        // A vector that holds the same word in all lanes of a wave.

  bool is_register() const { return role == Role::kRegister || role == Role::kVisible; }
};

constexpr bool works_in_place(Code code) { return code < Code::kPermute; }
constexpr bool has_effects(Code code) { return code >= Code::kWriteIndexed; }

struct Node {
  Code code = Code::kAlu;
  uint8_t op = 0;  // An Op, a Compare or a MaskOp.
  bool dead = false;
  FloatMode float_mode;
  uint32_t detail = 0;
  uint32_t offset = 0;
  CellIndex under = kAllMask;
  // In Draft::operands: the results, then the sources.
  uint32_t first = 0;
  uint16_t results = 0;
  uint16_t sources = 0;
};

struct DraftBlock {
  std::vector<Node> nodes;
  Exit exit = Exit::kJump;
  Label target;  // Absent for falling through.
  std::vector<CellIndex> taken;
};

struct Draft {
  struct File {
    CellIndex first = 0;
    unsigned count = 0;
    Namer name;
  };
  struct PortCells {
    uint32_t id = 0;
    CellIndex first = 0;
  };

  std::span<CellIndex> results(const Node& node) {
    return {operands.data() + node.first, node.results};
  }
  std::span<CellIndex> sources(const Node& node) {
    return {operands.data() + node.first + node.results, node.sources};
  }

  // A scalar has one word for each chunk, so where a chunk holds several waves it takes a row.
  Cell word_for_each_wave() const {
    return shape.row_lanes >= kChunkLanes ? Cell{Cell::Width::kScalar} : Cell{.by_wave = true};
  }

  CellIndex add_cell(const Cell& cell);
  // Appends a node to the open block.
  void emit(Node node, std::span<const CellIndex> results, std::span<const CellIndex> sources);
  // The same for a pure node with one new result, unless the block has computed it already.
  CellIndex compute(Node node, Cell result, std::initializer_list<CellIndex> sources);
  void open_block();
  // A node that reports the finding if a lane under the mask runs it.
  Node fault(FaultEntry entry, CellIndex under);

  bool is_copy(const Node& node);
  // The `active` mask that holds all of a mask's lanes, or else kAllMask.
  CellIndex active_around(CellIndex mask) const {
    return cells[mask].within_active ? kActiveMasks + cells[mask].plane : kAllMask;
  }
  // A mask outside which the node does not look at a source.
  CellIndex lanes_read(const Node& node, size_t source);

  Shape shape;
  Watch watch = Watch::kNone;
  std::span<const Finding> conditional;
  std::vector<Cell> cells;
  std::vector<CellIndex> operands;
  std::vector<DraftBlock> blocks;
  std::vector<uint32_t> label_blocks;
  Label preamble;
  Tables tables;
  std::vector<Instruction> instructions;

  std::vector<File> files;
  std::unordered_map<uint64_t, CellIndex> splats;
  std::vector<std::pair<CellIndex, std::vector<uint32_t>>> lane_constants;
  std::vector<std::pair<CellIndex, LaneBits>> mask_constants;
  std::vector<PortCells> inputs;
  std::vector<PortCells> attributes;
  std::vector<PortCells> outputs;

  FloatMode float_mode;
  uint32_t offset = 0;
  Mask enabled_lanes;
  // The last instruction that calls out, and its block, its enabled lanes and their version.
  uint32_t last_watched = 0;
  std::array<uint32_t, 3> watched_lanes{};
  bool waves_stay_whole = false;

  // A node's kind, then each source and its version.
  using Key = std::array<uint32_t, 10>;
  struct Computed {
    Key key{};
    CellIndex result = kAbsent;
  };
  // A cache and not a map: forgetting old results keeps their rows from crowding out the registers.
  std::array<Computed, 128> computed;
};

}  // namespace lockstep::emu::lanes
