// What a chip does natively. opt::lower rewrites the rest in terms of what every chip has.
#pragma once

#include <bitset>
#include <initializer_list>

#include "compiler/ir/opcodes.h"

namespace lockstep::compiler::opt {

class OpSet {
 public:
  OpSet() = default;
  OpSet(std::initializer_list<ir::Op> ops) {
    for (const ir::Op op : ops) ops_.set(static_cast<unsigned>(op));
  }
  void insert(ir::Op op) { ops_.set(static_cast<unsigned>(op)); }
  bool contains(ir::Op op) const { return ops_[static_cast<unsigned>(op)]; }

 private:
  std::bitset<ir::kOpCount> ops_;
};

// No back end sees: 8-bit arithmetic or comparisons (8-bit values remain in loads, stores, phis,
// zext, sext and trunc); conversions between a float and an integer where either is narrower than
// 32 bits, or between 64 bits and less than 32; 64-bit multiplication or division of integers; imod
// or irem; cross-lane operations on data that is not 32 bits wide; barycentric_at_sample; the
// sample's position.
struct Capabilities {
  // Expanded at 32 bits. May hold: imul_high, umul_high, idiv, udiv, urem, iabs, uextract,
  // iextract, insert, bit_reverse, find_lsb, fdiv, fsign, fceil, ffract, fpow, ldexp, frexp_mant,
  // frexp_exp, f2f_rtz, fsin and fcos (to turns), elect, vote_any, vote_all (to ballot), reduce,
  // inclusive_scan, exclusive_scan (to a loop over read_lane), shuffle (likewise), the four
  // derivatives (to quad_swizzle), barycentric_at_offset (to derivatives).
  OpSet lacks;
  // Arithmetic that is native at 16 bits, where pack and high mean those between 16 and 32. The
  // rest is done at 32. Always native: zext, sext, trunc, f2f, and conversions of 32-bit numbers.
  OpSet native16;
  // Arithmetic and conversions that are native at 64 bits. The rest is done on halves, or for
  // doubles by fadd, fmul, ffma and comparisons. 64-bit values remain in loads, stores, phis, pack,
  // high and trunc; and in select if it is listed.
  OpSet native64;

  unsigned subgroup_size = 64;  // 0 if the back end chooses later: kSubgroupSize then remains.
  bool has_local_id = true;     // kLocalIndex is made from it; otherwise it from kLocalIndex.
  bool has_subgroup_id = true;  // Otherwise made from kLocalIndex.
  // Otherwise a loop runs the access once for each distinct descriptor.
  bool has_divergent_descriptors = false;
  bool has_umul24 = false;
  bool has_int64_atomics = false;

  // The widest merged access, in bytes. Only accesses of 32-bit components are merged; those that
  // the front end made are split to fit. 64-bit components become pairs of 32, but for atomics.
  // Narrower ones come one at a time.
  unsigned max_uniform_bytes = 16;  // load_uniform and load_push at a uniform offset.
  unsigned max_buffer_bytes = 16;   // Other buffer and global accesses.
  unsigned max_shared_bytes = 16;
  unsigned max_private_bytes = 16;

  // Whether arithmetic can stay as it is. `operand_bits` is the width of its first operand.
  bool is_native(ir::Op op, unsigned bits, unsigned operand_bits) const;
  // The widest form of a load or store.
  unsigned max_bytes(ir::Op op, bool uniform_offset) const;
};

}  // namespace lockstep::compiler::opt
