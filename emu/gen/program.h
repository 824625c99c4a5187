// Decoded code, with what both the translator and the hazard rules need to know about it.
#pragma once

#include <array>
#include <optional>
#include <variant>
#include <vector>

#include "isa/gen/codec.h"
#include "isa/gen/launch.h"

namespace lockstep::emu::gen {

using namespace isa::gen;

using StageState = std::variant<ComputeState, VertexState, FragmentState>;

// Registers that hold data, numbered as rows of eight dwords: the GRFs, then these.
inline constexpr unsigned kAddressRow = kGrfCount;
inline constexpr unsigned kAccumulatorRow = kAddressRow + 1;  // Two of them.
inline constexpr unsigned kStateRow = kAccumulatorRow + 2;
inline constexpr unsigned kControlRow = kStateRow + 1;
inline constexpr unsigned kTimestampRow = kControlRow + 1;
inline constexpr unsigned kRowCount = kTimestampRow + 1;
inline constexpr unsigned kRowDwords = 8;

inline std::span<const Operand> sources(const Instruction& in) {
  return {in.src.data(), in.source_count()};
}

// Where a directly addressed operand starts among the rows, in bytes.
std::optional<unsigned> row_address(const Operand& operand);

// The bytes from an operand's start to the end of its last element.
unsigned source_span(const Instruction& instruction, const Operand& source);
unsigned destination_span(const Instruction& instruction);

// Sets of f0.0, f0.1, f1.0 and f1.1, one bit each.
unsigned flags_read(const Instruction& in);
unsigned flags_written(const Instruction& in);

// What r0.5 gives every thread as its scratch offset.
inline constexpr uint32_t kScratchOffset = 0x5C00;

// A message's shape is partly in registers: a0, and its header. These are the bits that constants
// put there, going by the order of the code alone, so whoever relies on them checks at run time.
struct Message {
  Send send;  // With the descriptors from a0.
  std::array<uint32_t, kRowDwords> header{};
};

inline const Model& model_of(const StageState& launch) {
  return *std::visit([](const auto& state) { return state.model; }, launch);
}

// cr0.0 as an instruction finds it.
struct Control {
  uint32_t bits = 0;
  uint32_t varying = 0;  // The bits that depend on the path taken.

  bool operator==(const Control&) const = default;
};

class Program {
 public:
  Program(isa::CodeView code, const Model& chip);

  const Model& model;

  uint32_t size() const { return code_.size(); }
  const Instruction& operator[](uint32_t index) const { return code_[index].instruction; }
  uint32_t offset(uint32_t index) const { return code_[index].offset; }
  const Message& message(uint32_t index) const { return messages_[message_of_[index]]; }

  // The instruction that a branch names, if one starts there.
  std::optional<uint32_t> jip(uint32_t index) const { return target(index, (*this)[index].jip); }
  std::optional<uint32_t> uip(uint32_t index) const { return target(index, (*this)[index].uip); }

  // Where the channels that take this branch resume.
  std::optional<uint32_t> destination(uint32_t index) const;

  bool falls_through(uint32_t index) const;
  Control control(uint32_t index) const {
    return controls_.empty() ? Control{} : controls_[index].value_or(Control{});
  }

  // The rows that an instruction writes directly: the first, and how many.
  std::pair<unsigned, unsigned> written_rows(uint32_t index) const;
  // Likewise for a source. One that is addressed indirectly reads a0.
  std::pair<unsigned, unsigned> read_rows(uint32_t index, unsigned source) const;

 private:
  std::optional<uint32_t> target(uint32_t index, int32_t distance) const;
  void find_messages();
  void follow_control_register();

  std::vector<Located> code_;
  std::vector<Message> messages_;
  std::vector<uint32_t> message_of_;
  std::vector<std::optional<Control>> controls_;  // Empty if nothing writes cr0.
};

// Up to the first end of thread that no branch leads past.
isa::CodeView cut_at_end(isa::CodeView code, const Model& model);

}  // namespace lockstep::emu::gen
