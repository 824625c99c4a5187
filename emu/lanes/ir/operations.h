// Arithmetic, masks, and moves between lanes and registers, simplified as they are built.
#pragma once

#include <initializer_list>

#include "emu/lanes/ir/values.h"

namespace lockstep::emu::lanes {

class OperationBuilder : public ValueBuilder {
 public:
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

  Value uniform_at(Value index);
  // Only in the preamble. The rest of the launch sees the new word.
  void write_uniform(Value index, Value value, Mask under);
  // Of the primitive that each lane belongs to. Every lane of a wave has one, if only that of its
  // first.
  Value varying(unsigned word, Coefficient coefficient, unsigned plane = 0);

 protected:
  using ValueBuilder::ValueBuilder;
};

}  // namespace lockstep::emu::lanes
