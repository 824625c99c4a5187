#pragma once

#include "harness/fuzz/expressions.h"

namespace lockstep::harness::fuzz {

// Makes one integer or float operation, and asks `operands` for what it works on.
class Arithmetic {
 public:
  Arithmetic(Random& random, const Setting& setting, Expressions& operands)
      : random_(random), setting_(setting), operands_(operands) {}

  Expression integer(Type type, unsigned depth, bool uniform);
  Expression real(Type type, unsigned depth, bool uniform);
  Expression bounded(unsigned depth, bool uniform);

 private:
  Expression bit_function(Type type, Expression a);
  Expression bit_field(Type type, Expression a, unsigned depth, bool uniform);
  Expression repacked(Type type, unsigned depth, bool uniform);
  Expression through_subgroup(Type type);
  Expression rounded(Expression a);

  Random& random_;
  const Setting& setting_;
  Expressions& operands_;
};

}  // namespace lockstep::harness::fuzz
