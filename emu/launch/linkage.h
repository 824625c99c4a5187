// How a stage before the rasterizer meets its neighbours, as its launch state has it.
//
// A control or geometry stage takes primitives a batch at a time, and the batch has some on-chip
// memory, which shaders see as Space::kShared. The stage before it makes each primitive's vertices
// anew. Either that stage's code stores them there, or fixed-function hardware does.
#pragma once

#include "emu/lanes/ir/builder.h"
#include "isa/common/primitives.h"

namespace lockstep::emu {

struct Linkage {
  // Where one of the engine's output words lies in an entry of on-chip memory.
  struct EntryWord {
    uint16_t output = 0;
    uint16_t word = 0;
  };

  // Of a control or geometry stage.
  uint32_t most_primitives = 64;  // In a batch.
  uint32_t invocations = 1;       // For each primitive.
  uint32_t lanes_per_invocation = 1;
  bool wave_per_primitive = false;   // No wave has invocations of two primitives.
  bool wave_per_invocation = false;  // A wave has the same invocation of each primitive.
  std::optional<isa::Stage> merged;  // The stage that its program starts with.
  // On-chip memory has `shared_bytes`, then each input vertex, then each patch's or invocation's
  // entry.
  uint32_t shared_bytes = 0;
  uint32_t input_bytes = 0;
  uint32_t most_input_bytes = ~uint32_t{0};  // Of a batch.
  uint32_t entry_bytes = 0;
  std::vector<EntryWord> input_words;  // If fixed-function hardware stores the vertices.

  // Of a control stage: a level's byte in the patch's entry or, without one, in the draw's memory.
  uint32_t (*level_offset)(isa::Domain domain, unsigned level, uint32_t batch,
                           uint32_t patch) = nullptr;

  // Of a geometry stage. An emitted vertex is a byte offset to these words, if there are any.
  // Otherwise it is the input of a copy stage, or else the lane's own outputs.
  uint32_t output_corners = 1;
  std::vector<EntryWord> output_words;

  bool wave_per_patch = false;  // Of an evaluation stage.

  // Of the last stage: it writes transform feedback itself, or these outputs are captured for it.
  bool streams_out = false;
  std::vector<isa::Capture> captures;
};

// What a geometry shader tells the fixed-function hardware, for the lanes under the mask.
void emit_vertex(lanes::Builder& b, lanes::Value stream, lanes::Value vertex, lanes::Mask under);
void end_primitive(lanes::Builder& b, lanes::Value stream, lanes::Mask under);

}  // namespace lockstep::emu
