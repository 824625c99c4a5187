// The passes that turn a draft into a program, in the order that they run.
//
// A machine instruction writes its register only in the enabled lanes, so by itself no write ends
// the life of the one before, and every result would have to be merged into its row. Most of this
// is about finding that nothing looks at the other lanes.
#pragma once

#include "emu/lanes/ir/draft.h"

namespace lockstep::emu::lanes {

// Puts a warning before each store of a value that comes from a register never written.
void warn_of_unwritten_stores(Draft& draft);

// Puts each result under the mask of those that use it.
void narrow_results(Draft& draft);

// Lets a reader take a result itself, in place of the register that it was written to.
void forward_writes(Draft& draft);

// Makes one operation of a rotation or a multiplication that a chip spells with several.
void fuse_idioms(Draft& draft);

// Drops what no effect depends on. Returns, for each cell, whether a wave may read what it held at
// the start.
std::vector<bool> drop_dead_nodes(Draft& draft);

// Brings the reads of varyings together, since each would cut the compiled arithmetic in two.
void cluster_varyings(Draft& draft);

// Drops snapshots of registers that outlast them, and computes results straight into registers.
void remove_copies(Draft& draft);

// Gives each cell its place and each node its kernel.
Program lay_out(Draft& draft, const std::vector<bool>& read_first);

}  // namespace lockstep::emu::lanes
