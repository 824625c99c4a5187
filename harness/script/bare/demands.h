// What a shader asks of its inputs, judging by how it uses them.
#pragma once

#include <set>

#include "harness/script/bare/flow.h"

namespace lockstep::harness::script {

// The length of a runtime array of descriptors, or of one that a shader loops over.
inline constexpr uint32_t kShortArray = 8;

struct Demand {
  static constexpr uint32_t kUnlimited = ~uint32_t{0};

  enum Flag : uint32_t {
    kPositive = 1U << 0,     // It reaches a root, a logarithm, a power or a divisor.
    kRises = 1U << 1,        // The larger it is, the safer that is.
    kFalls = 1U << 2,        // The smaller it is, the safer that is.
    kContested = 1U << 3,    // On the way there, one value is taken from another.
    kModerate = 1U << 4,     // It reaches an angle, an exponent, an index or a shift.
    kIndex = 1U << 5,        // It is one, as it stands.
    kScatters = 1U << 6,     // It says where a store goes.
    kCount = 1U << 7,        // It says how often a loop turns.
    kSize = 1U << 8,         // An invocation's number is held against it.
    kPitch = 1U << 9,        // An invocation's number is multiplied or divided by it.
    kGroupPitch = 1U << 10,  // Likewise, for a workgroup's number.
    kBits = 1U << 11,        // It is taken apart.
    kFloatBits = 1U << 12,   // Its parts are read as floats.
    kCompares = 1U << 13,    // An image or a sampler that does depth comparisons.
    kPicksLevel = 1U << 14,  // An image whose level of detail the shader computes.
    kMeasured = 1U << 15,    // An image whose size the shader asks for.
    kEnumerated = 1U << 16,  // A switch has a case for it, and nothing to do by default.
    kUsed = 1U << 17,        // Some instruction reads this very value.
    kCapacity = 1U << 18,    // What an atomic counter hands out is held against it.
  };

  uint32_t flags = 0;
  uint32_t largest = kUnlimited;       // As an index.
  uint32_t largest_part = kUnlimited;  // As one part of an index.
  std::set<double> equals;             // Constants that it is tested for.
  std::set<double> thresholds;         // Constants that it is tested against.

  bool operator==(const Demand&) const = default;
  bool has(uint32_t any) const { return (flags & any) != 0; }
  uint32_t limit() const { return std::min(largest, largest_part); }
  void merge(const Demand& other);
};

class Demands {
 public:
  explicit Demands(const spirv::Module& module);

  const spirv::Module& module() const { return module_; }
  uint32_t member_cell(uint32_t structure, uint32_t member) {
    return flow_.member_cell(structure, member);
  }

  // A cell is a variable's id, or a member's. The reference lasts, and tells inputs apart.
  const Demand& of(uint32_t cell, uint32_t lane);
  Demand of_all_lanes(uint32_t cell);
  const Demand& of_input(uint32_t location, uint32_t component);
  const Demand& of_built_in(spv::BuiltIn built_in, uint32_t lane = 0);
  bool is_written(uint32_t cell) { return written_.contains(flow_.node(cell)); }

  // Whether the shader loops over the whole of this runtime array, or holds invocations' numbers
  // against its length.
  Demand of_length(uint32_t cell);

  // Whether an invocation's number is multiplied by anything but a small constant.
  bool has_pitch() const { return has_pitch_; }
  bool uses(spv::Op op) const { return ops_.contains(op); }
  // Whether results may hide what is computed, as after a branch, a clamp or a high power.
  bool decides() const { return decides_; }
  // Whether some value is tested for more than a few constants.
  bool has_cases() const;

 private:
  // What a value is computed from.
  struct Origin {
    bool invocation = false;
    bool workgroup = false;
    bool ticket = false;  // From an atomic addition.
    std::optional<Flow::Node> counter;

    bool operator==(const Origin&) const = default;
    bool is_numbered() const { return invocation || workgroup; }
  };

  void trace_origins();
  void trace_demands();
  Origin origin_of(uint32_t id);
  void ask(uint32_t id, uint32_t flags);
  void read(const spirv::Instruction& in);
  void read_switch(const spirv::Instruction& in);
  void read_image(const spirv::Instruction& in);
  void read_glsl(const spirv::Instruction& in);
  void read_indices();
  void compare(uint32_t value, uint32_t other, bool for_equality);
  void multiply(uint32_t value, uint32_t other);

  const spirv::Module& module_;
  Flow flow_;
  std::map<Flow::Node, Demand> demands_;
  std::map<Flow::Node, Origin> origins_;
  std::multimap<uint32_t, uint32_t> lengths_;  // From an array's cell to its OpArrayLength.
  std::unordered_map<uint32_t, const spirv::Instruction*> chains_;
  std::set<Flow::Node> written_;
  std::set<spv::Op> ops_;
  std::set<uint32_t> idle_labels_;  // Blocks where a selection ends, or that only branch.
  bool decides_ = false;
  bool has_pitch_ = false;
};

}  // namespace lockstep::harness::script
