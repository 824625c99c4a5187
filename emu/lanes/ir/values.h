// What a program's operations work on: registers, constants, and the ports of the fixed-function
// hardware.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "emu/lanes/ir/vocabulary.h"

namespace lockstep::emu::lanes {

struct Draft;

struct Shape {
  // 8, 32, 64 or 128. On Gen a row is one GRF.
  unsigned row_lanes = 64;
  // A wave has `row_lanes * planes` invocations, and a lane mask for each plane: SIMD16 has two.
  unsigned planes = 1;

  unsigned wave_size() const { return row_lanes * planes; }
};

inline constexpr unsigned kMaxRowLanes = 128;
inline constexpr unsigned kMaxPlanes = 4;

// Registers that follow each other, so that they can be indexed at run time.
struct Registers {
  Value first;
  unsigned count = 0;

  // Throws an Error if there is no such register.
  Value operator[](unsigned index) const;
};

using Namer = std::function<std::string(unsigned index)>;

// How closely the program is watched. The more closely, the slower.
enum class Watch : uint8_t {
  kNone,
  kInstructions,  // The engine says which instructions run with which lanes, for the hazard rules.
  kRegisters,     // And every register holds what the chip's would, for a trace.
};

class ValueBuilder {
 public:
  const Shape& shape() const;
  Watch watch() const;

  // Registers. They start as a poison pattern, and masks as zero. Unused ones cost nothing.
  // Traces show those that have a name.
  Registers vectors(unsigned count, Namer name = {});
  // One word for each wave.
  Registers scalars(unsigned count, Namer name = {});
  Mask mask_register(std::string name = {});

  // Constants, and the launch's uniform words; past their end those read 0.
  Value constant(uint32_t bits);
  Value constant_float(float value) { return constant(float_bits(value)); }
  std::optional<uint32_t> literal(Value value) const;  // Its bits, if it is a constant.
  Value lane_constant(const std::function<uint32_t(unsigned lane)>& word);
  Value lane_index();  // Within the row.
  Value uniform(unsigned index);
  Mask mask_constant(uint64_t low_lanes, uint64_t high_lanes = 0);
  Mask all();
  Mask none();

  // To and from the fixed-function hardware. Plane p holds invocations from p * row_lanes.
  Value input(Input input, unsigned plane = 0);
  // From a fixed-function fetch, as a 32-bit float or integer.
  Value vertex_attribute(unsigned location, unsigned component, unsigned plane = 0);
  // A register to write. `word` is from namespace `output`.
  Value output(unsigned word, unsigned plane = 0);
  // A mask register. It starts as the lanes that are not helpers; clear a lane to discard it.
  Mask coverage(unsigned plane = 0);

  // The lanes in this block. At the start, all that were launched, helpers among them.
  Mask active(unsigned plane = 0);

 protected:
  ValueBuilder(Shape shape, Watch watch);
  ~ValueBuilder();

  std::unique_ptr<Draft> draft_;
};

}  // namespace lockstep::emu::lanes
