// How a target says what its instructions do.
//
// The engine runs a group of waves side by side. A register is a row with `Shape::row_lanes` words
// for each wave, and an operation works on whole rows. Nothing here can affect a wave that is
// elsewhere in the program.
//
//   b.instruction(index, offset);
//   b.write(vgprs[0], b.op(Op::kFAdd, vgprs[1], sgprs[4]), exec);
//
// Results are immutable and last to the end of their block. A register is read when the operation
// that names it runs, so compute all results before writing any. Write plainly: `finish` shares
// equal results, folds constants and identities, drops results and writes that nothing reads, and
// computes a result straight into the register that receives it.
//
// Control flow is by lane. Each lane waits at some block, and the earliest block with lanes waiting
// runs next, with those lanes `active`. Adreno's parked lanes and Gen's channel IPs are exactly
// that. Where all lanes of a wave go together, as on GCN, branch on a mask from `any`.
#pragma once

#include <initializer_list>
#include <memory>
#include <string>

#include "emu/core/observer.h"
#include "emu/lanes/ir/vocabulary.h"

namespace lockstep::emu::lanes {

struct Program;
struct Step;
class Group;
struct Draft;

struct Shape {
  // 8, 64 or 128. On Gen a row is one GRF.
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

// 64 lanes of a call to the host. An absent operand reads as zeros.
struct HostLanes {
  // Whether a finding would be the first of its rule at its offset.
  bool is_news(std::string_view rule, uint32_t offset) const;
  void report(unsigned lane, const Finding& finding) const;

  const uint32_t* const* in;
  uint32_t* const* out;
  uint64_t enabled;
  Group& group;
  const Step& step;
  unsigned chunk;
};

// It is called in the order of the program, and only if a lane is enabled.
using HostFunction = std::function<void(const HostLanes&)>;

// How closely the program is watched. The more closely, the slower.
enum class Watch : uint8_t {
  kNone,
  kInstructions,  // The engine says which instructions run with which lanes, for the hazard rules.
  kRegisters,     // And every register holds what the chip's would, for a trace.
};

class Builder {
 public:
  // `conditional` is that of the hazard rules' verdict, and outlives the builder.
  Builder(Shape shape, Watch watch, std::span<const Finding> conditional);
  ~Builder();

  const Shape& shape() const;
  Watch watch() const;

  // Registers. They start as a poison pattern, and masks as zero. Unused ones cost nothing.
  // Traces show those that have a name.
  Registers vectors(unsigned count, Namer name = {});
  // One word for each wave. Not for 8-lane rows.
  Registers scalars(unsigned count, Namer name = {});
  Mask mask_register(std::string name = {});

  // Constants, and the launch's uniform words; past their end those read 0.
  Value constant(uint32_t bits);
  Value constant_float(float value) { return constant(float_bits(value)); }
  std::optional<uint32_t> literal(Value value) const;  // Its bits, if it is a constant.
  Value lane_constant(const std::function<uint32_t(unsigned lane)>& word);
  Value lane_index();  // Within the row.
  Value uniform(unsigned index);
  Value uniform_at(Value index);
  // Only in the preamble. The rest of the launch sees the new word.
  void write_uniform(Value index, Value value, Mask under);
  Mask mask_constant(uint64_t low_lanes, uint64_t high_lanes = 0);
  Mask all();
  Mask none();

  // Arithmetic. A result is a scalar, at a quarter of the cost, if no source is a vector.
  Value op(Op op, Value a, Value b = {}, Value c = {});
  Value select(Mask condition, Value if_set, Value if_clear);
  Mask compare(Compare compare, Value a, Value b);
  Value clamp(Value a, int32_t low, int32_t high);
  // A zero of the same sign in place of a float whose magnitude is below `least`.
  Value flush_below(Value a, float least);
  std::vector<Value> call(LaneFunction function, std::span<const Value> in, unsigned results);
  // For operations built from here on, in the order of building.
  void set_float_mode(FloatMode mode);
  // A register's present contents, safe from later writes.
  Value snapshot(Value value) { return op(Op::kMove, value); }

  // A scalar register takes the first lane of `value` that is under the mask, if there is one.
  void write(Value reg, Value value, Mask under);
  void write(Mask reg, Mask value, Mask under);

  // Masks.
  Mask mask_op(MaskOp op, Mask a, Mask b);
  Mask both(Mask a, Mask b) { return mask_op(MaskOp::kAnd, a, b); }
  Mask either(Mask a, Mask b) { return mask_op(MaskOp::kOr, a, b); }
  Mask without(Mask a, Mask b) { return mask_op(MaskOp::kAndNot, a, b); }
  Mask invert(Mask a) { return without(all(), a); }
  // Every lane of each cluster that has a lane of `a`. A power of two; 0 is the wave's row.
  Mask any(Mask a, unsigned cluster = 0);
  Mask first_lane(Mask a);
  // 32 bits of the wave's mask in every lane, and back. Each word is read from the wave's first
  // lane; give one for every 32 lanes of a row.
  Value ballot(Mask a, unsigned word = 0);
  Mask mask_from_words(std::initializer_list<Value> words);

  // Across lanes. Sources are read whether or not their lanes are enabled.
  // Lane n of each row reads lane `from(n)`.
  Value permute(Value a, const std::function<unsigned(unsigned lane)>& from);
  // Modulo the row's lanes. A scalar if `lane` is.
  Value shuffle(Value a, Value lane);
  // The first lane under the mask, or lane 0. A scalar, where there are scalars.
  Value read_first(Value a, Mask among);
  // Register `index` of the file, at `lane` or else at the lane's own place. Outside the file,
  // reads give 0 and writes do nothing.
  Value read_indexed(Registers file, Value index, Value lane = {});
  // Replaces only the bits set in `bits`, if that is given.
  void write_indexed(Registers file, Value index, Value value, Mask under, Value lane = {},
                     Value bits = {});

  // Memory. Results are unspecified outside the mask, and scalars if no operand is a vector.
  std::vector<Value> load(const Access& access, unsigned words, Mask under);
  void store(const Access& access, std::span<const Value> words, Mask under);
  Pair atomic(const Access& access, const AtomicOperands& operands, Mask under);
  // These move four 32-bit floats or integers, whichever the format holds. A formatted access is to
  // a kBuffer, with the format and swizzles that `resolve` gives.
  std::array<Value, 4> load_formatted(const Access& access, Mask under);
  void store_formatted(const Access& access, const std::array<Value, 4>& channels, Mask under);
  std::array<Value, 4> image(const ImageAccess& access, Mask under);

  // Results are unspecified outside the mask.
  std::vector<Value> call_host(HostFunction function, std::span<const Value> in, unsigned results,
                               Mask under);

  // To and from the fixed-function hardware. Plane p holds invocations from p * row_lanes.
  Value input(Input input, unsigned plane = 0);
  // From a fixed-function fetch, as a 32-bit float or integer.
  Value vertex_attribute(unsigned location, unsigned component, unsigned plane = 0);
  // Of the primitive that each lane belongs to. Every lane of a wave has one, if only that of its
  // first.
  Value varying(unsigned word, Coefficient coefficient, unsigned plane = 0);
  // A register to write. `word` is from namespace `output`.
  Value output(unsigned word, unsigned plane = 0);
  // A mask register. It starts as the lanes that are not helpers; clear a lane to discard it.
  Mask coverage(unsigned plane = 0);

  // Control flow. Blocks are ordered as they are bound, and one falls into the next.
  // The lanes in this block. At the start, all that were launched, helpers among them.
  Mask active(unsigned plane = 0);
  // Promises that every branch takes whole waves, which lets `finish` drop more.
  void keep_waves_whole();
  Label label();
  void bind(Label label);
  // Active lanes in `taken` go to `target`. There is one mask for each plane.
  void branch(std::span<const Mask> taken, Label target);
  void branch(Mask taken, Label target) { branch({&taken, 1}, target); }
  void jump(Label target);
  // The active lanes are done, and the wave is when all its lanes are.
  void end();
  // The wave waits for the others of its workgroup.
  void barrier();
  // If a lane under the mask gets here, the launch stops with this fault.
  void fault(std::string rule, std::string message, Mask under);
  // One wave runs from `entry` to an `end`, once for each launch and before any other. It has no
  // inputs.
  void set_preamble(Label entry);

  // Starts the next machine instruction: `index` is its place for the hazard rules. Call it after
  // `bind`, for every instruction. What is built before the first is the launch's prologue.
  void instruction(uint32_t index, uint32_t offset);
  // Reports the conditional findings that ask for the word which a lane under the mask has here.
  void test_conditions(Value word, Mask under);
  // Of the instruction in hand. Absent in the prologue.
  std::optional<uint32_t> offset() const;
  // The mask register that hazard rules and traces take as the enabled lanes, in place of `active`.
  void set_enabled_lanes(Mask reg);

  std::shared_ptr<const Program> finish();

 private:
  std::unique_ptr<Draft> draft_;
};

}  // namespace lockstep::emu::lanes
